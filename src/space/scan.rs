//! The loop that tests points, several at a time, and lists those that pass.
//!
//! Whether a point passes is what a processor predicts worst. So no branch depends on it: hits
//! are packed into a buffer, and the caller's closure runs over that afterwards.
#![allow(unsafe_code)]

use core::mem::MaybeUninit;

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use super::areas::{Area, LANES};
use super::cells::Rows;
use super::sorted::{Sorted, View};
use crate::memory::prefetch;
use crate::simd::compact::POSITIONS;
use crate::simd::with_simd;

/// The most hits in a batch.
const BATCH: usize = 512;

/// How far a scan has come. It has a cache line to itself, or the speed would depend on where the
/// stack lies.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Scan {
    rows: Rows,
    /// What is left of the current row.
    slot: u32,
    end: u32,
}

/// Room for a batch of slots whose points passed.
type Buffer = [MaybeUninit<u32>; BATCH];

/// A batch that is being filled.
struct Hits<'a> {
    /// The first `len` are written.
    slots: &'a mut Buffer,
    len: usize,
}

impl<'a> Hits<'a> {
    #[inline(always)]
    fn is_full(&self) -> bool {
        self.len > BATCH - LANES
    }

    /// Adds a slot for each of `bits`, counted from `first`.
    #[inline(always)]
    fn push<S: Simd>(&mut self, simd: S, first: usize, bits: u8) {
        let slots = u32x8::from_slice(simd, &POSITIONS.0[usize::from(bits)]) + first as u32;
        self.slots[self.len..self.len + LANES].write_copy_of_slice(slots.as_slice());
        self.len += bits.count_ones() as usize;
    }

    #[inline(always)]
    fn into_slots(self) -> &'a [u32] {
        // SAFETY: only `push` raises the length, and by no more slots than it writes.
        unsafe { self.slots[..self.len].assume_init_ref() }
    }
}

impl<const D: usize> View<'_, D> {
    /// Calls `visit` with the slot of each point that `area` holds.
    #[inline(always)]
    pub(super) fn for_each_in(&self, area: impl Area<D>, mut visit: impl FnMut(usize)) {
        let mut buffer = [const { MaybeUninit::uninit() }; BATCH];
        let mut rest = None;
        loop {
            let (slots, rest) = (&mut buffer, &mut rest);
            let slots = with_simd!(|simd| {
                let (sorted, slots) = (self.sorted(), slots);
                let mut hits = Hits { slots, len: 0 };
                let scan = match rest.take() {
                    Some(scan) => scan,
                    None => Scan { rows: sorted.rows(area), slot: 0, end: 0 },
                };
                scan.fill(simd, &sorted, area, &mut hits, rest);
                hits.into_slots()
            });
            slots.iter().for_each(|&slot| visit(slot as usize));
            if rest.is_none() {
                return;
            }
        }
    }
}

impl Scan {
    /// Adds the next points in `area` to `hits`, and leaves a `rest` if that is full first.
    #[inline(always)]
    fn fill<S: Simd, const D: usize>(
        self,
        simd: S,
        sorted: &Sorted<'_, D>,
        area: impl Area<D>,
        hits: &mut Hits<'_>,
        rest: &mut Option<Self>,
    ) {
        let Self { mut rows, mut slot, mut end } = self;
        loop {
            // An empty row takes a step too, which costs less than a mispredicted branch.
            if slot >= end {
                let Some(row) = sorted.next_row(&mut rows) else { return };
                (slot, end) = (row.start as u32, row.end as u32);
            }
            if hits.is_full() {
                core::hint::cold_path();
                *rest = Some(Self { rows, slot, end });
                return;
            }
            let first = slot as usize;
            let passed = sorted.unmasked(simd, first, area.holds(simd, sorted.group(first)));
            let in_row = (1 << (end - slot).min(LANES as u32)) - 1;
            prefetch(sorted.indices.as_ptr().wrapping_add(first));
            hits.push(simd, first, (passed.to_bitmask() as u32 & in_row) as u8);
            slot += LANES as u32;
        }
    }
}
