//! The container of scripts, and where each is filed.
//!
//! Every script is the value of a timer that lasts as long as it does. Timers with equal deadlines
//! fire in the order of their making, which is the order started.
//!
//! | a script that | has |
//! |---|---|
//! | is in a delay | its timer set |
//! | is new, or waits for a tick | a ticket in `joining`, which the next tick moves to `awake` |
//! | is paused, or running | neither, but for an old ticket that the next tick drops |
//!
//! Keys and places never show. So a save needs only each script's own fields, and a loaded
//! `Scripts` behaves as the saved one does.

use core::fmt;
use core::num::NonZeroU64;
use core::time::Duration;

use super::machine::Site;
use super::roll::{Roll, Ticket};
use crate::collections::InsertError;
use crate::time::nanos::NEVER;
use crate::time::{Timer, TimerKey, TimerQueue};

/// How many of the roster's tickets a start or an end looks at. Four keep it under twice the most
/// scripts, and have it shrink with their number.
const SWEPT_AT_A_TIME: usize = 4;

/// Names one script of a [`Scripts`], also in its copies and saves.
///
/// An id goes stale when its script ends, and then never names a newer one. Ids compare in the
/// order started. An id from another `Scripts`, or from a future that was rolled back, may name any
/// script or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct ScriptId(pub(super) NonZeroU64);

/// What a script waits for. The names and their order are saved.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Until {
    Start,
    Frame,
    Condition,
    Delay,
}

/// Packed, so that a script can begin where its padding would be.
#[derive(Clone, Copy)]
#[repr(Rust, packed(4))]
pub(super) struct Schedule {
    pub(super) id: ScriptId,
    /// A delay's deadline, or when another wait began.
    pub(super) time: u64,
    /// While paused, since when. Otherwise a tick's stamp, plus how often the script caught up in
    /// that tick. A wait for a tick that is resumed gets the stamp too, and so sits that one out.
    pub(super) mark: u64,
    pub(super) until: Until,
    pub(super) paused: bool,
    /// Whether `joining` or `awake` has its ticket.
    pub(super) listed: bool,
}

pub(super) struct Entry<S> {
    pub(super) schedule: Schedule,
    /// `None` while it runs, as it borrows the world that this is in.
    pub(super) script: Option<S>,
}

/// Holds scripts and runs them when their waits end. Keep it in your world, and
/// [`tick`](Self::tick) it.
///
/// `S` is one [script](super::script), or an enum of them that derives [`Script`](super::Script).
/// `Scripts` is `Clone` if `S` is, and likewise serde's traits with the `serde` feature. A script in
/// a delay costs a tick nothing, and nothing makes a heap call within the
/// [`capacity`](Self::capacity). The [module](super) has an example.
pub struct Scripts<S> {
    pub(super) queue: TimerQueue<Entry<S>>,
    /// Every script, and some that have ended.
    pub(super) roster: Roll,
    pub(super) awake: Roll,
    pub(super) joining: Roll,
    pub(super) running: Option<(TimerKey, &'static Site)>,
    /// How many scripts the rolls have room for.
    pub(super) room: usize,
    pub(super) now: u64,
    pub(super) next_id: NonZeroU64,
    /// Grows with each tick, by more than a script can catch up.
    pub(super) stamp: u64,
}

impl<S> Scripts<S> {
    /// No scripts, and a clock that reads zero. It makes no heap call.
    pub const fn new() -> Self {
        Self {
            queue: TimerQueue::new(),
            roster: Roll::new(),
            awake: Roll::new(),
            joining: Roll::new(),
            running: None,
            room: 0,
            now: 0,
            next_id: NonZeroU64::MIN,
            stamp: 0,
        }
    }

