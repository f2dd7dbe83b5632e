//! Requests that cannot be met.

use hitchless::NativeArray;
use hitchless::allocator_api2::alloc::Allocator;
use hitchless::memory::{AudioKernel, Persistent, Stats, Temp, TempJob};

use crate::support::heap::heap_calls;
use crate::support::panic_message;

const LIMIT: usize = 4096;

fn check_refusals(name: &str, allocator: impl Allocator + Clone, stats: impl Fn() -> Stats) {
    let try_bytes = |len| NativeArray::<u8, _>::try_zeroed_in(len, allocator.clone());
    assert_eq!(try_bytes(LIMIT).unwrap().len(), LIMIT);
    let kept = NativeArray::from_iter_in(0..100_u32, allocator.clone());

    let before = stats();
    let calls = heap_calls(|| {
        for extra in 0..1000 {
            let error = try_bytes(LIMIT + extra).unwrap_err();
            assert_eq!((error.size(), error.limit()), (Some(LIMIT + extra), Some(LIMIT)));
        }
    });
    assert_eq!((calls, stats()), (0, before));

    assert_eq!(
        panic_message(|| NativeArray::filled_in(5000, 0_u8, allocator.clone())),
        format!("{name} cannot allocate 5000 bytes (its limit is 4096 bytes)")
    );
    let len = usize::MAX / 4;
    let overflow = NativeArray::<u64, _>::try_uninit_in(len, allocator.clone()).unwrap_err();
    assert_eq!(overflow.size(), None);
    assert_eq!(
        panic_message(|| NativeArray::<u64, _>::zeroed_in(len, allocator.clone())),
        format!(
            "capacity overflow: {name} cannot allocate {len} x 8 bytes (its limit is 4096 bytes)"
        )
    );
    assert!(kept.iter().copied().eq(0..100));
}

#[test]
fn a_refusal_names_the_allocator_the_size_and_the_limit_and_changes_nothing() {
    let temp = Temp::new().with_limit(LIMIT);
    check_refusals("Temp", &temp, || temp.stats());
    temp.scope(|scope| assert_eq!(scope.limit(), temp.limit()));

    let jobs = TempJob::new().with_limit(LIMIT);
    check_refusals("TempJob", &jobs, || jobs.stats());
    check_refusals("TempJob", jobs.handle(), || jobs.stats());

    let memory = Persistent::with_capacity(LIMIT).with_limit(LIMIT);
    let handle = memory.handle();
    check_refusals("Persistent", &memory, || memory.stats());
    check_refusals("Persistent", &handle, || memory.stats());

    let kernel = AudioKernel::with_capacity(LIMIT);
    check_refusals("AudioKernel", &kernel, || kernel.stats());
}

#[test]
fn reserving_an_impossible_size_is_an_error() {
    for size in [usize::MAX, usize::MAX - 200, usize::MAX / 2] {
        assert!(Temp::new().try_reserve(size).is_err());
        assert!(TempJob::new().try_reserve(size).is_err());
        assert!(Persistent::new().try_reserve(size).is_err());
        assert!(AudioKernel::try_with_capacity(size).is_err());
    }
}

#[test]
fn reserving_is_not_growing_and_is_done_once() {
    let memory = Persistent::new();
    memory.reserve(100_000);
    let calls = heap_calls(|| {
        memory.reserve(100_000);
        NativeArray::<u8, _>::zeroed_in(100_000, &memory);
    });
    let Stats { live, peak, reserved, grown, .. } = memory.stats();
    assert_eq!((calls, live, peak, reserved, grown), (0, 0, 100_000, 100_000, 0));
    NativeArray::<u8, _>::zeroed_in(100_001, &memory);
    assert_eq!(memory.stats().grown, 1);
}

#[test]
fn a_setting_that_comes_too_late_panics() {
    assert_eq!(
        panic_message(|| Temp::with_capacity(2000).with_limit(1000)),
        "a limit of 1000 bytes is below the 2000 reserved"
    );
    let memory = Persistent::new();
    let _handle = memory.handle();
    assert!(panic_message(|| memory.with_limit(1)).contains("before taking a handle"));

    let kernel = AudioKernel::with_capacity(100);
    kernel.allocate(crate::bytes(1)).unwrap();
    let message = panic_message(|| kernel.with_tracking(hitchless::memory::Tracking::Off));
    assert_eq!(message, "tracking cannot change to Off with 1 blocks live");
}

#[test]
fn other_crates_containers_live_in_each_allocator() {
    fn check(allocator: impl Allocator + Copy) {
        let calls =
            heap_calls(|| {
                let mut map =
                    hashbrown::HashMap::with_hasher_in(std::hash::RandomState::new(), allocator);
                map.extend((0..500).map(|key| {
                    (key, hitchless::allocator_api2::boxed::Box::new_in(key, allocator))
                }));
                assert!((0..500).all(|key| *map[&key] == key));
            });
        assert_eq!(calls, 0);
    }
    check(&Temp::with_capacity(1 << 18));
    check(&TempJob::with_capacity(1 << 18));
    check(&Persistent::with_capacity(1 << 18));
    check(&AudioKernel::with_capacity(1 << 18));
}
