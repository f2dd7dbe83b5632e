//! swarm on hitchless with no deadline fields: a timer callback for each unit and each poison.

use hitchless::time::ClockKind;
use hitchless::{Co, Frame, Handle, List, Mut, Owner, Phase, Runtime, Soa, SoaSlots, Timer};
use swarm::rules::{self, FRAME, Grid, Model, Recruit, Tally};

use super::{Game, SEED};

#[derive(Soa)]
struct Unit {
    hp: i32,
    speed: f32,
    x: f32,
    y: f32,
    #[soa(cold)]
    id: u64,
    #[soa(cold)]
    model: Model,
    #[soa(cold)]
    camp: u8,
    /// Holds its attack timer and its coroutine.
    #[soa(cold)]
    owner: Owner,
}

struct World {
    units: SoaSlots<Unit>,
    strength: usize,
    wind: f32,
    wave: u64,
    tally: Tally,
    grid: Grid,
    strikers: Vec<[Option<Handle<Unit>>; 2]>,
}

fn march(world: &mut World, frame: &Frame<World>) {
    let (dt, wind) = (frame.time().delta_secs(), world.wind);
    world.units.for_each_mut(|unit| rules::march(unit.hp, *unit.speed, unit.x, unit.y, dt, wind));
}

fn attack(world: &mut World, frame: &Frame<World>, attacker: Handle<Unit>, model: Model, camp: u8) {
    let Some(unit) = world.units.get(attacker).filter(|unit| *unit.hp > 0) else { return };
    let strikers = &mut world.strikers[world.grid.cell(*unit.x, *unit.y)];
    strikers[usize::from(camp)] = Some(attacker);

    let Some(victim) = strikers[usize::from(1 - camp)] else { return };
    let Some(enemy) = world.units.get_mut(victim) else { return };
    rules::wound(enemy.hp, model.damage());
    world.tally.hits += 1;
    if model == Model::Bow {
        // The poison must outlast the archer, and runs out by itself.
        let bites = Timer::every(rules::POISON_PERIOD).times(rules::POISON_BITES);
        frame.unowned().named("poison").schedule(bites, move |world, _| {
            if let Some(unit) = world.units.get_mut(victim) {
                rules::wound(unit.hp, rules::POISON_DAMAGE);
            }
        });
    }
}

async fn lead(co: &Co<World>, captain: Handle<Unit>, id: u64) {
    for charge in 0.. {
        co.wait(rules::rest(id, charge)).await;
        change(co, captain, |unit| *unit.speed *= rules::CHARGE_FACTOR);

        co.wait(rules::CHARGE).await;
        change(co, captain, |unit| {
            *unit.speed /= rules::CHARGE_FACTOR;
            *unit.hp += if *unit.hp > 0 { rules::CHARGE_HEALING } else { 0 };
        });
        co.with(|world, _| world.tally.charges += 1);
    }
}

fn change(co: &Co<World>, unit: Handle<Unit>, f: impl FnOnce(Mut<'_, Unit>)) {
    co.with(|world, _| world.units.get_mut(unit).map(f));
}

fn enlist(world: &mut World, frame: &Frame<World>, count: usize) {
    for _ in 0..count {
        let (id, owner) = (world.tally.born, frame.owner());
        world.tally.born += 1;
        let Recruit { hp, speed, x, y, model, camp, first_attack, is_captain } =
            Recruit::roll(SEED, id, world.wave);
        let unit = world.units.insert(Unit { hp, speed, x, y, id, model, camp, owner });

        let attacks = Timer::every(model.attack_period()).starting_after(first_attack);
        let owned = frame.owned_by(owner);
        owned
            .named("attack")
            .schedule(attacks, move |world, frame| attack(world, frame, unit, model, camp));
        if is_captain {
            owned.named("captain").start(world, async move |co| lead(co, unit, id).await);
        }
    }
}

async fn waves(co: &Co<World>) {
    loop {
        let end = co.time().now() + rules::WAVE;
        while co.time().now() < end {
            co.next_frame().await;
            co.with(|world, frame| {
                enlist(world, frame, rules::reinforcements(world.strength, world.units.len()))
            });
        }
        co.with(|world, _| world.wave += 1);
    }
}

fn bury(world: &mut World, frame: &Frame<World>) {
    let mut dead = List::new_in(frame.temp());
    let (hp, handles) = (world.units.columns().hp, world.units.handles());
    let mut row = 0;
    while let Some(living) = hitchless::index_of(&hp[row..], &0) {
        dead.push(handles[row + living]);
        row += living + 1;
    }
    for unit in dead.iter().filter_map(|&handle| world.units.remove(handle)) {
        frame.cancel_owner(unit.owner);
        world.tally.buried += 1;
    }
}

pub struct Closures {
    world: World,
    runtime: Runtime<World>,
}

impl Game for Closures {
    fn new(units: usize) -> Self {
        let mut runtime = Runtime::builder()
            .timers_on(ClockKind::Game, units + units / 2 + 64)
            .coroutines(units / 6 + 64)
            .owners(units + 1)
            .temp_bytes(units + (64 << 10))
            .build()
            .expect("the battle fits in memory");
        let grid = Grid::new(units);
        let mut world = World {
            units: SoaSlots::with_capacity(units),
            strength: units,
            wind: rules::WIND,
            wave: 0,
            tally: Tally::default(),
            grid,
            strikers: vec![[None; 2]; grid.cells()],
        };
        runtime.add_system(Phase::Update, "march", march);
        runtime.add_system(Phase::LateUpdate, "bury", bury);
        enlist(&mut world, &runtime, units);
        runtime.named("waves").start(&mut world, waves);
        Self { world, runtime }
    }

    fn frame(&mut self) {
        self.runtime.tick(&mut self.world, FRAME);
    }

    fn checksum(&self) -> u64 {
        let units = self.world.units.values();
        self.world
            .tally
            .checksum(units.map(|unit| (*unit.id, *unit.hp, [*unit.speed, *unit.x, *unit.y])))
    }
}
