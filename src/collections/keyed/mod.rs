//! The containers that look rows up: a list with a key column, and a table from key to row.

mod buckets;
mod dense;
mod entry;
mod group;
mod handle;
mod map;
mod map_traits;
mod methods;
mod pairs;
#[cfg(feature = "serde")]
mod saved;
mod slot_table;
mod slots;

pub use entry::{Entry, OccupiedEntry, VacantEntry};
pub use handle::Handle;
pub use map::SoaMap;
pub use pairs::{IntoPairs, Pairs};
pub use slots::SoaSlots;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/maps.md")]
struct Manual;
