//! The iterators and the cursor of a `List`.

use core::fmt;
use core::ops::RangeBounds;

use allocator_api2::alloc::{Allocator, Global};

use super::{List, One};
use crate::collections::iterators::{debug_as_len, mapped_iterator};
use crate::collections::{InsertError, soa_list};

/// Moves a range of items out of a list. Those that are not taken are dropped with it.
///
/// ```
/// let mut queue = hitchless::List::from([1, 2, 3]);
/// assert_eq!(queue.drain(..2).sum::<i32>(), 3);
/// assert_eq!(queue, [3]);
/// ```
pub struct Drain<'a, T, A: Allocator = Global> {
    inner: soa_list::Drain<'a, One<T>, A>,
}

/// Moves all items out of a list.
///
/// ```
/// let mut items = hitchless::List::from([1, 2, 3]).into_iter();
/// assert_eq!((items.next(), items.as_slice()), (Some(1), &[2, 3][..]));
/// ```
pub struct IntoIter<T, A: Allocator = Global> {
    inner: soa_list::IntoIter<One<T>, A>,
}

mapped_iterator!([T, A: Allocator] Drain<'_, T, A> => T, |one| one.0);
mapped_iterator!([T, A: Allocator] IntoIter<T, A> => T, |one| one.0);
debug_as_len!([T, A: Allocator] Drain<'_, T, A>);
debug_as_len!([T, A: Allocator] IntoIter<T, A>);

impl<T, A: Allocator> Drain<'_, T, A> {
    /// The items that are still to come.
    pub fn as_slice(&self) -> &[T] {
        self.inner.as_slice().columns().0
    }
}

impl<T, A: Allocator> IntoIter<T, A> {
    /// The items that are still to come.
    pub fn as_slice(&self) -> &[T] {
        self.inner.as_slice().columns().0
    }
}

impl<T, A: Allocator> IntoIterator for List<T, A> {
    type Item = T;
    type IntoIter = IntoIter<T, A>;

    #[inline]
    fn into_iter(self) -> IntoIter<T, A> {
        IntoIter { inner: self.into_rows().into_iter() }
    }
}

/// Walks a list once, removing and appending items on the way, as a [`soa_list::Cursor`] does.
///
/// ```
/// let mut numbers = hitchless::List::from([1, 2, 3]);
/// let mut cursor = numbers.cursor();
/// while let Some(&mut number) = cursor.next() {
///     if number == 2 {
///         cursor.remove();
///         cursor.push(20);
///     }
/// }
/// drop(cursor);
/// assert_eq!(numbers, [1, 3, 20]);
/// ```
#[must_use = "a cursor does nothing until `next` is called"]
pub struct Cursor<'a, T, A: Allocator = Global> {
    inner: soa_list::Cursor<'a, One<T>, A>,
}

impl<T, A: Allocator> Cursor<'_, T, A> {
    /// Steps to the next item.
    #[inline]
    #[allow(clippy::should_implement_trait, reason = "the item borrows the cursor")]
    pub fn next(&mut self) -> Option<&mut T> {
        self.inner.next().map(|one| one.0)
    }

    /// The item that [`next`](Self::next) last gave, unless it was removed.
    #[inline]
    pub fn current(&mut self) -> Option<&mut T> {
        self.inner.current().map(|one| one.0)
    }

    /// The index that the current item will have in the list.
    #[inline]
    pub fn index(&self) -> Option<usize> {
        self.inner.index()
    }

    /// Removes the current item. The others keep their order.
    ///
    /// # Panics
    /// If there is no [current](Self::current) item.
    #[inline]
    #[track_caller]
    pub fn remove(&mut self) -> T {
        self.inner.remove().0
    }

    /// Adds an item at the end of the list.
    #[inline]
    #[track_caller]
    pub fn push(&mut self, item: T) {
        self.inner.push(One(item));
    }

    /// [`push`](Self::push) that does not panic.
    ///
    /// # Errors
    /// Gives `item` back if the list is full and cannot grow.
    #[inline]
    #[track_caller]
    pub fn try_push(&mut self, item: T) -> Result<(), InsertError<T>> {
        self.inner.try_push(One(item)).map_err(|refused| refused.map(|one| one.0))
    }
}

impl<T, A: Allocator> fmt::Debug for Cursor<'_, T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

impl<T, A: Allocator> List<T, A> {
    /// Removes the items in `range`, moving the shorter side, and iterates over them.
    ///
    /// # Panics
    /// If the range is reversed or out of bounds.
    #[inline]
    #[track_caller]
    pub fn drain(&mut self, range: impl RangeBounds<usize>) -> Drain<'_, T, A> {
        Drain { inner: self.rows_mut().drain(range) }
    }

    /// A [`Cursor`] before the first item.
    #[inline]
    pub fn cursor(&mut self) -> Cursor<'_, T, A> {
        Cursor { inner: self.rows_mut().cursor() }
    }
}
