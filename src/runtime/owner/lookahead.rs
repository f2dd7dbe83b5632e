//! Fetches the memory of a large tree ahead of a walk through it.
//!
//! After churn, each step of a walk is a cache miss that the next step must wait for. So a
//! row of siblings is first followed through a small table of hints, and then the misses on those
//! nodes, and on all below them, overlap.

use super::forest::{Member, NONE, Node, Role};
use crate::memory::blocks::Blocks;
use crate::runtime::TaskId;
use crate::runtime::growth::{push_in_steps, reserve_touched, shrink_to};
use crate::runtime::id_table::Table;

/// A tree with no more nodes than this is not worth the trouble.
const SMALL_TREE: usize = 16;
const SIBLINGS: usize = 32;
/// How many children of each node are looked at. A longer row gets a batch of its own.
const CHILDREN: usize = 6;
const BATCH: usize = SIBLINGS * (CHILDREN + 1);

/// Asks for the memory of some timers and coroutines.
pub(super) type Prefetch<'a> = &'a dyn Fn(&[Member]);

/// By node, a copy of its `next` that is dense enough to stay in the cache. It is kept only among
/// many siblings, and a wrong one costs only time.
pub(super) struct Hints(Blocks<u32>);

impl Hints {
    pub(super) const FEWEST_SIBLINGS: u32 = 16;

    pub(super) const fn new() -> Self {
        Self(Blocks::new())
    }

    pub(super) fn try_reserve(&mut self, nodes: usize) -> Option<()> {
        reserve_touched(&mut self.0, nodes)
    }

    pub(super) fn shrink_to(&mut self, nodes: usize) {
        shrink_to(&mut self.0, nodes);
    }

    /// Call it for each node that is added.
    #[inline(always)]
    pub(super) fn cover(&mut self, node: u32) {
        while self.0.get(node as usize).is_none() {
            self.add();
        }
    }

    #[cold]
    fn add(&mut self) {
        push_in_steps(&mut self.0, NONE);
    }

    #[inline]
    pub(super) fn set(&mut self, node: u32, next: u32) {
        self.0[node as usize] = next;
    }
}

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
    pub(super) fn visit(
        &mut self,
        nodes: &Table<Node>,
        hints: &Hints,
        at: u32,
        prefetch: Prefetch<'_>,
    ) {
        if self.ahead == 0 {
            self.ahead = fetch_from(nodes, hints, at, prefetch);
        }
        self.ahead -= 1;
    }
}

/// Fetches `first`, some later siblings and what is below them, and says how many nodes that was.
#[inline(never)]
fn fetch_from(nodes: &Table<Node>, hints: &Hints, first: u32, prefetch: Prefetch<'_>) -> usize {
    let guesses = core::iter::successors(Some(first), |&at| hints.0.get(at as usize).copied());
    let is_near = |at: u32| (at.wrapping_sub(first) as usize) < BATCH;
    if guesses.clone().nth(CHILDREN).is_some_and(is_near) {
        // The row still lies in the order in which it was made, which the processor foresees.
        return SIBLINGS;
    }
    guesses.take(SIBLINGS + 1).for_each(|at| nodes.prefetch(at));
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
