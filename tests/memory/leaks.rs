//! Leaks and overdue allocations, and the lines they name.

use std::cell::RefCell;
use std::mem::forget;
use std::rc::Rc;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use hitchless::allocator_api2::alloc::Allocator;
use hitchless::allocator_api2::vec::Vec as VecIn;
use hitchless::memory::{
    AudioKernel, LiveBlocks, MemoryReport, Persistent, TempJob, TempJobHandle, Tracking,
};
use hitchless::{List, NativeArray, Runtime, Soa, SoaList};

use crate::Inbox;
use crate::support::heap::heap_calls;
use crate::support::{injected_panic, panic_message};

fn leak<A: Allocator>(bytes: usize, allocator: A) -> u32 {
    forget(NativeArray::<u8, A>::zeroed_in(bytes, allocator));
    line!() - 1
}

fn lines(sites: &[LiveBlocks]) -> Vec<u32> {
    let sites = sites.iter().map(|live| live.site.unwrap());
    sites.inspect(|site| assert_eq!(site.file(), file!())).map(|site| site.line()).collect()
}

fn overdue(inbox: &Inbox) -> Vec<(usize, u64)> {
    let size_and_age = |report| match report {
        MemoryReport::Overdue { bytes, age, .. } => (bytes, age),
        other => panic!("{other}"),
    };
    inbox.take().into_iter().map(size_and_age).collect()
}

#[test]
fn every_way_to_allocate_names_the_users_line() {
    fn check(allocator: impl Allocator + Clone, live_blocks: impl Fn() -> Vec<LiveBlocks>) {
        let get = || allocator.clone();
        let first = line!() + 1;
        let zeroed = NativeArray::<u8, _>::zeroed_in(90, get());
        let _uninit = NativeArray::<u8, _>::uninit_in(80, get());
        let _filled = NativeArray::filled_in(70, 1_u8, get());
        let _copied = NativeArray::from_slice_in(&zeroed[..60], get());
        let sifted = NativeArray::from_iter_in((0..100_u8).filter(|n| n % 2 == 0), get());
        let _cloned = sifted.clone();
        assert_eq!(lines(&live_blocks()), Vec::from_iter(first..first + 6));
    }
    let memory = Persistent::new().with_tracking(Tracking::Sites);
    let handle = memory.handle();
    check(&memory, || memory.live_blocks());
    check(&handle, || memory.live_blocks());
    check(handle, || memory.live_blocks());
    let jobs = TempJob::new().with_tracking(Tracking::Sites);
    check(&jobs, || jobs.live_blocks());
    check(jobs.handle(), || jobs.live_blocks());
    let kernel = AudioKernel::with_capacity(4096).with_tracking(Tracking::Sites);
    check(&kernel, || kernel.live_blocks());
}

#[test]
fn a_list_that_grows_names_the_users_line() {
    #[derive(Soa)]
    struct Unit {
        hp: u32,
    }
    let kernel = AudioKernel::with_capacity(1 << 16).with_tracking(Tracking::Sites);
    let (mut pushed, mut extended) = (List::new_in(&kernel), List::new_in(&kernel));
    let mut units = SoaList::new_in(&kernel);
    let first = line!() + 1;
    pushed.push(1_u8);
    extended.extend((0..100_u8).filter(|n| n % 2 == 0));
    units.push(Unit { hp: 1 });
    let _cloned = extended.clone();
    let mut lines = lines(&kernel.live_blocks());
    lines.sort_unstable();
    assert_eq!(lines, Vec::from_iter(first..first + 4));
}

#[test]
fn a_dropped_allocator_reports_as_much_as_it_tracks() {
    let reports = |tracking| {
        let inbox = Inbox::default();
        let memory = Persistent::new().with_tracking(tracking).on_report(inbox.handler());
        drop(NativeArray::<u8, _>::zeroed_in(5, &memory));
        let line = leak(100, &memory).max(leak(20, &memory));
        drop(memory);
        (inbox.take().iter().map(ToString::to_string).collect::<Vec<_>>(), line)
    };
    assert_eq!(reports(Tracking::Off).0, [""; 0]);
    assert_eq!(reports(Tracking::Counts).0, ["Persistent leaked 120 bytes in 2 blocks"]);
    let (sites, line) = reports(Tracking::Sites);
    let text =
        format!("Persistent leaked 120 bytes in 2 blocks, allocated at {}:{line}:12", file!());
    assert_eq!(sites, [text]);
    assert_eq!(Tracking::default() == Tracking::Sites, cfg!(debug_assertions));
}

