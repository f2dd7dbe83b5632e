//! Taking due timers out of a queue.

use core::ops::{Deref, DerefMut};
use core::time::Duration;

use super::TimerQueue;
use super::node::{Node, Rank, State};
use crate::time::TimerKey;

/// The limit of every queue that can be saved. Only a runtime's have another.
pub(super) const CATCH_UP_LIMIT: u32 = 1024;

/// One firing of a timer.
///
/// ```
/// use hitchless::{Timer, TimerQueue};
/// use std::time::Duration;
///
/// let mut queue = TimerQueue::new();
/// queue.schedule(Timer::every(Duration::from_secs(1)).coalesce(), "income");
/// queue.advance(Duration::from_secs(5));
///
/// let fired = queue.pop_due().unwrap();
/// assert_eq!((fired.due, fired.count, fired.missed), (Duration::from_secs(1), 1, 4));
/// assert_eq!(queue.pop_due(), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fired<T> {
    /// The timer's key, which is already stale if this firing is the last.
    pub id: TimerKey,
    /// The timer's value.
    pub value: T,
    /// The deadline of this firing. The queue's clock may be well past it.
    pub due: Duration,
    /// How many firings have been delivered, with this one.
    pub count: u64,
    /// How many firings after this one were also due, and have been skipped.
    pub missed: u64,
    /// Whether the timer has ended.
    pub last: bool,
}

impl<T> Fired<T> {
    #[inline]
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Fired<U> {
        let Self { id, value, due, count, missed, last } = self;
        Fired { id, value: change(value), due, count, missed, last }
    }
}

impl Fired<()> {
    /// The next firing of the timer at `index`.
    #[inline(always)]
    fn of(index: u32, state: &State, last: bool) -> Self {
        let (id, due) = (TimerKey { index, generation: state.generation }, state.deadline);
        Self {
            id,
            value: (),
            due: Duration::from_nanos(due),
            count: state.fired + 1,
            missed: 0,
            last,
        }
    }
}

/// A value that [`TimerQueue::pop_due_mut`] gives without cloning it.
///
/// ```
/// use hitchless::{Timer, TimerQueue, time::FiredValue};
/// use std::time::Duration;
///
/// let mut queue = TimerQueue::new();
/// queue.schedule(Timer::every(Duration::from_secs(1)).times(2), "bell");
/// queue.advance(Duration::from_secs(2));
/// assert_eq!(queue.pop_due_mut().unwrap().value, FiredValue::Lent(&mut "bell"));
/// assert_eq!(queue.pop_due_mut().unwrap().value, FiredValue::Moved("bell"));
/// ```
#[derive(Debug, PartialEq, Eq)]
pub enum FiredValue<'a, T> {
    /// The timer goes on, and keeps its value.
    Lent(&'a mut T),
    /// The timer has ended.
    Moved(T),
}

impl<T> Deref for FiredValue<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        match self {
            Self::Lent(value) => value,
            Self::Moved(value) => value,
        }
    }
}

impl<T> DerefMut for FiredValue<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        match self {
            Self::Lent(value) => value,
            Self::Moved(value) => value,
        }
    }
}

impl<T> TimerQueue<T> {
    /// Takes the next firing that is due, in order of deadline and then of creation.
    ///
    /// A timer's last firing moves its value out, and the others clone it. A timer that goes on is
    /// already set for its next firing. Any other call may come between two of these.
    #[inline(always)]
    pub fn pop_due(&mut self) -> Option<Fired<T>>
    where
        T: Clone,
    {
        let index = self.next_due()?;
        if let Some(fired) = self.fire_if_last(index, |_| true) {
            return Some(fired);
        }
        // Cloned first, so that a panic loses no firing.
        let value = self.store.nodes[index as usize].value.clone()?;
        Some(self.fire_and_repeat(index).map(|()| value))
    }

