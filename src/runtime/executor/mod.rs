//! The tables and lists of all coroutines. The frame decides when they run.
//!
//! Each index of a task's id has one [`Task`], which serves one coroutine after another. The future
//! lies in the pool, and a poll claims it. A task's [`Status`] is idle, even then, or any of:
//!
//! | flag | meaning |
//! |---|---|
//! | `PAUSED`, `HELD` | it, or its owner, is paused |
//! | `ENDED` | its id is stale, and any future is dropped as soon as it is not running |
//!
//! Each wait that has begun has a [`Wait`], in its task or, if that one is taken, in a side table.
//! Whatever will end it holds its [`Ticket`]. Nothing points into a future, so a wait may be moved
//! or forgotten.
//!
//! | a wait's [`Stage`] | meaning | then |
//! |---|---|---|
//! | `Plain`, `Listed` | a list, sleep queue, event or task has its ticket | a step takes the ticket |
//! | `Parked` | a step took the ticket while the task was paused | a resume lists it again |
//! | `Reached` | a step took the ticket, and polls the task | the future frees it, and is ready |

mod listening;
mod task;
mod wait;
mod waker;

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cell::{Cell, Ref, RefCell, RefMut};
use core::cmp::Reverse;
use core::num::NonZeroU32;

pub use task::Ended;
pub(crate) use task::{BudgetSpent, Status, Task};
use task::{Listing, Record};
pub(crate) use wait::{Kind, ListId, Stage, Wait};
use waker::Wakers;

use super::event::Events;
use super::storage::growth::{grow_vec, reserve_touched, shrink_to, try_reserve_vec};
use super::storage::{Coroutine, Coroutines, LinkedTable, Pool, Shared, Table};
use super::ticket::{Pass, Ticket, WaitList};
use super::timer::PerClock;
use crate::memory::blocks::Blocks;
use crate::on_exit::on_exit;

/// How many turns ahead a pass fetches a task. A resume takes a few nanoseconds, and a miss over a hundred.
const LEAD: usize = 64;
const FUTURE_LEAD: usize = 24;
/// Fewer tasks stay in the cache.
pub(crate) const MANY_TASKS: usize = 2048;

/// What a coroutine is lent.
pub(crate) trait HasTask {
    fn task(&self) -> &Task;
}

pub(crate) struct Executor<C> {
    /// It grows while it is borrowed, and only shrinking borrows it uniquely.
    tasks: RefCell<Coroutines<C>>,
    /// Those of the tasks that have a future.
    ids: RefCell<Table<Listing>>,
    /// By task index.
    records: RefCell<Blocks<Record>>,
    /// How many tasks have not ended.
    live: Cell<usize>,
    side_waits: RefCell<LinkedTable<Shared<Wait>>>,
    last_serial: Cell<u64>,
    lists: [RefCell<WaitList>; ListId::COUNT],
    pub(crate) sleepers: PerClock<Ticket>,
    /// The waiters of ended tasks, the next one last. So each runs right after whoever released it,
    /// with no recursion.
    released: RefCell<Vec<Ticket>>,
    /// Those from here on came in the current poll, and are still in the opposite order.
    newly_released: Cell<usize>,
    pub(crate) events: Events,
    /// Listeners that began after an emission which is still queued, by its number.
    late: RefCell<BinaryHeap<Reverse<(u64, Ticket)>>>,
    /// Room for the tickets of a pass, which takes it.
    in_pass: RefCell<Vec<Ticket>>,
    pub(crate) wakers: Wakers,
    pub(crate) frame_number: Cell<u64>,
    /// How many waits every list has room for.
    room: Cell<usize>,
    pub(crate) pool: Pool,
}

impl<C: HasTask> Executor<C> {
    pub(crate) fn new(origin: NonZeroU32, frame_number: u64) -> Self {
        let (live, lists, released, newly_released, events, late, in_pass, room) =
            Default::default();
        Self {
            tasks: RefCell::new(Coroutines::new()),
            ids: RefCell::new(Table::new(origin)),
            records: RefCell::new(Blocks::new()),
            live,
            side_waits: RefCell::new(Table::new(origin)),
            last_serial: Cell::new(0),
            lists,
            sleepers: PerClock::new(origin),
            released,
            newly_released,
            events,
            late,
            in_pass,
            wakers: Wakers::new(),
            frame_number: Cell::new(frame_number),
            room,
            pool: Pool::new(),
        }
    }

