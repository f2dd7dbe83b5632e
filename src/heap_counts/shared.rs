//! Sums that many threads add to, and one reads or empties.

#[cfg(target_has_atomic = "64")]
use core::sync::atomic::AtomicU64 as Atomic;
#[cfg(not(target_has_atomic = "64"))]
use core::sync::atomic::AtomicUsize as Atomic;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::tally::{Amount, Tally};

/// A reading of a [`SharedCount`].
#[cfg(target_has_atomic = "64")]
pub(crate) type Seen = u64;
#[cfg(not(target_has_atomic = "64"))]
pub(crate) type Seen = usize;

/// It has 32 bits on the few processors that have no wider atomics.
#[derive(Default)]
pub(crate) struct SharedCount(Atomic);

#[allow(clippy::unnecessary_cast, reason = "the width depends on the target")]
impl SharedCount {
    #[inline]
    pub(crate) fn add(&self, amount: u64) {
        if amount != 0 {
            self.0.fetch_add(amount as _, Release);
        }
    }

    #[inline]
    pub(crate) fn set(&self, value: u64) {
        self.0.store(value as _, Relaxed);
    }

    #[inline]
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed) as u64
    }

    /// What was added since it read `seen`, which is brought up to date. Unlike a `take`, it leaves
    /// the cache line with the thread that adds.
    #[inline]
    pub(crate) fn added_since(&self, seen: &mut Seen) -> u64 {
        let now = self.0.load(Acquire);
        now.wrapping_sub(core::mem::replace(seen, now)) as u64
    }

    #[inline]
    pub(crate) fn take(&self) -> u64 {
        if self.get() == 0 { 0 } else { self.0.swap(0, Acquire) as u64 }
    }
}

/// An `add` that races with a `take` may be split between it and the next. Nothing is lost, and no
/// allowed allocation is ever taken for another kind.
#[derive(Default)]
pub(crate) struct SharedTally {
    unexcused: SharedAmount,
    allowed: SharedAmount,
    frees: SharedCount,
}

impl SharedTally {
    #[inline]
    pub(crate) fn add(&self, tally: Tally) {
        self.unexcused.add(tally.unexcused());
        self.allowed.add(Amount { bytes: tally.allowed_bytes, allocations: tally.allowed });
        self.frees.add(tally.frees);
    }

    #[inline]
    pub(crate) fn take(&self) -> Tally {
        let (mut all, allowed) = (self.unexcused.take(), self.allowed.take());
        all.add(allowed);
        Tally {
            allocations: all.allocations,
            frees: self.frees.take(),
            bytes: all.bytes,
            allowed: allowed.allocations,
            allowed_bytes: allowed.bytes,
        }
    }
}

/// The bytes go in first and come out last, so they never come out with no allocation.
#[derive(Default)]
struct SharedAmount {
    bytes: SharedCount,
    allocations: SharedCount,
}

impl SharedAmount {
    #[inline]
    fn add(&self, amount: Amount) {
        self.bytes.add(amount.bytes);
        self.allocations.add(amount.allocations);
    }

    #[inline]
    fn take(&self) -> Amount {
        match self.allocations.take() {
            0 => Amount::default(),
            allocations => Amount { bytes: self.bytes.take(), allocations },
        }
    }
}
