//! The points of a frame at which coroutines run.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::task::{Status, Task};
use super::wait_node::{Home, Kind, Node, Place};
use super::wait_ring::RingId;
use super::{Ended, TaskId};
use crate::runtime::Frame;
use crate::runtime::ptr::Ptr;
use crate::runtime::unwind::{FirstPanic, Restore};
use crate::time::ClockKind;
use crate::watch::{Source, SourceKind};

impl<W> Frame<W> {
    /// Waits that begin from here on belong to the next frame.
    #[inline]
    pub(in crate::runtime) fn open_frame_waits(&self) {
        self.executor.ring(RingId::Fresh).open();
    }

    pub(in crate::runtime) fn run_coroutine_step(&self, world: &mut W) {
        let executor = &self.executor;
        executor.ring(RingId::Woken).open();
        let last_emission = self.events.last_serial();
        if executor.remote.any_woken() {
            self.collect_wakes();
        }
        let kept = executor.ring(RingId::Kept);
        // A panic leaves a pass half done. Finishing its rotation restores the order.
        kept.drain(|node| kept.push(node));
        kept.open();

        self.drive(|| {
            self.resume_ring(world, RingId::Kept);
            self.resume_ring(world, RingId::Fresh);
            self.resume_sleepers(world, ClockKind::Game);
            self.resume_sleepers(world, ClockKind::Real);
            self.resume_ring(world, RingId::Woken);
            while self.deliver_event(last_emission) {
                self.follow_up(world);
            }
            self.resume_collected(world);
        });
    }

    /// `open` is false when this finishes a pass that a panic cut short.
    pub(in crate::runtime) fn run_fixed_waiters(&self, world: &mut W, open: bool) {
        if open {
            self.executor.ring(RingId::FixedUpdate).open();
        }
        self.drive(|| {
            self.resume_ring(world, RingId::FixedUpdate);
            self.resume_sleepers(world, ClockKind::Fixed);
        });
    }

    pub(in crate::runtime) fn run_end_of_frame_waiters(&self, world: &mut W) {
        self.executor.ring(RingId::EndOfFrame).open();
        self.drive(|| self.resume_ring(world, RingId::EndOfFrame));
    }

    /// Whether some coroutine is to run in the next frame, however short that is.
    pub(in crate::runtime) fn has_frame_waiters(&self) -> bool {
        let waits_in = |ring| self.executor.ring(ring).len() > 0;
        [RingId::Fresh, RingId::Kept, RingId::EndOfFrame, RingId::Woken].into_iter().any(waits_in)
            || self.executor.remote.any_woken()
            || !self.executor.collected.borrow().is_empty()
            || self.events.has_undelivered()
    }

    pub(in crate::runtime) fn has_fixed_update_waiters(&self) -> bool {
        self.executor.ring(RingId::FixedUpdate).len() > 0
    }

    #[inline(always)]
    pub(in crate::runtime) fn start_task(&self, world: &mut W, task: Ptr<Task>) -> TaskId {
        let id = task.id;
        if !self.cleanups.is_empty() || task.status.get() != Status::IDLE {
            return self.start_after_cleanups(world, task);
        }
        let is_outermost = !self.executor.driving.get();
        self.then_clean_up(world, |world| {
            self.drive(|| {
                self.poll_task(world, task, None);
                // Inside another coroutine, one of the waiters might be that very coroutine.
                if is_outermost {
                    self.follow_up(world);
                }
            });
        });
        id
    }

    #[cold]
    fn start_after_cleanups(&self, world: &mut W, task: Ptr<Task>) -> TaskId {
        // As a spawn, it is in good order whatever the cleanups do, and even if one panics.
        let id = self.spawn_task(task);
        self.clean_up(world);
        if let Some(task) = self.live_task(id).filter(|task| !task.status.get().is_paused()) {
            // SAFETY: the spawn claimed this node, and no step can have run since.
            unsafe { self.free_node(task.wait()) };
            self.start_task(world, task);
        }
        id
    }

    /// Brackets `work`, which polls coroutines.
    #[inline(always)]
    fn drive(&self, work: impl FnOnce()) {
        struct Outermost<'a, W>(&'a Frame<W>);

