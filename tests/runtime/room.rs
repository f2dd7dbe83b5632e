//! Room that is used again, grown and given back.

use std::future::poll_fn;
use std::hint::black_box;
use std::task::Poll;

use hitchless::TaskId;

use crate::support::heap::heap_calls;
use crate::*;

/// Spawns coroutines that keep `N` bytes, and check them.
fn level<const N: usize>(runtime: &Runtime<()>, ids: &mut Vec<TaskId>, count: usize) {
    ids.extend((0..count).map(|unit| {
        runtime.start(&mut (), async move |co| {
            let state = [unit as u8; N];
            co.next_frame().await;
            assert_eq!(*black_box(&state), [unit as u8; N]);
        })
    }));
}

#[test]
fn reserved_room_serves_one_size_after_another() {
    let levels = [level::<100>, level::<130>, level::<180>, level::<20>, level::<370>];
    let count = small(1000);
    let mut runtime = Runtime::<()>::builder().coroutines(count + 1).build().unwrap();
    let mut ids = Vec::with_capacity(count);
    let mut play = |runtime: &mut Runtime<()>, ends_with_cancel_all| {
        for level in levels.iter().cycle().take(10) {
            level(runtime, &mut ids, count);
            (0..count / 2).for_each(|turn| _ = runtime.stop(ids[turn * 379 % count]));
            ids.clear();
            runtime.tick(&mut (), ms(1));
            if ends_with_cancel_all {
                runtime.cancel_all();
            }
        }
    };
    assert_eq!(heap_calls(|| play(&mut runtime, true)), 0);
    let music = runtime.start(&mut (), async |co| co.wait(Duration::MAX).await);
    assert_eq!(heap_calls(|| play(&mut runtime, false)), 0);
    assert!(runtime.is_running(music));
}

#[test]
fn waits_keep_their_order_while_the_runtime_grows() {
    let (mut runtime, mut order) = (Runtime::<Vec<usize>>::new(), Vec::new());
    let wait = |frame: &Frame<Vec<usize>>, unit| {
        frame.start(&mut Vec::new(), async move |co| {
            co.next_frame().await;
            co.with(|order, _| order.push(unit));
        })
    };
    let half = small(2500);
    // This one makes the list grow while a step is going through it.
    runtime.start(&mut order, async move |co| {
        co.next_frame().await;
        co.with(|_, frame| (2 * half..6 * half).for_each(|unit| _ = wait(frame, unit)));
    });
    let mut ids = Vec::new();
    for unit in 0..2 * half {
        ids.push(wait(&runtime, unit));
        if unit % 2 == 0 {
            runtime.stop(ids[unit / 2]);
        }
    }
    (0..2).for_each(|_| runtime.tick(&mut order, ms(1)));
    assert!(order.into_iter().eq(half..6 * half));
}

#[test]
fn shrinking_keeps_the_reservation_what_is_live_and_what_is_stale() {
    let mut runtime =
        Runtime::<Log>::builder().timers(50).coroutines(50).owners(50).build().unwrap();
    let (kept, waker) = shared();
    start(&runtime, waits_then_says!(|co| co.frames(2), "survivor"));
    let unit = |runtime: &Runtime<Log>| {
        let owner = runtime.owner();
        let timer = runtime.owned_by(owner).after(ms(9), |_, _| {});
        (owner, timer, runtime.owned_by(owner).spawn(async |co| co.frames(9).await))
    };
    let crowd: Vec<_> = (0..small(3000)).map(|_| unit(&runtime)).collect();
    start(&runtime, async move |_| {
        poll_fn(|cx| Poll::Ready(kept.replace(Some(cx.waker().clone())))).await;
    });
    crowd.iter().for_each(|unit| _ = runtime.cancel_owner(unit.0));

    runtime.shrink_to_fit();
    waker.take().unwrap().wake();
    assert_eq!(heap_calls(|| (0..49).for_each(|_| _ = unit(&runtime))), 0);
    assert!(
        heap_calls(|| (0..small(3000)).for_each(|_| _ = unit(&runtime))) > 0,
        "the room was kept"
    );
    let is_live = |&(owner, timer, task): &_| {
        runtime.is_alive(owner) || runtime.is_scheduled(timer) || runtime.is_running(task)
    };
    assert!(!crowd.iter().any(is_live));
    assert_eq!([frame(&mut runtime, 1), frame(&mut runtime, 1)].concat(), ["survivor"]);
}

#[test]
fn waits_that_were_given_up_take_no_room_when_their_event_comes() {
    let mut runtime = Runtime::<Log>::builder().coroutines(8).build().unwrap();
    let bell = runtime.event::<()>();
    for _ in 0..8 {
        start(&runtime, async move |co| {
            co.wait_for(bell).await;
            for _ in 0..2 {
                co.race(co.wait_for(bell), async {}).await;
            }
            co.wait_for(bell).await;
            loop {
                co.next_frame().await;
                co.end_of_frame().await;
            }
        });
    }
    for _ in 0..4 {
        runtime.emit(bell, ());
        assert_eq!(heap_calls(|| runtime.tick(&mut Log::new(), ms(1))), 0);
    }
}
