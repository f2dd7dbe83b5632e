//! Ties timers and coroutines to the life of an entity.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use hitchless::runtime::WeakFrame;
use hitchless::{Frame, Owner};

/// Sparse, so that adding it moves none of the entity's other components.
#[derive(Component)]
#[component(storage = "SparseSet", immutable, clone_behavior = Ignore, on_remove = cancel)]
struct EntityOwner(Owner);

fn cancel(world: DeferredWorld, context: HookContext) {
    let owner = world.get::<EntityOwner>(context.entity);
    if let Some((owner, runtime)) = owner.zip(world.get_non_send::<WeakFrame<World>>()) {
        runtime.with(|frame| frame.cancel_owner(owner.0));
    }
}

/// The owner of all that `entity` schedules, or `None` if the entity is gone.
pub(super) fn owner_of(world: &mut World, frame: &Frame<World>, entity: Entity) -> Option<Owner> {
    let mut entity = world.get_entity_mut(entity).ok()?;
    // The game may have cancelled the last one, and the entity lives on.
    let known = entity.get::<EntityOwner>().map(|known| known.0);
    known.filter(|&owner| frame.is_alive(owner)).or_else(|| {
        let owner = frame.owner();
        entity.insert(EntityOwner(owner));
        Some(owner)
    })
}
