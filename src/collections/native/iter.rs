//! Moving the elements out of a `NativeArray`.
#![allow(unsafe_code)]

use core::fmt;
use core::iter::FusedIterator;
use core::mem::MaybeUninit;
use core::ops::Range;

use allocator_api2::alloc::{Allocator, Global};

use super::NativeArray;

/// Moves the elements out of a [`NativeArray`].
///
/// ```
/// let mut names = hitchless::NativeArray::from(["ogre", "elf", "imp"]).into_iter();
/// assert_eq!(names.next_back(), Some("imp"));
/// assert_eq!(names.as_slice(), ["ogre", "elf"]);
/// ```
pub struct NativeIntoIter<T, A: Allocator = Global> {
    slots: NativeArray<MaybeUninit<T>, A>,
    /// The slots that still hold an element.
    left: Range<usize>,
}

impl<T, A: Allocator> NativeIntoIter<T, A> {
    /// The elements that are left.
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: these slots hold elements.
        unsafe { self.slots[self.left.clone()].assume_init_ref() }
    }

    #[inline]
    fn move_out(&mut self, pick: impl FnOnce(&mut Range<usize>) -> Option<usize>) -> Option<T> {
        // SAFETY: the index has just left the range, so its element is read only this once.
        pick(&mut self.left)
            .map(|index| unsafe { self.slots.get_unchecked(index).assume_init_read() })
    }
}

impl<T, A: Allocator> IntoIterator for NativeArray<T, A> {
    type Item = T;
    type IntoIter = NativeIntoIter<T, A>;

    fn into_iter(self) -> Self::IntoIter {
        NativeIntoIter { left: 0..self.len(), slots: self.into_uninit() }
    }
}

impl<T, A: Allocator> Iterator for NativeIntoIter<T, A> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.move_out(Range::next)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl<T, A: Allocator> DoubleEndedIterator for NativeIntoIter<T, A> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.move_out(Range::next_back)
    }
}

impl<T, A: Allocator> ExactSizeIterator for NativeIntoIter<T, A> {}

impl<T, A: Allocator> FusedIterator for NativeIntoIter<T, A> {}

impl<T: fmt::Debug, A: Allocator> fmt::Debug for NativeIntoIter<T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NativeIntoIter").field(&self.as_slice()).finish()
    }
}

impl<T, A: Allocator> Drop for NativeIntoIter<T, A> {
    fn drop(&mut self) {
        // SAFETY: these slots hold elements, which the array will not drop.
        unsafe { self.slots[self.left.clone()].assume_init_drop() };
    }
}
