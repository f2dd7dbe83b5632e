//! `Grid`.

#[path = "../support/mod.rs"]
mod support;

mod against_search;
mod allocation;
mod rules;

use hitchless::Grid;
use hitchless::allocator_api2::alloc::Allocator;
use support::sorted;

#[global_allocator]
static HEAP: support::heap::Counting = support::heap::Counting;

fn grid_of<const D: usize>(cell_size: f32, points: &[[f32; D]]) -> Grid<D> {
    let columns: [Vec<f32>; D] =
        std::array::from_fn(|axis| points.iter().map(|p| p[axis]).collect());
    let mut grid = Grid::with_capacity(cell_size, points.len());
    grid.rebuild(columns.each_ref().map(Vec::as_slice));
    grid
}

/// What `within` reports, in its order.
fn within<const D: usize>(
    grid: &Grid<D, impl Allocator>,
    centre: [f32; D],
    radius: f32,
) -> Vec<usize> {
    let mut found = Vec::new();
    grid.within(centre, radius, |index| found.push(index));
    found
}

/// The same scattered points on every platform, each coordinate from 0 to `side`.
fn scattered<const D: usize>(count: usize, side: f32) -> Vec<[f32; D]> {
    let mut state = 1_u32;
    let mut coordinate = |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 16) as f32 / 65536.0 * side
    };
    (0..count).map(|_| std::array::from_fn(&mut coordinate)).collect()
}
