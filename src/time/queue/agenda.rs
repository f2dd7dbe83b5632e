//! Which timer is next.
//!
//! A running timer is filed in exactly one place:
//!
//! | place | holds |
//! |---|---|
//! | the wheel | timers due after the cursor's tick |
//! | the run | the timers of the last ticks up to the cursor's, sorted |
//! | the late heap | timers due by the cursor's tick that came after it was sorted |
//! | the held heap | timers that were already due when set, and wait for the next advance |
//! | the arrivals | the last few timers to be set, which no advance has seen yet |
//! | nowhere | timers that are never due |
//!
//! The cursor moves on only when the run and the heap are empty. So a timer that is catching up
//! is filed again, and takes its turn among the others.
//!
//! The wheel's tables take 40 KB or more. Until a queue has held more than a few timers its wheel is
//! parked, with the cursor beyond every deadline, and so the late heap does all the work.

use alloc::vec::Vec;

use super::batch::Batch;
use super::heap::Heap;
use super::node::{Nodes, Place, State};
use super::sorted_run::SortedRun;
use super::wheel::{TICK_BITS, Wheel};
use crate::memory::ReserveError;
use crate::memory::blocks::{Growth, make_room, touch};
use crate::time::nanos::NEVER;

/// How many firings ahead a node is prefetched. A long run does not stay in the cache while sorted.
const FIRING_LEAD: usize = 16;
/// The most nodes that do without the wheel.
const FEW_NODES: usize = 64;

pub(super) struct Agenda {
    now: u64,
    /// An advance that stops short of this has nothing to do.
    idle_until: u64,
    /// Whether something may be due.
    busy: bool,
    wheel: Wheel,
    run: SortedRun,
    late: Heap<{ Place::LATE }>,
    held: Heap<{ Place::HELD }>,
    /// Those that have left again, or come twice, are known by their place.
    arrivals: Batch,
}

impl Agenda {
    pub(super) const fn new() -> Self {
        Self {
            now: 0,
            idle_until: NEVER,
            busy: false,
            wheel: Wheel::new(),
            run: SortedRun::new(),
            late: Heap(Vec::new()),
            held: Heap(Vec::new()),
            arrivals: Batch::EMPTY,
        }
    }

    /// Makes room for `nodes` timers in any one place.
    pub(super) fn make_room(&mut self, nodes: usize, how: Growth) -> Result<(), ReserveError> {
        make_room(&mut self.run.entries, nodes)?;
        make_room(&mut self.late.0, nodes)?;
        make_room(&mut self.held.0, nodes)?;
        if nodes > FEW_NODES {
            self.run.make_room_to_sort(nodes)?;
            self.wheel.slots.make_room(nodes, how)?;
        }
        Ok(())
    }

    pub(super) fn touch(&mut self, nodes: usize) {
        touch(&mut self.run.entries, nodes);
        touch(&mut self.late.0, nodes);
        touch(&mut self.held.0, nodes);
        self.wheel.slots.touch(nodes);
    }

    /// Files in a new agenda all that `old` has filed.
    pub(super) fn take_over<T>(&mut self, old: &Self, nodes: &mut Nodes<T>) {
        self.now = old.now;
        if nodes.len() > FEW_NODES {
            self.wheel.start(self.now >> TICK_BITS);
        }
        for index in 0..nodes.len() as u32 {
            let state = *nodes.state(index);
            if old.holds(&state) {
                self.held.insert(nodes, index);
            } else if state.place.is_live() && state.place != Place::PAUSED {
                self.file(nodes, index, state.deadline);
            }
        }
        self.set_busy();
    }

    /// Starts the wheel if the node that has just been added is the one too many.
    #[inline]
    pub(super) fn node_added<T>(&mut self, nodes: &mut Nodes<T>) {
        if nodes.len() == FEW_NODES + 1 {
            self.start_wheel(nodes);
        }
    }

    #[cold]
    fn start_wheel<T>(&mut self, nodes: &mut Nodes<T>) {
        self.wheel.start(self.now >> TICK_BITS);
        self.idle_until = 0;
        for index in 0..nodes.len() as u32 {
            let state = *nodes.state(index);
            if let Some(position) = state.place.heap_position(Place::LATE) {
                self.late.remove(nodes, position);
                self.file(nodes, index, state.deadline);
            }
        }
    }

