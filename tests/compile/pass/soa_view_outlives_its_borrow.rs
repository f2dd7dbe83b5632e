#![allow(unused)]

use hitchless::{Soa, SoaList};

#[derive(Soa)]
struct Unit {
    hp: i32,
    #[soa(cold)]
    id: u32,
}

fn row_across_a_removal(units: &mut SoaList<Unit>) -> i32 {
    let hp = &{ *units.row(0).hp };
    units.remove(0);
    *hp
}

fn cold_column_across_a_push(units: &mut SoaList<Unit>) -> u32 {
    let ids = units.columns().id.to_vec();
    units.push(Unit { hp: 1, id: 1 });
    ids[0]
}

fn iterator_past_its_list(units: SoaList<Unit>) -> usize {
    let rows = 0..units.len();
    drop(units);
    rows.count()
}

fn lent_field_kept(units: &mut SoaList<Unit>) {
    let mut kept = Vec::new();
    units.for_each_mut(|unit| kept.push(*unit.hp));
}

fn cursor_row_across_its_removal(units: &mut SoaList<Unit>) -> i32 {
    let mut cursor = units.cursor();
    let hp = &{ *cursor.next().unwrap().hp };
    cursor.remove();
    *hp
}

fn swapped_views(units: &mut SoaList<Unit>) {
    let (mut outer, mut _other) = (units.as_mut_slice(), SoaList::<Unit>::new());
    outer.reverse();
    drop(_other);
    outer.reverse();
}

fn main() {}
