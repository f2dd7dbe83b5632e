//! Waits for events.
//!
//! A listener that is paused goes on listening, and each value joins its task's *backlog*. A resume
//! wakes the task, and the next step then gives the backlog to whatever waits it has.

use core::cmp::Reverse;

use super::{Executor, HasTask, Kind, Stage, Task, Wait};
use crate::runtime::event::Emission;
use crate::runtime::storage::growth::grow_vec;
use crate::runtime::storage::{Chained, Shared};
use crate::runtime::ticket::{Pass, Ticket, WaitSlot};

impl Wait {
    /// The last listener takes the emission over, so that its clone of an `Rc` can be the only one.
    #[inline]
    pub(crate) fn hear(&self, emission: &mut Option<Emission>, is_last: bool) {
        self.kind.set(Kind::Heard);
        self.heard.set(if is_last { emission.take() } else { emission.clone() });
    }
}

impl<C: HasTask> Executor<C> {
    /// Has the task's next waits in this frame hear the emissions after `since`.
    #[inline]
    pub(crate) fn go_on_hearing(&self, task: &Task, since: u64) {
        // At worst, a wait that comes just 2³² frames later hears what is queued already.
        task.hears_since_in_frame.set(self.frame_number.get() as u32);
        task.hears_since.set(since);
    }

    /// The last emission that comes too early for a wait of `task` that begins now.
    #[inline]
    pub(crate) fn hears_since(&self, task: &Task) -> u64 {
        let goes_on = task.hears_since_in_frame.get() == self.frame_number.get() as u32;
        self.events.last_emitted().min(if goes_on { task.hears_since.get() } else { u64::MAX })
    }

    /// Begins a wait for the next emission of `event` after `since`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn begin_listening(
        &self,
        task: &Task,
        event: u64,
        since: u64,
        has_inbox: bool,
    ) -> WaitSlot {
        // All who would hear the whole queue would hear a backlog too.
        let since = if self.events.has_popped(since) { 0 } else { since };
        let ticket = self.claim(task, Kind::Listen { event, since, has_inbox });
        if since != 0 {
            self.add_late(since, ticket);
        }
        self.add_listener(event, 1, (since == 0).then_some(ticket));
        ticket.slot()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn add_listener(&self, event: u64, new: usize, ticket: Option<Ticket>) {
        self.events.listen(&self.pool, event, new, ticket, |ticket| self.is_current(ticket));
    }

    #[inline(never)]
    fn add_late(&self, since: u64, ticket: Ticket) {
        if self.late.borrow().len() == self.late.borrow().capacity() {
            self.sweep_late();
        }
        self.late.borrow_mut().push(Reverse((since, ticket)));
    }

    pub(super) fn sweep_late(&self) {
        self.late.borrow_mut().retain(|&Reverse((_, ticket))| self.is_current(ticket));
    }

    /// Lends `work` the tickets of those who hear `emission`. It must not panic.
    pub(crate) fn line_up(&self, emission: Emission, work: impl FnOnce(&Pass<'_>, Emission)) {
        let mut late = self.late.borrow_mut();
        while let Some(&Reverse((since, ticket))) = late.peek()
            && since < emission.number
        {
            late.pop();
            if let Some(Kind::Listen { event, .. }) = self.inspect(ticket, |wait| wait.kind.get()) {
                self.add_listener(event, 0, Some(ticket));
            }
        }
        drop(late);
        let mut tickets = self.in_pass.take();
        self.events.move_tickets(emission.event, &mut tickets, |ticket| self.is_current(ticket));
        // Only late and paused listeners come out of turn, so this is mostly one scan.
        tickets.sort_unstable_by_key(|ticket| ticket.serial);
        work(&Pass::over(&mut tickets), emission);
        tickets.clear();
        grow_vec(&mut tickets, 2 * self.room.get());
        self.in_pass.replace(tickets);
    }

    /// Gives `emission` to a wait, if that can take it now.
    #[cold]
    pub(crate) fn hand_over(
        &self,
        task: &Task,
        ticket: Ticket,
        emission: &mut Option<Emission>,
        is_last: bool,
    ) -> bool {
        let Some(wait) = self.wait_of(task, ticket) else { return false };
        let has_inbox = || matches!(wait.kind.get(), Kind::Listen { has_inbox: true, .. });
        if (task.is_paused() || task.has_backlog.get()) && !has_inbox() {
            emission.as_ref().inspect(|emission| self.add_to_backlog(task, ticket, emission));
            return false;
        }
        wait.hear(emission, is_last);
        true
    }

    #[cold]
    fn add_to_backlog(&self, task: &Task, ticket: Ticket, emission: &Emission) {
        self.add_listener(emission.event, 0, Some(ticket));
        let mut record = self.record(task);
        // Two waits of one task may hear the same value.
        if core::mem::replace(&mut record.last_in_backlog, emission.number) != emission.number {
            record.backlog.push(Shared::new(&self.pool, Chained::new(emission.queued())));
            task.has_backlog.set(true);
        }
    }

    pub(crate) fn pop_backlog(&self, task: &Task) -> Option<Emission> {
        let backlog = &mut self.record(task).backlog;
        let emission = Emission::clone(&*backlog.pop()?);
        task.has_backlog.set(!backlog.is_empty());
        Some(emission)
    }

    /// Gives a value of the backlog to each wait of `task` that listens for it, and parks those.
    pub(crate) fn hear_from_backlog(&self, task: &Task, emission: &Emission) {
        for slot in self.slots_of(task) {
            let wait = self.wait(task, slot);
            if let Kind::Listen { event, since, .. } = wait.kind.get()
                && emission.is_for(event, since)
            {
                self.events.remove_listeners(event, 1);
                // The event still has its old ticket.
                wait.park_as(self.new_serial());
                wait.hear(&mut Some(emission.clone()), true);
            }
        }
    }

    /// A wait that [`hear_from_backlog`](Self::hear_from_backlog) has given a value.
    pub(crate) fn parked_hearer(&self, task: &Task) -> Option<Ticket> {
        self.slots_of(task).find_map(|slot| {
            let wait = self.wait(task, slot);
            let has_value = wait.is(Stage::Parked) && matches!(wait.kind.get(), Kind::Heard);
            has_value.then(|| wait.ticket(task, slot))
        })
    }
}
