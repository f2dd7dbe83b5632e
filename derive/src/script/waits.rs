//! What a script can await. The library's waits are known by name, and their types are checked.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprAwait, ExprCall, Path, PathArguments, Result};

use super::hidden;
use super::lower::{Code, Lower};
use super::plain::bare;
use super::scope::WORLD;

struct Awaited<'a> {
    call: &'a ExprCall,
    path: &'a Path,
    kind: Kind<'a>,
}

enum Kind<'a> {
    /// `wait` or `next_frame`.
    Delay,
    Until,
    Finished,
    Tween,
    Timeout(Box<Awaited<'a>>),
    SubScript,
}

impl<'a> Awaited<'a> {
    fn parse(expr: &'a Expr, script: &syn::Ident) -> Result<Self> {
        let refuse = |message| Err(Error::new_spanned(expr, message));
        let (call, path) = match bare(expr) {
            Expr::Call(call) if let Expr::Path(path) = bare(&call.func) => (call, &path.path),
            _ => {
                return refuse(
                    "a script awaits a direct call, such as `wait(delay)`, `until(condition)` or \
                     another script; a future cannot be saved, so wait for its result with `until`",
                );
            }
        };
        let names: Vec<_> = path.segments.iter().map(|it| it.ident.unraw().to_string()).collect();
        let kind = match (names[names.len() - 1].as_str(), call.args.len()) {
            ("wait" | "next_frame", _) => Kind::Delay,
            ("until", _) => Kind::Until,
            ("finished", _) => Kind::Finished,
            ("tween", 2) if matches!(bare(&call.args[1]), Expr::Closure(it) if it.capture.is_none()) => {
                Kind::Tween
            }
            ("tween", _) => {
                return refuse(
                    "a tween's closure is made anew in each tick, so write it in place and without \
                     `move`: `tween(duration, |t| ..)`",
                );
            }
            ("timeout", 2) => match Self::parse(&call.args[1], script)? {
                Self { kind: Kind::Delay, .. } => {
                    return refuse("a delay needs no timeout: wait for the shorter of the two");
                }
                inner => Kind::Timeout(Box::new(inner)),
            },
            ("timeout", _) => return refuse("write `timeout(limit, until(condition))`"),
            (name, _)
                if script.unraw() == name
                    && (names.len() == 1 || names[..names.len() - 1] == ["self"]) =>
            {
                return refuse(
                    "a script cannot await itself, as it would hold itself: use a loop, or `start` \
                     another and wait with `finished`",
                );
            }
            _ if path.segments.iter().any(|it| !matches!(it.arguments, PathArguments::None)) => {
                return refuse("a script is not generic, and cannot await a future: call a script");
            }
            _ => Kind::SubScript,
        };
        Ok(Self { call, path, kind })
    }

    /// Its name in the shape.
    fn name(&self) -> String {
        let name = self.path.segments.last().map(|last| last.ident.unraw().to_string());
        match &self.kind {
            Kind::Timeout(inner) => format!("timeout:{}", inner.name()),
            _ => name.unwrap_or_default(),
        }
    }

