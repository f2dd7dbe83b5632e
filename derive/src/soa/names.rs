//! Names for what the derive declares, which must not hide any that the struct uses.

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::{Ident, Lifetime};

/// The struct as it was written.
pub struct Names(pub TokenStream);

impl Names {
    /// `wanted`, with as many underscores after it as keep it apart from the struct's own names.
    ///
    /// A name that only a macro inside the struct mentions cannot be seen from here. Hiding it is
    /// a type error at worst.
    pub fn ident(&self, wanted: &str) -> Ident {
        let mut name = String::from(wanted);
        while mentions(self.0.clone(), &|used| used.unraw() == name) {
            name.push('_');
        }
        Ident::new(&name, Span::call_site())
    }

    pub fn lifetime(&self, wanted: &str) -> Lifetime {
        Lifetime::new(&format!("'{}", self.ident(wanted)), Span::call_site())
    }
}

pub fn mentions(tokens: TokenStream, wanted: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => wanted(&name),
        TokenTree::Group(group) => mentions(group.stream(), wanted),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}
