use std::time::Duration;

use hitchless::watch::{RecordOptions, SourceKind, Stage};
use hitchless::{Phase, Runtime};

use crate::support::{injected_panic, panic_message};
use crate::{DT, allocate, bytes_by_name, roomy_runtime};

fn recording_runtime<W>() -> Runtime<W> {
    let runtime = roomy_runtime();
    runtime.watch().start_recording(RecordOptions::new());
    runtime
}

#[test]
fn a_system_a_timer_and_a_coroutine_each_pay_in_their_own_frame() {
    let mut runtime = recording_runtime::<()>();
    let first_line = line!() + 1;
    runtime.add_system(Phase::LateUpdate, "paths", |_, frame| {
        allocate(if frame.time().frame() == 2 { 100 } else { 0 })
    });
    let timer_line = line!() + 1;
    runtime.after(DT * 3, |_, _| allocate(200));
    let coroutine_line = line!() + 1;
    runtime.named("boss").start(&mut (), async |co| {
        co.frames(4).await;
        allocate(300);
    });
    (0..5).for_each(|_| runtime.tick(&mut (), DT));

    let recording = runtime.watch().recording().unwrap();
    let bytes: Vec<_> = recording.frames().map(|frame| frame.bytes().unwrap()).collect();
    assert_eq!(bytes, [0, 100, 200, 300, 0]);
    for (frame, kind, name, line, stage) in [
        (2, SourceKind::System, Some("paths"), first_line, Stage::LateUpdate),
        (3, SourceKind::Timer, None, timer_line, Stage::Timers),
        (4, SourceKind::Coroutine, Some("boss"), coroutine_line, Stage::Coroutines),
    ] {
        let [cost] = recording.breakdown(frame).unwrap()[..] else { panic!("frame {frame}") };
        let (source, heap) = (cost.source.unwrap(), cost.heap.unwrap());
        assert_eq!((source.kind(), source.name(), cost.stage), (kind, name, stage));
        assert_eq!((source.location().file(), source.location().line()), (file!(), line));
        assert_eq!((heap.allocations, heap.frees, heap.bytes), (1, 1, (frame - 1) * 100));
    }
}

#[test]
fn a_coroutine_started_from_a_system_pays_for_itself() {
    let mut runtime = recording_runtime::<()>();
    runtime.add_system(Phase::Update, "spawner", |world, frame| {
        allocate(1);
        frame.named("child").start(world, async |co| {
            allocate(20);
            co.with(|_, frame| frame.watch().scope("inner", || allocate(4000)));
            co.next_frame().await;
            allocate(50_000);
        });
        allocate(300);
    });
    runtime.tick(&mut (), DT);
    let first = [("child", 20), ("inner", 4000), ("spawner", 301)];
    assert_eq!(bytes_by_name(runtime.watch(), 1), first);
    runtime.tick(&mut (), DT);
    assert_eq!(bytes_by_name(runtime.watch(), 2)[..2], [("child", 20), ("child", 50_000)]);
}

#[test]
fn what_happens_between_ticks_belongs_to_no_frame() {
    let mut runtime = recording_runtime::<()>();
    for _ in 0..2 {
        allocate(8);
        runtime.start(&mut (), async |_| allocate(16));
        runtime.tick(&mut (), DT);
        assert_eq!(runtime.last_frame().heap_calls(), Some(0));
    }
    assert_eq!(runtime.watch().recording().unwrap().totals(), []);
}

#[test]
fn an_engine_is_not_blamed_for_what_it_does_between_split_calls() {
    let mut runtime = recording_runtime::<()>();
    runtime.add_system(Phase::LateUpdate, "ours", |_, _| allocate(5));
    runtime.begin_frame(&mut (), DT);
    for part in [Runtime::run_update, Runtime::run_late_update, Runtime::end_frame] {
        allocate(1000);
        runtime.start(&mut (), async |_| allocate(2000));
        part(&mut runtime, &mut ());
    }
    assert_eq!(runtime.last_frame().bytes(), Some(5));
    assert_eq!(bytes_by_name(runtime.watch(), 1), [("ours", 5)]);
}

#[test]
fn the_hosts_closure_is_a_stage_of_its_own() {
    let mut runtime = recording_runtime::<()>();
    runtime.tick_with(&mut (), DT, |_, _| allocate(9));
    let cost = runtime.watch().recording().unwrap().totals()[0];
    assert_eq!((cost.stage, cost.heap.unwrap().bytes), (Stage::Host, 9));
}

#[test]
fn a_runtime_that_ticks_inside_a_system_is_part_of_that_system() {
    let mut inner = recording_runtime::<()>();
    inner.add_system(Phase::Update, "room", |_, _| allocate(70));
    let mut outer = recording_runtime::<Runtime<()>>();
    outer.add_system(Phase::Update, "rooms", |inner, _| {
        allocate(2);
        inner.tick(&mut (), DT);
    });
    outer.tick(&mut inner, DT);
    assert_eq!(bytes_by_name(inner.watch(), 1), [("room", 70)]);
    assert_eq!(bytes_by_name(outer.watch(), 1), [("rooms", 72)]);
}

#[test]
fn a_frame_that_panics_is_recorded_and_leaves_nothing_for_the_next() {
    let mut runtime = recording_runtime::<bool>();
    runtime.add_system(Phase::Update, "before", |_, _| allocate(3));
    runtime.add_system(Phase::Update, "fragile", |fails, _| {
        if *fails {
            injected_panic();
        }
    });
    panic_message(|| runtime.tick(&mut true, Duration::ZERO));
    assert_eq!(runtime.last_frame().frame(), 1);
    assert!(bytes_by_name(runtime.watch(), 1).contains(&("before", 3)));
    runtime.tick(&mut false, DT);
    assert_eq!(bytes_by_name(runtime.watch(), 2), [("before", 3)]);
}

#[test]
fn a_system_cannot_end_the_runtimes_frame() {
    let mut runtime = Runtime::<()>::new();
    runtime.add_system(Phase::Update, "meddler", |_, frame| _ = frame.watch().end_frame());
    assert!(panic_message(|| runtime.tick(&mut (), DT)).contains("use `scope`"));
}
