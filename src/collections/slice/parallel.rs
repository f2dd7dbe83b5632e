//! Loops on rayon's threads. They use only `join`, whose jobs live on the stack.

use super::iter::chunk_count;
use super::{SoaSliceMut, kernel};
use crate::collections::{ColumnsMut, Mut, Soa};
use crate::simd::InstructionSet;

const ROWS_PER_CHUNK: usize = 8192;
/// Waking a thread takes about as long as a simple loop over this many rows.
const MIN_PARALLEL_ROWS: usize = 4 * ROWS_PER_CHUNK;

impl<T: Soa + Send> SoaSliceMut<'_, T> {
    pub(in crate::collections) fn run_on_rows_in_parallel(
        self,
        work: impl Fn(Mut<'_, T>) + Sync + Clone,
    ) {
        if self.len() < MIN_PARALLEL_ROWS || rayon::current_num_threads() == 1 {
            return self.run_on_rows(work);
        }
        let set = InstructionSet::current();
        // A clone for each chunk, because the loop vectorises only if it owns the captures.
        self.divide(0, ROWS_PER_CHUNK, &|_, chunk| {
            // SAFETY: the chunk borrows its rows, and all threads have the same instructions.
            unsafe { kernel::for_each(set, &chunk.span, work.clone()) }
        });
    }

    #[track_caller]
    pub(in crate::collections) fn run_on_chunks_in_parallel(
        self,
        size: usize,
        work: impl Fn(usize, ColumnsMut<'_, T>) + Sync,
    ) {
        if chunk_count(self.len(), size) == 0 {
            return;
        }
        let (set, work) = (InstructionSet::current(), &work);
        self.divide(0, size, &|first, chunk| {
            // SAFETY: the chunk borrows its rows, and all threads have the same instructions.
            unsafe {
                kernel::with_columns(
                    set,
                    &chunk.span,
                    #[inline(always)]
                    move |columns| work(first, columns),
                );
            }
        });
    }

    fn divide(self, first: usize, size: usize, run: &(dyn Fn(usize, SoaSliceMut<'_, T>) + Sync)) {
        let mid = self.len().div_ceil(size) / 2 * size;
        if mid == 0 {
            return run(first, self);
        }
        let (front, back) = self.into_split(mid);
        rayon::join(|| front.divide(first, size, run), || back.divide(first + mid, size, run));
    }
}
