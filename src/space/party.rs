//! Scans around the points of neighbouring slots, which are planned together.
//!
//! A point has too few neighbours to pay for its own set-up, or for a loop whose end would be
//! mispredicted. So vector passes list the steps of a whole *party* of centres, and each centre takes
//! as many as the one that needs most.

use core::array;
use core::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use super::areas::{Area, Ball, LANES};
use super::scan::{self, slots_of};
use super::sorted::Sorted;

/// The most centres in a party.
pub(super) const PARTY: usize = u64::BITS as usize;
const GROUPS: usize = PARTY / LANES;
/// Centres that need more steps pay for a query of their own.
const MOST_STEPS: usize = 32;
const BATCH: usize = 2 * scan::BATCH;

/// A number for each centre.
type Each<T = u32> = [[T; LANES]; GROUPS];

/// Hits that are yet to be visited.
#[repr(C, align(64))]
pub(super) struct Batch {
    /// For each hit, the index of the centre that it is near.
    pub(super) owners: [u32; BATCH],
    pub(super) slots: [u32; BATCH],
    pub(super) len: usize,
    /// How many centres they are from.
    pub(super) centres: usize,
}

#[derive(Clone, Copy)]
struct Step {
    /// The first slot that it tests.
    firsts: Each,
    /// A bit for each slot from there that may be a hit.
    bits: Each,
}

/// With `ONCE`, a centre meets only the points in later slots, so that each pair is found once.
#[repr(C, align(64))]
pub(super) struct Party<const D: usize, const ONCE: bool> {
    centres: [Each<f32>; D],
    indices: Each,
    steps: [Step; MOST_STEPS],
    step_count: usize,
    pub(super) first: usize,
    /// A bit for each slot from the first that has yet to be scanned around.
    pub(super) waiting: u64,
    /// The indices of the points to scan around.
    asked: Range<u32>,
    pub(super) radius: f32,
}

impl<const D: usize, const ONCE: bool> Party<D, ONCE> {
    #[inline(always)]
    pub(super) fn new(asked: Range<u32>, radius: f32) -> Self {
        let steps = [Step { firsts: [[0; _]; _], bits: [[0; _]; _] }; _];
        let (centres, indices) = ([[[0.0; _]; _]; _], [[0; _]; _]);
        Self { centres, indices, steps, step_count: 0, first: 0, waiting: 0, asked, radius }
    }

    /// Takes on `slots`, and lists their steps unless those are too many.
    #[inline(always)]
    pub(super) fn plan<S: Simd>(
        &mut self,
        simd: S,
        sorted: &Sorted<'_, D>,
        slots: Range<usize>,
    ) -> Option<()> {
        let (cells, zero) = (*sorted.cells, u32x8::splat(simd, 0));
        let reach = Ball::new([0.0; D], self.radius).reach().unwrap_or(f32::NAN);
        // Unless the table wraps, the rows before a point's own have only earlier slots.
        let behind = |axis| if ONCE && axis == D - 1 && !cells.wraps() { 0.0 } else { reach };
        let (mut corners, mut widths) = ([zero; GROUPS], [zero; GROUPS]);
        let (mut most, mut waiting) = ([zero; D], 0);
        for (group, slot) in slots.clone().step_by(LANES).take(GROUPS).enumerate() {
            let mut is_centre = slots_of(simd, slot as u32, u8::MAX).simd_lt(slots.end as u32);
            let indices = sorted.indices(simd, slot);
            if ONCE {
                is_centre = sorted.unmasked(simd, slot, is_centre);
            } else {
                is_centre &= indices.simd_ge(self.asked.start) & indices.simd_lt(self.asked.end);
            }
            let (mut min, mut max) = ([f32x8::splat(simd, 0.0); D], [f32x8::splat(simd, 0.0); D]);
            for (axis, centres) in sorted.group(slot).into_iter().enumerate() {
                let centres = f32x8::from_slice(simd, centres);
                (min[axis], max[axis]) = (centres - behind(axis), centres + reach);
                self.centres[axis][group] = *centres;
            }
            self.indices[group] = *indices;
            let (corner, spans) = cells.blocks(simd, min, max);
            let keep = is_centre.to_vector().bitcast::<u32x8<S>>();
            for axis in 0..D {
                most[axis] = most[axis].max(spans[axis] & keep);
            }
            (corners[group], widths[group]) = (corner, spans[0] & keep);
            waiting |= is_centre.to_bitmask() << (group * LANES);
        }
        (self.first, self.waiting, self.step_count) = (slots.start, waiting, 0);

        let mut spans = [0; D];
        for axis in 0..D {
            spans[axis] = most[axis].reduce_max();
        }
        let (height, depth) = (spans[1], if D == 3 { spans[D - 1] } else { 1 });
        let is_small = u64::from(height) * u64::from(depth) <= MOST_STEPS as u64;
        (is_small && !reach.is_nan() && cells.keeps_order_of(spans)).then_some(())?;
        self.add_rows(simd, sorted, &corners, &widths, [height, depth])
    }

