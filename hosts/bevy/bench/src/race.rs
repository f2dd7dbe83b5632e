//! Updates several apps in turn, so that the machine's drift falls on all alike.

use std::time::Instant;

use bevy_app::App;
use bevy_ecs::schedule::{Schedules, SingleThreadedExecutor};
use bevy_hitchless::hitchless::watch::count_heap_calls;

/// A frame of one app.
pub struct Score {
    /// The median of the rounds' means.
    pub micros: f64,
    /// The median of its times over the first app's in the same round.
    pub ratio: f64,
    /// On the main thread.
    pub allocations: f64,
}

pub fn use_one_thread(app: &mut App) {
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
}

pub fn race(apps: &mut [App], warm_up: u32, rounds: u32, frames: u32) -> Vec<Score> {
    let play = |app: &mut App, frames| (0..frames).for_each(|_| app.update());
    apps.iter_mut().for_each(|app| play(app, warm_up));
    let mut results = vec![(Vec::new(), 0); apps.len()];
    for _ in 0..rounds {
        for (app, (times, allocations)) in apps.iter_mut().zip(&mut results) {
            let start = Instant::now();
            let ((), calls) = count_heap_calls(|| play(app, frames));
            times.push(start.elapsed().as_secs_f64() * 1e6 / f64::from(frames));
            *allocations += calls.expect("HeapWatch is installed").allocations;
        }
    }
    let scores = results.iter().map(|(times, allocations)| Score {
        micros: median(times.clone()),
        ratio: median(times.iter().zip(&results[0].0).map(|(time, first)| time / first).collect()),
        allocations: *allocations as f64 / f64::from(rounds * frames),
    });
    scores.collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
