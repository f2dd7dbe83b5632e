//! Every value is dropped or returned once, even when its `Clone` or `Drop` panics.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hitchless::time::{FiredValue, Timer, TimerQueue};

use crate::support::ledger::{Ledger, Tracked};
use crate::support::panic_message;
use crate::{MS, SECOND, frame};

fn queue_of(count: u32, ledger: &Ledger) -> TimerQueue<Tracked> {
    let mut queue = TimerQueue::new();
    for value in 1..=count {
        queue.schedule(Timer::after(value * MS), ledger.track(value.into()));
    }
    queue
}

#[test]
fn times_zero_drops_the_value_at_once() {
    let ledger = Ledger::default();
    let mut queue = TimerQueue::new();
    queue.schedule(Timer::every(MS).times(0), ledger.track(1));
    assert_eq!((ledger.alive(), queue.len()), (0, 0));
}

#[test]
fn the_last_firing_moves_the_value() {
    let ledger = Ledger::default();
    let mut queue = queue_of(1, &ledger);
    ledger.panic_after(0);
    let fired = frame(&mut queue, MS);
    assert!(ledger.disarm(), "the value was cloned or dropped");
    assert!(!queue.contains(fired[0].id));
}

#[test]
fn a_value_that_is_not_clone_is_lent_and_then_moved() {
    #[derive(Debug, PartialEq)]
    struct Unique(u32);

    let mut queue = TimerQueue::new();
    queue.schedule(Timer::every(MS).times(2), Unique(0));
    queue.advance(SECOND);
    queue.pop_due_mut().unwrap().value.0 += 7;
    assert_eq!(queue.pop_due_mut().unwrap().value, FiredValue::Moved(Unique(7)));
    assert_eq!(queue.pop_due_mut(), None);
}

#[test]
fn a_panic_in_clone_loses_no_firing() {
    let ledger = Ledger::default();
    let mut queue = TimerQueue::new();
    queue.schedule(Timer::every(MS), ledger.track(1));
    queue.advance(MS);
    ledger.panic_after(0);
    panic_message(|| queue.pop_due());
    assert_eq!(queue.pop_due().unwrap().count, 1);
}

#[test]
fn a_panic_anywhere_in_clear_or_clone_from_leaves_a_working_queue() {
    type Change = fn(&mut TimerQueue<Tracked>, &TimerQueue<Tracked>);
    let changes: [Change; 2] = [|queue, _| queue.clear(), |queue, source| queue.clone_from(source)];
    for (change, (ours, theirs)) in changes.into_iter().flat_map(|c| [(c, (3, 6)), (c, (6, 3))]) {
        for calls in 0.. {
            let ledger = Ledger::default();
            let (mut queue, source) = (queue_of(ours, &ledger), queue_of(theirs, &ledger));
            ledger.panic_after(calls);
            let outcome = catch_unwind(AssertUnwindSafe(|| change(&mut queue, &source)));
            ledger.disarm();

            queue.schedule(Timer::after(MS), ledger.track(0));
            let len = queue.len();
            assert_eq!(ledger.alive(), len + source.len());
            assert_eq!(frame(&mut queue, SECOND).len(), len);
            if outcome.is_ok() {
                assert!(calls >= 3);
                break;
            }
        }
    }
}
