//! The timers by index, and the keys that name them.

use alloc::vec::Vec;
use core::num::NonZeroU32;

use super::node::{Node, Place, Rank, State, Terms};
use super::room::{Pages, make_room};
use crate::memory::ReserveError;
use crate::time::{ClockKind, Timer, TimerKey};

/// Ends the list of vacant nodes.
pub(super) const NO_NODE: u32 = u32::MAX;

pub(super) struct Store<T> {
    pub(super) nodes: Vec<Node<T>>,
    /// One for each node.
    pub(super) terms: Vec<Terms>,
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
            nodes: Vec::new(),
            terms: Vec::new(),
            first_vacant: NO_NODE,
            len: 0,
            spent: 0,
            retired: 0,
            created: 0,
        }
    }

    pub(super) fn make_room(&mut self, nodes: usize, pages: Pages) -> Result<(), ReserveError> {
        make_room(&mut self.nodes, nodes, pages)?;
        make_room(&mut self.terms, nodes, pages)
    }

    #[inline]
    pub(super) fn get(&self, key: TimerKey) -> Option<&Node<T>> {
        let node = self.nodes.get(key.index as usize)?;
        (node.state.generation == key.generation && node.state.place.is_live()).then_some(node)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, key: TimerKey) -> Option<&mut Node<T>> {
        let node = self.nodes.get_mut(key.index as usize)?;
        (node.state.generation == key.generation && node.state.place.is_live()).then_some(node)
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
        write_timer(state, &mut self.terms, index, timer, self.created);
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
    }

    /// Takes out a live timer, which the agenda must forget too.
    #[inline]
    pub(super) fn remove(&mut self, index: u32) -> Option<T> {
        let node = &mut self.nodes[index as usize];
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
        self.len -= 1;
        node.value.take()
    }

    /// Drops every node, in whatever state, and keeps the memory.
    pub(super) fn forget_all(&mut self) {
        (self.first_vacant, self.len, self.spent, self.retired) = (NO_NODE, 0, 0, 0);
        self.terms.clear();
        self.nodes.clear();
    }

    /// Gives a node its timer, with no firing counted yet.
    #[inline(always)]
    pub(super) fn set_timer(&mut self, index: u32, timer: &Timer, number: u64) {
        write_timer(&mut self.nodes[index as usize].state, &mut self.terms, index, timer, number);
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

    #[inline]
    pub(super) fn next_firing_is_last(&self, index: u32) -> bool {
        let State { rank, fired, .. } = self.nodes[index as usize].state;
        rank.has(Rank::ONCE)
            || rank.has(Rank::LIMITED) && fired + 1 == self.terms[index as usize].times
    }
}

#[inline(always)]
fn write_timer(state: &mut State, terms: &mut [Terms], index: u32, timer: &Timer, number: u64) {
    let flag = |on: bool, flag: u8| if on { flag } else { 0 };
    let flags = flag(timer.times == 1, Rank::ONCE)
        | flag(timer.times != 1 && timer.times != Timer::FOREVER, Rank::LIMITED)
        | flag(timer.start != timer.period, Rank::OWN_START)
        | flag(timer.absolute, Rank::ABSOLUTE)
        | flag(timer.coalesce, Rank::COALESCE);
    (state.rank, state.period, state.fired) = (Rank::new(number, flags), timer.period, 0);
    if state.rank.has(Rank::LIMITED | Rank::OWN_START) {
        let terms = &mut terms[index as usize];
        (terms.start, terms.times) = (timer.start, timer.times);
    }
}

impl<T: Clone> Store<T> {
    pub(super) fn copy_from(&mut self, source: &Self) {
        self.nodes.clone_from(&source.nodes);
        self.terms.clone_from(&source.terms);
        (self.first_vacant, self.len, self.spent) = (source.first_vacant, source.len, source.spent);
        (self.retired, self.created) = (source.retired, source.created);
    }
}
