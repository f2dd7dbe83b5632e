//! Printing, comparing and hashing, field by field.
//!
//! Each impl applies only if the fields allow it. Every bound mentions the view's lifetime, so the
//! compiler takes it on trust until the impl is used: a false one disables the impl, and one that
//! leads back to this struct does no harm. The bounds are numbered by field, because two that differ
//! only in a lifetime would be ambiguous.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Member;
use syn::ext::IdentExt;

use super::model::{Field, Kind, Model};
use super::views::View;

pub fn impls(model: &Model) -> TokenStream {
    // A bound on a container of this struct would depend on the impl that it guards.
    if model.fields.iter().any(|field| model.is_recursive(field)) {
        return TokenStream::new();
    }
    let debugs = View::ALL.map(|view| debug(model, view));
    let with_rows = partial_eq(model, false);
    // A packed struct's fields cannot be borrowed.
    let with_values = (!model.is_packed).then(|| partial_eq(model, true));
    let hash = hash(model);
    quote!(#(#debugs)* #with_rows #with_values #hash)
}

/// What a `Ref` holds for `field`, without the reference: its type, and a borrow of it in `row`.
fn leaf(model: &Model, field: &Field, row: &TokenStream) -> (TokenStream, TokenStream) {
    let Field { member, ty, .. } = field;
    match field.kind {
        Kind::Flatten => (View::Ref.member_type(model, field), quote!(&#row.#member)),
        // In brackets, or a `for<>` that leads the type would bind the whole bound.
        _ => (quote!((#ty)), quote!(&*#row.#member)),
    }
}

fn view_impl(
    model: &Model,
    view: View,
    name: &TokenStream,
    bounds: Vec<TokenStream>,
    body: &TokenStream,
) -> TokenStream {
    let (ty, generics, bounds) =
        (view.ty(model), model.view_generics(), model.where_clause(bounds));
    let (parameters, ..) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #parameters #name for #ty #bounds { #body }
    }
}

fn debug(model: &Model, view: View) -> TokenStream {
    let (library, out) = (&model.library, model.names.ident("__out"));
    let (bounds, values): (Vec<_>, Vec<_>) = (model.fields.iter().enumerate())
        .map(|(number, field)| {
            let (ty, member) = (view.member_type(model, field), &field.member);
            let bound = quote!(#library::__derive::DebugField<#number>);
            (quote!(#ty: #bound), quote!(<#ty as #bound>::erase(&self.#member)))
        })
        .unzip();
    let name = model.name.unraw().to_string();
    let labels = model.fields.iter().filter_map(|field| match &field.member {
        Member::Named(name) => Some(name.unraw().to_string()),
        Member::Unnamed(_) => None,
    });
    let body = quote! {
        fn fmt(&self, #out: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            #library::__derive::debug(#out, #name, &[#(#labels),*], &[#(#values),*])
        }
    };
    view_impl(model, view, &quote!(::core::fmt::Debug), bounds, &body)
}

/// Compares a `Ref` with another, or with a whole value.
fn partial_eq(model: &Model, with_value: bool) -> TokenStream {
    let (Model { library, borrow, .. }, right_row) = (model, model.names.ident("__other"));
    let (bounds, tests): (Vec<_>, Vec<_>) = (model.fields.iter().enumerate())
        .map(|(number, field @ Field { member, ty, .. })| {
            let (left_type, left) = leaf(model, field, &quote!(self));
            let (right_type, right) = match with_value {
                true => (quote!(#ty), quote!(&#right_row.#member)),
                false => leaf(model, field, &quote!(#right_row)),
            };
            let bound = quote!(#library::__derive::PartialEqField<#borrow, #right_type, #number>);
            let test = quote!(<#left_type as #bound>::equals(#left, #right));
            (quote!(#left_type: #bound), test)
        })
        .unzip();
    let other = if with_value { model.ty() } else { quote!(Self) };
    let body = quote! {
        #[inline]
        fn eq(&self, #right_row: &#other) -> ::core::primitive::bool { true #(&& #tests)* }
    };
    view_impl(model, View::Ref, &quote!(::core::cmp::PartialEq<#other>), bounds, &body)
}

fn hash(model: &Model) -> TokenStream {
    let Model { library, borrow, .. } = model;
    let [hasher, state] = ["__Hasher", "__state"].map(|name| model.names.ident(name));
    let (bounds, steps): (Vec<_>, Vec<_>) = (model.fields.iter().enumerate())
        .map(|(number, field)| {
            let (ty, value) = leaf(model, field, &quote!(self));
            let bound = quote!(#library::__derive::HashField<#borrow, #number>);
            (quote!(#ty: #bound), quote!(<#ty as #bound>::feed(#value, #state)))
        })
        .unzip();
    let body = quote! {
        #[inline]
        fn hash<#hasher: ::core::hash::Hasher>(&self, #state: &mut #hasher) { #(#steps;)* }
    };
    view_impl(model, View::Ref, &quote!(::core::hash::Hash), bounds, &body)
}
