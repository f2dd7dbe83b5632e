//! The tables and lists of all coroutines, and the room that they have.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::task::Waker;

use super::linked_nodes::{Queued, Siblings};
use super::wait_node::Node;
use super::wait_ring::{Ring, RingId};
use super::waker::{OwnedCell, Remote, TaskWaker};
use super::{TaskId, budget, event, task};
use crate::runtime::id_table::{Table, reserve_touched};
use crate::runtime::owner::Membership;
use crate::runtime::per_clock::PerClock;
use crate::runtime::ptr::Ptr;
use crate::runtime::scheduler::Label;

/// The part of a coroutine that a plain resume does not touch.
pub(super) struct Record {
    pub(super) task: Ptr<task::Task>,
    pub(super) label: Label,
    pub(super) membership: Option<Membership>,
    /// Who waits for this coroutine to finish.
    pub(super) waiters: Queued,
    /// Its waits beyond the one in its header.
    pub(super) extras: Siblings,
    /// The foreign waker of the wait in its header.
    pub(super) waker: Option<Waker>,
    pub(super) spent: budget::Spent,
    pub(super) gap: event::Gap,
    /// The frame in which it was last paused.
    pub(super) paused_in: u64,
    /// `cancel_all` will stop it.
    pub(super) condemned: bool,
    /// Its waker was called, and it has not been polled for that yet.
    pub(super) woken: bool,
}

pub(in crate::runtime) struct Executor {
    pub(super) records: RefCell<Table<Record>>,
    pub(super) live: Cell<usize>,
    pub(super) extra_nodes: Cell<usize>,
    pub(super) peak_extra_nodes: Cell<usize>,
    pub(super) rings: [Ring; RingId::COUNT],
    pub(super) sleepers: PerClock<Ptr<Node>>,
    /// A coroutine is running, or its waiters are about to.
    pub(super) driving: Cell<bool>,
    /// The waiters that the current poll has released. They go to the front of `released`, so
    /// that each runs right after whoever released it, with no recursion.
    pub(super) just_released: Cell<Queued>,
    pub(super) released: Cell<Queued>,
    pub(super) remote: Arc<Remote>,
    /// By task index.
    pub(super) waker_cells: RefCell<Vec<OwnedCell>>,
    /// How many waits the rings have room for, and how many tasks `remote` and `collected` have.
    pub(super) room: Cell<usize>,
    pub(super) collected: RefCell<VecDeque<TaskId>>,
}

impl Executor {
    pub(in crate::runtime) fn new() -> Self {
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
    pub(in crate::runtime) fn try_reserve(&self, tasks: usize) -> Option<()> {
        self.records.borrow_mut().try_reserve(tasks)?;
        self.sleepers.try_reserve([tasks; 3])?;
        reserve_touched(&mut self.waker_cells.borrow_mut(), tasks)?;
        self.make_room(tasks)?;
        self.remote.try_reserve_cells(tasks)
    }

    /// The reservation under which nothing so far would have grown.
    pub(in crate::runtime) fn peak(&self) -> usize {
        self.records.borrow().peak() + self.peak_extra_nodes.get()
    }

    pub(in crate::runtime) fn sleepers(&self) -> &PerClock<Ptr<Node>> {
        &self.sleepers
    }

    #[inline(always)]
    pub(super) fn ring(&self, id: RingId) -> &Ring {
        &self.rings[id as usize]
    }

    /// Whether every task has been destroyed.
    pub(in crate::runtime) fn is_empty(&self) -> bool {
        self.records.borrow().keys().next().is_none()
    }

    #[inline(always)]
    pub(super) fn waker_for(&self, id: TaskId, peak_tasks: usize) -> TaskWaker {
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
    pub(super) fn keep_up_with(&self, peak_tasks: usize) {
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
