//! Counts of heap calls, and counting or forbidding them in a closure.

use super::heap;
use super::text::{Bytes, Counted};
use super::trap::{self, Trace};

/// What one thread asked of the heap.
///
/// ```
/// # use hitchless::watch::{HeapWatch, count_heap_calls};
/// # #[global_allocator] static HEAP: HeapWatch = HeapWatch::system();
/// let ((), calls) = count_heap_calls(|| drop(std::hint::black_box(Box::new(7_u64))));
/// let calls = calls.expect("HeapWatch is installed");
/// assert_eq!((calls.allocations, calls.frees, calls.bytes, calls.total()), (1, 1, 8, 2));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapCalls {
    /// Calls that allocated or resized a block.
    pub allocations: u64,
    /// Calls that freed a block.
    pub frees: u64,
    /// The bytes that the allocations asked for. A resize counts its new size.
    pub bytes: u64,
    /// How many of the allocations were made inside [`allow_allocations`].
    pub allowed: u64,
}

impl HeapCalls {
    /// Allocations and frees together.
    #[inline]
    pub fn total(&self) -> u64 {
        self.allocations.wrapping_add(self.frees)
    }

    /// The allocations that nobody excused.
    pub(super) fn unexcused(&self) -> u64 {
        self.allocations.wrapping_sub(self.allowed)
    }

    pub(super) fn add(&mut self, other: Self) {
        *self = self.zip(other, u64::wrapping_add);
    }

    #[inline]
    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            allocations: join(self.allocations, other.allocations),
            frees: join(self.frees, other.frees),
            bytes: join(self.bytes, other.bytes),
            allowed: join(self.allowed, other.allowed),
        }
    }
}

/// Heap calls, and the part of them that broke a ban.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) heap: HeapCalls,
    pub(super) forbidden: u64,
    pub(super) forbidden_bytes: u64,
}

impl Tally {
    #[inline]
    pub(super) fn plus(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_add)
    }

    #[inline]
    pub(super) fn since(self, earlier: Self) -> Self {
        self.zip(earlier, u64::wrapping_sub)
    }

    #[inline]
    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64 + Copy) -> Self {
        Self {
            heap: self.heap.zip(other.heap, join),
            forbidden: join(self.forbidden, other.forbidden),
            forbidden_bytes: join(self.forbidden_bytes, other.forbidden_bytes),
        }
    }
}

/// Runs `work` and counts the heap calls that this thread makes meanwhile.
///
/// The count is `None` unless [`HeapWatch`](super::HeapWatch) is the global allocator.
pub fn count_heap_calls<R>(work: impl FnOnce() -> R) -> (R, Option<HeapCalls>) {
    let installed = heap::is_installed();
    let before = heap::tally();
    let result = work();
    (result, installed.then(|| heap::tally().since(before).heap))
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
    let before = heap::tally();
    let result = trap::while_armed(|| heap::with_allowing(false, work));
    let made = heap::tally().since(before);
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
    heap::with_allowing(true, work)
}
