//! Short names for lengths of time.

use std::time::Duration;

pub const NS: Duration = Duration::from_nanos(1);
pub const MS: Duration = Duration::from_millis(1);
pub const SECOND: Duration = Duration::from_secs(1);
pub const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
