//! One interface over every contender's allocate and free.

use std::alloc::{GlobalAlloc, Layout};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use hitchless::allocator_api2::alloc::Allocator;

pub trait Heap {
    fn take(&mut self, layout: Layout) -> NonNull<u8>;

    /// # Safety
    /// `block` must be live, and come from `take` with this layout.
    unsafe fn give_back(&mut self, block: NonNull<u8>, layout: Layout);
}

/// One of ours.
pub struct Ours<A>(pub A);

impl<A: Allocator> Heap for Ours<A> {
    #[inline]
    fn take(&mut self, layout: Layout) -> NonNull<u8> {
        self.0.allocate(layout).unwrap().cast()
    }

    #[inline]
    unsafe fn give_back(&mut self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { self.0.deallocate(block, layout) }
    }
}

/// A global allocator, called directly.
pub struct Malloc<G>(pub G);

impl<G: GlobalAlloc> Heap for Malloc<G> {
    #[inline]
    fn take(&mut self, layout: Layout) -> NonNull<u8> {
        // SAFETY: no case asks for zero bytes.
        NonNull::new(unsafe { self.0.alloc(layout) }).unwrap()
    }

    #[inline]
    unsafe fn give_back(&mut self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { self.0.dealloc(block.as_ptr(), layout) }
    }
}

/// `rlsf` with no lock, statistics or growth.
pub struct BareTlsf<'a>(Box<rlsf::Tlsf<'a, u32, u32, 28, 32>>);

impl<'a> BareTlsf<'a> {
    pub fn new(region: &'a mut [MaybeUninit<u8>]) -> Self {
        let mut tlsf = Self(Box::default());
        tlsf.0.insert_free_block(region);
        tlsf
    }
}

impl Heap for BareTlsf<'_> {
    #[inline]
    fn take(&mut self, layout: Layout) -> NonNull<u8> {
        self.0.allocate(layout).unwrap()
    }

    #[inline]
    unsafe fn give_back(&mut self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { self.0.deallocate(block, layout.align()) }
    }
}
