//! Removing the rows that fail a test.

use core::mem::{MaybeUninit, needs_drop};

use allocator_api2::alloc::Allocator;

use super::SoaList;
use super::sweep::Sweep;
use crate::collections::slice::{Span, table};
use crate::collections::{Mut, Ref, Soa};
use crate::simd::compact::{BATCH, Selection};
use crate::simd::vectorized;

/// A sweep over rows that need no drop. It judges a batch before it moves any, so that neither step
/// has a branch for each row.
struct Batch<'a, 'b, T: Soa, A: Allocator> {
    sweep: &'b mut Sweep<'a, T, A>,
    /// Whether to keep each of the `judged` rows from `next` on.
    verdicts: &'b mut [MaybeUninit<bool>; BATCH],
    judged: usize,
}

impl<T: Soa, A: Allocator> Drop for Batch<'_, '_, T, A> {
    #[inline(always)]
    fn drop(&mut self) {
        let Sweep { list, kept, next, .. } = &mut *self.sweep;
        // SAFETY: those verdicts were written, and are about the rows from `next` on. The counts
        // follow the rows.
        unsafe {
            let rows = Selection::new(self.verdicts[..self.judged].assume_init_ref());
            table::<T>(&mut list.raw.pointers).compact(*next, *kept, &rows);
            (*kept, *next) = (*kept + rows.kept(), *next + rows.len());
        }
    }
}

impl<T: Soa, A: Allocator> SoaList<T, A> {
    /// `keep` gets each row once, in order, and may borrow it mutably for the call.
    #[inline]
    fn retain_rows(&mut self, keep: impl FnMut(&Span<T>, usize) -> bool) {
        if const { needs_drop::<T>() } {
            self.retain_one_by_one(keep);
        } else {
            self.retain_in_batches(keep);
        }
    }

    /// Drops each refused row at once, because the next verdict may depend on that.
    #[inline]
    fn retain_one_by_one(&mut self, mut keep: impl FnMut(&Span<T>, usize) -> bool) {
        let span = self.span();
        let Some(first) = (0..span.len).find(|&row| !keep(&span, row)) else { return };
        // SAFETY: the gap is empty and at a row. Each row is then moved or read once, and the
        // counts follow it before any drop. The copy of the pointers can stay in registers.
        unsafe {
            let mut sweep = Sweep::new(self, first..first);
            drop(sweep.take());
            for row in first + 1..span.len {
                let verdict = keep(&span, row);
                sweep.next = row + 1;
                if verdict {
                    span.copy(row, sweep.kept);
                    sweep.kept += 1;
                } else {
                    drop(T::__read(span.at(row)));
                }
            }
        }
    }

    #[inline]
    fn retain_in_batches(&mut self, mut keep: impl FnMut(&Span<T>, usize) -> bool) {
        let span = self.span();
        let mut sweep = Sweep::from_start(self);
        vectorized(
            #[inline(always)]
            move || {
                let (span, mut verdicts) = (span, [MaybeUninit::uninit(); BATCH]);
                while sweep.next < span.len {
                    let (first, count) = (sweep.next, BATCH.min(span.len - sweep.next));
                    let mut batch = Batch { sweep: &mut sweep, verdicts: &mut verdicts, judged: 0 };
                    for offset in 0..count {
                        batch.verdicts[offset].write(keep(&span, first + offset));
                        batch.judged = offset + 1;
                    }
                }
            },
        );
    }

    /// Keeps only the rows that `keep` holds for, in order.
    ///
    /// ```
    /// use hitchless::{Soa, SoaList};
    ///
    /// #[derive(Soa)]
    /// struct Unit { hp: i32 }
    ///
    /// let mut units = SoaList::from([0, 5, 7, 9].map(|hp| Unit { hp }));
    /// units.retain(|unit| *unit.hp > 0);
    /// assert_eq!(units.columns().hp, [5, 7, 9]);
    /// ```
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(Ref<'_, T>) -> bool) {
        // SAFETY: `retain_rows` lends the row for the call.
        self.retain_rows(move |span, row| keep(unsafe { T::make_row(span.at(row)) }));
    }

