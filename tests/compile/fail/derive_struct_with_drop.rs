#![allow(unused)]

#[derive(hitchless::Soa)]
struct File {
    name: String,
}

struct Handle;

impl Drop for File {
    fn drop(&mut self) {}
}

fn main() {}
