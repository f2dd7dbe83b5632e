//! Queues of wait nodes, for the few lists that may hold every coroutine. An array can be
//! prefetched, which a linked list cannot.
#![allow(unsafe_code)]

use alloc::vec::Vec;
use core::cell::{Cell, RefCell, UnsafeCell};
use core::mem::MaybeUninit;

use super::wait_node::Node;
use crate::memory::{prefetch, touch_spare};
use crate::runtime::growth::MOST_ENTRIES;
use crate::runtime::ptr::Ptr;
use crate::runtime::unwind::Restore;

const FIRST_CAPACITY: u32 = 16;
const SWEEP_STEPS: u32 = 8;
/// Enough that the old buffer is empty before the ring can double again, or be swept.
const MOVE_STEPS: u32 = 8;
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

type Entry = Option<Ptr<Node>>;
type Buffer = Vec<MaybeUninit<Entry>>;

fn try_buffer(capacity: usize) -> Option<Buffer> {
    let mut buffer = Vec::new();
    buffer.try_reserve_exact(capacity).ok()?;
    // SAFETY: there is room, and the items need no value.
    unsafe { buffer.set_len(capacity) };
    Some(buffer)
}

fn capacity_for(nodes: usize) -> Option<usize> {
    (nodes <= MOST_ENTRIES).then(|| (2 * nodes.next_power_of_two()).max(FIRST_CAPACITY as usize))
}

/// Positions count up for ever and wrap; `head <= gate <= tail` in that order.
///
/// A removed node leaves a hole. The ring grows only when nodes fill half of it, so its size
/// follows their peak, and the other half gives time to close the holes a few at each push. Growth
/// copies nothing at once: entries leave the old buffer a few at a time, or before a pass over them.
pub(super) struct Ring {
    /// Always `mask + 1` of them. Those from `head` to `tail` have a value, unless they are unmoved.
    /// No reference into it outlives `get` or `set`.
    entries: UnsafeCell<Buffer>,
    mask: Cell<u32>,
    head: Cell<u32>,
    /// `drain` stops here, so that a wait which begins during a pass is left for the next.
    gate: Cell<u32>,
    tail: Cell<u32>,
    holes: Cell<u32>,
    /// Where the sweep will put the next node, and where it looks for it. Between them are holes.
    sweep: Cell<(u32, u32)>,
    is_draining: Cell<bool>,
    /// How many entries, from `head` on, are still in `old`.
    unmoved: Cell<u32>,
    old: RefCell<Buffer>,
}

impl Ring {
    pub(super) fn new() -> Self {
        let (head, gate, tail, holes, sweep, is_draining, unmoved, old) = Default::default();
        let entries = UnsafeCell::new(alloc::vec![MaybeUninit::new(None); FIRST_CAPACITY as usize]);
        let mask = Cell::new(FIRST_CAPACITY - 1);
        Self { entries, mask, head, gate, tail, holes, sweep, is_draining, unmoved, old }
    }

    pub(super) fn len(&self) -> usize {
        (self.span() - self.holes.get()) as usize
    }

    /// Makes room for `nodes`, and touches it.
    pub(super) fn try_reserve(&self, nodes: usize) -> Option<()> {
        if !self.has_room_for(nodes) {
            let mut buffer = try_buffer(capacity_for(nodes)?)?;
            touch_spare(&mut buffer);
            self.change_buffer(buffer);
            self.move_from_old(u32::MAX);
        }
        Some(())
    }

    /// Makes room for `nodes`, in a time that does not depend on how many there are.
    pub(super) fn grow(&self, nodes: usize) {
        if !self.has_room_for(nodes) {
            let buffer = capacity_for(nodes).and_then(try_buffer);
            self.change_buffer(buffer.expect("there is no memory for another wait"));
        }
    }

    pub(super) fn shrink_to(&self, nodes: usize) {
        self.move_from_old(u32::MAX);
        while self.holes.get() > 0 {
            self.sweep_one();
        }
        if let Some(buffer) = capacity_for(nodes.max(self.len())).and_then(try_buffer) {
            self.change_buffer(buffer);
            self.move_from_old(u32::MAX);
        }
    }

    fn has_room_for(&self, nodes: usize) -> bool {
        nodes <= self.mask.get() as usize / 2 + 1
    }

    /// The length of `buffer` must be a power of two above the span.
    fn change_buffer(&self, buffer: Buffer) {
        self.move_from_old(u32::MAX);
        self.mask.set((buffer.len() - 1) as u32);
        // SAFETY: no reference into the cell is live.
        let old = unsafe { self.entries.get().replace(buffer) };
        self.unmoved.set(self.span());
        if self.span() > 0 {
            self.old.replace(old);
        }
        if self.is_draining.get() {
            self.prepare_for_drain();
        }
    }

