//! Wakers, which any thread may call.
//!
//! A poll borrows a waker that points at its slot and counts nothing. Cloning that one takes a
//! counted cell from a pool. A cell holds only the task's id and the [`Remote`], so it is harmless
//! after the task or the runtime has gone.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem::ManuallyDrop;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering, fence};
use core::task::{RawWaker, RawWakerVTable, Waker};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::TaskId;
use super::task::{Slot, Task};
use crate::runtime::pool::Ptr;

#[derive(Clone, Copy, Default)]
struct Wake {
    task: Option<TaskId>,
    listed: bool,
}

#[derive(Default)]
struct State {
    /// By task index, so that no number of wakes needs more memory.
    wakes: Vec<Wake>,
    order: Vec<u32>,
    #[expect(clippy::vec_box, reason = "a cell in use is reached through a raw pointer")]
    free_cells: Vec<Box<WakerCell>>,
    cells: usize,
}

impl State {
    fn add_cells(&mut self, count: usize) {
        self.cells += count;
        self.free_cells.reserve(self.cells - self.free_cells.len());
        self.free_cells.extend((0..count).map(|_| Box::default()));
    }
}

/// What other threads share with the executor.
#[derive(Default)]
pub(super) struct Remote {
    state: Mutex<State>,
    /// Saves an idle frame the lock. Written only under it.
    any_woken: AtomicBool,
}

impl Remote {
    pub(super) fn new() -> Arc<Self> {
        let remote = Arc::<Self>::default();
        // Some platforms allocate a mutex at its first use.
        drop(remote.lock());
        remote
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn grow(&self, tasks: usize) {
        let mut state = self.lock();
        state.wakes.resize(tasks, Wake::default());
        let more = tasks - state.order.len();
        state.order.reserve(more);
    }

    pub(super) fn reserve_cells(&self, tasks: usize) {
        // A future that replaces its waker holds two for a moment.
        self.lock().add_cells(tasks + tasks.min(1));
    }

    #[inline]
    pub(super) fn any_woken(&self) -> bool {
        self.any_woken.load(Ordering::Acquire)
    }

    pub(super) fn wake(&self, task: TaskId) {
        let State { wakes, order, .. } = &mut *self.lock();
        let wake = &mut wakes[task.0.index as usize];
        // A late wake for an ended task must not hide one for its successor.
        wake.task = wake.task.max(Some(task));
        if !core::mem::replace(&mut wake.listed, true) {
            order.push(task.0.index);
        }
        self.any_woken.store(true, Ordering::Release);
    }

    /// Drops any wake for `task`, which is about to be polled anyway.
    pub(super) fn forget(&self, task: TaskId) {
        self.lock().wakes[task.0.index as usize].task = None;
    }

    pub(super) fn collect(
        &self,
        into: &mut VecDeque<TaskId>,
        mut is_new: impl FnMut(TaskId) -> bool,
    ) {
        let State { wakes, order, .. } = &mut *self.lock();
        let woken =
            order.drain(..).filter_map(|index| core::mem::take(&mut wakes[index as usize]).task);
        into.extend(woken.filter(|&task| is_new(task)));
        self.any_woken.store(false, Ordering::Release);
    }

    fn counted_waker(self: &Arc<Self>, task: TaskId) -> RawWaker {
        let mut state = self.lock();
        if state.free_cells.is_empty() {
            state.add_cells(1);
        }
        let mut cell = state.free_cells.pop().expect("one was just added");
        *cell = WakerCell { clones: AtomicUsize::new(1), target: Some((Arc::clone(self), task)) };
        RawWaker::new(Box::into_raw(cell).cast(), &COUNTED)
    }
}

#[derive(Default)]
struct WakerCell {
    clones: AtomicUsize,
    target: Option<(Arc<Remote>, TaskId)>,
}

static COUNTED: RawWakerVTable =
    RawWakerVTable::new(clone_counted, wake_and_drop, wake_counted, drop_counted);

// The four functions below are called only through `COUNTED`, with a cell that the caller holds a
// count on. While it has a count, nothing writes its `target`.

unsafe fn clone_counted(cell: *const ()) -> RawWaker {
    // SAFETY: see above.
    let clones = unsafe { &(*cell.cast::<WakerCell>()).clones };
    if clones.fetch_add(1, Ordering::Relaxed) > isize::MAX as usize {
        // Forgotten clones must not wrap the count.
        std::process::abort();
    }
    RawWaker::new(cell, &COUNTED)
}

unsafe fn wake_counted(cell: *const ()) {
    // SAFETY: see above.
    if let Some((remote, task)) = unsafe { &(*cell.cast::<WakerCell>()).target } {
        remote.wake(*task);
    }
}

unsafe fn wake_and_drop(cell: *const ()) {
    // SAFETY: see above; the count is given up last.
    unsafe {
        wake_counted(cell);
        drop_counted(cell);
    }
}

unsafe fn drop_counted(cell: *const ()) {
    let cell = cell.cast::<WakerCell>().cast_mut();
    // SAFETY: see above.
    if unsafe { (*cell).clones.fetch_sub(1, Ordering::Release) } != 1 {
        return;
    }
    fence(Ordering::Acquire);
    // SAFETY: the pointer came from `Box::into_raw`, and the last count is gone.
    let mut cell = unsafe { Box::from_raw(cell) };
    if let Some((remote, _)) = cell.target.take() {
        remote.lock().free_cells.push(cell);
    }
}

/// Lends `poll` the waker of `task`.
///
/// # Safety
/// `task` belongs to a `Frame<W>`, and is not freed before this returns.
#[inline(always)]
pub(super) unsafe fn with_waker<W, R>(task: Ptr<Task>, poll: impl FnOnce(&Waker) -> R) -> R {
    let vtable = const {
        &RawWakerVTable::new(clone_borrowed::<W>, wake_borrowed::<W>, wake_borrowed::<W>, |_| ())
    };
    // SAFETY: the waker is only lent, so it is used while the slot is live, and its functions are
    // safe on any thread.
    poll(&ManuallyDrop::new(unsafe { Waker::new(task.raw().as_ptr().cast(), vtable) }))
}

#[inline(always)]
pub(super) fn is_own(waker: &Waker, task: Ptr<Task>) -> bool {
    waker.data() == task.raw().as_ptr().cast_const().cast()
}

/// # Safety
/// `slot` is a `Slot<W>` that stays live for `'a`.
unsafe fn target<'a, W>(slot: *const ()) -> (&'a Arc<Remote>, TaskId) {
    let slot = slot.cast::<Slot<W>>();
    // SAFETY: a scoped thread may be here while the game's thread writes other fields. These three
    // never change, and no reference covers more than them.
    unsafe { (&(*(*slot).co.frame.raw().as_ptr()).executor.remote, (*slot).task.id) }
}

unsafe fn clone_borrowed<W>(slot: *const ()) -> RawWaker {
    // SAFETY: the promise of `with_waker`.
    let (remote, task) = unsafe { target::<W>(slot) };
    remote.counted_waker(task)
}

unsafe fn wake_borrowed<W>(slot: *const ()) {
    // SAFETY: the promise of `with_waker`.
    let (remote, task) = unsafe { target::<W>(slot) };
    remote.wake(task);
}
