//! Two-level segregated fit over owned regions, with every request rounded up to its size class.
//!
//! `rlsf` looks for a block only in classes where every member is large enough. Without the
//! rounding, the hole that a block leaves would not be found by the next request of the same size,
//! and a steady load could make the allocator grow.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::alloc::Layout;
use core::ptr::NonNull;

use rlsf::GRANULARITY;

use crate::memory::region::Region;
use crate::memory::{poison, prefetch, touch_pages, unpoison};

/// The alignment of every slot, and the size of the header that `rlsf` puts before it.
pub(super) const SLOT_ALIGN: usize = GRANULARITY / 2;

/// Enough doublings to cover the address space.
const DOUBLINGS: usize = if usize::BITS == 64 { 43 } else { 28 };
const CLASSES_PER_DOUBLING: usize = 32;

type FreeLists = rlsf::Tlsf<'static, u64, u32, DOUBLINGS, CLASSES_PER_DOUBLING>;

pub(super) struct Tlsf {
    /// Made with the first region, so that an unused allocator is small.
    free: Option<Box<FreeLists>>,
    regions: Vec<Region>,
    /// `rlsf` writes headers anywhere in free memory, so a freed slot can stay poisoned only until
    /// the next call.
    poisoned: (*const u8, usize),
}

/// The bytes in a slot of the smallest class that holds `size`, or more than `isize::MAX`.
#[inline]
fn class_size(size: usize) -> usize {
    let total = size.min(isize::MAX as usize) + SLOT_ALIGN;
    let step = ((1 << total.ilog2()) / CLASSES_PER_DOUBLING).max(GRANULARITY);
    ((total + step - 1) & !(step - 1)) - SLOT_ALIGN
}

#[inline]
fn class_of(size: usize) -> Option<Layout> {
    Layout::from_size_align(class_size(size), SLOT_ALIGN).ok()
}

impl Tlsf {
    pub(super) const fn new() -> Self {
        Self { free: None, regions: Vec::new(), poisoned: (core::ptr::null(), 0) }
    }

    /// A region that has room for one slot of `size` bytes.
    pub(super) fn region_for(size: usize, touch: bool) -> Option<Region> {
        // `rlsf` closes a region with a sentinel.
        let region = Region::new(class_of(size)?.size() + SLOT_ALIGN + GRANULARITY)?;
        if touch {
            // SAFETY: the region is new.
            unsafe { touch_pages(region.start(), region.size()) };
        }
        Some(region)
    }

    pub(super) fn add_region(&mut self, region: Region) -> Option<()> {
        self.regions.try_reserve(1).ok()?;
        self.free.get_or_insert_default();
        let free = self.free_lists()?;
        let bytes = NonNull::slice_from_raw_parts(region.start(), region.size());
        // SAFETY: the region is ours alone, and lives as long as the free lists.
        unsafe { free.insert_free_block_ptr(bytes) };
        self.regions.push(region);
        Some(())
    }

    /// Touches the slot that a request for `size` bytes would get, if there is one.
    pub(super) fn touch(&mut self, size: usize) -> Option<()> {
        let slot = self.allocate(size)?;
        // SAFETY: the slot is ours, that long, and holds nothing.
        unsafe {
            touch_pages(slot, size);
            self.deallocate(slot, size);
        }
        Some(())
    }

    #[inline]
    pub(super) fn allocate(&mut self, size: usize) -> Option<NonNull<u8>> {
        self.free_lists()?.allocate(class_of(size)?)
    }

    /// Whether `resize` would leave the slot where it is, which `rlsf` has no call to ask. A wrong
    /// answer costs only time.
    ///
    /// # Safety
    /// `slot` must be a live slot, last sized for `old` bytes, and `new` must be no less.
    pub(super) unsafe fn grows_in_place(&self, slot: NonNull<u8>, old: usize, new: usize) -> bool {
        const USED: usize = 1;
        let (old, new) = (class_size(old), class_size(new));
        // SAFETY: a header follows every slot, if only the sentinel's, and starts with a size.
        let next = unsafe { slot.add(old).cast::<usize>().read() };
        new == old || (next & USED == 0 && next >= new - old)
    }

    /// Resizes a slot, in place if it can. On failure the slot is as it was.
    ///
    /// # Safety
    /// `slot` must be a live slot of `self`.
    pub(super) unsafe fn resize(&mut self, slot: NonNull<u8>, size: usize) -> Option<NonNull<u8>> {
        // SAFETY: the caller's contract, and all slots have one alignment.
        unsafe { self.free_lists()?.reallocate(slot, class_of(size)?) }
    }

    /// # Safety
    /// `slot` must be a live slot of `self`, at least `size` bytes long.
    #[inline]
    pub(super) unsafe fn deallocate(&mut self, slot: NonNull<u8>, size: usize) {
        // `rlsf` learns where the next slot starts from this one's header. We know already, so the
        // two cache misses can overlap.
        prefetch(slot.as_ptr().wrapping_sub(SLOT_ALIGN));
        prefetch(slot.as_ptr().wrapping_add(class_size(size)));
        // SAFETY: the caller's contract. There is a slot, so there are free lists.
        unsafe { self.free_lists().unwrap_unchecked().deallocate(slot, SLOT_ALIGN) };
        if cfg!(hitchless_asan) {
            self.poisoned = (slot.as_ptr(), size);
            poison(slot.as_ptr(), size);
        }
    }

    #[inline]
    fn free_lists(&mut self) -> Option<&mut FreeLists> {
        if cfg!(hitchless_asan) {
            unpoison(self.poisoned.0, core::mem::take(&mut self.poisoned.1));
        }
        self.free.as_deref_mut()
    }
}
