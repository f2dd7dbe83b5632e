//! Starting, polling and ending one coroutine.

use alloc::boxed::Box;
use core::any::Any;
use core::cell::Ref;
use core::task::Poll;
use std::panic::{AssertUnwindSafe, catch_unwind};

use allocator_api2::vec::Vec;

use super::runs::Running;
use super::{Co, Frame};
use crate::runtime::executor::{Ended, Kind, Status, Task};
use crate::runtime::fault::{FaultKind, Label, Offender};
use crate::runtime::ids::{Owner, TaskId};
use crate::runtime::listing::TaskInfo;
use crate::runtime::owner::Member;
use crate::runtime::storage::Coroutine;
use crate::runtime::ticket::WaitSlot;
use crate::runtime::unwind::{FirstPanic, Restore};
use crate::watch::SourceKind;

impl<W> Frame<W> {
    /// Stops a coroutine and drops its future at once. Returns whether it was running.
    ///
    /// One that is being polled counts as stopped at once, and is dropped at its next suspension.
    /// Its [deferred](Co::defer) cleanups run when the system, callback or poll that called this
    /// returns. Outside a tick they wait for the next, so use [`stop_now`](Self::stop_now) there.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut hp, mut runtime) = (10, Runtime::<i32>::new());
    /// let charge = runtime.start(&mut hp, async move |co| {
    ///     co.wait(ms(50)).await;
    ///     co.with(|hp, _| *hp = 0);
    /// });
    /// assert!(runtime.stop(charge));
    ///
    /// runtime.tick(&mut hp, ms(100));
    /// assert_eq!(hp, 10);
    /// ```
    pub fn stop(&self, id: TaskId) -> bool {
        self.stop_task(id, true)
    }

    /// As [`stop`](Self::stop), and runs [deferred](Co::defer) cleanups at once.
    pub fn stop_now(&self, world: &mut W, id: TaskId) -> bool {
        self.then_clean_up(world, || self.stop(id))
    }

    /// Whether the coroutine has neither completed nor been stopped. It may be paused.
    pub fn is_running(&self, id: TaskId) -> bool {
        self.executor.live(id).is_some()
    }

    /// Holds all of a coroutine's waits, with the time or frames that each has left. One that is
    /// being polled goes on to its next suspension. Returns whether the id is live.
    pub fn pause_task(&self, id: TaskId) -> bool {
        self.executor.set_paused(id, Status::PAUSED, true, &self.clock.borrow())
    }

    /// Undoes [`pause_task`](Self::pause_task), but not a pause of its owner. Returns whether the
    /// id is live.
    pub fn resume_task(&self, id: TaskId) -> bool {
        self.executor.set_paused(id, Status::PAUSED, false, &self.clock.borrow())
    }

    /// Whether the coroutine, or its owner, is paused.
    pub fn is_task_paused(&self, id: TaskId) -> bool {
        self.executor.live(id).is_some_and(|co| co.task.is_paused())
    }

    /// How many coroutines are running, paused ones included.
    pub fn task_count(&self) -> usize {
        self.executor.live_count()
    }

