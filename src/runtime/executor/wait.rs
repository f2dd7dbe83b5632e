//! The executor's side of a wait.

use core::cell::{Cell, RefMut};
use core::num::NonZeroU64;
use core::ops::Deref;
use core::task::Waker;

use super::{Ended, Executor, HasTask, Task};
use crate::runtime::event::Emission;
use crate::runtime::ids::{TaskId, TimerId};
use crate::runtime::storage::Shared;
use crate::runtime::ticket::{Pass, Ticket, WaitList, WaitSlot};
use crate::runtime::unwind::FirstPanic;
use crate::time::Timer;

#[derive(Clone, Copy)]
pub(crate) enum ListId {
    /// Waits for frames and conditions.
    Frame,
    FixedUpdate,
    EndOfFrame,
    /// Spawned coroutines, and waits that were ended from outside a coroutine.
    Woken,
}

impl ListId {
    pub(super) const COUNT: usize = 4;
}

/// What a wait is for, or what it has got.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// The first poll of a coroutine that was spawned after the emission `since`.
    Start {
        since: u64,
    },
    NextFrame,
    /// The frame to resume in.
    Frame(u64),
    /// It stays on its list between frames. `is_due` lets the future ask its predicate once.
    Condition {
        is_due: bool,
    },
    FixedUpdate,
    EndOfFrame,
    Sleep(TimerId),
    Finish(TaskId),
    /// `links` is the length of the chain that it continues.
    Finished {
        how: Ended,
        links: usize,
    },
    /// With an inbox to keep its values, it needs no backlog.
    Listen {
        event: u64,
        since: u64,
        has_inbox: bool,
    },
    Heard,
}

impl Kind {
    /// The list that such a wait begins on, or goes back to after a pause.
    #[inline]
    pub(super) fn list(self) -> ListId {
        match self {
            Self::NextFrame | Self::Frame(_) | Self::Condition { .. } => ListId::Frame,
            Self::FixedUpdate => ListId::FixedUpdate,
            Self::EndOfFrame => ListId::EndOfFrame,
            _ => ListId::Woken,
        }
    }

    #[inline]
    fn first_stage(self) -> Stage {
        match self {
            Self::Start { .. } | Self::Frame(_) | Self::Condition { .. } => Stage::Listed,
            _ => Stage::Plain,
        }
    }
}

/// The module's documentation has a table of these.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Free,
    /// As `Listed`, and a step has only to mark it as reached. This is the fast path.
    Plain,
    Listed,
    Parked,
    Reached,
}

/// The bits of a wait's state that hold its stage. A serial number has that of `Plain` there.
const STAGE_BITS: u64 = 7;
/// Set in the state of a wait that may have a foreign waker.
const FOREIGN: u64 = 8;
const LOW_BITS: u64 = STAGE_BITS | FOREIGN;

/// What a resume needs comes first.
#[repr(C)]
pub(crate) struct Wait {
    /// Zero while it is free, and otherwise its ticket's serial number with its own `LOW_BITS`.
    state: Cell<u64>,
    pub(crate) kind: Cell<Kind>,
    pub(crate) heard: Cell<Option<Emission>>,
    /// The waker of its last poll, unless that was its task's own.
    pub(crate) foreign_waker: Cell<Option<Shared<Waker>>>,
}

impl Wait {
    #[inline]
    pub(super) fn free() -> Self {
        Self {
            state: Cell::new(0),
            kind: Cell::new(Kind::NextFrame),
            heard: Cell::new(None),
            foreign_waker: Cell::new(None),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn begin(&self, serial: NonZeroU64, kind: Kind) {
        self.state.set(serial.get() - Stage::Plain as u64 + kind.first_stage() as u64);
        self.kind.set(kind);
    }

    /// Parks it under a new serial number, which makes its old ticket stale.
    pub(super) fn park_as(&self, serial: NonZeroU64) {
        self.state.update(|state| serial.get() | state & FOREIGN);
        self.set_stage(Stage::Parked);
    }

    #[inline]
    pub(super) fn has(&self, ticket: Ticket) -> bool {
        self.state.get() ^ ticket.serial.get() <= LOW_BITS
    }

    /// Marks it as reached, if it has `ticket` and that is all that a step has to do before the poll.
    #[inline]
    pub(crate) fn reach_if_plain(&self, ticket: Ticket) -> bool {
        let is_plain = self.state.get() == ticket.serial.get();
        if is_plain {
            self.state.set(ticket.serial.get() ^ (Stage::Plain as u64 ^ Stage::Reached as u64));
        }
        is_plain
    }

    /// As `has`, and its task's own waker is all that it has ever had.
    #[inline]
    pub(crate) fn has_only_own_waker(&self, ticket: Ticket) -> bool {
        self.state.get() ^ ticket.serial.get() <= STAGE_BITS
    }

    #[inline]
    pub(crate) fn is(&self, stage: Stage) -> bool {
        // Only `Reached` has its bit, which one instruction can test.
        let bits = if stage == Stage::Reached { stage as u64 } else { STAGE_BITS };
        self.state.get() & bits == stage as u64
    }

    #[inline]
    pub(crate) fn set_stage(&self, stage: Stage) {
        let serial = if stage == Stage::Free { 0 } else { self.state.get() & !STAGE_BITS };
        self.state.set(serial | stage as u64);
    }

    #[inline]
    pub(super) fn ticket(&self, task: &Task, slot: WaitSlot) -> Ticket {
        Ticket::new(serial_of(self.state.get() & !LOW_BITS), task.id().0.index(), slot)
    }
}

#[inline]
fn serial_of(number: u64) -> NonZeroU64 {
    number | const { NonZeroU64::new(Stage::Plain as u64).unwrap() }
}

/// A wait, wherever it is kept.
pub(crate) enum WaitRef<'a> {
    InTask(&'a Wait),
    Side(Shared<Wait>),
}

impl Deref for WaitRef<'_> {
    type Target = Wait;

    #[inline]
    fn deref(&self) -> &Wait {
        match self {
            Self::InTask(wait) => wait,
            Self::Side(wait) => wait,
        }
    }
}

impl<C: HasTask> Executor<C> {
    /// `slot` must be one of the task's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn wait<'a>(&self, task: &'a Task, slot: WaitSlot) -> WaitRef<'a> {
        match slot {
            WaitSlot::IN_TASK => WaitRef::InTask(&task.wait),
            _ => WaitRef::Side(self.side_wait(slot).expect("a wait outlives its slot's use")),
        }
    }

