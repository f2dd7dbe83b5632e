//! The timers by index, and the keys that name them.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use super::node::{Node, Nodes, Place, Rank, State, Terms};
use crate::memory::blocks::{Blocks, Growth, make_room, touch};
use crate::memory::{BitSet, ReserveError};
use crate::time::{ClockKind, Timer, TimerKey};

/// Ends the list of vacant nodes.
pub(super) const NO_NODE: u32 = u32::MAX;

pub(super) struct Store<T> {
    pub(super) nodes: Nodes<T>,
    /// One for each node.
    pub(super) terms: Blocks<Terms>,
    /// Whether any terms were ever written. Until then a copy can skip them.
    has_terms: bool,
    /// The nodes that hold a timer.
    pub(super) holders: BitSet,
    /// The generations of the vacant nodes that a shrink took off the end, the next one last.
    /// They keep old keys stale, and are saved as if they were still there.
    resting: Vec<NonZeroU32>,
    /// Of a new node. Only a runtime changes it, and its queues are neither copied nor saved.
    pub(super) first_generation: NonZeroU32,
    pub(super) first_vacant: u32,
    pub(super) len: usize,
    pub(super) spent: usize,
    /// Nodes whose generations are used up.
    pub(super) retired: usize,
    /// How many timers were ever made.
    pub(super) created: u64,
}

impl<T> Store<T> {
    pub(super) const fn new() -> Self {
        Self {
            nodes: Blocks::new(),
            terms: Blocks::new(),
            has_terms: false,
            holders: BitSet(Vec::new()),
            resting: Vec::new(),
            first_generation: NonZeroU32::MIN,
            first_vacant: NO_NODE,
            len: 0,
            spent: 0,
            retired: 0,
            created: 0,
        }
    }

    pub(super) fn make_room(&mut self, nodes: usize, how: Growth) -> Result<(), ReserveError> {
        self.nodes.make_room(nodes, how)?;
        self.terms.make_room(nodes, how)?;
        make_room(&mut self.holders.0, BitSet::words_for(nodes))?;
        // For the copy of a queue that was this large before it shrank.
        self.make_room_to_rest(nodes)
    }

    pub(super) fn touch(&mut self, nodes: usize) {
        self.nodes.touch(nodes);
        self.terms.touch(nodes);
        touch(&mut self.holders.0, BitSet::words_for(nodes));
    }

    pub(super) fn resting(&self) -> &[NonZeroU32] {
        &self.resting
    }

    pub(super) fn can_rest(&self, nodes: usize) -> bool {
        nodes <= self.resting.capacity()
    }

    pub(super) fn make_room_to_rest(&mut self, nodes: usize) -> Result<(), ReserveError> {
        make_room(&mut self.resting, nodes)
    }

    /// How many nodes come before those at the end that could take a new timer.
    pub(super) fn nodes_in_use(&self) -> usize {
        (0..self.nodes.len()).rfind(|&index| !self.is_reusable(index)).map_or(0, |last| last + 1)
    }

    fn is_reusable(&self, index: usize) -> bool {
        let State { place, generation, .. } = self.nodes[index].state;
        place == Place::VACANT && generation != NonZeroU32::MAX
    }

    /// Keeps the first `nodes`, which must include all that are in use.
    pub(super) fn put_to_rest(&mut self, nodes: usize) -> Result<(), ReserveError> {
        self.make_room_to_rest(self.resting.len() + self.nodes.len() - nodes)?;
        let generation = |index: usize| self.nodes[index].state.generation;
        self.resting.extend((nodes..self.nodes.len()).rev().map(generation));
        self.nodes.truncate(nodes);
        self.terms.truncate(nodes);
        self.holders.0.truncate(BitSet::words_for(nodes));
        self.first_vacant = NO_NODE;
        for index in (0..nodes).rev() {
            if self.is_reusable(index) {
                self.list_as_vacant(index as u32);
            }
        }
        Ok(())
    }

    pub(super) fn free_spare_room(&mut self) -> Result<(), ReserveError> {
        self.holders.0.shrink_to_fit();
        self.resting.shrink_to_fit();
        self.nodes.move_to_one_block(self.nodes.len())?;
        self.terms.move_to_one_block(self.terms.len())
    }

    /// Makes a vacant node the next to be taken.
    #[inline]
    pub(super) fn list_as_vacant(&mut self, index: u32) {
        self.nodes[index as usize].state.deadline = self.first_vacant.into();
        self.first_vacant = index;
    }

    /// Adds a node for the next timer, within the room that was made.
    #[inline]
    pub(super) fn add_vacant(&mut self) {
        let generation = self.resting.pop().unwrap_or(self.first_generation);
        self.first_vacant = self.nodes.len() as u32;
        self.push_vacant(generation);
    }

    #[inline]
    pub(super) fn get(&self, key: TimerKey) -> Option<&Node<T>> {
        let node = self.nodes.get(key.index as usize)?;
        node.state.is_named_by(key).then_some(node)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, key: TimerKey) -> Option<&mut Node<T>> {
        let node = self.nodes.get_mut(key.index as usize)?;
        node.state.is_named_by(key).then_some(node)
    }

    /// How many nodes cannot take a new timer.
    #[inline]
    pub(super) fn taken(&self) -> usize {
        self.len + self.spent + self.retired
    }

    /// Ends a live timer that is no longer filed, but keeps its node.
    #[inline]
    pub(super) fn spend(&mut self, index: u32) {
        self.nodes[index as usize].state.place = Place::SPENT;
        self.len -= 1;
        self.spent += 1;
    }

