//! The slowest calls after churn, each beside a yardstick.

mod containers;
mod queue;
mod runtime;

use bench::Table;

pub fn run(table: &mut Table) {
    runtime::run(table);
    queue::run(table);
    containers::run(table);
}
