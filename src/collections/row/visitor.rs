//! Shows the type of each column to code that is generic over rows.
#![allow(clippy::missing_safety_doc, reason = "the terms are those of `Visitor`")]

use core::marker::PhantomData;

/// An operation on each column, with the column's type.
pub trait Visitor {
    /// # Safety
    /// Column `index` of the visitor's rows must hold `F`.
    unsafe fn column<F>(&mut self, index: usize);

    /// Stands in for `column` where the derive could tell that `F` is `Copy`, which it must be.
    #[inline(always)]
    unsafe fn copy_column<F>(&mut self, index: usize) {
        // SAFETY: the caller's contract.
        unsafe { self.column::<F>(index) };
    }
}

/// Visits one column of `F`, which must be `Copy` if `is_copy`.
#[inline(always)]
pub unsafe fn visit_field<F>(visitor: &mut impl Visitor, index: usize, is_copy: bool) {
    // SAFETY: the caller's contract.
    unsafe { if is_copy { visitor.copy_column::<F>(index) } else { visitor.column::<F>(index) } }
}

/// Visits `N` columns of `F`.
#[inline(always)]
pub unsafe fn visit_repeated<F, const N: usize>(visitor: &mut impl Visitor, first: usize) {
    let mut lane = 0;
    while lane < N {
        // SAFETY: the caller's contract.
        unsafe { visitor.column::<F>(first + lane) };
        lane += 1;
    }
}

/// `CopyProbe::<F>::IS_COPY` tells whether a concrete type is `Copy`: the inherent constant wins
/// over the trait's, but exists only then.
#[derive(Debug)]
pub struct CopyProbe<F>(PhantomData<F>);

impl<F: Copy> CopyProbe<F> {
    /// It is.
    pub const IS_COPY: bool = true;
}

/// The other answer of a [`CopyProbe`].
pub trait NotKnownToBeCopy {
    /// It may not be.
    const IS_COPY: bool = false;
}

impl<F> NotKnownToBeCopy for CopyProbe<F> {}
