//! A timer that is a field of its row.

use core::fmt;
use core::ops::{Add, AddAssign};
use core::time::Duration;

use fearless_simd::Simd;

use super::nanos;
use crate::simd::bits_up_to;

/// The latest time that a deadline can name, in nanoseconds: about 292 years.
const LATEST: u64 = i64::MAX as u64 - 1;

/// When something is next due, as an 8-byte field of a row.
///
/// It is plain data, so it is removed, copied and saved with its row. It holds no clock: each call
/// is told what the time is. [`Due`](super::Due) finds the due ones in a column. To cancel one, set
/// it to [`NEVER`](Self::NEVER).
///
/// ```
/// use hitchless::time::Deadline;
/// use std::time::Duration;
///
/// let secs = Duration::from_secs;
/// let mut fuse = Deadline::at(secs(3));
/// fuse.pause(secs(1));
/// fuse.resume(secs(60));
/// assert_eq!(fuse.remaining(secs(60)), secs(2));
/// assert!(fuse.is_due(secs(62)));
/// ```
// A running deadline is its time plus `i64::MIN`, and a paused one is the time left. So one signed
// comparison, the only kind that AVX2 has, tells whether any of them is due.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(try_from = "State"))]
pub struct Deadline(i64);

/// A deadline spelled out, in nanoseconds. This is also its saved form, which must not change.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename = "Deadline"))]
enum State {
    Never,
    At(u64),
    Paused(u64),
}

impl Deadline {
    /// The deadline that is never due, which is also the default.
    pub const NEVER: Self = Self(i64::MAX);

    /// Due once the clock reads `time`. Beyond about 292 years, that is [`NEVER`](Self::NEVER).
    #[inline]
    pub const fn at(time: Duration) -> Self {
        Self::running(nanos::from_duration(time))
    }

    /// Whether it is running, and `now` has reached it.
    #[inline]
    pub fn is_due(self, now: Duration) -> bool {
        self.is_by(Self::last_due_at(now))
    }

    /// When it is due, or `None` if it is paused or never due.
    #[inline]
    pub fn time(self) -> Option<Duration> {
        self.is_running().then(|| Duration::from_nanos(self.nanos()))
    }

    /// The time left: zero if it is due, and `Duration::MAX` if it never will be.
    #[inline]
    pub fn remaining(self, now: Duration) -> Duration {
        match self.into() {
            State::Never => Duration::MAX,
            State::At(time) => Duration::from_nanos(time).saturating_sub(now),
            State::Paused(left) => Duration::from_nanos(left),
        }
    }

    /// Stops the countdown and keeps the time left, which is zero if it is due. Only a running
    /// deadline changes.
    #[inline]
    pub fn pause(&mut self, now: Duration) {
        if let State::At(time) = (*self).into() {
            *self = Self::paused(time.saturating_sub(nanos::from_duration(now)));
        }
    }

    /// Counts down the time that was left, from `now`. Only a paused deadline changes.
    #[inline]
    pub fn resume(&mut self, now: Duration) {
        if let State::Paused(left) = (*self).into() {
            *self = Self::running(nanos::from_duration(now).saturating_add(left));
        }
    }

    /// Whether it is paused.
    #[inline]
    pub fn is_paused(self) -> bool {
        matches!(self.into(), State::Paused(_))
    }

    #[inline]
    const fn running(time: u64) -> Self {
        if time > LATEST { Self::NEVER } else { Self(time as i64 + i64::MIN) }
    }

    #[inline]
    const fn paused(left: u64) -> Self {
        if left > LATEST { Self::NEVER } else { Self(left as i64) }
    }

    #[inline]
    fn is_running(self) -> bool {
        self.0 < 0
    }

    /// The time of a running deadline, or the time left of a paused one.
    #[inline]
    pub(super) fn nanos(self) -> u64 {
        (self.0 & i64::MAX) as u64
    }

    /// The latest deadline that is due at `now`.
    #[inline]
    pub(super) fn last_due_at(now: Duration) -> Self {
        Self::running(nanos::from_duration(now).min(LATEST))
    }

    /// Whether it is running and no later than `limit`, which must be running.
    #[inline(always)]
    pub(super) fn is_by(self, limit: Self) -> bool {
        self.0 <= limit.0
    }

    /// A bit for each of up to 64 `deadlines`, which is set if it [`is_by`](Self::is_by) `limit`.
    #[inline(always)]
    pub(super) fn bits_by(simd: impl Simd, deadlines: &[Self], limit: Self) -> u64 {
        bits_up_to(
            simd,
            deadlines,
            limit,
            #[inline(always)]
            |deadline| deadline.0,
        )
    }
}

impl Default for Deadline {
    #[inline]
    fn default() -> Self {
        Self::NEVER
    }
}

/// A deadline that is `delay` later. A paused one stays paused, and has that much more time left.
impl Add<Duration> for Deadline {
    type Output = Self;

    #[inline]
    fn add(self, delay: Duration) -> Self {
        let later = self.nanos().saturating_add(nanos::from_duration(delay));
        if self.is_running() { Self::running(later) } else { Self::paused(later) }
    }
}

impl AddAssign<Duration> for Deadline {
    #[inline]
    fn add_assign(&mut self, delay: Duration) {
        *self = *self + delay;
    }
}

impl From<Deadline> for State {
    #[inline]
    fn from(deadline: Deadline) -> Self {
        match deadline {
            Deadline::NEVER => Self::Never,
            _ if deadline.is_running() => Self::At(deadline.nanos()),
            _ => Self::Paused(deadline.nanos()),
        }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Deadline {
    #[inline]
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match crate::comparing::only_sums::<S>() {
            true => serializer.serialize_i64(self.0),
            false => State::from(*self).serialize(serializer),
        }
    }
}

#[cfg(feature = "serde")]
impl TryFrom<State> for Deadline {
    type Error = &'static str;

    fn try_from(state: State) -> Result<Self, Self::Error> {
        match state {
            State::Never => Ok(Self::NEVER),
            State::At(time @ ..=LATEST) => Ok(Self::running(time)),
            State::Paused(left @ ..=LATEST) => Ok(Self::paused(left)),
            _ => Err("a saved deadline is beyond the range of about 292 years"),
        }
    }
}

impl fmt::Debug for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self).into() {
            State::Never => f.write_str("Deadline(never)"),
            State::At(time) => write!(f, "Deadline(at {:?})", Duration::from_nanos(time)),
            State::Paused(left) => {
                write!(f, "Deadline(paused, {:?} left)", Duration::from_nanos(left))
            }
        }
    }
}
