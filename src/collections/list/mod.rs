//! [`List`], and its iterators. Each operation is that of a `SoaList` with one column.

mod iter;
mod single_column;
mod traits;

use core::cmp::Ordering;
use core::ops::RangeBounds;

use allocator_api2::alloc::{Allocator, Global};
pub use iter::{Cursor, Drain, IntoIter};
pub use single_column::List;
use single_column::One;

use super::bounds::check_range;
use super::store::Growth;
use super::{InsertError, merge_sort};
use crate::memory::{ReserveError, or_raise};
use crate::simd::{self, RadixKey};

impl<T> List<T> {
    /// An empty list, which has not allocated.
    #[inline]
    pub const fn new() -> Self {
        Self::new_in(Global)
    }

    /// An empty list with room for `capacity` items, whose pages are touched.
    ///
    /// ```
    /// let mut hits = hitchless::List::with_capacity(100);
    /// hits.extend(0..100); // No heap call.
    /// assert_eq!(hits.capacity(), 100);
    /// ```
    ///
    /// # Panics
    /// If the memory cannot be had. So does every method that grows a list and has a `try_` twin.
    #[track_caller]
    pub fn with_capacity(capacity: usize) -> Self {
        Self::with_capacity_in(capacity, Global)
    }

    /// [`with_capacity`](Self::with_capacity) that does not panic.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[track_caller]
    pub fn try_with_capacity(capacity: usize) -> Result<Self, ReserveError> {
        Self::try_with_capacity_in(capacity, Global)
    }
}

impl<T, A: Allocator> List<T, A> {
    /// [`with_capacity`](List::with_capacity) in `allocator`.
    ///
    /// ```
    /// use hitchless::{List, Temp};
    ///
    /// let temp = Temp::with_capacity(4096);
    /// let mut in_range = List::with_capacity_in(64, &temp);
    /// in_range.push(17_u32);
    /// assert_eq!(temp.stats().grown, 0);
    /// ```
    #[track_caller]
    pub fn with_capacity_in(capacity: usize, allocator: A) -> Self {
        or_raise(Self::try_with_capacity_in(capacity, allocator))
    }

    /// [`with_capacity_in`](Self::with_capacity_in) that does not panic.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[track_caller]
    pub fn try_with_capacity_in(capacity: usize, allocator: A) -> Result<Self, ReserveError> {
        Self::reserved_in(capacity, Growth::Exact, allocator)
    }

    /// An empty list with room for exactly `capacity` items, whose pages are touched unless that is lazy.
    #[track_caller]
    pub(super) fn reserved_in(
        capacity: usize,
        growth: Growth,
        allocator: A,
    ) -> Result<Self, ReserveError> {
        let mut items = Self::new_in(allocator);
        items.rows_mut().reserve_by(capacity, growth).map(|()| items)
    }

    /// The number of items.
    #[inline]
    pub const fn len(&self) -> usize {
        self.rows().len()
    }

