//! `TimerQueue` beside a ticked `Vec`, a heap, a tree and two other wheels.

mod contenders;
mod loads;

use bench::{Contest, Scores, Table};
use hitchless::time::TimerQueue;

use self::contenders::{HashWheel, Heap, Ticked, Timers, Tokio, Tree};
use self::loads::{Avalanche, Churn, Firing, Idle, Load};

const MILLION: usize = 1_000_000;
const SIZES: [(&str, usize); 4] =
    [("10k", 10_000), ("100k", 100_000), ("1M", MILLION), ("10M", 10 * MILLION)];

macro_rules! contest {
    ($load:expr; $($peer:ty),+) => {
        Contest::ours($load.player::<TimerQueue<u32>>())
            $(.peer(<$peer>::NAME, $load.player::<$peer>()))+
    };
}

const UNSORTED: [&str; 2] = [Ticked::<false>::NAME, HashWheel::<false>::NAME];

/// Adds a row against the peers that give our result, and one against those that skip the sort.
fn add_rows(table: &mut Table, case: &str, scores: &Scores, target: Option<f64>) {
    let (unsorted, peers) = scores.peers.iter().partition(|(name, _)| UNSORTED.contains(name));
    table.add(case, &Scores { peers, ..*scores }, target);
    if !Vec::is_empty(&unsorted) {
        table.add(&format!("{case}, in any order"), &Scores { peers: unsorted, ..*scores }, None);
    }
}

/// At ten million, only the two peers that are fastest at one million take part.
fn with_peers(load: impl Load + 'static, live: usize) -> Contest<'static> {
    if live > MILLION {
        contest!(load; Ticked<true>, HashWheel<true>)
    } else {
        contest!(load; Ticked<true>, Ticked<false>, HashWheel<true>, HashWheel<false>, Heap)
    }
}

/// The slowest peers have a contest of their own, as they need no warming up.
fn against_slow_peers(table: &mut Table, case: &str, load: impl Load + 'static, operations: usize) {
    let scores = contest!(load; Tree, Tokio).run_five().median(operations);
    table.add(&format!("{case}, BTreeMap and DelayQueue"), &scores, None);
}

pub fn run(table: &mut Table) {
    firing(table);
    churn(table);
    worst_frame(table);
    idle(table);
}

fn firing(table: &mut Table) {
    for ((size, live), target) in SIZES.into_iter().zip([Some(2.0), None, Some(2.0), None]) {
        let case = format!("timers/firing, {size} live");
        if table.wants(&case) {
            let load = Firing(live);
            let scores = with_peers(load, live).run().median(load.operations());
            add_rows(table, &case, &scores, target);
            if live == MILLION {
                table.add(&format!("{case}, the heap"), &scores.against(&[Heap::NAME]), Some(5.0));
            }
            if target.is_some() {
                against_slow_peers(table, &case, load, load.operations());
            }
        }
    }
}

fn churn(table: &mut Table) {
    for ((size, live), target) in SIZES.into_iter().zip([Some(4.0), None, Some(1.5), None]) {
        let case = format!("timers/cancel and reschedule, {size} live");
        if table.wants(&case) {
            let load = Churn { live, warm_up_frames: if live > MILLION { 16 } else { 600 } };
            let scores = with_peers(load, live).run().median(load.operations());
            add_rows(table, &case, &scores, target);
            if target.is_some() {
                let load = Churn { warm_up_frames: 0, ..load };
                against_slow_peers(table, &case, load, load.operations());
            }
        }
    }
}

fn worst_frame(table: &mut Table) {
    let case = "timers/worst frame, 1M due in 10-11 minutes";
    if table.wants(case) {
        let contest = contest!(Avalanche(MILLION); Heap, Tree, Tokio, HashWheel<true>);
        let scores = contest.run_five().frame_quantile(1.0);
        let targets = [Some(5.0), Some(2.0), None, None];
        for (&(peer, _), target) in scores.peers.iter().zip(targets) {
            table.add(case, &scores.clone().against(&[peer]), target);
        }
    }
}

fn idle(table: &mut Table) {
    for (size, live) in [SIZES[0], SIZES[2]] {
        let case = format!("timers/a frame with nothing due, {size} live");
        if table.wants(&case) {
            let results = contest!(Idle(live); Heap, Tree, HashWheel<false>).run();
            table.add(&case, &results.median(Idle::FRAMES), None);
        }
    }
}
