//! What several test programs share.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod durations;
pub mod heap;
pub mod ledger;

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::test_runner::{Config, RngSeed};

/// `size`, except under Miri, which is about a thousand times slower. There a size above 64 shrinks
/// to 64 and the root of the rest: 1,000 becomes 94, and 100,000 becomes 380.
pub fn small<N: TryFrom<u64> + TryInto<u64> + Copy>(size: N) -> N {
    match size.try_into() {
        Ok(large @ 65..) if cfg!(miri) => N::try_from(64 + (large - 64).isqrt()).unwrap_or(size),
        _ => size,
    }
}

/// All of `cases`, or every 13th under Miri.
pub fn sparse<I: IntoIterator>(cases: I) -> impl Iterator<Item = I::Item> {
    cases.into_iter().step_by(if cfg!(miri) { 13 } else { 1 })
}

/// The same `cases` on every run: two of them under Miri, and a quarter under the sanitizer.
/// `PROPTEST_RNG_SEED` picks others.
pub fn seeded(cases: u32) -> Config {
    let cases = if cfg!(hitchless_asan) { cases.div_ceil(4) } else { cases };
    let cases = if cfg!(miri) { cases.min(2) } else { cases };
    let mut config = Config { cases, failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0x5EED);
    }
    config
}

pub fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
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
