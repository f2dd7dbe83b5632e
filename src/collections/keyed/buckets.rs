//! The hash index of a map: linear probing with backward-shift deletion, so it has no tombstones.
//!
//! A bucket is a hash whose low bits, which chose its home, are replaced by a row number. Each row
//! keeps its whole hash, so moving rows and growing never call the user's `Hash`.

use allocator_api2::alloc::Allocator;

use super::dense::Lookup;
use crate::collections::List;
use crate::memory::ReserveError;

/// Its low bits are no row's number, because there are more buckets than rows.
const EMPTY: u32 = u32::MAX;
const BUCKETS_PER_ROW: usize = 2;
const MIN_BUCKETS: usize = 8;
/// How many buckets a look-up tries without a branch.
const WINDOW: usize = 4;

/// The bits of a hasher's result that the index keeps. Multiplying spreads those of a weak hasher,
/// with which linear probing would make one long run.
#[inline(always)]
pub(super) fn shorten(hash: u64) -> u32 {
    (hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}

pub(super) struct Buckets<A: Allocator> {
    /// None, or a power of two.
    buckets: List<u32, A>,
}

impl<A: Allocator> Buckets<A> {
    pub(super) const fn new_in(allocator: A) -> Self {
        Self { buckets: List::new_in(allocator) }
    }

    #[inline(always)]
    fn mask(&self) -> u32 {
        self.buckets.len().wrapping_sub(1) as u32
    }

    /// The row that has this hash and a key that `matches`.
    #[inline(always)]
    pub(super) fn find<K>(
        &self,
        hash: u32,
        keys: &[K],
        matches: impl Fn(&K) -> bool,
    ) -> Option<usize> {
        let (home, tag) = ((hash & self.mask()) as usize, hash & !self.mask());
        if let Some(&[a, b, c, d]) = self.buckets.get(home..home.wrapping_add(WINDOW)) {
            // Only a bucket with this tag is left small enough to be a row number.
            let row = (a ^ tag).min(b ^ tag).min((c ^ tag).min(d ^ tag)) as usize;
            match keys.get(row) {
                Some(key) if matches(key) => return Some(row),
                None if a.max(b).max(c.max(d)) == EMPTY => return None,
                _ => {}
            }
        }
        self.find_by_probing(hash, keys, matches)
    }

    #[cold]
    fn find_by_probing<K>(
        &self,
        hash: u32,
        keys: &[K],
        matches: impl Fn(&K) -> bool,
    ) -> Option<usize> {
        let (mask, mut at) = (self.mask(), hash);
        loop {
            let bucket =
                *self.buckets.get((at & mask) as usize).filter(|&&found| found != EMPTY)?;
            let row = (bucket ^ (hash & !mask)) as usize;
            if keys.get(row).is_some_and(&matches) {
                return Some(row);
            }
            at = at.wrapping_add(1);
        }
    }

    /// The first position, from the home of `hash` on, that holds `bucket`.
    #[inline]
    fn position(&self, hash: u32, bucket: u32) -> usize {
        let mask = self.mask() as usize;
        let mut at = hash as usize & mask;
        while self.buckets[at] != bucket {
            at = (at + 1) & mask;
        }
        at
    }

    #[inline(always)]
    fn bucket(&self, hash: u32, row: usize) -> u32 {
        hash & !self.mask() | row as u32
    }

    /// Adds a row, for which there must be room.
    #[inline]
    pub(super) fn link(&mut self, hash: u32, row: usize) {
        let at = self.position(hash, EMPTY);
        self.buckets[at] = self.bucket(hash, row);
    }

    fn link_all(&mut self, hashes: &[u32]) {
        hashes.iter().enumerate().for_each(|(row, &hash)| self.link(hash, row));
    }

    /// Empties `hole`, and moves back into it whatever a search would no longer reach.
    #[inline]
    fn close(&mut self, mut hole: usize, hashes: &[u32]) {
        let mask = self.mask() as usize;
        let mut at = (hole + 1) & mask;
        while self.buckets[at] != EMPTY {
            let home = hashes[self.buckets[at] as usize & mask] as usize;
            if at.wrapping_sub(home) & mask >= at.wrapping_sub(hole) & mask {
                self.buckets[hole] = self.buckets[at];
                hole = at;
            }
            at = (at + 1) & mask;
        }
        self.buckets[hole] = EMPTY;
    }
}

impl<K, A: Allocator + Clone> Lookup<K> for Buckets<A> {
    type Note = u32;

    #[inline]
    fn capacity(&self) -> usize {
        self.buckets.len() / BUCKETS_PER_ROW
    }

    #[track_caller]
    fn resize(&mut self, rows: usize, hashes: &[u32]) -> Result<(), ReserveError> {
        let allocator = self.buckets.allocator();
        let count = (rows.checked_mul(BUCKETS_PER_ROW))
            .and_then(|least| u32::try_from(least).ok()?.checked_next_power_of_two());
        let count = match count {
            _ if rows == 0 => 0,
            Some(count) => MIN_BUCKETS.max(count as usize),
            None => return Err(ReserveError::too_long(allocator, rows, 0)),
        };
        if count != self.buckets.len() {
            let mut buckets = List::new_in(allocator.clone());
            buckets.try_reserve_exact(count)?;
            buckets.resize(count, EMPTY);
            self.buckets = buckets;
            self.link_all(hashes);
        }
        Ok(())
    }

    #[inline]
    fn swap_remove(&mut self, row: usize, _: &[K], hashes: &[u32]) {
        self.close(self.position(hashes[row], self.bucket(hashes[row], row)), hashes);
        let last = hashes.len() - 1;
        if row != last {
            let at = self.position(hashes[last], self.bucket(hashes[last], last));
            self.buckets[at] = self.bucket(hashes[last], row);
        }
    }

    fn reordered(&mut self, keys: &[K], hashes: &[u32]) {
        self.clear(keys, hashes);
        self.link_all(hashes);
    }

    fn clear(&mut self, _: &[K], hashes: &[u32]) {
        if hashes.len() > self.buckets.len() / 64 {
            return self.buckets.fill(EMPTY);
        }
        // A few rows in a large table: emptying from each home to the end of its run covers all.
        let mask = self.mask() as usize;
        for &hash in hashes {
            let mut at = hash as usize & mask;
            while core::mem::replace(&mut self.buckets[at], EMPTY) != EMPTY {
                at = (at + 1) & mask;
            }
        }
    }

    fn clear_without_rows(&mut self) {
        self.buckets.fill(EMPTY);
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
        if self.buckets.len() == source.buckets.len() {
            self.buckets.copy_from_slice(&source.buckets);
        } else {
            self.buckets.fill(EMPTY);
            self.link_all(hashes);
        }
    }
}
