//! Attacks, poison and burial.

use hitchless::{Frame, Handle, List, Timer, index_of};

use crate::rules::{Model, POISON_BITES, POISON_DAMAGE, POISON_PERIOD, wound};
use crate::{Unit, World};

/// The callback of a unit's attack timer.
pub(crate) fn attack(
    world: &mut World,
    frame: &Frame<World>,
    attacker: Handle<Unit>,
    model: Model,
    camp: u8,
) {
    let Some(unit) = world.units.get(attacker).filter(|unit| *unit.hp > 0) else { return };
    let strikers = &mut world.strikers[world.grid.cell(*unit.x, *unit.y)];
    strikers[usize::from(camp)] = Some(attacker);

    let Some(victim) = strikers[usize::from(1 - camp)] else { return };
    let Some(enemy) = world.units.get_mut(victim) else { return };
    wound(enemy.hp, model.damage());
    world.tally.hits += 1;
    if model == Model::Bow {
        // The poison must outlast the archer, and runs out by itself.
        let bites = Timer::every(POISON_PERIOD).times(POISON_BITES);
        frame.unowned().named("poison").schedule(bites, move |world, _| {
            if let Some(unit) = world.units.get_mut(victim) {
                wound(unit.hp, POISON_DAMAGE);
            }
        });
    }
}

/// Removes the dead, and with them their timers and coroutines.
pub(crate) fn bury(world: &mut World, frame: &Frame<World>) {
    let mut dead = List::new_in(frame.temp());
    let (hp, handles) = (world.units.columns().hp, world.units.handles());
    let mut row = 0;
    while let Some(living) = index_of(&hp[row..], &0) {
        dead.push(handles[row + living]);
        row += living + 1;
    }

    for &handle in &dead {
        if let Some(unit) = world.units.remove(handle) {
            frame.cancel_owner(unit.owner);
            world.tally.buried += 1;
        }
    }
}
