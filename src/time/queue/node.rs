//! One timer's record.

use core::num::NonZeroU32;

use crate::memory::blocks::Blocks;
use crate::memory::{prefetch, prefetch_bytes};
use crate::time::TimerKey;

/// Where a node is filed: a position in the slots' chunks, one in a heap, or a state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Place(u32);

impl Place {
    /// The tops of the two heaps. Each range of positions has room for 2³⁰ timers and some more.
    pub(super) const LATE: u32 = 0x5000_0000;
    pub(super) const HELD: u32 = 2 * Self::LATE;

    /// Has a deadline, and is filed by the next advance.
    pub(super) const ARRIVING: Self = Self(u32::MAX - 5);
    /// In the sorted run.
    pub(super) const RUN: Self = Self(u32::MAX - 4);
    pub(super) const PAUSED: Self = Self(u32::MAX - 3);
    /// Live, but due never or about to be filed.
    pub(super) const NOWHERE: Self = Self(u32::MAX - 2);
    /// Ended, but keeping its key and value in case it is reset.
    pub(super) const SPENT: Self = Self(u32::MAX - 1);
    pub(super) const VACANT: Self = Self(u32::MAX);

    #[inline]
    pub(super) fn is_live(self) -> bool {
        self.0 < Self::SPENT.0
    }

    #[inline]
    pub(super) fn in_slots(position: u32) -> Self {
        Self(position)
    }

    #[inline]
    pub(super) fn in_heap(top: u32, position: usize) -> Self {
        Self(top + position as u32)
    }

    #[inline]
    pub(super) fn slots_position(self) -> Option<u32> {
        (self.0 < Self::LATE).then_some(self.0)
    }

    #[inline]
    pub(super) fn heap_position(self, top: u32) -> Option<usize> {
        let position = self.0.wrapping_sub(top);
        (position < Self::LATE).then_some(position as usize)
    }
}

/// A timer's number in order of creation, above eight bits of flags that say which of its
/// [`Terms`] apply. Ranks compare as their numbers do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u64);

impl Rank {
    pub(super) const ONCE: u8 = 1;
    /// Fires `Terms::times` times. With neither this nor `ONCE`, it never ends.
    pub(super) const LIMITED: u8 = 2;
    /// Starts by `Terms::start` and not by its period.
    pub(super) const OWN_START: u8 = 4;
    pub(super) const ABSOLUTE: u8 = 8;
    pub(super) const COALESCE: u8 = 16;

    #[inline]
    pub(super) fn new(number: u64, flags: u8) -> Self {
        Self(number << u8::BITS | u64::from(flags))
    }

    #[inline]
    pub(super) fn number(self) -> u64 {
        self.0 >> u8::BITS
    }

    #[inline]
    pub(super) fn has(self, flags: u8) -> bool {
        self.0 as u8 & flags != 0
    }
}

/// What every firing reads. A cascade or a cancellation reads only the first 16 bytes.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct State {
    /// While paused, the time left. While vacant, the index of the next vacant node.
    pub(super) deadline: u64,
    pub(super) place: Place,
    pub(super) generation: NonZeroU32,
    pub(super) rank: Rank,
    pub(super) period: u64,
    pub(super) fired: u64,
}

impl State {
    pub(super) fn pause(&mut self, time_left: u64) {
        (self.deadline, self.place) = (time_left, Place::PAUSED);
    }

    #[inline]
    pub(super) fn next_firing_is_last(&self, index: u32, terms: &Blocks<Terms>) -> bool {
        self.rank.has(Rank::ONCE)
            || self.rank.has(Rank::LIMITED) && self.fired + 1 == terms[index as usize].times
    }

    #[inline]
    pub(super) fn is_named_by(&self, key: TimerKey) -> bool {
        self.generation == key.generation && self.place.is_live()
    }

    /// Timers fire in the order of this.
    #[inline]
    pub(super) fn turn(&self) -> (u64, Rank) {
        (self.deadline, self.rank)
    }
}

/// What plain timers never touch, kept apart so that it stays out of the cache.
#[derive(Clone, Copy, Default)]
pub(super) struct Terms {
    pub(super) start: u64,
    pub(super) times: u64,
    /// How often the timer has fired while behind, since the advance numbered `burst_advance`.
    pub(super) burst: u32,
    pub(super) burst_advance: u64,
}

#[repr(C)]
pub(super) struct Node<T> {
    pub(super) state: State,
    /// `None` while vacant.
    pub(super) value: Option<T>,
}

impl<T: Clone> Clone for Node<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self { state: self.state, value: self.value.clone() }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        self.state = source.state;
        self.value.clone_from(&source.value);
    }
}

pub(super) type Nodes<T> = Blocks<Node<T>>;

impl<T> Nodes<T> {
    #[inline]
    pub(super) fn state(&self, index: u32) -> &State {
        &self[index as usize].state
    }

    #[inline]
    pub(super) fn state_mut(&mut self, index: u32) -> &mut State {
        &mut self[index as usize].state
    }

    /// Asks for a node's deadline, place and generation. Any `index` will do.
    #[inline]
    pub(super) fn prefetch_head(&self, index: u32) {
        prefetch(self.address(index as usize));
    }

    /// Asks for both cache lines that a small node may lie across.
    #[inline]
    pub(super) fn prefetch(&self, index: u32) {
        prefetch_bytes(self.address(index as usize), size_of::<Node<T>>().min(64));
    }
}
