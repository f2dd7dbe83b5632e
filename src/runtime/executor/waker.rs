//! Wakers, which any thread may call.
//!
//! Each task index leases a counted cell that holds its id, so a waker is harmless after the task or the
//! runtime has gone. A cell serves another task only when no clone of its waker is left.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::task::Wake;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering, fence};
use core::task::Waker;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::memory::blocks::Blocks;
use crate::runtime::ids::TaskId;
use crate::runtime::storage::growth::{
    grow_vec, push_in_steps, reserve_touched, shrink_to, try_reserve_vec,
};

const MOST_CELLS_AT_ONCE: usize = 256;

#[derive(Clone, Copy, Default)]
struct Call {
    task: Option<TaskId>,
    is_in_order: bool,
}

struct Calls {
    /// By task index, so that no number of wakes needs more memory.
    by_index: Blocks<Call>,
    order: Vec<u32>,
}

/// What other threads share with the executor.
struct Remote {
    calls: Mutex<Calls>,
    /// Saves an idle frame the lock. Written only under it.
    any_calls: AtomicBool,
}

impl Remote {
    fn lock(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wake(&self, task: TaskId) {
        let Calls { by_index, order } = &mut *self.lock();
        let Some(call) = by_index.get_mut(task.0.index() as usize) else { return };
        // A late wake for an ended task must not hide one for its successor.
        call.task = call.task.max(Some(task));
        if !core::mem::replace(&mut call.is_in_order, true) {
            order.push(task.0.index());
        }
        self.any_calls.store(true, Ordering::Release);
    }
}

struct WakerCell {
    task: AtomicU64,
    remote: Arc<Remote>,
}

impl Wake for WakerCell {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.remote.wake(TaskId::from_bits(self.task.load(Ordering::Relaxed)).unwrap_or_default());
    }
}

/// Whether no waker leads to `cell` but the `own` that its task has.
#[inline]
fn has_only(cell: &Arc<WakerCell>, own: usize) -> bool {
    let has_only = Arc::strong_count(cell) == 1 + own;
    // The last clone's wake must not see the next task's id.
    fence(Ordering::Acquire);
    has_only
}

/// The last two lists have room for every cell.
#[derive(Default)]
struct Cells {
    /// By task index.
    leased: Blocks<Arc<WakerCell>>,
    free: Vec<Arc<WakerCell>>,
    /// Those whose clones outlived their task.
    lingering: Vec<Arc<WakerCell>>,
    /// Twice what the last sweep left lingering, so that sweeps cost each task a constant time.
    sweep_at: usize,
    total: usize,
}

pub(crate) struct Wakers {
    remote: Arc<Remote>,
    cells: RefCell<Cells>,
    /// The tasks that the step has yet to poll for a wake.
    pub(crate) collected: RefCell<VecDeque<TaskId>>,
}

impl Wakers {
    pub(super) fn new() -> Self {
        let calls = Mutex::new(Calls { by_index: Blocks::new(), order: Vec::new() });
        let remote = Arc::new(Remote { calls, any_calls: AtomicBool::new(false) });
        // Some platforms allocate a mutex at its first use.
        drop(remote.lock());
        Self { remote, cells: RefCell::default(), collected: RefCell::default() }
    }

    pub(super) fn try_reserve(&self, tasks: usize) -> Option<()> {
        let (cells, Calls { by_index, order }) =
            (&mut *self.cells.borrow_mut(), &mut *self.remote.lock());
        reserve_touched(by_index, tasks)?;
        try_reserve_vec(order, tasks)?;
        let mut collected = self.collected.take().into();
        let has_room = try_reserve_vec(&mut collected, tasks);
        self.collected.replace(collected.into());
        has_room?;
        reserve_touched(&mut cells.leased, tasks)?;
        // One for each task, and as many for wakers that outlive theirs.
        try_reserve_vec(&mut cells.free, 2 * tasks)?;
        try_reserve_vec(&mut cells.lingering, 2 * tasks)?;
        self.add_cells(cells, (2 * tasks).saturating_sub(cells.total));
        Some(())
    }

