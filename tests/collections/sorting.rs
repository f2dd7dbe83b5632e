//! The sorts are stable and agree with `Vec`'s, for every key type and size of column.

use std::cmp::{Ordering, Reverse};

use hitchless::simd::RadixKey;
use hitchless::{List, Soa, SoaList};

fn noise(len: usize) -> impl Iterator<Item = u128> {
    (1..=len as u128).map(|n| (n % 701).wrapping_mul(0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C835))
}

#[derive(Soa, Clone)]
struct Entry<K> {
    key: K,
    position: usize,
    wide: [u32; 9],
}

fn radix_agrees<K: RadixKey>(make: fn(u128) -> K, compare: fn(&K, &K) -> Ordering) {
    for len in [0, 1, 2, 63, 64, 900, 2500] {
        let entry =
            |(position, bits)| Entry { key: make(bits), position, wide: [position as u32; 9] };
        let mut model = Vec::from_iter(noise(len).enumerate().map(entry));
        let mut rows = SoaList::from(&model[..]);
        rows.radix_sort_by_key(|row| *row.key);
        model.sort_by(|a, b| compare(&a.key, &b.key));
        assert!(rows.columns().position.iter().eq(model.iter().map(|entry| &entry.position)));
        assert!(rows.columns().wide.iter().eq(model.iter().map(|entry| &entry.wide)));
    }
}

#[test]
fn radix_sort_orders_integers() {
    macro_rules! each {
        ($($key:ty)*) => { $(radix_agrees(|bits| bits as $key, Ord::cmp);)* };
    }
    each!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize u128 i128);
    radix_agrees(|bits| bits % 3 == 0, Ord::cmp);
    radix_agrees(|bits| char::from(bits as u8), Ord::cmp);
    radix_agrees(|bits| (bits as u64) << 44, Ord::cmp);
    radix_agrees(|bits| Reverse(bits as i16), Ord::cmp);
    radix_agrees(|bits| Reverse(bits as i64), Ord::cmp);
}

#[test]
fn radix_sort_orders_floats_as_total_cmp_does() {
    const SPECIAL: [f32; 7] =
        [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-45];
    radix_agrees(|bits| SPECIAL[bits as usize % 7], f32::total_cmp);
    radix_agrees(|bits| f32::from_bits(bits as u32), f32::total_cmp);
    radix_agrees(|bits| f64::from_bits(bits as u64), f64::total_cmp);
}

#[test]
fn comparison_sorts_are_stable_with_any_buffer() {
    fn check<const PADDING: usize>(len: usize) {
        let item = |(position, bits)| (bits as u8 % 16, position, [0_u8; PADDING]);
        let mut model = Vec::from_iter(noise(len).enumerate().map(item));
        let (mut bare, mut with_scratch) = (List::from(&model[..]), List::from(&model[..]));
        with_scratch.reserve_sort_scratch();
        let entry = |&(key, position, _): &_| Entry { key, position, wide: [0; 9] };
        let mut rows = SoaList::<Entry<u8>>::from_iter(model.iter().map(entry));
        let mut by_large_key = rows.clone();

        model.sort_by_key(|item| item.0);
        bare.sort_by_key(|item| item.0);
        with_scratch.sort_by_key(|item| item.0);
        rows.sort_by_key(|row| *row.key);
        by_large_key.sort_by_key(|row| u128::from(*row.key));
        assert!(bare == model && with_scratch == model && rows == by_large_key);
        assert!(rows.columns().position.iter().eq(model.iter().map(|item| &item.1)));
    }
    (0..40).chain([1000, 5000]).for_each(check::<0>);
    check::<500>(300);
    check::<5000>(100);
}
