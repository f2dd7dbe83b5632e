#![allow(unused)]

use std::time::Duration;

use hitchless::script::{next_frame, script, timeout, tween, until, wait};

#[script]
async fn one(world: &mut u32) -> u32 {
    1
}

#[script]
async fn in_expression(world: &mut u32) {
    *world = one().await;
    let count = one().await;
    if count > 0 {}
    one().await;
}

#[script]
async fn in_closure(world: &mut u32) {
    for _ in 0..3_u8 {
        next_frame().await;
    }
}

#[script]
async fn ranges(world: &mut Vec<u32>) {
    for _ in 0..3_u32 {
        next_frame().await;
    }
    for _ in 0..world.len() as usize {
        next_frame().await;
    }
}

#[script]
async fn question(world: &mut Vec<u32>) -> Option<u32> {
    let Some(last) = world.pop() else { return None };
    Some(last)
}

#[script]
async fn again(world: &mut u32) {
    one().await;
}

#[script]
async fn no_call(world: &mut u32) {
    next_frame().await;
}

#[script]
async fn moved(world: &mut f32) {
    tween(Duration::MAX, |t| *world = t).await;
    timeout(Duration::MAX, until(false)).await;
}

#[script]
async fn conditional(world: &mut u32) {
    if cfg!(all()) {
        next_frame().await;
    }
}

fn main() {}
