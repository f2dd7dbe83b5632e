//! Iterators over keys with their rows.

use core::iter::Zip;

use allocator_api2::alloc::{Allocator, Global};

use super::dense::{Row, into_pair};
use crate::collections::iterators::{debug_as_len, mapped_iterator};
use crate::collections::{Soa, soa_list};

/// The keys of a [`SoaMap`](super::SoaMap), or the handles of a [`SoaSlots`](super::SoaSlots), each
/// with a view of its row.
#[derive(Clone)]
#[must_use = "iterators are lazy"]
pub struct Pairs<Keys, Rows> {
    pub(super) inner: Zip<Keys, Rows>,
}

mapped_iterator!(
    [Keys: DoubleEndedIterator + ExactSizeIterator, Rows: DoubleEndedIterator + ExactSizeIterator]
    Pairs<Keys, Rows> => (Keys::Item, Rows::Item), core::convert::identity
);
debug_as_len!(
    [Keys: DoubleEndedIterator + ExactSizeIterator, Rows: DoubleEndedIterator + ExactSizeIterator]
    Pairs<Keys, Rows>
);

/// The keys or handles, and the rows, moved out of a container. `Note` is `u32` for a map.
#[must_use = "iterators are lazy"]
pub struct IntoPairs<K, T: Soa, A: Allocator = Global, Note = ()> {
    pub(super) inner: soa_list::IntoIter<Row<Note, K, T>, A>,
}

mapped_iterator!([K, T: Soa, A: Allocator, Note] IntoPairs<K, T, A, Note> => (K, T), into_pair);
debug_as_len!([K, T: Soa, A: Allocator, Note] IntoPairs<K, T, A, Note>);
