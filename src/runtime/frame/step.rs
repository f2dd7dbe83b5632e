//! The points of a frame at which coroutines run, and the chains that follow a poll.

use core::cell::Ref;
use core::mem::{forget, replace, take};
use core::time::Duration;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::runs::{Lateness, Running};
use super::{Co, Frame};
use crate::on_exit::on_exit;
use crate::runtime::event::Emission;
use crate::runtime::executor::{Kind, ListId, MANY_TASKS, Stage, Task, take_rest};
use crate::runtime::fault::{FaultKind, Label, Link, Offender};
use crate::runtime::ids::TaskId;
use crate::runtime::storage::Coroutine;
use crate::runtime::ticket::{Pass, Ticket};
use crate::runtime::unwind::{FirstPanic, Restore};
use crate::time::{ClockKind, Fired, nanos};

/// How many turns ahead a sleeper's task is fetched. The queue fetches its timer a little before.
const SLEEPER_LEAD: usize = 12;

impl<W> Frame<W> {
    #[inline]
    pub(crate) fn run_coroutine_step(&self, world: &mut W) {
        let executor = &self.executor;
        executor.list(ListId::Woken).open();
        let last_emission = executor.events.last_emitted();
        if executor.wakers.any_called() {
            self.collect_wakes();
        }
        self.while_polling(world, || {
            // What has happened already goes first, so that it cannot lose a race to a time limit.
            self.resume_list(ListId::Woken);
            while let Some(emission) = executor.events.pop(last_emission) {
                self.deliver(emission);
            }
            if !executor.wakers.collected.borrow().is_empty() {
                self.resume_collected();
            }
            self.resume_list(ListId::Frame);
            self.resume_sleepers(ClockKind::Game);
            self.resume_sleepers(ClockKind::Real);
        });
    }

    /// `open` is false when this finishes a pass that a panic cut short.
    #[inline]
    pub(crate) fn run_fixed_waiters(&self, world: &mut W, open: bool) {
        if open {
            self.executor.list(ListId::FixedUpdate).open();
        }
        self.while_polling(world, || {
            self.resume_list(ListId::FixedUpdate);
            self.resume_sleepers(ClockKind::Fixed);
        });
    }

    #[inline]
    pub(crate) fn run_end_of_frame_waiters(&self, world: &mut W) {
        self.executor.list(ListId::EndOfFrame).open();
        self.while_polling(world, || self.resume_list(ListId::EndOfFrame));
    }

