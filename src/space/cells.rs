//! From places to cells, and from cells to the buckets of a table.
//!
//! Cells are numbered row after row, and the numbers wrap around the table. So the cells of a row
//! have neighbouring buckets however large the world is. Far cells may share a bucket, which
//! costs time but changes no result, as every point in a bucket is tested.

use core::array;
use core::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

/// A row of cells costs about as much to visit as this many points do to test.
pub(super) const ROW_COST: usize = 8;

/// The most buckets that `points` use. Results are in bucket order, so this must not depend on
/// the capacity or the platform.
#[inline]
pub(super) fn table_size(points: usize) -> usize {
    (2 * points).next_power_of_two()
}

/// From here on floats are whole. So a sum with it rounds, and its bits count on from these.
const WHOLE: f32 = (1 << 23) as f32;

/// The number of the cell at `place`, which is measured in cells. It never falls as `place` rises,
/// which is all that correctness needs, and its magnitude is under 2^30 even for an infinity.
#[inline(always)]
fn cell_at(place: f32) -> i32 {
    let magnitude = (place.abs() + WHOLE).to_bits().wrapping_sub(WHOLE.to_bits()).cast_signed();
    if place.is_sign_negative() { magnitude.wrapping_neg() } else { magnitude }
}

/// [`cell_at`] in each lane.
#[inline(always)]
fn cells_at<S: Simd>(places: f32x8<S>) -> u32x8<S> {
    let magnitudes = (places.abs() + WHOLE).to_bits() - WHOLE.to_bits();
    places.is_sign_negative().select(!magnitudes + 1, magnitudes)
}

/// A box, with its faces.
#[derive(Clone, Copy)]
pub(super) struct Bounds<const D: usize> {
    pub(super) min: [f32; D],
    pub(super) max: [f32; D],
}

impl<const D: usize> Bounds<D> {
    pub(super) const EMPTY: Self = Self { min: [f32::INFINITY; D], max: [f32::NEG_INFINITY; D] };
}

/// How the cells around one set of points map to buckets.
#[derive(Clone, Copy)]
pub(super) struct Cells<const D: usize> {
    /// Around all the points.
    bounds: Bounds<D>,
    pub(super) cell_size: f32,
    per_unit: f32,
    /// A block of cells no larger than this has no bucket twice.
    shape: [u32; D],
    strides: [u32; D],
    /// What makes the lowest corner bucket 0.
    offset: u32,
    mask: u32,
    buckets: u32,
    /// Past this many rows, it is faster to test every point.
    max_rows: u32,
    wraps: bool,
}

impl<const D: usize> Cells<D> {
    pub(super) const EMPTY: Self = Self {
        bounds: Bounds::EMPTY,
        cell_size: 1.0,
        per_unit: 1.0,
        shape: [1; D],
        strides: [1; D],
        offset: 0,
        mask: 0,
        buckets: 0,
        max_rows: 0,
        wraps: false,
    };

    pub(super) fn new(cell_size: f32, bounds: Bounds<D>, points: usize) -> Self {
        let per_unit = cell_size.recip().min(f32::MAX);
        let [low, high] = [bounds.min, bounds.max].map(|at| at.map(|x| cell_at(x * per_unit)));
        let extents = array::from_fn(|axis| (high[axis] - low[axis]).max(0).cast_unsigned() + 1);
        let size = table_size(points) as u32;
        let needed = extents.iter().try_fold(1_u32, |cells, &extent| cells.checked_mul(extent));
        let (shape, buckets, wraps) = match needed {
            Some(needed) if needed <= size => (extents, needed, false),
            _ => (wrapped_shape(extents, size), size, true),
        };
        let strides = array::from_fn(|axis| shape[..axis].iter().product());
        let (mask, max_rows) = (size - 1, (points / ROW_COST) as u32);
        let cells = Self {
            bounds,
            cell_size,
            per_unit,
            shape,
            strides,
            offset: 0,
            mask,
            buckets,
            max_rows,
            wraps,
        };
        Self { offset: cells.bucket_of(low).wrapping_neg(), ..cells }
    }

