//! Run-time choice of vector instructions, and the slice kernels that use it.

pub(crate) mod compact;
mod dispatch;
pub(crate) mod primitive;
pub(crate) mod radix;
mod search;

pub use dispatch::{InstructionSet, vectorized};
pub use radix::RadixKey;
pub use search::{contains, index_of, last_index_of};
