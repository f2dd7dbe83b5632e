//! A handle on a runtime's frame, for code that is not lent one.

use alloc::rc::Weak;
use core::fmt;

use super::frame::SharedFrame;
use super::{Frame, Runtime};

/// Reaches a runtime's [`Frame`] from code that is not lent one, such as an engine's hooks and
/// observers. It works while the runtime ticks, and does not keep the runtime alive.
///
/// ```
/// use hitchless::runtime::{Owner, Runtime, WeakFrame};
/// use std::time::Duration;
///
/// /// Dropping it ends all that the unit has scheduled.
/// struct Unit { owner: Owner, frame: WeakFrame<Vec<Unit>> }
///
/// impl Drop for Unit {
///     fn drop(&mut self) {
///         self.frame.with(|frame| frame.cancel_owner(self.owner));
///     }
/// }
///
/// let mut runtime = Runtime::<Vec<Unit>>::new();
/// let owner = runtime.owner();
/// let mut units = vec![Unit { owner, frame: runtime.weak_frame() }];
/// runtime.owned_by(owner).every(Duration::from_secs(1), |_, _| {});
///
/// runtime.after(Duration::ZERO, |units, _| units.clear());
/// runtime.tick(&mut units, Duration::ZERO);
/// assert_eq!(runtime.timer_count(), 0);
/// ```
pub struct WeakFrame<W>(Weak<Frame<W>>);

impl<W> Runtime<W> {
    /// A handle that reaches this runtime's frame from anywhere on its thread, even during a tick.
    pub fn weak_frame(&self) -> WeakFrame<W> {
        WeakFrame(self.frame.downgrade())
    }
}

impl<W> WeakFrame<W> {
    /// Lends `f` the frame, or gives `None` if the runtime has been dropped or is being dropped.
    ///
    /// During an owned callback or coroutine, what `f` schedules inherits that owner, unless it
    /// goes through [`Frame::owned_by`] or [`Frame::unowned`]. A tick of the runtime from inside
    /// `f` panics.
    pub fn with<R>(&self, f: impl FnOnce(&Frame<W>) -> R) -> Option<R> {
        SharedFrame::upgrade(&self.0).map(|frame| f(&frame))
    }
}

impl<W> Clone for WeakFrame<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A handle on no runtime.
impl<W> Default for WeakFrame<W> {
    fn default() -> Self {
        Self(Weak::new())
    }
}

impl<W> fmt::Debug for WeakFrame<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WeakFrame").finish_non_exhaustive()
    }
}
