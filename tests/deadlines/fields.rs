//! One `Deadline`.

use std::time::Duration;

use hitchless::time::Deadline;

use crate::{NS, SECOND, YEAR};

#[test]
fn it_is_due_from_its_very_nanosecond_at_any_age() {
    for time in [NS, SECOND, 50 * 24 * 3600 * SECOND, 290 * YEAR] {
        let deadline = Deadline::at(time);
        assert!(!deadline.is_due(time - NS) && deadline.is_due(time));
        assert!(deadline.is_due(Duration::MAX));
        assert_eq!((deadline.time(), deadline.remaining(time - NS)), (Some(time), NS));
        assert_eq!(deadline.remaining(time + NS), Duration::ZERO);
    }
}

#[test]
fn what_is_beyond_the_range_is_never() {
    let mut paused = Deadline::at(200 * YEAR);
    paused.pause(Duration::ZERO);
    let mut resumed = paused;
    resumed.resume(200 * YEAR);
    let beyond = [
        Deadline::default(),
        Deadline::at(293 * YEAR),
        Deadline::at(Duration::MAX),
        Deadline::at(200 * YEAR) + 200 * YEAR,
        Deadline::at(SECOND) + Duration::MAX,
        paused + 200 * YEAR,
        resumed,
    ];
    assert_eq!(beyond, [Deadline::NEVER; 7]);
}

#[test]
fn never_stays_never() {
    let mut never = Deadline::NEVER + Duration::ZERO + SECOND;
    never.pause(SECOND);
    assert!(!never.is_paused() && !never.is_due(Duration::MAX));
    never.resume(SECOND);
    assert_eq!(never, Deadline::NEVER);
    assert_eq!((never.time(), never.remaining(SECOND)), (None, Duration::MAX));
}

#[test]
fn a_pause_keeps_the_time_left_and_a_second_one_changes_nothing() {
    let mut deadline = Deadline::at(5 * SECOND);
    deadline.resume(SECOND);
    deadline.pause(2 * SECOND);
    deadline.pause(4 * SECOND);
    deadline += SECOND;
    assert!(deadline.is_paused() && !deadline.is_due(Duration::MAX));
    assert_eq!((deadline.time(), deadline.remaining(YEAR)), (None, 4 * SECOND));

    deadline.resume(YEAR);
    deadline.resume(2 * YEAR);
    assert_eq!(deadline, Deadline::at(YEAR + 4 * SECOND));
}

#[test]
fn one_that_is_paused_while_behind_forgets_its_backlog() {
    let mut deadline = Deadline::at(SECOND);
    deadline.pause(9 * SECOND);
    assert!(!deadline.is_due(9 * SECOND));
    deadline.resume(20 * SECOND);
    assert_eq!(deadline, Deadline::at(20 * SECOND));
}

#[test]
fn it_is_eight_bytes_and_prints_its_state() {
    let mut all = [Deadline::NEVER, Deadline::at(SECOND), Deadline::at(3 * SECOND)];
    all[2].pause(SECOND);
    assert_eq!(size_of::<Deadline>(), 8);
    assert_eq!(format!("{all:?}"), "[Deadline(never), Deadline(at 1s), Deadline(paused, 2s left)]");
}
