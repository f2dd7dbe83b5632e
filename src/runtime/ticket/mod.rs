//! Lists of waits.
//!
//! A list holds a [`Ticket`] for each wait, and nothing takes that out when the wait is dropped.
//! The ticket is then *stale*: a pass skips it, and a list that fills up sweeps it out.

mod bag;

use alloc::vec::Vec;
use core::cell::Cell;
use core::mem::swap;
use core::num::NonZeroU64;

pub(crate) use bag::TicketBag;

use super::storage::growth::grow_vec;

/// Tickets sort in the order in which their waits began.
///
/// It is two whole words, because the processor stalls when a copy reads what narrower stores wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket {
    /// No two waits of a runtime have the same.
    pub(crate) serial: NonZeroU64,
    /// The slot, above the task's index.
    place: u64,
}

impl Ticket {
    #[inline]
    pub(crate) fn new(serial: NonZeroU64, task: u32, slot: WaitSlot) -> Self {
        Self { serial, place: u64::from(slot.0) << 32 | u64::from(task) }
    }

    /// The index of its task.
    #[inline]
    pub(crate) fn task(self) -> u32 {
        self.place as u32
    }

    #[inline]
    pub(crate) fn slot(self) -> WaitSlot {
        WaitSlot((self.place >> 32) as u32)
    }
}

/// Where a wait's state is: in its task, or else in the side table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WaitSlot(u32);

impl WaitSlot {
    pub(crate) const IN_TASK: Self = Self(0);
    /// For a wait that has not begun.
    pub(crate) const NONE: Self = Self(u32::MAX);

    pub(crate) fn aside(index: u32) -> Self {
        Self(index + 1)
    }

    pub(crate) fn side_index(self) -> Option<u32> {
        self.0.checked_sub(1)
    }
}

/// Waits that a point of the frame goes through in order.
#[derive(Default)]
pub(crate) struct WaitList {
    pub(crate) tickets: Vec<Ticket>,
    /// How many at the front the next pass takes.
    due: usize,
    is_in_pass: bool,
}

impl WaitList {
    /// Makes every wait that is here now due.
    #[inline]
    pub(crate) fn open(&mut self) {
        self.due = self.tickets.len();
    }

    #[inline]
    pub(crate) fn has_due(&self) -> bool {
        self.due > 0
    }

    /// Moves the tickets that are due into `due`, which is empty and has as much room as this list.
    pub(crate) fn begin_pass(&mut self, due: &mut Vec<Ticket>) {
        swap(&mut self.tickets, due);
        self.tickets.extend(due.drain(self.due..));
        (self.due, self.is_in_pass) = (0, true);
    }

    /// Puts what a pass has `left` back in front. The first `due` are for a panic's next frame.
    pub(crate) fn end_pass(
        &mut self,
        left: &mut Vec<Ticket>,
        due: usize,
        is_current: impl Fn(Ticket) -> bool,
    ) {
        self.is_in_pass = false;
        grow_vec(left, self.tickets.capacity());
        if !left.is_empty() {
            swap(&mut self.tickets, left);
            self.due = due;
            if self.tickets.len() + left.len() > self.tickets.capacity() {
                left.retain(|&ticket| is_current(ticket));
                self.sweep(is_current);
            }
            self.tickets.append(left);
        }
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.tickets.len() == self.tickets.capacity()
    }

    /// Frees half of a full list or more, given room for two tickets for each live wait.
    #[cold]
    pub(crate) fn sweep(&mut self, is_current: impl Fn(Ticket) -> bool) {
        let (due, mut place) = (self.due, 0);
        self.tickets.retain(|&ticket| {
            let stays = is_current(ticket);
            self.due -= usize::from(!stays && place < due);
            place += 1;
            stays
        });
    }

    /// Whether any wait is live. In the middle of a pass it says yes.
    pub(crate) fn any_current(&mut self, is_current: impl Fn(Ticket) -> bool) -> bool {
        while self.tickets.pop_if(|last| !is_current(*last)).is_some() {}
        self.due = self.due.min(self.tickets.len());
        !self.tickets.is_empty() || self.is_in_pass
    }
}

/// Tickets that a step goes through. No list holds them meanwhile, so nothing is borrowed.
///
/// ```text
/// | kept | done | to come |
///        ^kept  ^next
/// ```
pub(crate) struct Pass<'a> {
    pub(crate) tickets: &'a [Cell<Ticket>],
    pub(crate) kept: Cell<usize>,
    /// It is written only when a loop over the tickets ends, as by a panic.
    pub(crate) next: Cell<usize>,
}

impl<'a> Pass<'a> {
    pub(crate) fn over(tickets: &'a mut [Ticket]) -> Self {
        let tickets = Cell::from_mut(tickets).as_slice_of_cells();
        Self { tickets, kept: Cell::new(0), next: Cell::new(0) }
    }

    /// Lets the ticket that was just taken keep its place.
    #[inline]
    pub(crate) fn keep(&self, ticket: Ticket) {
        self.tickets[self.kept.get()].set(ticket);
        self.kept.update(|kept| kept + 1);
    }
}
