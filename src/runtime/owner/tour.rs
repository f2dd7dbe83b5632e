//! The way round a tree: depth first, and siblings in the order in which they came.

use core::hint::select_unpredictable;

use super::forest::{NONE, Node};
use crate::runtime::id_table::Table;

/// A tour enters each node, and leaves again each one that it has gone below.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stop(pub(super) u32);

impl Stop {
    #[inline(always)]
    pub(super) fn entering(index: u32) -> Self {
        Self(index << 1)
    }

    #[inline(always)]
    pub(super) fn leaving(index: u32) -> Self {
        Self(index << 1 | 1)
    }

    /// Where a tour goes when it has done with `node`, which must have a parent.
    #[inline(always)]
    pub(super) fn after(node: &Node) -> Self {
        select_unpredictable(
            node.next == NONE,
            Self::leaving(node.parent),
            Self::entering(node.next),
        )
    }

    #[inline(always)]
    pub(super) fn index(self) -> u32 {
        self.0 >> 1
    }
}

/// Follows the links below a root. It needs no stack, and a node that it has given may be removed.
pub(super) struct Tour {
    pub(super) at: Stop,
    root: u32,
}

impl Tour {
    #[inline(always)]
    pub(super) fn below(nodes: &Table<Node>, root: u32) -> Self {
        let first = nodes[root].first_child;
        Self { at: if first == NONE { Stop::leaving(root) } else { Stop::entering(first) }, root }
    }

    /// The next node that `takes` accepts. Children come before their parent, and only if it does.
    #[inline(always)]
    pub(super) fn next(
        &mut self,
        nodes: &Table<Node>,
        takes: impl Fn(&Node) -> bool,
    ) -> Option<(u32, Node)> {
        while self.at.index() != self.root {
            let index = self.at.index();
            let node = &nodes[index];
            let is_taken = takes(node);
            if is_taken && node.first_child != NONE && self.at == Stop::entering(index) {
                nodes.prefetch(node.next, size_of::<Node>());
                self.at = Stop::entering(node.first_child);
                continue;
            }
            self.at = Stop::after(node);
            if is_taken {
                return Some((index, *node));
            }
        }
        None
    }
}
