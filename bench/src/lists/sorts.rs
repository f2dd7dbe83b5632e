//! Stable sorts by a float field, beside a `Vec` of the same rows. Every round starts from a new list.
//!
//! The keyed containers also point their table at the rows' new places, which the `Vec` need not do.

use bench::{Contest, Scores, Stopwatch, Table};
use hitchless::{List, SoaList, SoaMap, SoaSlots};

use super::case;
use super::rows::{Role, Seed, Wide, checksum, seeds};

const LEN: usize = 20_000;

#[derive(Clone, Copy)]
enum Start {
    Shuffled,
    Sorted,
    /// In order, until one row in a hundred got another row's key.
    Moved,
    /// In order, until a hundredth more were pushed.
    Pushed,
}

impl Start {
    fn seeds(self, len: usize, random: &mut fastrand::Rng) -> Vec<Seed> {
        let mut seeds = seeds(len, 0);
        random.shuffle(&mut seeds);
        let sorted = match self {
            Self::Shuffled => 0,
            Self::Sorted | Self::Moved => len,
            Self::Pushed => len - len / 100,
        };
        seeds[..sorted].sort_unstable_by(|a, b| a.x.total_cmp(&b.x));
        if let Self::Moved = self {
            (0..len / 100)
                .for_each(|_| seeds[random.usize(..len)].x = seeds[random.usize(..len)].x);
        }
        seeds
    }
}

/// Each round has other strays, or the branch predictor would learn them.
fn round<C>(
    (start, len): (Start, usize),
    build: impl Fn(Vec<Seed>) -> C,
    sort: impl Fn(&mut C),
    checksum: impl Fn(&C) -> u64,
) -> impl FnMut(&mut Stopwatch) -> u64 {
    let mut random = fastrand::Rng::with_seed(7);
    move |stopwatch| {
        let mut rows = build(start.seeds(len, &mut random));
        stopwatch.time(|| sort(&mut rows));
        checksum(&rows)
    }
}

/// A round for a container whose `$iter` gives its rows, and that is collected from what `$make` gives.
macro_rules! sort {
    ($input:expr, $Rows:ty, $iter:ident, $make:expr, $($sort:tt)*) => {
        round(
            $input,
            |seeds| <$Rows>::from_iter(seeds.into_iter().map($make)),
            |rows| rows.$($sort)*,
            |rows| checksum(rows.$iter().map(|row| (row.hp.to_owned(), row.id.to_owned()))),
        )
    };
}

macro_rules! against_vec {
    ($input:expr, $Row:ty, $ours:expr) => {{
        let vec = sort!($input, Vec<$Row>, iter, <$Row>::from, sort_by(|a, b| a.x.total_cmp(&b.x)));
        Contest::ours($ours).peer("Vec", vec).run().median(1)
    }};
}

macro_rules! by_radix {
    ($input:expr, $Row:ty, $Rows:ty, $iter:ident, $make:expr) => {
        against_vec!(
            $input,
            $Row,
            sort!($input, $Rows, $iter, $make, radix_sort_by_key(|row| *row.x))
        )
    };
}

fn soa_list(input: (Start, usize)) -> Scores {
    by_radix!(input, Role, SoaList<Role>, iter, Role::from)
}

fn soa_map(input: (Start, usize)) -> Scores {
    by_radix!(input, Role, SoaMap<i32, Role>, values, |seed| (seed.id, seed.into()))
}

pub fn run(table: &mut Table) {
    case(table, "radix_sort_by_key, shuffled", || soa_list((Start::Shuffled, LEN)));
    case(table, "radix_sort_by_key, shuffled, 500k rows", || soa_list((Start::Shuffled, 500_000)));
    case(table, "radix_sort_by_key, in order", || soa_list((Start::Sorted, LEN)));
    for (name, start) in [("1% moved", Start::Moved), ("1% newly pushed", Start::Pushed)] {
        let input = (start, LEN);
        let name = |call: &str, kind: &str| format!("{call}, in order but for {name}{kind}");
        case(table, &name("radix_sort_by_key", ""), || soa_list(input));
        case(table, &name("radix_sort_by_key", " (12 columns)"), || {
            by_radix!(input, Wide, SoaList<Wide>, iter, Wide::from)
        });
        case(table, &name("radix_sort_by_key", " (SoaSlots)"), || {
            by_radix!(input, Role, SoaSlots<Role>, values, Role::from)
        });
        case(table, &name("radix_sort_by_key", " (SoaMap)"), || soa_map(input));
        case(table, &name("sort_by", ""), || {
            let ours =
                sort!(input, SoaList<Role>, iter, Role::from, sort_by(|a, b| a.x.total_cmp(b.x)));
            against_vec!(input, Role, ours)
        });
        case(table, &name("sort_by", " (List)"), || {
            let ours =
                sort!(input, List<Role>, iter, Role::from, sort_by(|a, b| a.x.total_cmp(&b.x)));
            against_vec!(input, Role, ours)
        });
    }
    let name = "radix_sort_by_key, in order but for 1% newly pushed, 500k rows";
    case(table, name, || soa_list((Start::Pushed, 500_000)));
    case(table, &format!("{name} (SoaMap)"), || soa_map((Start::Pushed, 500_000)));
}
