//! Stable sorts. Each finds the order in the scratch first, and then moves every column once.

use core::cmp::Ordering;
use core::mem::{MaybeUninit, needs_drop};

use allocator_api2::alloc::Allocator;

use super::SoaList;
use crate::collections::merge_sort::{self, typed};
use crate::collections::slice::Span;
use crate::collections::store::{SCRATCH_ALIGN, SCRATCH_PER_ROW};
use crate::collections::{Ref, Soa};
use crate::simd::{RadixKey, radix};

/// Below this length, clearing the radix sort's tables costs more than comparing.
const MIN_RADIX_LEN: usize = 64;

type Bytes = [MaybeUninit<u8>];

/// Fills the start of `bytes` with `len` values, and returns them and the rest of it.
#[inline]
fn carve<E>(
    bytes: &mut Bytes,
    len: usize,
    mut make: impl FnMut(usize) -> E,
) -> (&mut [E], &mut Bytes) {
    let (front, rest) = bytes.split_at_mut(len * size_of::<E>());
    let values = &mut typed::<E>(front)[..len];
    for (index, value) in values.iter_mut().enumerate() {
        value.write(make(index));
    }
    // SAFETY: each was just written.
    (unsafe { values.assume_init_mut() }, rest)
}

impl<T: Soa, A: Allocator> SoaList<T, A> {
    /// Reorders the rows. Nothing moves until `find_order` returns, so a panic changes nothing.
    ///
    /// # Safety
    /// `find_order` gets the rows and a scratch of `SCRATCH_PER_ROW` bytes for each. It must leave a
    /// permutation of the row numbers, as `u32`, at the start of the scratch.
    #[inline]
    #[track_caller]
    unsafe fn reorder(&mut self, find_order: impl FnOnce(&Span<T>, &mut Bytes)) {
        let (span, len) = (self.span(), self.len());
        let (columns, scratch) = self.store().0.into_table_and_scratch();
        // Zero-sized rows have no scratch, and all look the same.
        if len < 2 || scratch.is_empty() {
            return;
        }
        assert!(u32::try_from(len).is_ok(), "cannot sort {len} rows: the limit is {}", u32::MAX);
        find_order(&span, &mut scratch[..len * SCRATCH_PER_ROW]);
        let (order, buffer) = scratch.split_at_mut(len * size_of::<u32>());
        // SAFETY: the caller's contract.
        unsafe { columns.permute(typed::<u32>(order).assume_init_ref(), buffer) };
    }

    /// `is_less` gets two different rows, and may borrow them mutably for the call.
    #[track_caller]
    fn sort_rows(&mut self, mut is_less: impl FnMut(&Span<T>, usize, usize) -> bool) {
        let span = self.span();
        if (1..span.len).all(|row| !is_less(&span, row, row - 1)) {
            return;
        }
        let find_order = |span: &Span<T>, scratch: &mut Bytes| {
            let (order, buffer) = carve(scratch, span.len, |row| row as u32);
            merge_sort::sort(order, buffer, |&a, &b| is_less(span, a as usize, b as usize));
        };
        // SAFETY: the merge sort leaves each row number there once.
        unsafe { self.reorder(find_order) };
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
    pub fn sort_by(&mut self, mut compare: impl FnMut(Ref<'_, T>, Ref<'_, T>) -> Ordering) {
        // SAFETY: `sort_rows` lends the rows for the call.
        self.sort_rows(|span, a, b| unsafe {
            compare(T::make_row(span.at(a)), T::make_row(span.at(b))).is_lt()
        });
    }

    /// Sorts the rows by `key`, stably. For a number, [`radix_sort_by_key`](Self::radix_sort_by_key)
    /// is faster.
    #[track_caller]
    pub fn sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(Ref<'_, T>) -> K) {
        let fits = size_of::<(K, u32)>() <= SCRATCH_PER_ROW / 2 && align_of::<K>() <= SCRATCH_ALIGN;
        if !fits || needs_drop::<K>() {
            return self.sort_by(|a, b| key(a).cmp(&key(b)));
        }
        if self.iter().map(&mut key).is_sorted() {
            return;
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
    }

    /// Sorts the rows by an integer or float `key` in O(len), stably. Floats are ordered as by
    /// `total_cmp`, and a key in [`Reverse`](core::cmp::Reverse) sorts downwards.
    #[track_caller]
    pub fn radix_sort_by_key<K: RadixKey>(&mut self, mut key: impl FnMut(Ref<'_, T>) -> K) {
        if self.len() < MIN_RADIX_LEN {
            return self.sort_by(|a, b| key(a).ordered_bits().cmp(&key(b).ordered_bits()));
        }
        if self.iter().map(|row| key(row).ordered_bits()).is_sorted() {
            return;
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
    }

    /// The sort scratch, which a `List` may be without.
    pub(in crate::collections) fn split_scratch(&mut self) -> (Span<T>, &mut Bytes) {
        (self.span(), self.store().0.into_table_and_scratch().1)
    }
}
