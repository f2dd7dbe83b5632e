#![allow(unused)]

use hitchless::script::{next_frame, script};

#[script]
async fn forgetful(world: &mut u32) {
    next_frame().await;
    if *world > 0 {
        volley().await;
    }
}

#[script]
async fn volley(world: &mut u32) {}

fn main() {}
