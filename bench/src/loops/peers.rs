//! The same rows in other containers, each with its loops written that container's fastest way.

use super::rows::Unit;

pub trait Peer {
    const NAME: &str;

    fn new(units: Vec<Unit>) -> Self;
    /// The `hp`, `x` and `y` of each row, in order.
    fn written(&mut self) -> impl Iterator<Item = (i32, f32, f32)>;
    /// `hp -= 1`
    fn damage(&mut self);
    /// `x += speed * dt`
    fn drift(&mut self, dt: f32);
    /// Moves the living along `x` and `y`.
    fn march(&mut self, dt: f32);
}

#[inline(always)]
fn march_one(hp: i32, speed: f32, x: &mut f32, y: &mut f32, dt: f32) {
    if hp > 0 {
        *x += speed * dt;
        *y += speed * dt;
    }
}

impl Peer for Vec<Unit> {
    const NAME: &str = "Vec";

    fn new(units: Self) -> Self {
        units
    }

    fn written(&mut self) -> impl Iterator<Item = (i32, f32, f32)> {
        self.iter().map(|unit| (unit.hp, unit.x, unit.y))
    }

    fn damage(&mut self) {
        self.iter_mut().for_each(|unit| unit.hp -= 1);
    }

    fn drift(&mut self, dt: f32) {
        self.iter_mut().for_each(|unit| unit.x += unit.speed * dt);
    }

    fn march(&mut self, dt: f32) {
        self.iter_mut()
            .for_each(|unit| march_one(unit.hp, unit.speed, &mut unit.x, &mut unit.y, dt));
    }
}

/// A library that lends its columns as slices, through `$columns`.
macro_rules! column_library {
    ($name:literal, $module:ident, $library:ident::$Derive:ident, $List:ty, $columns:ident) => {
        #[allow(dead_code, reason = "its derive writes more than the loops use")]
        mod $module {
            use $library::$Derive;

            use super::{Peer, Unit, march_one};

            #[derive($Derive)]
            pub struct Row {
                pub hp: i32,
                pub speed: f32,
                pub x: f32,
                pub y: f32,
                pub rest: [i32; 3],
            }

            pub struct Rows($List);

            impl Peer for Rows {
                const NAME: &str = $name;

                fn new(units: Vec<Unit>) -> Self {
                    let mut rows = <$List>::with_capacity(units.len());
                    for Unit { hp, speed, x, y, extra, id, camp } in units {
                        rows.push(Row { hp, speed, x, y, rest: [extra, id, camp] });
                    }
                    Self(rows)
                }

                fn written(&mut self) -> impl Iterator<Item = (i32, f32, f32)> {
                    self.0.iter().map(|row| (*row.hp, *row.x, *row.y))
                }

                fn damage(&mut self) {
                    self.0.$columns().hp.iter_mut().for_each(|hp| *hp -= 1);
                }

                fn drift(&mut self, dt: f32) {
                    let all = self.0.$columns();
                    all.x.iter_mut().zip(&*all.speed).for_each(|(x, speed)| *x += speed * dt);
                }

                fn march(&mut self, dt: f32) {
                    let all = self.0.$columns();
                    let read = all.hp.iter().zip(&*all.speed);
                    for ((hp, speed), (x, y)) in read.zip(all.x.iter_mut().zip(all.y)) {
                        march_one(*hp, *speed, x, y, dt);
                    }
                }
            }
        }
    };
}

column_library!("soa-rs", with_soa_rs, soa_rs::Soars, soa_rs::Soa<Row>, slices_mut);
column_library!("soa_derive", with_soa_derive, soa_derive::StructOfArray, RowVec, as_mut_slice);
pub use with_soa_derive::Rows as WithSoaDerive;
pub use with_soa_rs::Rows as WithSoaRs;

pub struct WithHecs(hecs::World);

struct Hp(i32);
struct Speed(f32);
struct X(f32);
struct Y(f32);

impl Peer for WithHecs {
    const NAME: &str = "hecs";

