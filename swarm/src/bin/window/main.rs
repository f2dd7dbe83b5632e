//! Plays the battle in a window, or in a browser.
#![forbid(unsafe_code)]

mod field;
mod game;
mod overlay;
mod pause;
mod pen;

use std::time::Duration;

use hitchless::HeapWatch;
use hitchless::time::WallClock;
use hitchless::watch::count_heap_calls;
use macroquad::prelude::*;
use swarm::Settings;

use crate::field::Field;
use crate::game::{Game, Input};
use crate::overlay::{Overlay, Sample};
use crate::pen::Pen;

#[global_allocator]
static HEAP: HeapWatch = HeapWatch::system();

fn window() -> Conf {
    Conf { window_title: "swarm".into(), window_width: 1280, window_height: 720, ..Conf::default() }
}

#[macroquad::main(window)]
async fn main() {
    // A browser has no system clock, so there the time comes from macroquad.
    let clock = WallClock::system()
        .unwrap_or_else(|| WallClock::new(|| Duration::from_secs_f64(get_time().max(0.0))));
    let (mut game, mut runtime) =
        Game::new(Settings::default(), clock.clone()).expect("no memory for the battle");
    let (mut field, mut overlay, mut pen) = (Field::new(), Overlay::new(), Pen::new());

    let mut last_start = clock.now();
    loop {
        let start = clock.now();
        let interval = start.saturating_sub(last_start);
        last_start = start;

        game.input = read_input();
        overlay.is_hidden ^= is_key_pressed(KeyCode::H);
        runtime.tick(&mut game, interval);

        let ticked = clock.now();
        let ((), drawing_calls) = count_heap_calls(|| {
            field.draw(&game);
            pause::draw(&mut pen, &game);
            overlay.draw(&mut pen, &game, &runtime);
        });
        let tick = runtime.last_frame();
        overlay.record(Sample {
            interval,
            tick: tick.duration().expect("timing is on"),
            drawing: clock.now().saturating_sub(ticked),
            tick_calls: tick.heap_calls().expect("`HEAP` is installed"),
            drawing_calls: drawing_calls.expect("`HEAP` is installed").total(),
        });
        next_frame().await;
    }
}

fn read_input() -> Input {
    let pointer = field::from_screen(mouse_position().into());
    let axis = |is_on: fn(KeyCode) -> bool| {
        isize::from(is_on(KeyCode::Down)) - isize::from(is_on(KeyCode::Up))
    };
    Input {
        toggle_pause: is_key_pressed(KeyCode::Space) || is_key_pressed(KeyCode::Escape),
        toggle_slow_motion: is_key_pressed(KeyCode::S),
        toggle_sloppy: is_key_pressed(KeyCode::A),
        turn_wind: axis(is_key_down) as f32,
        push_at: is_mouse_button_down(MouseButton::Left).then_some(pointer),
        send_scout_to: is_mouse_button_pressed(MouseButton::Right).then_some(pointer),
        select: axis(is_key_pressed),
        choose: is_key_pressed(KeyCode::Enter),
    }
}
