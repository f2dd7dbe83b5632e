//! Lends the world to coroutines while they are polled.
#![allow(unsafe_code)]

use core::cell::Cell;
use core::ptr::NonNull;

use super::unwind::Restore;

/// Holds the world only inside `lend`, and not while somebody has it. The cell makes `W` invariant.
pub(super) struct Loan<W>(Cell<Option<NonNull<W>>>);

impl<W> Loan<W> {
    pub(super) const fn new() -> Self {
        Self(Cell::new(None))
    }

    #[inline(always)]
    pub(super) fn lend<R>(&self, world: &mut W, work: impl FnOnce() -> R) -> R {
        let _loan = Restore::set(&self.0, Some(NonNull::from(world)));
        work()
    }

    #[inline(always)]
    pub(super) fn withhold<R>(&self, work: impl FnOnce() -> R) -> R {
        let _loan = Restore::set(&self.0, None);
        work()
    }

    /// Runs `work` on the world, if it is lent and nobody else has it.
    #[inline(always)]
    pub(super) fn borrow<R>(&self, work: impl FnOnce(&mut W) -> R) -> Option<R> {
        let taken = Restore::set(&self.0, None);
        // SAFETY: the pointer is the `&mut W` of a `lend` further up the stack, since scopes nest
        // and each restores the cell. The cell is empty until `work` returns, so this is the only
        // reference in use, and `R` cannot keep it.
        Some(work(unsafe { taken.old?.as_mut() }))
    }
}
