//! Which columns a row type has, and where they lie in a block.

use core::alloc::Layout;
use core::marker::PhantomData;

use crate::collections::Soa;
use crate::collections::row::column_count;

/// Bytes of sort scratch for each row of capacity: two buffers of a 32-bit key and a row number.
pub(in crate::collections) const SCRATCH_PER_ROW: usize = 16;
pub(in crate::collections) const SCRATCH_ALIGN: usize = 16;

const CACHE_LINE: usize = 64;
/// Addresses this far apart compete for one set of the first-level cache.
const CACHE_WAY: usize = 4096;
/// How far each long column starts after its neighbour, within a cache way.
const STAGGER: usize = 5 * CACHE_LINE;

/// The columns of one field.
#[derive(Clone, Copy, Debug)]
pub struct Part(Kind);

#[derive(Clone, Copy, Debug)]
enum Kind {
    Repeated(Layout, usize),
    Nested(&'static [Part]),
}

impl Part {
    /// `count` columns of `F`.
    pub const fn repeated<F>(count: usize) -> Self {
        Self(Kind::Repeated(Layout::new::<F>(), count))
    }

    /// The columns of `T`.
    pub const fn nested<T: Soa>() -> Self {
        Self(Kind::Nested(T::__PARTS))
    }
}

/// The constants of row type `T`.
pub(in crate::collections) struct Shape<T>(PhantomData<T>);

impl<T: Soa> Shape<T> {
    /// An array's length cannot depend on `T`, so this is the start of one that is long enough.
    pub(in crate::collections) const CELLS: &'static [Layout] = match column_count::<T>() {
        count @ ..=16 => const { &flatten::<16>(T::__PARTS) }.split_at(count).0,
        count @ ..=512 => const { &flatten::<512>(T::__PARTS) }.split_at(count).0,
        _ => panic!("a `Soa` struct may have at most 512 columns"),
    };

    pub(in crate::collections) const ROW: Row = Row::of(Self::CELLS);
}

/// The first `N` cells of `parts`.
const fn flatten<const N: usize>(parts: &[Part]) -> [Layout; N] {
    const fn fill(mut parts: &[Part], cells: &mut [Layout], filled: &mut usize) {
        while let [part, rest @ ..] = parts {
            parts = rest;
            match part.0 {
                Kind::Nested(inner) => fill(inner, cells, filled),
                Kind::Repeated(cell, mut count) => {
                    while count > 0 && *filled < cells.len() {
                        cells[*filled] = cell;
                        (*filled, count) = (*filled + 1, count - 1);
                    }
                }
            }
        }
    }
    let mut cells = [Layout::new::<()>(); N];
    fill(parts, &mut cells, &mut 0);
    cells
}

/// The total size and the strictest alignment of a row's cells.
#[derive(Clone, Copy)]
pub(in crate::collections) struct Row {
    pub(in crate::collections) size: usize,
    pub(in crate::collections) align: usize,
}

impl Row {
    pub(super) const fn of(mut cells: &[Layout]) -> Self {
        let mut row = Self { size: 0, align: 1 };
        while let [cell, rest @ ..] = cells {
            cells = rest;
            row.size += cell.size();
            if cell.align() > row.align {
                row.align = cell.align();
            }
        }
        row
    }
}

/// How many rows a block of this capacity has room for. The spare ones keep the cost of
/// recentring amortised even in a full list.
#[inline]
pub(super) const fn slots(capacity: usize) -> usize {
    capacity.saturating_add(capacity / 8)
}

/// A block: its columns, the first at offset 0, and then the sort scratch.
pub(super) struct Plan {
    pub(super) block: Layout,
    pub(super) scratch_offset: usize,
}

impl Plan {
    /// Lays out a block and tells `place` each column's number and offset. `None` on overflow.
    #[inline]
    pub(super) fn new(
        cells: &[Layout],
        capacity: usize,
        scratch: bool,
        mut place: impl FnMut(usize, usize),
    ) -> Option<Self> {
        let (mut end, mut block_align) = (0_usize, 1);
        for (column, cell) in cells.iter().enumerate() {
            let bytes = cell.size().checked_mul(slots(capacity))?;
            let mut align = cell.align();
            // A lone column keeps its own alignment, which lets `realloc` grow it in place.
            if cells.len() > 1 && bytes >= 4 * CACHE_LINE {
                align = align.max(CACHE_LINE);
            }
            if bytes >= CACHE_WAY {
                end = end.checked_add((column * STAGGER).wrapping_sub(end) % CACHE_WAY)?;
            }
            let offset = end.checked_next_multiple_of(align)?;
            place(column, offset);
            (end, block_align) = (offset.checked_add(bytes)?, block_align.max(align));
        }
        if scratch {
            end = end.checked_next_multiple_of(SCRATCH_ALIGN)?;
            block_align = block_align.max(SCRATCH_ALIGN);
        }
        let size =
            end.checked_add(capacity.checked_mul(SCRATCH_PER_ROW * usize::from(scratch))?)?;
        Some(Self { block: Layout::from_size_align(size, block_align).ok()?, scratch_offset: end })
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn long_columns_start_in_different_cache_sets() {
        for capacity in [1024, 8192, 1 << 20] {
            let mut sets = Vec::new();
            Plan::new(&[Layout::new::<f32>(); 12], capacity, true, |_, offset| {
                assert_eq!(offset % CACHE_LINE, 0);
                sets.push(offset % CACHE_WAY);
            });
            assert_eq!(sets, (0..12).map(|column| column * STAGGER).collect::<Vec<_>>());
        }
    }
}
