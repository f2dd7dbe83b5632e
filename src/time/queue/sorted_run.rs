//! The timers of the tick being fired, in firing order.

use alloc::vec::Vec;

use super::node::{Nodes, Place};
use super::slots::Slots;
use super::sort::{MOST_BY_RADIX, sort_tick};
use super::wheel::TICK_BITS;
use crate::memory::ReserveError;
use crate::memory::blocks::make_room;
use crate::time::key::{INDEX_BITS, INDEX_MASK};

/// How many nodes a load prefetches ahead of the one that it reads.
const LOAD_LEAD: usize = 32;
/// A tie of fewer timers is sorted by comparison.
const LONG_TIE: usize = 128;

/// A timer that leaves the run early is skipped when its turn comes: its place no longer says
/// `RUN`. That is unambiguous because nothing joins the run before such entries are cleared out.
pub(super) struct SortedRun {
    /// A node's index, under whatever it was last sorted by.
    pub(super) entries: Vec<u64>,
    pub(super) head: usize,
    scratch: Vec<u64>,
}

#[inline]
fn index_of(entry: u64) -> u32 {
    entry as u32 & INDEX_MASK
}

#[inline]
fn is_waiting<N: Nodes + ?Sized>(nodes: &N, entry: u64) -> bool {
    nodes.state(index_of(entry)).place == Place::RUN
}

impl SortedRun {
    pub(super) const fn new() -> Self {
        Self { entries: Vec::new(), head: 0, scratch: Vec::new() }
    }

    pub(super) fn make_room_to_sort(&mut self, nodes: usize) -> Result<(), ReserveError> {
        let len = nodes.min(MOST_BY_RADIX);
        make_room(&mut self.scratch, len)?;
        self.scratch.resize(len, 0);
        Ok(())
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        self.entries.clear();
        self.entries.extend_from_slice(&source.entries[source.head..]);
        self.head = 0;
    }

    /// The entries left, counting those that will be skipped.
    pub(super) fn len(&self) -> usize {
        self.entries.len() - self.head
    }

    #[inline]
    pub(super) fn peek(&self, ahead: usize) -> Option<u32> {
        self.entries.get(self.head.wrapping_add(ahead)).map(|&entry| index_of(entry))
    }

    pub(super) fn first<N: Nodes + ?Sized>(&self, nodes: &N) -> Option<u32> {
        let mut left = self.entries[self.head..].iter().copied();
        left.find(|&entry| is_waiting(nodes, entry)).map(index_of)
    }

    /// Moves the head to the first timer that is still in the run.
    #[inline]
    pub(super) fn skip_to_first<N: Nodes + ?Sized>(&mut self, nodes: &N) -> Option<u32> {
        loop {
            let entry = *self.entries.get(self.head)?;
            if is_waiting(nodes, entry) {
                return Some(index_of(entry));
            }
            self.head += 1;
        }
    }

    /// Replaces a finished run with everything in a slot of level 0.
    pub(super) fn load<N: Nodes + ?Sized>(
        &mut self,
        nodes: &mut N,
        slots: &mut Slots,
        slot: usize,
    ) {
        self.entries.clear();
        self.head = 0;
        while slots.len(slot) > 0 {
            let top = slots.top(slot);
            self.entries.extend(top.iter().rev().map(|&index| u64::from(index)));
            slots.shrink(slot, top.len());
        }
        let entries = &mut self.entries[..];
        entries.iter().take(LOAD_LEAD).for_each(|&entry| nodes.prefetch(entry as u32));
        for at in 0..entries.len() {
            if let Some(&ahead) = entries.get(at + LOAD_LEAD) {
                nodes.prefetch(ahead as u32);
            }
            let entry = &mut entries[at];
            let state = nodes.state_mut(*entry as u32);
            state.place = Place::RUN;
            *entry |= (state.deadline % (1 << TICK_BITS)) << INDEX_BITS;
        }
        sort_tick(entries, &mut self.scratch, |tied, scratch| {
            sort_by_creation(nodes, tied, scratch)
        });
    }

    /// Clears out what has fired or left, so that timers can join.
    pub(super) fn compact<N: Nodes + ?Sized>(&mut self, nodes: &N) {
        self.entries.drain(..self.head);
        self.entries.retain(|&entry| is_waiting(nodes, entry));
        self.head = 0;
    }

    /// Adds a timer, between a [`compact`](Self::compact) and a [`sort`](Self::sort).
    pub(super) fn join<N: Nodes + ?Sized>(&mut self, nodes: &mut N, index: u32) {
        nodes.state_mut(index).place = Place::RUN;
        self.entries.push(index.into());
    }

    pub(super) fn sort<N: Nodes + ?Sized>(&mut self, nodes: &N) {
        self.entries.sort_unstable_by_key(|&entry| nodes.state(index_of(entry)).turn());
    }
}

/// Timers made in one frame with one delay tie, so this is common and worth a packed key too.
fn sort_by_creation<N: Nodes + ?Sized>(nodes: &N, tied: &mut [u64], scratch: &mut [u64]) {
    let number = |entry: u64| nodes.state(index_of(entry)).rank.number();
    let middle = 1 << (u64::BITS - INDEX_BITS - 1);
    let base = number(tied[0]).wrapping_sub(middle);
    let mut fits = true;
    for entry in &mut *tied {
        let offset = number(*entry).wrapping_sub(base);
        fits &= offset < 2 * middle;
        *entry = offset << INDEX_BITS | u64::from(index_of(*entry));
    }
    if !fits {
        tied.sort_unstable_by_key(|&entry| number(entry));
    } else if tied.len() < LONG_TIE || tied.iter().rev().is_sorted() {
        tied.sort_unstable();
    } else {
        spread_over_tick(tied);
        sort_tick(tied, scratch, |alike, _| alike.sort_unstable_by_key(|&entry| number(entry)));
    }
}

/// Scales the keys of `entries` to fill the bits of an offset in a tick. Near ones may become equal.
fn spread_over_tick(entries: &mut [u64]) {
    let keys = entries.iter().map(|entry| entry >> INDEX_BITS);
    let (least, most) =
        keys.fold((u64::MAX, 0), |(least, most), key| (least.min(key), most.max(key)));
    let bits = u64::BITS - (most - least).leading_zeros();
    for entry in entries {
        let offset = ((*entry >> INDEX_BITS) - least) << TICK_BITS >> bits;
        *entry = offset << INDEX_BITS | u64::from(index_of(*entry));
    }
}
