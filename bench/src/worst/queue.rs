//! The worst frames of a `TimerQueue`.

use std::time::Duration;

use bench::{Contest, Scores, Stopwatch, Table};
use fastrand::Rng;
use hitchless::{Timer, TimerQueue};

const BATCH: usize = 1000;

pub fn run(table: &mut Table) {
    let case = "worst/TimerQueue, clear 1k after a peak of 500k";
    if table.wants(case) {
        let contest =
            Contest::ours(clearing_after(500_000)).peer("with no peak", clearing_after(0));
        table.add_row(case, &contest.run().median(1));
    }
    for (how, ceiling) in [("lazily reserved", 1_200_000), ("not reserved", 0)] {
        let case = format!("worst/TimerQueue, the worst 1k timers up to 1.2M, {how}");
        if table.wants(&case) {
            let results = Contest::ours(|stopwatch| grow(stopwatch, ceiling)).run_five();
            let (worst, median) = (results.frame_quantile(1.0), results.frame_quantile(0.5));
            table.add_row(&case, &Scores { peers: vec![("the median 1k", median.ours)], ..worst });
        }
    }
}

fn some_timer(rng: &mut Rng) -> Timer {
    Timer::after(Duration::from_millis(rng.u64(100..10_000)))
}

/// After a peak, the timers that are left lie anywhere.
fn clearing_after(peak: usize) -> impl FnMut(&mut Stopwatch) -> u64 {
    let (mut queue, mut rng) = (TimerQueue::new(), Rng::with_seed(1));
    let mut keys: Vec<_> = (0..peak).map(|_| queue.schedule(some_timer(&mut rng), 0)).collect();
    rng.shuffle(&mut keys);
    keys.into_iter().for_each(|key| _ = queue.cancel(key));
    move |stopwatch| {
        (0..BATCH).for_each(|n| _ = queue.schedule(some_timer(&mut rng), n));
        let live = queue.len();
        stopwatch.time(|| queue.clear());
        (live - queue.len()) as u64
    }
}

fn grow(stopwatch: &mut Stopwatch, ceiling: usize) -> u64 {
    let (mut queue, mut rng) = (TimerQueue::new(), Rng::with_seed(1));
    queue.reserve_lazily(ceiling);
    for _ in 0..1200 {
        stopwatch.time(|| (0..BATCH).for_each(|n| _ = queue.schedule(some_timer(&mut rng), n)));
    }
    queue.len() as u64
}