    fn new(units: Vec<Unit>) -> Self {
        let mut world = hecs::World::new();
        for Unit { hp, speed, x, y, extra, id, camp } in units {
            world.spawn((Hp(hp), Speed(speed), X(x), Y(y), [extra, id, camp]));
        }
        Self(world)
    }

    fn written(&mut self) -> impl Iterator<Item = (i32, f32, f32)> {
        self.0.query_mut::<(&Hp, &X, &Y)>().into_iter().map(|(hp, x, y)| (hp.0, x.0, y.0))
    }

    fn damage(&mut self) {
        self.0.query_mut::<&mut Hp>().into_iter().for_each(|hp| hp.0 -= 1);
    }

    fn drift(&mut self, dt: f32) {
        let query = self.0.query_mut::<(&mut X, &Speed)>();
        query.into_iter().for_each(|(x, speed)| x.0 += speed.0 * dt);
    }

    fn march(&mut self, dt: f32) {
        let query = self.0.query_mut::<(&Hp, &Speed, &mut X, &mut Y)>().into_iter();
        query.for_each(|(hp, speed, x, y)| march_one(hp.0, speed.0, &mut x.0, &mut y.0, dt));
    }
}

/// A `Vec` for each field, and loops with no branch. They use vectors of up to `BITS`, if the
/// processor has those.
pub struct Columns<const BITS: usize> {
    hp: Vec<i32>,
    speed: Vec<f32>,
    x: Vec<f32>,
    y: Vec<f32>,
}

/// Runs a loop as a function of its own, whose parameters tell the compiler that columns are apart.
macro_rules! column_loop {
    (($($name:ident: $Type:ty),*) $body:block) => {{
        #[inline(never)]
        fn portable($($name: $Type),*) {
            $body
        }
        #[cfg(target_arch = "x86_64")]
        if BITS >= 512 && is_x86_feature_detected!("avx512f") {
            #[target_feature(enable = "avx512f")]
            fn avx512($($name: $Type),*) {
                $body
            }
            // SAFETY: the processor has AVX-512.
            return unsafe { avx512($($name),*) };
        }
        #[cfg(target_arch = "x86_64")]
        if BITS >= 256 && is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn avx2($($name: $Type),*) {
                $body
            }
            // SAFETY: the processor has AVX2.
            return unsafe { avx2($($name),*) };
        }
        portable($($name),*)
    }};
}

impl<const BITS: usize> Peer for Columns<BITS> {
    const NAME: &str = match BITS {
        512 => "by hand, with AVX-512",
        256 => "by hand, with AVX2",
        _ => "by hand",
    };

    fn new(units: Vec<Unit>) -> Self {
        let rows = units.iter().map(|unit| (unit.hp, unit.speed, unit.x, unit.y));
        let (hp, speed, x, y) = rows.collect();
        Self { hp, speed, x, y }
    }

    fn written(&mut self) -> impl Iterator<Item = (i32, f32, f32)> {
        (0..self.hp.len()).map(|row| (self.hp[row], self.x[row], self.y[row]))
    }

    fn damage(&mut self) {
        let hp = &mut self.hp;
        column_loop!((hp: &mut [i32]) { hp.iter_mut().for_each(|hp| *hp -= 1) });
    }

    fn drift(&mut self, dt: f32) {
        let Self { speed, x, .. } = self;
        column_loop!((speed: &[f32], x: &mut [f32], dt: f32) {
            x.iter_mut().zip(speed).for_each(|(x, speed)| *x += speed * dt);
        });
    }

    fn march(&mut self, dt: f32) {
        let Self { hp, speed, x, y } = self;
        column_loop!((hp: &[i32], speed: &[f32], x: &mut [f32], y: &mut [f32], dt: f32) {
            for ((hp, speed), (x, y)) in hp.iter().zip(speed).zip(x.iter_mut().zip(y)) {
                let distance = speed * dt;
                let step = if *hp > 0 { distance } else { 0.0 };
                (*x, *y) = (*x + step, *y + step);
            }
        });
    }
}
