//! The timers of the ticks being fired, in firing order.

use alloc::vec::Vec;

use super::node::{Nodes, Place};
use super::slots::Slots;
use super::wheel::{TICK_BITS, Wheel};
use crate::memory::ReserveError;
use crate::memory::blocks::make_room;
use crate::simd::radix::sort_entries;

/// How many nodes a load prefetches ahead of the one that it reads.
const LOAD_LEAD: usize = 32;
/// A longer run is sorted by comparison, which bounds the scratch memory.
const MOST_BY_RADIX: usize = 1 << 15;
/// A shorter run takes in the next tick too, since each loop over a run ends in a missed branch.
const SHORT_RUN: usize = 32;

/// A timer that leaves the run early is skipped when its turn comes: its place no longer says
/// `RUN`. That is unambiguous because nothing joins the run before such entries are cleared out.
pub(super) struct SortedRun {
    /// A node's index, under the 32-bit key that it was last sorted by.
    pub(super) entries: Vec<u64>,
    pub(super) head: usize,
    scratch: Vec<u64>,
}

#[inline]
fn index_of(entry: u64) -> u32 {
    entry as u32
}

#[inline]
fn is_waiting<T>(nodes: &Nodes<T>, entry: u64) -> bool {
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

    pub(super) fn first<T>(&self, nodes: &Nodes<T>) -> Option<u32> {
        let mut left = self.entries[self.head..].iter().copied();
        left.find(|&entry| is_waiting(nodes, entry)).map(index_of)
    }

    /// Moves the head to the first timer that is still in the run.
    #[inline]
    pub(super) fn skip_to_first<T>(&mut self, nodes: &Nodes<T>) -> Option<u32> {
        loop {
            let entry = *self.entries.get(self.head)?;
            if is_waiting(nodes, entry) {
                return Some(index_of(entry));
            }
            self.head += 1;
        }
    }

    /// Replaces a finished run with the timers of the next ticks up to `limit`, if there are any.
    pub(super) fn load<T>(&mut self, nodes: &mut Nodes<T>, wheel: &mut Wheel, limit: u64) -> bool {
        let Some(slot) = wheel.step(nodes, limit) else { return false };
        self.entries.clear();
        self.head = 0;
        let start = wheel.cursor << TICK_BITS;
        let limit = limit.min(wheel.cursor + (u64::from(u32::MAX) >> TICK_BITS));
        self.take_in(&mut wheel.slots, slot);
        while self.entries.len() < SHORT_RUN
            && let Some(slot) = wheel.step(nodes, limit)
        {
            self.take_in(&mut wheel.slots, slot);
        }
        let entries = &mut self.entries[..];
        // In the order of filing, timers that tie are often sorted already.
        entries.reverse();
        entries.iter().take(LOAD_LEAD).for_each(|&entry| nodes.prefetch(entry as u32));
        for at in 0..entries.len() {
            if let Some(&ahead) = entries.get(at + LOAD_LEAD) {
                nodes.prefetch(ahead as u32);
            }
            let entry = &mut entries[at];
            let state = nodes.state_mut(*entry as u32);
            state.place = Place::RUN;
            *entry |= (state.deadline - start) << 32;
        }
        sort_by_keys(entries, &mut self.scratch);
        let mut rest = entries;
        while let Some(first) = rest.windows(2).position(|pair| pair[0] >> 32 == pair[1] >> 32) {
            let len = rest[first..].partition_point(|entry| entry >> 32 == rest[first] >> 32);
            let tied;
            (tied, rest) = rest[first..].split_at_mut(len);
            sort_by_creation(nodes, tied, &mut self.scratch);
        }
        true
    }

    #[inline(always)]
    fn take_in(&mut self, slots: &mut Slots, slot: usize) {
        while slots.len(slot) > 0 {
            let top = slots.top(slot);
            self.entries.extend(top.iter().rev().map(|&index| u64::from(index)));
            slots.shrink(slot, top.len());
        }
    }

    /// Clears out what has fired or left, so that timers can join.
    pub(super) fn compact<T>(&mut self, nodes: &Nodes<T>) {
        self.entries.drain(..self.head);
        self.entries.retain(|&entry| is_waiting(nodes, entry));
        self.head = 0;
    }

    /// Adds a timer, between a [`compact`](Self::compact) and a [`sort`](Self::sort).
    pub(super) fn join<T>(&mut self, nodes: &mut Nodes<T>, index: u32) {
        nodes.state_mut(index).place = Place::RUN;
        self.entries.push(index.into());
    }

    pub(super) fn sort<T>(&mut self, nodes: &Nodes<T>) {
        self.entries.sort_unstable_by_key(|&entry| nodes.state(index_of(entry)).turn());
    }
}

fn sort_by_keys(entries: &mut [u64], scratch: &mut [u64]) {
    if entries.is_sorted_by_key(|entry| entry >> 32) {
        return;
    }
    let Some(scratch) = scratch.get_mut(..entries.len()) else { return entries.sort_unstable() };
    let start = entries.as_ptr();
    let (sorted, other) = sort_entries(entries, scratch);
    if sorted.as_ptr() != start {
        other.copy_from_slice(sorted);
    }
}

/// Timers made in one frame with one delay tie, so this is common and worth a packed key too.
fn sort_by_creation<T>(nodes: &Nodes<T>, tied: &mut [u64], scratch: &mut [u64]) {
    let number = |entry: u64| nodes.state(index_of(entry)).rank.number();
    let base = number(tied[0]).wrapping_sub(1 << 31);
    let mut fits = true;
    for entry in &mut *tied {
        let key = number(*entry).wrapping_sub(base);
        fits &= key >> 32 == 0;
        *entry = key << 32 | u64::from(index_of(*entry));
    }
    if fits {
        sort_by_keys(tied, scratch);
    } else {
        tied.sort_unstable_by_key(|&entry| number(entry));
    }
}

#[cfg(test)]
mod tests {
    use core::time::Duration;

    use crate::time::{Timer, TimerQueue};

    #[test]
    fn timers_made_too_far_apart_for_a_packed_key_tie_in_order_of_creation() {
        let (mut queue, second) = (TimerQueue::new(), Duration::from_secs(1));
        let keys: [_; 100] = core::array::from_fn(|number| {
            queue.store.created += 1 << 30;
            queue.schedule(Timer::after(2 * second), number)
        });
        (0..100).for_each(|turn| _ = queue.reschedule(keys[turn * 37 % 100], Timer::after(second)));
        queue.advance(second);
        assert!(core::iter::from_fn(|| queue.pop_due()).map(|fired| fired.value).eq(0..100));
    }
}
