//! Events: values that are queued when emitted, and handed to their listeners in the coroutine step.

mod emission;
mod id;

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::any::Any;
use core::cell::{Cell, RefCell, RefMut};
use core::mem::{swap, take};
use core::panic::Location;
use std::collections::HashMap;

use emission::Emitted;
pub(crate) use emission::{Emission, Queued};
use foldhash::fast::FixedState;
pub use id::Event;

use super::storage::{Chain, Cursor, Pool};
use super::ticket::{Ticket, TicketBag};

/// An event that has listeners or inboxes.
#[derive(Default)]
struct Channel {
    /// The listeners that will hear the next emission.
    tickets: TicketBag,
    /// Those, and the listeners that began too late for it.
    listeners: usize,
    inboxes: usize,
    /// The inboxes share one log, so an emission costs the same however many there are.
    log_end: Option<Cursor<Queued>>,
}

impl Channel {
    fn is_in_use(&self) -> bool {
        self.listeners + self.inboxes > 0
    }
}

/// Emissions are numbered from 1. A listener hears those above its `since`.
#[derive(Default)]
pub(crate) struct Events {
    last_emitted: Cell<u64>,
    last_popped: Cell<u64>,
    undelivered: RefCell<Chain<Emitted<dyn Any>>>,
    queued: Rc<Cell<usize>>,
    /// The event last used, and its channel, even if that is empty. Listeners mostly come in runs.
    current: RefCell<(u64, Channel)>,
    /// The other channels that are in use, and an empty one in place of the current.
    channels: RefCell<HashMap<u64, Channel, FixedState>>,
    /// How many fill `channels` by half or less. Such a map clears its tombstones in place.
    room: Cell<usize>,
    /// The most that were in use beside the current.
    peak_channels: Cell<usize>,
    /// With none, an emission need not look its event up.
    inboxes: Cell<usize>,
}

impl Events {
    pub(crate) fn try_reserve(&self, events: usize) -> Option<()> {
        // The current event has a place even if nobody listens to it.
        let (mut channels, room) = (self.channels.borrow_mut(), events.checked_add(1)?);
        let more = room.checked_mul(2)?.saturating_sub(channels.len());
        channels.try_reserve(more).ok()?;
        self.room.update(|old| old.max(room));
        Some(())
    }

    pub(crate) fn shrink_to_fit(&self) {
        let mut channels = self.channels.borrow_mut();
        self.room.set(channels.len());
        channels.shrink_to(2 * self.room.get());
    }

    /// The most events that have had listeners or inboxes at once.
    pub(crate) fn peak(&self) -> usize {
        let idle = usize::from(!self.current.borrow().1.is_in_use());
        self.peak_channels.get().max(self.channels.borrow().len().saturating_sub(idle))
    }

    /// How many values are undelivered, in an inbox or in a backlog.
    #[inline]
    pub(crate) fn queued(&self) -> usize {
        self.queued.get()
    }

    #[inline]
    pub(crate) fn last_emitted(&self) -> u64 {
        self.last_emitted.get()
    }

    /// Whether the emission with this number has left the queue.
    #[inline]
    pub(crate) fn has_popped(&self, number: u64) -> bool {
        number <= self.last_popped.get()
    }

    #[track_caller]
    pub(crate) fn push<T: 'static>(&self, pool: &Pool, event: u64, value: T) {
        self.last_emitted.update(|number| number + 1);
        let emission = Emission::new(
            pool,
            event,
            self.last_emitted(),
            Location::caller(),
            &self.queued,
            value,
        );
        if self.inboxes.get() > 0
            && let Some(end) = &mut self.channel(event).log_end
        {
            end.push(pool, emission.queued());
        }
        emission.enter_queue();
        self.undelivered.borrow_mut().push(emission.0);
    }

    /// The next emission, unless its number is above `last`.
    #[inline]
    pub(crate) fn pop(&self, last: u64) -> Option<Emission> {
        if self.has_popped(last) {
            return None;
        }
        self.last_popped.update(|number| number + 1);
        self.undelivered.borrow_mut().pop().map(Emission).inspect(Emission::leave_queue)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn channel(&self, event: u64) -> RefMut<'_, Channel> {
        let mut current = self.current.borrow_mut();
        if current.0 != event {
            self.switch_to(event, &mut current);
        }
        RefMut::map(current, |(_, channel)| channel)
    }

    #[inline(never)]
    fn switch_to(&self, event: u64, current: &mut (u64, Channel)) {
        let mut channels = self.channels.borrow_mut();
        if !current.1.is_in_use() {
            channels.remove(&current.0);
        } else if let Some(place) = channels.get_mut(&current.0) {
            swap(place, &mut current.1);
        }
        *current = (event, take(channels.entry(event).or_default()));
        let len = channels.len();
        self.peak_channels.update(|peak| peak.max(len - 1));
        if len > self.room.get() {
            self.room.set(len);
            channels.reserve(len);
        }
    }

    /// Counts `new` listeners, and adds a ticket to those that will hear the next emission.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn listen(
        &self,
        pool: &Pool,
        event: u64,
        new: usize,
        ticket: Option<Ticket>,
        is_current: impl Fn(Ticket) -> bool,
    ) {
        let channel = &mut *self.channel(event);
        channel.listeners += new;
        if let Some(ticket) = ticket {
            channel.tickets.push(pool, ticket, channel.listeners, is_current);
        }
    }

    /// Notes that `count` listeners have heard a value or given up.
    pub(crate) fn remove_listeners(&self, event: u64, count: usize) {
        let channel = &mut *self.channel(event);
        channel.listeners -= count;
        if channel.listeners == 0 {
            channel.tickets = TicketBag::default();
        }
    }

    /// Takes the tickets of those who hear the next emission. They still count as listeners.
    #[inline]
    pub(crate) fn move_tickets(
        &self,
        event: u64,
        to: &mut Vec<Ticket>,
        is_current: impl Fn(Ticket) -> bool,
    ) {
        self.channel(event).tickets.move_to(to, is_current);
    }

    /// A new inbox's place, before the undelivered emissions above `since`.
    pub(crate) fn subscribe(&self, pool: &Pool, event: u64, since: u64) -> Cursor<Queued> {
        let undelivered = self.undelivered.borrow();
        let any = since < self.last_emitted();
        let earlier = undelivered
            .iter()
            .take_while(|_| any)
            .map(Emission)
            .filter(|value| value.is_for(event, since));
        let channel = &mut *self.channel(event);
        channel.inboxes += 1;
        self.inboxes.update(|all| all + 1);
        channel
            .log_end
            .get_or_insert_with(|| Cursor::new(pool))
            .preceded_by(pool, earlier.map(|value| value.queued()))
    }

    pub(crate) fn unsubscribe(&self, event: u64) {
        let channel = &mut *self.channel(event);
        channel.inboxes -= 1;
        self.inboxes.update(|all| all - 1);
        channel.log_end.take_if(|_| channel.inboxes == 0);
    }
}
