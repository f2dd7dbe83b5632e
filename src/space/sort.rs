//! The counting sort that puts points in the order of their buckets.

use core::array;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, u32x8};

use super::areas::LANES;
use super::cells::{Bounds, Cells};
use crate::simd::with_simd;

/// Writes the points' `indices` in bucket order, and where each bucket `starts` among them.
/// `keys` is scratch. It and `indices` are as long as the columns.
pub(super) fn sort<const D: usize>(
    cell_size: f32,
    columns: [&[f32]; D],
    keys: &mut [u32],
    starts: &mut [u32],
    indices: &mut [u32],
) -> Cells<D> {
    let cells = with_simd!(|simd| {
        let cells = Cells::new(cell_size, bounds_of(simd, columns), keys.len());
        write_keys(cells, columns, keys);
        cells
    });
    let starts = &mut starts[..cells.buckets() + 2];
    starts.fill(0);
    // Each bucket counts in the next one's place, so that filling it leaves that one's start there.
    let next = &mut starts[1..];
    for_each_unrolled(keys, |_, key| next[key as usize] += 1);
    with_simd!(|simd| sum_those_before(simd, next));
    for_each_unrolled(keys, |index, key| {
        let slot = &mut next[key as usize];
        indices[*slot as usize] = index;
        *slot += 1;
    });
    cells
}

/// Fills each of `sorted` with its part of the `values` at `indices`.
#[inline(always)]
pub(super) fn gather<T: Copy, const N: usize>(
    indices: &[u32],
    sorted: [&mut [T]; N],
    mut values: impl FnMut(usize) -> [T; N],
) {
    let (groups, rest) = indices.as_chunks::<LANES>();
    let mut sorted = sorted.map(|column| column[..indices.len()].as_chunks_mut::<LANES>());
    for (group, indices) in groups.iter().enumerate() {
        for (lane, &index) in indices.iter().enumerate() {
            let values = values(index as usize);
            (0..N).for_each(|axis| sorted[axis].0[group][lane] = values[axis]);
        }
    }
    for (lane, &index) in rest.iter().enumerate() {
        let values = values(index as usize);
        (0..N).for_each(|axis| sorted[axis].1[lane] = values[axis]);
    }
}

/// The compiler unrolls no long loop that may panic, and these steps are so short that it shows.
#[inline(always)]
fn for_each_unrolled(keys: &[u32], mut visit: impl FnMut(u32, u32)) {
    let ((groups, rest), mut index) = (keys.as_chunks::<LANES>(), 0);
    let mut visit = |&key: &u32| {
        visit(index, key);
        index += 1;
    };
    groups.iter().for_each(|group| group.iter().for_each(&mut visit));
    rest.iter().for_each(visit);
}

/// Replaces each count with the sum of those before it.
#[inline(always)]
fn sum_those_before<S: Simd>(simd: S, counts: &mut [u32]) {
    let (groups, rest) = counts.as_chunks_mut::<LANES>();
    let mut total = 0;
    for group in groups {
        let own = u32x8::load_array(simd, *group);
        let mut sums = own + own.shift_elements_right::<1>(0);
        sums += sums.shift_elements_right::<2>(0);
        sums += sums.shift_elements_right::<4>(0);
        *group = *(sums - own + total);
        total += sums[7];
    }
    rest.iter_mut().for_each(|count| total += core::mem::replace(count, total));
}

#[inline(always)]
fn write_keys<const D: usize>(cells: Cells<D>, columns: [&[f32]; D], keys: &mut [u32]) {
    let columns: [_; D] = array::from_fn(|axis| &columns[axis][..keys.len()]);
    for index in 0..keys.len() {
        keys[index] = cells.key(array::from_fn(|axis| columns[axis][index]));
    }
}

/// The box around all coordinates but NaNs.
#[inline(always)]
fn bounds_of<S: Simd, const D: usize>(simd: S, columns: [&[f32]; D]) -> Bounds<D> {
    let mut bounds = Bounds::EMPTY;
    for (axis, column) in columns.into_iter().enumerate() {
        let ((groups, rest), mut last) = (column.as_chunks::<16>(), [f32::NAN; 16]);
        last[..rest.len()].copy_from_slice(rest);
        let mut min = f32x16::splat(simd, f32::INFINITY);
        let mut max = -min;
        for groups in [groups, &[last]] {
            for &group in groups {
                let values = f32x16::load_array(simd, group);
                min = values.simd_lt(min).select(values, min);
                max = values.simd_gt(max).select(values, max);
            }
        }
        (bounds.min[axis], bounds.max[axis]) = (min.reduce_min(), max.reduce_max());
    }
    bounds
}
