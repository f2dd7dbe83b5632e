//! Running frames make no heap call.

use std::future::poll_fn;
use std::hint::black_box;
use std::task::Poll;
use std::time::Duration;

use hitchless::{Budget, Event, List, Owner, Phase, Runtime, Soa, SoaList, Timer};

use crate::support::heap::{heap_bytes, heap_calls};
use crate::*;

const UNITS: usize = 64;

#[derive(Soa)]
struct Unit {
    hp: i32,
    #[soa(cold)]
    owner: Owner,
}

struct World {
    units: SoaList<Unit>,
    dice: u64,
    deaths: u64,
    heard: u64,
}

impl World {
    fn roll(&mut self, sides: u64) -> u64 {
        self.dice = self.dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.dice >> 33) % sides
    }
}

async fn live(co: &Co<World>, died: Event<u64>) {
    let _will = co.defer(move |world, frame| {
        world.deaths += 1;
        frame.emit(died, world.deaths);
    });
    let mut ticker = co.ticker(ms(35));
    loop {
        match co.with(|world, _| world.roll(10)) {
            0 => co.frames(3).await,
            1 => co.wait_real(ms(40)).await,
            2 => co.wait_fixed(ms(40)).await,
            3 => co.fixed_update().await,
            4 => co.end_of_frame().await,
            5 => _ = co.timeout(ms(30), co.until(|world| world.deaths % 7 == 0)).await,
            6 => _ = co.finished(co.spawn(async |co| co.budget(Budget::steps(1)).await)).await,
            7 => _ = ticker.tick().await,
            8 => {
                co.wait_for(died).await;
                co.with(|world, _| world.heard += 1);
            }
            _ => {
                poll_fn(|cx| Poll::Ready(cx.waker().clone())).await.wake();
                co.next_frame().await;
            }
        }
    }
}

fn add_churn(runtime: &mut Runtime<World>) {
    let died = runtime.event();
    runtime.add_system(Phase::Update, "churn", move |world, frame| {
        world.units.for_each_mut(|unit| *unit.hp -= 1);
        let mut dead = List::new_in(frame.temp());
        dead.extend((0..world.units.len()).filter(|&row| world.units.columns().hp[row] <= 0));
        for &row in &dead {
            frame.cancel_owner(world.units.columns().owner[row]);
        }
        world.units.remove_indices(&dead);
        while world.units.len() < UNITS {
            let (owner, hp) = (frame.owner(), 1 + world.roll(40) as i32);
            world.units.push(Unit { hp, owner });
            let (period, big) = (ms(1 << world.roll(30)), [hp; 100]);
            frame.owned_by(owner).every(ms(9) + period, move |_, _| _ = black_box(&big));
            frame.owned_by(owner).schedule(Timer::after(period).fixed(), |_, _| {});
            frame.owned_by(owner).start(world, async move |co| live(co, died).await);
        }
        world.units.sort_by_key(|unit| *unit.hp);
    });
}

#[test]
fn ten_thousand_frames_of_churn_make_no_heap_call_from_frame_one() {
    let mut world = World { units: SoaList::with_capacity(UNITS), dice: 1, deaths: 0, heard: 0 };
    let builder = Runtime::builder().timers(UNITS).coroutines(3 * UNITS).owners(UNITS);
    let mut runtime = builder.closure_bytes(256 << 10).temp_bytes(4096).build().unwrap();
    add_churn(&mut runtime);
    let frames = small(10_000);
    world.units.reserve_sort_scratch();

    assert_eq!(heap_calls(|| (0..frames).for_each(|_| runtime.tick(&mut world, ms(16)))), 0);
    assert!(world.deaths > 2 * frames && world.heard > frames);

    runtime.after(Duration::ZERO, |_, _| drop(black_box(Box::new(1))));
    assert_eq!(heap_calls(|| runtime.tick(&mut world, ms(16))), 2, "the counter sees a box");
}

#[test]
fn a_load_within_an_earlier_peak_makes_no_heap_call() {
    let mut runtime = Runtime::<()>::new();
    let mut wave = |size: u64, spread: u64| {
        for unit in 0..size {
            let owned = runtime.owned_by(runtime.owner());
            owned.after(ms(unit * spread), |_, _| {});
            owned.start(&mut (), async move |co| {
                _ = co.join(co.frames(2), co.wait(ms(unit * spread))).await
            });
        }
        (0..3).for_each(|_| runtime.tick(&mut (), ms(100)));
        runtime.cancel_all();
    };
    wave(small(1000), 0);
    assert_eq!(
        heap_calls(|| [(1000, 1), (10, 5), (999, 100_000)]
            .into_iter()
            .for_each(|(size, spread)| wave(small(size), spread))),
        0
    );
}

#[test]
fn fixed_step_waiters_do_not_pile_up_over_a_million_paused_frames() {
    let mut runtime = Runtime::<()>::builder().time_scale(0.0).build().unwrap();
    let waiter = |runtime: &Runtime<()>| runtime.start(&mut (), async |co| co.fixed_update().await);
    let patient = waiter(&runtime);
    let mut previous = waiter(&runtime);
    let mut run = |frames| {
        for _ in 0..frames {
            let next = waiter(&runtime);
            runtime.stop(std::mem::replace(&mut previous, next));
            runtime.tick(&mut (), ms(16));
        }
    };
    run(1);
    assert_eq!(heap_calls(|| run(small(1_000_000))), 0);

    runtime.set_time_scale(1.0);
    runtime.tick(&mut (), ms(20));
    assert!(!runtime.is_running(patient) && !runtime.is_running(previous));
}

