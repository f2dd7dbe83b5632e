//! A generational table, behind the ids of coroutines, owners and systems.

use core::fmt;
use core::num::{NonZeroU32, NonZeroU64};
use core::ops::{Index, IndexMut};
use core::sync::atomic::{AtomicU32, Ordering};

use super::growth::{MOST_ENTRIES, push_in_steps, reserve_touched, shrink_to, try_reserve_vec};
use crate::memory::blocks::Blocks;
use crate::memory::{BitSet, prefetch};

/// New entries never start above this generation, so that each has plenty left.
const LATEST_FIRST_GENERATION: u32 = 3 << 30;

/// Where the generations of a new runtime's ids begin, from 1 to 2³¹. Steps of the golden ratio keep
/// each far from all the others, so that an id of one runtime is stale in another.
pub(crate) fn new_origin() -> NonZeroU32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    NonZeroU32::MIN.saturating_add(LAST.fetch_add(0x9E37_79B9, Ordering::Relaxed) >> 1)
}

/// An index above a generation that is not zero. As one word, it is written and read in one piece.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(Rust, packed(4))]
pub(crate) struct Key(NonZeroU64);

impl Key {
    /// No table has this index.
    pub(crate) const DEAD: Self = Self(NonZeroU64::MAX);

    #[inline]
    fn new(index: u32, generation: NonZeroU32) -> Self {
        Self(NonZeroU64::from(generation) | u64::from(index) << 32)
    }

    #[inline]
    pub(crate) fn index(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    #[inline]
    fn generation(self) -> u32 {
        self.0.get() as u32
    }

    pub(crate) const fn to_bits(self) -> u64 {
        self.0.get().rotate_left(32)
    }

    pub(crate) const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU64::new(bits.rotate_left(32)) {
            Some(word) if bits >> 32 != 0 => Some(Self(word)),
            _ => None,
        }
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.generation())
    }
}

/// Each variant has the generation, so that the tag lies beside it.
enum Place<T> {
    Occupied {
        generation: NonZeroU32,
        value: T,
    },
    Vacant {
        generation: NonZeroU32,
        next: Option<u32>,
    },
    /// Its generations are used up.
    Retired,
}

impl<T> Place<T> {
    #[inline]
    fn generation(&self) -> NonZeroU32 {
        match *self {
            Self::Occupied { generation, .. } | Self::Vacant { generation, .. } => generation,
            Self::Retired => NonZeroU32::MAX,
        }
    }
}

pub(crate) struct Table<T> {
    places: Blocks<Place<T>>,
    occupied: BitSet,
    len: usize,
    first_vacant: Option<u32>,
    /// Where a new place starts. No key of a place that was shrunk away has reached it.
    first_generation: NonZeroU32,
    /// The lowest generation of any key.
    origin: NonZeroU32,
}

impl<T> Table<T> {
    pub(crate) fn new(origin: NonZeroU32) -> Self {
        let (places, occupied) = (Blocks::new(), BitSet::default());
        Self { places, occupied, len: 0, first_vacant: None, first_generation: origin, origin }
    }

    /// One more than the highest index so far.
    #[inline]
    pub(crate) fn peak(&self) -> usize {
        self.places.len()
    }

    pub(crate) fn try_reserve(&mut self, total: usize) -> Option<()> {
        reserve_touched(&mut self.places, total)?;
        try_reserve_vec(&mut self.occupied.0, BitSet::words_for(total))
    }

    #[inline]
    pub(crate) fn move_some(&mut self) {
        self.places.move_some();
    }

    /// Frees the vacant places above the last occupied one.
    pub(crate) fn shrink_to_fit(&mut self) {
        let mut kept = self.places.len();
        self.first_vacant = None;
        for index in (0..kept).rev() {
            let Place::Vacant { generation, next } = &mut self.places[index] else { continue };
            if index + 1 == kept && generation.get() <= LATEST_FIRST_GENERATION {
                self.first_generation = self.first_generation.max(*generation);
                kept = index;
            } else {
                *next = self.first_vacant.replace(index as u32);
            }
        }
        shrink_to(&mut self.places, kept);
        self.occupied.0.truncate(BitSet::words_for(kept));
        self.occupied.0.shrink_to_fit();
    }

