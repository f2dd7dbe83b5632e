//! A simulation that a C# client and a Rust server share. The same inputs give the same state.

mod messages;
mod world;

use std::hash::Hasher;
use std::time::Duration;

use hitchless::{Phase, Runtime};

pub use messages::{GameEvent, GameEventKind, Player, PlayerInput};
pub use world::{Enemy, MOST_ENEMIES, World};

/// The game time of one tick, which is Unity's default fixed step.
pub const STEP: Duration = Duration::from_millis(20);

/// Raise it when the saved fields change.
const SAVE_VERSION: u32 = 1;
/// A failed allocation aborts the program, so a wild capacity must not reach the allocator.
const LARGEST_CAPACITY: u32 = 1 << 20;

/// A world and the systems that run on it. A call that gives an error has changed nothing.
pub struct Simulation {
    runtime: Runtime<World>,
    world: World,
    /// Stays set if a panic leaves a tick half done.
    is_mid_tick: bool,
}

impl Simulation {
    /// A new game, with memory reserved for `capacity` enemies. It grows if it needs more.
    pub fn new(capacity: u32) -> Result<Self, String> {
        if capacity > LARGEST_CAPACITY {
            return Err(format!("the capacity is {capacity}, but at most {LARGEST_CAPACITY} fit"));
        }
        let mut runtime = Runtime::new();
        runtime.add_system(Phase::Update, "scripts", World::run_scripts);
        runtime.add_system(Phase::Update, "walk", World::walk);
        runtime.add_system(Phase::Update, "bite", World::bite);
        runtime.add_system(Phase::Update, "blast", World::blast);
        Ok(Self { runtime, world: World::with_capacity(capacity as usize), is_mid_tick: false })
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// Makes a tick that allocates run to its end and then panic. It needs a `HeapWatch`.
    pub fn forbid_allocations(&self, forbid: bool) {
        self.runtime.forbid_allocations(forbid);
    }

    /// Plays one [`STEP`].
    pub fn tick(&mut self, input: PlayerInput) -> Result<(), String> {
        self.check_is_whole()?;
        let PlayerInput { move_x, move_y, .. } = input;
        if ![move_x, move_y].iter().all(|axis| (-1.0..=1.0).contains(axis)) {
            return Err(format!("the move is ({move_x}, {move_y}), but each axis is from -1 to 1"));
        }
        self.world.input = input;
        self.world.events.clear();

        self.is_mid_tick = true;
        self.runtime.begin_frame(&mut self.world, STEP);
        self.runtime.run_update(&mut self.world);
        self.is_mid_tick = false;
        // A forbidden allocation panics here, when the world is whole again.
        self.runtime.end_frame(&mut self.world);
        Ok(())
    }

    /// The version, the world, and a hash of both.
    pub fn save(&self) -> Result<Vec<u8>, String> {
        self.check_is_whole()?;
        let mut save = postcard::to_allocvec(&(SAVE_VERSION, &self.world))
            .map_err(|error| format!("the world cannot be saved: {error}"))?;
        save.extend(hash(&save).to_le_bytes());
        Ok(save)
    }

    pub fn load(&mut self, save: &[u8]) -> Result<(), String> {
        let (content, _) = save
            .split_last_chunk()
            .filter(|(content, saved_hash)| hash(content).to_le_bytes() == **saved_hash)
            .ok_or("the save is damaged")?;
        let unreadable = |error| format!("the save is from another build of the game: {error}");
        let (version, world) = postcard::take_from_bytes::<u32>(content).map_err(unreadable)?;
        if version != SAVE_VERSION {
            return Err(format!("the save has version {version}, and not {SAVE_VERSION}"));
        }
        self.world.restore(&postcard::from_bytes(world).map_err(unreadable)?);
        self.is_mid_tick = false;
        Ok(())
    }

    /// A hash of the whole state, to compare between machines. It costs a save.
    pub fn checksum(&self) -> Result<u64, String> {
        Ok(hash(&self.save()?))
    }

    fn check_is_whole(&self) -> Result<(), &'static str> {
        if self.is_mid_tick {
            return Err("a panic left a tick half done: load a save, or make a new simulation");
        }
        Ok(())
    }
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    hasher.finish()
}
