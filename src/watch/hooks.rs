//! The calls that a loop makes as its frame runs. Each is a comparison unless there is news.

use super::count::allow_allocations;
use super::frame_watch::FrameWatch;
use super::ledger::Ledger;
use super::offence::OnOffence;
use super::recorder::Census;
use super::source::{Source, SourceKind, Stage};
use super::timing::Timing;
use crate::heap_counts::counters;

/// What `enter` hands to `leave`.
#[derive(Clone, Copy)]
pub(crate) struct Mark(usize);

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

    /// Call before a source runs. Only `leave` needs its name.
    #[inline]
    pub(crate) fn enter(&self, kind: SourceKind) -> Mark {
        if self.is_quiet(kind) { Mark(0) } else { self.enter_slowly(kind) }
    }

    #[cold]
    fn enter_slowly(&self, kind: SourceKind) -> Mark {
        let time = self.time_for(kind);
        Mark(self.update(|ledger| ledger.enter(time)))
    }

    /// Call after a source ran. A panic may skip it.
    #[inline]
    pub(crate) fn leave(&self, mark: Mark, source: impl FnOnce() -> Source) {
        // A source that is timed has a mark, so the laxer test serves every kind.
        if mark.0 != 0 || !self.is_quiet(SourceKind::Coroutine) {
            self.leave_slowly(mark, source());
        }
    }

    #[cold]
    fn leave_slowly(&self, mark: Mark, source: Source) {
        let time = self.time_for(source.kind());
        self.update(|ledger| ledger.leave(mark.0, self.stage.get(), source, time));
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

    /// Makes the allocations of a panic that was caught no offence. The frame goes on.
    #[cold]
    pub(crate) fn excuse_panic(&self) {
        self.update(Ledger::excuse_unclaimed);
    }

    #[inline]
    fn is_quiet(&self, kind: SourceKind) -> bool {
        counters::calls() == self.quiet_at[usize::from(kind.is_numerous())].get()
    }
}