    pub(super) fn copy_from(&mut self, source: &Self) {
        (self.now, self.idle_until, self.busy) = (source.now, source.idle_until, source.busy);
        self.wheel.copy_from(&source.wheel);
        self.run.copy_from(&source.run);
        self.late.0.clone_from(&source.late.0);
        self.held.0.clone_from(&source.held.0);
        self.arrivals = source.arrivals;
    }

    #[inline]
    pub(super) fn now(&self) -> u64 {
        self.now
    }

    #[inline]
    pub(super) fn is_busy(&self) -> bool {
        self.busy
    }

    /// Makes the next pop look for work.
    #[inline]
    pub(super) fn set_busy(&mut self) {
        (self.busy, self.idle_until) = (true, 0);
    }

    /// Sets a timer so that it fires after the next advance at the soonest.
    #[inline(always)]
    pub(super) fn arm<T>(&mut self, nodes: &mut Nodes<T>, index: u32, deadline: u64) {
        let state = nodes.state_mut(index);
        (state.deadline, state.place) = (deadline, Place::ARRIVING);
        if self.note_arrival_and_is_full(index) {
            self.file_arrivals(nodes);
        }
    }

    /// For a node that has its deadline and says that it is arriving. A full batch must be filed.
    #[inline]
    pub(super) fn note_arrival_and_is_full(&mut self, index: u32) -> bool {
        self.arrivals.push_and_is_full(index)
    }

    #[inline(never)]
    pub(super) fn file_arrivals<T>(&mut self, nodes: &mut Nodes<T>) {
        let mut earliest = NEVER;
        for number in 0..self.arrivals.clear() {
            let index = self.arrivals.items[number];
            let State { deadline, place, .. } = *nodes.state(index);
            if place != Place::ARRIVING {
                continue;
            }
            if deadline > self.now {
                self.place(nodes, index, deadline);
            } else {
                core::hint::cold_path();
                self.held.insert(nodes, index);
            }
            earliest = earliest.min(deadline);
        }
        self.idle_until = self.idle_until.min(self.wheel.idle_with(earliest));
    }

    /// Files a timer that may fire before the next advance. The agenda must be busy, or be told
    /// when to wake.
    #[inline(always)]
    pub(super) fn file<T>(&mut self, nodes: &mut Nodes<T>, index: u32, deadline: u64) {
        nodes.state_mut(index).deadline = deadline;
        self.place(nodes, index, deadline);
    }

    /// As [`file`](Self::file), for a node that has its deadline.
    #[inline(always)]
    fn place<T>(&mut self, nodes: &mut Nodes<T>, index: u32, deadline: u64) {
        if deadline == NEVER {
            core::hint::cold_path();
            nodes.state_mut(index).place = Place::NOWHERE;
        } else if deadline >> TICK_BITS > self.wheel.cursor {
            self.wheel.insert(nodes, index, deadline);
        } else {
            self.late.insert(nodes, index);
        }
    }

    /// Unfiles a timer. The caller must give it a new place.
    #[inline]
    pub(super) fn unfile<T>(&mut self, nodes: &mut Nodes<T>, index: u32) {
        let place = core::mem::replace(&mut nodes.state_mut(index).place, Place::NOWHERE);
        self.unfile_from(nodes, index, place);
    }

    /// Unfiles a timer whose node no longer says that it is in `place`.
    #[inline(always)]
    pub(super) fn unfile_from<T>(&mut self, nodes: &mut Nodes<T>, index: u32, place: Place) {
        if let Some(position) = place.slots_position() {
            self.wheel.remove(nodes, index, position);
        } else if place != Place::ARRIVING {
            self.unfile_outside_wheel(nodes, place);
        }
    }

    #[inline(never)]
    fn unfile_outside_wheel<T>(&mut self, nodes: &mut Nodes<T>, place: Place) {
        if let Some(position) = place.heap_position(Place::LATE) {
            self.late.remove(nodes, position);
        } else if let Some(position) = place.heap_position(Place::HELD) {
            self.held.remove(nodes, position);
        } else if place == Place::RUN {
            // Or else each `next_deadline` would walk over all that have left.
            self.run.skip_to_first(nodes);
        }
    }

