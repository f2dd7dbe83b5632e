//! Changes to which rows there are, and to their order. Every round starts from a new list.

use std::hint::black_box;

use bench::{Contest, Scores, Stopwatch, Table};

use super::contenders::{Bulk, Loops, Retain, Seed, Sequence, Shape, seeds};
use super::{case, count};

const LEN: usize = 20_000;
const OPERATIONS: usize = 256;

#[derive(Clone, Copy)]
enum Edit {
    Insert,
    Remove,
    Push,
    SwapRemove,
}

#[derive(Clone, Copy)]
enum Place {
    Head,
    Middle,
    Random,
}

impl Place {
    /// An index for each operation, valid whether the list grows or shrinks.
    fn indices(self) -> Vec<usize> {
        let mut random = fastrand::Rng::with_seed(7);
        let index = |_| match self {
            Self::Head => 0,
            Self::Middle => LEN / 2,
            Self::Random => random.usize(..LEN - OPERATIONS),
        };
        (0..OPERATIONS).map(index).collect()
    }
}

fn one_by_one<L: Sequence>(
    edit: Edit,
    seeds: &[Seed],
    indices: &[usize],
) -> impl FnMut(&mut Stopwatch) -> u64 {
    move |stopwatch| {
        let mut list = L::build(seeds, OPERATIONS);
        // Rows come from a buffer and go to one, so that no `String` is made or freed on the clock.
        let mut outside: Vec<_> = seeds[..OPERATIONS].iter().map(|&seed| L::row(seed)).collect();
        if matches!(edit, Edit::Remove | Edit::SwapRemove) {
            outside.clear();
        }
        let (rows, indices) = (black_box(&mut list), indices.iter().copied());
        stopwatch.time(|| match edit {
            Edit::Insert => {
                indices.zip(outside.drain(..)).for_each(|(at, row)| rows.insert(at, row))
            }
            Edit::Push => outside.drain(..).for_each(|row| rows.push(row)),
            Edit::Remove => outside.extend(indices.map(|at| rows.remove(at))),
            Edit::SwapRemove => outside.extend(indices.map(|at| rows.swap_remove(at))),
        });
        black_box(outside);
        list.checksum()
    }
}

/// The time of one operation.
fn against_all<S: Shape>(edit: Edit, place: Place) -> Scores {
    let (seeds, indices) = (seeds(LEN, 0), place.indices());
    Contest::ours(one_by_one::<S::Ours>(edit, &seeds, &indices))
        .peer(S::Vec::NAME, one_by_one::<S::Vec>(edit, &seeds, &indices))
        .peer(S::SoaRs::NAME, one_by_one::<S::SoaRs>(edit, &seeds, &indices))
        .peer(S::SoaDerive::NAME, one_by_one::<S::SoaDerive>(edit, &seeds, &indices))
        .run()
        .median(OPERATIONS)
}

fn at_once<L: Loops>(seeds: &[Seed], work: impl Fn(&mut L)) -> impl FnMut(&mut Stopwatch) -> u64 {
    move |stopwatch| {
        let mut list = L::build(seeds, 0);
        stopwatch.time(|| work(&mut list));
        list.checksum()
    }
}

fn remove_indices<S: Shape>() -> Scores {
    let seeds = seeds(LEN, 0);
    let mut indices = fastrand::Rng::with_seed(7).choose_multiple(0..LEN, OPERATIONS);
    indices.sort_unstable();
    Contest::ours(at_once(&seeds, |list: &mut S::Ours| list.remove_ascending(&indices)))
        .peer(S::Vec::NAME, at_once(&seeds, |list: &mut S::Vec| list.remove_ascending(&indices)))
        .run()
        .median(1)
}

fn retain<S: Shape>(dead_percent: u32) -> Scores {
    /// Shuffles before each round, or the branch predictor would learn which rows are dead.
    fn round<L: Retain>(seeds: &[Seed]) -> impl FnMut(&mut Stopwatch) -> u64 {
        let (mut seeds, mut random) = (seeds.to_vec(), fastrand::Rng::with_seed(7));
        move |stopwatch| {
            random.shuffle(&mut seeds);
            at_once(&seeds, L::retain_living)(stopwatch)
        }
    }
    let seeds = seeds(LEN, dead_percent);
    Contest::ours(round::<S::Ours>(&seeds))
        .peer(S::Vec::NAME, round::<S::Vec>(&seeds))
        .peer(S::SoaDerive::NAME, round::<S::SoaDerive>(&seeds))
        .run()
        .median(1)
}

fn sort<S: Shape>(len: usize, already_sorted: bool) -> Scores {
    fn round<L: Bulk>(seeds: &[Seed], already_sorted: bool) -> impl FnMut(&mut Stopwatch) -> u64 {
        move |stopwatch| {
            let mut list = L::build(seeds, 0);
            if already_sorted {
                list.sort_by_scattered_x();
            }
            stopwatch.time(|| list.sort_by_scattered_x());
            list.checksum()
        }
    }
    let seeds = seeds(len, 0);
    Contest::ours(round::<S::Ours>(&seeds, already_sorted))
        .peer(S::Vec::NAME, round::<S::Vec>(&seeds, already_sorted))
        .run()
        .median(1)
}

pub fn run<S: Shape>(table: &mut Table) {
    for (place_name, place, target) in [
        ("at the head", Place::Head, 100.0),
        ("in the middle", Place::Middle, 0.9),
        ("at random", Place::Random, 1.8),
    ] {
        for (name, edit) in [("remove", Edit::Remove), ("insert", Edit::Insert)] {
            let name = format!("{name} {place_name}");
            case::<S>(table, &name, target, || against_all::<S>(edit, place));
        }
    }
    for (name, edit) in [("push", Edit::Push), ("swap_remove", Edit::SwapRemove)] {
        let peer = if S::OWNS_MEMORY { S::Vec::NAME } else { S::SoaRs::NAME };
        case::<S>(table, name, 0.9, || against_all::<S>(edit, Place::Random).against(&[peer]));
    }
    case::<S>(table, "remove_indices, 256 rows", 3.0, remove_indices::<S>);
    for (percent, target) in [(1, 0.9), (50, 2.5)] {
        case::<S>(table, &format!("retain, dropping {percent}%"), target, || retain::<S>(percent));
    }
    for (len, target) in [(20_000, 3.0), (500_000, 2.0)] {
        let name = format!("radix_sort_by_key, {}", count(len));
        case::<S>(table, &name, target, || sort::<S>(len, false));
    }
    let name = format!("lists/radix_sort_by_key, already sorted, 20k ({})", S::LABEL);
    if table.wants(&name) {
        table.add(&name, &sort::<S>(LEN, true), None);
    }
}
