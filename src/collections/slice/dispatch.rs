//! Compiles a loop for each instruction set, and picks one.
//!
//! Each column is a `&mut` parameter of its own, which proves to the compiler that columns do not
//! overlap.

use core::hint::black_box;
use core::mem::MaybeUninit;
use core::slice;

use super::inlining::revealed_late;
use super::span::{Span, table};
use crate::collections::row::Pointer;
use crate::collections::store::Shape;
use crate::collections::{ColumnsMut, Soa};
use crate::simd::InstructionSet;

/// Columns past this many work as well, but are not lent or known to be apart.
pub(super) const PARAMETERS: usize = 32;

type Bytes = [MaybeUninit<u8>];

/// What a kernel does with its rows and the user's closure.
pub(super) trait Job<T: Soa, F> {
    type Output;
    /// Whether it is worth compiling a third time.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    const USES_AVX512: bool = false;

    /// # Safety
    /// The rows must be initialised and borrowed mutably.
    unsafe fn run<const AVX2: bool>(rows: Span<T>, work: F) -> Self::Output;
}

/// # Safety
/// As for `Job::run`. The result is the only borrow of the column.
#[inline(always)]
unsafe fn column_bytes<'a, T: Soa>(rows: &Span<T>, column: usize) -> &'a mut Bytes {
    if column >= Shape::<T>::CELLS.len() {
        return &mut [];
    }
    let bytes = rows.len * Shape::<T>::CELLS[column].size();
    // SAFETY: the caller's contract, and any bytes are valid as `MaybeUninit`.
    unsafe { slice::from_raw_parts_mut(rows.at(0).cell(column), bytes) }
}

macro_rules! kernels {
    ($($column:ident $number:literal)*) => {
        #[inline(always)]
        unsafe fn enter<T: Soa, F, J: Job<T, F>, const AVX2: bool>(
            mut rows: Span<T>,
            work: F,
            columns: [Pointer; PARAMETERS],
        ) -> J::Output {
            // The pointers must come from the parameters for the compiler to know them apart.
            let pointers = table::<T>(&mut rows.pointers).pointers;
            $(if $number < pointers.len() { pointers[$number] = columns[$number]; })*
            // SAFETY: these are the same rows.
            unsafe { J::run::<AVX2>(rows, work) }
        }

        // `#[inline]` has a kernel compiled beside its caller, where the functions that the closure
        // calls can be inlined into it.
        #[inline]
        #[allow(clippy::too_many_arguments)]
        unsafe fn portable<T: Soa, F, J: Job<T, F>>(
            rows: &Span<T>, work: F, $($column: &mut Bytes),*
        ) -> J::Output {
            // SAFETY: the caller's contract.
            unsafe { enter::<T, F, J, false>(*rows, work, [$(Pointer::new_unchecked($column.as_mut_ptr().cast())),*]) }
        }

        #[cfg(target_arch = "x86_64")]
        #[inline]
        #[target_feature(enable = "avx2,fma,popcnt")]
        #[allow(clippy::too_many_arguments)]
        unsafe fn avx2<T: Soa, F, J: Job<T, F>>(
            rows: &Span<T>, work: F, $($column: &mut Bytes),*
        ) -> J::Output {
            // SAFETY: the caller's contract.
            unsafe { enter::<T, F, J, true>(*rows, work, [$(Pointer::new_unchecked($column.as_mut_ptr().cast())),*]) }
        }

        #[cfg(target_arch = "x86_64")]
        #[inline]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,popcnt")]
        #[allow(clippy::too_many_arguments)]
        unsafe fn avx512<T: Soa, F, J: Job<T, F>>(
            rows: &Span<T>, work: F, $($column: &mut Bytes),*
        ) -> J::Output {
            // SAFETY: the caller's contract.
            unsafe { enter::<T, F, J, true>(*rows, work, [$(Pointer::new_unchecked($column.as_mut_ptr().cast())),*]) }
        }

        /// # Safety
        /// As for `Job::run`, and the processor must have `set`.
        #[inline(always)]
        pub(super) unsafe fn dispatch<T: Soa, F, J: Job<T, F>>(
            set: InstructionSet, rows: &Span<T>, work: F,
        ) -> J::Output {
            let kernel: unsafe fn(&Span<T>, F, $($column: &mut Bytes),*) -> J::Output = match set {
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx512 if const { J::USES_AVX512 } => avx512::<T, F, J>,
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx2 | InstructionSet::Avx512 => avx2::<T, F, J>,
                _ => portable::<T, F, J>,
            };
            // Hidden, since a kernel that is inlined here no longer has its parameters.
            // SAFETY: the caller's contract.
            unsafe { black_box(kernel)(rows, work, $(column_bytes(rows, $number)),*) }
        }
    };
}

kernels! {
    c0 0 c1 1 c2 2 c3 3 c4 4 c5 5 c6 6 c7 7 c8 8 c9 9 c10 10 c11 11 c12 12 c13 13 c14 14 c15 15
    c16 16 c17 17 c18 18 c19 19 c20 20 c21 21 c22 22 c23 23 c24 24 c25 25 c26 26 c27 27 c28 28
    c29 29 c30 30 c31 31
}

/// Calls `work` with all columns.
///
/// # Safety
/// As for `dispatch`.
#[inline]
pub(super) unsafe fn with_columns<T: Soa, R>(
    set: InstructionSet,
    rows: &Span<T>,
    work: impl FnOnce(ColumnsMut<'_, T>) -> R,
) -> R {
    struct WholeColumns;
    impl<T: Soa, R, F: FnOnce(ColumnsMut<'_, T>) -> R> Job<T, F> for WholeColumns {
        type Output = R;

        #[inline(always)]
        unsafe fn run<const AVX2: bool>(rows: Span<T>, work: F) -> R {
            #[inline(always)]
            fn only_caller<T: Soa, R, F>(work: F, columns: ColumnsMut<'_, T>) -> R
            where
                F: FnOnce(ColumnsMut<'_, T>) -> R,
            {
                work(columns)
            }
            let call = revealed_late::<fn(F, ColumnsMut<'_, T>) -> R>(only_caller::<T, R, F>);
            // SAFETY: the caller's contract, and `work` cannot keep the view.
            call(work, unsafe { T::make_columns_mut(rows.at(0), rows.len) })
        }
    }
    // SAFETY: the caller's contract.
    unsafe { dispatch::<T, _, WholeColumns>(set, rows, work) }
}
