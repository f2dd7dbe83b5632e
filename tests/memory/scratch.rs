//! `Temp` over frames: what it keeps, rewinds and grows in place.

use std::fmt;

use hitchless::NativeArray;
use hitchless::allocator_api2::alloc::Allocator;
use hitchless::allocator_api2::vec::Vec;
use hitchless::memory::Temp;

use crate::bytes;
use crate::support::heap::heap_calls;
use crate::support::{injected_panic, panic_message};

#[test]
fn an_unused_temp_makes_no_heap_call() {
    let calls = heap_calls(|| {
        let mut temp = Temp::new();
        temp.scope(|scope| assert_eq!(scope.format(format_args!("")), ""));
        temp.reset();
        assert_eq!(temp.stats(), Default::default());
    });
    assert_eq!(calls, 0);
}

#[test]
fn a_frame_that_spills_into_three_chunks_repeats_without_a_heap_call() {
    let mut temp = Temp::with_capacity(1000);
    let mut frame = || {
        heap_calls(|| {
            for size in [900, 16_000, 17_000] {
                (&temp).allocate(bytes(size)).unwrap();
            }
            temp.reset();
        })
    };
    assert_eq!([frame(), frame(), frame()], [2, 0, 0]);
    let stats = temp.stats();
    assert_eq!((stats.live, stats.peak, stats.grown), (0, 33_900, 2));
}

#[test]
fn reserved_memory_is_used_before_the_heap() {
    let temp = Temp::with_capacity(100);
    (&temp).allocate(bytes(60)).unwrap();
    temp.reserve(50_000);
    let calls = heap_calls(|| {
        temp.reserve(50_000);
        (0..500).for_each(|_| assert!((&temp).allocate(bytes(100)).is_ok()));
    });
    assert_eq!((calls, temp.stats().reserved, temp.stats().grown), (0, 50_100, 0));
}

#[test]
fn the_last_block_grows_and_is_freed_in_place() {
    let temp = Temp::with_capacity(1 << 16);
    let mut values = Vec::with_capacity_in(1, &temp);
    let start = values.as_ptr();
    values.extend(0..10_000_u32);
    assert_eq!((values.as_ptr(), temp.stats().live), (start, 4 * values.capacity()));
    drop(values);
    assert!(temp.stats().live == 0 && temp.stats().peak >= 40_000);
}

#[test]
fn a_scope_rewinds_its_own_blocks_and_keeps_the_outer_ones() {
    let temp = Temp::with_capacity(4096);
    let label = |unit| {
        temp.scope(|scope| {
            scope.allocate(bytes(3000)).unwrap();
            temp.format(format_args!("{unit:02}"))
        })
    };
    let labels: std::vec::Vec<_> = (0..50).map(label).collect();
    assert!(labels.iter().enumerate().all(|(unit, label)| label.parse() == Ok(unit)));
    assert_eq!(temp.stats().grown, 0);
}

#[test]
fn a_panic_rewinds_every_scope_it_leaves() {
    let temp = Temp::new();
    let kept = NativeArray::filled_in(16, 7_u8, &temp);
    let spill = |scope: &Temp| scope.allocate(bytes(100_000)).map(|_| injected_panic());
    panic_message(|| temp.scope(|outer| outer.scope(spill)));
    assert_eq!((temp.stats().live, temp.stats().peak), (16, 100_016));
    assert_eq!((NativeArray::filled_in(16, 9_u8, &temp)[0], kept[0]), (9, 7));
}

#[test]
fn text_is_formatted_without_the_heap_even_by_a_display_that_uses_the_same_temp() {
    let temp = Temp::with_capacity(1024);
    let hp = fmt::from_fn(|f| f.write_str(temp.format(format_args!("{:>5} hp", 42))));
    let calls = heap_calls(|| {
        assert_eq!(temp.format(format_args!("größe {hp}, {hp}")), "größe    42 hp,    42 hp");
    });
    assert_eq!(calls, 0);
}

#[test]
fn text_may_fill_the_limit_and_not_pass_it() {
    let mut temp = Temp::new().with_limit(100);
    assert_eq!(temp.format(format_args!("{:100}", 1)).len(), 100);
    temp.reset();
    assert_eq!(temp.try_format(format_args!("{:101}", 1)).unwrap_err().limit(), Some(100));
    assert_eq!(temp.stats().live, 0);
}

