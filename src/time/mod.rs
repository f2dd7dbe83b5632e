//! Clocks and timers.

#[cfg(feature = "std")]
mod wall;

#[cfg(feature = "std")]
pub use wall::WallClock;
