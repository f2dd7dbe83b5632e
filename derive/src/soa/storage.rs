//! The `Soa` impl: which columns there are, and where each field is among them.
//!
//! Columns follow the order of the fields. The cold fields share the last one, as a tuple.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Index;

use super::model::{Field, Kind, Model};
use super::views::{self, View};

/// Where a field is: its first column and, if it is cold, its position in the tuple.
struct Place<'a> {
    field: &'a Field,
    column: TokenStream,
    cold_position: Index,
}

/// A run of columns that is described as one.
struct Part {
    first: TokenStream,
    description: TokenStream,
    visit: TokenStream,
    pointers: TokenStream,
}

struct Storage<'a> {
    model: &'a Model,
    places: Vec<Place<'a>>,
    parts: Vec<Part>,
    cold_tuple: TokenStream,
}

impl<'a> Storage<'a> {
    fn new(model: &'a Model) -> Self {
        let library = &model.library;
        let plain = |ty: &dyn quote::ToTokens, count: TokenStream, first| Part {
            first,
            description: quote!(#library::__derive::Part::repeated::<#ty>(#count)),
            visit: quote!(#library::__derive::visit_repeated::<#ty, { #count }, __Visitor>),
            pointers: quote!([#library::__derive::Pointer; #count]),
        };
        let (mut parts, mut cold, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let (mut hot, mut other_counts) = (0_usize, Vec::new());
        for field @ Field { ty, kind, .. } in &model.fields {
            let first = quote!(#hot #(+ #other_counts)*);
            places.push(Place { field, column: first.clone(), cold_position: cold.len().into() });
            match kind {
                Kind::Cold => cold.push(ty),
                Kind::Hot => {
                    parts.push(plain(ty, quote!(1), first));
                    hot += 1;
                }
                Kind::Lanes { element, count } => {
                    parts.push(plain(element, quote!(#count), first));
                    other_counts.push(quote!({ #count }));
                }
                Kind::Flatten => {
                    parts.push(Part {
                        first,
                        description: quote!(#library::__derive::Part::nested::<#ty>()),
                        visit: quote!(<#ty as #library::Soa>::visit_columns),
                        pointers: quote!(<#ty as #library::Soa>::__Pointers),
                    });
                    other_counts.push(quote!(#library::__derive::column_count::<#ty>()));
                }
            }
        }
        let (cold_tuple, cold_column) = (quote!((#(#cold,)*)), quote!(#hot #(+ #other_counts)*));
        for place in places.iter_mut().filter(|place| matches!(place.field.kind, Kind::Cold)) {
            place.column = cold_column.clone();
        }
        if !cold.is_empty() {
            parts.push(plain(&cold_tuple, quote!(1), cold_column));
        }
        Self { model, places, parts, cold_tuple }
    }

    /// The type with one pointer a column, and its declaration if an array will not do.
    fn pointers(&self) -> (TokenStream, TokenStream) {
        let Model { library, visibility, generics, fields, .. } = self.model;
        if fields.iter().all(|field| matches!(field.kind, Kind::Hot | Kind::Cold)) {
            let count = self.parts.len();
            return (quote!([#library::__derive::Pointer; #count]), quote!());
        }
        let (row, (_, arguments, bounds)) = (self.model.ty(), generics.split_for_impl());
        let members = self.parts.iter().map(|part| &part.pointers);
        let ty = quote!(__SoaPointers #arguments);
        let copy = views::copy_impls(generics, &ty);
        let declaration = quote! {
            #[repr(C)]
            #visibility struct __SoaPointers #generics (
                #(#members,)* ::core::marker::PhantomData<fn() -> #row>
            ) #bounds;
            #copy
        };
        (ty, declaration)
    }

    /// A pointer to a hot or cold field of the row `__at`.
    fn address(&self, Place { field, column, cold_position }: &Place<'_>) -> TokenStream {
        let (ty, tuple) = (&field.ty, &self.cold_tuple);
        match field.kind {
            Kind::Cold => quote!((&raw mut (*__at.cell::<#tuple>(#column)).#cold_position)),
            _ => quote!(__at.cell::<#ty>(#column)),
        }
    }

    fn write(&self, place: &Place<'_>) -> TokenStream {
        let (library, column, member) = (&self.model.library, &place.column, &place.field.member);
        // Unaligned, in case the struct is packed.
        let value = quote!((&raw const (*__row).#member).read_unaligned());
        match &place.field.kind {
            Kind::Flatten => quote!(#library::Soa::__write(#value, __at.skip(#column))),
            Kind::Lanes { element, count } => {
                quote!(__at.skip(#column).write_lanes::<_, #element, { #count }>(#value))
            }
            Kind::Hot | Kind::Cold => {
                let address = self.address(place);
                quote!(#address.write(#value))
            }
        }
    }

    fn read(&self, place: &Place<'_>) -> TokenStream {
        let (library, column) = (&self.model.library, &place.column);
        match &place.field.kind {
            Kind::Flatten => quote!(#library::Soa::__read(__at.skip(#column))),
            Kind::Lanes { element, count } => {
                quote!(__at.skip(#column).read_lanes::<_, #element, { #count }>())
            }
            Kind::Hot | Kind::Cold => {
                let address = self.address(place);
                quote!(#address.read())
            }
        }
    }

    fn view_member(&self, view: View, place: &Place<'_>) -> TokenStream {
        let (library, tuple, ty) = (&self.model.library, &self.cold_tuple, &place.field.ty);
        let (Place { column, cold_position, .. }, address) = (place, self.address(place));
        let offset = quote!(::core::mem::offset_of!(#tuple, #cold_position));
        let at = quote!(__at.skip(#column));
        match (&place.field.kind, view) {
            (Kind::Flatten, _) => {
                let (function, len) = (view.function("make"), Self::len_argument(view));
                quote!(<#ty as #library::Soa>::#function(#at #(, #len)*))
            }
            (Kind::Hot | Kind::Cold, View::Ref) => quote!(&*#address),
            (Kind::Hot | Kind::Cold, View::Mut) => quote!(&mut *#address),
            (Kind::Hot, View::Columns) => quote!(#at.slice(__len)),
            (Kind::Hot, View::ColumnsMut) => quote!(#at.slice_mut(__len)),
            (Kind::Cold, View::Columns) => quote!(#at.strided::<#tuple, _>(#offset, __len)),
            (Kind::Cold, View::ColumnsMut) => quote!(#at.strided_mut::<#tuple, _>(#offset, __len)),
            (Kind::Lanes { element, count }, View::Ref) => {
                quote!(#at.lanes::<_, #element, { #count }>())
            }
            (Kind::Lanes { .. }, View::Mut) => quote!(#at.lanes_mut()),
            (Kind::Lanes { .. }, View::Columns) => quote!(#at.slices(__len)),
            (Kind::Lanes { .. }, View::ColumnsMut) => quote!(#at.slices_mut(__len)),
        }
    }

    fn len_argument(view: View) -> Vec<TokenStream> {
        Vec::from_iter(matches!(view, View::Columns | View::ColumnsMut).then(|| quote!(__len)))
    }

    fn make(&self, view: View) -> TokenStream {
        let Model { library, borrow, .. } = self.model;
        let (function, alias, len) =
            (view.function("make"), view.alias(), Self::len_argument(view));
        let members = self.places.iter().map(|place| self.view_member(view, place));
        let body = view.build(self.model, members);
        quote! {
            #[inline(always)]
            unsafe fn #function<#borrow>(
                __at: #library::__derive::At #(, #len: ::core::primitive::usize)*
            ) -> #library::#alias<#borrow, Self> {
                unsafe { #body }
            }
        }
    }
}

pub fn impls(model: &Model) -> TokenStream {
    let storage = Storage::new(model);
    let (library, row) = (&model.library, model.ty());
    let (parameters, _, bounds) = model.generics.split_for_impl();
    let (pointers, pointers_declaration) = storage.pointers();
    let descriptions = storage.parts.iter().map(|part| &part.description);
    let visits = (storage.parts.iter())
        .map(|Part { visit, first, .. }| quote!(#visit(__visitor, __first + #first)));
    let members = model.fields.iter().map(|field| &field.member);
    let writes = storage.places.iter().map(|place| storage.write(place));
    let reads = storage.places.iter().map(|place| storage.read(place));
    let makes = View::ALL.map(|view| storage.make(view));
    let conversions = views::conversions(model);
    // A struct with a `Drop` gets this trait twice, and the error quotes the trait's name.
    let without_drop = quote_spanned! {Span::call_site().located_at(model.name.span())=>
        impl #parameters SoaSplitsThisStructSoMoveItsDropToAField for #row #bounds {}
    };
    quote! {
        #[allow(dead_code)]
        trait SoaSplitsThisStructSoMoveItsDropToAField {}
        impl<__Row: ::core::ops::Drop> SoaSplitsThisStructSoMoveItsDropToAField for __Row {}
        #without_drop

        #pointers_declaration

        #[automatically_derived]
        unsafe impl #parameters #library::Soa for #row #bounds {
            type __Pointers = #pointers;
            const __PARTS: &'static [#library::__derive::Part] = &[#(#descriptions),*];

            #[inline(always)]
            unsafe fn visit_columns<__Visitor: #library::__derive::Visitor>(
                __visitor: &mut __Visitor,
                __first: ::core::primitive::usize,
            ) {
                unsafe { #(#visits;)* }
            }

            #[inline(always)]
            unsafe fn __write(__row: Self, __at: #library::__derive::At) {
                let __row = ::core::mem::ManuallyDrop::new(__row);
                let __row: *const Self = &raw const *__row;
                unsafe { #(#writes;)* }
            }

            #[inline(always)]
            unsafe fn __read(__at: #library::__derive::At) -> Self {
                unsafe { Self { #(#members: #reads),* } }
            }

            #(#makes)*
            #conversions
        }
    }
}
