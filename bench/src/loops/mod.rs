//! `for_each_mut` beside a `Vec` of structs.

use bench::Table;

pub fn run(_: &mut Table) {}
