//! The harness: runs contenders side by side, checks that they agree, and prints the table.

mod contest;
mod table;

pub use contest::{Contest, Results, Scores, Stopwatch};
pub use table::Table;
