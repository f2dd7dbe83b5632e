//! Memory from the heap, which the allocators divide into blocks.
#![allow(unsafe_code)]

use alloc::alloc::{alloc, dealloc};
use core::alloc::Layout;
use core::ptr::NonNull;

use super::budget::FREE_ALIGN;
use super::unpoison;

/// An owned, uninitialised piece of the heap, aligned to [`FREE_ALIGN`].
pub(super) struct Region {
    start: NonNull<u8>,
    layout: Layout,
}

impl Region {
    /// `None` if `size` is zero or too large, or the heap refuses it.
    pub(super) fn new(size: usize) -> Option<Self> {
        let layout = Layout::from_size_align(size, FREE_ALIGN).ok().filter(|_| size != 0)?;
        // SAFETY: the size is not zero.
        NonNull::new(unsafe { alloc(layout) }).map(|start| Self { start, layout })
    }

    #[inline]
    pub(super) fn start(&self) -> NonNull<u8> {
        self.start
    }

    #[inline]
    pub(super) fn size(&self) -> usize {
        self.layout.size()
    }

    /// The address of `pointer`, with the right to reach all of this region. A pointer that a
    /// caller hands back may have been narrowed to the value in its block.
    #[inline]
    pub(super) fn adopt(&self, pointer: NonNull<u8>) -> NonNull<u8> {
        debug_assert!(self.contains(pointer), "the block is not from this allocator");
        self.start.with_addr(pointer.addr())
    }

    #[inline]
    pub(super) fn contains(&self, pointer: NonNull<u8>) -> bool {
        pointer.addr().get().wrapping_sub(self.start.addr().get()) < self.size()
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        unpoison(self.start.as_ptr(), self.size());
        // SAFETY: `new` allocated it with this layout.
        unsafe { dealloc(self.start.as_ptr(), self.layout) };
    }
}
