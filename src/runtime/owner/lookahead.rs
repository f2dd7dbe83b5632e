//! Fetches the memory of timers and coroutines ahead of their turn on the roll.
//!
//! It comes in steps, each of which needs what the last asked for.

use super::forest::Node;
use super::member::{Member, Packed};
use super::{Membership, Owner};
use crate::runtime::Frame;

/// How many members lie between two steps.
const LEAD: usize = 10;

/// What is about to be done to a member.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::runtime) enum Fate {
    PauseOrResume,
    End,
}

impl<W> Frame<W> {
    /// Asks for the nodes of one member and of its owner.
    #[inline(always)]
    pub(in crate::runtime) fn prefetch_place(
        &self,
        owner: Option<Owner>,
        member: Option<Membership>,
    ) {
        if let Some((owner, member)) = owner.zip(member) {
            let nodes = &self.owners.borrow().nodes;
            [owner.0, member.0].iter().for_each(|key| nodes.prefetch(key.index, size_of::<Node>()));
        }
    }

    /// Guesses what the end of a small owner will touch, so that those misses overlap.
    #[inline(always)]
    pub(super) fn prefetch_likely_members(&self, owner: Owner) {
        // A unit's first member is made right after it, and their places are freed together too.
        self.owners.borrow().nodes.prefetch(owner.0.index.wrapping_add(1), size_of::<Node>());
        let running = self.running.get();
        if let Some(task) = running.task.filter(|_| running.owner == Some(owner)) {
            self.executor.prefetch(task, Fate::End);
        }
    }

    /// Takes the next of the members that are on the roll above the first `earlier`.
    #[inline(always)]
    pub(super) fn next_on_roll(&self, earlier: usize, fate: Fate) -> Option<Member> {
        let members = &mut self.owners.borrow_mut().roll.members;
        if members.len() > LEAD {
            self.look_ahead(members, fate);
        }
        if members.len() > earlier { members.pop()?.map(Packed::unpack) } else { None }
    }

    #[inline(always)]
    fn look_ahead(&self, members: &[Option<Packed>], fate: Fate) {
        let ahead = |steps: usize| {
            members.get(members.len().wrapping_sub(steps * LEAD))?.map(Packed::unpack)
        };
        match ahead(3) {
            Some(Member::Timer(id)) => self.timers.prefetch(id, fate),
            Some(Member::Task(id)) => self.executor.prefetch(id, fate),
            None => {}
        }
        match ahead(2) {
            Some(Member::Timer(id)) if fate == Fate::End => self.timers.prefetch_callback(id),
            Some(Member::Task(id)) => self.executor.prefetch_task(id),
            _ => {}
        }
        if let Some(Member::Task(id)) = ahead(1) {
            self.executor.prefetch_wait(id, fate);
        }
    }
}