    /// Whether there are no items.
    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.rows().is_empty()
    }

    /// How many items the list can hold without allocating.
    #[inline]
    pub const fn capacity(&self) -> usize {
        self.rows().capacity()
    }

    /// The list's allocator.
    #[inline]
    pub const fn allocator(&self) -> &A {
        self.rows().allocator()
    }

    /// Makes room for at least `additional` more items, and touches their pages.
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        self.rows_mut().reserve(additional);
    }

    /// [`reserve`](Self::reserve) without rounding the capacity up.
    #[track_caller]
    pub fn reserve_exact(&mut self, additional: usize) {
        self.rows_mut().reserve_exact(additional);
    }

    /// [`reserve`](Self::reserve) that does not panic.
    ///
    /// # Errors
    /// If the memory cannot be had. The list is unchanged.
    #[track_caller]
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), ReserveError> {
        self.rows_mut().try_reserve(additional)
    }

    /// [`reserve_exact`](Self::reserve_exact) that does not panic.
    ///
    /// # Errors
    /// If the memory cannot be had. The list is unchanged.
    #[track_caller]
    pub fn try_reserve_exact(&mut self, additional: usize) -> Result<(), ReserveError> {
        self.rows_mut().try_reserve_exact(additional)
    }

    /// Makes room for exactly `additional` more items, and does not touch their pages.
    ///
    /// Pushing into that room moves no item and makes no heap call, and takes memory from the system a
    /// page at a time. So a generous ceiling costs only address space. Windows also counts it against
    /// its commit limit, and wasm grows its linear memory by all of it.
    #[track_caller]
    pub fn reserve_lazily(&mut self, additional: usize) {
        or_raise(self.try_reserve_lazily(additional));
    }

    /// [`reserve_lazily`](Self::reserve_lazily) that does not panic.
    ///
    /// # Errors
    /// If the memory cannot be had. The list is unchanged.
    #[track_caller]
    pub fn try_reserve_lazily(&mut self, additional: usize) -> Result<(), ReserveError> {
        self.rows_mut().try_reserve_lazily(additional)
    }

    /// Adds 16 bytes of sort scratch for each item of capacity, now and whenever the list grows.
    ///
    /// Sorts work without it, and never allocate. With it, long lists sort faster, and
    /// [`radix_sort_by_key`](Self::radix_sort_by_key) takes O(len).
    #[track_caller]
    pub fn reserve_sort_scratch(&mut self) {
        self.rows_mut().reserve_sort_scratch();
    }

    /// [`reserve_sort_scratch`](Self::reserve_sort_scratch) that does not panic.
    ///
    /// # Errors
    /// If the memory cannot be had. The list is unchanged.
    #[track_caller]
    pub fn try_reserve_sort_scratch(&mut self) -> Result<(), ReserveError> {
        self.rows_mut().try_reserve_sort_scratch()
    }

    /// Lowers the capacity to the length.
    #[track_caller]
    pub fn shrink_to_fit(&mut self) {
        self.rows_mut().shrink_to_fit();
    }

    /// Lowers the capacity to `capacity`, or to the length if that is more.
    #[track_caller]
    pub fn shrink_to(&mut self, capacity: usize) {
        self.rows_mut().shrink_to(capacity);
    }

    /// Adds an item at the end.
    ///
    /// ```
    /// let mut path = hitchless::List::new();
    /// path.push((0, 0));
    /// path.push((0, 1));
    /// assert_eq!(path[1], (0, 1));
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn push(&mut self, item: T) {
        self.rows_mut().push(One(item));
    }

    /// [`push`](Self::push) that does not panic.
    ///
    /// ```
    /// use hitchless::{List, Temp};
    ///
    /// let temp = Temp::new().with_limit(1024);
    /// let mut hits = List::with_capacity_in(200, &temp);
    /// hits.extend(0..200_u32);
    /// assert_eq!(hits.try_push(7).unwrap_err().value, 7);
    /// ```
    ///
    /// # Errors
    /// Gives `item` back if the list is full and cannot grow.
    #[inline]
    #[track_caller]
    pub fn try_push(&mut self, item: T) -> Result<(), InsertError<T>> {
        self.rows_mut().try_push(One(item)).map_err(|refused| refused.map(|one| one.0))
    }

    /// Removes the last item, if there is one.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        self.rows_mut().pop().map(|one| one.0)
    }

    /// Removes the last item if `wanted` holds for it.
    pub fn pop_if(&mut self, wanted: impl FnOnce(&mut T) -> bool) -> Option<T> {
        self.rows_mut().pop_if(|one| wanted(one.0)).map(|one| one.0)
    }

    /// Inserts an item at `index`, moving the shorter side.
    ///
    /// # Panics
    /// If `index > len`.
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, index: usize, item: T) {
        self.rows_mut().insert(index, One(item));
    }

    /// [`insert`](Self::insert) that does not panic for lack of memory.
    ///
    /// # Errors
    /// Gives `item` back if the list is full and cannot grow.
    ///
    /// # Panics
    /// If `index > len`.
    #[inline]
    #[track_caller]
    pub fn try_insert(&mut self, index: usize, item: T) -> Result<(), InsertError<T>> {
        self.rows_mut().try_insert(index, One(item)).map_err(|refused| refused.map(|one| one.0))
    }

    /// Inserts `items` at `index`, in order. If their number is known, the list moves only once.
    ///
    /// # Panics
    /// If `index > len`.
    #[track_caller]
    pub fn insert_many(&mut self, index: usize, items: impl IntoIterator<Item = T>) {
        self.rows_mut().insert_many(index, items.into_iter().map(One));
    }

    /// Removes item `index`, moving the shorter side.
    ///
    /// ```
    /// let mut orders = hitchless::List::from(["move", "attack", "hold"]);
    /// assert_eq!(orders.remove(0), "move"); // O(1), so a list can be a queue.
    /// assert_eq!(orders, ["attack", "hold"]);
    /// ```
    ///
    /// # Panics
    /// If `index` is out of bounds.
    #[inline]
    #[track_caller]
    pub fn remove(&mut self, index: usize) -> T {
        self.rows_mut().remove(index).0
    }

    /// Removes item `index` in O(1), by moving the last item into its place.
    ///
    /// ```
    /// let mut ids = hitchless::List::from([10, 20, 30, 40]);
    /// assert_eq!(ids.swap_remove(1), 20);
    /// assert_eq!(ids, [10, 40, 30]);
    /// ```
    ///
    /// # Panics
    /// If `index` is out of bounds.
    #[inline]
    #[track_caller]
    pub fn swap_remove(&mut self, index: usize) -> T {
        self.rows_mut().swap_remove(index).0
    }

    /// Removes the first item that equals `value`, and keeps the others in order.
    pub fn remove_item(&mut self, value: &T) -> Option<T>
    where
        T: PartialEq,
    {
        self.index_of(value).map(|index| self.remove(index))
    }

    /// Removes the items in `range`, moving the shorter side.
    ///
    /// # Panics
    /// If the range is reversed or out of bounds.
    #[track_caller]
    pub fn remove_range(&mut self, range: impl RangeBounds<usize>) {
        self.rows_mut().remove_range(range);
    }

    /// Removes the items at `indices` in one pass, and keeps the others in order.
    ///
    /// # Panics
    /// Before removing any, unless the indices are strictly ascending and in bounds.
    #[track_caller]
    pub fn remove_indices(&mut self, indices: &[usize]) {
        self.rows_mut().remove_indices(indices);
    }

    /// Drops all items after the first `len`.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.rows_mut().truncate(len);
    }

    /// Drops all items, and keeps the capacity.
    #[inline]
    pub fn clear(&mut self) {
        self.rows_mut().clear();
    }

    /// Moves all items of `other` to the end of this list.
    #[track_caller]
    pub fn append<B: Allocator>(&mut self, other: &mut List<T, B>) {
        self.rows_mut().append(other.rows_mut());
    }

    /// [`append`](Self::append) that does not panic.
    ///
    /// # Errors
    /// If the memory cannot be had. Both lists are unchanged.
    #[track_caller]
    pub fn try_append<B: Allocator>(&mut self, other: &mut List<T, B>) -> Result<(), ReserveError> {
        self.rows_mut().try_append(other.rows_mut())
    }

    /// Moves the items from `at` on to a new list.
    ///
    /// # Panics
    /// If `at > len`.
    #[track_caller]
    #[must_use]
    pub fn split_off(&mut self, at: usize) -> Self
    where
        A: Clone,
    {
        let mut tail = Self::new_in(self.allocator().clone());
        or_raise(tail.rows_mut().take_tail(self.rows_mut(), at));
        tail
    }

    /// Truncates the list to `len`, or fills it to `len` with the results of `make`.
    #[track_caller]
    pub fn resize_with(&mut self, len: usize, mut make: impl FnMut() -> T) {
        self.rows_mut().resize_with(len, || One(make()));
    }

    /// Truncates the list to `len`, or fills it to `len` with clones of `item`.
    #[track_caller]
    pub fn resize(&mut self, len: usize, item: T)
    where
        T: Clone,
    {
        self.rows_mut().resize(len, One(item));
    }

    /// Pushes a clone of each of `items`.
    #[inline]
    #[track_caller]
    pub fn extend_from_slice(&mut self, items: &[T])
    where
        T: Clone,
    {
        or_raise(self.try_extend_from_slice(items));
    }

    /// [`extend_from_slice`](Self::extend_from_slice) that does not panic.
    ///
    /// # Errors
    /// If the memory cannot be had. The list is unchanged.
    #[inline]
    #[track_caller]
    pub fn try_extend_from_slice(&mut self, items: &[T]) -> Result<(), ReserveError>
    where
        T: Clone,
    {
        self.rows_mut().make_room(items.len())?;
        self.push_clones(items);
        Ok(())
    }

    /// Pushes a clone of each item in `range`.
    ///
    /// # Panics
    /// If the range is reversed or out of bounds.
    #[track_caller]
    pub fn extend_from_within(&mut self, range: impl RangeBounds<usize>)
    where
        T: Clone,
    {
        let range = check_range(range, self.len());
        or_raise(self.rows_mut().make_room(range.len()));
        range.for_each(|index| self.push(self[index].clone()));
    }

    /// Replaces the items in `range` with `items`. Use [`drain`](Self::drain) to keep the old ones.
    ///
    /// # Panics
    /// If the range is reversed or out of bounds.
    #[track_caller]
    pub fn replace_range(
        &mut self,
        range: impl RangeBounds<usize>,
        items: impl IntoIterator<Item = T>,
    ) {
        self.rows_mut().replace_range(range, items.into_iter().map(One));
    }

    /// Removes the items in `range` that `wanted` holds for, as the result is iterated.
    ///
    /// # Panics
    /// If the range is reversed or out of bounds.
    #[track_caller]
    pub fn extract_if(
        &mut self,
        range: impl RangeBounds<usize>,
        mut wanted: impl FnMut(&mut T) -> bool,
    ) -> impl Iterator<Item = T> {
        self.rows_mut().extract_if(range, move |one| wanted(one.0)).map(|one| one.0)
    }

    /// Keeps only the items that `keep` holds for, in order.
    ///
    /// ```
    /// let mut health = hitchless::List::from([0, 5, 7, 9]);
    /// health.retain(|hp| *hp > 0);
    /// assert_eq!(health, [5, 7, 9]);
    /// ```
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.rows_mut().retain(move |one| keep(one.0));
    }

    /// [`retain`](Self::retain) that may change the items.
    #[inline]
    pub fn retain_mut(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        self.rows_mut().retain_mut(move |one| keep(one.0));
    }

    /// Keeps only the items that `keep` holds for, filling each hole with the last item.
    ///
    /// ```
    /// let mut health = hitchless::List::from([0, 5, 7, 9]);
    /// health.retain_unordered(|hp| *hp > 0);
    /// assert_eq!(health, [9, 5, 7]);
    /// ```
    #[inline]
    pub fn retain_unordered(&mut self, mut keep: impl FnMut(&mut T) -> bool) {
        self.rows_mut().retain_unordered(move |one| keep(one.0));
    }

    /// Removes each item for which `same(item, previous)` holds, `previous` being the last one kept.
    pub fn dedup_by(&mut self, mut same: impl FnMut(&mut T, &mut T) -> bool) {
        self.rows_mut().dedup_by(|item, previous| same(item.0, previous.0));
    }

    /// Keeps the first of each run of items with equal keys.
    pub fn dedup_by_key<K: PartialEq>(&mut self, mut key: impl FnMut(&mut T) -> K) {
        self.rows_mut().dedup_by_key(|one| key(one.0));
    }

    /// Keeps the first of each run of equal items.
    pub fn dedup(&mut self)
    where
        T: PartialEq,
    {
        self.dedup_by(|item, previous| item == previous);
    }

    /// Calls `work` once an item, as [`SoaList::for_each_mut`](super::SoaList::for_each_mut) does.
    #[inline]
    pub fn for_each_mut(&mut self, mut work: impl FnMut(&mut T)) {
        self.rows_mut().for_each_mut(
            #[inline(always)]
            move |one| work(one.0),
        );
    }

    /// The index of the first item that equals `value`, by a [vectorised search](simd::index_of).
    #[inline]
    pub fn index_of(&self, value: &T) -> Option<usize>
    where
        T: PartialEq,
    {
        simd::index_of(self, value)
    }

    /// The index of the last item that equals `value`, by a [vectorised search](simd::index_of).
    #[inline]
    pub fn last_index_of(&self, value: &T) -> Option<usize>
    where
        T: PartialEq,
    {
        simd::last_index_of(self, value)
    }

    /// Whether an item equals `value`, by a [vectorised search](simd::index_of).
    #[inline]
    pub fn contains(&self, value: &T) -> bool
    where
        T: PartialEq,
    {
        simd::contains(self, value)
    }

    /// Sorts the items, stably. Unlike the slice's sorts, none of these allocates.
    pub fn sort(&mut self)
    where
        T: Ord,
    {
        self.sort_by(T::cmp);
    }

    /// Sorts the items by `compare`, stably.
    pub fn sort_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let (items, spare) = self.split_spare();
        merge_sort::sort(items, spare, |a, b| compare(a, b).is_lt());
    }

    /// Sorts the items by `key`, stably.
    ///
    /// ```
    /// let mut laps = hitchless::List::from([("ada", 62), ("bo", 58), ("cy", 62)]);
    /// laps.sort_by_key(|&(_, seconds)| seconds);
    /// assert_eq!(laps, [("bo", 58), ("ada", 62), ("cy", 62)]);
    /// ```
    pub fn sort_by_key<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.sort_by(|a, b| key(a).cmp(&key(b)));
    }

    /// Sorts the items by an integer or float `key`, stably, with floats ordered as by `total_cmp`.
    ///
    /// It takes O(len) after [`reserve_sort_scratch`](Self::reserve_sort_scratch), and is a merge sort
    /// without.
    ///
    /// # Panics
    /// If there is scratch and more than `u32::MAX` items.
    #[track_caller]
    pub fn radix_sort_by_key<K: RadixKey>(&mut self, mut key: impl FnMut(&T) -> K) {
        if self.rows_mut().has_scratch() {
            self.rows_mut().radix_sort_by_key(|one| key(one.0));
        } else {
            self.sort_by_key(|item| key(item).ordered_bits());
        }
    }
}
