//! Charges a frame's heap calls and time to whatever was running.
//!
//! A source's name is looked up only once it has cost something, so costs are charged on the way
//! out. Heap calls gather in `unclaimed`. A source that is entered parks the amount it found, and
//! when it leaves it claims the rest. What is left when a stage ends is the stage's. So a source
//! that a panic kept from leaving is paid for by the one around it, and nothing is lost.
//!
//! Nothing here calls the user's code, so the ledger is never borrowed twice.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::count::allow_allocations;
use super::offence::{Evidence, Offences};
use super::record::FrameRecord;
use super::recorder::Recorder;
use super::source::{Site, Source, Stage};
use super::span::Run;
use super::tally::Tally;
use super::{counters, heap, trap};

const RESERVED_DEPTH: usize = 32;

/// What a source found when it was entered.
#[derive(Clone, Copy, Default)]
struct Entrance {
    unclaimed: Tally,
    evidence: usize,
    time: Option<u64>,
    claimed_nanos: u64,
}

pub(super) struct Ledger {
    pub(super) forbid: bool,
    pub(super) backtraces: bool,
    pub(super) warm_up_left: u64,
    pub(super) offences: Offences,
    pub(super) recorder: Option<Box<Recorder>>,
    pub(super) last: FrameRecord,
    /// Whether a frame is open and not suspended.
    running: bool,
    /// The counters when the open frame was suspended.
    suspended_at: Option<Tally>,
    number: u64,
    pub(super) warming_up: bool,
    /// Whether the trap was set when the frame began, by a watch around this one.
    trap_was_armed: bool,
    /// The thread's counters when they were last read.
    settled: Tally,
    at_start: Tally,
    unclaimed: Tally,
    start_time: Option<u64>,
    /// The latest reading of the clock in this frame.
    pub(super) latest_time: Option<u64>,
    claimed_nanos: u64,
    stage_entrance: Entrance,
    entrances: Vec<Entrance>,
    /// At most one for each running source, outermost first.
    evidence: Vec<Evidence>,
}

impl Ledger {
    pub(super) fn new() -> Self {
        Self {
            forbid: false,
            backtraces: false,
            warm_up_left: 0,
            offences: Offences::default(),
            recorder: None,
            last: FrameRecord::empty(heap::is_installed()),
            running: false,
            suspended_at: None,
            number: 0,
            warming_up: false,
            trap_was_armed: false,
            settled: Tally::default(),
            at_start: Tally::default(),
            unclaimed: Tally::default(),
            start_time: None,
            latest_time: None,
            claimed_nanos: 0,
            stage_entrance: Entrance::default(),
            entrances: Vec::with_capacity(RESERVED_DEPTH),
            evidence: Vec::new(),
        }
    }

    pub(super) fn reserve_for_offences(&mut self) {
        self.offences.reserve();
        let missing = RESERVED_DEPTH.saturating_sub(self.evidence.len());
        allow_allocations(|| self.evidence.reserve(missing));
    }

    /// The thread's count of heap calls at which there is nothing to charge, if there is one.
    #[inline]
    pub(super) fn quiet_at(&self) -> Option<u64> {
        let quiet = self.unclaimed.heap.total() == 0 && self.suspended_at.is_none();
        quiet.then(|| self.settled.heap.total())
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        self.running || self.suspended_at.is_some()
    }

    #[inline]
    fn is_forbidding(&self) -> bool {
        self.forbid && !self.warming_up
    }

    #[inline]
    pub(super) fn set_trap(&self) {
        if self.running {
            trap::arm(self.trap_was_armed || self.backtraces && self.is_forbidding());
        }
    }

    /// Takes in the heap calls made since the last time, under the rules that hold now.
    #[inline]
    pub(super) fn settle(&mut self) {
        if counters::calls() != self.settled.heap.total() {
            self.settle_changes();
        }
    }

    #[cold]
    fn settle_changes(&mut self) {
        let before = core::mem::replace(&mut self.settled, counters::tally());
        if !self.running {
            return;
        }
        let mut made = self.settled.since(before);
        if !self.is_forbidding() {
            (made.forbidden, made.forbidden_bytes) = (0, 0);
        }
        self.unclaimed = self.unclaimed.plus(made);
        let of_outer_sources = self.entrances.last().map_or(0, |entrance| entrance.evidence);
        if made.forbidden > 0 && self.evidence.len() <= of_outer_sources {
            let call = before.heap.total();
            let trace = if self.backtraces { trap::caught_after(call) } else { None };
            allow_allocations(|| self.evidence.push(Evidence { call, trace }));
        }
        self.set_trap();
    }

    #[inline]
    pub(super) fn begin_frame(&mut self, number: u64, time: Option<u64>) {
        self.settle();
        self.at_start = self.settled;
        (self.running, self.number) = (true, number);
        self.warming_up = self.warm_up_left > 0;
        self.warm_up_left = self.warm_up_left.saturating_sub(1);
        (self.start_time, self.latest_time, self.claimed_nanos) = (time, time, 0);
        (self.stage_entrance.time, self.stage_entrance.claimed_nanos) = (time, 0);
        self.trap_was_armed = trap::arm(false);
        self.set_trap();
        if let Some(recorder) = &mut self.recorder {
            recorder.begin_frame(time);
        }
    }

