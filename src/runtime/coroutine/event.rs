//! Events: values that are queued when emitted, and handed to their waiters in the coroutine step.
#![allow(unsafe_code)]

use core::any::TypeId;
use core::cell::{Cell, RefCell};
use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::num::NonZeroU64;
use core::task::{Poll, ready};

use super::Co;
use super::linked_nodes::Queued;
use super::wait_node::{Extra, Kind, Place};
use crate::runtime::Frame;
use crate::runtime::closure_pool::{ClosurePool, SizeClass};
use crate::runtime::ptr::Ptr;
use crate::runtime::unwind::FirstPanic;
use crate::{Soa, SoaMap};

/// Names something that happens with a `T`, and that coroutines wait for at no cost per frame.
///
/// It is `Copy` and 8 bytes, and holds nothing, so it needs no freeing. It belongs to the runtime
/// that made it.
///
/// ```
/// use hitchless::Runtime;
/// use std::time::Duration;
///
/// let mut score = 0;
/// let mut runtime = Runtime::<u32>::new();
/// let killed = runtime.event::<u32>();
/// runtime.start(&mut score, async move |co| {
///     loop {
///         let bounty = co.wait_for(killed).await;
///         co.with(|score, _| *score += bounty);
///     }
/// });
///
/// runtime.emit(killed, 10);
/// runtime.emit(killed, 5);
/// runtime.tick(&mut score, Duration::ZERO);
/// assert_eq!(score, 15);
/// ```
pub struct Event<T = ()>(NonZeroU64, PhantomData<fn(T) -> T>);

impl<T> Event<T> {
    /// No runtime makes this many events.
    const NULL: Self = Self(NonZeroU64::MAX, PhantomData);

    /// The id as a number, for a script, a packet or an engine's user data. It is never 0.
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// Undoes [`to_bits`](Self::to_bits), or gives `None` for 0.
    ///
    /// The bits do not say what `T` is. A listener hears only the values of its own type, so the
    /// wrong `T` hears nothing and is not heard.
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU64::new(bits) {
            Some(number) => Some(Self(number, PhantomData)),
            None => None,
        }
    }
}

/// An event that never happens, for a field that has none yet. What is emitted on it is dropped.
impl<T> Default for Event<T> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<T> Clone for Event<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Event<T> {}

impl<T> PartialEq for Event<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Event<T> {}

impl<T> Hash for Event<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> fmt::Debug for Event<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.0).finish()
    }
}

/// What precedes an emitted value in its slot. The queue and each waiter that heard it hold a count.
pub(in crate::runtime) struct Emission {
    event: u64,
    serial: u64,
    type_id: TypeId,
    drop: unsafe fn(Ptr<Self>),
    class: SizeClass,
    holders: Cell<usize>,
    next: Cell<Option<Ptr<Self>>>,
}

impl Ptr<Emission> {
    /// Gives `None` for the value of another runtime's event with the same number.
    fn cloned<T: Clone + 'static>(self) -> Option<T> {
        // SAFETY: `emit` placed a `T` here, which lives as long as the header.
        (self.type_id == TypeId::of::<T>()).then(|| unsafe { &*self.payload::<T>() }.clone())
    }

    /// # Safety
    /// The caller gives up a count on an emission in `pool`.
    pub(super) unsafe fn release(self, pool: &ClosurePool) {
        self.holders.update(|holders| holders - 1);
        if self.holders.get() == 0 {
            let mut panic = FirstPanic::default();
            // SAFETY: nobody else holds it; `drop` and `class` are those that `emit` gave it.
            unsafe {
                panic.catch(|| (self.drop)(self));
                pool.free(self, self.class);
            }
            panic.resume();
        }
    }
}

/// When a coroutine last stopped listening, and how far back it had listened from. Its next wait in
/// that frame listens from there too, so that nothing is lost between two turns of a loop.
#[derive(Clone, Copy, Default)]
pub(super) struct Gap {
    pub(super) frame: u64,
    pub(super) since: Option<u64>,
}

#[derive(Soa)]
struct Listeners {
    chain: Queued,
}

#[derive(Default)]
pub(in crate::runtime) struct Events {
    made: Cell<u64>,
    last_serial: Cell<u64>,
    first: Cell<Option<Ptr<Emission>>>,
    last: Cell<Option<Ptr<Emission>>>,
    /// Only events that have a listener are here.
    listeners: RefCell<SoaMap<u64, Listeners>>,
    peak: Cell<usize>,
}

impl Events {
    pub(in crate::runtime) fn try_reserve(&self, events: usize) -> Option<()> {
        self.listeners.borrow_mut().try_reserve(events).ok()
    }

    /// The most events that have had listeners at once.
    pub(in crate::runtime) fn peak(&self) -> usize {
        self.peak.get()
    }

    pub(super) fn last_serial(&self) -> u64 {
        self.last_serial.get()
    }

