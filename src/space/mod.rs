//! [`Grid`], which finds the points near a place.

mod areas;
mod cells;
mod grid;
mod nearest;
mod party;
mod queries;
mod scan;
mod sort;
mod sorted;
mod sweep;

pub use grid::Grid;
pub use queries::GridLayers;
