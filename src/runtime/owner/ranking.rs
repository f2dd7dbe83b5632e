//! Finds each member's place in the tour of a large tree, with no step that waits for the last.
//!
//! After churn, every link of a tree is a cache miss that the next must wait for. So the links are
//! copied in table order, and the tour is cut into *legs* at evenly spaced indices. All legs are
//! followed at once, which overlaps their misses, and then laid end to end.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

use super::forest::{NONE, Node};
use super::tour::{Stop, Tour};
use crate::memory::prefetch;
use crate::runtime::id_table::Table;

const MOST_LEGS: usize = 256;
/// No stop has this bit.
const PASSED: u32 = 1 << 31;
const UNRANKED_MEMBER: u32 = u32::MAX;

/// For each node, the stops that follow entering and leaving it. A leg that passes a stop writes
/// its own number there. A member is never left, so its second word is `UNRANKED_MEMBER` at first,
/// and then its place in its leg.
pub(super) type Successors = Vec<[u32; 2]>;

pub(super) struct Ranking<'a> {
    links: &'a Successors,
    /// How many members come before each leg, or `None` if it is not in the tree.
    starts: [Option<u32>; MOST_LEGS],
    pub(super) members: usize,
}

/// A leg begins by entering each node whose index is a multiple of the stride away from the root's.
#[derive(Clone, Copy)]
struct Spacing {
    stride_bits: u32,
    root: u32,
}

impl Spacing {
    #[inline(always)]
    fn begins_leg(self, stop: Stop) -> bool {
        (stop.0 ^ Stop::entering(self.root).0) & ((2 << self.stride_bits) - 1) == 0
    }

    fn leg_of(self, stop: Stop) -> usize {
        (stop.index() >> self.stride_bits) as usize
    }

    fn first_index(self, leg: usize) -> u32 {
        (leg as u32) << self.stride_bits | self.root & ((1 << self.stride_bits) - 1)
    }
}

#[derive(Clone, Copy)]
struct Leg {
    /// In the end, the first stop of the next leg.
    at: Stop,
    members: u32,
}

impl<'a> Ranking<'a> {
    /// Ranks the members that a [`Tour`] with `takes` would give.
    pub(super) fn new(
        links: &'a mut Successors,
        nodes: &Table<Node>,
        root: u32,
        takes: impl Fn(&Node) -> bool,
    ) -> Self {
        // Every tour ends where the root's begins, so that no other runs into it.
        let end = Stop::entering(root).0;
        links.clear();
        links.extend(nodes.by_index().map(|node| {
            let Some(node) = node else { return [end; 2] };
            // Owners and members lie mixed, so a branch on which this is would often be wrong.
            let after = if node.parent == NONE { end } else { Stop::after(node).0 };
            let is_taken = takes(node);
            let leaf = select_unpredictable(is_taken & node.member.is_some(), UNRANKED_MEMBER, end);
            let below = Stop::entering(node.first_child).0;
            let goes_below = is_taken & (node.first_child != NONE);
            let first = select_unpredictable(goes_below, below, after);
            [first, select_unpredictable(goes_below, after, leaf)]
        }));
        links[root as usize] = [Tour::below(nodes, root).at.0, end];
        let stride_bits = links.len().div_ceil(MOST_LEGS).next_power_of_two().ilog2();
        let spacing = Spacing { stride_bits, root };
        let legs = follow_legs(links, spacing);

        let (mut starts, mut members) = ([None; MOST_LEGS], 0);
        let mut leg = spacing.leg_of(Stop(end));
        while starts[leg].is_none() {
            starts[leg] = Some(members);
            members += legs[leg].members;
            leg = spacing.leg_of(legs[leg].at);
        }
        Self { links, starts, members: members as usize }
    }

    /// Each node that the tour enters, by index. Only a member that was taken has a true place.
    #[inline(always)]
    pub(super) fn entered(&self) -> impl DoubleEndedIterator<Item = (u32, usize)> {
        self.links.iter().enumerate().filter_map(|(index, &[leg, place])| {
            let start = (*self.starts.get((leg ^ PASSED) as usize)?)?;
            Some((index as u32, start.wrapping_add(place) as usize))
        })
    }
}

/// Takes each leg one stop further in turn, until all have come to the start of another.
fn follow_legs(links: &mut [[u32; 2]], spacing: Spacing) -> [Leg; MOST_LEGS] {
    let first_stop = |leg| Stop::entering(spacing.first_index(leg));
    let mut legs = core::array::from_fn(|leg| Leg { at: first_stop(leg), members: 0 });
    let mut unfinished: [usize; MOST_LEGS] = core::array::from_fn(|leg| leg);
    let mut count = legs.partition_point(|leg: &Leg| (leg.at.index() as usize) < links.len());
    while count > 0 {
        for turn in 0..core::mem::take(&mut count) {
            let number = unfinished[turn];
            let Leg { at, members } = &mut legs[number];
            let words = &mut links[at.index() as usize];
            *at = Stop(core::mem::replace(&mut words[at.0 as usize % 2], PASSED | number as u32));
            let counts = words[1] == UNRANKED_MEMBER;
            words[1] = select_unpredictable(counts, *members, words[1]);
            *members += u32::from(counts);
            prefetch(links.as_ptr().wrapping_add(at.index() as usize));
            unfinished[count] = number;
            count += usize::from(!spacing.begins_leg(*at));
        }
    }
    legs
}
