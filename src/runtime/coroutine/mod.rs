//! The executor.
//!
//! A coroutine is a [`Task`](task::Task) header with its future behind it in one pool slot, and a
//! [`Record`] in a table for what a resume does not need. Its [`Status`] is idle, or any of:
//!
//! | flag | meaning |
//! |---|---|
//! | `RUNNING` | it is being polled; only a first poll can happen inside another |
//! | `PAUSED`, `HELD` | it, or its owner, is paused |
//! | `ENDED` | its id is stale; the slot is freed as soon as it is not running |
//!
//! Each wait that has begun has a [`Node`](node::Node), which says what it waits for and which list
//! holds it. A step takes a node off its list, marks it `Reached` and polls the task; the wait sees
//! the mark, frees the node and is ready. The executor never points into a future, so a wait may
//! be moved or forgotten. A node that a step finds while its task is not idle is `Parked`, and goes
//! back on a list when the task is resumed.

mod budget;
mod chain;
mod co;
mod combinators;
mod defer;
mod event;
mod lifecycle;
mod node;
mod ring;
mod step;
mod task;
mod ticker;
mod tween;
mod wait;
mod waitlists;
mod waits;
mod waker;

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::task::Waker;

pub use budget::Budget;
pub use co::Co;
pub use combinators::Either;
pub use defer::Defer;
pub use event::Event;
pub(super) use event::Events;
pub(super) use task::Status;
pub use ticker::Ticker;
pub use tween::Tween;

use self::chain::{Queued, Siblings};
use self::node::Node;
use self::ring::{Ring, RingId};
use self::waker::{OwnedCell, Remote, TaskWaker};
use super::clocks::PerClock;
use super::owner::Membership;
use super::pool::Ptr;
use super::scheduler::Label;
use super::table::{Key, Table, reserve_touched};

/// Names a coroutine. It goes stale when that ends, and never names a newer one.
///
/// ```
/// # let runtime = hitchless::Runtime::<()>::new();
/// let id = runtime.spawn(async |co| co.next_frame().await);
/// assert!(runtime.stop(id));
/// assert!(!runtime.stop(id));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TaskId(Key);

/// An id that is stale already, for a field that has no coroutine yet.
impl Default for TaskId {
    fn default() -> Self {
        Self::DEAD
    }
}

impl TaskId {
    pub(super) const DEAD: Self = Self(Key::DEAD);
}

/// How the coroutine that [`Co::finished`] waited for came to an end.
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

/// The part of a coroutine that a plain resume does not touch.
struct Record {
    task: Ptr<task::Task>,
    label: Label,
    membership: Option<Membership>,
    /// Who waits for this coroutine to finish.
    waiters: Queued,
    /// Its waits beyond the one in its header.
    extras: Siblings,
    /// The foreign waker of the wait in its header.
    waker: Option<Waker>,
    spent: budget::Spent,
    gap: event::Gap,
    /// The frame in which it was last paused.
    paused_in: u64,
    /// `cancel_all` will stop it.
    condemned: bool,
    /// Its waker was called, and it has not been polled for that yet.
    woken: bool,
}

pub(super) struct Executor {
    records: RefCell<Table<Record>>,
    live: Cell<usize>,
    extra_nodes: Cell<usize>,
    peak_extra_nodes: Cell<usize>,
    rings: [Ring; RingId::COUNT],
    sleepers: PerClock<Ptr<Node>>,
    /// A coroutine is running, or its waiters are about to.
    driving: Cell<bool>,
    /// The waiters that the current poll has released. They go to the front of `released`, so
    /// that each runs right after whoever released it, with no recursion.
    just_released: Cell<Queued>,
    released: Cell<Queued>,
    remote: Arc<Remote>,
    /// By task index.
    waker_cells: RefCell<Vec<OwnedCell>>,
    /// How many waits the rings have room for, and how many tasks `remote` and `collected` have.
    room: Cell<usize>,
    collected: RefCell<VecDeque<TaskId>>,
}

impl Executor {
    pub(super) fn new() -> Self {
        Self {
            records: RefCell::new(Table::new()),
            live: Cell::new(0),
            extra_nodes: Cell::new(0),
            peak_extra_nodes: Cell::new(0),
            rings: RingId::ALL.map(|_| Ring::new()),
            sleepers: PerClock::new(),
            driving: Cell::new(false),
            just_released: Cell::default(),
            released: Cell::default(),
            remote: Remote::new(),
            waker_cells: RefCell::new(Vec::new()),
            room: Cell::new(0),
            collected: RefCell::new(VecDeque::new()),
        }
    }

    /// Makes room for this many coroutines, whatever each waits for.
    pub(super) fn try_reserve(&self, tasks: usize) -> Option<()> {
        self.records.borrow_mut().try_reserve(tasks)?;
        self.sleepers.try_reserve([tasks; 3])?;
        reserve_touched(&mut self.waker_cells.borrow_mut(), tasks)?;
        self.make_room(tasks)?;
        self.remote.try_reserve_cells(tasks)
    }

    /// The reservation under which nothing so far would have grown.
    pub(super) fn peak(&self) -> usize {
        self.records.borrow().peak() + self.peak_extra_nodes.get()
    }

    pub(super) fn sleepers(&self) -> &PerClock<Ptr<Node>> {
        &self.sleepers
    }

    #[inline(always)]
    fn ring(&self, id: RingId) -> &Ring {
        &self.rings[id as usize]
    }

    /// Whether every task has been destroyed.
    pub(super) fn is_empty(&self) -> bool {
        self.records.borrow().keys().next().is_none()
    }

    #[inline(always)]
    fn waker_for(&self, id: TaskId, peak_tasks: usize) -> TaskWaker {
        let mut cells = self.waker_cells.borrow_mut();
        if id.0.index as usize >= cells.len() {
            self.add_waker_cell(&mut cells, peak_tasks);
        }
        cells[id.0.index as usize].assign(id, &self.remote)
    }

    #[cold]
    fn add_waker_cell(&self, cells: &mut Vec<OwnedCell>, peak_tasks: usize) {
        cells.push(OwnedCell::new(&self.remote));
        self.keep_up_with(peak_tasks);
    }

    /// Grows every list together, so that a load within the peak may wait in any way it likes.
    fn keep_up_with(&self, peak_tasks: usize) {
        let waits = peak_tasks + self.peak_extra_nodes.get();
        if waits > self.room.get() {
            self.make_room(waits.next_power_of_two()).expect("there is no memory for another wait");
        }
    }

    #[cold]
    fn make_room(&self, waits: usize) -> Option<()> {
        self.rings.iter().try_for_each(|ring| ring.try_reserve(waits))?;
        self.remote.grow(waits);
        let mut collected = self.collected.borrow_mut();
        let more = waits.saturating_sub(collected.len());
        collected.reserve(more);
        self.room.set(waits);
        Some(())
    }
}
