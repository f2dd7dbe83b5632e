//! The Markdown table, printed a row at a time.

use crate::Scores;

/// Chooses cases by name and prints their rows.
pub struct Table {
    filters: Vec<String>,
    rows: usize,
}

impl Table {
    /// A table of the cases whose names contain any of `filters`, or of all if there is none.
    pub fn new(filters: Vec<String>) -> Self {
        Self { filters, rows: 0 }
    }

    /// Whether `case` should run.
    pub fn wants(&self, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| case.contains(filter))
    }

    /// Prints a row. The ratio is the best peer's time over ours.
    pub fn add_row(&mut self, case: &str, scores: &Scores) {
        let (peer, peer_time) = scores.best_peer();
        let (ours, best) = (Self::time(scores.ours), format!("{} {peer}", Self::time(peer_time)));
        self.add_text([case, &ours, &best, &format!("{:.2}×", peer_time / scores.ours)]);
    }

    /// Prints a row that is not a ratio of times: case, ours, peer and comparison.
    pub fn add_text(&mut self, cells: [&str; 4]) {
        if self.rows == 0 {
            println!("| case | ours | peer | ratio |\n|---|---|---|---|");
        }
        self.rows += 1;
        println!("| {} |", cells.join(" | "));
    }

    /// Whether no row was printed.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Formats nanoseconds with three significant digits.
    pub fn time(nanoseconds: f64) -> String {
        let (value, unit) = match nanoseconds.abs() {
            ..1e3 => (nanoseconds, "ns"),
            ..1e6 => (nanoseconds / 1e3, "µs"),
            ..1e9 => (nanoseconds / 1e6, "ms"),
            _ => (nanoseconds / 1e9, "s"),
        };
        let decimals = usize::from(value.abs() < 100.0) + usize::from(value.abs() < 10.0);
        format!("{value:.decimals$} {unit}")
    }
}
