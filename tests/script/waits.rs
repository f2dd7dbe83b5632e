//! Tweens, timeouts and waiting for another script.

use hitchless::script::{Script, ScriptId, finished, script, timeout, tween, until, wait};

use crate::{Stage, ms};

type World = Stage<Any>;

#[derive(Script)]
enum Any {
    Fade(fade),
    Patient(patient),
    Steps(steps),
    Hurried(hurried),
    Nested(nested),
    Follower(follower),
}

#[script]
async fn fade(world: &mut World, duration: u64) {
    let mut calls: u32 = 0;
    tween(ms(duration), |t| {
        calls += 1;
        world.note((100.0 * t) as u32);
    })
    .await;
    world.note(calls);
}

#[test]
fn a_tween_runs_from_0_to_exactly_1_and_stands_still_in_a_pause() {
    assert_eq!(World::with(fade(0)).run(2), [(10, 100), (10, 1)]);

    let mut world = World::with(fade(40));
    assert_eq!(world.run(2), [(10, 0), (20, 50)]);
    world.scripts.pause(world.ids[0]);
    world.run(10);
    world.scripts.resume(world.ids[0]);
    assert_eq!(world.run(5), [(130, 75), (140, 100), (140, 4)]);
}

#[script]
async fn patient(world: &mut World) {
    let came = timeout(ms(30), until(world.flag)).await;
    world.note(came.is_some().into());
}

#[test]
fn a_condition_wins_in_the_tick_in_which_time_runs_out() {
    assert_eq!(World::with(patient()).run(9), [(30, 0)]);

    let mut world = World::with(patient());
    world.run(2);
    world.flag = true;
    assert_eq!(world.run(9), [(30, 1)]);
}

#[script]
async fn steps(world: &mut World) -> u32 {
    for step in 1..=2_u32 {
        wait(ms(20)).await;
        world.note(step);
    }
    7
}

#[script]
async fn hurried(world: &mut World, limit: u64) -> u32 {
    let result = timeout(ms(limit), steps()).await;
    world.note(result.unwrap_or(0));
    wait(ms(15)).await;
    world.note(9);
    5
}

#[test]
fn a_timeout_cuts_a_sub_script_short_at_its_exact_deadline() {
    assert_eq!(World::with(hurried(40)).run(9), [(20, 1), (40, 2), (40, 7), (60, 9)]);
    assert_eq!(World::with(hurried(35)).run(9), [(20, 1), (40, 0), (50, 9)]);
    assert_eq!(World::with(hurried(20)).run(9), [(20, 1), (20, 0), (40, 9)]);
    assert_eq!(World::with(hurried(0)).run(9), [(10, 0), (20, 9)]);
}

#[script]
async fn nested(world: &mut World, limit: u64) {
    let result = timeout(ms(limit), hurried(35)).await;
    world.note(result.unwrap_or(100));
}

#[test]
fn timeouts_nest() {
    assert_eq!(World::with(nested(30)).run(9), [(20, 1), (30, 100)]);
    assert_eq!(World::with(nested(50)).run(9), [(20, 1), (40, 0), (50, 9), (50, 5)]);
}

#[script]
async fn follower(world: &mut World, leader: ScriptId) {
    let early = timeout(ms(20), finished(leader)).await;
    world.note(10 + u32::from(early.is_some()));
    finished(leader).await;
    world.note(12);
}

#[test]
fn a_script_can_wait_for_another_to_end_or_be_stopped() {
    let mut world = World::with(steps());
    world.start(follower(world.ids[0]));
    assert_eq!(world.run(9), [(20, 10), (20, 1), (40, 2), (50, 12)]);

    let mut world = World::with(steps());
    world.start(follower(world.ids[0]));
    world.scripts.stop(world.ids[0]);
    assert_eq!(world.run(9), [(20, 11), (30, 12)]);
}
