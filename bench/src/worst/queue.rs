//! The worst frames of a `TimerQueue`.

use bench::Table;

pub fn run(_: &mut Table) {}