    #[inline]
    pub(super) fn move_a_few(&self) {
        self.move_from_old(MOVE_STEPS);
    }

    #[inline(always)]
    fn move_from_old(&self, most: u32) {
        if self.unmoved.get() > 0 {
            self.move_last_unmoved(most);
        }
    }

    #[cold]
    fn move_last_unmoved(&self, most: u32) {
        let mut old = self.old.borrow_mut();
        let left = self.unmoved.get().saturating_sub(most);
        for offset in left..self.unmoved.replace(left) {
            let position = self.head.get().wrapping_add(offset);
            // SAFETY: an unmoved entry has its value in the old buffer.
            self.set(position, unsafe { old[position as usize & (old.len() - 1)].assume_init() });
        }
        if left == 0 {
            *old = Vec::new();
        }
    }

    /// Lets `drain` give every node that is here now.
    #[inline]
    pub(super) fn open(&self) {
        self.gate.set(self.tail.get());
    }

    /// Whether `drain` has anything to go through.
    #[inline(always)]
    pub(super) fn has_due(&self) -> bool {
        self.head.get() != self.gate.get()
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
        let _draining = Restore::set(&self.is_draining, true);
        self.prepare_for_drain();
        // Nothing else moves the head, and reading it back would wait on the last poll's stores.
        let mut head = self.head.get();
        self.sweep.set((head, head));
        while head != self.gate.get() {
            // SAFETY: `prepare_for_drain` has run since the buffer last changed.
            let (node, upcoming) =
                unsafe { (self.get(head), self.get(head.wrapping_add(PREFETCH_AHEAD))) };
            // Past the tail this is a stale pointer, which a prefetch does not mind.
            let upcoming = upcoming.map_or(core::ptr::null_mut(), |node| node.raw().as_ptr());
            prefetch(upcoming);
            prefetch(upcoming.wrapping_byte_add(64));
            head = head.wrapping_add(1);
            self.head.set(head);
            match node {
                Some(node) => each(node),
                None => self.holes.update(|holes| holes - 1),
            }
        }
    }

    /// Gives a value to every entry from the head to `PREFETCH_AHEAD` past the tail.
    fn prepare_for_drain(&self) {
        self.move_from_old(u32::MAX);
        let free = self.mask.get() + 1 - self.span();
        (0..free.min(PREFETCH_AHEAD))
            .for_each(|past| self.set(self.tail.get().wrapping_add(past), None));
    }

    pub(super) fn remove(&self, node: Ptr<Node>) {
        let position = node.position.get();
        if position.wrapping_sub(self.head.get()) < self.unmoved.get() {
            let mut old = self.old.borrow_mut();
            let index = position as usize & (old.len() - 1);
            old[index].write(None);
        } else if self.tail != self.gate && position == self.tail.get().wrapping_sub(1) {
            return self.tail.set(position);
        } else {
            self.set(position, None);
        }
        self.holes.update(|holes| holes + 1);
    }

    /// # Safety
    /// The entry has a value.
    #[inline(always)]
    unsafe fn get(&self, position: u32) -> Entry {
        let index = (position & self.mask.get()) as usize;
        // SAFETY: a masked position is in bounds, and no other reference into the cell is live. By
        // the caller's promise it has a value.
        unsafe { (&*self.entries.get()).get_unchecked(index).assume_init() }
    }

    #[inline(always)]
    fn set(&self, position: u32, node: Option<Ptr<Node>>) {
        let index = (position & self.mask.get()) as usize;
        // SAFETY: a masked position is in bounds, and no other reference into the cell is live.
        unsafe { (&mut *self.entries.get()).get_unchecked_mut(index).write(node) };
    }

    /// Nodes and holes.
    #[inline(always)]
    fn span(&self) -> u32 {
        self.tail.get().wrapping_sub(self.head.get())
    }

    #[cold]
    fn make_room(&self) {
        self.grow(self.len() + 1);
        self.move_a_few();
        let mut steps = if self.span() > self.mask.get() / 4 * 3 { SWEEP_STEPS } else { 0 };
        while steps > 0 || self.span() > self.mask.get() {
            self.sweep_one();
            steps = steps.saturating_sub(1);
        }
    }

    fn sweep_one(&self) {
        self.move_from_old(u32::MAX);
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
        // SAFETY: `read` is before the tail and not before the head, and nothing is unmoved.
        if let Some(node) = unsafe { self.get(read) } {
            self.set(read, None);
            self.set(write, Some(node));
            node.position.set(write);
            write = write.wrapping_add(1);
        }
        self.sweep.set((write, read.wrapping_add(1)));
    }
}
