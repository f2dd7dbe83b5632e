//! Loops over every row. A figure is the time of one pass.

use std::hint::black_box;

use bench::{Contest, Scores, Stopwatch, Table};

use super::contenders::{DT, Loops, Parallel, Seed, Shape, mix, seeds};
use super::{case, count};

#[derive(Clone, Copy)]
enum Pass {
    Damage,
    Drift,
    March,
    Search,
}

impl Pass {
    fn run(self, rows: &mut impl Loops) -> u64 {
        match self {
            Self::Damage => rows.damage(),
            Self::Drift => rows.drift(black_box(DT)),
            Self::March => rows.march(black_box(DT)),
            Self::Search => return rows.index_of_hp(black_box(-1)).map_or(1, |at| at as u64 + 2),
        }
        0
    }
}

/// Enough passes that reading the clock does not count.
pub fn passes(len: usize) -> usize {
    (1_000_000 / len).max(4)
}

/// The last-level cache takes this many passes to bring back what the other contenders evicted.
const WARM_UP_PASSES: usize = 16;

/// Times `pass` in its steady state.
pub fn repeat<L: Loops>(
    seeds: &[Seed],
    mut pass: impl FnMut(&mut L) -> u64,
) -> impl FnMut(&mut Stopwatch) -> u64 {
    let (mut rows, passes) = (L::build(seeds, 0), passes(seeds.len()));
    move |stopwatch| {
        for _ in 0..if cfg!(debug_assertions) { 1 } else { WARM_UP_PASSES } {
            pass(&mut rows);
        }
        let found = stopwatch.time(|| (0..passes).map(|_| pass(&mut rows)).sum());
        mix(rows.checksum(), found)
    }
}

fn against_all<S: Shape>(pass: Pass, len: usize) -> Scores {
    let seeds = seeds(len, 10);
    Contest::ours(repeat::<S::Ours>(&seeds, |rows| pass.run(rows)))
        .peer(S::Vec::NAME, repeat::<S::Vec>(&seeds, |rows| pass.run(rows)))
        .peer(S::SoaRs::NAME, repeat::<S::SoaRs>(&seeds, |rows| pass.run(rows)))
        .peer(S::SoaDerive::NAME, repeat::<S::SoaDerive>(&seeds, |rows| pass.run(rows)))
        .peer(S::Hecs::NAME, repeat::<S::Hecs>(&seeds, |rows| pass.run(rows)))
        .run()
        .median(passes(len))
}

fn two_threads_against_one<S: Shape>(len: usize) -> Scores {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().expect("two threads");
    let seeds = seeds(len, 10);
    // The whole contest runs in the pool, as a game's loop would.
    pool.install(|| {
        let parallel = repeat(&seeds, |rows: &mut S::Ours| {
            rows.march_in_parallel(black_box(DT));
            0
        });
        Contest::ours(parallel)
            .peer("one thread", repeat::<S::Ours>(&seeds, |rows| Pass::March.run(rows)))
            .run()
            .median(passes(len))
    })
}

pub fn run<S: Shape>(table: &mut Table) {
    for (name, pass, targets) in [
        ("loop hp -= 1", Pass::Damage, [1.0, 1.0]),
        ("loop x += speed * dt", Pass::Drift, [1.0, 1.0]),
        ("loop move, 10% dead", Pass::March, [3.5, 5.0]),
        ("index_of an absent hp", Pass::Search, [5.0, 4.0]),
    ] {
        for (len, target) in [20_000, 500_000].into_iter().zip(targets) {
            let name = format!("{name}, {}", count(len));
            case::<S>(table, &name, target, || against_all::<S>(pass, len));
        }
    }
    for len in [500_000, 2_000_000] {
        let name = format!("parallel move, 2 threads, {}", count(len));
        case::<S>(table, &name, 1.4, || two_threads_against_one::<S>(len));
    }
}

/// The only case of `cargo run -p bench lists/`, without `--release`.
pub fn run_unoptimised<S: Shape>(table: &mut Table) {
    let name = format!("lists/debug profile: loop move, 10% dead, 20k ({})", S::LABEL);
    if table.wants(&name) {
        table.add(&name, &against_all::<S>(Pass::March, 20_000).against(&["Vec"]), None);
    }
}
