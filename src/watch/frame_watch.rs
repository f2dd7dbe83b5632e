//! The watch's public face.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::fmt;
use core::panic::Location;

use super::count::allow_allocations;
use super::heap;
use super::hooks::profiled;
use super::ledger::Ledger;
use super::offence::{Offence, OnOffence};
use super::record::FrameRecord;
use super::recorder::{RecordOptions, Recorder};
use super::recording::Recording;
use super::source::{Source, SourceKind, Stage};
use crate::memory::Stats;
use crate::time::WallClock;

/// What the watch reads the wall clock for.
///
/// ```
/// use hitchless::watch::{FrameWatch, Timing};
///
/// let watch = FrameWatch::new();
/// watch.set_timing(Timing::Systems);
/// watch.begin_frame();
/// assert!(watch.end_frame().duration().is_some());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timing {
    /// Nothing. The clock is never read.
    #[default]
    Off,
    /// Frames, stages, systems and scopes. Timers and coroutines count towards their stage.
    Systems,
    /// Also each timer callback and coroutine resume, at two readings of the clock for each.
    Everything,
}

impl Timing {
    #[inline]
    pub(super) fn covers(self, numerous: bool) -> bool {
        self == Self::Everything || self == Self::Systems && !numerous
    }
}

/// Says who allocated or ran long, and in which frame.
///
/// Each `Runtime` has one, which it offers as `watch()`. In any other loop, make one and mark the
/// frames yourself. Settings may be changed at any time, also from inside a frame.
///
/// ```
/// use hitchless::watch::{FrameWatch, HeapWatch};
///
/// #[global_allocator]
/// static HEAP: HeapWatch = HeapWatch::system();
///
/// let watch = FrameWatch::new();
/// watch.warm_up(1);
/// watch.forbid_allocations(true);
///
/// let mut visible = Vec::new();
/// for _ in 0..100 {
///     watch.begin_frame();
///     watch.scope("cull", || {
///         visible.clear();
///         visible.extend(0..500);
///     });
///     watch.end_frame();
/// }
/// assert_eq!(watch.last_frame().allocations(), Some(0));
/// ```
pub struct FrameWatch {
    /// The thread's count of heap calls at which a hook has nothing to do: for systems, scopes and
    /// stages, and then for timers and coroutines.
    pub(super) quiet_at: [Cell<u64>; 2],
    pub(super) stage: Cell<Stage>,
    pub(super) in_tick: Cell<bool>,
    pub(super) timing: Cell<Timing>,
    /// The timing of the open frame.
    pub(super) frame_timing: Cell<Timing>,
    pub(super) on_offence: Cell<OnOffence>,
    pub(super) clock: RefCell<Option<WallClock>>,
    pub(super) ledger: RefCell<Ledger>,
}

impl FrameWatch {
    /// A watch that counts each frame's heap calls, and forbids, times and records nothing.
    pub fn new() -> Self {
        Self {
            quiet_at: Default::default(),
            stage: Cell::new(Stage::Frame),
            in_tick: Cell::new(false),
            timing: Cell::default(),
            frame_timing: Cell::default(),
            on_offence: Cell::default(),
            clock: RefCell::new(None),
            ledger: RefCell::new(Ledger::new()),
        }
    }

    /// Opens the next frame. The first is number 1.
    ///
    /// A frame that is still open, as after a panic, is closed first and raises no alarm.
    ///
    /// # Panics
    /// Inside a tick of the runtime that owns this watch.
    #[track_caller]
    pub fn begin_frame(&self) {
        self.assert_not_in_tick();
        self.abandon_frame();
        self.open_frame(self.last_frame().number + 1);
    }

    /// Closes the frame and returns its totals.
    ///
    /// # Panics
    /// If the frame made a forbidden allocation, unless offences are only
    /// [reported](OnOffence::Report). Also if no frame is open, and inside a tick of the runtime
    /// that owns this watch.
    #[track_caller]
    pub fn end_frame(&self) -> FrameRecord {
        self.assert_not_in_tick();
        assert!(self.ledger.borrow().is_open(), "`end_frame` was called without `begin_frame`");
        self.close_frame();
        self.last_frame()
    }

    #[track_caller]
    fn assert_not_in_tick(&self) {
        assert!(
            !self.in_tick.get(),
            "`tick` begins and ends this watch's frames; use `scope` inside one"
        );
    }

    /// Runs `work`, and charges its heap calls and time to `name`.
    ///
    /// Scopes nest, in each other and in systems, timers and coroutines. Each pays only for what
    /// is not in a scope inside it. Outside a frame, nothing is charged.
    #[inline]
    #[track_caller]
    pub fn scope<R>(&self, name: &'static str, work: impl FnOnce() -> R) -> R {
        let source = Source::new(SourceKind::Scope, Some(name), Location::caller());
        let mark = self.enter(SourceKind::Scope);
        let result = profiled(name, work);
        self.leave(mark, || source);
        result
    }

