//! Values that coroutines wait for.

use hitchless::{Event, Phase, Runtime};

use crate::support::ledger::Ledger;
use crate::*;

fn listens(event: Event<u32>, name: &'static str) -> impl AsyncFnOnce(&Co<Log>) {
    async move |co| {
        loop {
            let value = co.wait_for(event).await;
            say(co, format!("{name}{value}"));
        }
    }
}

#[test]
fn each_waiter_hears_each_value_once_with_no_fixed_step_or_three() {
    let mut runtime = Runtime::new();
    let (event, other) = (runtime.event(), runtime.event());
    start(&runtime, listens(event, "a"));
    start(&runtime, listens(other, "other"));
    start(&runtime, listens(event, "b"));
    start(&runtime, script!(|co| co.wait_for(event), "once"));
    runtime.emit(event, 0);
    runtime.add_system(Phase::FixedUpdate, "", move |_, frame| {
        frame.emit(event, frame.time().now().as_millis() as u32)
    });
    assert_eq!(frame(&mut runtime, 1), ["a0", "b0", "once"]);
    assert_eq!(frame(&mut runtime, 60), ["a20", "b20", "a40", "b40", "a60", "b60"]);
    assert_eq!(frame(&mut runtime, 1), NOTHING);
}

#[test]
fn a_wait_does_not_hear_what_was_emitted_before_it_began() {
    let mut runtime = Runtime::new();
    let event = runtime.event();
    runtime.emit(event, 1);
    start(&runtime, listens(event, ""));
    runtime.emit(event, 2);
    assert_eq!(frame(&mut runtime, 1), ["2"]);
}

#[test]
fn a_loop_with_a_timeout_loses_no_value() {
    let mut runtime = Runtime::new();
    let event = runtime.event::<u32>();
    start(&runtime, async move |co| {
        loop {
            let heard = co.timeout(ms(10), co.wait_for(event)).await;
            say(co, format!("{heard:?}"));
        }
    });
    runtime.emit(event, 7);
    assert_eq!(frame(&mut runtime, 10), ["None", "Some(7)"]);
}

#[test]
fn coroutines_that_answer_each_other_cannot_spin() {
    let mut runtime = Runtime::new();
    let event = runtime.event::<u32>();
    start(&runtime, async move |co| {
        loop {
            let value = co.wait_for(event).await;
            say(co, value);
            co.emit(event, value + 1);
        }
    });
    runtime.emit(event, 1);
    assert_eq!([frame(&mut runtime, 1), frame(&mut runtime, 1)], [["1"], ["2"]]);
}

#[test]
fn a_paused_waiter_keeps_its_value_and_every_value_is_dropped() {
    let ledger = Ledger::default();
    let mut runtime = Runtime::new();
    let event = runtime.event();
    let [resumed, stopped] = [(); 2].map(|()| {
        start(&runtime, async move |co| say(co, format!("{:?}", co.wait_for(event).await)))
    });
    assert!(runtime.pause_task(resumed) && runtime.pause_task(stopped));
    runtime.emit(event, ledger.track(1));
    runtime.emit(event, ledger.track(2));
    assert_eq!((frame(&mut runtime, 1).len(), ledger.alive()), (0, 1));

    runtime.resume_task(resumed);
    assert_eq!(frame(&mut runtime, 1), ["1"]);
    runtime.stop(stopped);
    assert_eq!(ledger.alive(), 0);
    runtime.emit(event, ledger.track(3));
    drop(runtime);
    assert_eq!(ledger.alive(), 0);
}

#[test]
fn another_runtimes_event_cannot_confuse_types() {
    let foreign = Runtime::<()>::new().event::<String>();
    let mut runtime = Runtime::new();
    let own = runtime.event::<u32>();
    start(&runtime, async move |co| say(co, co.wait_for(foreign).await));
    runtime.emit(own, 5);
    assert_eq!(frame(&mut runtime, 1), NOTHING);
}

#[test]
fn a_listener_that_stops_another_loses_nothing() {
    let mut runtime = Runtime::new();
    let (killed, alarm) = (runtime.event::<u32>(), runtime.event::<()>());
    let sentry = start(&runtime, async move |co| co.wait_for(alarm).await);
    start(&runtime, async move |co| {
        loop {
            let value = co.wait_for(killed).await;
            co.stop(sentry);
            say(co, value);
        }
    });
    (1..=3).for_each(|value| runtime.emit(killed, value));
    assert_eq!(frame(&mut runtime, 1), ["1", "2", "3"]);
}
