//! One run of free memory that is held back from `rlsf`, so that bursts of allocations and of frees
//! skip its lists. The run is in one of two states.
//!
//! - *Cutting.* It is the rest of the free block that `rlsf` chose for the last request. Slots of that
//!   size or more are cut from its low end, where `rlsf` would put them, and the last ones cut can be
//!   put back. A smaller slot may have a hole elsewhere, and must not split this block instead.
//! - *Gathering.* It is slots that were freed side by side, in either direction. Nothing is cut from
//!   it, since it may lie in the middle of a larger free space.
//!
//! All headers outside the run are true, but for the `previous` of the one at `high`. Inside it, only
//! the `previous` at `low` is. So the run must be taken, and freed as one slot, before `rlsf` is
//! called for anything else. That free sets the `previous` at `high`.
#![allow(unsafe_code)]

use super::slot_header::Header;

pub(super) struct HeldRun {
    low: Header,
    high: Header,
    /// Where cutting began, or `None` while gathering.
    origin: Option<Header>,
    /// The smallest extent that may be cut.
    least: usize,
}

impl HeldRun {
    pub(super) const EMPTY: Self =
        Self { low: Header::NONE, high: Header::NONE, origin: None, least: 0 };

    /// # Safety
    /// `first` must head a used slot that nobody else uses, in a region that outlives the run.
    pub(super) unsafe fn cutting(first: Header, least: usize) -> Self {
        // SAFETY: the caller's contract.
        Self { origin: Some(first), least, ..unsafe { Self::gathering(first) } }
    }

    /// # Safety
    /// As for [`cutting`](Self::cutting).
    #[inline]
    pub(super) unsafe fn gathering(first: Header) -> Self {
        // SAFETY: the caller's contract.
        Self { low: first, high: unsafe { first.next() }, origin: None, least: 0 }
    }

    #[inline]
    pub(super) fn is_cutting(&self) -> bool {
        self.origin.is_some()
    }

    /// Makes a used slot that takes `extent` bytes with its header, if the run has them and suits it.
    ///
    /// # Safety
    /// The run must be cutting, and `extent` be a multiple of `rlsf`'s granularity, and not zero.
    #[inline]
    pub(super) unsafe fn cut(&mut self, extent: usize) -> Option<Header> {
        let header = self.low;
        // SAFETY: the slot is inside the run. The header after it is too, or is the one at `high`.
        (self.least <= extent && extent <= header.distance_to(self.high)).then(|| unsafe {
            self.low = header.after(extent);
            header.set_next(self.low);
            self.low.set_previous(header);
            self.low.prefetch_ahead();
            header
        })
    }

    /// Adds a freed slot to the run, if they touch and the run's state allows.
    ///
    /// # Safety
    /// `header` must head a live slot of the pool that holds this run.
    #[inline]
    pub(super) unsafe fn absorb(&mut self, header: Header) -> bool {
        // SAFETY: the caller's contract.
        let next = unsafe { header.next() };
        if header == self.high && !self.is_cutting() {
            self.high = next;
            next.prefetch_ahead();
        } else if next == self.low && self.origin.is_none_or(|origin| origin <= header) {
            self.low = header;
        } else {
            return false;
        }
        true
    }

    /// Empties the run, and gives what it had as one used slot.
    #[inline]
    pub(super) fn take(&mut self) -> Option<Header> {
        let Self { low, high, .. } = core::mem::replace(self, Self::EMPTY);
        // SAFETY: the run is ours, and a header follows it.
        (low != high).then(|| unsafe {
            low.set_next(high);
            low
        })
    }
}
