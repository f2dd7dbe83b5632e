//! Bringing units onto the field.

use hitchless::{Co, Frame, Timer};

use crate::rules::{Recruit, WAVE, reinforcements};
use crate::{Unit, World, captain, combat};

/// Replaces the fallen each frame, and moves on to the next wave every few seconds.
pub(crate) async fn script(co: &Co<World>) {
    loop {
        let end = co.time().now() + WAVE;
        while co.time().now() < end {
            co.next_frame().await;
            co.with(|world, frame| {
                enlist(world, frame, reinforcements(world.strength, world.units.len()))
            });
        }
        co.with(|world, _| world.wave += 1);
    }
}

pub(crate) fn enlist(world: &mut World, frame: &Frame<World>, count: usize) {
    for _ in 0..count {
        let (id, owner) = (world.tally.born, frame.owner());
        world.tally.born += 1;
        let Recruit { hp, speed, x, y, model, camp, first_attack, is_captain } =
            Recruit::roll(world.seed, id, world.wave);
        let unit = world.units.insert(Unit { hp, speed, x, y, id, model, camp, owner });

        let attacks = Timer::every(model.attack_period()).starting_after(first_attack);
        let owned = frame.owned_by(owner);
        owned
            .named("attack")
            .schedule(attacks, move |world, frame| combat::attack(world, frame, unit, model, camp));
        if is_captain {
            owned.named("captain").start(world, async move |co| captain::lead(co, unit, id).await);
        }
    }
}
