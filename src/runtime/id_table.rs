//! A generational table, behind the ids of coroutines, owners and systems.

use alloc::vec::Vec;
use core::fmt;
use core::num::NonZeroU32;
use core::ops::{Index, IndexMut};

use super::bits::{WORD, first_set};
use super::growth::{MOST_ENTRIES, push_in_steps, reserve_touched, shrink_to};
use super::ptr::prefetch_bytes;
use crate::memory::blocks::{self, Blocks};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Key {
    pub(super) index: u32,
    generation: NonZeroU32,
}

impl Key {
    /// No table has this index.
    pub(super) const DEAD: Self = Self { index: u32::MAX, generation: NonZeroU32::MAX };

    pub(super) const fn to_bits(self) -> u64 {
        (self.generation.get() as u64) << 32 | self.index as u64
    }

    pub(super) const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU32::new((bits >> 32) as u32) {
            Some(generation) => Some(Self { index: bits as u32, generation }),
            None => None,
        }
    }
}

/// Gives an id that wraps a [`Key`] its bits and its null value. Every use of a key looks it up in
/// its table, so no bits can do harm.
macro_rules! id_from_key {
    ($id:ident, $thing:literal) => {
        impl $id {
            /// The id as a number, for a script, a packet or an engine's user data. It is never 0.
            pub const fn to_bits(self) -> u64 {
                self.0.to_bits()
            }

            /// Undoes [`to_bits`](Self::to_bits), or gives `None` if no id has these bits.
            ///
            #[doc = concat!("Bits from anywhere but this runtime may name any ", $thing, " or none.")]
            pub const fn from_bits(bits: u64) -> Option<Self> {
                match Key::from_bits(bits) {
                    Some(key) => Some(Self(key)),
                    None => None,
                }
            }
        }

        #[doc = concat!("An id that is stale already, for a field that has no ", $thing, " yet.")]
        impl Default for $id {
            fn default() -> Self {
                Self(Key::DEAD)
            }
        }
    };
}
pub(super) use id_from_key;

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index, self.generation)
    }
}

enum Slot<T> {
    Occupied(T),
    Vacant { next: Option<u32> },
}

struct Entry<T> {
    generation: NonZeroU32,
    slot: Slot<T>,
}

pub(super) struct Table<T> {
    entries: Blocks<Entry<T>>,
    first_vacant: Option<u32>,
    /// A bit for each entry, so that a walk costs what is live and not the past peak.
    occupied: Vec<u64>,
    /// Where a new entry starts. No key of an entry that was shrunk away has reached it.
    first_generation: NonZeroU32,
}

impl<T> Table<T> {
    pub(super) const fn new() -> Self {
        Self {
            entries: Blocks::new(),
            first_vacant: None,
            occupied: Vec::new(),
            first_generation: NonZeroU32::MIN,
        }
    }

