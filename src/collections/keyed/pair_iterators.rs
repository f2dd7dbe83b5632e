//! Iterators over keys or handles with their rows, written once for both containers.

/// `Iter`, `IterMut` and `IntoIter`. `$Keys` iterates over the key column, and yields a `$Key`.
/// `$setup` is code for the examples, which makes `units` with one row.
macro_rules! pair_iterators {
    ($what:literal, $setup:literal, [$($K:ident)?], $Owned:ty, $Key:ty, $Keys:ty, $Note:ty) => {
        use core::iter::Zip;

        use allocator_api2::alloc::{Allocator, Global};

        use super::dense::{Row, into_pair};
        use crate::collections::iterators::{debug_as_len, mapped_iterator};
        use crate::collections::{Mut, Ref, Soa, soa_list};

        #[doc = concat!("Iterates over each ", $what, " with its row.")]
        ///
        /// ```
        /// # #[derive(hitchless::Soa)] struct Unit { hp: i32 }
        #[doc = $setup]
        /// assert_eq!(units.iter().map(|(_, unit)| *unit.hp).sum::<i32>(), 5);
        /// ```
        #[must_use = "iterators are lazy"]
        pub struct Iter<'a, $($K,)? T: Soa> {
            pub(super) inner: Zip<$Keys, soa_list::Iter<'a, T>>,
        }

        impl<$($K,)? T: Soa> Clone for Iter<'_, $($K,)? T> {
            fn clone(&self) -> Self {
                Self { inner: self.inner.clone() }
            }
        }

        #[doc = concat!("Iterates over each ", $what, " with its mutable row.")]
        ///
        /// ```
        /// # #[derive(hitchless::Soa)] struct Unit { hp: i32 }
        #[doc = $setup]
        /// units.iter_mut().for_each(|(_, unit)| *unit.hp += 1);
        /// assert_eq!(units.columns().hp, [6]);
        /// ```
        #[must_use = "iterators are lazy"]
        pub struct IterMut<'a, $($K,)? T: Soa> {
            pub(super) inner: Zip<$Keys, soa_list::IterMut<'a, T>>,
        }

        #[doc = concat!("Moves each ", $what, " and its row out.")]
        ///
        /// ```
        /// # #[derive(hitchless::Soa)] struct Unit { hp: i32 }
        #[doc = $setup]
        /// let (_, unit) = units.into_iter().next().unwrap();
        /// assert_eq!(unit.hp, 5);
        /// ```
        #[must_use = "iterators are lazy"]
        pub struct IntoIter<$($K,)? T: Soa, A: Allocator = Global> {
            pub(super) inner: soa_list::IntoIter<Row<$Note, $Owned, T>, A>,
        }

        mapped_iterator!(['a, $($K,)? T: Soa] Iter<'a, $($K,)? T> => ($Key, Ref<'a, T>), core::convert::identity);
        mapped_iterator!(['a, $($K,)? T: Soa] IterMut<'a, $($K,)? T> => ($Key, Mut<'a, T>), core::convert::identity);
        mapped_iterator!([$($K,)? T: Soa, A: Allocator] IntoIter<$($K,)? T, A> => ($Owned, T), into_pair);
        debug_as_len!([$($K,)? T: Soa] Iter<'_, $($K,)? T>);
        debug_as_len!([$($K,)? T: Soa] IterMut<'_, $($K,)? T>);
        debug_as_len!([$($K,)? T: Soa, A: Allocator] IntoIter<$($K,)? T, A>);
    };
}

pub(super) use pair_iterators;
