//! The many lists that are usually empty or short, in chunks from the pool.

use alloc::vec::Vec;
use core::cell::Cell;
use core::mem::take;

use super::Ticket;
use crate::runtime::storage::{Chain, Chained, Link, Pool, Shared, unsize};

const SHORT_CHUNK: usize = 6;
/// Each chunk is a cache miss that the next must wait for, so a crowd has longer ones.
const LONG_CHUNK: usize = 30;
const CROWD: usize = 8 * LONG_CHUNK;

type Chunk = [Cell<Ticket>];

/// The waits for one event, or for the end of one coroutine, in the order in which they were pushed.
#[derive(Default)]
pub(crate) struct TicketBag {
    chunks: Chain<Chunk>,
    /// How many tickets the last chunk has. The others are full.
    in_last: usize,
    in_others: usize,
    /// Twice what the last sweep left, so that sweeps cost each push a constant time.
    sweep_above: usize,
}

fn new_chunk<const LEN: usize>(pool: &Pool, filler: Ticket) -> Link<Chunk> {
    let chunk = || Chained::new(core::array::from_fn::<_, LEN, _>(|_| Cell::new(filler)));
    unsize!(Shared::new_with(pool, chunk), Chained<Chunk>)
}

impl TicketBag {
    #[inline]
    fn len(&self) -> usize {
        self.in_others + self.in_last
    }

    /// A count of its `live` waits, if the caller has one, spares it needless sweeps.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn push(
        &mut self,
        pool: &Pool,
        ticket: Ticket,
        live: usize,
        is_current: impl Fn(Ticket) -> bool,
    ) {
        if !self.try_push(ticket) {
            self.push_when_full(pool, ticket, live, is_current);
        }
    }

    #[inline]
    fn try_push(&mut self, ticket: Ticket) -> bool {
        let Some(place) = self.chunks.last().and_then(|last| last.get(self.in_last)) else {
            return false;
        };
        place.set(ticket);
        self.in_last += 1;
        true
    }

    #[cold]
    #[inline(never)]
    fn push_when_full(
        &mut self,
        pool: &Pool,
        ticket: Ticket,
        live: usize,
        is_current: impl Fn(Ticket) -> bool,
    ) {
        if self.len() > self.sweep_above.max(2 * live) {
            take(self).drain(|chunk| {
                let current = chunk.iter().map(Cell::get).filter(|&ticket| is_current(ticket));
                current.for_each(|ticket| self.push_or_grow(pool, ticket));
            });
            self.sweep_above = 2 * self.len();
        }
        self.push_or_grow(pool, ticket);
    }

    #[inline]
    fn push_or_grow(&mut self, pool: &Pool, ticket: Ticket) {
        if !self.try_push(ticket) {
            (self.in_others, self.in_last) = (self.len(), 1);
            self.chunks.push(match self.in_others {
                ..CROWD => new_chunk::<SHORT_CHUNK>(pool, ticket),
                _ => new_chunk::<LONG_CHUNK>(pool, ticket),
            });
        }
    }

    /// Empties it into `tickets`. It leaves out the stale ones if there is no room for them.
    #[inline]
    pub(crate) fn move_to(
        &mut self,
        tickets: &mut Vec<Ticket>,
        is_current: impl Fn(Ticket) -> bool,
    ) {
        let all_fit = self.len() <= tickets.capacity() - tickets.len();
        self.drain(|chunk| match chunk.iter().map(Cell::get) {
            all if all_fit => tickets.extend(all),
            all => tickets.extend(all.filter(|&ticket| is_current(ticket))),
        });
    }

    /// Keeps a lone chunk, since a listener mostly comes straight back.
    #[inline]
    pub(crate) fn drain(&mut self, mut each: impl FnMut(&Chunk)) {
        let in_last = take(&mut self.in_last);
        self.sweep_above = 0;
        if take(&mut self.in_others) == 0 {
            return each(&self.chunks.last().unwrap_or_default()[..in_last]);
        }
        while let Some(chunk) = self.chunks.pop() {
            each(if self.chunks.is_empty() { &chunk[..in_last] } else { &chunk });
        }
    }
}

#[cfg(test)]
mod tests {
    use core::num::NonZeroU64;

    use super::*;
    use crate::runtime::ticket::WaitSlot;

    fn ticket(task: usize) -> Ticket {
        Ticket::new(NonZeroU64::MIN, task as u32, WaitSlot::IN_TASK)
    }

    #[test]
    fn tickets_come_back_in_order_across_both_sizes_of_chunk() {
        let pool = Pool::new();
        let mut bag = TicketBag::default();
        for len in [0, 1, SHORT_CHUNK, 2, CROWD, CROWD + 1, CROWD + 2 * LONG_CHUNK, 2 * CROWD + 7] {
            (0..len).for_each(|task| bag.push(&pool, ticket(task), 0, |_| true));
            let mut tickets = Vec::with_capacity(len);
            bag.move_to(&mut tickets, |_| false);
            assert!(tickets.into_iter().eq((0..len).map(ticket)));
        }
    }

    #[test]
    fn stale_tickets_do_not_pile_up() {
        let (pool, is_current) = (Pool::new(), |ticket: Ticket| ticket.task().is_multiple_of(50));
        let (mut bag, mut tickets) = (TicketBag::default(), Vec::new());
        (0..1000).for_each(|task| bag.push(&pool, ticket(task), 0, is_current));
        assert!(bag.len() <= 2 * 20 + SHORT_CHUNK);
        bag.move_to(&mut tickets, is_current);
        assert!(tickets.into_iter().eq((0..1000).step_by(50).map(ticket)));
    }
}
