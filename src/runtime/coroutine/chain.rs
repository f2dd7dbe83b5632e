//! Keeps control from passing on for ever with no frame between.
//!
//! A *link* is a wait that is ready at once, or a wake through `finished`. A released waiter goes
//! on from the count of whoever released it, so that many waiters on one coroutine are many short
//! chains. A coroutine that is started goes on from its starter's count, but adds nothing to it.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::panic::Location;

use super::Co;
use super::task::{Status, Task};
use super::wait_node::{Extra, Place};
use super::wait_ring::RingId;
use crate::runtime::fault::Offender;
use crate::runtime::owed::Owed;
use crate::runtime::ptr::Ptr;
use crate::runtime::unwind::FirstPanic;
use crate::runtime::{FaultKind, Frame};
use crate::watch::allow_allocations;

/// Without a limit, what is left of a chain this long waits for the next frame.
const HOLD_AFTER: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Chain {
    /// The length of the running poll's chain.
    pub(super) links: Cell<usize>,
    warned_of: RefCell<Vec<&'static Location<'static>>>,
}

impl<W> Co<W> {
    /// Counts a wait that is ready at once. On `false` it must wait for the next frame instead.
    #[inline]
    pub(super) fn may_go_on(&self) -> bool {
        let (frame, links) = (&*self.frame, &self.frame.executor.chain.links);
        links.update(|links| links.saturating_add(1));
        frame.owed.set(Owed::FOLLOW_UP, true);
        let is_short = links.get() <= frame.limits.chain_length.unwrap_or(HOLD_AFTER);
        if !is_short {
            frame.break_chain(self.task);
        }
        is_short
    }
}

impl<W> Frame<W> {
    /// Takes up the chain of a waiter that is on no list, and says whether it may run now.
    ///
    /// `wakes` counts those of all branches, since a relay that forks never gets far along one.
    #[inline]
    pub(super) fn may_wake(&self, waiter: Ptr<Extra>, wakes: usize) -> bool {
        let (task, limit) = (waiter.node().task(), self.limits.chain_length);
        self.executor.chain.links.set(waiter.chain.get());
        if task.status.get() != Status::IDLE {
            return true;
        }
        if limit.is_some_and(|limit| waiter.chain.get() > limit) {
            waiter.node().place.set(Place::Parked);
            self.break_chain(task);
        } else if wakes.max(waiter.chain.get()) > limit.unwrap_or(0).max(HOLD_AFTER) {
            self.enqueue(RingId::Fresh, waiter.node());
            self.warn_of_chain(task);
        } else {
            return true;
        }
        false
    }

    #[cold]
    fn break_chain(&self, task: Ptr<Task>) {
        if self.limits.chain_length.is_none() {
            return self.warn_of_chain(task);
        }
        let (offender, links) = (self.offender(task), &self.executor.chain.links);
        // Those who wait for it have done nothing wrong.
        let length = links.replace(0);
        let mut panic = FirstPanic::default();
        let id = task.id;
        panic.catch(|| self.stop(id));
        links.set(length);
        self.refuse_as(FaultKind::ChainLength, offender);
        self.blame(panic, || offender);
    }

    #[cold]
    fn warn_of_chain(&self, task: Ptr<Task>) {
        let (Offender { label, .. }, chain) = (self.offender(task), &self.executor.chain);
        if !chain.warned_of.borrow().contains(&label.location) {
            allow_allocations(|| {
                chain.warned_of.borrow_mut().push(label.location);
                log::warn!(
                    target: "hitchless",
                    "{label}: control passed on {HOLD_AFTER} times with no frame between, so the \
                     rest waits for the next frame; does a loop lack a wait that always suspends?"
                );
            });
        }
    }
}
