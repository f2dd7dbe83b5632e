//! Each thread's counters.

use core::cell::Cell;

use super::tally::{HeapCalls, Tally};
use super::trap;

struct Counters {
    /// Allocations and frees together, so that one comparison shows whether anything happened.
    calls: Cell<u64>,
    allocations: Cell<u64>,
    bytes: Cell<u64>,
    allowed: Cell<u64>,
    allowed_bytes: Cell<u64>,
    allowing: Cell<bool>,
}

std::thread_local! {
    // Constant and without a destructor, so it works while a thread starts and ends.
    static THREAD: Counters = const {
        Counters {
            calls: Cell::new(0),
            allocations: Cell::new(0),
            bytes: Cell::new(0),
            allowed: Cell::new(0),
            allowed_bytes: Cell::new(0),
            allowing: Cell::new(false),
        }
    };
}

#[inline]
fn add(counter: &Cell<u64>, amount: u64) {
    counter.set(counter.get().wrapping_add(amount));
}

#[inline]
pub(super) fn count_allocation(size: usize) {
    let _ = THREAD.try_with(|thread| {
        add(&thread.calls, 1);
        add(&thread.allocations, 1);
        add(&thread.bytes, size as u64);
        if thread.allowing.get() {
            add(&thread.allowed, 1);
            add(&thread.allowed_bytes, size as u64);
        } else {
            trap::spring(thread.calls.get());
        }
    });
}

#[inline]
pub(super) fn count_free() {
    let _ = THREAD.try_with(|thread| add(&thread.calls, 1));
}

/// This thread's heap calls so far.
#[inline]
pub(super) fn calls() -> u64 {
    THREAD.with(|thread| thread.calls.get())
}

/// All of this thread's counters. Whatever was not allowed reads as forbidden.
#[inline]
pub(super) fn tally() -> Tally {
    THREAD.with(|thread| {
        let (allocations, bytes) = (thread.allocations.get(), thread.bytes.get());
        let (frees, allowed) = (thread.calls.get().wrapping_sub(allocations), thread.allowed.get());
        Tally {
            heap: HeapCalls { allocations, frees, bytes, allowed },
            forbidden: allocations.wrapping_sub(allowed),
            forbidden_bytes: bytes.wrapping_sub(thread.allowed_bytes.get()),
        }
    })
}

#[cfg(feature = "profiling")]
pub(super) fn is_allowing() -> bool {
    THREAD.with(|thread| thread.allowing.get())
}

/// Runs `work` with this thread's allocations allowed or not.
pub(super) fn with_allowing<R>(allowing: bool, work: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            THREAD.with(|thread| thread.allowing.set(self.0));
        }
    }
    let _restore = Restore(THREAD.with(|thread| thread.allowing.replace(allowing)));
    work()
}
