//! The loop that calls a closure with each row.
//!
//! Small fields are lent as copies and stored back unconditionally, so that a write under an `if`
//! becomes a blend, which vectorises. For a field that the closure leaves alone, the optimiser
//! removes both the copy and the store.

use core::hint::{assert_unchecked, black_box};
use core::mem::{self, MaybeUninit};
use core::ptr;

use super::dispatch::{Job, PARAMETERS, dispatch};
use super::inlining::revealed_late;
use super::span::Span;
use super::stretches::Stretches;
use crate::collections::row::{At, Visitor};
use crate::collections::store::Shape;
use crate::collections::{Mut, Soa};
use crate::simd::InstructionSet;
use crate::simd::primitive::is_primitive;

const VECTOR_BYTES: usize = 64;
/// Below this length, aligning the loop costs more than it saves.
const MIN_LEN_TO_ALIGN: usize = 256;
/// A larger field fills a vector register by itself.
const MAX_COPY_BYTES: usize = 12;

/// Calls `work` with each row in order.
///
/// # Safety
/// As for `dispatch`.
#[inline]
pub(super) unsafe fn for_each<T: Soa>(
    set: InstructionSet,
    rows: &Span<T>,
    work: impl FnMut(Mut<'_, T>),
) {
    // Code cannot ask whether it is optimised, and these checks are the nearest sign that it is not.
    // SAFETY: the caller's contract.
    unsafe {
        if cfg!(debug_assertions) { in_place(rows, work) } else { with_copies(set, rows, work) }
    }
}

/// The plain loop: without the optimiser, every copy would really be made.
#[inline]
unsafe fn in_place<T: Soa>(rows: &Span<T>, mut work: impl FnMut(Mut<'_, T>)) {
    let mut row = 0;
    while row < rows.len {
        // SAFETY: the row is borrowed, and `work` cannot keep it.
        work(unsafe { T::make_row_mut(rows.at(row)) });
        row += 1;
    }
}

#[inline]
unsafe fn with_copies<T: Soa>(
    set: InstructionSet,
    rows: &Span<T>,
    mut work: impl FnMut(Mut<'_, T>),
) {
    for (set, stretch) in Stretches::new(set, rows_before_alignment(rows), rows.len) {
        // SAFETY: the caller's contract. A stretch lies within the rows, and needs no more than `set`.
        work = unsafe { dispatch::<T, _, EachRow>(set, &rows.part(stretch), work) };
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

/// Where one field is lent. No type of its size needs more alignment.
#[repr(align(8))]
struct Room(#[expect(dead_code, reason = "reached through pointers")] [u8; MAX_COPY_BYTES]);

/// A local for each field. In one array, a reference that escapes would have every field copied.
macro_rules! eight_rooms {
    () => {
        [
            &mut MaybeUninit::uninit(),
            &mut MaybeUninit::uninit(),
            &mut MaybeUninit::uninit(),
            &mut MaybeUninit::uninit(),
            &mut MaybeUninit::uninit(),
            &mut MaybeUninit::uninit(),
            &mut MaybeUninit::uninit(),
            &mut MaybeUninit::uninit(),
        ]
    };
}

/// Makes `$call` with a guard for each room. The optimiser does not inline a larger guard into the
/// cold path of a panic, and the rooms then stay in memory, which makes a loop many times slower.
macro_rules! repay_on_panic {
    ($debts:ident, $call:expr) => {
        repay_on_panic!($debts, $call, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23
            24 25 26 27 28 29 30 31)
    };
    ($debts:ident, $call:expr,) => { $call };
    ($debts:ident, $call:expr, $column:literal $($others:literal)*) => {{
        let guard = RepayOnDrop($debts[$column]);
        repay_on_panic!($debts, $call, $($others)*);
        mem::forget(guard);
    }};
}

struct EachRow;

impl<T: Soa, F: FnMut(Mut<'_, T>)> Job<T, F> for EachRow {
    type Output = F;
    const USES_AVX512: bool = true;

    #[inline(always)]
    unsafe fn run<const AVX2: bool>(rows: Span<T>, mut work: F) -> F {
        #[inline(always)]
        fn only_caller<T: Soa, F: FnMut(Mut<'_, T>)>(work: &mut F, row: Mut<'_, T>) {
            work(row);
        }
        let call = revealed_late::<fn(&mut F, Mut<'_, T>)>(only_caller::<T, F>);
        let mut plan = Plan { copies: 0, primitives: 0 };
        // SAFETY: this visitor touches no cell.
        unsafe { T::visit_columns(&mut plan, 0) };
        let hidden_ones = black_box(u64::MAX);
        let ones = if AVX2 { hidden_ones } else { u64::MAX };
        let mut row = 0;
        while row < rows.len {
            let mut rooms: [[&mut MaybeUninit<Room>; 8]; PARAMETERS / 8] =
                [eight_rooms!(), eight_rooms!(), eight_rooms!(), eight_rooms!()];
            let (mut lent, mut debts) = (rows.pointers, [Debt::NONE; PARAMETERS]);
            let loan = Loan { home: rows.at(row), rooms: rooms.as_mut_ptr().cast(), plan };
            // SAFETY: `lent` comes to point at this row's cells or their copies, which `work`
            // cannot keep. The rooms outlive the guards.
            unsafe {
                let (table, debts) = ((&raw mut lent).cast(), &mut debts);
                T::visit_columns(&mut Lend { loan, table, debts }, 0);
                // No row has this number. Saying so costs nothing, but keeps the loads above from
                // moving into the closure's branches, where they would need masks.
                assert_unchecked(row != hidden_ones as usize);
                repay_on_panic!(debts, call(&mut work, T::make_row_mut(At::new::<T>(&lent, 0))));
                T::visit_columns(&mut Repay { loan, ones }, 0);
            }
            row += 1;
        }
        work
    }
}

/// A bit for each of the first columns.
#[derive(Clone, Copy)]
struct Plan {
    /// Those that are lent as copies. They are `Copy`, and fit in a `Room`.
    copies: u32,
    /// Those among them that are primitives.
    primitives: u32,
}

#[inline(always)]
fn bit(column: usize) -> u32 {
    if column < PARAMETERS { 1 << column } else { 0 }
}

impl Visitor for Plan {
    #[inline(always)]
    unsafe fn column<F>(&mut self, index: usize) {
        if is_primitive::<F>() {
            self.primitives |= bit(index);
            self.copies |= bit(index);
        }
    }

    #[inline(always)]
    unsafe fn copy_column<F>(&mut self, index: usize) {
        if matches!(size_of::<F>(), 1..=MAX_COPY_BYTES) {
            self.copies |= bit(index);
        }
        // SAFETY: the caller's contract.
        unsafe { self.column::<F>(index) };
    }
}

#[derive(Clone, Copy)]
struct Loan {
    home: At,
    rooms: *const *mut Room,
    plan: Plan,
}

struct Lend<'a> {
    loan: Loan,
    table: *mut *mut u8,
    debts: &'a mut [Debt; PARAMETERS],
}

impl Visitor for Lend<'_> {
    #[inline(always)]
    unsafe fn column<F>(&mut self, index: usize) {
        let Loan { home, rooms, plan } = self.loan;
        // SAFETY: the table has this column, and one that is copied has a room that it fits in.
        unsafe {
            let mut cell = home.cell::<MaybeUninit<F>>(index);
            if plan.copies & bit(index) != 0 {
                let copy = (*rooms.add(index)).cast::<MaybeUninit<F>>();
                copy.write(cell.read());
                self.debts[index] = Debt::new(copy, cell);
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
        let Loan { home, rooms, plan } = self.loan;
        if plan.copies & bit(index) == 0 {
            return;
        }
        // SAFETY: the room holds an `F`. A primitive has the alignment of the integer of its size,
        // and no padding. The bits that are stored are those of the copy.
        unsafe {
            let cell = home.cell::<MaybeUninit<F>>(index);
            let copy = (*rooms.add(index)).cast::<MaybeUninit<F>>();
            macro_rules! store {
                ($Bits:ty) => {{
                    let (old, new) = (*cell.cast::<$Bits>(), *copy.cast::<$Bits>());
                    *cell.cast::<$Bits>() = old ^ ((old ^ new) & self.ones as $Bits);
                }};
            }
            // AVX2 has no masked store of anything narrower.
            match (plan.primitives & bit(index) != 0, size_of::<F>()) {
                (true, 4) => store!(u32),
                (true, 8) => store!(u64),
                _ => cell.write(copy.read()),
            }
        }
    }
}

/// How to store one column's copy back.
#[derive(Clone, Copy)]
struct Debt {
    copy: *mut u8,
    cell: *mut u8,
    /// Typed, so that the optimiser can see when it stores what the cell holds already.
    repay: unsafe fn(*mut u8, *mut u8),
}

impl Debt {
    const NONE: Self = Self { copy: ptr::null_mut(), cell: ptr::null_mut(), repay: |_, _| () };

    #[inline(always)]
    fn new<F>(copy: *mut F, cell: *mut F) -> Self {
        #[inline(always)]
        unsafe fn repay<F>(copy: *mut u8, cell: *mut u8) {
            // SAFETY: the contract of `RepayOnDrop`.
            unsafe { cell.cast::<F>().write(copy.cast::<F>().read()) };
        }
        Self { copy: copy.cast(), cell: cell.cast(), repay: repay::<F> }
    }
}

/// It must not outlive the loan that its debt is for.
struct RepayOnDrop(Debt);

impl Drop for RepayOnDrop {
    #[inline(always)]
    fn drop(&mut self) {
        let Debt { copy, cell, repay } = self.0;
        // SAFETY: the copy and the cell are still there, and of the type that `repay` is for.
        unsafe { repay(copy, cell) };
    }
}

/// A build with tests has debug assertions, so only these reach `with_copies`.
#[cfg(test)]
mod tests {
    use alloc::boxed::Box;
    use alloc::vec::Vec;
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;
    use crate::SoaList;

    fn run<T: Soa>(set: InstructionSet, list: &mut SoaList<T>, work: impl FnMut(Mut<'_, T>)) {
        let rows = &list.as_mut_slice().span;
        // SAFETY: the list is borrowed, and each set in `sets` runs here.
        unsafe {
            match set {
                // `with_copies` would run a list as short as these on AVX2.
                InstructionSet::Avx512 => drop(dispatch::<T, _, EachRow>(set, rows, work)),
                _ => with_copies(set, rows, work),
            }
        }
    }

    fn sets() -> impl Iterator<Item = InstructionSet> {
        let best = InstructionSet::current();
        let narrower = (best == InstructionSet::Avx512).then_some(InstructionSet::Avx2);
        [best, InstructionSet::Portable].into_iter().chain(narrower)
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(align(64))]
    struct Nothing;

    /// It needs no drop, but must never be duplicated.
    #[derive(Clone, Debug, PartialEq)]
    struct Ticket(u8);

    #[derive(hitchless::Soa, Clone, Debug, PartialEq)]
    struct Numbers(u32, bool, char, i8, u16, f32, f64, usize);

    #[derive(hitchless::Soa, Clone, Debug, PartialEq)]
    struct Mixed {
        #[soa(flatten)]
        numbers: Numbers,
        padded: (u8, u16),
        triple: (f32, f32, f32),
        large: i128,
        nothing: Nothing,
        ticket: Option<Ticket>,
        owned: Box<u32>,
        #[soa(cold)]
        cold: u8,
        #[soa(lanes = [u32; 20])]
        lanes: [u32; 20],
        past_the_parameters: f32,
    }

    fn mixed(id: u32, n: u8) -> Mixed {
        let float = -f32::from(n);
        Mixed {
            numbers: Numbers(id, n > 1, n.into(), -1, n.into(), float, float.into(), !(n as usize)),
            padded: (n, 7),
            triple: (1.0, float, float),
            large: -i128::from(n),
            nothing: Nothing,
            ticket: Some(Ticket(n)),
            owned: Box::new(n.into()),
            cold: n,
            lanes: [n.into(); 20],
            past_the_parameters: float,
        }
    }

    fn overwrite(mut row: Mut<'_, Mixed>, new: Mixed) {
        macro_rules! assign {
            ($($($field:tt).+),*) => { $(*row.$($field).+ = new.$($field).+;)* };
        }
        assign!(numbers.0, numbers.1, numbers.2, numbers.3, numbers.4, numbers.5, numbers.6);
        assign!(numbers.7, padded, triple, large, nothing, ticket, owned, cold, lanes);
        assign!(past_the_parameters);
    }

    #[test]
    fn every_kind_of_field_is_written_back_in_order_at_any_alignment() {
        for (set, removed) in sets().flat_map(|set| [0, 1, 7].map(|n| (set, n))) {
            let mut list: SoaList<_> = (0..300).map(|id| mixed(id, 1)).collect();
            list.drain(..removed as usize);
            let mut visited = Vec::new();
            run(set, &mut list, |row| {
                let id = *row.numbers.0;
                visited.push(id);
                assert_eq!(row.as_ref(), mixed(id, 1));
                assert!(core::ptr::from_ref(row.nothing).is_aligned());
                if id % 3 == 0 {
                    overwrite(row, mixed(id, 200));
                }
            });
            assert!(visited.into_iter().eq(removed..300));
            let expected = |id| mixed(id, if id % 3 == 0 { 200 } else { 1 });
            assert_eq!(list, Vec::from_iter((removed..300).map(expected)));
        }
    }

    #[test]
    fn a_loop_in_several_stretches_visits_each_row_once_with_one_closure() {
        #[derive(hitchless::Soa)]
        struct Counted(u32);

        let len = if cfg!(miri) { 300 } else { 9000 };
        for (set, removed) in sets().flat_map(|set| [0, 1, 15].map(|n| (set, n))) {
            let (mut list, mut count) = (SoaList::from_iter((0..len).map(Counted)), 0);
            list.drain(..removed as usize);
            let work = move |row: Mut<'_, Counted>| (*row.0, count) = (*row.0 + count, count + 1);
            // SAFETY: the list is borrowed, and each set in `sets` runs here.
            unsafe { with_copies(set, &list.as_mut_slice().span, work) };
            assert!(list.iter().map(|row| *row.0).eq((removed..len).map(|n| 2 * n - removed)));
        }
    }

    #[test]
    fn a_panic_keeps_every_write_that_came_before_it() {
        for set in sets() {
            let mut list: SoaList<_> = (0..3).map(|id| mixed(id, 1)).collect();
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                run(set, &mut list, |mut row| {
                    let id = *row.numbers.0;
                    overwrite(row.reborrow(), mixed(id, 200));
                    row.lanes[0] = id;
                    assert_ne!(id, 1);
                });
            }));
            assert!(outcome.is_err());
            let mut expected = [mixed(0, 200), mixed(1, 200), mixed(2, 1)];
            (expected[0].lanes[0], expected[1].lanes[0]) = (0, 1);
            assert_eq!(list, expected);
        }
    }

    #[test]
    fn a_panic_keeps_the_writes_to_every_column_that_can_be_copied() {
        #[derive(hitchless::Soa)]
        struct Wide(#[soa(lanes = [u32; PARAMETERS + 1])] [u32; PARAMETERS + 1]);

        for set in sets() {
            let mut list = SoaList::from([Wide([0; _])]);
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                run(set, &mut list, |mut row| {
                    *row.0 = [7; _];
                    panic!("after the writes");
                });
            }));
            assert!(outcome.is_err());
            assert_eq!(*list.row(0).0, [7; _]);
        }
    }
}
