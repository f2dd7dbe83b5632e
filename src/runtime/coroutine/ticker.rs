//! A repeating wait that does not drift.

use core::fmt;
use core::task::{Poll, ready};
use core::time::Duration;

use super::Co;
use crate::time::{ClockKind, Timer};

/// Ticks at whole periods from its creation, however late each frame comes. See [`Co::ticker`].
///
/// ```
/// use hitchless::Runtime;
/// use std::time::Duration;
///
/// let mut shots = 0;
/// let mut runtime = Runtime::<u64>::new();
/// runtime.start(&mut shots, async |co| {
///     let mut gun = co.ticker(Duration::from_millis(10));
///     loop {
///         let ticks = gun.tick().await;
///         co.with(|shots, _| *shots += ticks);
///     }
/// });
///
/// for _ in 0..40 {
///     runtime.tick(&mut shots, Duration::from_millis(25));
/// }
/// assert_eq!(shots, 100);
/// ```
#[must_use = "a ticker does nothing until `tick` is awaited"]
pub struct Ticker<'a, W> {
    co: &'a Co<W>,
    period: Duration,
    clock: ClockKind,
    last_tick: Duration,
}

impl<W> Co<W> {
    /// A ticker in game time, whose first tick is one `period` from now.
    pub fn ticker(&self, period: Duration) -> Ticker<'_, W> {
        Ticker::on(self, period, ClockKind::Game)
    }
}

impl<'a, W> Ticker<'a, W> {
    fn on(co: &'a Co<W>, period: Duration, clock: ClockKind) -> Self {
        Self { co, period, clock, last_tick: co.frame.now_on(clock) }
    }

    /// Starts anew in real time.
    pub fn real(self) -> Self {
        Self::on(self.co, self.period, ClockKind::Real)
    }

    /// Starts anew in fixed time.
    pub fn fixed(self) -> Self {
        Self::on(self.co, self.period, ClockKind::Fixed)
    }

    /// Waits for the next tick, and gives the number of ticks since the last call: more than one
    /// if frames are longer than the period. Dropping the wait loses no tick.
    pub fn tick(&mut self) -> impl Future<Output = u64> {
        self.co.wait_by(move |wait, cx| {
            let due = Duration::from_nanos(ready!(wait.poll_sleep(cx, || self.next_tick())));
            let late = self.co.frame.now_on(self.clock).saturating_sub(due).as_nanos();
            let more = late.checked_div(self.period.as_nanos()).unwrap_or(0);
            self.last_tick = due + Duration::from_nanos((more * self.period.as_nanos()) as u64);
            Poll::Ready((more as u64).saturating_add(1))
        })
    }

    fn next_tick(&self) -> Timer {
        let timer = Timer::at(self.last_tick.saturating_add(self.period));
        match self.clock {
            ClockKind::Game => timer,
            ClockKind::Real => timer.real(),
            ClockKind::Fixed => timer.fixed(),
        }
    }
}

impl<W> fmt::Debug for Ticker<'_, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticker").field("period", &self.period).field("clock", &self.clock).finish()
    }
}
