//! Wakers, which any thread may call.
//!
//! Each task has a counted cell that holds its id and the [`Remote`], so a waker is harmless after
//! the task or the runtime has gone. A poll borrows the task's own count, and touches no atomic. A
//! cell that no clone outlives serves the next task; any other goes to a pool when its last clone
//! drops.
#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering, fence};
use core::task::{Context, RawWaker, RawWakerVTable, Waker};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::TaskId;
use crate::memory::blocks::Blocks;
use crate::runtime::growth::{grow_in_steps, push_in_steps, reserve_touched, shrink_to};

const MOST_CELLS_AT_ONCE: usize = 1024;

#[derive(Clone, Copy, Default)]
struct Wake {
    task: Option<TaskId>,
    listed: bool,
}

struct State {
    /// By task index, so that no number of wakes needs more memory.
    wakes: Blocks<Wake>,
    order: Blocks<u32>,
    cells: CellPool,
}

/// Cells come in blocks that last as long as the remote, which every cell in use keeps alive.
struct CellPool {
    blocks: Vec<NonNull<[WakerCell]>>,
    free: Blocks<NonNull<WakerCell>>,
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
        grow_in_steps(&mut self.free, self.total + count);
        let block = NonNull::from(Box::leak(block.into_boxed_slice()));
        self.blocks.push(block);
        self.total += count;
        // SAFETY: each index is within the block.
        (0..count).rev().for_each(|index| self.free.push(unsafe { block.cast().add(index) }));
        Some(())
    }

    fn take(&mut self) -> NonNull<WakerCell> {
        if self.free.len() == 0 {
            self.try_add(self.total.clamp(8, MOST_CELLS_AT_ONCE));
        }
        self.free.pop().expect("there is no memory for another waker")
    }

    /// Frees the blocks of which no cell is in use.
    fn shrink_to_fit(&mut self) {
        let mut free: Vec<_> = core::iter::from_fn(|| self.free.pop()).collect();
        free.sort_unstable();
        shrink_to(&mut self.free, 0);
        self.blocks.retain(|&block| {
            let first = block.cast::<WakerCell>();
            let cells = &free[free.partition_point(|&cell| cell < first)..];
            let end = first.as_ptr().wrapping_add(block.len());
            let cells = &cells[..cells.partition_point(|cell| cell.as_ptr() < end)];
            if cells.len() < block.len() {
                cells.iter().for_each(|&cell| push_in_steps(&mut self.free, cell));
                return true;
            }
            self.total -= block.len();
            // SAFETY: it came from `Box::leak`, and all its cells were free.
            drop(unsafe { Box::from_raw(block.as_ptr()) });
            false
        });
        self.blocks.shrink_to_fit();
        grow_in_steps(&mut self.free, self.total);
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
pub(super) struct Remote {
    state: Mutex<State>,
    /// Saves an idle frame the lock. Written only under it.
    any_woken: AtomicBool,
}

impl Remote {
    pub(super) fn new() -> Arc<Self> {
        let cells = CellPool { blocks: Vec::new(), free: Blocks::new(), total: 0 };
        let state = Mutex::new(State { wakes: Blocks::new(), order: Blocks::new(), cells });
        let remote = Arc::new(Self { state, any_woken: AtomicBool::new(false) });
        // Some platforms allocate a mutex at its first use.
        drop(remote.lock());
        remote
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn grow(&self, tasks: usize) {
        grow_in_steps(&mut self.lock().order, tasks);
    }

    pub(super) fn try_reserve(&self, tasks: usize) -> Option<()> {
        let State { wakes, order, cells } = &mut *self.lock();
        reserve_touched(wakes, tasks)?;
        reserve_touched(order, tasks)?;
        // One for each task, and as many for wakers that outlive theirs.
        match (2 * tasks).saturating_sub(cells.total) {
            0 => Some(()),
            more => cells.try_add(more),
        }
    }

    /// Forgets every task index from `tasks` up.
    pub(super) fn shrink_to(&self, tasks: usize) {
        let State { wakes, order, cells } = &mut *self.lock();
        shrink_to(wakes, tasks);
        let listed: Vec<_> = (0..order.len()).map(|place| order[place]).collect();
        shrink_to(order, 0);
        grow_in_steps(order, tasks);
        listed.into_iter().filter(|&index| (index as usize) < tasks).for_each(|i| order.push(i));
        cells.shrink_to_fit();
    }

    #[inline]
    pub(super) fn any_woken(&self) -> bool {
        self.any_woken.load(Ordering::Acquire)
    }

    pub(super) fn wake(&self, task: TaskId) {
        let State { wakes, order, .. } = &mut *self.lock();
        let Some(wake) = wakes.get_mut(task.0.index as usize) else { return };
        // A late wake for an ended task must not hide one for its successor.
        wake.task = wake.task.max(Some(task));
        if !core::mem::replace(&mut wake.listed, true) {
            push_in_steps(order, task.0.index);
        }
        self.any_woken.store(true, Ordering::Release);
    }

    /// Drops any wake for `task`, which is about to be polled anyway.
    pub(super) fn forget(&self, task: TaskId) {
        self.lock().wakes[task.0.index as usize].task = None;
    }

    /// Tells `each` of the wakes since the last call, in order.
    pub(super) fn collect(&self, each: impl FnMut(TaskId)) {
        let State { wakes, order, .. } = &mut *self.lock();
        let take = |place| core::mem::take(&mut wakes[order[place] as usize]).task;
        (0..order.len()).filter_map(take).for_each(each);
        order.truncate(0);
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
    /// The cell of a task index that is one above all so far.
    pub(super) fn for_new_index(remote: &Arc<Remote>) -> Self {
        let mut state = remote.lock();
        push_in_steps(&mut state.wakes, Wake::default());
        Self::new(remote, &mut state.cells)
    }

    fn new(remote: &Arc<Remote>, cells: &mut CellPool) -> Self {
        let (cell, remote) = (cells.take(), Some(Arc::clone(remote)));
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
        // Dropping the old cell takes the lock too.
        let new = Self::new(remote, &mut remote.lock().cells);
        *self = new;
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
    pub(super) fn is(self, waker: PollWaker<'_>) -> bool {
        waker.data == self.0.as_ptr().cast_const().cast()
    }

    #[inline(always)]
    pub(super) fn prefetch(self) {
        crate::memory::prefetch(self.0.as_ptr());
    }

    /// A clone of `waker`, unless that is this one.
    pub(super) fn clone_if_foreign(self, waker: PollWaker<'_>) -> Option<Waker> {
        // SAFETY: these are the parts of a waker that is still borrowed, and its count is not taken.
        let borrowed = ManuallyDrop::new(unsafe { Waker::new(waker.data, waker.vtable) });
        (!self.is(waker)).then(|| Waker::clone(&borrowed))
    }
}

/// The waker of a poll, by value. If no slow path takes the address of a context, a coroutine that
/// is inlined whole never has to build one.
#[derive(Clone, Copy)]
pub(super) struct PollWaker<'a> {
    data: *const (),
    vtable: &'static RawWakerVTable,
    waker: PhantomData<&'a Waker>,
}

impl<'a> PollWaker<'a> {
    #[inline(always)]
    pub(super) fn of(cx: &Context<'a>) -> Self {
        Self { data: cx.waker().data(), vtable: cx.waker().vtable(), waker: PhantomData }
    }
}
