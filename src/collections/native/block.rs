//! The memory of a `NativeArray`, and filling it.
#![allow(unsafe_code)]

use core::alloc::Layout;
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr::{self, NonNull};

use allocator_api2::alloc::{Allocator, Global};
use bytemuck::{Pod, PodCastError, Zeroable};

use crate::memory::{self, ReserveError};

/// Enough for any scalar or 128-bit vector, so that reinterpreting does not depend on the address.
const MIN_ALIGN: usize = 16;

/// An array whose length is fixed when it is made, in the allocator of your choice.
///
/// It derefs to a slice, which is how parts of it are lent and copied. It is aligned to at least
/// 16 bytes, and is freed when it is dropped.
///
/// ```
/// use hitchless::NativeArray;
/// use hitchless::memory::Temp;
///
/// let temp = Temp::with_capacity(4096);
/// let mut heights = NativeArray::<f32, _>::zeroed_in(6, &temp);
/// heights[2..4].copy_from_slice(&[1.5, 2.5]);
/// assert_eq!(NativeArray::from_slice_in(&heights[1..4], &temp), [0.0, 1.5, 2.5]);
/// ```
pub struct NativeArray<T, A: Allocator = Global> {
    block: Block<A>,
    len: usize,
    owns: PhantomData<T>,
}

/// Owned bytes. Nothing is allocated if there are none.
struct Block<A: Allocator> {
    start: NonNull<u8>,
    layout: Layout,
    allocator: A,
}

// SAFETY: a block owns its bytes; `owns` makes the array depend on its elements too.
unsafe impl<A: Allocator + Send> Send for Block<A> {}
// SAFETY: as for `Send`, and a shared block is only read.
unsafe impl<A: Allocator + Sync> Sync for Block<A> {}

impl<A: Allocator> Block<A> {
    #[inline]
    #[track_caller]
    fn new<T>(len: usize, zeroed: bool, allocator: A) -> Result<Self, ReserveError> {
        let layout = Self::layout_for::<T>(len, MIN_ALIGN, &allocator)?;
        let start = match (layout.size(), zeroed) {
            (0, _) => layout.dangling_ptr(),
            (_, true) => memory::allocate_zeroed(&allocator, layout)?,
            (_, false) => memory::allocate(&allocator, layout)?,
        };
        Ok(Self { start, layout, allocator })
    }

    #[inline]
    fn layout_for<T>(len: usize, align: usize, allocator: &A) -> Result<Layout, ReserveError> {
        Layout::array::<T>(len)
            .and_then(|layout| layout.align_to(align))
            .map_err(|_| ReserveError::too_long(allocator, len, size_of::<T>()))
    }

    /// Keeps the bytes that both sizes have. On failure nothing changes.
    #[track_caller]
    fn resize<T>(&mut self, len: usize) -> Result<(), ReserveError> {
        let (start, old, allocator) = (self.start, self.layout, &self.allocator);
        let new = Self::layout_for::<T>(len, old.align(), allocator)?;
        // SAFETY: unless it is empty, the block is live in `allocator` with the layout `old`.
        self.start = unsafe {
            match (old.size(), new.size()) {
                (from, to) if from == to => start,
                (0, _) => memory::allocate(allocator, new)?,
                (_, 0) => {
                    allocator.deallocate(start, old);
                    new.dangling_ptr()
                }
                (from, to) if from < to => memory::grow(allocator, start, old, new)?,
                _ => memory::shrink(allocator, start, old, new)?,
            }
        };
        self.layout = new;
        Ok(())
    }
}

impl<A: Allocator> Drop for Block<A> {
    #[inline]
    fn drop(&mut self) {
        if self.layout.size() != 0 {
            // SAFETY: the block is live in this allocator, with this layout.
            unsafe { self.allocator.deallocate(self.start, self.layout) };
        }
    }
}

impl<T, A: Allocator> NativeArray<T, A> {
    /// An array of `len` elements whose bytes are all zero.
    ///
    /// # Errors
    /// If the size overflows or the allocator refuses.
    #[inline]
    #[track_caller]
    pub fn try_zeroed_in(len: usize, allocator: A) -> Result<Self, ReserveError>
    where
        T: Zeroable,
    {
        Ok(Self { block: Block::new::<T>(len, true, allocator)?, len, owns: PhantomData })
    }

    /// An array of `len` elements that are still to be written.
    ///
    /// # Errors
    /// If the size overflows or the allocator refuses.
    #[inline]
    #[track_caller]
    pub fn try_uninit_in(
        len: usize,
        allocator: A,
    ) -> Result<NativeArray<MaybeUninit<T>, A>, ReserveError> {
        Ok(NativeArray { block: Block::new::<T>(len, false, allocator)?, len, owns: PhantomData })
    }

