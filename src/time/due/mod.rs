//! The batch of a frame's due deadlines.

mod find;
mod order;

use core::time::Duration;
use core::{fmt, mem, ptr};

use self::find::Finder;
use self::order::{Run, first_index, indices, is_single, same_time, sorted_runs};
use super::{Deadline, nanos};
use crate::collections::List;
use crate::memory::{ReserveError, or_raise, prefetch};

/// A row that is further behind than this in one scan does the rest in the next.
const MAX_BURST: u32 = 1024;
const MOST_HINTS: usize = 8;
/// How many turns before its own a due row or an event is prefetched.
const AHEAD: usize = 24;

/// Gathers a frame's due [`Deadline`]s as events of your own type, and gives them back in order.
///
/// It is working memory, which is empty again after each [`drain`](Self::drain), so there is
/// nothing in it to save. Keep one from frame to frame, and it makes no heap call within its
/// capacity.
///
/// ```
/// use hitchless::time::{Deadline, Due};
/// use std::time::Duration;
///
/// let ms = Duration::from_millis;
/// let (names, periods) = (["tick", "boom"], [ms(100), Duration::MAX]);
/// let mut deadlines = [Deadline::at(ms(100)), Deadline::at(ms(150))];
///
/// let mut due = Due::with_capacity(100);
/// due.scan(&mut deadlines, ms(250), |row, deadline| (names[row], deadline + periods[row]));
/// assert_eq!(due.drain(), ["tick", "boom", "tick"]);
/// assert_eq!(deadlines, [Deadline::at(ms(300)), Deadline::NEVER]);
/// ```
pub struct Due<E> {
    /// In the order added.
    events: List<E>,
    /// When each event was due, in nanoseconds.
    times: List<u64>,
    runs: List<Run>,
    /// The indices of events with one time.
    tied: List<u32>,
    drained: List<E>,
    hints: Hints,
}

/// The columns to prefetch from, each as its address and the size of a cell.
#[derive(Clone, Copy, Default)]
struct Hints {
    columns: [(usize, usize); MOST_HINTS],
    len: usize,
}

impl Hints {
    #[inline]
    fn prefetch(&self, row: usize) {
        for &(start, size) in &self.columns[..self.len] {
            prefetch(ptr::without_provenance::<u8>(start.wrapping_add(row.wrapping_mul(size))));
        }
    }
}

impl<E: Copy> Due<E> {
    /// An empty batch, which has not allocated.
    pub fn new() -> Self {
        Self::with_capacity(0)
    }

    /// An empty batch with room for `capacity` events, whose pages are touched.
    ///
    /// # Panics
    /// If the memory cannot be had. So does every method that must grow the batch.
    #[track_caller]
    pub fn with_capacity(capacity: usize) -> Self {
        or_raise(Self::try_with_capacity(capacity))
    }

    /// [`with_capacity`](Self::with_capacity) that does not panic.
    ///
    /// # Errors
    /// If the memory cannot be had.
    #[track_caller]
    pub fn try_with_capacity(capacity: usize) -> Result<Self, ReserveError> {
        Ok(Self {
            events: List::try_with_capacity(capacity)?,
            times: List::try_with_capacity(capacity)?,
            runs: List::try_with_capacity(capacity.saturating_mul(2))?,
            tied: List::try_with_capacity(capacity)?,
            drained: List::try_with_capacity(capacity)?,
            hints: Hints::default(),
        })
    }

    /// Tells the next [`scan`](Self::scan) that its closure uses this column, so that it asks
    /// memory for each due row's cell ahead of time. That changes nothing but the speed. Up to
    /// eight columns count.
    #[inline]
    pub fn prefetch<F>(&mut self, column: &[F]) -> &mut Self {
        if let Some(hint) = self.hints.columns.get_mut(self.hints.len) {
            *hint = (column.as_ptr().addr(), size_of::<F>());
            self.hints.len += 1;
        }
        self
    }

