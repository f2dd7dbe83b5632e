//! The loop that tests points, several at a time, and lists those that pass.
//!
//! Whether a point passes is what a processor predicts worst. So no branch depends on it: hits
//! are packed into a buffer, and the caller's closure runs over that afterwards.
#![allow(unsafe_code)]

use core::array;
use core::mem::MaybeUninit;

use bytemuck::cast_slice;

use super::cells::{Bounds, Cells, Rows};
use crate::memory::prefetch;
use crate::simd::InstructionSet;

const LANES: usize = 8;

/// How far past its last point a column may be read.
pub(super) const PADDING: usize = LANES;

/// The most hits in a batch.
const BATCH: usize = 256;

/// For each byte, the positions of its set bits.
static POSITIONS: [[u8; LANES]; 256] = {
    let mut table = [[0; LANES]; 256];
    let mut bit = 0;
    while bit < 256 * LANES {
        let (mask, lane) = (bit / LANES, bit % LANES);
        table[mask][(mask & ((1 << lane) - 1)).count_ones() as usize] = lane as u8;
        bit += 1;
    }
    table
};

/// What a query looks for.
pub(super) trait Area<const D: usize>: Copy {
    /// A box around every point that the area holds.
    fn bounds(self) -> Bounds<D>;

    fn holds(self, point: [f32; D]) -> bool;
}

/// A grid's points in bucket order. A *slot* is a place in that order.
#[derive(Clone, Copy)]
pub(super) struct Sorted<'a, const D: usize> {
    cells: &'a Cells<D>,
    /// Each bucket's first slot, and then the end of the last.
    starts: &'a [u32],
    indices: &'a [u32],
    columns: [&'a [f32]; D],
}

/// How far a scan has come.
pub(super) struct Scan {
    rows: Rows,
    /// What is left of the current row.
    slot: usize,
    end: usize,
    /// Lower slots are skipped.
    floor: usize,
    pub(super) is_done: bool,
}

/// Room for a batch.
pub(super) struct Hits([MaybeUninit<u32>; BATCH]);

impl Hits {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self([const { MaybeUninit::uninit() }; BATCH])
    }
}

impl<'a, const D: usize> Sorted<'a, D> {
    #[inline(always)]
    pub(super) fn new(cells: &'a Cells<D>, starts: &'a [u32], rest: &'a [u32], len: usize) -> Self {
        let column = |number| &rest[number * (len + PADDING)..][..len + PADDING];
        let columns = array::from_fn(|axis| cast_slice(column(axis + 1)));
        Self { cells, starts, indices: column(0), columns }
    }

    /// The number of points without a NaN.
    pub(super) fn len(&self) -> usize {
        self.starts[self.cells.buckets()] as usize
    }

    #[inline(always)]
    pub(super) fn index(&self, slot: u32) -> usize {
        self.indices[slot as usize] as usize
    }

    #[inline(always)]
    pub(super) fn point(&self, slot: u32) -> [f32; D] {
        array::from_fn(|axis| self.columns[axis][slot as usize])
    }

    /// Starts a scan of the slots from `floor` on.
    #[inline(always)]
    pub(super) fn scan(&self, area: impl Area<D>, floor: usize) -> Scan {
        Scan { rows: self.cells.rows(area.bounds()), slot: 0, end: 0, floor, is_done: false }
    }

    /// About how many points could be tested in the time that `scan` will take.
    pub(super) fn cost(&self, scan: &Scan) -> usize {
        let (mut rows, mut cost) = (scan.rows, 0);
        while let Some(row) = self.cells.next_row(&mut rows) {
            cost +=
                super::cells::ROW_COST + (self.starts[row.end] - self.starts[row.start]) as usize;
        }
        cost
    }

    /// The slots of the next points that `area` holds.
    #[inline(always)]
    pub(super) fn next_batch<'h>(
        &self,
        scan: &mut Scan,
        area: impl Area<D>,
        hits: &'h mut Hits,
    ) -> &'h [u32] {
        #[cfg(target_arch = "x86_64")]
        if InstructionSet::current() == InstructionSet::Avx2 {
            // SAFETY: the processor has these features.
            return unsafe { self.fill_avx2(scan, area, hits) };
        }
        self.fill_portable(scan, area, hits)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,popcnt")]
    fn fill_avx2<'h>(&self, scan: &mut Scan, area: impl Area<D>, hits: &'h mut Hits) -> &'h [u32] {
        use core::arch::x86_64::{__m256, _mm256_movemask_ps};
        // SAFETY: any bits are a vector.
        self.fill(scan, area, hits, |lanes| {
            _mm256_movemask_ps(unsafe { core::mem::transmute::<[i32; LANES], __m256>(lanes) }) as u8
        })
    }

    #[inline(never)]
    fn fill_portable<'h>(
        &self,
        scan: &mut Scan,
        area: impl Area<D>,
        hits: &'h mut Hits,
    ) -> &'h [u32] {
        self.fill(scan, area, hits, |lanes| {
            (0..LANES).fold(0, |bits, lane| bits | lanes[lane] & 1 << lane) as u8
        })
    }

    #[inline(always)]
    fn fill<'h>(
        &self,
        scan: &mut Scan,
        area: impl Area<D>,
        hits: &'h mut Hits,
        to_bits: impl Fn([i32; LANES]) -> u8,
    ) -> &'h [u32] {
        let Scan { mut rows, mut slot, mut end, floor, .. } = *scan;
        let mut found = 0;
        'batch: loop {
            while slot < end {
                if found > BATCH - LANES {
                    *scan = Scan { rows, slot, end, floor, is_done: false };
                    break 'batch;
                }
                prefetch(self.indices.as_ptr().wrapping_add(slot));
                let group: [_; D] = array::from_fn(|axis| &self.columns[axis][slot..slot + LANES]);
                let holds = |lane| area.holds(array::from_fn(|axis| group[axis][lane]));
                let in_row = (1_u32 << (end - slot).min(LANES)) - 1;
                let bits = to_bits(array::from_fn(|lane| -i32::from(holds(lane)))) & in_row as u8;
                let slots = POSITIONS[usize::from(bits)].map(|lane| slot as u32 + u32::from(lane));
                hits.0[found..found + LANES].write_copy_of_slice(&slots);
                found += bits.count_ones() as usize;
                slot += LANES;
            }
            let Some(row) = self.cells.next_row(&mut rows) else {
                scan.is_done = true;
                break;
            };
            (slot, end) =
                (floor.max(self.starts[row.start] as usize), self.starts[row.end] as usize);
        }
        // SAFETY: each group wrote at least as many slots as it counted.
        unsafe { hits.0[..found].assume_init_ref() }
    }
}
