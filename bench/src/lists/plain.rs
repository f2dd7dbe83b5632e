//! `List` beside `Vec`. A figure is the time for one element.

use std::hint::black_box;

use bench::{Contest, Stopwatch, Table};
use hitchless::List;

use super::contenders::mix;

const LEN: usize = 20_000;
const PASSES: usize = 16;

/// Runs the same source on a full `List` and a full `Vec`. The body gives a checksum.
macro_rules! case {
    ($table:ident, $name:literal, |$list:ident| $body:expr) => {
        if $table.wants($name) {
            let contest = Contest::ours(case!(List<u32>, $list, $body))
                .peer("Vec", case!(Vec<u32>, $list, $body));
            $table.add($name, &contest.run().median(LEN * PASSES), Some(0.9));
        }
    };
    ($List:ty, $list:ident, $body:expr) => {{
        let mut list: $List = (0..LEN as u32).collect();
        move |stopwatch: &mut Stopwatch| {
            let pass = |checksum, _| {
                let $list = black_box(&mut list);
                mix(checksum, u64::from($body))
            };
            let checksum = stopwatch.time(|| (0..PASSES).fold(0, pass));
            list.iter().map(|&value| u64::from(value)).fold(checksum, mix)
        }
    }};
}

pub fn run(table: &mut Table) {
    let mut random = fastrand::Rng::with_seed(7);
    let indices: &[usize] = &Vec::from_iter((0..LEN).map(|_| random.usize(..LEN)));
    case!(table, "lists/List push", |list| {
        list.clear();
        for &index in indices {
            list.push(index as u32);
        }
        list[LEN / 2]
    });
    case!(table, "lists/List index", |list| {
        indices.iter().fold(0_u32, |sum, &index| sum.wrapping_add(list[index]))
    });
    case!(table, "lists/List iterate", |list| {
        list.iter().fold(0_u32, |sum, &value| sum.wrapping_add(value))
    });
}
