//! Rollback netcode in small: the other player's input arrives 8 frames late, so every frame the
//! game goes back 8 frames and plays them again. It ends exactly as a game with no lag does.
//!
//! Closures and coroutines cannot be copied, so all that is timed is a value in a `TimerQueue`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use hitchless::time::{Clock, Timer, TimerKey, TimerQueue};

const FRAMES: u64 = 600;
const LAG: u64 = 8;
const FRAME_TIME: Duration = Duration::from_micros(16_667);

#[derive(Clone, Copy)]
enum Input {
    Idle,
    Shoot,
    Cure,
}

#[derive(Clone, Copy, Hash)]
enum Action {
    ArrowLands { target: usize },
    Poison { target: usize },
    Regenerate,
}

#[derive(Clone, Copy, Hash)]
struct Fighter {
    hp: i32,
    poison: Option<TimerKey>,
}

#[derive(Clone)]
struct World {
    clock: Clock,
    actions: TimerQueue<Action>,
    fighters: [Fighter; 2],
}

impl World {
    fn new() -> Self {
        let mut actions = TimerQueue::with_capacity(64);
        actions.schedule(Timer::every(Duration::from_secs(1)), Action::Regenerate);
        Self { clock: Clock::new(), actions, fighters: [Fighter { hp: 1000, poison: None }; 2] }
    }

    /// A derived `clone_from` would build a new world. This reuses the queue's memory.
    fn copy_from(&mut self, source: &Self) {
        self.clock.clone_from(&source.clock);
        self.actions.clone_from(&source.actions);
        self.fighters = source.fighters;
    }

    fn play(&mut self, inputs: [Input; 2]) {
        self.clock.advance(FRAME_TIME);
        self.actions.advance_to(self.clock.time().now());
        while let Some(fired) = self.actions.pop_due() {
            self.apply(fired.value);
        }
        for (player, input) in inputs.into_iter().enumerate() {
            match input {
                Input::Idle => {}
                Input::Shoot => {
                    let flight = Timer::after(Duration::from_millis(90));
                    self.actions.schedule(flight, Action::ArrowLands { target: 1 - player });
                }
                Input::Cure => self.cure(player),
            }
        }
    }

    fn apply(&mut self, action: Action) {
        match action {
            Action::ArrowLands { target } => {
                self.cure(target);
                let doses = Timer::every(Duration::from_millis(50)).times(6);
                let poison = Some(self.actions.schedule(doses, Action::Poison { target }));
                self.fighters[target] = Fighter { hp: self.fighters[target].hp - 10, poison };
            }
            Action::Poison { target } => self.fighters[target].hp -= 1,
            Action::Regenerate => self.fighters.iter_mut().for_each(|fighter| fighter.hp += 5),
        }
    }

    fn cure(&mut self, player: usize) {
        if let Some(poison) = self.fighters[player].poison.take() {
            self.actions.cancel(poison);
        }
    }

    fn checksum(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.clock, self.fighters).hash(&mut hasher);
        for (key, action) in self.actions.iter() {
            (key, action, self.actions.remaining(key)).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// What a player really pressed. Both let go of the keys just before the end.
fn pressed(player: u64, frame: u64) -> Input {
    match frame * (5 + 2 * player) % (13 + 4 * player) {
        _ if frame >= FRAMES - LAG => Input::Idle,
        0 => Input::Shoot,
        1 => Input::Cure,
        _ => Input::Idle,
    }
}

fn main() {
    let mut straight = World::new();
    (0..FRAMES).for_each(|frame| straight.play([pressed(0, frame), pressed(1, frame)]));

    // The world as each of the last 8 frames began.
    let slot = |frame: u64| (frame % LAG) as usize;
    let mut world = World::new();
    let mut snapshots = vec![world.clone(); LAG as usize];
    let mut replayed = 0;
    for now in 0..FRAMES {
        let first = now.saturating_sub(LAG);
        world.copy_from(&snapshots[slot(first)]);
        for frame in first..=now {
            snapshots[slot(frame)].copy_from(&world);
            // Until the other player's input arrives, guess that they did nothing.
            let remote = if frame + LAG <= now { pressed(1, frame) } else { Input::Idle };
            world.play([pressed(0, frame), remote]);
        }
        replayed += now - first;
    }

    let [left, right] = world.fighters.map(|fighter| fighter.hp);
    println!("{FRAMES} frames, {replayed} replayed, hp {left} and {right}");
    println!("checksum {:016x}; with no lag {:016x}", world.checksum(), straight.checksum());
    assert_eq!(world.checksum(), straight.checksum());
}