    /// Forgets every task index from `tasks` up.
    pub(super) fn shrink_to(&self, tasks: usize) {
        let Cells { leased, free, lingering, sweep_at, total } = &mut *self.cells.borrow_mut();
        shrink_to(leased, tasks);
        *total = tasks;
        (*free, *lingering, *sweep_at) =
            (Vec::with_capacity(*total), Vec::with_capacity(*total), 0);
        let Calls { by_index, order } = &mut *self.remote.lock();
        shrink_to(by_index, tasks);
        order.retain(|&index| (index as usize) < tasks);
        order.shrink_to(tasks);
        self.collected.borrow_mut().shrink_to(tasks);
    }

    /// Gives the waker of a task index that is one above all so far, and makes room for its wakes.
    pub(super) fn add_index(&self) -> Waker {
        let Calls { by_index, order } = &mut *self.remote.lock();
        push_in_steps(by_index, Call::default());
        grow_vec(order, by_index.capacity());
        let mut collected = self.collected.borrow_mut();
        if collected.capacity() < by_index.capacity() {
            let mut tasks = core::mem::take(&mut *collected).into();
            grow_vec(&mut tasks, by_index.capacity());
            *collected = tasks.into();
        }
        let cells = &mut *self.cells.borrow_mut();
        let cell = self.unused_cell(cells);
        push_in_steps(&mut cells.leased, cell.clone());
        cell.into()
    }

    /// Has its index's waker wake `task`. If clones of that are left, it gives another in its place.
    #[inline]
    pub(super) fn serve(&self, task: TaskId) -> Option<Waker> {
        let (cells, index) = (&mut *self.cells.borrow_mut(), task.0.index() as usize);
        let cell = &cells.leased[index];
        if !has_only(cell, 1) {
            return Some(self.renew(cells, task));
        }
        cell.task.store(task.to_bits(), Ordering::Relaxed);
        None
    }

    #[cold]
    fn renew(&self, cells: &mut Cells, task: TaskId) -> Waker {
        let new = self.unused_cell(cells);
        new.task.store(task.to_bits(), Ordering::Relaxed);
        let old = core::mem::replace(&mut cells.leased[task.0.index() as usize], new.clone());
        cells.lingering.push(old);
        new.into()
    }

    /// Whether `waker` is the task's own, or a clone of it.
    pub(super) fn is_of(&self, task: TaskId, waker: &Waker) -> bool {
        waker.data() == Arc::as_ptr(&self.cells.borrow().leased[task.0.index() as usize]).cast()
    }

    fn unused_cell(&self, cells: &mut Cells) -> Arc<WakerCell> {
        if cells.free.is_empty() && cells.lingering.len() >= cells.sweep_at {
            cells.free.extend(cells.lingering.extract_if(.., |cell| has_only(cell, 0)));
            cells.sweep_at = 2 * cells.lingering.len();
        }
        if cells.free.is_empty() {
            self.add_cells(cells, cells.total.clamp(8, MOST_CELLS_AT_ONCE));
        }
        cells.free.pop().expect("some have just been added")
    }

    fn add_cells(&self, cells: &mut Cells, count: usize) {
        cells.total += count;
        if cells.total > cells.free.capacity() {
            grow_vec(&mut cells.free, cells.total.next_power_of_two());
            grow_vec(&mut cells.lingering, cells.total.next_power_of_two());
        }
        let cell = |_| WakerCell { task: AtomicU64::new(0), remote: self.remote.clone() };
        cells.free.extend((0..count).map(cell).map(Arc::new));
    }

    #[inline]
    pub(crate) fn any_called(&self) -> bool {
        self.remote.any_calls.load(Ordering::Acquire)
    }

    pub(crate) fn wake(&self, task: TaskId) {
        self.remote.wake(task);
    }

    /// Drops any wake for `task`, which is about to be polled anyway.
    pub(crate) fn forget(&self, task: TaskId) {
        self.remote.lock().by_index[task.0.index() as usize].task = None;
    }

    /// Adds to `collected` those of the wakes since the last call that `is_new` accepts, in order.
    pub(crate) fn collect(&self, is_new: impl FnMut(&TaskId) -> bool) {
        let Calls { by_index, order } = &mut *self.remote.lock();
        let tasks =
            order.drain(..).filter_map(|index| core::mem::take(&mut by_index[index as usize]).task);
        self.collected.borrow_mut().extend(tasks.filter(is_new));
        self.remote.any_calls.store(false, Ordering::Release);
    }
}
