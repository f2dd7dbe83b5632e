//! [`Grid`]: its memory, and how it is filled.

use core::{array, fmt};

use allocator_api2::alloc::{Allocator, Global};
use bytemuck::{cast_slice, cast_slice_mut};

use super::cells::Cells;
use super::queries::GridLayers;
use super::sort::{gather, sort};
use super::sorted::{PADDING, View, indices_at};
use crate::List;
use crate::memory::{ReserveError, or_raise};

/// Keeps the sum of two bucket numbers within a `u32`.
const MAX_POINTS: usize = 1 << 29;

/// Finds the points near a place, in `D` dimensions: 2 or 3.
///
/// [`rebuild`](Self::rebuild) copies the points, and sorts them into square cells. A query looks
/// only in the cells that it touches, and names each point by its index in what `rebuild` was
/// given. The world has no bounds. Queries take `&self` and never allocate, so threads can share
/// a grid.
///
/// ```
/// use hitchless::Grid;
///
/// let (x, y) = ([0.0, 3.0, 50.0], [0.0, 4.0, 50.0]);
/// let mut grid = Grid::<2>::with_capacity(5.0, 1000);
/// grid.rebuild([&x, &y]);
///
/// let mut hp = [10, 10, 10];
/// grid.within([0.0, 0.0], 5.0, |index| hp[index] -= 1);
/// assert_eq!(hp, [9, 9, 10]);
/// assert_eq!(grid.nearest([40.0, 40.0], f32::INFINITY), Some(2));
/// ```
pub struct Grid<const D: usize, A: Allocator = Global> {
    /// One block, so that the allocator need not be `Clone`. It holds the [`Parts`], in order.
    words: List<u32, A>,
    len: usize,
    cells: Cells<D>,
    cell_size: f32,
    has_layers: bool,
}

/// A grid's memory, as a rebuild sees it.
struct Parts<'a, const D: usize> {
    starts: &'a mut [u32],
    /// After a rebuild, it is free to hold the layers.
    scratch: &'a mut [u32],
    indices: &'a mut [u32],
    columns: [&'a mut [f32]; D],
}

impl<'a, const D: usize> Parts<'a, D> {
    fn of(words: &'a mut [u32], points: usize) -> Self {
        let (front, back) = words.split_at_mut(indices_at(points));
        let (starts, scratch) = front.split_at_mut(front.len() - points);
        let mut padded = back.chunks_exact_mut(points + PADDING);
        let mut next = || {
            let column = padded.next().expect("the block holds every column");
            column[points..].fill(f32::NAN.to_bits());
            &mut column[..points]
        };
        let indices = next();
        Self { starts, scratch, indices, columns: array::from_fn(|_| cast_slice_mut(next())) }
    }
}

impl<const D: usize> Grid<D> {
    /// An empty grid with room for `points`. The best `cell_size` is about the radius of the most
    /// frequent query.
    ///
    /// # Panics
    /// If `cell_size` is not positive and finite, or the memory cannot be had.
    #[track_caller]
    pub fn with_capacity(cell_size: f32, points: usize) -> Self {
        Self::with_capacity_in(cell_size, points, Global)
    }

    /// [`with_capacity`](Self::with_capacity) that does not panic for lack of memory.
    ///
    /// # Errors
    /// If the memory cannot be had, or `points` is over 2<sup>29</sup>.
    ///
    /// # Panics
    /// If `cell_size` is not positive and finite.
    #[track_caller]
    pub fn try_with_capacity(cell_size: f32, points: usize) -> Result<Self, ReserveError> {
        Self::try_with_capacity_in(cell_size, points, Global)
    }
}

impl<const D: usize, A: Allocator> Grid<D, A> {
    /// [`with_capacity`](Grid::with_capacity) in `allocator`.
    #[track_caller]
    pub fn with_capacity_in(cell_size: f32, points: usize, allocator: A) -> Self {
        or_raise(Self::try_with_capacity_in(cell_size, points, allocator))
    }

