//! Saved forms: pairs for `SoaMap`, and a versioned struct for `SoaSlots`.
//!
//! Each row is put together to be saved, so that `T`'s own `Serialize` and its attributes apply.

use core::fmt;
use core::hash::{BuildHasher, Hash};
use core::marker::PhantomData;

use allocator_api2::alloc::Allocator;
use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::dense::Row;
use super::slot_table::{NONE, RETIRED, Slot};
use super::{Entry, Handle, SoaMap, SoaSlots};
use crate::collections::row::whole::{SaveRows, SavedRow};
use crate::collections::{CloneFields, List, Soa, SoaList};
use crate::comparing::only_sums;

const VERSION: u32 = 1;

/// Saved as the pair of its slot and generation.
impl<T> Serialize for Handle<T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match only_sums::<S>() {
            true => serializer.serialize_u64(self.to_bits()),
            false => (self.slot(), self.generation()).serialize(serializer),
        }
    }
}

impl<'de, T> Deserialize<'de> for Handle<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (slot, generation): (u32, u32) = Deserialize::deserialize(deserializer)?;
        let found = Unexpected::Unsigned(generation.into());
        Self::new(slot, generation).ok_or_else(|| Error::invalid_value(found, &"an odd generation"))
    }
}

/// Each key with its row. Unlike `iter` it has one counter, so that a loop over it can be vectorised.
fn pairs<N, K, T: CloneFields, A: Allocator>(
    rows: &SoaList<Row<N, K, T>, A>,
) -> impl Iterator<Item = (&K, SavedRow<'_, T>)> + Clone {
    rows.iter().map(|row| (row.value.key, SavedRow(row.value.value)))
}

/// Saved in the order of the rows. A human-readable format gets a list of pairs, as its maps may
/// lose their order or take only text as keys. Any other gets a map.
impl<K: Serialize, T: CloneFields + Serialize, H, A: Allocator + Clone> Serialize
    for SoaMap<K, T, H, A>
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pairs = pairs(&self.dense.rows);
        match serializer.is_human_readable() {
            true => T::save_rows(pairs, serializer),
            false => serializer.collect_map(pairs),
        }
    }
}

/// Loads a map or a list of pairs. A key that appears twice is an error.
impl<'de, K, T, H, A> Deserialize<'de> for SoaMap<K, T, H, A>
where
    K: Deserialize<'de> + Hash + Eq,
    T: Deserialize<'de> + Soa,
    H: BuildHasher + Default,
    A: Allocator + Clone + Default,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut map = Self::default();
        Fill(&mut map).load(deserializer).map(|()| map)
    }
}

/// Loads into this map, which keeps its allocator, hasher and capacity. An error leaves its rows as
/// they were. An empty map makes no heap call within its capacity.
impl<'de, K, T, H, A> DeserializeSeed<'de> for &mut SoaMap<K, T, H, A>
where
    K: Deserialize<'de> + Hash + Eq,
    T: Deserialize<'de> + Soa,
    H: BuildHasher,
    A: Allocator + Clone,
{
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.is_empty() {
            return Fill(&mut *self).load(deserializer).inspect_err(|_| self.clear());
        }
        let mut loaded = SoaMap::<K, T, _>::with_hasher(Borrowed(self.hasher()));
        Fill(&mut loaded).load(deserializer)?;
        let loaded = loaded.into_iter();
        self.try_reserve(loaded.len().saturating_sub(self.len())).map_err(Error::custom)?;
        self.clear();
        self.extend(loaded);
        Ok(())
    }
}

/// A map's own hasher, which may have been chosen because strangers write the keys.
struct Borrowed<'a, H>(&'a H);

impl<H: BuildHasher> BuildHasher for Borrowed<'_, H> {
    type Hasher = H::Hasher;

    fn build_hasher(&self) -> H::Hasher {
        self.0.build_hasher()
    }
}

/// Inserts entries into an empty map.
struct Fill<'a, M>(&'a mut M);

impl<K: Hash + Eq, T: Soa, H: BuildHasher, A: Allocator + Clone> Fill<'_, SoaMap<K, T, H, A>> {
    fn load<'de, D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error>
    where
        Self: Visitor<'de, Value = ()>,
    {
        match deserializer.is_human_readable() {
            true => deserializer.deserialize_any(self),
            false => deserializer.deserialize_map(self),
        }
    }

    /// The length in the data may be corrupt, so the map grows only as entries arrive.
    fn insert_all<E: Error>(
        self,
        mut next: impl FnMut() -> Result<Option<(K, T)>, E>,
    ) -> Result<(), E> {
        let Self(map) = self;
        while let Some((key, row)) = next()? {
            let position = map.len();
            match map.entry(key) {
                Entry::Vacant(entry) => drop(entry.try_insert(row).map_err(E::custom)?),
                Entry::Occupied(entry) => {
                    let first = entry.index();
                    return Err(E::custom(format_args!(
                        "corrupt saved SoaMap: entries {first} and {position} have the same key"
                    )));
                }
            }
        }
        Ok(())
    }
}

impl<'de, K, T, H, A> Visitor<'de> for Fill<'_, SoaMap<K, T, H, A>>
where
    K: Deserialize<'de> + Hash + Eq,
    T: Deserialize<'de> + Soa,
    H: BuildHasher,
    A: Allocator + Clone,
{
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map or a list of pairs")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut entries: M) -> Result<(), M::Error> {
        self.insert_all(|| entries.next_entry())
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut pairs: S) -> Result<(), S::Error> {
        self.insert_all(|| pairs.next_element())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "SoaSlots", deny_unknown_fields)]
