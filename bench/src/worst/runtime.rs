//! The worst frames of a runtime.

use bench::Table;

pub fn run(_: &mut Table) {}
