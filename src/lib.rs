#![doc = include_str!("../README.md")]
#![no_std]
#![deny(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations, unreachable_pub)]

extern crate alloc;
extern crate self as hitchless;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod collections;
#[cfg(feature = "std")]
mod heap_counts;
pub mod memory;
#[cfg(feature = "std")]
pub mod runtime;
pub mod script;
pub mod simd;
pub mod space;
pub mod time;
#[cfg(feature = "std")]
pub mod watch;

pub use allocator_api2;
pub use bytemuck;
pub use collections::{
    Columns, ColumnsMut, Handle, List, Mut, NativeArray, Ref, Soa, SoaList, SoaMap, SoaSlots,
};
pub use hitchless_derive::Soa;
pub use memory::{AudioKernel, Temp};
#[cfg(feature = "std")]
pub use memory::{Persistent, TempJob};
#[cfg(feature = "std")]
pub use runtime::{
    Budget, Co, Either, Ended, Event, Firing, Frame, Owner, Phase, Runtime, SystemId, TaskId,
    TimerId,
};
pub use simd::{contains, index_of, last_index_of};
pub use space::Grid;
pub use time::{Deadline, Due, Fired, Time, Timer, TimerKey, TimerQueue};
#[cfg(feature = "std")]
pub use watch::HeapWatch;

#[cfg(all(doctest, feature = "std"))]
mod manual {
    #[doc = include_str!("../docs/compiler-errors.md")]
    struct CompilerErrors;

    #[doc = include_str!("../docs/hosts.md")]
    struct Hosts;

    #[doc = include_str!("../docs/unity.md")]
    struct Unity;
}
