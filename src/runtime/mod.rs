//! The frame loop, timer callbacks and coroutines.
//!
//! A [`Runtime`] is ticked by the game's own loop. It lends a [`Frame`] to every system, callback
//! and coroutine, and through that they read the time, get scratch memory and schedule more work.

mod builder;
mod callback;
mod clocks;
mod coroutine;
mod frame;
mod listing;
mod owner;
mod pool;
mod scheduler;
mod systems;
mod table;
mod tick;
mod timers;
mod unwind;
mod world;

pub use builder::{BuildError, RuntimeBuilder};
pub use coroutine::{Budget, Co, Defer, Either, Ended, Event, TaskId, Ticker, Tween};
pub use frame::Frame;
pub use listing::{TaskInfo, TimerInfo, Waiting};
pub use owner::Owner;
pub use scheduler::Scheduler;
pub use systems::{Phase, SystemId};
pub use tick::Runtime;
pub use timers::{Firing, TimerId};

#[cfg(doctest)]
#[doc = include_str!("../../docs/frame.md")]
struct FrameManual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/coroutines.md")]
struct CoroutineManual;
