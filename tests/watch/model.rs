//! Random nests of scopes, against sums made by hand.

use std::time::Duration;

use hitchless::watch::{FrameWatch, OnOffence, RecordOptions, Timing, allow_allocations};
use proptest::prelude::*;

use crate::support::seeded;
use crate::{ManualClock, allocate, in_frame, recording_watch};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const STAGE: usize = NAMES.len();

#[derive(Clone, Debug)]
enum Step {
    Allocate(usize),
    Pass(u64),
    Scope(usize, Vec<Step>),
    Allow(Vec<Step>),
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let leaf =
        prop_oneof![(1..500_usize).prop_map(Step::Allocate), (1..9_u64).prop_map(Step::Pass)];
    let step = leaf.prop_recursive(5, 200, 6, |step| {
        let inner = prop::collection::vec(step, 0..6);
        prop_oneof![
            5 => (0..STAGE, inner.clone()).prop_map(|(name, steps)| Step::Scope(name, steps)),
            1 => inner.prop_map(Step::Allow),
        ]
    });
    prop::collection::vec(step, 0..8)
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Sums {
    bytes: u64,
    forbidden_bytes: u64,
    time: Duration,
}

struct Player<'a> {
    watch: &'a FrameWatch,
    clock: ManualClock,
    sums: [Sums; STAGE + 1],
}

impl Player<'_> {
    fn play(&mut self, steps: &[Step], running: usize, allowed: bool) {
        for step in steps {
            match *step {
                Step::Allocate(bytes) => {
                    allocate(bytes);
                    self.sums[running].bytes += bytes as u64;
                    self.sums[running].forbidden_bytes += if allowed { 0 } else { bytes as u64 };
                }
                Step::Pass(millis) => {
                    self.clock.pass(millis);
                    self.sums[running].time += Duration::from_millis(millis);
                }
                Step::Scope(name, ref steps) => {
                    self.watch.scope(NAMES[name], || self.play(steps, name, allowed));
                }
                Step::Allow(ref steps) => allow_allocations(|| self.play(steps, running, true)),
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_byte_and_millisecond_goes_to_the_innermost_scope(
        frames in prop::collection::vec(steps(), 1..4),
        timed: bool,
    ) {
        let watch = recording_watch(RecordOptions::new().last_frames(2).worst_frames(1));
        let clock = ManualClock::timing(&watch, if timed { Timing::Systems } else { Timing::Off });
        watch.set_on_offence(OnOffence::Report);
        watch.forbid_allocations(true);
        let mut player = Player { watch: &watch, clock, sums: Default::default() };
        for steps in &frames {
            in_frame(&watch, || player.play(steps, STAGE, false));
        }

        let index = |source: Option<hitchless::watch::Source>| {
            NAMES.iter().position(|&name| source.and_then(|it| it.name()) == Some(name)).unwrap_or(STAGE)
        };
        let mut seen = player.sums.map(|sums| Sums { time: sums.time * u32::from(!timed), ..Sums::default() });
        for cost in watch.recording().unwrap().totals() {
            prop_assert_eq!(cost.time.is_some(), timed);
            seen[index(cost.source)].bytes += cost.heap.unwrap().bytes;
            seen[index(cost.source)].time += cost.time.unwrap_or_default();
        }
        for offence in watch.offences() {
            seen[index(offence.source)].forbidden_bytes += offence.bytes;
        }
        prop_assert_eq!(seen, player.sums);
    }
}
