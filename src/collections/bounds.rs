//! Checks of indices and ranges, which panic at the caller's line.

use core::ops::{Bound, Range, RangeBounds};

/// Panics unless `index` is a row.
#[inline(always)]
#[track_caller]
pub(super) fn check_index(index: usize, len: usize) {
    if index >= len {
        out_of_bounds(index, len);
    }
}

/// Panics unless `index` is a row or the end.
#[inline(always)]
#[track_caller]
pub(super) fn check_position(index: usize, len: usize) {
    if index > len {
        out_of_bounds(index, len);
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn out_of_bounds(index: usize, len: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index}")
}

/// The rows that `range` means, which must all exist.
#[inline]
#[track_caller]
pub(super) fn check_range(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    // Wide enough that `..=usize::MAX` does not overflow.
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&start) => start as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => len as u128,
    };
    assert!(
        start <= end && end <= len as u128,
        "range out of bounds: the len is {len} but the range is {start}..{end}"
    );
    start as usize..end as usize
}

/// Panics unless `indices` are rows, in strictly ascending order.
#[track_caller]
pub(super) fn check_ascending(indices: &[usize], len: usize) {
    if let Some(&[first, second]) = indices.array_windows().find(|[first, second]| first >= second)
    {
        panic!("indices must be strictly ascending, but {first} is followed by {second}");
    }
    if let Some(&last) = indices.last() {
        check_index(last, len);
    }
}
