//! Searches for the nearest points, in ever wider balls.

use core::ops::ControlFlow;

use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

use super::areas::{Ball, LANES};
use super::cells::ROW_COST;
use super::sorted::{Sorted, View};
use crate::simd::with_simd;

impl<const D: usize> Sorted<'_, D> {
    /// Gives `search` wider and wider balls, from `radius` to `max_radius`, until it has found enough.
    /// Otherwise it says what it has cost, which it need not work out when told that the ball is the widest.
    #[inline(always)]
    fn widen(
        &self,
        centre: [f32; D],
        mut radius: f32,
        max_radius: f32,
        mut search: impl FnMut(Ball<D>, bool) -> ControlFlow<(), usize>,
    ) {
        let (max_radius, mut spent) = (max_radius.abs(), 0);
        loop {
            let is_widest = radius.partial_cmp(&max_radius) != Some(core::cmp::Ordering::Less);
            match search(Ball::new(centre, if is_widest { max_radius } else { radius }), is_widest)
            {
                ControlFlow::Continue(cost) if !is_widest => spent += cost + 4 * ROW_COST,
                _ => return,
            }
            // Once the rounds have cost as much as a search of every point, the next is the last.
            radius = if spent < self.indices.len() { radius * 2.0 } else { max_radius };
        }
    }

    /// Each lane keeps the best point that it has met. A step may run past its row's end, as a
    /// point that is met twice does no harm.
    #[inline(always)]
    fn nearest_in<S: Simd>(&self, simd: S, ball: Ball<D>) -> Result<usize, usize> {
        let none = u32x8::splat(simd, u32::MAX);
        // Distances that are not NaN are in the order of their bits, and NaNs come after them.
        let beyond = if ball.limit.is_nan() { 0 } else { ball.limit.to_bits() + 1 };
        let (mut least, mut best) = (u32x8::splat(simd, beyond), none);
        let (mut rows, mut slot, mut end, mut cost) = (self.rows(ball), 0, 0, 0);
        loop {
            if slot >= end {
                let Some(row) = self.next_row(&mut rows) else { break };
                (slot, end) = (row.start, row.end);
            }
            let (group, indices) = (self.group(slot), self.indices(simd, slot));
            let is_on_layers = self.unmasked(simd, slot, mask32x8::splat(simd, true));
            let distances = only(is_on_layers, ball.squared_distances(simd, group).to_bits());
            let before = least;
            least = least.min(distances);
            best = only(least.simd_eq(before), best).min(only(least.simd_eq(distances), indices));
            (slot, cost) = (slot + LANES, cost + LANES);
        }
        let distance = least.reduce_min();
        if distance == beyond {
            return Err(cost);
        }
        Ok(only(least.simd_eq(distance), best).reduce_min() as usize)
    }
}

impl<const D: usize> View<'_, D> {
    #[inline]
    pub(super) fn nearest(&self, centre: [f32; D], max_radius: f32) -> Option<usize> {
        // A loop for each case, so that neither has to ask.
        match self.mask {
            None => {
                with_simd!(|simd| Self { mask: None, ..*self }.nearest_on(simd, centre, max_radius))
            }
            Some(mask) => with_simd!(
                |simd| Self { mask: Some(mask), ..*self }.nearest_on(simd, centre, max_radius)
            ),
        }
    }

    #[inline(always)]
    fn nearest_on<S: Simd>(self, simd: S, centre: [f32; D], max_radius: f32) -> Option<usize> {
        let (sorted, mut found) = (self.sorted(), None);
        // In a thin, flat crowd, a few more rows cost less than the round that they often spare.
        let cells = match (D == 2 && self.points < self.cells.buckets(), self.mask) {
            (false, _) => 1.0,
            (true, None) => 1.5,
            (true, Some(_)) => 2.5,
        };
        sorted.widen(
            centre,
            self.cells.cell_size * cells,
            max_radius,
            #[inline(always)]
            |ball, _| match sorted.nearest_in(simd, ball) {
                Ok(index) => {
                    found = Some(index);
                    ControlFlow::Break(())
                }
                Err(cost) => ControlFlow::Continue(cost),
            },
        );
        found
    }

    /// Fills the front of `found` with the nearest points that are `wanted`, and counts them.
    #[inline(always)]
    pub(super) fn k_nearest(
        &self,
        centre: [f32; D],
        max_radius: f32,
        found: &mut [usize],
        mut wanted: impl FnMut(usize) -> bool,
    ) -> usize {
        if found.is_empty() {
            return 0;
        }
        let sorted = self.sorted();
        // The squared distance's bits and then the index, so that the least is the best.
        let rank = |slot: usize| {
            let distance = Ball::new(centre, 0.0).squared_distance(sorted.point(slot));
            u64::from(distance.to_bits()) << 32 | sorted.index(slot) as u64
        };
        // `found` holds slots until the end. It fills from the back, as a heap with the worst first.
        let (mut free, mut unseen, mut worst) = (found.len(), 0, u64::MAX);
        sorted.widen(centre, self.cells.cell_size, max_radius, |ball, is_widest| {
            self.for_each_in(ball, |slot| {
                let candidate = rank(slot);
                if (unseen..worst).contains(&candidate) && wanted(candidate as u32 as usize) {
                    free = free.saturating_sub(1);
                    sink(found, free, slot, rank);
                    if free == 0 {
                        worst = rank(found[0]);
                    }
                }
            });
            unseen = (u64::from(ball.limit.to_bits()) + 1).saturating_mul(1 << 32);
            if free == 0 || is_widest {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(sorted.cost(sorted.rows(ball)))
            }
        });
        let count = found.len() - free;
        if found.len() > 1 {
            found.copy_within(free.., 0);
            found[..count].sort_unstable_by_key(|&slot| rank(slot));
        }
        found[..count].iter_mut().for_each(|slot| *slot = sorted.index(*slot));
        count
    }
}

/// Gives the other lanes a number that is above all.
#[inline(always)]
fn only<S: Simd>(lanes: mask32x8<S>, values: u32x8<S>) -> u32x8<S> {
    values | (!lanes).to_vector().bitcast::<u32x8<S>>()
}

/// Puts `slot` in the place `at` of `heap`, or as far below it as its rank asks.
#[inline(always)]
fn sink(heap: &mut [usize], mut at: usize, slot: usize, rank: impl Fn(usize) -> u64) {
    while 2 * at + 1 < heap.len() {
        let (left, right) = (2 * at + 1, (2 * at + 2).min(heap.len() - 1));
        let child = if rank(heap[right]) > rank(heap[left]) { right } else { left };
        if rank(heap[child]) < rank(slot) {
            break;
        }
        (heap[at], at) = (heap[child], child);
    }
    heap[at] = slot;
}
