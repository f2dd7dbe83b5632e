//! Reserving room in a queue, and copying one into the room of another.

use core::num::NonZeroU32;

use super::TimerQueue;
use super::agenda::Agenda;
use super::room::Pages;
use crate::memory::ReserveError;
use crate::time::key::INDEX_BITS;

pub(super) const MAX_NODES: usize = 1 << INDEX_BITS;
const MIN_NODES: usize = 8;

impl<T> TimerQueue<T> {
    /// An empty queue with room for `capacity` timers; see [`reserve`](Self::reserve).
    ///
    /// # Panics
    /// If `capacity` is above 2³⁰, or there is no memory for it.
    #[track_caller]
    pub fn with_capacity(capacity: usize) -> Self {
        let mut queue = Self::new();
        queue.reserve(capacity);
        queue
    }

    /// As [`with_capacity`](Self::with_capacity), but returns its failure.
    ///
    /// # Errors
    /// If `capacity` is above 2³⁰, or there is no memory for it.
    pub fn try_with_capacity(capacity: usize) -> Result<Self, ReserveError> {
        let mut queue = Self::new();
        queue.try_reserve(capacity)?;
        Ok(queue)
    }

    /// How many timers can be live at once, whatever their deadlines, with no heap call.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.room - self.store.retired
    }

    /// Makes room for `additional` more timers, and touches its pages so that no frame has to.
    ///
    /// # Panics
    /// If that makes more than 2³⁰ timers, or there is no memory for them.
    #[track_caller]
    pub fn reserve(&mut self, additional: usize) {
        if let Err(error) = self.try_reserve(additional) {
            panic!("cannot add {additional} timers to a queue of {}: {error}", self.len());
        }
    }

    /// As [`reserve`](Self::reserve), but returns its failure.
    ///
    /// # Errors
    /// If that makes more than 2³⁰ timers, or there is no memory for them. No timer changes.
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), ReserveError> {
        self.grow_by(additional, Pages::Touched)
    }

    /// Adds a vacant node, when there is none.
    #[inline(never)]
    pub(super) fn add_node(&mut self) -> Result<(), ReserveError> {
        self.grow_by(1, Pages::Lazy)?;
        self.store.first_vacant = self.store.nodes.len() as u32;
        self.store.push_vacant(NonZeroU32::MIN);
        self.agenda.node_added(&mut self.store.nodes);
        Ok(())
    }

    #[inline]
    pub(super) fn grow_by(&mut self, additional: usize, pages: Pages) -> Result<(), ReserveError> {
        let needed = (self.store.taken()).saturating_add(additional);
        if needed > self.room {
            let doubled = (2 * self.room).clamp(MIN_NODES, MAX_NODES);
            self.grow_to(needed.max(doubled), pages)?;
        }
        Ok(())
    }

    #[cold]
    pub(super) fn grow_to(&mut self, nodes: usize, pages: Pages) -> Result<(), ReserveError> {
        if nodes > MAX_NODES {
            return Err(ReserveError::overflow());
        }
        self.store.make_room(nodes, pages)?;
        self.agenda.make_room(nodes, pages)?;
        self.room = nodes;
        Ok(())
    }

    fn match_room(&mut self, source: &Self) {
        if source.room > self.room
            && let Err(error) = self.grow_to(source.room, Pages::Touched)
        {
            panic!("cannot copy a queue with room for {} timers: {error}", source.room);
        }
    }
}

/// A copy has the same time, keys and order, and hands out the same keys from then on.
impl<T: Clone> Clone for TimerQueue<T> {
    /// The copy has the same capacity too.
    fn clone(&self) -> Self {
        let mut copy = Self::new();
        copy.match_room(self);
        copy.clone_from(self);
        copy
    }

    /// Makes no heap call if this queue has room for the most timers that `source` ever held.
    /// If cloning a value panics, this queue is left empty.
    fn clone_from(&mut self, source: &Self) {
        if source.store.nodes.len() > self.room {
            self.match_room(source);
        }
        let guard = EmptyOnUnwind(self);
        guard.0.store.copy_from(&source.store);
        core::mem::forget(guard);
        self.agenda.copy_from(&source.agenda);
        self.advances = source.advances;
    }
}

struct EmptyOnUnwind<'a, T>(&'a mut TimerQueue<T>);

impl<T> Drop for EmptyOnUnwind<'_, T> {
    fn drop(&mut self) {
        let queue = &mut *self.0;
        let now = queue.agenda.now();
        queue.agenda.copy_from(&Agenda::new());
        queue.agenda.advance_to(&mut queue.store.nodes, now);
        queue.store.forget_all();
    }
}
