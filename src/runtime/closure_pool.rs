//! The memory of closures and futures: slots in size classes, carved from regions that never move.
#![allow(unsafe_code)]

use alloc::alloc::{alloc, dealloc, handle_alloc_error};
use alloc::vec::Vec;
use core::alloc::Layout;
use core::cell::{Cell, RefCell};
use core::ptr::NonNull;

use super::ptr::Ptr;
use crate::memory::{poison, touch_pages, unpoison};

const SLOT_ALIGN: usize = 16;
const LARGEST_SMALL_SLOT: usize = 256;
const SMALL_CLASSES: usize = LARGEST_SMALL_SLOT / SLOT_ALIGN;
const FIRST_REGION: usize = 4 << 10;
const LARGEST_REGION: usize = 1 << 20;

impl<T> Ptr<T> {
    /// Where the `P` lies, if the slot has the class [`SizeClass::of::<T, P>`].
    #[inline(always)]
    pub(super) fn payload<P>(self) -> *mut P {
        let after_header = self.raw().as_ptr().cast::<u8>().wrapping_add(payload_offset::<T, P>());
        if align_of::<P>() <= SLOT_ALIGN {
            return after_header.cast();
        }
        after_header.map_addr(|address| address.next_multiple_of(align_of::<P>())).cast()
    }
}

const fn payload_offset<H, P>() -> usize {
    let align = if align_of::<P>() < SLOT_ALIGN { align_of::<P>() } else { SLOT_ALIGN };
    size_of::<H>().next_multiple_of(align)
}

/// Steps of 16 bytes up to 256, then four steps to each doubling.
#[derive(Clone, Copy)]
pub(super) struct SizeClass(u8);

impl SizeClass {
    /// The class for a header `H` and a payload `P`. An over-aligned payload gets room to slide.
    pub(super) const fn of<H, P>() -> Self {
        assert!(size_of::<H>() > 0 && align_of::<H>() <= SLOT_ALIGN);
        let slack = align_of::<P>().saturating_sub(SLOT_ALIGN);
        Self::holding(payload_offset::<H, P>() + slack + size_of::<P>())
    }

    const fn holding(bytes: usize) -> Self {
        let last_byte = bytes - 1;
        if bytes <= LARGEST_SMALL_SLOT {
            return Self((last_byte / SLOT_ALIGN) as u8);
        }
        let doublings = (last_byte.ilog2() - LARGEST_SMALL_SLOT.ilog2()) as usize;
        let quarter = (last_byte >> (last_byte.ilog2() - 2)) - 4;
        Self((SMALL_CLASSES + 4 * doublings + quarter) as u8)
    }

    const fn bytes(self) -> usize {
        match (self.0 as usize).checked_sub(SMALL_CLASSES) {
            None => (self.0 as usize + 1) * SLOT_ALIGN,
            Some(step) => ((step % 4 + 5) * (LARGEST_SMALL_SLOT / 4)) << (step / 4),
        }
    }
}

/// The first word of a free slot.
type NextFree = Option<NonNull<u8>>;

/// Slots are carved one at a time, so reserved bytes serve any mix of classes.
pub(super) struct ClosurePool {
    free: [Cell<NextFree>; 256],
    uncarved: Cell<NonNull<u8>>,
    uncarved_bytes: Cell<usize>,
    carved_bytes: Cell<usize>,
    regions: RefCell<Vec<(NonNull<u8>, Layout)>>,
}

impl ClosurePool {
    pub(super) fn new() -> Self {
        Self {
            free: [const { Cell::new(None) }; 256],
            uncarved: Cell::new(NonNull::dangling()),
            uncarved_bytes: Cell::new(0),
            carved_bytes: Cell::new(0),
            regions: RefCell::new(Vec::new()),
        }
    }

    /// The reservation under which nothing so far would have grown the pool.
    pub(super) fn peak_bytes(&self) -> usize {
        self.carved_bytes.get()
    }

