//! Ids as numbers, null ids, and numbers that no runtime gave out.

use hitchless::{Event, Owner, Phase, SystemId, TaskId, Timer, TimerId};

use crate::*;

#[test]
fn every_id_comes_back_from_its_bits() {
    let mut runtime = Runtime::<Log>::new();
    for timer in [Timer::after(ms(1)), Timer::after(ms(1)).real(), Timer::after(ms(1)).fixed()] {
        let id = runtime.once(timer, |_, _| {});
        assert_eq!(TimerId::from_bits(id.to_bits()), Some(id));
    }
    let system = runtime.add_system(Phase::Update, "", |_, _| {});
    let (task, owner, event) = (runtime.spawn(async |_| {}), runtime.owner(), runtime.event());
    assert_eq!(SystemId::from_bits(system.to_bits()), Some(system));
    assert_eq!(TaskId::from_bits(task.to_bits()), Some(task));
    assert_eq!(Owner::from_bits(owner.to_bits()), Some(owner));
    assert_eq!(Event::<u8>::from_bits(event.to_bits()), Some(event));
    assert!(TimerId::from_bits(0).is_none() && TaskId::from_bits(0).is_none());
    assert!(Event::<u8>::from_bits(0).is_none());
}

#[test]
fn null_ids_name_nothing() {
    let mut runtime = Runtime::<Log>::new();
    runtime.add_system(Phase::Update, "", |_, _| {});
    _ = runtime.owner();
    assert!(!runtime.is_alive(Owner::default()) && !runtime.disable_system(SystemId::default()));
    runtime.owned_by(Owner::default()).after(ms(0), says("orphan"));
    start(&runtime, script!(|co| co.wait_for(Event::<()>::default()), "heard"));
    runtime.emit(Event::default(), ());
    assert_eq!(frame(&mut runtime, 1), NOTHING);
}

#[test]
fn forged_ids_act_only_on_what_is_live() {
    let mut runtime = Runtime::<Log>::new();
    let owner = runtime.owner();
    for _ in 0..3 {
        runtime.cancel(runtime.owned_by(owner).after(ms(1), says("cancelled")));
        runtime.owned_by(owner).after(ms(1), says("timer"));
        runtime.owned_by(owner).spawn(script!(|co| co.next_frame(), "task"));
        runtime.stop(runtime.owned_by(owner).spawn(async |_| {}));
    }
    let indices = (0..12).flat_map(|index| (0..4).map(move |tag| tag << 30 | index));
    let forged = indices.flat_map(|index| [1, 2, 3, 4, 0xFFFF_FFFF].map(|age| age << 32 | index));
    let (mut timers, mut tasks, mut owners) = (0, 0, 0);
    for bits in forged {
        let timer = TimerId::from_bits(bits).filter(|&id| runtime.reset_timer(id));
        timers += usize::from(timer.is_some_and(|id| runtime.cancel(id)));
        tasks += usize::from(runtime.stop(TaskId::from_bits(bits).unwrap()));
        owners += usize::from(runtime.pause_owner(Owner::from_bits(bits).unwrap()));
    }
    assert_eq!((timers, tasks, owners), (3, 3, 1));
    assert_eq!(frame(&mut runtime, 1), NOTHING);
}

#[test]
fn an_event_with_the_wrong_type_neither_hears_nor_is_heard() {
    let mut runtime = Runtime::new();
    let number = runtime.event::<u64>();
    let text = Event::<String>::from_bits(number.to_bits()).unwrap();
    start(&runtime, async move |co| say(co, co.wait_for(text).await));
    start(&runtime, async move |co| say(co, co.wait_for(number).await));
    runtime.emit(number, 1);
    assert_eq!(frame(&mut runtime, 1), ["1"]);
    start(&runtime, async move |co| say(co, co.wait_for(number).await));
    runtime.emit(text, "text".into());
    assert_eq!(frame(&mut runtime, 1), ["text"]);
}
