//! The worst frames of the containers: growth, the calls that must not remember a peak, and `retain`.

use std::collections::HashMap;

use bench::{Contest, Scores, Stopwatch, Table};
use hitchless::{List, Soa, SoaList, SoaMap, SoaSlots};

/// Insertions in a frame of growth, and rows after a peak.
const BATCH: usize = 1000;
const PEAK: usize = 500_000;
const SIZES: [(usize, &str); 2] = [(100_000, "100k"), (1_000_000, "1M")];

#[derive(Soa, Clone)]
struct Unit {
    hp: i32,
    speed: f32,
    x: f32,
    y: f32,
    #[soa(cold)]
    id: u64,
}

fn unit(id: u64) -> Unit {
    Unit {
        hp: (id.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 54) as i32,
        speed: 2.0,
        x: 0.0,
        y: 0.0,
        id,
    }
}

/// A container, with the calls that all four have under different names.
trait Units: Default + Clone {
    const NAME: &str;

    fn reserve_lazily(&mut self, additional: usize);
    fn add(&mut self, unit: Unit);
    fn swap_remove(&mut self, index: usize);
    fn len(&self) -> usize;
    fn clear(&mut self);
}

macro_rules! units {
    ($name:literal, $Units:ty, $swap_remove:ident, |$rows:ident, $unit:ident| $add:expr) => {
        impl Units for $Units {
            const NAME: &str = $name;

            fn reserve_lazily(&mut self, additional: usize) {
                <$Units>::reserve_lazily(self, additional);
            }

            #[inline(always)]
            fn add(&mut self, $unit: Unit) {
                let $rows = self;
                $add;
            }

            fn swap_remove(&mut self, index: usize) {
                <$Units>::$swap_remove(self, index);
            }

            fn len(&self) -> usize {
                <$Units>::len(self)
            }

            fn clear(&mut self) {
                <$Units>::clear(self);
            }
        }
    };
}

units!("List", List<Unit>, swap_remove, |rows, unit| rows.push(unit));
units!("SoaList", SoaList<Unit>, swap_remove, |rows, unit| rows.push(unit));
units!("SoaSlots", SoaSlots<Unit>, swap_remove_index, |rows, unit| rows.insert(unit));
units!("SoaMap", SoaMap<u64, Unit>, swap_remove_index, |rows, unit| rows.insert(unit.id, unit));

/// A container whose units come and go, the same way in every run.
struct World<C> {
    units: C,
    next_id: u64,
    random: fastrand::Rng,
}

impl<C: Units> World<C> {
    fn new() -> Self {
        Self { units: C::default(), next_id: 0, random: fastrand::Rng::with_seed(1) }
    }

    /// Has `len` units, after each was replaced three times.
    fn worn(len: usize) -> Self {
        let mut world = Self::new();
        world.spawn(len);
        world.replace(3 * len);
        world
    }

    #[inline]
    fn spawn(&mut self, count: usize) {
        (self.next_id..).take(count).for_each(|id| self.units.add(unit(id)));
        self.next_id += count as u64;
    }

    fn kill(&mut self, count: usize) {
        (0..count).for_each(|_| self.units.swap_remove(self.random.usize(..self.units.len())));
    }

    fn replace(&mut self, count: usize) {
        for _ in 0..count / BATCH {
            self.kill(BATCH);
            self.spawn(BATCH);
        }
    }
}

/// The worst frame of growth to a fifth past `len`, beside the median one. Units churn between frames.
fn growth<C: Units>(len: usize) -> Scores {
    // Each round's memory is kept, so that the next round gets pages that were never touched.
    let mut kept = Vec::new();
    let frames = Contest::ours(|stopwatch| {
        let mut world = World::<C>::new();
        world.units.reserve_lazily(10_000_000);
        while world.units.len() < len + len / 5 {
            stopwatch.time(|| world.spawn(BATCH));
            world.replace(3 * BATCH);
        }
        kept.push(world);
        0
    })
    .run_five();
    let median = frames.frame_quantile(0.5).ours;
    Scores { ours: frames.frame_quantile(1.0).ours, peers: vec![("the median 1,000", median)] }
}

/// `work` on a container of 1,000 and a snapshot of it, which once held `peak`.
fn after_peak<C: Units>(
    peak: usize,
    work: fn(&mut C, &mut C),
) -> impl FnMut(&mut Stopwatch) -> u64 {
    let mut world = World::<C>::worn(peak);
    let mut snapshot = world.units.clone();
    world.kill(peak - BATCH);
    move |stopwatch| {
        world.spawn(BATCH - world.units.len());
        world.replace(3 * BATCH);
        snapshot.clone_from(&world.units);
        stopwatch.time(|| work(&mut world.units, &mut snapshot));
        (world.units.len() + snapshot.len()) as u64
    }
}

fn retain_half(len: usize) -> Scores {
    let worn = World::<SoaMap<u64, Unit>>::worn(len).units;
    let mut peer = HashMap::with_hasher(worn.hasher().clone());
    let mut ours = SoaMap::new();
    Contest::ours(|stopwatch| {
        ours.clone_from(&worn);
        stopwatch.time(|| ours.retain(|_, unit| *unit.hp < 512));
        ours.keys().sum()
    })
    .peer("HashMap", |stopwatch| {
        peer.clear();
        peer.extend(worn.keys().map(|&id| (id, unit(id))));
        stopwatch.time(|| peer.retain(|_, unit| unit.hp < 512));
        peer.keys().sum()
    })
    .run()
    .median(1)
}

fn run_growth<C: Units>(table: &mut Table) {
    for (len, size) in SIZES {
        let name = format!("worst/{}: 1,000 inserts into lazy room, growing past {size}", C::NAME);
        if table.wants(&name) {
            table.add_row(&name, &growth::<C>(len));
        }
    }
}

fn run_after_peak<C: Units>(table: &mut Table) {
    let mut call = |name: &str, work: fn(&mut C, &mut C)| {
        let name = format!("worst/{}: {name} of 1,000 rows, after a peak of 500k", C::NAME);
        if table.wants(&name) {
            let contest =
                Contest::ours(after_peak(PEAK, work)).peer("with no peak", after_peak(BATCH, work));
            table.add_row(&name, &contest.run().median(1));
        }
    };
    call("clear", |units, _| units.clear());
    call("clone_from", |units, snapshot| snapshot.clone_from(units));
}

pub fn run(table: &mut Table) {
    run_growth::<List<Unit>>(table);
    run_growth::<SoaList<Unit>>(table);
    run_growth::<SoaSlots<Unit>>(table);
    run_growth::<SoaMap<u64, Unit>>(table);
    run_after_peak::<SoaSlots<Unit>>(table);
    run_after_peak::<SoaMap<u64, Unit>>(table);
    for (len, size) in SIZES {
        let name = format!("worst/SoaMap: retain half of {size}");
        if table.wants(&name) {
            table.add_row(&name, &retain_half(len));
        }
    }
}
