//! An array of fixed length in any allocator.

mod block;
mod iter;
mod list_conversions;
mod traits;

use core::mem::MaybeUninit;

use allocator_api2::alloc::{Allocator, Global};
use bytemuck::Zeroable;

use self::block::Filling;
pub use self::block::NativeArray;
pub use self::iter::NativeIntoIter;
use crate::collections::InsertError;
use crate::memory::{ReserveError, or_raise};

impl<T> NativeArray<T> {
    /// [`zeroed_in`](Self::zeroed_in) on the global heap.
    ///
    /// # Panics
    /// If the size overflows or the heap refuses.
    #[track_caller]
    pub fn zeroed(len: usize) -> Self
    where
        T: Zeroable,
    {
        Self::zeroed_in(len, Global)
    }

    /// [`filled_in`](Self::filled_in) on the global heap.
    ///
    /// # Panics
    /// If the size overflows or the heap refuses.
    #[track_caller]
    pub fn filled(len: usize, value: T) -> Self
    where
        T: Clone,
    {
        Self::filled_in(len, value, Global)
    }
}

impl<T, A: Allocator> NativeArray<T, A> {
    /// An array of `len` elements whose bytes are all zero.
    ///
    /// # Panics
    /// If the size overflows or the allocator refuses.
    #[track_caller]
    pub fn zeroed_in(len: usize, allocator: A) -> Self
    where
        T: Zeroable,
    {
        or_raise(Self::try_zeroed_in(len, allocator))
    }

    /// An array of `len` elements that are still to be written.
    ///
    /// ```
    /// use hitchless::NativeArray;
    /// use hitchless::memory::Temp;
    ///
    /// let temp = Temp::new();
    /// let squares = NativeArray::uninit_in(4, &temp).init_with(|index| index * index);
    /// assert_eq!(squares, [0, 1, 4, 9]);
    /// ```
    ///
    /// # Panics
    /// If the size overflows or the allocator refuses.
    #[track_caller]
    pub fn uninit_in(len: usize, allocator: A) -> NativeArray<MaybeUninit<T>, A> {
        or_raise(Self::try_uninit_in(len, allocator))
    }

    /// An array of `len` clones of `value`.
    ///
    /// # Panics
    /// If the size overflows or the allocator refuses.
    #[track_caller]
    pub fn filled_in(len: usize, value: T, allocator: A) -> Self
    where
        T: Clone,
    {
        or_raise(Self::try_filled_in(len, value, allocator).map_err(ReserveError::from))
    }

    /// An array of `len` clones of `value`.
    ///
    /// # Errors
    /// Gives `value` back if the size overflows or the allocator refuses.
    #[track_caller]
    pub fn try_filled_in(len: usize, value: T, allocator: A) -> Result<Self, InsertError<T>>
    where
        T: Clone,
    {
        let array = match Self::try_uninit_in(len, allocator) {
            Ok(array) => array,
            Err(error) => return Err(InsertError { value, error }),
        };
        // The last element takes `value` itself, so nothing is left whose drop could panic.
        let mut values = core::iter::repeat_n(value, len);
        Ok(array.init_with(|_| values.next().expect("one a slot")))
    }

    /// An array of clones of `values`.
    ///
    /// # Panics
    /// If the allocator refuses.
    #[track_caller]
    pub fn from_slice_in(values: &[T], allocator: A) -> Self
    where
        T: Clone,
    {
        or_raise(Self::try_from_slice_in(values, allocator))
    }

    /// An array of clones of `values`.
    ///
    /// # Errors
    /// If the allocator refuses.
    #[track_caller]
    pub fn try_from_slice_in(values: &[T], allocator: A) -> Result<Self, ReserveError>
    where
        T: Clone,
    {
        Ok(Self::try_uninit_in(values.len(), allocator)?.init_with(|index| values[index].clone()))
    }

    /// An array of all that `values` yields. An iterator that knows its length takes one allocation.
    ///
    /// # Panics
    /// If the size overflows or the allocator refuses.
    #[track_caller]
    pub fn from_iter_in(values: impl IntoIterator<Item = T>, allocator: A) -> Self {
        or_raise(Self::try_from_iter_in(values, allocator))
    }

    /// An array of all that `values` yields.
    ///
    /// # Errors
    /// If the size overflows or the allocator refuses. Room for the iterator's lower bound is made
    /// before anything is taken from it; after a later failure, what was taken is dropped.
    #[track_caller]
    pub fn try_from_iter_in(
        values: impl IntoIterator<Item = T>,
        allocator: A,
    ) -> Result<Self, ReserveError> {
        let values = values.into_iter();
        let mut filling = Filling::new(Self::try_uninit_in(values.size_hint().0, allocator)?);
        for value in values {
            filling.push(value)?;
        }
        filling.finish()
    }
}
