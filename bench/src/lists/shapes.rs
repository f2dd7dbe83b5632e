//! The three row types, each in every container, written that container's fastest ordinary way.

/// Declares `Row`. Each peer gets its own, because their derives generate the same names.
macro_rules! row {
    ($(#[$derive:meta])* { $($(#[$option:meta])? $extra:ident: $Extra:ty),* }) => {
        use crate::lists::contenders::*;

        $(#[$derive])*
        pub struct Row {
            pub hp: i32,
            pub speed: f32,
            pub x: f32,
            pub y: f32,
            $($(#[$option])? pub $extra: $Extra),*
        }

        impl From<Seed> for Row {
            fn from(Seed { hp, speed, x, id }: Seed) -> Self {
                Self { hp, speed, x, y: 0.0, $($extra: Extra::of(id)),* }
            }
        }
    };
}

/// The checksum of rows whose fields are values or references.
macro_rules! checksum {
    ($rows:expr, $($extra:ident)*) => {
        $rows.fold(0, |checksum, row| {
            let floats = [row.speed.to_bits(), row.x.to_bits(), row.y.to_bits()];
            let fields = [row.hp.bits(), $(row.$extra.bits()),*].into_iter().chain(floats);
            mix(checksum, fields.fold(0, |sum, bits| sum.rotate_left(9) ^ u64::from(bits)))
        })
    };
}

/// The parts of `Loops` and `Sequence` that read the same for every list with `Vec`'s names.
macro_rules! list {
    ($name:literal, $List:ty, [$($extra:ident)*], $($loops:item)*) => {
        pub struct Rows(pub $List);

        impl Loops for Rows {
            const NAME: &str = $name;

            fn build(seeds: &[Seed], spare: usize) -> Self {
                let mut list = <$List>::with_capacity(seeds.len() + spare);
                // Filling the spare room once keeps page faults out of every contender's time.
                let filler = seeds.first().copied().unwrap_or(Seed { hp: 0, speed: 0.0, x: 0.0, id: 0 });
                for &seed in seeds.iter().chain(std::iter::repeat_n(&filler, spare)) {
                    list.push(seed.into());
                }
                list.truncate(seeds.len());
                Self(list)
            }

            fn checksum(&mut self) -> u64 {
                checksum!(self.0.iter(), $($extra)*)
            }

            $(#[inline(never)] $loops)*
        }

        impl Sequence for Rows {
            type Row = Row;

            fn row(seed: Seed) -> Row {
                seed.into()
            }

            #[inline(always)]
            fn push(&mut self, row: Row) {
                self.0.push(row);
            }

            #[inline(always)]
            fn insert(&mut self, index: usize, row: Row) {
                self.0.insert(index, row);
            }

            #[inline(always)]
            fn remove(&mut self, index: usize) -> Row {
                self.0.remove(index)
            }

            #[inline(always)]
            fn swap_remove(&mut self, index: usize) -> Row {
                self.0.swap_remove(index)
            }
        }
    };
}

macro_rules! ours {
    ($($(#[$option:meta])? $extra:ident: $Extra:ty),*) => {
        row!(#[derive(hitchless::Soa)] { $($(#[$option])? $extra: $Extra),* });

        #[inline(always)]
        fn march(row: hitchless::Mut<'_, Row>, dt: f32) {
            if *row.hp > 0 {
                *row.x += *row.speed * dt;
                *row.y += *row.speed * dt;
            }
        }

        list! { "hitchless", hitchless::SoaList<Row>, [$($extra)*],
            fn damage(&mut self) {
                self.0.for_each_mut(|row| *row.hp -= 1);
            }

            fn drift(&mut self, dt: f32) {
                self.0.for_each_mut(|row| *row.x += *row.speed * dt);
            }

            fn march(&mut self, dt: f32) {
                self.0.for_each_mut(|row| march(row, dt));
            }

            fn index_of_hp(&mut self, hp: i32) -> Option<usize> {
                hitchless::index_of(self.0.columns().hp, &hp)
            }
        }

        impl Retain for Rows {
            fn retain_living(&mut self) {
                self.0.retain(|row| *row.hp > 0);
            }
        }

        impl Bulk for Rows {
            fn remove_ascending(&mut self, indices: &[usize]) {
                self.0.remove_indices(indices);
            }

            fn sort_by_scattered_x(&mut self) {
                self.0.radix_sort_by_key(|row| scatter(*row.x));
            }
        }

        impl Parallel for Rows {
            fn march_in_parallel(&mut self, dt: f32) {
                self.0.par_for_each_mut(|row| march(row, dt));
            }
        }
    };
}

macro_rules! vec_of_structs {
    ($($extra:ident: $Extra:ty),*) => {
        row!({ $($extra: $Extra),* });

        list! { "Vec", Vec<Row>, [$($extra)*],
            fn damage(&mut self) {
                self.0.iter_mut().for_each(|row| row.hp -= 1);
            }

            fn drift(&mut self, dt: f32) {
                self.0.iter_mut().for_each(|row| row.x += row.speed * dt);
            }

            fn march(&mut self, dt: f32) {
                for row in &mut self.0 {
                    march_one(row.hp, row.speed, &mut row.x, &mut row.y, dt);
                }
            }

            fn index_of_hp(&mut self, hp: i32) -> Option<usize> {
                self.0.iter().position(|row| row.hp == hp)
            }
        }

        impl Retain for Rows {
            fn retain_living(&mut self) {
                self.0.retain(|row| row.hp > 0);
            }
        }

        impl Bulk for Rows {
            fn remove_ascending(&mut self, indices: &[usize]) {
                let (mut index, mut doomed) = (0, indices.iter().copied().peekable());
                self.0.retain(|_| {
                    index += 1;
                    doomed.next_if_eq(&(index - 1)).is_none()
                });
            }

            fn sort_by_scattered_x(&mut self) {
                self.0.sort_by_key(|row| scatter(row.x));
            }
        }
    };
}

/// A peer that lends its columns as slices, through `$columns`.
macro_rules! column_peer {
    ($name:literal, $List:ty, $columns:ident, $($extra:ident)*) => {
        list! { $name, $List, [$($extra)*],
            fn damage(&mut self) {
                self.0.$columns().hp.iter_mut().for_each(|hp| *hp -= 1);
            }

            fn drift(&mut self, dt: f32) {
                let columns = self.0.$columns();
                columns.x.iter_mut().zip(&*columns.speed).for_each(|(x, speed)| *x += speed * dt);
            }

            fn march(&mut self, dt: f32) {
                let columns = self.0.$columns();
                let read = columns.hp.iter().zip(&*columns.speed);
                for ((hp, speed), (x, y)) in read.zip(columns.x.iter_mut().zip(columns.y)) {
                    march_one(*hp, *speed, x, y, dt);
                }
            }

            fn index_of_hp(&mut self, hp: i32) -> Option<usize> {
                self.0.$columns().hp.iter().position(|&other| other == hp)
            }
        }
    };
}

macro_rules! entities {
    ($($extra:ident: $Extra:ty),*) => {
        row!({ $($extra: $Extra),* });

        struct Hp(i32);
        struct Speed(f32);
        struct X(f32);
        struct Y(f32);
        struct Rest {
            $($extra: $Extra),*
        }

        pub struct Rows(hecs::World);

        impl Loops for Rows {
            const NAME: &str = "hecs";

            fn build(seeds: &[Seed], _: usize) -> Self {
                let mut world = hecs::World::new();
                for Row { hp, speed, x, y, $($extra),* } in seeds.iter().map(|&seed| seed.into()) {
                    world.spawn((Hp(hp), Speed(speed), X(x), Y(y), Rest { $($extra),* }));
                }
                Self(world)
            }

            fn checksum(&mut self) -> u64 {
                struct View<'a> { hp: i32, speed: f32, x: f32, y: f32, $($extra: &'a $Extra),* }
                let query = self.0.query_mut::<(&Hp, &Speed, &X, &Y, &Rest)>().into_iter();
                let rows = query.map(|(hp, speed, x, y, rest)| View {
                    hp: hp.0, speed: speed.0, x: x.0, y: y.0, $($extra: &rest.$extra),*
                });
                checksum!(rows, $($extra)*)
            }

            #[inline(never)]
            fn damage(&mut self) {
                self.0.query_mut::<&mut Hp>().into_iter().for_each(|hp| hp.0 -= 1);
            }

            #[inline(never)]
            fn drift(&mut self, dt: f32) {
                let query = self.0.query_mut::<(&mut X, &Speed)>();
                query.into_iter().for_each(|(x, speed)| x.0 += speed.0 * dt);
            }

            #[inline(never)]
            fn march(&mut self, dt: f32) {
                let query = self.0.query_mut::<(&Hp, &Speed, &mut X, &mut Y)>().into_iter();
                query.for_each(|(hp, speed, x, y)| march_one(hp.0, speed.0, &mut x.0, &mut y.0, dt));
            }

            #[inline(never)]
            fn index_of_hp(&mut self, hp: i32) -> Option<usize> {
                self.0.query_mut::<&Hp>().into_iter().position(|other| other.0 == hp)
            }
        }
    };
}

macro_rules! shape {
    (
        $module:ident, $label:literal, owns_memory: $owns:literal,
        $($(#[$option:meta])? $extra:ident: $Extra:ty),*
    ) => {
        pub mod $module {
            pub mod ours {
                ours!($($(#[$option])? $extra: $Extra),*);
            }

            pub mod vec {
                vec_of_structs!($($extra: $Extra),*);
            }

            #[allow(dead_code, reason = "its derive writes a getter for each field")]
            pub mod with_soa_rs {
                use soa_rs::Soars;

                row!(#[derive(Soars)] { $($extra: $Extra),* });
                column_peer!("soa-rs", soa_rs::Soa<Row>, slices_mut, $($extra)*);
            }

            pub mod with_soa_derive {
                row!(#[derive(soa_derive::StructOfArray)] { $($extra: $Extra),* });
                column_peer!("soa_derive", RowVec, as_mut_slice, $($extra)*);

                impl Retain for Rows {
                    fn retain_living(&mut self) {
                        self.0.retain(|row| *row.hp > 0);
                    }
                }
            }

            pub mod with_hecs {
                entities!($($extra: $Extra),*);
            }

            pub struct Shape;

            impl crate::lists::contenders::Shape for Shape {
                const LABEL: &str = $label;
                const OWNS_MEMORY: bool = $owns;

                type Ours = ours::Rows;
                type Vec = vec::Rows;
                type SoaRs = with_soa_rs::Rows;
                type SoaDerive = with_soa_derive::Rows;
                type Hecs = with_hecs::Rows;
            }
        }
    };
}

shape!(role, "Role", owns_memory: false,
    #[soa(cold)] id: i32, #[soa(cold)] model: i32, #[soa(cold)] camp: i32);

shape!(wide, "12 columns", owns_memory: false,
    id: i32, model: i32, camp: i32, armor: i32, mana: i32, level: i32, target: i32, score: i32);

shape!(named, "String field", owns_memory: true, #[soa(cold)] id: i32, #[soa(cold)] name: String);
