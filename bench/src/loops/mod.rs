//! Loops over every row. A figure is the time of one pass.

mod closures;
mod libraries;
mod peers;
mod rows;
mod unoptimised;

use bench::Table;

pub fn run(table: &mut Table) {
    // Nothing else means anything without optimisation.
    if cfg!(debug_assertions) {
        return unoptimised::run(table);
    }
    libraries::run(table);
    closures::run(table);
}
