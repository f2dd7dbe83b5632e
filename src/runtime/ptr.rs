//! The pointer to a slot of the closure pool.
#![allow(unsafe_code)]

use core::ops::Deref;
use core::ptr::NonNull;

/// A pointer to a live `T`, derived from its slot's base.
///
/// Reading through it is safe, because whoever frees the slot promises that no copy is used again.
pub(super) struct Ptr<T>(NonNull<T>);

impl<T> Ptr<T> {
    /// # Safety
    /// `pointer` points at a valid `T` for as long as any copy is read through.
    #[inline(always)]
    pub(super) unsafe fn new(pointer: NonNull<T>) -> Self {
        Self(pointer)
    }

    /// # Safety
    /// A valid `U` starts at the same address.
    #[inline(always)]
    pub(super) unsafe fn cast<U>(self) -> Ptr<U> {
        Ptr(self.0.cast())
    }

    #[inline(always)]
    pub(super) fn raw(self) -> NonNull<T> {
        self.0
    }
}

impl<T> Deref for Ptr<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the promise of `new` and of `ClosurePool::free`. Nobody makes a `&mut T`.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> PartialEq for Ptr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
