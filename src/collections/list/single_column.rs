//! A `List` is a `SoaList` whose row has one field.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::{ptr, slice};

use allocator_api2::alloc::{Allocator, Global};
use hitchless_derive::Soa;

use crate::collections::SoaList;
use crate::collections::row::Pointer;
use crate::collections::soa_list::Raw;
use crate::memory::or_raise;

#[derive(Soa, Clone)]
pub(in crate::collections) struct One<T>(pub(super) T);

/// A `Vec<T>` for any allocator, with O(1) removal and insertion at both ends, and sorts that do
/// not allocate. It derefs to a slice.
///
/// ```
/// use hitchless::{List, Temp};
///
/// let temp = Temp::new();
/// let mut path = List::new_in(&temp);
/// path.extend([3, 1, 2]);
/// path.insert(0, 9);
/// path.sort();
/// assert_eq!(path, [1, 2, 3, 9]);
/// ```
// It is not declared as a `SoaList<One<T>>`, because that would be invariant in `T`.
#[repr(transparent)]
pub struct List<T, A: Allocator = Global> {
    raw: Raw<[Pointer; 1], A>,
    items: PhantomData<T>,
}

impl<T, A: Allocator> List<T, A> {
    /// An empty list that will allocate from `allocator`.
    #[inline]
    pub const fn new_in(allocator: A) -> Self {
        Self { raw: Raw::empty::<One<T>>(false, allocator), items: PhantomData }
    }

    #[inline(always)]
    pub(in crate::collections) const fn rows(&self) -> &SoaList<One<T>, A> {
        // SAFETY: both are transparent over the same `Raw`, with the same invariants.
        unsafe { &*ptr::from_ref(self).cast() }
    }

    #[inline(always)]
    pub(in crate::collections) fn rows_mut(&mut self) -> &mut SoaList<One<T>, A> {
        // SAFETY: as in `rows`.
        unsafe { &mut *ptr::from_mut(self).cast() }
    }

    #[inline]
    pub(super) fn into_rows(self) -> SoaList<One<T>, A> {
        // SAFETY: the list is not dropped, so the copy is its only owner.
        unsafe { ptr::read(ManuallyDrop::new(self).rows()) }
    }

    /// All items.
    #[inline(always)]
    pub const fn as_slice(&self) -> &[T] {
        // SAFETY: the column holds that many initialised items, borrowed with `self`.
        unsafe { slice::from_raw_parts(self.raw.pointers[0].as_ptr().cast(), self.raw.extent.len) }
    }

    /// All items, for writing.
    #[inline(always)]
    pub const fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: the column holds that many initialised items, borrowed with `self`.
        unsafe {
            slice::from_raw_parts_mut(self.raw.pointers[0].as_ptr().cast(), self.raw.extent.len)
        }
    }

    /// The `capacity - len` slots after the last item, to write before [`set_len`](Self::set_len).
    ///
    /// If items were removed from the front, this may first move the others down, in O(len).
    ///
    /// ```
    /// let mut packet = hitchless::List::with_capacity(1500);
    /// packet.spare_capacity_mut()[..4].write_copy_of_slice(b"ping");
    /// // SAFETY: the four bytes were just written.
    /// unsafe { packet.set_len(4) };
    /// assert_eq!(packet, b"ping");
    /// ```
    #[inline]
    pub fn spare_capacity_mut(&mut self) -> &mut [MaybeUninit<T>] {
        let (len, spare) = (self.len(), self.capacity() - self.len());
        or_raise(self.rows_mut().make_room(spare));
        let first = self.raw.pointers[0].cast::<MaybeUninit<T>>();
        // SAFETY: there is room for that many after the last item, borrowed with `self`.
        unsafe { slice::from_raw_parts_mut(first.add(len).as_ptr(), spare) }
    }

    /// Sets the length, and neither drops nor writes any item.
    ///
    /// # Safety
    /// The items up to `len` must be initialised, and `len` at most the capacity. Write new items
    /// through [`spare_capacity_mut`](Self::spare_capacity_mut), and change the list in no other way
    /// before this call: any other change may move or overwrite the spare slots.
    #[inline]
    pub unsafe fn set_len(&mut self, len: usize) {
        debug_assert!(len <= self.len() + self.raw.extent.room_at_back());
        self.raw.extent.len = len;
    }

    /// There must be room at the back. Items that are `Copy` take one `memcpy`, at any `opt-level`.
    #[inline]
    pub(super) fn push_clones(&mut self, items: &[T])
    where
        T: Clone,
    {
        assert!(items.len() <= self.raw.extent.room_at_back());
        let first = self.raw.pointers[0].cast::<MaybeUninit<T>>();
        // SAFETY: there is room for that many after the last item, borrowed with `self`.
        let room =
            unsafe { slice::from_raw_parts_mut(first.add(self.len()).as_ptr(), items.len()) };
        room.write_clone_of_slice(items);
        self.raw.extent.len += items.len();
    }

    /// The items, and memory to sort them in.
    pub(super) fn split_spare(&mut self) -> (&mut [T], &mut [MaybeUninit<u8>]) {
        let (span, spare) = self.rows_mut().split_spare();
        // SAFETY: the items are initialised, borrowed with `self`, and apart from the spare memory.
        (unsafe { span.at(0).slice_mut(span.len) }, spare)
    }
}

impl<T, A: Allocator> Drop for List<T, A> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: this is the list's last use.
        unsafe { self.rows_mut().destroy() };
    }
}
