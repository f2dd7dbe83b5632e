//! [`Grid`], which finds the points near a place.

mod cells;
mod grid;
mod queries;
mod scan;
mod sort;

pub use grid::Grid;
