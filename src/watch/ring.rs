//! A buffer that keeps the latest values and never grows.

use alloc::vec::Vec;
use core::ops::Range;

use crate::memory::touch_spare;

/// Values are known by their position among all that were ever pushed.
#[derive(Clone)]
pub(super) struct Ring<T> {
    slots: Vec<T>,
    next_slot: usize,
    pushed: u64,
}

impl<T: Copy> Ring<T> {
    pub(super) fn new(capacity: usize, filler: T) -> Self {
        let mut slots = Vec::with_capacity(capacity);
        touch_spare(slots.spare_capacity_mut());
        slots.resize(capacity, filler);
        Self { slots, next_slot: 0, pushed: 0 }
    }

    pub(super) fn push(&mut self, value: T) {
        self.pushed += 1;
        if let Some(slot) = self.slots.get_mut(self.next_slot) {
            *slot = value;
            self.next_slot += 1;
            if self.next_slot == self.slots.len() {
                self.next_slot = 0;
            }
        }
    }

    /// The positions that are still held.
    pub(super) fn held(&self) -> Range<u64> {
        self.pushed.saturating_sub(self.slots.len() as u64)..self.pushed
    }

    /// The values at `positions`, which must be held.
    pub(super) fn values(&self, positions: Range<u64>) -> impl DoubleEndedIterator<Item = &T> {
        positions.map(|position| &self.slots[(position % self.slots.len() as u64) as usize])
    }
}
