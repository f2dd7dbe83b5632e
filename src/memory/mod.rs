//! The four allocators, their statistics and leak records.

mod audio_kernel;
mod bit_set;
pub(crate) mod blocks;
mod budget;
mod container_calls;
mod error;
mod heap;
#[cfg(all(feature = "std", target_os = "linux", not(miri)))]
mod huge_pages;
mod pages;
#[cfg(feature = "std")]
mod persistent;
mod prefetch;
mod region;
mod report;
mod temp;
#[cfg(feature = "std")]
mod temp_job;
mod tlsf_pool;

pub use audio_kernel::AudioKernel;
pub(crate) use bit_set::BitSet;
pub use budget::Stats;
pub(crate) use container_calls::{allocate, allocate_zeroed, grow, is_heap, shrink};
pub use error::ReserveError;
pub(crate) use error::or_raise;
pub(crate) use pages::{poison, retouch_pages, touch_pages, touch_spare, unpoison};
#[cfg(feature = "std")]
pub use persistent::{Persistent, PersistentHandle};
#[cfg(feature = "std")]
pub(crate) use prefetch::prefetch_lines;
pub(crate) use prefetch::{prefetch, prefetch_bytes};
pub use report::{LiveBlocks, MemoryReport, Tracking};
pub use temp::Temp;
#[cfg(feature = "std")]
pub use temp_job::{TempJob, TempJobHandle};
