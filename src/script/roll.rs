//! A list of scripts in the order started, which is thinned as it is walked.

use super::ScriptId;
use crate::collections::List;
use crate::memory::ReserveError;
use crate::time::TimerKey;

/// Where a script is kept. The key goes stale when it ends.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    pub(super) id: ScriptId,
    pub(super) key: TimerKey,
}

/// A walk [takes](Self::take) each ticket and [keeps](Self::keep) some. It may stop anywhere: the
/// roll is always what was kept, and then what has not been taken.
pub(super) struct Roll {
    tickets: List<Ticket>,
    kept: usize,
    taken: usize,
}

impl Roll {
    pub(super) const fn new() -> Self {
        Self { tickets: List::new(), kept: 0, taken: 0 }
    }

    pub(super) fn make_room(&mut self, tickets: usize) -> Result<(), ReserveError> {
        self.tickets.try_reserve(tickets.saturating_sub(self.tickets.len()))
    }

    /// How many tickets fit before it must grow.
    #[inline]
    pub(super) fn spare(&self) -> usize {
        self.tickets.capacity() - self.tickets.len()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.tickets.len() - (self.taken - self.kept)
    }

    #[inline]
    pub(super) fn is_being_walked(&self) -> bool {
        self.taken > 0
    }

    fn parts(&self) -> [&[Ticket]; 2] {
        [&self.tickets[..self.kept], &self.tickets[self.taken..]]
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Ticket> {
        self.parts().into_iter().flatten().copied()
    }

    pub(super) fn find(&self, id: ScriptId) -> Option<TimerKey> {
        let [kept, rest] = self.parts();
        let part = if rest.first().is_some_and(|first| first.id <= id) { rest } else { kept };
        Some(part[part.binary_search_by_key(&id, |ticket| ticket.id).ok()?].key)
    }

    /// `ticket` must be the latest.
    #[inline]
    pub(super) fn push(&mut self, ticket: Ticket) {
        self.tickets.push(ticket);
    }

    /// The walk's next ticket. After the last, a new walk begins.
    #[inline]
    pub(super) fn take(&mut self) -> Option<Ticket> {
        let Some(&ticket) = self.tickets.get(self.taken) else {
            self.rewind();
            return None;
        };
        self.taken += 1;
        Some(ticket)
    }

    /// Puts back the ticket that was just taken.
    #[inline]
    pub(super) fn keep(&mut self, ticket: Ticket) {
        self.tickets[self.kept] = ticket;
        self.kept += 1;
    }

    #[inline]
    pub(super) fn rewind(&mut self) {
        if self.kept < self.taken {
            let len = self.len();
            self.tickets.copy_within(self.taken.., self.kept);
            self.tickets.truncate(len);
        }
        (self.kept, self.taken) = (0, 0);
    }

    pub(super) fn retain(&mut self, keep: impl Fn(Ticket) -> bool) {
        self.rewind();
        self.tickets.retain(|&ticket| keep(ticket));
    }

    /// Moves in the tickets of `others`, which may be in any order. Neither is being walked.
    pub(super) fn merge(&mut self, others: &mut Self) {
        others.tickets.sort_unstable_by_key(|ticket| ticket.id);
        let mut old = self.tickets.len();
        self.tickets.extend_from_slice(&others.tickets);
        let tickets = &mut self.tickets[..];
        for (earlier_others, &other) in others.tickets.iter().enumerate().rev() {
            while old > 0 && tickets[old - 1].id > other.id {
                tickets[old + earlier_others] = tickets[old - 1];
                old -= 1;
            }
            tickets[old + earlier_others] = other;
        }
        others.clear();
    }

    pub(super) fn clear(&mut self) {
        self.tickets.clear();
        (self.kept, self.taken) = (0, 0);
    }

    /// The walk goes on from the same place, or a world that is copied every frame would never
    /// finish one. Tickets of ended scripts are left out if there is no room for them.
    pub(super) fn copy_from(&mut self, source: &Self, is_live: impl Fn(Ticket) -> bool) {
        self.clear();
        if source.len() > self.spare() {
            return self.tickets.extend(source.iter().filter(|&ticket| is_live(ticket)));
        }
        source.parts().into_iter().for_each(|part| self.tickets.extend_from_slice(part));
        (self.kept, self.taken) = (source.kept, source.kept);
    }
}
