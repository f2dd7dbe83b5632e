//! A least-significant-digit radix sort of 32-bit words, and the keys that reduce to them.

use core::cmp::Reverse;

use fearless_simd::{i32x16, prelude::*};

use super::with_simd;

/// Up to here, counting the lesser keys of each entry costs less than clearing tables.
const MOST_BY_RANK: usize = 64;

/// A key for `radix_sort_by_key`: an integer, float, `bool` or `char`, or the [`Reverse`] of one.
///
/// Floats are ordered as by `total_cmp`. This trait is sealed.
///
/// ```
/// let mut depths = hitchless::List::from([0.5_f32, -2.0, 0.0]);
/// depths.radix_sort_by_key(|&depth| depth);
/// assert_eq!(depths, [-2.0, 0.0, 0.5]);
/// ```
pub trait RadixKey: sealed::Bits {}

impl<K: sealed::Bits> RadixKey for K {}

mod sealed {
    pub trait Bits: Copy {
        const WORDS: u32;
        /// An unsigned number of `WORDS` 32-bit words, which is ordered as the key is.
        fn ordered_bits(self) -> u128;
    }
}

macro_rules! keys {
    ($($($key:ty),* => |$value:ident| $bits:expr;)*) => {$($(
        impl sealed::Bits for $key {
            const WORDS: u32 = size_of::<Self>().div_ceil(4) as u32;

            #[inline]
            fn ordered_bits(self) -> u128 {
                let $value = self;
                $bits as u128
            }
        }
    )*)*};
}

keys! {
    u8, u16, u32, u64, u128, usize, bool, char => |key| key;
    i8, i16, i32, i64, i128, isize => |key| (key ^ Self::MIN).cast_unsigned();
    f32 => |key| key.to_bits() ^ ((key.to_bits().cast_signed() >> 31).cast_unsigned() | 1 << 31);
    f64 => |key| key.to_bits() ^ ((key.to_bits().cast_signed() >> 63).cast_unsigned() | 1 << 63);
}

impl<K: sealed::Bits> sealed::Bits for Reverse<K> {
    const WORDS: u32 = K::WORDS;

    #[inline]
    fn ordered_bits(self) -> u128 {
        self.0.ordered_bits() ^ (u128::MAX >> (128 - 32 * K::WORDS))
    }
}

/// Sorts `entries` stably by their upper 32 bits. Returns the buffer that holds the result, and
/// then the other.
pub(crate) fn sort_entries<'a>(
    entries: &'a mut [u64],
    spare: &'a mut [u64],
) -> (&'a mut [u64], &'a mut [u64]) {
    if entries.len() <= MOST_BY_RANK {
        sort_by_rank(entries, spare);
        (spare, entries)
    } else if entries.len() < 2048 {
        // Wide digits save a pass, but their tables cost more than that for a short list.
        sort_by_digits::<256, 4>(entries, spare)
    } else {
        sort_by_digits::<2048, 3>(entries, spare)
    }
}

/// An entry's place follows from the number of lesser keys, which takes no branch to find.
fn sort_by_rank(entries: &[u64], sorted: &mut [u64]) {
    const LANES: usize = 16;
    let mut keys = [0; MOST_BY_RANK];
    let signed_key = |entry: &u64| (entry >> 32) as i32 ^ i32::MIN;
    keys.iter_mut().zip(entries).for_each(|(key, entry)| *key = signed_key(entry));
    let mut ranks = [[0; LANES]; MOST_BY_RANK / LANES];
    let blocks = keys.as_chunks::<LANES>().0.iter().zip(&mut ranks);
    with_simd!(|simd| for (block, ranks) in blocks.take(entries.len().div_ceil(LANES)) {
        let (block, zero) = (i32x16::from_slice(simd, block), i32x16::splat(simd, 0));
        let lesser = keys[..entries.len()].iter().fold(
            zero,
            #[inline(always)]
            |lesser, &key| lesser - block.simd_gt(key).select(zero - 1, zero),
        );
        *ranks = *lesser;
    });
    // How many entries of each key have been placed, at the place of the first.
    let mut placed = [0_u8; MOST_BY_RANK];
    for (&entry, &lesser) in entries.iter().zip(ranks.as_flattened()) {
        let lesser = lesser as usize;
        sorted[lesser + usize::from(placed[lesser])] = entry;
        placed[lesser] += 1;
    }
}

#[inline(never)]
fn sort_by_digits<'a, const BASE: usize, const DIGITS: usize>(
    mut entries: &'a mut [u64],
    mut spare: &'a mut [u64],
) -> (&'a mut [u64], &'a mut [u64]) {
    let digit =
        |entry: u64, place: usize| (entry >> (32 + place as u32 * BASE.ilog2())) as usize % BASE;
    let Some(&first) = entries.first() else { return (entries, spare) };
    let mut counts = [[0_u32; BASE]; DIGITS];
    for &entry in &*entries {
        (0..DIGITS).for_each(|place| counts[place][digit(entry, place)] += 1);
    }
    for (place, next) in counts.iter_mut().enumerate() {
        let is_constant = next[digit(first, place)] as usize == entries.len();
        if is_constant {
            continue;
        }
        let mut total = 0;
        for count in &mut *next {
            total += core::mem::replace(count, total);
        }
        for &entry in &*entries {
            let next = &mut next[digit(entry, place)];
            spare[*next as usize] = entry;
            *next += 1;
        }
        (entries, spare) = (spare, entries);
    }
    (entries, spare)
}

#[cfg(test)]
mod tests {
    use alloc::vec;
    use alloc::vec::Vec;

    use super::sort_entries;

    #[test]
    fn every_length_and_spread_sorts_stably() {
        for len in (0..=66).chain([2047, 2048]) {
            for spread in [1, 7, 5000, 1 << 32] {
                let entry = |n: u64| !(n * n * 2_654_435_761 % spread) << 32 | (len - n);
                let mut entries: Vec<u64> = (0..len).map(entry).collect();
                let (mut expected, mut spare) = (entries.clone(), vec![0; entries.len()]);
                expected.sort_by_key(|entry| entry >> 32);
                assert_eq!(sort_entries(&mut entries, &mut spare).0, expected, "{len}, {spread}");
            }
        }
    }
}
