//! Fetches the memory of a large tree ahead of a walk through it.
//!
//! After churn, each step of a walk is a cache miss that the next step must wait for. Only the way
//! from one sibling to the next has to be so. The misses below a row of siblings can overlap.

use super::forest::{Member, NONE, Node, Role};
use crate::runtime::TaskId;
use crate::runtime::id_table::Table;

/// A tree with no more nodes than this is not worth the trouble.
const SMALL_TREE: usize = 16;
const SIBLINGS: usize = 32;
/// How many children of each node are looked at. A longer row gets a batch of its own.
const CHILDREN: usize = 6;
const BATCH: usize = SIBLINGS * (CHILDREN + 1);

/// Asks for the memory of some timers and coroutines.
pub(super) type Prefetch<'a> = &'a dyn Fn(&[Member]);

pub(super) struct Lookahead {
    /// How many more nodes the walk will visit before it has caught up.
    ahead: usize,
}

impl Lookahead {
    pub(super) fn new() -> Self {
        Self { ahead: SMALL_TREE }
    }

    /// Call it as the walk first comes to each node below the root.
    #[inline(always)]
    pub(super) fn visit(&mut self, nodes: &Table<Node>, at: u32, prefetch: Prefetch<'_>) {
        if self.ahead == 0 {
            self.ahead = fetch_from(nodes, at, prefetch);
        }
        self.ahead -= 1;
    }
}

/// Fetches `first`, some later siblings and what is below them, and says how many nodes that was.
#[inline(never)]
fn fetch_from(nodes: &Table<Node>, first: u32, prefetch: Prefetch<'_>) -> usize {
    // Each entry is a node, the first of its row, and how many more of that row to take.
    let mut batch = [(NONE, NONE, 0); BATCH];
    let mut members = [Member::Task(TaskId::DEAD); BATCH];
    batch[0] = (first, nodes[nodes[first].parent].first_child, SIBLINGS - 1);
    let (mut read, mut len, mut member_count) = (0, 1, 0);
    while read < len {
        let (at, row, more) = batch[read];
        read += 1;
        let node = &nodes[at];
        if let Role::Member(member) = node.role {
            members[member_count] = member;
            member_count += 1;
        }
        let sibling = (more > 0 && node.next != row).then(|| (node.next, row, more - 1));
        let child = Some(node.first_child).filter(|&child| child != NONE);
        for entry in [sibling, child.map(|child| (child, child, CHILDREN - 1))] {
            if let Some(entry) = entry.filter(|_| len < BATCH) {
                nodes.prefetch(entry.0);
                batch[len] = entry;
                len += 1;
            }
        }
    }
    prefetch(&members[..member_count]);
    len
}
