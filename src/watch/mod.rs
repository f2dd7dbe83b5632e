//! Finds what allocates or runs long in a frame.
