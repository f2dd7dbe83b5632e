#![allow(unused)]

use hitchless::script::script;

#[script]
async fn ping(world: &mut u32) {
    pong().await;
}

#[script]
async fn pong(world: &mut u32) {
    ping().await;
}

fn main() {}
