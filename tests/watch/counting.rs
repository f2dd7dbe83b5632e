use std::cell::RefCell;
use std::hint::black_box;
use std::sync::Barrier;
use std::thread;

use hitchless::watch::{allow_allocations, assert_no_allocations, count_heap_calls};
use hitchless::{Phase, Runtime};

use crate::support::panic_message;
use crate::{DT, allocate};

#[test]
fn every_kind_of_heap_call_is_counted() {
    let ((), calls) = count_heap_calls(|| {
        let mut zeroed = black_box(vec![0_u8; 10]);
        zeroed.reserve_exact(90);
        assert_eq!(black_box(&zeroed)[..], [0; 10]);
        allow_allocations(|| allocate(1000));
    });
    let calls = calls.unwrap();
    assert_eq!((calls.allocations, calls.frees, calls.bytes, calls.allowed), (3, 2, 1110, 1));
}

#[test]
fn counts_nest() {
    let ((_, inner), outer) = count_heap_calls(|| {
        allocate(1);
        count_heap_calls(|| allocate(2))
    });
    assert_eq!((inner.unwrap().bytes, outer.unwrap().bytes), (2, 3));
}

#[test]
fn an_asserted_closure_may_free_and_make_allowed_calls() {
    let block = black_box(Box::new(1));
    let result = assert_no_allocations(|| {
        drop(block);
        allow_allocations(|| allocate(8));
        7
    });
    assert_eq!(result, 7);
}

#[test]
fn an_assertion_holds_inside_an_allowed_scope() {
    let message = panic_message(|| allow_allocations(|| assert_no_allocations(|| allocate(24))));
    assert!(message.contains("made 1 allocation of 24 bytes"), "{message}");
}

#[test]
fn a_panic_ends_an_allowed_scope() {
    panic_message(|| allow_allocations(|| crate::support::injected_panic()));
    assert_eq!(count_heap_calls(|| allocate(8)).1.unwrap().allowed, 0);
}

#[test]
fn threads_that_start_allocate_and_end_are_not_blamed() {
    thread_local! {
        // Allocates and frees while its thread is being torn down.
        static LAST_WORDS: RefCell<LastWords> = const { RefCell::new(LastWords(Vec::new())) };
    }
    struct LastWords(Vec<u8>);
    impl Drop for LastWords {
        fn drop(&mut self) {
            allocate(64);
        }
    }

    static STEP: Barrier = Barrier::new(2);
    let mut runtime = Runtime::<()>::new();
    runtime.add_system(Phase::Update, "wait", |_, _| {
        STEP.wait();
        STEP.wait();
    });
    runtime.forbid_allocations(true);
    let parent = thread::spawn(|| {
        STEP.wait();
        let work = |index| {
            LAST_WORDS.with_borrow_mut(|words| words.0.push(1));
            count_heap_calls(|| (0..100).for_each(|_| allocate(index))).1.unwrap().bytes
        };
        let threads: Vec<_> = (1..=64).map(|index| thread::spawn(move || work(index))).collect();
        let bytes: Vec<_> = threads.into_iter().map(|thread| thread.join().ok()).collect();
        STEP.wait();
        bytes
    });
    runtime.tick(&mut (), DT);
    assert_eq!(runtime.last_frame().heap_calls(), Some(0));
    assert!(parent.join().unwrap().into_iter().eq((1..=64).map(|index| Some(index * 100))));
}
