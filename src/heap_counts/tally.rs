//! Counts of heap calls.

/// Heap calls, with the part of them that was allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub(crate) allocations: u64,
    pub(crate) frees: u64,
    pub(crate) bytes: u64,
    pub(crate) allowed: u64,
    pub(crate) allowed_bytes: u64,
}

impl Tally {
    pub(crate) const ZERO: Self =
        Self { allocations: 0, frees: 0, bytes: 0, allowed: 0, allowed_bytes: 0 };

    /// Allocations and frees together.
    #[inline]
    pub(crate) fn total(&self) -> u64 {
        self.allocations.wrapping_add(self.frees)
    }

    /// The allocations that were not allowed.
    #[inline]
    pub(crate) fn unexcused(&self) -> Amount {
        Amount { bytes: self.bytes, allocations: self.allocations }
            .since(Amount { bytes: self.allowed_bytes, allocations: self.allowed })
    }

    /// Orders by blame: by what was not allowed, and only then by the rest.
    pub(crate) fn weight(&self) -> (Amount, u64) {
        (self.unexcused(), self.bytes)
    }

    /// The same calls, with every allocation allowed.
    pub(crate) fn excused(self) -> Self {
        Self { allowed: self.allocations, allowed_bytes: self.bytes, ..self }
    }

    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        *self = self.plus(other);
    }

    #[inline]
    pub(crate) fn plus(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_add)
    }

    #[inline]
    pub(crate) fn since(self, earlier: Self) -> Self {
        self.zip(earlier, u64::wrapping_sub)
    }

    /// What is left without `part`, which may not lie wholly within this.
    #[inline]
    pub(crate) fn without(self, part: Self) -> Self {
        let left = self.zip(part, u64::saturating_sub);
        let allowed = left.allowed.min(left.allocations);
        Self { allowed, allowed_bytes: left.allowed_bytes.min(left.bytes), ..left }
    }

    #[inline]
    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            allocations: join(self.allocations, other.allocations),
            frees: join(self.frees, other.frees),
            bytes: join(self.bytes, other.bytes),
            allowed: join(self.allowed, other.allowed),
            allowed_bytes: join(self.allowed_bytes, other.allowed_bytes),
        }
    }
}

/// Some allocations, ordered by their bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Amount {
    pub(crate) bytes: u64,
    pub(crate) allocations: u64,
}

impl Amount {
    #[inline]
    pub(crate) fn any(self) -> bool {
        self.allocations > 0
    }

    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        self.bytes = self.bytes.wrapping_add(other.bytes);
        self.allocations = self.allocations.wrapping_add(other.allocations);
    }

    #[inline]
    pub(crate) fn since(self, earlier: Self) -> Self {
        Self {
            bytes: self.bytes.wrapping_sub(earlier.bytes),
            allocations: self.allocations.wrapping_sub(earlier.allocations),
        }
    }
}
