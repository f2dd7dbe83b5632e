//! How much room a runtime is built with, has needed, and can give back.

use super::{BuildError, Runtime};
use crate::runtime::frame::{Co, Frame};
use crate::runtime::ids::CLOCKS;
use crate::runtime::storage::growth::try_reserve_vec;

const BYTES_PER_TIMER_OR_EVENT: usize = 96;
const BYTES_PER_COROUTINE: usize = 512;
/// What a reserved coroutine or event adds to the pool for the runtime's own notes on it.
const BOOKKEEPING_BYTES: usize = 128;

/// The counts that the builder was given.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    pub(super) timers: [usize; 3],
    pub(super) coroutines: usize,
    pub(super) owners: usize,
    pub(super) events: usize,
}

/// `count`, and one more unless it is zero.
fn with_spare(count: usize) -> usize {
    count.saturating_add(count.min(1))
}

impl Capacity {
    /// A timer keeps its place during its last firing, which may schedule its successor.
    fn timer_places(self) -> [usize; 3] {
        self.timers.map(with_spare)
    }

    pub(super) fn default_closure_bytes(self) -> usize {
        let small = self.timer_places().into_iter().fold(self.events, usize::saturating_add);
        small
            .saturating_mul(BYTES_PER_TIMER_OR_EVENT)
            .saturating_add(self.coroutines.saturating_mul(BYTES_PER_COROUTINE))
    }

    pub(super) fn pool_bytes(self, closure_bytes: usize) -> usize {
        let noted = self.coroutines.saturating_add(self.events);
        closure_bytes.saturating_add(noted.saturating_mul(BOOKKEEPING_BYTES))
    }

    pub(super) fn reserve<W>(self, frame: &Frame<W>) -> Result<(), BuildError> {
        let Self { timers, coroutines, owners, events } = self;
        let most_timers = timers.into_iter().max().unwrap_or(0);
        // One more for a timer in its last firing.
        let members = with_spare(timers.into_iter().fold(coroutines, usize::saturating_add));
        let nodes = if owners == 0 { 0 } else { owners.saturating_add(members) };

        let refused = |setting, count| BuildError::Capacity { setting, count };
        let queues = &frame.timers.queues;
        queues.try_reserve(self.timer_places()).ok_or(refused("timers", most_timers))?;
        let context = |task| Co::new(task, frame);
        frame.executor.try_reserve(coroutines, context).ok_or(refused("coroutines", coroutines))?;
        try_reserve_vec(&mut frame.owners.listed.borrow_mut(), members)
            .ok_or(refused("timers", most_timers))?;
        frame.owners.forest.borrow_mut().try_reserve(nodes).ok_or(refused("owners", owners))?;
        // An event keeps its place while it is delivered, and its last listener may wait for another.
        frame.executor.events.try_reserve(with_spare(events)).ok_or(refused("events", events))
    }
}

impl<W> Runtime<W> {
    /// Gives back the memory that timers, coroutines, owners and events have grown into beyond the
    /// builder's capacities. It takes time in proportion to their peak, so call it between levels.
    ///
    /// What is live stays where it is, and may keep the room around it. Most comes back right after
    /// [`cancel_all`](Frame::cancel_all). Live ids stay live, and stale ones stale.
    ///
    /// # Panics
    /// Inside [`WeakFrame::with`](crate::runtime::WeakFrame::with).
    #[track_caller]
    pub fn shrink_to_fit(&mut self) {
        self.frame.assert_unshared();
        self.timers.queues.shrink_to_fit();
        for clock in CLOCKS {
            self.timers.peaks[clock as usize].set(self.timers.queues.on(clock).len());
        }
        self.executor.shrink_to_fit();
        self.owners.forest.borrow_mut().shrink_to_fit();
        self.owners.listed.take();
        self.keep_room_for_members();
        self.executor.pool.shrink_to_fit();
        // If another thread has just taken that memory, the runtime grows when it needs to.
        _ = self.capacity.reserve(self);
    }

    /// The builder's settings under which nothing so far would have grown.
    pub(super) fn peaks(&self) -> [(&'static str, usize); 7] {
        [
            ("timers", self.timers.peak.get()),
            ("coroutines", self.executor.peak()),
            ("owners", self.owners.forest.borrow().peak()),
            ("events", self.executor.events.peak()),
            ("closure_bytes", self.executor.pool.peak_bytes()),
            ("temp_bytes", self.temp().stats().peak),
            ("temp_job_bytes", self.temp_job().stats().peak),
        ]
    }
}
