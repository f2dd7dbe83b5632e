//! Code with no wait in it. It stays as it is, but for the jumps that leave it.

use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Arm, Block, Expr, ExprAwait, Ident, Item, Label, Lifetime, Lit, Macro, Pat, PatIdent, Stmt,
    Token, parse_quote,
};

use super::flow::LocalId;
use super::lower::{Exit, Lower, has_cfg};
use super::scope::{Local, Origin};
use super::{hidden, macros};

const MISPLACED_AWAIT: &str = "a script can be saved only between statements: make this \
    `await` a statement, or put it directly after `let name =`, `name =` or `return`";

/// Without parentheses, or the invisible ones around a macro's argument.
pub(super) fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// Finds whether code has a wait of the script's own.
#[derive(Default)]
pub(super) struct Waits(bool);

impl Waits {
    pub(super) fn in_expr(expr: &Expr) -> bool {
        let mut waits = Self::default();
        waits.visit_expr(expr);
        waits.0
    }

    pub(super) fn in_statement(statement: &Stmt) -> bool {
        let mut waits = Self::default();
        waits.visit_stmt(statement);
        waits.0
    }
}

impl Visit<'_> for Waits {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Await(_) => self.0 = true,
            Expr::Async(_) | Expr::Closure(_) => {}
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_item(&mut self, _: &Item) {}
}

/// What the code that is being followed is inside of.
#[derive(Clone, Copy, Default)]
pub(super) struct Within {
    /// A closure or an `async` block, which has its own `return` and `?`.
    closure: bool,
    future: bool,
    macro_call: bool,
}