    /// One more than the highest index so far.
    pub(super) fn peak(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn try_reserve(&mut self, total: usize) -> Option<()> {
        reserve_touched(&mut self.entries, total)?;
        let words = total.div_ceil(WORD);
        blocks::make_room(&mut self.occupied, words).ok()?;
        blocks::touch(&mut self.occupied, words);
        Some(())
    }

    /// Frees the vacant entries above the last live one.
    pub(super) fn shrink_to_fit(&mut self) {
        // An entry at the last generation may be retired, and must never serve again.
        let is_spare = |entry: &Entry<T>| {
            matches!(entry.slot, Slot::Vacant { .. }) && entry.generation < NonZeroU32::MAX
        };
        let mut len = self.entries.len();
        while len > 0 && is_spare(&self.entries[len - 1]) {
            len -= 1;
            self.first_generation = self.first_generation.max(self.entries[len].generation);
        }
        shrink_to(&mut self.entries, len);
        self.occupied.truncate(len.div_ceil(WORD));
        self.occupied.shrink_to_fit();
        self.first_vacant = None;
        for index in (0..len).rev() {
            if is_spare(&self.entries[index]) {
                let next = self.first_vacant.replace(index as u32);
                self.entries[index].slot = Slot::Vacant { next };
            }
        }
    }

    /// The key that `insert` will give.
    #[inline(always)]
    pub(super) fn next_key(&mut self) -> Key {
        let index = self.first_vacant.unwrap_or_else(|| self.push_vacant());
        Key { index, generation: self.entries[index as usize].generation }
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, value: impl FnOnce(Key) -> T) -> Key {
        let index = self.first_vacant.unwrap_or_else(|| self.push_vacant());
        let Entry { generation, slot } = &mut self.entries[index as usize];
        let key = Key { index, generation: *generation };
        let Slot::Vacant { next } = *slot else { unreachable!("the free list is intact") };
        *slot = Slot::Occupied(value(key));
        self.first_vacant = next;
        self.occupied[index as usize / WORD] |= 1 << (index as usize % WORD);
        key
    }

    #[cold]
    fn push_vacant(&mut self) -> u32 {
        let index = self.entries.len();
        assert!(index < MOST_ENTRIES, "more than {MOST_ENTRIES} live ids");
        let entry = Entry { generation: self.first_generation, slot: Slot::Vacant { next: None } };
        push_in_steps(&mut self.entries, entry);
        self.occupied.resize(index / WORD + 1, 0);
        *self.first_vacant.insert(index as u32)
    }

    #[inline]
    pub(super) fn get(&self, key: Key) -> Option<&T> {
        match self.entries.get(key.index as usize)? {
            Entry { generation, slot: Slot::Occupied(value) } if *generation == key.generation => {
                Some(value)
            }
            _ => None,
        }
    }

    #[inline]
    pub(super) fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        match self.entries.get_mut(key.index as usize)? {
            Entry { generation, slot: Slot::Occupied(value) } if *generation == key.generation => {
                Some(value)
            }
            _ => None,
        }
    }

    /// Asks for the cache lines of an entry. Any `index` will do.
    #[inline]
    pub(super) fn prefetch(&self, index: u32) {
        prefetch_bytes(self.entries.address(index as usize), size_of::<Entry<T>>());
    }

    #[inline]
    pub(super) fn key_at(&self, index: u32) -> Option<Key> {
        let entry = self.entries.get(index as usize)?;
        matches!(entry.slot, Slot::Occupied(_))
            .then_some(Key { index, generation: entry.generation })
    }

    /// Says whether the key was live.
    #[inline(always)]
    pub(super) fn remove(&mut self, key: Key) -> bool {
        let index = key.index as usize;
        let is_live = |entry: &&mut Entry<T>| {
            entry.generation == key.generation && matches!(entry.slot, Slot::Occupied(_))
        };
        let Some(entry) = self.entries.get_mut(index).filter(is_live) else { return false };
        entry.slot = Slot::Vacant { next: self.first_vacant };
        // An entry whose generations are used up stays off the free list.
        if let Some(generation) = entry.generation.checked_add(1) {
            entry.generation = generation;
            self.first_vacant = Some(key.index);
        }
        self.occupied[index / WORD] &= !(1 << (index % WORD));
        true
    }

    /// The first live key whose index is at least `from`.
    #[inline]
    pub(super) fn key_from(&self, from: u32) -> Option<Key> {
        self.key_at(first_set(&self.occupied, from as usize)? as u32)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        core::iter::successors(self.key_from(0), |key| self.key_from(key.index + 1))
    }

    pub(super) fn clear(&mut self) {
        // Backwards, so that new entries are filled from the front.
        let mut end = self.occupied.len();
        while let Some(word) = self.occupied[..end].iter().rposition(|&bits| bits != 0) {
            let index = (word * WORD) as u32 + self.occupied[word].ilog2();
            self.remove(Key { index, generation: self.entries[index as usize].generation });
            end = word + 1;
        }
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        match &self.entries[index as usize].slot {
            Slot::Occupied(value) => value,
            Slot::Vacant { .. } => unreachable!("a link leads to a live entry"),
        }
    }
}

impl<T> IndexMut<u32> for Table<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        match &mut self.entries[index as usize].slot {
            Slot::Occupied(value) => value,
            Slot::Vacant { .. } => unreachable!("a link leads to a live entry"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_with_no_generation_left_is_retired() {
        let mut table = Table::new();
        let first = table.insert(|_| 'a');
        table.entries[0].generation = NonZeroU32::MAX;
        let last = table.key_at(0).unwrap();
        assert!(table.remove(last));
        table.shrink_to_fit();

        assert_eq!(table.insert(|_| 'b').index, 1);
        assert_eq!((table.get(first), table.get(last)), (None, None));
    }
}
