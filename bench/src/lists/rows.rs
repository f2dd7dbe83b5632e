//! The row types, and the values that they start from.

/// The values that one row is made from.
#[derive(Clone, Copy)]
pub struct Seed {
    pub hp: i32,
    pub x: f32,
    pub id: i32,
}

/// Rows with an `hp` in `1..=1000` and an `x` in no order, of which `dead_percent` have no `hp`.
pub fn seeds(len: usize, dead_percent: u32) -> Vec<Seed> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    let seed = |id| Seed {
        hp: if random.u32(..100) < dead_percent { 0 } else { random.i32(1..=1000) },
        x: random.f32() * 2000.0 - 1000.0,
        id,
    };
    (0..len as i32).map(seed).collect()
}

/// Covers the order of the rows, and that a hot and a cold field stayed together.
pub fn checksum(rows: impl Iterator<Item = (i32, i32)>) -> u64 {
    rows.fold(0, |sum, (hp, id)| {
        (sum.rotate_left(7) ^ (hp as u64) << 32 ^ id as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    })
}

/// Declares a row of four hot fields, an `id`, and others that are made from the `id`.
macro_rules! row {
    (
        $(#[$derive:meta])* $Row:ident { $(#[$id_option:meta])? $id:ident,
        $($(#[$option:meta])? $extra:ident: $Extra:ty = $value:expr),* }
    ) => {
        $(#[$derive])*
        pub struct $Row {
            pub hp: i32,
            pub speed: f32,
            pub x: f32,
            pub y: f32,
            $(#[$id_option])? pub $id: i32,
            $($(#[$option])? pub $extra: $Extra),*
        }

        impl From<$crate::lists::rows::Seed> for $Row {
            fn from($crate::lists::rows::Seed { hp, x, $id }: $crate::lists::rows::Seed) -> Self {
                Self { hp, speed: 2.0, x, y: 0.0, $id, $($extra: $value),* }
            }
        }
    };
}

row!(
    #[derive(hitchless::Soa)]
    Role {
        #[soa(cold)]
        id,
        #[soa(cold)]
        model: i32 = id,
        #[soa(cold)]
        camp: i32 = id
    }
);

row!(
    #[derive(hitchless::Soa)]
    Wide {
        id,
        model: i32 = id,
        camp: i32 = id,
        armor: i32 = id,
        mana: i32 = id,
        level: i32 = id,
        target: i32 = id,
        score: i32 = id
    }
);

row!(
    #[derive(hitchless::Soa)]
    Named {
        #[soa(cold)]
        id,
        #[soa(cold)]
        name: String = id.to_string()
    }
);

/// Each peer gets a `Role` of its own, because their derives generate the same names.
#[allow(dead_code, reason = "its derive writes a getter for each field")]
pub mod for_soa_rs {
    use soa_rs::Soars;

    row!(
        #[derive(Soars)]
        Role { id, model: i32 = id, camp: i32 = id }
    );
}

pub mod for_soa_derive {
    row!(
        #[derive(soa_derive::StructOfArray)]
        Role { id, model: i32 = id, camp: i32 = id }
    );
}
