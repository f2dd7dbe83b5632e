//! Asking memory for rows ahead of their use.

use allocator_api2::alloc::Allocator;

use super::{Handle, SoaSlots};
use crate::collections::{Ref, Soa};
use crate::memory::prefetch;

/// How many slots are asked for before the first of them is read.
const GROUP: usize = 64;
/// Fewer rows than this stay in the cache, where asking only costs time.
const MIN_LEN: usize = 1 << 15;

impl<T: Soa, A: Allocator + Clone> SoaSlots<T, A> {
    /// Asks memory for one field of the rows of `handles`, so that the look-ups that follow do not
    /// wait for it one by one. Give it a few hundred handles at a time.
    ///
    /// It changes nothing but the speed, so a handle may be stale, or a guess. A container small
    /// enough to stay in the cache does not even read `handles`.
    ///
    /// ```
    /// use hitchless::{Soa, SoaSlots};
    ///
    /// #[derive(Soa)]
    /// struct Unit {
    ///     hp: i32,
    /// }
    ///
    /// let mut units: SoaSlots<_> = (0..1000).map(|_| Unit { hp: 5 }).collect();
    /// let targets = units.handles().to_vec();
    /// for targets in targets.chunks(256) {
    ///     units.prefetch(targets.iter().copied(), |unit| unit.hp);
    ///     for &target in targets {
    ///         *units.get_mut(target).unwrap().hp -= 1;
    ///     }
    /// }
    /// assert_eq!(units.columns().hp, [4; 1000]);
    /// ```
    #[inline]
    pub fn prefetch<'a, F: 'a>(
        &'a self,
        handles: impl IntoIterator<Item = Handle<T>>,
        field: impl Fn(Ref<'a, T>) -> &'a F,
    ) {
        if self.len() < MIN_LEN {
            return;
        }
        let (slots, rows) = (&self.dense.lookup.slots[..], self.as_slice());
        let (mut handles, mut group) = (handles.into_iter(), [0; GROUP]);
        loop {
            let mut count = 0;
            for (number, handle) in group.iter_mut().zip(&mut handles) {
                *number = handle.slot() as usize;
                prefetch(slots.as_ptr().wrapping_add(*number));
                count += 1;
            }
            // A stale handle fetches some other row, which costs less than a branch on the slot.
            for slot in group[..count].iter().filter_map(|&number| slots.get(number)) {
                prefetch(field(rows.row((slot.link as usize).min(rows.len() - 1))));
            }
            if count < GROUP {
                return;
            }
        }
    }
}