    /// The live coroutines, as [`timers`](Self::timers) gives the timers.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = TaskInfo> {
        let mut tasks = Vec::with_capacity_in(self.task_count(), self.temp());
        self.executor.for_each_live(|co| tasks.push(self.executor.describe(co)));
        tasks.into_iter()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn add_task(
        &self,
        body: impl AsyncFnOnce(&Co<W>) + 'static,
        owner: Option<Owner>,
        label: Label,
        starts_at_once: bool,
    ) -> Option<Ref<'_, Coroutine<Co<W>>>> {
        let is_held = self.admits(owner)?;
        if let Some(kind) = self.limit_on_tasks(starts_at_once) {
            drop(body);
            self.refuse(kind, label);
            return None;
        }
        let join = |id| owner.map(|owner| self.owners.join(owner, Member::Task(id)));
        let id = self.executor.new_id(label, join);
        if id.0.index() as usize == self.executor.peak_tasks() {
            self.executor.add_index(|task| Co::new(task, self));
            self.keep_room_for_members();
        }
        let co = self.executor.add(id, owner, is_held);
        co.load(&self.executor.pool, body);
        Some(co)
    }

    /// The limit that one more coroutine would pass.
    #[inline]
    fn limit_on_tasks(&self, starts_at_once: bool) -> Option<FaultKind> {
        if starts_at_once && self.runs.runaways.refuses_start_at(self.runs.depth.get()) {
            return Some(FaultKind::StartDepth);
        }
        let is_full = self.limits.coroutines.is_some_and(|limit| self.task_count() >= limit);
        is_full.then_some(FaultKind::Coroutines)
    }

    pub(super) fn spawn_task(&self, task: &Task) -> TaskId {
        let since = self.executor.events.last_emitted();
        self.executor.begin_listed(task, None, Kind::Start { since });
        task.id()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn start_task(&self, world: &mut W, co: &Coroutine<Co<W>>) -> TaskId {
        let (runs, id) = (&self.runs, co.id());
        let _depth = Restore::set(&runs.depth, runs.depth.get() + 1);
        let must_wait = runs.needs_clean_up.get() || !co.task.is_idle();
        if must_wait && !self.clean_up_before_start(world, &co.task) {
            return id;
        }
        let is_outermost = !runs.is_polling.get();
        let panic = self.while_polling(
            world,
            #[cfg_attr(not(debug_assertions), inline(always))]
            || {
                let mut panic = self.try_poll(co, || {});
                // Inside another coroutine, one of the waiters might be that very coroutine.
                if is_outermost && !panic.has_one() && runs.has_left_anything() {
                    panic.catch(|| self.follow_up());
                }
                panic
            },
        );
        self.clean_up_after(world, panic);
        id
    }

    /// Says whether the task is still there and free to run.
    #[cold]
    fn clean_up_before_start(&self, world: &mut W, task: &Task) -> bool {
        // As a spawn, it is in good order whatever the cleanups do, and even if one panics.
        let id = self.spawn_task(task);
        self.clean_up(world);
        let may_run = task.id() == id && task.is_idle();
        if may_run {
            self.executor.free_wait(task, WaitSlot::IN_TASK);
        }
        may_run
    }

    /// Polls an idle task inside `while_polling`, and gives back the panic that no handler takes.
    /// `first` is user code that counts as part of the poll.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn try_poll(&self, co: &Coroutine<Co<W>>, first: impl FnOnce()) -> FirstPanic {
        let poll = AssertUnwindSafe(
            #[inline(always)]
            || self.poll(co, first),
        );
        match catch_unwind(poll) {
            Ok(poll) => self.follow_poll(co, poll),
            Err(panic) => self.conclude(co, Some(panic)),
        }
    }

    #[inline]
    pub(super) fn follow_poll(&self, co: &Coroutine<Co<W>>, poll: Poll<()>) -> FirstPanic {
        let goes_on = poll.is_pending() && !co.task.is(Status::ENDED);
        if goes_on { FirstPanic::default() } else { self.conclude(co, None) }
    }

    /// The caller must go on with `follow_poll` or, after a panic, with `conclude`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn poll(&self, co: &Coroutine<Co<W>>, first: impl FnOnce()) -> Poll<()> {
        let mut claim = co.claim();
        let poll = claim.poller();
        self.runs.running.set(Running { task: Some(co.task.id()), owner: co.task.owner() });
        let source = move || self.offender(&co.task).label.source(SourceKind::Coroutine);
        self.watch.run(
            SourceKind::Coroutine,
            source,
            #[inline(always)]
            move || {
                first();
                poll()
            },
        )
    }

    #[cold]
    pub(super) fn offender(&self, task: &Task) -> Offender {
        let label = self.executor.label(task.id()).expect("it still has its future");
        Offender { label, owner: task.owner() }
    }

    /// Follows a poll that completed or panicked, or in which the task was stopped.
    #[inline(never)]
    pub(super) fn conclude(
        &self,
        co: &Coroutine<Co<W>>,
        panic: Option<Box<dyn Any + Send>>,
    ) -> FirstPanic {
        if !co.task.is(Status::ENDED) {
            self.end_task(
                &co.task,
                if panic.is_some() { Ended::Stopped } else { Ended::Completed },
                true,
            );
        }
        let mut panic = panic.map_or_else(FirstPanic::default, FirstPanic::from);
        match self.drop_task(co, &mut panic) {
            Some(offender) => self.try_blame(panic, offender),
            None => panic,
        }
    }

    /// A task that has left its owner's tree already is spared the look there.
    pub(super) fn stop_task(&self, id: TaskId, is_in_tree: bool) -> bool {
        let Some(co) = self.executor.live(id) else { return false };
        self.end_task(&co.task, Ended::Stopped, is_in_tree);
        if !co.is_claimed() {
            let mut panic = FirstPanic::default();
            self.drop_task(&co, &mut panic);
            panic.resume();
        }
        true
    }

    /// Makes the id stale and releases the waiters. It runs no user code.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_task(&self, task: &Task, how: Ended, is_in_tree: bool) {
        let links = self.runs.runaways.chain.get().saturating_add(1);
        let (membership, had_waiters) = self.executor.end(task, how, links);
        self.owners.leave(membership.filter(|_| is_in_tree));
        if had_waiters && self.runs.is_polling.get() {
            self.runs.needs_follow_up.set(true);
        } else if had_waiters {
            self.executor.postpone_released();
        }
    }

    /// Drops a task that has ended and is not running. Says who it was, if `panic` holds one by then.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn drop_task(&self, co: &Coroutine<Co<W>>, panic: &mut FirstPanic) -> Option<Offender> {
        let running = Running { task: Some(co.task.id()), owner: co.task.owner() };
        let _running = Restore::set(&self.runs.running, running);
        // Whoever stopped it may be in the middle of a poll, and expects the world to stay as it is.
        self.world.withhold(|| {
            panic.catch(|| co.clear());
            self.executor.free_leftovers(&co.task, panic);
        });
        let offender = panic.has_one().then(|| self.offender(&co.task));
        self.executor.remove(&co.task);
        if self.is_closing.get() {
            self.runs.discard_cleanups(panic);
        }
        offender
    }
}
