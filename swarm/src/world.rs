//! The state of the battle.

use hitchless::{Handle, Owner, Soa, SoaSlots};

use crate::rules::{Grid, Model, Tally, WIND};

/// One soldier.
#[derive(Soa)]
pub struct Unit {
    /// At zero, it is buried at the end of the frame.
    pub hp: i32,
    /// Along x, and negative for the camp that marches left.
    pub speed: f32,
    pub x: f32,
    pub y: f32,
    #[soa(cold)]
    pub id: u64,
    #[soa(cold)]
    pub model: Model,
    #[soa(cold)]
    pub camp: u8,
    /// Holds its attack timer and its coroutine.
    #[soa(cold)]
    pub owner: Owner,
}

/// Everything that systems, timers and coroutines act on.
pub struct World {
    pub units: SoaSlots<Unit>,
    /// How many units the waves keep on the field.
    pub strength: usize,
    /// How far units slant, as y for each step in x.
    pub wind: f32,
    pub wave: u64,
    pub tally: Tally,
    pub(crate) seed: u64,
    pub(crate) grid: Grid,
    /// For each cell and camp, the unit that last struck there.
    pub(crate) strikers: Vec<[Option<Handle<Unit>>; 2]>,
}

impl World {
    pub(crate) fn new(strength: usize, seed: u64) -> Self {
        let grid = Grid::new(strength);
        let (units, strikers) = (SoaSlots::with_capacity(strength), vec![[None; 2]; grid.cells()]);
        Self { units, strength, wind: WIND, wave: 0, tally: Tally::default(), seed, grid, strikers }
    }

    /// A digest of the whole state.
    pub fn checksum(&self) -> u64 {
        self.tally.checksum(
            self.units.values().map(|unit| (*unit.id, *unit.hp, [*unit.speed, *unit.x, *unit.y])),
        )
    }
}
