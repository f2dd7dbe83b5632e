//! A list in the pool that grows at one end, and that many read from the other.

use core::cell::OnceCell;

use super::{Pool, Shared};
use crate::runtime::unwind::FirstPanic;

/// An item and the link after it. The last link is empty.
struct Link<T>(OnceCell<(T, Shared<Self>)>);

/// A place in a log that any number may read. An item goes when the last cursor has passed it.
#[derive(Clone)]
pub(crate) struct Cursor<T>(Shared<Link<T>>);

impl<T: Clone> Cursor<T> {
    /// The end of a new log.
    pub(crate) fn new(pool: &Pool) -> Self {
        Self(Shared::new(pool, Link(OnceCell::new())))
    }

    /// Adds an item where this cursor is, which must be the end, and moves past it.
    pub(crate) fn push(&mut self, pool: &Pool, item: T) {
        let end = Shared::new(pool, Link(OnceCell::new()));
        self.fill(item, end.clone());
        self.0 = end;
    }

    fn fill(&self, item: T, next: Shared<Link<T>>) {
        assert!(self.0.0.set((item, next)).is_ok(), "a log grows only at its end");
    }

    /// A cursor that reads `items`, and then goes on from here.
    pub(crate) fn preceded_by(&self, pool: &Pool, mut items: impl Iterator<Item = T>) -> Self {
        let Some(mut last) = items.next() else { return self.clone() };
        let first = Self::new(pool);
        let mut end = first.clone();
        items.for_each(|next| end.push(pool, core::mem::replace(&mut last, next)));
        end.fill(last, self.0.clone());
        first
    }

    pub(crate) fn peek(&self) -> Option<&T> {
        self.0.0.get().map(|(item, _)| item)
    }

    /// Reads an item and moves past it.
    pub(crate) fn advance(&mut self) -> Option<T> {
        let (item, next) = match self.0.get_mut() {
            Some(link) => link.0.take()?,
            None => self.0.0.get()?.clone(),
        };
        self.0 = next;
        Some(item)
    }
}

impl<T> Drop for Cursor<T> {
    /// The links would otherwise drop each other recursively.
    fn drop(&mut self) {
        let mut panic = FirstPanic::default();
        while let Some((item, next)) = self.0.get_mut().and_then(|link| link.0.take()) {
            self.0 = next;
            panic.catch(|| drop(item));
        }
        panic.resume();
    }
}
