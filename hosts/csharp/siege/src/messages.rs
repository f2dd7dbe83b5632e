//! What goes into a tick and what comes out. C# gets these types with the same layout.

use serde::{Deserialize, Serialize};

/// What the player does in one tick.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct PlayerInput {
    /// From -1 to 1.
    pub move_x: f32,
    /// From -1 to 1.
    pub move_y: f32,
    /// A bit for each button that is down. Bit 0 is the blast.
    pub buttons: u32,
}

/// The player's state.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct Player {
    pub x: f32,
    pub y: f32,
    pub hp: i32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
pub enum GameEventKind {
    WaveBegan = 0,
    PlayerHit = 1,
    EnemyDied = 2,
}

/// Something that happened in a tick, and where.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GameEvent {
    pub kind: GameEventKind,
    /// The wave's number, or the enemy's id.
    pub subject: u32,
    pub x: f32,
    pub y: f32,
}
