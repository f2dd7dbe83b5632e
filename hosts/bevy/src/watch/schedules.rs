//! Finds the systems that are not yet watched, and wraps them where they are.
//!
//! A system can be reached only while its schedule is not built. A search before each frame, and
//! after each system that changed `Schedules`, finds nearly all. A build pass catches the others.

use std::any::{TypeId, type_name_of_val};
use std::sync::LazyLock;

use bevy_app::{FixedMain, Main};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::graph::DiGraph;
use bevy_ecs::schedule::{
    FlattenedDependencies, InternedScheduleLabel, InternedSystemSet, NodeId, ScheduleBuildError,
    ScheduleBuildPass, ScheduleGraph, ScheduleLabel, SystemKey, SystemSetKey, SystemWithAccess,
    Systems,
};
use bevy_ecs::system::ScheduleSystem;
use bevy_platform::hash::FixedHasher;
use hitchless::watch::{FrameWatch, allow_allocations};
use indexmap::IndexSet;

use super::watched::{self, Watched};

/// Marks a schedule that has the build pass. Adding it also has the schedule built again.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct HasWatchPass;

// Interning takes a lock and a look-up, which each frame would repeat for every schedule.
static HAS_WATCH_PASS: LazyLock<InternedSystemSet> =
    LazyLock::new(|| allow_allocations(|| HasWatchPass.intern()));
static MAIN: LazyLock<InternedScheduleLabel> = LazyLock::new(|| Main.intern());

pub(super) fn watch_new_systems(world: &mut World) {
    let next = |world: &World| {
        let mut schedules = world.get_resource::<Schedules>()?.iter().map(|(_, schedule)| schedule);
        schedules.find(|schedule| needs_work(schedule)).map(Schedule::label)
    };
    while let Some(label) = next(world).filter(|_| world.contains_non_send::<FrameWatch>()) {
        allow_allocations(|| {
            world.schedule_scope(label, |world, schedule| {
                if !has_pass(schedule) {
                    schedule.add_build_pass(WatchPass).configure_sets(HasWatchPass);
                }
                wrap_all(&mut schedule.graph_mut().systems, world);
            });
        });
    }
}

/// It errs towards yes, since it serves only to point out a slip in a name.
pub(super) fn has_system_in(schedules: &Schedules, module: &str) -> bool {
    schedules.iter().any(|(_, schedule)| {
        let built = schedule.systems().into_iter().flatten().map(|(_, system)| system);
        let unbuilt = schedule.graph().systems.iter().map(|(_, system, _)| system);
        built.chain(unbuilt).any(|system| system.name().contains(module))
    })
}

fn has_pass(schedule: &Schedule) -> bool {
    schedule.graph().system_sets.contains(*HAS_WATCH_PASS)
}

fn needs_work(schedule: &Schedule) -> bool {
    // `Main` begins and ends the frame, and no source may be open across that.
    schedule.label() != *MAIN
        && (!has_pass(schedule)
            || schedule.is_changed() && unwatched(&schedule.graph().systems).next().is_some())
}

fn unwatched(systems: &Systems) -> impl Iterator<Item = SystemKey> {
    systems.iter().filter(|(_, system, _)| wants_watching(system)).map(|(key, ..)| key)
}

fn wants_watching(system: &ScheduleSystem) -> bool {
    // These only wait for other systems, and would take the blame for a slow one.
    let runners = [
        type_name_of_val(&FixedMain::run_fixed_main),
        type_name_of_val(&bevy_time::run_fixed_main_schedule),
    ];
    !watched::is_watched(system)
        && system.system_type() != TypeId::of::<ApplyDeferred>()
        && !runners.contains(&&*system.name())
}

fn wrap_all(systems: &mut Systems, world: &mut World) {
    for key in unwatched(systems).collect::<Vec<_>>() {
        let (Some(slot), Some(watch)) = (systems.get_mut(key), world.get_non_send::<FrameWatch>())
        else {
            continue;
        };
        let system = std::mem::replace(slot, SystemWithAccess::new(Box::new(ApplyDeferred)));
        let has_access = !system.access().is_none();
        let watched = Box::new(Watched::new(system, watch, watch_new_systems));
        if has_access {
            // The executor trusts the access in the slot, which only `Systems::initialize` can set.
            let mut scratch = Systems::default();
            let key = scratch.insert(watched, Vec::new());
            scratch.initialize(world);
            std::mem::swap(slot, scratch.get_mut(key).expect("it was just inserted"));
        } else {
            *slot = SystemWithAccess::new(watched);
        }
    }
}

#[derive(Debug)]
struct WatchPass;

impl ScheduleBuildPass for WatchPass {
    type EdgeOptions = ();

    fn add_dependency(&mut self, _from: NodeId, _to: NodeId, _options: Option<&()>) {}

    fn collapse_set(
        &mut self,
        _set: SystemSetKey,
        _systems: &IndexSet<SystemKey, FixedHasher>,
        _dependencies: &DiGraph<NodeId>,
    ) -> impl Iterator<Item = (NodeId, NodeId)> {
        std::iter::empty()
    }

    fn build(
        &mut self,
        world: &mut World,
        graph: &mut ScheduleGraph,
        _dependencies: FlattenedDependencies<'_>,
    ) -> Result<(), ScheduleBuildError> {
        allow_allocations(|| wrap_all(&mut graph.systems, world));
        Ok(())
    }
}
