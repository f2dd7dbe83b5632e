#![deny(unused_must_use)]

use std::time::Duration;

use hitchless::Runtime;

fn main() {
    Runtime::<()>::new().spawn(async |co| {
        co.next_frame();
        co.tween(Duration::ZERO, |_, _| {});
    });
}
