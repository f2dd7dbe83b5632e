//! Moves of rows within and between tables of columns.

use core::alloc::Layout;
use core::mem::MaybeUninit;
use core::ptr;

use crate::collections::row::Pointer;

/// A pointer to row 0 of each column, and each column's cell.
///
/// Every unsafe method needs the rows that it names to be within the columns, and not borrowed.
pub(in crate::collections) struct Table<'a> {
    pub(in crate::collections) pointers: &'a mut [Pointer],
    pub(in crate::collections) cells: &'static [Layout],
}

impl Table<'_> {
    /// Each column's pointer and cell size.
    #[inline(always)]
    pub(super) fn columns(&self) -> impl Iterator<Item = (Pointer, usize)> {
        self.pointers.iter().zip(self.cells).map(|(&pointer, cell)| (pointer, cell.size()))
    }

    /// Makes row `rows` the new row 0.
    #[inline(always)]
    pub(in crate::collections) unsafe fn advance(&mut self, rows: usize) {
        for (pointer, cell) in self.pointers.iter_mut().zip(self.cells) {
            // SAFETY: the type's contract.
            *pointer = unsafe { pointer.add(rows * cell.size()) };
        }
    }

    /// Undoes `advance`.
    #[inline(always)]
    pub(super) unsafe fn retreat(&mut self, rows: usize) {
        for (pointer, cell) in self.pointers.iter_mut().zip(self.cells) {
            // SAFETY: the type's contract.
            *pointer = unsafe { pointer.sub(rows * cell.size()) };
        }
    }

    /// Copies `count` rows, which may overlap their destination.
    #[inline]
    pub(in crate::collections) unsafe fn copy(&self, from: usize, to: usize, count: usize) {
        if count != 0 && from != to {
            // SAFETY: the type's contract.
            unsafe { self.copy_to(from, self, to, count) };
        }
    }

    /// Copies `count` rows to a table with the same cells.
    pub(in crate::collections) unsafe fn copy_to(
        &self,
        from: usize,
        other: &Table<'_>,
        to: usize,
        count: usize,
    ) {
        for ((source, size), target) in self.columns().zip(&*other.pointers) {
            // SAFETY: the type's contract.
            unsafe { source.add(from * size).copy_to(target.add(to * size), count * size) };
        }
    }

    /// Moves the rows after each of the ascending `holes` down, up to row `len`.
    pub(super) unsafe fn close_holes_towards_front(&self, holes: &[usize], len: usize) {
        for (column, size) in self.columns() {
            for (before, &hole) in holes.iter().enumerate() {
                let (start, end) = (hole + 1, holes.get(before + 1).copied().unwrap_or(len));
                // SAFETY: the type's contract, and `before <= hole < end`.
                unsafe {
                    let run = column.add(start * size);
                    run.copy_to(column.add((hole - before) * size), (end - start) * size);
                }
            }
        }
    }

    /// Moves the rows before each of the ascending `holes` up.
    pub(super) unsafe fn close_holes_towards_back(&self, holes: &[usize]) {
        for (column, size) in self.columns() {
            for (before, &hole) in holes.iter().enumerate().rev() {
                let start = before.checked_sub(1).map_or(0, |previous| holes[previous] + 1);
                // SAFETY: the type's contract. The run ends up no later than the last hole.
                unsafe {
                    let run = column.add(start * size);
                    run.copy_to(run.add((holes.len() - before) * size), (hole - start) * size);
                }
            }
        }
    }

    /// Of the rows from `from` on, moves those whose `keep` is set to `to`, which is no later.
    /// Returns how many they are.
    pub(in crate::collections) unsafe fn compact(
        &self,
        from: usize,
        to: usize,
        keep: &[bool],
    ) -> usize {
        let mut rows = [MaybeUninit::<u32>::uninit(); Self::COMPACT_ROWS];
        let keep = &keep[..keep.len().min(Self::COMPACT_ROWS)];
        let mut kept = 0;
        for (row, &keep) in keep.iter().enumerate() {
            rows[kept % Self::COMPACT_ROWS].write(row as u32);
            kept += usize::from(keep);
        }
        // SAFETY: the type's contract. The first `kept` rows were written, and since they ascend,
        // no cell is overwritten before it is read.
        unsafe {
            let rows = rows[..kept].assume_init_ref();
            for (column, size) in self.columns() {
                gather(column.add(from * size), column.add(to * size), size, rows);
            }
        }
        kept
    }

    /// The most rows that one call of `compact` takes.
    pub(in crate::collections) const COMPACT_ROWS: usize = 1024;

    /// Puts row `order[i]` in place `i`. `order` must be a permutation, and `buffer` must have at
    /// least one byte for each row.
    pub(in crate::collections) unsafe fn permute(
        &self,
        order: &[u32],
        buffer: &mut [MaybeUninit<u8>],
    ) {
        for (column, size) in self.columns() {
            let bytes = order.len() * size;
            // SAFETY: the type's contract and the caller's, and the cells fit where they are sent.
            unsafe {
                if bytes <= buffer.len() {
                    let buffer = Pointer::new_unchecked(buffer.as_mut_ptr().cast());
                    gather(column, buffer, size, order);
                    column.copy_from_nonoverlapping(buffer, bytes);
                } else {
                    follow_cycles(column, size, order, &mut buffer[..order.len()]);
                }
            }
        }
    }
}

/// Copies cell `rows[i]` of `from` to cell `i` of `to`, in order.
///
/// # Safety
/// Those cells, of `size` bytes, must be valid.
unsafe fn gather(from: Pointer, to: Pointer, size: usize, rows: &[u32]) {
    #[inline(always)]
    unsafe fn gather_sized(from: Pointer, to: Pointer, size: usize, rows: &[u32]) {
        for (place, &row) in rows.iter().enumerate() {
            // SAFETY: the caller's contract.
            unsafe { from.add(row as usize * size).copy_to(to.add(place * size), size) };
        }
    }
    // A constant size turns the call of `memmove` into a load and a store.
    macro_rules! by_size {
        ($($size:literal)*) => {
            match size {
                0 => {}
                $($size => gather_sized(from, to, $size, rows),)*
                _ => gather_sized(from, to, size, rows),
            }
        };
    }
    // SAFETY: the caller's contract.
    unsafe { by_size!(1 2 3 4 6 8 12 16 20 24 28 32 36 40 48 56 64) }
}

/// Permutes cells that are too large to gather, in place.
///
/// # Safety
/// `order` must be a permutation of the column's rows, and as long as `marks`.
unsafe fn follow_cycles(
    column: Pointer,
    size: usize,
    order: &[u32],
    marks: &mut [MaybeUninit<u8>],
) {
    marks.fill(MaybeUninit::new(0));
    // SAFETY: they were just filled.
    let placed = unsafe { marks.assume_init_mut() };
    for start in 0..order.len() {
        let mut place = start;
        while core::mem::replace(&mut placed[place], 1) == 0 && order[place] as usize != start {
            let source = order[place] as usize;
            // SAFETY: both are rows, and differ because `place` is on the cycle of `start`.
            unsafe {
                let cell = |row: usize| column.add(row * size).cast::<MaybeUninit<u8>>().as_ptr();
                ptr::swap_nonoverlapping(cell(place), cell(source), size);
            }
            place = source;
        }
    }
}
