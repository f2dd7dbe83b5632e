//! Without `HeapWatch` as the global allocator, there is never a false zero.

#[path = "../support/mod.rs"]
mod support;

use std::alloc::{GlobalAlloc, Layout};
use std::time::Duration;

use hitchless::Runtime;
use hitchless::watch::{HeapWatch, RecordOptions, Timing, assert_no_allocations, count_heap_calls};
use support::panic_message;

#[test]
fn counts_are_none_even_if_a_heap_watch_is_used_on_the_side() {
    let (side, layout) = (HeapWatch::system(), Layout::new::<u64>());
    // SAFETY: the layout is not empty, and the block is freed with the same one.
    unsafe { side.dealloc(side.alloc(layout), layout) };

    assert_eq!(count_heap_calls(|| vec![1]).1, None);
    let mut runtime = Runtime::<()>::new();
    runtime.watch().set_timing(Timing::Systems);
    runtime.watch().start_recording(RecordOptions::new());
    runtime.tick(&mut (), Duration::ZERO);
    let frame = runtime.last_frame();
    assert_eq!((frame.allocations(), frame.heap_calls(), frame.bytes()), (None, None, None));

    let recording = runtime.watch().stop_recording().unwrap();
    assert!(frame.duration().is_some() && recording.totals()[0].heap.is_none());
    assert!(recording.summary().contains("Heap: not counted"));
}

#[test]
fn forbidding_panics_and_says_what_to_add() {
    let runtime = Runtime::<()>::new();
    runtime.forbid_allocations(false);
    assert!(panic_message(|| runtime.forbid_allocations(true)).contains("#[global_allocator]"));
    assert!(panic_message(|| assert_no_allocations(|| ())).contains("#[global_allocator]"));
}
