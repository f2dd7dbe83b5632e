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
pub(super) const BATCH: usize = 512;

/// How far a scan has come.
#[derive(Clone, Copy)]
pub(super) struct Scan {
    rows: Rows,
    /// What is left of the current row.
    slot: u32,
    end: u32,
}

/// Room for a batch of slots whose points passed.
pub(super) type Buffer = [MaybeUninit<u32>; BATCH];

impl<const D: usize> View<'_, D> {
    /// Calls `visit` with the slot of each point that `area` holds.
    #[inline(always)]
    pub(super) fn for_each_in(&self, area: impl Area<D>, mut visit: impl FnMut(usize)) {
        let (mut buffer, mut rest) = ([const { MaybeUninit::uninit() }; BATCH], None);
        loop {
            let slots = self.next_batch(area, &mut rest, &mut buffer);
            slots.iter().for_each(|&slot| visit(slot as usize));
            if rest.is_none() {
                return;
            }
        }
    }

    /// Begins a scan of `area`, or goes on with its `rest`. If the buffer fills, it leaves one.
    #[inline(always)]
    pub(super) fn next_batch<'b>(
        &self,
        area: impl Area<D>,
        rest: &mut Option<Scan>,
        buffer: &'b mut Buffer,
    ) -> &'b [u32] {
        let len = with_simd!(|simd| match self.sorted() {
            // A loop for each case, so that neither has to ask.
            all @ Sorted { mask: None, .. } => all.fill(simd, area, rest, buffer),
            some => some.fill(simd, area, rest, buffer),
        });
        // SAFETY: each step of `fill` counts no more slots than it writes.
        unsafe { buffer[..len].assume_init_ref() }
    }
}

impl<const D: usize> Sorted<'_, D> {
    #[inline(always)]
    fn fill<S: Simd>(
        &self,
        simd: S,
        area: impl Area<D>,
        rest: &mut Option<Scan>,
        buffer: &mut Buffer,
    ) -> usize {
        let Scan { mut rows, mut slot, mut end } = match rest.take() {
            Some(scan) => scan,
            None => Scan { rows: self.rows(area), slot: 0, end: 0 },
        };
        let mut len = 0;
        loop {
            // An empty row takes a step too, which costs less than a mispredicted branch.
            if slot >= end {
                let Some(row) = self.next_row(&mut rows) else { return len };
                (slot, end) = (row.start as u32, row.end as u32);
            }
            if len > BATCH - LANES {
                core::hint::cold_path();
                *rest = Some(Scan { rows, slot, end });
                return len;
            }
            let first = slot as usize;
            let passed = self.unmasked(simd, first, area.holds(simd, self.group(first)));
            let in_row = (1 << (end - slot).min(LANES as u32)) - 1;
            let bits = (passed.to_bitmask() as u32 & in_row) as u8;
            prefetch(self.indices.as_ptr().wrapping_add(first));
            buffer[len..len + LANES].write_copy_of_slice(slots_of(simd, slot, bits).as_slice());
            (len, slot) = (len + bits.count_ones() as usize, slot + LANES as u32);
        }
    }
}

/// A slot for each of `bits`, counted from `first`.
#[inline(always)]
pub(super) fn slots_of<S: Simd>(simd: S, first: u32, bits: u8) -> u32x8<S> {
    u32x8::from_slice(simd, &POSITIONS.0[usize::from(bits)]) + first
}
