//! Cancelling, pausing and resetting, also between two firings.

use std::time::Duration;

use hitchless::time::{Timer, TimerKey, TimerQueue};

use crate::{MS, SECOND, YEAR, frame, values};

#[test]
fn a_timer_cancelled_before_its_turn_does_not_fire() {
    let mut queue = TimerQueue::new();
    let keys = ['a', 'b', 'c'].map(|name| queue.schedule(Timer::after(MS), name));
    queue.advance(MS);
    assert_eq!(queue.pop_due().unwrap().value, 'a');
    assert_eq!(queue.cancel(keys[1]), Some('b'));
    queue.schedule(Timer::after(Duration::ZERO), 'd');
    assert_eq!(queue.pop_due().unwrap().value, 'c');
    assert_eq!(queue.pop_due(), None);
}

#[test]
fn pausing_keeps_the_time_left() {
    let mut queue = TimerQueue::new();
    let key = queue.schedule(Timer::after(SECOND), ());
    queue.advance(400 * MS);
    assert!(queue.pause(key));
    assert_eq!(frame(&mut queue, YEAR), []);
    assert!(queue.pause(key) && queue.is_paused(key));
    assert_eq!((queue.remaining(key), queue.next_deadline()), (Some(600 * MS), None));
    assert!(queue.resume(key));
    assert_eq!(queue.next_deadline(), Some(YEAR + SECOND));
}

#[test]
fn a_timer_paused_in_its_own_firing_fires_no_more_until_resumed() {
    let mut queue = TimerQueue::new();
    let key = queue.schedule(Timer::every(10 * MS), ());
    queue.advance(SECOND);
    assert_eq!(queue.pop_due().unwrap().id, key);
    queue.pause(key);
    assert_eq!(queue.pop_due(), None);
    assert_eq!(frame(&mut queue, SECOND), []);
    queue.resume(key);
    assert_eq!(queue.pop_due(), None);
    assert_eq!(frame(&mut queue, MS).len(), 1);
}

#[test]
fn reset_starts_the_first_delay_and_the_count_anew() {
    let mut queue = TimerQueue::new();
    let key = queue.schedule(Timer::every(10 * MS).starting_after(3 * MS).times(2), ());
    assert_eq!(frame(&mut queue, 5 * MS).len(), 1);
    assert!(queue.reset(key));
    let fired: Vec<_> = frame(&mut queue, SECOND).iter().map(|f| (f.due, f.count)).collect();
    assert_eq!(fired, [(8 * MS, 1), (18 * MS, 2)]);
}

#[test]
fn rescheduling_keeps_the_key_and_the_turn() {
    let mut queue = TimerQueue::new();
    let older = queue.schedule(Timer::every(YEAR), "older");
    queue.schedule(Timer::after(MS), "newer");
    assert!(queue.reschedule(older, Timer::after(MS)));
    *queue.get_mut(older).unwrap() = "changed";
    assert_eq!(values(&mut queue, MS), ["changed", "newer"]);
    assert!(queue.is_empty());
}

#[test]
fn a_stale_key_never_reaches_a_newer_timer() {
    let mut queue = TimerQueue::new();
    let fired = queue.schedule(Timer::after(MS), 0);
    frame(&mut queue, MS);
    let cancelled = queue.schedule(Timer::after(MS), 0);
    queue.cancel(cancelled);
    let cleared = queue.schedule(Timer::after(MS), 0);
    queue.clear();
    let stillborn = queue.schedule(Timer::after(MS).times(0), 0);
    queue.schedule(Timer::after(MS), 1);

    for key in [fired, cancelled, cleared, stillborn] {
        assert!(!queue.contains(key) && !queue.pause(key) && !queue.is_paused(key));
        assert!(!queue.resume(key) && !queue.reset(key));
        assert!(!queue.reschedule(key, Timer::after(YEAR)));
        assert_eq!((queue.cancel(key), queue.remaining(key)), (None, None));
        assert_eq!(queue.get_mut(key), None);
    }
    assert_eq!(values(&mut queue, MS), [1]);
}

#[test]
fn a_key_from_another_queue_cannot_free_a_vacant_entry() {
    let (mut ours, mut theirs) = (TimerQueue::new(), TimerQueue::new());
    for queue in [&mut ours, &mut theirs] {
        queue.schedule(Timer::after(MS), ());
        queue.clear();
    }
    for key in [(); 2].map(|()| theirs.schedule(Timer::after(MS), ())) {
        assert_eq!(ours.cancel(key), None);
        assert!(!ours.reset(key));
    }
    assert!(ours.is_empty());
}

#[test]
fn debug_lists_the_timers() {
    let mut queue = TimerQueue::new();
    queue.schedule(Timer::after(MS), 'x');
    assert_eq!(format!("{queue:?}"), "TimerQueue { now: 0ns, timers: {TimerKey(0v1): 'x'} }");
}

#[test]
fn a_key_comes_back_from_its_bits_and_the_default_names_nothing() {
    let mut queue = TimerQueue::new();
    let keys = ['a', 'b'].map(|name| queue.schedule(Timer::after(MS), name));
    assert_eq!(keys.map(|key| TimerKey::from_bits(key.to_bits())), keys.map(Some));
    assert_eq!(TimerKey::from_bits(0), None);
    assert_eq!(queue.cancel(TimerKey::from_bits(u64::MAX).unwrap()), None);
    assert_eq!(queue.cancel(TimerKey::default()), None);
}
