//! The clock, `Timer` and `TimerQueue`.

#[path = "../support/mod.rs"]
mod support;

mod against_model;
mod allocation;
mod clock;
mod control;
mod firing;
mod model;
mod ownership;
#[cfg(feature = "serde")]
mod saving;

use std::time::Duration;

use hitchless::time::{Fired, TimerQueue};

use crate::support::durations::{MS, NS, SECOND, YEAR};

#[global_allocator]
static HEAP: support::heap::Counting = support::heap::Counting;

/// Advances by `dt` and takes all that is due.
fn frame<T: Clone>(queue: &mut TimerQueue<T>, dt: Duration) -> Vec<Fired<T>> {
    queue.advance(dt);
    std::iter::from_fn(|| queue.pop_due()).collect()
}

fn values<T: Clone>(queue: &mut TimerQueue<T>, dt: Duration) -> Vec<T> {
    frame(queue, dt).into_iter().map(|fired| fired.value).collect()
}

/// The same numbers on every platform.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((u128::from(self.0) * u128::from(bound)) >> 64) as u64
    }

    /// Below 2^`bits` nanoseconds, and as likely to have any number of digits.
    fn span(&mut self, bits: u64) -> Duration {
        let bound = 1 << self.below(bits + 1);
        Duration::from_nanos(self.below(bound))
    }
}
