//! The calls that a loop makes as its frame runs. Each is a comparison unless there is news.

use core::panic::AssertUnwindSafe;
use std::panic::catch_unwind;

use super::frame_watch::FrameWatch;
use super::offence::OnOffence;
use crate::heap_counts::counters;
use crate::watch::counts::allow_allocations;
use crate::watch::record::Census;
use crate::watch::source::{Source, SourceKind, Stage};
use crate::watch::timing::Timing;

/// Charges a source that a panic is leaving.
struct Unwinding<'a, F: Fn() -> Source + Copy> {
    watch: &'a FrameWatch,
    depth: usize,
    source: F,
}

impl<F: Fn() -> Source + Copy> Drop for Unwinding<'_, F> {
    #[inline(always)]
    fn drop(&mut self) {
        self.watch.leave_in_panic(self.depth, self.source);
    }
}

impl FrameWatch {
    /// Opens a frame of the runtime's.
    #[inline]
    pub(crate) fn begin_frame_numbered(&self, frame: u64) {
        self.open_frame(frame);
        self.in_tick.set(true);
    }

    pub(super) fn open_frame(&self, frame: u64) {
        if self.ledger.borrow().is_open() {
            self.abandon_frame();
        }
        let timing = self.timing.get();
        let time = self.time_if(timing != Timing::Off);
        self.frame_timing.set(timing);
        self.stage.set(Stage::Frame);
        self.update(|ledger| ledger.begin_frame(frame, time));
    }

    #[inline]
    pub(crate) fn enter_stage(&self, stage: Stage) {
        if !self.is_quiet(SourceKind::System) {
            self.end_stage();
        }
        self.stage.set(stage);
    }

    #[cold]
    fn end_stage(&self) {
        let time = self.time_for(SourceKind::System);
        self.update(|ledger| ledger.end_stage(self.stage.get(), time));
    }

    /// Leaves heap calls and time out of the frame, until the next stage or the frame's end.
    #[inline]
    pub(crate) fn suspend(&self) {
        let time = self.time_for(SourceKind::System);
        self.update(|ledger| ledger.suspend(self.stage.get(), time));
    }

    /// Runs `work`, and charges its cost to `source`, which is looked up only if there is need.
    #[inline(always)]
    pub(crate) fn run<R>(
        &self,
        kind: SourceKind,
        source: impl Fn() -> Source + Copy,
        work: impl FnOnce() -> R,
    ) -> R {
        if self.is_quiet(kind) {
            self.run_at(0, source, work)
        } else {
            self.enter_and_run(kind, source, work)
        }
    }

    #[inline(always)]
    fn run_at<R>(
        &self,
        depth: usize,
        source: impl Fn() -> Source + Copy,
        work: impl FnOnce() -> R,
    ) -> R {
        let unwinding = Unwinding { watch: self, depth, source };
        let result = work();
        if depth != 0 || counters::calls() != self.quiet_to_leave.get() {
            self.leave(depth, source);
        }
        core::mem::forget(unwinding);
        result
    }

    // These three look the source up themselves, which keeps `run` small enough to be inlined
    // through a `catch_unwind`.
    #[cold]
    #[inline(never)]
    fn enter_and_run<R>(
        &self,
        kind: SourceKind,
        source: impl Fn() -> Source + Copy,
        work: impl FnOnce() -> R,
    ) -> R {
        self.run_at(self.enter_named(kind, source().name()), source, work)
    }

    #[cold]
    #[inline(never)]
    fn leave(&self, depth: usize, source: impl Fn() -> Source) {
        self.leave_as(depth, source());
    }

    #[cold]
    #[inline(never)]
    fn leave_in_panic(&self, depth: usize, source: impl Fn() -> Source) {
        let source = source();
        // The user's clock may panic too, which would abort from here.
        let time = catch_unwind(AssertUnwindSafe(|| self.time_for(source.kind()))).ok().flatten();
        self.update(|ledger| ledger.leave(depth, self.stage.get(), source, time));
    }

    fn enter_named(&self, kind: SourceKind, name: Option<&str>) -> usize {
        let time = self.time_for(kind);
        self.update(|ledger| ledger.enter(name, time))
    }

    fn leave_as(&self, depth: usize, source: Source) {
        let time = self.time_for(source.kind());
        self.update(|ledger| ledger.leave(depth, self.stage.get(), source, time));
    }

    /// Closes the frame, and then panics if it made a forbidden allocation.
    #[inline]
    #[track_caller]
    pub(crate) fn end_frame_with<const N: usize>(&self, census: impl FnOnce() -> Census<N>) {
        if self.ledger.borrow().recorder.is_some() {
            let census = census();
            self.with_recorder(|recorder| recorder.take_census(&census));
        }
        self.close_frame();
    }

    #[track_caller]
    pub(super) fn close_frame(&self) {
        let time = self.time_for(SourceKind::System);
        self.in_tick.set(false);
        self.frame_timing.set(Timing::Off);
        let offended = self.update(|ledger| {
            ledger.end_frame(self.stage.get(), time);
            ledger.offences.any_in_frame
        });
        if offended {
            self.announce_offences();
        }
    }

    #[cold]
    #[track_caller]
    fn announce_offences(&self) {
        let accusation = self.update(|ledger| {
            let panics = self.on_offence.get() == OnOffence::Panic;
            let accusation = panics.then(|| ledger.offences.accuse(ledger.last.number));
            ledger.offences.forget_frame();
            accusation
        });
        if let Some(accusation) = accusation {
            panic!("{accusation}");
        }
        while let Some(offence) = self.update(|ledger| ledger.offences.next_unannounced()) {
            allow_allocations(|| log::warn!(target: "hitchless", "{offence}"));
        }
    }

    /// Closes a frame that a panic is leaving. It calls no clock or logger, so it cannot panic.
    #[cold]
    pub(crate) fn abandon_frame(&self) {
        self.in_tick.set(false);
        self.frame_timing.set(Timing::Off);
        self.update(|ledger| ledger.abandon_frame(self.stage.get()));
    }

    #[inline]
    fn is_quiet(&self, kind: SourceKind) -> bool {
        counters::calls() == self.quiet_to_enter[usize::from(kind.is_numerous())].get()
    }
}
