//! What several test programs share.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod durations;
pub mod heap;
pub mod ledger;

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::test_runner::{Config, RngSeed};

/// The same `cases` on every run. `PROPTEST_RNG_SEED` picks others.
pub fn seeded(cases: u32) -> Config {
    let mut config = Config { cases, failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0x5EED);
    }
    config
}

/// The message that `work` panics with.
#[track_caller]
pub fn panic_message<R>(work: impl FnOnce() -> R) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(work)) else { panic!("expected a panic") };
    match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().copied().unwrap_or_default().to_owned(),
    }
}

/// Panics without the hook, whose backtraces would make injected panics slow.
pub fn injected_panic() -> ! {
    std::panic::resume_unwind(Box::new("injected panic"))
}

/// Yields its range, and claims to yield the given number of values.
pub struct Liar(pub std::ops::Range<u32>, pub usize);

impl Iterator for Liar {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.1, Some(self.1))
    }
}