    /// [`with_capacity_in`](Self::with_capacity_in) that does not panic for lack of memory.
    ///
    /// # Errors
    /// If the memory cannot be had, or `points` is over 2<sup>29</sup>.
    ///
    /// # Panics
    /// If `cell_size` is not positive and finite.
    #[track_caller]
    pub fn try_with_capacity_in(
        cell_size: f32,
        points: usize,
        allocator: A,
    ) -> Result<Self, ReserveError> {
        const { assert!(D == 2 || D == 3, "a `Grid` has 2 or 3 dimensions") };
        assert!(
            cell_size > 0.0 && cell_size.is_finite(),
            "a grid's cell size must be positive and finite, but is {cell_size}"
        );
        let words = List::try_with_capacity_in(Self::words_for(points, &allocator)?, allocator)?;
        Ok(Self { words, len: 0, cells: Cells::EMPTY, cell_size, has_layers: false })
    }

    /// Replaces the points with those in `columns`, which has a slice for each axis. The columns
    /// of a `#[soa(lanes)]` field have this form. Past its capacity, the grid grows.
    ///
    /// ```
    /// let mut grid = hitchless::Grid::<2>::with_capacity(1.0, 100);
    /// let (x, y) = ([0.0, 5.0], [0.0, 0.0]);
    /// grid.rebuild([&x[..], &y[..]]);
    /// assert_eq!(grid.nearest([4.0, 0.0], 2.0), Some(1));
    /// ```
    ///
    /// # Panics
    /// If the columns' lengths differ, or the grid cannot grow. It is then unchanged.
    #[track_caller]
    pub fn rebuild(&mut self, columns: [&[f32]; D]) {
        let lengths = columns.map(<[f32]>::len);
        let len = lengths[0];
        assert!(lengths == [len; D], "a grid's columns must be equally long, but have {lengths:?}");
        self.resize(len);
        if len != 0 {
            let parts = Parts::<D>::of(&mut self.words, len);
            let cells = sort(self.cell_size, columns, parts.scratch, parts.starts, parts.indices);
            let columns = columns.map(|column| &column[..len]);
            gather(parts.indices, parts.columns, |index| {
                array::from_fn(|axis| columns[axis][index])
            });
            (self.len, self.cells) = (len, cells);
        }
    }

    /// [`rebuild`](Self::rebuild) from points that are not in columns. A point's index is its
    /// place in the sequence.
    ///
    /// ```
    /// use glam::vec3;
    /// use hitchless::Grid;
    ///
    /// let stars = [vec3(0.0, 0.0, 9.0), vec3(1.0, 2.0, 2.0)];
    /// let mut grid = Grid::<3>::with_capacity(4.0, 100);
    /// grid.rebuild_from(stars.iter().map(|star| star.to_array()));
    /// assert_eq!(grid.nearest([0.0; 3], 3.0), Some(1));
    /// ```
    ///
    /// # Panics
    /// If the grid cannot grow. After that, or a panic in `points`, it is empty.
    #[track_caller]
    pub fn rebuild_from(&mut self, points: impl IntoIterator<Item = [f32; D]>) {
        self.resize(0);
        self.words.extend(points.into_iter().flat_map(|point| point.map(f32::to_bits)));
        let len = self.words.len() / D;
        self.resize(len);
        if len == 0 {
            return;
        }
        // The points lie where the table and the scratch will be, which is at least 3 words each.
        let (front, back) = self.words.split_at_mut(indices_at(len));
        for (axis, column) in back.chunks_exact_mut(len + PADDING).skip(1).enumerate() {
            let points = front.as_chunks::<D>().0;
            column[..len].iter_mut().zip(points).for_each(|(value, point)| *value = point[axis]);
        }
        let Parts { starts, scratch, indices, columns } = Parts::<D>::of(&mut self.words, len);
        let unsorted = columns.each_ref().map(|column| &**column);
        let cells = sort(self.cell_size, unsorted, scratch, starts, indices);
        for column in columns {
            scratch.copy_from_slice(cast_slice(column));
            gather(indices, [column], |index| [f32::from_bits(scratch[index])]);
        }
        (self.len, self.cells) = (len, cells);
    }

