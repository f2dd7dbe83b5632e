//! Which rows of a batch to keep, as bits, and the vector kernel that packs a column by them.
#![allow(unsafe_code)]

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::InstructionSet;

/// The most rows in a selection.
pub(crate) const BATCH: usize = 2048;

/// For each byte, the positions of its set bits.
pub(crate) static POSITIONS: Positions = Positions(positions(1));

#[repr(align(32))]
pub(crate) struct Positions(pub(crate) [[u32; 8]; 256]);

/// The 32-bit lanes that each mask keeps, where a row is `width` lanes.
const fn positions(width: u32) -> [[u32; 8]; 256] {
    let mut table = [[0; 8]; 256];
    let mut mask = 0;
    while mask < 256 {
        let (mut lane, mut kept) = (0, 0);
        while lane < 8 {
            if mask >> (lane / width) & 1 != 0 {
                table[mask][kept] = lane;
                kept += 1;
            }
            lane += 1;
        }
        mask += 1;
    }
    table
}

/// A bit for each row of a batch, set if the row is kept.
pub(crate) struct Selection {
    masks: [u8; BATCH / 8],
    len: usize,
    kept: usize,
}

/// A bit for each of 8 verdicts. The product gathers the low bit of each byte in the top byte.
#[inline(always)]
fn to_bits(group: [bool; 8]) -> u8 {
    (u64::from_le(bytemuck::pod_read_unaligned(bytemuck::cast_slice(&group)))
        .wrapping_mul(0x0102_0408_1020_4080)
        >> 56) as u8
}

/// Whether [`Selection::pack`] can move cells of `size` bytes on this thread.
///
/// Only assembly may load padding and pointers into a vector, so without it cells must be numbers.
#[inline]
pub(crate) fn can_pack(size: usize, is_primitive: impl FnOnce() -> bool) -> bool {
    if cfg!(target_arch = "x86_64") {
        !cfg!(miri)
            && matches!(size, 4 | 8)
            && InstructionSet::current() != InstructionSet::Portable
    } else {
        cfg!(any(target_feature = "neon", target_feature = "simd128"))
            && size == 4
            && is_primitive()
    }
}

const VECTOR_BYTES: usize = if cfg!(target_arch = "x86_64") { 32 } else { 16 };

/// Loads a vector at row `from`, and stores those of its 32-bit `lanes` at row `to`.
///
/// # Safety
/// Both vectors must be within a column that [`can_pack`] accepts, of `SIZE`-byte cells.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
#[inline]
unsafe fn move_lanes<const SIZE: usize>(
    column: NonNull<u8>,
    from: usize,
    to: usize,
    lanes: [u32; 8],
) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the caller's contract.
    unsafe {
        core::arch::asm!(
            "vpermd {cells}, {lanes}, [{column} + {from} * {size}]",
            "vmovdqu [{column} + {to} * {size}], {cells}",
            column = in(reg) column.as_ptr(),
            from = in(reg) from,
            to = in(reg) to,
            size = const SIZE,
            lanes = in(ymm_reg) bytemuck::cast::<_, core::arch::x86_64::__m256i>(lanes),
            cells = out(ymm_reg) _,
            options(nostack, preserves_flags),
        );
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: the caller's contract, and every byte of a number is initialised.
    unsafe {
        use fearless_simd::{prelude::*, u32x4};

        let (simd, cells) = (super::portable(), |row| column.add(row * SIZE).cast::<[u32; 4]>());
        let bytes = u32x4::from_slice(simd, &lanes[..4]) * 0x0404_0404 + 0x0302_0100;
        let packed =
            u32x4::load_array(simd, cells(from).read_unaligned()).swizzle_dyn(bytes.to_bytes());
        cells(to).write_unaligned(packed.to_array());
    }
}

impl Selection {
    /// # Panics
    /// If there are more than `BATCH` verdicts.
    #[inline]
    pub(crate) fn new(keep: &[bool]) -> Self {
        let (mut masks, (groups, rest)) = ([0; BATCH / 8], keep.as_chunks());
        masks.iter_mut().zip(groups).for_each(|(mask, &group)| *mask = to_bits(group));
        if !rest.is_empty() {
            masks[groups.len()] = rest.iter().rfold(0, |mask, &keep| mask << 1 | u8::from(keep));
        }
        let words = masks[..keep.len().div_ceil(64) * 8].as_chunks().0;
        let kept = words.iter().map(|&word| u64::from_le_bytes(word).count_ones() as usize).sum();
        Self { masks, len: keep.len(), kept }
    }

