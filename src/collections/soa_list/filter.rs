//! Removing the rows that fail a test.

use core::mem::{MaybeUninit, needs_drop};

use allocator_api2::alloc::Allocator;

use super::SoaList;
use super::sweep::Sweep;
use crate::collections::slice::{Span, table};
use crate::collections::store::Table;
use crate::collections::{Mut, Ref, Soa};

/// A sweep that judges a batch of rows before it moves any, so that each column is then compacted
/// in one tight loop.
struct Batch<'a, 'b, T: Soa, A: Allocator> {
    sweep: &'b mut Sweep<'a, T, A>,
    /// Whether to keep each of the `judged` rows from `next` on. The others are already dropped.
    verdicts: &'b mut [MaybeUninit<bool>],
    judged: usize,
}

impl<T: Soa, A: Allocator> Drop for Batch<'_, '_, T, A> {
    #[inline]
    fn drop(&mut self) {
        let sweep = &mut *self.sweep;
        let columns = table::<T>(&mut sweep.list.raw.pointers);
        // SAFETY: those verdicts were written, and are about rows of the list.
        sweep.kept += unsafe {
            columns.compact(sweep.next, sweep.kept, self.verdicts[..self.judged].assume_init_ref())
        };
        sweep.next += self.judged;
    }
}

impl<T: Soa, A: Allocator> SoaList<T, A> {
    /// `keep` gets each row once, in order, and may borrow it mutably for the call.
    #[inline]
    fn retain_rows(&mut self, mut keep: impl FnMut(&Span<T>, usize) -> bool) {
        let span = self.span();
        let mut sweep = Sweep::from_start(self);
        let mut verdicts = [MaybeUninit::uninit(); Table::COMPACT_ROWS];
        while sweep.next < span.len {
            let (first, count) = (sweep.next, verdicts.len().min(span.len - sweep.next));
            let mut batch = Batch { sweep: &mut sweep, verdicts: &mut verdicts, judged: 0 };
            for offset in 0..count {
                let verdict = keep(&span, first + offset);
                batch.verdicts[offset].write(verdict);
                batch.judged = offset + 1;
                if needs_drop::<T>() && !verdict {
                    // SAFETY: the row is initialised, and the batch will not keep it.
                    drop(unsafe { T::read(span.at(first + offset)) });
                }
            }
        }
    }

    /// Keeps only the rows that `keep` holds for, in order.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(Ref<'_, T>) -> bool) {
        // SAFETY: `retain_rows` lends the row for the call.
        self.retain_rows(move |span, row| keep(unsafe { T::make_row(span.at(row)) }));
    }

    /// [`retain`](Self::retain) that may change the rows.
    #[inline]
    pub fn retain_mut(&mut self, mut keep: impl FnMut(Mut<'_, T>) -> bool) {
        // SAFETY: `retain_rows` lends the row for the call.
        self.retain_rows(move |span, row| keep(unsafe { T::make_row_mut(span.at(row)) }));
    }

    /// Keeps only the rows that `keep` holds for, filling each hole with the last row. That moves
    /// one row for each removed, which is the least possible.
    #[inline]
    pub fn retain_unordered(&mut self, mut keep: impl FnMut(Mut<'_, T>) -> bool) {
        let mut index = 0;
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
