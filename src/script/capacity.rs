//! Reserving room for scripts, and copying them into the room of others.

use super::roll::Ticket;
use super::scripts::{Entry, Scripts};
use crate::memory::ReserveError;

impl<S> Scripts<S> {
    /// No scripts, and room for `capacity`; see [`reserve`](Self::reserve).
    ///
    /// # Panics
    /// If `capacity` is above 2³⁰, or there is no memory for it.
    #[track_caller]
    pub fn with_capacity(capacity: usize) -> Self {
        let mut scripts = Self::new();
        scripts.reserve(capacity);
        scripts
    }

    /// As [`with_capacity`](Self::with_capacity), but returns its failure.
    ///
    /// # Errors
    /// If `capacity` is above 2³⁰, or there is no memory for it.
    pub fn try_with_capacity(capacity: usize) -> Result<Self, ReserveError> {
        let mut scripts = Self::new();
        scripts.try_reserve(capacity)?;
        Ok(scripts)
    }

    /// How many scripts it can hold at once, whatever they wait for, with no heap call.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.room.min(self.queue.capacity())
    }

    /// Makes room for `additional` more scripts, and touches its pages so that no frame has to.
    ///
    /// # Panics
    /// If that makes more than 2³⁰ scripts, or there is no memory for them.
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        if let Err(error) = self.try_reserve(additional) {
            panic!("cannot add {additional} scripts to {}: {error}", self.len());
        }
    }

    /// As [`reserve`](Self::reserve), but returns its failure.
    ///
    /// # Errors
    /// If that makes more than 2³⁰ scripts, or there is no memory for them. No script changes.
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), ReserveError> {
        self.queue.try_reserve(additional)?;
        self.fit_rolls_to_queue()
    }

    fn fit_rolls_to_queue(&mut self) -> Result<(), ReserveError> {
        let room = self.queue.capacity();
        if room > self.room {
            // These two also hold tickets of ended scripts. Half their room is for those.
            self.roster.make_room(2 * room + 8)?;
            self.joining.make_room(2 * room)?;
            self.awake.make_room(room)?;
            self.room = room;
        }
        Ok(())
    }
}

/// A copy has the same clock, ids and order, and hands out the same ids from then on.
///
/// A copy that is made inside a script lacks that one script, which is between two waits, and
/// logs a warning.
impl<S: Clone> Clone for Scripts<S> {
    /// The copy has the same capacity too.
    fn clone(&self) -> Self {
        let mut copy = Self::with_capacity(self.capacity());
        copy.clone_from(self);
        copy
    }

    /// Makes no heap call if this has room for the most scripts that `source` ever held, unless
    /// cloning a script's locals does. If that panics, this is left with no scripts.
    fn clone_from(&mut self, source: &Self) {
        self.clear_rolls();
        self.running = None;
        self.queue.clone_from(&source.queue);
        (self.now, self.next_id, self.stamp) = (source.now, source.next_id, source.stamp);
        if let Err(error) = self.fit_rolls_to_queue() {
            self.queue.clear();
            error.raise();
        }
        let is_live = |ticket: Ticket| source.queue.contains(ticket.key);
        self.roster.copy_from(&source.roster, is_live);
        self.awake.copy_from(&source.awake, is_live);
        self.joining.copy_from(&source.joining, is_live);
        if let Some((key, site)) = source.running
            && self.end(key)
        {
            log::warn!(
                target: "hitchless",
                "a copy made inside the script `{}` lacks that script: copy between ticks",
                site.name
            );
        }
    }
}

impl<S: Clone> Clone for Entry<S> {
    #[inline]
    fn clone(&self) -> Self {
        Self { schedule: self.schedule, script: self.script.clone() }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        self.schedule = source.schedule;
        self.script.clone_from(&source.script);
    }
}
