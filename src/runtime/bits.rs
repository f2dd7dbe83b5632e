//! Rows of bits.

use alloc::vec::Vec;

use crate::memory::blocks::{make_room, touch};

pub(super) const WORD: usize = u64::BITS as usize;

/// The first set bit at or after `from`.
#[inline]
pub(super) fn first_set(words: &[u64], from: usize) -> Option<usize> {
    let word = from / WORD;
    let rest = words.get(word)? >> (from % WORD);
    if rest != 0 {
        return Some(from + rest.trailing_zeros() as usize);
    }
    let word = word + 1 + words[word + 1..].iter().position(|&bits| bits != 0)?;
    Some(word * WORD + words[word].trailing_zeros() as usize)
}

/// The live indices of a table, so that a walk costs what is live and not the past peak.
#[derive(Default)]
pub(super) struct IndexSet(Vec<u64>);

impl IndexSet {
    pub(super) fn try_reserve(&mut self, indices: usize) -> Option<()> {
        make_room(&mut self.0, indices.div_ceil(WORD)).ok()?;
        touch(&mut self.0, indices.div_ceil(WORD));
        Some(())
    }

    /// Lets it hold the indices below `indices`.
    pub(super) fn resize(&mut self, indices: usize) {
        self.0.resize(indices.div_ceil(WORD), 0);
    }

    pub(super) fn shrink_to(&mut self, indices: usize) {
        self.resize(indices);
        self.0.shrink_to_fit();
    }

    /// Adds `index` if it is absent, and removes it if it is there.
    #[inline(always)]
    pub(super) fn toggle(&mut self, index: u32) {
        self.0[index as usize / WORD] ^= 1 << (index as usize % WORD);
    }

    #[inline]
    pub(super) fn first_from(&self, from: u32) -> Option<u32> {
        first_set(&self.0, from as usize).map(|index| index as u32)
    }
}