    /// Makes room for this many coroutines, whatever each waits for.
    pub(crate) fn try_reserve(&self, tasks: usize, context: impl Fn(Task) -> C) -> Option<()> {
        self.ids.borrow_mut().try_reserve(tasks)?;
        reserve_touched(&mut self.records.borrow_mut(), tasks)?;
        self.side_waits.borrow_mut().try_reserve(tasks)?;
        self.sleepers.try_reserve([tasks; 3])?;
        let room = self.room.get().max(tasks);
        self.ticket_lists().try_for_each(|mut list| try_reserve_vec(&mut list, 2 * room))?;
        self.edit_late(|late| try_reserve_vec(late, 2 * room))?;
        self.room.set(room);
        self.tasks.borrow_mut().try_reserve(tasks, || context(Task::vacant()))?;
        self.wakers.try_reserve(tasks)
    }

    /// No step may be under way.
    pub(crate) fn shrink_to_fit(&self) {
        self.ids.borrow_mut().shrink_to_fit();
        self.side_waits.borrow_mut().shrink_to_fit();
        let tasks = self.ids.borrow().peak();
        shrink_to(&mut self.records.borrow_mut(), tasks);
        self.tasks.borrow_mut().shrink_to(tasks);
        self.sleepers.shrink_to_fit();
        self.events.shrink_to_fit();
        self.wakers.shrink_to(tasks);
        self.lists
            .iter()
            .for_each(|list| list.borrow_mut().sweep(|ticket| self.is_current(ticket)));
        self.ticket_lists().for_each(|mut list| list.shrink_to_fit());
        self.sweep_late();
        self.late.borrow_mut().shrink_to_fit();
        self.room.set(0);
        self.keep_room();
    }

    /// Drops the tasks, unless some are in use. None may have a future.
    pub(crate) fn try_close(&self) {
        _ = self.tasks.try_borrow_mut().map(|mut tasks| *tasks = Coroutines::new());
    }

    #[inline]
    pub(crate) fn tasks(&self) -> Ref<'_, Coroutines<C>> {
        self.tasks.borrow()
    }

    /// One more than the highest task index so far.
    #[inline]
    pub(crate) fn peak_tasks(&self) -> usize {
        self.records.borrow().len()
    }

    /// The reservation under which nothing so far would have grown.
    pub(crate) fn peak(&self) -> usize {
        self.peak_tasks() + self.side_waits.borrow().peak()
    }

    #[inline]
    pub(crate) fn move_some(&self) {
        self.ids.borrow_mut().move_some();
        self.records.borrow_mut().move_some();
        self.side_waits.borrow_mut().move_some();
    }

    /// Grows every list together, so that a load within the peak may wait in any way it likes.
    #[inline]
    fn keep_room(&self) {
        if self.peak() > self.room.get() {
            self.grow_lists();
        }
    }

    #[cold]
    fn grow_lists(&self) {
        let room = self.peak().next_power_of_two().max(4);
        self.ticket_lists().for_each(|mut list| grow_vec(&mut list, 2 * room));
        self.edit_late(|late| grow_vec(late, 2 * room));
        self.room.set(room);
    }

    fn ticket_lists(&self) -> impl Iterator<Item = RefMut<'_, Vec<Ticket>>> {
        let lists =
            self.lists.iter().map(|list| RefMut::map(list.borrow_mut(), |list| &mut list.tickets));
        lists.chain([&self.released, &self.in_pass].into_iter().map(RefCell::borrow_mut))
    }

    fn edit_late<R>(&self, edit: impl FnOnce(&mut Vec<Reverse<(u64, Ticket)>>) -> R) -> R {
        let mut late = self.late.take().into_vec();
        let result = edit(&mut late);
        self.late.replace(late.into());
        result
    }
}

/// Takes the rest of a pass. Each task is looked up and fetched some turns ahead, and then its future.
/// `take` is told which ticket is the last. A stale one may come with any task.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn take_rest<C>(
    pass: &Pass<'_>,
    tasks: &Coroutines<C>,
    is_for_event: bool,
    mut take: impl FnMut(&Coroutine<C>, Ticket, bool),
) {
    let (first, tickets) = (pass.next.get(), pass.tickets);
    let Some(any) = tasks.get(0) else { return pass.next.set(tickets.len()) };
    let find = |ticket: &Cell<Ticket>| tasks.get_or(ticket.get().task(), any);
    let mut ahead = [any; LEAD];
    for (place, ticket) in tickets.iter().enumerate().skip(first).take(LEAD) {
        ahead[place % LEAD] = find(ticket);
    }
    // A panic leaves the pass after the ticket that caused it.
    let mut taken = on_exit(first, |taken| pass.next.set(*taken));
    for place in first..tickets.len() {
        let co = ahead[place % LEAD];
        if let Some(later) = tickets.get(place + LEAD).map(find) {
            later.prefetch(is_for_event);
            ahead[(place + FUTURE_LEAD) % LEAD].prefetch_future();
            ahead[place % LEAD] = later;
        }
        taken.0 = place + 1;
        take(co, tickets[place].get(), taken.0 == tickets.len());
    }
}