    /// Puts each point on the layers whose bits `layers_of(index)` has, until the next rebuild.
    /// There are 32 layers, and a point may be on several, or on none.
    ///
    /// ```
    /// let (x, team) = ([0.0, 1.0, 5.0], [0, 0, 1]);
    /// let mut grid = hitchless::Grid::<2>::with_capacity(2.0, 3);
    /// grid.rebuild([&x, &[0.0; 3]]);
    /// grid.set_layers(|index| 1 << team[index]);
    /// let enemies = grid.on_layers(!(1 << team[0]));
    /// assert_eq!(enemies.nearest([x[0], 0.0], 10.0), Some(2));
    /// ```
    #[inline]
    pub fn set_layers(&mut self, mut layers_of: impl FnMut(usize) -> u32) {
        self.has_layers = false;
        if self.len != 0 {
            let Parts { scratch, indices, .. } = Parts::<D>::of(&mut self.words, self.len);
            gather(indices, [scratch], |index| [layers_of(index)]);
        }
        self.has_layers = true;
    }

    /// This grid, with queries that find only the points on one of the layers in `mask`.
    ///
    /// ```
    /// let mut grid = hitchless::Grid::<2>::with_capacity(1.0, 100);
    /// grid.rebuild_from([[0.0, 0.0], [3.0, 0.0]]);
    /// grid.set_layers(|index| 1 << index);
    /// assert_eq!(grid.on_layers(0b10).nearest([0.0, 0.0], 9.0), Some(1));
    /// ```
    ///
    /// # Panics
    /// Unless [`set_layers`](Self::set_layers) was called after the last rebuild.
    #[inline]
    #[track_caller]
    pub fn on_layers(&self, mask: u32) -> GridLayers<'_, D> {
        assert!(self.has_layers, "the grid has no layers: call `set_layers` after each rebuild");
        GridLayers(View { mask: Some(mask), ..self.view() })
    }

    fn words_for(points: usize, allocator: &A) -> Result<usize, ReserveError> {
        let words = match points {
            0 => Some(0),
            1..=MAX_POINTS => ((D + 1) * (points + PADDING)).checked_add(indices_at(points)),
            _ => None,
        };
        words.ok_or_else(|| ReserveError::too_long(allocator, points, 0))
    }

    /// Empties the grid, and gives its block the length for `points`.
    #[track_caller]
    fn resize(&mut self, points: usize) {
        let words = or_raise(Self::words_for(points, self.words.allocator()));
        self.words.reserve(words.saturating_sub(self.words.len()));
        (self.len, self.cells, self.has_layers) = (0, Cells::EMPTY, false);
        self.words.resize(words, 0);
    }

    #[inline(always)]
    pub(super) fn view(&self) -> View<'_, D> {
        // A grid with no points may have no memory, so it reads padding from here.
        static NO_POINTS: [u32; 5 * PADDING] = {
            let mut words = [f32::NAN.to_bits(); 5 * PADDING];
            words[0] = 0;
            words
        };
        let words = if self.len == 0 { &NO_POINTS[..] } else { &self.words };
        View { cells: &self.cells, words, points: self.len, mask: None }
    }
}

/// A clone has the same capacity, and `clone_from` makes no heap call within the capacity.
impl<const D: usize, A: Allocator + Clone> Clone for Grid<D, A> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self { words: self.words.clone(), ..*self }
    }

    #[track_caller]
    fn clone_from(&mut self, source: &Self) {
        self.words.clone_from(&source.words);
        (self.len, self.cells, self.cell_size) = (source.len, source.cells, source.cell_size);
        self.has_layers = source.has_layers;
    }
}

impl<const D: usize, A: Allocator> fmt::Debug for Grid<D, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut grid = f.debug_struct("Grid");
        grid.field("cell_size", &self.cell_size).field("points", &self.len).finish_non_exhaustive()
    }
}
