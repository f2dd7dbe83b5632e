//! Waiting for two things at once.

use core::future::poll_fn;
use core::pin::pin;
use core::task::Poll;
use core::time::Duration;

use super::Co;

/// Which side won a [`race`](Co::race), and with what.
///
/// ```
/// use hitchless::{Either, Runtime};
/// use std::time::Duration;
///
/// struct Boss { hp: i32, enraged: bool }
///
/// let mut boss = Boss { hp: 10, enraged: false };
/// let mut runtime = Runtime::<Boss>::new();
/// runtime.start(&mut boss, async |co| {
///     match co.race(co.until(|boss| boss.hp <= 0), co.wait(Duration::from_millis(200))).await {
///         Either::Left(()) => {}
///         Either::Right(()) => co.with(|boss, _| boss.enraged = true),
///     }
/// });
///
/// runtime.tick(&mut boss, Duration::from_millis(200));
/// assert!(boss.enraged);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Either<A, B> {
    /// The first future finished.
    Left(A),
    /// The second future finished.
    Right(B),
}

impl<W> Co<W> {
    /// Runs both futures until one finishes, and drops the other. `a` is polled first, so it wins
    /// when both are ready.
    pub async fn race<A: Future, B: Future>(&self, a: A, b: B) -> Either<A::Output, B::Output> {
        let (mut a, mut b) = (pin!(a), pin!(b));
        poll_fn(|cx| match a.as_mut().poll(cx) {
            Poll::Ready(output) => Poll::Ready(Either::Left(output)),
            Poll::Pending => b.as_mut().poll(cx).map(Either::Right),
        })
        .await
    }

    /// Runs both futures until both have finished.
    pub async fn join<A: Future, B: Future>(&self, a: A, b: B) -> (A::Output, B::Output) {
        let (mut a, mut b) = (pin!(a), pin!(b));
        match self.race(&mut a, &mut b).await {
            Either::Left(first) => (first, b.await),
            Either::Right(second) => (a.await, second),
        }
    }

    /// Runs `future` for at most `limit` of game time. If that runs out, drops it and gives `None`.
    pub async fn timeout<F: Future>(&self, limit: Duration, future: F) -> Option<F::Output> {
        match self.race(future, self.wait(limit)).await {
            Either::Left(output) => Some(output),
            Either::Right(()) => None,
        }
    }
}