    pub(super) fn try_reserve(&self, bytes: usize) -> Option<()> {
        if bytes > self.uncarved_bytes.get() {
            let layout = Layout::from_size_align(bytes, SLOT_ALIGN).ok()?;
            self.add_region(layout, true)?;
        }
        Some(())
    }

    /// Moves a header and its payload into a slot. The pool never drops either.
    #[inline(always)]
    pub(super) fn place<H, P>(&self, header: impl FnOnce(NonNull<H>) -> H, payload: P) -> Ptr<H> {
        let slot = self.take(const { SizeClass::of::<H, P>() }).cast::<H>();
        // SAFETY: the slot is ours alone, and its class has aligned room for both. It stays valid
        // until `free`, whose caller gives up every copy.
        unsafe {
            slot.write(header(slot));
            let slot = Ptr::new(slot);
            slot.payload::<P>().write(payload);
            slot
        }
    }

    /// # Safety
    /// `slot` came from this pool's `place`, with this class, and no copy of it is used again.
    #[inline]
    pub(super) unsafe fn free<H>(&self, slot: Ptr<H>, class: SizeClass) {
        let slot = slot.raw().cast::<u8>();
        let next = self.free[class.0 as usize].replace(Some(slot));
        // SAFETY: every slot has aligned room for a pointer, and this one is ours again.
        unsafe { slot.cast::<NextFree>().write(next) };
        poison(slot.as_ptr(), class.bytes());
    }

    #[inline(always)]
    fn take(&self, class: SizeClass) -> NonNull<u8> {
        let list = &self.free[class.0 as usize];
        let Some(slot) = list.get() else { return self.carve(class.bytes()) };
        unpoison(slot.as_ptr(), class.bytes());
        // SAFETY: `free` wrote the link when it put the slot on this list.
        list.set(unsafe { slot.cast::<NextFree>().read() });
        slot
    }

    #[cold]
    fn carve(&self, bytes: usize) -> NonNull<u8> {
        if bytes > self.uncarved_bytes.get() {
            let size = self.carved_bytes.get().clamp(FIRST_REGION, LARGEST_REGION).max(bytes);
            let layout =
                Layout::from_size_align(size, SLOT_ALIGN).expect("a closure fits in memory");
            self.add_region(layout, false).unwrap_or_else(|| handle_alloc_error(layout));
        }
        let slot = self.uncarved.get();
        // SAFETY: the region has at least `bytes` left.
        self.uncarved.set(unsafe { slot.add(bytes) });
        self.uncarved_bytes.update(|left| left - bytes);
        self.carved_bytes.update(|carved| carved + bytes);
        unpoison(slot.as_ptr(), bytes);
        slot
    }

    fn add_region(&self, layout: Layout, touch: bool) -> Option<()> {
        // SAFETY: both callers ask for more than `uncarved_bytes`, so for more than nothing.
        let region = NonNull::new(unsafe { alloc(layout) })?;
        if touch {
            // SAFETY: the region is new, and this long.
            unsafe { touch_pages(region, layout.size()) };
        }
        poison(region.as_ptr(), layout.size());
        self.regions.borrow_mut().push((region, layout));
        self.uncarved.set(region);
        self.uncarved_bytes.set(layout.size());
        Some(())
    }
}

impl Drop for ClosurePool {
    fn drop(&mut self) {
        for &(region, layout) in self.regions.get_mut().iter() {
            unpoison(region.as_ptr(), layout.size());
            // SAFETY: `add_region` allocated it with this layout.
            unsafe { dealloc(region.as_ptr(), layout) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_holds_its_size_and_wastes_under_a_quarter() {
        let huge =
            (12..usize::BITS - 2).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]);
        for bytes in (1..5000).chain(huge) {
            let held = SizeClass::holding(bytes).bytes();
            assert!(
                bytes <= held && held - bytes < (bytes / 4).max(SLOT_ALIGN),
                "{bytes} in {held}"
            );
            assert_eq!(held % SLOT_ALIGN, 0);
        }
    }
}
