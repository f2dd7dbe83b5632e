//! A grid's points, as queries read them.

use core::array;
use core::ops::Range;

use bytemuck::cast_slice;
use fearless_simd::prelude::*;
use fearless_simd::{mask32x8, u32x8};

use super::areas::{Area, Group, LANES};
use super::cells::{Cells, ROW_COST, Rows, table_size};

/// How many NaNs follow a column's last point, so that a step may start at any slot.
pub(super) const PADDING: usize = LANES;

/// What a query needs of a grid. It is cheaper to pass on than its [`Sorted`].
#[derive(Clone, Copy)]
pub(super) struct View<'a, const D: usize> {
    pub(super) cells: &'a Cells<D>,
    pub(super) words: &'a [u32],
    /// With those that have a NaN.
    pub(super) points: usize,
    /// If there is one, only points on these layers are found.
    pub(super) mask: Option<u32>,
}

/// Where the indices begin in a grid's words. The table and the layers lie before them, and the
/// columns after, each with its padding.
#[inline(always)]
pub(super) fn indices_at(points: usize) -> usize {
    table_size(points) + 2 + points
}

impl<'a, const D: usize> View<'a, D> {
    /// Call it beside the loop. The compiler then sees that one check serves every column of a step.
    #[inline(always)]
    pub(super) fn sorted(self) -> Sorted<'a, D> {
        let Self { cells, words, points, mask } = self;
        let (points, table) = (points as u32 as usize, cells.table_size());
        let padded = points + PADDING;
        let (starts, rest) = words[..table + 2 + points + (D + 1) * padded].split_at(table + 2);
        let column = |number| &rest[points + number * padded..][..padded];
        Sorted {
            cells,
            starts: &starts[..=cells.buckets()],
            layers: &rest[..padded],
            indices: column(0),
            columns: array::from_fn(|axis| cast_slice(column(axis + 1))),
            mask,
        }
    }
}

/// The points in bucket order. A *slot* is a place in that order.
#[derive(Clone, Copy)]
pub(super) struct Sorted<'a, const D: usize> {
    pub(super) cells: &'a Cells<D>,
    /// Each bucket's first slot, and then the end of the last.
    pub(super) starts: &'a [u32],
    pub(super) layers: &'a [u32],
    pub(super) indices: &'a [u32],
    pub(super) columns: [&'a [f32]; D],
    pub(super) mask: Option<u32>,
}

impl<'a, const D: usize> Sorted<'a, D> {
    /// The number of points without a NaN.
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.starts[self.cells.buckets()] as usize
    }

    #[inline(always)]
    pub(super) fn index(&self, slot: usize) -> usize {
        self.indices[slot] as usize
    }

    #[inline(always)]
    pub(super) fn point(&self, slot: usize) -> [f32; D] {
        array::from_fn(|axis| self.columns[axis][slot])
    }

    #[inline(always)]
    pub(super) fn group(&self, slot: usize) -> Group<'a, D> {
        array::from_fn(|axis| &self.columns[axis][slot..slot + LANES])
    }

    #[inline(always)]
    pub(super) fn indices<S: Simd>(&self, simd: S, slot: usize) -> u32x8<S> {
        u32x8::from_slice(simd, &self.indices[slot..slot + LANES])
    }

    /// Those of the group at `slot` that have `passed`, and are on the mask's layers.
    #[inline(always)]
    pub(super) fn unmasked<S: Simd>(
        &self,
        simd: S,
        slot: usize,
        passed: mask32x8<S>,
    ) -> mask32x8<S> {
        let Some(mask) = self.mask else { return passed };
        let layers = u32x8::from_slice(simd, &self.layers[slot..slot + LANES]);
        passed & !(layers & mask).simd_eq(0)
    }

    #[inline(always)]
    pub(super) fn rows(&self, area: impl Area<D>) -> Rows {
        self.cells.block(area.bounds()).rows()
    }

    /// The slots of the next of `rows`.
    #[inline(always)]
    pub(super) fn next_row(&self, rows: &mut Rows) -> Option<Range<usize>> {
        self.cells.next_row(rows, self.starts)
    }

    /// About how many points could be tested in the time that a scan of `rows` takes.
    #[inline(always)]
    pub(super) fn cost(&self, mut rows: Rows) -> usize {
        let mut cost = 0;
        while let Some(row) = self.next_row(&mut rows) {
            cost += ROW_COST + row.end - row.start;
        }
        cost
    }
}

#[cfg(test)]
mod tests {
    use crate::Grid;
    use crate::space::areas::Ball;

    const POINTS: usize = 4096;

    /// The cost of a query around each 50th point, as a number of points tested.
    fn worst_cost<const D: usize>(
        place: impl Fn(f32, f32) -> [f32; D],
        outlier: Option<f32>,
        radius: f32,
    ) -> usize {
        let crowd = || (0..POINTS - 1).map(|i| place((i % 64) as f32, (i / 64) as f32));
        let mut grid = Grid::with_capacity(1.0, POINTS);
        grid.rebuild_from(crowd().chain(outlier.map(|far| [far; D])));
        let sorted = grid.view().sorted();
        let cost = |centre| sorted.cost(sorted.rows(Ball::new(centre, radius)));
        crowd().step_by(50).map(cost).max().unwrap()
    }

    #[test]
    #[cfg_attr(miri, ignore = "what it measures shows only at this size")]
    fn no_radius_costs_more_than_twice_a_search_of_every_point() {
        for radius in [0.0, 3.0, 8.0, 30.0, 900.0, 1e9, f32::INFINITY] {
            let costs = [
                worst_cost(|a, b| [a * 100.0, b * 100.0], None, radius),
                worst_cost(|a, b| [0.0, a + 64.0 * b], None, radius),
                worst_cost(|a, b| [0.0, a, b], None, radius),
                worst_cost(|a, b| [a, b, a * b], Some(1e30), radius),
            ];
            assert!(costs.iter().all(|&cost| cost <= 2 * POINTS), "{costs:?} at {radius}");
        }
    }

    #[test]
    #[cfg_attr(miri, ignore = "what it measures shows only at this size")]
    fn a_small_query_stays_cheap_whatever_the_shape_of_the_crowd() {
        for outlier in [None, Some(-1e9), Some(f32::INFINITY)] {
            let costs = [
                worst_cost(|a, b| [a, b], outlier, 1.0),
                worst_cost(|a, b| [a - 1e7, b + 1e7], outlier, 1.0),
                worst_cost(|a, b| [a * 128.0, b * 128.0], outlier, 1.0),
                worst_cost(|a, b| [a + 64.0 * b, 0.0], outlier, 1.0),
                worst_cost(|a, b| [0.0, a + 64.0 * b], outlier, 1.0),
                worst_cost(|a, b| [a + 64.0 * b; 2], outlier, 1.0),
                worst_cost(|a, b| [a, b, 0.0], outlier, 1.0),
                worst_cost(|a, b| [a, 0.0, b], outlier, 1.0),
                worst_cost(|a, b| [0.0, a, b], outlier, 1.0),
            ];
            assert!(costs.iter().all(|&cost| cost <= POINTS / 16), "{costs:?} with {outlier:?}");
        }
    }
}
