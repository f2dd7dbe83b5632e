//! Adding, pausing and ending tasks.

use core::cell::{Cell, Ref, RefMut};
use core::num::NonZeroU64;

use super::{Executor, HasTask, Kind, ListId, Stage, Wait};
use crate::memory::prefetch_bytes;
use crate::runtime::event::Queued;
use crate::runtime::fault::Label;
use crate::runtime::ids::{CLOCKS, Owner, TaskId};
use crate::runtime::listing::{TaskInfo, Waiting};
use crate::runtime::owner::Membership;
use crate::runtime::storage::growth::push_in_steps;
use crate::runtime::storage::{Chain, Coroutine, List};
use crate::runtime::ticket::{Ticket, TicketBag};
use crate::runtime::unwind::FirstPanic;
use crate::time::{Clock, ClockKind, nanos};

/// How the coroutine that [`Co::finished`](crate::Co::finished) waited for came to an end.
///
/// ```
/// use hitchless::{Ended, Runtime};
/// # use std::time::Duration;
///
/// let mut runtime = Runtime::<Option<Ended>>::new();
/// let mut outcome = None;
/// let siege = runtime.spawn(async |co| co.wait(Duration::from_secs(60)).await);
/// runtime.start(&mut outcome, async move |co| {
///     let ended = co.finished(siege).await;
///     co.with(|outcome, _| *outcome = Some(ended));
/// });
///
/// runtime.stop(siege);
/// runtime.tick(&mut outcome, Duration::ZERO);
/// assert_eq!(outcome, Some(Ended::Stopped));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ended {
    /// It ran to its end.
    Completed,
    /// It was stopped, its owner was cancelled, or it panicked.
    Stopped,
    /// It had ended before the wait began.
    Gone,
}

/// A set of the flags that the module's documentation lists.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Status(u8);

impl Status {
    pub(crate) const IDLE: Self = Self(0);
    pub(crate) const PAUSED: Self = Self(1);
    pub(crate) const HELD: Self = Self(2);
    pub(crate) const ENDED: Self = Self(4);
}

/// What the executor knows of a coroutine. What a resume needs comes first.
#[repr(C)]
pub(crate) struct Task {
    id: Cell<TaskId>,
    owner: Cell<Option<Owner>>,
    pub(crate) status: Cell<Status>,
    pub(crate) has_backlog: Cell<bool>,
    /// Whether this coroutine has used its [`Record`], as most never do.
    has_record: Cell<bool>,
    /// A wait for an event that begins in this frame hears the emissions after `hears_since`. So
    /// nothing is lost after a spawn, or between one such wait and the next.
    pub(super) hears_since_in_frame: Cell<u32>,
    pub(crate) wait: Wait,
    pub(super) hears_since: Cell<u64>,
}

impl Task {
    pub(super) fn vacant() -> Self {
        let (id, owner, has_backlog, has_record, hears_since_in_frame, hears_since) =
            Default::default();
        let (status, wait) = (Cell::new(Status::ENDED), Wait::free());
        Self { id, owner, status, has_backlog, has_record, hears_since_in_frame, wait, hears_since }
    }

    #[inline]
    pub(crate) fn id(&self) -> TaskId {
        self.id.get()
    }

    #[inline]
    pub(crate) fn owner(&self) -> Option<Owner> {
        self.owner.get()
    }

    #[inline]
    pub(super) fn has_record(&self) -> bool {
        self.has_record.get()
    }

    #[inline]
    pub(crate) fn is_idle(&self) -> bool {
        self.status.get() == Status::IDLE
    }

    #[inline]
    pub(crate) fn is(&self, flag: Status) -> bool {
        self.status.get().0 & flag.0 != 0
    }

    #[inline]
    pub(crate) fn is_paused(&self) -> bool {
        self.is(Status::PAUSED) || self.is(Status::HELD)
    }

