//! Run-time choice of vector instructions, and the slice kernels that use it.

pub(crate) mod compact;
mod dispatch;
mod prefetch;
pub(crate) mod primitive;
pub(crate) mod radix;
mod search;

pub use dispatch::{InstructionSet, vectorized};
pub(crate) use prefetch::prefetch;
pub use radix::RadixKey;
pub use search::{contains, index_of, last_index_of};
