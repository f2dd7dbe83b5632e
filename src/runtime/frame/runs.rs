//! A *run* is one call of a system, callback, cleanup or poll. This is what follows one: the cleanups
//! that it left, and then its faults.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use core::cell::{Cell, RefCell};
use core::panic::Location;

use super::timers::{Call, CallOnce};
use super::{Co, Frame};
use crate::runtime::fault::{Fault, FaultKind, FaultQueue, Label, Limits, Offender, Runaways};
use crate::runtime::ids::{Owner, TaskId};
use crate::runtime::storage::{Chain, Chained, Link, Shared, unsize};
use crate::runtime::unwind::{FirstPanic, Restore};
use crate::time::ClockKind;
use crate::watch::{SourceKind, allow_allocations};

/// Cleanups that leave more cleanups can go on for ever only by starting coroutines. So each round
/// after these counts as one `start` deeper, and `Limits::start_depth` ends them.
const FREE_ROUNDS: usize = 1024;

/// The coroutine that is running, if one is, and the owner that new things inherit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Running {
    pub(crate) task: Option<TaskId>,
    pub(crate) owner: Option<Owner>,
}

/// How many nanoseconds ago a timed wait was due. It is kept for the one poll that the wait resumes.
#[derive(Clone, Copy)]
pub(super) struct Lateness {
    /// The index of its task.
    pub(super) task: u32,
    pub(super) clock: ClockKind,
    pub(super) by: u64,
}

struct Deferred<F: ?Sized> {
    offender: Offender,
    closure: F,
}

/// A closure from `defer`. It has its place in the queue with it, so that stopping many coroutines at
/// once needs no memory.
pub(crate) struct Cleanup<W>(Link<Deferred<dyn Call<W>>>);

impl<W> Cleanup<W> {
    #[track_caller]
    pub(crate) fn new(co: &Co<W>, f: impl FnOnce(&mut W, &Frame<W>) + 'static) -> Self {
        let label = Label::here(co.executor().label(co.id()).and_then(|label| label.name));
        let offender = Offender { label, owner: co.current_owner() };
        let deferred = Chained::new(Deferred { offender, closure: CallOnce::new(f) });
        Self(unsize!(Shared::new(&co.executor().pool, deferred), Chained<Deferred<dyn Call<W>>>))
    }

    /// Runs it at once if `co` has the world, and otherwise when the run under way ends.
    pub(crate) fn run_or_queue(self, co: &Co<W>) {
        let (mut cleanup, mut panic) = (Some(self), FirstPanic::default());
        // A cleanup that panicked during an unwind would abort.
        if !std::thread::panicking() {
            co.try_with(|world, frame| {
                cleanup.take().map(|it| frame.run_cleanup(world, it, &mut panic))
            });
        }
        panic.resume();
        if let Some(cleanup) = cleanup {
            co.frame().runs.queue(cleanup);
        }
    }
}

type Handler<W> = Box<dyn FnMut(&mut W, &Frame<W>, &Fault)>;

pub(crate) struct Runs<W> {
    pub(super) running: Cell<Running>,
    /// Of the system, callback or cleanup that is running. A task has its label in its record.
    pub(super) label: Cell<Option<Label>>,
    /// How many calls that lend the world to other runs, such as `start`, are under way.
    pub(super) depth: Cell<usize>,
    /// A coroutine is running, or its waiters are about to.
    pub(super) is_polling: Cell<bool>,
    /// Whose poll the panic that is under way has left, for `despite_panics`.
    pub(super) panicked_in_poll: Cell<Option<TaskId>>,
    pub(super) lateness: Cell<Option<Lateness>>,
    pub(super) runaways: Runaways,
    /// A cleanup or a fault is waiting.
    pub(super) needs_clean_up: Cell<bool>,
    /// A poll has released a waiter, or left something that the next poll must not find.
    pub(super) needs_follow_up: Cell<bool>,
    cleanups: RefCell<Chain<Deferred<dyn Call<W>>>>,
    faults: RefCell<FaultQueue>,
    /// Taken out while it runs.
    handler: Cell<Option<(Handler<W>, Label)>>,
    has_handler: Cell<bool>,
    /// The depth at which the handler is running.
    handling_at: Cell<Option<usize>>,
    handlers_in_a_row: Cell<u8>,
}

impl<W> Runs<W> {
    pub(super) fn new(limits: Limits) -> Self {
        Self {
            running: Cell::default(),
            label: Cell::new(None),
            depth: Cell::new(0),
            is_polling: Cell::new(false),
            panicked_in_poll: Cell::new(None),
            lateness: Cell::new(None),
            runaways: Runaways::new(limits),
            needs_clean_up: Cell::new(false),
            needs_follow_up: Cell::new(false),
            cleanups: RefCell::default(),
            faults: RefCell::default(),
            handler: Cell::new(None),
            has_handler: Cell::new(false),
            handling_at: Cell::new(None),
            handlers_in_a_row: Cell::new(0),
        }
    }

