//! Capacities and clock settings, chosen before the first frame.

use core::fmt;
use core::marker::PhantomData;
use core::time::Duration;

use super::frame::OwnedFrame;
use super::{Frame, Runtime};
use crate::memory::{Temp, TempJob};
use crate::time::{Clock, ClockError, ClockKind, ClockSettings, WallClock};

const BYTES_PER_TIMER_OR_EVENT: usize = 96;
const DEFAULT_EVENTS: usize = 16;
const BYTES_PER_COROUTINE: usize = 512;

/// Makes a [`Runtime`] with its memory reserved and touched, so that even frame 1 makes no heap call.
///
/// Past a capacity the runtime grows. The watch's summary says what a real run needed.
///
/// ```
/// use hitchless::Runtime;
/// use std::time::Duration;
///
/// let runtime = Runtime::<()>::builder()
///     .timers(10_000)
///     .coroutines(1_000)
///     .temp_bytes(1 << 20)
///     .fixed_step(Duration::from_millis(10))
///     .build()?;
/// assert_eq!(runtime.time().fixed_step(), Duration::from_millis(10));
/// # Ok::<(), hitchless::runtime::BuildError>(())
/// ```
#[must_use = "call `build`"]
pub struct RuntimeBuilder<W> {
    clock: ClockSettings,
    wall_clock: Option<WallClock>,
    timers: [usize; 3],
    coroutines: usize,
    owners: usize,
    events: Option<usize>,
    closure_bytes: Option<usize>,
    temp_bytes: usize,
    temp_job_bytes: usize,
    temp: Temp,
    temp_job: TempJob,
    world: PhantomData<fn(W) -> W>,
}

impl<W> RuntimeBuilder<W> {
    pub(super) fn new() -> Self {
        Self {
            clock: ClockSettings::default(),
            wall_clock: WallClock::system(),
            timers: [0; 3],
            coroutines: 0,
            owners: 0,
            events: None,
            closure_bytes: None,
            temp_bytes: 0,
            temp_job_bytes: 0,
            temp: Temp::new(),
            temp_job: TempJob::new(),
            world: PhantomData,
        }
    }

    /// Room for this many live timer callbacks, on each clock.
    pub fn timers(self, count: usize) -> Self {
        Self { timers: [count; 3], ..self }
    }

    /// Room for this many live timer callbacks on one clock, which takes a third of the memory.
    pub fn timers_on(mut self, clock: ClockKind, count: usize) -> Self {
        self.timers[clock as usize] = count;
        self
    }

    /// Room for this many live coroutines. One that waits for two things at once counts twice.
    pub fn coroutines(self, count: usize) -> Self {
        Self { coroutines: count, ..self }
    }

    /// Room for this many live owners, and for every reserved timer and coroutine to have one.
    pub fn owners(self, count: usize) -> Self {
        Self { owners: count, ..self }
    }

    /// Room for this many different events to be waited for at once. The default is 16, if any
    /// coroutine is reserved.
    pub fn events(self, count: usize) -> Self {
        Self { events: Some(count), ..self }
    }

    /// Room for closures, futures and emitted values, with their headers. The default is 96 bytes
    /// for each timer and event and 512 for each coroutine, of which headers take 72 and 88.
    pub fn closure_bytes(self, bytes: usize) -> Self {
        Self { closure_bytes: Some(bytes), ..self }
    }

    /// Room for this much scratch memory in one frame.
    pub fn temp_bytes(self, bytes: usize) -> Self {
        Self { temp_bytes: bytes, ..self }
    }

    /// Room for this much live job memory.
    pub fn temp_job_bytes(self, bytes: usize) -> Self {
        Self { temp_job_bytes: bytes, ..self }
    }

    /// The allocator behind [`Frame::temp`], for one with a limit or other settings.
    pub fn temp(self, temp: Temp) -> Self {
        Self { temp, ..self }
    }

    /// The allocator behind [`Frame::temp_job`], for one with a limit or other settings.
    pub fn temp_job(self, temp_job: TempJob) -> Self {
        Self { temp_job, ..self }
    }

    /// The length of a fixed step. The default is 20 ms.
    pub fn fixed_step(self, step: Duration) -> Self {
        Self { clock: self.clock.fixed_step(step), ..self }
    }

