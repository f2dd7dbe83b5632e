//! 10,000 entities that each wait, in whole frames of a headless app on one thread.

use std::ops::Range;
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_defer::{AsyncCommandsExtension, AsyncPlugin, AsyncWorld};
use bevy_diagnostic::FrameCountPlugin;
use bevy_ecs::prelude::*;
use bevy_hitchless::hitchless::time::Deadline;
use bevy_hitchless::prelude::*;
use bevy_time::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};

use crate::race::{race, use_one_thread};

const ENTITIES: u32 = 10_000;
/// Exact in the `f32` seconds that some contenders use.
const DT: Duration = Duration::from_micros(15_625);

#[derive(Component)]
struct Hits(u32);

#[derive(Component)]
struct Countdown(Timer);

/// When it is next due, and its period.
#[derive(Component)]
struct Cooldown(Deadline, Duration);

#[derive(Resource, Default)]
struct Spawned(u32);

#[derive(Clone, Copy, PartialEq)]
enum Job {
    /// Each entity is hit again and again.
    Repeat,
    /// Each entity is despawned when its time is up, and replaced.
    Expire,
}

#[derive(Clone, Copy, PartialEq)]
enum Contender {
    Timer,
    Coroutine,
    DeadlineComponent,
    TimerComponent,
    Delayed,
    BevyDefer,
}

impl Contender {
    const ALL: [(Self, &str); 6] = [
        (Self::Timer, "our timer"),
        (Self::Coroutine, "our coroutine"),
        (Self::DeadlineComponent, "our `Deadline` in a component"),
        (Self::TimerComponent, "`Timer` component"),
        (Self::Delayed, "`commands.delayed()`"),
        (Self::BevyDefer, "bevy_defer"),
    ];

    fn spawn(self, commands: &mut Commands, job: Job, now: Duration, wait: Duration) {
        if self == Self::DeadlineComponent {
            commands.spawn((Hits(0), Cooldown(Deadline::at(now + wait), wait)));
            return;
        }
        if self == Self::TimerComponent {
            commands.spawn((Hits(0), Countdown(Timer::new(wait, TimerMode::Repeating))));
            return;
        }
        let mut spawned = commands.spawn(Hits(0));
        let id = spawned.id();
        match (self, job) {
            (Self::Timer, Job::Repeat) => _ = spawned.every(wait, |world, _, id| hit(world, id)),
            (Self::Timer, Job::Expire) => {
                _ = spawned.after(wait, |world, _, id| _ = world.despawn(id))
            }
            (Self::Coroutine, Job::Repeat) => {
                _ = spawned.coroutine(async move |co, id| {
                    loop {
                        co.wait(wait).await;
                        co.with(|world, _| hit(world, id));
                    }
                })
            }
            (Self::Coroutine, Job::Expire) => {
                _ = spawned.coroutine(async move |co, id| {
                    co.wait(wait).await;
                    co.with(|world, _| world.despawn(id));
                })
            }
            (Self::Delayed, Job::Repeat) => hit_later(commands, id, wait),
            (Self::Delayed, Job::Expire) => commands.delayed().duration(wait).entity(id).despawn(),
            (Self::BevyDefer, Job::Repeat) => {
                _ = commands.spawn_task(move || async move {
                    loop {
                        AsyncWorld.sleep(wait).await;
                        AsyncWorld.entity(id).component::<Hits>().get_mut(|hits| hits.0 += 1)?;
                    }
                })
            }
            (Self::BevyDefer, Job::Expire) => {
                _ = commands.spawn_task(move || async move {
                    AsyncWorld.sleep(wait).await;
                    AsyncWorld.entity(id).despawn();
                    Ok(())
                })
            }
            (Self::DeadlineComponent | Self::TimerComponent, _) => {
                unreachable!("it was spawned above")
            }
        }
    }
}

fn hit(world: &mut World, entity: Entity) {
    world.get_mut::<Hits>(entity).expect("it lives").0 += 1;
}

fn hit_later(commands: &mut Commands, entity: Entity, wait: Duration) {
    commands.delayed().duration(wait).queue(move |world: &mut World| {
        hit(world, entity);
        hit_later(&mut world.commands(), entity, wait);
    });
}

fn hit_when_due(mut units: Query<(&mut Countdown, &mut Hits)>, time: Res<Time>) {
    for (mut countdown, mut hits) in &mut units {
        if countdown.0.tick(time.delta()).just_finished() {
            hits.0 += 1;
        }
    }
}

