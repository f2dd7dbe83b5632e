//! The header that `rlsf` puts before each slot, used or free. It has no calls for these fields, so
//! the version of `rlsf` is exact.
#![allow(unsafe_code)]

use core::ptr::NonNull;

use rlsf::GRANULARITY;

use crate::memory::prefetch;

/// The alignment of every slot, and the size of its header.
pub(super) const SLOT_ALIGN: usize = GRANULARITY / 2;

const USED: usize = 1;

#[repr(C)]
struct Fields {
    /// The distance to the next header, with flags in the bits below `GRANULARITY`.
    extent: usize,
    previous: Option<Header>,
}

const _: () = assert!(size_of::<Fields>() == SLOT_ALIGN);

/// Points to a header, with its region's provenance. A region ends with a used one, the sentinel.
///
/// Each unsafe method needs the header, and any that it leads to, to be inside a live region.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(transparent)]
pub(super) struct Header(NonNull<Fields>);

impl Header {
    /// Equal to no header of any region.
    pub(super) const NONE: Self = Self(NonNull::dangling());

    #[cfg(feature = "std")]
    pub(super) fn first_in(region: &crate::memory::region::Region) -> Self {
        Self(region.start().cast())
    }

    #[inline]
    pub(super) unsafe fn of(slot: NonNull<u8>) -> Self {
        // SAFETY: the caller's contract.
        Self(unsafe { slot.cast().sub(1) })
    }

    #[inline]
    pub(super) unsafe fn slot(self) -> NonNull<u8> {
        // SAFETY: the caller's contract.
        unsafe { self.0.add(1).cast() }
    }

    #[inline]
    pub(super) unsafe fn after(self, extent: usize) -> Self {
        // SAFETY: the caller's contract.
        Self(unsafe { self.0.byte_add(extent) })
    }

    #[inline]
    pub(super) fn distance_to(self, later: Self) -> usize {
        later.0.addr().get() - self.0.addr().get()
    }

    /// Asks for memory that a burst will reach soon. Taking the lock waits for every earlier store,
    /// so misses would not overlap otherwise.
    #[inline]
    pub(super) fn prefetch_ahead(self) {
        for distance in [1024, 1088] {
            prefetch(self.0.as_ptr().wrapping_byte_add(distance));
        }
    }

    /// The header after this one, which must be that of a used slot.
    #[inline]
    pub(super) unsafe fn next(self) -> Self {
        // SAFETY: the caller's contract.
        unsafe { self.after((*self.0.as_ptr()).extent - USED) }
    }

    /// The bytes that this header and its slot take if they are free, or else zero.
    #[inline]
    pub(super) unsafe fn free_extent(self) -> usize {
        // SAFETY: the caller's contract.
        let extent = unsafe { (*self.0.as_ptr()).extent };
        if extent & USED == 0 { extent } else { 0 }
    }

    /// Makes this a used slot that reaches to `next`.
    #[inline]
    pub(super) unsafe fn set_next(self, next: Self) {
        // SAFETY: the caller's contract.
        unsafe { (*self.0.as_ptr()).extent = self.distance_to(next) | USED };
    }

    #[inline]
    pub(super) unsafe fn set_previous(self, previous: Self) {
        // SAFETY: the caller's contract.
        unsafe { (*self.0.as_ptr()).previous = Some(previous) };
    }
}
