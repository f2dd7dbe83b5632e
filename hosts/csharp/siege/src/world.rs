//! The game: waves of enemies walk at a player, who blasts them.
//!
//! Its floats see only `+`, `-`, `*`, `/` and `sqrt`, which give the same bits on every platform.

use std::time::Duration;

use hitchless::script::{Scripts, script, until, wait};
use hitchless::{Deadline, Due, Frame, List, Soa, SoaList};
use serde::{Deserialize, Serialize};

use crate::STEP;
use crate::messages::{GameEvent, GameEventKind, Player, PlayerInput};

const BLAST_BUTTON: u32 = 1;
const BLAST_RADIUS: f32 = 6.0;
const BITE_RADIUS: f32 = 1.0;
const BITE_PERIOD: Duration = Duration::from_millis(500);
const PLAYER_SPEED: f32 = 3.0;
const ENEMY_SPEED: f32 = 5.0;
const ENEMIES_PER_WAVE: u32 = 20;
const LAST_WAVE_TO_GROW: u32 = 10;

/// The most enemies that are ever alive at once.
pub const MOST_ENEMIES: u32 = ENEMIES_PER_WAVE * LAST_WAVE_TO_GROW;

#[derive(Soa, Clone, Serialize, Deserialize)]
pub struct Enemy {
    pub id: u32,
    pub x: f32,
    pub y: f32,
    pub hp: i32,
    next_bite: Deadline,
}

#[derive(Serialize, Deserialize)]
pub struct World {
    pub player: Player,
    pub enemies: SoaList<Enemy>,
    scripts: Scripts<waves>,
    next_id: u32,
    /// What happened in the last tick.
    #[serde(skip)]
    pub events: List<GameEvent>,
    #[serde(skip)]
    pub(crate) input: PlayerInput,
    #[serde(skip)]
    bites: Due<usize>,
}

#[script]
#[derive(Clone, Serialize, Deserialize)]
async fn waves(world: &mut World) {
    let mut wave: u32 = 0;
    loop {
        wave += 1;
        world.begin_wave(wave);
        until(world.enemies.is_empty()).await;
        wait(Duration::from_secs(1)).await;
    }
}

impl World {
    pub(crate) fn with_capacity(enemies: usize) -> Self {
        let mut scripts = Scripts::with_capacity(1);
        scripts.start(waves());
        Self {
            player: Player { x: 0.0, y: 0.0, hp: 1000 },
            enemies: SoaList::with_capacity(enemies),
            scripts,
            next_id: 0,
            // Each enemy may bite and die in the tick that begins a wave.
            events: List::with_capacity(2 * enemies + 1),
            input: PlayerInput::default(),
            bites: Due::with_capacity(enemies),
        }
    }

    /// Takes the state of a loaded world, and keeps its own reserved memory.
    pub(crate) fn restore(&mut self, loaded: &Self) {
        let Self { player, enemies, scripts, next_id, events: _, input: _, bites: _ } = loaded;
        self.player = *player;
        self.enemies.clone_from(enemies);
        self.scripts.clone_from(scripts);
        self.next_id = *next_id;
        self.events.clear();
        // A tick that panicked may have left some.
        self.bites.drain();
    }

    fn begin_wave(&mut self, wave: u32) {
        let Player { x, y, .. } = self.player;
        self.events.push(GameEvent { kind: GameEventKind::WaveBegan, subject: wave, x, y });
        let count = ENEMIES_PER_WAVE * wave.min(LAST_WAVE_TO_GROW);
        for place in 0..count {
            self.enemies.push(Enemy {
                id: self.next_id,
                x: x + 24.0 * (place as f32 / count as f32 - 0.5),
                y: y + if place % 2 == 0 { 8.0 } else { -8.0 },
                hp: 1 + (place % 3) as i32,
                next_bite: Deadline::at(self.scripts.now()) + STEP * (place % 30),
            });
            self.next_id = self.next_id.wrapping_add(1);
        }
    }

    pub(crate) fn run_scripts(&mut self, frame: &Frame<Self>) {
        Scripts::tick_watched(self, |world| &mut world.scripts, STEP, frame.watch());
    }

    pub(crate) fn walk(&mut self, _: &Frame<Self>) {
        let dt = STEP.as_secs_f32();
        self.player.x += self.input.move_x * PLAYER_SPEED * dt;
        self.player.y += self.input.move_y * PLAYER_SPEED * dt;
        let player = self.player;
        self.enemies.for_each_mut(move |enemy| {
            let part = ENEMY_SPEED * dt / player.distance_to(*enemy.x, *enemy.y).max(BITE_RADIUS);
            *enemy.x += (player.x - *enemy.x) * part;
            *enemy.y += (player.y - *enemy.y) * part;
        });
    }

    pub(crate) fn bite(&mut self, _: &Frame<Self>) {
        let enemies = self.enemies.columns_mut();
        let now = self.scripts.now();
        self.bites.scan(enemies.next_bite, now, |row, deadline| (row, deadline + BITE_PERIOD));
        for &row in self.bites.drain() {
            let (subject, x, y) = (enemies.id[row], enemies.x[row], enemies.y[row]);
            if self.player.distance_to(x, y) <= BITE_RADIUS {
                self.player.hp = (self.player.hp - 1).max(0);
                self.events.push(GameEvent { kind: GameEventKind::PlayerHit, subject, x, y });
            }
        }
    }

    pub(crate) fn blast(&mut self, _: &Frame<Self>) {
        #[cfg(feature = "test-panic")]
        assert!(self.input.buttons != u32::MAX, "every button is down");
        if self.input.buttons & BLAST_BUTTON == 0 {
            return;
        }
        self.enemies.retain_mut(|enemy| {
            let (subject, x, y) = (*enemy.id, *enemy.x, *enemy.y);
            *enemy.hp -= i32::from(self.player.distance_to(x, y) <= BLAST_RADIUS);
            if *enemy.hp <= 0 {
                self.events.push(GameEvent { kind: GameEventKind::EnemyDied, subject, x, y });
            }
            *enemy.hp > 0
        });
    }
}

impl Player {
    fn distance_to(self, x: f32, y: f32) -> f32 {
        let (across, up) = (x - self.x, y - self.y);
        (across * across + up * up).sqrt()
    }
}