struct SavedSlots<Generations, Vacant, Rows> {
    /// First, so that it stops a reader before that misreads the rest.
    #[serde(deserialize_with = "known_version")]
    version: u32,
    /// One a slot: odd if it names a row, 0 if it is retired.
    generations: Generations,
    /// The slots that new rows will take, first one first.
    vacant: Vacant,
    /// Each row, after the number of its slot.
    rows: Rows,
}

fn known_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let found = u32::deserialize(deserializer)?;
    let refuse = || Error::custom(format_args!("cannot read a SoaSlots of format version {found}"));
    Some(found).filter(|&found| found == VERSION).ok_or_else(refuse)
}

/// An iterator over the parts of a container of `T`, which is saved as a sequence.
struct Items<T, I>(PhantomData<T>, I);

impl<T, I: Iterator<Item: Serialize> + Clone> Serialize for Items<T, I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        T::save_rows(self.1.clone(), serializer)
    }
}

/// Saves the rows in order, their handles, and the handles that later rows will get.
impl<T: CloneFields + Serialize, A: Allocator + Clone> Serialize for SoaSlots<T, A> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let table = &self.dense.lookup;
        // A counted range, because binary formats need the length first.
        let vacant = (self.len() + table.retired..table.slots.len()).map({
            let mut next = table.first_vacant;
            move |_| {
                let number = next;
                next = table.slots[number as usize].link;
                number
            }
        });
        let of = PhantomData::<T>;
        if only_sums::<S>() {
            // With whole handles, it needs no pass over all the generations.
            let vacant = vacant.map(|number| (number, table.slots[number as usize].generation));
            let rows = Items(of, pairs(&self.dense.rows));
            return (table.retired, Items(of, vacant), rows).serialize(serializer);
        }
        let saved = SavedSlots {
            version: VERSION,
            generations: Items(of, table.slots.iter().map(|slot| slot.generation)),
            vacant: Items(of, vacant),
            rows: Items(of, pairs(&self.dense.rows).map(|(handle, row)| (handle.slot(), row))),
        };
        saved.serialize(serializer)
    }
}

/// Data that no `SoaSlots` could have saved is an error.
impl<'de, T, A> Deserialize<'de> for SoaSlots<T, A>
where
    T: Deserialize<'de> + Soa,
    A: Allocator + Clone + Default,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut slots = Self::default();
        DeserializeSeed::deserialize(&mut slots, deserializer).map(|()| slots)
    }
}

/// Loads into this container, which keeps its allocator and capacity, and takes the saved handles.
/// An error leaves it as it was.
impl<'de, T, A> DeserializeSeed<'de> for &mut SoaSlots<T, A>
where
    T: Deserialize<'de> + Soa,
    A: Allocator + Clone,
{
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let saved = LoadedSlots::<T>::deserialize(deserializer)?;
        let mut listed = List::try_with_capacity(saved.generations.len()).map_err(Error::custom)?;
        listed.resize(saved.generations.len(), false);
        if let Err((slot, why)) = saved.check(&mut listed) {
            return Err(Error::custom(format_args!("corrupt saved SoaSlots: slot {slot} {why}")));
        }
        let SavedSlots { generations, vacant, rows, .. } = saved;
        let dense = &mut self.dense;
        let more_rows = rows.len().saturating_sub(dense.rows.len());
        let more_slots = generations.len().saturating_sub(dense.lookup.slots.len());
        dense.rows.try_reserve_exact(more_rows).map_err(Error::custom)?;
        dense.lookup.slots.try_reserve_exact(more_slots).map_err(Error::custom)?;
        dense.clear();
        let table = &mut dense.lookup;
        table.slots.clear();
        table.slots.extend(generations.iter().map(|&generation| Slot { generation, link: NONE }));
        (table.first_vacant, table.retired) = (NONE, generations.len() - vacant.len() - rows.len());
        for &number in vacant.iter().rev() {
            let next = core::mem::replace(&mut dense.lookup.first_vacant, number);
            dense.lookup.slots[number as usize].link = next;
        }
        for (number, row) in rows {
            let handle = Handle::new(number, generations[number as usize]).expect("it was checked");
            dense.lookup.slots[number as usize].link = dense.push((), handle, row) as u32;
        }
        Ok(())
    }
}

/// Where a `Vec` would abort for lack of memory, a `List` gives an error.
type LoadedSlots<T> = SavedSlots<List<u32>, List<u32>, List<(u32, T)>>;

impl<T> LoadedSlots<T> {
    /// Each slot must be retired, or listed once and in the list that its generation calls for.
    fn check(&self, listed: &mut [bool]) -> Result<(), (usize, &'static str)> {
        if self.generations.len() > NONE as usize {
            return Err((NONE as usize, "is more than there can be"));
        }
        let vacant = self.vacant.iter().map(|&slot| (slot as usize, false));
        for (slot, has_row) in vacant.chain(self.rows.iter().map(|row| (row.0 as usize, true))) {
            let why = match self.generations.get(slot) {
                None => "does not exist",
                Some(&RETIRED) => "is retired, but is listed",
                Some(_) if core::mem::replace(&mut listed[slot], true) => "is listed twice",
                Some(generation) if (generation % 2 == 1) == has_row => continue,
                Some(_) if has_row => "has a row, but the generation of a vacant slot",
                Some(_) => "is listed as vacant, but has the generation of a row",
            };
            return Err((slot, why));
        }
        let lost =
            (0..listed.len()).find(|&slot| !listed[slot] && self.generations[slot] != RETIRED);
        lost.map_or(Ok(()), |slot| Err((slot, "has no row and is not listed as vacant")))
    }
}
