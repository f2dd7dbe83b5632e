//! The worst frames of a runtime. Churn replaces each thing three times, at random.

use std::hint::black_box;
use std::time::Duration;

use bench::{Contest, Results, Stopwatch, Table};
use hitchless::{Owner, Runtime, TimerId};

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
const SIZES: [(&str, usize); 2] = [("100k", 100_000), ("1M", 1_000_000)];
const BATCH: usize = 1_000;

#[derive(Clone, Copy)]
enum Wait {
    Timer,
    Coroutine,
}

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

/// Each unit emits, and then begins to listen too late for its own value and all before it. If they
/// `renew`, the units then give up that wait for another, from the last to the first.
fn late_listeners(count: usize, renew: bool) -> impl FnMut(&mut Stopwatch) -> u64 {
    let mut runtime = Runtime::<()>::builder().coroutines(2 * count).build().unwrap();
    let spawned = runtime.event::<usize>();
    move |stopwatch| {
        let add = |unit| {
            runtime.emit(spawned, unit);
            if !renew {
                return runtime.start(&mut (), async move |co| _ = co.wait_for(spawned).await);
            }
            let gate = runtime.start(&mut (), async |co| co.wait(Duration::MAX).await);
            runtime.start(&mut (), async move |co| {
                co.race(co.wait_for(spawned), co.finished(gate)).await;
                co.wait_for(spawned).await;
            });
            gate
        };
        let gates: Vec<_> = (0..count).map(add).collect();
        for &gate in gates.iter().rev().filter(|_| renew) {
            runtime.start(&mut (), async move |co| _ = co.stop(gate));
        }
        stopwatch.time(|| runtime.tick(&mut (), FRAME));
        let left = runtime.task_count();
        runtime.cancel_all();
        left as u64
    }
}

/// Pauses, resumes and cancels a root over `count` units, each with an owner and something to `wait`.
/// Each call is a lap.
fn owner_tree(count: usize, churn: usize, wait: Wait) -> impl FnMut(&mut Stopwatch) -> u64 {
    move |stopwatch| {
        let builder = Runtime::<()>::builder().owners(count + 1);
        let runtime = match wait {
            Wait::Timer => builder.timers(count).build().unwrap(),
            Wait::Coroutine => builder.coroutines(count).build().unwrap(),
        };
        let root = runtime.owner();
        let make = |unit| -> Owner {
            let (owner, delay) = (runtime.child_owner(root), Duration::from_millis(unit as u64));
            let owned = runtime.owned_by(owner);
            match wait {
                Wait::Timer => _ = owned.after(delay, |_, _| {}),
                Wait::Coroutine => _ = owned.start(&mut (), async move |co| co.wait(delay).await),
            }
            owner
        };
        churned(count, churn, make, |owner| _ = runtime.cancel_owner(owner));
        let live = || runtime.timer_count() + runtime.task_count();
        let before = live();
        stopwatch.time(|| runtime.pause_owner(root));
        stopwatch.time(|| runtime.resume_owner(root));
        stopwatch.time(|| runtime.cancel_owner(root));
        (before - live()) as u64
    }
}

/// Replaces timers with others of three sizes, in room that is `spare` per cent more than they need
/// on average. A lap is 1,000 of them.
fn mixed_closures(count: usize, spare: usize) -> impl FnMut(&mut Stopwatch) -> u64 {
    fn add<const BYTES: usize>(runtime: &Runtime<()>) -> TimerId {
        let captured = [0_u8; BYTES];
        runtime.after(FRAME, move |_, _| _ = black_box(captured))
    }
    move |stopwatch| {
        let builder = Runtime::builder().timers(count);
        let runtime = builder.closure_bytes(count * 160 / 100 * (100 + spare)).build().unwrap();
        let mut timers: Vec<_> = (0..count).map(|_| add::<64>(&runtime)).collect();
        let mut dice = fastrand::Rng::with_seed(1);
        let mut replace_one = || {
            let timer = &mut timers[dice.usize(..count)];
            runtime.cancel(*timer);
            *timer = [add::<16>, add::<64>, add::<112>][dice.usize(..3)](&runtime);
        };
        for _ in 0..3 * count / BATCH {
            stopwatch.time(|| (0..BATCH).for_each(|_| replace_one()));
        }
        runtime.timer_count() as u64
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
        for (wait, noun) in [(Wait::Timer, "a timer"), (Wait::Coroutine, "a coroutine")] {
            let cases = ["pause", "resume", "cancel"]
                .map(|call| format!("worst/runtime: {call} {size} owners, each with {noun}"));
            if cases.iter().any(|case| table.wants(case)) {
                let contest = Contest::ours(owner_tree(count, 3, wait));
                let results =
                    contest.peer("before any churn", owner_tree(count, 0, wait)).run_five();
                for (lap, case) in cases.iter().enumerate() {
                    table.add_row(case, &results.median_of_lap(lap));
                }
            }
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
    for (renew, listeners) in [(false, "late listeners"), (true, "late listeners out of order")] {
        let case = format!("worst/runtime: 10,000 emissions and {listeners}, for each");
        if table.wants(&case) {
            let contest = Contest::ours(late_listeners(10 * BATCH, renew));
            let results = contest.peer("the same at 1,000", late_listeners(BATCH, renew)).run();
            let mut scores = results.median(BATCH);
            scores.ours /= 10.0;
            table.add_row(&case, &scores);
        }
    }
    let case =
        "worst/runtime: the worst 1,000 closures of mixed sizes, among 100k in 3% of spare room";
    if table.wants(case) {
        let contest = Contest::ours(mixed_closures(100_000, 3));
        let results = contest.peer("in ample room", mixed_closures(100_000, 200)).run_five();
        table.add_row(case, &results.frame_quantile(1.0));
    }
}
