#![allow(unused)]

use hitchless::script::{next_frame, script};

#[script]
async fn pick(world: &mut Vec<u32>) {
    let first = {
        next_frame().await;
        &mut world[0]
    };
    *first += 1;
}

fn main() {}