    pub(super) fn table_size(&self) -> usize {
        self.mask as usize + 1
    }

    /// How many buckets are in use.
    pub(super) fn buckets(&self) -> usize {
        self.buckets as usize
    }

    #[inline(always)]
    fn cell_of(&self, point: [f32; D]) -> [i32; D] {
        array::from_fn(|axis| cell_at(point[axis] * self.per_unit))
    }

    #[inline(always)]
    fn bucket_of(&self, cell: [i32; D]) -> u32 {
        let first = self.offset.wrapping_add_signed(cell[0]);
        let step = |axis: usize| cell[axis].cast_unsigned().wrapping_mul(self.strides[axis]);
        (1..D).fold(first, |bucket, axis| bucket.wrapping_add(step(axis))) & self.mask
    }

    /// The bucket of one of the points. With a NaN, it is the one after the last, which no query
    /// visits.
    #[inline(always)]
    pub(super) fn key(&self, point: [f32; D]) -> u32 {
        let bucket = self.bucket_of(self.cell_of(point));
        if point.iter().fold(false, |nan, x| nan | x.is_nan()) { self.buckets } else { bucket }
    }

    /// Whether cells share buckets. If not, a cell in a later row has a later bucket.
    pub(super) fn wraps(&self) -> bool {
        self.wraps
    }

    /// Buckets that hold every point in `area`, and no bucket twice. It has no branch, so that the
    /// compiler works on the axes together.
    #[inline(always)]
    pub(super) fn block(&self, area: Bounds<D>) -> Block<D> {
        let Bounds { mut min, mut max } = area;
        let mut overlaps = true;
        for axis in 0..D {
            // Unlike `clamp`, these keep a NaN without a branch.
            let (least, most) = (self.bounds.min[axis], self.bounds.max[axis]);
            min[axis] = if min[axis] < least { least } else { min[axis] };
            max[axis] = if max[axis] > most { most } else { max[axis] };
            overlaps &= min[axis] <= max[axis];
        }
        let (low, high) = (self.cell_of(min), self.cell_of(max));
        let mut spans = array::from_fn(|axis| (high[axis] - low[axis] + 1).cast_unsigned());
        let fits = overlaps & self.fits(spans);
        // Otherwise it is one row: the whole table, or nothing.
        let whole = if overlaps { self.buckets } else { 0 };
        for (axis, span) in spans.iter_mut().enumerate() {
            *span = if fits {
                *span
            } else if axis == 0 {
                whole
            } else {
                1
            };
        }
        Block { bucket: if fits { self.bucket_of(low) } else { 0 }, spans }
    }

    /// In each lane, the lowest corner and the spans of the cells around a box that holds some point.
    #[inline(always)]
    pub(super) fn blocks<S: Simd>(
        &self,
        simd: S,
        min: [f32x8<S>; D],
        max: [f32x8<S>; D],
    ) -> (u32x8<S>, [u32x8<S>; D]) {
        let mut corner = u32x8::splat(simd, self.offset);
        let mut spans = [corner; D];
        for axis in 0..D {
            let low = cells_at(min[axis].max(self.bounds.min[axis]) * self.per_unit);
            spans[axis] = cells_at(max[axis].min(self.bounds.max[axis]) * self.per_unit) - low + 1;
            corner += if axis == 0 { low } else { low * self.strides[axis] };
        }
        (corner, spans)
    }

    /// Whether the rows of a box with these spans give its points once, and in the order of its
    /// [`block`](Self::block).
    #[inline(always)]
    pub(super) fn keeps_order_of(&self, spans: [u32; D]) -> bool {
        !self.wraps || self.fits(spans)
    }

