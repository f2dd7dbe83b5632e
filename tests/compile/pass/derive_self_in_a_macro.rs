#![allow(dead_code)]

use hitchless::Soa;

// `Self` would be the struct in one place, and a view in another.
macro_rules! cell {
    () => {
        <Row as Pick>::Cell
    };
}

trait Pick {
    type Cell;
}

#[derive(Soa)]
#[soa(named_views)]
struct Row {
    cell: cell!(),
}

macro_rules! pick {
    ($($Row:ty => $Cell:ty),*) => {
        $(impl Pick for $Row { type Cell = $Cell; })*
    };
}

pick!(Row => usize, RowRef<'_> => usize, RowMut<'_> => usize);
pick!(RowColumns<'_> => &'static u8, RowColumnsMut<'_> => &'static u8);

fn main() {}
