//! Snapshots, checksums and a test of determinism, for rewinding and for netcode.
//!
//! | you want | use |
//! |---|---|
//! | a copy of the world that reuses its memory | [`#[derive(Snapshot)]`](Snapshot) |
//! | the last few steps, to go back to | [`History`] |
//! | to know whether two machines agree | [`checksum`] |
//! | to know where they do not | [`differences`] |
//! | to find that out in a test | [`verify`] |
//! | each sound once, however often its step is played | [`Effects`] |
//!
//! [Rollback and netcode](crate::guide::rollback) shows them together.

mod checksum;
mod differences;
mod effects;
mod history;
mod outline;
mod verify;

pub use checksum::checksum;
pub use differences::{Difference, differences};
pub use effects::{Changes, Effects};
pub use history::History;
pub use hitchless_derive::Snapshot;
pub use verify::{VerifyError, verify};
