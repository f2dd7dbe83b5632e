//! `Deadline`, `Due` and prefetching.

#[path = "../support/mod.rs"]
mod support;

mod against_model;
mod batches;
mod fields;
#[cfg(feature = "serde")]
mod saving;

use crate::support::durations::{MS, NS, SECOND, YEAR};

#[global_allocator]
static HEAP: support::heap::Counting = support::heap::Counting;
