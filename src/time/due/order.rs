//! Putting a batch in order of time.
//!
//! Timers that were set together are due together, and often lie together. So what is sorted is
//! runs of neighbours with equal times.

use crate::collections::List;
use crate::simd::radix::sort_entries;
use crate::simd::vectorized;

/// Up to here, comparing costs less than a radix sort's tables.
const MOST_BY_COMPARISON: usize = 48;

/// Neighbouring events with one time. It is a key, which is equal only for equal times, above the
/// index of the run's first event.
pub(super) type Run = u64;

#[inline]
pub(super) fn first_index(run: Run) -> usize {
    run as u32 as usize
}

#[inline]
pub(super) fn same_time(a: Run, b: Run) -> bool {
    (a ^ b) >> 32 == 0
}

/// The runs of `times`, sorted stably. It needs room for twice as many in `scratch`.
#[track_caller]
pub(super) fn sorted_runs<'a>(times: &[u64], scratch: &'a mut List<Run>) -> &'a mut [Run] {
    assert!(u32::try_from(times.len()).is_ok(), "a batch holds fewer than 2^32 events");
    if scratch.len() < 2 * times.len() {
        scratch.resize(2 * times.len(), 0);
    }
    let (runs, spare) = scratch.split_at_mut(times.len());
    let (earliest, latest) = vectorized(
        #[inline(always)]
        || times.iter().fold((u64::MAX, 0), |(min, max), &time| (min.min(time), max.max(time))),
    );

    let (mut count, mut previous) = (0, times.first().map_or(0, |first| !first));
    for (&time, index) in times.iter().zip(0..) {
        runs[count] = (time - earliest) << 32 | index;
        count += usize::from(time != previous);
        previous = time;
    }
    let runs = &mut runs[..count];
    if latest.saturating_sub(earliest) >> 32 == 0 {
        if count > MOST_BY_COMPARISON {
            return sort_entries(runs, &mut spare[..count]).0;
        }
        runs.sort_unstable();
        return runs;
    }

    // Times that are over four seconds apart do not fit in a key, so the key is a time's rank.
    let time = |run| times[first_index(run)];
    runs.sort_unstable_by_key(|&run| (time(run), first_index(run)));
    for (tied, rank) in runs.chunk_by_mut(|&a, &b| time(a) == time(b)).zip(0..) {
        tied.iter_mut().for_each(|run| *run = rank << 32 | first_index(*run) as u64);
    }
    runs
}
