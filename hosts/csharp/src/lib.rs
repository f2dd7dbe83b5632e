//! The simulation's C interface, which `unity/Simulation.cs` wraps.

mod boundary;

use hitchless::HeapWatch;
use siege::{GameEvent, Player, PlayerInput, Simulation};

use boundary::{Bytes, Status, guard};

#[global_allocator]
static HEAP: HeapWatch = HeapWatch::system();

/// A simulation, of which C# has only the address. It stays on the thread that made it.
pub struct Instance {
    simulation: Simulation,
    last_save: Vec<u8>,
}

/// Where the state lies, until the next tick or load.
#[repr(C)]
pub struct View {
    pub player: Player,
    pub enemy_count: usize,
    pub enemy_id: *const u32,
    pub enemy_x: *const f32,
    pub enemy_y: *const f32,
    pub enemy_hp: *const i32,
    pub event_count: usize,
    pub events: *const GameEvent,
}

/// # Safety
/// `created` can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn siege_create(
    capacity: u32,
    forbid_allocations: bool,
    created: *mut *mut Instance,
) -> Status {
    guard(|| {
        let simulation = Simulation::new(capacity)?;
        simulation.forbid_allocations(forbid_allocations);
        let instance = Box::new(Instance { simulation, last_save: Vec::new() });
        // SAFETY: the caller's promise.
        unsafe { created.write(Box::into_raw(instance)) };
        Ok(())
    })
}

/// # Safety
/// `instance` is live and was made on this thread. It is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn siege_destroy(instance: *mut Instance) -> Status {
    guard(|| {
        // SAFETY: it is the box of `siege_create`, which the caller gives up.
        drop(unsafe { Box::from_raw(instance) });
        Ok(())
    })
}

/// # Safety
/// `instance` is live and was made on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn siege_tick(instance: *mut Instance, input: PlayerInput) -> Status {
    // SAFETY: the caller's promise.
    let instance = unsafe { &mut *instance };
    guard(|| instance.simulation.tick(input))
}

/// # Safety
/// `instance` is live and was made on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn siege_view(instance: *const Instance) -> View {
    // SAFETY: the caller's promise.
    let world = unsafe { &*instance }.simulation.world();
    let enemies = world.enemies.columns();
    View {
        player: world.player,
        enemy_count: world.enemies.len(),
        enemy_id: enemies.id.as_ptr(),
        enemy_x: enemies.x.as_ptr(),
        enemy_y: enemies.y.as_ptr(),
        enemy_hp: enemies.hp.as_ptr(),
        event_count: world.events.len(),
        events: world.events.as_ptr(),
    }
}

/// The bytes last until the next save.
///
/// # Safety
/// `instance` is live and was made on this thread, and `save` can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn siege_save(instance: *mut Instance, save: *mut Bytes) -> Status {
    // SAFETY: the caller's promise.
    let instance = unsafe { &mut *instance };
    guard(|| {
        instance.last_save = instance.simulation.save()?;
        // SAFETY: the caller's promise.
        unsafe { save.write(Bytes::of(&instance.last_save)) };
        Ok(())
    })
}

/// # Safety
/// `instance` is live and was made on this thread, and `length` bytes at `save` can be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn siege_load(
    instance: *mut Instance,
    save: *const u8,
    length: usize,
) -> Status {
    // SAFETY: the caller's promise.
    let instance = unsafe { &mut *instance };
    let save = match length {
        // C# pins an empty array as null.
        0 => &[],
        // SAFETY: the caller's promise.
        _ => unsafe { std::slice::from_raw_parts(save, length) },
    };
    guard(|| instance.simulation.load(save))
}

/// # Safety
/// `instance` is live and was made on this thread, and `checksum` can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn siege_checksum(instance: *const Instance, checksum: *mut u64) -> Status {
    // SAFETY: the caller's promise.
    let instance = unsafe { &*instance };
    guard(|| {
        let value = instance.simulation.checksum()?;
        // SAFETY: the caller's promise.
        unsafe { checksum.write(value) };
        Ok(())
    })
}