    /// How many scripts have started and not ended, paused ones included.
    #[inline]
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    /// Whether every script has ended.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// The scripts' clock, which is the sum of all ticks so far.
    #[inline]
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.now)
    }

    /// Adds a script, which first runs in the next tick. Its first wait counts from now.
    ///
    /// # Panics
    /// If it must grow and cannot.
    #[inline]
    #[track_caller]
    pub fn start(&mut self, script: impl Into<S>) -> ScriptId {
        match self.try_start(script) {
            Ok(id) => id,
            Err(refused) => refused.error.raise(),
        }
    }

    /// As [`start`](Self::start), but returns its failure.
    ///
    /// # Errors
    /// If it must grow and cannot. The error holds the script, and nothing changes.
    #[inline]
    pub fn try_start(&mut self, script: impl Into<S>) -> Result<ScriptId, InsertError<S>> {
        let script = script.into();
        if self.len() == self.capacity()
            && let Err(error) = self.try_reserve(1)
        {
            return Err(InsertError { value: script, error });
        }
        let id = ScriptId(self.next_id);
        self.next_id = self.next_id.saturating_add(1);
        self.sweep_roster();
        let (time, until) = (self.now, Until::Start);
        self.insert(Schedule { id, time, mark: 0, until, paused: false, listed: false }, script);
        Ok(id)
    }

    /// There must be room, and the id must be the latest.
    #[inline]
    pub(super) fn insert(&mut self, schedule: Schedule, script: S) {
        let entry = Entry { schedule, script: Some(script) };
        let key = self.queue.schedule(Timer::after(Duration::MAX), entry);
        self.roster.push(Ticket { id: schedule.id, key });
        if !schedule.paused {
            self.file(key);
        }
    }

    /// Drops a few tickets of ended scripts, so that no call has to drop them all.
    #[inline]
    fn sweep_roster(&mut self) {
        if !self.roster.is_being_walked() && self.roster.len() <= self.len() + self.len() / 4 {
            return;
        }
        for _ in 0..SWEPT_AT_A_TIME {
            let Some(ticket) = self.roster.take() else { break };
            if self.queue.contains(ticket.key) {
                self.roster.keep(ticket);
            }
        }
    }

    /// Has a script that is not paused run when its wait ends.
    #[inline]
    fn file(&mut self, key: TimerKey) {
        let Some(Entry { schedule, .. }) = self.queue.get_mut(key) else { return };
        let Schedule { id, time, until, listed, .. } = *schedule;
        if until == Until::Delay {
            self.queue.set_deadline(key, time);
        } else if !listed {
            schedule.listed = true;
            self.join(Ticket { id, key });
        }
    }

    #[inline]
    pub(super) fn join(&mut self, ticket: Ticket) {
        if self.joining.spare() == 0 {
            self.joining.retain(|ticket| self.queue.contains(ticket.key));
        }
        self.joining.push(ticket);
    }

    fn find(&self, id: ScriptId) -> Option<&Entry<S>> {
        self.queue.get(self.roster.find(id)?)
    }

    fn find_mut(&mut self, id: ScriptId) -> Option<(TimerKey, &mut Entry<S>)> {
        let key = self.roster.find(id)?;
        Some((key, self.queue.get_mut(key)?))
    }

    /// Whether `id` names a script that has not ended.
    pub fn contains(&self, id: ScriptId) -> bool {
        self.find(id).is_some()
    }

    /// Ends a script at once, even if it is due in this tick. Returns `false` if the id is stale.
    ///
    /// A script that stops itself runs on to its next wait.
    pub fn stop(&mut self, id: ScriptId) -> bool {
        self.roster.find(id).is_some_and(|key| self.end(key))
    }

    #[inline]
    pub(super) fn end(&mut self, key: TimerKey) -> bool {
        let ended = self.queue.cancel(key).is_some();
        self.sweep_roster();
        ended
    }

    /// Stops every script. The clock and the capacity stay, and old ids stay stale.
    pub fn clear(&mut self) {
        self.queue.clear();
        self.clear_rolls();
    }

    pub(super) fn clear_rolls(&mut self) {
        [&mut self.roster, &mut self.awake, &mut self.joining].into_iter().for_each(Roll::clear);
    }

    /// Stops time for a script: it does not run, and its delay, tween or timeout stands still.
    ///
    /// Returns `false` if the id is stale. Pausing a paused script changes nothing, and one that
    /// pauses itself runs on to its next wait.
    pub fn pause(&mut self, id: ScriptId) -> bool {
        let now = self.now;
        let Some((key, Entry { schedule, script })) = self.find_mut(id) else { return false };
        if !core::mem::replace(&mut schedule.paused, true) && script.is_some() {
            schedule.mark = now;
            self.queue.set_deadline(key, NEVER);
        }
        true
    }

    /// Lets a paused script's wait go on. If that is a wait for a tick, it ends in the next.
    ///
    /// Returns `false` if the id is stale. Resuming a script that is not paused changes nothing.
    pub fn resume(&mut self, id: ScriptId) -> bool {
        let (now, stamp) = (self.now, self.stamp);
        let Some((key, Entry { schedule, script })) = self.find_mut(id) else { return false };
        if core::mem::take(&mut schedule.paused) && script.is_some() {
            schedule.time = schedule.time.saturating_add(now - schedule.mark);
            schedule.mark = stamp;
            self.file(key);
        }
        true
    }

    /// Whether `id` names a paused script.
    pub fn is_paused(&self, id: ScriptId) -> bool {
        self.find(id).is_some_and(|entry| entry.schedule.paused)
    }

    /// What the clock must read for a tick to run a script, or `None` if none will ever run. A
    /// server can sleep until then.
    ///
    /// It is [`now`](Self::now) if any script is new, is overdue, or waits for a tick or a condition.
    pub fn next_deadline(&self) -> Option<Duration> {
        let mut entries = self.awake.iter().chain(self.joining.iter());
        let will_run = |entry: &Entry<S>| !entry.schedule.paused;
        match entries.any(|ticket| self.queue.get(ticket.key).is_some_and(will_run)) {
            true => Some(self.now()),
            false => self.queue.next_deadline().map(|deadline| deadline.max(self.now())),
        }
    }

    /// In the order started.
    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry<S>> {
        self.roster.iter().filter_map(|ticket| self.queue.get(ticket.key))
    }
}

impl<S> Default for Scripts<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: super::Script> fmt::Debug for Scripts<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scripts = fmt::from_fn(|f| f.debug_list().entries(self.iter()).finish());
        f.debug_struct("Scripts").field("now", &self.now()).field("scripts", &scripts).finish()
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;

    #[test]
    fn a_list_or_a_save_does_not_walk_a_past_peak() {
        let mut scripts = Scripts::<()>::new();
        let ids: Vec<_> = (0..10_000).map(|_| scripts.start(())).collect();
        for id in ids {
            assert!(scripts.stop(id));
            assert!(scripts.roster.len() <= 2 * scripts.len() + 8);
        }
    }
}
