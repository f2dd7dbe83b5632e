//! A record of each live block, oldest first. Records lie in the blocks' own slots, so keeping
//! them takes no heap call.
#![allow(unsafe_code)]

use core::iter;
use core::panic::Location;
use core::ptr::NonNull;

type Link = Option<NonNull<Record>>;

#[derive(Clone, Copy)]
pub(super) struct Record {
    older: Link,
    newer: Link,
    pub(super) site: &'static Location<'static>,
    pub(super) bytes: usize,
    #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "only `TempJob` reads ages"))]
    born: u64,
}

/// Every link here and in the records points to a record in the list.
pub(super) struct Records {
    oldest: Link,
    newest: Link,
    /// The oldest record that has not been reported as overdue. No newer one has been either.
    watched: Link,
    frame: u64,
}

impl Records {
    pub(super) const fn new() -> Self {
        Self { oldest: None, newest: None, watched: None, frame: 0 }
    }

    /// # Safety
    /// `place` must suit a record, and be left to this list until it is removed or moved.
    #[inline]
    pub(super) unsafe fn insert(
        &mut self,
        place: NonNull<Record>,
        site: &'static Location<'static>,
        bytes: usize,
    ) {
        let record = Record { older: self.newest, newer: None, site, bytes, born: self.frame };
        // SAFETY: the caller's contract.
        unsafe { place.write(record) };
        *self.link_after(record.older) = Some(place);
        self.newest = Some(place);
        if self.watched.is_none() {
            self.watched = Some(place);
        }
    }

    /// # Safety
    /// `place` must be a record in this list.
    #[inline]
    pub(super) unsafe fn remove(&mut self, place: NonNull<Record>) {
        // SAFETY: the caller's contract.
        let Record { older, newer, .. } = unsafe { place.read() };
        *self.link_after(older) = newer;
        *self.link_before(newer) = older;
        if self.watched == Some(place) {
            self.watched = newer;
        }
    }

    /// Follows a record whose block was resized. It keeps its site and its age.
    ///
    /// # Safety
    /// The record that was at `from` must have been copied to `to`, which is as for `insert`.
    pub(super) unsafe fn moved(
        &mut self,
        from: NonNull<Record>,
        to: NonNull<Record>,
        bytes: usize,
    ) {
        // SAFETY: the caller's contract.
        let record = unsafe { &mut *to.as_ptr() };
        record.bytes = bytes;
        let Record { older, newer, .. } = *record;
        *self.link_after(older) = Some(to);
        *self.link_before(newer) = Some(to);
        if self.watched == Some(from) {
            self.watched = Some(to);
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Record> {
        iter::successors(self.read(self.oldest), |record| self.read(record.newer))
    }

    fn read(&self, link: Link) -> Option<Record> {
        // SAFETY: links point to records in the list.
        link.map(|record| unsafe { record.read() })
    }

    #[inline]
    fn link_after(&mut self, older: Link) -> &mut Link {
        // SAFETY: links point to records in the list, which nothing else touches.
        older.map_or(&mut self.oldest, |record| unsafe { &mut (*record.as_ptr()).newer })
    }

    #[inline]
    fn link_before(&mut self, newer: Link) -> &mut Link {
        // SAFETY: links point to records in the list, which nothing else touches.
        newer.map_or(&mut self.newest, |record| unsafe { &mut (*record.as_ptr()).older })
    }
}

#[cfg(feature = "std")]
impl Records {
    pub(super) fn next_frame(&mut self) {
        self.frame += 1;
    }

    pub(super) fn is_watching(&self) -> bool {
        self.watched.is_some()
    }

    /// The next record older than `frames`, with its age. Each is given once.
    pub(super) fn pop_overdue(&mut self, frames: u64) -> Option<(Record, u64)> {
        let record = self.read(self.watched).filter(|record| self.frame - record.born > frames)?;
        self.watched = record.newer;
        Some((record, self.frame - record.born))
    }
}