    /// The wait of `ticket`, if it is still one of this task's.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn wait_of<'a>(&self, task: &'a Task, ticket: Ticket) -> Option<WaitRef<'a>> {
        if task.wait.has(ticket) {
            return Some(WaitRef::InTask(&task.wait));
        }
        core::hint::cold_path();
        self.side_wait(ticket.slot()).filter(|wait| wait.has(ticket)).map(WaitRef::Side)
    }

    #[inline(never)]
    fn side_wait(&self, slot: WaitSlot) -> Option<Shared<Wait>> {
        self.side_waits.borrow().at(slot.side_index()?).map(|wait| Shared::clone(wait))
    }

    /// Shows `look` the wait of `ticket`, unless that is stale.
    pub(super) fn inspect<R>(&self, ticket: Ticket, look: impl FnOnce(&Wait) -> R) -> Option<R> {
        self.wait_of(self.tasks().get(ticket.task())?.task(), ticket).map(|wait| look(&wait))
    }

    pub(super) fn is_current(&self, ticket: Ticket) -> bool {
        self.inspect(ticket, |_| ()).is_some()
    }

    /// Every wait that `task` has in use. None may be freed during the iteration.
    pub(super) fn slots_of(&self, task: &Task) -> impl Iterator<Item = WaitSlot> {
        let in_task = (!task.wait.is(Stage::Free)).then_some(WaitSlot::IN_TASK);
        let first = task.has_record().then(|| self.record(task).side_waits.first()).flatten();
        let side = core::iter::successors(first, |&index| self.side_waits.borrow()[index].next());
        in_task.into_iter().chain(side.map(WaitSlot::aside))
    }

    #[inline]
    pub(super) fn new_serial(&self) -> NonZeroU64 {
        // There are enough for centuries of nothing but new waits.
        self.last_serial.update(|serial| serial + LOW_BITS + 1);
        serial_of(self.last_serial.get())
    }

    /// Begins a wait, which the caller must list. It has its task's own waker.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn claim(&self, task: &Task, kind: Kind) -> Ticket {
        if task.wait.is(Stage::Free) {
            return self.claim_at(&task.wait, task, WaitSlot::IN_TASK, kind);
        }
        core::hint::cold_path();
        let slot = self.add_side_wait(task);
        self.claim_at(&self.wait(task, slot), task, slot, kind)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn claim_at(&self, wait: &Wait, task: &Task, slot: WaitSlot, kind: Kind) -> Ticket {
        let serial = self.new_serial();
        wait.begin(serial, kind);
        Ticket::new(serial, task.id().0.index(), slot)
    }

    #[inline(never)]
    fn add_side_wait(&self, task: &Task) -> WaitSlot {
        let wait = Shared::new(&self.pool, Wait::free());
        let key = self.side_waits.borrow_mut().push_onto(&mut self.record(task).side_waits, wait);
        self.keep_room();
        WaitSlot::aside(key.index())
    }

    /// As [`begin_listed`](Self::begin_listed), if that needs no call. Says whether it did.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn try_begin_in_task(&self, task: &Task, kind: Kind) -> bool {
        let Ok(mut list) = self.lists[kind.list() as usize].try_borrow_mut() else { return false };
        let can_begin = task.wait.is(Stage::Free) && !list.is_full();
        if can_begin {
            let serial = self.new_serial();
            list.tickets.push(Ticket::new(serial, task.id().0.index(), WaitSlot::IN_TASK));
            task.wait.begin(serial, kind);
        }
        can_begin
    }

    /// Begins a wait for a point of the frame.
    pub(crate) fn begin_listed(&self, task: &Task, list: Option<ListId>, kind: Kind) -> WaitSlot {
        let ticket = self.claim(task, kind);
        self.push(list.unwrap_or(kind.list()), ticket);
        ticket.slot()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn begin_sleep(&self, task: &Task, timer: Timer) -> WaitSlot {
        let ticket = self.claim(task, Kind::NextFrame);
        let id =
            TimerId::new(timer.clock(), self.sleepers.on(timer.clock()).schedule(timer, ticket));
        if task.is_paused() {
            self.sleepers.set_paused(id, true);
        }
        self.wait(task, ticket.slot()).kind.set(Kind::Sleep(id));
        ticket.slot()
    }

    /// Begins a wait for the end of `other`, which must be live.
    pub(crate) fn begin_finish(&self, task: &Task, other: &Task) -> WaitSlot {
        let ticket = self.claim(task, Kind::Finish(other.id()));
        self.record(other).waiters.push(&self.pool, ticket, 0, |ticket| self.is_current(ticket));
        ticket.slot()
    }

    /// Makes `waker` the one that the wait's step calls. Cloning and dropping a waker are user code.
    #[inline(never)]
    pub(crate) fn set_waker(&self, task: &Task, slot: WaitSlot, waker: &Waker) {
        let is_foreign = !self.wakers.is_of(task.id(), waker);
        let foreign = is_foreign.then(|| Shared::new(&self.pool, waker.clone()));
        let wait = self.wait(task, slot);
        wait.state.update(|state| state | if is_foreign { FOREIGN } else { 0 });
        wait.foreign_waker.set(foreign);
    }

    /// Ends a wait at any stage. Its ticket, if one is left, goes stale.
    #[inline(never)]
    pub(crate) fn free_wait(&self, task: &Task, slot: WaitSlot) {
        let wait = self.wait(task, slot);
        wait.set_stage(Stage::Free);
        match wait.kind.get() {
            Kind::Sleep(timer) => _ = self.sleepers.on(timer.clock()).cancel(timer.key()),
            Kind::Listen { event, since, .. } => {
                self.events.remove_listeners(event, 1);
                self.go_on_hearing(task, since);
            }
            Kind::Heard => self.go_on_hearing(task, 0),
            _ => {}
        }
        if let Some(index) = slot.side_index() {
            self.side_waits.borrow_mut().remove_from(&mut self.record(task).side_waits, index);
        }
        // These may run user code, so they come last.
        drop((wait.heard.take(), wait.foreign_waker.take()));
    }

    /// Deals with the wait of an idle task, whose ticket a step has just taken. Says whether the task is
    /// to be polled.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn reach(
        &self,
        task: &Task,
        wait: &Wait,
        ticket: Ticket,
        pass: Option<&Pass<'_>>,
    ) -> bool {
        let keep = || pass.expect("only a list has such waits").keep(ticket);
        match wait.kind.get() {
            Kind::Frame(target) if target > self.frame_number.get() => {
                keep();
                return false;
            }
            Kind::Condition { .. } => {
                wait.kind.set(Kind::Condition { is_due: true });
                keep();
            }
            Kind::Start { since } => {
                wait.set_stage(Stage::Free);
                self.go_on_hearing(task, since);
            }
            _ => wait.set_stage(Stage::Reached),
        }
        true
    }

    #[inline]
    pub(crate) fn list(&self, id: ListId) -> RefMut<'_, WaitList> {
        self.lists[id as usize].borrow_mut()
    }

    pub(crate) fn push(&self, id: ListId, ticket: Ticket) {
        let mut list = self.list(id);
        if list.is_full() {
            list.sweep(|ticket| self.is_current(ticket));
        }
        list.tickets.push(ticket);
    }

    /// Lends `work` the tickets of a list that are due. What it keeps, or panics before, goes back.
    #[inline]
    pub(crate) fn go_through(&self, id: ListId, work: impl FnOnce(&Pass<'_>)) {
        let (mut tickets, mut panic) = (self.in_pass.take(), FirstPanic::default());
        self.list(id).begin_pass(&mut tickets);
        let pass = Pass::over(&mut tickets);
        panic.catch(|| work(&pass));
        let (kept, next, len) = (pass.kept.get(), pass.next.get(), pass.tickets.len());
        tickets.drain(kept..next);
        self.list(id).end_pass(&mut tickets, len - next, |ticket| self.is_current(ticket));
        self.in_pass.replace(tickets);
        panic.resume();
    }

    pub(crate) fn any_waits_on(&self, id: ListId) -> bool {
        self.list(id).any_current(|ticket| self.is_current(ticket))
    }
}
