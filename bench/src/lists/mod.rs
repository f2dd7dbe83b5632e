//! Edits and sorts of `SoaList` and `List`, beside `Vec`, `VecDeque`, soa-rs and soa_derive.
//!
//! A case's name ends with its row type, unless that is the `Role` of seven fields.

mod contenders;
mod edits;
mod rows;
mod sorts;

use bench::{Scores, Table};

pub fn run(table: &mut Table) {
    edits::run(table);
    sorts::run(table);
}

/// Measures and prints a case, if the table wants it.
fn case(table: &mut Table, name: &str, measure: impl FnOnce() -> Scores) {
    let name = format!("lists/{name}");
    if table.wants(&name) {
        table.add_row(&name, &measure());
    }
}
