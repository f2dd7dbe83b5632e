//! Unordered bags of node indices, in pooled chunks.
//!
//! A slot is a stack of chunks, all full but the top one. Indices that lie side by side let a
//! whole batch of nodes be prefetched, which a list linked through the nodes would not.

use alloc::vec::Vec;

use super::node::{Node, prefetch_node};
use super::room::{Pages, make_room};
use crate::memory::ReserveError;
use crate::simd::prefetch;

const CHUNK_LEN: usize = 32;
/// The slots of one level of the wheel.
pub(super) const RING_LEN: usize = 512;
pub(super) const RINGS: usize = 6;
/// One more slot, after the rings'.
pub(super) const SPARE_SLOT: usize = RINGS * RING_LEN;

const SLOTS: usize = SPARE_SLOT + 1;
const WORDS_PER_RING: usize = RING_LEN / 64;
const NO_CHUNK: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Slot {
    top: u32,
    len: u32,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Chunk([u32; CHUNK_LEN]);

#[derive(Clone, Copy)]
struct Link {
    /// The chunk under this one, or the next free chunk.
    below: u32,
    slot: u32,
}

/// Walks down a slot ahead of its pops, to prefetch their nodes.
pub(super) struct Scout {
    position: u32,
    left: u32,
}

pub(super) struct Slots {
    /// Empty until there is room for a timer.
    slots: Vec<Slot>,
    chunks: Vec<Chunk>,
    /// One for each chunk.
    links: Vec<Link>,
    first_free: u32,
    /// A bit for each slot that holds something.
    occupied: [u64; SLOTS.div_ceil(64)],
    /// A bit for each word of `occupied` that is not zero.
    summary: u64,
}

impl Slots {
    pub(super) const fn new() -> Self {
        Self {
            slots: Vec::new(),
            chunks: Vec::new(),
            links: Vec::new(),
            first_free: NO_CHUNK,
            occupied: [0; _],
            summary: 0,
        }
    }

    /// Makes room for `nodes` indices, however they are spread.
    pub(super) fn make_room(&mut self, nodes: usize, pages: Pages) -> Result<(), ReserveError> {
        let part_filled = nodes.min(SLOTS);
        let chunks = part_filled + (nodes - part_filled) / CHUNK_LEN;
        make_room(&mut self.chunks, chunks, pages)?;
        make_room(&mut self.links, chunks, pages)?;
        make_room(&mut self.slots, SLOTS, Pages::Lazy)?;
        self.slots.resize(SLOTS, Slot::default());
        Ok(())
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        if self.slots.is_empty() || source.slots.is_empty() {
            self.slots.fill(Slot::default());
        } else {
            self.slots.clone_from(&source.slots);
        }
        self.chunks.clone_from(&source.chunks);
        self.links.clone_from(&source.links);
        self.first_free = source.first_free;
        (self.occupied, self.summary) = (source.occupied, source.summary);
    }

    #[inline]
    pub(super) fn is_occupied(&self, slot: usize) -> bool {
        self.occupied[slot / 64] >> (slot % 64) & 1 != 0
    }

    #[inline]
    pub(super) fn len(&self, slot: usize) -> usize {
        self.slots[slot].len as usize
    }

    /// How many slots lie between `from` and the first occupied one at or after it, round `ring`.
    #[inline]
    pub(super) fn distance_to_occupied(&self, ring: usize, from: usize) -> Option<usize> {
        let words = (self.summary >> (ring * WORDS_PER_RING)) as u8;
        if words == 0 {
            return None;
        }
        let bits = |word: usize| self.occupied[ring * WORDS_PER_RING + word];
        let ahead = bits(from / 64) >> (from % 64);
        if ahead != 0 {
            return Some(ahead.trailing_zeros() as usize);
        }
        let after = from / 64 + 1;
        let skipped = words.rotate_right(after as u32).trailing_zeros() as usize;
        let word = (after + skipped) % WORDS_PER_RING;
        Some((word * 64 + bits(word).trailing_zeros() as usize).wrapping_sub(from) % RING_LEN)
    }

    /// Adds `index` to `slot`, and returns its position.
    #[inline(always)]
    pub(super) fn push(&mut self, slot: usize, index: u32) -> u32 {
        let Slot { mut top, len } = self.slots[slot];
        let offset = len % CHUNK_LEN as u32;
        if offset == 0 {
            top = self.open_chunk(slot, top);
        }
        self.slots[slot] = Slot { top, len: len + 1 };
        self.chunks[top as usize].0[offset as usize] = index;
        top * CHUNK_LEN as u32 + offset
    }

    #[inline]
    fn open_chunk(&mut self, slot: usize, below: u32) -> u32 {
        if self.first_free == NO_CHUNK {
            self.add_free_chunk();
        }
        let chunk = self.first_free;
        let link = &mut self.links[chunk as usize];
        self.first_free = link.below;
        *link = Link { below, slot: slot as u32 };
        self.occupied[slot / 64] |= 1 << (slot % 64);
        self.summary |= 1 << (slot / 64);
        chunk
    }

    #[cold]
    fn add_free_chunk(&mut self) {
        self.first_free = self.chunks.len() as u32;
        self.chunks.push(Chunk([0; CHUNK_LEN]));
        self.links.push(Link { below: NO_CHUNK, slot: 0 });
    }

    /// The slot that `position` belongs to.
    #[inline]
    pub(super) fn slot_at(&self, position: u32) -> usize {
        self.links[position as usize / CHUNK_LEN].slot as usize
    }

    /// Fills `position` with the last index of its slot, and returns that index.
    #[inline]
    pub(super) fn swap_remove(&mut self, slot: usize, position: u32) -> u32 {
        let last = self.pop(slot);
        self.chunks[position as usize / CHUNK_LEN].0[position as usize % CHUNK_LEN] = last;
        last
    }

    /// Takes the last index of an occupied slot.
    #[inline]
    pub(super) fn pop(&mut self, slot: usize) -> u32 {
        let Slot { top, len } = self.slots[slot];
        self.shrink(slot, 1);
        self.chunks[top as usize].0[(len as usize - 1) % CHUNK_LEN]
    }

    /// A scout for the last `count` indices of `slot`, or as many as it has.
    #[inline]
    pub(super) fn scout(&self, slot: usize, count: usize) -> Scout {
        let Slot { top, len } = self.slots[slot];
        let offset = len.wrapping_sub(1) % CHUNK_LEN as u32;
        let position = top.wrapping_mul(CHUNK_LEN as u32) | offset;
        Scout { position, left: count.min(len as usize) as u32 }
    }

    #[inline(always)]
    pub(super) fn prefetch_next<T>(&self, scout: &mut Scout, nodes: &[Node<T>]) {
        let (chunk, offset) =
            (scout.position as usize / CHUNK_LEN, scout.position as usize % CHUNK_LEN);
        let Some(Chunk(indices)) = self.chunks.get(chunk).filter(|_| scout.left > 0) else {
            return;
        };
        prefetch_node(nodes, indices[offset]);
        scout.left -= 1;
        if offset > 0 {
            scout.position -= 1;
        } else {
            let below = self.links[chunk].below;
            scout.position = below.wrapping_mul(CHUNK_LEN as u32) | (CHUNK_LEN as u32 - 1);
            self.prefetch_chunk_under(below);
        }
    }

    #[inline]
    fn prefetch_chunk_under(&self, chunk: u32) {
        let Some(link) = self.links.get(chunk as usize) else { return };
        let under = self.chunks.as_ptr().wrapping_add(link.below as usize).cast::<u32>();
        prefetch(under);
        prefetch(under.wrapping_add(CHUNK_LEN - 1));
        prefetch(self.links.as_ptr().wrapping_add(link.below as usize));
    }

    /// What is in the top chunk of an occupied slot.
    #[inline]
    pub(super) fn top(&self, slot: usize) -> &[u32] {
        let Slot { top, len } = self.slots[slot];
        self.prefetch_chunk_under(top);
        &self.chunks[top as usize].0[..=(len as usize - 1) % CHUNK_LEN]
    }

    /// Drops the last `count` indices of [`top`](Self::top).
    #[inline]
    pub(super) fn shrink(&mut self, slot: usize, count: usize) {
        let Slot { top, len } = &mut self.slots[slot];
        *len -= count as u32;
        if !(*len as usize).is_multiple_of(CHUNK_LEN) {
            return;
        }
        let below = core::mem::replace(&mut self.links[*top as usize].below, self.first_free);
        self.first_free = core::mem::replace(top, below);
        let word = &mut self.occupied[slot / 64];
        *word &= !(u64::from(*len == 0) << (slot % 64));
        self.summary &= !(u64::from(*word == 0) << (slot / 64));
    }

    /// Everything in `slot`.
    pub(super) fn iter(&self, slot: usize) -> impl Iterator<Item = u32> {
        let Slot { mut top, len } = self.slots[slot];
        (0..len as usize).step_by(CHUNK_LEN).rev().flat_map(move |under| {
            let chunk = &self.chunks[top as usize].0;
            top = self.links[top as usize].below;
            chunk.iter().copied().take(len as usize - under)
        })
    }
}