    /// Brackets `work`, which polls coroutines, and lends them the world.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn while_polling<R>(&self, world: &mut W, work: impl FnOnce() -> R) -> R {
        let runs = &self.runs;
        let _running = Restore::set(&runs.running, Running::default());
        let _chain = Restore::set(&runs.runaways.chain, runs.runaways.chain.get());
        let polling = Restore::set(&runs.is_polling, true);
        let _outermost = on_exit(!polling.old, |&mut is_outermost| {
            if is_outermost && runs.needs_follow_up.get() {
                self.postpone_follow_up();
            }
        });
        self.world.during(world, work)
    }

    /// After a panic, the waiters that were about to run do so in the next step.
    #[cold]
    fn postpone_follow_up(&self) {
        self.executor.postpone_released();
        self.runs.lateness.set(None);
        self.runs.needs_follow_up.set(false);
    }

    #[inline]
    fn resume_list(&self, list: ListId) {
        if self.executor.list(list).has_due() {
            self.resume_due(list);
        }
    }

    #[inline(never)]
    fn resume_due(&self, list: ListId) {
        let tasks = &*self.executor.tasks();
        self.executor.go_through(list, |pass| {
            let resume = |co: &_, ticket, _| self.resume(co, ticket, Some(pass));
            self.despite_panics(|| take_rest(pass, tasks, false, resume));
        });
    }

    #[inline]
    fn resume_sleepers(&self, clock: ClockKind) {
        if !self.executor.sleepers.on(clock).is_empty() {
            self.resume_due_sleepers(clock);
        }
    }

    #[inline(never)]
    fn resume_due_sleepers(&self, clock: ClockKind) {
        let (executor, now) = (&self.executor, nanos::from_duration(self.now_on(clock)));
        let _lateness = Restore::set(&self.runs.lateness, None);
        let tasks = &*executor.tasks();
        self.despite_panics(|| {
            loop {
                let mut queue = executor.sleepers.on(clock);
                let Some(Fired { value: ticket, due, .. }) = queue.pop_due() else { break };
                let ahead = |turns| tasks.get(queue.upcoming(turns)?.task());
                if queue.len() >= MANY_TASKS {
                    ahead(SLEEPER_LEAD).inspect(|co| co.prefetch(false));
                }
                ahead(SLEEPER_LEAD / 2).inspect(|co| co.prefetch_future());
                drop(queue);
                let by = now.saturating_sub(nanos::from_duration(due));
                self.runs.lateness.set(Some(Lateness { task: ticket.task(), clock, by }));
                let co = tasks.get(ticket.task()).expect("a sleep ends with its task");
                self.resume(co, ticket, None);
            }
        });
    }

    /// Resumes those who hear `emission`.
    #[inline(never)]
    fn deliver(&self, emission: Emission) {
        let (executor, event) = (&self.executor, emission.event);
        let mut panic = FirstPanic::default();
        executor.line_up(emission, |pass, emission| {
            let (mut emission, mut heard, tasks) = (Some(emission), 0, &*executor.tasks());
            let resume_rest = || {
                take_rest(pass, tasks, true, |co, ticket, is_last| {
                    let task = &co.task;
                    if task.is_idle() && !task.has_backlog.get() && task.wait.reach_if_plain(ticket)
                    {
                        task.wait.hear(&mut emission, is_last);
                        heard += 1;
                        self.resume_reached(co);
                    } else if executor.hand_over(task, ticket, &mut emission, is_last) {
                        heard += 1;
                        self.resume_any(co, ticket, None);
                    }
                });
            };
            if panic.catch(|| self.despite_panics(resume_rest)).is_none() {
                self.postpone_follow_up();
                take_rest(pass, tasks, true, |co, ticket, is_last| {
                    if executor.hand_over(&co.task, ticket, &mut emission, is_last) {
                        heard += 1;
                        executor.push(ListId::Woken, ticket);
                    }
                });
            }
            executor.events.remove_listeners(event, heard);
            emission.map(|emission| panic.catch(|| self.drop_delivered(emission)));
        });
        panic.resume();
        self.follow_up();
    }

    /// Blames the `emit` if the value's destructor panics.
    fn drop_delivered(&self, emission: Emission) {
        let label = Label { name: None, location: emission.location };
        self.runs.running.set(Running::default());
        let mut panic = FirstPanic::default();
        panic.catch(|| drop(emission));
        self.blame(panic, || Offender { label, owner: None });
    }

    #[cold]
    fn collect_wakes(&self) {
        let executor = &self.executor;
        // What a panic left over may have ended since.
        executor.wakers.collected.borrow_mut().retain(|&id| self.is_running(id));
        executor.wakers.collect(|&id| {
            executor
                .live(id)
                .is_some_and(|co| !replace(&mut executor.record(&co.task).is_woken, true))
        });
    }

    #[inline(never)]
    fn resume_collected(&self) {
        let executor = &self.executor;
        let next = || executor.wakers.collected.borrow_mut().pop_front();
        while let Some(id) = next() {
            if executor.live(id).is_some_and(|co| co.task.has_backlog.get()) {
                self.deliver_backlog(id);
            }
            // A paused task keeps its mark, and is woken again when it is resumed.
            let Some(co) = self.idle(id) else { continue };
            if take(&mut executor.record(&co.task).is_woken) {
                self.try_poll(&co, || {}).resume();
                self.follow_up();
            }
        }
    }

    fn idle(&self, id: TaskId) -> Option<Ref<'_, Coroutine<Co<W>>>> {
        self.executor.live(id).filter(|co| co.task.is_idle())
    }

    /// Delivers a task's backlog, until that is empty or the task is paused again or ends.
    fn deliver_backlog(&self, id: TaskId) {
        let (executor, mut panic) = (&self.executor, FirstPanic::default());
        panic.catch(|| {
            while let Some(co) = self.idle(id) {
                if let Some(ticket) = executor.parked_hearer(&co.task) {
                    self.reach_any(&co, ticket, None);
                } else {
                    let Some(emission) = executor.pop_backlog(&co.task) else { break };
                    executor.hear_from_backlog(&co.task, &emission);
                    self.drop_delivered(emission);
                }
                self.follow_up();
            }
        });
        if let Some(co) = executor.live(id).filter(|_| panic.has_one()) {
            // The rest waits for a new wake, which the mark of this one would hide.
            executor.record(&co.task).is_woken = false;
            executor.wakers.wake(id);
        }
        panic.resume();
    }

    /// Calls `resume_rest` again after each panic that a handler takes, so that one `catch_unwind` serves
    /// all of its calls of `resume_reached`.
    #[inline]
    #[expect(clippy::redundant_closure, reason = "a `&mut` of it would not be inlined")]
    fn despite_panics(&self, mut resume_rest: impl FnMut()) {
        while let Err(panic) = catch_unwind(AssertUnwindSafe(
            #[inline(always)]
            || resume_rest(),
        )) {
            let (id, tasks) = (self.runs.panicked_in_poll.take(), self.executor.tasks());
            let Some(co) = id.and_then(|id| tasks.get(id.0.index())) else { resume_unwind(panic) };
            self.conclude(co, Some(panic)).resume();
            self.follow_up();
        }
    }

    /// Call it inside `despite_panics`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume(&self, co: &Coroutine<Co<W>>, ticket: Ticket, pass: Option<&Pass<'_>>) {
        let task = &co.task;
        if !(task.is_idle() && task.wait.reach_if_plain(ticket)) {
            if !(task.is_idle() && task.wait.has_only_own_waker(ticket)) {
                return self.resume_any(co, ticket, pass);
            }
            if !self.executor.reach(task, &task.wait, ticket, pass) {
                return;
            }
        }
        self.resume_reached(co);
    }

    #[cold]
    fn resume_any(&self, co: &Coroutine<Co<W>>, ticket: Ticket, pass: Option<&Pass<'_>>) {
        self.reach_any(co, ticket, pass);
        self.follow_up();
    }

    /// Call it inside `despite_panics`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn resume_reached(&self, co: &Coroutine<Co<W>>) {
        let unwinding = on_exit(co, |co| self.runs.panicked_in_poll.set(Some(co.id())));
        let poll = self.poll(co, || {});
        forget(unwinding);
        self.follow_poll(co, poll).resume();
        self.follow_up();
    }

    /// Deals with any ticket that has just been taken off its list.
    #[inline(never)]
    fn reach_any(&self, co: &Coroutine<Co<W>>, ticket: Ticket, pass: Option<&Pass<'_>>) {
        let (id, has_backlog) = (co.id(), co.task.has_backlog.get());
        let Some(wait) = self.executor.wait_of(&co.task, ticket) else { return };
        if !co.task.is_idle() {
            return wait.set_stage(Stage::Parked);
        }
        if !self.executor.reach(&co.task, &wait, ticket, pass) {
            return;
        }
        let foreign_waker = wait.foreign_waker.take();
        drop(wait);
        let wake = move || {
            let Some(waker) = foreign_waker else { return };
            waker.wake_by_ref();
            // A combinator passes the wake on to the task, which would then be polled twice. But the
            // wake that a backlog waits for must stay.
            if !has_backlog {
                self.executor.wakers.forget(id);
            }
        };
        self.try_poll(co, wake).resume();
    }

    /// Runs what a poll left to be done right after it: cleanups and faults, then released waiters.
    #[inline]
    pub(super) fn follow_up(&self) {
        if self.runs.has_left_anything() {
            core::hint::cold_path();
            self.run_follow_ups();
        }
    }

    #[inline(never)]
    fn run_follow_ups(&self) {
        let (executor, runs, tasks) = (&self.executor, &self.runs, self.executor.tasks());
        loop {
            runs.lateness.set(None);
            self.world.borrow(|world| self.clean_up(world));
            let Some(ticket) = executor.next_released() else { break };
            if let Some(co) = tasks.get(ticket.task()).filter(|co| self.may_wake(&co.task, ticket))
            {
                self.reach_any(co, ticket, None);
            }
        }
        runs.runaways.chain.set(0);
        runs.needs_follow_up.set(false);
    }

    /// Takes up the chain of a released waiter, and says whether it may run now.
    fn may_wake(&self, task: &Task, ticket: Ticket) -> bool {
        let Some(wait) = self.executor.wait_of(task, ticket) else { return false };
        if let Kind::Finished { links, .. } = wait.kind.get() {
            self.runs.runaways.chain.set(links);
        }
        if !task.is_idle() || self.passes_link(task) {
            return true;
        }
        if !wait.is(Stage::Free) {
            self.executor.push(ListId::Frame, ticket);
        }
        false
    }

    /// Whether `task` may go on at the end of the chain. If not, it is stopped or must wait a frame.
    #[inline]
    fn passes_link(&self, task: &Task) -> bool {
        match self.runs.runaways.judge_link() {
            Link::GoesOn => return true,
            Link::WaitsForNextFrame => self.runs.runaways.warn_of(self.offender(task).label),
            Link::PassesLimit => self.stop_for_chain(task),
        }
        false
    }

    #[cold]
    fn stop_for_chain(&self, task: &Task) {
        let (offender, mut panic) = (self.offender(task), FirstPanic::default());
        // Those who wait for it have done nothing wrong.
        let chain = Restore::set(&self.runs.runaways.chain, 0);
        panic.catch(|| self.stop(task.id()));
        drop(chain);
        self.refuse_as(FaultKind::ChainLength, offender);
        self.blame(panic, || offender);
    }
}

