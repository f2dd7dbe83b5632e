//! The `Soa` derive of the `hitchless` crate. It describes a struct's fields and builds its views;
//! all container logic is in `hitchless`.

mod comparisons;
mod model;
mod storage;
mod views;

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::Model;

/// Lets a struct be stored as a struct of arrays.
///
/// | attribute | on | effect |
/// |---|---|---|
/// | `#[soa(cold)]` | field | stored with the other cold fields, in one column |
/// | `#[soa(flatten)]` | field | its type is `Soa` too, and is split into that type's columns |
/// | `#[soa(lanes = [f32; 3])]` | field | its type converts to and from the array; a column each element |
/// | `#[soa(named_views)]` | struct | declares `XRef`, `XMut`, `XColumns` and `XColumnsMut` beside `X` |
/// | `#[soa(crate = path)]` | struct | the path of `hitchless`, where it was renamed |
#[proc_macro_derive(Soa, attributes(soa))]
pub fn derive_soa(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let model = syn::parse(input).and_then(Model::parse);
    model.map_or_else(syn::Error::into_compile_error, |model| expand(&model)).into()
}

fn expand(model: &Model) -> TokenStream {
    let declarations = views::declarations(model);
    let (named, unnamed) =
        if model.named_views { (Some(declarations), None) } else { (None, Some(declarations)) };
    let impls = [views::impls(model), storage::impls(model), comparisons::impls(model)];
    quote! {
        #named
        const _: () = {
            #unnamed
            #(#impls)*
        };
    }
}
