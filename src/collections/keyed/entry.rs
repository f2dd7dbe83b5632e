//! The place of one key in a map.

use core::fmt;

use allocator_api2::alloc::{Allocator, Global};

use super::map_rows::MapRows;
use crate::collections::{InsertError, Mut, Ref, Soa};
use crate::memory::or_raise;

/// The place of a key in a [`SoaMap`](super::SoaMap), from [`entry`](super::SoaMap::entry).
///
/// ```
/// use hitchless::{Soa, SoaMap};
///
/// #[derive(Soa)]
/// struct Stack {
///     count: u32,
/// }
///
/// let mut bag = SoaMap::<&str, Stack>::new();
/// for item in ["arrow", "rope", "arrow"] {
///     bag.entry(item).and_modify(|stack| *stack.count += 1).or_insert(Stack { count: 1 });
/// }
/// assert_eq!(bag.columns().count, [2, 1]);
/// ```
pub enum Entry<'a, K, T: Soa, A: Allocator = Global> {
    /// The key has a row.
    Occupied(OccupiedEntry<'a, K, T, A>),
    /// The key has none.
    Vacant(VacantEntry<'a, K, T, A>),
}

/// An [`Entry`] whose key has a row.
///
/// ```
/// # use hitchless::{Soa, SoaMap, collections::soa_map::Entry};
/// # #[derive(Soa)] struct Stack { count: u32 }
/// let mut bag: SoaMap<_, _> = SoaMap::from([("arrows", Stack { count: 0 })]);
/// if let Entry::Occupied(entry) = bag.entry("arrows") {
///     entry.remove();
/// }
/// assert!(bag.is_empty());
/// ```
pub struct OccupiedEntry<'a, K, T: Soa, A: Allocator = Global> {
    pub(super) rows: &'a mut MapRows<K, T, A>,
    pub(super) index: usize,
}

/// An [`Entry`] whose key has no row.
///
/// ```
/// # use hitchless::{Soa, SoaMap, collections::soa_map::Entry};
/// # #[derive(Soa)] struct Stack { count: u32 }
/// let mut bag = SoaMap::<&str, Stack>::new();
/// if let Entry::Vacant(entry) = bag.entry("arrows") {
///     entry.insert(Stack { count: 20 });
/// }
/// assert_eq!(bag.columns().count, [20]);
/// ```
pub struct VacantEntry<'a, K, T: Soa, A: Allocator = Global> {
    pub(super) rows: &'a mut MapRows<K, T, A>,
    pub(super) hash: u32,
    pub(super) key: K,
}

impl<'a, K, T: Soa, A: Allocator + Clone> Entry<'a, K, T, A> {
    /// The entry's key.
    pub fn key(&self) -> &K {
        match self {
            Self::Occupied(entry) => entry.key(),
            Self::Vacant(entry) => entry.key(),
        }
    }

    /// The key's row, which is `row` if it had none.
    #[inline]
    #[track_caller]
    pub fn or_insert(self, row: T) -> Mut<'a, T> {
        self.or_insert_with_key(|_| row)
    }

    /// The key's row, which `make` makes if it had none.
    #[inline]
    #[track_caller]
    pub fn or_insert_with(self, make: impl FnOnce() -> T) -> Mut<'a, T> {
        self.or_insert_with_key(|_| make())
    }

    /// The key's row, which `make` makes from the key if it had none.
    #[inline]
    #[track_caller]
    pub fn or_insert_with_key(self, make: impl FnOnce(&K) -> T) -> Mut<'a, T> {
        match self {
            Self::Occupied(entry) => entry.into_mut(),
            Self::Vacant(entry) => {
                let row = make(&entry.key);
                entry.insert(row)
            }
        }
    }

    /// The key's row, which is the default if it had none.
    #[inline]
    #[track_caller]
    pub fn or_default(self) -> Mut<'a, T>
    where
        T: Default,
    {
        self.or_insert_with(T::default)
    }

    /// Calls `change` with the key's row, if it has one.
    #[inline]
    pub fn and_modify(mut self, change: impl FnOnce(Mut<'_, T>)) -> Self {
        if let Self::Occupied(entry) = &mut self {
            change(entry.get_mut());
        }
        self
    }

    /// Gives the key this row, and drops the one that it had.
    #[inline]
    #[track_caller]
    pub fn insert_entry(self, row: T) -> OccupiedEntry<'a, K, T, A> {
        match self {
            Self::Occupied(mut entry) => {
                entry.insert(row);
                entry
            }
            Self::Vacant(entry) => entry.insert_entry(row),
        }
    }
}

impl<'a, K, T: Soa, A: Allocator + Clone> OccupiedEntry<'a, K, T, A> {
    /// The key that the map holds.
    #[inline]
    pub fn key(&self) -> &K {
        &self.rows.keys()[self.index]
    }

    /// Where the row is in the columns.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The row.
    #[inline]
    pub fn get(&self) -> Ref<'_, T> {
        self.rows.pairs().values().row(self.index)
    }

    /// The row, for writing.
    #[inline]
    pub fn get_mut(&mut self) -> Mut<'_, T> {
        self.rows.split().1.into_row(self.index)
    }

    /// The row, for as long as the map is borrowed.
    #[inline]
    pub fn into_mut(self) -> Mut<'a, T> {
        self.rows.split().1.into_row(self.index)
    }

    /// Replaces the row, and returns what it held.
    #[inline]
    pub fn insert(&mut self, row: T) -> T {
        self.rows.split().1.set(self.index, row)
    }

    /// Removes the row. The last row takes its place.
    #[inline]
    pub fn remove(self) -> T {
        self.remove_entry().1
    }

    /// [`remove`](Self::remove) that also returns the key.
    #[inline]
    pub fn remove_entry(self) -> (K, T) {
        self.rows.swap_remove(self.index)
    }
}

impl<'a, K, T: Soa, A: Allocator + Clone> VacantEntry<'a, K, T, A> {
    /// The key that was looked up.
    #[inline]
    pub fn key(&self) -> &K {
        &self.key
    }

    /// Gives the key back.
    #[inline]
    pub fn into_key(self) -> K {
        self.key
    }

    /// Gives the key this row, which goes last.
    ///
    /// # Panics
    /// If the memory cannot be had.
    #[inline]
    #[track_caller]
    pub fn insert(self, row: T) -> Mut<'a, T> {
        self.insert_entry(row).into_mut()
    }

    /// [`insert`](Self::insert) that returns the entry.
    #[inline(always)]
    #[track_caller]
    pub fn insert_entry(self, row: T) -> OccupiedEntry<'a, K, T, A> {
        or_raise(self.rows.make_room());
        OccupiedEntry { index: self.rows.place(self.hash, self.key, row), rows: self.rows }
    }

    /// [`insert`](Self::insert) that does not panic.
    ///
    /// # Errors
    /// If the memory cannot be had. The error holds the key and the row.
    #[inline]
    #[track_caller]
    pub fn try_insert(self, row: T) -> Result<Mut<'a, T>, InsertError<(K, T)>> {
        match self.rows.make_room() {
            Ok(()) => Ok(self.insert(row)),
            Err(error) => Err(InsertError { value: (self.key, row), error }),
        }
    }
}

macro_rules! debug_as_key {
    ($($Entry:ident),*) => {$(
        impl<K: fmt::Debug, T: Soa, A: Allocator + Clone> fmt::Debug for $Entry<'_, K, T, A> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($Entry)).field("key", self.key()).finish_non_exhaustive()
            }
        }
    )*};
}

debug_as_key!(Entry, OccupiedEntry, VacantEntry);
