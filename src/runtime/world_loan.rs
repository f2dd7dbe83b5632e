//! Lends the world to a coroutine while it is polled.
#![allow(unsafe_code)]

use core::cell::Cell;
use core::ptr::NonNull;

use super::unwind::Restore;

/// Empty while somebody has the world. The cell makes `W` invariant.
pub(super) struct Loan<W>(Cell<Option<NonNull<W>>>);

impl<W> Loan<W> {
    pub(super) const fn new() -> Self {
        Self(Cell::new(None))
    }

    /// # Safety
    /// Once `world` is used again, `borrow` is not called before another `lend` or a `recall`.
    #[inline(always)]
    pub(super) unsafe fn lend(&self, world: &mut W) {
        self.0.set(Some(NonNull::from(world)));
    }

    #[inline(always)]
    pub(super) fn recall(&self) {
        self.0.set(None);
    }

    /// Runs `work` on the world, if it is lent and nobody else has it.
    #[inline(always)]
    pub(super) fn borrow<R>(&self, work: impl FnOnce(&mut W) -> R) -> Option<R> {
        let taken = Restore::set(&self.0, None);
        // SAFETY: by the promise of `lend`, its `&mut W` is still unused. The cell is empty until
        // `work` returns, so this is the only reference in use, and `R` cannot keep it.
        Some(work(unsafe { taken.old?.as_mut() }))
    }
}
