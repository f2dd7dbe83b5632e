//! What the player can do to the battle. Nothing here knows of macroquad.

pub mod menu;
pub mod scout;
pub mod search;

use std::error::Error;
use std::hint::black_box;
use std::time::Duration;

use hitchless::time::WallClock;
use hitchless::watch::Timing;
use hitchless::{Frame, Phase, Runtime};
use swarm::{Battle, Settings, World};

use self::menu::{Item, Menu};
use self::scout::Scout;

/// How far from the pointer units are pushed.
pub const PUSH_RADIUS: f32 = 70.0;
const PUSH_SPEED: f32 = 900.0;
const SLOW_MOTION: f64 = 0.2;
const STRONGEST_WIND: f32 = 1.5;
const ARMIES: [usize; 3] = [10_000, 100_000, 1_000_000];

/// A place on the field.
pub type Point = [f32; 2];

/// What the player did since the last frame.
#[derive(Clone, Copy, Default)]
pub struct Input {
    pub toggle_pause: bool,
    pub toggle_slow_motion: bool,
    pub toggle_sloppy: bool,
    /// From -1 to 1.
    pub turn_wind: f32,
    pub push_at: Option<Point>,
    pub send_scout_to: Option<Point>,
    /// How many items down the menu to move.
    pub select: isize,
    pub choose: bool,
}

pub struct Game {
    pub input: Input,
    pub battle: Battle,
    pub scout: Scout,
    pub menu: Menu,
    pub is_slow: bool,
    pub is_sloppy: bool,
    settings: Settings,
}

impl Game {
    /// The game, and the runtime to tick it with. The battle's own runtime runs inside that one.
    pub fn new(
        settings: Settings,
        clock: WallClock,
    ) -> Result<(Self, Runtime<Self>), Box<dyn Error>> {
        let mut runtime = Runtime::builder()
            .timers(8)
            .coroutines(8)
            .max_delta(Duration::from_millis(50))
            .wall_clock(clock)
            .build()?;
        runtime.watch().set_timing(Timing::Systems);
        runtime.add_system(Phase::Update, "controls", obey);
        runtime.add_system(Phase::Update, "battle", fight);
        runtime.add_system(Phase::LateUpdate, "sloppy", |game: &mut Self, frame| {
            if game.is_sloppy && frame.time().frame().is_multiple_of(10) {
                black_box(format!("wave {}", game.battle.world.wave));
            }
        });

        let mut game = Self {
            input: Input::default(),
            battle: Battle::new(settings.clone())?,
            scout: Scout::new(),
            menu: Menu::default(),
            is_slow: false,
            is_sloppy: false,
            settings,
        };
        scout::send(&mut game, &runtime, scout::FIRST_GOAL);
        Ok((game, runtime))
    }

    fn start_battle(&mut self, units: usize) {
        let settings = Settings { units, seed: self.settings.seed + 1, ..self.settings.clone() };
        match Battle::new(settings.clone()) {
            Ok(battle) => (self.battle, self.settings) = (battle, settings),
            Err(error) => eprintln!("swarm: no memory for {units} units: {error}"),
        }
    }
}

fn obey(game: &mut Game, frame: &Frame<Game>) {
    let input = game.input;
    game.is_slow ^= input.toggle_slow_motion;
    game.is_sloppy ^= input.toggle_sloppy;
    if input.toggle_pause {
        menu::toggle(game, frame);
    }

    if game.menu.is_open {
        game.menu.select(input.select);
        if input.choose {
            choose(game, frame);
        }
    } else {
        let wind = &mut game.battle.world.wind;
        *wind += input.turn_wind * frame.time().real_delta().as_secs_f32();
        *wind = wind.clamp(-STRONGEST_WIND, STRONGEST_WIND);
        if let Some(goal) = input.send_scout_to {
            scout::send(game, frame, goal);
        }
    }

    frame.set_time_scale(match (game.menu.is_open, game.is_slow) {
        (true, _) => 0.0,
        (false, true) => SLOW_MOTION,
        (false, false) => 1.0,
    });
}

fn choose(game: &mut Game, frame: &Frame<Game>) {
    let units = game.settings.units;
    match game.menu.selected() {
        Item::Resume => menu::toggle(game, frame),
        Item::SlowMotion => game.is_slow ^= true,
        Item::Army => {
            game.start_battle(ARMIES.into_iter().find(|&army| army > units).unwrap_or(ARMIES[0]));
        }
        Item::NewBattle => game.start_battle(units),
    }
}

fn fight(game: &mut Game, frame: &Frame<Game>) {
    let (Battle { world, runtime }, time) = (&mut game.battle, frame.time());
    // Waves arrive by the frame, so a tick of no length would not hold them.
    if time.delta().is_zero() {
        return;
    }
    let step = PUSH_SPEED * time.delta_secs();
    push(world, game.scout.position, scout::RADIUS, step);
    if let Some(pointer) = game.input.push_at {
        push(world, pointer, PUSH_RADIUS, step);
    }
    runtime.tick(world, time.delta());
}

/// Moves the units inside a circle towards its rim, by `step` at most.
fn push(world: &mut World, [x, y]: Point, radius: f32, step: f32) {
    world.units.for_each_mut(|unit| {
        let (dx, dy) = (*unit.x - x, *unit.y - y);
        let distance = (dx * dx + dy * dy).sqrt().max(0.01);
        let stretch = (radius - distance).max(0.0).min(step) / distance;
        *unit.x += dx * stretch;
        *unit.y += dy * stretch;
    });
}
