//! Clocks and timers.
//!
//! A [`Clock`] turns the deltas of a game's loop into real, game and fixed time. A [`TimerQueue`]
//! holds values until their [`Timer`]s are due. Neither reads the machine's clock, so both give the
//! same results on every run, and both can be copied and saved for rollback.

mod clock;
mod key;
pub(crate) mod nanos;
mod queue;
mod reading;
#[cfg(feature = "serde")]
mod saved_clock;
mod settings;
mod timer;
#[cfg(feature = "serde")]
pub(crate) mod version;
#[cfg(feature = "std")]
mod wall;

pub use clock::Clock;
pub use key::TimerKey;
pub use queue::{Fired, FiredValue, TimerQueue};
pub use reading::Time;
pub use settings::{ClockError, ClockSettings};
pub use timer::{ClockKind, Timer};
#[cfg(feature = "std")]
pub use wall::WallClock;

#[cfg(doctest)]
#[doc = include_str!("../../docs/time.md")]
struct Manual;