    /// Keeps all of `len` rows.
    ///
    /// # Panics
    /// If `len > BATCH`.
    #[inline]
    pub(crate) fn all(len: usize) -> Self {
        let mut masks = [0; BATCH / 8];
        masks[..len / 8].fill(u8::MAX);
        if !len.is_multiple_of(8) {
            masks[len / 8] = (1 << (len % 8)) - 1;
        }
        Self { masks, len, kept: len }
    }

    /// # Safety
    /// `row` must be in the batch, and kept so far.
    #[inline(always)]
    pub(crate) unsafe fn remove(&mut self, row: usize) {
        self.masks[row % BATCH / 8] &= !(1 << (row % 8));
        self.kept -= 1;
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn kept(&self) -> usize {
        self.kept
    }

    /// The rows that are not kept, in ascending order.
    ///
    /// # Panics
    /// It may if they are nearly all of a full batch.
    #[inline(always)]
    pub(crate) fn holes<'a>(&self, buffer: &'a mut [MaybeUninit<u32>; BATCH]) -> &'a [u32] {
        let mut found = 0;
        for (word, &kept) in self.masks.as_chunks().0[..self.len.div_ceil(64)].iter().enumerate() {
            let (mut bits, mut place) = (!u64::from_le_bytes(kept), found);
            found += bits.count_ones() as usize;
            // Three at a time, wanted or not, so that sparse holes cost no mispredicted branch.
            loop {
                for hole in &mut buffer[place..place + 3] {
                    hole.write(word as u32 * 64 + bits.trailing_zeros());
                    bits &= bits.wrapping_sub(1);
                }
                place += 3;
                if bits == 0 {
                    break;
                }
            }
        }
        // SAFETY: each word wrote at least as many holes as it counted. Any past the batch are last.
        unsafe { buffer[..self.len - self.kept].assume_init_ref() }
    }

    /// The rows that are kept, in ascending order.
    #[inline(always)]
    pub(crate) fn kept_rows<'a>(&self, buffer: &'a mut [MaybeUninit<u32>; BATCH]) -> &'a [u32] {
        let mut kept = 0;
        for (group, &mask) in self.masks[..self.len.div_ceil(8)].iter().enumerate() {
            let rows = POSITIONS.0[usize::from(mask)].map(|row| row + group as u32 * 8);
            buffer[kept..][..8].write_copy_of_slice(&rows);
            kept += mask.count_ones() as usize;
        }
        // SAFETY: each group wrote at least as many rows as it counted.
        unsafe { buffer[..kept].assume_init_ref() }
    }

    /// In each column, moves the kept cells of the batch at row `from` together at row `to`, and
    /// may overwrite the rest of the batch. Several columns at once share the work on the masks,
    /// and keep more cache misses in flight.
    ///
    /// # Safety
    /// [`can_pack`] must accept the columns, whose cells have `SIZE` bytes. `to <= from`, and in each
    /// column all cells from `to` to the end of the batch must be valid for reads and writes.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,popcnt"))]
    pub(crate) unsafe fn pack<const SIZE: usize, const COLUMNS: usize>(
        &self,
        columns: [NonNull<u8>; COLUMNS],
        mut from: usize,
        mut to: usize,
    ) {
        static PAIRS: Positions = Positions(positions(2));
        let (table, rows) = (if SIZE == 4 { &POSITIONS } else { &PAIRS }, VECTOR_BYTES / SIZE);
        let groups = self.len / 8;
        for &group in &self.masks[..groups] {
            for vector in 0..8 / rows {
                let mask = usize::from(group) >> (vector * rows) & ((1 << rows) - 1);
                let lanes = table.0[mask];
                for column in columns {
                    // SAFETY: the vector is within the batch, and is loaded before the store, which
                    // ends no later.
                    unsafe { move_lanes::<SIZE>(column, from, to, lanes) };
                }
                (from, to) = (from + rows, to + mask.count_ones() as usize);
            }
        }
        for row in (0..self.len % 8).filter(|row| self.masks[groups] >> row & 1 != 0) {
            for column in columns {
                // SAFETY: the row is in the batch, and `to` is no later.
                unsafe { column.add((from + row) * SIZE).copy_to(column.add(to * SIZE), SIZE) };
            }
            to += 1;
        }
    }
}
