//! Queues of wait nodes, for the few lists that may hold every coroutine. An array can be
//! prefetched, which a linked list cannot.
#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::cell::{Cell, UnsafeCell};

use super::wait_node::Node;
use crate::memory::{prefetch, touch_spare};
use crate::runtime::id_table::MOST_ENTRIES;
use crate::runtime::ptr::Ptr;

const FIRST_CAPACITY: u32 = 16;
const SWEEP_STEPS: u32 = 8;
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
/// follows their peak, and the other half gives time to close the holes a few at each push.
pub(super) struct Ring {
    /// Always `mask + 1` of them. No reference into it outlives `get` or `set`.
    entries: UnsafeCell<Vec<Option<Ptr<Node>>>>,
    mask: Cell<u32>,
    head: Cell<u32>,
    /// `drain` stops here, so that a wait which begins during a pass is left for the next.
    gate: Cell<u32>,
    tail: Cell<u32>,
    holes: Cell<u32>,
    /// Where the sweep will put the next node, and where it looks for it. Between them are holes.
    sweep: Cell<(u32, u32)>,
}

impl Ring {
    pub(super) fn new() -> Self {
        let (head, gate, tail, holes, sweep) = Default::default();
        let entries = UnsafeCell::new(alloc::vec![None; FIRST_CAPACITY as usize]);
        Self { entries, mask: Cell::new(FIRST_CAPACITY - 1), head, gate, tail, holes, sweep }
    }

    pub(super) fn len(&self) -> usize {
        (self.span() - self.holes.get()) as usize
    }

    pub(super) fn try_reserve(&self, nodes: usize) -> Option<()> {
        if nodes > self.mask.get() as usize / 2 + 1 {
            let capacity = (nodes <= MOST_ENTRIES).then(|| 2 * nodes.next_power_of_two())?;
            let mut entries = Vec::new();
            entries.try_reserve_exact(capacity).ok()?;
            touch_spare(entries.spare_capacity_mut());
            entries.resize(capacity, None);
            for position in self.positions() {
                entries[position as usize & (capacity - 1)] = self.get(position);
            }
            self.mask.set(capacity as u32 - 1);
            // SAFETY: no reference into the cell is live.
            drop(unsafe { self.entries.get().replace(entries) });
        }
        Some(())
    }

    /// Lets `drain` give every node that is here now.
    #[inline]
    pub(super) fn open(&self) {
        self.gate.set(self.tail.get());
    }

    #[inline(always)]
    pub(super) fn push(&self, node: Ptr<Node>) {
        if !self.try_push(node) {
            self.make_room();
            self.append(node);
        }
    }

    /// Pushes unless the ring may have to grow.
    #[inline(always)]
    pub(super) fn try_push(&self, node: Ptr<Node>) -> bool {
        let has_room = self.span() <= self.mask.get() / 2;
        if has_room {
            self.append(node);
        }
        has_room
    }

    #[inline(always)]
    fn append(&self, node: Ptr<Node>) {
        let position = self.tail.get();
        self.set(position, Some(node));
        self.tail.set(position.wrapping_add(1));
        node.position.set(position);
    }

    /// Takes out the nodes before the gate, one by one. `each` may push and remove, but not drain.
    #[inline(always)]
    pub(super) fn drain(&self, mut each: impl FnMut(Ptr<Node>)) {
        // Nothing else moves the head, and reading it back would wait on the last poll's stores.
        let mut head = self.head.get();
        self.sweep.set((head, head));
        while head != self.gate.get() {
            // Past the tail this is a stale pointer, which a prefetch does not mind.
            let upcoming = self.get(head.wrapping_add(PREFETCH_AHEAD));
            let upcoming = upcoming.map_or(core::ptr::null_mut(), |node| node.raw().as_ptr());
            prefetch(upcoming);
            prefetch(upcoming.wrapping_byte_add(64));
            let node = self.get(head);
            head = head.wrapping_add(1);
            self.head.set(head);
            match node {
                Some(node) => each(node),
                None => self.holes.update(|holes| holes - 1),
            }
        }
    }

    pub(super) fn remove(&self, node: Ptr<Node>) {
        let position = node.position.get();
        self.set(position, None);
        if self.tail != self.gate && position == self.tail.get().wrapping_sub(1) {
            self.tail.set(position);
        } else {
            self.holes.update(|holes| holes + 1);
        }
    }

    #[inline(always)]
    fn get(&self, position: u32) -> Option<Ptr<Node>> {
        // SAFETY: a masked position is in bounds, and no other reference into the cell is live.
        unsafe { *(&*self.entries.get()).get_unchecked((position & self.mask.get()) as usize) }
    }

    #[inline(always)]
    fn set(&self, position: u32, node: Option<Ptr<Node>>) {
        let index = (position & self.mask.get()) as usize;
        // SAFETY: as in `get`.
        unsafe { *(&mut *self.entries.get()).get_unchecked_mut(index) = node };
    }

    /// Nodes and holes.
    #[inline(always)]
    fn span(&self) -> u32 {
        self.tail.get().wrapping_sub(self.head.get())
    }

    fn positions(&self) -> impl Iterator<Item = u32> + use<> {
        let head = self.head.get();
        (0..self.span()).map(move |offset| head.wrapping_add(offset))
    }

    #[cold]
    fn make_room(&self) {
        self.try_reserve(self.len() + 1).expect("there is no memory for another wait");
        let mut steps = if self.span() > self.mask.get() / 4 * 3 { SWEEP_STEPS } else { 0 };
        while steps > 0 || self.span() > self.mask.get() {
            self.sweep_one();
            steps = steps.saturating_sub(1);
        }
    }

    fn sweep_one(&self) {
        let (head, (mut write, mut read)) = (self.head.get(), self.sweep.get());
        if write.wrapping_sub(head) > read.wrapping_sub(head)
            || read.wrapping_sub(head) > self.span()
        {
            // A drain has overtaken the sweep.
            (write, read) = (head, head);
        }
        if read == self.gate.get() {
            self.gate.set(write);
        }
        if read == self.tail.get() {
            self.holes.update(|holes| holes - read.wrapping_sub(write));
            self.tail.set(write);
            return self.sweep.set((head, head));
        }
        if let Some(node) = self.get(read) {
            self.set(read, None);
            self.set(write, Some(node));
            node.position.set(write);
            write = write.wrapping_add(1);
        }
        self.sweep.set((write, read.wrapping_add(1)));
    }
}
