//! Scheduling, with or without a name or an owner.

use core::fmt;
use core::panic::Location;
use core::time::Duration;

use super::handle::FrameRef;
use super::timers::{CallMany, CallOnce};
use super::{Co, Frame};
use crate::runtime::fault::Label;
use crate::runtime::ids::{Owner, TaskId, TimerId};
use crate::time::{Timer, nanos};

/// Schedules as [`Frame`] does, with a chosen name or owner.
///
/// It comes from [`Frame::named`], [`Frame::owned_by`] or [`Frame::unowned`], and is `Copy`.
///
/// ```
/// use hitchless::Runtime;
/// use std::time::Duration;
///
/// let runtime = Runtime::<i32>::new();
/// let victim = runtime.owner();
/// runtime.owned_by(victim).named("poison").every(Duration::from_secs(1), |hp, _| *hp -= 1);
///
/// let timer = runtime.timers().next().unwrap();
/// assert_eq!((timer.name, timer.owner), (Some("poison"), Some(victim)));
/// ```
#[must_use = "nothing is scheduled yet"]
pub struct Scheduler<'a, W> {
    frame: FrameRef<'a, W>,
    owner: Option<Owner>,
    name: Option<&'static str>,
    location: Option<&'static Location<'static>>,
}

impl<'a, W> Scheduler<'a, W> {
    #[inline]
    pub(super) fn new(frame: FrameRef<'a, W>) -> Self {
        Self { frame, owner: frame.visit().current_owner(), name: None, location: None }
    }

    /// Names what is scheduled, for the watch and for [`Frame::timers`] and [`Frame::tasks`].
    pub fn named(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }

    /// Has the watch, the listings and faults show `location` in place of the scheduling call's. It
    /// is for a host that schedules later, on its caller's behalf.
    pub fn at(self, location: &'static Location<'static>) -> Self {
        Self { location: Some(location), ..self }
    }

    #[inline]
    #[track_caller]
    fn label(self) -> Label {
        Label { name: self.name, location: self.location.unwrap_or(Location::caller()) }
    }

    /// Gives what is scheduled to `owner`. If that is dead, nothing is, and the ids are stale.
    ///
    /// # Panics
    /// If `owner` is the default `Owner`, or another runtime's.
    #[inline]
    #[track_caller]
    pub fn owned_by(self, owner: Owner) -> Self {
        self.frame.visit().owners.forest.borrow().assert_made_here(owner);
        Self { owner: Some(owner), ..self }
    }

    /// Gives what is scheduled no owner, so that it outlives the code that scheduled it.
    pub fn unowned(self) -> Self {
        Self { owner: None, ..self }
    }

    /// See [`Frame::after`].
    #[inline]
    #[track_caller]
    pub fn after(self, delay: Duration, f: impl FnOnce(&mut W, &Frame<W>) + 'static) -> TimerId {
        let frame = self.frame.visit();
        let callback = frame.new_callback(CallOnce::new(f), self.owner, self.label());
        frame.add_after(nanos::from_duration(delay), callback)
    }

    /// See [`Frame::once`].
    #[inline]
    #[track_caller]
    pub fn once(self, timer: Timer, f: impl FnOnce(&mut W, &Frame<W>) + 'static) -> TimerId {
        let frame = self.frame.visit();
        frame.add_timer(timer, frame.new_callback(CallOnce::new(f), self.owner, self.label()))
    }

    /// See [`Frame::every`].
    #[inline]
    #[track_caller]
    pub fn every(self, period: Duration, f: impl FnMut(&mut W, &Frame<W>) + 'static) -> TimerId {
        self.schedule(Timer::every(period), f)
    }

    /// See [`Frame::schedule`].
    #[inline]
    #[track_caller]
    pub fn schedule(self, timer: Timer, f: impl FnMut(&mut W, &Frame<W>) + 'static) -> TimerId {
        let frame = self.frame.visit();
        frame.add_timer(timer, frame.new_callback(CallMany::new(f), self.owner, self.label()))
    }

    /// See [`Frame::start`]. On a paused owner, the coroutine first runs when that is resumed.
    #[inline]
    #[track_caller]
    pub fn start(self, world: &mut W, body: impl AsyncFnOnce(&Co<W>) + 'static) -> TaskId {
        let frame = self.frame.visit();
        let task = frame.add_task(body, self.owner, self.label(), true);
        task.map(|task| frame.start_task(world, &task)).unwrap_or_default()
    }

    /// See [`Frame::spawn`].
    #[inline]
    #[track_caller]
    pub fn spawn(self, body: impl AsyncFnOnce(&Co<W>) + 'static) -> TaskId {
        let frame = self.frame.visit();
        let task = frame.add_task(body, self.owner, self.label(), false);
        task.map(|task| frame.spawn_task(&task.task)).unwrap_or_default()
    }
}

impl<W> Clone for Scheduler<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W> Copy for Scheduler<'_, W> {}

