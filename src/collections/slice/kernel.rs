//! The vectorised loop.
//!
//! Two things let the compiler vectorise a user's closure. Each column is a `&mut` parameter of
//! its own, which proves that columns do not overlap. And primitive fields are lent as copies and
//! stored back unconditionally, so that a conditional write becomes a blend.

use core::hint::black_box;
use core::mem::MaybeUninit;
use core::slice;

use super::span::{Span, table};
use crate::collections::row::{At, Pointer, Visitor};
use crate::collections::store::Shape;
use crate::collections::{ColumnsMut, Mut, Soa};
use crate::simd::InstructionSet;
use crate::simd::primitive::is_primitive;

/// Columns past this many work as well, but are not lent or known to be apart.
const PARAMETERS: usize = 32;
const VECTOR_BYTES: usize = 32;
/// Below this length, aligning the loop costs more than it saves.
const MIN_LEN_TO_ALIGN: usize = 256;

type Bytes = [MaybeUninit<u8>];

/// What a kernel does with its rows and the user's closure.
trait Job<T: Soa, F> {
    type Output;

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

        #[inline(never)]
        #[allow(clippy::too_many_arguments)]
        unsafe fn portable<T: Soa, F, J: Job<T, F>>(
            rows: &Span<T>, work: F, $($column: &mut Bytes),*
        ) -> J::Output {
            // SAFETY: the caller's contract.
            unsafe { enter::<T, F, J, false>(*rows, work, [$(Pointer::new_unchecked($column.as_mut_ptr().cast())),*]) }
        }

        #[cfg(target_arch = "x86_64")]
        #[inline(never)]
        #[target_feature(enable = "avx2,fma,popcnt")]
        #[allow(clippy::too_many_arguments)]
        unsafe fn avx2<T: Soa, F, J: Job<T, F>>(
            rows: &Span<T>, work: F, $($column: &mut Bytes),*
        ) -> J::Output {
            // SAFETY: the caller's contract.
            unsafe { enter::<T, F, J, true>(*rows, work, [$(Pointer::new_unchecked($column.as_mut_ptr().cast())),*]) }
        }

        /// # Safety
        /// As for `Job::run`, and `set` must come from `InstructionSet::current`.
        #[inline(always)]
        unsafe fn dispatch<T: Soa, F, J: Job<T, F>>(
            set: InstructionSet, rows: &Span<T>, work: F,
        ) -> J::Output {
            // SAFETY: the caller's contract.
            unsafe {
                match set {
                    #[cfg(target_arch = "x86_64")]
                    InstructionSet::Avx2 => avx2::<T, F, J>(rows, work, $(column_bytes(rows, $number)),*),
                    _ => portable::<T, F, J>(rows, work, $(column_bytes(rows, $number)),*),
                }
            }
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
            // SAFETY: the caller's contract, and `work` cannot keep the view.
            work(unsafe { T::make_columns_mut(rows.at(0), rows.len) })
        }
    }
    // SAFETY: the caller's contract.
    unsafe { dispatch::<T, _, WholeColumns>(set, rows, work) }
}

