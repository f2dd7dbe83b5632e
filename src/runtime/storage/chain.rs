//! A queue in the pool whose values carry their own links, so that to join it takes no memory.

use core::cell::Cell;
use core::ops::Deref;

use super::Shared;

/// A value that can be in one [`Chain`] of `T`s. `V` is its type before it is erased to `T`.
pub(crate) struct Chained<T: ?Sized, V: ?Sized = T> {
    next: Cell<Option<Link<T>>>,
    value: V,
}

pub(crate) type Link<T> = Shared<Chained<T>>;

impl<T: ?Sized, V> Chained<T, V> {
    #[inline]
    pub(crate) fn new(value: V) -> Self {
        Self { next: Cell::new(None), value }
    }
}

impl<T: ?Sized> Deref for Chained<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

pub(crate) struct Chain<T: ?Sized> {
    first: Option<Link<T>>,
    last: Option<Link<T>>,
}

impl<T: ?Sized> Chain<T> {
    #[inline]
    pub(crate) fn last(&self) -> Option<&T> {
        self.last.as_ref().map(|link| &link.value)
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    #[inline]
    pub(crate) fn push(&mut self, link: Link<T>) {
        match self.last.replace(link.clone()) {
            Some(last) => last.next.set(Some(link)),
            None => self.first = Some(link),
        }
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<Link<T>> {
        let first = self.first.take()?;
        self.first = first.next.take();
        self.last.take_if(|_| self.first.is_none());
        Some(first)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Link<T>> {
        core::iter::successors(self.first.clone(), |link| {
            let next = link.next.take();
            link.next.set(next.clone());
            next
        })
    }
}

impl<T: ?Sized> Default for Chain<T> {
    #[inline]
    fn default() -> Self {
        Self { first: None, last: None }
    }
}

impl<T: ?Sized> Drop for Chain<T> {
    /// The links would otherwise drop each other recursively.
    #[inline]
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}
