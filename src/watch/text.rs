//! How counts, sizes and times are written.

use alloc::format;
use core::fmt;

use crate::heap_counts::Amount;

/// A count and its noun, such as `1 frame` or `2 frames`.
pub(super) struct Counted(pub(super) u64, pub(super) &'static str);

impl fmt::Display for Counted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.0, self.1, if self.0 == 1 { "" } else { "s" })
    }
}

/// An exact size, which can be matched to a type or a buffer.
pub(super) struct Bytes(pub(super) u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Counted(self.0, "byte").fmt(f)
    }
}

/// Such as `2 allocations of 96 bytes`.
pub(super) struct Allocations(pub(super) Amount);

impl fmt::Display for Allocations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", Counted(self.0.allocations, "allocation"), Bytes(self.0.bytes))
    }
}

/// Nanoseconds, written in the unit that suits them.
pub(super) struct Nanos(pub(super) u64);

impl fmt::Display for Nanos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nanos = self.0 as f64;
        f.pad(&match self.0 {
            ..1_000 => format!("{nanos} ns"),
            1_000..1_000_000 => format!("{:.1} µs", nanos / 1e3),
            1_000_000..1_000_000_000 => format!("{:.2} ms", nanos / 1e6),
            _ => format!("{:.2} s", nanos / 1e9),
        })
    }
}
