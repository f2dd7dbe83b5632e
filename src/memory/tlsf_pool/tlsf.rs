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

use super::held_run::HeldRun;
use super::slot_header::{Header, SLOT_ALIGN};
use crate::memory::region::Region;
use crate::memory::{poison, prefetch, retouch_pages, touch_pages, unpoison};

/// Enough doublings to cover the address space.
const DOUBLINGS: usize = if usize::BITS == 64 { 43 } else { 28 };
const CLASSES_PER_DOUBLING: usize = 32;

/// Below this many bytes, the classes are `GRANULARITY` apart.
const EVEN_CLASSES_END: usize = 2 * CLASSES_PER_DOUBLING * GRANULARITY;

/// Holding a run costs about two calls of `rlsf`, so it waits for this many allocations in a row.
const BURST: usize = 8;

type FreeLists = rlsf::Tlsf<'static, u64, u32, DOUBLINGS, CLASSES_PER_DOUBLING>;

pub(super) struct Tlsf {
    /// Made with the first region, so that an unused allocator is small.
    free: Option<Box<FreeLists>>,
    /// In order of address, each with the bytes that the budget was charged for it.
    regions: Vec<(Region, usize)>,
    run: HeldRun,
    /// How many slots `rlsf` has given since any but the `newest` of them was freed.
    streak: usize,
    newest: Header,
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
        Self {
            free: None,
            regions: Vec::new(),
            run: HeldRun::EMPTY,
            streak: 0,
            newest: Header::NONE,
            poisoned: (core::ptr::null(), 0),
        }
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

    pub(super) fn add_region(&mut self, region: Region, charged: usize) -> Option<()> {
        self.regions.try_reserve(1).ok()?;
        self.free.get_or_insert_default();
        let free = self.free_lists()?;
        let bytes = NonNull::slice_from_raw_parts(region.start(), region.size());
        // SAFETY: the region is ours alone, and lives as long as the free lists.
        unsafe { free.insert_free_block_ptr(bytes) };
        let place = self.regions.partition_point(|(other, _)| other.start() < region.start());
        self.regions.insert(place, (region, charged));
        Some(())
    }

    /// Takes out the largest region that holds no slot and was charged at most `most` bytes.
    #[cfg(feature = "std")]
    pub(super) fn take_free_region(&mut self, most: usize) -> Option<(Region, usize)> {
        self.free_lists()?;
        let is_free = |region: &Region| {
            // SAFETY: a region starts with a header, and no run is held.
            unsafe { Header::first_in(region).free_extent() == region.size() - GRANULARITY }
        };
        let (index, (region, _)) = (self.regions.iter().enumerate())
            .filter(|(_, (region, charged))| *charged <= most && is_free(region))
            .max_by_key(|(_, (_, charged))| *charged)?;
        // SAFETY: as above.
        let wanted = unsafe { Header::first_in(region).slot() };
        let class = class_of(region.size() - GRANULARITY - SLOT_ALIGN)?;

        // `rlsf` cannot forget a region, but never looks into one that is a single used slot. Other
        // free slots of that class may come first. They are chained, and then freed again.
        let free = self.free_lists()?;
        let mut others: Option<NonNull<u8>> = None;
        let mut found = free.allocate(class);
        while let Some(other) = found.filter(|&slot| slot != wanted) {
            // SAFETY: the slot is ours, and has room for an aligned word.
            unsafe { other.cast().write(others.replace(other)) };
            found = free.allocate(class);
        }
        while let Some(other) = others {
            // SAFETY: the slot is ours, and the loop above wrote the link.
            unsafe {
                others = other.cast().read();
                free.deallocate(other, SLOT_ALIGN);
            }
        }
        found.map(|_| self.regions.remove(index))
    }

    /// `block` with the provenance of its region.
    ///
    /// # Safety
    /// `block` must point into a slot of `self`.
    #[inline]
    pub(super) unsafe fn adopt(&self, block: NonNull<u8>) -> NonNull<u8> {
        let (region, _) = match &self.regions[..] {
            [only] => only,
            // SAFETY: one region holds the block, and so starts before it.
            all => unsafe {
                all.get_unchecked(all.partition_point(|(region, _)| region.start() < block) - 1)
            },
        };
        region.adopt(block)
    }

    /// Touches up to `len` bytes from `start` on, in the slot that a request for `size` bytes would
    /// get, if there is one.
    pub(super) fn touch(&mut self, size: usize, start: usize, len: usize) -> Option<()> {
        assert!(start <= size);
        let free = self.free_lists()?;
        let slot = free.allocate(class_of(size)?)?;
        // SAFETY: the slot is ours, `size` long, and holds nothing.
        unsafe {
            retouch_pages(slot.add(start), len.min(size - start));
            free.deallocate(slot, SLOT_ALIGN);
        }
        Some(())
    }

