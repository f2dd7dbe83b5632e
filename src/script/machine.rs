//! What a script is to the scheduler, and the helpers of its state machine.

use alloc::string::String;
use core::ops::{RangeFrom, RangeInclusive};
use core::panic::Location;

use super::ScriptId;
use super::shape::Shapes;
use super::waits::Suspend;

/// A script, or an enum of scripts. [`#[script]`](super::script) and `#[derive(Script)]` implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a script",
    note = "put `#[script]` on a function, or `#[derive(Script)]` on an enum of such scripts"
)]
pub trait Script: Sized {
    /// The name of the script's function.
    #[inline]
    fn name(&self) -> &'static str {
        self.site().name
    }

    /// Describes what saves depend on: a line for each enum, script and sub-script.
    ///
    /// Compare it with a file in a test, and an edit that would refuse players' saves fails there.
    ///
    /// ```
    /// use hitchless::script::{Script, next_frame, script};
    ///
    /// #[script]
    /// async fn fade(light: &mut f32, step: f32) {
    ///     while *light > 0.0 {
    ///         *light -= step;
    ///         next_frame().await;
    ///     }
    /// }
    ///
    /// assert_eq!(fade::shapes(), "fade: start(step:f32) while{next_frame(step:f32)}\n");
    /// ```
    fn shapes() -> String {
        let mut shapes = Shapes::default();
        Self::describe(&mut shapes);
        shapes.into_text()
    }

    #[doc(hidden)]
    fn site(&self) -> &'static Site;

    #[doc(hidden)]
    fn describe(shapes: &mut Shapes);
}

/// A [`Script`] whose first argument is a `&mut W`, or an enum of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a script that runs in a `{W}`",
    note = "every script of a `Scripts` takes the world that is ticked as its first argument"
)]
pub trait RunsIn<W>: Script {
    #[doc(hidden)]
    fn run(self, world: &mut W, context: &Context<'_, W>) -> Step<Self, ()>;
}

/// A script that returns a `T`. Parameters, unlike associated types, may be less public than it.
#[diagnostic::on_unimplemented(
    message = "a script cannot await `{Self}`",
    label = "this is not a `#[script]` function whose world is a `{W}`",
    note = "a script awaits `wait`, `next_frame`, `until`, `finished`, `tween` and `timeout` under \
            those names, and other scripts",
    note = "a future cannot be saved: run it elsewhere, and wait for its result with `until`"
)]
pub trait Resume<W, T>: Sized {
    /// Runs to the next wait or the end.
    fn resume(self, world: &mut W, context: &Context<'_, W>) -> Step<Self, T>;
}

/// A script's name and definition.
#[derive(Debug)]
pub struct Site {
    pub name: &'static str,
    pub location: &'static Location<'static>,
}

/// What the scheduler tells a script that it resumes.
#[allow(missing_debug_implementations)]
pub struct Context<'a, W> {
    /// The nanoseconds that a wait for a tick lasted, without pauses. Zero after any other wait.
    pub(super) elapsed: u64,
    pub(super) is_running: &'a dyn Fn(&mut W, ScriptId) -> bool,
}

/// How a run of a machine ended.
#[derive(Debug)]
pub enum Step<S, T> {
    Suspended(S, Suspend),
    Done(T),
}

impl<S, T> Step<S, T> {
    /// Wraps a machine that goes on, and drops the value of one that has ended.
    #[inline(always)]
    pub fn within<Outer>(self, wrap: impl FnOnce(S) -> Outer) -> Step<Outer, ()> {
        match self {
            Self::Suspended(machine, suspend) => Step::Suspended(wrap(machine), suspend),
            Self::Done(_) => Step::Done(()),
        }
    }
}

/// The first and last value that a `for` loop has left. serde would forget that `1..=1` is spent.
#[inline]
pub fn begin_range<T>(mut range: impl DoubleEndedIterator<Item = T> + Clone) -> Option<(T, T)> {
    range.clone().next().zip(range.next_back())
}

#[inline]
pub fn take_first<T: PartialOrd>(left: &mut Option<(T, T)>) -> Option<T>
where
    RangeInclusive<T>: Iterator<Item = T>,
{
    take(left, Iterator::next)
}

#[inline]
pub fn take_last<T: PartialOrd>(left: &mut Option<(T, T)>) -> Option<T>
where
    RangeInclusive<T>: DoubleEndedIterator<Item = T>,
{
    take(left, DoubleEndedIterator::next_back)
}

#[inline]
pub fn take_unbounded<T: Copy>(next: &mut T) -> Option<T>
where
    RangeFrom<T>: Iterator<Item = T>,
{
    let mut range = *next..;
    let value = range.next();
    *next = range.start;
    value
}

#[inline]
fn take<T: PartialOrd>(
    left: &mut Option<(T, T)>,
    from_end: impl FnOnce(&mut RangeInclusive<T>) -> Option<T>,
) -> Option<T> {
    let (first, last) = left.take()?;
    let mut range = first..=last;
    let value = from_end(&mut range);
    *left = (!range.is_empty()).then(|| range.into_inner());
    value
}

/// Takes a closure that borrows a name as it was before a macro call and as it is after. Only if
/// those are two variables does it hold two references.
#[inline(always)]
pub fn assert_same_local<F: FnOnce()>(_: F) {
    const {
        // With `assert!`, the error would begin in the standard library's source.
        size_of::<&u8>().checked_sub(size_of::<F>()).expect(
            "a macro declares a local that is used after a wait: declare it with a plain `let`",
        );
    }
}
