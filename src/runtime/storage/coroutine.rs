//! Contexts that never move, each with room for one future that borrows it.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::{Cell, UnsafeCell};
use core::marker::PhantomData;
use core::mem::{ManuallyDrop, offset_of};
use core::ops::Deref;
use core::pin::Pin;
use core::ptr::{self, NonNull};
use core::task::{Context, Poll, Waker};

use elsa::FrozenVec;

use super::growth::try_reserve_vec;
use super::{Pool, Shared};
use crate::memory::prefetch_lines;

/// How many coroutines are added at a time.
const CHUNK: usize = 256;

/// It says what a [`Slot`] holds. Each function takes a slot that has this table and is not in use.
struct VTable {
    /// Also takes the context, which must outlive the slot's use.
    poll: unsafe fn(*mut Head, NonNull<()>, &Waker) -> Poll<()>,
    free: unsafe fn(*mut Head),
}

type Head = &'static VTable;

const EMPTY: *mut Head = ptr::null_mut();
const CLAIMED: *mut Head = ptr::without_provenance_mut(1);

/// The closure is not called before the first poll, and its future then takes its place.
#[repr(C)]
union Payload<F, Fut> {
    closure: ManuallyDrop<F>,
    _future: ManuallyDrop<Fut>,
}

#[repr(C)]
struct Slot<C, F, Fut> {
    head: Head,
    payload: Payload<F, Fut>,
    context: PhantomData<C>,
}

// Both members of a `repr(C)` union lie at its start, so the payload is cast to either.
impl<'c, C: 'c, F: FnOnce(&'c C) -> Fut, Fut: Future<Output = ()>> Slot<C, F, Fut> {
    const CLOSURE: Head = &VTable { poll: Self::call, free: Self::free::<F> };
    const FUTURE: Head = &VTable { poll: Self::poll, free: Self::free::<Fut> };
    const NEITHER: Head = &VTable { poll: |_, _, _| Poll::Ready(()), free: Self::free::<()> };

    unsafe fn call(head: *mut Head, context: NonNull<()>, waker: &Waker) -> Poll<()> {
        // SAFETY: the terms of `VTable`. The head says what the payload holds, even after a panic.
        unsafe {
            let payload = &raw mut (*head.cast::<Self>()).payload;
            *head = Self::NEITHER;
            payload.cast::<Fut>().write(payload.cast::<F>().read()(context.cast::<C>().as_ref()));
            *head = Self::FUTURE;
            Self::poll(head, context, waker)
        }
    }

    #[inline(never)]
    unsafe fn poll(head: *mut Head, _: NonNull<()>, waker: &Waker) -> Poll<()> {
        // SAFETY: the terms of `VTable`, and a slot never moves.
        let future = unsafe {
            Pin::new_unchecked(&mut *(&raw mut (*head.cast::<Self>()).payload).cast::<Fut>())
        };
        future.poll(&mut Context::from_waker(waker))
    }

    /// The payload must hold a `T`.
    unsafe fn free<T>(head: *mut Head) {
        // SAFETY: the terms of `VTable`. This takes back the count that `load` gave up.
        unsafe {
            let _slot = Shared::<Self>::from_raw(head.cast());
            (&raw mut (*head.cast::<Self>()).payload).cast::<T>().drop_in_place();
        }
    }
}

/// A context `C`, and perhaps an async closure that is run on it. If it is dropped with one, that leaks.
///
/// The first cache line is all that a resume needs.
#[repr(C, align(64))]
pub(crate) struct Coroutine<C> {
    /// `EMPTY`, `CLAIMED`, or a slot that only this leads to.
    slot: Cell<*mut Head>,
    context: C,
    /// Changed only while the slot is `EMPTY`.
    waker: UnsafeCell<Waker>,
    /// The future's type names `C`, so no other may stand in for it.
    invariant: PhantomData<fn(C) -> C>,
}