impl Lower<'_> {
    pub(super) fn plain(&mut self, expr: &Expr) -> Expr {
        let mut expr = expr.clone();
        self.visit_expr_mut(&mut expr);
        expr
    }

    /// Declares what a pattern binds, and follows its guard.
    pub(super) fn bind(&mut self, pattern: &mut Pat) {
        struct Bindings(Vec<(Ident, bool)>);
        impl Visit<'_> for Bindings {
            fn visit_pat_ident(&mut self, binding: &PatIdent) {
                self.0.push((binding.ident.clone(), binding.mutability.is_some()));
                visit::visit_pat_ident(self, binding);
            }

            fn visit_macro(&mut self, call: &Macro) {
                words_in(call.tokens.clone(), &mut |name, _| self.0.push((name.clone(), false)));
            }

            fn visit_expr(&mut self, _: &Expr) {}
        }
        let mut bindings = Bindings(Vec::new());
        bindings.visit_pat(pattern);
        for (name, mutable) in bindings.0.into_iter().filter(|(name, _)| !is_capitalised(name)) {
            self.declare(Local::new(&name, Origin::Pattern, mutable, None));
        }
        self.visit_pat_mut(pattern);
    }

    /// Declares what a `let` binds, and returns what must follow the statement.
    pub(super) fn bind_let(&mut self, statement: &mut syn::Local) -> Option<TokenStream> {
        let (pattern, ty) = match &statement.pat {
            Pat::Type(typed) => (&*typed.pat, Some((*typed.ty).clone())),
            pattern => (pattern, None),
        };
        let init = statement.init.as_ref();
        let name = match pattern {
            Pat::Ident(name)
                if name.subpat.is_none() && init.is_none_or(|it| it.diverge.is_none()) =>
            {
                name
            }
            _ => {
                self.bind(&mut statement.pat);
                return None;
            }
        };
        let borrows = init.is_some_and(|init| matches!(bare(&init.expr), Expr::Reference(_)));
        let (origin, ty) = if name.by_ref.is_some() || borrows && ty.is_none() {
            (Origin::Borrow, None)
        } else if has_cfg(&statement.attrs) {
            (Origin::ConditionalLet, ty)
        } else {
            (Origin::Let, ty)
        };
        let local = self.declare(Local::new(&name.ident, origin, name.mutability.is_some(), ty));
        self.define_alias(local)
    }

    /// The local that `place = ..` gives a whole new value, if a later part can declare it anew.
    pub(super) fn overwritten(&self, place: &Expr) -> Option<LocalId> {
        let Expr::Path(path) = place else { return None };
        let local = self.named(path.path.get_ident()?).next()?;
        (path.attrs.is_empty() && self.locals[local].saved_type().is_some()).then_some(local)
    }

    /// Notes a macro in the place of a statement, and returns what must follow it.
    pub(super) fn note_macro_inputs(&mut self, call: &Macro) -> TokenStream {
        if macros::is_simple(call) {
            return TokenStream::new();
        }
        if macros::hides_a_guard(call) {
            let mut name = hidden("guard");
            name.set_span(call.path.span());
            self.declare(Local::new(&name, Origin::MacroGuard, false, None));
        }
        let mut names = Vec::new();
        words_in(call.tokens.clone(), &mut |name, next| {
            let is_path = match next {
                Some(TokenTree::Group(_)) => true,
                Some(TokenTree::Punct(punct)) => {
                    punct.as_char() == '!'
                        || punct.as_char() == ':' && punct.spacing() == Spacing::Joint
                }
                _ => false,
            };
            let may_be_declared = !is_path && !is_capitalised(name);
            if (may_be_declared || self.find(name).is_some()) && !names.contains(name) {
                names.push(name.clone());
            }
        });
        let origin = Origin::MacroInput { in_part: self.part };
        let aliases = names.iter().map(|name| {
            let input = self.declare(Local::new(name, origin, false, None));
            self.define_alias(input)
        });
        aliases.flatten().collect()
    }

    fn note_use(&mut self, name: &Ident) {
        if let Some(local) = self.find(name) {
            self.flow.note_use(self.at, local);
            self.used.insert(local);
        }
    }

    /// A name that is no local must not be one that a macro declared before a wait, which would
    /// now mean a function of that name.
    fn refuse_local_of_macro(&mut self, name: &Ident) {
        let input = self.named(name).next().filter(|_| self.find(name).is_none());
        let Some(input) = input.map(|input| &self.locals[input]) else { return };
        if input.origin != (Origin::MacroInput { in_part: self.part }) {
            let message = format!(
                "this macro may declare `{name}`, which is used after a wait: declare it with a \
                 plain `let {name}: Type`, or put the macro in braces if it declares nothing"
            );
            self.refuse_at(input.name.span(), message);
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.scope.len();
        visit(self);
        self.scope.truncate(depth);
    }

    /// Follows a loop or labelled block that stays as it is, and so keeps its own jumps.
    fn breakable(&mut self, label: Option<&Label>, is_loop: bool, visit: impl FnOnce(&mut Self)) {
        let label = label.map(|label| label.name.clone());
        self.exits.push(Exit { label, is_loop, targets: None });
        self.scoped(visit);
        self.exits.pop();
    }

    fn inside(&mut self, within: Within, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.within, within);
        self.scoped(visit);
        self.within = outer;
    }

    pub(super) fn exit_for(&self, label: Option<&Lifetime>) -> Option<&Exit> {
        self.exits.iter().rev().find(|exit| match label {
            Some(label) => exit.label.as_ref().is_some_and(|own| own.ident == label.ident),
            None => exit.is_loop,
        })
    }

    /// What replaces a `return`, `break` or `continue` that leaves the plain code.
    fn rewrite_jump(&mut self, jump: &Expr) -> Option<TokenStream> {
        let (attributes, jump) = match jump {
            _ if self.within.closure => return None,
            Expr::Return(exit) => (&exit.attrs, self.finish(exit.expr.to_token_stream())),
            Expr::Break(exit) => {
                let (end, _) = self.exit_for(exit.label.as_ref())?.targets?;
                (&exit.attrs, self.jump(end, exit.expr.to_token_stream()))
            }
            Expr::Continue(exit) => {
                let head = self.exit_for(exit.label.as_ref())?.targets?.1?;
                (&exit.attrs, self.jump(head, TokenStream::new()))
            }
            _ => return None,
        };
        Some(quote!(#(#attributes)* #jump))
    }
}

impl VisitMut for Lower<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(path) => {
                if let Some(name) = path.path.get_ident().filter(|_| path.qself.is_none()) {
                    self.note_use(name);
                    if !self.within.macro_call {
                        self.refuse_local_of_macro(name);
                    }
                }
            }
            Expr::Call(call) => {
                if let Some(callee) = name_of(&call.func) {
                    self.refuse_local_of_macro(callee);
                    let dropped = call.args.first().and_then(name_of).filter(|_| callee == "drop");
                    if let Some(local) = dropped.and_then(|name| self.find(name)) {
                        self.locals[local].dropped = true;
                    }
                }
                visit_mut::visit_expr_call_mut(self, call);
            }
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.bind(&mut test.pat);
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                if let Some((_, otherwise)) = &mut branch.else_branch {
                    self.visit_expr_mut(otherwise);
                }
            }
            Expr::While(repeat) => self.breakable(repeat.label.as_ref(), true, |this| {
                this.visit_expr_mut(&mut repeat.cond);
                this.visit_block_mut(&mut repeat.body);
            }),
            Expr::ForLoop(repeat) => {
                self.visit_expr_mut(&mut repeat.expr);
                self.breakable(repeat.label.as_ref(), true, |this| {
                    this.bind(&mut repeat.pat);
                    this.visit_block_mut(&mut repeat.body);
                });
            }
            Expr::Loop(repeat) => self.breakable(repeat.label.as_ref(), true, |this| {
                this.visit_block_mut(&mut repeat.body);
            }),
            Expr::Block(block) => self.breakable(block.label.as_ref(), false, |this| {
                this.visit_block_mut(&mut block.block);
            }),
            Expr::Closure(closure) => {
                let future = closure.asyncness.is_some();
                self.inside(Within { closure: true, future, ..self.within }, |this| {
                    closure.inputs.iter_mut().for_each(|input| this.bind(input));
                    this.visit_expr_mut(&mut closure.body);
                });
            }
            Expr::Async(future) => {
                self.inside(Within { closure: true, future: true, ..self.within }, |this| {
                    this.visit_block_mut(&mut future.block);
                });
            }
            Expr::Await(ExprAwait { await_token, .. }) if !self.within.future => {
                let in_closure = "a closure cannot wait: use a loop, or a sub-script";
                self.refuse(await_token, if self.within.closure { in_closure } else { MISPLACED_AWAIT });
            }
            Expr::Try(attempt) if !self.within.closure => self.refuse(
                attempt.question_token,
                "a script cannot use `?`: write `let Some(value) = .. else { return };`, or a `match`",
            ),
            _ => {
                visit_mut::visit_expr_mut(self, expr);
                if let Some(jump) = self.rewrite_jump(expr) {
                    *expr = Expr::Verbatim(jump);
                }
            }
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|this| block.stmts.iter_mut().for_each(|inner| this.visit_stmt_mut(inner)));
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::Local(local) => {
                if let Some(init) = &mut local.init {
                    self.visit_local_init_mut(init);
                }
                self.bind_let(local);
            }
            Stmt::Macro(call) => {
                self.visit_macro_mut(&mut call.mac);
                self.note_macro_inputs(&call.mac);
            }
            Stmt::Expr(expr, end) => {
                self.visit_expr_mut(expr);
                deny_unawaited(expr, end.is_some(), &self.locals[super::scope::WORLD].name);
            }
            Stmt::Item(Item::Macro(definition)) => self.visit_macro_mut(&mut definition.mac),
            Stmt::Item(_) => {}
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        self.scoped(|this| {
            this.bind(&mut arm.pat);
            this.visit_expr_mut(&mut arm.body);
        });
    }

    /// Any name in a macro's input may be a use. Where the input is a list of expressions, as most
    /// are, those say more exactly.
    fn visit_macro_mut(&mut self, call: &mut Macro) {
        names_in_format_strings(call.tokens.clone(), &mut |name| self.note_use(name));
        let Ok(mut inputs) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        else {
            return words_in(call.tokens.clone(), &mut |name, _| self.note_use(name));
        };
        let as_written = inputs.to_token_stream().to_string();
        let outer = self.within;
        self.within.macro_call = true;
        let follow = |this: &mut Self| {
            inputs.iter_mut().for_each(|input| this.scoped(|this| this.visit_expr_mut(input)));
        };
        // A jump with no label may mean a loop of the macro's. If not, the compiler refuses it.
        self.breakable(None, !macros::is_simple(call), follow);
        self.within = outer;
        if inputs.to_token_stream().to_string() != as_written {
            call.tokens = inputs.into_token_stream();
        }
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}

