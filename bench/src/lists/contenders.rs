//! What the cases ask of a container of rows, and the rows that they start from.

/// The time step of the loops.
pub const DT: f32 = 1.0 / 60.0;

/// The values that one row is made from.
#[derive(Clone, Copy)]
pub struct Seed {
    pub hp: i32,
    pub speed: f32,
    pub x: f32,
    pub id: i32,
}

/// Rows with an `hp` in `1..=1000` and an `x` in no order, of which `dead_percent` have no `hp`.
pub fn seeds(len: usize, dead_percent: u32) -> Vec<Seed> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    let seed = |id| Seed {
        hp: if random.u32(..100) < dead_percent { 0 } else { random.i32(1..=1000) },
        speed: random.f32() * 4.0,
        x: random.f32() * 2000.0 - 1000.0,
        id,
    };
    (0..len as i32).map(seed).collect()
}

/// A field that the loops do not touch.
pub trait Extra {
    fn of(id: i32) -> Self;
    fn bits(&self) -> u32;
}

impl Extra for i32 {
    fn of(id: i32) -> Self {
        id
    }

    fn bits(&self) -> u32 {
        self.cast_unsigned()
    }
}

impl Extra for String {
    fn of(id: i32) -> Self {
        id.to_string()
    }

    fn bits(&self) -> u32 {
        self.bytes().fold(0, |bits, byte| bits.rotate_left(5) ^ u32::from(byte))
    }
}

/// Adds a value to a checksum that depends on order.
pub fn mix(checksum: u64, value: u64) -> u64 {
    (checksum.rotate_left(7) ^ value).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// A container that can loop over its rows.
pub trait Loops {
    const NAME: &str;

    /// Holds a row for each seed, with room for `spare` more.
    fn build(seeds: &[Seed], spare: usize) -> Self;
    /// Covers every field of every row, in order.
    fn checksum(&mut self) -> u64;
    /// `hp -= 1`
    fn damage(&mut self);
    /// `x += speed * dt`
    fn drift(&mut self, dt: f32);
    /// Moves the living along `x` and `y`.
    fn march(&mut self, dt: f32);
    fn index_of_hp(&mut self, hp: i32) -> Option<usize>;
}

/// A container whose rows have positions.
pub trait Sequence: Loops {
    type Row;

    fn row(seed: Seed) -> Self::Row;
    fn push(&mut self, row: Self::Row);
    fn insert(&mut self, index: usize, row: Self::Row);
    fn remove(&mut self, index: usize) -> Self::Row;
    fn swap_remove(&mut self, index: usize) -> Self::Row;
}

/// A container with `retain`.
pub trait Retain: Loops {
    fn retain_living(&mut self);
}

/// What only we and `Vec` are asked to do.
pub trait Bulk: Retain {
    fn remove_ascending(&mut self, indices: &[usize]);
    fn sort_by_scattered_x(&mut self);
}

/// A sort key that uses all 32 bits, and leaves rows in no order.
pub fn scatter(x: f32) -> u32 {
    x.to_bits().wrapping_mul(0x9E37_79B9)
}

/// One row type in every container.
pub trait Shape {
    /// Ends the name of each case.
    const LABEL: &str;
    /// Whether the target is only to keep up with `Vec`.
    const OWNS_MEMORY: bool;

    type Ours: Sequence + Bulk + Parallel;
    type Vec: Sequence + Bulk;
    type SoaRs: Sequence;
    type SoaDerive: Sequence + Retain;
    type Hecs: Loops;
}

/// Our container's loop on several threads.
pub trait Parallel: Loops + Send {
    fn march_in_parallel(&mut self, dt: f32);
}

/// The peers' body of the "move" loop.
#[inline(always)]
pub fn march_one(hp: i32, speed: f32, x: &mut f32, y: &mut f32, dt: f32) {
    if hp > 0 {
        *x += speed * dt;
        *y += speed * dt;
    }
}