    /// Gives each centre as many rows. One that needs fewer finds nothing in the others.
    #[inline(always)]
    fn add_rows<S: Simd>(
        &mut self,
        simd: S,
        sorted: &Sorted<'_, D>,
        corners: &[u32x8<S>; GROUPS],
        widths: &[u32x8<S>; GROUPS],
        [height, depth]: [u32; 2],
    ) -> Option<()> {
        let (cells, zero) = (*sorted.cells, u32x8::splat(simd, 0));
        let buckets = cells.buckets() as u32;
        for plane in 0..depth {
            for row in 0..height {
                let (mut from, mut to, mut ends) = ([[0; _]; _], [[0; _]; _], [zero; GROUPS]);
                let mut last = zero;
                for group in 0..GROUPS {
                    let start = cells.shifted(corners[group], row, plane);
                    ends[group] = start + widths[group];
                    (from[group], to[group]) = (*start.min(buckets), *ends[group].min(buckets));
                    last = last.max(ends[group]);
                }
                // In its own row a centre begins at its own slot, which spares a look-up.
                let is_own_row = ONCE && D == 2 && row == 0 && !cells.wraps();
                if is_own_row {
                    from = [[0; _]; _];
                } else {
                    look_up(sorted.starts, &mut from);
                }
                look_up(sorted.starts, &mut to);
                self.add_row(simd, from, &to)?;
                if cells.wraps() && last.reduce_max() > buckets {
                    for group in 0..GROUPS {
                        to[group] = *ends[group].saturating_sub(buckets);
                    }
                    look_up(sorted.starts, &mut to);
                    self.add_row(simd, [[0; _]; _], &to)?;
                }
            }
        }
        Some(())
    }

    /// Adds the steps that take each centre through a run of slots.
    #[inline(always)]
    fn add_row<S: Simd>(&mut self, simd: S, mut from: Each, to: &Each) -> Option<()> {
        let (one, width) = (u32x8::splat(simd, 1), LANES as u32);
        loop {
            let Step { firsts, bits } = self.steps.get_mut(self.step_count)?;
            let (mut own, mut longest) =
                (slots_of(simd, self.first as u32, u8::MAX), u32x8::splat(simd, 0));
            for group in 0..GROUPS {
                let [start, end] = [from[group], to[group]];
                let (start, end) = (u32x8::load_array(simd, start), u32x8::load_array(simd, end));
                let first = if ONCE { start.max(own + 1) } else { start }.min(end);
                let mut in_row = (one << (end - first).min(width)) - 1;
                if !ONCE {
                    in_row &= !(one << (own - first).min(width));
                }
                (firsts[group], bits[group], from[group]) = (*first, *in_row, *(first + width));
                (own, longest) = (own + width, longest.max(end - first));
            }
            let longest = longest.reduce_max();
            self.step_count += usize::from(longest > 0);
            if longest <= width {
                return Some(());
            }
        }
    }

    /// Adds the hits of the waiting centres to `batch`, as far as it has room.
    #[inline(always)]
    pub(super) fn scan<S: Simd>(&mut self, simd: S, sorted: &Sorted<'_, D>, batch: &mut Batch) {
        let (steps, radius) = (&self.steps[..self.step_count], self.radius);
        let (mut waiting, mut len) = (self.waiting, batch.len);
        let room = BATCH - steps.len() * LANES;
        while waiting != 0 && len <= room {
            let place = waiting.trailing_zeros() as usize;
            waiting &= waiting - 1;
            let ball =
                Ball::new(array::from_fn(|axis| self.centres[axis].as_flattened()[place]), radius);
            let owner = u32x8::splat(simd, self.indices.as_flattened()[place]);
            for Step { firsts, bits } in steps {
                let (first, bits) = (firsts.as_flattened()[place], bits.as_flattened()[place]);
                let passed = ball.holds(simd, sorted.group(first as usize));
                let passed = sorted.unmasked(simd, first as usize, passed).to_bitmask();
                let bits = (passed as u32 & bits) as u8;
                owner.store_slice(&mut batch.owners[len..len + LANES]);
                slots_of(simd, first, bits).store_slice(&mut batch.slots[len..len + LANES]);
                len += bits.count_ones() as usize;
            }
        }
        batch.centres += (self.waiting ^ waiting).count_ones() as usize;
        (self.waiting, batch.len) = (waiting, len);
    }
}

#[inline(always)]
fn look_up(starts: &[u32], buckets: &mut Each) {
    for group in buckets {
        group.iter_mut().for_each(|bucket| *bucket = starts[*bucket as usize]);
    }
}
