//! Counting or forbidding the heap calls of a closure.

use super::tally::HeapCalls;
use super::text::{Bytes, Counted};
use super::trap::{self, Trace};
use super::{counters, heap};

/// Runs `work` and counts the heap calls that this thread makes meanwhile.
///
/// The count is `None` unless [`HeapWatch`](super::HeapWatch) is the global allocator.
pub fn count_heap_calls<R>(work: impl FnOnce() -> R) -> (R, Option<HeapCalls>) {
    let installed = heap::is_installed();
    let before = counters::tally();
    let result = work();
    (result, installed.then(|| counters::tally().since(before).heap))
}

/// Runs `work`, and then panics if this thread allocated meanwhile. Made for tests.
///
/// With the `backtrace` feature, the message shows where.
///
/// # Panics
/// If `work` allocated outside [`allow_allocations`], or if [`HeapWatch`](super::HeapWatch) is not
/// the global allocator.
///
/// ```
/// # use hitchless::watch::{HeapWatch, assert_no_allocations};
/// # #[global_allocator] static HEAP: HeapWatch = HeapWatch::system();
/// let mut scores = Vec::with_capacity(8);
/// assert_no_allocations(|| scores.push(3));
/// ```
#[track_caller]
pub fn assert_no_allocations<R>(work: impl FnOnce() -> R) -> R {
    heap::assert_installed();
    let before = counters::tally();
    let result = trap::while_armed(|| counters::with_allowing(false, work));
    let made = counters::tally().since(before);
    if made.forbidden > 0 {
        let trace = trap::caught_after(before.heap.total());
        panic!(
            "expected no allocation, but the closure made {} of {}{}",
            Counted(made.forbidden, "allocation"),
            Bytes(made.forbidden_bytes),
            Trace::appendix(trace.as_ref()),
        );
    }
    result
}

/// Runs `work` with no ban on this thread's allocations, for calls into an engine or a driver.
///
/// The calls are still counted, and also show in [`HeapCalls::allowed`].
pub fn allow_allocations<R>(work: impl FnOnce() -> R) -> R {
    counters::with_allowing(true, work)
}
