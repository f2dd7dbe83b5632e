//! Spreading long work over frames.

use core::num::NonZeroU64;
use core::task::{Poll, ready};
use core::time::Duration;

use crate::runtime::executor::{BudgetSpent, Kind};
use crate::runtime::frame::Co;

/// A coroutine's share of each frame. See [`Co::budget`].
///
/// ```
/// use hitchless::{Budget, Runtime};
/// use std::time::Duration;
///
/// let mut visited = 0;
/// let mut runtime = Runtime::<u32>::new();
/// runtime.spawn(async |co| {
///     for _cell in 0..1000 {
///         co.budget(Budget::steps(300)).await;
///         co.with(|visited, _| *visited += 1);
///     }
/// });
///
/// runtime.tick(&mut visited, Duration::ZERO);
/// runtime.tick(&mut visited, Duration::ZERO);
/// assert_eq!(visited, 600);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Budget(Share);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Share {
    Steps(u64),
    Time(Duration),
}

impl Budget {
    /// This many waits on the budget a frame. The same program always takes the same frames.
    pub const fn steps(count: u64) -> Self {
        Self(Share::Steps(count))
    }

    /// This much wall time a frame, from the coroutine's first wait on it in that frame.
    pub const fn time(share: Duration) -> Self {
        Self(Share::Time(share))
    }
}

impl<W> Co<W> {
    /// Goes straight on while this coroutine's share of the frame lasts, and otherwise resumes in
    /// the next frame. At least one call passes each frame.
    ///
    /// # Panics
    /// On a time budget, where the target has no clock and the builder was given no
    /// [`wall_clock`](crate::runtime::RuntimeBuilder::wall_clock).
    pub fn budget(&self, budget: Budget) -> impl Future<Output = ()> {
        self.wait_by(move |wait, waker| {
            if wait.has_begun() || !self.spend(budget) {
                ready!(wait.poll_listed(waker, || Kind::NextFrame));
                self.spend(budget);
            }
            Poll::Ready(())
        })
    }

    /// Takes a step, and says whether the share allowed it.
    fn spend(&self, Budget(share): Budget) -> bool {
        // The clock is user code, so it is read before anything is borrowed.
        let now = matches!(share, Share::Time(_))
            .then(|| NonZeroU64::MIN.saturating_add(self.frame().wall_time().as_nanos() as u64));
        let frame = Some(self.time().frame());
        let spent = &mut self.executor().record(&self.task).budget_spent;
        if spent.frame != frame {
            *spent = BudgetSpent { frame, ..BudgetSpent::default() };
        }
        spent.since = spent.since.or(now);
        spent.steps += 1;
        let has_share = match share {
            Share::Steps(count) => spent.steps <= count,
            Share::Time(share) => now.zip(spent.since).is_some_and(|(now, since)| {
                Duration::from_nanos(now.get().saturating_sub(since.get())) < share
            }),
        };
        has_share || spent.steps == 1
    }
}
