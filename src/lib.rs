#![doc = include_str!("../README.md")]
#![no_std]
#![deny(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations, unreachable_pub)]

extern crate alloc;
extern crate self as hitchless;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod collections;
pub mod memory;
#[cfg(feature = "std")]
pub mod runtime;
pub mod simd;
pub mod time;
#[cfg(feature = "std")]
pub mod watch;

pub use allocator_api2;
pub use bytemuck;
#[allow(unused_imports, unreachable_pub)]
pub use {collections::*, hitchless_derive::*, memory::*, simd::*, time::*};
#[cfg(feature = "std")]
#[allow(unused_imports, unreachable_pub)]
pub use {runtime::*, watch::*};