    /// Unfiles the timer that [`next_due`](Self::next_due) has just given. In a long run it fetches a
    /// later one, and gives that.
    #[inline(always)]
    pub(super) fn unfile_due<T>(&mut self, nodes: &mut Nodes<T>, place: Place) -> Option<u32> {
        if place != Place::RUN {
            self.late.remove(nodes, 0);
            return None;
        }
        self.run.head += 1;
        self.upcoming(FIRING_LEAD).inspect(|&later| nodes.prefetch(later))
    }

    #[inline]
    pub(super) fn advance_to<T>(&mut self, nodes: &mut Nodes<T>, now: u64) {
        if !self.arrivals.is_empty() {
            self.file_arrivals(nodes);
        }
        self.now = now;
        if now < self.idle_until {
            self.wheel.cursor = self.wheel.cursor.max(now >> TICK_BITS);
        } else {
            self.wake(nodes);
        }
    }

    #[inline(never)]
    fn wake<T>(&mut self, nodes: &mut Nodes<T>) {
        self.busy = true;
        self.wheel.slots.move_some();
        self.wheel.trickle(nodes, self.now >> TICK_BITS);
        if self.held.first().is_some() {
            self.release_held(nodes);
        }
    }

    fn release_held<T>(&mut self, nodes: &mut Nodes<T>) {
        // One sort beats the heap, unless it would sort a longer run again.
        let join_run = self.held.0.len() >= self.run.len();
        if join_run {
            self.run.compact(nodes);
        }
        for position in 0..self.held.0.len() {
            let index = self.held.0[position];
            let deadline = nodes.state(index).deadline;
            if join_run && deadline >> TICK_BITS <= self.wheel.cursor {
                self.run.join(nodes, index);
            } else {
                self.file(nodes, index, deadline);
            }
        }
        self.held.0.clear();
        if join_run {
            self.run.sort(nodes);
        }
    }

    /// The timer whose turn it is, if a busy agenda has one that is due.
    #[inline]
    pub(super) fn next_due<T>(&mut self, nodes: &mut Nodes<T>) -> Option<u32> {
        if let Some(index) = self.run.peek(0) {
            let state = nodes.state(index);
            if state.place == Place::RUN && state.deadline <= self.now && self.late.0.is_empty() {
                return Some(index);
            }
        }
        self.search(nodes)
    }

    #[inline(never)]
    fn search<T>(&mut self, nodes: &mut Nodes<T>) -> Option<u32> {
        let not_yet_due = loop {
            let turn = |index: u32| nodes.state(index).turn();
            let first = match (self.run.skip_to_first(nodes), self.late.first()) {
                (Some(run), Some(late)) => Some(if turn(run) < turn(late) { run } else { late }),
                (run, late) => run.or(late),
            };
            match first.map(|index| turn(index).0) {
                Some(deadline) if deadline <= self.now => return first,
                Some(deadline) => break deadline,
                None if self.run.load(nodes, &mut self.wheel, self.now >> TICK_BITS) => {}
                None => break NEVER,
            }
        };
        self.busy = false;
        self.idle_until = match self.held.first().is_some() {
            true => 0,
            false => not_yet_due.min(self.wheel.idle_until()),
        };
        None
    }

    /// The timer that is about `ahead` turns away, if it has been sorted yet.
    #[inline]
    pub(super) fn upcoming(&self, ahead: usize) -> Option<u32> {
        self.run.peek(ahead)
    }

    pub(super) fn next_deadline<T>(&self, nodes: &Nodes<T>) -> u64 {
        let near =
            [self.held.first(), self.run.first(nodes), self.late.first()].into_iter().flatten();
        let arriving = |index: &u32| nodes.state(*index).place == Place::ARRIVING;
        let near = near.chain(self.arrivals.iter().filter(arriving));
        let earliest = near.map(|index| nodes.state(index).deadline).min();
        self.wheel.earliest_deadline(nodes, earliest.unwrap_or(NEVER))
    }

    /// Whether a running timer is due, but waits for the next advance.
    pub(super) fn holds(&self, state: &State) -> bool {
        state.place.heap_position(Place::HELD).is_some()
            || state.place == Place::ARRIVING && state.deadline <= self.now
    }
}
