//! What is kept of a frame: a header, and a span for each run.

use alloc::vec::Vec;

use super::record::FrameRecord;
use super::tally::HeapCalls;

/// One run of a source, or one visit to a stage.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) heap: HeapCalls,
    pub(super) start: Option<u64>,
    pub(super) nanos: Option<u64>,
    /// Less the timed sources inside it.
    pub(super) own_nanos: u64,
}

/// One span for each site, in the order in which the sites first finished.
pub(super) fn sum_by_site<'a>(spans: impl Iterator<Item = &'a Span>) -> Vec<Span> {
    let mut sums: Vec<Span> = Vec::new();
    for span in spans {
        match sums.iter_mut().find(|sum| sum.site == span.site) {
            Some(sum) => sum.absorb(span),
            None => sums.push(*span),
        }
    }
    sums
}

/// All that is kept of a frame but its spans.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) record: FrameRecord,
    /// Its place in the recording. Frame numbers may repeat, as after a rollback.
    pub(super) index: u64,
    #[cfg_attr(not(feature = "report"), allow(dead_code))]
    pub(super) start: Option<u64>,
    pub(super) end: Option<u64>,
    /// Timers and coroutines.
    pub(super) live: Option<[usize; 2]>,
    pub(super) slowest_site: Option<u16>,
    pub(super) heaviest_site: Option<u16>,
    pub(super) first_span: u64,
    pub(super) span_count: u16,
}

impl Header {
    pub(super) fn new(record: FrameRecord) -> Self {
        Self {
            record,
            index: 0,
            start: None,
            end: None,
            live: None,
            slowest_site: None,
            heaviest_site: None,
            first_span: 0,
            span_count: 0,
        }
    }
}

/// One run of a site, or the sum of several.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub(super) site: u16,
    pub(super) timed: bool,
    pub(super) runs: u64,
    /// When the first run began, and how long it took with all that ran inside it.
    #[cfg_attr(not(feature = "report"), allow(dead_code))]
    pub(super) first_run: (u64, u64),
    pub(super) own_nanos: u64,
    pub(super) heap: HeapCalls,
}

impl Span {
    pub(super) fn new(site: u16, run: Run) -> Self {
        let Run { heap, start, nanos, own_nanos } = run;
        let first_run = (start.unwrap_or(0), nanos.unwrap_or(0));
        Self { site, timed: nanos.is_some(), runs: 1, first_run, own_nanos, heap }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.timed |= other.timed;
        self.runs += other.runs;
        self.own_nanos = self.own_nanos.saturating_add(other.own_nanos);
        self.heap.add(other.heap);
    }
}
