//! A counting allocator that shares no code with the library's.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static CALLS: Cell<u64> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

/// Install with `#[global_allocator] static HEAP: Counting = Counting;`.
pub struct Counting;

// SAFETY: every call goes to `System` unchanged. The provided methods call these two.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.set(CALLS.get() + 1);
        BYTES.set(BYTES.get().wrapping_add(layout.size()));
        // SAFETY: the caller's contract is `System`'s.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        CALLS.set(CALLS.get() + 1);
        // SAFETY: the caller's contract is `System`'s.
        unsafe { System.dealloc(block, layout) }
    }
}

/// How often this thread allocates or frees during `work`.
pub fn heap_calls(work: impl FnOnce()) -> u64 {
    let before_probe = CALLS.get();
    drop(std::hint::black_box(Box::new(0)));
    let before = CALLS.get();
    assert_eq!(before - before_probe, 2, "`Counting` is not this program's global allocator");
    work();
    CALLS.get() - before
}

/// How many bytes this thread allocates during `work`, whether or not it frees them.
pub fn heap_bytes(work: impl FnOnce()) -> usize {
    let before = BYTES.get();
    heap_calls(work);
    BYTES.get().wrapping_sub(before) - size_of::<i32>()
}
