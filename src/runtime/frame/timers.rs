//! Timer callbacks.

use core::cell::{Cell, RefCell};
use core::num::NonZeroU32;
use core::time::Duration;

use allocator_api2::vec::Vec;

use super::Frame;
use super::runs::Running;
use crate::runtime::fault::{FaultKind, Label, Offender};
use crate::runtime::ids::{CLOCKS, Owner, TimerId};
use crate::runtime::listing::TimerInfo;
use crate::runtime::owner::{Member, Membership};
use crate::runtime::storage::{Shared, unsize};
use crate::runtime::timer::{Firing, PerClock};
use crate::runtime::unwind::{FirstPanic, Restore};
use crate::time::{ClockKind, Fired, Timer, TimerKey, TimerQueue};
use crate::watch::SourceKind;

const PREFETCH_AHEAD: usize = 7;
/// The slot of a callback with a small closure.
const CALLBACK_BYTES: usize = 96;

/// A closure that can be called through a shared pointer.
pub(crate) trait Call<W> {
    fn call(&self, world: &mut W, frame: &Frame<W>);

    fn is_once(&self) -> bool;
}

pub(super) struct CallOnce<F>(Cell<Option<F>>);

impl<F> CallOnce<F> {
    pub(super) fn new(f: F) -> Self {
        Self(Cell::new(Some(f)))
    }
}

impl<W, F: FnOnce(&mut W, &Frame<W>)> Call<W> for CallOnce<F> {
    fn call(&self, world: &mut W, frame: &Frame<W>) {
        if let Some(f) = self.0.take() {
            f(world, frame);
        }
    }

    fn is_once(&self) -> bool {
        true
    }
}

pub(super) struct CallMany<F>(RefCell<F>);

impl<F> CallMany<F> {
    pub(super) fn new(f: F) -> Self {
        Self(RefCell::new(f))
    }
}

impl<W, F: FnMut(&mut W, &Frame<W>)> Call<W> for CallMany<F> {
    fn call(&self, world: &mut W, frame: &Frame<W>) {
        self.0.borrow_mut()(world, frame);
    }

    fn is_once(&self) -> bool {
        false
    }
}

pub(crate) struct Scheduled<F: ?Sized> {
    label: Label,
    owner: Option<Owner>,
    membership: Cell<Option<Membership>>,
    is_once: bool,
    /// The user paused this timer, whatever its owner does.
    is_paused: Cell<bool>,
    closure: F,
}

/// Dropping the last clone runs the closure's destructor. So one that cancels itself goes on.
type Callback<W> = Shared<Scheduled<dyn Call<W>>>;

pub(crate) struct Timers<W> {
    pub(crate) queues: PerClock<Callback<W>>,
    /// The most that any clock has had.
    pub(crate) peak: Cell<usize>,
    /// The most that each has had since the last shrink.
    pub(crate) peaks: [Cell<usize>; 3],
    /// Callbacks do not nest.
    firing: Cell<Option<Firing>>,
    /// Whether the running callback is an `FnMut` that has not been cancelled.
    pub(super) can_go_round_again: Cell<bool>,
}

impl<W> Timers<W> {
    pub(super) fn new(origin: NonZeroU32) -> Self {
        let (peak, peaks, firing, can_go_round_again) = Default::default();
        Self { queues: PerClock::new(origin), peak, peaks, firing, can_go_round_again }
    }

    #[inline]
    fn is_firing(&self, id: TimerId) -> bool {
        self.firing.get().is_some_and(|firing| firing.id == id)
    }

    /// Ends a timer, but leaves it in its owner's tree.
    #[inline]
    pub(super) fn take(&self, id: TimerId) -> Option<Callback<W>> {
        if self.is_firing(id) {
            self.can_go_round_again.set(false);
        }
        self.queues.on(id.clock()).cancel(id.key())
    }

    /// Asks for what pausing or cancelling a timer will touch, in two steps.
    #[inline]
    pub(super) fn prefetch(&self, id: TimerId, step: usize, will_end: bool) {
        let queue = self.queues.on(id.clock());
        match step {
            0 => queue.prefetch(id.key(), will_end),
            1 if will_end => {
                _ = queue.get(id.key()).inspect(|callback| callback.prefetch(CALLBACK_BYTES))
            }
            _ => {}
        }
    }
}

impl<W> Frame<W> {
    /// Cancels a timer and drops its closure. Returns whether it had a firing to come.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut hp, mut runtime) = (10, Runtime::<i32>::new());
    /// let fuse = runtime.after(ms(50), |hp, _frame| *hp = 0);
    /// assert!(runtime.cancel(fuse));
    ///
    /// runtime.tick(&mut hp, ms(100));
    /// assert_eq!(hp, 10);
    /// ```
    pub fn cancel(&self, id: TimerId) -> bool {
        self.timers
            .take(id)
            .inspect(|callback| self.owners.leave(callback.membership.get()))
            .is_some()
    }

