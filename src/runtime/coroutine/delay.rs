//! Waits on time, and how one can count from the deadline of the last.

use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

use super::wait_future::Wait;
use super::{Co, TaskId};
use crate::runtime::owed::Owed;
use crate::time::{ClockKind, Timer};

/// When a timed wait was due. It is kept for the one poll that the wait resumes.
#[derive(Clone, Copy)]
pub(super) struct Deadline {
    pub(super) task: TaskId,
    pub(super) clock: ClockKind,
    pub(super) due: Duration,
    /// How many waits in a row have been over before they began.
    pub(super) caught_up: u32,
}

/// Where a wait without drift begins.
pub(super) enum Lateness {
    /// It would have ended already, and the coroutine may go straight on.
    Over,
    /// It counts as having begun this long ago.
    By(Duration),
}

#[inline]
pub(super) fn on_clock(timer: Timer, clock: ClockKind) -> Timer {
    match clock {
        ClockKind::Game => timer,
        ClockKind::Real => timer.real(),
        ClockKind::Fixed => timer.fixed(),
    }
}

/// The future of [`Co::wait`], [`Co::wait_real`] and [`Co::wait_fixed`].
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Delay<'a, W> {
    wait: Wait<'a, W>,
    // A `Duration` would keep the other fields out of its padding, in every sleeping coroutine.
    seconds: u64,
    nanos: u32,
    clock: ClockKind,
    drifts: bool,
}

impl<W> Co<W> {
    /// Resumes after `delay` of game time, and no sooner than the next frame.
    ///
    /// The delay counts from this frame's time, so a loop of waits drifts, unless they are
    /// [`without_drift`](Delay::without_drift).
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut lit, mut runtime) = (true, Runtime::<bool>::new());
    /// runtime.start(&mut lit, async move |co| {
    ///     co.wait(ms(150)).await;
    ///     co.with(|lit, _| *lit = false);
    /// });
    ///
    /// runtime.tick(&mut lit, ms(100));
    /// assert!(lit);
    /// runtime.tick(&mut lit, ms(100));
    /// assert!(!lit);
    /// ```
    #[inline]
    pub fn wait(&self, delay: Duration) -> Delay<'_, W> {
        self.delay(delay, ClockKind::Game)
    }

    /// As [`wait`](Self::wait), in real time, which the time scale does not touch.
    #[inline]
    pub fn wait_real(&self, delay: Duration) -> Delay<'_, W> {
        self.delay(delay, ClockKind::Real)
    }

    /// As [`wait`](Self::wait), in fixed time. It resumes inside a fixed step.
    #[inline]
    pub fn wait_fixed(&self, delay: Duration) -> Delay<'_, W> {
        self.delay(delay, ClockKind::Fixed)
    }

    #[inline]
    fn delay(&self, delay: Duration, clock: ClockKind) -> Delay<'_, W> {
        let (seconds, nanos) = (delay.as_secs(), delay.subsec_nanos());
        Delay { wait: Wait::new(self), seconds, nanos, clock, drifts: true }
    }

    /// Notes that a timed wait of this poll was due `late` ago.
    pub(super) fn note_deadline(&self, clock: ClockKind, late: Duration) {
        let due = self.frame.now_on(clock).saturating_sub(late);
        self.frame.executor.resumed_by.set(Some(Deadline {
            task: self.id(),
            clock,
            due,
            caught_up: 0,
        }));
        self.frame.owed.set(Owed::FOLLOW_UP, true);
    }

    /// Places a wait of `length` right after the timed wait that resumed this poll, if one did.
    pub(super) fn lateness(&self, clock: ClockKind, length: Duration) -> Lateness {
        let resumed_by = &self.frame.executor.resumed_by;
        let is_ours = |last: &Deadline| last.task == self.id() && last.clock == clock;
        let Some(last) = resumed_by.get().filter(is_ours) else {
            return Lateness::By(Duration::ZERO);
        };
        let late = self.frame.now_on(clock).saturating_sub(last.due);
        if late < length || length.is_zero() {
            return Lateness::By(late);
        }
        let caught_up = last.caught_up + 1;
        if caught_up >= self.frame.catch_up_limit {
            return Lateness::By(Duration::ZERO);
        }
        if !self.may_go_on() {
            return Lateness::By(late);
        }
        resumed_by.set(Some(Deadline { due: last.due + length, caught_up, ..last }));
        Lateness::Over
    }
}

impl<W> Delay<'_, W> {
    /// Counts from the deadline of the delay, tween or tick that has just resumed the coroutine, if
    /// one on the same clock has, and otherwise from now. A row of such waits lasts the sum of its
    /// parts, to within a frame.
    ///
    /// One that is over already goes straight on, up to the
    /// [`catch_up_limit`](crate::runtime::RuntimeBuilder::catch_up_limit). A delay of zero still
    /// waits for the next frame.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let mut beats = 0;
    /// let mut runtime = Runtime::<u32>::new();
    /// runtime.start(&mut beats, async |co| loop {
    ///     co.wait(Duration::from_millis(50)).without_drift().await;
    ///     co.with(|beats, _| *beats += 1);
    /// });
    ///
    /// (0..25).for_each(|_| runtime.tick(&mut beats, Duration::from_millis(40)));
    /// assert_eq!(beats, 20);
    /// ```
    pub fn without_drift(self) -> Self {
        Self { drifts: false, ..self }
    }

    #[inline]
    fn length(&self) -> Duration {
        Duration::new(self.seconds, self.nanos)
    }

    /// `None` if it is over already.
    #[inline(never)]
    fn deadline_without_drift(&self) -> Option<Duration> {
        let (co, length) = (self.wait.co, self.length());
        let Lateness::By(late) = co.lateness(self.clock, length) else { return None };
        Some((co.frame.now_on(self.clock) - late).saturating_add(length))
    }
}

impl<W> Future for Delay<'_, W> {
    type Output = ();

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let this = self.get_mut();
        if this.wait.has_begun() {
            return this.wait.poll_outcome(cx, |_| ());
        }
        let timer = if this.drifts {
            Timer::after(this.length())
        } else if let Some(deadline) = this.deadline_without_drift() {
            Timer::at(deadline)
        } else {
            return Poll::Ready(());
        };
        this.wait.poll_sleep(cx, || on_clock(timer, this.clock))
    }
}

impl<W> fmt::Debug for Delay<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Delay").field("delay", &self.length()).field("clock", &self.clock).finish()
    }
}