#[test]
fn an_array_in_an_rc_cycle_is_reported() {
    struct Node<A: Allocator>(RefCell<Option<Rc<Self>>>, NativeArray<u8, A>);
    let inbox = Inbox::default();
    let memory = Persistent::new().on_report(inbox.handler());
    let node = Rc::new(Node(RefCell::new(None), NativeArray::zeroed_in(64, memory.handle())));
    node.0.replace(Some(Rc::clone(&node)));
    let weak = Rc::downgrade(&node);
    drop(node);

    memory.report_leaks();
    assert!(matches!(inbox.take()[..], [MemoryReport::Leak { live, .. }] if live.bytes == 64));

    // A handle keeps the allocator alive, so what it holds is no leak yet.
    drop(memory);
    weak.upgrade().unwrap().0.take();
    assert_eq!(inbox.take(), []);
}

#[test]
fn a_block_older_than_four_frames_is_reported_once_and_stays_valid() {
    let inbox = Inbox::default();
    let jobs = TempJob::new().with_tracking(Tracking::Off).on_report(inbox.handler());
    let on_time = NativeArray::filled_in(10, 1_u8, &jobs);
    let mut late = VecIn::with_capacity_in(1, &jobs);
    jobs.next_frame();
    let later = NativeArray::filled_in(30, 3_u8, &jobs);
    // Growing moves the block, and does not make it younger.
    late.resize(5000, 2_u8);
    (0..3).for_each(|_| jobs.next_frame());
    drop(on_time);
    assert_eq!(overdue(&inbox), []);
    for expected in [&[(5000, 5)][..], &[(30, 5)], &[], &[]] {
        jobs.next_frame();
        assert_eq!(overdue(&inbox), expected);
    }
    assert!(late == [2; 5000] && later == [3; 30]);
}

#[test]
fn an_overdue_block_pins_only_itself() {
    let jobs = TempJob::with_capacity(64 << 10).with_tracking(Tracking::Sites).on_report(|_| {});
    let overdue = NativeArray::filled_in(100, 7_u8, &jobs);
    let calls = heap_calls(|| {
        for frame in 0..2000 {
            let _jobs =
                [20_000, 30_000, frame].map(|len| NativeArray::<u8, _>::uninit_in(len, &jobs));
            jobs.next_frame();
        }
    });
    assert_eq!((calls, jobs.stats().reserved, overdue[99]), (0, 64 << 10, 7));
}

#[test]
fn a_handler_may_use_its_allocator_and_may_panic() {
    let inbox = Inbox::default();
    let own = Arc::new(Mutex::new(None::<TempJobHandle>));
    let (note, lent) = (inbox.handler(), Arc::clone(&own));
    let jobs = TempJob::new().on_report(move |report| {
        note(report);
        let handle = lent.lock().unwrap().take();
        if let Some(handle) = handle {
            drop(NativeArray::<u8, _>::zeroed_in(8, handle));
            injected_panic();
        }
    });
    *own.lock().unwrap() = Some(jobs.handle());
    let _late = [1, 2].map(|len| NativeArray::<u8, _>::zeroed_in(len, &jobs));
    panic_message(|| (0..5).for_each(|_| jobs.next_frame()));
    jobs.next_frame();
    assert_eq!(overdue(&inbox), [(1, 5), (2, 6)]);
}

#[test]
fn the_runtime_ages_its_temp_job_and_reports_go_to_the_log() {
    struct Log;
    static LINE: OnceLock<String> = OnceLock::new();
    impl log::Log for Log {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            // The logger is shared by all tests.
            if std::thread::current().name().is_some_and(|name| name.ends_with("go_to_the_log")) {
                LINE.set(format!("{} {}", record.level(), record.args())).unwrap();
            }
        }
        fn flush(&self) {}
    }
    log::set_logger(&Log).unwrap();
    log::set_max_level(log::LevelFilter::Warn);

    let mut runtime = Runtime::<()>::new();
    let _late = NativeArray::<u8, _>::zeroed_in(77, runtime.temp_job().handle());
    for _ in 0..5 {
        assert_eq!(LINE.get(), None);
        runtime.tick(&mut (), Duration::from_millis(16));
    }
    assert!(LINE.get().unwrap().starts_with("WARN TempJob still holds 77 bytes after 5 frames"));
}
