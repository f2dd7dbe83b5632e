//! A change spread over a duration.

use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

use super::Co;
use super::wait_future::Wait;

/// The future of [`Co::tween`].
///
/// ```
/// use hitchless::Runtime;
/// use std::time::Duration;
///
/// let mut alpha = 1.0;
/// let mut runtime = Runtime::<f32>::new();
/// runtime.set_time_scale(0.0);
/// runtime.start(&mut alpha, async |co| {
///     co.tween(Duration::from_millis(200), |alpha, t| *alpha = 1.0 - t).real().await;
/// });
///
/// runtime.tick(&mut alpha, Duration::from_millis(50));
/// assert_eq!(alpha, 0.75);
/// ```
#[must_use = "a wait does nothing unless it is awaited"]
pub struct Tween<'a, W, F> {
    wait: Wait<'a, W>,
    apply: F,
    duration: Duration,
    elapsed: Duration,
    real: bool,
}

impl<W> Co<W> {
    /// Calls `apply` at once with 0, and then once a frame with the fraction of `duration` that
    /// has passed in game time. The last call has exactly 1.
    pub fn tween<F: FnMut(&mut W, f32)>(&self, duration: Duration, apply: F) -> Tween<'_, W, F> {
        Tween { wait: Wait::new(self), apply, duration, elapsed: Duration::ZERO, real: false }
    }
}

impl<W, F> Tween<'_, W, F> {
    /// Runs in real time, so that it goes on while the game is paused.
    pub fn real(self) -> Self {
        Self { real: true, ..self }
    }
}

impl<W, F> Unpin for Tween<'_, W, F> {}

impl<W, F: FnMut(&mut W, f32)> Future for Tween<'_, W, F> {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        let Self { wait, apply, duration, elapsed, real } = self.get_mut();
        let co = wait.co;
        if !wait.has_begun() {
            co.with(|world, _| apply(world, 0.0));
        }
        wait.poll_condition(cx, || {
            // Deltas are summed, so that frames in which the coroutine was paused do not count.
            let time = co.time();
            *elapsed = elapsed.saturating_add(if *real { time.real_delta() } else { time.delta() });
            let done = *elapsed >= *duration;
            let fraction = if done { 1.0 } else { elapsed.div_duration_f64(*duration) as f32 };
            co.with(|world, _| apply(world, fraction));
            done.then_some(())
        })
    }
}

impl<W, F> fmt::Debug for Tween<'_, W, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tween")
            .field("elapsed", &self.elapsed)
            .field("duration", &self.duration)
            .finish()
    }
}
