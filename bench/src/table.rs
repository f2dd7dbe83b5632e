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

    /// Prints a row. The ratio is the best peer's time over ours, and `target` is its least value.
    pub fn add(&mut self, case: &str, scores: &Scores, target: Option<f64>) {
        let (peer, peer_time) = scores.best_peer();
        let ratio = peer_time / scores.ours;
        let target = target.map_or(String::new(), |least| {
            format!("≥ {least}×{}", if ratio >= least { "" } else { " **missed**" })
        });
        let (ours, best) = (Self::time(scores.ours), format!("{} {peer}", Self::time(peer_time)));
        self.add_cells([case, &ours, &best, &format!("{ratio:.2}×"), &target]);
    }

    /// Prints a row whose target is not a ratio: case, ours, best peer, ratio and target.
    pub fn add_cells(&mut self, cells: [&str; 5]) {
        if self.rows == 0 {
            println!("| case | ours | best peer | ratio | target |\n|---|---|---|---|---|");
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
