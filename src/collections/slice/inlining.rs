//! Gets a user's closure inlined into the loop of each instruction set, with no hint on it.
//!
//! LLVM inlines a large function only if it has one caller, or is `#[inline(always)]`. So a closure
//! is given one caller that is `#[inline(always)]` itself, and the loops call that. LLVM would
//! flatten that caller first, which leaves the closure with a call in each loop again. It cannot
//! while it has yet to learn who calls it.
//!
//! Only speed rests on this. The benchmark's `loops/` group shows whether it still works.

/// Returns `function`. The optimiser sees that only once it has inlined all it can into `function`.
#[inline(always)]
pub(super) fn revealed_late<F: Copy>(function: F) -> F {
    #[inline]
    fn read<F: Copy>(place: &F) -> F {
        *place
    }
    // Called through a pointer, so that rustc leaves it for LLVM to inline.
    let read: fn(&F) -> F = read;
    read(&function)
}
