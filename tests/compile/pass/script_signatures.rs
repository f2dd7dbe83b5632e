#![allow(unused)]

use hitchless::script::{Script, script};

#[script]
async fn not_async(world: &mut u32) {}

#[script]
async fn generic(world: &mut u32, value: u8) {}

#[script]
async fn opaque(world: &mut u32, value: u8) {}

#[script]
async fn no_world(world: &mut u32) {}

#[script]
async fn borrowed(world: &mut u32, name: String) {}

#[script]
async fn unnamed(world: &mut u32, place: (u8, u8)) {}

#[script(while *world > 0)]
async fn valued(world: &mut u32) {
    loop {}
}

#[script(while *world > 0)]
async fn option(world: &mut u32) {}

#[script]
async fn fine(world: &mut u32) {}

#[derive(Script)]
enum NoEnum {
    Fine(fine),
}

#[derive(Script)]
enum Empty {
    Fine(fine),
}

fn main() {}
