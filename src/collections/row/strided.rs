//! The column of a cold field, whose values are spaced out among the other cold fields.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Index, IndexMut, Range};

use super::{Reborrow, Share};
use crate::collections::bounds::check_index;
use crate::collections::iterators::{debug_as_len, indexed_iterator};

/// The column of a `#[soa(cold)]` field. It reads like a slice, but is not contiguous.
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// #[derive(Soa)]
/// struct Unit {
///     #[soa(cold)]
///     id: u32,
///     #[soa(cold)]
///     camp: u8,
/// }
///
/// let units = SoaList::from([Unit { id: 7, camp: 0 }, Unit { id: 9, camp: 1 }]);
/// let ids = units.columns().id;
/// assert_eq!((ids.len(), ids[1], ids.iter().sum::<u32>()), (2, 9, 16));
/// ```
pub struct Strided<'a, F> {
    first: *mut F,
    stride: usize,
    len: usize,
    borrow: PhantomData<&'a F>,
}

// SAFETY: it is a `&[F]` with gaps. `StridedMut` adds the bounds of a `&mut [F]`.
unsafe impl<F: Sync> Send for Strided<'_, F> {}
// SAFETY: as above.
unsafe impl<F: Sync> Sync for Strided<'_, F> {}

impl<'a, F> Strided<'a, F> {
    /// # Safety
    /// `len` values, `stride` bytes apart from `first` on, must be borrowed for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(first: *mut F, stride: usize, len: usize) -> Self {
        Self { first, stride, len, borrow: PhantomData }
    }

    #[inline(always)]
    fn address(&self, index: usize) -> *mut F {
        self.first.wrapping_byte_add(index.wrapping_mul(self.stride))
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The value in row `index`, if there is such a row.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&'a F> {
        // SAFETY: the index is in range.
        (index < self.len).then(|| unsafe { &*self.address(index) })
    }

    /// The value in the first row.
    pub fn first(&self) -> Option<&'a F> {
        self.get(0)
    }

    /// The value in the last row.
    pub fn last(&self) -> Option<&'a F> {
        self.get(self.len.wrapping_sub(1))
    }

    /// The values, in order.
    #[inline]
    pub fn iter(&self) -> StridedIter<'a, F> {
        StridedIter { column: *self, left: 0..self.len }
    }

    /// The first row that holds `value`.
    pub fn index_of(&self, value: &F) -> Option<usize>
    where
        F: PartialEq,
    {
        self.iter().position(|each| each == value)
    }

    /// The last row that holds `value`.
    pub fn last_index_of(&self, value: &F) -> Option<usize>
    where
        F: PartialEq,
    {
        self.iter().rposition(|each| each == value)
    }

    /// Whether a row holds `value`.
    pub fn contains(&self, value: &F) -> bool
    where
        F: PartialEq,
    {
        self.index_of(value).is_some()
    }

    /// Clones the values into a `Vec`.
    pub fn to_vec(&self) -> alloc::vec::Vec<F>
    where
        F: Clone,
    {
        self.iter().cloned().collect()
    }
}

impl<F> Copy for Strided<'_, F> {}

impl<F> Clone for Strided<'_, F> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The mutable column of a `#[soa(cold)]` field.
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// # #[derive(Soa)]
/// # struct Unit { #[soa(cold)] id: u32 }
/// let mut units = SoaList::from([Unit { id: 7 }, Unit { id: 9 }]);
/// units.columns_mut().id[0] = 1;
/// units.columns_mut().id.iter_mut().for_each(|id| *id += 1);
/// assert_eq!(units.columns().id, [2, 10]);
/// ```
pub struct StridedMut<'a, F> {
    column: Strided<'a, F>,
    borrow: PhantomData<&'a mut F>,
}

// SAFETY: it is a `&mut [F]` with gaps.
unsafe impl<F: Send> Send for StridedMut<'_, F> {}

impl<'a, F> StridedMut<'a, F> {
    /// # Safety
    /// The values must be borrowed mutably for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(column: Strided<'a, F>) -> Self {
        Self { column, borrow: PhantomData }
    }

    /// A read-only view of the column.
    #[inline]
    pub fn as_ref(&self) -> Strided<'_, F> {
        self.column
    }

    /// The same column for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> StridedMut<'_, F> {
        StridedMut { column: self.column, borrow: PhantomData }
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.column.len
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.column.is_empty()
    }

    /// The value in row `index`, if there is such a row.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&F> {
        self.column.get(index)
    }

    /// The value in row `index`, if there is such a row.
    #[inline]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut F> {
        self.iter_mut().nth(index)
    }

    /// The values, in order.
    #[inline]
    pub fn iter(&self) -> StridedIter<'_, F> {
        self.column.iter()
    }

    /// The values, in order.
    #[inline]
    pub fn iter_mut(&mut self) -> StridedIterMut<'_, F> {
        self.reborrow().into_iter()
    }

    /// Sets every row to a clone of `value`.
    pub fn fill(&mut self, value: F)
    where
        F: Clone,
    {
        self.iter_mut().for_each(|each| each.clone_from(&value));
    }
}

