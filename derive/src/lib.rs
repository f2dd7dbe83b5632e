//! The macros of the `hitchless` crate.

mod soa;

/// Lets a struct be stored as a struct of arrays.
///
/// | attribute | on | effect |
/// |---|---|---|
/// | `#[soa(cold)]` | field | stored with the other cold fields, in one column |
/// | `#[soa(flatten)]` | field | its type is `Soa` too, and is split into that type's columns |
/// | `#[soa(lanes = [f32; 3])]` | field | its type converts to and from the array; a column each element |
/// | `#[soa(named_views)]` | struct | declares `XRef`, `XMut`, `XColumns` and `XColumnsMut` beside `X` |
/// | `#[soa(crate = path)]` | struct | the path of `hitchless`, where it was renamed |
///
/// The `crate` path is trusted: the derived code makes unsafe calls through it, so it must name `hitchless`.
#[proc_macro_derive(Soa, attributes(soa))]
pub fn derive_soa(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    soa::derive(input.into()).into()
}
