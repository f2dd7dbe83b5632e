//! The future's side of a wait.
//!
//! Inlining is forced only in release builds. Unoptimised, each inlined local keeps stack of its own,
//! and nested starts would pay for every wait of every coroutine.

use core::pin::Pin;
use core::task::{Context, Poll, Waker, ready};

use crate::runtime::executor::{Kind, Stage, Wait};
use crate::runtime::frame::Co;
use crate::runtime::ticket::WaitSlot;
use crate::time::Timer;

/// Begins a wait at its first poll, and frees it when it is ready or dropped.
pub(super) struct WaitHandle<'a, W> {
    pub(super) co: &'a Co<W>,
    slot: WaitSlot,
}

impl<'a, W> WaitHandle<'a, W> {
    #[inline]
    pub(super) fn new(co: &'a Co<W>) -> Self {
        Self { co, slot: WaitSlot::NONE }
    }

    #[inline]
    pub(super) fn has_begun(&self) -> bool {
        self.slot != WaitSlot::NONE
    }

    /// Takes charge of a wait that the executor has just begun.
    #[inline]
    pub(super) fn begin<T>(&mut self, slot: WaitSlot, waker: &Waker) -> Poll<T> {
        self.slot = slot;
        if !self.co.is_own(waker) {
            self.co.executor().set_waker(&self.co.task, slot, waker);
        }
        Poll::Pending
    }

    /// Polls a wait for a point of the frame.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn poll_listed(&mut self, waker: &Waker, kind: impl Fn() -> Kind) -> Poll<()> {
        if self.has_begun() {
            return self.poll_outcome(waker, |_| ());
        }
        let co = self.co;
        if co.is_own(waker) && co.executor().try_begin_in_task(&co.task, kind()) {
            self.slot = WaitSlot::IN_TASK;
        } else {
            self.begin_listed(waker, kind);
        }
        Poll::Pending
    }

    /// One call for every rare case, so that a coroutine's poll saves few registers.
    #[cold]
    #[inline(never)]
    fn begin_listed(&mut self, waker: &Waker, kind: impl Fn() -> Kind) {
        _ = self.begin::<()>(self.co.executor().begin_listed(&self.co.task, None, kind()), waker);
    }

    #[inline]
    pub(super) fn poll_sleep(&mut self, waker: &Waker, timer: impl FnOnce() -> Timer) -> Poll<()> {
        if self.has_begun() {
            return self.poll_outcome(waker, |_| ());
        }
        self.begin(self.co.executor().begin_sleep(&self.co.task, timer()), waker)
    }

    /// Calls `ask` once for each step that reaches the wait, until it gives something.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn poll_condition<T>(
        &mut self,
        waker: &Waker,
        ask: impl FnOnce() -> Option<T>,
    ) -> Poll<T> {
        let (co, waiting) = (self.co, Kind::Condition { is_due: false });
        if !self.has_begun() {
            _ = self.poll_listed(waker, || waiting);
            return Poll::Pending;
        }
        let kind = co.executor().wait(&co.task, self.slot).kind.replace(waiting);
        if !matches!(kind, Kind::Condition { is_due: true }) {
            co.executor().set_waker(&co.task, self.slot, waker);
            return Poll::Pending;
        }
        // The step has taken any foreign waker, as if the wait had just begun.
        let Some(answer) = ask() else { return self.begin(self.slot, waker) };
        self.end();
        Poll::Ready(answer)
    }

    /// Polls a wait that has begun. `read` sees what it got.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn poll_outcome<T>(
        &mut self,
        waker: &Waker,
        read: impl FnOnce(&Wait) -> T,
    ) -> Poll<T> {
        let (co, slot) = (self.co, self.slot);
        let outcome = if slot == WaitSlot::IN_TASK && co.task.wait.is(Stage::Reached) {
            co.task.wait.set_stage(Stage::Free);
            read(&co.task.wait)
        } else {
            ready!(Self::poll_any_outcome(co, slot, waker, read))
        };
        // Written last, so that the compiler can see that `drop` has nothing to do.
        self.slot = WaitSlot::NONE;
        Poll::Ready(outcome)
    }

    #[cold]
    #[inline(never)]
    fn poll_any_outcome<T>(
        co: &Co<W>,
        slot: WaitSlot,
        waker: &Waker,
        read: impl FnOnce(&Wait) -> T,
    ) -> Poll<T> {
        let wait = co.executor().wait(&co.task, slot);
        if !wait.is(Stage::Reached) {
            co.executor().set_waker(&co.task, slot, waker);
            return Poll::Pending;
        }
        let outcome = read(&wait);
        co.executor().free_wait(&co.task, slot);
        Poll::Ready(outcome)
    }

    #[inline]
    fn end(&mut self) {
        if self.has_begun() {
            self.co
                .executor()
                .free_wait(&self.co.task, core::mem::replace(&mut self.slot, WaitSlot::NONE));
        }
    }
}

impl<W> Drop for WaitHandle<'_, W> {
    #[inline]
    fn drop(&mut self) {
        self.end();
    }
}

/// A future made of a wait and the closure that polls it. Unlike `poll_fn`, it is forced inline,
/// which lets the end of one wait and the start of the next share their loads.
pub(super) struct WaitFuture<'a, W, F> {
    wait: WaitHandle<'a, W>,
    poll: F,
}

impl<W> Co<W> {
    #[inline]
    pub(super) fn wait_by<'a, T, F>(&'a self, poll: F) -> WaitFuture<'a, W, F>
    where
        F: FnMut(&mut WaitHandle<'a, W>, &Waker) -> Poll<T>,
    {
        WaitFuture { wait: WaitHandle::new(self), poll }
    }
}

impl<W, F> Unpin for WaitFuture<'_, W, F> {}

impl<'a, W, T, F> Future for WaitFuture<'a, W, F>
where
    F: FnMut(&mut WaitHandle<'a, W>, &Waker) -> Poll<T>,
{
    type Output = T;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        let Self { wait, poll } = self.get_mut();
        poll(wait, cx.waker())
    }
}