    /// The most of one frame's delta that counts towards game time. The default is a third of a second.
    pub fn max_delta(self, max_delta: Duration) -> Self {
        Self { clock: self.clock.max_delta(max_delta), ..self }
    }

    /// The most fixed steps in one frame. The default is 256.
    pub fn max_fixed_steps(self, count: u32) -> Self {
        Self { clock: self.clock.max_fixed_steps(count), ..self }
    }

    /// How fast game time runs at first. The default is 1.
    pub fn time_scale(self, scale: f64) -> Self {
        Self { clock: self.clock.time_scale(scale), ..self }
    }

    /// The clock for time budgets and for the watch's timing. The default is the system's, which
    /// `wasm32-unknown-unknown` lacks.
    pub fn wall_clock(self, clock: WallClock) -> Self {
        Self { wall_clock: Some(clock), ..self }
    }

    /// Makes the runtime.
    ///
    /// # Errors
    /// If a clock setting is zero, negative or not finite, or a capacity cannot be had.
    pub fn build(self) -> Result<Runtime<W>, BuildError> {
        let clock = Clock::with_settings(self.clock).map_err(BuildError::Clock)?;
        let Self { coroutines, owners, temp_bytes, temp_job_bytes, .. } = self;
        let events = self.events.unwrap_or(if coroutines == 0 { 0 } else { DEFAULT_EVENTS });
        let most_timers = self.timers.into_iter().max().unwrap_or(0);
        let all_timers = self.timers.into_iter().fold(0, usize::saturating_add);
        let owned =
            if owners == 0 { 0 } else { all_timers.saturating_add(coroutines).saturating_add(1) };
        // A timer keeps its place during its last firing, which may schedule its successor.
        let timers = self.timers.map(|count| count.saturating_add(count.min(1)));
        let small_bytes = timers
            .into_iter()
            .fold(events, usize::saturating_add)
            .saturating_mul(BYTES_PER_TIMER_OR_EVENT);
        let closure_bytes = self
            .closure_bytes
            .unwrap_or(small_bytes.saturating_add(coroutines.saturating_mul(BYTES_PER_COROUTINE)));

        let frame = OwnedFrame::new(clock, self.wall_clock, self.temp, self.temp_job);
        let refused = |setting, count| BuildError::Capacity { setting, count };
        frame.timers.queues.try_reserve(timers).ok_or(refused("timers", most_timers))?;
        frame.executor.try_reserve(coroutines).ok_or(refused("coroutines", coroutines))?;
        frame
            .owners
            .borrow_mut()
            .try_reserve(owners.saturating_add(owned))
            .ok_or(refused("owners", owners))?;
        frame.events.try_reserve(events).ok_or(refused("events", events))?;
        frame.pool.try_reserve(closure_bytes).ok_or(refused("closure_bytes", closure_bytes))?;
        frame.temp().try_reserve(temp_bytes).or(Err(refused("temp_bytes", temp_bytes)))?;
        frame
            .temp_job()
            .try_reserve(temp_job_bytes)
            .or(Err(refused("temp_job_bytes", temp_job_bytes)))?;
        Ok(Runtime::around(frame))
    }
}

impl<W> Frame<W> {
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

impl<W> fmt::Debug for RuntimeBuilder<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RuntimeBuilder")
            .field("clock", &self.clock)
            .field("timers", &self.timers)
            .field("coroutines", &self.coroutines)
            .finish_non_exhaustive()
    }
}

/// Why [`RuntimeBuilder::build`] failed.
///
/// ```
/// let error = hitchless::Runtime::<()>::builder().timers(usize::MAX).build().unwrap_err();
/// assert!(error.to_string().starts_with("cannot reserve `timers("));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum BuildError {
    /// A clock setting makes no sense.
    Clock(ClockError),
    /// A capacity is beyond the runtime's range or the machine's memory.
    #[non_exhaustive]
    Capacity {
        /// The builder method.
        setting: &'static str,
        /// What it was given.
        count: usize,
    },
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Clock(error) => error.fmt(f),
            Self::Capacity { setting, count } => write!(f, "cannot reserve `{setting}({count})`"),
        }
    }
}

impl core::error::Error for BuildError {}
