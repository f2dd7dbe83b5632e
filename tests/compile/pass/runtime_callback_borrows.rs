use std::time::Duration;

use hitchless::Runtime;

fn main() {
    let runtime = Runtime::<usize>::new();
    let name = String::from("boss");
    runtime.after(Duration::ZERO, move |length, _| *length = name.len());
}
