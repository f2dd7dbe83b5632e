//! The whole of swarm, against the same game written by hand and on the usual libraries.

mod closures;
mod conventional;
mod counter;
mod plain;

use bench::{Contest, Stopwatch, Table};
use swarm::{Battle, Settings};

use self::closures::Closures;
use self::conventional::Conventional;
use self::plain::Plain;

const FRAMES: usize = 600;
const WARM_UP: usize = 60;
const SEED: u64 = 1;
const PLAIN: &str = "plain game";
const CONVENTIONAL: &str = "usual libraries";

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

fn play<G: Game>(units: usize, frames: usize) -> impl FnMut(&mut Stopwatch) -> u64 {
    move |stopwatch| {
        let mut game = G::new(units);
        (0..frames).for_each(|_| stopwatch.time(|| game.frame()));
        game.checksum()
    }
}

fn heap_calls_after_warm_up<G: Game>(units: usize) -> u64 {
    let mut game = G::new(units);
    (0..WARM_UP).for_each(|_| game.frame());
    counter::heap_calls(|| (WARM_UP..FRAMES).for_each(|_| game.frame()))
}

pub fn run(table: &mut Table) {
    // A million units are slow to play. 360 frames still have a wave of each model.
    for (size, units, frames) in
        [("10k", 10_000, FRAMES), ("100k", 100_000, FRAMES), ("1M", 1_000_000, 360)]
    {
        let case = format!("game/{size} units");
        if table.wants(&case) {
            let results = Contest::ours(play::<Battle>(units, frames))
                .peer(PLAIN, play::<Plain>(units, frames))
                .run_five();
            table.add_row(&format!("{case}, mean frame"), &results.median(frames));
            table.add_row(&format!("{case}, worst frame"), &results.frame_quantile(1.0));
        }
    }

    for (size, units, frames, with_conventional) in [
        ("10k", 10_000, FRAMES, false),
        ("100k", 100_000, FRAMES, true),
        ("1M", 1_000_000, 90, false),
    ] {
        let case = format!("game/a closure for each timer, {size} units, mean frame");
        if !table.wants(&case) {
            continue;
        }
        let mut contest = Contest::ours(play::<Closures>(units, frames))
            .peer(PLAIN, play::<Plain>(units, frames));
        if with_conventional {
            contest = contest.peer(CONVENTIONAL, play::<Conventional>(units, frames));
        }
        let scores = contest.run_five().median(frames);
        table.add_row(&case, &scores);
        if with_conventional {
            table.add_row(
                &format!("{case}, against boxed closures"),
                &scores.against(&[CONVENTIONAL]),
            );
        }
    }

    let case = "game/heap calls after warm-up, 100k units";
    if table.wants(case) {
        let ours = heap_calls_after_warm_up::<Battle>(100_000).to_string();
        let peer = format!("{} {CONVENTIONAL}", heap_calls_after_warm_up::<Conventional>(100_000));
        table.add_text([case, &ours, &peer, ""]);
    }
}

#[test]
fn every_game_reaches_the_same_state() {
    let stopwatch = &mut Stopwatch::default();
    let expected = play::<Battle>(500, FRAMES)(stopwatch);
    assert_eq!(play::<Plain>(500, FRAMES)(stopwatch), expected);
    assert_eq!(play::<Closures>(500, FRAMES)(stopwatch), expected);
    assert_eq!(play::<Conventional>(500, FRAMES)(stopwatch), expected);
    assert!(heap_calls_after_warm_up::<Conventional>(500) > 0);
}
