#![allow(dead_code)]

use hitchless::NativeArray;
use hitchless::memory::Persistent;

fn array_outlives_its_allocator(memory: Persistent) {
    let array = NativeArray::filled_in(4, 1, memory.handle());
    drop(memory);
    drop(array);
}

fn elements_outlive_what_they_borrow<'a>(
    array: NativeArray<&'a str>,
) -> NativeArray<&'a str> {
    array
}

fn main() {}
