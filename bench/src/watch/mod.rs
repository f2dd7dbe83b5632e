//! What the watch costs. The peer is the same work without it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::time::{Duration, Instant};

use bench::{Contest, Scores, Stopwatch, Table};
use hitchless::watch::{FrameWatch, HeapWatch, RecordOptions, SourceKind, Timing};
use hitchless::{Phase, Runtime};
use swarm::{Battle, Settings};

const CALLS: usize = 100_000;
const FRAMES: usize = 1000;

pub fn run(table: &mut Table) {
    let case = "watch/count an allocation and its free";
    if table.wants(case) {
        // Called directly: as this program's global allocator, it would slow every other peer.
        let scores = Contest::ours(|stopwatch| churn(&HeapWatch::system(), stopwatch))
            .peer("unwatched", |stopwatch| churn(&System, stopwatch))
            .run()
            .median(CALLS);
        add_overhead(table, case, &scores);
    }

    let case = "watch/enter and leave a source";
    if table.wants(case) {
        let watch = FrameWatch::new();
        watch.begin_frame();
        let scores =
            Contest::ours(|stopwatch| repeat(stopwatch, |n| watch.scope("step", || step(n))))
                .peer("unwatched", |stopwatch| repeat(stopwatch, step))
                .run()
                .median(CALLS);
        add_overhead(table, case, &scores);
    }

    let case = "watch/enter and leave a timed meter";
    if table.wants(case) {
        let watch = FrameWatch::new();
        watch.set_timing(Timing::Systems);
        let meter = watch.meter(SourceKind::Scope, "step");
        let metered = |call| {
            let _run = meter.enter();
            step(call)
        };
        let scores = Contest::ours(|stopwatch| repeat(stopwatch, metered))
            .peer("unwatched", |stopwatch| repeat(stopwatch, step))
            .run()
            .median(CALLS);
        add_overhead(table, case, &scores);
    }

    let case = "watch/record and time a frame of 8 systems";
    if table.wants(case) {
        let (mut recorded, mut bare) = (eight_systems(), eight_systems());
        recorded.watch().set_timing(Timing::Systems);
        recorded.watch().start_recording(RecordOptions::new());
        let scores = Contest::ours(|stopwatch| play(&mut recorded, stopwatch))
            .peer("unwatched", |stopwatch| play(&mut bare, stopwatch))
            .run()
            .median(FRAMES);
        add_overhead(table, case, &scores);
    }

    let case = "watch/record and time a swarm frame";
    if table.wants(case) {
        let scores = recorded_battle();
        let (peer, bare) = scores.peers[0];
        let percent = (scores.ours / bare - 1.0) * 100.0;
        let (ours, peer) = (Table::time(scores.ours), format!("{} {peer}", Table::time(bare)));
        table.add_text([case, &ours, &peer, &format!("{percent:+.1}%")]);
    }
}

/// The mean frame of two equal battles, of which one is recorded.
///
/// The machine drifts by more than the watch costs from one round of a contest to the next. So the two
/// tick in turn, frame by frame, and swap roles between rounds.
fn recorded_battle() -> Scores {
    const ROUNDS: usize = 8;
    const TICKS: usize = 300;
    let mut nanos = [0.0; 2];
    for round in 0..ROUNDS {
        let mut battles =
            [(); 2].map(|()| Battle::new(Settings::default()).expect("the default battle fits"));
        battles.rotate_left(round % 2);
        battles[0].runtime.watch().set_timing(Timing::Systems);
        battles[0].runtime.watch().start_recording(RecordOptions::new());
        for tick in 0..TICKS {
            for side in [0, 1].map(|turn| (turn + tick + round / 2) % 2) {
                let start = Instant::now();
                battles[side].tick();
                nanos[side] += start.elapsed().as_nanos() as f64 / (ROUNDS * TICKS) as f64;
            }
        }
        assert_eq!(battles[0].world.checksum(), battles[1].world.checksum());
    }
    Scores { ours: nanos[0], peers: vec![("unwatched", nanos[1])] }
}

fn eight_systems() -> Runtime<u64> {
    let mut runtime = Runtime::new();
    let phases = [Phase::FixedUpdate, Phase::Update, Phase::LateUpdate, Phase::EndOfFrame];
    for (phase, name) in phases.into_iter().cycle().zip(["a", "b", "c", "d", "e", "f", "g", "h"]) {
        runtime.add_system(phase, name, |runs, _| *runs += 1);
    }
    runtime
}

fn play(runtime: &mut Runtime<u64>, stopwatch: &mut Stopwatch) -> u64 {
    let mut runs = 0;
    stopwatch.time(|| (0..FRAMES).for_each(|_| runtime.tick(&mut runs, Duration::from_millis(20))));
    runs
}

fn churn(allocator: &impl GlobalAlloc, stopwatch: &mut Stopwatch) -> u64 {
    repeat(stopwatch, |call| {
        let layout = Layout::from_size_align(16 + call as usize % 16 * 16, 8).unwrap();
        // SAFETY: the layout is not empty, and a block that is not null is freed with the same one.
        unsafe {
            let block = black_box(allocator.alloc(layout));
            assert!(!block.is_null());
            allocator.dealloc(block, layout);
        }
        layout.size() as u64
    })
}

#[inline(never)]
fn step(call: u64) -> u64 {
    black_box(call)
}

fn repeat(stopwatch: &mut Stopwatch, work: impl Fn(u64) -> u64) -> u64 {
    stopwatch.time(|| (0..CALLS as u64).map(work).sum())
}

fn add_overhead(table: &mut Table, case: &str, scores: &Scores) {
    let (peer, bare) = scores.peers[0];
    let added = scores.ours - bare;
    let signed = format!("{}{}", if added < 0.0 { "" } else { "+" }, Table::time(added));
    let peer = format!("{} {peer}", Table::time(bare));
    table.add_text([case, &Table::time(scores.ours), &peer, &signed]);
}
