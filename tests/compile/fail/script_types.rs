#![allow(unused)]

use std::time::Duration;

use hitchless::script::{Scripts, next_frame, script, wait};

async fn download() {}

#[script]
async fn foreign(world: &mut u32) {
    download().await;
}

#[script]
async fn elsewhere(world: &mut String) {}

#[script]
async fn other_world(world: &mut u32) {
    elsewhere().await;
}

macro_rules! skip {
    () => {
        continue
    };
}

#[script]
async fn hidden_jump(world: &mut u32) {
    loop {
        next_frame().await;
        skip!();
    }
}

#[script]
async fn falls_through(world: &mut Option<u32>) {
    let Some(_) = *world else {
        next_frame().await;
    };
}

fn main() {}
