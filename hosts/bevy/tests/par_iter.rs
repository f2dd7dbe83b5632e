//! A program of its own, because the subscriber and the thread pools are global.
#![cfg(feature = "trace")]

mod support;

use bevy_app::prelude::*;
use bevy_ecs::batching::BatchingStrategy;
use bevy_ecs::prelude::*;
use bevy_hitchless::ParIterLayer;
use bevy_hitchless::prelude::*;
use tracing_subscriber::prelude::*;

use crate::support::{allocate, blamed, update};

#[derive(Component)]
struct Unit;

fn steer(units: Query<&Unit>) {
    let batches = units.par_iter().batching_strategy(BatchingStrategy::fixed(50));
    batches.for_each(|_| allocate(1, 24));
}

#[test]
fn the_workers_of_a_par_iter_are_charged_to_its_system() {
    tracing_subscriber::registry().with(ParIterLayer::default()).init();
    let mut app = App::new();
    let task_pool_options = TaskPoolOptions::with_num_threads(8);
    app.add_plugins((TaskPoolPlugin { task_pool_options }, WatchPlugin::default()));
    app.world_mut().spawn_batch((0..1000).map(|_| Unit));
    app.update();
    app.add_systems(Update, steer);
    update(&mut app, 2);
    let seen = blamed(&app, "par_iter::");
    assert!(seen.contains(&("steer (par_iter)", 1000, 24_000)), "{seen:?}");
}
