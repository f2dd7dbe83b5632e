//! `NativeArray` against `Vec`.

use std::hash::{BuildHasher, RandomState};
use std::panic::{AssertUnwindSafe, catch_unwind};

use hitchless::bytemuck::{Pod, PodCastError, Zeroable};
use hitchless::memory::{AudioKernel, Persistent, Temp};
use hitchless::{List, NativeArray};

use crate::support::Liar;
use crate::support::heap::heap_calls;
use crate::support::ledger::Ledger;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

#[test]
fn an_iterator_need_not_know_or_tell_its_length() {
    let memory = Persistent::new();
    for len in [0, 1, 5, 100] {
        for claim in [0, 1, 5, 300] {
            let array = NativeArray::from_iter_in(Liar(0..len, claim), &memory);
            assert_eq!(array, Vec::from_iter(0..len));
            assert_eq!(memory.stats().live, 4 * array.len());
        }
    }
    let kernel = AudioKernel::with_capacity(400);
    assert_eq!(NativeArray::from_iter_in(Liar(0..100, 0), &kernel).len(), 100);
    assert!(NativeArray::try_from_iter_in(Liar(0..101, 0), &kernel).is_err());
    assert_eq!(kernel.stats().live, 0);
}

#[test]
fn zeroed_memory_is_zero_after_it_was_dirty() {
    let temp = Temp::new();
    drop(NativeArray::filled_in(100, u64::MAX, &temp));
    assert_eq!(NativeArray::<u64, _>::zeroed_in(100, &temp), [0; 100]);
}

#[test]
fn empty_arrays_and_empty_elements_take_no_memory() {
    let kernel = AudioKernel::with_capacity(0);
    assert!(NativeArray::<Line, _>::zeroed_in(0, &kernel).as_ptr().is_aligned());
    assert_eq!(NativeArray::<(), _>::zeroed_in(usize::MAX, &kernel).len(), usize::MAX);
    let units = NativeArray::from_iter_in(Liar(0..9, 0).map(drop), &kernel);
    assert_eq!(units.into_iter().rev().count(), 9);
}

#[test]
fn a_panic_at_any_call_drops_each_element_once_and_frees_the_memory() {
    for calls in 0.. {
        let (ledger, memory) = (Ledger::default(), Persistent::new());
        ledger.panic_after(calls);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let values = (0..6).filter(|_| true).inspect(|_| ledger.call());
            let first = NativeArray::from_iter_in(values.map(|n| ledger.track(n)), &memory);
            let mut second = NativeArray::filled_in(2, ledger.track(9), &memory);
            second.clone_from(&first);
            second.clone_from(&first.clone());
            let mut rest = second.into_iter();
            assert_eq!([rest.next(), rest.next_back()].map(|end| end.unwrap().value()), [0, 5]);
            assert_eq!(rest.len(), 4);
        }));
        let never_panicked = ledger.disarm();
        assert_eq!((outcome.is_ok(), ledger.alive(), memory.stats().live), (never_panicked, 0, 0));
        if never_panicked {
            return assert!(calls > 40);
        }
    }
}

#[test]
fn reinterpreting_keeps_the_bytes_or_gives_the_array_back() {
    let memory = Persistent::new();
    let bytes = NativeArray::filled_in(64, 1_u8, &memory);
    let (error, bytes) = bytes.reinterpret::<[u8; 3]>().unwrap_err();
    assert_eq!(error, PodCastError::OutputSliceWouldHaveSlop);
    let (error, bytes) = bytes.reinterpret::<Line>().unwrap_err();
    assert_eq!(error, PodCastError::TargetAlignmentGreaterAndInputNotAligned);
    assert_eq!(bytes.reinterpret::<u32>().unwrap(), [0x0101_0101; 16]);

    let bytes = NativeArray::<Line, _>::zeroed_in(2, &memory).reinterpret::<u8>().unwrap();
    assert_eq!(bytes.reinterpret::<Line>().unwrap().len(), 2);
    assert_eq!(memory.stats().live, 0);
}

#[test]
fn it_converts_to_and_from_a_list_in_the_same_allocator() {
    let (ledger, memory) = (Ledger::default(), Persistent::new());
    let mut list = List::from(NativeArray::from_iter_in((0..5).map(|n| ledger.track(n)), &memory));
    list.remove(0);
    list.push(ledger.track(5));
    let array = NativeArray::from(list);
    assert!(array.iter().map(|element| element.value()).eq(1..=5));
    assert_eq!((ledger.alive(), memory.stats().live), (5, size_of_val(&array[..])));
}

#[test]
fn the_usual_traits_agree_with_a_slice() {
    let mut array = NativeArray::from([3, 1, 2]);
    let hasher = RandomState::new();
    assert_eq!(hasher.hash_one(&array), hasher.hash_one(&[3, 1, 2][..]));
    assert_eq!(format!("{array:?}"), "[3, 1, 2]");
    let (prefix, empty) = (NativeArray::from(vec![3, 1]), NativeArray::default());
    assert!(empty < prefix && prefix < array);
    let other = NativeArray::filled(3, 8);
    assert_eq!(heap_calls(|| array.clone_from(&other)), 0);
    assert_eq!(array, other);
}

#[cfg(feature = "serde")]
#[test]
fn it_is_saved_as_a_sequence() {
    let array = NativeArray::from([1_u16, 300]);
    assert_eq!(serde_json::to_string(&array).unwrap(), "[1,300]");
    let saved = postcard::to_allocvec(&array).unwrap();
    assert_eq!(postcard::from_bytes::<NativeArray<u16>>(&saved).unwrap(), array);
    let huge_length = postcard::to_allocvec(&(usize::MAX / 4)).unwrap();
    assert!(postcard::from_bytes::<NativeArray<u16>>(&huge_length).is_err());
}

#[test]
fn a_refused_fill_gives_its_value_back() {
    let temp = hitchless::Temp::new().with_limit(64);
    let refused = NativeArray::try_filled_in(100, String::from("kept"), &temp).unwrap_err();
    assert_eq!((refused.value.as_str(), refused.error.limit()), ("kept", Some(64)));
}
