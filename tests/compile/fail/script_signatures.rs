#![allow(unused)]

use hitchless::script::{Script, script};

#[script]
fn not_async(world: &mut u32) {}

#[script]
async fn generic<T>(world: &mut u32, value: T) {}

#[script]
async fn opaque(world: &mut u32, value: impl Copy) {}

#[script]
async fn no_world(world: &u32) {}

#[script]
async fn borrowed(world: &mut u32, name: &str) {}

#[script]
async fn unnamed(world: &mut u32, (x, y): (u8, u8)) {}

#[script(while *world > 0)]
async fn valued(world: &mut u32) -> u32 {
    loop {}
}

#[script(if *world > 0)]
async fn option(world: &mut u32) {}

#[script]
async fn fine(world: &mut u32) {}

#[derive(Script)]
struct NoEnum(fine);

#[derive(Script)]
enum Empty {
    Fine,
}

fn main() {}
