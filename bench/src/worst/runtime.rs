//! The worst frames of a runtime. Churn replaces each thing three times, at random.

use std::time::Duration;

use bench::{Contest, Results, Stopwatch, Table};
use hitchless::{Owner, Runtime};

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
const SIZES: [(&str, usize); 2] = [("100k", 100_000), ("1M", 1_000_000)];
const BATCH: usize = 1_000;

/// Makes `count` things, and then `churn` times as many in place of random ones.
fn churned<T: Copy>(
    count: usize,
    churn: usize,
    mut make: impl FnMut(usize) -> T,
    mut end: impl FnMut(T),
) {
    let mut things: Vec<_> = (0..count).map(&mut make).collect();
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..churn * count {
        let index = dice.usize(..count);
        end(things[index]);
        things[index] = make(index);
    }
}

fn wake(count: usize, by_event: bool) -> impl FnMut(&mut Stopwatch) -> u64 {
    let mut runtime = Runtime::<u64>::builder().coroutines(count).build().unwrap();
    let event = runtime.event::<()>();
    let make = |_| match by_event {
        true => runtime.start(&mut 0, async move |co| {
            loop {
                co.wait_for(event).await;
                co.with(|woken, _| *woken += 1);
            }
        }),
        false => runtime.start(&mut 0, async |co| {
            loop {
                co.next_frame().await;
                co.with(|woken, _| *woken += 1);
            }
        }),
    };
    churned(count, 3, make, |task| _ = runtime.stop(task));
    move |stopwatch| {
        let mut woken = 0;
        runtime.emit(event, ());
        stopwatch.time(|| runtime.tick(&mut woken, FRAME));
        woken
    }
}

/// Each unit emits, and then begins to listen too late for its own value and all before it.
fn late_listeners(count: usize) -> impl FnMut(&mut Stopwatch) -> u64 {
    let mut runtime = Runtime::<()>::builder().coroutines(count).build().unwrap();
    let spawned = runtime.event::<usize>();
    move |stopwatch| {
        for unit in 0..count {
            runtime.emit(spawned, unit);
            runtime.start(&mut (), async move |co| _ = co.wait_for(spawned).await);
        }
        stopwatch.time(|| runtime.tick(&mut (), FRAME));
        let left = runtime.task_count();
        runtime.cancel_all();
        left as u64
    }
}

/// Pauses, resumes and cancels a root over `count` units, each with an owner and a timer.
fn owner_tree(count: usize, churn: usize) -> impl FnMut(&mut Stopwatch) -> u64 {
    move |stopwatch| {
        let runtime = Runtime::<()>::builder().timers(count).owners(count + 1).build().unwrap();
        let root = runtime.owner();
        let make = |unit| -> Owner {
            let owner = runtime.child_owner(root);
            runtime.owned_by(owner).after(Duration::from_millis(unit as u64), |_, _| {});
            owner
        };
        churned(count, churn, make, |owner| _ = runtime.cancel_owner(owner));
        let timers = runtime.timer_count();
        stopwatch.time(|| runtime.pause_owner(root));
        stopwatch.time(|| runtime.resume_owner(root));
        stopwatch.time(|| runtime.cancel_owner(root));
        (timers - runtime.timer_count()) as u64
    }
}

fn add_unit(runtime: &Runtime<()>) -> Owner {
    let owner = runtime.owner();
    runtime.owned_by(owner).after(FRAME, |_, _| {});
    runtime.owned_by(owner).start(&mut (), async |co| co.wait(FRAME).await);
    owner
}

fn cancel_all_after(peak: usize) -> impl FnMut(&mut Stopwatch) -> u64 {
    let runtime = Runtime::new();
    let units: Vec<_> = (0..peak).map(|_| add_unit(&runtime)).collect();
    units.into_iter().for_each(|unit| _ = runtime.cancel_owner(unit));
    move |stopwatch| {
        (0..BATCH).for_each(|_| _ = add_unit(&runtime));
        let live = runtime.task_count();
        stopwatch.time(|| runtime.cancel_all());
        (live - runtime.task_count()) as u64
    }
}

/// Starts `count` coroutines in a runtime with nothing reserved. A lap is 1,000 starts.
fn growth(count: usize) -> impl FnMut(&mut Stopwatch) -> u64 {
    move |stopwatch| {
        let runtime = Runtime::<()>::new();
        let start_pair = || {
            runtime.start(&mut (), async |co| co.next_frame().await);
            runtime.start(&mut (), async |co| co.wait(FRAME).await);
        };
        for _ in 0..count / BATCH {
            stopwatch.time(|| (0..BATCH / 2).for_each(|_| start_pair()));
        }
        runtime.task_count() as u64
    }
}

fn add_worst_against_median(table: &mut Table, case: &str, results: &Results) {
    let mut scores = results.frame_quantile(1.0);
    scores.peers = vec![("the median 1,000", results.frame_quantile(0.5).ours)];
    table.add_row(case, &scores);
}

pub fn run(table: &mut Table) {
    for (size, count) in SIZES {
        let case = format!("worst/runtime: wake {size} listeners of one event");
        if table.wants(&case) {
            let contest = Contest::ours(wake(count, true));
            let results = contest.peer("the same on `next_frame`", wake(count, false)).run();
            table.add_row(&case, &results.median(1));
        }
        let case = format!("worst/runtime: pause, resume and cancel {size} owners");
        if table.wants(&case) {
            let contest = Contest::ours(owner_tree(count, 3));
            let results = contest.peer("before any churn", owner_tree(count, 0)).run_five();
            table.add_row(&case, &results.median(1));
        }
        let case = format!("worst/runtime: `cancel_all` of 1,000 units, after a peak of {size}");
        if table.wants(&case) {
            let contest = Contest::ours(cancel_all_after(count));
            let results = contest.peer("with no such peak", cancel_all_after(0)).run();
            table.add_row(&case, &results.median(1));
        }
        let case = format!("worst/runtime: the worst 1,000 starts, growing to {size}");
        if table.wants(&case) {
            add_worst_against_median(table, &case, &Contest::ours(growth(count)).run_five());
        }
    }
    let case = "worst/runtime: 10,000 emissions and late listeners, for each";
    if table.wants(case) {
        let contest = Contest::ours(late_listeners(10 * BATCH));
        let mut scores =
            contest.peer("the same at 1,000", late_listeners(BATCH)).run().median(BATCH);
        scores.ours /= 10.0;
        table.add_row(case, &scores);
    }
}
