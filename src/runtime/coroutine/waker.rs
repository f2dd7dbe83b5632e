//! Wakers, which any thread may call.
//!
//! A poll borrows a waker that points at a [`Lender`] and counts nothing. Cloning that one takes a
//! counted cell from a pool. A cell holds only the task's id and the [`Remote`], so it is harmless
//! after the task or the runtime has gone.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::Cell;
use core::mem::ManuallyDrop;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering, fence};
use core::task::{Context, RawWaker, RawWakerVTable, Waker};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::TaskId;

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

/// What a borrowed waker points at. One serves a whole run of polls, since building a `Context`
/// for each would be a fifth of a resume.
struct Lender<'a> {
    remote: &'a Arc<Remote>,
    /// Written only between polls, when no other thread can have the waker.
    task: Cell<TaskId>,
}

/// A context that can be pointed at one task after another.
pub(super) struct LentContext<'a> {
    lender: &'a Lender<'a>,
    context: Context<'a>,
}

impl<'a> LentContext<'a> {
    #[inline(always)]
    pub(super) fn with<R>(remote: &Arc<Remote>, work: impl FnOnce(LentContext<'_>) -> R) -> R {
        let lender = Lender { remote, task: Cell::new(TaskId::DEAD) };
        // SAFETY: the waker is only lent, for less time than `lender` lives. A future cannot keep
        // the reference past its poll, so no thread reads `task` while `of` writes it.
        let waker = ManuallyDrop::new(unsafe { Waker::new((&raw const lender).cast(), &BORROWED) });
        work(LentContext { lender: &lender, context: Context::from_waker(&waker) })
    }

    /// The context for one poll of `task`.
    #[inline(always)]
    pub(super) fn of(&mut self, task: TaskId) -> &mut Context<'a> {
        self.lender.task.set(task);
        &mut self.context
    }
}

/// Whether `waker` is the one that the executor lent. It cannot be another task's, since a script
/// borrows nothing from the one that starts it.
#[inline(always)]
pub(super) fn is_own(waker: &Waker) -> bool {
    core::ptr::eq(waker.vtable(), &BORROWED)
}

static BORROWED: RawWakerVTable =
    RawWakerVTable::new(clone_borrowed, wake_borrowed, wake_borrowed, |_| ());

unsafe fn clone_borrowed(lender: *const ()) -> RawWaker {
    // SAFETY: `LentContext::with` made this waker from a lender that is still live.
    let lender = unsafe { &*lender.cast::<Lender<'_>>() };
    lender.remote.counted_waker(lender.task.get())
}

unsafe fn wake_borrowed(lender: *const ()) {
    // SAFETY: as in `clone_borrowed`.
    let lender = unsafe { &*lender.cast::<Lender<'_>>() };
    lender.remote.wake(lender.task.get());
}