    #[inline(always)]
    fn fits(&self, spans: [u32; D]) -> bool {
        let rows = spans[1].wrapping_mul(if D == 3 { spans[D - 1] } else { 1 });
        (0..D).fold(rows <= self.max_rows, |fits, axis| fits & (spans[axis] <= self.shape[axis]))
    }

    /// The buckets that are some rows and planes on from `buckets`.
    #[inline(always)]
    pub(super) fn shifted<S: Simd>(&self, buckets: u32x8<S>, rows: u32, planes: u32) -> u32x8<S> {
        (buckets + (rows * self.strides[1] + planes * self.strides[D - 1])) & self.mask
    }

    /// The slots of the next of `rows`, given where each bucket `starts`.
    #[inline(always)]
    pub(super) fn next_row(&self, rows: &mut Rows, starts: &[u32]) -> Option<Range<usize>> {
        if rows.left == 0 {
            if let Some((end, left)) = rows.after_wrap.take() {
                core::hint::cold_path();
                rows.left = left;
                return Some(0..end as usize);
            }
            if D == 2 || rows.planes_left == 0 {
                return None;
            }
            rows.planes_left -= 1;
            rows.plane = (rows.plane + self.strides[D - 1]) & self.mask;
            (rows.bucket, rows.left) = (rows.plane, rows.height);
        }
        let (first, after) = (rows.bucket as usize, rows.bucket as usize + rows.width as usize);
        rows.left -= 1;
        rows.bucket = (rows.bucket + self.strides[1]) & self.mask;
        if after < starts.len() {
            return Some(starts[first] as usize..starts[after] as usize);
        }
        core::hint::cold_path();
        rows.after_wrap = Some((starts[after - self.buckets()], core::mem::take(&mut rows.left)));
        Some(starts[first] as usize..starts[self.buckets()] as usize)
    }
}

/// A box of cells.
#[derive(Clone, Copy)]
pub(super) struct Block<const D: usize> {
    /// That of the lowest corner.
    pub(super) bucket: u32,
    /// How many cells it has along each axis.
    pub(super) spans: [u32; D],
}

impl<const D: usize> Block<D> {
    #[inline(always)]
    pub(super) fn rows(self) -> Rows {
        let Self { bucket, spans } = self;
        let (width, height) = (spans[0], spans[1]);
        let planes_left = if D == 3 { spans[D - 1] - 1 } else { 0 };
        Rows { bucket, width, left: height, height, plane: bucket, planes_left, after_wrap: None }
    }
}

/// The rows of a block of cells that are still to be visited.
#[derive(Clone, Copy)]
pub(super) struct Rows {
    /// The first of the next row.
    bucket: u32,
    width: u32,
    /// Before the plane ends, or a row wraps.
    left: u32,
    height: u32,
    /// The first bucket of this plane. Only three dimensions have more than one plane.
    plane: u32,
    planes_left: u32,
    /// Where the last row ends, if it goes on at the start of the table, and how many follow it.
    after_wrap: Option<(u32, u32)>,
}

/// Shares `size` buckets among axes whose `extents` do not all fit. A short axis takes what it
/// needs, and the others get equal shares, so that an outlier cannot starve any.
fn wrapped_shape<const D: usize>(extents: [u32; D], mut size: u32) -> [u32; D] {
    let mut axes: [usize; D] = array::from_fn(|axis| axis);
    axes.sort_unstable_by_key(|&axis| (extents[axis], axis));
    let mut shape = [1; D];
    for (done, axis) in axes.into_iter().enumerate() {
        let share = match D - done {
            1 => size,
            2 => size.isqrt(),
            _ => (1_u32..).take_while(|side| side.pow(3) <= size).last().unwrap_or(1),
        };
        // An odd side spreads a line of points along any axis over the whole table. One that is
        // 3 more than a multiple of 8 spreads a diagonal line too.
        let side = if share < 11 { (share - 1) | 1 } else { share - (share - 3) % 8 };
        shape[axis] = side.min(extents[axis] | 1);
        size /= shape[axis];
    }
    shape
}
