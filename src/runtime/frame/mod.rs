//! What systems, callbacks and coroutines share, and the code that calls them.
//!
//! User code may call any method of the frame, and may panic. It is in every closure, poll, `Clone`,
//! `Drop`, waker, logger and wall clock. So no table is borrowed, or half changed, while it runs.

mod co;
mod handle;
mod owners;
mod runs;
mod scheduler;
mod step;
mod tasks;
mod timers;

use core::cell::{Cell, RefCell};
use core::fmt;
use core::time::Duration;

pub use co::Co;
pub(crate) use handle::OwnedFrame;
use handle::Scratch;
pub use handle::WeakFrame;
use owners::Owners;
pub(crate) use runs::Cleanup;
use runs::Runs;
pub use scheduler::Scheduler;
use timers::Timers;

use super::event::Event;
use super::executor::{Executor, ListId};
use super::fault::{FaultKind, Label, Limits};
use super::ids::{CLOCKS, SystemId};
use super::storage::{Loan, Table, new_origin};
use crate::memory::{Temp, TempJob};
use crate::time::{Clock, ClockError, ClockKind, Time, WallClock};
use crate::watch::FrameWatch;

/// The time, scratch memory and scheduling, as lent to every system, callback and coroutine.
///
/// Every method takes `&self`, so scratch memory and scheduling mix freely. A
/// [`Runtime`](super::Runtime) derefs to its frame.
///
/// ```
/// use hitchless::{List, Phase, Runtime};
/// use std::time::Duration;
///
/// let mut hp = vec![0, 5, 0];
/// let mut runtime = Runtime::<Vec<i32>>::new();
/// runtime.add_system(Phase::Update, "revive", |hp, frame| {
///     let mut fallen = List::new_in(frame.temp());
///     fallen.extend((0..hp.len()).filter(|&unit| hp[unit] == 0));
///     for &unit in &fallen {
///         frame.after(Duration::from_millis(10), move |hp, _| hp[unit] = 9);
///     }
/// });
///
/// runtime.tick(&mut hp, Duration::from_millis(10));
/// runtime.tick(&mut hp, Duration::from_millis(10));
/// assert_eq!(hp, [9, 5, 9]);
/// ```
pub struct Frame<W> {
    pub(super) runs: Runs<W>,
    /// Lent while coroutines are polled.
    world: Loan<W>,
    limits: Limits,
    /// The runtime is being dropped, so nothing new may begin.
    is_closing: Cell<bool>,
    pub(super) time: Cell<Time>,
    pub(super) clock: RefCell<Clock>,
    pub(super) timers: Timers<W>,
    pub(super) owners: Owners,
    pub(super) enabled_systems: RefCell<Table<bool>>,
    pub(super) watch: FrameWatch,
    wall_clock: Option<WallClock>,
    scratch: Scratch,
    temp_job: TempJob,
    pub(super) itself: WeakFrame<W>,
    /// It comes last, as its pool holds what the other fields point to.
    pub(super) executor: Executor<Co<W>>,
}

impl<W> Frame<W> {
    pub(super) fn new_owned(
        clock: Clock,
        wall_clock: Option<WallClock>,
        temp: Temp,
        temp_job: TempJob,
        limits: Limits,
    ) -> OwnedFrame<W> {
        let watch = FrameWatch::new();
        if let Some(wall_clock) = &wall_clock {
            watch.set_wall_clock(wall_clock.clone());
        }
        let origin = new_origin();
        OwnedFrame::new(temp, |scratch, itself| Self {
            runs: Runs::new(limits),
            world: Loan::new(),
            limits,
            is_closing: Cell::new(false),
            time: Cell::new(clock.time()),
            executor: Executor::new(origin, clock.time().frame()),
            clock: RefCell::new(clock),
            timers: Timers::new(origin),
            owners: Owners::new(origin),
            enabled_systems: RefCell::new(Table::new(origin)),
            watch,
            wall_clock,
            scratch,
            temp_job,
            itself,
        })
    }

    /// This frame's time or, inside a fixed step, that step's.
    #[inline]
    pub fn time(&self) -> Time {
        self.time.get()
    }

