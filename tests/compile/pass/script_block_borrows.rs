#![allow(unused)]

use hitchless::script::{next_frame, script};

#[script]
async fn pick(world: &mut Vec<u32>) {
    let first = {
        next_frame().await;
        0
    };
    world[first] += 1;
}

fn main() {}
