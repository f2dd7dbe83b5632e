//! Events: values that are queued when emitted, and handed to their waiters in the coroutine step.

use core::fmt;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::num::NonZeroU64;
use core::task::{Poll, ready};

use super::Co;
use super::task::Task;
use crate::runtime::ptr::Ptr;
use crate::runtime::scheduler::Label;
use crate::runtime::{FaultKind, Frame};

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

/// What a coroutine's last wait for an event leaves for its next in the same frame. That one listens
/// from as far back, so that nothing is lost between two turns of a loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gap {
    None,
    /// It would have heard all that is still queued.
    FromFirst,
    /// Its `since` is in the task's record.
    FromRecord,
}

impl<W> Frame<W> {
    /// Makes an event.
    pub fn event<T: Clone + 'static>(&self) -> Event<T> {
        let earlier = self.events.made.replace(self.events.made.get() + 1);
        Event(NonZeroU64::MIN.saturating_add(earlier), PhantomData)
    }

    /// Gives each coroutine that is [waiting for](Co::wait_for) `event` a clone of `value`, in the
    /// next coroutine step. Values are delivered in the order in which they were emitted.
    #[track_caller]
    pub fn emit<T: Clone + 'static>(&self, event: Event<T>, value: T) {
        if self.closing.get() || event == Event::NULL {
            return;
        }
        if self.limits.queued_events.is_some_and(|limit| self.queued_event_count() >= limit) {
            drop(value);
            return self.refuse(FaultKind::QueuedEvents, Label::here(None));
        }
        self.events.push(&self.pool, event.to_bits(), value);
    }

    /// How many emitted values wait for the next coroutine step, or in an [`Inbox`](super::Inbox).
    /// A value counts once, however many inboxes hold it.
    pub fn queued_event_count(&self) -> usize {
        self.events.queued()
    }

    /// Notes that `task` has stopped listening for emissions after `since`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn open_gap(&self, task: Ptr<Task>, since: u64) {
        // At worst, a wait that comes just 2³² frames later hears what is queued already.
        task.gap_frame.set(self.time().frame() as u32);
        task.gap.set(if since == 0 { Gap::FromFirst } else { Gap::FromRecord });
        if since != 0 {
            self.executor.records.borrow_mut()[task.id.0.index].gap_since = since;
        }
    }

    /// The last emission that comes too early for a wait of `task` that begins now.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn listening_since(&self, task: Ptr<Task>) -> u64 {
        let is_this_frame = task.gap_frame.get() == self.time().frame() as u32;
        match task.gap.get() {
            Gap::FromFirst if is_this_frame => 0,
            Gap::FromRecord if is_this_frame => {
                self.executor.records.borrow()[task.id.0.index].gap_since
            }
            _ => self.events.last_serial(),
        }
    }
}

impl<W> Co<W> {
    /// Resumes with the next value that is [emitted](Frame::emit) on `event`.
    ///
    /// A coroutine that waits again at once misses no value, even of several in one frame: its next
    /// wait hears all that is still queued, its own emissions included. One that does other things
    /// in between should [`subscribe`](Self::subscribe).
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut score, mut runtime) = (0, Runtime::<u32>::new());
    /// let killed = runtime.event::<u32>();
    /// runtime.start(&mut score, async move |co| {
    ///     let bounty = co.wait_for(killed).await;
    ///     co.with(|score, _| *score += bounty);
    /// });
    ///
    /// runtime.emit(killed, 50);
    /// runtime.tick(&mut score, ms(16));
    /// assert_eq!(score, 50);
    /// ```
    #[inline]
    pub fn wait_for<T: Clone + 'static>(&self, event: Event<T>) -> impl Future<Output = T> {
        self.wait_by(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move |wait, cx| {
                if wait.has_begun()
                    && let Some(value) = ready!(wait.poll_heard(cx, Ptr::cloned))
                {
                    return Poll::Ready(value);
                }
                let co = wait.co;
                wait.listen(cx, event.to_bits(), || co.frame.listening_since(co.task));
                Poll::Pending
            },
        )
    }
}
