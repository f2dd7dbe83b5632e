//! Printing, comparing, hashing and cloning, field by field.
//!
//! Each impl applies only if the fields allow it. `for<'__any>` makes a false bound on a concrete
//! type disable the impl instead of failing the build. The bounds are numbered by field, because
//! two that differ only in a lifetime would be ambiguous.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Member;
use syn::ext::IdentExt;

use super::model::{Field, Kind, Model};
use super::views::View;

pub fn impls(model: &Model) -> TokenStream {
    // A bound on a container of this struct would depend on the impl that it guards.
    if model.fields.iter().any(|field| model.is_recursive(field)) {
        return clone_fields(model);
    }
    let debugs = View::ALL.map(|view| debug(model, view));
    let with_rows = partial_eq(model, false);
    // A packed struct's fields cannot be borrowed.
    let with_values = (!model.is_packed).then(|| partial_eq(model, true));
    let (hash, clone) = (hash(model), clone_fields(model));
    quote!(#(#debugs)* #with_rows #with_values #hash #clone)
}

/// What a `Ref` holds for `field`, without the reference: its type, and a borrow of it in `row`.
fn leaf(model: &Model, field: &Field, row: &TokenStream) -> (TokenStream, TokenStream) {
    let Field { member, ty, .. } = field;
    match field.kind {
        Kind::Flatten => (View::Ref.member_type(model, field), quote!(&#row.#member)),
        _ => (quote!(#ty), quote!(&*#row.#member)),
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
    let library = &model.library;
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
        fn fmt(&self, __out: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            #library::__derive::debug(__out, #name, &[#(#labels),*], &[#(#values),*])
        }
    };
    view_impl(model, view, &quote!(::core::fmt::Debug), bounds, &body)
}

/// Compares a `Ref` with another, or with a whole value.
fn partial_eq(model: &Model, with_value: bool) -> TokenStream {
    let library = &model.library;
    let (bounds, tests): (Vec<_>, Vec<_>) = (model.fields.iter().enumerate())
        .map(|(number, field @ Field { member, ty, .. })| {
            let (left_type, left) = leaf(model, field, &quote!(self));
            let (right_type, right) = match with_value {
                true => (quote!(#ty), quote!(&__other.#member)),
                false => leaf(model, field, &quote!(__other)),
            };
            let bound = quote!(#library::__derive::PartialEqField<#right_type, #number>);
            let test = quote!(<#left_type as #bound>::equals(#left, #right));
            (quote!(for<'__any> #left_type: #bound), test)
        })
        .unzip();
    let other = if with_value { model.ty() } else { quote!(Self) };
    let body = quote! {
        #[inline]
        fn eq(&self, __other: &#other) -> ::core::primitive::bool { true #(&& #tests)* }
    };
    view_impl(model, View::Ref, &quote!(::core::cmp::PartialEq<#other>), bounds, &body)
}

fn hash(model: &Model) -> TokenStream {
    let library = &model.library;
    let (bounds, steps): (Vec<_>, Vec<_>) = (model.fields.iter().enumerate())
        .map(|(number, field)| {
            let (ty, value) = leaf(model, field, &quote!(self));
            let bound = quote!(#library::__derive::HashField<#number>);
            (quote!(for<'__any> #ty: #bound), quote!(<#ty as #bound>::feed(#value, __state)))
        })
        .unzip();
    let body = quote! {
        #[inline]
        fn hash<__Hasher: ::core::hash::Hasher>(&self, __state: &mut __Hasher) { #(#steps;)* }
    };
    view_impl(model, View::Ref, &quote!(::core::hash::Hash), bounds, &body)
}

/// The trait that clones field `number`.
fn clone_trait(model: &Model, number: usize) -> TokenStream {
    let library = &model.library;
    match model.fields[number].kind {
        Kind::Flatten => quote!(#library::CloneFields),
        _ => quote!(#library::__derive::CloneField<#number>),
    }
}

pub fn clone_bounds(model: &Model) -> impl Iterator<Item = TokenStream> {
    let fields = model.fields.iter().enumerate().filter(|(_, field)| !model.is_recursive(field));
    let fields = fields.map(|(number, Field { ty, .. })| {
        let bound = clone_trait(model, number);
        quote!(for<'__any> #ty: #bound)
    });
    // A struct that is not `Clone` may rely on being unique.
    let row = model.ty();
    fields.chain([quote!(for<'__any> #row: ::core::clone::Clone)])
}

fn clone_fields(model: &Model) -> TokenStream {
    let (library, row) = (&model.library, model.ty());
    let (bounds, mut clones, mut assignments) = (clone_bounds(model), Vec::new(), Vec::new());
    for (number, Field { member, ty, kind, .. }) in model.fields.iter().enumerate() {
        let bound = clone_trait(model, number);
        let (from, to) = match kind {
            Kind::Flatten => (quote!(), quote!()),
            _ => (quote!(&*), quote!(&mut *)),
        };
        clones.push(quote!(#member: <#ty as #bound>::clone_row(#from __from.#member)));
        assignments
            .push(quote!(<#ty as #bound>::clone_row_into(#from __from.#member, #to __to.#member)));
    }
    let ((parameters, ..), bounds) = (model.generics.split_for_impl(), model.where_clause(bounds));
    quote! {
        #[automatically_derived]
        impl #parameters #library::CloneFields for #row #bounds {
            #[inline]
            fn clone_row(__from: #library::Ref<'_, Self>) -> Self {
                Self { #(#clones),* }
            }

            #[inline]
            fn clone_row_into(__from: #library::Ref<'_, Self>, mut __to: #library::Mut<'_, Self>) {
                #(#assignments;)*
            }
        }
    }
}
