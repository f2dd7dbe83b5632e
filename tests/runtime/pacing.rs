//! Tickers, tweens and budgets.

use std::time::Duration;

use hitchless::time::WallClock;
use hitchless::{Budget, Runtime};

use crate::*;

#[test]
fn a_ticker_does_not_drift() {
    let mut runtime = Runtime::new();
    start(&runtime, async |co| {
        let mut ticker = co.ticker(ms(25));
        loop {
            let ticks = ticker.tick().await;
            say(co, format!("{ticks} at {:?}", co.time().now()));
        }
    });
    let log: Log = [20, 20, 20, 20, 20, 110, 14, 1]
        .into_iter()
        .flat_map(|dt| frame(&mut runtime, dt))
        .collect();
    assert_eq!(
        log,
        ["1 at 40ms", "1 at 60ms", "1 at 80ms", "1 at 100ms", "4 at 210ms", "1 at 225ms"]
    );
}

#[test]
fn a_ticker_keeps_its_phase_through_a_slow_body_and_loses_a_pause() {
    let mut runtime = Runtime::new();
    let id = start(&runtime, async |co| {
        let mut ticker = co.ticker(ms(25)).real();
        co.wait_real(ms(60)).await;
        loop {
            let ticks = ticker.tick().await;
            say(co, format!("{ticks} at {:?}", co.time().real_now()));
        }
    });
    let run =
        |runtime: &mut _, frames| (0..frames).flat_map(|_| frame(runtime, 5)).collect::<Log>();
    assert_eq!(run(&mut runtime, 16), ["2 at 65ms", "1 at 75ms"]);
    runtime.pause_task(id);
    run(&mut runtime, 200);
    runtime.resume_task(id);
    assert_eq!(run(&mut runtime, 9), ["1 at 1.1s", "1 at 1.125s"]);
}

#[test]
fn a_zero_period_ticks_once_a_frame() {
    let mut runtime = Runtime::new();
    start(&runtime, async |co| {
        let mut ticker = co.ticker(Duration::ZERO);
        loop {
            say(co, ticker.tick().await);
        }
    });
    assert_eq!([frame(&mut runtime, 9), frame(&mut runtime, 0)], [["1"], ["1"]]);
}

#[test]
fn a_tween_goes_from_0_to_exactly_1_and_skips_a_pause() {
    let mut log = Log::new();
    let mut runtime = Runtime::<Log>::new();
    let id = runtime.start(&mut log, async |co| {
        co.tween(ms(40), |log, t| log.push(t.to_string())).await;
        co.tween(Duration::ZERO, |log, t| log.push(format!("instant {t}"))).await;
    });
    runtime.tick(&mut log, ms(10));
    runtime.pause_task(id);
    runtime.tick(&mut log, ms(100));
    runtime.resume_task(id);
    (0..4).for_each(|_| runtime.tick(&mut log, ms(20)));
    assert_eq!(log, ["0", "0.25", "0.75", "1", "instant 0", "instant 1"]);
}

fn work_per_frame(
    mut runtime: Runtime<Log>,
    budget: Budget,
    step: impl Fn() + 'static,
) -> Vec<usize> {
    runtime.spawn(async move |co| {
        for _ in 0..7 {
            co.budget(budget).await;
            step();
            say(co, "step");
        }
    });
    (0..4).map(|_| frame(&mut runtime, 1).len()).collect()
}

#[test]
fn a_step_budget_is_exact_and_always_makes_progress() {
    assert_eq!(work_per_frame(Runtime::new(), Budget::steps(3), || ()), [3, 3, 1, 0]);
    assert_eq!(work_per_frame(Runtime::new(), Budget::steps(0), || ()), [1; 4]);
}

#[test]
fn a_time_budget_reads_the_hosts_clock() {
    let (now, wall) = shared::<Duration>();
    let runtime =
        Runtime::builder().wall_clock(WallClock::new(move || wall.get())).build().unwrap();
    assert_eq!(
        work_per_frame(runtime, Budget::time(ms(5)), move || now.set(now.get() + ms(3))),
        [2, 2, 2, 1]
    );
}
