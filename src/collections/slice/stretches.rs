//! Cuts a loop into stretches, and picks the instructions for each.
//!
//! AVX-512 makes most loops faster by half or more. But it tempts the compiler into scattered stores, and
//! into calling `sin` for rows that do not ask, which makes some five times slower. Nothing tells
//! those apart but a trial, so a long loop times a stretch on each set. The results are the same.

use core::ops::Range;

use crate::simd::InstructionSet;

/// A shorter loop would not earn the trials back, so it runs on AVX2.
const LEAST_FOR_TRIALS: usize = 8192;
/// A trial is a multiple of this, which keeps the rows after it aligned.
const LEAST_TRIAL: usize = 256;
const TRIALS_IN_A_LOOP: usize = 32;

#[derive(Clone, Copy)]
enum Next {
    NarrowTrial,
    WideTrial { since: u64 },
    Verdict { since: u64, narrow: u64 },
}

pub(super) struct Stretches {
    set: InstructionSet,
    left: Range<usize>,
    /// The first row at which vectors are aligned.
    aligned: usize,
    next: Next,
}

impl Stretches {
    #[inline(always)]
    pub(super) fn new(set: InstructionSet, aligned: usize, len: usize) -> Self {
        let is_short = set == InstructionSet::Avx512 && len < LEAST_FOR_TRIALS;
        let set = if is_short { InstructionSet::Avx2 } else { set };
        Self { set, left: 0..len, aligned, next: Next::NarrowTrial }
    }

    /// The next stretch of a loop that may use AVX-512, and where it ends.
    fn try_sets(&mut self, now: u64) -> (InstructionSet, usize) {
        let rows = (self.left.end / TRIALS_IN_A_LOOP).next_multiple_of(LEAST_TRIAL);
        match self.next {
            Next::NarrowTrial => {
                self.next = Next::WideTrial { since: now };
                (InstructionSet::Avx2, self.left.start + rows)
            }
            Next::WideTrial { since } => {
                self.next = Next::Verdict { since: now, narrow: now.wrapping_sub(since) };
                (InstructionSet::Avx512, self.left.start + rows)
            }
            Next::Verdict { since, narrow } => {
                // The first trial has also paid for what was not in the cache.
                let is_faster = now.wrapping_sub(since) < narrow - narrow / 16;
                (if is_faster { self.set } else { InstructionSet::Avx2 }, self.left.end)
            }
        }
    }
}

impl Iterator for Stretches {
    type Item = (InstructionSet, Range<usize>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Range { start, end } = self.left;
        let (set, stop) = match self.set {
            _ if start == end => return None,
            set if start < self.aligned => (set, self.aligned),
            InstructionSet::Avx512 => self.try_sets(cycles()),
            set => (set, end),
        };
        self.left.start = stop.min(end);
        Some((set, start..self.left.start))
    }
}

#[inline]
fn cycles() -> u64 {
    cfg_select! {
        // SAFETY: every x86-64 processor has both instructions. The first waits for the loop to end.
        target_arch = "x86_64" => unsafe {
            core::arch::x86_64::_mm_lfence();
            core::arch::x86_64::_rdtsc()
        },
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::InstructionSet::{Avx2, Avx512, Portable};
    use super::*;

    #[test]
    fn the_stretches_cover_each_row_once() {
        for len in [0, 300, 8191, 8192, 100_003] {
            for set in [Portable, Avx2, Avx512] {
                let rows = Stretches::new(set, len.min(7), len).flat_map(|(_, rows)| rows);
                assert!(rows.eq(0..len));
            }
        }
    }

    #[test]
    fn the_rest_runs_on_avx_512_only_if_its_trial_was_clearly_faster() {
        for (wide, expected) in [(50, Avx512), (90, Avx512), (98, Avx2), (500, Avx2)] {
            let mut stretches = Stretches::new(Avx512, 0, 20_000);
            let sets = [1000, 1100, 1100 + wide].map(|now| stretches.try_sets(now).0);
            assert_eq!(sets, [Avx2, Avx512, expected]);
        }
    }
}
