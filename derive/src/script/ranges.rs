//! The range of a `for` loop that waits, as data that can be saved.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Error, Expr, ExprRange, Ident, Lit, Result, Type, UnOp, parse_quote};

use super::lower::Lower;
use super::plain::bare;

pub(super) struct Range {
    pub(super) ends: ExprRange,
    pub(super) item: Type,
    reversed: bool,
}

impl Range {
    /// The type of what is left of it, and how the shape spells that.
    pub(super) fn state(&self) -> (Type, TokenStream) {
        let item = &self.item;
        match (&self.ends.end, self.reversed) {
            (None, _) => (item.clone(), quote!(#item..)),
            (Some(_), reversed) => (
                parse_quote!(::core::option::Option<(#item, #item)>),
                if reversed { quote!(rev #item..#item) } else { quote!(#item..#item) },
            ),
        }
    }

    pub(super) fn begin(&self, private: &TokenStream) -> TokenStream {
        let Self { ends: ends @ ExprRange { start, end, .. }, item, .. } = self;
        if end.is_some() { quote!(#private::begin_range::<#item>(#ends)) } else { quote!(#start) }
    }

    /// The next value, in an `Option`.
    pub(super) fn next(&self, state: &Ident, private: &TokenStream) -> TokenStream {
        match (&self.ends.end, self.reversed) {
            (None, _) => quote_spanned!(self.ends.span()=> #private::take_unbounded(&mut #state)),
            (Some(_), false) => {
                quote_spanned!(self.ends.span()=> #private::take_first(&mut #state))
            }
            (Some(_), true) => quote_spanned!(self.ends.span()=> #private::take_last(&mut #state)),
        }
    }
}

impl Lower<'_> {
    pub(super) fn range(&self, iterator: &Expr) -> Result<Range> {
        let (inner, reversed) = match bare(iterator) {
            Expr::MethodCall(call) if call.method == "rev" && call.args.is_empty() => {
                (bare(&call.receiver), true)
            }
            other => (other, false),
        };
        let ends = match inner {
            Expr::Range(ends) if ends.start.is_some() && (ends.end.is_some() || !reversed) => ends,
            _ => {
                let message = "a `for` loop that waits goes over a range, as an iterator cannot be \
                               saved: write `for i in 0..count` or `(0..count).rev()`, and index";
                return Err(Error::new_spanned(iterator, message));
            }
        };
        let mut types = [&ends.start, &ends.end].into_iter().flatten();
        let Some(item) = types.find_map(|end| self.type_of(end)) else {
            let message = "this range is saved, so one end must show its type: write `0..3_u32`, \
                           `0..n as usize`, or a local with a stated type";
            return Err(Error::new_spanned(ends, message));
        };
        Ok(Range { ends: ends.clone(), item, reversed })
    }

    /// The compiler checks the answer, so a wrong one is an error and never another meaning.
    fn type_of(&self, end: &Expr) -> Option<Type> {
        match bare(end) {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(number) => syn::parse_str(number.suffix()).ok(),
                Lit::Byte(_) => Some(parse_quote!(u8)),
                Lit::Char(_) => Some(parse_quote!(char)),
                _ => None,
            },
            Expr::Cast(cast) if !matches!(*cast.ty, Type::Infer(_)) => Some((*cast.ty).clone()),
            Expr::Path(path) => {
                self.locals[self.find(path.path.get_ident()?)?].saved_type().cloned()
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => self.type_of(&unary.expr),
            Expr::Binary(sum) => match sum.op {
                BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_) => {
                    self.type_of(&sum.left).or_else(|| self.type_of(&sum.right))
                }
                _ => None,
            },
            _ => None,
        }
    }
}