    pub(super) fn has_undelivered(&self) -> bool {
        self.first.get().is_some()
    }

    pub(super) fn remove_listener(&self, event: u64, listener: Ptr<Extra>) {
        self.set_listeners(event, self.listeners_of(event).without(listener));
    }

    fn listeners_of(&self, event: u64) -> Queued {
        self.listeners.borrow().get(&event).map(|row| *row.chain).unwrap_or_default()
    }

    fn set_listeners(&self, event: u64, chain: Queued) {
        let mut listeners = self.listeners.borrow_mut();
        _ = if chain.first().is_some() {
            listeners.insert(event, Listeners { chain })
        } else {
            listeners.remove(&event)
        };
        self.peak.update(|peak| peak.max(listeners.len()));
    }

    /// The caller takes over the queue's count.
    fn pop(&self, last_serial: u64) -> Option<Ptr<Emission>> {
        let emission = self.first.get().filter(|first| first.serial <= last_serial)?;
        self.first.set(emission.next.get());
        if self.first.get().is_none() {
            self.last.set(None);
        }
        Some(emission)
    }
}

impl<W> Frame<W> {
    /// Makes an event.
    pub fn event<T: Clone + 'static>(&self) -> Event<T> {
        let earlier = self.events.made.replace(self.events.made.get() + 1);
        Event(NonZeroU64::MIN.saturating_add(earlier), PhantomData)
    }

    /// Gives each coroutine that is [waiting for](Co::wait_for) `event` a clone of `value`, in the
    /// next coroutine step. Values are delivered in the order in which they were emitted.
    pub fn emit<T: Clone + 'static>(&self, event: Event<T>, value: T) {
        if self.closing.get() || event == Event::NULL {
            return;
        }
        let events = &self.events;
        events.last_serial.update(|serial| serial + 1);
        let header = Emission {
            event: event.0.get(),
            serial: events.last_serial(),
            type_id: TypeId::of::<T>(),
            // SAFETY: `release` calls this once, on its own slot.
            drop: |slot| unsafe { slot.payload::<T>().drop_in_place() },
            class: const { SizeClass::of::<Emission, T>() },
            holders: Cell::new(1),
            next: Cell::new(None),
        };
        let emission = Some(self.pool.place(|_| header, value));
        match events.last.replace(emission) {
            Some(last) => last.next.set(emission),
            None => events.first.set(emission),
        }
    }

    /// Releases the listeners of the next emission up to `last_serial`, if there is one.
    pub(super) fn deliver_event(&self, last_serial: u64) -> bool {
        let Some(emission) = self.events.pop(last_serial) else { return false };
        let mut too_late = Queued::default();
        for listener in self.events.listeners_of(emission.event).iter() {
            if listener.since.get() < emission.serial {
                emission.holders.update(|holders| holders + 1);
                self.release_waiter(listener, Kind::Heard(emission));
            } else {
                too_late = too_late.with_last(listener);
            }
        }
        self.events.set_listeners(emission.event, too_late);
        // SAFETY: `pop` gave us the queue's count.
        unsafe { emission.release(&self.pool) };
        true
    }

    /// Returns a call that drops what has been emitted so far, but nothing emitted meanwhile.
    pub(in crate::runtime) fn condemn_emissions(&self) -> impl FnOnce(&mut FirstPanic) {
        let last_serial = self.events.last_serial();
        move |panic| {
            while let Some(emission) = self.events.pop(last_serial) {
                // SAFETY: `pop` gave us the queue's count.
                panic.catch(|| unsafe { emission.release(&self.pool) });
            }
        }
    }
}

impl<W> Co<W> {
    /// Resumes with the next value that is [emitted](Frame::emit) on `event`.
    ///
    /// A coroutine that waits again at once misses no value, even of several in one frame: its next
    /// wait hears all that is still queued, its own emissions included.
    pub fn wait_for<T: Clone + 'static>(&self, event: Event<T>) -> impl Future<Output = T> {
        self.wait_by(move |wait, cx| {
            if wait.has_begun() {
                let heard = ready!(wait.poll_outcome(cx, |kind| match kind {
                    Kind::Heard(emission) => emission.cloned(),
                    _ => unreachable!("only an emission releases a listener"),
                }));
                if let Some(value) = heard {
                    return Poll::Ready(value);
                }
            }
            let (events, event) = (&self.frame.events, event.0.get());
            let listener = wait.begin_linked(cx);
            let gap = self.frame.executor.records.borrow()[self.id().0.index].gap;
            let since = gap.since.filter(|_| gap.frame == self.time().frame());
            listener.since.set(since.unwrap_or(events.last_serial()));
            events.set_listeners(event, events.listeners_of(event).with_last(listener));
            listener.node().kind.set(Kind::Listen { event });
            listener.node().place.set(Place::Subject);
            Poll::Pending
        })
    }
}
