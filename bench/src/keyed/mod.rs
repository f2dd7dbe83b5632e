//! `SoaMap` beside hashbrown, and `SoaSlots` beside slotmap's `SlotMap` and `DenseSlotMap`.
//!
//! A figure is the time for one key, or for one row of a loop.

mod contenders;

use std::hint::black_box;

use bench::{Contest, Stopwatch, Table};
use contenders::{Keyed, Role};
use hitchless::{SoaMap, SoaSlots};
use slotmap::{DefaultKey, DenseSlotMap, SlotMap};

/// Too many for the branch predictor to learn.
const OPERATIONS: usize = 100_000;

#[derive(Clone, Copy)]
enum Work {
    ReadOne,
    ReadFive,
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
            Work::ReadOne | Work::Miss => read(&self.rows, keys, C::hp),
            Work::ReadFive => read(&self.rows, keys, C::threat),
            Work::Churn => self.churn(places),
            Work::Loop => {
                (0..loops(self.live.len())).map(|_| self.rows.damage_all()).count() as i64
            }
        }
    }
}

#[inline(never)]
fn read<C: Keyed>(rows: &C, keys: &[C::Key], get: impl Fn(&C, C::Key) -> Option<i32>) -> i64 {
    keys.iter().map(|&key| get(rows, key).map_or(-1, i64::from)).sum()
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

fn maps(work: Work, len: usize) -> Contest<'static> {
    type Peer = hashbrown::HashMap<u64, Role>;
    Contest::ours(round::<SoaMap<u64, Role>>(work, len)).peer(Peer::NAME, round::<Peer>(work, len))
}

fn slots(work: Work, len: usize) -> Contest<'static> {
    type Sparse = SlotMap<DefaultKey, Role>;
    type Dense = DenseSlotMap<DefaultKey, Role>;
    Contest::ours(round::<SoaSlots<Role>>(work, len))
        .peer(Sparse::NAME, round::<Sparse>(work, len))
        .peer(Dense::NAME, round::<Dense>(work, len))
}

fn run_container<Ours: Keyed>(table: &mut Table, contest: fn(Work, usize) -> Contest<'static>) {
    const BOTH: &[usize] = &[20_000, 500_000];
    for (name, work, lens) in [
        ("look up one field", Work::ReadOne, BOTH),
        ("look up five fields", Work::ReadFive, BOTH),
        ("look up a row that has gone", Work::Miss, &BOTH[..1]),
        ("remove and insert", Work::Churn, BOTH),
        ("loop hp -= 1", Work::Loop, &BOTH[..1]),
    ] {
        for &len in lens {
            let name = format!("keyed/{}: {name}, {}k", Ours::NAME, len / 1000);
            if table.wants(&name) {
                let count = if matches!(work, Work::Loop) { loops(len) * len } else { OPERATIONS };
                table.add_row(&name, &contest(work, len).run().median(count));
            }
        }
    }
}

pub fn run(table: &mut Table) {
    run_container::<SoaSlots<Role>>(table, slots);
    run_container::<SoaMap<u64, Role>>(table, maps);
}
