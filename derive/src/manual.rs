//! Gives rustdoc a page of the manual, whose links were written for a git host.

use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;

/// The text of the file that `input` names, from the calling package's root, as a string literal.
pub(crate) fn page(input: TokenStream) -> syn::Result<TokenStream> {
    let name: LitStr = syn::parse2(input)?;
    let root = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let path = Path::new(&root).join(name.value());
    let page = std::fs::read_to_string(&path)
        .map_err(|error| syn::Error::new(name.span(), format!("{}: {error}", path.display())))?;
    let page = for_rustdoc(&page);
    Ok(quote!(#page))
}

fn for_rustdoc(mut rest: &str) -> String {
    let mut page = String::new();
    while let Some((before, text, target, after)) = next_link(rest) {
        let file = target.split('#').next().unwrap_or(target);
        let anchor = &target[file.len()..];
        if file.is_empty() || file.contains("://") {
            page += &format!("{before}[{text}]({target})");
        } else if let Some(name) = file.strip_suffix(".md").filter(|name| !name.contains('/')) {
            page += &format!("{before}[{text}](crate::guide::{}{anchor})", name.replace('-', "_"));
        } else {
            // Pictures and source files are not among rustdoc's output.
            let before = before.strip_suffix('!').unwrap_or(before);
            let path = file.strip_prefix("../").map_or(format!("docs/{file}"), String::from);
            page += &format!("{before}{text} (`{path}` in the repository)");
        }
        rest = after;
    }
    page + rest
}

/// Splits at the first `[text](target)` that is outside code.
fn next_link(page: &str) -> Option<(&str, &str, &str, &str)> {
    let (mut in_code, mut opened) = (false, None);
    for (at, character) in page.char_indices() {
        match character {
            // A fence has three, so it toggles too.
            '`' => in_code = !in_code,
            '[' if !in_code => opened = Some(at),
            ']' if !in_code && page[at..].starts_with("](") => {
                let (target, after) = page[at + 2..].split_once(')')?;
                return Some((&page[..opened?], &page[opened? + 1..at], target, after));
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::for_rustdoc;

    #[test]
    fn a_link_to_a_page_becomes_a_path() {
        assert_eq!(
            for_rustdoc("[`[T]`](compiler-errors.md#moved), [time](time.md)."),
            "[`[T]`](crate::guide::compiler_errors#moved), [time](crate::guide::time)."
        );
    }

    #[test]
    fn another_file_is_named_in_words() {
        assert_eq!(
            for_rustdoc("![A chart](report.png) [It](../hosts/README.md)"),
            "A chart (`docs/report.png` in the repository) It (`hosts/README.md` in the repository)"
        );
    }

    #[test]
    fn code_anchors_and_urls_stay() {
        let page = "[up](#top) [web](https://example.com/a.md) `f[0](x)`\n```\ng[1](y.md)\n```\n";
        assert_eq!(for_rustdoc(page), page);
    }
}
