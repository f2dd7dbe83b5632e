//! Overwrites rows with clones of others, in two passes.
//!
//! The first copies the columns, which makes each row a stand-in for its source. The second replaces
//! each stand-in with what the struct's own `Clone` makes of it. For a derived `Clone` that changes
//! nothing, and the optimiser removes the pass.

use core::mem::{forget, needs_drop};

use super::dispatch::{Job, dispatch};
use super::{SoaSlice, SoaSliceMut, Span};
use crate::collections::{CloneFields, Soa};
use crate::simd::InstructionSet;

impl<T: CloneFields> SoaSliceMut<'_, T> {
    /// `source` must be as long.
    #[inline]
    pub(in crate::collections) fn clone_rows_from(mut self, source: SoaSlice<'_, T>) {
        T::clone_columns_into(source.columns(), self.columns_mut());
        // Where fields own memory, a derived `Clone` would allocate in every snapshot.
        if const { !needs_drop::<T>() } {
            // SAFETY: the rows are borrowed, and the portable set runs everywhere.
            unsafe { dispatch::<T, _, CloneInPlace>(InstructionSet::Portable, &self.span, ()) };
        }
    }
}

/// A kernel, because the optimiser must know that the columns are apart.
struct CloneInPlace;

impl<T: Soa + Clone> Job<T, ()> for CloneInPlace {
    type Output = ();

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(rows: Span<T>, (): ()) {
        for row in 0..rows.len {
            // SAFETY: the row is borrowed. It goes back to its columns on a panic, and is otherwise
            // overwritten there, which loses nothing that needs a drop.
            unsafe {
                let stand_in = rows.assemble(row);
                let clone = T::clone(&stand_in);
                forget(stand_in);
                T::__write(clone, rows.at(row));
            }
        }
    }
}
