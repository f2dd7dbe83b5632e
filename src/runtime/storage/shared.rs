//! A counted pointer into the pool.

#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ops::Deref;
use core::ptr::NonNull;

use super::pool::{Pool, SLOT_ALIGN, SizeClass, Slots};
use crate::memory::prefetch_bytes;

/// What lies just before a value.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Header {
    pool: NonNull<Slots>,
    count: u32,
    class: SizeClass,
    /// The value needs more alignment than a slot has. The word before the header then holds the
    /// slot's address.
    is_shifted: bool,
}

const _: () = assert!(size_of::<Header>() == SLOT_ALIGN);

/// An `Rc` whose value lives in a [`Pool`], and never moves.
pub(crate) struct Shared<T: ?Sized>(NonNull<T>, PhantomData<T>);

/// Turns a `Shared<T>` into one of a trait object, as an `Rc` does by itself.
macro_rules! unsize {
    ($shared:expr, $erased:ty) => {{
        let shared = $shared;
        #[allow(unsafe_code)]
        // SAFETY: all that the closure can do is coerce.
        unsafe {
            shared.coerce::<$erased>(|pointer| pointer)
        }
    }};
}
pub(crate) use unsize;

impl<T> Shared<T> {
    #[inline]
    pub(crate) fn new(pool: &Pool, value: T) -> Self {
        Self::new_with(pool, || value)
    }

    /// Takes the slot first, so that the value can be written straight into it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new_with(pool: &Pool, value: impl FnOnce() -> T) -> Self {
        let is_shifted = align_of::<T>() > SLOT_ALIGN;
        let class = const {
            let slack = if align_of::<T>() > SLOT_ALIGN { align_of::<T>() } else { 0 };
            SizeClass::holding(size_of::<Header>() + slack + size_of::<T>())
        };
        let slot = pool.take(class);
        // SAFETY: the slot is ours alone, and aligned to `SLOT_ALIGN`. So a shift is from that up to
        // the slack, and leaves an aligned word before the header.
        unsafe {
            let mut header = slot.cast::<Header>();
            if is_shifted {
                header =
                    header.byte_add(align_of::<T>() - header.add(1).addr().get() % align_of::<T>());
                header.cast::<NonNull<u8>>().sub(1).write(slot);
            }
            header.write(Header { pool: NonNull::from(&**pool), count: 1, class, is_shifted });
            let place = header.add(1).cast::<T>();
            place.write(value());
            Self(place, PhantomData)
        }
    }

    /// Gives up this pointer, and keeps its count.
    #[inline]
    pub(super) fn into_raw(self) -> *mut T {
        ManuallyDrop::new(self).0.as_ptr()
    }

    /// # Safety
    /// `value` came from `into_raw`, whose count this takes over.
    #[inline]
    pub(super) unsafe fn from_raw(value: *mut T) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { NonNull::new_unchecked(value) }, PhantomData)
    }

    /// # Safety
    /// `coerce` gives its argument back, as a pointer to a `U` that is valid for as long as it can be named.
    #[inline]
    pub(crate) unsafe fn coerce<U: ?Sized>(
        self,
        coerce: impl FnOnce(NonNull<T>) -> NonNull<U>,
    ) -> Shared<U> {
        Shared(coerce(ManuallyDrop::new(self).0), PhantomData)
    }
}

impl<T: ?Sized> Shared<T> {
    #[inline]
    fn header(&self) -> *mut Header {
        self.0.cast::<Header>().as_ptr().wrapping_sub(1)
    }

    #[inline]
    fn is_unique(&self) -> bool {
        // SAFETY: our count keeps the header, to which nobody holds a reference.
        unsafe { (*self.header()).count == 1 }
    }

    #[inline]
    pub(super) fn get_mut(&mut self) -> Option<&mut T> {
        if !self.is_unique() {
            return None;
        }
        // SAFETY: ours is the only pointer, and it is borrowed uniquely.
        Some(unsafe { self.0.as_mut() })
    }

    /// Asks for the first `bytes` of the slot.
    #[inline]
    pub(crate) fn prefetch(&self, bytes: usize) {
        prefetch_bytes(self.header(), bytes);
    }
}

/// Frees a slot, even if its value's destructor panics.
struct Free(*mut Header);

impl Drop for Free {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: only `Shared::drop` makes one, with the last count. A pool lasts while a slot is taken.
        unsafe {
            let Header { pool, class, is_shifted, .. } = self.0.read();
            let header = NonNull::new_unchecked(self.0);
            let slot =
                if is_shifted { header.cast::<NonNull<u8>>().sub(1).read() } else { header.cast() };
            pool.as_ref().give_back(slot, class);
        }
    }
}

impl<T: ?Sized> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: our count keeps the value, and `get_mut` needs it to be the only one.
        unsafe { self.0.as_ref() }
    }
}

impl<T: ?Sized> Clone for Shared<T> {
    #[inline]
    fn clone(&self) -> Self {
        // SAFETY: our count keeps the header, and no other reference to it is live.
        let count = unsafe { &mut (*self.header()).count };
        *count = count.wrapping_add(1);
        if *count == 0 {
            // Forgotten clones must not wrap the count.
            std::process::abort();
        }
        Self(self.0, PhantomData)
    }
}

impl<T: ?Sized> Drop for Shared<T> {
    #[inline]
    fn drop(&mut self) {
        /// # Safety
        /// The last count on `value` has been given up.
        #[inline(never)]
        unsafe fn destroy<T: ?Sized>(value: NonNull<T>, _slot: Free) {
            // SAFETY: the caller's promise makes this the value's last use.
            unsafe { value.drop_in_place() };
        }

        // SAFETY: our count keeps the header until it is given up here.
        unsafe {
            (*self.header()).count -= 1;
            if (*self.header()).count == 0 {
                destroy(self.0, Free(self.header()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::rc::Rc;
    use core::any::Any;

    use super::*;

    #[test]
    #[cfg_attr(any(hitchless_asan, miri), ignore = "the pool is leaked on purpose")]
    fn an_over_aligned_value_is_aligned_and_may_outlive_its_pool() {
        #[repr(align(256))]
        struct Wide(#[expect(dead_code, reason = "it is only dropped")] Rc<()>);

        let (pool, witness) = (Pool::new(), Rc::new(()));
        let small = Shared::new(&pool, 7_u8);
        let wide = unsize!(Shared::new(&pool, Wide(witness.clone())), dyn Any);
        drop(pool);
        assert!(core::ptr::from_ref(wide.downcast_ref::<Wide>().unwrap()).is_aligned());
        drop(wide.clone());
        assert_eq!(Rc::strong_count(&witness), 2);
        drop(wide);
        assert_eq!((Rc::strong_count(&witness), *small), (1, 7));
    }
}
