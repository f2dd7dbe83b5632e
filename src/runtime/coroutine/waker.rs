//! Wakers, which any thread may call.
//!
//! Each task has a counted cell that holds its id and the [`Remote`], so a waker is harmless after
//! the task or the runtime has gone. A poll borrows the task's own count, and touches no atomic. A
//! cell that no clone outlives serves the next task; any other goes to a pool when its last clone
//! drops.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering, fence};
use core::task::{RawWaker, RawWakerVTable, Waker};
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
    cells: CellPool,
}

/// Cells come in blocks that last as long as the remote, which every cell in use keeps alive.
#[derive(Default)]
struct CellPool {
    blocks: Vec<NonNull<[WakerCell]>>,
    free: Vec<NonNull<WakerCell>>,
    total: usize,
}

// SAFETY: the pool owns its blocks, and a cell is `Send` and `Sync`.
unsafe impl Send for CellPool {}

impl CellPool {
    fn try_add(&mut self, count: usize) -> Option<()> {
        let mut block = Vec::new();
        block.try_reserve_exact(count).ok()?;
        block.resize_with(count, || WakerCell {
            clones: AtomicUsize::new(0),
            remote: None,
            task: TaskId::DEAD,
        });
        self.free.try_reserve(self.total + count - self.free.len()).ok()?;
        let block = NonNull::from(Box::leak(block.into_boxed_slice()));
        self.blocks.push(block);
        self.total += count;
        // SAFETY: each index is within the block.
        self.free.extend((0..count).rev().map(|index| unsafe { block.cast().add(index) }));
        Some(())
    }

    fn take(&mut self) -> NonNull<WakerCell> {
        if self.free.is_empty() {
            self.try_add(self.total.clamp(8, 4096));
        }
        self.free.pop().expect("there is no memory for another waker")
    }
}

impl Drop for CellPool {
    fn drop(&mut self) {
        for block in &self.blocks {
            // SAFETY: it came from `Box::leak`, and no cell is in use, or the remote would live.
            drop(unsafe { Box::from_raw(block.as_ptr()) });
        }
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

    pub(super) fn try_reserve_cells(&self, tasks: usize) -> Option<()> {
        // One for each task, and as many for wakers that outlive theirs.
        self.lock().cells.try_add(2 * tasks)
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
}

struct WakerCell {
    clones: AtomicUsize,
    /// `None` in the pool, which the remote owns.
    remote: Option<Arc<Remote>>,
    task: TaskId,
}

static VTABLE: RawWakerVTable = RawWakerVTable::new(clone_waker, wake_and_drop, wake, drop_waker);

// The four functions below are called only through `VTABLE`, with a cell that the caller holds a
// count on. While a waker has a count, only `clones` changes.

unsafe fn clone_waker(cell: *const ()) -> RawWaker {
    // SAFETY: see above.
    let clones = unsafe { &(*cell.cast::<WakerCell>()).clones };
    if clones.fetch_add(1, Ordering::Relaxed) > isize::MAX as usize {
        // Forgotten clones must not wrap the count.
        std::process::abort();
    }
    RawWaker::new(cell, &VTABLE)
}

unsafe fn wake(cell: *const ()) {
    // SAFETY: see above.
    if let WakerCell { remote: Some(remote), task, .. } = unsafe { &*cell.cast::<WakerCell>() } {
        remote.wake(*task);
    }
}

unsafe fn wake_and_drop(cell: *const ()) {
    // SAFETY: see above; the count is given up last.
    unsafe {
        wake(cell);
        drop_waker(cell);
    }
}

unsafe fn drop_waker(cell: *const ()) {
    let cell = cell.cast::<WakerCell>().cast_mut();
    // SAFETY: see above.
    if unsafe { (*cell).clones.fetch_sub(1, Ordering::Release) } != 1 {
        return;
    }
    fence(Ordering::Acquire);
    // SAFETY: the last count is gone, so the cell is ours alone. A waker's pointer is never null.
    let (remote, cell) = unsafe { ((*cell).remote.take(), NonNull::new_unchecked(cell)) };
    if let Some(remote) = remote {
        remote.lock().cells.free.push(cell);
    }
}

/// One count on a cell, held for whichever task has a given index.
pub(super) struct OwnedCell(NonNull<WakerCell>);

impl OwnedCell {
    pub(super) fn new(remote: &Arc<Remote>) -> Self {
        let (cell, remote) = (remote.lock().cells.take(), Some(Arc::clone(remote)));
        // SAFETY: a free cell is ours alone, and holds nothing to drop.
        unsafe {
            cell.write(WakerCell { clones: AtomicUsize::new(1), remote, task: TaskId::DEAD })
        };
        Self(cell)
    }

    /// Makes this the cell of `task`. Wakers of the task before it keep the old cell.
    #[inline(always)]
    pub(super) fn assign(&mut self, task: TaskId, remote: &Arc<Remote>) -> TaskWaker {
        // SAFETY: our count keeps the cell live.
        if unsafe { &(*self.0.as_ptr()).clones }.load(Ordering::Acquire) != 1 {
            self.replace(remote);
        }
        // SAFETY: ours is the only count, and the last task that borrowed it has gone.
        unsafe { (*self.0.as_ptr()).task = task };
        TaskWaker(self.0)
    }

    #[cold]
    fn replace(&mut self, remote: &Arc<Remote>) {
        *self = Self::new(remote);
    }
}

impl Drop for OwnedCell {
    fn drop(&mut self) {
        // SAFETY: this gives up our count.
        unsafe { drop_waker(self.0.as_ptr().cast()) };
    }
}

/// A task's view of its cell.
#[derive(Clone, Copy)]
pub(super) struct TaskWaker(NonNull<WakerCell>);

impl TaskWaker {
    /// # Safety
    /// The cell's owner neither drops nor assigns it while the waker is in use.
    #[inline(always)]
    pub(super) unsafe fn borrow(self) -> ManuallyDrop<Waker> {
        // SAFETY: the owner's count stands in for this waker's, which is never given up.
        ManuallyDrop::new(unsafe { Waker::new(self.0.as_ptr().cast(), &VTABLE) })
    }

    #[inline(always)]
    pub(super) fn is(self, waker: &Waker) -> bool {
        waker.data() == self.0.as_ptr().cast_const().cast()
    }
}
