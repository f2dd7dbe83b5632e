//! The cases of `cargo run -p bench loops/`, without `--release`.

use bench::Table;

use super::rows::{Unit, Wide, against_vec};

macro_rules! case {
    ($table:ident, $name:literal, $Row:ty) => {
        against_vec::<$Row>(
            $table,
            $name,
            |rows, dt| {
                rows.for_each_mut(|row| {
                    if *row.hp > 0 {
                        *row.x += *row.speed * dt;
                        *row.y += *row.speed * dt;
                    }
                });
            },
            |rows, dt| {
                rows.iter_mut().for_each(|row| {
                    if row.hp > 0 {
                        row.x += row.speed * dt;
                        row.y += row.speed * dt;
                    }
                });
            },
        )
    };
}

pub fn run(table: &mut Table) {
    case!(table, "unoptimised: 7 fields", Unit);
    case!(table, "unoptimised: 20 fields", Wide);
}
