//! What the contenders are asked to do.

use std::hint::black_box;
use std::ops::Range;

use bench::Stopwatch;
use fastrand::Rng;

use super::contenders::{Job, MS, Timers};

const SECOND: u64 = 1000 * MS;
const TEN_MINUTES: Range<u64> = 600 * SECOND..660 * SECOND;

pub trait Load: Copy {
    /// Sets a contender up, and returns what plays one round and gives its checksum.
    fn player<Q: Timers>(self) -> impl FnMut(&mut Stopwatch) -> u64;
}

/// A contender at 60 frames a second.
struct Game<Q: Timers> {
    timers: Q,
    keys: Vec<Q::Key>,
    rng: Rng,
    frame: u64,
    checksum: u64,
}

/// Frames end on whole milliseconds, so that the peers that count in those fire in the same frame.
fn end_of(frame: u64) -> u64 {
    frame * 1000 / 60 * MS
}

/// Enough for every wheel to go through its cascades, and for a small queue to win back the cache
/// from the contender before it. The hash wheel cascades every 15.4 frames.
fn frames_per_round(live: usize) -> u64 {
    (5_000_000 / live as u64).max(31)
}

/// Plays a frame, and returns the sum of the ids that fired.
#[inline]
fn fire(timers: &mut impl Timers, now: u64) -> u64 {
    let mut sum = 0;
    timers.frame(now, |id| sum += u64::from(id));
    sum
}

impl<Q: Timers> Game<Q> {
    /// `job` gives each timer's deadline and period.
    fn new(live: usize, job: impl Fn(&mut Rng) -> (u64, u64)) -> Self {
        let (mut timers, mut rng) = (Q::with_capacity(live), Rng::with_seed(7));
        let schedule = |id| {
            let (deadline, period) = job(&mut rng);
            timers.schedule(0, Job { deadline, period, id })
        };
        let keys = (0..live as u32).map(schedule).collect();
        Self { timers, keys, rng, frame: 0, checksum: 0 }
    }

    /// Times the next frame, with `work` after its firings.
    fn play(&mut self, stopwatch: &mut Stopwatch, work: impl FnOnce(&mut Self, u64)) {
        self.frame += 1;
        let now = end_of(self.frame);
        self.timers.prepare(now);
        let fired = stopwatch.time(|| {
            let fired = fire(&mut self.timers, now);
            work(self, now);
            fired
        });
        self.checksum = self.checksum.wrapping_mul(31).wrapping_add(fired);
    }
}

/// Timers that repeat every 0.1 to 10 s, at random phases.
#[derive(Clone, Copy)]
pub struct Firing(pub usize);

impl Firing {
    /// The mean number of firings in a round.
    pub fn operations(self) -> usize {
        let mean_rate = 100f64.ln() / 9.9;
        (self.0 as f64 * mean_rate * frames_per_round(self.0) as f64 / 60.0) as usize
    }
}

impl Load for Firing {
    fn player<Q: Timers>(self) -> impl FnMut(&mut Stopwatch) -> u64 {
        let mut game = Game::<Q>::new(self.0, |rng| {
            let period = rng.u64(100 * MS..10 * SECOND);
            (rng.u64(1..=period), period)
        });
        move |stopwatch| {
            (0..frames_per_round(self.0)).for_each(|_| game.play(stopwatch, |_, _| ()));
            game.checksum
        }
    }
}

/// Timeouts of 5 to 10 s, of which 1% are cancelled and set again in every frame.
#[derive(Clone, Copy)]
pub struct Churn(pub usize);

impl Churn {
    /// A peer that cancels lazily pays in full only once the cancelled timers fall due.
    const WARM_UP_FRAMES: u64 = 600;
    const TIMEOUT: Range<u64> = 5 * SECOND..10 * SECOND;

    pub fn operations(self) -> usize {
        self.0 / 100 * frames_per_round(self.0) as usize
    }

    fn play<Q: Timers>(game: &mut Game<Q>, stopwatch: &mut Stopwatch) {
        let Game { keys, rng, .. } = game;
        let draw = |_| (rng.u32(..keys.len() as u32), rng.u64(Self::TIMEOUT));
        let draws: Vec<_> = (0..keys.len() / 100).map(draw).collect();
        game.play(stopwatch, |Game { timers, keys, .. }, now| {
            for &(id, timeout) in &draws {
                let key = &mut keys[id as usize];
                timers.cancel(*key);
                *key = timers.schedule(now, Job { deadline: now + timeout, period: 0, id });
            }
        });
    }
}

impl Load for Churn {
    fn player<Q: Timers>(self) -> impl FnMut(&mut Stopwatch) -> u64 {
        // Some are due from the start, so that the checksum depends on what was cancelled.
        let mut game = Game::<Q>::new(self.0, |rng| match rng.u8(..20) {
            0 => (rng.u64(1..Self::TIMEOUT.start), 0),
            _ => (rng.u64(Self::TIMEOUT), 0),
        });
        (0..Self::WARM_UP_FRAMES).for_each(|_| Self::play(&mut game, &mut Stopwatch::default()));
        move |stopwatch| {
            (0..frames_per_round(self.0)).for_each(|_| Self::play(&mut game, stopwatch));
            game.checksum
        }
    }
}

/// Timers all due in 10 to 11 minutes, played from the start until they have fired for 2 s.
#[derive(Clone, Copy)]
pub struct Avalanche(pub usize);

impl Load for Avalanche {
    fn player<Q: Timers>(self) -> impl FnMut(&mut Stopwatch) -> u64 {
        move |stopwatch| {
            let mut game = Game::<Q>::new(self.0, |rng| (rng.u64(TEN_MINUTES), 0));
            (0..602 * 60).for_each(|_| game.play(stopwatch, |_, _| ()));
            game.checksum
        }
    }
}

/// Frames with nothing due. They are too short to time one by one.
#[derive(Clone, Copy)]
pub struct Idle(pub usize);

impl Idle {
    pub const FRAMES: usize = 120;
}

impl Load for Idle {
    fn player<Q: Timers>(self) -> impl FnMut(&mut Stopwatch) -> u64 {
        let mut game = Game::<Q>::new(self.0, |rng| (rng.u64(TEN_MINUTES), 0));
        move |stopwatch| {
            let frames = game.frame..game.frame + Self::FRAMES as u64;
            game.frame = frames.end;
            stopwatch.time(|| frames.map(|n| fire(black_box(&mut game.timers), end_of(n))).sum())
        }
    }
}
