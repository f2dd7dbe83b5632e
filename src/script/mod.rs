//! Scripts that can be saved and rolled back in mid-wait.
//!
//! [`#[script]`](script) turns a straight-line function that waits into a state machine of plain
//! data. [`Scripts`] holds and schedules those inside your world, so whatever copies or saves the
//! world copies or saves them too. It needs neither `std` nor a `Runtime`.
//!
//! ```
//! use hitchless::script::{Scripts, script, wait};
//! use std::time::Duration;
//!
//! #[derive(Clone, Default)]
//! struct World {
//!     scripts: Scripts<poison>,
//!     damage: u32,
//! }
//!
//! #[script]
//! #[derive(Clone)]
//! async fn poison(world: &mut World, doses: u32) {
//!     for _ in 0..doses {
//!         wait(Duration::from_secs(1)).await;
//!         world.damage += 5;
//!     }
//! }
//!
//! let mut world = World::default();
//! world.scripts.start(poison(3));
//! Scripts::tick(&mut world, |world| &mut world.scripts, Duration::from_millis(1500));
//!
//! let mut copy = world.clone(); // Half way to the second dose.
//! Scripts::tick(&mut copy, |world| &mut world.scripts, Duration::from_millis(500));
//! assert_eq!((world.damage, copy.damage), (5, 10));
//! ```

mod capacity;
mod listing;
#[allow(missing_docs, reason = "what lacks them is only for the macros")]
mod machine;
mod roll;
#[cfg(feature = "serde")]
mod saved;
mod scripts;
#[allow(missing_docs, reason = "what lacks them is only for the macros")]
mod shape;
mod tick;
#[allow(missing_docs, reason = "what lacks them is only for the macros")]
mod waits;

pub use hitchless_derive::{Script, script};
pub use listing::{ScriptInfo, Waiting};
pub use machine::{RunsIn, Script};
pub use scripts::{ScriptId, Scripts};
pub use waits::{Wait, finished, next_frame, timeout, tween, until, wait};

/// What the macros' output calls. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use super::machine::{
        Context, Resume, Site, Step, assert_same_local, begin_range, take_first, take_last,
        take_unbounded,
    };
    pub use super::shape::{Fingerprint, Shaped, Shapes};
    pub use super::waits::{Countdown, Finished, Progress, Suspend, Timeout, Tween, Until};
}
