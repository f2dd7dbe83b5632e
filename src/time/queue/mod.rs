//! A queue of values that wait for their timers.

mod agenda;
mod batch;
mod capacity;
mod firing;
mod heap;
mod node;
#[cfg(feature = "serde")]
mod saved;
mod slots;
mod sorted_run;
mod store;
mod wheel;

use core::fmt;
use core::time::Duration;

use self::agenda::Agenda;
use self::firing::CATCH_UP_LIMIT;
pub use self::firing::{Fired, FiredValue};
use self::node::Place;
use self::store::{NO_NODE, Store};
use super::nanos::{self, NEVER};
use super::{Timer, TimerKey};
use crate::collections::InsertError;
use crate::memory::prefetch;

/// Values that come back out when their [`Timer`]s are due, on a clock of the queue's own.
///
/// Scheduling and cancelling take constant time, no frame pays for all the distant timers, and
/// nothing makes a heap call within the [`capacity`](Self::capacity). A queue is plain data: it
/// can be cloned and, with the `serde` feature, saved, so it can live in a world that rolls back.
///
/// ```
/// use hitchless::{Timer, TimerQueue};
/// use std::time::Duration;
///
/// let ms = Duration::from_millis;
/// let mut queue = TimerQueue::with_capacity(100);
/// queue.schedule(Timer::every(ms(100)), "tick");
/// queue.schedule(Timer::after(ms(150)), "boom");
///
/// queue.advance(ms(250));
/// let mut heard = Vec::new();
/// while let Some(fired) = queue.pop_due() {
///     heard.push(fired.value);
/// }
/// assert_eq!(heard, ["tick", "boom", "tick"]);
/// assert_eq!(queue.next_deadline(), Some(ms(300)));
/// ```
pub struct TimerQueue<T> {
    store: Store<T>,
    agenda: Agenda,
    /// How many nodes every buffer has room for.
    room: usize,
    /// How many of those have their pages touched.
    touched: usize,
    advances: u64,
    /// A timer that is further behind than this in one advance skips the rest.
    catch_up_limit: u32,
}

impl<T> TimerQueue<T> {
    /// An empty queue whose clock reads zero. It makes no heap call.
    pub const fn new() -> Self {
        Self {
            store: Store::new(),
            agenda: Agenda::new(),
            room: 0,
            touched: 0,
            advances: 0,
            catch_up_limit: CATCH_UP_LIMIT,
        }
    }

    /// An empty queue whose keys begin at `generation`, and so differ from those of others.
    #[cfg(feature = "std")]
    pub(crate) fn with_first_generation(generation: core::num::NonZeroU32) -> Self {
        let mut queue = Self::new();
        queue.store.first_generation = generation;
        queue
    }

    /// How many timers are live, paused ones included.
    #[inline]
    pub fn len(&self) -> usize {
        self.store.len
    }

