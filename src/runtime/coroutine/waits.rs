//! The waits on frames, conditions and other coroutines.

use core::task::Poll;

use crate::runtime::executor::{Ended, Kind, ListId};
use crate::runtime::frame::Co;
use crate::runtime::ids::TaskId;

impl<W> Co<W> {
    /// Resumes in the next frame's coroutine step, whatever phase it began in.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut shown, mut runtime) = (String::new(), Runtime::<String>::new());
    /// runtime.start(&mut shown, async |co| {
    ///     for letter in "hello".chars() {
    ///         co.with(|shown, _| shown.push(letter));
    ///         co.next_frame().await;
    ///     }
    /// });
    ///
    /// runtime.tick(&mut shown, ms(16));
    /// assert_eq!(shown, "he");
    /// ```
    #[inline]
    pub fn next_frame(&self) -> impl Future<Output = ()> {
        self.wait_by(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |wait, waker| wait.poll_listed(waker, || Kind::NextFrame),
        )
    }

    /// Resumes `count` frames from now, and no sooner than the next.
    #[inline]
    pub fn frames(&self, count: u64) -> impl Future<Output = ()> {
        self.wait_by(move |wait, waker| {
            let co = wait.co;
            wait.poll_listed(waker, || Kind::Frame(co.time().frame().saturating_add(count)))
        })
    }

    /// Resumes in the next fixed step, after its systems and timers. That may be in this frame.
    #[inline]
    pub fn fixed_update(&self) -> impl Future<Output = ()> {
        self.wait_by(|wait, waker| wait.poll_listed(waker, || Kind::FixedUpdate))
    }

    /// Resumes after the `EndOfFrame` systems, in this frame if that point is still to come.
    #[inline]
    pub fn end_of_frame(&self) -> impl Future<Output = ()> {
        self.wait_by(|wait, waker| wait.poll_listed(waker, || Kind::EndOfFrame))
    }

    /// Asks `condition` once a frame, from the next frame on, and resumes when it holds.
    ///
    /// ```
    /// use hitchless::Runtime;
    /// use std::time::Duration;
    ///
    /// let ms = Duration::from_millis;
    /// let (mut enemies, mut runtime) = (3, Runtime::<u32>::new());
    /// runtime.start(&mut enemies, async |co| {
    ///     co.until(|enemies| *enemies == 0).await;
    ///     co.with(|enemies, _| *enemies = 10); // The next wave.
    /// });
    ///
    /// enemies = 0;
    /// runtime.tick(&mut enemies, ms(16));
    /// assert_eq!(enemies, 10);
    /// ```
    #[inline]
    pub fn until(&self, mut condition: impl FnMut(&W) -> bool) -> impl Future<Output = ()> {
        self.until_some(move |world| condition(world).then_some(()))
    }

    /// As [`until`](Self::until), but asks at once, and does not suspend if the condition holds.
    #[inline]
    pub fn now_or_until(&self, mut condition: impl FnMut(&W) -> bool) -> impl Future<Output = ()> {
        self.wait_by(move |wait, waker| {
            let co = wait.co;
            let mut ask = || co.with(|world, _| condition(world).then_some(()));
            if !wait.has_begun() && ask().is_some() && co.may_go_on() {
                return Poll::Ready(());
            }
            wait.poll_condition(waker, ask)
        })
    }

    /// As [`until`](Self::until), but resumes when `condition` no longer holds.
    #[inline]
    pub fn wait_while(&self, mut condition: impl FnMut(&W) -> bool) -> impl Future<Output = ()> {
        self.until(move |world| !condition(world))
    }

    /// Asks `find` once a frame, from the next frame on, and resumes with the first thing it finds.
    #[inline]
    pub fn until_some<T>(&self, mut find: impl FnMut(&W) -> Option<T>) -> impl Future<Output = T> {
        self.wait_by(move |wait, waker| {
            let co = wait.co;
            wait.poll_condition(waker, || co.with(|world, _| find(world)))
        })
    }

    /// Resumes when another coroutine has ended, and goes straight on if it has already.
    ///
    /// Waiters resume in order, right after the coroutine that ended or stopped that one, or in the
    /// next coroutine step if something else stopped it.
    pub fn finished(&self, id: TaskId) -> impl Future<Output = Ended> {
        self.wait_by(move |wait, waker| {
            let co = wait.co;
            if wait.has_begun() {
                wait.poll_outcome(waker, |wait| match wait.kind.get() {
                    Kind::Finished { how, .. } => how,
                    _ => unreachable!("only the task's end releases its waiters"),
                })
            } else if let Some(other) = co.executor().live(id) {
                wait.begin(co.executor().begin_finish(&co.task, &other.task), waker)
            } else if co.may_go_on() {
                Poll::Ready(Ended::Gone)
            } else {
                let gone = Kind::Finished { how: Ended::Gone, links: 0 };
                wait.begin(co.executor().begin_listed(&co.task, Some(ListId::Frame), gone), waker)
            }
        })
    }
}