#[test]
fn at_the_limit_a_chunk_that_was_skipped_is_still_used() {
    let temp = Temp::with_capacity(1000).with_limit(3000);
    assert_eq!(
        [2000, 1000, 1].map(|size| (&temp).allocate(bytes(size)).is_ok()),
        [true, true, false]
    );
}

#[test]
fn the_same_blocks_in_another_order_make_no_heap_call() {
    let mut temp = Temp::new();
    let take =
        |temp: &Temp, sizes: &[usize]| sizes.iter().all(|&size| temp.allocate(bytes(size)).is_ok());
    assert!(take(&temp, &[16_000, 16_000, 32_000]));
    temp.reset();
    let calls = heap_calls(|| {
        for sizes in [[32_000, 16_000, 16_000], [16_000, 32_000, 16_000]] {
            assert!(temp.scope(|scope| take(scope, &sizes) && scope.stats().live == 64_000));
            assert!(temp.stats().live == 0 && take(&temp, &sizes));
            assert_eq!(temp.stats().live, 64_000);
            temp.reset();
        }
    });
    assert_eq!(calls, 0);
}

#[test]
fn what_a_large_block_left_of_a_chunk_is_used_before_the_heap() {
    let temp = Temp::with_capacity(1000);
    temp.reserve(2000);
    let calls = heap_calls(|| {
        assert!([100, 2000, 900].iter().all(|&size| (&temp).allocate(bytes(size)).is_ok()));
    });
    assert_eq!((calls, temp.stats().live), (0, 3000));
}

#[test]
fn text_may_fill_the_reservation_without_a_heap_call() {
    let temp = Temp::with_capacity(100);
    let calls = heap_calls(|| assert_eq!(temp.format(format_args!("{:100}", 1)).len(), 100));
    assert_eq!((calls, temp.stats().peak), (0, 100));
}

#[test]
fn a_display_that_panics_or_opens_a_scope_leaves_other_text_alone() {
    let temp = Temp::with_capacity(1024);
    let kept = temp.format(format_args!("kept"));
    let broken = fmt::from_fn(|f| f.write_str("half").map(|()| injected_panic()));
    panic_message(|| temp.format(format_args!("{broken}")));
    assert_eq!(temp.stats().live, 4);

    let scoped =
        fmt::from_fn(|f| temp.scope(|scope| f.write_str(scope.format(format_args!("{:4}", 7)))));
    let text = temp.format(format_args!("a{scoped}b{scoped}"));
    NativeArray::filled_in(512, 0xFF_u8, &temp);
    assert_eq!((kept, text), ("kept", "a   7b   7"));
}

#[test]
fn the_last_block_grows_zeroed_in_place() {
    let temp = Temp::with_capacity(100).with_limit(100);
    drop(NativeArray::filled_in(100, 0xFF_u8, &temp));
    let block = (&temp).allocate(bytes(40)).unwrap().cast::<u8>();
    // SAFETY: the block is live and is written before it grows, and the growth writes the rest.
    let grown = unsafe {
        block.write_bytes(7, 40);
        (&temp).grow_zeroed(block, bytes(40), bytes(100)).unwrap().as_ref()
    };
    assert_eq!((grown.as_ptr(), temp.stats().live), (block.as_ptr().cast_const(), 100));
    assert!(grown[..40] == [7; 40] && grown[40..] == [0; 60]);
}

#[test]
fn the_peak_counts_every_scope_and_is_seen_from_inside_one() {
    let temp = Temp::with_capacity(4096);
    drop(NativeArray::<u8, _>::uninit_in(1024, &temp));
    temp.scope(|outer| {
        // An empty block is a dangling pointer, as the cursor of a lent arena is.
        drop(hitchless::allocator_api2::boxed::Box::new_in((), &temp));
        outer.allocate(bytes(500)).unwrap();
        assert_eq!(outer.stats().peak, 1024);
        outer.scope(|inner| inner.allocate(bytes(2000)).map(drop)).unwrap();
        assert_eq!(outer.scope(Temp::stats).peak, 2500);
    });
    assert_eq!((temp.stats().live, temp.stats().peak), (0, 2500));
}
