//! Doubly linked lists of slots, for the many lists that are usually empty.

use core::cell::Cell;

use super::wait_node::Extra;
use crate::runtime::ptr::Ptr;

/// The waiters of a task, or those that it has released.
pub(super) type Queued = Linked<Extra, 0>;
/// The extra nodes of one task.
pub(super) type Siblings = Linked<Extra, 1>;

/// A place in a list.
pub(super) struct Links<T> {
    previous: Cell<Option<Ptr<T>>>,
    pub(super) next: Cell<Option<Ptr<T>>>,
}

impl<T> Default for Links<T> {
    fn default() -> Self {
        Self { previous: Cell::new(None), next: Cell::new(None) }
    }
}

pub(super) trait HasLinks: Sized {
    fn links(&self, which: usize) -> &Links<Self>;
}

/// A list through the nodes' `LINKS`th pair of links.
pub(super) struct Linked<T, const LINKS: usize> {
    first: Option<Ptr<T>>,
    last: Option<Ptr<T>>,
}

impl<T, const LINKS: usize> Default for Linked<T, LINKS> {
    fn default() -> Self {
        Self { first: None, last: None }
    }
}

impl<T, const LINKS: usize> Clone for Linked<T, LINKS> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const LINKS: usize> Copy for Linked<T, LINKS> {}

impl<T: HasLinks, const LINKS: usize> Linked<T, LINKS> {
    #[inline(always)]
    pub(super) fn first(self) -> Option<Ptr<T>> {
        self.first
    }

    pub(super) fn last(self) -> Option<Ptr<T>> {
        self.last
    }

    #[must_use]
    pub(super) fn with_last(self, node: Ptr<T>) -> Self {
        self.linked(self.last, node, None)
    }

    #[must_use]
    pub(super) fn with_first(self, node: Ptr<T>) -> Self {
        self.linked(None, node, self.first)
    }

    /// `node` must be on this list, or at neither end of another.
    #[must_use]
    pub(super) fn without(mut self, node: Ptr<T>) -> Self {
        let Links { previous, next } = node.links(LINKS);
        self.set_next(previous.get(), next.get());
        self.set_previous(next.get(), previous.get());
        self
    }

    /// Puts all of `other` behind this list.
    #[must_use]
    pub(super) fn followed_by(mut self, other: Self) -> Self {
        if let Some(first) = other.first {
            first.links(LINKS).previous.set(self.last);
            self.set_next(self.last, Some(first));
            self.last = other.last;
        }
        self
    }

    /// Joins two sorted lists from their ends, in a time that follows how far they overlap. Of equal
    /// nodes, this list's come first.
    #[must_use]
    pub(super) fn merged(mut self, mut later: Self, key: fn(&T) -> u64) -> Self {
        let mut tail = Self::default();
        while let (Some(ours), Some(first), Some(theirs)) = (self.last, later.first, later.last)
            && key(&ours) > key(&first)
        {
            let (list, node) =
                if key(&ours) > key(&theirs) { (&mut self, ours) } else { (&mut later, theirs) };
            *list = list.without(node);
            tail = tail.with_first(node);
        }
        self.followed_by(later).followed_by(tail)
    }

    /// A stable merge sort, which takes linear time on a list that is sorted already.
    #[must_use]
    pub(super) fn sorted(self, key: fn(&T) -> u64) -> Self {
        if self.iter().map(|node| key(&node)).is_sorted() {
            return self;
        }
        // Each holds nothing, or twice as many nodes as the one before, from earlier in the list.
        let mut runs = [Self::default(); usize::BITS as usize];
        for node in self.iter() {
            let (mut run, mut level) = (Self::default().with_last(node), 0);
            while runs[level].first.is_some() {
                run = core::mem::take(&mut runs[level]).merged(run, key);
                level += 1;
            }
            runs[level] = run;
        }
        runs.into_iter().fold(Self::default(), |later, run| run.merged(later, key))
    }

    pub(super) fn has_at_an_end(self, node: Ptr<T>) -> bool {
        self.first == Some(node) || self.last == Some(node)
    }

    /// The node last yielded may be moved to another list, but no other may.
    pub(super) fn iter(self) -> impl Iterator<Item = Ptr<T>> {
        let mut next = self.first;
        core::iter::from_fn(move || next.inspect(|node| next = node.links(LINKS).next.get()))
    }

    fn linked(mut self, previous: Option<Ptr<T>>, node: Ptr<T>, next: Option<Ptr<T>>) -> Self {
        node.links(LINKS).previous.set(previous);
        node.links(LINKS).next.set(next);
        self.set_next(previous, Some(node));
        self.set_previous(next, Some(node));
        self
    }

    fn set_next(&mut self, of: Option<Ptr<T>>, to: Option<Ptr<T>>) {
        match of {
            Some(node) => node.links(LINKS).next.set(to),
            None => self.first = to,
        }
    }

    fn set_previous(&mut self, of: Option<Ptr<T>>, to: Option<Ptr<T>>) {
        match of {
            Some(node) => node.links(LINKS).previous.set(to),
            None => self.last = to,
        }
    }
}
