//! Declaring and finding locals, and handing them from one part to the next.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Ident, Lifetime, Type, TypeReference};

use super::flow::{LocalId, PointId};
use super::lower::Lower;
use super::shape::spell;
use super::{hidden, located_at};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    World,
    Argument,
    /// `let name`, with or without a type.
    Let,
    /// As `Let`, under `#[cfg]`.
    ConditionalLet,
    /// `let name = &..`.
    Borrow,
    Pattern,
    LoopVariable,
    /// What is left of a `for` loop's range.
    Range,
    /// A name that was passed to a macro, which may have declared it. Lookups pass over it.
    MacroInput {
        in_part: PointId,
    },
    /// What a macro such as `defer!` declares out of sight.
    MacroGuard,
}

pub(super) struct Local {
    pub(super) name: Ident,
    pub(super) origin: Origin,
    pub(super) mutable: bool,
    pub(super) ty: Option<Type>,
    /// The type in the shape, if that is not `ty`.
    pub(super) spelling: Option<TokenStream>,
    /// Whether `drop(name)` has been seen.
    pub(super) dropped: bool,
}

impl Local {
    pub(super) fn new(name: &Ident, origin: Origin, mutable: bool, ty: Option<Type>) -> Self {
        Self { name: name.clone(), origin, mutable, ty, spelling: None, dropped: false }
    }

    /// Its type, if it can be saved.
    pub(super) fn saved_type(&self) -> Option<&Type> {
        self.ty
            .as_ref()
            .filter(|ty| fault_in(ty).is_none() && self.origin != Origin::ConditionalLet)
    }

    pub(super) fn is_named(&self, name: &Ident) -> bool {
        self.name.unraw() == name.unraw()
    }

    pub(super) fn is_underscored(&self) -> bool {
        self.name.to_string().starts_with('_')
    }

