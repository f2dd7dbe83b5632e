//! A hierarchical timing wheel that spreads its cascades over frames.
//!
//! A slot of level 0 is one tick, and a slot of each level above spans 256 of the level below.
//! Each ring has 512 slots, twice the fan-out, so a level has room for the whole of the *next* slot
//! of the level above. That slot drains a little with each advance, and is empty when its time
//! comes. An ordinary wheel empties it all at once, in one slow frame.
//!
//! Slots are numbered from time zero; a ring holds the 511 numbers after the cursor's.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::node::{Node, Place};
use super::slots::{RING_LEN, RINGS, SPARE_SLOT, Slots};
use crate::time::nanos::NEVER;

/// A tick is about 4 ms, so level 0 reaches 2 s ahead and level 1 about 9 minutes.
pub(super) const TICK_BITS: u32 = 22;
const LEVEL_BITS: usize = 8;
/// How many nodes a cascade prefetches ahead of the one that it moves.
const CASCADE_LEAD: usize = 24;
const UNKNOWN: u32 = u32::MAX;

pub(super) struct Wheel {
    pub(super) slots: Slots,
    /// Every timer in the rings is due in a later tick than this.
    pub(super) cursor: u64,
    /// For each level, a timer with its earliest deadline. Finding one takes a scan of a slot,
    /// through `&self`, so it is remembered until that timer leaves the level.
    earliest: [AtomicU32; RINGS],
}

#[inline]
fn number_at(level: usize, tick: u64) -> u64 {
    tick >> (level * LEVEL_BITS)
}

#[inline]
fn first_tick(level: usize, number: u64) -> u64 {
    number << (level * LEVEL_BITS)
}

#[inline]
fn slot_of(level: usize, number: u64) -> usize {
    level * RING_LEN + number as usize % RING_LEN
}

/// When a slot first needs work: as it falls due on level 0, and as it becomes the next above that.
#[inline]
fn work_begins(level: usize, number: u64) -> u64 {
    first_tick(level, number - u64::from(level > 0)) << TICK_BITS
}

impl Wheel {
    pub(super) const fn new() -> Self {
        Self { slots: Slots::new(), cursor: 0, earliest: [const { AtomicU32::new(UNKNOWN) }; _] }
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        self.slots.copy_from(&source.slots);
        self.cursor = source.cursor;
        self.earliest = source.earliest.each_ref().map(|index| index.load(Relaxed).into());
    }

    /// Files a timer that is due after the cursor's tick, and says when it first needs work.
    #[inline(always)]
    pub(super) fn insert<T>(&mut self, nodes: &mut [Node<T>], index: u32, deadline: u64) -> u64 {
        let tick = deadline >> TICK_BITS;
        // Most timers go to one of the first two levels, and which is unpredictable.
        let level = match self.reaches(1, tick) {
            true => usize::from(!self.reaches(0, tick)),
            false => self.distant_level(tick),
        };
        let number = number_at(level, tick);
        let position = self.slots.push(slot_of(level, number), index);
        nodes[index as usize].state.place = Place::in_slots(position);
        let earliest = self.earliest[level].get_mut();
        if nodes.get(*earliest as usize).is_some_and(|node| deadline < node.state.deadline) {
            *earliest = index;
        }
        work_begins(level, number)
    }

    #[inline]
    fn reaches(&self, level: usize, tick: u64) -> bool {
        number_at(level, tick) - number_at(level, self.cursor) < RING_LEN as u64
    }

    #[inline(never)]
    fn distant_level(&self, tick: u64) -> usize {
        (2..RINGS).find(|&level| self.reaches(level, tick)).unwrap_or(RINGS - 1)
    }

    /// Unfiles the timer at `position`, which may also be in the spare slot.
    #[inline(always)]
    pub(super) fn remove<T>(&mut self, nodes: &mut [Node<T>], index: u32, position: u32) {
        let slot = self.slots.slot_at(position);
        let moved = self.slots.swap_remove(slot, position);
        nodes[moved as usize].state.place = Place::in_slots(position);
        if slot != SPARE_SLOT {
            self.note_leaving(slot / RING_LEN, index);
        }
    }