    #[inline]
    pub(crate) fn set(&self, flag: Status, on: bool) {
        self.status
            .update(|Status(flags)| Status(if on { flags | flag.0 } else { flags & !flag.0 }));
    }
}

/// What a coroutine has used of its share of one frame.
#[derive(Clone, Copy, Default)]
pub(crate) struct BudgetSpent {
    pub(crate) frame: Option<u64>,
    pub(crate) steps: u64,
    /// The wall clock's nanoseconds, plus one.
    pub(crate) since: Option<NonZeroU64>,
}

/// What goes with a task's id.
pub(super) struct Listing {
    label: Label,
    membership: Option<Membership>,
}

/// What a coroutine needs only for the rarer things that it can do.
#[derive(Default)]
pub(crate) struct Record {
    /// Its waker was called, and it has not been polled for that yet.
    pub(crate) is_woken: bool,
    pub(super) side_waits: List,
    /// Who waits for its end.
    pub(super) waiters: TicketBag,
    pub(crate) budget_spent: BudgetSpent,
    /// The frame in which it was last paused.
    paused_in: u64,
    /// For each clock, the nanoseconds that it has spent paused or, during a pause, not paused.
    time_apart: [u64; 3],
    /// The values that came while it was paused in `wait_for`, and the number of the last.
    pub(super) backlog: Chain<Queued>,
    pub(super) last_in_backlog: u64,
}

impl<C: HasTask> Executor<C> {
    #[inline]
    pub(crate) fn live_count(&self) -> usize {
        self.live.get()
    }