    /// As [`pop_due`](Self::pop_due), but lends the value of a timer that goes on.
    ///
    /// ```
    /// use hitchless::time::{FiredValue, Timer, TimerQueue};
    /// use std::time::Duration;
    ///
    /// struct Harvest(u32); // not `Clone`
    ///
    /// let mut queue = TimerQueue::new();
    /// queue.schedule(Timer::every(Duration::from_secs(1)).times(3), Harvest(0));
    /// queue.advance(Duration::from_secs(3));
    ///
    /// let mut barn = Vec::new();
    /// while let Some(fired) = queue.pop_due_mut() {
    ///     match fired.value {
    ///         FiredValue::Lent(harvest) => harvest.0 += 10,
    ///         FiredValue::Moved(harvest) => barn.push(harvest),
    ///     }
    /// }
    /// assert_eq!(barn[0].0, 20);
    /// ```
    #[inline]
    pub fn pop_due_mut(&mut self) -> Option<Fired<FiredValue<'_, T>>> {
        let index = self.next_due()?;
        if let Some(fired) = self.fire_if_last(index, |_| true) {
            return Some(fired.map(FiredValue::Moved));
        }
        let fired = self.fire_and_repeat(index);
        let value = self.store.nodes[index as usize].value.as_mut()?;
        Some(fired.map(|()| FiredValue::Lent(value)))
    }

    /// Fires the timer whose turn it is. After its last firing it is spent: it takes up room and is stale
    /// to every call except `reset` and `reschedule`, which revive it.
    #[inline(always)]
    pub(crate) fn fire_and_linger(&mut self, index: u32) -> Option<Fired<T>>
    where
        T: Clone,
    {
        let Node { state, value } = &self.store.nodes[index as usize];
        let value = value.clone()?;
        if !state.next_firing_is_last(index, &self.store.terms) {
            return Some(self.fire_and_repeat(index).map(|()| value));
        }
        let fired = self.begin_firing(index, true);
        self.store.spend(index);
        Some(fired.map(|()| value))
    }

    /// Frees a timer if it is still spent, and says whether it was.
    #[inline]
    pub(crate) fn release_spent(&mut self, key: TimerKey) -> bool {
        self.store.revive(key) && self.store.remove(key.index).is_some()
    }

    /// A guess at the value that will be popped `ahead` pops after the next, for prefetching.
    #[inline]
    pub(crate) fn upcoming(&self, ahead: usize) -> Option<&T> {
        let index = self.agenda.upcoming(ahead)? as usize;
        let node = self.store.nodes.get(index)?;
        // A counted timer will read its terms. Choosing the address spares a branch.
        let terms = usize::from(node.state.rank.has(Rank::LIMITED)) * index;
        crate::memory::prefetch(self.store.terms.address(terms));
        node.value.as_ref()
    }

    /// Lets a timer fire `firings` times in one advance, and at least once. It skips the rest.
    pub(crate) fn set_catch_up_limit(&mut self, firings: u32) {
        self.catch_up_limit = firings;
    }

    /// The index of the timer whose turn it is.
    #[inline(always)]
    pub(crate) fn next_due(&mut self) -> Option<u32> {
        if self.agenda.is_busy() { self.agenda.next_due(&mut self.store.nodes) } else { None }
    }

    /// Takes out the timer whose turn it is, if this firing is its last and it `may_go`.
    #[inline(always)]
    pub(crate) fn fire_if_last(
        &mut self,
        index: u32,
        may_go: impl FnOnce(&T) -> bool,
    ) -> Option<Fired<T>> {
        let (state, value) = self.store.remove_if(index, |node, terms| {
            node.state.next_firing_is_last(index, terms) && node.value.as_ref().is_some_and(may_go)
        })?;
        // Where one timer ends, those that follow often do too.
        let later = self.agenda.unfile_due(&mut self.store.nodes, state.place);
        later.inspect(|&later| self.store.holders.prefetch(later));
        let value = value?;
        Some(Fired::of(index, &state, true).map(|()| value))
    }

    #[inline(always)]
    fn fire_and_repeat(&mut self, index: u32) -> Fired<()> {
        let mut fired = self.begin_firing(index, false);
        let State { deadline, period, .. } = *self.store.nodes.state(index);
        let next = deadline.saturating_add(period);
        if next > self.agenda.now() {
            self.agenda.file(&mut self.store.nodes, index, next);
        } else {
            fired.missed = self.catch_up(index);
        }
        fired
    }

    /// Unfiles a due timer, and counts its firing.
    #[inline(always)]
    fn begin_firing(&mut self, index: u32, last: bool) -> Fired<()> {
        let state = self.store.nodes.state_mut(index);
        let (fired, place) = (Fired::of(index, state, last), state.place);
        state.fired = fired.count;
        self.agenda.unfile_due(&mut self.store.nodes, place);
        fired
    }

    /// Files a timer whose next firing is due already, and returns how many firings it skips.
    #[cold]
    #[inline(never)]
    fn catch_up(&mut self, index: u32) -> u64 {
        let State { deadline, period, rank, .. } = self.store.nodes[index as usize].state;
        let now = self.agenda.now();
        if period == 0 {
            self.agenda.arm(&mut self.store.nodes, index, now);
            return 0;
        }
        let skips = rank.has(Rank::COALESCE) || self.count_in_burst(index) >= self.catch_up_limit;
        let missed = if skips { (now - deadline) / period } else { 0 };
        let next = (deadline + missed * period).saturating_add(period);
        self.agenda.file(&mut self.store.nodes, index, next);
        missed
    }

    fn count_in_burst(&mut self, index: u32) -> u32 {
        let burst = self.burst(index).saturating_add(1).min(self.catch_up_limit);
        self.set_burst(index, burst);
        burst
    }

    pub(super) fn set_burst(&mut self, index: u32, burst: u32) {
        let terms = self.store.terms_mut(index);
        (terms.burst, terms.burst_advance) = (burst, self.advances);
    }

    /// How often a timer has fired while behind, since the last advance.
    pub(super) fn burst(&self, index: u32) -> u32 {
        let terms = &self.store.terms[index as usize];
        if terms.burst_advance == self.advances { terms.burst } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::Timer;

    const MS: Duration = Duration::from_millis(1);

    fn with_spent_timer() -> (TimerQueue<u8>, TimerKey) {
        let mut queue = TimerQueue::new();
        let key = queue.schedule(Timer::after(MS), 1);
        queue.advance(MS);
        let index = queue.next_due().unwrap();
        assert!(queue.fire_and_linger(index).unwrap().last);
        (queue, key)
    }

    #[test]
    fn catching_up_stops_at_the_limit_that_was_set() {
        for (limit, firings) in [(0, 1), (1, 1), (3, 3), (2000, 2000)] {
            let mut queue = TimerQueue::new();
            queue.set_catch_up_limit(limit);
            queue.schedule(Timer::every(MS), ());
            queue.advance(5000 * MS);
            let last = core::iter::from_fn(|| queue.pop_due()).last().unwrap();
            assert_eq!((last.count, last.missed), (firings, 5000 - firings));
        }
    }

    #[test]
    fn a_spent_timer_is_stale_until_it_is_reset() {
        let (mut queue, key) = with_spent_timer();
        assert!(queue.is_empty() && !queue.pause(key) && queue.cancel(key).is_none());
        assert_eq!(queue.iter().count(), 0);
        assert!(queue.reset(key) && !queue.release_spent(key));
        queue.advance(MS);
        assert_eq!(queue.pop_due().map(|fired| (fired.id, fired.count)), Some((key, 1)));
    }

    #[test]
    fn releasing_or_clearing_frees_a_spent_timer() {
        let ((mut released, key), (mut cleared, _)) = (with_spent_timer(), with_spent_timer());
        assert!(released.release_spent(key));
        cleared.clear();
        for mut queue in [released, cleared] {
            assert!(!queue.reset(key) && !queue.release_spent(key));
            assert_eq!(queue.store.taken(), 0);
        }
    }
}