    /// The totals of the last frame that ended.
    pub fn last_frame(&self) -> FrameRecord {
        self.ledger.borrow().last
    }

    /// Forbids allocating and resizing inside frames from this moment on, or lifts the ban.
    ///
    /// A frame that offends runs to its end, and then [`OnOffence`] applies. Frees are counted but
    /// not forbidden. [`allow_allocations`] and [`warm_up`](Self::warm_up) make exceptions.
    ///
    /// # Panics
    /// If `forbid` is true and [`HeapWatch`](super::HeapWatch) is not the global allocator.
    #[track_caller]
    pub fn forbid_allocations(&self, forbid: bool) {
        if forbid {
            heap::assert_installed();
            self.update(Ledger::reserve_for_offences);
        }
        self.change_rules(|ledger| ledger.forbid = forbid);
    }

    /// Makes the next `frames` frames a warm-up, with the rest of a frame that is open.
    ///
    /// A warm-up may allocate, and is left out of a recording's totals and worst frames. Call this
    /// again after loading a level. Zero ends a warm-up.
    pub fn warm_up(&self, frames: u64) {
        self.change_rules(|ledger| (ledger.warm_up_left, ledger.warming_up) = (frames, frames > 0));
    }

    /// Chooses between a panic, which is the default, and a report.
    pub fn set_on_offence(&self, on_offence: OnOffence) {
        self.on_offence.set(on_offence);
    }

    /// Sets whether each source's first offence carries a backtrace.
    ///
    /// It costs a walk of the stack for each run of a source that offends. Files and lines show if
    /// the program has debug information.
    #[cfg(feature = "backtrace")]
    pub fn capture_backtraces(&self, capture: bool) {
        self.change_rules(|ledger| ledger.backtraces = capture);
    }

    fn change_rules(&self, change: impl FnOnce(&mut Ledger)) {
        self.update(|ledger| {
            ledger.settle();
            change(ledger);
            ledger.set_trap();
        });
    }

    /// Every source that has made a forbidden allocation. The list allocates unless it is empty.
    pub fn offences(&self) -> Vec<Offence> {
        allow_allocations(|| self.ledger.borrow().offences.list())
    }

    /// Chooses what is timed, from the next frame on.
    ///
    /// # Panics
    /// On a platform with no clock, unless [`set_wall_clock`](Self::set_wall_clock) came first.
    #[track_caller]
    pub fn set_timing(&self, timing: Timing) {
        if timing != Timing::Off && self.clock.borrow().is_none() {
            let clock = allow_allocations(WallClock::system);
            self.set_wall_clock(
                clock.expect("this platform has no clock: call `set_wall_clock` first"),
            );
        }
        self.timing.set(timing);
    }

    /// Replaces the clock that timing reads, which is otherwise the operating system's.
    pub fn set_wall_clock(&self, clock: WallClock) {
        self.clock.replace(Some(clock));
    }

    /// Starts a new recording with the next frame, and takes all the memory for it now.
    ///
    /// It holds times only if [`set_timing`](Self::set_timing) asks for them.
    ///
    /// # Panics
    /// If the options ask for more memory than can be addressed.
    pub fn start_recording(&self, options: RecordOptions) {
        let recorder = allow_allocations(|| Box::new(Recorder::new(options)));
        self.update(|ledger| ledger.recorder = Some(recorder));
    }

    /// Ends the recording and returns it, or `None` if there is none.
    pub fn stop_recording(&self) -> Option<Recording> {
        self.update(|ledger| ledger.recorder.take()).map(|recorder| recorder.recording)
    }

    /// A copy of the recording so far, which goes on, or `None` if there is none. It allocates.
    pub fn recording(&self) -> Option<Recording> {
        let ledger = self.ledger.borrow();
        ledger.recorder.as_ref().map(|recorder| allow_allocations(|| recorder.recording.clone()))
    }

    /// Adds a count of yours, such as live particles, to the recording, which keeps its peak.
    pub fn note_count(&self, name: &'static str, count: usize) {
        self.with_recorder(|recorder| recorder.note_count(name, count));
    }

    /// Adds an allocator of yours to the recording, which keeps its peak in bytes.
    pub fn note_allocator(&self, name: &'static str, stats: Stats) {
        self.with_recorder(|recorder| recorder.note_allocator(name, &stats));
    }

    pub(super) fn with_recorder(&self, change: impl FnOnce(&mut Recorder)) {
        if let Some(recorder) = &mut self.ledger.borrow_mut().recorder {
            change(recorder);
        }
    }
}

impl Default for FrameWatch {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for FrameWatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FrameWatch")
            .field("last_frame", &self.last_frame())
            .field("timing", &self.timing.get())
            .finish_non_exhaustive()
    }
}
