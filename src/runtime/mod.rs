//! The frame loop, timer callbacks and coroutines.
