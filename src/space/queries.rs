//! What a [`Grid`] can be asked, as a whole or on some of its layers.

use core::fmt;

use allocator_api2::alloc::Allocator;

use super::Grid;
use super::areas::{Area, Ball};
use super::cells::Bounds;
use super::sorted::View;

/// Finding the neighbours of this many points takes longer than waking a thread.
#[cfg(feature = "parallel")]
const LEAST_POINTS_PER_THREAD: usize = 1024;

/// A grid whose queries find only the points on some layers. [`Grid::on_layers`] gives one.
#[derive(Clone, Copy)]
pub struct GridLayers<'a, const D: usize>(pub(super) View<'a, D>);

impl<const D: usize> fmt::Debug for GridLayers<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GridLayers")
            .field("mask", &self.0.mask.unwrap_or(0))
            .finish_non_exhaustive()
    }
}

#[inline(always)]
fn for_each_index<const D: usize>(
    view: &View<'_, D>,
    area: impl Area<D>,
    mut visit: impl FnMut(usize),
) {
    let indices = view.sorted().indices;
    view.for_each_in(area, |slot| visit(indices[slot] as usize));
}

#[track_caller]
fn check_results(points: usize, results: usize) {
    assert!(results == points, "the grid has {points} points, but there are {results} results");
}

