//! [`Grid`], which finds the points near a place.

mod cells;
mod grid;
mod queries;
mod scan;
mod sort;

pub use grid::Grid;

#[cfg(doctest)]
#[doc = include_str!("../../docs/grid.md")]
struct Manual;