    /// A copy of the clock, to save. [`RuntimeBuilder::clock`](super::RuntimeBuilder::clock) starts
    /// a runtime from it.
    pub fn clock(&self) -> Clock {
        self.clock.borrow().clone()
    }

    /// Sets how fast game time runs from the next frame on. 0 stops game timers, game waits and
    /// fixed steps, and nothing else.
    ///
    /// ```
    /// use hitchless::{Runtime, Timer};
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut log, mut runtime) = (Vec::new(), Runtime::<Vec<&str>>::new());
    /// runtime.after(ms(50), |log, _| log.push("game"));
    /// runtime.once(Timer::after(ms(50)).real(), |log, _| log.push("menu"));
    ///
    /// runtime.set_time_scale(0.0);
    /// runtime.tick(&mut log, ms(100));
    /// assert_eq!(log, ["menu"]);
    /// ```
    ///
    /// # Panics
    /// If `scale` is negative, infinite or NaN.
    #[track_caller]
    pub fn set_time_scale(&self, scale: f64) {
        self.clock.borrow_mut().set_time_scale(scale);
    }

    /// Sets the length of a fixed step from the next frame on.
    ///
    /// # Errors
    /// If `step` is zero.
    pub fn set_fixed_step(&self, step: Duration) -> Result<(), ClockError> {
        self.clock.borrow_mut().set_fixed_step(step)
    }

    /// Sets what [`Time::fixed_fraction`] gives until the next frame or fixed step. It is for an
    /// engine that decides when steps run, and so alone knows how near the next one is.
    ///
    /// ```
    /// let mut runtime = hitchless::Runtime::<()>::new();
    /// runtime.set_fixed_fraction(0.75);
    /// assert_eq!(runtime.time().fixed_fraction(), 0.75);
    ///
    /// runtime.tick(&mut (), std::time::Duration::from_millis(5));
    /// assert_eq!(runtime.time().fixed_fraction(), 0.25);
    /// ```
    ///
    /// # Panics
    /// If `fraction` is not from 0 to 1.
    #[track_caller]
    pub fn set_fixed_fraction(&self, fraction: f32) {
        assert!((0.0..=1.0).contains(&fraction), "a fixed fraction is from 0 to 1, not {fraction}");
        let mut time = self.time.get();
        time.given_fraction = Some(fraction.to_bits());
        self.time.set(time);
    }

    /// Scratch memory that is reclaimed at the end of the frame.
    ///
    /// ```
    /// use hitchless::{List, Phase, Runtime};
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut hp, mut runtime) = ([7, 1, 4], Runtime::<[i32; 3]>::new());
    /// runtime.add_system(Phase::Update, "heal the weakest two", |hp, frame| {
    ///     let mut units = List::new_in(frame.temp());
    ///     units.extend(0..hp.len());
    ///     units.sort_by_key(|&unit| hp[unit]);
    ///     units[..2].iter().for_each(|&unit| hp[unit] += 1);
    /// });
    ///
    /// runtime.tick(&mut hp, ms(16));
    /// assert_eq!(hp, [7, 2, 5]);
    /// ```
    #[inline]
    pub fn temp(&self) -> &Temp {
        self.scratch.temp()
    }

    /// Memory for jobs on other threads, which should be freed within four frames.
    pub fn temp_job(&self) -> &TempJob {
        &self.temp_job
    }

    /// The watch on this runtime's frames.
    pub fn watch(&self) -> &FrameWatch {
        &self.watch
    }

    /// Skips a system, from its next turn on. Returns whether the id is live.
    pub fn disable_system(&self, id: SystemId) -> bool {
        self.set_system_enabled(id, false)
    }

    /// Lets a system run again, in its old place. Returns whether the id is live.
    pub fn enable_system(&self, id: SystemId) -> bool {
        self.set_system_enabled(id, true)
    }

    /// Whether the system is neither disabled nor removed.
    #[inline]
    pub fn is_system_enabled(&self, id: SystemId) -> bool {
        self.enabled_systems.borrow().get(id.0) == Some(&true)
    }

    fn set_system_enabled(&self, id: SystemId, enabled: bool) -> bool {
        self.enabled_systems.borrow_mut().get_mut(id.0).map(|flag| *flag = enabled).is_some()
    }

    /// Makes an event.
    pub fn event<T: Clone + 'static>(&self) -> Event<T> {
        Event::unique()
    }

    /// Gives each coroutine that is [waiting for](Co::wait_for) `event` a clone of `value`, in the
    /// next coroutine step. Values are delivered in the order in which they were emitted.
    ///
    /// # Panics
    /// If `event` is the default, or was made with another type.
    #[track_caller]
    pub fn emit<T: Clone + 'static>(&self, event: Event<T>, value: T) {
        let event = event.checked_bits();
        if self.is_closing.get() {
            return;
        }
        if self.limits.queued_events.is_some_and(|limit| self.queued_event_count() >= limit) {
            drop(value);
            return self.refuse(FaultKind::QueuedEvents, Label::here(None));
        }
        self.executor.events.push(&self.executor.pool, event, value);
    }

    /// How many emitted values wait for the next coroutine step, in an [`Inbox`](super::Inbox) or
    /// for a paused coroutine. A value counts once, however many wait for it.
    pub fn queued_event_count(&self) -> usize {
        self.executor.events.queued()
    }

    /// How much real time may pass before the next tick has a timer or coroutine to run, or `None`
    /// if it never will by itself. A server can sleep for that long.
    ///
    /// It is zero while a coroutine waits on frames or a condition, and short enough that the clock
    /// drops no time. Systems do not count, and neither does a waker that is called later.
    pub fn until_next_deadline(&self) -> Option<Duration> {
        let (executor, events) = (&self.executor, &self.executor.events);
        if [ListId::Frame, ListId::EndOfFrame, ListId::Woken]
            .into_iter()
            .any(|list| executor.any_waits_on(list))
            || executor.wakers.any_called()
            || !executor.wakers.collected.borrow().is_empty()
            || !events.has_popped(events.last_emitted())
            || self.runs.any_for_next_tick()
        {
            return Some(Duration::ZERO);
        }
        let clock = self.clock.borrow();
        let deadlines = CLOCKS.into_iter().flat_map(|kind| {
            let waits_for_step =
                kind == ClockKind::Fixed && executor.any_waits_on(ListId::FixedUpdate);
            let deadlines = [
                self.timers.queues.on(kind).next_deadline(),
                executor.sleepers.on(kind).next_deadline(),
                waits_for_step.then_some(Duration::ZERO),
            ];
            deadlines.into_iter().flatten().map(move |deadline| (kind, deadline))
        });
        deadlines.filter_map(|(kind, deadline)| clock.real_time_until(kind, deadline)).min()
    }

    #[inline]
    pub(crate) fn now_on(&self, kind: ClockKind) -> Duration {
        self.clock.borrow().now_on(kind)
    }

    pub(crate) fn wall_time(&self) -> Duration {
        let missing =
            "this target has no clock; give the runtime one with `RuntimeBuilder::wall_clock`";
        self.wall_clock.as_ref().expect(missing).now()
    }

    /// Brings a clock's timers and sleepers up to its time.
    #[inline]
    pub(super) fn advance_queues(&self, kind: ClockKind) {
        let now = self.now_on(kind);
        self.timers.queues.on(kind).advance_to(now);
        self.executor.sleepers.on(kind).advance_to(now);
    }

    /// Readies the tables for a frame, whose time has been set.
    #[inline]
    pub(super) fn open(&self) {
        self.executor.frame_number.set(self.time().frame());
        self.executor.move_some();
        self.owners.forest.borrow_mut().move_some();
        // Waits that begin from here on belong to the next frame.
        self.executor.list(ListId::Frame).open();
        self.runs.begin_frame();
    }
}

impl<W> fmt::Debug for Frame<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("time", &self.time())
            .field("timers", &self.timer_count())
            .field("tasks", &self.task_count())
            .finish_non_exhaustive()
    }
}
