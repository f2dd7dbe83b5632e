//! What a script can await, apart from other scripts.

use core::time::Duration;

use super::ScriptId;
use super::machine::{Context, Step};
use crate::time::nanos;

/// Something for a [script](super::script) to await. It is no future, and works nowhere else.
#[derive(Debug)]
#[must_use = "a wait does nothing unless a script awaits it"]
pub struct Wait<Kind = Duration>(Kind);

/// Waits for `delay`, counted from the end of the script's previous wait.
///
/// After another `wait` that is its deadline, so a loop never drifts, and short waits catch up
/// within a tick, at most 1,024 times. A delay of zero is [`next_frame`].
#[inline]
pub fn wait(delay: Duration) -> Wait {
    Wait(delay)
}

/// Waits for the next tick.
#[inline]
pub fn next_frame() -> Wait {
    Wait(Duration::ZERO)
}

/// Waits until `condition` holds. The expression is evaluated once a tick, from the next on.
///
/// ```
/// use hitchless::script::{script, until};
///
/// #[script]
/// async fn refill(ammo: &mut u32) {
///     until(*ammo == 0).await;
///     *ammo = 30;
/// }
/// ```
#[inline]
pub fn until(condition: bool) -> Wait<Until> {
    Wait(Until(condition))
}

/// Waits until another script has ended, for any reason. It looks once a tick, from the next on.
///
/// ```
/// use hitchless::script::{ScriptId, finished, script};
///
/// #[script]
/// async fn reward(gold: &mut u32, quest: ScriptId) {
///     finished(quest).await;
///     *gold += 100;
/// }
/// ```
#[inline]
pub fn finished(id: ScriptId) -> Wait<Finished> {
    Wait(Finished(id))
}

/// Calls `apply` at once with 0, and then once a tick with the fraction of `duration` that has
/// passed. The last call has exactly 1, and is the only one if `duration` is zero.
///
/// Write the closure in place. It may use the world and the script's locals.
///
/// ```
/// use hitchless::script::{script, tween};
/// use std::time::Duration;
///
/// #[script]
/// async fn slide(x: &mut f32, to: f32) {
///     let from: f32 = *x;
///     tween(Duration::from_secs(2), |t| *x = from + (to - from) * t).await;
/// }
/// ```
#[inline]
pub fn tween(duration: Duration, apply: impl FnMut(f32)) -> Wait<Tween> {
    // The macro makes the closure anew for each call, as a borrow cannot be saved.
    let _ = apply;
    Wait(Tween(duration))
}

/// Awaits `inner` for at most `limit`. Gives its value, or drops it and gives `None`.
///
/// `inner` is a call of [`until`], [`finished`], [`tween`] or a script. If it ends just as the time
/// runs out, it wins.
///
/// ```
/// use hitchless::script::{script, timeout, until};
/// use std::time::Duration;
///
/// #[script]
/// async fn lobby(players: &mut u32) {
///     let full = timeout(Duration::from_secs(30), until(*players == 4)).await;
///     if full.is_none() {
///         *players = 4; // Bots take the empty seats.
///     }
/// }
/// ```
#[inline]
pub fn timeout<Inner>(limit: Duration, inner: Inner) -> Wait<Timeout<Inner>> {
    Wait(Timeout(limit, inner))
}

/// What a machine asks of the scheduler.
#[derive(Clone, Copy, Debug)]
pub enum Suspend {
    Frame,
    /// As `Frame`, under another name in the list.
    Condition,
    /// Nanoseconds, and never zero.
    Delay(u64),
}

impl Suspend {
    #[inline]
    pub fn of(Wait(delay): Wait) -> Self {
        match nanos::from_duration(delay) {
            0 => Self::Frame,
            delay => Self::Delay(delay),
        }
    }
}

#[derive(Debug)]
pub struct Until(bool);

impl Until {
    #[inline]
    pub fn poll(Wait(Self(holds)): Wait<Self>) -> Step<(), ()> {
        if holds { Step::Done(()) } else { Step::Suspended((), Suspend::Condition) }
    }
}

#[derive(Debug)]
pub struct Finished(ScriptId);

impl Finished {
    #[inline]
    pub fn begin(Wait(Self(id)): Wait<Self>) -> ScriptId {
        id
    }

    #[inline]
    pub fn poll<W>(id: ScriptId, world: &mut W, context: &Context<'_, W>) -> Step<ScriptId, ()> {
        match (context.is_running)(world, id) {
            true => Step::Suspended(id, Suspend::Condition),
            false => Step::Done(()),
        }
    }
}

/// A tween's nanoseconds so far and in all. Plain types have whatever a script derives.
pub type Progress = (u64, u64);

#[derive(Debug)]
pub struct Tween(Duration);

impl Tween {
    #[inline]
    pub fn begin(Wait(Self(duration)): Wait<Self>) -> Progress {
        (0, nanos::from_duration(duration))
    }

    #[inline]
    pub fn poll<W>(
        (passed, total): Progress,
        just_begun: bool,
        context: &Context<'_, W>,
        mut apply: impl FnMut(f32),
    ) -> Step<Progress, ()> {
        let passed = if just_begun { 0 } else { passed.saturating_add(context.elapsed) };
        if passed >= total {
            apply(1.0);
            return Step::Done(());
        }
        apply((passed as f64 / total as f64) as f32);
        Step::Suspended((passed, total), Suspend::Frame)
    }
}

/// The nanoseconds that a timeout has left once the current delay is over, or `None` if that delay
/// was cut short for it. Unlike a deadline, this stays right through a pause.
pub type Countdown = Option<u64>;

#[derive(Debug)]
pub struct Timeout<Inner>(Duration, Inner);

impl<Inner> Timeout<Inner> {
    #[inline]
    pub fn begin(Wait(Self(limit, inner)): Wait<Self>) -> (Countdown, Inner) {
        (Some(nanos::from_duration(limit)), inner)
    }

    /// Bounds the `step` that the inner wait took when `left` nanoseconds were left.
    #[inline]
    pub fn limit<W, T>(
        left: u64,
        just_begun: bool,
        context: &Context<'_, W>,
        step: Step<Inner, T>,
    ) -> Step<(Countdown, Inner), Option<T>> {
        let left = if just_begun { left } else { left.saturating_sub(context.elapsed) };
        match step {
            Step::Done(value) => Step::Done(Some(value)),
            Step::Suspended(..) if left == 0 => Step::Done(None),
            Step::Suspended(inner, Suspend::Delay(delay)) => {
                Step::Suspended((left.checked_sub(delay), inner), Suspend::Delay(delay.min(left)))
            }
            Step::Suspended(inner, suspend) => Step::Suspended((Some(left), inner), suspend),
        }
    }
}
