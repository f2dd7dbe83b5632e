//! Queues of wait nodes, for the few lists that may hold every coroutine. An array can be
//! prefetched, which a linked list cannot.

use alloc::vec::Vec;

use super::node::{Node, Place};
use crate::runtime::pool::Ptr;
use crate::runtime::table::MOST_ENTRIES;
use crate::simd::prefetch;

const PREFETCH_AHEAD: u32 = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RingId {
    /// Waits on a frame or a condition that no step has seen yet.
    Fresh,
    /// Those that a step has seen and kept. They began before any in `Fresh`.
    Kept,
    FixedUpdate,
    EndOfFrame,
    /// Spawned coroutines, and waits that were ended from outside a coroutine.
    Woken,
}

impl RingId {
    pub(super) const COUNT: usize = Self::ALL.len();
    pub(super) const ALL: [Self; 5] =
        [Self::Fresh, Self::Kept, Self::FixedUpdate, Self::EndOfFrame, Self::Woken];
}

/// Positions count up for ever and wrap; `head <= gate <= tail` in that order.
///
/// A removed node leaves a hole. The ring grows only when nodes fill half of it, so its size
/// follows their peak, and closing the holes always frees the other half.
pub(super) struct Ring {
    entries: Vec<Option<Ptr<Node>>>,
    head: u32,
    /// `pop` stops here, so that a wait which begins during a pass is left for the next.
    gate: u32,
    tail: u32,
    holes: u32,
    id: RingId,
}

impl Ring {
    pub(super) const fn new(id: RingId) -> Self {
        Self { entries: Vec::new(), head: 0, gate: 0, tail: 0, holes: 0, id }
    }

    pub(super) fn len(&self) -> usize {
        (self.tail.wrapping_sub(self.head) - self.holes) as usize
    }

    pub(super) fn try_reserve(&mut self, nodes: usize) -> Option<()> {
        if nodes > self.entries.len() / 2 {
            let capacity = (nodes <= MOST_ENTRIES).then(|| 2 * nodes.next_power_of_two())?;
            let mut entries = Vec::new();
            entries.try_reserve_exact(capacity).ok()?;
            core::hint::black_box(&mut entries).resize(capacity, None);
            for position in self.positions() {
                entries[position as usize & (capacity - 1)] = *self.entry(position);
            }
            self.entries = entries;
        }
        Some(())
    }

    /// Lets `pop` give every node that is here now.
    #[inline]
    pub(super) fn open(&mut self) {
        self.gate = self.tail;
    }

    #[inline(always)]
    pub(super) fn push(&mut self, node: Ptr<Node>) {
        if self.tail.wrapping_sub(self.head) as usize >= self.entries.len() / 2 {
            self.make_room();
        }
        let position = self.tail;
        *self.entry(position) = Some(node);
        self.tail = position.wrapping_add(1);
        node.position.set(position);
        node.place.set(Place::Ring(self.id));
    }

    /// The caller must give the node its next place.
    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<Ptr<Node>> {
        while self.head != self.gate {
            let position = self.head;
            self.head = position.wrapping_add(1);
            // Past the tail this is a stale pointer, which a prefetch does not mind.
            let upcoming = *self.entry(position.wrapping_add(PREFETCH_AHEAD));
            let header = upcoming
                .map_or(core::ptr::null(), |node| node.raw().as_ptr().cast::<u8>().cast_const());
            prefetch(header);
            prefetch(header.wrapping_add(64));
            match *self.entry(position) {
                Some(node) => return Some(node),
                None => self.holes -= 1,
            }
        }
        None
    }

    pub(super) fn remove(&mut self, node: Ptr<Node>) {
        *self.entry(node.position.get()) = None;
        self.holes += 1;
        if self.tail != self.gate && node.position.get() == self.tail.wrapping_sub(1) {
            self.tail = node.position.get();
            self.holes -= 1;
        }
    }

    #[inline(always)]
    fn entry(&mut self, position: u32) -> &mut Option<Ptr<Node>> {
        let mask = self.entries.len().wrapping_sub(1);
        &mut self.entries[position as usize & mask]
    }

    fn positions(&self) -> impl Iterator<Item = u32> + use<> {
        let head = self.head;
        (0..self.tail.wrapping_sub(head)).map(move |offset| head.wrapping_add(offset))
    }

    #[cold]
    fn make_room(&mut self) {
        self.try_reserve((self.len() + 1).max(8)).expect("there is no memory for another wait");
        if self.tail.wrapping_sub(self.head) as usize == self.entries.len() {
            self.close_holes();
        }
    }

    fn close_holes(&mut self) {
        let (old_gate, mut next) = (self.gate, self.head);
        self.gate = next;
        for position in self.positions() {
            if let Some(node) = *self.entry(position) {
                *self.entry(next) = Some(node);
                node.position.set(next);
                next = next.wrapping_add(1);
            }
            if position.wrapping_add(1) == old_gate {
                self.gate = next;
            }
        }
        (self.tail, self.holes) = (next, 0);
    }
}
