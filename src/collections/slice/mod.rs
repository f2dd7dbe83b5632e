//! Borrowed ranges of rows, which carry every operation that does not change a length.
#![allow(unsafe_code)]

mod dispatch;
mod inlining;
pub(super) mod iter;
#[cfg(feature = "parallel")]
mod loop_threads;
pub(super) mod methods;
mod overwrite;
#[cfg(feature = "parallel")]
mod parallel;
mod row_loop;
mod span;
mod stretches;

use core::marker::PhantomData;
use core::slice::GetDisjointMutError;
use core::{array, fmt};

#[cfg(feature = "parallel")]
pub use loop_threads::start_loop_threads;
use methods::{read_methods, sequence_read_methods, sequence_write_methods, write_methods};
#[cfg(feature = "parallel")]
pub(crate) use parallel::for_each_part;
pub(super) use span::{Span, table};

use super::bounds::{check_index, check_position};
use super::{Columns, ColumnsMut, Mut, Ref, Soa};
use crate::simd::InstructionSet;

/// A range of rows, borrowed for reading: the `&[T]` of a struct of arrays.
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// # #[derive(Soa)]
/// # struct Unit { hp: i32 }
/// let units: SoaList<Unit> = (0..5).map(|hp| Unit { hp }).collect();
/// assert_eq!(units.slice(1..3).columns().hp, [1, 2]);
/// ```
pub struct SoaSlice<'a, T: Soa> {
    span: Span<T>,
    borrow: PhantomData<&'a T>,
}

/// A range of rows, borrowed for writing: the `&mut [T]` of a struct of arrays.
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// # #[derive(Soa)]
/// # struct Unit { hp: i32 }
/// let mut units: SoaList<Unit> = (1..5).map(|hp| Unit { hp }).collect();
/// let (healer, mut rest) = units.split_at_mut(1);
/// rest.for_each_mut(|unit| *unit.hp += *healer.row(0).hp);
/// assert_eq!(units.columns().hp, [1, 3, 4, 5]);
/// ```
pub struct SoaSliceMut<'a, T: Soa> {
    span: Span<T>,
    borrow: PhantomData<&'a mut T>,
}

