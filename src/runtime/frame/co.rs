//! A coroutine's handle on its runtime.

use core::fmt;
use core::task::Waker;
use core::time::Duration;

use super::handle::{SharedFrame, Visit};
use super::{Frame, Scheduler};
use crate::runtime::event::Event;
use crate::runtime::executor::{Executor, HasTask, Task};
use crate::runtime::ids::{Owner, TaskId, TimerId};
use crate::runtime::storage::Coroutine;
use crate::time::Time;

/// What a coroutine waits with, and reaches the world through.
///
/// A coroutine is an async closure over `&Co<W>`, and a wait of your own is an `async fn` over one.
/// The world is only ever lent to a closure, so it cannot be held across an `await`.
///
/// ```
/// use hitchless::{Co, Runtime};
/// use std::time::Duration;
///
/// async fn count_down(co: &Co<Vec<u32>>, from: u32) {
///     for number in (1..=from).rev() {
///         co.with(|shown, _| shown.push(number));
///         co.wait(Duration::from_millis(100)).await;
///     }
/// }
///
/// let mut shown = Vec::new();
/// let mut runtime = Runtime::new();
/// let countdown = runtime.start(&mut shown, async |co| count_down(co, 3).await);
/// while runtime.is_running(countdown) {
///     runtime.tick(&mut shown, Duration::from_millis(20));
/// }
/// assert_eq!(shown, [3, 2, 1]);
/// ```
#[repr(C)]
pub struct Co<W> {
    frame: SharedFrame<W>,
    pub(crate) task: Task,
}

impl<W> Co<W> {
    pub(crate) fn new(task: Task, frame: &Frame<W>) -> Self {
        Self { task, frame: SharedFrame::of(frame) }
    }

    /// Whether a poll came straight from the executor, with no combinator's waker between.
    #[inline]
    pub(crate) fn is_own(&self, waker: &Waker) -> bool {
        Coroutine::is_own(self, waker)
    }

    #[inline]
    pub(crate) fn frame(&self) -> Visit<'_, W> {
        self.frame.as_ref().visit()
    }

    #[inline]
    pub(crate) fn executor(&self) -> &Executor<Self> {
        self.frame.executor()
    }

    /// Lends `f` the world and the frame.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut hp, mut runtime) = (10, Runtime::<i32>::new());
    /// runtime.start(&mut hp, async |co| {
    ///     let half = co.with(|hp, _frame| *hp / 2); // Copy out what you need after a wait.
    ///     co.next_frame().await;
    ///     co.with(|hp, _frame| *hp -= half);
    /// });
    ///
    /// runtime.tick(&mut hp, ms(16));
    /// assert_eq!(hp, 5);
    /// ```
    ///
    /// # Panics
    /// Inside another `with`, and while the coroutine is not being polled, as in a destructor that
    /// runs because it was stopped. Cleanup that needs the world belongs in
    /// [`defer`](Self::defer).
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[track_caller]
    pub fn with<R>(&self, f: impl FnOnce(&mut W, &Frame<W>) -> R) -> R {
        match self.try_with(f) {
            Some(result) => result,
            None => no_world(),
        }
    }

    /// As [`with`](Self::with), but gives `None` where that would panic.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn try_with<R>(&self, f: impl FnOnce(&mut W, &Frame<W>) -> R) -> Option<R> {
        self.frame.world().borrow(|world| f(world, &self.frame()))
    }

    /// This coroutine's id.
    pub fn id(&self) -> TaskId {
        self.task.id()
    }

    /// This coroutine's owner.
    pub fn current_owner(&self) -> Option<Owner> {
        self.task.owner()
    }

    /// See [`Frame::time`].
    #[inline]
    pub fn time(&self) -> Time {
        self.frame.time()
    }

    /// See [`Frame::spawn`].
    #[track_caller]
    pub fn spawn(&self, body: impl AsyncFnOnce(&Co<W>) + 'static) -> TaskId {
        self.frame().spawn(body)
    }

    /// See [`Frame::stop`].
    pub fn stop(&self, id: TaskId) -> bool {
        self.frame().stop(id)
    }

    /// See [`Frame::is_running`].
    pub fn is_running(&self, id: TaskId) -> bool {
        self.frame().is_running(id)
    }

    /// See [`Frame::after`].
    #[track_caller]
    pub fn after(&self, delay: Duration, f: impl FnOnce(&mut W, &Frame<W>) + 'static) -> TimerId {
        self.frame().after(delay, f)
    }

    /// See [`Frame::cancel`].
    pub fn cancel(&self, id: TimerId) -> bool {
        self.frame().cancel(id)
    }

    /// See [`Frame::emit`].
    #[track_caller]
    pub fn emit<T: Clone + 'static>(&self, event: Event<T>, value: T) {
        self.frame().emit(event, value);
    }

    /// See [`Frame::named`].
    pub fn named(&self, name: &'static str) -> Scheduler<'_, W> {
        Scheduler::new(self.frame.as_ref()).named(name)
    }

    /// See [`Frame::owned_by`].
    #[track_caller]
    pub fn owned_by(&self, owner: Owner) -> Scheduler<'_, W> {
        Scheduler::new(self.frame.as_ref()).owned_by(owner)
    }

    /// See [`Frame::unowned`].
    pub fn unowned(&self) -> Scheduler<'_, W> {
        Scheduler::new(self.frame.as_ref()).unowned()
    }
}

impl<W> HasTask for Co<W> {
    #[inline]
    fn task(&self) -> &Task {
        &self.task
    }
}

#[cold]
#[track_caller]
fn no_world() -> ! {
    panic!(
        "the world is not available inside another `with`, or while the coroutine is not running, \
         as in a destructor after a stop; put cleanup that needs it in `co.defer(|world, frame| ..)`"
    )
}

impl<W> fmt::Debug for Co<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Co").field("id", &self.id()).finish_non_exhaustive()
    }
}