/// Such a name is a constant or a variant, as `None` is, and no local.
fn is_capitalised(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_uppercase)
}

fn name_of(expr: &Expr) -> Option<&Ident> {
    if let Expr::Path(path) = bare(expr) { path.path.get_ident() } else { None }
}

/// Makes an error of a wait or sub-script whose `.await` was forgotten. Neither takes the world.
fn deny_unawaited(statement: &mut Expr, is_discarded: bool, world: &Ident) {
    if let Expr::Call(call) = statement
        && is_discarded
        && matches!(*call.func, Expr::Path(_))
        && !call.args.iter().any(|argument| name_of(argument) == Some(world))
    {
        call.attrs.insert(0, parse_quote!(#[deny(unused_must_use)]));
    }
}

/// Gives each name that is not a field or method, with the token after it.
fn words_in(tokens: TokenStream, found: &mut impl FnMut(&Ident, Option<&TokenTree>)) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_dot = |at: Option<usize>| matches!(at.map(|at| &tokens[at]), Some(TokenTree::Punct(punct)) if punct.as_char() == '.');
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => words_in(group.stream(), found),
            TokenTree::Ident(name) if !is_dot(at.checked_sub(1)) || is_dot(at.checked_sub(2)) => {
                found(name, tokens.get(at + 1));
            }
            _ => {}
        }
    }
}

/// Gives `x` and `width` for `"{x:width$}"`.
fn names_in_format_strings(tokens: TokenStream, found: &mut impl FnMut(&Ident)) {
    for token in tokens {
        let text = match token {
            TokenTree::Group(group) => {
                names_in_format_strings(group.stream(), found);
                continue;
            }
            TokenTree::Literal(literal) => match Lit::new(literal) {
                Lit::Str(text) => text.value().replace("{{", ""),
                _ => continue,
            },
            _ => continue,
        };
        for (placeholder, _) in text.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
            let (name, style) = placeholder.split_once(':').unwrap_or((placeholder, ""));
            let counts = style.rsplit('$').skip(1).filter_map(|before| {
                let word = before
                    .rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_')
                    .next()?;
                Some(word.trim_start_matches(|letter: char| letter.is_ascii_digit()))
            });
            for word in counts.chain([name.trim()]) {
                let is_word = word.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
                if is_word
                    && let Ok(name) = syn::parse::Parser::parse_str(
                        <Ident as syn::ext::IdentExt>::parse_any,
                        word,
                    )
                {
                    found(&name);
                }
            }
        }
    }
}
