//! How much room a runtime is built with, has needed, and can give back.

use super::{BuildError, Frame, Runtime};

const BYTES_PER_TIMER_OR_EVENT: usize = 96;
const BYTES_PER_COROUTINE: usize = 512;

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

    pub(super) fn reserve<W>(self, frame: &Frame<W>) -> Result<(), BuildError> {
        let Self { timers, coroutines, owners, events } = self;
        let most_timers = timers.into_iter().max().unwrap_or(0);
        let members = timers.into_iter().fold(coroutines, usize::saturating_add);
        // One more for a timer in its last firing.
        let nodes = if owners == 0 { 0 } else { owners.saturating_add(members).saturating_add(1) };

        let refused = |setting, count| BuildError::Capacity { setting, count };
        let queues = &frame.timers.queues;
        queues.try_reserve(self.timer_places()).ok_or(refused("timers", most_timers))?;
        frame.executor.try_reserve(coroutines).ok_or(refused("coroutines", coroutines))?;
        frame.owners.borrow_mut().try_reserve(nodes).ok_or(refused("owners", owners))?;
        // An event keeps its place while it is delivered, and its last listener may wait for another.
        frame.events.try_reserve(with_spare(events)).ok_or(refused("events", events))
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
    /// Inside [`WeakFrame::with`](super::WeakFrame::with).
    #[track_caller]
    pub fn shrink_to_fit(&mut self) {
        self.frame.assert_unshared();
        self.timers.queues.shrink_to_fit();
        self.executor.shrink_to_fit();
        self.owners.borrow_mut().shrink_to_fit();
        self.events.shrink_to_fit();
        self.pool.shrink_to_fit();
        // If another thread has just taken that memory, the runtime grows when it needs to.
        _ = self.capacity.reserve(self);
    }
}

impl<W> Frame<W> {
    /// Takes the busiest tables a step further into the room that they have grown to.
    #[inline(always)]
    pub(super) fn move_some(&self) {
        self.executor.move_some();
        self.owners.borrow_mut().move_some();
    }

    /// The builder's settings under which nothing so far would have grown.
    pub(super) fn peaks(&self) -> [(&'static str, usize); 7] {
        [
            ("timers", self.timers.peak.get()),
            ("coroutines", self.executor.peak()),
            ("owners", self.owners.borrow().peak()),
            ("events", self.events.peak()),
            ("closure_bytes", self.pool.peak_bytes()),
            ("temp_bytes", self.temp().stats().peak),
            ("temp_job_bytes", self.temp_job().stats().peak),
        ]
    }
}