#[test]
fn an_empty_runtime_stays_under_64_kib() {
    let bytes = heap_bytes(|| Runtime::<()>::new().tick(&mut (), ms(100)));
    assert!(bytes + size_of::<Runtime<()>>() < 64 << 10, "{bytes} bytes");
}

#[test]
fn coroutines_within_a_peak_may_wait_in_another_way() {
    let mut runtime = Runtime::<bool>::new();
    let mut ids = Vec::with_capacity(1000);
    let boss = runtime.start(&mut false, async |co| co.until(|done| *done).await);
    for _ in 0..small(1000) {
        runtime.start(&mut false, async move |co| _ = co.finished(boss).await);
        runtime.start(&mut false, async |co| co.until(|done| *done).await);
        runtime.tick(&mut false, ms(1));
    }
    let calls = heap_calls(|| {
        runtime.stop(boss);
        runtime.tick(&mut true, ms(1));
        ids.extend(
            (0..small(1000))
                .map(|_| runtime.start(&mut false, async |co| co.until(|done| *done).await)),
        );
    });
    assert_eq!((calls, runtime.task_count()), (0, small(1000)));
}

#[test]
fn any_reserved_number_of_events_covers_listeners_that_move_on_to_others() {
    for count in support::sparse(0..120) {
        let builder = Runtime::<()>::builder().timers(10).coroutines(count).events(count);
        let mut runtime = builder.build().unwrap();
        let (mut events, unheard) = (Vec::with_capacity(count), runtime.event::<()>());
        let calls = heap_calls(|| {
            runtime.emit(unheard, ());
            runtime.tick(&mut (), Duration::ZERO);
            for _ in 0..count {
                let (first, second) = (runtime.event::<()>(), runtime.event::<()>());
                runtime.start(&mut (), async move |co| {
                    co.wait_for(first).await;
                    co.wait_for(second).await;
                });
                events.push(first);
            }
            for &event in &events {
                runtime.emit(event, ());
                runtime.tick(&mut (), Duration::ZERO);
            }
        });
        assert_eq!((calls, runtime.task_count()), (0, count), "with {count} events");
    }
}

#[test]
fn a_reservation_covers_every_clock_many_wakers_and_churning_events() {
    let builder = Runtime::<()>::builder().timers(1000).coroutines(400).events(100);
    let runtime = builder.build().unwrap();
    let listen = |event: Event| runtime.start(&mut (), async move |co| co.wait_for(event).await);
    let (mut wakers, mut listeners) = (Vec::with_capacity(300), Vec::with_capacity(100));
    let calls = heap_calls(|| {
        for timer in [Timer::after(ms(1)), Timer::after(ms(1)).real(), Timer::after(ms(1)).fixed()]
        {
            (0..small(1000)).for_each(|_| _ = runtime.once(timer, |_, _| {}));
        }
        listeners.extend((0..100).map(|_| listen(runtime.event())));
        for turn in 0..small(20_000) {
            runtime.stop(listeners[turn % 100]);
            let event = runtime.event();
            listeners[turn % 100] = listen(event);
            runtime.stop(listen(event));
        }
    });
    assert_eq!(calls, 0);

    let (kept, slot) = shared();
    let calls = heap_calls(|| {
        for _ in 0..100 {
            let slot = slot.clone();
            let three_clones = poll_fn(move |cx| {
                slot.set(Some([(); 3].map(|()| cx.waker().clone())));
                Poll::Ready(())
            });
            runtime.start(&mut (), async |_| three_clones.await);
            wakers.extend(kept.take().unwrap());
        }
    });
    assert_eq!(calls, 0);
}

#[test]
fn a_reservation_covers_the_values_that_spawned_and_paused_listeners_are_owed() {
    let mut runtime = Runtime::<u32>::builder().coroutines(100).owners(1).build().unwrap();
    let rounds = if cfg!(miri) { 2 } else { 50 };
    let (event, game, mut heard) = (runtime.event::<u32>(), runtime.owner(), 0);
    let calls = heap_calls(|| {
        for listener in 0..100 {
            runtime.owned_by(game).spawn(async move |co| {
                let mut inbox = (listener % 2 == 0).then(|| co.subscribe(event));
                loop {
                    let value = match &mut inbox {
                        Some(inbox) => inbox.next().await,
                        None => co.wait_for(event).await,
                    };
                    co.with(|heard, _| *heard += value);
                }
            });
        }
        for _ in 0..rounds {
            runtime.emit(event, 1);
            runtime.tick(&mut heard, ms(16));
            runtime.pause_owner(game);
            (0..3).for_each(|_| runtime.emit(event, 1));
            runtime.tick(&mut heard, ms(16));
            runtime.resume_owner(game);
        }
        runtime.tick(&mut heard, ms(16));
    });
    assert_eq!((calls, heard), (0, 100 * rounds * 4));
}

#[test]
fn waits_that_are_given_up_do_not_pile_up_beside_one_that_stays() {
    let mut runtime = Runtime::<u32>::builder().coroutines(8).build().unwrap();
    let (event, mut heard) = (runtime.event::<u32>(), 0);
    let boss = runtime.start(&mut heard, async |co| co.wait(ms(5)).await);
    let wait = async move |co: &Co<u32>| {
        let (value, _) = co.join(co.wait_for(event), co.finished(boss)).await;
        co.with(|heard, _| *heard += value);
    };
    runtime.start(&mut heard, wait);
    let calls = heap_calls(|| {
        // The second time round, each listener begins too late for a queued value.
        for value in [1, 10] {
            (0..small(5000)).for_each(|_| _ = runtime.stop(runtime.start(&mut heard, wait)));
            runtime.start(&mut heard, wait);
            runtime.emit(event, value);
        }
        runtime.tick(&mut heard, ms(5));
    });
    assert_eq!((calls, heard, runtime.task_count()), (0, 12, 0));
}
