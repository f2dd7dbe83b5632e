//! Groups that end and pause together.

use std::cell::RefCell;

use hitchless::{Owner, Phase, Runtime, Timer};

use crate::support::heap::heap_calls;
use crate::support::ledger::Ledger;
use crate::support::sorted;
use crate::*;

const ARMY: usize = if cfg!(miri) { 50 } else { 4000 };

#[test]
fn cancelling_takes_the_whole_tree_and_nothing_else() {
    let mut runtime = Runtime::new();
    let level = runtime.owner();
    let [boss, door] = [(); 2].map(|()| runtime.child_owner(level));
    let turret = runtime.child_owner(boss);
    for (owner, name) in [(level, "level"), (boss, "boss"), (turret, "turret"), (door, "door")] {
        runtime.owned_by(owner).after(ms(1), says(name));
        runtime.owned_by(owner).spawn(async move |co| say(co, name));
    }
    assert!(
        runtime.cancel_owner(boss) && !runtime.cancel_owner(boss) && !runtime.cancel_owner(turret)
    );
    assert_eq!(frame(&mut runtime, 1), ["level", "door", "level", "door"]);
    assert_eq!(runtime.owner_count(), 2);
}

#[test]
fn what_an_owned_thing_creates_inherits_its_owner_unless_it_opts_out() {
    let mut runtime = Runtime::new();
    let owner = runtime.owner();
    runtime.owned_by(owner).after(ms(1), |log, frame| {
        frame.start(log, async |co| {
            co.after(ms(5), says("inherited timer"));
            co.unowned().after(ms(5), says("corpse fades"));
            co.next_frame().await;
            co.spawn(waits_then_says!(|co| co.next_frame(), "inherited coroutine"));
        });
    });
    runtime.add_system(Phase::LateUpdate, "", |_, frame| assert_eq!(frame.current_owner(), None));
    frame(&mut runtime, 1);
    frame(&mut runtime, 1);
    runtime.cancel_owner(owner);
    assert_eq!((0..3).flat_map(|_| frame(&mut runtime, 5)).collect::<Log>(), ["corpse fades"]);
}

#[test]
fn scheduling_on_a_dead_owner_does_nothing() {
    let ledger = Ledger::default();
    let mut log = Log::new();
    let mut runtime = Runtime::<Log>::new();
    let dead = runtime.owner();
    runtime.cancel_owner(dead);
    let _successor = runtime.owner();

    let (a, b) = (ledger.track(1), ledger.track(2));
    let timer = runtime.owned_by(dead).after(ms(1), move |log, _| log.push(format!("{a:?}")));
    let task = runtime
        .owned_by(runtime.child_owner(dead))
        .start(&mut log, async move |co| say(co, b.value()));
    assert!(
        !runtime.is_scheduled(timer) && !runtime.is_running(task) && !runtime.pause_owner(dead)
    );
    runtime.tick(&mut log, ms(1));
    assert_eq!((log.len(), ledger.alive()), (0, 0));
}

#[test]
fn pausing_holds_timers_and_every_kind_of_wait() {
    let mut runtime = Runtime::new();
    let parent = runtime.owner();
    let owned = runtime.owned_by(runtime.child_owner(parent));
    owned.schedule(Timer::after(ms(20)).real(), says("timer"));
    owned.start(&mut Log::new(), waits_then_says!(|co| co.next_frame(), "next_frame"));
    owned.start(&mut Log::new(), waits_then_says!(|co| co.until(|_| true), "until"));
    owned.start(&mut Log::new(), waits_then_says!(|co| co.end_of_frame(), "end_of_frame"));
    runtime.pause_owner(parent);
    owned.after(ms(20), says("new timer"));
    owned.start(&mut Log::new(), async |co| say(co, "new coroutine"));

    assert!((0..5).all(|_| frame(&mut runtime, 10).is_empty()));
    assert_eq!(runtime.until_next_deadline(), None);
    runtime.resume_owner(parent);
    assert_eq!(frame(&mut runtime, 10), ["new coroutine", "next_frame", "until", "end_of_frame"]);
    assert_eq!(frame(&mut runtime, 10), ["new timer", "timer"]);
}

#[test]
fn each_pause_has_its_own_resume() {
    let mut runtime = Runtime::new();
    let level = runtime.owner();
    let stunned = runtime.child_owner(level);
    runtime.owned_by(stunned).after(ms(1), says("stunned"));
    let timer = runtime.owned_by(level).after(ms(1), says("timer"));
    runtime.pause_owner(stunned);
    runtime.pause_timer(timer);
    runtime.pause_owner(level);
    runtime.resume_owner(level);
    assert_eq!(frame(&mut runtime, 1), NOTHING);

    runtime.pause_owner(level);
    runtime.resume_owner(stunned);
    runtime.resume_timer(timer);
    assert!(runtime.is_owner_paused(stunned) && runtime.is_timer_paused(timer));
    assert_eq!(frame(&mut runtime, 1), NOTHING);
    runtime.resume_owner(level);
    assert_eq!(frame(&mut runtime, 1), ["stunned", "timer"]);
}

