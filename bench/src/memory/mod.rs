//! The allocators beside bump allocators, the system's `malloc`, mimalloc and a bare TLSF.

mod churn;
mod contention;
mod peers;
mod scratch;

use std::alloc::Layout;

use bench::Table;

pub fn run(table: &mut Table) {
    scratch::run(table);
    churn::run(table);
    contention::run(table);
}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(size, 8).unwrap()
}
