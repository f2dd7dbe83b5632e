//! Counts heap calls on request. Otherwise it adds one load, so that no peer is slowed by it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

static COUNTING: AtomicBool = AtomicBool::new(false);
static CALLS: AtomicU64 = AtomicU64::new(0);

struct Counter;

#[global_allocator]
static HEAP: Counter = Counter;

#[inline(always)]
fn system() -> System {
    if COUNTING.load(Relaxed) {
        CALLS.fetch_add(1, Relaxed);
    }
    System
}

// SAFETY: every call goes to `System` unchanged, under the caller's own contract.
#[expect(unsafe_op_in_unsafe_fn)]
unsafe impl GlobalAlloc for Counter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        system().alloc(layout)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        system().alloc_zeroed(layout)
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        system().realloc(block, layout, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        system().dealloc(block, layout);
    }
}

pub fn heap_calls(work: impl FnOnce()) -> u64 {
    COUNTING.store(true, Relaxed);
    work();
    COUNTING.store(false, Relaxed);
    CALLS.swap(0, Relaxed)
}
