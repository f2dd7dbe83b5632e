//! The four allocators, their statistics and leak records.
