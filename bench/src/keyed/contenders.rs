//! The five containers behind one interface. Both maps hash with foldhash.

use hitchless::{Handle, Soa, SoaMap, SoaSlots};
use slotmap::{DefaultKey, DenseSlotMap, SlotMap};

#[derive(Soa)]
pub struct Role {
    pub hp: i32,
    speed: f32,
    x: f32,
    y: f32,
    #[soa(cold)]
    id: u32,
    #[soa(cold)]
    model: i32,
    #[soa(cold)]
    camp: i32,
}

impl Role {
    #[inline(always)]
    pub fn new(id: u32) -> Self {
        Self { hp: (id % 1024) as i32, speed: 2.0, x: 0.0, y: 0.0, id, model: 7, camp: 1 }
    }
}

pub trait Keyed {
    const NAME: &str;
    type Key: Copy;

    fn with_capacity(capacity: usize) -> Self;
    fn insert(&mut self, role: Role) -> Self::Key;
    fn remove(&mut self, key: Self::Key) -> Option<Role>;
    fn hp(&self, key: Self::Key) -> Option<i32>;
    /// A number made from five fields of the row.
    fn threat(&self, key: Self::Key) -> Option<i32>;
    fn damage_all(&mut self);
    fn total_hp(&self) -> i64;
}

/// `$borrow` turns a key into what look-ups take, and `$deref` turns a row's field into a place.
macro_rules! keyed {
    (
        $name:literal, $Rows:ty, $Key:ty, [$($borrow:tt)?], [$($deref:tt)?],
        insert: |$rows:ident, $role:ident| $insert:expr, each: |$all:ident, $step:ident| $each:expr
    ) => {
        impl Keyed for $Rows {
            const NAME: &str = $name;
            type Key = $Key;

            fn with_capacity(capacity: usize) -> Self {
                <$Rows>::with_capacity(capacity)
            }

            #[inline(always)]
            fn insert(&mut self, $role: Role) -> $Key {
                let $rows = self;
                $insert
            }

            #[inline(always)]
            fn remove(&mut self, key: $Key) -> Option<Role> {
                <$Rows>::remove(self, $($borrow)? key)
            }

            #[inline(always)]
            fn hp(&self, key: $Key) -> Option<i32> {
                self.get($($borrow)? key).map(|row| $($deref)? row.hp)
            }

            #[inline(always)]
            fn threat(&self, key: $Key) -> Option<i32> {
                let row = self.get($($borrow)? key)?;
                let reach = $($deref)? row.speed + $($deref)? row.x + $($deref)? row.y;
                Some($($deref)? row.hp + $($deref)? row.camp + (reach.to_bits() >> 20) as i32)
            }

            #[inline(never)]
            fn damage_all(&mut self) {
                let ($all, $step) = (self, 1);
                $each;
            }

            fn total_hp(&self) -> i64 {
                self.values().map(|row| i64::from($($deref)? row.hp)).sum()
            }
        }
    };
}

/// Inserts into a map under the row's id, and gives that key.
macro_rules! by_id {
    ($rows:ident, $role:ident) => {{
        let key = u64::from($role.id);
        $rows.insert(key, $role);
        key
    }};
}

keyed!("SoaMap", SoaMap<u64, Role>, u64, [&], [*],
    insert: |rows, role| by_id!(rows, role),
    each: |rows, step| rows.for_each_mut(|row| *row.hp -= step));

keyed!("hashbrown", hashbrown::HashMap<u64, Role>, u64, [&], [],
    insert: |rows, role| by_id!(rows, role),
    each: |rows, step| rows.values_mut().for_each(|row| row.hp -= step));

keyed!("SoaSlots", SoaSlots<Role>, Handle<Role>, [], [*],
    insert: |rows, role| rows.insert(role),
    each: |rows, step| rows.for_each_mut(|row| *row.hp -= step));

keyed!("DenseSlotMap", DenseSlotMap<DefaultKey, Role>, DefaultKey, [], [],
    insert: |rows, role| rows.insert(role),
    each: |rows, step| rows.values_mut().for_each(|row| row.hp -= step));

keyed!("SlotMap", SlotMap<DefaultKey, Role>, DefaultKey, [], [],
    insert: |rows, role| rows.insert(role),
    each: |rows, step| rows.values_mut().for_each(|row| row.hp -= step));
