//! `Deadline`, `Due` and prefetching.

#[path = "../support/mod.rs"]
mod support;

mod against_model;
mod batches;
mod fields;
#[cfg(feature = "serde")]
mod saving;

use std::time::Duration;

#[global_allocator]
static HEAP: support::heap::Counting = support::heap::Counting;

const NS: Duration = Duration::from_nanos(1);
const MS: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);
const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