#[test]
fn cancelling_10_000_sleeping_owners_runs_every_destructor() {
    let ledger = Ledger::default();
    let runtime = Runtime::<Log>::new();
    let owners: Vec<_> = (0..small(10_000)).map(|_| runtime.owner()).collect();
    for &owner in &owners {
        let (a, b) = (ledger.track(1), ledger.track(2));
        runtime.owned_by(owner).every(ms(5000), move |log, _| log.push(format!("{a:?}")));
        runtime
            .owned_by(owner)
            .start(&mut Log::new(), waits_then_says!(|co| co.wait(ms(5000)), b.value()));
    }
    assert_eq!((runtime.timer_count(), runtime.task_count()), (owners.len(), owners.len()));
    assert!(owners.iter().all(|&owner| runtime.cancel_owner(owner)));
    assert_eq!(
        (runtime.timer_count(), runtime.task_count(), runtime.owner_count(), ledger.alive()),
        (0, 0, 0, 0)
    );
}

#[test]
fn a_chain_of_100_000_owners_uses_no_stack() {
    let runtime = Runtime::new();
    let root = runtime.owner();
    let leaf = (0..small(100_000)).fold(root, |parent, _| runtime.child_owner(parent));
    let timer = runtime.owned_by(leaf).after(ms(1), says("leaf"));
    assert!(runtime.pause_owner(root) && runtime.is_timer_paused(timer));
    assert!(runtime.resume_owner(root) && !runtime.is_timer_paused(timer));
    runtime.cancel_owner(root);
    assert_eq!((runtime.timer_count(), runtime.owner_count()), (0, 0));
}

#[test]
fn an_owned_callback_can_change_the_scene() {
    let mut runtime = Runtime::new();
    let (boss, event) = (runtime.owner(), runtime.event());
    runtime.after(ms(2), says("old timer"));
    start(&runtime, waits_then_says!(|co| co.next_frame(), "old coroutine"));
    runtime.owned_by(boss).every(ms(1), move |log, frame| {
        frame.emit(event, ());
        frame.cancel_all();
        frame.start(log, waits_then_says!(|co| co.wait_for(event), "old event"));
        frame.spawn(async |co| say(co, "new scene"));
    });
    assert_eq!(frame(&mut runtime, 5), ["new scene"]);
    assert_eq!(
        (runtime.timer_count(), runtime.task_count(), runtime.is_alive(boss)),
        (0, 1, false)
    );
}

#[test]
fn an_owner_outlives_the_end_of_its_tasks_or_timers() {
    let mut runtime = Runtime::<Log>::new();
    let boss = runtime.owner();
    // More than are fetched ahead in one batch.
    for _ in 0..100 {
        let turret = runtime.owned_by(runtime.child_owner(boss));
        turret.every(ms(1), says("shot"));
        turret.start(&mut Log::new(), async |co| {
            let _guard = OnDrop(|| _ = co.spawn(waits_then_says!(|co| co.frames(1), "spared")));
            co.next_frame().await;
            say(co, "stopped");
        });
    }
    assert!(runtime.stop_tasks_of(boss));
    assert_eq!(frame(&mut runtime, 1), ["shot"; 100]);
    assert!(runtime.cancel_timers_of(boss));
    assert_eq!(frame(&mut runtime, 1), ["spared"; 100]);

    runtime.owned_by(boss).after(ms(1), says("again"));
    assert_eq!((frame(&mut runtime, 1), runtime.owner_count()), (vec!["again".into()], 101));
    runtime.cancel_owner(boss);
    assert!(!runtime.stop_tasks_of(boss) && !runtime.cancel_timers_of(boss));
}

/// Units that have each been replaced once, so that their order is not that of the table.
/// `add` gets each unit's number and owner. The numbers of those that are left come back in order.
fn churned_army(runtime: &Runtime<Log>, root: Owner, add: impl Fn(usize, Owner)) -> Vec<usize> {
    let enlist = |number| {
        let unit = runtime.child_owner(root);
        add(number, unit);
        unit
    };
    let units: Vec<_> = (0..ARMY).map(enlist).collect();
    for turn in 0..ARMY {
        runtime.cancel_owner(units[turn * 7919 % ARMY]);
        enlist(ARMY + turn);
    }
    (ARMY..2 * ARMY).collect()
}

