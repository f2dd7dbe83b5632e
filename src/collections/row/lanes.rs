//! A field that is split over several columns by converting it to an array.

use core::fmt;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

use super::{Reborrow, Share};

/// A type that `#[soa(lanes = [E; N])]` can split: `Copy`, and convertible to and from the array.
///
/// `E` must be `Send`, `Sync` and `'static`, because a container stores it but takes those
/// properties from the row type. A conversion that panics aborts the process, since it would leave
/// a row half moved.
///
/// ```
/// use hitchless::{Soa, collections::LaneValue};
///
/// #[derive(Soa)]
/// struct Body<Point: LaneValue<f32, 2>> {
///     #[soa(lanes = [f32; 2])]
///     at: Point,
/// }
/// # hitchless::SoaList::from([Body { at: glam::Vec2::ONE }]);
/// ```
#[diagnostic::on_unimplemented(note = "`lanes` needs `Copy`, and `From` to and from `[{E}; {N}]`")]
pub trait LaneValue<E, const N: usize>: Copy + From<[E; N]> + Into<[E; N]> + sealed::Of<E> {}

impl<F, E, const N: usize> LaneValue<E, N> for F
where
    F: Copy + From<[E; N]> + Into<[E; N]>,
    E: Send + Sync + 'static,
{
}

mod sealed {
    pub trait Of<E> {}

    impl<F, E: Send + Sync + 'static> Of<E> for F {}
}

/// `Into::into`, which does not unwind.
#[inline(always)]
pub(super) fn convert<From: Into<To>, To>(value: From) -> To {
    struct Abort;
    impl Drop for Abort {
        fn drop(&mut self) {
            panic!("the conversion of a `#[soa(lanes)]` field panicked");
        }
    }
    let abort = Abort;
    let converted = value.into();
    core::mem::forget(abort);
    converted
}

/// A `#[soa(lanes)]` field of a [`Ref`](super::Ref). It derefs to the value, put back together.
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// #[derive(Soa)]
/// struct Spark {
///     #[soa(lanes = [f32; 3])]
///     at: glam::Vec3,
/// }
///
/// let sparks = SoaList::from([Spark { at: glam::vec3(0.0, 3.0, 4.0) }]);
/// assert_eq!(sparks.row(0).at.length(), 5.0);
/// let [_, heights, _] = sparks.columns().at;
/// assert_eq!(heights, [3.0]);
/// ```
#[derive(Clone, Copy)]
pub struct Lanes<'a, F> {
    value: F,
    row: PhantomData<&'a F>,
}

impl<F> Lanes<'_, F> {
    #[inline(always)]
    pub(super) fn new(value: F) -> Self {
        Self { value, row: PhantomData }
    }
}

impl<F> Deref for Lanes<'_, F> {
    type Target = F;

    #[inline(always)]
    fn deref(&self) -> &F {
        &self.value
    }
}

/// A `#[soa(lanes)]` field of a [`Mut`](super::Mut). It derefs to a copy of the value, and writes
/// that back to the columns when it is dropped. Bind the row with `mut` to change it.
///
/// ```
/// # use hitchless::{Soa, SoaList};
/// # #[derive(Soa)]
/// # struct Spark { #[soa(lanes = [f32; 3])] at: glam::Vec3 }
/// let mut sparks = SoaList::from([Spark { at: glam::Vec3::ONE }]);
/// sparks.for_each_mut(|mut spark| *spark.at *= 2.0);
/// sparks.row_mut(0).at.y = 0.0;
/// assert_eq!(*sparks.row(0).at, glam::vec3(2.0, 0.0, 2.0));
/// ```
pub struct LanesMut<'a, F: LaneValue<E, N>, E: Copy, const N: usize> {
    value: F,
    changed: bool,
    home: Home<'a, F, E, N>,
}

enum Home<'a, F, E, const N: usize> {
    Cells([&'a mut E; N]),
    /// A reborrow writes to the copy that it was made from.
    Parent(&'a mut F, &'a mut bool),
}

impl<'a, F: LaneValue<E, N>, E: Copy, const N: usize> LanesMut<'a, F, E, N> {
    #[inline(always)]
    pub(super) fn new(value: F, cells: [&'a mut E; N]) -> Self {
        Self { value, changed: false, home: Home::Cells(cells) }
    }
}

impl<F: LaneValue<E, N>, E: Copy, const N: usize> Deref for LanesMut<'_, F, E, N> {
    type Target = F;

    #[inline(always)]
    fn deref(&self) -> &F {
        &self.value
    }
}

impl<F: LaneValue<E, N>, E: Copy, const N: usize> DerefMut for LanesMut<'_, F, E, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut F {
        self.changed = true;
        &mut self.value
    }
}

impl<F: LaneValue<E, N>, E: Copy, const N: usize> Drop for LanesMut<'_, F, E, N> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.changed {
            return;
        }
        match &mut self.home {
            Home::Parent(value, changed) => (**value, **changed) = (self.value, true),
            Home::Cells(cells) => {
                let elements: [E; N] = convert(self.value);
                (0..N).for_each(|lane| *cells[lane] = elements[lane]);
            }
        }
    }
}

impl<'a, F: Copy> Share<'a> for Lanes<'_, F> {
    type Shared = Lanes<'a, F>;

    #[inline(always)]
    fn share(&'a self) -> Self::Shared {
        Lanes::new(self.value)
    }
}

impl<'a, F: LaneValue<E, N>, E: Copy, const N: usize> Share<'a> for LanesMut<'_, F, E, N> {
    type Shared = Lanes<'a, F>;

    #[inline(always)]
    fn share(&'a self) -> Self::Shared {
        Lanes::new(self.value)
    }
}

impl<'a, F: LaneValue<E, N>, E: Copy, const N: usize> Reborrow<'a> for LanesMut<'_, F, E, N> {
    type Reborrowed = LanesMut<'a, F, E, N>;

    #[inline(always)]
    fn reborrow(&'a mut self) -> Self::Reborrowed {
        let value = self.value;
        LanesMut { value, changed: false, home: Home::Parent(&mut self.value, &mut self.changed) }
    }
}

impl<F: fmt::Debug> fmt::Debug for Lanes<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<F: LaneValue<E, N> + fmt::Debug, E: Copy, const N: usize> fmt::Debug
    for LanesMut<'_, F, E, N>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
