//! Cloning, field by field.
//!
//! It applies only if the fields allow it. A `for<>` makes a false bound on a concrete type disable
//! the impl instead of failing the build. Using its lifetime has the compiler take the bound on
//! trust, so that one which leads back to this struct does no harm.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Lifetime, parse_quote};

use super::model::{Field, Kind, Model};

/// The trait that clones field `number`.
fn clone_trait(model: &Model, number: usize, lifetime: &Lifetime) -> TokenStream {
    let library = &model.library;
    match model.fields[number].kind {
        Kind::Flatten => quote!(#library::CloneFields),
        _ => quote!(#library::__derive::CloneField<#lifetime, #number>),
    }
}

pub fn bounds(model: &Model) -> Vec<TokenStream> {
    let (row, any) = (model.ty(), model.names.lifetime("__any"));
    let fields = model.fields.iter().enumerate().filter(|(_, field)| !model.is_recursive(field));
    let fields = fields.map(|(number, Field { ty, .. })| {
        let bound = clone_trait(model, number, &any);
        quote!(for<#any> #ty: #bound)
    });
    // A struct that is not `Clone` may rely on being unique.
    fields.chain([quote!(for<#any> #row: ::core::clone::Clone)]).collect()
}

pub fn impls(model: &Model) -> TokenStream {
    let (library, row) = (&model.library, model.ty());
    let [from, to] = ["__from", "__to"].map(|name| model.names.ident(name));
    let (mut clones, mut assignments) = (Vec::new(), Vec::new());
    for (number, Field { member, ty, kind, .. }) in model.fields.iter().enumerate() {
        let bound = clone_trait(model, number, &parse_quote!('static));
        let (source, target) = match kind {
            Kind::Flatten => (quote!(#from.#member), quote!(#to.#member)),
            _ => (quote!(&*#from.#member), quote!(&mut *#to.#member)),
        };
        clones.push(quote!(#member: <#ty as #bound>::clone_row(#source)));
        assignments.push(quote!(<#ty as #bound>::clone_row_into(#source, #target)));
    }
    let (parameters, ..) = model.generics.split_for_impl();
    let bounds = model.where_clause(bounds(model));
    quote! {
        #[automatically_derived]
        impl #parameters #library::CloneFields for #row #bounds {
            #[inline]
            fn clone_row(#from: #library::Ref<'_, Self>) -> Self {
                Self { #(#clones),* }
            }

            #[inline]
            fn clone_row_into(#from: #library::Ref<'_, Self>, mut #to: #library::Mut<'_, Self>) {
                #(#assignments;)*
            }
        }
    }
}
