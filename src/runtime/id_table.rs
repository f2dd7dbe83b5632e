//! A generational table, behind the ids of coroutines, owners and systems.

use alloc::vec::Vec;
use core::fmt;
use core::mem;
use core::num::NonZeroU32;
use core::ops::{Index, IndexMut};

use crate::memory::touch_spare;

/// As many as a timer queue holds, and few enough that a ring's positions fit in a `u32`.
pub(super) const MOST_ENTRIES: usize = 1 << 30;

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
    entries: Vec<Entry<T>>,
    first_vacant: Option<u32>,
}

impl<T> Table<T> {
    pub(super) const fn new() -> Self {
        Self { entries: Vec::new(), first_vacant: None }
    }

    /// One more than the highest index so far.
    pub(super) fn peak(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn try_reserve(&mut self, total: usize) -> Option<()> {
        reserve_touched(&mut self.entries, total)
    }

    /// The key that `insert` will give.
    #[inline(always)]
    pub(super) fn next_key(&mut self) -> Key {
        let index = self.first_vacant.unwrap_or_else(|| self.push_vacant());
        Key { index, generation: self.entries[index as usize].generation }
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, value: impl FnOnce(Key) -> T) -> Key {
        let key = self.next_key();
        let slot = &mut self.entries[key.index as usize].slot;
        let Slot::Vacant { next } = *slot else { unreachable!("the free list is intact") };
        *slot = Slot::Occupied(value(key));
        self.first_vacant = next;
        key
    }

    #[cold]
    fn push_vacant(&mut self) -> u32 {
        assert!(self.entries.len() < MOST_ENTRIES, "more than {MOST_ENTRIES} live ids");
        self.entries.push(Entry { generation: NonZeroU32::MIN, slot: Slot::Vacant { next: None } });
        *self.first_vacant.insert(self.entries.len() as u32 - 1)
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
        self.get(key)?;
        Some(&mut self[key.index])
    }

    #[inline]
    pub(super) fn key_at(&self, index: u32) -> Option<Key> {
        let entry = self.entries.get(index as usize)?;
        matches!(entry.slot, Slot::Occupied(_))
            .then_some(Key { index, generation: entry.generation })
    }

    #[inline]
    pub(super) fn remove(&mut self, key: Key) -> Option<T> {
        self.get(key)?;
        let entry = &mut self.entries[key.index as usize];
        let slot = mem::replace(&mut entry.slot, Slot::Vacant { next: self.first_vacant });
        // An entry whose generations are used up stays off the free list.
        if let Some(generation) = entry.generation.checked_add(1) {
            entry.generation = generation;
            self.first_vacant = Some(key.index);
        }
        match slot {
            Slot::Occupied(value) => Some(value),
            Slot::Vacant { .. } => None,
        }
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        (0..self.entries.len() as u32).filter_map(|index| self.key_at(index))
    }

    pub(super) fn clear(&mut self) {
        for index in (0..self.entries.len() as u32).rev() {
            self.key_at(index).and_then(|key| self.remove(key));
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

/// Makes room for `total` items and writes to it, so that no page faults in a frame.
pub(super) fn reserve_touched<T>(items: &mut Vec<T>, total: usize) -> Option<()> {
    if total > MOST_ENTRIES {
        return None;
    }
    items.try_reserve_exact(total.saturating_sub(items.len())).ok()?;
    touch_spare(items.spare_capacity_mut());
    Some(())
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
        assert_eq!(table.remove(last), Some('a'));

        assert_eq!(table.insert(|_| 'b').index, 1);
        assert_eq!((table.get(first), table.get(last)), (None, None));
    }
}
