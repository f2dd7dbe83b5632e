//! What `WatchPlugin` adds to a frame of 200 small systems that takes about 2 ms.

use std::hint::black_box;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_hitchless::prelude::*;

use crate::race::{race, use_one_thread};

const SYSTEMS: u32 = 200;
const FRAME_MICROS: f64 = 2000.0;

fn work(steps: u32) {
    black_box((0..steps).fold(1_u64, |state, _| black_box(state).wrapping_mul(31) ^ 7));
}

fn app(steps: u32, is_watched: bool, has_one_thread: bool) -> App {
    let mut app = App::new();
    for number in 0..SYSTEMS {
        let name = format!("my_game::simulation::system_{number}");
        // A quarter of them have commands, which are measured too.
        if number % 4 == 0 {
            let system = IntoSystem::into_system(move |_: Commands| work(steps));
            app.add_systems(Update, system.with_name(name));
        } else {
            app.add_systems(Update, IntoSystem::into_system(move || work(steps)).with_name(name));
        }
    }
    if is_watched {
        app.add_plugins(WatchPlugin::default().forbid("my_game"));
    }
    if has_one_thread {
        use_one_thread(&mut app);
    }
    app
}

/// How much work each system needs for the frame to take `FRAME_MICROS`.
fn calibrate(has_one_thread: bool) -> u32 {
    (0..4).fold(1000, |steps, _| {
        let micros = race(&mut [app(steps, false, has_one_thread)], 5, 15, 5)[0].micros;
        (f64::from(steps) * FRAME_MICROS / micros) as u32
    })
}

pub fn run() {
    println!("\n| {SYSTEMS} systems | plain | with `WatchPlugin` | added |\n|---|---|---|---|");
    for (executor, has_one_thread) in [("one thread", true), ("multi-threaded", false)] {
        let steps = calibrate(has_one_thread);
        let mut apps = [false, true].map(|is_watched| app(steps, is_watched, has_one_thread));
        let scores = race(&mut apps, 20, 401, 5);
        let (plain, watched) = (scores[0].micros, scores[1].micros);
        let added = (scores[1].ratio - 1.0) * 100.0;
        println!("| {executor} | {plain:.0} µs | {watched:.0} µs | {added:.1}% |");
    }
}
