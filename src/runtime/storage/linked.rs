//! Many doubly linked lists in one table.

use core::ops::{Deref, DerefMut};

use super::{Key, Table};

const NONE: u32 = u32::MAX;

/// A value and its neighbours. The first one's `previous` is the last.
pub(crate) struct Linked<T> {
    value: T,
    previous: u32,
    next: u32,
}

/// The head of a list in a [`LinkedTable`].
#[derive(Clone, Copy)]
pub(crate) struct List(u32);

impl Default for List {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl List {
    pub(crate) const EMPTY: Self = Self(NONE);

    #[inline]
    pub(crate) fn first(self) -> Option<u32> {
        (self.0 != NONE).then_some(self.0)
    }
}

impl<T> Linked<T> {
    #[inline]
    pub(crate) fn next(&self) -> Option<u32> {
        List(self.next).first()
    }
}

impl<T> Deref for Linked<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Linked<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

pub(crate) type LinkedTable<T> = Table<Linked<T>>;

impl<T> LinkedTable<T> {
    /// Inserts `value` as the last of `list`.
    #[inline]
    pub(crate) fn push_onto(&mut self, list: &mut List, value: T) -> Key {
        let index = self.next_key().index();
        let mut previous = index;
        match list.first() {
            None => list.0 = index,
            Some(first) => {
                previous = core::mem::replace(&mut self[first].previous, index);
                self[previous].next = index;
            }
        }
        self.insert(Linked { value, previous, next: NONE })
    }

    /// Removes the value at `index`, which must be on `list`.
    #[inline]
    pub(crate) fn remove_from(&mut self, list: &mut List, index: u32) -> T {
        let Linked { value, previous, next } = self.remove(index);
        if list.0 == index {
            list.0 = next;
        } else {
            self[previous].next = next;
        }
        if let Some(after) = List(next).first().or(list.first()) {
            self[after].previous = previous;
        }
        value
    }
}
