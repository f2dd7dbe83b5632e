//! Reaching the frame from code that is not lent one.

use std::cell::RefCell;

use hitchless::runtime::WeakFrame;

use crate::support::ledger::Ledger;
use crate::support::panic_message;
use crate::*;

#[test]
fn a_hook_inside_with_cancels_the_running_coroutine_and_starts_another() {
    let mut runtime = Runtime::new();
    let (weak, owner) = (runtime.weak_frame(), runtime.owner());
    let on_despawn = move |log: &mut Log| {
        weak.with(|frame| {
            frame.cancel_owner(owner);
            frame.unowned().start(log, async |co| say(co, "explosion"));
        })
    };
    runtime.owned_by(owner).spawn(async move |co| {
        co.with(|log, _| on_despawn(log)).unwrap();
        co.next_frame().await;
        say(co, "ghost");
    });
    assert_eq!(frame(&mut runtime, 1), ["explosion"]);
    assert_eq!((frame(&mut runtime, 1).len(), runtime.task_count()), (0, 0));
}

#[test]
fn it_reaches_nothing_once_the_runtime_is_being_dropped() {
    let runtime = Runtime::<Log>::new();
    let (weak, inner) = (runtime.weak_frame(), runtime.weak_frame());
    let (reached, seen) = shared();
    let guard = OnDrop(move || reached.set(Some(inner.with(|_| ()))));
    runtime.after(ms(1), move |_, _| drop(guard));
    assert_eq!(weak.with(Frame::timer_count), Some(1));
    drop(runtime);
    assert_eq!((seen.get(), weak.with(|_| ())), (Some(None), None));
    assert_eq!(WeakFrame::<Log>::default().with(|_| ()), None);
}

#[test]
fn the_runtime_may_be_dropped_by_a_coroutine_that_the_handle_started() {
    let (ledger, runtime) = (Ledger::default(), Runtime::<Log>::new());
    let (weak, held) = (runtime.weak_frame(), ledger.track(1));
    weak.with(|frame| {
        let mut scratch = hitchless::List::new_in(frame.temp());
        scratch.push(7);
        start(frame, async move |co| {
            let _cleanup = co.defer(move |_, _| drop(held));
            drop(runtime);
            co.next_frame().await;
        });
        assert!(!frame.is_scheduled(frame.after(ms(1), |_, _| {})));
        assert_eq!((scratch[0], frame.task_count()), (7, 0));
    });
    assert_eq!((ledger.alive(), weak.with(|_| ())), (0, None));
}

#[test]
fn a_tick_from_inside_is_refused_before_it_changes_anything() {
    let runtime = RefCell::new(Runtime::<Log>::new());
    let weak = runtime.borrow().weak_frame();
    let calls: [fn(&mut Runtime<Log>); 4] = [
        Runtime::shrink_to_fit,
        |runtime| runtime.tick(&mut Log::new(), ms(1)),
        |runtime| runtime.begin_frame(&mut Log::new(), ms(1)),
        |runtime| runtime.run_fixed_step(&mut Log::new(), ms(1)),
    ];
    for call in calls {
        let message = panic_message(|| weak.with(|_| call(&mut runtime.borrow_mut())));
        assert_eq!(message, "a runtime cannot tick or shrink inside `WeakFrame::with`");
    }
    frame(&mut runtime.borrow_mut(), 1);
    assert_eq!(runtime.borrow().time().frame(), 1);
}