    pub(crate) fn set_handler(&self, handler: Handler<W>, label: Label) {
        self.faults.borrow_mut().reserve();
        self.has_handler.set(true);
        self.handler.set(Some((handler, label)));
    }

    /// Whether the last run has left anything to do. It is one test, as most leave nothing.
    #[inline]
    pub(super) fn has_left_anything(&self) -> bool {
        self.needs_clean_up.get() | self.needs_follow_up.get()
    }

    pub(super) fn any_for_next_tick(&self) -> bool {
        self.needs_clean_up.get() || self.faults.borrow().any_postponed()
    }

    #[inline]
    pub(super) fn begin_frame(&self) {
        self.runaways.begin_frame();
        if self.faults.borrow().any_postponed() {
            self.take_up_postponed_faults();
        }
    }

    #[cold]
    fn take_up_postponed_faults(&self) {
        let dropped = self.faults.borrow_mut().take_up_postponed();
        self.needs_clean_up.set(true);
        if dropped > 0 {
            allow_allocations(|| {
                log::error!(
                    target: "hitchless",
                    "the fault handler keeps starting coroutines that fail at once, and is not told \
                     of {dropped} of their faults"
                );
            });
        }
    }

    fn open_fault(&self, fault: Fault) {
        self.faults.borrow_mut().open(fault, self.depth.get(), self.handlers_in_a_row.get());
        self.needs_clean_up.set(true);
    }

    fn queue(&self, cleanup: Cleanup<W>) {
        self.cleanups.borrow_mut().push(cleanup.0);
        self.needs_clean_up.set(true);
    }

    /// Empties the queue of cleanups, if it has any.
    fn take_cleanups(&self) -> Option<impl Iterator<Item = Cleanup<W>> + use<W>> {
        let mut cleanups = self.cleanups.take();
        (!cleanups.is_empty()).then(|| core::iter::from_fn(move || cleanups.pop().map(Cleanup)))
    }

    /// Drops the queued cleanups, for want of a world.
    pub(super) fn discard_cleanups(&self, panic: &mut FirstPanic) {
        for cleanup in self.take_cleanups().into_iter().flatten() {
            panic.catch(|| drop(cleanup));
        }
    }
}

impl<W> Frame<W> {
    /// Runs a system or the host's closure under the watch, and then what it leaves to be done.
    #[inline]
    pub(crate) fn run_system(&self, world: &mut W, label: Label, body: impl FnOnce(&mut W)) {
        let mut panic = FirstPanic::default();
        self.runs.label.set(Some(label));
        panic.catch(|| {
            self.watch.run(SourceKind::System, || label.source(SourceKind::System), || body(world));
        });
        self.runs.label.set(None);
        self.blame(panic, || Offender { label, owner: None });
        self.clean_up(world);
    }

    /// Follows a run: runs the queued cleanups, and hands the faults of ended runs to the handler.
    #[inline]
    pub(crate) fn clean_up(&self, world: &mut W) {
        if self.runs.needs_clean_up.get() {
            self.run_cleanups(world, FirstPanic::default());
        }
    }

    /// As `clean_up`, and then lets `panic` go on.
    #[inline]
    pub(super) fn clean_up_after(&self, world: &mut W, panic: FirstPanic) {
        if panic.has_one() || self.runs.needs_clean_up.get() {
            self.run_cleanups(world, panic);
        }
    }

    /// Runs `work` and then the queued cleanups, even if it panics. The caller's run goes on.
    pub(super) fn then_clean_up<R>(&self, world: &mut W, work: impl FnOnce() -> R) -> R {
        let (runs, mut panic) = (&self.runs, FirstPanic::default());
        let result = panic.catch(work);
        runs.runaways.descend_from(runs.depth.get());
        let _depth = Restore::set(&runs.depth, runs.depth.get() + 1);
        self.clean_up_after(world, panic);
        result.expect("a panic has been resumed")
    }

