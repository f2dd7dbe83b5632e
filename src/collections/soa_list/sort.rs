//! Stable sorts. Each finds the order in the scratch first, and then moves every column once.

use core::cmp::Ordering;
use core::mem::needs_drop;

use allocator_api2::alloc::Allocator;

use super::SoaList;
use super::strays::Order;
use crate::collections::merge_sort::{self, Bytes, carve, typed};
use crate::collections::slice::Span;
use crate::collections::store::{SCRATCH_ALIGN, SCRATCH_PER_ROW};
use crate::collections::{Ref, Soa};
use crate::simd::{RadixKey, radix};

/// Below this length, clearing the radix sort's tables costs more than comparing.
const MIN_RADIX_LEN: usize = 64;

impl<T: Soa, A: Allocator> SoaList<T, A> {
    /// Sorts the rows if they are in `order` but for a few, and tells whether any moved. `None` if
    /// there are too many for that. `order` gets only rows that exist, and compares different ones.
    #[inline]
    #[track_caller]
    fn sort_strays<K>(
        &mut self,
        mut order: Order<impl FnMut(usize) -> K, impl FnMut(&K, &K) -> bool>,
    ) -> Option<bool> {
        let len = self.len();
        let first = if len < 2 { len } else { order.run_end(0..len) };
        let (columns, scratch) = self.store().0.into_table_and_scratch();
        // Zero-sized rows have no scratch, and all look the same.
        if first == len || scratch.is_empty() {
            return Some(false);
        }
        assert!(u32::try_from(len).is_ok(), "cannot sort {len} rows: the limit is {}", u32::MAX);
        let widest = columns.cells.iter().map(|cell| cell.size()).max().unwrap_or(0);
        let plan = order.plan(first, len, widest, scratch)?;
        // SAFETY: a plan is a permutation of the rows.
        unsafe { columns.relocate(plan) };
        Some(true)
    }

    /// Reorders the rows that `sort_strays` gave up on. Nothing moves until `find_order` returns, so
    /// a panic changes nothing.
    ///
    /// # Safety
    /// `find_order` gets the rows and a scratch of `SCRATCH_PER_ROW` bytes for each. It must leave a
    /// permutation of the row numbers, as `u32`, at the start of the scratch.
    #[inline]
    unsafe fn reorder(&mut self, find_order: impl FnOnce(&Span<T>, &mut Bytes)) {
        let (span, len) = (self.span(), self.len());
        let (columns, scratch) = self.store().0.into_table_and_scratch();
        find_order(&span, &mut scratch[..len * SCRATCH_PER_ROW]);
        let (order, buffer) = scratch.split_at_mut(len * size_of::<u32>());
        // SAFETY: the caller's contract.
        unsafe { columns.permute(typed::<u32>(order).assume_init_ref(), buffer) };
    }

    /// `is_less` gets two different rows, and may borrow them mutably for the call.
    #[track_caller]
    fn sort_rows(&mut self, mut is_less: impl FnMut(&Span<T>, usize, usize) -> bool) -> bool {
        let span = self.span();
        let order =
            Order { key: |row| row, is_less: |a: &usize, b: &usize| is_less(&span, *a, *b) };
        if let Some(moved) = self.sort_strays(order) {
            return moved;
        }
        let find_order = |span: &Span<T>, scratch: &mut Bytes| {
            let (order, buffer) = carve(scratch, span.len, |row| row as u32);
            merge_sort::sort(order, buffer, |&a, &b| is_less(span, a as usize, b as usize));
        };
        // SAFETY: the merge sort leaves each row number there once.
        unsafe { self.reorder(find_order) };
        true
    }

