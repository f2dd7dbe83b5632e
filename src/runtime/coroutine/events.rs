//! Waiting for events, one value at a time or through an inbox.

use core::fmt;
use core::task::{Poll, Waker, ready};

use super::wait::WaitHandle;
use crate::runtime::event::{Emission, Event, Queued};
use crate::runtime::frame::Co;
use crate::runtime::storage::Cursor;

/// Keeps, in order, every value of an event for one coroutine. See [`Co::subscribe`].
///
/// ```
/// use hitchless::Runtime;
/// use std::time::Duration;
///
/// let mut shown = Vec::new();
/// let mut runtime = Runtime::<Vec<u32>>::new();
/// let level_up = runtime.event::<u32>();
/// runtime.start(&mut shown, async move |co| {
///     let mut levels = co.subscribe(level_up);
///     loop {
///         let level = levels.next().await;
///         co.with(|shown, _| shown.push(level));
///         co.wait(Duration::from_millis(100)).await; // the fanfare
///     }
/// });
///
/// (2..=4).for_each(|level| runtime.emit(level_up, level));
/// (0..3).for_each(|_| runtime.tick(&mut shown, Duration::from_millis(100)));
/// assert_eq!(shown, [2, 3, 4]);
/// ```
#[must_use = "an inbox keeps values only until it is dropped"]
pub struct Inbox<'a, W, T> {
    co: &'a Co<W>,
    event: Event<T>,
    /// The last emission that came too early for it.
    since: u64,
    unread: Cursor<Queued>,
}

impl<W> WaitHandle<'_, W> {
    #[inline(never)]
    fn begin_listening(&mut self, event: u64, waker: &Waker) {
        let (executor, task) = (self.co.executor(), &self.co.task);
        let slot = executor.begin_listening(task, event, executor.hears_since(task), false);
        _ = self.begin::<()>(slot, waker);
    }

    /// Polls a wait for an event, which has begun.
    #[inline]
    fn poll_heard(&mut self, waker: &Waker) -> Poll<Emission> {
        let emission = ready!(self.poll_outcome(waker, |wait| wait.heard.take()));
        self.co.executor().go_on_hearing(&self.co.task, 0);
        Poll::Ready(emission.expect("only an emission releases a listener"))
    }
}

impl<W> Co<W> {
    /// Resumes with the next value that is [emitted](crate::Frame::emit) on `event`.
    ///
    /// A coroutine that waits again at once misses no value, even of several in one frame: its next
    /// wait hears all that is still queued, its own emissions included. A pause loses nothing, and a
    /// spawned coroutine hears what was emitted since the `spawn`. One that waits for other things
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
    ///
    /// # Panics
    /// If `event` is the default, or was made with another type.
    #[inline]
    #[track_caller]
    pub fn wait_for<T: Clone + 'static>(&self, event: Event<T>) -> impl Future<Output = T> {
        let event = event.checked_bits();
        self.wait_by(
            #[cfg_attr(not(debug_assertions), inline(always))]
            move |wait, waker| {
                if wait.has_begun() {
                    return wait.poll_heard(waker).map(|emission| emission.value());
                }
                wait.begin_listening(event, waker);
                Poll::Pending
            },
        )
    }

    /// An inbox for every value that is emitted on `event` from now on, even while this coroutine
    /// is busy with another wait, or paused. It begins with any undelivered values that a
    /// [`wait_for`](Self::wait_for) in its place would hear.
    ///
    /// Its values count as [queued events](crate::Frame::queued_event_count) until they are taken or it is
    /// dropped.
    ///
    /// # Panics
    /// If `event` is the default, or was made with another type.
    #[track_caller]
    pub fn subscribe<T: Clone + 'static>(&self, event: Event<T>) -> Inbox<'_, W, T> {
        let executor = self.executor();
        let since = executor.hears_since(&self.task);
        let unread = executor.events.subscribe(&executor.pool, event.checked_bits(), since);
        Inbox { co: self, event, since, unread }
    }
}

impl<W, T: Clone + 'static> Inbox<'_, W, T> {
    /// Takes the oldest value, and waits for one if there is none. Dropping the wait loses nothing.
    ///
    /// It goes straight on with a value that a coroutine step has delivered. A newer one comes in
    /// its turn, as for [`Co::wait_for`], so coroutines that answer each other cannot spin.
    #[allow(clippy::should_implement_trait, reason = "it is an iterator's `next`, awaited")]
    pub fn next(&mut self) -> impl Future<Output = T> {
        self.co.wait_by(move |wait, waker| {
            if wait.has_begun() {
                ready!(wait.poll_heard(waker));
            }
            let (executor, task) = (self.co.executor(), &self.co.task);
            if self.unread.peek().is_some_and(|next| executor.events.has_popped(next.number))
                && let Some(value) = self.try_next()
            {
                return Poll::Ready(value);
            }
            wait.begin(
                executor.begin_listening(task, self.event.to_bits(), self.since, true),
                waker,
            )
        })
    }

    /// Takes the oldest value without waiting, even one that was emitted a moment ago.
    pub fn try_next(&mut self) -> Option<T> {
        // Cloned first, so that a panic loses no value.
        let value = self.unread.peek()?.value();
        self.unread.advance();
        Some(value)
    }
}

impl<W, T> Drop for Inbox<'_, W, T> {
    fn drop(&mut self) {
        self.co.executor().events.unsubscribe(self.event.to_bits());
    }
}

impl<W, T> fmt::Debug for Inbox<'_, W, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").field("event", &self.event).finish_non_exhaustive()
    }
}
