//! Sorting the timers of one tick.
//!
//! An entry is a timer's offset in the tick, above its index. A comparison sort would mispredict a
//! branch or more for each, so they are counted into place instead.

use super::wheel::TICK_BITS;
use crate::time::key::INDEX_BITS;

const MOST_BY_RANK: usize = 32;
/// A longer tick is sorted in place, which bounds the scratch memory.
pub(super) const MOST_BY_RADIX: usize = 1 << 15;

/// Sorts `entries` by offset, and gives each group with equal offsets to `break_tie`, with `scratch`.
#[inline]
pub(super) fn sort_tick(
    entries: &mut [u64],
    scratch: &mut [u64],
    mut break_tie: impl FnMut(&mut [u64], &mut [u64]),
) {
    let unsorted_bits = sort_roughly(entries, scratch);
    let alike = |a: u64, b: u64| (a ^ b) >> (INDEX_BITS + unsorted_bits) == 0;
    let mut rest = entries;
    while let Some(first) = rest.windows(2).position(|pair| alike(pair[0], pair[1])) {
        let len = rest[first..].iter().take_while(|&&entry| alike(entry, rest[first])).count();
        let group;
        (group, rest) = rest[first..].split_at_mut(len);
        if group.iter().any(|entry| (entry ^ group[0]) >> INDEX_BITS != 0) {
            group.sort_unstable();
        }
        let ties = group.chunk_by_mut(|a, b| (a ^ b) >> INDEX_BITS == 0);
        ties.filter(|tied| tied.len() > 1).for_each(|tied| break_tie(tied, scratch));
    }
}

/// Sorts by enough of the offset to part most entries, and returns how many low bits it ignored.
fn sort_roughly(entries: &mut [u64], scratch: &mut [u64]) -> u32 {
    match entries.len() {
        4..=MOST_BY_RANK => by_rank(entries),
        // With a fixed frame time and delays of whole frames, every tick is one tie.
        _ if entries.iter().all(|entry| (entry ^ entries[0]) >> INDEX_BITS == 0) => 0,
        len if len < 4 || len > scratch.len() => {
            entries.sort_unstable();
            0
        }
        ..=192 => by_radix::<64>(entries, scratch),
        193..=1024 => by_radix::<256>(entries, scratch),
        _ => by_radix::<1024>(entries, scratch),
    }
}

/// An entry's place is the number of lesser keys, which vectorises.
fn by_rank(entries: &mut [u64]) -> u32 {
    let (mut keys, mut unsorted) = ([i32::MAX; MOST_BY_RANK], [0; MOST_BY_RANK]);
    for (at, &entry) in entries.iter().enumerate() {
        keys[at] = ((entry >> INDEX_BITS) as usize * MOST_BY_RANK + at) as i32;
        unsorted[at] = entry;
    }
    for (&key, &entry) in keys.iter().zip(&unsorted).take(entries.len()) {
        entries[keys.iter().map(|&other| u32::from(other < key)).sum::<u32>() as usize] = entry;
    }
    0
}

/// Sorts by the offset's two highest digits in base `BASE`.
#[inline(never)]
fn by_radix<const BASE: usize>(entries: &mut [u64], scratch: &mut [u64]) -> u32 {
    let ignored = TICK_BITS - 2 * BASE.ilog2();
    let digit = |entry: u64, place: u32| {
        (entry >> (INDEX_BITS + ignored + place * BASE.ilog2())) as usize % BASE
    };
    let mut starts = [[0u32; 2]; BASE];
    for &entry in &*entries {
        starts[digit(entry, 0)][0] += 1;
        starts[digit(entry, 1)][1] += 1;
    }
    let mut sums = [0; 2];
    for start in &mut starts {
        (*start, sums) = (sums, [sums[0] + start[0], sums[1] + start[1]]);
    }
    let mut scatter = |from: &[u64], to: &mut [u64], place: u32| {
        for &entry in from {
            let start = &mut starts[digit(entry, place)][place as usize];
            to[*start as usize] = entry;
            *start += 1;
        }
    };
    let scratch = &mut scratch[..entries.len()];
    scatter(entries, scratch, 0);
    scatter(scratch, entries, 1);
    ignored
}

#[cfg(test)]
mod tests {
    use alloc::vec;
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn every_length_and_spread_sorts_as_core_does() {
        let mut scratch = vec![0; 3000];
        for len in (0..40).chain([192, 193, 1024, 1025, 3000, 3001]) {
            for spread in [1, 7, 5000, 1 << TICK_BITS] {
                let entry = |n: u64| (n * n * 2_654_435_761 % spread) << INDEX_BITS | (len - n);
                let mut entries: Vec<u64> = (0..len).map(entry).collect();
                let mut expected = entries.clone();
                expected.sort_unstable();
                sort_tick(&mut entries, &mut scratch, |tied, _| tied.sort_unstable());
                assert_eq!(entries, expected, "{len} over {spread}");
            }
        }
    }
}
