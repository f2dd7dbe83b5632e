//! Containers, timers, coroutines and saveable scripts for games that make no heap call in a
//! running frame, and a watch that names whatever still allocates.
//!
//! **New here? Follow the [tutorial](guide::tutorial).** The [guide] has the rest of the manual,
//! with [common mistakes](guide::mistakes) and a page for those who [know Unity](guide::unity).
//!
//! Your state is one struct, the *world*. A *system* is a function that works on it, and each
//! `tick` of a [`Runtime`] runs one frame. The loop that calls `tick` is yours.
//!
//! ```
//! use hitchless::{HeapWatch, Phase, Runtime, Soa, SoaList};
//! use std::time::Duration;
//!
//! #[global_allocator]
//! static HEAP: HeapWatch = HeapWatch::system();
//!
//! #[derive(Soa)]
//! struct Spark { x: f32, speed: f32 }
//!
//! let mut sparks = SoaList::from([Spark { x: 0.0, speed: 4.0 }]);
//! let mut runtime = Runtime::<SoaList<Spark>>::new();
//! runtime.add_system(Phase::Update, "fly", |sparks, frame| {
//!     let dt = frame.time().delta_secs();
//!     sparks.for_each_mut(move |spark| *spark.x += *spark.speed * dt);
//! });
//!
//! runtime.forbid_allocations(true); // A frame that allocates now panics, and names the culprit.
//! runtime.tick(&mut sparks, Duration::from_millis(250));
//! assert_eq!(sparks.columns().x, [1.0]);
//! ```
//!
//! Each part also works alone: a container, a script, a timer queue or the watch needs no runtime.
//!
//! # Where do I keep things?
//!
//! The `Soa` containers keep each field of a [`#[derive(Soa)]`](derive@Soa) struct in an array of
//! its own, so that a loop reads only the fields that it uses.
//!
//! | you have | use | manual |
//! |---|---|---|
//! | units that others point at | [`SoaSlots`] and [`Handle`] | [maps](guide::maps) |
//! | rows with keys of your own | [`SoaMap`] | [maps](guide::maps) |
//! | particles that nothing points at | [`SoaList`] | [lists](guide::containers), [loops](guide::loops) |
//! | plain values | [`List`], or [`NativeArray`] for one length | [lists](guide::containers) |
//! | data for one frame | a `List` in [`Temp`] | [memory](guide::memory) |
//! | points to search by distance | [`Grid`] | [the grid](guide::grid) |
//!
//! # Where do I write the rules?
//!
//! | for | write | manual |
//! |---|---|---|
//! | the same work in every frame or step | a system: [`Runtime::add_system`] | [the frame](guide::frame) |
//! | game logic that waits, saves and rolls back | a script: [`Scripts`](script::Scripts) | [scripts](guide::scripts) |
//! | what waits and is never saved | a coroutine: [`Frame::start`], [`Co`] | [coroutines](guide::coroutines) |
//!
//! [`Frame::after`] is shorthand for one delay, a [`Deadline`] gives each row of a crowd a timer, and a
//! [`TimerQueue`] is a part to build with.
//!
//! [Which one do I use?](guide::choosing) compares both sets in full.
//!
//! # What allocates, or runs long?
//!
//! Make [`HeapWatch`] the global allocator, and [the watch](guide::watch) names the system, timer,
//! coroutine or script. It works in your own loop, and in [Bevy and other
//! hosts](guide::hosts).
//!
//! # Features
//!
//! | feature | adds |
//! |---|---|
//! | `std` (default) | the runtime, the watch, [`TempJob`] and [`Persistent`] |
//! | `save` | [saved games](guide::saving) that survive patches and crashes; it turns on `serde` |
//! | `serde` | `Serialize` and `Deserialize` for containers, scripts, timer queues, deadlines and clocks |
//! | `rollback` | snapshots, checksums and a test of determinism, for [netcode](guide::rollback); it turns on `save` |
//! | `parallel` | parallel loops |
//! | `report` | the watch's HTML report and trace file |
//! | `backtrace` | the call stack of a forbidden allocation |
//! | `profiling` | zones for Tracy and puffin |
//! | `quanta` | a cheaper clock for the watch's meters |

#![no_std]
#![deny(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations, unreachable_pub)]

extern crate alloc;
extern crate self as hitchless;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod collections;
#[cfg(feature = "serde")]
mod comparing;
mod either;
#[cfg(any(doc, doctest))]
pub mod guide;
#[cfg(feature = "std")]
mod heap_counts;
pub mod memory;
mod on_exit;
#[cfg(feature = "rollback")]
pub mod rollback;
#[cfg(feature = "std")]
pub mod runtime;
#[cfg(feature = "save")]
pub mod save;
pub mod script;
pub mod simd;
pub mod space;
#[cfg_attr(not(feature = "std"), allow(dead_code, reason = "the runtime has hooks here"))]
pub mod time;
#[cfg(feature = "std")]
pub mod watch;

pub use allocator_api2;
pub use bytemuck;
pub use collections::{
    Columns, ColumnsMut, Handle, List, Mut, NativeArray, Ref, Soa, SoaList, SoaMap, SoaSlots,
};
pub use either::Either;
pub use hitchless_derive::Soa;
pub use memory::{AudioKernel, Temp};
#[cfg(feature = "std")]
pub use memory::{Persistent, TempJob};
#[cfg(feature = "std")]
pub use runtime::{
    Budget, Co, Ended, Event, Firing, Frame, Owner, Phase, Runtime, SystemId, TaskId, TimerId,
};
pub use simd::{contains, index_of, last_index_of};
pub use space::Grid;
pub use time::{Deadline, Due, Fired, Time, Timer, TimerKey, TimerQueue};
#[cfg(feature = "std")]
pub use watch::HeapWatch;