    /// `sort_strays` by a key of each row.
    #[inline]
    #[track_caller]
    fn sort_strays_by_key<K: Ord>(&mut self, mut key: impl FnMut(Ref<'_, T>) -> K) -> Option<bool> {
        let span = self.span();
        // SAFETY: the row exists, and is borrowed only for the call.
        let key = move |row| key(unsafe { T::make_row(span.at(row)) });
        self.sort_strays(Order { key, is_less: K::lt })
    }

    /// Sorts the rows by `T`'s own order. Like every sort here it is stable and does not allocate,
    /// and a panic in a comparison leaves the order as it was.
    ///
    /// # Panics
    /// If there are more than `u32::MAX` rows. So do the other sorts.
    #[track_caller]
    pub fn sort(&mut self)
    where
        T: Ord,
    {
        // SAFETY: `sort_rows` lends two different rows for the call.
        self.sort_rows(|span, a, b| unsafe { *span.assemble(a) < *span.assemble(b) });
    }

    /// Sorts the rows by `compare`, stably.
    #[track_caller]
    pub fn sort_by(&mut self, compare: impl FnMut(Ref<'_, T>, Ref<'_, T>) -> Ordering) {
        self.order_by(compare);
    }

    /// `sort_by` that tells whether any row moved, as the other `order_` methods do.
    #[track_caller]
    pub(in crate::collections) fn order_by(
        &mut self,
        mut compare: impl FnMut(Ref<'_, T>, Ref<'_, T>) -> Ordering,
    ) -> bool {
        // SAFETY: `sort_rows` lends the rows for the call.
        self.sort_rows(|span, a, b| unsafe {
            compare(T::make_row(span.at(a)), T::make_row(span.at(b))).is_lt()
        })
    }

    /// Sorts the rows by `key`, stably. For a number, [`radix_sort_by_key`](Self::radix_sort_by_key)
    /// is faster.
    #[track_caller]
    pub fn sort_by_key<K: Ord>(&mut self, key: impl FnMut(Ref<'_, T>) -> K) {
        self.order_by_key(key);
    }

    #[track_caller]
    pub(in crate::collections) fn order_by_key<K: Ord>(
        &mut self,
        mut key: impl FnMut(Ref<'_, T>) -> K,
    ) -> bool {
        let fits = size_of::<(K, u32)>() <= SCRATCH_PER_ROW / 2 && align_of::<K>() <= SCRATCH_ALIGN;
        if !fits || needs_drop::<K>() {
            return self.order_by(|a, b| key(a).cmp(&key(b)));
        }
        if let Some(moved) = self.sort_strays_by_key(&mut key) {
            return moved;
        }
        // Small keys are sorted beside their row numbers, which spares a look-up a comparison.
        let find_order = |span: &Span<T>, scratch: &mut Bytes| {
            let (front, back) = scratch.split_at_mut(scratch.len() / 2);
            // SAFETY: the row exists, and is borrowed only for the call.
            let entry = |row| (key(unsafe { T::make_row(span.at(row)) }), row as u32);
            let (entries, _) = carve(back, span.len, entry);
            merge_sort::sort(entries, front, |a, b| a.0 < b.0);
            carve(front, span.len, |place| entries[place].1);
        };
        // SAFETY: the merge sort leaves each row number there once.
        unsafe { self.reorder(find_order) };
        true
    }

    /// Sorts the rows by an integer or float `key` in O(len), stably. Floats are ordered as by
    /// `total_cmp`, and a key in [`Reverse`](core::cmp::Reverse) sorts downwards.
    ///
    /// ```
    /// use std::cmp::Reverse;
    /// use hitchless::{Soa, SoaList};
    ///
    /// #[derive(Soa)]
    /// struct Sprite { depth: f32 }
    ///
    /// let mut sprites = SoaList::from([1.0, 0.5, 2.0].map(|depth| Sprite { depth }));
    /// sprites.radix_sort_by_key(|sprite| Reverse(*sprite.depth)); // Farthest first.
    /// assert_eq!(sprites.columns().depth, [2.0, 1.0, 0.5]);
    /// ```
    #[track_caller]
    pub fn radix_sort_by_key<K: RadixKey>(&mut self, key: impl FnMut(Ref<'_, T>) -> K) {
        self.order_by_radix(key);
    }

    #[track_caller]
    pub(in crate::collections) fn order_by_radix<K: RadixKey>(
        &mut self,
        mut key: impl FnMut(Ref<'_, T>) -> K,
    ) -> bool {
        if self.len() < MIN_RADIX_LEN {
            return self.order_by(|a, b| key(a).ordered_bits().cmp(&key(b).ordered_bits()));
        }
        if let Some(moved) = self.sort_strays_by_key(|row| key(row).ordered_bits()) {
            return moved;
        }
        let find_order = |span: &Span<T>, scratch: &mut Bytes| {
            // An entry is one word of a key, above a row number.
            let mut entry = |row: u32, word: u32| {
                // SAFETY: the row exists, and is borrowed only for the call.
                let bits = key(unsafe { T::make_row(span.at(row as usize)) }).ordered_bits();
                u64::from((bits >> (32 * word)) as u32) << 32 | u64::from(row)
            };
            let (entries, rest) = carve(scratch, span.len, |row| entry(row as u32, 0));
            let (spare, _) = carve(rest, span.len, |_| 0);
            let (mut sorted, mut spare) = radix::sort_entries(entries, spare);
            for word in 1..K::WORDS {
                sorted.iter_mut().for_each(|each| *each = entry(*each as u32, word));
                (sorted, spare) = radix::sort_entries(sorted, spare);
            }
            let sorted_is_first = sorted.as_ptr() < spare.as_ptr();
            let (first, second) = scratch.split_at_mut(scratch.len() / 2);
            if sorted_is_first {
                second.copy_from_slice(first);
            }
            // SAFETY: both halves hold entries.
            let sorted = unsafe { typed::<u64>(second).assume_init_ref() };
            carve(first, span.len, |place| sorted[place] as u32);
        };
        // SAFETY: the radix sort leaves each row number there once, whatever the keys are.
        unsafe { self.reorder(find_order) };
        true
    }

    /// The rows of a `List`, and the most memory that it has to sort them in.
    pub(in crate::collections) fn split_spare(&mut self) -> (Span<T>, &mut Bytes) {
        (self.span(), self.store().0.into_longest_spare())
    }

    /// Whether there is sort scratch, which a `List` may be without.
    pub(in crate::collections) fn has_scratch(&mut self) -> bool {
        !self.store().0.into_table_and_scratch().1.is_empty()
    }
}