    fn why_not_saved(&self) -> String {
        let name = &self.name;
        let fault = self.ty.as_ref().and_then(fault_in);
        if self.origin == Origin::Borrow || fault == Some(TypeFault::Borrow) {
            format!(
                "`{name}` is a borrow that is used after a wait: keep a copy or a handle in a local \
                 with a stated type, or borrow again after the wait"
            )
        } else if self.origin == Origin::Pattern {
            format!(
                "`{name}` is bound by a pattern and used after a wait: restate it before the wait, \
                 with `let {name}: Type = {name};`"
            )
        } else if self.origin == Origin::ConditionalLet {
            format!(
                "`{name}` is used after a wait, so it is saved in every build: remove its `cfg`"
            )
        } else {
            format!(
                "`{name}` is used after a wait, so it is saved and must state its whole type: \
                 `let {}{name}: Type`",
                if self.mutable { "mut " } else { "" }
            )
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TypeFault {
    Borrow,
    /// `_` or `impl Trait`.
    Unnamed,
}

/// Why no field can have this type.
pub(super) fn fault_in(ty: &Type) -> Option<TypeFault> {
    struct Search(Option<TypeFault>);
    impl Visit<'_> for Search {
        fn visit_type(&mut self, ty: &Type) {
            match ty {
                Type::Infer(_) | Type::ImplTrait(_) => self.0 = Some(TypeFault::Unnamed),
                Type::Reference(TypeReference { lifetime: None, .. }) => {
                    self.0 = Some(TypeFault::Borrow);
                }
                // The borrows in these last for a call.
                Type::FnPtr(_) | Type::TraitObject(_) => {}
                _ => visit::visit_type(self, ty),
            }
        }

        fn visit_lifetime(&mut self, lifetime: &Lifetime) {
            if lifetime.ident != "static" {
                self.0 = Some(TypeFault::Borrow);
            }
        }
    }
    let mut search = Search(None);
    search.visit_type(ty);
    search.0
}

/// A local in a variant of the saved state.
pub(super) struct Field {
    pub(super) local: LocalId,
    pub(super) name: Ident,
    pub(super) ty: TokenStream,
    pub(super) spelling: String,
}

/// The world is the first local of every script.
pub(super) const WORLD: LocalId = 0;

/// What holds a local between two parts.
pub(super) fn carrier(local: LocalId) -> Ident {
    hidden(&format!("local{local}"))
}

fn alias(local: LocalId) -> Ident {
    format_ident!("__hitchless_local{local}")
}

impl Lower<'_> {
    pub(super) fn declare(&mut self, local: Local) -> LocalId {
        let id = self.locals.len();
        self.locals.push(local);
        self.scope.push(id);
        self.note_set(id);
        id
    }

    pub(super) fn note_set(&mut self, local: LocalId) {
        self.at = self.flow.note_set(self.at, local);
    }

    /// The locals and macro inputs of this name, innermost first.
    pub(super) fn named(&self, name: &Ident) -> impl Iterator<Item = LocalId> {
        self.scope.iter().rev().copied().filter(|&id| self.locals[id].is_named(name))
    }

    pub(super) fn find(&self, name: &Ident) -> Option<LocalId> {
        self.named(name).find(|&id| !matches!(self.locals[id].origin, Origin::MacroInput { .. }))
    }

    /// Names a local, even where another hides it.
    pub(super) fn reach(&mut self, local: LocalId) -> TokenStream {
        let name = &self.locals[local].name;
        if self.named(name).next() == Some(local) {
            return name.to_token_stream();
        }
        self.found.hidden.insert(local);
        let alias = alias(local);
        quote!(#alias!())
    }

    /// Follows a local's declaration. A macro's body sees the locals of the place where it is
    /// defined, which is how [`reach`](Self::reach) gets past a later one of the same name.
    pub(super) fn define_alias(&self, local: LocalId) -> Option<TokenStream> {
        let (name, alias) = (&self.locals[local].name, alias(local));
        let definition = quote!(#[allow(unused_macros)] macro_rules! #alias { () => { #name } });
        self.plan.hidden.contains(&local).then_some(definition)
    }

    /// Declares a local anew, with the value that was handed over or with none.
    pub(super) fn restate(&self, local: LocalId, has_value: bool) -> TokenStream {
        let Local { name, mutable, .. } = &self.locals[local];
        let mutable = mutable.then(|| quote!(mut));
        let ty = self.locals[local].saved_type().map(|ty| quote!(: #ty));
        let value = has_value.then(|| carrier(local)).map(|carrier| quote!(= #carrier));
        let alias = self.define_alias(local);
        quote!(#[allow(unused_variables)] let #mutable #name #ty #value; #alias)
    }

    /// The locals among the first `depth` in scope that a part which begins at `point` is handed.
    pub(super) fn carried_to(&self, point: PointId, depth: usize) -> Vec<LocalId> {
        let is_live = |local| self.plan.live.get(point).is_some_and(|live| live.contains(local));
        let is_carried = |local: &&LocalId| **local != WORLD && !self.pinned.contains(local);
        let locals = self.scope[..depth].iter().filter(is_carried);
        locals.filter(|local| is_live(local)).copied().collect()
    }

    /// The declarations that a part begins with.
    pub(super) fn prelude(&self, part: PointId, carried: &[LocalId]) -> TokenStream {
        let (world, lent) = (&self.locals[WORLD].name, hidden("lent"));
        let alias = self.define_alias(WORLD);
        let locals = self.scope.iter().filter(|local| !self.pinned.contains(local));
        let locals = locals.filter_map(|&local| {
            let has_value = carried.contains(&local);
            let is_needed = has_value || self.plan.assigned.contains(&(part, local));
            is_needed.then(|| self.restate(local, has_value))
        });
        let lend = located_at(quote!(&mut *#lent), world.span());
        quote!(#[allow(unused_variables)] let #world = #lend; #alias #(#locals)*)
    }

    /// Refuses a macro of this part that has redeclared a local which a later part will use in its
    /// place. That part has the first `depth` in scope.
    pub(super) fn check_macro_inputs(&mut self, point: PointId, depth: usize) -> TokenStream {
        let mut checks = TokenStream::new();
        for position in 0..depth {
            let input = self.scope[position];
            if self.locals[input].origin != (Origin::MacroInput { in_part: self.part }) {
                continue;
            }
            let name = self.locals[input].name.clone();
            let outer = self.named(&name).find(|&id| {
                id < input && !matches!(self.locals[id].origin, Origin::MacroInput { .. })
            });
            let Some(outer) = outer else { continue };
            // Both are reached in every pass, so that the last has their aliases.
            let (before, after) = (self.reach(outer), self.reach(input));
            if self.plan.live.get(point).is_some_and(|live| live.contains(&outer)) {
                let private = self.private_at(name.span());
                checks.extend(quote_spanned! {name.span()=>
                    #private::assert_same_local(|| { let _both = (&#before, &#after); });
                });
            }
        }
        checks
    }

    /// The fields for the wait that resumes at `point`, in their saved order.
    pub(super) fn fields_at(&mut self, point: PointId) -> Vec<Field> {
        let carried = self.carried_to(point, self.scope.len());
        self.refuse_guards(&carried);
        let mut fields: Vec<Field> = Vec::new();
        let mut saved: Vec<_> = self.pinned.iter().chain(&carried).copied().collect();
        saved.sort_unstable();
        for id in saved {
            let local = &self.locals[id];
            let Some(ty) = local.saved_type() else {
                self.refuse_at(local.name.span(), local.why_not_saved());
                continue;
            };
            // An inner range, or a local that hides another, is told apart by a suffix.
            let mut name = match local.origin {
                Origin::Range => "__range".to_owned(),
                _ => local.name.unraw().to_string(),
            };
            while fields.iter().any(|field| field.name.unraw() == name) {
                name.push('_');
            }
            let ty = ty.to_token_stream();
            let spelling = spell(local.spelling.clone().unwrap_or_else(|| ty.clone()));
            let name = Ident::new_raw(&name, Span::call_site().located_at(local.name.span()));
            fields.push(Field { local: id, name, ty, spelling });
        }
        fields.sort_by_key(|field| field.name.unraw().to_string());
        fields
    }

    fn refuse_guards(&mut self, carried: &[LocalId]) {
        for id in self.scope.clone() {
            let local = &self.locals[id];
            if local.origin == Origin::MacroGuard {
                let message = "this macro's guard would be dropped at the next wait, and not at the \
                               end of its block: put it in a block that ends before the wait";
                self.refuse_at(local.name.span(), message.to_owned());
                continue;
            }
            let holds_a_value = matches!(
                local.origin,
                Origin::Let | Origin::ConditionalLet | Origin::Borrow | Origin::Pattern
            );
            if holds_a_value && local.is_underscored() && !local.dropped && !carried.contains(&id) {
                let message = format!(
                    "`{}` would be dropped at the next wait, and not at the end of its block: put \
                     it in a block that ends before the wait, or bind it to `_`",
                    local.name
                );
                self.refuse_at(local.name.span(), message);
            }
        }
    }
}
