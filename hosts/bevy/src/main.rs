//! A headless Bevy app whose timers and coroutines act on Bevy's `World`.
#![forbid(unsafe_code)]

use std::time::Duration;

use bevy_app::{App, Startup, Update};
use bevy_ecs::prelude::*;
use hitchless::{Co, Owner, Runtime};

const FRAME: Duration = Duration::from_millis(10);

/// A runtime is not `Send`, so it stays on the main thread. It is absent only while it ticks.
struct Scripts(Option<Runtime<World>>);

impl Scripts {
    fn runtime(&self) -> &Runtime<World> {
        self.0.as_ref().expect("a script uses its own `Frame`")
    }
}

#[derive(Component)]
struct Health(i32);

/// Ends an entity's timers and coroutines with it.
#[derive(Component)]
struct Scripted(Owner);

#[derive(Resource, Default)]
struct Score {
    buried: u32,
    is_over: bool,
}

async fn waves(co: &Co<World>) {
    for size in 1..=3 {
        co.with(|world, frame| {
            for _ in 0..size {
                let owner = frame.owner();
                let enemy = world.spawn((Health(3), Scripted(owner))).id();
                frame.owned_by(owner).named("burn").every(
                    Duration::from_millis(100),
                    move |world, _| {
                        world
                            .get_mut::<Health>(enemy)
                            .expect("the timer ends with its entity")
                            .0 -= 1;
                    },
                );
            }
        });
        let total = size * (size + 1) / 2;
        co.until(|world| world.resource::<Score>().buried == total).await;
        co.wait(Duration::from_millis(500)).await;
    }
    co.with(|world, _| world.resource_mut::<Score>().is_over = true);
}

fn begin(scripts: NonSend<Scripts>) {
    scripts.runtime().named("waves").spawn(waves);
}

/// An exclusive system, because scripts get the whole `World`. A real app passes `Time::delta`.
fn tick_scripts(world: &mut World) {
    let mut runtime = world.non_send_mut::<Scripts>().0.take().expect("it is put back each frame");
    runtime.tick(world, FRAME);
    world.non_send_mut::<Scripts>().0 = Some(runtime);
}

/// An ordinary Bevy system may schedule and cancel too.
fn bury(
    mut commands: Commands,
    units: Query<(Entity, &Health, &Scripted)>,
    scripts: NonSend<Scripts>,
    mut score: ResMut<Score>,
) {
    for (entity, _, scripted) in units.iter().filter(|(_, health, _)| health.0 <= 0) {
        scripts.runtime().cancel_owner(scripted.0);
        commands.entity(entity).despawn();
        score.buried += 1;
    }
}

fn main() {
    let mut app = App::new();
    app.insert_non_send(Scripts(Some(Runtime::new())))
        .init_resource::<Score>()
        .add_systems(Startup, begin)
        .add_systems(Update, (tick_scripts, bury).chain());

    let mut frames = 0;
    while !app.world().resource::<Score>().is_over && frames < 1000 {
        app.update();
        frames += 1;
    }

    let buried = app.world().resource::<Score>().buried;
    println!("{buried} buried in {frames} frames");
    // Each wave burns for 30 frames, is seen to be gone in the next, and is followed by 50 of rest.
    assert_eq!((buried, frames), (6, 1 + 3 * 81));
    assert_eq!(app.world().non_send::<Scripts>().runtime().timer_count(), 0);
}
