//! Both lists are saved as a plain sequence, as `Vec<T>` is.

use core::fmt;

use allocator_api2::alloc::Allocator;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::SoaList;
use crate::collections::{CloneFields, List, Soa};

/// The most that a length in the data, which may be corrupt, can make a list reserve.
const MAX_TRUSTED_BYTES: usize = 1 << 16;

/// Each row is cloned to be saved, so that `T`'s own `Serialize` and its attributes apply.
impl<T: CloneFields + Serialize, A: Allocator> Serialize for SoaList<T, A> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(T::clone_row))
    }
}

impl<T: Serialize, A: Allocator> Serialize for List<T, A> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}

/// Replaces a list's rows with a sequence.
struct Refill<'a, L>(&'a mut L);

macro_rules! deserialize {
    ($List:ident $(: $Bound:path)?) => {
        impl<'de, T, A> Deserialize<'de> for $List<T, A>
        where
            T: Deserialize<'de> $(+ $Bound)?,
            A: Allocator + Default,
        {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let mut list = Self::default();
                Self::deserialize_in_place(deserializer, &mut list).map(|()| list)
            }

            fn deserialize_in_place<D: Deserializer<'de>>(
                deserializer: D,
                list: &mut Self,
            ) -> Result<(), D::Error> {
                deserializer.deserialize_seq(Refill(list))
            }
        }

        impl<'de, T, A> Visitor<'de> for Refill<'_, $List<T, A>>
        where
            T: Deserialize<'de> $(+ $Bound)?,
            A: Allocator,
        {
            type Value = ();

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a sequence")
            }

            fn visit_seq<S: SeqAccess<'de>>(self, mut rows: S) -> Result<(), S::Error> {
                let trusted = rows.size_hint().unwrap_or(0).min(MAX_TRUSTED_BYTES / size_of::<T>().max(1));
                self.0.clear();
                self.0.try_reserve(trusted).map_err(Error::custom)?;
                while let Some(row) = rows.next_element()? {
                    self.0.try_push(row).map_err(Error::custom)?;
                }
                Ok(())
            }
        }
    };
}

deserialize!(SoaList: Soa);
deserialize!(List);
