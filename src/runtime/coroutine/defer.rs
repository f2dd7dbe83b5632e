//! Cleanup that gets the world however a coroutine ends.
#![allow(unsafe_code)]

use core::fmt;

use super::Co;
use crate::runtime::Frame;
use crate::runtime::callback::Callback;
use crate::runtime::fault::Offender;
use crate::runtime::frame::Running;
use crate::runtime::owed::Owed;
use crate::runtime::ptr::Ptr;
use crate::runtime::scheduler::Label;
use crate::runtime::unwind::{FirstPanic, Restore};
use crate::watch::SourceKind;

/// Cleanups that leave more cleanups can go on for ever only by starting coroutines. So each round
/// after these counts as one `start` deeper, and `Limits::start_depth` ends them.
const FREE_ROUNDS: usize = 1024;

/// Runs a cleanup when it is dropped. See [`Co::defer`].
///
/// ```
/// use hitchless::Runtime;
/// use std::time::Duration;
///
/// let mut shielded = false;
/// let runtime = Runtime::<bool>::new();
/// let boss = runtime.start(&mut shielded, async |co| {
///     co.with(|shielded, _| *shielded = true);
///     let _shield = co.defer(|shielded, _| *shielded = false);
///     co.wait(Duration::from_secs(10)).await;
/// });
///
/// runtime.stop_now(&mut shielded, boss);
/// assert!(!shielded);
/// ```
#[must_use = "the cleanup runs when this is dropped, so bind it: `let _guard = co.defer(..)`"]
pub struct Defer<'a, W> {
    co: &'a Co<W>,
    cleanup: Option<Ptr<Callback<W>>>,
}

impl<W> Co<W> {
    /// Runs `cleanup` when the guard is dropped: at the end of its scope, on a stop, or on a panic.
    ///
    /// After a stop it runs as soon as the system, callback or poll that made the stop returns.
    /// Dropping the runtime has no world to give it, so call
    /// [`cancel_all_now`](Frame::cancel_all_now) first if it must run then.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut speed, mut runtime) = (1, Runtime::<u32>::new());
    /// let sprint = runtime.start(&mut speed, async move |co| {
    ///     co.with(|speed, _| *speed = 3);
    ///     let _slow_down = co.defer(|speed, _| *speed = 1);
    ///     co.wait(ms(5000)).await;
    /// });
    /// runtime.tick(&mut speed, ms(16));
    /// assert_eq!(speed, 3);
    ///
    /// runtime.stop_now(&mut speed, sprint);
    /// assert_eq!(speed, 1);
    /// ```
    #[track_caller]
    pub fn defer(&self, cleanup: impl FnOnce(&mut W, &Frame<W>) + 'static) -> Defer<'_, W> {
        let name = self.frame.executor.records.borrow()[self.id().0.index].label.name;
        // The slot is taken now, so that stopping many coroutines at once needs no memory.
        let cleanup =
            Callback::once(&self.frame.pool, cleanup, self.current_owner(), Label::here(name));
        Defer { co: self, cleanup: Some(cleanup) }
    }
}

impl<W> Defer<'_, W> {
    /// Drops the cleanup without running it.
    pub fn dismiss(mut self) {
        if let Some(cleanup) = self.cleanup.take() {
            // SAFETY: the guard held the only copy.
            unsafe { self.co.frame.drop_callback(cleanup) };
        }
    }
}

impl<W> Drop for Defer<'_, W> {
    fn drop(&mut self) {
        let Some(cleanup) = self.cleanup.take() else { return };
        let frame = &*self.co.frame;
        let mut panic = FirstPanic::default();
        // SAFETY: the guard held the only copy, and it is queued only if this does not run.
        let run = |world: &mut W| unsafe { frame.run_cleanup(world, cleanup, &mut panic) };
        // A cleanup that panicked during an unwind would abort.
        if std::thread::panicking() || self.co.world.borrow(run).is_none() {
            frame.cleanups.push(cleanup);
            frame.owed.set(Owed::CLEAN_UP, true);
        }
        panic.resume();
    }
}

impl<W> fmt::Debug for Defer<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Defer").finish_non_exhaustive()
    }
}

impl<W> Frame<W> {
    /// Follows a run: runs the queued cleanups, and hands the faults of ended runs to the handler.
    #[inline(always)]
    pub(in crate::runtime) fn clean_up(&self, world: &mut W) {
        if self.owed.has(Owed::CLEAN_UP) {
            self.run_cleanups(world, FirstPanic::default());
        }
    }

    /// As `clean_up`, and then lets `panic` go on.
    #[inline(always)]
    pub(super) fn clean_up_after(&self, world: &mut W, panic: FirstPanic) {
        if panic.has_one() || self.owed.has(Owed::CLEAN_UP) {
            self.run_cleanups(world, panic);
        }
    }

    /// Runs `work` and then the queued cleanups, even if it panics. The caller's run goes on.
    pub(in crate::runtime) fn then_clean_up<R>(
        &self,
        world: &mut W,
        work: impl FnOnce() -> R,
    ) -> R {
        let mut panic = FirstPanic::default();
        let result = panic.catch(work);
        self.forget_refused_starts();
        let _depth = Restore::set(&self.depth, self.depth.get() + 1);
        self.clean_up_after(world, panic);
        result.expect("a panic has been resumed")
    }

    #[cold]
    fn run_cleanups(&self, world: &mut W, mut panic: FirstPanic) {
        let faults = &self.faults;
        let _handlers = Restore::set(&faults.handlers_in_a_row, faults.handlers_in_a_row.get());
        let _running = Restore::set(&self.running, Running::default());
        faults.end_runs(self.depth.get());
        let mut rounds = 0_usize;
        while !self.cleanups.is_empty() || self.handle_fault(world, &mut panic) {
            let depth = self.depth.get() + rounds.saturating_sub(FREE_ROUNDS);
            self.forget_refused_starts();
            let _depth = Restore::set(&self.depth, depth);
            // Taking them all keeps a cleanup that calls `start` from running the rest inside it.
            for cleanup in self.cleanups.take() {
                let offender = Offender { label: cleanup.label, owner: cleanup.owner };
                let _label = Restore::set(&self.running_label, Some(offender.label));
                let mut own_panic = FirstPanic::default();
                // SAFETY: the queue held the only copy.
                unsafe { self.run_cleanup(world, cleanup, &mut own_panic) };
                panic.catch(|| self.blame(own_panic, || offender));
                faults.end_runs(depth);
            }
            rounds = if self.cleanups.is_empty() { 0 } else { rounds + 1 };
        }
        self.owed.set(Owed::CLEAN_UP, faults.any_in_this_frame());
        panic.resume();
    }

    /// # Safety
    /// The caller gives up the only copy of `cleanup`.
    unsafe fn run_cleanup(&self, world: &mut W, cleanup: Ptr<Callback<W>>, panic: &mut FirstPanic) {
        let running = Running { owner: cleanup.owner, ..self.running.get() };
        let _running = Restore::set(&self.running, running);
        // SAFETY: the caller's promise.
        unsafe {
            self.run_callback(world, cleanup, SourceKind::Coroutine, panic);
            Callback::destroy(cleanup, &self.pool, panic);
        }
    }

    /// Drops the queued cleanups, for want of a world.
    pub(in crate::runtime) fn discard_cleanups(&self, panic: &mut FirstPanic) {
        for cleanup in self.cleanups.take() {
            // SAFETY: the queue held the only copy.
            unsafe { Callback::destroy(cleanup, &self.pool, panic) };
        }
    }
}
