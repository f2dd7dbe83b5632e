//! Changes to which rows there are, and a search. Every round starts from a new list of 20,000.

use std::collections::VecDeque;
use std::hint::black_box;

use bench::{Contest, Scores, Stopwatch, Table};
use hitchless::{List, SoaList};

use super::case;
use super::contenders::{Rows, SoaDerive, SoaRs};
use super::rows::{Named, Role, Seed, Wide, seeds};

const LEN: usize = 20_000;
const OPERATIONS: usize = 256;

#[derive(Clone, Copy)]
enum Edit {
    Push,
    Insert,
    Remove,
    SwapRemove,
}

fn one_by_one<L: Rows>(edit: Edit) -> impl FnMut(&mut Stopwatch) -> u64 {
    let (seeds, mut random) = (seeds(LEN, 0), fastrand::Rng::with_seed(7));
    // Valid whether the list grows or shrinks.
    let indices = Vec::from_iter((0..OPERATIONS).map(|_| random.usize(..LEN - OPERATIONS)));
    move |stopwatch| {
        let mut list = L::build(&seeds, OPERATIONS);
        let mut outside: Vec<L::Row> =
            seeds[..OPERATIONS].iter().map(|&seed| seed.into()).collect();
        if matches!(edit, Edit::Remove | Edit::SwapRemove) {
            outside.clear();
        }
        let (rows, indices) = (black_box(&mut list), indices.iter().copied());
        stopwatch.time(|| match edit {
            Edit::Push => outside.drain(..).for_each(|row| rows.push(row)),
            Edit::Insert => {
                indices.zip(outside.drain(..)).for_each(|(at, row)| rows.insert(at, row))
            }
            Edit::Remove => outside.extend(indices.map(|at| rows.remove(at))),
            Edit::SwapRemove => outside.extend(indices.map(|at| rows.swap_remove(at))),
        });
        black_box(outside);
        list.checksum()
    }
}

/// The time of one edit, in our list and in each of the others.
macro_rules! edit {
    ($edit:expr, $Row:ty, $($Peer:ty),*) => {
        Contest::ours(one_by_one::<SoaList<$Row>>($edit))
            $(.peer(<$Peer>::NAME, one_by_one::<$Peer>($edit)))*
            .run()
            .median(OPERATIONS)
    };
}

/// Shuffles before each round, or the branch predictor would learn which rows are dead.
fn at_once<L: Rows>(seeds: &[Seed], work: impl Fn(&mut L)) -> impl FnMut(&mut Stopwatch) -> u64 {
    let (mut seeds, mut random) = (seeds.to_vec(), fastrand::Rng::with_seed(7));
    move |stopwatch| {
        random.shuffle(&mut seeds);
        let mut list = L::build(&seeds, 0);
        stopwatch.time(|| work(&mut list));
        list.checksum()
    }
}

/// The time to take a row from one end of a full list and add it at the other, recentring included.
fn queue(is_backwards: bool) -> Scores {
    fn turn<L: Rows>(list: &mut L, is_backwards: bool) {
        for _ in 0..LEN / 2 {
            if is_backwards {
                let row = list.pop().expect("a row");
                list.push_front(row);
            } else {
                let row = list.pop_front();
                list.push(row);
            }
        }
    }
    let seeds = seeds(LEN, 0);
    Contest::ours(at_once(&seeds, |list: &mut SoaList<Role>| turn(list, is_backwards)))
        .peer("VecDeque", at_once(&seeds, |list: &mut VecDeque<Role>| turn(list, is_backwards)))
        .run()
        .median(LEN / 2)
}

macro_rules! retain {
    ($seeds:expr, $Row:ty) => {
        Contest::ours(at_once($seeds, |list: &mut SoaList<$Row>| list.retain(|row| *row.hp > 0)))
            .peer("Vec", at_once($seeds, |list: &mut Vec<$Row>| list.retain(|row| row.hp > 0)))
    };
}

fn retain_roles(dead_percent: u32) -> Scores {
    let seeds = seeds(LEN, dead_percent);
    let peer = at_once(&seeds, |list: &mut SoaDerive| list.retain(|row| *row.hp > 0));
    retain!(&seeds, Role).peer(SoaDerive::NAME, peer).run().median(1)
}

fn remove_indices() -> Scores {
    let seeds = seeds(LEN, 0);
    let mut indices = fastrand::Rng::with_seed(7).choose_multiple(0..LEN, OPERATIONS);
    indices.sort_unstable();
    let by_retain = |list: &mut Vec<Role>| {
        let (mut index, mut doomed) = (0, indices.iter().copied().peekable());
        list.retain(|_| {
            index += 1;
            doomed.next_if_eq(&(index - 1)).is_none()
        });
    };
    Contest::ours(at_once(&seeds, |list: &mut SoaList<Role>| list.remove_indices(&indices)))
        .peer("Vec", at_once(&seeds, by_retain))
        .run()
        .median(1)
}

/// No row has the value, so every row is read.
fn search() -> Scores {
    let rows = SoaList::<Role>::build(&seeds(LEN, 0), 0);
    let structs = Vec::<Role>::build(&seeds(LEN, 0), 0);
    let (column, hp) = (rows.columns().hp, black_box(-1));
    let found = |index: Option<usize>| index.unwrap_or(LEN) as u64;
    Contest::ours(|stopwatch| found(stopwatch.time(|| hitchless::index_of(column, &hp))))
        .peer("a column", |stopwatch| {
            found(stopwatch.time(|| column.iter().position(|&other| other == hp)))
        })
        .peer("Vec", |stopwatch| {
            found(stopwatch.time(|| structs.iter().position(|row| row.hp == hp)))
        })
        .run()
        .median(1)
}

fn push_numbers() -> Scores {
    macro_rules! round {
        ($List:ty) => {{
            let (mut list, seeds) = (<$List>::with_capacity(LEN), seeds(LEN, 0));
            move |stopwatch: &mut Stopwatch| {
                let list = black_box(&mut list);
                list.clear();
                stopwatch.time(|| seeds.iter().for_each(|seed| list.push(seed.hp)));
                list.iter().sum::<i32>() as u64
            }
        }};
    }
    Contest::ours(round!(List<i32>)).peer("Vec", round!(Vec<i32>)).run().median(LEN)
}

pub fn run(table: &mut Table) {
    for (name, edit) in [("push", Edit::Push), ("swap_remove", Edit::SwapRemove)] {
        case(table, name, || edit!(edit, Role, Vec<Role>, SoaRs, SoaDerive));
        case(table, &format!("{name} (12 columns)"), || edit!(edit, Wide, Vec<Wide>));
    }
    case(table, "push (List of numbers)", push_numbers);
    case(table, "remove at the front and push", || queue(false));
    case(table, "pop and insert at the front", || queue(true));
    for (name, edit) in [("insert at random", Edit::Insert), ("remove at random", Edit::Remove)] {
        case(table, name, || edit!(edit, Role, VecDeque<Role>, Vec<Role>, SoaRs, SoaDerive));
    }
    case(table, "remove_indices, 256 rows", remove_indices);
    for percent in [1, 50] {
        case(table, &format!("retain, dropping {percent}%"), || retain_roles(percent));
    }
    case(table, "retain, dropping 50% (String field)", || {
        retain!(&seeds(LEN, 50), Named).run().median(1)
    });
    case(table, "index_of, a value that no row has", search);
}
