//! What must be done when the running system, callback or poll returns.

use core::cell::Cell;

/// Flags in one byte, so that a run which leaves nothing to do pays for one test.
#[derive(Default)]
pub(super) struct Owed(Cell<u8>);

impl Owed {
    /// A cleanup or a fault is waiting.
    pub(super) const CLEAN_UP: u8 = 1;
    /// A poll has released a waiter, or left something that the next poll must not find.
    pub(super) const FOLLOW_UP: u8 = 2;

    #[inline(always)]
    pub(super) fn has(&self, flags: u8) -> bool {
        self.0.get() & flags != 0
    }

    #[inline(always)]
    pub(super) fn set(&self, flag: u8, on: bool) {
        self.0.update(|flags| if on { flags | flag } else { flags & !flag });
    }
}
