//! A type-erased closure in the pool: a timer's callback, or a coroutine's deferred cleanup.
#![allow(unsafe_code)]

use core::cell::Cell;

use super::closure_pool::{ClosurePool, SizeClass};
use super::owner::Membership;
use super::ptr::Ptr;
use super::scheduler::Label;
use super::unwind::FirstPanic;
use super::{Frame, Owner};

/// What precedes the closure in its slot.
pub(super) struct Callback<W> {
    call: unsafe fn(Ptr<Self>, &mut W, &Frame<W>),
    drop: Option<unsafe fn(Ptr<Self>)>,
    class: SizeClass,
    /// The closure is an `FnOnce`, so its timer cannot be reset from inside.
    pub(super) once: bool,
    /// The user paused this timer, whatever its owner does.
    pub(super) paused: Cell<bool>,
    pub(super) owner: Option<Owner>,
    pub(super) membership: Cell<Option<Membership>>,
    next: Cell<Option<Ptr<Self>>>,
    pub(super) label: Label,
}

impl<W> Callback<W> {
    #[inline]
    pub(super) fn repeating<F>(
        pool: &ClosurePool,
        f: F,
        owner: Option<Owner>,
        label: Label,
    ) -> Ptr<Self>
    where
        F: FnMut(&mut W, &Frame<W>) + 'static,
    {
        Self::place(pool, f, false, owner, label)
    }

    #[inline]
    pub(super) fn once<F>(pool: &ClosurePool, f: F, owner: Option<Owner>, label: Label) -> Ptr<Self>
    where
        F: FnOnce(&mut W, &Frame<W>) + 'static,
    {
        let mut f = Some(f);
        let first_call = move |world: &mut W, frame: &Frame<W>| {
            if let Some(f) = f.take() {
                f(world, frame);
            }
        };
        Self::place(pool, first_call, true, owner, label)
    }

    /// `F` may borrow only what `W` does, which outlives the runtime.
    #[inline]
    fn place<F>(
        pool: &ClosurePool,
        f: F,
        once: bool,
        owner: Option<Owner>,
        label: Label,
    ) -> Ptr<Self>
    where
        F: FnMut(&mut W, &Frame<W>),
    {
        let header = Self {
            // SAFETY: `run` calls this on its own slot, whose `F` is live and not otherwise in use.
            call: |slot, world, frame| unsafe { (*slot.payload::<F>())(world, frame) },
            // SAFETY: `destroy` calls this once, on its own slot.
            drop: core::mem::needs_drop::<F>()
                .then_some(|slot| unsafe { slot.payload::<F>().drop_in_place() }),
            class: const { SizeClass::of::<Self, F>() },
            once,
            paused: Cell::new(false),
            owner,
            membership: Cell::new(None),
            next: Cell::new(None),
            label,
        };
        pool.place(|_| header, f)
    }

    /// # Safety
    /// The callback is not running already, and is not destroyed before this returns.
    #[inline]
    pub(super) unsafe fn run(this: Ptr<Self>, world: &mut W, frame: &Frame<W>) {
        // SAFETY: the caller's promise makes the closure ours alone.
        unsafe { (this.call)(this, world, frame) }
    }

    /// # Safety
    /// The callback is in `pool` and not running, and no copy of `this` is used again.
    #[inline]
    pub(super) unsafe fn destroy(this: Ptr<Self>, pool: &ClosurePool, panic: &mut FirstPanic) {
        if let Some(drop) = this.drop {
            // SAFETY: the caller's promise makes this the closure's last use.
            panic.catch(|| unsafe { drop(this) });
        }
        // SAFETY: the caller's promise; the class is the one that `place` used.
        unsafe { pool.free(this, this.class) };
    }
}

/// Callbacks in first-in, first-out order, linked through their headers. Each is in at most one.
pub(super) struct CallbackQueue<W> {
    first: Cell<Option<Ptr<Callback<W>>>>,
    last: Cell<Option<Ptr<Callback<W>>>>,
}

impl<W> CallbackQueue<W> {
    pub(super) const fn new() -> Self {
        Self { first: Cell::new(None), last: Cell::new(None) }
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.first.get().is_none()
    }

    pub(super) fn push(&self, callback: Ptr<Callback<W>>) {
        match self.last.replace(Some(callback)) {
            Some(last) => last.next.set(Some(callback)),
            None => self.first.set(Some(callback)),
        }
    }

    /// Empties the queue. The iterator has done with each callback before it yields it.
    pub(super) fn take(&self) -> impl Iterator<Item = Ptr<Callback<W>>> + use<W> {
        self.last.set(None);
        let mut next = self.first.take();
        core::iter::from_fn(move || next.inspect(|callback| next = callback.next.take()))
    }
}
