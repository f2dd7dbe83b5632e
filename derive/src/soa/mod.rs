//! `#[derive(Soa)]`. It describes a struct's fields and builds its views; all container logic is in
//! `hitchless`.

mod cloning;
mod comparisons;
mod model;
mod names;
mod storage;
mod views;

use proc_macro2::TokenStream;
use quote::quote;

use self::model::Model;

pub(crate) fn derive(input: TokenStream) -> TokenStream {
    let model = syn::parse2(input).and_then(Model::parse);
    model.map_or_else(syn::Error::into_compile_error, |model| expand(&model))
}

fn expand(model: &Model) -> TokenStream {
    let declarations = views::declarations(model);
    let (named, unnamed) =
        if model.named_views { (Some(declarations), None) } else { (None, Some(declarations)) };
    let impls = [
        views::impls(model),
        storage::impls(model),
        comparisons::impls(model),
        cloning::impls(model),
    ];
    quote! {
        #named
        const _: () = {
            #unnamed
            #(#impls)*
        };
    }
}