impl<C> Coroutine<C> {
    fn empty(context: C) -> Self {
        let (slot, waker) = (Cell::new(EMPTY), UnsafeCell::new(Waker::noop().clone()));
        Self { slot, context, waker, invariant: PhantomData }
    }

    /// Gives an empty coroutine its closure.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn load(&self, pool: &Pool, body: impl AsyncFnOnce(&C) + 'static) {
        self.load_named(pool, move |context| body(context));
    }

    /// `'c` is a fiction: the closure takes a `&C` of any lifetime, so only its future can keep that,
    /// and the future is reached only through the context's own coroutine.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load_named<'c, F, Fut>(&self, pool: &Pool, closure: F)
    where
        C: 'c,
        F: FnOnce(&'c C) -> Fut,
        Fut: Future<Output = ()>,
    {
        let slot = Shared::new_with(pool, || Slot::<C, F, Fut> {
            head: Slot::<C, F, Fut>::CLOSURE,
            payload: Payload { closure: ManuallyDrop::new(closure) },
            context: PhantomData,
        });
        assert!(self.slot.get() == EMPTY, "a coroutine has one future at a time");
        self.slot.set(slot.into_raw().cast());
    }

    pub(crate) fn set_waker(&self, waker: Waker) {
        assert!(self.slot.get() == EMPTY, "a future keeps its waker");
        // SAFETY: only a poll borrows it, and none is under way.
        drop(unsafe { self.waker.get().replace(waker) });
    }

    /// Whether `waker` is the very one that the coroutine around `context` is polled with.
    #[inline]
    pub(crate) fn is_own(context: &C, waker: &Waker) -> bool {
        let apart = offset_of!(Self, waker) - offset_of!(Self, context);
        ptr::from_ref(context).addr().wrapping_add(apart) == ptr::from_ref(waker).addr()
    }

    /// Whether a [`Claim`] is out, as while it is being polled.
    #[inline]
    pub(crate) fn is_claimed(&self) -> bool {
        self.slot.get() == CLAIMED
    }

    #[inline]
    pub(crate) fn claim(&self) -> Claim<'_, C> {
        assert!(self.slot.get() > CLAIMED, "only a suspended coroutine is polled or dropped");
        Claim { coroutine: self, slot: self.slot.replace(CLAIMED) }
    }

    /// Drops the closure or its future.
    #[inline]
    pub(crate) fn clear(&self) {
        let mut claim = self.claim();
        let slot = core::mem::replace(&mut claim.slot, EMPTY);
        // SAFETY: the slot is ours, and this is its last use.
        unsafe { ((*slot).free)(slot) };
    }

    /// Asks for its first cache line, or else for both.
    #[inline]
    pub(crate) fn prefetch(&self, is_whole: bool) {
        prefetch_lines(self, 1 + usize::from(is_whole));
    }

    /// Asks for what a resume is likely to touch of the future.
    #[inline]
    pub(crate) fn prefetch_future(&self) {
        prefetch_lines(self.slot.get(), 2);
    }
}

/// The sole right to a coroutine's future, which it gives back when it is dropped.
pub(crate) struct Claim<'a, C> {
    coroutine: &'a Coroutine<C>,
    slot: *mut Head,
}

impl<C> Claim<'_, C> {
    /// What polls the future. It holds no reference to the claim, which can then stay in registers.
    #[inline]
    pub(crate) fn poller(&mut self) -> impl FnOnce() -> Poll<()> {
        let Self { coroutine, slot } = *self;
        // SAFETY: the slot is ours while the claim is borrowed. It was made for this context, which
        // `Coroutines` never moves.
        move || unsafe {
            ((*slot).poll)(slot, NonNull::from(&coroutine.context).cast(), &*coroutine.waker.get())
        }
    }
}

impl<C> Drop for Claim<'_, C> {
    #[inline]
    fn drop(&mut self) {
        self.coroutine.slot.set(self.slot);
    }
}

