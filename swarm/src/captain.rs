//! The script of a captain.

use hitchless::{Co, Handle, Mut};

use crate::rules::{CHARGE, CHARGE_FACTOR, CHARGE_HEALING, rest};
use crate::{Unit, World};

/// Rests and charges by turns, until its burial stops it.
pub(crate) async fn lead(co: &Co<World>, captain: Handle<Unit>, id: u64) {
    for charge in 0.. {
        co.wait(rest(id, charge)).await;
        change(co, captain, |unit| *unit.speed *= CHARGE_FACTOR);

        co.wait(CHARGE).await;
        change(co, captain, |unit| {
            *unit.speed /= CHARGE_FACTOR;
            *unit.hp += if *unit.hp > 0 { CHARGE_HEALING } else { 0 };
        });
        co.with(|world, _| world.tally.charges += 1);
    }
}

fn change(co: &Co<World>, unit: Handle<Unit>, f: impl FnOnce(Mut<'_, Unit>)) {
    co.with(|world, _| world.units.get_mut(unit).map(f));
}
