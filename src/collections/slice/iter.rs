//! Iterators that borrow rows.

use core::ops::Range;

use super::{SoaSlice, SoaSliceMut, Span};
use crate::collections::iterators::{debug_as_len, indexed_iterator};
use crate::collections::{Mut, Ref, Soa};

/// Iterates over rows.
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// # #[derive(Soa, Clone)] struct Unit { hp: i32, #[soa(cold)] id: u32 }
/// # let mut units = SoaList::from([Unit { hp: 5, id: 1 }, Unit { hp: 7, id: 2 }]);
/// assert_eq!(units.iter().map(|unit| *unit.hp).sum::<i32>(), 12);
/// ```
#[must_use = "iterators are lazy"]
pub struct Iter<'a, T: Soa> {
    rows: SoaSlice<'a, T>,
    left: Range<usize>,
}

/// Iterates over rows, for writing.
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// # #[derive(Soa, Clone)] struct Unit { hp: i32, #[soa(cold)] id: u32 }
/// # let mut units = SoaList::from([Unit { hp: 5, id: 1 }, Unit { hp: 7, id: 2 }]);
/// for unit in units.iter_mut().rev().take(1) {
///     *unit.hp = 0;
/// }
/// assert_eq!(units.columns().hp, [5, 0]);
/// ```
#[must_use = "iterators are lazy"]
pub struct IterMut<'a, T: Soa> {
    rows: SoaSliceMut<'a, T>,
    left: Range<usize>,
}

/// Iterates over chunks of rows.
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// # #[derive(Soa, Clone)] struct Unit { hp: i32, #[soa(cold)] id: u32 }
/// # let mut units = SoaList::from([Unit { hp: 5, id: 1 }, Unit { hp: 7, id: 2 }]);
/// assert!(units.chunks(1).map(|chunk| chunk.columns().hp).eq([[5], [7]]));
/// ```
#[must_use = "iterators are lazy"]
pub struct Chunks<'a, T: Soa> {
    rows: SoaSlice<'a, T>,
    size: usize,
    left: Range<usize>,
}

/// Iterates over chunks of rows, for writing.
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// # #[derive(Soa, Clone)] struct Unit { hp: i32, #[soa(cold)] id: u32 }
/// # let mut units = SoaList::from([Unit { hp: 5, id: 1 }, Unit { hp: 7, id: 2 }]);
/// units.chunks_mut(2).for_each(|mut pair| pair.reverse());
/// assert_eq!(units.columns().hp, [7, 5]);
/// ```
#[must_use = "iterators are lazy"]
pub struct ChunksMut<'a, T: Soa> {
    rows: SoaSliceMut<'a, T>,
    size: usize,
    left: Range<usize>,
}

indexed_iterator!(['a, T: Soa] Iter<'a, T> => Ref<'a, T>, |this, index| {
    // SAFETY: the row is one of those borrowed.
    unsafe { T::make_row(this.rows.span.at(index)) }
});

indexed_iterator!(['a, T: Soa] IterMut<'a, T> => Mut<'a, T>, |this, index| {
    // SAFETY: the row is one of those borrowed, and comes up only once.
    unsafe { T::make_row_mut(this.rows.span.at(index)) }
});

indexed_iterator!(['a, T: Soa] Chunks<'a, T> => SoaSlice<'a, T>, |this, index| {
    // SAFETY: the chunk is within the rows borrowed.
    unsafe { SoaSlice::new(chunk(this.rows.span, this.size, index)) }
});

indexed_iterator!(['a, T: Soa] ChunksMut<'a, T> => SoaSliceMut<'a, T>, |this, index| {
    // SAFETY: the chunk is within the rows borrowed, and comes up only once.
    unsafe { SoaSliceMut::new(chunk(this.rows.span, this.size, index)) }
});

debug_as_len!([T: Soa] Iter<'_, T>);
debug_as_len!([T: Soa] IterMut<'_, T>);
debug_as_len!([T: Soa] Chunks<'_, T>);
debug_as_len!([T: Soa] ChunksMut<'_, T>);

#[track_caller]
pub(super) fn chunk_count(len: usize, size: usize) -> usize {
    assert!(size != 0, "the chunk size is 0, but must be at least 1");
    len.div_ceil(size)
}

/// # Safety
/// `index` must be below the `chunk_count`.
#[inline]
pub(super) unsafe fn chunk<T: Soa>(rows: Span<T>, size: usize, index: usize) -> Span<T> {
    let start = index * size;
    // SAFETY: the chunk starts at a row, and is cut at the last.
    unsafe { rows.part(start..start + size.min(rows.len - start)) }
}

impl<'a, T: Soa> Chunks<'a, T> {
    #[track_caller]
    pub(in crate::collections) fn new(rows: SoaSlice<'a, T>, size: usize) -> Self {
        Self { left: 0..chunk_count(rows.len(), size), rows, size }
    }
}

impl<'a, T: Soa> ChunksMut<'a, T> {
    #[track_caller]
    pub(in crate::collections) fn new(rows: SoaSliceMut<'a, T>, size: usize) -> Self {
        Self { left: 0..chunk_count(rows.len(), size), rows, size }
    }
}

impl<T: Soa> Clone for Iter<'_, T> {
    fn clone(&self) -> Self {
        Self { rows: self.rows, left: self.left.clone() }
    }
}

impl<T: Soa> Clone for Chunks<'_, T> {
    fn clone(&self) -> Self {
        Self { rows: self.rows, size: self.size, left: self.left.clone() }
    }
}

impl<'a, T: Soa> IntoIterator for SoaSlice<'a, T> {
    type Item = Ref<'a, T>;
    type IntoIter = Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Iter<'a, T> {
        Iter { left: 0..self.len(), rows: self }
    }
}

impl<'a, T: Soa> IntoIterator for SoaSliceMut<'a, T> {
    type Item = Mut<'a, T>;
    type IntoIter = IterMut<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> IterMut<'a, T> {
        IterMut { left: 0..self.len(), rows: self }
    }
}
