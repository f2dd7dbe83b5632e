//! Coroutines against three executors, and against polling every boxed future each frame.

mod callbacks;
mod peers;

use std::time::Duration;

use bench::{Contest, Results, Stopwatch, Table};
use hitchless::Runtime;

use self::peers::{AsyncExecutor, Executor, Futures, PollAll, Tokio};

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
const EXECUTORS: [&str; 3] = [Futures::NAME, AsyncExecutor::NAME, Tokio::NAME];
const SIZES: [(&str, usize); 3] = [("1k", 1_000), ("100k", 100_000), ("1M", 1_000_000)];

#[derive(Clone, Copy)]
enum Routine {
    /// Counts each frame, for ever.
    EachFrame,
    /// Counts in the next frame, and ends.
    OneFrame,
    /// Counts once, and sleeps for an hour.
    Asleep,
}

/// What each contender offers the cases.
trait Scheduler: Default {
    /// Every coroutine has run to its first wait once `settle` or `frame` has been called.
    fn start(&mut self, routine: Routine);
    fn settle(&mut self);
    fn frame(&mut self);
    fn count(&self) -> u64;
}

#[derive(Default)]
struct Ours {
    runtime: Runtime<u64>,
    count: u64,
}

impl Scheduler for Ours {
    #[inline]
    fn start(&mut self, routine: Routine) {
        match routine {
            Routine::EachFrame => self.runtime.start(&mut self.count, async |co| {
                loop {
                    co.next_frame().await;
                    co.with(|count, _| *count += 1);
                }
            }),
            Routine::OneFrame => self.runtime.start(&mut self.count, async |co| {
                co.next_frame().await;
                co.with(|count, _| *count += 1);
            }),
            Routine::Asleep => self.runtime.start(&mut self.count, async |co| {
                co.with(|count, _| *count += 1);
                co.wait(Duration::from_secs(3600)).await;
                co.with(|count, _| *count += 1);
            }),
        };
    }

    fn settle(&mut self) {}

    fn frame(&mut self) {
        self.runtime.tick(&mut self.count, FRAME);
    }

    fn count(&self) -> u64 {
        self.count
    }
}

/// Keeps `live` coroutines of one kind, and times `frames` frames a round.
fn steady<S: Scheduler>(
    routine: Routine,
    live: usize,
    frames: usize,
) -> impl FnMut(&mut Stopwatch) -> u64 {
    let mut scheduler = S::default();
    (0..live).for_each(|_| scheduler.start(routine));
    scheduler.settle();
    move |stopwatch| {
        // An untimed frame gives each contender its own cache back.
        scheduler.frame();
        stopwatch.time(|| (0..frames).for_each(|_| scheduler.frame()));
        scheduler.count()
    }
}

fn short_lived<S: Scheduler>(
    routine: Routine,
    live: usize,
    waves: usize,
) -> impl FnMut(&mut Stopwatch) -> u64 {
    let mut scheduler = S::default();
    move |stopwatch| {
        stopwatch.time(|| {
            for _ in 0..waves {
                (0..live).for_each(|_| scheduler.start(routine));
                scheduler.settle();
                scheduler.frame();
            }
        });
        scheduler.count()
    }
}

macro_rules! against_executors {
    ($case:ident($($argument:expr),*)) => {
        Contest::ours($case::<Ours>($($argument),*))
            .peer(Futures::NAME, $case::<peers::Woken<Futures>>($($argument),*))
            .peer(AsyncExecutor::NAME, $case::<peers::Woken<AsyncExecutor>>($($argument),*))
            .peer(Tokio::NAME, $case::<peers::Woken<Tokio>>($($argument),*))
    };
}

fn with_baseline(routine: Routine, live: usize, frames: usize) -> Results {
    // Made first, or its boxes would be scattered over what the executors have freed.
    let baseline = steady::<PollAll>(routine, live, frames);
    against_executors!(steady(routine, live, frames)).peer(PollAll::NAME, baseline).run()
}

pub fn run(table: &mut Table) {
    for (size, live) in SIZES {
        let repeats = (100_000 / live).max(1);

        let case = format!("coroutines/resume after `next_frame`, {size}");
        if table.wants(&case) {
            let scores = with_baseline(Routine::EachFrame, live, repeats).median(live * repeats);
            table.add_row(&case, &scores.clone().against(&EXECUTORS));
            table.add_row(
                &format!("{case}, against polling all"),
                &scores.against(&[PollAll::NAME]),
            );
        }
        let case = format!("coroutines/start, one frame, finish, {size}");
        if table.wants(&case) {
            let results = against_executors!(short_lived(Routine::OneFrame, live, repeats)).run();
            table.add_row(&case, &results.median(live * repeats));
        }
        let case = format!("coroutines/a frame with all asleep, {size}");
        if table.wants(&case) {
            table.add_row(&case, &with_baseline(Routine::Asleep, live, 20).median(20));
        }
        let case = format!("coroutines/fire a `Runtime` callback that schedules the next, {size}");
        if table.wants(&case) {
            table.add_row(&case, &callbacks::contest(live));
        }
    }
}
