//! Lends the world to coroutines while they are polled.
#![allow(unsafe_code)]

use core::cell::Cell;
use core::ptr::NonNull;

use crate::runtime::unwind::Restore;

/// Empty while somebody has the world. The cell makes `W` invariant.
pub(crate) struct Loan<W>(Cell<Option<NonNull<W>>>);

impl<W> Loan<W> {
    pub(crate) const fn new() -> Self {
        Self(Cell::new(None))
    }

    /// Lends `world` until `work` returns or unwinds.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn during<R>(&self, world: &mut W, work: impl FnOnce() -> R) -> R {
        let _loan = Restore::set(&self.0, Some(NonNull::from(world)));
        work()
    }

    /// Lends nothing until `work` returns or unwinds.
    #[inline]
    pub(crate) fn withhold<R>(&self, work: impl FnOnce() -> R) -> R {
        let _loan = Restore::set(&self.0, None);
        work()
    }

    /// Runs `work` on the world, if it is lent and nobody else has it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn borrow<R>(&self, work: impl FnOnce(&mut W) -> R) -> Option<R> {
        let taken = Restore::set(&self.0, None);
        // SAFETY: the cell is full only inside `during`, which leaves its `&mut W` unused. It is
        // empty until `work` returns, so this is the only reference in use, and `R` cannot keep it.
        Some(work(unsafe { taken.old?.as_mut() }))
    }
}