    /// Returns the depth to give to `leave`, or 0 if there was nothing to park.
    pub(super) fn enter(&mut self, time: Option<u64>) -> usize {
        self.settle();
        if !self.running {
            return 0;
        }
        if self.entrances.len() == self.entrances.capacity() {
            allow_allocations(|| self.entrances.reserve(1));
            self.settle();
        }
        let Self { unclaimed, claimed_nanos, .. } = *self;
        let evidence = self.evidence.len();
        self.entrances.push(Entrance { unclaimed, evidence, time, claimed_nanos });
        self.entrances.len()
    }

    pub(super) fn leave(&mut self, depth: usize, stage: Stage, source: Source, time: Option<u64>) {
        self.settle();
        if self.running {
            let mut parked = None;
            // Any above it were left behind by a panic.
            while depth > 0 && self.entrances.len() >= depth {
                parked = self.entrances.pop();
            }
            self.charge(Site { stage, source: Some(source) }, parked.unwrap_or_default(), time);
        }
    }

    #[inline]
    pub(super) fn end_stage(&mut self, stage: Stage, time: Option<u64>) {
        self.settle();
        if self.suspended_at.is_some() {
            self.resume(time);
        } else if self.running && (time.is_some() || self.quiet_at().is_none()) {
            self.charge(Site { stage, source: None }, self.stage_entrance, time);
            self.entrances.clear();
            (self.stage_entrance.time, self.stage_entrance.claimed_nanos) =
                (time, self.claimed_nanos);
        }
    }

    pub(super) fn suspend(&mut self, stage: Stage, time: Option<u64>) {
        if self.running {
            self.end_stage(stage, time);
            (self.running, self.suspended_at) = (false, Some(self.settled));
            trap::arm(self.trap_was_armed);
        }
    }

    /// Moves the frame's start on by all that happened while it was suspended.
    #[cold]
    fn resume(&mut self, time: Option<u64>) {
        let Some(suspended_at) = self.suspended_at.take() else { return };
        self.at_start = self.at_start.plus(self.settled.since(suspended_at));
        if let (Some(start), Some(from), Some(to)) = (&mut self.start_time, self.latest_time, time)
        {
            *start = start.saturating_add(to.saturating_sub(from));
        }
        (self.running, self.latest_time, self.stage_entrance.time) = (true, time, time);
        self.trap_was_armed = trap::arm(false);
        self.set_trap();
    }

    fn charge(&mut self, site: Site, entrance: Entrance, time: Option<u64>) {
        let made = self.unclaimed.since(entrance.unclaimed);
        self.unclaimed = entrance.unclaimed;
        if made.forbidden > 0 {
            let lacking = Evidence { call: self.settled.heap.total(), trace: None };
            let evidence = self.evidence.get(entrance.evidence).unwrap_or(&lacking);
            self.offences.add(self.number, site, made, evidence);
            self.evidence.truncate(entrance.evidence);
        }
        let mut run = Run { heap: made.heap, start: self.latest_time, nanos: None, own_nanos: 0 };
        if let Some((start, end)) = entrance.time.zip(time) {
            // The user's clock may step back.
            let nanos = end.saturating_sub(start);
            let inside = self.claimed_nanos.saturating_sub(entrance.claimed_nanos);
            run = Run {
                start: Some(start),
                nanos: Some(nanos),
                own_nanos: nanos.saturating_sub(inside),
                ..run
            };
            self.claimed_nanos = self.claimed_nanos.saturating_add(run.own_nanos);
            self.latest_time = time;
        }
        if let Some(recorder) = &mut self.recorder
            && (run.nanos.is_some() || run.heap.total() > 0)
        {
            recorder.add_run(site, run);
        }
    }

    #[inline]
    pub(super) fn end_frame(&mut self, stage: Stage, time: Option<u64>) {
        self.end_stage(stage, time);
        self.running = false;
        trap::arm(self.trap_was_armed);
        self.last = FrameRecord {
            number: self.number,
            heap: self.settled.since(self.at_start).heap,
            counted: self.last.counted,
            nanos: self.start_time.zip(time).map(|(start, end)| end.saturating_sub(start)),
            warm_up: self.warming_up,
        };
        if let Some(recorder) = &mut self.recorder {
            recorder.end_frame(self.last, time);
        }
    }

    /// Forgives what no source has been charged with yet, for those still running too.
    pub(super) fn excuse_unclaimed(&mut self) {
        self.settle();
        self.evidence.clear();
        (self.unclaimed.forbidden, self.unclaimed.forbidden_bytes) = (0, 0);
        for Entrance { unclaimed, evidence, .. } in &mut self.entrances {
            (unclaimed.forbidden, unclaimed.forbidden_bytes, *evidence) = (0, 0, 0);
        }
    }

    /// Ends a frame that a panic cut short. A panic's own allocations are no offence.
    pub(super) fn abandon_frame(&mut self, stage: Stage) {
        if self.is_open() {
            self.excuse_unclaimed();
            self.end_frame(stage, self.latest_time);
            self.offences.forget_frame();
        }
    }
}