/// Calls `work` with each row in order.
///
/// # Safety
/// As for `dispatch`.
#[inline]
pub(super) unsafe fn for_each<T: Soa>(
    set: InstructionSet,
    rows: &Span<T>,
    mut work: impl FnMut(Mut<'_, T>),
) {
    // Two calls of one kernel, since a second copy of the loop could stop `work` being inlined.
    let unaligned = rows_before_alignment(rows);
    // SAFETY: the caller's contract, and `unaligned <= len`.
    unsafe {
        if unaligned != 0 {
            work = dispatch::<T, _, EachRow>(set, &rows.part(0..unaligned), work);
        }
        dispatch::<T, _, EachRow>(set, &rows.part(unaligned..rows.len), work);
    }
}

/// Columns start on cache lines, so the row that aligns one 4-byte column aligns the wider ones too.
#[inline(always)]
fn rows_before_alignment<T: Soa>(rows: &Span<T>) -> usize {
    let find = |size| Shape::<T>::CELLS.iter().position(|cell| cell.size() == size);
    match find(4).or_else(|| find(8)) {
        Some(column) if rows.len >= MIN_LEN_TO_ALIGN => {
            // SAFETY: the column exists.
            let address = unsafe { rows.at(0).cell::<u8>(column) }.addr();
            address.wrapping_neg() % VECTOR_BYTES / Shape::<T>::CELLS[column].size()
        }
        _ => 0,
    }
}

struct EachRow;

impl<T: Soa, F: FnMut(Mut<'_, T>)> Job<T, F> for EachRow {
    type Output = F;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(rows: Span<T>, mut work: F) -> F {
        let mut primitives = Primitives(0);
        // SAFETY: this visitor touches no cell.
        unsafe { T::visit_columns(&mut primitives, 0) };
        let ones = if AVX2 { black_box(u64::MAX) } else { u64::MAX };
        let mut row = 0;
        while row < rows.len {
            let mut copies = MaybeUninit::<[u64; PARAMETERS]>::uninit();
            let mut lent = rows.pointers;
            let loan = Loan {
                home: rows.at(row),
                copies: copies.as_mut_ptr().cast(),
                primitives: primitives.0,
            };
            // SAFETY: `lent` comes to point at this row's cells or their copies, which `work`
            // cannot keep. If it panics the cells keep their old values, which need no drop.
            unsafe {
                T::visit_columns(&mut Lend { loan, table: (&raw mut lent).cast() }, 0);
                work(T::make_row_mut(At::new::<T>(&lent, 0)));
                T::visit_columns(&mut Repay { loan, ones }, 0);
            }
            row += 1;
        }
        work
    }
}

/// A bit for each column that is lent as a copy.
struct Primitives(u32);

impl Visitor for Primitives {
    #[inline(always)]
    unsafe fn column<F>(&mut self, index: usize) {
        if index < PARAMETERS && is_primitive::<F>() {
            self.0 |= 1 << index;
        }
    }
}

#[derive(Clone, Copy)]
struct Loan {
    home: At,
    copies: *mut u64,
    primitives: u32,
}

impl Loan {
    #[inline(always)]
    fn is_copied(self, index: usize) -> bool {
        index < PARAMETERS && self.primitives >> index & 1 != 0
    }
}

struct Lend {
    loan: Loan,
    table: *mut *mut u8,
}

impl Visitor for Lend {
    #[inline(always)]
    unsafe fn column<F>(&mut self, index: usize) {
        // SAFETY: the table has this column, and a primitive fits in a `u64`.
        unsafe {
            let mut cell = self.loan.home.cell::<F>(index);
            if self.loan.is_copied(index) {
                let copy = self.loan.copies.add(index).cast::<F>();
                copy.write(cell.read());
                cell = copy;
            }
            *self.table.add(index) = cell.cast();
        }
    }
}

struct Repay {
    loan: Loan,
    /// All ones. Hidden from the compiler, it stops a blend and a store becoming a masked store,
    /// which is slow on AMD, while a store of an unchanged field still folds away.
    ones: u64,
}

impl Visitor for Repay {
    #[inline(always)]
    unsafe fn column<F>(&mut self, index: usize) {
        if !self.loan.is_copied(index) {
            return;
        }
        // SAFETY: `F` is a primitive, so it has the size and alignment of one of these integers
        // and no padding. The bits that are stored are those of the copy.
        unsafe {
            let (cell, copy) = (self.loan.home.cell::<F>(index), self.loan.copies.add(index));
            macro_rules! store {
                ($Bits:ty) => {{
                    let (old, new) = (*cell.cast::<$Bits>(), *copy.cast::<$Bits>());
                    *cell.cast::<$Bits>() = old ^ ((old ^ new) & self.ones as $Bits);
                }};
            }
            match size_of::<F>() {
                1 => store!(u8),
                2 => store!(u16),
                4 => store!(u32),
                _ => store!(u64),
            }
        }
    }
}