    /// [`retain`](Self::retain) that may change the rows.
    ///
    /// ```
    /// use hitchless::{Soa, SoaList};
    ///
    /// #[derive(Soa)]
    /// struct Spark { frames_left: u32 }
    ///
    /// let mut sparks = SoaList::from([3, 1, 2].map(|frames_left| Spark { frames_left }));
    /// sparks.retain_mut(|spark| {
    ///     *spark.frames_left -= 1;
    ///     *spark.frames_left > 0
    /// });
    /// assert_eq!(sparks.columns().frames_left, [2, 1]);
    /// ```
    #[inline]
    pub fn retain_mut(&mut self, mut keep: impl FnMut(Mut<'_, T>) -> bool) {
        // SAFETY: `retain_rows` lends the row for the call.
        self.retain_rows(move |span, row| keep(unsafe { T::make_row_mut(span.at(row)) }));
    }

    /// Keeps only the rows that `keep` holds for, filling each hole with the last row. That moves
    /// one row for each removed, which is the least possible.
    ///
    /// ```
    /// use hitchless::{Soa, SoaList};
    ///
    /// #[derive(Soa)]
    /// struct Unit { hp: i32 }
    ///
    /// let mut units = SoaList::from([0, 5, 7, 9].map(|hp| Unit { hp }));
    /// units.retain_unordered(|unit| *unit.hp > 0);
    /// assert_eq!(units.columns().hp, [9, 5, 7]);
    /// ```
    #[inline]
    pub fn retain_unordered(&mut self, keep: impl FnMut(Mut<'_, T>) -> bool) {
        self.retain_unordered_from(0, keep);
    }

    /// `retain_unordered` for the rows from `index` on.
    #[inline]
    pub(in crate::collections) fn retain_unordered_from(
        &mut self,
        mut index: usize,
        mut keep: impl FnMut(Mut<'_, T>) -> bool,
    ) {
        while let Some(verdict) = self.get_mut(index).map(&mut keep) {
            if verdict {
                index += 1;
            } else {
                self.swap_remove(index);
            }
        }
    }

    /// `same` gets a row and the last one kept, and may borrow both mutably for the call.
    fn dedup_rows(&mut self, mut same: impl FnMut(&Span<T>, usize, usize) -> bool) {
        let span = self.span();
        let mut sweep = Sweep::from_start(self);
        while sweep.next < span.len {
            let repeats = sweep.kept != 0 && same(&span, sweep.next, sweep.kept - 1);
            // SAFETY: there is a next row.
            unsafe { if repeats { drop(sweep.take()) } else { sweep.keep() } }
        }
    }

    /// Removes each row for which `same(row, previous)` holds, `previous` being the last one kept.
    pub fn dedup_by(&mut self, mut same: impl FnMut(Mut<'_, T>, Mut<'_, T>) -> bool) {
        // SAFETY: `dedup_rows` lends two different rows for the call.
        self.dedup_rows(|span, row, previous| unsafe {
            same(T::make_row_mut(span.at(row)), T::make_row_mut(span.at(previous)))
        });
    }

    /// Keeps the first of each run of rows with equal keys.
    pub fn dedup_by_key<K: PartialEq>(&mut self, mut key: impl FnMut(Mut<'_, T>) -> K) {
        self.dedup_by(|row, previous| key(row) == key(previous));
    }

    /// Keeps the first of each run of equal rows.
    pub fn dedup(&mut self)
    where
        T: PartialEq,
    {
        // SAFETY: `dedup_rows` lends two different rows for the call.
        self.dedup_rows(|span, row, previous| unsafe {
            *span.assemble(row) == *span.assemble(previous)
        });
    }
}