    /// The elements.
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the block is aligned, and holds `len` valid elements.
        unsafe { core::slice::from_raw_parts(self.block.start.as_ptr().cast(), self.len) }
    }

    /// The elements.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: as in `as_slice`, and the array is borrowed uniquely.
        unsafe { core::slice::from_raw_parts_mut(self.block.start.as_ptr().cast(), self.len) }
    }

    /// The allocator that holds the elements.
    pub fn allocator(&self) -> &A {
        &self.block.allocator
    }

    /// The same bytes as an array of another plain type, without copying.
    ///
    /// To reinterpret only for a while, give the array to `bytemuck::try_cast_slice`.
    ///
    /// ```
    /// use hitchless::NativeArray;
    ///
    /// let points = NativeArray::filled(4, [1.0_f32; 3]);
    /// let floats = points.reinterpret::<f32>().unwrap();
    /// let (_error, floats) = floats.reinterpret::<[f32; 5]>().unwrap_err();
    /// assert_eq!(floats, [1.0; 12]);
    /// ```
    ///
    /// # Errors
    /// Gives the array back if its bytes are not a whole number of `U`s, or if `U` needs more
    /// alignment than both 16 bytes and the type that the array was made with.
    pub fn reinterpret<U: Pod>(self) -> Result<NativeArray<U, A>, (PodCastError, Self)>
    where
        T: Pod,
    {
        if align_of::<U>() > self.block.layout.align() {
            return Err((PodCastError::TargetAlignmentGreaterAndInputNotAligned, self));
        }
        match bytemuck::try_cast_slice::<T, U>(self.as_slice()).map(<[U]>::len) {
            // SAFETY: the bytes were just viewed as that many `U`s.
            Ok(len) => Ok(unsafe { self.cast(len) }),
            Err(error) => Err((error, self)),
        }
    }

    /// The same elements, which the array will no longer drop.
    pub(super) fn into_uninit(self) -> NativeArray<MaybeUninit<T>, A> {
        let len = self.len;
        // SAFETY: every `T` is a valid `MaybeUninit<T>`.
        unsafe { self.cast(len) }
    }

    /// # Safety
    /// The block must be aligned for `U`, and hold `len` valid ones.
    #[inline]
    unsafe fn cast<U>(self, len: usize) -> NativeArray<U, A> {
        // SAFETY: the block is moved out of an array that is never dropped.
        let block = unsafe { ptr::read(&ManuallyDrop::new(self).block) };
        NativeArray { block, len, owns: PhantomData }
    }
}

impl<T, A: Allocator> NativeArray<MaybeUninit<T>, A> {
    /// Writes `element(index)` to each element in order. Values already there are not dropped.
    #[inline]
    pub fn init_with(self, mut element: impl FnMut(usize) -> T) -> NativeArray<T, A> {
        let mut filling = Filling::new(self);
        for (index, slot) in filling.slots.as_mut_slice().iter_mut().enumerate() {
            slot.write(element(index));
            filling.written += 1;
        }
        filling.into_array()
    }

    /// The array, now that it is written. [`init_with`](Self::init_with) is the safe way.
    ///
    /// # Safety
    /// Every element must hold a valid `T`.
    #[inline]
    pub unsafe fn assume_init(self) -> NativeArray<T, A> {
        let len = self.len;
        // SAFETY: the caller's contract.
        unsafe { self.cast(len) }
    }
}

impl<T, A: Allocator> Drop for NativeArray<T, A> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the elements are valid, and only the block is used after this.
        unsafe { ptr::drop_in_place(self.as_mut_slice()) };
    }
}

/// An array whose first `written` elements are valid, and are dropped if it is never finished.
pub(super) struct Filling<T, A: Allocator> {
    slots: NativeArray<MaybeUninit<T>, A>,
    written: usize,
}

impl<T, A: Allocator> Filling<T, A> {
    #[inline]
    pub(super) fn new(slots: NativeArray<MaybeUninit<T>, A>) -> Self {
        Self { slots, written: 0 }
    }

    #[inline]
    #[track_caller]
    pub(super) fn push(&mut self, value: T) -> Result<(), ReserveError> {
        if self.written == self.slots.len {
            self.grow()?;
        }
        self.slots[self.written].write(value);
        self.written += 1;
        Ok(())
    }

    #[cold]
    #[track_caller]
    fn grow(&mut self) -> Result<(), ReserveError> {
        // Doubling may pass a limit that the elements themselves do not.
        let mut more = self.written.max(4);
        loop {
            match self.resize(self.written.saturating_add(more)) {
                Err(_) if more > 1 => more /= 2,
                outcome => return outcome,
            }
        }
    }

    /// `len` must be `written` or more.
    #[track_caller]
    fn resize(&mut self, len: usize) -> Result<(), ReserveError> {
        self.slots.block.resize::<T>(len)?;
        self.slots.len = len;
        Ok(())
    }

    #[inline]
    #[track_caller]
    pub(super) fn finish(mut self) -> Result<NativeArray<T, A>, ReserveError> {
        self.resize(self.written)?;
        Ok(self.into_array())
    }

    #[inline]
    fn into_array(self) -> NativeArray<T, A> {
        let this = ManuallyDrop::new(self);
        // SAFETY: the slots are moved out of a value that is never dropped, and that many are valid.
        unsafe { ptr::read(&this.slots).cast(this.written) }
    }
}

impl<T, A: Allocator> Drop for Filling<T, A> {
    fn drop(&mut self) {
        // SAFETY: these elements are valid, and the slots will not drop them.
        unsafe { self.slots[..self.written].assume_init_drop() };
    }
}
