//! Loops that share their chunks among threads.

use core::ops::Range;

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
        if self.len() < MIN_PARALLEL_ROWS || Threads::current().count() == 1 {
            return self.run_on_rows(work);
        }
        let set = InstructionSet::current();
        // A clone for each chunk, because the loop vectorises only if it owns the captures.
        self.share_out(ROWS_PER_CHUNK, |_, rows| {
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
        self.share_out(size, |first, rows| {
            // SAFETY: the chunk's rows are borrowed, and all threads have the same instructions.
            unsafe {
                dispatch::with_columns(set, rows, move |columns| work(first, columns));
            }
        });
    }

    /// Lends each chunk of `size` rows to `work` once, with the index of its first row.
    #[track_caller]
    fn share_out(self, size: usize, work: impl Fn(usize, &Span<T>) + Sync) {
        let rows = self.span;
        run_chunks(chunk_count(rows.len, size), &|index| {
            // SAFETY: the index is below the count.
            work(index * size, &unsafe { chunk(rows, size, index) });
        });
    }
}

/// Calls `work` once with each number below `chunks`, on any thread, and waits for all the calls.
fn run_chunks(chunks: usize, work: &(dyn Fn(usize) + Sync)) {
    if chunks <= 1 {
        return (0..chunks).for_each(work);
    }
    // Every chunk that another thread may take is run from here, whichever kind of thread it is.
    let caller = Caller::new();
    let run_chunk = |index| caller.pays_for(|| work(index));
    match Threads::current() {
        Threads::Ours(threads) => threads.run(chunks, &run_chunk),
        Threads::Rayon => join_halves(0..chunks, &run_chunk),
    }
}

/// The threads that a loop which starts on this one would use.
enum Threads {
    Ours(&'static LoopThreads),
    Rayon,
}

impl Threads {
    fn current() -> Self {
        let is_in_pool = rayon::current_thread_index().is_some();
        LoopThreads::get().filter(|_| !is_in_pool).map_or(Self::Rayon, Self::Ours)
    }

    fn count(self) -> usize {
        match self {
            Self::Ours(threads) => threads.count(),
            Self::Rayon => rayon::current_num_threads(),
        }
    }
}

/// Uses only `join`, whose jobs live on the stack.
fn join_halves(chunks: Range<usize>, run_chunk: &(dyn Fn(usize) + Sync)) {
    let Range { start, end } = chunks;
    let mid = start.midpoint(end);
    if mid == start {
        return run_chunk(start);
    }
    rayon::join(|| join_halves(start..mid, run_chunk), || join_halves(mid..end, run_chunk));
}
