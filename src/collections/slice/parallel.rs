//! Loops that share their chunks among threads.

use core::slice;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::Relaxed;

use super::iter::{chunk, chunk_count};
use super::loop_threads::LoopThreads;
use super::{SoaSliceMut, Span, dispatch, row_loop};
use crate::collections::{ColumnsMut, Mut, Soa};
use crate::heap_counts::Caller;
use crate::simd::InstructionSet;

const ROWS_PER_CHUNK: usize = 8192;
/// Waking a thread takes about as long as a simple loop over this many rows.
const MIN_PARALLEL_ROWS: usize = 4 * ROWS_PER_CHUNK;

impl<T: Soa + Send> SoaSliceMut<'_, T> {
    pub(in crate::collections) fn run_on_rows_in_parallel(
        self,
        work: impl Fn(Mut<'_, T>) + Sync + Clone,
    ) {
        // Even for a short list, so that threads do not start in the frame in which it gets long.
        let threads = LoopThreads::get_or_start();
        if self.len() < MIN_PARALLEL_ROWS {
            return self.run_on_rows(work);
        }
        let set = InstructionSet::current();
        // A clone for each chunk, because the loop vectorises only if it owns the captures.
        self.share_out(threads, ROWS_PER_CHUNK, |_, rows| {
            // SAFETY: the chunk's rows are borrowed, and all threads have the same instructions.
            unsafe { row_loop::for_each(set, rows, work.clone()) }
        });
    }

    #[track_caller]
    pub(in crate::collections) fn run_on_chunks_in_parallel(
        self,
        size: usize,
        work: impl Fn(usize, ColumnsMut<'_, T>) + Sync,
    ) {
        let (set, work) = (InstructionSet::current(), &work);
        self.share_out(LoopThreads::get_or_start(), size, |first, rows| {
            // SAFETY: the chunk's rows are borrowed, and all threads have the same instructions.
            unsafe {
                dispatch::with_columns(set, rows, move |columns| work(first, columns));
            }
        });
    }

    /// Lends each chunk of `size` rows to `work` once, with the index of its first row.
    #[track_caller]
    fn share_out(self, threads: &LoopThreads, size: usize, work: impl Fn(usize, &Span<T>) + Sync) {
        let rows = self.span;
        run_chunks(threads, chunk_count(rows.len, size), &|index| {
            // SAFETY: the index is below the count.
            work(index * size, &unsafe { chunk(rows, size, index) });
        });
    }
}

/// Cuts `items` into a part for each thread, or into fewer so that parts are about `least` long.
/// Lends each to `work`, with the index of its first item, on this thread's instruction set.
pub(crate) fn for_each_part<T: Send>(
    items: &mut [T],
    least: usize,
    work: impl Fn(usize, &mut [T]) + Sync,
) {
    let (threads, len) = (LoopThreads::get_or_start(), items.len());
    let size = len.div_ceil((len / least).clamp(1, threads.count())).max(1);
    let is_portable = InstructionSet::current() == InstructionSet::Portable;
    // Unlike a plain pointer, it can be shared.
    let base = AtomicPtr::new(items.as_mut_ptr());
    run_chunks(threads, len.div_ceil(size), &|index| {
        let first = index * size;
        // SAFETY: the parts lie within `items` and do not overlap, and each is lent once.
        let part = unsafe {
            slice::from_raw_parts_mut(base.load(Relaxed).add(first), size.min(len - first))
        };
        let mut run = || work(first, part);
        if is_portable { InstructionSet::with_portable(run) } else { run() }
    });
}

/// Calls `work` once with each number below `chunks`, on any thread, and waits for all the calls.
fn run_chunks(threads: &LoopThreads, chunks: usize, work: &(dyn Fn(usize) + Sync)) {
    if chunks <= 1 {
        return (0..chunks).for_each(work);
    }
    let caller = Caller::new();
    threads.run(chunks, &|index| caller.pays_for(|| work(index)));
}
