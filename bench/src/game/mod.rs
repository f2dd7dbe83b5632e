//! The whole of swarm, against the same game on the usual libraries.

mod conventional;
mod counter;

use bench::{Contest, Stopwatch, Table};
use swarm::{Battle, Settings};

use self::conventional::Conventional;

const FRAMES: usize = 600;
const WARM_UP: usize = 60;
const SEED: u64 = 1;
const PEER: &str = "conventional";

trait Game {
    fn new(units: usize) -> Self;
    fn frame(&mut self);
    fn checksum(&self) -> u64;
}

impl Game for Battle {
    fn new(units: usize) -> Self {
        Self::new(Settings { units, seed: SEED, ..Settings::default() })
            .expect("the battle fits in memory")
    }

    fn frame(&mut self) {
        self.tick();
    }

    fn checksum(&self) -> u64 {
        self.world.checksum()
    }
}

fn play<G: Game>(units: usize) -> impl FnMut(&mut Stopwatch) -> u64 {
    move |stopwatch| {
        let mut game = G::new(units);
        (0..FRAMES).for_each(|_| stopwatch.time(|| game.frame()));
        game.checksum()
    }
}

fn heap_calls_after_warm_up<G: Game>(units: usize) -> u64 {
    let mut game = G::new(units);
    (0..WARM_UP).for_each(|_| game.frame());
    counter::heap_calls(|| (WARM_UP..FRAMES).for_each(|_| game.frame()))
}

pub fn run(table: &mut Table) {
    for (size, units) in [("10k", 10_000), ("100k", 100_000), ("1M", 1_000_000)] {
        let case = format!("game/{size} units");
        if !table.wants(&case) {
            continue;
        }
        let results =
            Contest::ours(play::<Battle>(units)).peer(PEER, play::<Conventional>(units)).run_five();
        table.add(&format!("{case}, mean frame"), &results.median(FRAMES), Some(3.0));
        table.add(&format!("{case}, p99 frame"), &results.frame_quantile(0.99), None);
        table.add(&format!("{case}, worst frame"), &results.frame_quantile(1.0), Some(3.0));

        let ours = heap_calls_after_warm_up::<Battle>(units);
        let peer = format!("{} {PEER}", heap_calls_after_warm_up::<Conventional>(units));
        let target = if ours == 0 { "0" } else { "0 **missed**" };
        table.add_cells([
            &format!("{case}, heap calls after warm-up"),
            &ours.to_string(),
            &peer,
            "",
            target,
        ]);
    }
}

#[test]
fn both_games_reach_the_same_state() {
    let stopwatch = &mut Stopwatch::default();
    assert_eq!(play::<Battle>(500)(stopwatch), play::<Conventional>(500)(stopwatch));
    assert!(heap_calls_after_warm_up::<Conventional>(500) > 0);
}
