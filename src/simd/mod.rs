//! Run-time choice of vector instructions, and the slice kernels that use it.

mod prefetch;

#[allow(unused_imports)]
pub(crate) use prefetch::prefetch;