impl<W> fmt::Debug for Scheduler<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler").field("owner", &self.owner).field("name", &self.name).finish()
    }
}

impl<W> Frame<W> {
    #[inline]
    fn scheduler(&self) -> Scheduler<'_, W> {
        Scheduler::new(FrameRef::new(self))
    }

    /// Schedules under a name, which the watch and the listings show in place of a file and line.
    pub fn named(&self, name: &'static str) -> Scheduler<'_, W> {
        self.scheduler().named(name)
    }

    /// Schedules on behalf of `owner`.
    ///
    /// # Panics
    /// If `owner` is the default `Owner`, or another runtime's.
    #[track_caller]
    pub fn owned_by(&self, owner: Owner) -> Scheduler<'_, W> {
        self.scheduler().owned_by(owner)
    }

    /// Schedules without the owner that would be inherited.
    pub fn unowned(&self) -> Scheduler<'_, W> {
        self.scheduler().unowned()
    }

    /// Calls `f` once, after `delay` of game time, and in a later frame even if `delay` is zero.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut hp, mut runtime) = (10, Runtime::<i32>::new());
    /// runtime.after(ms(150), |hp, _frame| *hp -= 4);
    ///
    /// runtime.tick(&mut hp, ms(100));
    /// assert_eq!(hp, 10);
    /// runtime.tick(&mut hp, ms(100));
    /// assert_eq!(hp, 6);
    /// ```
    #[track_caller]
    pub fn after(&self, delay: Duration, f: impl FnOnce(&mut W, &Frame<W>) + 'static) -> TimerId {
        self.scheduler().after(delay, f)
    }

    /// Calls `f` at the first firing of `timer`, which then ends. This is [`after`](Self::after)
    /// for the other clocks and for absolute deadlines.
    #[track_caller]
    pub fn once(&self, timer: Timer, f: impl FnOnce(&mut W, &Frame<W>) + 'static) -> TimerId {
        self.scheduler().once(timer, f)
    }

    /// Calls `f` each `period` of game time, several times in a frame if the frame is longer.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut gold, mut runtime) = (0, Runtime::<u32>::new());
    /// runtime.every(ms(100), |gold, _frame| *gold += 1);
    ///
    /// runtime.tick(&mut gold, ms(250));
    /// assert_eq!(gold, 2);
    /// ```
    #[track_caller]
    pub fn every(&self, period: Duration, f: impl FnMut(&mut W, &Frame<W>) + 'static) -> TimerId {
        self.scheduler().every(period, f)
    }

    /// Calls `f` at each firing of `timer`.
    ///
    /// ```
    /// use hitchless::{Runtime, Timer};
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut hp, mut runtime) = (10, Runtime::<i32>::new());
    /// let poison = Timer::every(ms(50)).times(3);
    /// runtime.schedule(poison, |hp, _frame| *hp -= 2);
    ///
    /// runtime.tick(&mut hp, ms(300));
    /// assert_eq!(hp, 4);
    /// ```
    #[track_caller]
    pub fn schedule(&self, timer: Timer, f: impl FnMut(&mut W, &Frame<W>) + 'static) -> TimerId {
        self.scheduler().schedule(timer, f)
    }

    /// Starts a coroutine and runs it at once, up to its first wait.
    ///
    /// [Deferred](Co::defer) cleanups that are still to run go first, so that an old scene's
    /// cannot undo what a new one sets up.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut door, mut runtime) = ("shut", Runtime::<&str>::new());
    /// runtime.start(&mut door, async move |co| {
    ///     co.with(|door, _| *door = "opening");
    ///     co.wait(ms(200)).await;
    ///     co.with(|door, _| *door = "open");
    /// });
    /// assert_eq!(door, "opening");
    ///
    /// runtime.tick(&mut door, ms(200));
    /// assert_eq!(door, "open");
    /// ```
    ///
    /// # Panics
    /// If the coroutine does and there is no [fault handler](crate::Runtime::on_fault). It
    /// is dropped, and the runtime goes on working.
    #[track_caller]
    pub fn start(&self, world: &mut W, body: impl AsyncFnOnce(&Co<W>) + 'static) -> TaskId {
        self.scheduler().start(world, body)
    }

    /// Starts a coroutine that first runs in the next coroutine step. If it then listens to an
    /// event, it hears what was emitted since this call.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut door, mut runtime) = ("shut", Runtime::<&str>::new());
    /// runtime.spawn(async |co| co.with(|door, _| *door = "open")); // It needs no world.
    /// assert_eq!(door, "shut");
    ///
    /// runtime.tick(&mut door, ms(16));
    /// assert_eq!(door, "open");
    /// ```
    #[track_caller]
    pub fn spawn(&self, body: impl AsyncFnOnce(&Co<W>) + 'static) -> TaskId {
        self.scheduler().spawn(body)
    }
}
