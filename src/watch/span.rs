//! What is kept of a frame: a header, and a span for each run.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::record::FrameRecord;
use crate::heap_counts::Tally;

/// One run of a source, or one visit to a stage.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// More than one if a meter has summed them.
    pub(super) runs: u64,
    /// Zero for the frame's own.
    pub(super) thread: u32,
    pub(super) heap: Tally,
    pub(super) start: Option<u64>,
    pub(super) nanos: Option<u64>,
    /// Less the timed sources inside it.
    pub(super) own_nanos: u64,
}

impl Run {
    #[inline]
    pub(super) fn untimed(heap: Tally, start: Option<u64>) -> Self {
        Self { runs: 1, thread: 0, heap, start, nanos: None, own_nanos: 0 }
    }
}

/// One span for each site, in the order in which the sites first finished.
pub(super) fn sum_by_site<'a>(spans: impl Iterator<Item = &'a Span>) -> Vec<Span> {
    let (mut sums, mut places) = (Vec::<Span>::new(), BTreeMap::new());
    for span in spans {
        let place = *places.entry(span.site).or_insert(sums.len());
        match sums.get_mut(place) {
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

/// One run of a site, or the sum of several. What every sum touches comes first.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Span {
    pub(super) site: u16,
    pub(super) timed: bool,
    #[cfg_attr(not(feature = "report"), allow(dead_code))]
    pub(super) thread: u32,
    pub(super) runs: u64,
    pub(super) own_nanos: u64,
    /// When the first run began, and how long it took with all that ran inside it.
    #[cfg_attr(not(feature = "report"), allow(dead_code))]
    pub(super) first_run: (u64, u64),
    pub(super) heap: Tally,
}

impl Span {
    #[inline(always)]
    pub(super) fn new(site: u16, run: Run) -> Self {
        let Run { runs, thread, heap, start, nanos, own_nanos } = run;
        let first_run = (start.unwrap_or(0), nanos.unwrap_or(0));
        Self { site, timed: nanos.is_some(), thread, runs, first_run, own_nanos, heap }
    }

    #[inline(always)]
    pub(super) fn absorb(&mut self, other: &Self) {
        self.timed |= other.timed;
        self.runs += other.runs;
        self.own_nanos = self.own_nanos.saturating_add(other.own_nanos);
        if other.heap.total() > 0 {
            self.heap.add(other.heap);
        }
    }
}