macro_rules! queries {
    () => {
        /// Calls `visit` once with the index of each point that is within `radius` of `centre`.
        ///
        /// That is so if `dx * dx + dy * dy <= radius * radius` in `f32`, with `+ dz * dz` in three
        /// dimensions. The order depends only on the points, the cell size and the query.
        ///
        /// ```
        /// let mut grid = hitchless::Grid::<2>::with_capacity(2.0, 100);
        /// grid.rebuild_from([[0.0, 0.0], [3.0, 4.0], [9.0, 9.0]]);
        /// let mut hp = [10, 10, 10];
        /// grid.within([0.0, 0.0], 5.0, |index| hp[index] -= 4);
        /// assert_eq!(hp, [6, 6, 10]);
        /// ```
        #[inline]
        pub fn within(&self, centre: [f32; D], radius: f32, visit: impl FnMut(usize)) {
            for_each_index(&self.view(), Ball::new(centre, radius), visit);
        }

        /// Calls `visit` once with the index of each point in a box, or on its edge. Any two opposite
        /// corners give the same box.
        ///
        /// ```
        /// let mut grid = hitchless::Grid::<2>::with_capacity(2.0, 100);
        /// grid.rebuild_from([[0.0, 0.0], [3.0, 4.0], [9.0, 9.0]]);
        /// let (pressed_at, released_at) = ([5.0, 1.0], [1.0, 5.0]);
        /// let mut selected = Vec::new();
        /// grid.within_box(pressed_at, released_at, |index| selected.push(index));
        /// assert_eq!(selected, [1]);
        /// ```
        #[inline]
        pub fn within_box(&self, corner: [f32; D], opposite: [f32; D], visit: impl FnMut(usize)) {
            let (mut min, mut max) = (corner, opposite);
            // Not `f32::min`, which would drop a NaN.
            for (low, high) in min.iter_mut().zip(&mut max).filter(|(low, high)| low > high) {
                core::mem::swap(low, high);
            }
            for_each_index(&self.view(), Bounds { min, max }, visit);
        }

        /// The index of the point nearest to `centre`, of those [`within`](Self::within) `max_radius`,
        /// which may be infinite. Of equally near points, the lowest index wins.
        ///
        /// ```
        /// let mut grid = hitchless::Grid::<2>::with_capacity(2.0, 100);
        /// grid.rebuild_from([[0.0, 0.0], [3.0, 4.0], [9.0, 9.0]]);
        /// assert_eq!(grid.nearest([4.0, 4.0], 2.0), Some(1));
        /// assert_eq!(grid.nearest([50.0, 0.0], 2.0), None);
        /// ```
        #[inline]
        pub fn nearest(&self, centre: [f32; D], max_radius: f32) -> Option<usize> {
            self.view().nearest(centre, max_radius)
        }

        /// [`nearest`](Self::nearest), of the points whose index `wanted` holds for. It is asked at
        /// most once about a point, and only about those within `max_radius`.
        ///
        /// ```
        /// let x = [0.0, 1.0, 5.0];
        /// let mut grid = hitchless::Grid::<2>::with_capacity(2.0, 3);
        /// grid.rebuild([&x, &[0.0; 3]]);
        /// assert_eq!(grid.nearest_where([x[2], 0.0], 10.0, |other| other != 2), Some(1));
        /// ```
        pub fn nearest_where(
            &self,
            centre: [f32; D],
            max_radius: f32,
            wanted: impl FnMut(usize) -> bool,
        ) -> Option<usize> {
            let mut found = [0];
            let count = self.view().k_nearest(centre, max_radius, &mut found, wanted);
            (count == 1).then_some(found[0])
        }

        /// The indices of the points [`nearest`](Self::nearest) to `centre`, nearest first. There are
        /// as many as fit in `room`, or fewer if no more are within `max_radius`.
        ///
        /// ```
        /// let mut grid = hitchless::Grid::<2>::with_capacity(2.0, 100);
        /// grid.rebuild_from([[0.0, 0.0], [3.0, 4.0], [9.0, 9.0]]);
        /// assert_eq!(grid.k_nearest([4.0, 4.0], 100.0, &mut [0; 2]), [1, 0]);
        /// assert_eq!(grid.k_nearest([4.0, 4.0], 2.0, &mut [0; 2]), [1]);
        /// ```
        pub fn k_nearest<'r>(
            &self,
            centre: [f32; D],
            max_radius: f32,
            room: &'r mut [usize],
        ) -> &'r [usize] {
            let count = self.view().k_nearest(centre, max_radius, room, |_| true);
            &room[..count]
        }

        /// Calls `visit` once for each two points that are [`within`](Self::within) `radius` of each
        /// other, with the lower index first.
        ///
        /// ```
        /// let mut grid = hitchless::Grid::<2>::with_capacity(1.0, 3);
        /// grid.rebuild_from([[0.0, 0.0], [9.0, 9.0], [0.5, 0.0]]);
        /// let mut touching = Vec::new();
        /// grid.pairs(1.0, |a, b| touching.push((a, b)));
        /// assert_eq!(touching, [(0, 2)]);
        /// ```
        #[inline]
        pub fn pairs(&self, radius: f32, visit: impl FnMut(usize, usize)) {
            self.view().pairs(radius, visit);
        }

        /// Calls `visit(&mut results[point], point, other)` for every point, and each other point
        /// that is [`within`](Self::within) `radius` of it, in the order that `within` has.
        ///
        /// ```
        /// let mut grid = hitchless::Grid::<2>::with_capacity(1.0, 3);
        /// grid.rebuild_from([[0.0, 0.0], [9.0, 9.0], [0.5, 0.0]]);
        /// let (mass, mut mass_near) = ([1, 2, 3], [0; 3]);
        /// grid.neighbours(1.0, &mut mass_near, |sum, _, other| *sum += mass[other]);
        /// assert_eq!(mass_near, [3, 0, 1]);
        /// ```
        ///
        /// # Panics
        /// Unless there is one result for each point.
        #[inline]
        #[track_caller]
        pub fn neighbours<T>(
            &self,
            radius: f32,
            results: &mut [T],
            visit: impl FnMut(&mut T, usize, usize),
        ) {
            check_results(self.view().points, results.len());
            self.view().neighbours(radius, 0, results, visit);
        }

        /// [`neighbours`](Self::neighbours) on the threads of
        /// [parallel loops](crate::collections::start_loop_threads). One thread makes all the calls for
        /// a point, in order, so the results are the same for any number of threads.
        ///
        /// # Panics
        /// Unless there is one result for each point.
        #[cfg(feature = "parallel")]
        #[inline]
        #[track_caller]
        pub fn par_neighbours<T: Send>(
            &self,
            radius: f32,
            results: &mut [T],
            visit: impl Fn(&mut T, usize, usize) + Sync,
        ) {
            let view = self.view();
            check_results(view.points, results.len());
            // Threads share out the results, not the cells, or they would fight over cache lines.
            crate::collections::for_each_part(
                results,
                LEAST_POINTS_PER_THREAD,
                |first, results| {
                    view.neighbours(radius, first, results, &visit);
                },
            );
        }
    };
}

impl<const D: usize, A: Allocator> Grid<D, A> {
    queries!();
}

impl<const D: usize> GridLayers<'_, D> {
    queries!();

    #[inline(always)]
    fn view(&self) -> View<'_, D> {
        self.0
    }
}
