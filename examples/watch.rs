//! Catches a system that allocates, and prints who did it and when.
//!
//! `cargo run --release --example watch`. With `--features backtrace` it also prints the stack.

use std::time::Duration;

use hitchless::watch::{HeapWatch, OnOffence, RecordOptions, Timing};
use hitchless::{Phase, Runtime};

#[global_allocator]
static HEAP: HeapWatch = HeapWatch::system();

#[derive(Default)]
struct World {
    score: u64,
    banner: String,
}

fn main() {
    let mut world = World::default();
    let mut runtime = Runtime::<World>::new();
    runtime.every(Duration::from_millis(100), |world, _| world.score += 1);

    runtime.add_system(Phase::LateUpdate, "hud", |world, frame| {
        // Text in the frame's scratch memory costs no heap call. A new `String` does.
        std::hint::black_box(frame.temp().format(format_args!("score {}", world.score)));
        if frame.time().frame() % 250 == 0 {
            world.banner = format!("{} points!", world.score);
        }
    });

    let watch = runtime.watch();
    watch.warm_up(60);
    watch.set_on_offence(OnOffence::Report);
    watch.forbid_allocations(true);
    #[cfg(feature = "backtrace")]
    watch.capture_backtraces(true);
    watch.set_timing(Timing::Systems);
    watch.start_recording(RecordOptions::new().worst_frames(3));

    for _ in 0..600 {
        runtime.tick(&mut world, Duration::from_millis(16));
    }

    for offence in runtime.watch().offences() {
        println!("{offence}\n");
    }
    let recording = runtime.watch().stop_recording().expect("it was started above");
    print!("{}", recording.summary());
}
