//! `SoaList` and `List` beside `Vec`, soa-rs, soa_derive and hecs.
//!
//! A case's name ends with its row type: `(Role)`, `(12 columns)` or `(String field)`.

mod contenders;
mod edits;
mod plain;
mod shapes;

use bench::{Scores, Table};
use contenders::Shape;

pub fn run(table: &mut Table) {
    // Nothing else means anything without optimisation.
    if cfg!(debug_assertions) {
        return;
    }
    run_shape::<shapes::role::Shape>(table);
    run_shape::<shapes::wide::Shape>(table);
    run_shape::<shapes::named::Shape>(table);
    plain::run(table);
}

fn run_shape<S: Shape>(table: &mut Table) {
    edits::run::<S>(table);
}

/// Measures and prints a case of one row type, if the table wants it.
fn case<S: Shape>(table: &mut Table, name: &str, target: f64, measure: impl FnOnce() -> Scores) {
    let name = format!("lists/{name} ({})", S::LABEL);
    if !table.wants(&name) {
        return;
    }
    let scores = measure();
    if S::OWNS_MEMORY && scores.peers.iter().any(|(peer, _)| *peer == "Vec") {
        table.add(&name, &scores.against(&["Vec"]), Some(1.0));
    } else {
        table.add(&name, &scores, Some(target));
    }
}

/// `20k` or `2M`.
fn count(rows: usize) -> String {
    match rows {
        ..1_000_000 => format!("{}k", rows / 1000),
        _ => format!("{}M", rows / 1_000_000),
    }
}
