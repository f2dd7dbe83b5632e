//! Interleaved measurement of contenders that do the same work.

use std::hint::black_box;
use std::time::{Duration, Instant};

const MIN_ROUNDS: usize = 5;
const MAX_ROUNDS: usize = 201;
const TIME_PER_CONTEST: Duration = Duration::from_millis(400);

/// Times the parts of a round that count, and leaves set-up and checksums out.
#[derive(Default)]
pub struct Stopwatch {
    laps: Vec<f64>,
}

impl Stopwatch {
    /// Times `work` as one lap. For frame statistics, a lap is a frame.
    #[inline(never)]
    pub fn time<R>(&mut self, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = black_box(work());
        self.laps.push(start.elapsed().as_nanos() as f64);
        result
    }
}

type Round<'a> = Box<dyn FnMut(&mut Stopwatch) -> u64 + 'a>;

/// Our contender and its peers. Each plays a round and returns a checksum of what it computed.
pub struct Contest<'a> {
    contenders: Vec<(&'static str, Round<'a>)>,
}

impl<'a> Contest<'a> {
    /// Starts a contest with our contender.
    pub fn ours(round: impl FnMut(&mut Stopwatch) -> u64 + 'a) -> Self {
        Self { contenders: vec![("hitchless", Box::new(round))] }
    }

    /// Adds a peer.
    #[must_use]
    pub fn peer(
        mut self,
        name: &'static str,
        round: impl FnMut(&mut Stopwatch) -> u64 + 'a,
    ) -> Self {
        self.contenders.push((name, Box::new(round)));
        self
    }

    /// Plays rounds in turn until the time is used, and at least five.
    ///
    /// # Panics
    /// If the contenders' checksums differ in any round.
    pub fn run(self) -> Results {
        self.run_at_most(MAX_ROUNDS)
    }

    /// Plays exactly five rounds, which is the method for frame statistics.
    pub fn run_five(self) -> Results {
        self.run_at_most(MIN_ROUNDS)
    }

    fn run_at_most(mut self, max_rounds: usize) -> Results {
        let count = self.contenders.len();
        let mut results: Vec<_> = self.contenders.iter().map(|c| (c.0, Vec::new())).collect();
        let start = Instant::now();
        for round in 0..max_rounds {
            if round >= MIN_ROUNDS && start.elapsed() > TIME_PER_CONTEST {
                break;
            }
            let mut agreed = None;
            // The order rotates, so that nobody always inherits the same neighbour's cache.
            for turn in (0..count).map(|turn| (turn + round) % count) {
                let (name, play) = &mut self.contenders[turn];
                let mut stopwatch = Stopwatch::default();
                let checksum = play(&mut stopwatch);
                let (first, expected) = *agreed.get_or_insert((*name, checksum));
                assert_eq!(checksum, expected, "{name} and {first} disagree in round {round}");
                results[turn].1.push(stopwatch.laps);
            }
        }
        Results { contenders: results }
    }
}

/// The nanoseconds of every lap of every round of every contender.
pub struct Results {
    contenders: Vec<(&'static str, Vec<Vec<f64>>)>,
}

impl Results {
    /// The median round, divided by the `operations` that it did.
    pub fn median(&self, operations: usize) -> Scores {
        self.score(|rounds| {
            let totals = rounds.iter().map(|laps| laps.iter().sum()).collect();
            quantile(totals, 0.5) / operations as f64
        })
    }

    /// The median time of one lap.
    pub fn median_of_lap(&self, lap: usize) -> Scores {
        self.score(|rounds| quantile(rounds.iter().map(|laps| laps[lap]).collect(), 0.5))
    }

    /// Takes each lap's minimum over the rounds, which removes the machine's noise, and then
    /// the given quantile of those: 1.0 is the worst frame.
    pub fn frame_quantile(&self, fraction: f64) -> Scores {
        self.score(|rounds| {
            let fastest =
                |lap| rounds.iter().map(|laps: &Vec<f64>| laps[lap]).fold(f64::MAX, f64::min);
            quantile((0..rounds[0].len()).map(fastest).collect(), fraction)
        })
    }

    fn score(&self, statistic: impl Fn(&[Vec<f64>]) -> f64) -> Scores {
        let mut scores = self.contenders.iter().map(|(name, rounds)| (*name, statistic(rounds)));
        let ours = scores.next().expect("a contest starts with our contender").1;
        Scores { ours, peers: scores.collect() }
    }
}

fn quantile(mut values: Vec<f64>, fraction: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * fraction).round() as usize]
}

/// One figure, in nanoseconds, for each contender.
#[derive(Clone)]
pub struct Scores {
    /// Our figure.
    pub ours: f64,
    /// Each peer's name and figure.
    pub peers: Vec<(&'static str, f64)>,
}

impl Scores {
    /// Keeps only the named peers.
    #[must_use]
    pub fn against(mut self, names: &[&str]) -> Self {
        self.peers.retain(|(name, _)| names.contains(name));
        assert_eq!(self.peers.len(), names.len(), "not all of {names:?} took part");
        self
    }

    pub(crate) fn best_peer(&self) -> (&'static str, f64) {
        *self.peers.iter().min_by(|a, b| a.1.total_cmp(&b.1)).expect("a case needs a peer")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic(expected = "wrong and hitchless disagree in round 0")]
    fn contenders_that_disagree_stop_the_run() {
        Contest::ours(|_| 1).peer("wrong", |_| 2).run();
    }

    #[test]
    fn the_worst_frame_ignores_a_spike_in_one_round() {
        let rounds = vec![vec![1.0, 90.0, 5.0], vec![2.0, 3.0, 6.0], vec![1.0, 4.0, 7.0]];
        let results = Results { contenders: vec![("hitchless", rounds)] };
        assert_eq!(results.frame_quantile(1.0).ours, 5.0);
        assert_eq!(results.median(2).ours, 6.0);
    }
}