    /// Whether no timer is live.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What the queue's clock reads.
    #[inline]
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.agenda.now())
    }

    /// Moves the clock on by `dt`; then take what is due with [`pop_due`](Self::pop_due).
    ///
    /// A `dt` of zero counts as an advance. Firings left from earlier advances stay due.
    #[inline]
    pub fn advance(&mut self, dt: Duration) {
        self.set_now(nanos::later(self.agenda.now(), nanos::from_duration(dt)));
    }

    /// Advances until the clock reads `now`, or by zero if it is past that: it never runs backwards.
    #[inline]
    pub fn advance_to(&mut self, now: Duration) {
        self.set_now(nanos::from_duration(now).min(nanos::END).max(self.agenda.now()));
    }

    #[inline]
    fn set_now(&mut self, now: u64) {
        self.advances += 1;
        // The terms are smaller than the nodes, and so are moved first.
        if self.store.nodes.is_moving() {
            self.store.terms.move_some();
            self.store.nodes.move_some();
        }
        self.agenda.advance_to(&mut self.store.nodes, now);
    }

    /// Starts a timer, which fires after the next advance at the soonest.
    ///
    /// With `times(0)`, the value is dropped and the key is stale from the start.
    ///
    /// # Panics
    /// If the queue must grow and cannot.
    #[inline(always)]
    #[track_caller]
    pub fn schedule(&mut self, timer: Timer, value: T) -> TimerKey {
        match self.try_schedule(timer, value) {
            Ok(key) => key,
            Err(error) => error.error.raise(),
        }
    }

    /// As [`schedule`](Self::schedule), but returns its failure.
    ///
    /// # Errors
    /// If the queue must grow and cannot. The error holds the value, and no timer changes.
    #[inline(always)]
    pub fn try_schedule(&mut self, timer: Timer, value: T) -> Result<TimerKey, InsertError<T>> {
        if timer.never_fires() {
            return Ok(TimerKey::DEAD);
        }
        if self.store.first_vacant == NO_NODE
            && let Err(error) = self.add_node()
        {
            return Err(InsertError { value, error });
        }
        let key = self.store.insert(&timer, timer.first_deadline(self.agenda.now()), value);
        if self.agenda.note_arrival_and_is_full(key.index) {
            self.agenda.file_arrivals(&mut self.store.nodes);
        }
        Ok(key)
    }

    /// Ends a timer and returns its value, or `None` if the key is stale.
    #[inline(always)]
    pub fn cancel(&mut self, key: TimerKey) -> Option<T> {
        let (state, value) = self.store.remove_if(key.index, |node, _| {
            // The node's second line would otherwise be a cache miss after its first.
            prefetch(core::ptr::from_ref(node).wrapping_add(1).wrapping_byte_sub(1));
            node.state.is_named_by(key)
        })?;
        self.agenda.unfile_from(&mut self.store.nodes, key.index, state.place);
        value
    }

    /// Asks for what a pause or a resume of `key` will read, and perhaps the rest. Any key will do.
    #[inline]
    pub(crate) fn prefetch(&self, key: TimerKey, with_value: bool) {
        if with_value {
            self.store.nodes.prefetch(key.index);
        } else {
            self.store.nodes.prefetch_head(key.index);
        }
    }

    /// Cancels every timer. The clock and the capacity stay, and so old keys stay stale.
    pub fn clear(&mut self) {
        self.retain(|_, _| false);
    }

    /// Cancels the timers for which `keep` says `false`.
    pub fn retain(&mut self, mut keep: impl FnMut(TimerKey, &mut T) -> bool) {
        // Backwards, so that new timers fill the emptied nodes from the front.
        let mut end = self.store.nodes.len() as u32;
        for _ in 0..self.store.len + self.store.spent {
            let Some(index) = self.store.holders.last_before(end) else { break };
            end = index;
            let node = &mut self.store.nodes[index as usize];
            let key = TimerKey { index, generation: node.state.generation };
            if node.value.as_mut().is_some_and(|value| !keep(key, value)) {
                self.store.revive(key);
                self.cancel(key);
            }
        }
    }

    /// Whether `key` names a live timer.
    #[inline]
    pub fn contains(&self, key: TimerKey) -> bool {
        self.store.get(key).is_some()
    }

    /// A live timer's value.
    #[inline]
    pub fn get(&self, key: TimerKey) -> Option<&T> {
        self.store.get(key)?.value.as_ref()
    }

    /// A live timer's value, to change.
    #[inline]
    pub fn get_mut(&mut self, key: TimerKey) -> Option<&mut T> {
        self.store.get_mut(key)?.value.as_mut()
    }

    /// The live timers, in the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (TimerKey, &T)> {
        self.store.holders.iter().take(self.store.len + self.store.spent).filter_map(|index| {
            let node = &self.store.nodes[index as usize];
            let value = node.value.as_ref().filter(|_| node.state.place.is_live())?;
            Some((TimerKey { index, generation: node.state.generation }, value))
        })
    }

    /// Stops a timer's countdown and keeps the time left, which is zero if it is due.
    ///
    /// Returns `false` if the key is stale. Pausing a paused timer changes nothing.
    pub fn pause(&mut self, key: TimerKey) -> bool {
        let Some(left) = self.time_left(key) else { return false };
        self.agenda.unfile(&mut self.store.nodes, key.index);
        self.store.nodes[key.index as usize].state.pause(left);
        true
    }

    /// Lets a paused timer count down the time that it had left.
    ///
    /// Returns `false` if the key is stale. Resuming a running timer changes nothing.
    pub fn resume(&mut self, key: TimerKey) -> bool {
        let Some(node) = self.store.get(key) else { return false };
        if node.state.place == Place::PAUSED {
            let deadline = self.agenda.now().saturating_add(node.state.deadline);
            self.agenda.arm(&mut self.store.nodes, key.index, deadline);
        }
        true
    }

    /// Whether `key` names a paused timer.
    #[inline]
    pub fn is_paused(&self, key: TimerKey) -> bool {
        self.store.get(key).is_some_and(|node| node.state.place == Place::PAUSED)
    }

    /// Starts a timer's first delay and its count anew. Returns `false` if the key is stale.
    ///
    /// A paused timer stays paused. An absolute first deadline stays where it is, or becomes the
    /// present if it has passed.
    pub fn reset(&mut self, key: TimerKey) -> bool {
        if !self.contains(key) && !self.store.revive(key) {
            return false;
        }
        let now = self.agenda.now();
        self.store.nodes[key.index as usize].state.fired = 0;
        self.move_deadline(key.index, self.store.timer(key.index).first_deadline(now).max(now));
        true
    }

    /// Gives a live timer a new schedule, counted from now. Returns `false` if the key is stale.
    ///
    /// It keeps its key, its value and its turn among equal deadlines, and a paused timer stays
    /// paused. With `times(0)` it is cancelled.
    #[inline]
    pub fn reschedule(&mut self, key: TimerKey, timer: Timer) -> bool {
        self.store.revive(key);
        if timer.never_fires() {
            return self.cancel(key).is_some();
        }
        let Some(node) = self.store.get(key) else { return false };
        self.store.set_timer(key.index, &timer, node.state.rank.number());
        self.move_deadline(key.index, timer.first_deadline(self.agenda.now()));
        true
    }

    #[inline]
    fn move_deadline(&mut self, index: u32, deadline: u64) {
        let state = &mut self.store.nodes[index as usize].state;
        if state.place == Place::PAUSED {
            state.deadline = time_until(deadline, self.agenda.now());
        } else {
            self.agenda.unfile(&mut self.store.nodes, index);
            self.agenda.arm(&mut self.store.nodes, index, deadline);
        }
    }

    /// The time until a live timer's next firing: zero if it is due, `Duration::MAX` if never.
    #[inline]
    pub fn remaining(&self, key: TimerKey) -> Option<Duration> {
        self.time_left(key).map(nanos::to_duration)
    }

    #[inline]
    fn time_left(&self, key: TimerKey) -> Option<u64> {
        let state = &self.store.get(key)?.state;
        Some(match state.place {
            Place::PAUSED => state.deadline,
            _ => time_until(state.deadline, self.agenda.now()),
        })
    }

    /// The earliest deadline of any running timer, which may have passed, or `None` if nothing
    /// will fire. A server can sleep until then.
    ///
    /// The answer is exact. When the earliest timer has gone, finding the next takes a search
    /// among the timers that are due at about the same time, which is quicker after the first.
    pub fn next_deadline(&self) -> Option<Duration> {
        let deadline = self.agenda.next_deadline(&self.store.nodes);
        (deadline != NEVER).then(|| Duration::from_nanos(deadline))
    }
}

#[inline]
fn time_until(deadline: u64, now: u64) -> u64 {
    if deadline == NEVER { NEVER } else { deadline.saturating_sub(now) }
}

impl<T> Default for TimerQueue<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: fmt::Debug> fmt::Debug for TimerQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let timers = fmt::from_fn(|f| f.debug_map().entries(self.iter()).finish());
        f.debug_struct("TimerQueue").field("now", &self.now()).field("timers", &timers).finish()
    }
}