    /// The quick way to allocate, which works during a burst.
    #[inline]
    pub(super) fn cut(&mut self, size: usize) -> Option<NonNull<u8>> {
        if !self.run.is_cutting() {
            return None;
        }
        self.end_poisoning();
        let extent = if size < EVEN_CLASSES_END - SLOT_ALIGN {
            (size + SLOT_ALIGN + GRANULARITY - 1) & !(GRANULARITY - 1)
        } else {
            class_size(size) + SLOT_ALIGN
        };
        // SAFETY: the run is cutting, and every class is a multiple of the granularity.
        unsafe { self.run.cut(extent).map(|header| header.slot()) }
    }

    #[inline]
    pub(super) fn allocate(&mut self, size: usize) -> Option<NonNull<u8>> {
        let slot = self.free_lists()?.allocate(class_of(size)?)?;
        // SAFETY: the slot is live.
        self.newest = unsafe { Header::of(slot) };
        self.streak = self.streak.saturating_add(1);
        if self.streak >= BURST {
            // SAFETY: the slot is new, and no run is held.
            unsafe { self.start_cutting(self.newest) };
        }
        Some(slot)
    }

    /// Holds the free space after a slot, if it is enough for a burst of its like.
    ///
    /// # Safety
    /// `header` must head a used slot that holds nothing yet, and no run be held.
    #[inline(never)]
    unsafe fn start_cutting(&mut self, header: Header) {
        // SAFETY: the caller's contract. The slot grows over its free neighbour and so stays where
        // it is. Then it is cut from the run again, at its old size.
        unsafe {
            let (extent, rest) = (header.distance_to(header.next()), header.next().free_extent());
            if rest / BURST >= extent
                && let Ok(whole) = Layout::from_size_align(extent + rest - SLOT_ALIGN, SLOT_ALIGN)
                && let Some(free) = &mut self.free
                && free.reallocate(header.slot(), whole).is_some()
            {
                self.run = HeldRun::cutting(header, extent);
                self.run.cut(extent);
            }
        }
    }

    /// Whether `resize` would leave the slot where it is, which `rlsf` has no call to ask. A wrong
    /// answer costs only time.
    ///
    /// # Safety
    /// `slot` must be a live slot, last sized for `old` bytes, and `new` must be no less.
    pub(super) unsafe fn grows_in_place(
        &mut self,
        slot: NonNull<u8>,
        old: usize,
        new: usize,
    ) -> bool {
        self.free_lists();
        // SAFETY: a header follows every slot, if only the sentinel's, and no run is held.
        unsafe { Header::of(slot).next().free_extent() >= class_size(new) - class_size(old) }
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
    /// `slot` must be a live slot of `self`, last sized for `size` bytes.
    #[inline]
    pub(super) unsafe fn deallocate(&mut self, slot: NonNull<u8>, size: usize) {
        // SAFETY: the caller's contract.
        unsafe {
            if !self.run.absorb(Header::of(slot)) {
                self.start_gathering(slot, size);
            }
        }
        if cfg!(hitchless_asan) {
            self.end_poisoning();
            self.poisoned = (slot.as_ptr(), size);
            poison(slot.as_ptr(), size);
        }
    }

    /// # Safety
    /// As for [`deallocate`](Self::deallocate).
    #[inline(never)]
    unsafe fn start_gathering(&mut self, slot: NonNull<u8>, size: usize) {
        // `rlsf` learns where the next slot starts from this one's header. We know already, so the
        // two cache misses can overlap.
        prefetch(slot.as_ptr().wrapping_add(class_size(size)));
        self.free_lists();
        // SAFETY: the caller's contract.
        let header = unsafe { Header::of(slot) };
        if header != self.newest {
            self.streak = 0;
        }
        // SAFETY: the slot is live, and its user has given it up.
        self.run = unsafe { HeldRun::gathering(header) };
    }

    /// The lists, with the held run given back to them.
    #[inline]
    fn free_lists(&mut self) -> Option<&mut FreeLists> {
        self.end_poisoning();
        let free = self.free.as_deref_mut()?;
        if let Some(header) = self.run.take() {
            // SAFETY: the run has become one used slot, which nobody uses.
            unsafe { free.deallocate(header.slot(), SLOT_ALIGN) };
        }
        Some(free)
    }

    #[inline]
    fn end_poisoning(&mut self) {
        if cfg!(hitchless_asan) {
            unpoison(self.poisoned.0, core::mem::take(&mut self.poisoned.1));
        }
    }
}
