//! The future's side of a wait.
#![allow(unsafe_code)]

use core::pin::Pin;
use core::task::{Context, Poll};

use super::Co;
use super::wait_node::{Extra, Home, Kind, Node, Place};
use super::wait_ring::RingId;
use crate::runtime::ptr::Ptr;
use crate::time::Timer;

/// Claims a node at its first poll, and frees it when it is ready or dropped.
///
/// The borrow of the `Co` keeps it inside its coroutine, so the node outlives it.
pub(super) struct Wait<'a, W> {
    pub(super) co: &'a Co<W>,
    node: Option<Ptr<Node>>,
}

impl<'a, W> Wait<'a, W> {
    #[inline(always)]
    pub(super) fn new(co: &'a Co<W>) -> Self {
        Self { co, node: None }
    }

    #[inline(always)]
    pub(super) fn has_begun(&self) -> bool {
        self.node.is_some()
    }

    #[inline(always)]
    pub(super) fn poll_ring(
        &mut self,
        cx: &Context<'_>,
        ring: RingId,
        kind: impl FnOnce() -> Kind,
    ) -> Poll<()> {
        if self.has_begun() {
            return self.poll_outcome(cx, |_| ());
        }
        let (node, list) = (self.co.task.wait(), self.co.frame.executor.ring(ring));
        if node.place.get() == Place::Free
            && self.co.task.waker.is(cx.waker())
            && list.try_push(node)
        {
            node.kind.set(kind());
            node.place.set(Place::Ring(ring));
            self.node = Some(node);
        } else {
            self.begin_in_ring(cx, ring, kind());
        }
        Poll::Pending
    }

    /// One call for every rare case, so that a coroutine's poll saves few registers.
    #[inline(never)]
    fn begin_in_ring(&mut self, cx: &Context<'_>, ring: RingId, kind: Kind) {
        let node = self.claim(cx);
        node.kind.set(kind);
        self.co.frame.enqueue(ring, node);
    }

    /// Gives the deadline, in nanoseconds, as pauses have moved it.
    #[inline(always)]
    pub(super) fn poll_sleep(
        &mut self,
        cx: &Context<'_>,
        timer: impl FnOnce() -> Timer,
    ) -> Poll<u64> {
        if self.has_begun() {
            return self.poll_outcome(cx, |kind| match kind {
                Kind::Slept { due_nanos } => due_nanos,
                _ => unreachable!("a sleep ends only by running out"),
            });
        }
        let node = self.claim(cx);
        self.co.frame.enqueue_sleeper(timer(), node);
        Poll::Pending
    }

    /// Calls `ask` once for each step that reaches the wait, until it gives something.
    #[inline(always)]
    pub(super) fn poll_condition<T>(
        &mut self,
        cx: &Context<'_>,
        ask: impl FnOnce() -> Option<T>,
    ) -> Poll<T> {
        let Some(node) = self.node else {
            _ = self.poll_ring(cx, RingId::Fresh, || Kind::Condition { due: false });
            return Poll::Pending;
        };
        if let Kind::Condition { due: true } = node.kind.replace(Kind::Condition { due: false })
            && let Some(answer) = ask()
        {
            self.end();
            return Poll::Ready(answer);
        }
        self.co.frame.set_waker(node, cx.waker());
        Poll::Pending
    }

    /// Begins a wait on a task or an event, whose list the caller must link the node into.
    pub(super) fn begin_linked(&mut self, cx: &Context<'_>) -> Ptr<Extra> {
        let extra = self.co.frame.claim_extra(self.co.task, cx.waker());
        self.node = Some(extra.node());
        extra
    }

    /// Polls a wait that has begun. `read` sees what the node got, while the node still holds it.
    #[inline(always)]
    pub(super) fn poll_outcome<T>(
        &mut self,
        cx: &Context<'_>,
        read: impl FnOnce(Kind) -> T,
    ) -> Poll<T> {
        let node = self.node.expect("the wait has begun");
        if node.place.get() != Place::Reached {
            self.co.frame.set_waker(node, cx.waker());
            return Poll::Pending;
        }
        let outcome = read(node.kind.get());
        if node.home() == Home::Header {
            node.place.set(Place::Free);
        } else {
            self.end();
        }
        // Written last, so that the compiler can see that `drop` has nothing to do.
        self.node = None;
        Poll::Ready(outcome)
    }

    #[inline(always)]
    fn claim(&mut self, cx: &Context<'_>) -> Ptr<Node> {
        *self.node.insert(self.co.frame.claim_node(self.co.task, cx.waker()))
    }

    #[inline(always)]
    pub(super) fn end(&mut self) {
        if let Some(node) = self.node.take() {
            // SAFETY: this wait claimed the node, and has just let go of it.
            unsafe { self.co.frame.free_node(node) };
        }
    }
}

impl<W> Drop for Wait<'_, W> {
    #[inline(always)]
    fn drop(&mut self) {
        self.end();
    }
}

/// A future made of a wait and the closure that polls it. Unlike `poll_fn`, it is always inlined,
/// which lets the end of one wait and the start of the next share their loads.
pub(super) struct WaitFuture<'a, W, F> {
    wait: Wait<'a, W>,
    poll: F,
}

impl<W> Co<W> {
    #[inline(always)]
    pub(super) fn wait_by<'a, T, F>(&'a self, poll: F) -> WaitFuture<'a, W, F>
    where
        F: FnMut(&mut Wait<'a, W>, &Context<'_>) -> Poll<T>,
    {
        WaitFuture { wait: Wait::new(self), poll }
    }
}

impl<W, F> Unpin for WaitFuture<'_, W, F> {}

impl<'a, W, T, F> Future for WaitFuture<'a, W, F>
where
    F: FnMut(&mut Wait<'a, W>, &Context<'_>) -> Poll<T>,
{
    type Output = T;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        let Self { wait, poll } = self.get_mut();
        poll(wait, cx)
    }
}
