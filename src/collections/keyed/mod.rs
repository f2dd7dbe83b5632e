//! The containers that look rows up: a list with a key column, and a table from key to row.

mod bucket_group;
mod buckets;
mod dense;
mod entry;
mod handle;
mod map;
mod map_index;
mod map_rows;
mod map_traits;
mod methods;
mod pair_iterators;
mod prefetch;
#[cfg(feature = "serde")]
mod saved;
mod slot_table;
mod slots;

use entry::{Entry, OccupiedEntry, VacantEntry};
pub use handle::Handle;
pub use map::SoaMap;
pub use slots::SoaSlots;

/// The entries and iterators of a [`SoaMap`].
pub mod soa_map {
    pub use super::entry::{Entry, OccupiedEntry, VacantEntry};

    super::pair_iterators::pair_iterators!(
        "key",
        "let mut units = hitchless::SoaMap::<_, _>::from([('a', Unit { hp: 5 })]);",
        [K],
        K,
        &'a K,
        core::slice::Iter<'a, K>,
        u32
    );
}

/// The iterators of a [`SoaSlots`].
pub mod soa_slots {
    use super::Handle;

    type Handles<'a, T> = core::iter::Copied<core::slice::Iter<'a, Handle<T>>>;

    super::pair_iterators::pair_iterators!(
        "handle",
        "let mut units = hitchless::SoaSlots::new();\nunits.insert(Unit { hp: 5 });",
        [],
        Handle<T>,
        Handle<T>,
        Handles<'a, T>,
        ()
    );
}