    /// The type of its own state.
    fn state(&self, lower: &mut Lower<'_>) -> TokenStream {
        let (module, private) = (&lower.model.module, lower.private());
        match &self.kind {
            Kind::Delay | Kind::Until => quote!(()),
            Kind::Finished => quote!(#module::ScriptId),
            Kind::Tween => quote!(#private::Progress),
            Kind::Timeout(inner) => {
                let inner = inner.state(lower);
                quote!((#private::Countdown, #inner))
            }
            Kind::SubScript => {
                lower.sub_scripts.push(self.path.clone());
                self.path.to_token_stream()
            }
        }
    }

    /// Evaluates what is read only once, and gives its first state. For a delay, that is what the
    /// scheduler is asked for.
    fn begin(&self, lower: &mut Lower<'_>) -> TokenStream {
        let span = self.call.span();
        let (private, function) = (lower.private_at(span), &self.call.func);
        let mut whole_call = || lower.plain(&Expr::Call(self.call.clone()));
        match &self.kind {
            Kind::Until => quote!(()),
            Kind::Delay => {
                let call = whole_call();
                quote_spanned!(span=> #private::Suspend::of(#call))
            }
            Kind::Finished => {
                let call = whole_call();
                quote_spanned!(span=> #private::Finished::begin(#call))
            }
            Kind::SubScript => whole_call().into_token_stream(),
            Kind::Tween => {
                let duration = lower.plain(&self.call.args[0]);
                quote_spanned!(span=> #private::Tween::begin(#function(#duration, |_| ())))
            }
            Kind::Timeout(inner) => {
                let (limit, inner) = (lower.plain(&self.call.args[0]), inner.begin(lower));
                quote_spanned!(span=> #private::Timeout::begin(#function(#limit, #inner)))
            }
        }
    }

    /// Takes its next `Step`. It is asked as it begins, and at each resume.
    fn poll(&self, lower: &mut Lower<'_>) -> TokenStream {
        let span = self.call.span();
        let private = lower.private_at(span);
        let [state, just_begun, context, left] =
            ["state", "just_begun", "context", "left"].map(hidden);
        let from_next_tick = |poll| {
            quote! {
                if #just_begun { #private::Step::Suspended(#state, #private::Suspend::Condition) }
                else { #poll }
            }
        };
        match &self.kind {
            Kind::Delay => TokenStream::new(),
            Kind::Until => {
                let call = lower.plain(&Expr::Call(self.call.clone()));
                from_next_tick(quote_spanned!(span=> #private::Until::poll(#call)))
            }
            Kind::Finished => {
                let world = lower.reach(WORLD);
                from_next_tick(quote!(#private::Finished::poll(#state, &mut *#world, #context)))
            }
            Kind::Tween => {
                let apply = lower.plain(&self.call.args[1]);
                quote_spanned!(span=> #private::Tween::poll(#state, #just_begun, #context, #apply))
            }
            Kind::Timeout(inner) => {
                let inner = inner.poll(lower);
                quote!(match #state {
                    (::core::option::Option::Some(#left), #state) => {
                        #private::Timeout::limit(#left, #just_begun, #context, #inner)
                    }
                    _ => #private::Step::Done(::core::option::Option::None),
                })
            }
            Kind::SubScript => {
                let (world, ty) = (lower.reach(WORLD), &lower.model.world.ty);
                let state = syn::Ident::new("__state", state.span().located_at(span));
                quote_spanned!(span=> #private::Resume::<#ty, _>::resume(#state, &mut *#world, #context))
            }
        }
    }
}

impl Lower<'_> {
    /// Ends the current part with a wait, and begins the next with the wait's value at hand.
    pub(super) fn wait(&mut self, code: &mut Code, wait: &ExprAwait) {
        let awaited = match Awaited::parse(&wait.base, &self.model.name) {
            Ok(awaited) => awaited,
            Err(error) => return self.add_error(error),
        };
        let [state, just_begun, suspend, value] =
            ["state", "just_begun", "suspend", "value"].map(hidden);
        let (begin, private) = (awaited.begin(self), self.private());
        let (point, depth) = (self.flow.after(self.at), self.scope.len());
        let is_delay = matches!(awaited.kind, Kind::Delay);
        let state_type = (!is_delay).then(|| awaited.state(self));
        let name = format_ident!("Wait{}", self.variants.len());
        let variant = self.add_variant(name, &awaited.name(), point, state_type);
        let carried = self.variants[variant].carried.clone();
        if is_delay {
            let (checks, save) = (self.check_macro_inputs(point, depth), self.save(variant));
            code.open.extend(quote!(let #suspend = #begin; #checks #save;));
            self.begin_part(code, point, &carried, quote!());
            code.open.extend(quote!(let #value = ();));
        } else {
            let enter = self.enter(point, depth, quote!(#state, true,));
            code.open.extend(quote!(let #state = #begin; #enter;));
            self.begin_part(code, point, &carried, quote!(#state, #just_begun,));
            let (poll, save) = (awaited.poll(self), self.save(variant));
            code.open.extend(quote! {
                let #value = match #poll {
                    #private::Step::Done(#value) => #value,
                    #private::Step::Suspended(#state, #suspend) => #save,
                };
            });
        }
    }

    /// Returns the script to the scheduler, in the given variant.
    fn save(&mut self, variant: usize) -> TokenStream {
        let fields = self.variants[variant].fields.iter();
        let (names, locals): (Vec<_>, Vec<_>) =
            fields.map(|it| (it.name.clone(), it.local)).unzip();
        let values: Vec<_> = locals.into_iter().map(|local| self.reach(local)).collect();
        let (variant, private) = (&self.variants[variant], self.private());
        let (name, state, suspend) = (&variant.name, hidden("state"), hidden("suspend"));
        let awaited = variant.awaited.as_ref().map(|_| quote!(__awaited: #state));
        quote! {
            return #private::Step::Suspended(
                __script(__State::#name { #(#names: #values,)* #awaited }),
                #suspend,
            )
        }
    }
}