    /// Calls `fire` with the row number and the deadline of each of `deadlines` that is due at
    /// `now`, in the order of the rows. It returns an event to add, and that row's next deadline.
    ///
    /// A row whose next deadline is later but due as well fires again, up to 1,024 times in one
    /// scan. Whatever is still due after that fires in the next scan. If `fire` panics, that row
    /// keeps its deadline and the batch keeps the events so far.
    #[inline]
    #[track_caller]
    pub fn scan(
        &mut self,
        deadlines: &mut [Deadline],
        now: Duration,
        mut fire: impl FnMut(usize, Deadline) -> (E, Deadline),
    ) {
        let (limit, hints) = (Deadline::last_due_at(now), mem::take(&mut self.hints));
        let mut finder = Finder::new(limit);
        while let rows @ [_, ..] = finder.next(deadlines) {
            rows.iter().take(AHEAD).for_each(|&row| hints.prefetch(row));
            for (turn, &row) in rows.iter().enumerate() {
                if let Some(&ahead) = rows.get(turn + AHEAD) {
                    hints.prefetch(ahead);
                }
                let deadline = &mut deadlines[row];
                for _ in 0..MAX_BURST {
                    let fired = *deadline;
                    let (event, next) = fire(row, fired);
                    self.add(fired.nanos(), event);
                    *deadline = next;
                    if !next.is_by(limit) || next.is_by(fired) {
                        break;
                    }
                }
            }
        }
    }

    /// Adds an event that was due at `time` and is in no column, such as a firing of a
    /// [`TimerQueue`](super::TimerQueue).
    #[inline]
    #[track_caller]
    pub fn push(&mut self, time: Duration, event: E) {
        self.add(nanos::from_duration(time), event);
    }

    #[inline]
    #[track_caller]
    fn add(&mut self, time: u64, event: E) {
        self.events.push(event);
        self.times.push(time);
    }

    /// Empties the batch, and gives its events by deadline and then in the order added.
    #[track_caller]
    pub fn drain(&mut self) -> &[E] {
        if !self.times.is_sorted() {
            return self.drain_with_ties_by(|_| 0);
        }
        // On fixed steps, all are often due at once.
        self.drained.clone_from(&self.events);
        self.events.clear();
        self.times.clear();
        &self.drained
    }

    /// As [`drain`](Self::drain), but events with equal deadlines go by `key`, and only then in
    /// the order added. With a key such as a unit's id, the order of the rows does not matter.
    ///
    /// ```
    /// use hitchless::time::Due;
    /// use std::time::Duration;
    ///
    /// let mut due = Due::new();
    /// for (second, id) in [(2, 1), (1, 9), (1, 4)] {
    ///     due.push(Duration::from_secs(second), id);
    /// }
    /// assert_eq!(due.drain_with_ties_by(|&id| id), [4, 9, 1]);
    /// ```
    #[track_caller]
    pub fn drain_with_ties_by<K: Ord>(&mut self, mut key: impl FnMut(&E) -> K) -> &[E] {
        let (events, times) = (&self.events[..], &self.times[..]);
        let runs = sorted_runs(times, &mut self.runs);
        self.drained.clear();
        let mut upcoming = runs[AHEAD.min(runs.len())..].iter();
        for tied in runs.chunk_by(|&a, &b| same_time(a, b)) {
            for &run in upcoming.by_ref().take(tied.len()) {
                prefetch(events.as_ptr().wrapping_add(first_index(run)));
            }
            if tied.len() == 1 && is_single(tied[0]) {
                self.drained.push(events[first_index(tied[0])]);
                continue;
            }
            self.tied.clear();
            tied.iter().for_each(|&run| self.tied.extend(indices(run, times)));
            self.tied.sort_unstable_by_key(|&index| (key(&events[index as usize]), index));
            self.drained.extend(self.tied.iter().map(|&index| events[index as usize]));
        }
        self.events.clear();
        self.times.clear();
        &self.drained
    }
}

impl<E: Copy> Default for Due<E> {
    fn default() -> Self {
        Self::new()
    }
}

/// A copy has the same events and the same capacity.
impl<E: Copy> Clone for Due<E> {
    #[track_caller]
    fn clone(&self) -> Self {
        let mut copy = Self::with_capacity(self.events.capacity());
        copy.clone_from(self);
        copy
    }

    #[track_caller]
    fn clone_from(&mut self, source: &Self) {
        if source.events.len() > self.events.capacity() {
            *self = Self::with_capacity(source.events.capacity());
        }
        self.events.clone_from(&source.events);
        self.times.clone_from(&source.times);
    }
}

impl<E: fmt::Debug> fmt::Debug for Due<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let times = self.times.iter().map(|&time| nanos::to_duration(time));
        f.debug_map().entries(times.zip(&self.events)).finish()
    }
}
