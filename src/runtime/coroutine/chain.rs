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

/// Without a limit, what is left of a chain this long waits for the next frame. The tests below
/// reach it many times over, so theirs is shorter.
const HOLD_AFTER: usize = 1 << if cfg!(test) { 10 } else { 20 };
/// In place of its count of links, marks a waiter that was put off until the next frame.
const PUT_OFF: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Chain {
    /// The length of the running poll's chain.
    pub(super) links: Cell<usize>,
    /// Whether the last poll was of a waiter that had been put off.
    pub(super) resumed_runaway: Cell<bool>,
    /// A frame, and the wakes that all such waiters have led to in it. With a count for each, a
    /// relay that forks would take longer in every frame.
    runaway_wakes: Cell<(u64, usize)>,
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

/// Counts the wakes that follow one poll. Those of all branches count, since a relay that forks
/// never gets far along one.
pub(super) struct Wakes {
    count: usize,
    /// How many waiters the poll itself released. They are a crowd and no chain.
    crowd: usize,
    is_runaway: bool,
}

impl Wakes {
    #[inline]
    pub(super) fn note_release(&mut self) {
        self.crowd += usize::from(self.count == 0 && !self.is_runaway);
    }
}

impl<W> Frame<W> {
    /// Call it as a step reaches a waiter whose coroutine has ended.
    pub(super) fn note_if_put_off(&self, waiter: Ptr<Extra>) {
        if waiter.chain.get() == PUT_OFF {
            self.executor.chain.resumed_runaway.set(true);
            self.owed.set(Owed::FOLLOW_UP, true);
        }
    }

    #[inline]
    pub(super) fn begin_wakes(&self) -> Wakes {
        let Chain { resumed_runaway, runaway_wakes, .. } = &self.executor.chain;
        let (is_runaway, (frame, count)) = (resumed_runaway.take(), runaway_wakes.get());
        let count = if is_runaway && frame == self.time().frame() { count } else { 0 };
        Wakes { count, crowd: 0, is_runaway }
    }

    /// Takes up the chain of a waiter that is on no list, and says whether it may run now.
    #[inline]
    pub(super) fn may_wake(&self, waiter: Ptr<Extra>, wakes: &mut Wakes) -> bool {
        let (task, limit) = (waiter.node().task(), self.limits.chain_length);
        self.executor.chain.links.set(waiter.chain.get());
        wakes.count = wakes.count.saturating_add(1);
        if wakes.is_runaway {
            self.executor.chain.runaway_wakes.set((self.time().frame(), wakes.count));
        }
        let length = wakes.count.saturating_sub(wakes.crowd).max(waiter.chain.get());
        if task.status.get() != Status::IDLE {
            return true;
        }
        if limit.is_some_and(|limit| waiter.chain.get() > limit) {
            waiter.node().place.set(Place::Parked);
            self.break_chain(task);
        } else if length > limit.unwrap_or(0).max(HOLD_AFTER) {
            waiter.chain.set(PUT_OFF);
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

#[cfg(test)]
mod tests {
    use core::time::Duration;

    use super::*;
    use crate::runtime::{Limits, Runtime, TaskId};

    /// Counts each wake, and then leaves `successors` to wait for this coroutine.
    fn relay(frame: &Frame<usize>, after: TaskId, successors: usize) {
        frame.start(&mut 0, async move |co| {
            co.finished(after).await;
            co.with(|wakes, frame| {
                *wakes += 1;
                (0..successors).for_each(|_| relay(frame, co.id(), successors));
            });
        });
    }

    fn wakes_in_a_frame(runtime: &mut Runtime<usize>) -> usize {
        let mut wakes = 0;
        runtime.tick(&mut wakes, Duration::ZERO);
        wakes
    }

    #[test]
    fn a_crowd_on_one_coroutine_resumes_in_one_frame_however_large() {
        let mut runtime = Runtime::new();
        let boss = runtime.spawn(async |_| {});
        (0..3 * HOLD_AFTER).for_each(|_| relay(&runtime, boss, 0));
        assert_eq!(wakes_in_a_frame(&mut runtime), 3 * HOLD_AFTER);
    }

    #[test]
    fn the_branches_of_a_relay_share_their_wakes_and_hold_up_no_other() {
        let limits = Limits::new().chain_length(100).coroutines(40);
        let mut runtime = Runtime::builder().limits(limits).build().unwrap();
        runtime.on_fault(|_, _, _| {});
        let healthy = runtime.spawn(async |co| co.frames(4).await);
        let last = (0..3).fold(healthy, |after, _| {
            runtime.start(&mut 0, async move |co| _ = co.finished(after).await)
        });
        relay(&runtime, runtime.spawn(async |_| {}), 2);
        for frame in 1..=5 {
            let branches = runtime.task_count();
            let wakes = wakes_in_a_frame(&mut runtime);
            assert!((HOLD_AFTER / 2..HOLD_AFTER + branches).contains(&wakes), "{wakes} wakes");
            assert_eq!(runtime.is_running(last), frame < 5);
        }
    }
}
