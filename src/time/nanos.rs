//! Time as whole nanoseconds in a `u64`, which is about 584 years.

use core::time::Duration;

pub(super) const PER_SECOND: u64 = 1_000_000_000;
/// A deadline that no clock reaches, or a delay that leads to one.
pub(crate) const NEVER: u64 = u64::MAX;
/// Where every clock stops.
pub(crate) const END: u64 = NEVER - 1;

/// Saturates at [`NEVER`].
#[inline]
pub(crate) const fn from_duration(duration: Duration) -> u64 {
    if duration.as_secs() > NEVER / PER_SECOND {
        return NEVER;
    }
    (duration.as_secs() * PER_SECOND).saturating_add(duration.subsec_nanos() as u64)
}

#[inline]
pub(crate) const fn to_duration(nanos: u64) -> Duration {
    if nanos == NEVER { Duration::MAX } else { Duration::from_nanos(nanos) }
}

/// What a clock at `now` reads after `delta`.
#[inline]
pub(crate) fn later(now: u64, delta: u64) -> u64 {
    now.saturating_add(delta).min(END)
}
