//! What a query looks for: a ball or a box.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask32x8};

use super::cells::Bounds;

/// How many points are tested at each step.
pub(super) const LANES: usize = 8;

/// The coordinates of the points of one step.
pub(super) type Group<'a, const D: usize> = [&'a [f32]; D];

pub(super) trait Area<const D: usize>: Copy {
    /// A box around every point that the area holds.
    fn bounds(self) -> Bounds<D>;

    fn holds<S: Simd>(self, simd: S, group: Group<'_, D>) -> mask32x8<S>;
}

/// The points within reach of a centre.
#[derive(Clone, Copy)]
pub(super) struct Ball<const D: usize> {
    pub(super) centre: [f32; D],
    pub(super) radius: f32,
    /// The greatest squared distance. It is at most the radius's square.
    pub(super) limit: f32,
}

impl<const D: usize> Ball<D> {
    #[inline(always)]
    pub(super) fn new(centre: [f32; D], radius: f32) -> Self {
        Self { centre, radius, limit: radius * radius }
    }

    /// How far along an axis a point may be. With no limit, even an infinite offset passes.
    #[inline(always)]
    pub(super) fn reach(self) -> Option<f32> {
        // The test rounds, so it passes points a little beyond the radius, and any whose square
        // is too small for an `f32`.
        let reach = self.radius.abs() * (1.0 + 8.0 * f32::EPSILON) + 2e-19;
        (self.limit != f32::INFINITY).then_some(reach)
    }

    #[inline(always)]
    pub(super) fn squared_distance(self, point: [f32; D]) -> f32 {
        let square = |axis: usize| {
            let offset = point[axis] - self.centre[axis];
            offset * offset
        };
        (1..D).fold(square(0), |sum, axis| sum + square(axis))
    }

    /// Rounds as [`squared_distance`](Self::squared_distance) does, so no step may be fused.
    #[inline(always)]
    pub(super) fn squared_distances<S: Simd>(self, simd: S, group: Group<'_, D>) -> f32x8<S> {
        let x = self.centre[0] - f32x8::from_slice(simd, group[0]);
        let y = self.centre[1] - f32x8::from_slice(simd, group[1]);
        let z = self.centre[D - 1] - f32x8::from_slice(simd, group[D - 1]);
        if D == 2 { x * x + y * y } else { x * x + y * y + z * z }
    }
}

impl<const D: usize> Area<D> for Ball<D> {
    #[inline(always)]
    fn bounds(self) -> Bounds<D> {
        let Some(reach) = self.reach() else {
            return Bounds { min: [f32::NEG_INFINITY; D], max: [f32::INFINITY; D] };
        };
        Bounds { min: self.centre.map(|x| x - reach), max: self.centre.map(|x| x + reach) }
    }

    #[inline(always)]
    fn holds<S: Simd>(self, simd: S, group: Group<'_, D>) -> mask32x8<S> {
        self.squared_distances(simd, group).simd_le(self.limit)
    }
}

impl<const D: usize> Area<D> for Bounds<D> {
    #[inline(always)]
    fn bounds(self) -> Self {
        self
    }

    #[inline(always)]
    fn holds<S: Simd>(self, simd: S, group: Group<'_, D>) -> mask32x8<S> {
        let mut inside = mask32x8::splat(simd, true);
        for (axis, values) in group.into_iter().enumerate() {
            let values = f32x8::from_slice(simd, values);
            inside &= values.simd_ge(self.min[axis]) & values.simd_le(self.max[axis]);
        }
        inside
    }
}