    #[cold]
    fn run_cleanups(&self, world: &mut W, mut panic: FirstPanic) {
        let runs = &self.runs;
        let _handlers = Restore::set(&runs.handlers_in_a_row, runs.handlers_in_a_row.get());
        let _running = Restore::set(&runs.running, Running::default());
        runs.faults.borrow_mut().end_runs(runs.depth.get());
        let mut rounds = 0_usize;
        loop {
            // Taking them all keeps a cleanup that calls `start` from running the rest inside it.
            let Some(cleanups) = runs.take_cleanups() else {
                rounds = 0;
                match self.handle_fault(world, &mut panic) {
                    true => continue,
                    false => break,
                }
            };
            runs.runaways.descend_from(runs.depth.get());
            let depth = runs.depth.get() + rounds.saturating_sub(FREE_ROUNDS);
            let _depth = Restore::set(&runs.depth, depth);
            for cleanup in cleanups {
                let (offender, mut own_panic) = (cleanup.0.offender, FirstPanic::default());
                let _label = Restore::set(&runs.label, Some(offender.label));
                self.run_cleanup(world, cleanup, &mut own_panic);
                panic.catch(|| self.blame(own_panic, || offender));
                runs.faults.borrow_mut().end_runs(depth);
            }
            rounds += 1;
        }
        runs.needs_clean_up.set(runs.faults.borrow().any_in_this_frame());
        panic.resume();
    }

    fn run_cleanup(&self, world: &mut W, cleanup: Cleanup<W>, panic: &mut FirstPanic) {
        let Offender { label, owner } = cleanup.0.offender;
        let _running =
            Restore::set(&self.runs.running, Running { owner, ..self.runs.running.get() });
        let source = || label.source(SourceKind::Coroutine);
        panic.catch(|| {
            self.watch.run(SourceKind::Coroutine, source, || cleanup.0.closure.call(world, self))
        });
        panic.catch(|| drop(cleanup));
    }

    /// Gives the handler the next ready fault, and says whether there was one that it could take.
    fn handle_fault(&self, world: &mut W, panic: &mut FirstPanic) -> bool {
        let runs = &self.runs;
        if runs.handling_at.get().is_some() {
            return false;
        }
        let Some((fault, handlers)) = runs.faults.borrow_mut().pop_ready() else { return false };
        let (mut handler, label) = runs.handler.take().expect("only a handler makes faults wait");
        runs.handlers_in_a_row.set(handlers + 1);
        let _handling = Restore::set(&runs.handling_at, Some(runs.depth.get()));
        let _running = Restore::set(&runs.running, Running::default());
        panic.catch(|| {
            let source = || label.source(SourceKind::System);
            self.watch.run(SourceKind::System, source, || handler(world, self, &fault));
        });
        // The handler may have set another in its place.
        if let Some(newer) = runs.handler.replace(Some((handler, label))) {
            panic.catch(|| runs.handler.set(Some(newer)));
        }
        runs.runaways.descend_from(runs.depth.get());
        true
    }

    /// Reports a call past a limit. `call` stands for the offender if nothing is running.
    #[inline]
    pub(super) fn refuse(&self, kind: FaultKind, call: Label) {
        // Passed in parts, so that callers need not keep a label in memory.
        self.refuse_call(kind, call.name, call.location);
    }

    #[cold]
    #[inline(never)]
    fn refuse_call(
        &self,
        kind: FaultKind,
        name: Option<&'static str>,
        location: &'static Location<'static>,
    ) {
        let Running { task, owner } = self.runs.running.get();
        let label = task.and_then(|task| self.executor.label(task)).or(self.runs.label.get());
        self.refuse_as(kind, Offender { label: label.unwrap_or(Label { name, location }), owner });
    }

    pub(super) fn refuse_as(&self, kind: FaultKind, offender: Offender) {
        let (runs, fault) = (&self.runs, Fault::new(kind, offender, None));
        if !runs.has_handler.get() {
            // A second panic, from a destructor, would abort.
            assert!(std::thread::panicking(), "{fault}");
            return log::error!(target: "hitchless", "{fault}");
        }
        let depth = runs.depth.get();
        if !runs.faults.borrow().is_open_at(depth) && runs.handling_at.get() != Some(depth) {
            runs.open_fault(fault);
        }
    }

    /// Follows a run. Its panic, if it had one, becomes a fault, or with no handler goes on.
    #[inline]
    pub(super) fn blame(&self, panic: FirstPanic, offender: impl FnOnce() -> Offender) {
        if panic.has_one() {
            self.try_blame(panic, offender()).resume();
        }
    }

    /// Makes a panic a fault, or gives it back if there is no handler.
    #[cold]
    pub(super) fn try_blame(&self, panic: FirstPanic, offender: Offender) -> FirstPanic {
        if !self.runs.has_handler.get() {
            return panic;
        }
        let open = |offender, message| {
            self.runs.open_fault(Fault::new(FaultKind::Panic, offender, message))
        };
        match (panic.scripts(), panic.into_message()) {
            (None, message) => open(offender, message),
            (Some(scripts), _) => scripts.into_iter().for_each(|(script, message)| {
                let label = Label { name: Some(script.name), location: script.location };
                open(Offender { label, owner: None }, message.map(Cow::Owned));
            }),
        }
        FirstPanic::default()
    }
}
