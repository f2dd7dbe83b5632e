//! The frame watch around an app, with a meter for each system.

#[cfg(feature = "trace")]
mod par_iter;
mod plugin;
mod schedules;
mod watched;

#[cfg(feature = "trace")]
pub use par_iter::ParIterLayer;
pub use plugin::WatchPlugin;