#[test]
fn a_churned_army_resumes_but_for_those_that_are_paused_themselves() {
    let mut runtime =
        Runtime::builder().owners(ARMY + 1).coroutines(ARMY).timers(ARMY).build().unwrap();
    let (root, chosen) = (runtime.owner(), Cell::<(Owner, _)>::default());
    let army = churned_army(&runtime, root, |number, unit| {
        runtime
            .owned_by(unit)
            .start(&mut Log::new(), waits_then_says!(|co| co.next_frame(), number));
        let timer = runtime.owned_by(unit).after(ms(5), says("timer"));
        chosen.set(match number - number.min(ARMY) {
            7 => (unit, timer),
            8 => (chosen.get().0, timer),
            _ => chosen.get(),
        });
    });
    let (stunned, held_timer) = chosen.get();
    runtime.pause_owner(stunned);
    runtime.pause_timer(held_timer);

    assert_eq!(heap_calls(|| _ = runtime.pause_owner(root)), 0);
    assert_eq!(frame(&mut runtime, 10), NOTHING);
    assert_eq!(heap_calls(|| _ = runtime.resume_owner(root)), 0);
    let awake = army.iter().filter(|&&number| number != ARMY + 7).map(usize::to_string);
    assert!(sorted(frame(&mut runtime, 4)) == sorted(awake.collect()));
    assert_eq!(frame(&mut runtime, 1), ["timer"; ARMY - 2]);
    assert!(runtime.is_owner_paused(stunned) && runtime.is_timer_paused(held_timer));
    assert_eq!(heap_calls(|| _ = runtime.cancel_owner(root)), 0);
    assert_eq!((runtime.timer_count(), runtime.task_count(), runtime.owner_count()), (0, 0, 0));
}

#[test]
fn a_churned_army_ends_while_its_destructors_end_other_trees() {
    let (runtime, ended) = (Runtime::new(), Rc::new(RefCell::new(Vec::new())));
    let root = runtime.owner();
    let note = |what: (&'static str, usize)| {
        let ended = ended.clone();
        OnDrop(move || ended.borrow_mut().push(what))
    };
    let army = churned_army(&runtime, root, |number, unit| {
        let [timer, task, leash] = ["timer", "task", "pet"].map(|kind| note((kind, number)));
        let (pet, frame) = (runtime.owner(), runtime.weak_frame());
        runtime.owned_by(unit).after(ms(5), move |_, _| drop(timer));
        runtime.owned_by(pet).after(ms(5), move |_, _| drop(leash));
        runtime.owned_by(unit).start(&mut Log::new(), async move |co| {
            let _guards = (task, OnDrop(|| _ = frame.with(|frame| frame.cancel_owner(pet))));
            co.next_frame().await;
        });
    });
    let all = |kinds: &[&'static str]| -> Vec<_> {
        kinds.iter().flat_map(|&kind| army.iter().map(move |&number| (kind, number))).collect()
    };
    ended.take();
    runtime.cancel_timers_of(root);
    assert!(sorted(ended.take()) == all(&["timer"]));
    runtime.cancel_owner(root);
    assert!(sorted(ended.take()) == all(&["pet", "task"]));
    assert_eq!((runtime.timer_count(), runtime.task_count(), runtime.owner_count()), (0, 0, 0));
}

/// Large trees are found by a scan of the table, and small ones by their links.
#[test]
fn a_call_on_a_tangled_forest_reaches_exactly_what_is_below_its_owner() {
    let runtime = Runtime::<Log>::new();
    // Their places are taken last first, so that children lie before their parents.
    let placeholders: Vec<_> = (0..ARMY).map(|_| runtime.owner()).collect();
    placeholders.into_iter().for_each(|owner| _ = runtime.cancel_owner(owner));
    let parent_of = |unit: usize| (unit > 1).then(|| unit - 1 - unit * 7919 % unit.min(13) / 2 * 2);
    let mut units: Vec<(Owner, _)> = Vec::new();
    for unit in 0..ARMY {
        let parent = parent_of(unit).map(|parent| units[parent].0);
        let owner = parent.map_or_else(|| runtime.owner(), |parent| runtime.child_owner(parent));
        units.push((owner, runtime.owned_by(owner).after(ms(1), |_, _| {})));
    }
    let below_any = |tops: &[usize]| {
        (0..ARMY).fold(Vec::new(), |mut is_below, unit| {
            is_below.push(tops.contains(&unit) || parent_of(unit).is_some_and(|up| is_below[up]));
            is_below
        })
    };
    let tops = [ARMY - 9, ARMY * 3 / 4, 1, ARMY / 3, 0, 5, ARMY / 2];
    let mut paused = Vec::<usize>::new();
    for top in tops.into_iter().cycle().take(2 * tops.len()) {
        match paused.iter().position(|&other| other == top) {
            Some(place) => _ = runtime.resume_owner(units[paused.remove(place)].0),
            None => _ = (paused.push(top), runtime.pause_owner(units[top].0)),
        }
        let held = units.iter().map(|unit| runtime.is_timer_paused(unit.1));
        assert!(held.eq(below_any(&paused)), "with {paused:?} paused");
    }
    for count in 1..=tops.len() {
        runtime.cancel_owner(units[tops[count - 1]].0);
        let gone =
            units.iter().map(|unit| !runtime.is_alive(unit.0) && !runtime.is_scheduled(unit.1));
        assert!(gone.eq(below_any(&tops[..count])), "after {count} cancels");
    }
}
