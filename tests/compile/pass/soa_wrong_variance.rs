#![allow(unused)]

use hitchless::Soa;
use hitchless::collections::list::{Cursor, Drain};
use hitchless::collections::{SoaSliceMut, StridedMut};

#[derive(Soa)]
struct Word<'w>(&'w str);

fn slice<'a, 'w>(rows: SoaSliceMut<'a, Word<'w>>) -> SoaSliceMut<'a, Word<'w>> {
    rows
}

fn column<'a, 'w>(words: StridedMut<'a, &'w str>) -> StridedMut<'a, &'w str> {
    words
}

fn cursor<'a, 'w>(words: Cursor<'a, &'w str>) -> Cursor<'a, &'w str> {
    words
}

fn drain<'a, 'w>(words: Drain<'a, &'w str>) -> Drain<'a, &'w str> {
    words
}

fn a_list_is_covariant<'w>(words: hitchless::List<&'static str>) -> hitchless::List<&'w str> {
    words
}

fn main() {}