    /// Undoes [`spend`](Self::spend), and says whether `key` named a spent timer.
    #[inline]
    pub(super) fn revive(&mut self, key: TimerKey) -> bool {
        let Some(Node { state, .. }) = self.nodes.get_mut(key.index as usize) else { return false };
        let was_spent = state.generation == key.generation && state.place == Place::SPENT;
        if was_spent {
            state.place = Place::NOWHERE;
            self.len += 1;
            self.spent -= 1;
        }
        was_spent
    }

    /// Puts a timer in the first vacant node, as arriving.
    #[inline(always)]
    pub(super) fn insert(&mut self, timer: &Timer, deadline: u64, value: T) -> TimerKey {
        let index = self.first_vacant;
        let Node { state, value: vacant } = &mut self.nodes[index as usize];
        let key = TimerKey { index, generation: state.generation };
        self.first_vacant = state.deadline as u32;
        (state.deadline, state.place) = (deadline, Place::ARRIVING);
        // It is `None`, and to drop it would be to read it.
        core::mem::forget(vacant.replace(value));
        if write_timer(state, timer, self.created) {
            self.write_terms(index, timer);
        }
        self.holders.flip(index);
        self.created += 1;
        self.len += 1;
        key
    }

    #[inline]
    pub(super) fn push_vacant(&mut self, generation: NonZeroU32) {
        let (deadline, rank) = (NO_NODE.into(), Rank::new(0, 0));
        let state = State { deadline, rank, period: 0, fired: 0, place: Place::VACANT, generation };
        self.nodes.push(Node { state, value: None });
        self.terms.push(Terms::default());
        self.holders.0.resize(BitSet::words_for(self.nodes.len()), 0);
    }

    /// Takes out a live timer, which the agenda must forget too.
    #[inline]
    pub(super) fn remove(&mut self, index: u32) -> Option<T> {
        self.remove_if(index, |_, _| true)?.1
    }

    /// Also gives the state that the timer had.
    #[inline(always)]
    pub(super) fn remove_if(
        &mut self,
        index: u32,
        is_meant: impl FnOnce(&Node<T>, &Blocks<Terms>) -> bool,
    ) -> Option<(State, Option<T>)> {
        let node = self.nodes.get_mut(index as usize).filter(|node| is_meant(node, &self.terms))?;
        let state = node.state;
        node.state.place = Place::VACANT;
        if node.state.generation.get() >= u32::MAX - 1 {
            core::hint::cold_path();
            node.state.generation = NonZeroU32::MAX;
            self.retired += 1;
        } else {
            node.state.generation = node.state.generation.saturating_add(1);
            node.state.deadline = self.first_vacant.into();
            self.first_vacant = index;
        }
        self.holders.flip(index);
        self.len -= 1;
        Some((state, node.value.take()))
    }

    /// Drops every node, in whatever state, and keeps the memory.
    pub(super) fn forget_all(&mut self) {
        (self.first_vacant, self.len, self.spent, self.retired) = (NO_NODE, 0, 0, 0);
        self.holders.0.clear();
        self.resting.clear();
        self.terms.truncate(0);
        self.nodes.truncate(0);
    }

    /// Gives a node its timer, with no firing counted yet.
    #[inline]
    pub(super) fn set_timer(&mut self, index: u32, timer: &Timer, number: u64) {
        if write_timer(&mut self.nodes[index as usize].state, timer, number) {
            self.write_terms(index, timer);
        }
    }

    #[inline]
    fn write_terms(&mut self, index: u32, timer: &Timer) {
        let terms = self.terms_mut(index);
        (terms.start, terms.times) = (timer.start, timer.times);
    }

    #[inline]
    pub(super) fn terms_mut(&mut self, index: u32) -> &mut Terms {
        self.has_terms = true;
        &mut self.terms[index as usize]
    }

    /// What [`set_timer`](Self::set_timer) was given, but for its clock.
    #[inline]
    pub(super) fn timer(&self, index: u32) -> Timer {
        let State { rank, period, .. } = self.nodes[index as usize].state;
        let terms = &self.terms[index as usize];
        let plain_times = if rank.has(Rank::ONCE) { 1 } else { Timer::FOREVER };
        Timer {
            start: if rank.has(Rank::OWN_START) { terms.start } else { period },
            period,
            times: if rank.has(Rank::LIMITED) { terms.times } else { plain_times },
            absolute: rank.has(Rank::ABSOLUTE),
            coalesce: rank.has(Rank::COALESCE),
            clock: ClockKind::Game,
        }
    }
}

/// Says whether the timer needs terms too.
#[inline]
fn write_timer(state: &mut State, timer: &Timer, number: u64) -> bool {
    let flag = |on: bool, flag: u8| if on { flag } else { 0 };
    let flags = flag(timer.times == 1, Rank::ONCE)
        | flag(timer.times != 1 && timer.times != Timer::FOREVER, Rank::LIMITED)
        | flag(timer.start != timer.period, Rank::OWN_START)
        | flag(timer.absolute, Rank::ABSOLUTE)
        | flag(timer.coalesce, Rank::COALESCE);
    (state.rank, state.period, state.fired) = (Rank::new(number, flags), timer.period, 0);
    state.rank.has(Rank::LIMITED | Rank::OWN_START)
}

impl<T: Clone> Store<T> {
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.nodes.copy_from(&source.nodes);
        if self.has_terms || source.has_terms {
            self.terms.copy_from(&source.terms);
        } else {
            self.terms.truncate(source.terms.len());
            (self.terms.len()..source.terms.len()).for_each(|_| self.terms.push(Terms::default()));
        }
        self.has_terms = source.has_terms;
        self.holders.0.clone_from(&source.holders.0);
        self.resting.clone_from(&source.resting);
        (self.first_vacant, self.len, self.spent) = (source.first_vacant, source.len, source.spent);
        (self.retired, self.created) = (source.retired, source.created);
    }
}