impl<C> Deref for Coroutine<C> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        &self.context
    }
}

/// The only place where a [`Coroutine`] can be. It lends nothing but shared references to them.
pub(crate) struct Coroutines<C> {
    /// One block, which can have huge pages.
    reserved: Vec<Coroutine<C>>,
    grown: FrozenVec<Box<[Coroutine<C>; CHUNK]>>,
}

impl<C> Coroutines<C> {
    pub(crate) fn new() -> Self {
        Self { reserved: Vec::new(), grown: FrozenVec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.reserved.len() + self.grown.len() * CHUNK
    }

    #[inline]
    pub(crate) fn get(&self, index: u32) -> Option<&Coroutine<C>> {
        self.find(index, Some, None)
    }

    /// Unlike `get(..).unwrap_or(..)`, it needs no test for null.
    #[inline]
    pub(crate) fn get_or<'a>(&'a self, index: u32, other: &'a Coroutine<C>) -> &'a Coroutine<C> {
        self.find(index, |found| found, other)
    }

    #[inline]
    fn find<'a, R>(&'a self, index: u32, found: impl FnOnce(&'a Coroutine<C>) -> R, other: R) -> R {
        match (index as usize).checked_sub(self.reserved.len()) {
            None => found(&self.reserved[index as usize]),
            Some(index) if index / CHUNK < self.grown.len() => {
                found(&self.grown[index / CHUNK][index % CHUNK])
            }
            Some(_) => other,
        }
    }

    /// Makes `len` empty coroutines, if there are none yet.
    pub(crate) fn try_reserve(&mut self, len: usize, make: impl Fn() -> C) -> Option<()> {
        if self.len() == 0 {
            try_reserve_vec(&mut self.reserved, len)?;
            self.reserved.resize_with(len, || Coroutine::empty(make()));
        }
        Some(())
    }

    /// Adds empty coroutines, until there are at least `len`.
    pub(crate) fn grow_to(&self, len: usize, make: impl Fn() -> C) {
        while self.len() < len {
            let chunk = Box::from_iter((0..CHUNK).map(|_| Coroutine::empty(make())));
            self.grown.push(chunk.try_into().unwrap_or_else(|_| unreachable!("it is that long")));
        }
    }

    /// Keeps those that were reserved, and at least the first `len`. Any after them must be empty.
    pub(crate) fn shrink_to(&mut self, len: usize) {
        let grown = self.grown.as_mut();
        grown.truncate(len.saturating_sub(self.reserved.len()).div_ceil(CHUNK));
        grown.shrink_to_fit();
        let unused = (len as u32..).map_while(|index| self.get(index));
        unused.for_each(|coroutine| coroutine.set_waker(Waker::noop().clone()));
    }
}

#[cfg(test)]
mod tests {
    use alloc::rc::Rc;
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    #[test]
    fn a_coroutine_cannot_be_polled_dropped_or_changed_from_inside() {
        let refuses = |call: &dyn Fn()| catch_unwind(AssertUnwindSafe(call)).is_err();
        let (pool, table) = (Rc::new(Pool::new()), Rc::new(Coroutines::new()));
        table.grow_to(1, || 7);
        let (coroutine, shared) = (table.get(0).unwrap(), (pool.clone(), table.clone()));
        coroutine.load(&pool, async move |context| {
            let (pool, table) = &shared;
            table.grow_to(9 * CHUNK, || 0);
            let this = table.get(0).unwrap();
            assert!(refuses(&|| _ = this.claim()) && refuses(&|| this.clear()));
            assert!(refuses(&|| this.load(pool, async |_| {})));
            assert!(refuses(&|| this.set_waker(Waker::noop().clone())));
            assert_eq!(*context, 7);
        });
        assert!(coroutine.claim().poller()().is_ready());
        coroutine.clear();
        assert!(refuses(&|| _ = coroutine.claim()) && refuses(&|| coroutine.clear()));
    }
}