/// Iterates over a [`Strided`].
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// # #[derive(Soa, Clone)] struct Unit { hp: i32, #[soa(cold)] id: u32 }
/// # let mut units = SoaList::from([Unit { hp: 5, id: 1 }, Unit { hp: 7, id: 2 }]);
/// assert_eq!(units.columns().id.iter().max(), Some(&2));
/// ```
pub struct StridedIter<'a, F> {
    column: Strided<'a, F>,
    left: Range<usize>,
}

impl<F> Clone for StridedIter<'_, F> {
    fn clone(&self) -> Self {
        Self { column: self.column, left: self.left.clone() }
    }
}

/// Iterates over a [`StridedMut`].
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// # #[derive(Soa, Clone)] struct Unit { hp: i32, #[soa(cold)] id: u32 }
/// # let mut units = SoaList::from([Unit { hp: 5, id: 1 }, Unit { hp: 7, id: 2 }]);
/// units.columns_mut().id.iter_mut().for_each(|id| *id += 10);
/// assert_eq!(units.columns().id.to_vec(), [11, 12]);
/// ```
pub struct StridedIterMut<'a, F> {
    column: StridedMut<'a, F>,
    left: Range<usize>,
}

indexed_iterator!(['a, F] StridedIter<'a, F> => &'a F, |this, index| {
    // SAFETY: the index is in range.
    unsafe { &*this.column.address(index) }
});

indexed_iterator!(['a, F] StridedIterMut<'a, F> => &'a mut F, |this, index| {
    // SAFETY: the index is in range, and comes up only once.
    unsafe { &mut *this.column.column.address(index) }
});

debug_as_len!([F] StridedIter<'_, F>);
debug_as_len!([F] StridedIterMut<'_, F>);

impl<'a, F> IntoIterator for Strided<'a, F> {
    type Item = &'a F;
    type IntoIter = StridedIter<'a, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, F> IntoIterator for StridedMut<'a, F> {
    type Item = &'a mut F;
    type IntoIter = StridedIterMut<'a, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        StridedIterMut { left: 0..self.len(), column: self }
    }
}

impl<F> IndexMut<usize> for StridedMut<'_, F> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut F {
        check_index(index, self.len());
        // SAFETY: the index is in range, and `self` is borrowed mutably.
        unsafe { &mut *self.column.address(index) }
    }
}

impl<'a, F> Reborrow<'a> for StridedMut<'_, F> {
    type Reborrowed = StridedMut<'a, F>;

    #[inline(always)]
    fn reborrow(&'a mut self) -> Self::Reborrowed {
        StridedMut::reborrow(self)
    }
}

macro_rules! reading_traits {
    ($Column:ident) => {
        impl<F> Index<usize> for $Column<'_, F> {
            type Output = F;

            #[inline]
            #[track_caller]
            fn index(&self, index: usize) -> &F {
                check_index(index, self.len());
                // SAFETY: the index is in range.
                unsafe { &*self.iter().column.address(index) }
            }
        }

        impl<'a, F> IntoIterator for &'a $Column<'_, F> {
            type Item = &'a F;
            type IntoIter = StridedIter<'a, F>;

            #[inline]
            fn into_iter(self) -> Self::IntoIter {
                self.iter()
            }
        }

        impl<'a, F> Share<'a> for $Column<'_, F> {
            type Shared = Strided<'a, F>;

            #[inline(always)]
            fn share(&'a self) -> Self::Shared {
                self.iter().column
            }
        }

        impl<F: fmt::Debug> fmt::Debug for $Column<'_, F> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_list().entries(self).finish()
            }
        }

        impl<F: PartialEq> PartialEq for $Column<'_, F> {
            fn eq(&self, other: &Self) -> bool {
                self.iter().eq(other)
            }
        }

        impl<F: PartialEq<G>, G, const N: usize> PartialEq<[G; N]> for $Column<'_, F> {
            fn eq(&self, other: &[G; N]) -> bool {
                self.iter().eq(other)
            }
        }

        impl<F: PartialEq<G>, G> PartialEq<&[G]> for $Column<'_, F> {
            fn eq(&self, other: &&[G]) -> bool {
                self.iter().eq(*other)
            }
        }
    };
}

reading_traits!(Strided);
reading_traits!(StridedMut);
