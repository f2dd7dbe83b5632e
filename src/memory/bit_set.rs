//! Which places of a table are in use, so that visiting those does not cost as much as the past peak.

use alloc::vec::Vec;

use crate::memory::prefetch;

/// A bit for each place.
#[derive(Default)]
pub(crate) struct BitSet(pub(crate) Vec<u64>);

impl BitSet {
    pub(crate) fn words_for(places: usize) -> usize {
        places.div_ceil(64)
    }

    #[inline]
    pub(crate) fn flip(&mut self, index: u32) {
        self.0[index as usize / 64] ^= 1 << (index % 64);
    }

    #[inline]
    pub(crate) fn prefetch(&self, index: u32) {
        prefetch(self.0.as_ptr().wrapping_add(index as usize / 64));
    }

    /// The lowest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().zip(0..).filter(|(bits, _)| **bits != 0).flat_map(|(&bits, word)| {
            let rest = |bits: &u64| Some(bits & (bits - 1)).filter(|&rest| rest != 0);
            core::iter::successors(Some(bits), rest).map(move |b| word * 64 + b.trailing_zeros())
        })
    }

    /// The highest that is below `end`.
    pub(crate) fn last_before(&self, end: u32) -> Option<u32> {
        let last = end.checked_sub(1)?;
        let word = last as usize / 64;
        let below = self.0[word] << (63 - last % 64);
        if below != 0 {
            return Some(last - below.leading_zeros());
        }
        let word = self.0[..word].iter().rposition(|&bits| bits != 0)?;
        Some(word as u32 * 64 + self.0[word].ilog2())
    }
}
