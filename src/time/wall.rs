//! The one place that reads the machine's clock.

use alloc::rc::Rc;
use core::fmt;
use core::time::Duration;
use std::time::Instant;

/// A source of wall time, for time budgets and the frame watch. Game time never comes from here.
///
/// ```
/// use hitchless::time::WallClock;
/// use std::time::Duration;
///
/// // In a browser, this would call `performance.now()`.
/// let clock = WallClock::new(|| Duration::from_millis(5));
/// assert_eq!(clock.now(), Duration::from_millis(5));
/// ```
#[derive(Clone)]
pub struct WallClock(Rc<dyn Fn() -> Duration>);

impl WallClock {
    /// A clock that calls `now` for the time since any fixed moment.
    pub fn new(now: impl Fn() -> Duration + 'static) -> Self {
        Self(Rc::new(now))
    }

    /// The operating system's monotonic clock, or `None` on `wasm32-unknown-unknown`, which has none.
    pub fn system() -> Option<Self> {
        if cfg!(all(target_family = "wasm", target_os = "unknown")) {
            return None;
        }
        let origin = Instant::now();
        Some(Self::new(move || origin.elapsed()))
    }

    /// The time since the clock's fixed moment.
    pub fn now(&self) -> Duration {
        (self.0)()
    }
}

impl fmt::Debug for WallClock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WallClock").finish_non_exhaustive()
    }
}