/// A coroutine this far behind still makes the time up, though its next wait is over already.
/// That keeps the beat through waits that are shorter than a frame. Any more is a stall.
const MOST_MADE_UP: u64 = nanos::from_duration(Duration::from_millis(100));

impl<W> Co<W> {
    /// Counts a wait that is ready at once. On `false` it must wait for the next frame instead.
    #[inline]
    pub(crate) fn may_go_on(&self) -> bool {
        let frame = self.frame();
        frame.runs.runaways.chain.update(|links| links.saturating_add(1));
        frame.runs.needs_follow_up.set(true);
        frame.passes_link(&self.task)
    }

    /// Notes that a timed wait of this poll was due `by` ago.
    pub(crate) fn note_lateness(&self, clock: ClockKind, by: Duration) {
        let (runs, task) = (&self.frame().runs, self.id().0.index());
        runs.lateness.set(Some(Lateness { task, clock, by: nanos::from_duration(by) }));
        runs.needs_follow_up.set(true);
    }

    /// How long ago a wait of `length` that begins now counts as having begun, in nanoseconds.
    #[inline]
    pub(crate) fn head_start(&self, clock: ClockKind, length: u64) -> u64 {
        let is_ours = |late: &Lateness| late.task == self.id().0.index() && late.clock == clock;
        let late = self.frame().runs.lateness.get().filter(is_ours).map(|late| late.by);
        late.filter(|&late| late < length || late <= MOST_MADE_UP).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::fault::LINKS_A_FRAME;
    use crate::runtime::{Limits, Runtime};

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
        (0..3 * LINKS_A_FRAME).for_each(|_| relay(&runtime, boss, 0));
        assert_eq!(wakes_in_a_frame(&mut runtime), 3 * LINKS_A_FRAME);
    }

    #[test]
    fn the_branches_of_a_relay_share_one_budget_and_cannot_stop_a_healthy_chain() {
        let limits = Limits::new().chain_length(100).coroutines(40);
        let mut runtime = Runtime::builder().limits(limits).build().unwrap();
        runtime.on_fault(|_, _, _| {});
        let healthy = runtime.spawn(async |co| co.frames(4).await);
        let last = (0..3).fold(healthy, |after, _| {
            runtime.start(&mut 0, async move |co| _ = co.finished(after).await)
        });
        relay(&runtime, runtime.spawn(async |_| {}), 2);
        for _ in 0..8 {
            let wakes = wakes_in_a_frame(&mut runtime);
            assert!((LINKS_A_FRAME / 2..2 * LINKS_A_FRAME).contains(&wakes), "{wakes} wakes");
        }
        assert!(!runtime.is_running(last));
    }
}
