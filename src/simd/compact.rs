//! Which rows of a batch to keep, as bits, and the vector kernel that packs a column by them.
#![allow(unsafe_code)]

use core::mem::MaybeUninit;

/// The most rows in a selection.
pub(crate) const BATCH: usize = 2048;

/// For each byte, the positions of its set bits.
static POSITIONS: Positions = Positions(positions(1));

#[repr(align(32))]
struct Positions([[u32; 8]; 256]);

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

impl Selection {
    /// # Panics
    /// If there are more than `BATCH` verdicts.
    pub(crate) fn new(keep: &[bool]) -> Self {
        // The product gathers the low bit of each byte in the top byte.
        let pack = |group: [bool; 8]| {
            (u64::from_le_bytes(group.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56)
                as u8
        };
        let (mut masks, (groups, rest)) = ([0; BATCH / 8], keep.as_chunks());
        masks[..groups.len()].iter_mut().zip(groups).for_each(|(mask, &group)| *mask = pack(group));
        if !rest.is_empty() {
            masks[groups.len()] = pack(core::array::from_fn(|row| rest.get(row) == Some(&true)));
        }
        let words = masks[..keep.len().div_ceil(64) * 8].as_chunks().0;
        let kept = words.iter().map(|&word| u64::from_le_bytes(word).count_ones() as usize).sum();
        Self { masks, len: keep.len(), kept }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn kept(&self) -> usize {
        self.kept
    }

    /// The rows that are not kept, in ascending order.
    #[inline]
    pub(crate) fn holes(&self) -> impl Iterator<Item = usize> {
        let words = self.masks.as_chunks().0;
        let (mut word, mut bits) = (0, !u64::from_le_bytes(words[0]));
        (self.kept..self.len).map(move |_| {
            while bits == 0 {
                word += 1;
                bits = !u64::from_le_bytes(words[word]);
            }
            let hole = word * 64 + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            hole
        })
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

    /// Moves the kept cells of `from` together at `to`, and may overwrite the rest of the batch.
    ///
    /// # Safety
    /// The processor must have AVX2. `SIZE` is 4 or 8. `to <= from`, and all bytes from `to` to the
    /// end of the batch's cells at `from` must be valid for reads and writes.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,popcnt")]
    pub(crate) unsafe fn pack_avx2<const SIZE: usize>(&self, mut from: *const u8, mut to: *mut u8) {
        static PAIRS: Positions = Positions(positions(2));
        let mut pack_vector = |table: &Positions, mask: u8| {
            // SAFETY: the vector is within the batch, and is loaded before the store, which ends no
            // later than it does. Assembly, unlike an intrinsic, may move padding and pointers.
            unsafe {
                core::arch::asm!(
                                   "vmovdqa {lanes}, [{positions}]",
                                   "vmovdqu {cells}, [{from}]",
                                   "vpermd {lanes}, {lanes}, {cells}",
                                   "vmovdqu [{to}], {lanes}",
                                   positions = in(reg) &table.0[usize::from(mask)],
                                   from = in(reg) from,
                                   to = in(reg) to,
                                   lanes = out(ymm_reg) _,
                cells = out(ymm_reg) _,
                                   options(nostack, preserves_flags),
                               );
                (from, to) = (from.add(32), to.add(mask.count_ones() as usize * SIZE));
            }
        };
        let groups = self.len / 8;
        for &mask in &self.masks[..groups] {
            if SIZE == 4 {
                pack_vector(&POSITIONS, mask);
            } else {
                pack_vector(&PAIRS, mask & 0xF);
                pack_vector(&PAIRS, mask >> 4);
            }
        }
        for row in (0..self.len % 8).filter(|row| self.masks[groups] >> row & 1 != 0) {
            // SAFETY: the row is in the batch, and `to` is no later.
            unsafe {
                to.copy_from(from.add(row * SIZE), SIZE);
                to = to.add(SIZE);
            }
        }
    }
}
