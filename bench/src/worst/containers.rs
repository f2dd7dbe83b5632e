//! The worst frames of the containers.

use bench::Table;

pub fn run(_: &mut Table) {}
