//! Closures that are hard to vectorise, each as first written and with the way round the cliff.

use std::hint::black_box;

use bench::{Contest, Table};

use super::contenders::{DT, seeds};
use super::loops::{passes, repeat};
use super::shapes::role::{ours, vec};

const LEN: usize = 20_000;

/// Steps a row, given as references to its fields, with three values from outside the loop.
macro_rules! blown {
    ($hp:expr, $speed:expr, $x:expr, $y:expr, $dt:ident, $wind:ident, $slope:ident) => {
        if $hp > 0 {
            $x += $speed * $dt + $wind;
            $y += $speed * $dt + $slope;
        }
    };
}

/// A body too large for the compiler to inline of its own accord.
macro_rules! steered {
    ($hp:expr, $speed:expr, $x:expr, $y:expr, $dt:ident) => {
        steered!($hp, $speed, $x, $y, $dt, 10.0 -20.0 30.0 -40.0 50.0 -60.0 70.0 -80.0 90.0 -100.0 110.0 -120.0)
    };
    ($hp:expr, $speed:expr, $x:expr, $y:expr, $dt:ident, $($beacon:literal)+) => {{
        $(
            let (east, north) = ($beacon - $x, $beacon * 0.5 - $y);
            let pull = $speed * $dt / (east * east + north * north + 1.0);
            if $hp > 0 {
                $x += east * pull;
                $y += north * pull;
            }
        )+
    }};
}

#[inline(never)]
fn captures_by_reference(rows: &mut ours::Rows, [dt, wind, slope]: &[f32; 3]) {
    rows.0.for_each_mut(|row| blown!(*row.hp, *row.speed, *row.x, *row.y, dt, wind, slope));
}

#[inline(never)]
fn captures_by_value(rows: &mut ours::Rows, &[dt, wind, slope]: &[f32; 3]) {
    rows.0.for_each_mut(move |row| blown!(*row.hp, *row.speed, *row.x, *row.y, dt, wind, slope));
}

#[inline(never)]
fn captures_in_vec(rows: &mut vec::Rows, &[dt, wind, slope]: &[f32; 3]) {
    rows.0.iter_mut().for_each(|row| blown!(row.hp, row.speed, row.x, row.y, dt, wind, slope));
}

#[inline(never)]
fn large(rows: &mut ours::Rows, &[dt, ..]: &[f32; 3]) {
    rows.0.for_each_mut(move |row| steered!(*row.hp, *row.speed, *row.x, *row.y, dt));
}

#[inline(never)]
fn large_and_inlined(rows: &mut ours::Rows, &[dt, ..]: &[f32; 3]) {
    rows.0.for_each_mut(
        #[inline(always)]
        move |row| steered!(*row.hp, *row.speed, *row.x, *row.y, dt),
    );
}

#[inline(never)]
fn large_in_vec(rows: &mut vec::Rows, &[dt, ..]: &[f32; 3]) {
    rows.0.iter_mut().for_each(|row| steered!(row.hp, row.speed, row.x, row.y, dt));
}

type Loop<L> = fn(&mut L, &[f32; 3]);

fn with_weather<L>(pass: Loop<L>) -> impl FnMut(&mut L) -> u64 {
    move |rows| {
        pass(rows, black_box(&[DT, 0.25, -0.5]));
        0
    }
}

pub fn run(table: &mut Table) {
    let cases: [(&str, Loop<ours::Rows>, Loop<vec::Rows>); 4] = [
        ("three captures by reference", captures_by_reference, captures_in_vec),
        ("three captures with move", captures_by_value, captures_in_vec),
        ("a large closure", large, large_in_vec),
        ("a large closure with #[inline(always)]", large_and_inlined, large_in_vec),
    ];
    for (name, ours, theirs) in cases {
        let name = format!("lists/cliff: {name}, 20k (Role)");
        if table.wants(&name) {
            let seeds = seeds(LEN, 10);
            let contest = Contest::ours(repeat(&seeds, with_weather(ours)))
                .peer("Vec", repeat(&seeds, with_weather(theirs)));
            table.add(&name, &contest.run().median(passes(LEN)), None);
        }
    }
}