    /// The key that `insert` will give.
    pub(crate) fn next_key(&mut self) -> Key {
        let index = self.first_vacant.unwrap_or_else(|| self.add_vacant());
        Key::new(index, self.places[index as usize].generation())
    }

    #[inline]
    pub(crate) fn insert(&mut self, value: T) -> Key {
        self.insert_with(|_| value)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn insert_with(&mut self, value: impl FnOnce(Key) -> T) -> Key {
        let index = self.first_vacant.unwrap_or_else(|| self.add_vacant());
        let place = &mut self.places[index as usize];
        let Place::Vacant { generation, next } = *place else {
            unreachable!("the free list is intact")
        };
        let value = value(Key::new(index, generation));
        // A vacant place holds nothing to drop.
        core::mem::forget(core::mem::replace(place, Place::Occupied { generation, value }));
        self.first_vacant = next;
        self.occupied.flip(index);
        self.len += 1;
        Key::new(index, generation)
    }

    /// Adds a place, as the only one on the free list.
    #[cold]
    fn add_vacant(&mut self) -> u32 {
        let index = self.places.len();
        assert!(index < MOST_ENTRIES, "more than {MOST_ENTRIES} live ids");
        let place = Place::Vacant { generation: self.first_generation, next: None };
        push_in_steps(&mut self.places, place);
        self.occupied.0.resize(BitSet::words_for(index + 1), 0);
        *self.first_vacant.insert(index as u32)
    }

    /// The place must be occupied.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn remove(&mut self, index: u32) -> T {
        let place = &mut self.places[index as usize];
        let Place::Occupied { generation, value } = core::mem::replace(place, Place::Retired)
        else {
            unreachable!("only what is live is removed")
        };
        if let Some(generation) = generation.checked_add(1) {
            let vacant = Place::Vacant { generation, next: self.first_vacant.replace(index) };
            core::mem::forget(core::mem::replace(place, vacant));
        }
        self.occupied.flip(index);
        self.len -= 1;
        value
    }

    pub(crate) fn clear(&mut self) {
        let mut end = self.peak() as u32;
        for _ in 0..self.len {
            end = self.occupied.last_before(end).expect("each value has its bit");
            self.remove(end);
        }
    }

    #[inline]
    pub(crate) fn get(&self, key: Key) -> Option<&T> {
        match self.places.get(key.index() as usize)? {
            Place::Occupied { generation, value } if generation.get() == key.generation() => {
                Some(value)
            }
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        self.get(key)?;
        Some(&mut self[key.index()])
    }

    /// Whatever is live at `index`.
    #[inline]
    pub(crate) fn at(&self, index: u32) -> Option<&T> {
        match self.places.get(index as usize)? {
            Place::Occupied { value, .. } => Some(value),
            _ => None,
        }
    }

    /// The indices of what is live, in order.
    pub(crate) fn indices(&self) -> impl Iterator<Item = u32> {
        self.occupied.iter().take(self.len)
    }

    /// Whether `key`, live or stale, can have come from this table.
    #[inline]
    pub(crate) fn may_have_issued(&self, key: Key) -> bool {
        let place = self.places.get(key.index() as usize);
        let latest = place.map_or(self.first_generation, Place::generation);
        (self.origin.get()..=latest.get()).contains(&key.generation())
    }

    /// Asks for a place. Any `index` will do.
    #[inline]
    pub(crate) fn prefetch(&self, index: u32) {
        prefetch(self.places.address(index as usize));
    }
}

impl<T> Index<u32> for Table<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        self.at(index).expect("a link leads to a live value")
    }
}

impl<T> IndexMut<u32> for Table<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        match &mut self.places[index as usize] {
            Place::Occupied { value, .. } => value,
            _ => unreachable!("a link leads to a live value"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_with_no_generation_left_is_retired() {
        let mut table = Table::new(NonZeroU32::MIN);
        let first = table.insert('a');
        table.places[0] = Place::Occupied { generation: NonZeroU32::MAX, value: 'a' };
        let last = Key::new(0, NonZeroU32::MAX);
        table.remove(last.index());
        table.shrink_to_fit();
        assert_eq!(table.insert('b').index(), 1);
        assert_eq!((table.get(first), table.get(last)), (None, None));
        table.clear();
        assert_eq!(table.insert('c').index(), 1);
    }
}