    /// The task, unless it has ended.
    #[inline]
    pub(crate) fn live(&self, id: TaskId) -> Option<Ref<'_, Coroutine<C>>> {
        let is_live = |task: &Task| task.id() == id && !task.is(Status::ENDED);
        Ref::filter_map(self.tasks(), |tasks| {
            tasks.get(id.0.index()).filter(|co| is_live(co.task()))
        })
        .ok()
    }

    /// The label of a task that still has its future.
    pub(crate) fn label(&self, id: TaskId) -> Option<Label> {
        Some(self.ids.borrow().get(id.0)?.label)
    }

    /// The task must still have its future.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn record(&self, task: &Task) -> RefMut<'_, Record> {
        let index = task.id().0.index() as usize;
        let mut record = RefMut::map(self.records.borrow_mut(), |records| &mut records[index]);
        if !task.has_record.replace(true) {
            // The last coroutine has left its lists empty, and the other fields mean nothing at first.
            (record.is_woken, record.budget_spent.frame) = (false, None);
        }
        record
    }

    /// The id of a task that is about to be added. `join` gives it to its owner.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn new_id(
        &self,
        label: Label,
        join: impl FnOnce(TaskId) -> Option<Membership>,
    ) -> TaskId {
        let listing = |key| Listing { label, membership: join(TaskId(key)) };
        TaskId(self.ids.borrow_mut().insert_with(listing))
    }

    /// Makes room for a task index that is one above all so far.
    #[cold]
    pub(crate) fn add_index(&self, context: impl Fn(Task) -> C) {
        let (tasks, index) = (self.tasks(), self.peak_tasks());
        push_in_steps(&mut self.records.borrow_mut(), Record::default());
        tasks.grow_to(index + 1, || context(Task::vacant()));
        tasks.get(index as u32).expect("it has room").set_waker(self.wakers.add_index());
        self.keep_room();
    }

    /// Readies the task of a new id, for the caller to load.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn add(
        &self,
        id: TaskId,
        owner: Option<Owner>,
        is_held: bool,
    ) -> Ref<'_, Coroutine<C>> {
        let co = Ref::map(self.tasks(), |tasks| tasks.get(id.0.index()).expect("it has room"));
        let task = co.task();
        self.live.update(|live| live + 1);
        task.id.set(id);
        task.owner.set(owner);
        task.status.set(if is_held { Status::HELD } else { Status::IDLE });
        task.has_record.set(false);
        task.hears_since.set(u64::MAX);
        if let Some(waker) = self.wakers.serve(id) {
            co.set_waker(waker);
        }
        co
    }

    /// Makes the id stale, and releases the waiters into a chain of `links`. Gives the task's place in
    /// its owner's tree, and whether it has released any.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn end(&self, task: &Task, how: Ended, links: usize) -> (Option<Membership>, bool) {
        task.set(Status::ENDED, true);
        self.live.update(|live| live - 1);
        let has_waiters = task.has_record() && self.release_waiters(task, how, links);
        let index = task.id().0.index();
        (task.owner().and_then(|_| self.ids.borrow()[index].membership), has_waiters)
    }

    #[inline(never)]
    fn release_waiters(&self, task: &Task, how: Ended, links: usize) -> bool {
        let mut released = self.released.borrow_mut();
        let earlier = released.len();
        let outcome = Kind::Finished { how, links };
        let tell = |&ticket: &Ticket| self.inspect(ticket, |wait| wait.kind.set(outcome)).is_some();
        core::mem::take(&mut self.record(task).waiters).drain(|chunk| {
            released.extend(chunk.iter().map(Cell::get).filter(tell));
        });
        released.len() > earlier
    }

    /// The next waiter to resume. Those that the last poll released come first.
    pub(crate) fn next_released(&self) -> Option<Ticket> {
        let mut released = self.released.borrow_mut();
        released[self.newly_released.get()..].reverse();
        let next = released.pop();
        self.newly_released.set(released.len());
        next
    }

    /// Has the released waiters resume in the next step.
    pub(crate) fn postpone_released(&self) {
        while let Some(ticket) = self.next_released() {
            self.push(ListId::Woken, ticket);
        }
    }

    /// Lets another coroutine have a task whose future has been dropped.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn remove(&self, task: &Task) {
        self.ids.borrow_mut().remove(task.id().0.index());
    }

    /// Frees the waits that were forgotten, or that of a spawn which never ran, and the backlog.
    #[inline]
    pub(crate) fn free_leftovers(&self, task: &Task, panic: &mut FirstPanic) {
        if !task.wait.is(Stage::Free) || task.has_record() {
            self.free_each_leftover(task, panic);
        }
    }

    #[inline(never)]
    fn free_each_leftover(&self, task: &Task, panic: &mut FirstPanic) {
        while let Some(slot) = self.slots_of(task).next() {
            panic.catch(|| self.free_wait(task, slot));
        }
        while task.has_backlog.get() {
            let emission = self.pop_backlog(task);
            panic.catch(|| drop(emission));
        }
    }

    /// Sets or clears one of the two reasons for a pause. Returns whether the id is live.
    pub(crate) fn set_paused(
        &self,
        id: TaskId,
        reason: Status,
        paused: bool,
        clock: &Clock,
    ) -> bool {
        let Some(task) = self.live(id) else { return false };
        let (task, frame) = (task.task(), self.frame_number.get());
        let was_paused = task.is_paused();
        task.set(reason, paused);
        if task.is_paused() == was_paused {
            return true;
        }
        let mut record = self.record(task);
        record.time_apart = CLOCKS.map(|kind| record.time_left_over(kind, clock));
        let paused_in = core::mem::replace(&mut record.paused_in, frame);
        if !paused && (core::mem::take(&mut record.is_woken) || task.has_backlog.get()) {
            self.wakers.wake(id);
        }
        drop(record);
        // Other waits are parked when a step comes to them.
        for slot in self.slots_of(task) {
            let wait = self.wait(task, slot);
            match wait.kind.get() {
                Kind::Sleep(timer) => self.sleepers.set_paused(timer, paused),
                // With one frame left it is a `next_frame`, which needs no count.
                Kind::Frame(target) if !paused && target > paused_in + 1 => {
                    wait.kind.set(Kind::Frame(target.saturating_add(frame - paused_in)));
                }
                _ => {}
            }
            if !paused && wait.is(Stage::Parked) {
                wait.set_stage(Stage::Listed);
                self.push(wait.kind.get().list(), wait.ticket(task, slot));
            }
        }
        true
    }

    /// The nanoseconds of a task's own time, which stands still while it is paused. Only differences
    /// between readings have a meaning.
    pub(crate) fn own_time(&self, task: &Task, kind: ClockKind, clock: &Clock) -> u64 {
        let record = self.record(task);
        if task.is_paused() {
            record.time_apart[kind as usize]
        } else {
            record.time_left_over(kind, clock)
        }
    }

    /// Asks for what pausing or stopping a task will touch. Each `step`, from 0 to 2, needs what the one
    /// before has asked for.
    #[inline]
    pub(crate) fn prefetch(&self, id: TaskId, step: usize, will_end: bool) {
        let tasks = self.tasks();
        let Some(co) = tasks.get(id.0.index()) else { return };
        if step == 0 {
            let index = id.0.index();
            co.prefetch(true);
            prefetch_bytes(self.records.borrow().address(index as usize), size_of::<Record>());
            if will_end {
                self.ids.borrow().prefetch(index);
            }
        } else if let (1, Kind::Sleep(timer)) = (step, co.task().wait.kind.get()) {
            self.sleepers.on(timer.clock()).prefetch(timer.key(), true);
        } else if will_end {
            co.prefetch_future();
        }
    }

    /// Shows `each` the tasks that have not ended, by index.
    pub(crate) fn for_each_live(&self, each: impl FnMut(&Coroutine<C>)) {
        let (ids, tasks) = (self.ids.borrow(), self.tasks());
        let with_futures = ids.indices().filter_map(|index| tasks.get(index));
        with_futures.filter(|co| !co.task().is(Status::ENDED)).for_each(each);
    }

    pub(crate) fn describe(&self, co: &Coroutine<C>) -> TaskInfo {
        let task = co.task();
        let Label { name, location } = self.ids.borrow()[task.id().0.index()].label;
        let paused = task.is_paused();
        let waiting = if co.is_claimed() { Waiting::Nothing } else { self.waiting(task) };
        TaskInfo { id: task.id(), name, location, owner: task.owner(), paused, waiting }
    }

    fn waiting(&self, task: &Task) -> Waiting {
        let mut waits = self.slots_of(task).map(|slot| self.wait(task, slot));
        let Some(wait) = waits.find(|wait| !wait.is(Stage::Reached)) else {
            return Waiting::Waker;
        };
        match wait.kind.get() {
            Kind::Start { .. } => Waiting::Start,
            Kind::NextFrame => Waiting::Frames(1),
            Kind::Frame(target) => {
                let paused_in = self.record(task).paused_in;
                let from = if task.is_paused() { paused_in } else { self.frame_number.get() };
                Waiting::Frames(target.saturating_sub(from).max(1))
            }
            Kind::Condition { .. } => Waiting::Condition,
            Kind::FixedUpdate => Waiting::FixedUpdate,
            Kind::EndOfFrame => Waiting::EndOfFrame,
            Kind::Sleep(timer) => {
                let remaining = self.sleepers.on(timer.clock()).remaining(timer.key());
                Waiting::Delay { clock: timer.clock(), remaining: remaining.unwrap_or_default() }
            }
            Kind::Finish(id) => Waiting::Task(id),
            Kind::Listen { .. } => Waiting::Event,
            Kind::Finished { .. } | Kind::Heard => Waiting::Nothing,
        }
    }
}

impl Record {
    /// What the clock reads, less `time_apart`.
    #[inline]
    fn time_left_over(&self, kind: ClockKind, clock: &Clock) -> u64 {
        nanos::from_duration(clock.now_on(kind)).wrapping_sub(self.time_apart[kind as usize])
    }
}