        impl<W> Drop for Outermost<'_, W> {
            #[inline(always)]
            fn drop(&mut self) {
                if self.0.has_released() {
                    self.0.postpone_released();
                }
            }
        }

        let _owner = Restore::set(&self.inherited, None);
        let driving = Restore::set(&self.executor.driving, true);
        let _outermost = (!driving.old).then(|| Outermost(self));
        work();
    }

    #[inline(always)]
    fn has_released(&self) -> bool {
        let executor = &self.executor;
        executor.just_released.get().first().is_some() || executor.released.get().first().is_some()
    }

    /// After a panic, the waiters that were about to run do so in the next step.
    #[cold]
    fn postpone_released(&self) {
        for chain in [&self.executor.just_released, &self.executor.released] {
            chain.take().iter().for_each(|waiter| self.enqueue(RingId::Woken, waiter.node()));
        }
    }

    #[inline(never)]
    fn resume_ring(&self, world: &mut W, ring: RingId) {
        self.executor.ring(ring).drain(|node| {
            self.reach(world, node);
            self.follow_up(world);
        });
    }

    #[inline(never)]
    fn resume_sleepers(&self, world: &mut W, clock: ClockKind) {
        while let Some(fired) =
            self.executor.sleepers.pop_due(clock, size_of::<Task>() + 96, |queue| queue.pop_due())
        {
            fired.value.kind.set(Kind::Slept { due_nanos: fired.due.as_nanos() as u64 });
            self.reach(world, fired.value);
            self.follow_up(world);
        }
    }

    #[cold]
    fn collect_wakes(&self) {
        let mut records = self.executor.records.borrow_mut();
        let mut collected = self.executor.collected.borrow_mut();
        // What a panic left over may have ended since.
        collected.retain(|id| records.get(id.0).is_some());
        self.executor.remote.collect(&mut collected, |id| {
            records.get_mut(id.0).is_some_and(|record| !core::mem::replace(&mut record.woken, true))
        });
    }

    fn resume_collected(&self, world: &mut W) {
        let next = || self.executor.collected.borrow_mut().pop_front();
        while let Some(id) = next() {
            // A paused task keeps its mark, and is woken again when it is resumed.
            let Some(task) = self.live_task(id).filter(|task| task.status.get() == Status::IDLE)
            else {
                continue;
            };
            if core::mem::take(&mut self.executor.records.borrow_mut()[id.0.index].woken) {
                self.poll_task(world, task, None);
                self.follow_up(world);
            }
        }
    }

    /// Deals with a node that has just been taken off its list.
    #[inline(always)]
    fn reach(&self, world: &mut W, node: Ptr<Node>) {
        if node.home() == Home::Header
            && node.task().status.get() == Status::IDLE
            && node.kind.get().is_plain()
        {
            node.place.set(Place::Reached);
            self.poll_task(world, node.task(), None);
        } else {
            self.reach_any(world, node);
        }
    }

    #[inline(never)]
    fn reach_any(&self, world: &mut W, node: Ptr<Node>) {
        let task = node.task();
        if task.status.get() != Status::IDLE {
            return node.place.set(Place::Parked);
        }
        match node.kind.get() {
            Kind::Frame(target) if target > self.time().frame() => {
                return self.enqueue(RingId::Kept, node);
            }
            Kind::Condition { .. } => {
                node.kind.set(Kind::Condition { due: true });
                self.enqueue(RingId::Kept, node);
            }
            Kind::Start => node.place.set(Place::Free),
            _ => node.place.set(Place::Reached),
        }
        self.poll_task(world, task, (node.home() != Home::Header).then_some(node));
    }

    /// Polls an idle task, after waking the foreign waker of `reached`, if it has one.
    #[inline(always)]
    fn poll_task(&self, world: &mut W, task: Ptr<Task>, reached: Option<Ptr<Node>>) {
        debug_assert!(task.status.get() == Status::IDLE);
        task.status.set(Status::RUNNING);
        self.inherited.set(task.owner);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            // The watch may read the host's clock, which is user code too.
            let mark = self.watch.enter(SourceKind::Coroutine);
            if let Some(node) = reached {
                self.wake_foreign(node);
            }
            // SAFETY: an idle task has no poll under way and has not ended, as one that completed
            // or panicked has. While it is marked as running, `stop` does not destroy it.
            let poll = unsafe { task.poll(world) };
            self.watch.leave(mark, || self.source_of(task));
            // Wider than a `bool`, which `catch_unwind` would merge into a register bit by bit.
            usize::from(poll.is_pending())
        }));
        match outcome {
            Ok(1) if task.status.get() == Status::RUNNING => task.status.set(Status::IDLE),
            Ok(is_pending) => self.conclude(task, is_pending == 1, None),
            Err(panic) => self.conclude(task, false, Some(panic)),
        }
    }

    #[cold]
    fn source_of(&self, task: Ptr<Task>) -> Source {
        self.executor.records.borrow()[task.id.0.index].label.source(SourceKind::Coroutine)
    }

    #[inline(never)]
    fn wake_foreign(&self, node: Ptr<Node>) {
        let id = node.task().id;
        if let Some(waker) = self.swap_waker(node, None) {
            waker.wake();
            // A combinator passes the wake on to the task, which would then be polled twice.
            self.executor.remote.forget(id);
        }
    }

    /// Follows a poll that completed or panicked, or in which the task was stopped or paused.
    #[inline(never)]
    fn conclude(&self, task: Ptr<Task>, is_pending: bool, panic: Option<Box<dyn Any + Send>>) {
        task.status.update(|status| status.with(Status::RUNNING, false));
        if !task.status.get().has(Status::ENDED) {
            if is_pending {
                return;
            }
            self.end_task(task, if panic.is_some() { Ended::Stopped } else { Ended::Completed });
        }
        let mut panic = panic.map_or_else(FirstPanic::default, FirstPanic::from);
        // SAFETY: its poll has returned, and `stop` left it for us because it was running.
        unsafe { self.destroy_task(task, &mut panic) };
        panic.resume();
    }

    /// Runs what a poll left to be done right after it: cleanups, then released waiters.
    #[inline(always)]
    fn follow_up(&self, world: &mut W) {
        if !self.cleanups.is_empty() | self.executor.just_released.get().first().is_some() {
            self.run_follow_ups(world);
        }
    }

    #[inline(never)]
    fn run_follow_ups(&self, world: &mut W) {
        let (just_released, released) = (&self.executor.just_released, &self.executor.released);
        loop {
            self.clean_up(world);
            while let Some(waiter) = just_released.get().last() {
                just_released.update(|chain| chain.without(waiter));
                released.update(|chain| chain.with_first(waiter));
                waiter.node().place.set(Place::Released);
            }
            let Some(waiter) = released.get().first() else { return };
            released.update(|chain| chain.without(waiter));
            self.reach_any(world, waiter.node());
        }
    }
}
