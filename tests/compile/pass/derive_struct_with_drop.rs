#![allow(unused)]

#[derive(hitchless::Soa)]
struct File {
    name: String,
}

struct Handle;

impl Drop for Handle {
    fn drop(&mut self) {}
}

fn main() {}
