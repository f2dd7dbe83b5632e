//! The hash index of a map: linear probing over groups, with backward-shift deletion, so it has no
//! tombstones.
//!
//! A bucket is a hash whose low bits, which chose its home group, are replaced by a row number. It
//! lies beyond its home only while every group on the way is full. Each row keeps its hash, so
//! moving rows and growing never call the user's `Hash`.

use core::hash::{BuildHasher, Hash};

use allocator_api2::alloc::Allocator;
use foldhash::fast::RandomState;

use super::bucket_group::{EMPTY, Group, LANES, Mask, WHOLE};
use super::dense::Lookup;
use crate::collections::List;
use crate::memory::ReserveError;

/// At most half full, one group in twenty has no free bucket. It also means that the low bits of
/// `EMPTY` are no row's number.
const ROWS_PER_GROUP: usize = LANES / 2;
const MAX_ROWS: usize = 1 << 30;

/// The bits of a key's hash that the index keeps.
#[inline(always)]
pub(super) fn hash<S: BuildHasher>(hasher: &S, key: impl Hash) -> u32 {
    let hash = hasher.hash_one(key);
    if typeid::of::<S>() == typeid::of::<RandomState>() {
        return hash as u32;
    }
    // Another hasher may leave keys in a few groups, or in one long run of them.
    let spread = (hash ^ hash >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (spread >> 32) as u32
}

#[inline(always)]
fn row_bits(groups: usize) -> u32 {
    (groups * LANES).wrapping_sub(1) as u32
}

/// The rare end of a search, which gives `usize::MAX` for no row. It is not inlined and is not given
/// the map, so that the caller's loop can keep the map's fields in registers.
#[cold]
#[inline(never)]
fn find_by_probing<K>(
    groups: &[Group],
    hash: u32,
    keys: &[K],
    matches: impl Fn(&K) -> bool,
) -> usize {
    let (before_home, from_home) = groups.split_at(hash as usize & (groups.len() - 1));
    let row_bits = row_bits(groups.len());
    for group in from_home.iter().chain(before_home) {
        for lane in group.search(hash, [!row_bits; _]) {
            let row = (group.0[lane] & row_bits) as usize;
            if keys.get(row).is_some_and(&matches) {
                return row;
            }
        }
        if !group.is_full() {
            break;
        }
    }
    usize::MAX
}

pub(super) struct Buckets<A: Allocator> {
    /// None, or a power of two.
    groups: List<Group, A>,
    /// The bits of a bucket that are those of its hash, in the form that a search loads.
    tag_bits: Mask,
    /// The others, which hold its row number.
    row_bits: u32,
}

impl<A: Allocator> Buckets<A> {
    pub(super) const fn new_in(allocator: A) -> Self {
        Self { groups: List::new_in(allocator), tag_bits: WHOLE, row_bits: 0 }
    }

    /// The group that a hash, or a count of groups from the start, comes to.
    #[inline(always)]
    fn wrap(&self, at: usize) -> usize {
        at & self.groups.len().wrapping_sub(1)
    }

    #[inline(always)]
    fn bucket(&self, hash: u32, row: usize) -> u32 {
        hash & !self.row_bits | row as u32
    }

    /// The row that has this hash and a key that `matches`.
    #[inline(always)]
    pub(super) fn find<K>(
        &self,
        hash: u32,
        keys: &[K],
        matches: impl Fn(&K) -> bool,
    ) -> Option<usize> {
        let group = self.groups.get(self.wrap(hash as usize))?;
        match group.search(hash, self.tag_bits).next() {
            Some(lane) => {
                let row = (group.0[lane] & self.row_bits) as usize;
                if keys.get(row).is_some_and(&matches) {
                    return Some(row);
                }
            }
            None if !group.is_full() => return None,
            None => {}
        }
        // Repeating the check lets the compiler drop the caller's.
        Some(find_by_probing(&self.groups, hash, keys, matches)).filter(|&row| row < keys.len())
    }

    /// The first group and lane, from the home of `hash` on, that holds `bucket`.
    #[inline(always)]
    fn position(&self, hash: u32, bucket: u32) -> (usize, usize) {
        let mut at = self.wrap(hash as usize);
        loop {
            if let Some(lane) = self.groups[at].search(bucket, WHOLE).next() {
                return (at, lane);
            }
            at = self.wrap(at + 1);
        }
    }

    /// Adds a row, for which there must be room.
    #[inline(always)]
    pub(super) fn link(&mut self, hash: u32, row: usize) {
        let (at, lane) = self.position(hash, EMPTY);
        self.groups[at].0[lane] = self.bucket(hash, row);
    }

    fn link_all(&mut self, hashes: &[u32]) {
        hashes.iter().enumerate().for_each(|(row, &hash)| self.link(hash, row));
    }

    /// Group `hole` was full until now. Moves back into it a bucket that had to pass it, if any did.
    #[cold]
    fn refill(&mut self, mut hole: usize, hashes: &[u32]) {
        let mut at = self.wrap(hole + 1);
        while at != hole {
            let group = self.groups[at];
            let passed_hole = |&bucket: &u32| {
                let home = hashes[(bucket & self.row_bits) as usize] as usize;
                self.wrap(at.wrapping_sub(home)) >= self.wrap(at.wrapping_sub(hole))
            };
            if let Some(lane) =
                group.0.iter().take_while(|&&bucket| bucket != EMPTY).position(passed_hole)
            {
                self.groups[hole].0[LANES - 1] = group.0[lane];
                self.groups[at].remove(lane);
                hole = at;
            }
            if !group.is_full() {
                return;
            }
            at = self.wrap(at + 1);
        }
    }
}

impl<K, A: Allocator + Clone> Lookup<K> for Buckets<A> {
    type Note = u32;
    type Block = List<Group, A>;

    #[inline]
    fn capacity(&self) -> usize {
        self.groups.len() * ROWS_PER_GROUP
    }

    #[track_caller]
    fn block_for(&self, rows: usize) -> Result<Option<Self::Block>, ReserveError> {
        let count = match rows {
            0 => 0,
            1..=MAX_ROWS => rows.div_ceil(ROWS_PER_GROUP).next_power_of_two(),
            _ => return Err(ReserveError::too_long(self.groups.allocator(), rows, 0)),
        };
        if count == self.groups.len() {
            return Ok(None);
        }
        let mut groups = List::try_with_capacity_in(count, self.groups.allocator().clone())?;
        groups.resize(count, Group::VACANT);
        Ok(Some(groups))
    }

    fn move_into(&mut self, groups: Self::Block, hashes: &[u32]) {
        self.row_bits = row_bits(groups.len());
        self.tag_bits = [!self.row_bits; _];
        let _old = core::mem::replace(&mut self.groups, groups);
        self.link_all(hashes);
    }

    #[inline(always)]
    fn swap_remove(&mut self, row: usize, _: &K, hash: u32, _: &[K], hashes: &[u32]) {
        let (at, lane) = self.position(hash, self.bucket(hash, row));
        let was_full = self.groups[at].is_full();
        self.groups[at].remove(lane);
        if was_full {
            self.refill(at, hashes);
        }
        let last = hashes.len() - 1;
        if row != last {
            let (at, lane) = self.position(hashes[last], self.bucket(hashes[last], last));
            self.groups[at].0[lane] = self.bucket(hashes[last], row);
        }
    }

    fn reordered(&mut self, keys: &[K], hashes: &[u32]) {
        self.clear(keys, hashes);
        self.link_all(hashes);
    }

    fn clear(&mut self, _: &[K], hashes: &[u32]) {
        if hashes.len() > self.groups.len() / 8 {
            return self.groups.fill(Group::VACANT);
        }
        // A few rows in a large table: emptying from each home to the end of its run covers all.
        for &hash in hashes {
            let mut at = self.wrap(hash as usize);
            while core::mem::replace(&mut self.groups[at], Group::VACANT).is_full() {
                at = self.wrap(at + 1);
            }
        }
    }

    fn clear_without_rows(&mut self) {
        self.groups.fill(Group::VACANT);
    }

    #[track_caller]
    fn reserve_for_copy(
        &mut self,
        _: &Self,
        rows: usize,
        hashes: &[u32],
    ) -> Result<(), ReserveError> {
        if rows <= Lookup::<K>::capacity(self) {
            return Ok(());
        }
        Lookup::<K>::resize(self, rows, hashes)
    }

    fn copy_from(&mut self, source: &Self, hashes: &[u32]) {
        if self.groups.len() == source.groups.len() {
            self.groups.copy_from_slice(&source.groups);
        } else {
            self.groups.fill(Group::VACANT);
            self.link_all(hashes);
        }
    }
}
