//! `TimerQueue` beside a ticked `Vec`, a heap, a tree and two other wheels.

mod contenders;
mod loads;

use bench::{Contest, Scores, Table};
use hitchless::time::TimerQueue;

use self::contenders::{HashWheel, Heap, Ticked, Timers, Tokio, Tree};
use self::loads::{Avalanche, Churn, Firing, Idle, Load};

const MILLION: usize = 1_000_000;
const SIZES: [(&str, usize); 2] = [("10k", 10_000), ("1M", MILLION)];

macro_rules! contest {
    ($load:expr; $($peer:ty),+) => {
        Contest::ours($load.player::<TimerQueue<u32>>())
            $(.peer(<$peer>::NAME, $load.player::<$peer>()))+
    };
}

const UNSORTED: [&str; 2] = [Ticked::<false>::NAME, HashWheel::<false>::NAME];

/// Adds a row against the peers that give our result, and one against those that skip the sort.
fn add_rows(table: &mut Table, case: &str, load: impl Load + 'static, operations: usize) {
    let contest =
        contest!(load; Ticked<true>, Ticked<false>, HashWheel<true>, HashWheel<false>, Heap);
    let scores = contest.run().median(operations);
    let (unsorted, peers) = scores.peers.iter().partition(|(name, _)| UNSORTED.contains(name));
    table.add_row(case, &Scores { peers, ..scores });
    table.add_row(&format!("{case}, in any order"), &Scores { peers: unsorted, ..scores });
}

pub fn run(table: &mut Table) {
    for (size, live) in SIZES {
        let (case, load) = (format!("timers/firing, {size} live"), Firing(live));
        if table.wants(&case) {
            add_rows(table, &case, load, load.operations());
        }
    }
    for (size, live) in SIZES {
        let (case, load) = (format!("timers/cancel and reschedule, {size} live"), Churn(live));
        if table.wants(&case) {
            add_rows(table, &case, load, load.operations());
        }
    }
    worst_frame(table);
    idle(table);
}

fn worst_frame(table: &mut Table) {
    let case = "timers/worst frame, 1M due in 10-11 minutes";
    if table.wants(case) {
        let contest = contest!(Avalanche(MILLION); Heap, Tree, Tokio, HashWheel<true>);
        let scores = contest.run_five().frame_quantile(1.0);
        for &(peer, _) in &scores.peers {
            table.add_row(case, &scores.clone().against(&[peer]));
        }
    }
}

fn idle(table: &mut Table) {
    let case = "timers/a frame with nothing due, 1M live";
    if table.wants(case) {
        let results = contest!(Idle(MILLION); Heap, Tree, HashWheel<false>).run();
        table.add_row(case, &results.median(Idle::FRAMES));
    }
}
