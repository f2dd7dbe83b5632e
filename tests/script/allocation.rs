//! No heap call within the capacity, and blame for a script that makes one.

use hitchless::script::{ScriptId, Scripts, script, wait};

use crate::ms;
use crate::support::heap::heap_calls;

#[script]
#[derive(Clone)]
async fn busy(_: &mut Scripts<busy>, mut seed: u64) {
    while !seed.is_multiple_of(11) {
        wait(ms([0, 0, 3, 25, 4000][seed as usize % 5])).await;
        seed = seed * 7 % 1009;
    }
}

#[test]
fn churn_snapshots_and_rollbacks_make_no_heap_call() {
    for capacity in [1, 100] {
        let [mut scripts, mut snapshot] =
            [(); 2].map(|()| Scripts::<busy>::with_capacity(capacity));
        let (room, mut ids) = (scripts.capacity(), Vec::<ScriptId>::with_capacity(1 << 16));
        let calls = heap_calls(|| {
            for step in 0..6000_u64 {
                if scripts.len() == room {
                    // Mostly the newest, so that old scripts stay ahead of many that have ended.
                    let victim = if step % 4 == 0 { 0 } else { room - 1 };
                    let id = scripts.iter().nth(victim).unwrap().id;
                    scripts.stop(id);
                }
                ids.push(scripts.start(busy(step)));
                scripts.pause(ids[ids.len().saturating_sub(7)]);
                scripts.resume(ids[ids.len().saturating_sub(9)]);
                if step % 2000 > 1000 && step % 20 == 0 {
                    Scripts::tick(&mut scripts, |scripts| scripts, ms(16));
                }
                if step % 7 == 0 {
                    snapshot.clone_from(&scripts);
                    scripts.clone_from(&snapshot);
                }
            }
        });
        assert_eq!((calls, scripts.capacity(), scripts.clone().capacity()), (0, room, room));
        assert!(room >= capacity);
    }
}

#[test]
fn a_snapshot_needs_no_room_for_scripts_that_have_ended() {
    let [mut scripts, mut snapshot] = [1000, 2].map(Scripts::<busy>::with_capacity);
    let kept = scripts.start(busy(11));
    for _ in 0..1000 {
        let id = scripts.start(busy(1));
        scripts.stop(id);
    }
    assert_eq!(heap_calls(|| snapshot.clone_from(&scripts)), 0);
    assert!(snapshot.contains(kept));
    Scripts::tick(&mut snapshot, |scripts| scripts, ms(1));
    assert!(snapshot.is_empty());
}

#[test]
fn an_empty_one_makes_no_heap_call_and_too_much_room_is_an_error() {
    let idle = || Scripts::<busy>::tick(&mut Scripts::new().clone(), |scripts| scripts, ms(1));
    assert_eq!(heap_calls(idle), 0);
    assert!(Scripts::<busy>::try_with_capacity(usize::MAX).is_err());
}

#[test]
fn the_watch_blames_a_script_by_name() {
    use hitchless::watch::{OnOffence, SourceKind};
    use hitchless::{Phase, Runtime};

    type World = crate::Stage<chatty>;
    let line = line!() + 2;
    #[script]
    async fn chatty(world: &mut World) {
        world.note(1);
    }

    let (mut world, mut runtime) = (World::with(chatty()), Runtime::new());
    runtime.add_system(Phase::Update, "scripts", |world: &mut World, frame| {
        Scripts::tick_watched(
            world,
            |world| &mut world.scripts,
            frame.time().delta(),
            frame.watch(),
        );
    });
    runtime.watch().set_on_offence(OnOffence::Report);
    runtime.watch().forbid_allocations(true);
    runtime.tick(&mut world, ms(10));

    let [offence] = &runtime.watch().offences()[..] else { panic!("expected one offender") };
    let source = offence.source.unwrap();
    assert_eq!((source.kind(), source.name()), (SourceKind::Script, Some("chatty")));
    assert_eq!(source.location().file(), file!());
    assert!((line - 1..=line).contains(&source.location().line()));
}
