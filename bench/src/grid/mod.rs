//! `Grid` beside kiddo, rstar, flat_spatial and a hand-written grid.

use bench::Table;

pub fn run(_: &mut Table) {}
