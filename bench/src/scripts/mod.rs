//! Saved scripts beside coroutines.

use bench::Table;

pub fn run(_: &mut Table) {}