    /// Holds a timer, with the time that it has left. Returns whether the id is live.
    pub fn pause_timer(&self, id: TimerId) -> bool {
        self.set_timer_paused(id, true)
    }

    /// Undoes [`pause_timer`](Self::pause_timer), but not a pause of its owner. Returns whether the
    /// id is live.
    pub fn resume_timer(&self, id: TimerId) -> bool {
        self.set_timer_paused(id, false)
    }

    /// Starts a timer's delay and count anew. Returns whether the id is live.
    ///
    /// An `FnMut` callback may also reset itself in its last firing, to go round again.
    pub fn reset_timer(&self, id: TimerId) -> bool {
        self.rearm(id, TimerQueue::reset)
    }

    /// As [`reset_timer`](Self::reset_timer), with new times. The timer stays on its clock.
    ///
    /// # Panics
    /// If `timer` is [`real`](Timer::real) or [`fixed`](Timer::fixed), and the live one is not.
    #[track_caller]
    pub fn reschedule(&self, id: TimerId, timer: Timer) -> bool {
        let (clock, wanted) = (id.clock(), timer.clock());
        let is_live = || self.is_scheduled(id) || self.timers.is_firing(id);
        assert!(
            wanted == clock || wanted == ClockKind::Game || !is_live(),
            "a timer cannot move from the {clock:?} clock to the {wanted:?} one; cancel it and \
             schedule another"
        );
        if timer.never_fires() {
            return self.cancel(id);
        }
        self.rearm(id, |queue, key| queue.reschedule(key, timer))
    }

    /// The time to a timer's next firing, on its clock.
    pub fn remaining(&self, id: TimerId) -> Option<Duration> {
        self.timers.queues.on(id.clock()).remaining(id.key())
    }

    /// Whether a timer has a firing to come. It may be paused.
    pub fn is_scheduled(&self, id: TimerId) -> bool {
        self.timers.queues.on(id.clock()).contains(id.key())
    }

    /// Whether the timer, or its owner, is paused.
    pub fn is_timer_paused(&self, id: TimerId) -> bool {
        self.timers.queues.on(id.clock()).is_paused(id.key())
    }

    /// Inside a timer callback, the firing that it is running for.
    pub fn firing(&self) -> Option<Firing> {
        self.timers.firing.get()
    }

    /// How many timer callbacks are scheduled, paused ones included.
    pub fn timer_count(&self) -> usize {
        self.timers.queues.len()
    }

