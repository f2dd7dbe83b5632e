//! The four allocators, their statistics and leak records.

mod budget;
mod dispatch;
mod error;
mod pages;
mod region;
mod temp;

pub use budget::Stats;
#[allow(unused_imports)]
pub(crate) use dispatch::{allocate, allocate_zeroed, grow, shrink};
pub use error::ReserveError;
pub(crate) use pages::{poison, touch_pages, unpoison};
pub use temp::Temp;
