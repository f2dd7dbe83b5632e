//! The timers of the tick being fired, in firing order.

use alloc::vec::Vec;

use super::node::{Node, Place, prefetch_node};
use super::slots::Slots;
use super::wheel::TICK_BITS;
use crate::time::key::{INDEX_BITS, INDEX_MASK};

/// How many nodes a load prefetches ahead of the one that it reads.
const LOAD_LEAD: usize = 32;

/// A timer that leaves the run early is skipped when its turn comes: its place no longer says
/// `RUN`. That is unambiguous because nothing joins the run before such entries are cleared out.
pub(super) struct Run {
    /// A node's index, under whatever it was last sorted by.
    pub(super) entries: Vec<u64>,
    pub(super) head: usize,
}

#[inline]
fn index_of(entry: u64) -> u32 {
    entry as u32 & INDEX_MASK
}

#[inline]
fn is_waiting<T>(nodes: &[Node<T>], entry: u64) -> bool {
    nodes[index_of(entry) as usize].state.place == Place::RUN
}

impl Run {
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

    pub(super) fn first<T>(&self, nodes: &[Node<T>]) -> Option<u32> {
        let mut left = self.entries[self.head..].iter().copied();
        left.find(|&entry| is_waiting(nodes, entry)).map(index_of)
    }

    /// Moves the head to the first timer that is still in the run.
    #[inline]
    pub(super) fn skip_to_first<T>(&mut self, nodes: &[Node<T>]) -> Option<u32> {
        loop {
            let entry = *self.entries.get(self.head)?;
            if is_waiting(nodes, entry) {
                return Some(index_of(entry));
            }
            self.head += 1;
        }
    }

    /// Replaces a finished run with everything in a slot of level 0.
    pub(super) fn load<T>(&mut self, nodes: &mut [Node<T>], slots: &mut Slots, slot: usize) {
        self.entries.clear();
        self.head = 0;
        while slots.len(slot) > 0 {
            let top = slots.top(slot);
            self.entries.extend(top.iter().rev().map(|&index| u64::from(index)));
            slots.shrink(slot, top.len());
        }
        for at in 0..self.entries.len() {
            prefetch_node(nodes, self.peek(at + LOAD_LEAD).unwrap_or(0));
            let entry = &mut self.entries[at];
            let state = &mut nodes[*entry as usize].state;
            state.place = Place::RUN;
            *entry |= (state.deadline % (1 << TICK_BITS)) << INDEX_BITS;
        }
        sort_by_offset(&mut self.entries);
        for tied in self.entries.chunk_by_mut(|a, b| a >> INDEX_BITS == b >> INDEX_BITS) {
            if tied.len() > 1 {
                sort_by_creation(nodes, tied);
            }
        }
    }

    /// Clears out what has fired or left, so that timers can join.
    pub(super) fn compact<T>(&mut self, nodes: &[Node<T>]) {
        self.entries.drain(..self.head);
        self.entries.retain(|&entry| is_waiting(nodes, entry));
        self.head = 0;
    }

    /// Adds a timer, between a [`compact`](Self::compact) and a [`sort`](Self::sort).
    pub(super) fn join<T>(&mut self, nodes: &mut [Node<T>], index: u32) {
        nodes[index as usize].state.place = Place::RUN;
        self.entries.push(index.into());
    }

    pub(super) fn sort<T>(&mut self, nodes: &[Node<T>]) {
        self.entries.sort_unstable_by_key(|&entry| nodes[index_of(entry) as usize].state.turn());
    }
}

/// Sorts entries by the offset in the tick that lies above their index; ties end up in any order.
#[inline]
fn sort_by_offset(entries: &mut [u64]) {
    const FEW: usize = 32;
    if !(4..=FEW).contains(&entries.len()) {
        return entries.sort_unstable();
    }
    // An entry's place is the number of lesser keys. That vectorises, where the insertion sort
    // that `core` uses at this length mispredicts a branch for each entry.
    let (mut keys, mut unsorted) = ([i32::MAX; FEW], [0; FEW]);
    for (at, &entry) in entries.iter().enumerate() {
        (keys[at], unsorted[at]) = (((entry >> INDEX_BITS) as usize * FEW + at) as i32, entry);
    }
    for (&key, &entry) in keys.iter().zip(&unsorted).take(entries.len()) {
        entries[keys.iter().map(|&other| u32::from(other < key)).sum::<u32>() as usize] = entry;
    }
}

/// Timers made in one frame with one delay tie, so this is common and worth a packed key too.
fn sort_by_creation<T>(nodes: &[Node<T>], tied: &mut [u64]) {
    let number = |entry: u64| nodes[index_of(entry) as usize].state.rank.number();
    let middle = 1 << (u64::BITS - INDEX_BITS - 1);
    let base = number(tied[0]).wrapping_sub(middle);
    let mut fits = true;
    for entry in &mut *tied {
        let offset = number(*entry).wrapping_sub(base);
        fits &= offset < 2 * middle;
        *entry = offset << INDEX_BITS | u64::from(index_of(*entry));
    }
    if fits {
        tied.sort_unstable();
    } else {
        tied.sort_unstable_by_key(|&entry| number(entry));
    }
}