    #[inline]
    fn note_leaving(&mut self, level: usize, index: u32) {
        let earliest = self.earliest[level].get_mut();
        if *earliest == index {
            *earliest = UNKNOWN;
        }
    }

    /// The number of a level's first occupied slot.
    #[inline]
    fn first_occupied(&self, level: usize) -> Option<u64> {
        let next = number_at(level, self.cursor) + 1;
        let distance = self.slots.distance_to_occupied(level, next as usize % RING_LEN)?;
        Some(next + distance as u64)
    }

    /// Moves down the share of each level's next slot that the time up to `tick` is worth.
    pub(super) fn trickle<T>(&mut self, nodes: &mut [Node<T>], tick: u64) {
        if tick == self.cursor {
            return;
        }
        for level in 1..RINGS {
            let next = number_at(level, self.cursor) + 1;
            let slot = slot_of(level, next);
            if self.slots.is_occupied(slot) {
                let advances_left = (first_tick(level, next) - self.cursor) / (tick - self.cursor);
                let share = (self.slots.len(slot) as u64).div_ceil(advances_left.max(1));
                self.cascade(nodes, slot, share as usize);
            }
        }
    }

    /// Moves `count` timers from a level's next slot to the levels below.
    fn cascade<T>(&mut self, nodes: &mut [Node<T>], slot: usize, count: usize) {
        let mut scout = self.slots.scout(slot, count);
        (0..count.min(CASCADE_LEAD)).for_each(|_| self.slots.prefetch_next(&mut scout, nodes));
        for _ in 0..count {
            self.slots.prefetch_next(&mut scout, nodes);
            let index = self.slots.pop(slot);
            self.note_leaving(slot / RING_LEN, index);
            self.insert(nodes, index, nodes[index as usize].state.deadline);
        }
    }

    /// Moves the cursor to the next tick that has timers, and returns their slot, which the caller
    /// must empty. If there is none up to `limit`, moves it there.
    #[inline]
    pub(super) fn step<T>(&mut self, nodes: &mut [Node<T>], limit: u64) -> Option<usize> {
        loop {
            let next = self.first_occupied(0).filter(|&tick| tick <= limit);
            let target = next.unwrap_or(limit);
            if number_at(1, target) != number_at(1, self.cursor) && self.clear_way(nodes, target) {
                continue;
            }
            self.cursor = target;
            *self.earliest[0].get_mut() = UNKNOWN;
            return next.map(|tick| slot_of(0, tick));
        }
    }

    /// Empties the first coarse slot that begins by `target`, and says whether there was one.
    fn clear_way<T>(&mut self, nodes: &mut [Node<T>], target: u64) -> bool {
        let first = (1..RINGS)
            .filter_map(|level| Some((first_tick(level, self.first_occupied(level)?), level)))
            .min();
        let Some((begins, level)) = first.filter(|&(begins, _)| begins <= target) else {
            return false;
        };
        self.cursor = begins - 1;
        let slot = slot_of(level, number_at(level, begins));
        self.cascade(nodes, slot, self.slots.len(slot));
        true
    }

    /// The time before which the cursor can move with nothing else to do.
    pub(super) fn idle_until(&self) -> u64 {
        let begins = |level| Some(work_begins(level, self.first_occupied(level)?));
        (0..RINGS).filter_map(begins).min().unwrap_or(NEVER)
    }

    /// The earliest deadline in the rings, or `known` if that is earlier.
    pub(super) fn earliest_deadline<T>(&self, nodes: &[Node<T>], mut known: u64) -> u64 {
        let deadline = |&index: &u32| nodes[index as usize].state.deadline;
        for (level, earliest) in self.earliest.iter().enumerate() {
            let Some(number) = self.first_occupied(level) else { continue };
            if first_tick(level, number) << TICK_BITS >= known {
                continue;
            }
            let mut index = earliest.load(Relaxed);
            if index == UNKNOWN {
                index = self.slots.iter(slot_of(level, number)).min_by_key(deadline).unwrap_or(0);
                earliest.store(index, Relaxed);
            }
            known = known.min(deadline(&index));
        }
        known
    }
}
