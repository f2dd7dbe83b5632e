//! `SoaMap` beside hashbrown, and `SoaSlots` beside slotmap's `DenseSlotMap`.
//!
//! A figure is the time for one key, or for one row of a loop.

mod contenders;

use std::hint::black_box;

use bench::{Contest, Stopwatch, Table};
use contenders::{Keyed, Role};
use hitchless::{SoaMap, SoaSlots};
use slotmap::{DefaultKey, DenseSlotMap};

/// Too many for the branch predictor to learn.
const OPERATIONS: usize = 100_000;

#[derive(Clone, Copy)]
enum Work {
    Read,
    Write,
    Miss,
    Churn,
    Loop,
}

/// A container that has seen a row replaced for each that it holds, so its rows are in no order.
struct Worn<C: Keyed> {
    rows: C,
    live: Vec<C::Key>,
    stale: Vec<C::Key>,
    next_id: u32,
}

impl<C: Keyed> Worn<C> {
    fn new(len: usize) -> Self {
        let mut rows = C::with_capacity(len);
        let live = (0..len as u32).map(|id| rows.insert(Role::new(id))).collect();
        let mut worn = Self { rows, live, stale: Vec::new(), next_id: len as u32 };
        let mut random = fastrand::Rng::with_seed(1);
        for at in (0..len).map(|_| random.usize(..len)) {
            worn.stale.push(worn.live[at]);
            worn.replace(at);
        }
        worn
    }

    #[inline(always)]
    fn replace(&mut self, at: usize) -> i32 {
        let removed = self.rows.remove(self.live[at]).expect("a live key");
        self.live[at] = self.rows.insert(Role::new(self.next_id));
        self.next_id += 1;
        black_box(removed).hp
    }

    #[inline(never)]
    fn churn(&mut self, places: &[usize]) -> i64 {
        places.iter().map(|&at| i64::from(self.replace(at))).sum()
    }

    fn pass(&mut self, work: Work, places: &[usize], keys: &[C::Key]) -> i64 {
        match work {
            Work::Read | Work::Miss => read(&self.rows, keys),
            Work::Write => write(&mut self.rows, keys),
            Work::Churn => self.churn(places),
            Work::Loop => {
                (0..loops(self.live.len())).map(|_| self.rows.damage_all()).count() as i64
            }
        }
    }
}

#[inline(never)]
fn read<C: Keyed>(rows: &C, keys: &[C::Key]) -> i64 {
    keys.iter().map(|&key| rows.hp(key).map_or(-1, i64::from)).sum()
}

#[inline(never)]
fn write<C: Keyed>(rows: &mut C, keys: &[C::Key]) -> i64 {
    keys.iter().map(|&key| i64::from(rows.damage(key))).sum()
}

fn loops(len: usize) -> usize {
    OPERATIONS.div_ceil(len)
}

fn round<C: Keyed>(work: Work, len: usize) -> impl FnMut(&mut Stopwatch) -> u64 {
    let mut worn = Worn::<C>::new(len);
    let mut random = fastrand::Rng::with_seed(2);
    move |stopwatch| {
        let places = Vec::from_iter((0..OPERATIONS).map(|_| random.usize(..len)));
        let known = if matches!(work, Work::Miss) { &worn.stale } else { &worn.live };
        let keys = Vec::from_iter(places.iter().map(|&at| known[at]));
        // The first pass brings back what the other contender evicted.
        worn.pass(work, &places, &keys);
        let result = stopwatch.time(|| worn.pass(work, &places, &keys));
        (result as u64).wrapping_mul(31).wrapping_add(worn.rows.total_hp() as u64)
    }
}

fn run_pair<Ours: Keyed, Peer: Keyed>(table: &mut Table, churn_target: Option<f64>) {
    for (name, work, target) in [
        ("get", Work::Read, Some(0.9)),
        ("get_mut", Work::Write, Some(0.9)),
        ("get an absent key", Work::Miss, Some(0.9)),
        ("remove and insert", Work::Churn, churn_target),
        ("loop hp -= 1", Work::Loop, churn_target),
    ] {
        for len in [20_000, 500_000] {
            let name = format!("keyed/{} {name}, {}k", Ours::NAME, len / 1000);
            if table.wants(&name) {
                let contest = Contest::ours(round::<Ours>(work, len))
                    .peer(Peer::NAME, round::<Peer>(work, len));
                let count = if matches!(work, Work::Loop) { loops(len) * len } else { OPERATIONS };
                table.add(&name, &contest.run().median(count), target);
            }
        }
    }
}

pub fn run(table: &mut Table) {
    run_pair::<SoaMap<u64, Role>, hashbrown::HashMap<u64, Role>>(table, None);
    run_pair::<SoaSlots<Role>, DenseSlotMap<DefaultKey, Role>>(table, Some(0.9));
}
