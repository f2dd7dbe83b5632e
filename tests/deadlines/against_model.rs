//! Random games, against a model that looks at each row in turn and sorts with std.

use std::time::Duration;

use hitchless::time::{Deadline, Due};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::seeded;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Model {
    Never,
    At(u64),
    Paused(u64),
}

#[derive(Clone, Debug)]
struct Frame {
    length: u64,
    /// A row, what to do to it, and a delay.
    edits: Vec<(usize, u8, u64)>,
    /// How long ago each pushed event was due.
    pushes: Vec<u64>,
    ties_by_key: bool,
}

/// A row, or `None` if it was pushed, and its time.
type Event = (Option<usize>, u64);

fn ns(nanos: u64) -> Duration {
    Duration::from_nanos(nanos)
}

/// As likely to have any number of digits, up to a minute.
fn span() -> impl Strategy<Value = u64> {
    (0..36_u32, any::<u64>()).prop_map(|(bits, value)| value % (1 << bits))
}

fn frame() -> impl Strategy<Value = Frame> {
    (span(), vec((any::<usize>(), 0..5_u8, span()), 0..20), vec(span(), 0..4), any::<bool>())
        .prop_map(|(length, edits, pushes, ties_by_key)| Frame {
            length,
            edits,
            pushes,
            ties_by_key,
        })
}

fn edit(deadline: &mut Deadline, model: &mut Model, kind: u8, now: u64, delay: u64) {
    match kind {
        0 => *deadline = Deadline::NEVER,
        1 => *deadline = Deadline::at(ns(now + delay)),
        2 => deadline.pause(ns(now)),
        3 => deadline.resume(ns(now)),
        _ => *deadline += ns(delay),
    }
    *model = match (kind, *model) {
        (0, _) => Model::Never,
        (1, _) => Model::At(now + delay),
        (2, Model::At(time)) => Model::Paused(time.saturating_sub(now)),
        (3, Model::Paused(left)) => Model::At(now + left),
        (4, Model::At(time)) => Model::At(time + delay),
        (4, Model::Paused(left)) => Model::Paused(left + delay),
        (_, unchanged) => unchanged,
    };
}

fn scan_model(models: &mut [Model], now: u64, period: impl Fn(usize) -> Option<u64>) -> Vec<Event> {
    let mut events = Vec::new();
    for (row, model) in models.iter_mut().enumerate() {
        for _ in 0..if period(row) == Some(0) { 1 } else { 1024 } {
            match *model {
                Model::At(time) if time <= now => {
                    events.push((Some(row), time));
                    *model = period(row).map_or(Model::Never, |period| Model::At(time + period));
                }
                _ => break,
            }
        }
    }
    events
}

fn read(deadline: Deadline) -> Model {
    match deadline.time() {
        Some(time) => Model::At(time.as_nanos() as u64),
        None if deadline.is_paused() => Model::Paused(deadline.remaining(ns(0)).as_nanos() as u64),
        None => Model::Never,
    }
}

fn play(mut now: u64, len: usize, spread: u64, frames: &[Frame]) {
    // The first rows may fall far behind. Only they do, which keeps the test quick.
    let period = |row: usize| match row {
        0 => Some(1000),
        1 => Some(0),
        _ => (!row.is_multiple_of(5)).then_some((row as u64 % 3 + 1) << 33),
    };
    let first = |row: usize| now + (row as u64 / 2).wrapping_mul(0x9E37_79B9_7F4A_7C15) % spread;
    let mut models: Vec<_> = (0..len).map(|row| Model::At(first(row))).collect();
    let mut column: Vec<_> = (0..len).map(|row| Deadline::at(ns(first(row)))).collect();
    let mut due = Due::<Event>::new();

    for frame in frames {
        for &(row, kind, delay) in frame.edits.iter().filter(|_| len > 0) {
            edit(&mut column[row % len], &mut models[row % len], kind, now, delay);
        }
        now += frame.length;

        let mut expected = scan_model(&mut models, now, period);
        due.scan(&mut column, ns(now), |row, deadline| {
            let time = deadline.time().unwrap().as_nanos() as u64;
            ((Some(row), time), deadline + period(row).map_or(Duration::MAX, ns))
        });
        for event in frame.pushes.iter().map(|&ago| (None, now.saturating_sub(ago))) {
            expected.push(event);
            due.push(ns(event.1), event);
        }

        let key = |event: &Event| event.0.map(|row| row * 7 % 4);
        if frame.ties_by_key {
            expected.sort_by_key(|event| (event.1, key(event)));
            assert_eq!(due.drain_with_ties_by(key), expected);
        } else {
            expected.sort_by_key(|event| event.1);
            assert_eq!(due.drain(), expected);
        }
        assert!(column.iter().map(|&deadline| read(deadline)).eq(models.iter().copied()));
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn random_games_match_the_model(
        start in prop_oneof![Just(0), 0..1_u64 << 62],
        len in prop_oneof![4 => 0..200_usize, 2 => 200..700_usize, 1 => 4500..5000_usize],
        spread in span(),
        frames in vec(frame(), 1..8),
    ) {
        play(start, len, spread + 1, &frames);
        #[cfg(feature = "std")]
        hitchless::simd::InstructionSet::with_portable(|| play(start, len, spread + 1, &frames));
    }
}
