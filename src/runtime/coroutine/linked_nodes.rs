//! Linked lists of wait nodes, for the many lists that are usually empty.

use super::wait_node::{Extra, Links};
use crate::runtime::ptr::Ptr;

/// The waiters of a task or an event, or those that it has released.
pub(super) type Queued = LinkedNodes<0>;
/// The extra nodes of one task.
pub(super) type Siblings = LinkedNodes<1>;

/// A list through the nodes' `LINKS`th pair of links.
#[derive(Clone, Copy, Default)]
pub(super) struct LinkedNodes<const LINKS: usize> {
    first: Option<Ptr<Extra>>,
    last: Option<Ptr<Extra>>,
}

impl<const LINKS: usize> LinkedNodes<LINKS> {
    #[inline(always)]
    pub(super) fn first(self) -> Option<Ptr<Extra>> {
        self.first
    }

    pub(super) fn last(self) -> Option<Ptr<Extra>> {
        self.last
    }

    #[must_use]
    pub(super) fn with_last(self, node: Ptr<Extra>) -> Self {
        self.linked(self.last, node, None)
    }

    #[must_use]
    pub(super) fn with_first(self, node: Ptr<Extra>) -> Self {
        self.linked(None, node, self.first)
    }

    /// `node` must be on this list.
    #[must_use]
    pub(super) fn without(mut self, node: Ptr<Extra>) -> Self {
        let Links { previous, next } = &node.links[LINKS];
        self.set_next(previous.get(), next.get());
        self.set_previous(next.get(), previous.get());
        self
    }

    /// The node last yielded may be moved to another list, but no other may.
    pub(super) fn iter(self) -> impl Iterator<Item = Ptr<Extra>> {
        let mut next = self.first;
        core::iter::from_fn(move || next.inspect(|node| next = node.links[LINKS].next.get()))
    }

    fn linked(
        mut self,
        previous: Option<Ptr<Extra>>,
        node: Ptr<Extra>,
        next: Option<Ptr<Extra>>,
    ) -> Self {
        node.links[LINKS].previous.set(previous);
        node.links[LINKS].next.set(next);
        self.set_next(previous, Some(node));
        self.set_previous(next, Some(node));
        self
    }

    fn set_next(&mut self, of: Option<Ptr<Extra>>, to: Option<Ptr<Extra>>) {
        match of {
            Some(node) => node.links[LINKS].next.set(to),
            None => self.first = to,
        }
    }

    fn set_previous(&mut self, of: Option<Ptr<Extra>>, to: Option<Ptr<Extra>>) {
        match of {
            Some(node) => node.links[LINKS].previous.set(to),
            None => self.last = to,
        }
    }
}
