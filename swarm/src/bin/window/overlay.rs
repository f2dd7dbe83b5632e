//! Draws the frame-time graph, the live counts and the list of keys.

use std::fmt::Display;
use std::time::Duration;

use hitchless::{Frame, List};
use macroquad::prelude::*;

use crate::game::Game;
use crate::game::scout::Doing;
use crate::pen::{BAD, Count, EDGE, FAINT, GOOD, LARGE, Pen, SMALL, TEXT, draw_panel};

const FRAMES: usize = 120;
const BAR: f32 = 2.0;
const GRAPH: Vec2 = vec2(FRAMES as f32 * BAR, 72.0);
const MARGIN: f32 = 14.0;
const LINE: f32 = 18.0;
const DRAWING: Color = Color::from_rgba(104, 128, 184, 255);
const KEYS: [(&str, &str); 7] = [
    ("Space", "pause"),
    ("S", "slow motion"),
    ("Up/Down", "wind"),
    ("Drag", "push units"),
    ("Right click", "send the scout"),
    ("A", "allocate"),
    ("H", "hide"),
];

/// What one frame cost.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// The time since the frame before, with the wait for the display.
    pub interval: Duration,
    pub tick: Duration,
    pub drawing: Duration,
    pub tick_calls: u64,
    pub drawing_calls: u64,
}

pub struct Overlay {
    pub is_hidden: bool,
    /// Oldest first.
    samples: List<Sample>,
}

impl Overlay {
    pub fn new() -> Self {
        Self { is_hidden: false, samples: List::with_capacity(FRAMES) }
    }

    pub fn record(&mut self, sample: Sample) {
        if self.samples.len() == FRAMES {
            self.samples.remove(0);
        }
        self.samples.push(sample);
    }

    pub fn draw(&self, pen: &mut Pen, game: &Game, frame: &Frame<Game>) {
        let Some(latest) = self.samples.last().filter(|_| !self.is_hidden) else { return };
        draw_keys(pen);
        draw_panel(Rect::new(MARGIN, MARGIN, GRAPH.x + 2.0 * MARGIN, 404.0));
        let mut rows = Rows { pen, at: vec2(2.0 * MARGIN, MARGIN + 32.0) };
        rows.pen.write("swarm", rows.at, LARGE, TEXT);
        let rate = 1000.0 / self.mean_millis(|sample| sample.interval).max(0.1);
        rows.row("", format_args!("{rate:.0} frames/s"), FAINT);

        self.draw_graph(rows.pen, rows.at + vec2(0.0, 14.0));
        rows.at.y += GRAPH.y + 34.0;
        rows.row("tick", format_args!("{:.2} ms", self.mean_millis(|sample| sample.tick)), GOOD);
        let drawing = self.mean_millis(|sample| sample.drawing);
        rows.row("drawing", format_args!("{drawing:.2} ms"), DRAWING);

        rows.rule();
        let recent = self.samples.iter().map(|sample| sample.tick_calls).sum();
        for (label, calls) in [
            ("heap calls in this tick", latest.tick_calls),
            ("  in the graph's ticks", recent),
            ("  in drawing", latest.drawing_calls),
        ] {
            rows.row(label, Count(calls as usize), if calls == 0 { GOOD } else { BAD });
        }

        rows.rule();
        let (world, battle) = (&game.battle.world, &game.battle.runtime);
        rows.row("units", Count(world.units.len()), TEXT);
        rows.row("timers", Count(world.timer_count() + frame.timer_count()), TEXT);
        rows.row("coroutines", Count(battle.task_count() + frame.task_count()), TEXT);
        rows.row("fallen", Count(world.tally.buried as usize), TEXT);

        rows.rule();
        rows.row("time scale", format_args!("{:.1}", frame.time().scale()), TEXT);
        rows.row("wind", format_args!("{:+.2}", world.wind), TEXT);
        let cells = Count(game.scout.search.steps() as usize);
        match game.scout.doing {
            Doing::Searching => rows.row("scout", format_args!("searched {cells} cells"), TEXT),
            Doing::Riding => rows.row("scout", "riding", TEXT),
            Doing::Resting => rows.row("scout", "resting", TEXT),
        }
    }

    fn mean_millis(&self, part: impl Fn(&Sample) -> Duration) -> f32 {
        millis(self.samples.iter().map(part).sum()) / self.samples.len() as f32
    }

    /// A bar for each frame, with its tick under its drawing. A frame that called the heap is red.
    fn draw_graph(&self, pen: &mut Pen, corner: Vec2) {
        let tallest = self.samples.iter().map(|sample| sample.tick + sample.drawing).max();
        let top = (millis(tallest.unwrap_or_default()).ceil() as u32).next_power_of_two();
        pen.write(format_args!("frame time, 0 to {top} ms"), corner - vec2(0.0, 6.0), SMALL, FAINT);
        draw_rectangle(corner.x, corner.y, GRAPH.x, GRAPH.y, EDGE.with_alpha(0.35));

        let floor = corner.y + GRAPH.y;
        for (age, sample) in self.samples.iter().rev().enumerate() {
            let x = corner.x + GRAPH.x - (age + 1) as f32 * BAR;
            let [tick, drawing] =
                [sample.tick, sample.drawing].map(|time| millis(time) / top as f32 * GRAPH.y);
            let [below, above] = if sample.tick_calls == 0 { [GOOD, DRAWING] } else { [BAD; 2] };
            draw_rectangle(x, floor - tick, BAR, tick, below);
            draw_rectangle(x, floor - tick - drawing, BAR, drawing, above);
        }
    }
}

/// Writes down the panel, a line at a time.
struct Rows<'a> {
    pen: &'a mut Pen,
    at: Vec2,
}

impl Rows<'_> {
    fn row(&mut self, label: &str, value: impl Display, colour: Color) {
        self.pen.write(label, self.at, SMALL, FAINT);
        self.pen.write_up_to(value, self.at + vec2(GRAPH.x, 0.0), SMALL, colour);
        self.at.y += LINE;
    }

    fn rule(&mut self) {
        draw_rectangle(self.at.x, self.at.y - 7.0, GRAPH.x, 1.0, EDGE);
        self.at.y += 13.0;
    }
}

fn draw_keys(pen: &mut Pen) {
    let bar = Rect::new(-2.0, screen_height() - 30.0, screen_width() + 4.0, 32.0);
    draw_panel(bar);
    let mut at = vec2(MARGIN, bar.y + 20.0);
    for (key, action) in KEYS {
        at.x += pen.write(key, at, SMALL, TEXT) + 8.0;
        at.x += pen.write(action, at, SMALL, FAINT) + 28.0;
    }
}

fn millis(time: Duration) -> f32 {
    time.as_secs_f32() * 1000.0
}
