//! The ways to reach a frame, which between them make it safe to reset its `Temp`.
//!
//! A `&Frame` is borrowed either from the [`OwnedFrame`], which a reset needs `&mut`, or from a
//! [`Visit`], which a reset checks that there is none of.

#![allow(unsafe_code)]

use alloc::rc::{Rc, Weak};
use core::cell::{Cell, UnsafeCell};
use core::fmt;
use core::ops::Deref;

use super::{Co, Frame};
use crate::memory::Temp;
use crate::on_exit::on_exit;
use crate::runtime::executor::Executor;
use crate::runtime::storage::Loan;
use crate::time::Time;

pub(super) struct Scratch {
    temp: UnsafeCell<Temp>,
    visits: Cell<usize>,
}

impl Scratch {
    #[inline]
    pub(super) fn temp(&self) -> &Temp {
        // SAFETY: the only `&mut` is in `reset_temp`, while the frame is not borrowed.
        unsafe { &*self.temp.get() }
    }
}

/// The runtime's hold on its frame.
pub(crate) struct OwnedFrame<W>(Rc<Frame<W>>);

impl<W> OwnedFrame<W> {
    pub(super) fn new(temp: Temp, frame: impl FnOnce(Scratch, WeakFrame<W>) -> Frame<W>) -> Self {
        let scratch = Scratch { temp: UnsafeCell::new(temp), visits: Cell::new(0) };
        Self(Rc::new_cyclic(|itself| frame(scratch, WeakFrame(itself.clone()))))
    }

    /// Panics inside `WeakFrame::with`, whose closure may hold scratch memory or be polling a task.
    #[inline]
    #[track_caller]
    pub(crate) fn assert_unshared(&self) {
        assert!(
            self.scratch.visits.get() == 0,
            "a runtime cannot tick or shrink inside `WeakFrame::with`"
        );
    }

    #[inline]
    pub(crate) fn reset_temp(&mut self) {
        self.assert_unshared();
        // SAFETY: a `&Temp` borrows `self`, which is ours alone, or a `Visit`, and there is none.
        unsafe { (*self.scratch.temp.get()).reset() };
    }
}

impl<W> Deref for OwnedFrame<W> {
    type Target = Frame<W>;

    #[inline]
    fn deref(&self) -> &Frame<W> {
        &self.0
    }
}

impl<W> Drop for OwnedFrame<W> {
    /// Tasks keep their frame, so they must be dropped for it to go.
    fn drop(&mut self) {
        self.close();
    }
}

/// A task's hold on its frame.
pub(super) struct SharedFrame<W>(Rc<Frame<W>>);

impl<W> SharedFrame<W> {
    #[inline]
    pub(super) fn of(frame: &Frame<W>) -> Self {
        Self(frame.itself.0.upgrade().expect("a frame is only lent by what keeps it"))
    }

    #[inline]
    pub(super) fn as_ref(&self) -> FrameRef<'_, W> {
        FrameRef(&self.0)
    }

    // These lead to no `Temp`, and so need no visit.

    #[inline]
    pub(super) fn world(&self) -> &Loan<W> {
        &self.0.world
    }

    #[inline]
    pub(super) fn executor(&self) -> &Executor<Co<W>> {
        &self.0.executor
    }

    #[inline]
    pub(super) fn time(&self) -> Time {
        self.0.time.get()
    }
}

/// A reference to a frame that may be kept across its end.
pub(super) struct FrameRef<'a, W>(&'a Frame<W>);

impl<'a, W> FrameRef<'a, W> {
    #[inline]
    pub(super) fn new(frame: &'a Frame<W>) -> Self {
        Self(frame)
    }

    #[inline]
    pub(super) fn visit(self) -> Visit<'a, W> {
        self.0.scratch.visits.update(|visits| visits + 1);
        Visit(self.0)
    }
}

impl<W> Clone for FrameRef<'_, W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W> Copy for FrameRef<'_, W> {}

/// A borrow of a frame, during which it cannot end.
pub(crate) struct Visit<'a, W>(&'a Frame<W>);

impl<W> Deref for Visit<'_, W> {
    type Target = Frame<W>;

    #[inline]
    fn deref(&self) -> &Frame<W> {
        self.0
    }
}

impl<W> Drop for Visit<'_, W> {
    #[inline]
    fn drop(&mut self) {
        self.0.scratch.visits.update(|visits| visits - 1);
    }
}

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

impl<W> WeakFrame<W> {
    /// Lends `f` the frame, or gives `None` if the runtime has been dropped or is being dropped.
    ///
    /// During an owned callback or coroutine, what `f` schedules inherits that owner, unless it
    /// goes through [`Frame::owned_by`] or [`Frame::unowned`]. A tick of the runtime from inside
    /// `f` panics.
    pub fn with<R>(&self, f: impl FnOnce(&Frame<W>) -> R) -> Option<R> {
        let frame = self.0.upgrade().filter(|frame| !frame.is_closing.get())?;
        // If `f` drops the runtime from inside a poll, that cannot drop the tasks.
        let _close = on_exit(&frame, |frame| frame.drop_tasks_if_closing());
        Some(f(&FrameRef(&frame).visit()))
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