impl<'a, T: Soa> SoaSlice<'a, T> {
    /// # Safety
    /// The rows must be initialised, and borrowed for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(span: Span<T>) -> Self {
        Self { span, borrow: PhantomData }
    }

    #[inline(always)]
    pub(super) fn span(&self) -> Span<T> {
        self.span
    }

    #[inline(always)]
    fn as_slice(&self) -> Self {
        *self
    }

    /// The number of rows.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.span.len == 0
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn into_row(self, index: usize) -> Ref<'a, T> {
        check_index(index, self.span.len);
        // SAFETY: the row is one of those borrowed.
        unsafe { T::make_row(self.span.at(index)) }
    }

    #[inline(always)]
    pub(super) fn into_columns(self) -> Columns<'a, T> {
        // SAFETY: these are the rows borrowed.
        unsafe { T::make_columns(self.span.at(0), self.span.len) }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn into_split(self, mid: usize) -> (Self, Self) {
        let span = self.span;
        check_position(mid, span.len);
        // SAFETY: both parts are within the rows borrowed.
        unsafe { (Self::new(span.part(0..mid)), Self::new(span.part(mid..span.len))) }
    }

    read_methods!('a);
    sequence_read_methods!('a);
}

impl<'a, T: Soa> SoaSliceMut<'a, T> {
    /// # Safety
    /// The rows must be initialised, and borrowed mutably for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(span: Span<T>) -> Self {
        Self { span, borrow: PhantomData }
    }

    /// The same rows, for reading.
    #[inline(always)]
    pub fn as_slice(&self) -> SoaSlice<'_, T> {
        SoaSlice { span: self.span, borrow: PhantomData }
    }

    /// The same rows for a shorter time, to pass on without giving this view up.
    #[inline(always)]
    pub fn as_mut_slice(&mut self) -> SoaSliceMut<'_, T> {
        SoaSliceMut { span: self.span, borrow: PhantomData }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.span.len == 0
    }

    /// [`row_mut`](Self::row_mut) for the whole of this view's lifetime.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn into_row(self, index: usize) -> Mut<'a, T> {
        check_index(index, self.span.len);
        // SAFETY: the row is one of those borrowed, and `self` is spent.
        unsafe { T::make_row_mut(self.span.at(index)) }
    }

    /// [`columns_mut`](Self::columns_mut) for the whole of this view's lifetime.
    #[inline(always)]
    pub fn into_columns(self) -> ColumnsMut<'a, T> {
        // SAFETY: these are the rows borrowed, and `self` is spent.
        unsafe { T::make_columns_mut(self.span.at(0), self.span.len) }
    }

    /// [`split_at_mut`](Self::split_at_mut) for the whole of this view's lifetime.
    ///
    /// # Panics
    /// If `mid > len`.
    #[inline(always)]
    #[track_caller]
    pub fn into_split(self, mid: usize) -> (Self, Self) {
        let (front, back) = self.as_slice().into_split(mid);
        // SAFETY: the parts do not overlap, and `self` is spent.
        unsafe { (Self::new(front.span), Self::new(back.span)) }
    }

    #[inline]
    pub(super) fn into_disjoint<const N: usize>(
        self,
        indices: [usize; N],
    ) -> Result<[Mut<'a, T>; N], GetDisjointMutError> {
        for (position, index) in indices.iter().enumerate() {
            if *index >= self.span.len {
                return Err(GetDisjointMutError::IndexOutOfBounds);
            } else if indices[..position].contains(index) {
                return Err(GetDisjointMutError::OverlappingIndices);
            }
        }
        // SAFETY: the rows are borrowed and all differ, and `self` is spent.
        Ok(array::from_fn(|position| unsafe { T::make_row_mut(self.span.at(indices[position])) }))
    }

    #[inline]
    #[track_caller]
    pub(super) fn replace_row(self, index: usize, row: T) -> T {
        check_index(index, self.span.len);
        // SAFETY: the row is borrowed, and nothing can unwind before it is written again.
        unsafe {
            let old = T::__read(self.span.at(index));
            T::__write(row, self.span.at(index));
            old
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn swap_rows(&mut self, a: usize, b: usize) {
        check_index(a, self.span.len);
        check_index(b, self.span.len);
        // SAFETY: both rows are borrowed.
        unsafe { self.span.swap(a, b) };
    }

    #[inline]
    pub(super) fn run_on_rows(self, work: impl FnMut(Mut<'_, T>)) {
        // SAFETY: the rows are borrowed.
        unsafe { row_loop::for_each(InstructionSet::current(), &self.span, work) };
    }

    #[inline]
    pub(super) fn run_on_columns<R>(self, work: impl FnOnce(ColumnsMut<'_, T>) -> R) -> R {
        // SAFETY: the rows are borrowed.
        unsafe { dispatch::with_columns(InstructionSet::current(), &self.span, work) }
    }

    read_methods!('_);
    sequence_read_methods!('_);
    write_methods!();
    sequence_write_methods!();
}

impl<T: Soa> Copy for SoaSlice<'_, T> {}

impl<T: Soa> Clone for SoaSlice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Soa> fmt::Debug for SoaSlice<'_, T>
where
    for<'r> Ref<'r, T>: fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(*self).finish()
    }
}

impl<T: Soa> fmt::Debug for SoaSliceMut<'_, T>
where
    for<'r> Ref<'r, T>: fmt::Debug,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.as_slice()).finish()
    }
}

impl<T: Soa> PartialEq for SoaSlice<'_, T>
where
    for<'r> Ref<'r, T>: PartialEq,
{
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(*other).all(|(a, b)| a == b)
    }
}