    /// The live timer callbacks, in no particular order. The list is a copy in [`temp`](Self::temp),
    /// so you may cancel as you go.
    pub fn timers(&self) -> impl ExactSizeIterator<Item = TimerInfo> {
        let mut timers = Vec::with_capacity_in(self.timer_count(), self.temp());
        for clock in CLOCKS {
            let queue = self.timers.queues.on(clock);
            timers.extend(queue.iter().map(|(key, callback)| TimerInfo {
                id: TimerId::new(clock, key),
                name: callback.label.name,
                location: callback.label.location,
                owner: callback.owner,
                paused: queue.is_paused(key),
                clock,
                remaining: queue.remaining(key).unwrap_or_default(),
            }));
        }
        timers.into_iter()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new_callback(
        &self,
        closure: impl Call<W> + 'static,
        owner: Option<Owner>,
        label: Label,
    ) -> Callback<W> {
        let callback = Shared::new_with(&self.executor.pool, || {
            let (is_once, (membership, is_paused)) = (closure.is_once(), Default::default());
            Scheduled { label, owner, membership, is_once, is_paused, closure }
        });
        unsize!(callback, Scheduled<dyn Call<W>>)
    }

    #[inline(never)]
    pub(super) fn add_timer(&self, timer: Timer, callback: Callback<W>) -> TimerId {
        self.add_callback(timer, callback)
    }

    /// `add_timer`, compiled for the commonest timer.
    #[inline(never)]
    pub(super) fn add_after(&self, nanos: u64, callback: Callback<W>) -> TimerId {
        self.add_callback(Timer::after_nanos(nanos), callback)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add_callback(&self, timer: Timer, callback: Callback<W>) -> TimerId {
        let (owner, clock) = (callback.owner, timer.clock());
        let Some(is_held) = self.admits(owner).filter(|_| !timer.never_fires()) else {
            return TimerId::default();
        };
        if self.timers_are_full() {
            let call = callback.label;
            drop(callback);
            self.refuse(FaultKind::Timers, call);
            return TimerId::default();
        }
        let mut queue = self.timers.queues.on(clock);
        let id = TimerId::new(clock, queue.schedule(timer, callback));
        if queue.len() > self.timers.peaks[clock as usize].get() {
            self.timers.peaks[clock as usize].set(queue.len());
            self.timers.peak.update(|peak| peak.max(queue.len()));
            self.keep_room_for_members();
        }
        if let Some((owner, callback)) = owner.and_then(|owner| Some((owner, queue.get(id.key())?)))
        {
            callback.membership.set(Some(self.owners.join(owner, Member::Timer(id))));
            if is_held {
                queue.pause(id.key());
            }
        }
        id
    }

    #[inline]
    fn timers_are_full(&self) -> bool {
        self.limits.timers.is_some_and(|limit| self.timer_count() >= limit)
    }

    fn callback(&self, id: TimerId) -> Option<Callback<W>> {
        self.timers.queues.on(id.clock()).get(id.key()).cloned()
    }

    fn set_timer_paused(&self, id: TimerId, paused: bool) -> bool {
        let Some(callback) = self.callback(id) else { return false };
        callback.is_paused.set(paused);
        if let Some(membership) = callback.membership.get() {
            self.owners.forest.borrow_mut().set_member_paused(membership, paused);
        }
        self.apply_pauses(id, &callback);
        true
    }

    /// Pauses a timer if its own switch or its owner says so, and otherwise resumes it.
    fn apply_pauses(&self, id: TimerId, callback: &Callback<W>) {
        let is_held = self.admits(callback.owner) == Some(true);
        self.timers.queues.set_paused(id, is_held || callback.is_paused.get());
    }

    fn rearm(
        &self,
        id: TimerId,
        rearm: impl FnOnce(&mut TimerQueue<Callback<W>>, TimerKey) -> bool,
    ) -> bool {
        let is_firing = self.timers.is_firing(id);
        if is_firing && !self.timers.can_go_round_again.get() {
            return false;
        }
        // In its last firing it does not count, so going round again adds a timer.
        if is_firing && self.timers_are_full() && !self.is_scheduled(id) {
            self.refuse(FaultKind::Timers, Label::here(None));
            return false;
        }
        let is_live = rearm(&mut self.timers.queues.on(id.clock()), id.key());
        if let Some(callback) = is_firing.then(|| self.callback(id)).flatten() {
            // A pause of its owner passed over it while it counted as ended.
            self.apply_pauses(id, &callback);
        }
        is_live
    }

    #[inline]
    pub(crate) fn run_timers(&self, world: &mut W, clock: ClockKind) {
        if !self.timers.queues.on(clock).is_empty() {
            self.fire_due_timers(world, clock);
        }
    }

    #[inline(never)]
    fn fire_due_timers(&self, world: &mut W, clock: ClockKind) {
        let _running = Restore::set(&self.runs.running, Running::default());
        loop {
            let mut queue = self.timers.queues.on(clock);
            let Some(index) = queue.next_due() else { return };
            queue.upcoming(PREFETCH_AHEAD).inspect(|later| later.prefetch(CALLBACK_BYTES));
            if let Some(fired) = queue.fire_if_last(index, |callback| callback.is_once) {
                drop(queue);
                self.fire(world, clock, fired, true);
            } else if let Some(fired) = queue.fire_and_linger(index) {
                // An `FnMut` keeps its place through its last firing, which may reset it.
                drop(queue);
                let is_once = fired.value.is_once;
                self.fire(world, clock, fired, is_once);
            }
            self.clean_up(world);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fire(&self, world: &mut W, clock: ClockKind, fired: Fired<Callback<W>>, is_once: bool) {
        let Fired { id: key, value: callback, due, count, missed, last } = fired;
        let (timers, id, owner) = (&self.timers, TimerId::new(clock, key), callback.owner);
        timers.firing.set(Some(Firing { id, due, count, missed, last: last || is_once }));
        timers.can_go_round_again.set(!is_once);
        if is_once && !last {
            self.cancel(id);
        }
        if let Some((owner, membership)) = owner.zip(callback.membership.get()).filter(|_| last) {
            self.owners.forest.borrow().prefetch(owner, membership);
        }
        self.runs.running.set(Running { task: None, owner });
        self.runs.label.set(Some(callback.label));
        let mut panic = FirstPanic::default();
        let source = || callback.label.source(SourceKind::Timer);
        if panic
            .catch(|| {
                self.watch.run(SourceKind::Timer, source, || callback.closure.call(world, self))
            })
            .is_none()
        {
            self.cancel(id);
        }
        timers.firing.set(None);
        if last && (is_once || timers.queues.on(clock).release_spent(key)) {
            self.owners.leave(callback.membership.get());
        }
        panic.catch(|| drop(callback));
        let label = self.runs.label.take();
        self.blame(panic, || Offender { label: label.expect("it was set above"), owner });
    }
}