fn despawn_when_due(
    mut commands: Commands,
    mut units: Query<(Entity, &mut Countdown)>,
    time: Res<Time>,
) {
    for (entity, mut countdown) in &mut units {
        if countdown.0.tick(time.delta()).just_finished() {
            commands.entity(entity).despawn();
        }
    }
}

fn hit_at_deadline(mut units: Query<(&mut Cooldown, &mut Hits)>, time: Res<Time>) {
    let now = time.elapsed();
    for (mut cooldown, mut hits) in &mut units {
        if cooldown.0.is_due(now) {
            cooldown.0 = Deadline::at(now + cooldown.1);
            hits.0 += 1;
        }
    }
}

fn despawn_at_deadline(mut commands: Commands, units: Query<(Entity, &Cooldown)>, time: Res<Time>) {
    let now = time.elapsed();
    for (entity, _) in units.iter().filter(|(_, cooldown)| cooldown.0.is_due(now)) {
        commands.entity(entity).despawn();
    }
}

fn app(contender: Contender, job: Job, frames: Range<u32>) -> App {
    let refill = move |mut commands: Commands,
                       units: Query<&Hits>,
                       time: Res<Time>,
                       mut spawned: ResMut<Spawned>| {
        for _ in units.iter().len() as u32..ENTITIES {
            spawned.0 += 1;
            let wait = frames.start + spawned.0.wrapping_mul(7919) % (frames.end - frames.start);
            contender.spawn(&mut commands, job, time.elapsed(), DT * wait);
        }
    };
    let mut app = App::new();
    app.add_plugins(TimePlugin).insert_resource(TimeUpdateStrategy::ManualDuration(DT));
    app.init_resource::<Spawned>().add_systems(Last, refill);
    match (contender, job) {
        (Contender::Timer | Contender::Coroutine, _) => app.add_plugins(RuntimePlugin::default()),
        (Contender::DeadlineComponent, Job::Repeat) => app.add_systems(Update, hit_at_deadline),
        (Contender::DeadlineComponent, Job::Expire) => app.add_systems(Update, despawn_at_deadline),
        (Contender::TimerComponent, Job::Repeat) => app.add_systems(Update, hit_when_due),
        (Contender::TimerComponent, Job::Expire) => app.add_systems(Update, despawn_when_due),
        (Contender::Delayed, _) => &mut app,
        (Contender::BevyDefer, _) => {
            app.add_plugins((FrameCountPlugin, AsyncPlugin::default_settings()))
        }
    };
    use_one_thread(&mut app);
    app
}

/// How many waits have ended.
fn work_done(app: &mut App) -> f64 {
    let world = app.world_mut();
    let hits: u32 = world.query::<&Hits>().iter(world).map(|hits| hits.0).sum();
    f64::from(hits + world.resource::<Spawned>().0 - ENTITIES)
}

pub fn run() {
    let names = Contender::ALL.map(|(_, name)| name).join(" | ");
    println!("\n| {ENTITIES} entities: a frame, and its allocations | {names} |");
    println!("|---|---|---|---|---|---|---|");
    for (case, job, frames) in [
        ("each acts every 1 to 5 s", Job::Repeat, 64..320),
        ("each acts every 0.25 to 1 s", Job::Repeat, 16..64),
        ("each acts every 0.06 to 0.25 s", Job::Repeat, 4..16),
        ("each lives 1 to 5 s and is replaced", Job::Expire, 64..320),
        ("each lives 0.25 to 1 s and is replaced", Job::Expire, 16..64),
    ] {
        let mut apps = Contender::ALL.map(|(contender, _)| app(contender, job, frames.clone()));
        let scores = race(&mut apps, frames.end * 3, 21, 16);
        let done = apps.each_mut().map(work_done);
        // A peer may start a wait one frame late.
        let fewest = done[0] * f64::from(frames.start) / f64::from(frames.start + 1);
        assert!(done.iter().all(|&it| (fewest..=done[0] * 1.01).contains(&it)), "{case}: {done:?}");
        let cells = scores.iter().map(|it| format!("{:.1} µs, {:.0}", it.micros, it.allocations));
        println!("| {case} | {} |", cells.collect::<Vec<_>>().join(" | "));
    }
}
