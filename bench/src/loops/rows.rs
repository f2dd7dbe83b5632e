//! The rows that the loops run over, and how a pass over them is timed.

use std::hint::black_box;

use bench::{Contest, Stopwatch, Table};
use glam::{Vec2, Vec3};
use hitchless::collections::CloneFields;
use hitchless::{Soa, SoaList};

/// The time step of the loops.
pub const DT: f32 = 1.0 / 60.0;
/// The last-level cache takes this many passes to bring back what the other contenders evicted.
const WARM_UP_PASSES: usize = if cfg!(debug_assertions) { 0 } else { 16 };

/// A value that a case starts from, and that counts towards its checksum.
pub trait Sample {
    fn new(random: &mut fastrand::Rng) -> Self;
    fn bits(&self) -> u64;
}

macro_rules! samples {
    ($($Type:ty: |$random:ident| $new:expr, |$value:ident| $bits:expr;)*) => {$(
        impl Sample for $Type {
            fn new($random: &mut fastrand::Rng) -> Self {
                $new
            }

            fn bits(&self) -> u64 {
                let $value = *self;
                $bits
            }
        }
    )*};
}

samples! {
    // A tenth are zero, which as an `hp` means dead.
    i32: |random| if random.u8(..10) == 0 { 0 } else { random.i32(1..=1000) }, |n| n as u64;
    bool: |random| i32::new(random) > 0, |flag| flag.into();
    f32: |random| 1.0 + random.f32() * 4.0, |number| number.to_bits().into();
    f64: |random| random.f64(), |number| number.to_bits();
    [f32; 4]: |random| [(); 4].map(|()| f32::new(random)), |array| checksum(array.map(|n| n.bits()));
    Vec2: |random| Vec2::splat(f32::new(random)), |vector| vector.extend(0.0).bits();
    Vec3: |random| Vec3::splat(f32::new(random)), |vector| vector.extend(0.0).to_array().bits();
    Option<f32>: |random| bool::new(random).then(|| f32::new(random)), |o| o.map_or(0, |n| n.bits());
    Stance: |random| if bool::new(random) { Stance::Walk } else { Stance::Run }, |s| s as u64;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stance {
    Walk,
    Run,
    Rest,
}

macro_rules! row {
    ($(#[$doc:meta])* $Row:ident { $($(#[$option:meta])? $field:ident: $Type:ty),* }) => {
        $(#[$doc])*
        #[derive(Soa, Clone)]
        pub struct $Row {
            $($(#[$option])? pub $field: $Type),*
        }

        impl Sample for $Row {
            fn new(random: &mut fastrand::Rng) -> Self {
                Self { $($field: Sample::new(random)),* }
            }

            fn bits(&self) -> u64 {
                checksum([$(self.$field.bits()),*])
            }
        }
    };
}

/// Rows of seven fields, which differ in the type of one.
macro_rules! units {
    ($($Row:ident: $Extra:ty),*) => {$(
        row! {
            $Row {
                hp: i32, speed: f32, x: f32, y: f32, extra: $Extra,
                #[soa(cold)] id: i32, #[soa(cold)] camp: i32
            }
        }
    )*};
}

units! {
    Unit: i32, WithF64: f64, WithBool: bool, WithVec2: Vec2, WithVec3: Vec3, WithArray: [f32; 4],
    WithOption: Option<f32>, WithEnum: Stance
}

row! {
    /// Vectors that are split into columns.
    Spark {
        hp: i32, #[soa(lanes = [f32; 3])] at: Vec3, #[soa(lanes = [f32; 3])] velocity: Vec3
    }
}

row! {
    /// Twenty fields.
    Wide {
        hp: i32, speed: f32, x: f32, y: f32, a: f32, b: f32, c: f32, d: f32, e: f32, f: f32,
        g: f32, h: f32, i: f32, j: f32, k: f32, l: f32, m: f32, n: f32, o: f32, p: f32
    }
}

/// The same `len` rows at each call.
pub fn samples<T: Sample>(len: usize) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| T::new(&mut random)).collect()
}

/// Depends on the order of the values.
pub fn checksum(values: impl IntoIterator<Item = u64>) -> u64 {
    let mix =
        |sum: u64, value: u64| (sum.rotate_left(7) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    values.into_iter().fold(0, mix)
}

/// Enough passes that reading the clock does not count.
pub fn passes(len: usize) -> usize {
    if cfg!(debug_assertions) { 1 } else { (400_000 / len).max(4) }
}

/// A contender that times `pass` over `len` rows in its steady state.
pub fn repeat<Rows>(
    mut rows: Rows,
    len: usize,
    pass: impl Fn(&mut Rows, f32),
    checksum: impl Fn(&mut Rows) -> u64,
) -> impl FnMut(&mut Stopwatch) -> u64 {
    move |stopwatch| {
        let mut run = |passes| (0..passes).for_each(|_| pass(black_box(&mut rows), black_box(DT)));
        run(WARM_UP_PASSES);
        stopwatch.time(|| run(passes(len)));
        checksum(&mut rows)
    }
}

/// One pass over some rows, with a time step.
pub type Pass<Rows> = fn(&mut Rows, f32);

/// Measures and prints one closure on 20,000 rows, in a `SoaList` and in a `Vec`.
pub fn against_vec<T: Sample + CloneFields>(
    table: &mut Table,
    name: &str,
    ours: Pass<SoaList<T>>,
    vec: Pass<Vec<T>>,
) {
    const LEN: usize = 20_000;
    let name = format!("loops/{name}");
    if table.wants(&name) {
        let bits = |rows: &[T]| checksum(rows.iter().map(T::bits));
        let ours = repeat(samples(LEN).into(), LEN, ours, |rows| bits(&rows.to_vec()));
        let vec = repeat(samples(LEN), LEN, vec, |rows| bits(rows));
        table.add_row(&name, &Contest::ours(ours).peer("Vec", vec).run().median(passes(LEN)));
    }
}
