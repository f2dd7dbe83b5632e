//! The commonest loops, beside other containers and beside column loops that are written by hand.

use bench::{Contest, Table};
use hitchless::collections::start_loop_threads;
use hitchless::{Mut, SoaList};

use super::peers::{Columns, Peer, WithHecs, WithSoaDerive, WithSoaRs};
use super::rows::{Pass, Unit, checksum, passes, repeat, samples};

type Units = SoaList<Unit>;

#[derive(Clone, Copy)]
enum Loop {
    Damage,
    Drift,
    March,
}

fn march(unit: Mut<'_, Unit>, dt: f32) {
    if *unit.hp > 0 {
        *unit.x += *unit.speed * dt;
        *unit.y += *unit.speed * dt;
    }
}

impl Loop {
    fn ours(self) -> Pass<Units> {
        match self {
            Self::Damage => |units, _| units.for_each_mut(|unit| *unit.hp -= 1),
            Self::Drift => |units, dt| units.for_each_mut(|unit| *unit.x += *unit.speed * dt),
            Self::March => |units, dt| units.for_each_mut(|unit| march(unit, dt)),
        }
    }

    fn add_peer<P: Peer + 'static>(
        self,
        contest: Contest<'static>,
        len: usize,
    ) -> Contest<'static> {
        let pass: Pass<P> = match self {
            Self::Damage => |rows, _| rows.damage(),
            Self::Drift => P::drift,
            Self::March => P::march,
        };
        contest
            .peer(P::NAME, repeat(P::new(samples(len)), len, pass, |rows| digest(rows.written())))
    }
}

fn digest(written: impl Iterator<Item = (i32, f32, f32)>) -> u64 {
    let bits = |(hp, x, y): (i32, f32, f32)| [hp.cast_unsigned(), x.to_bits(), y.to_bits()];
    checksum(written.flat_map(bits).map(u64::from))
}

fn digest_ours(units: &mut Units) -> u64 {
    digest(units.iter().map(|unit| (*unit.hp, *unit.x, *unit.y)))
}

fn ours(pass: Pass<Units>, len: usize) -> Contest<'static> {
    Contest::ours(repeat(samples(len).into(), len, pass, digest_ours))
}

pub fn run(table: &mut Table) {
    for (label, len) in [("20k", 20_000), ("500k", 500_000)] {
        for (name, kind) in [
            ("hp -= 1", Loop::Damage),
            ("x += speed * dt", Loop::Drift),
            ("move the living", Loop::March),
        ] {
            against_peers(table, &format!("loops/{name}, {label}"), kind, len);
        }
    }
    for (label, len) in [("500k", 500_000), ("2M", 2_000_000)] {
        let name = format!("loops/move the living on 2 threads, {label}");
        if table.wants(&name) {
            start_loop_threads(2).expect("two threads");
            let serial = repeat(samples(len).into(), len, Loop::March.ours(), digest_ours);
            let contest = ours(|units, dt| units.par_for_each_mut(|unit| march(unit, dt)), len);
            table.add_row(&name, &contest.peer("one thread", serial).run().median(passes(len)));
        }
    }
}

fn against_peers(table: &mut Table, name: &str, kind: Loop, len: usize) {
    if table.wants(name) {
        let mut contest = ours(kind.ours(), len);
        contest = kind.add_peer::<Vec<Unit>>(contest, len);
        contest = kind.add_peer::<WithSoaRs>(contest, len);
        contest = kind.add_peer::<WithSoaDerive>(contest, len);
        contest = kind.add_peer::<WithHecs>(contest, len);
        table.add_row(name, &contest.run().median(passes(len)));
    }
    let name = format!("{name}, against branch-free columns");
    if table.wants(&name) {
        let mut contest = ours(kind.ours(), len);
        contest = kind.add_peer::<Columns<128>>(contest, len);
        contest = kind.add_peer::<Columns<256>>(contest, len);
        contest = kind.add_peer::<Columns<512>>(contest, len);
        table.add_row(&name, &contest.run().median(passes(len)));
    }
}
