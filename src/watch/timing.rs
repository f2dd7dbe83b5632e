//! How much is timed.

/// What the watch reads the wall clock for.
///
/// ```
/// use hitchless::watch::{FrameWatch, Timing};
///
/// let watch = FrameWatch::new();
/// watch.set_timing(Timing::Systems);
/// watch.begin_frame();
/// assert!(watch.end_frame().duration().is_some());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Timing {
    /// Nothing. The clock is never read.
    #[default]
    Off,
    /// Frames, stages, systems and scopes. Timers and coroutines count towards their stage.
    Systems,
    /// Also each timer callback and coroutine resume, at two readings of the clock for each.
    Everything,
}

impl Timing {
    #[inline]
    pub(super) fn covers(self, numerous: bool) -> bool {
        self == Self::Everything || self == Self::Systems && !numerous
    }
}
