//! Both plugins in apps with no window, on Bevy's multi-threaded executor.

#[path = "../support/mod.rs"]
mod support;

mod runtime;
mod watch;

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_app::App;
use support::{allocate, blamed, update};

/// The message with which the next update panics.
fn panic_of_update(app: &mut App) -> String {
    let panic = catch_unwind(AssertUnwindSafe(|| app.update())).expect_err("it should panic");
    let text = panic.downcast_ref::<&str>().map(|text| text.to_string());
    text.unwrap_or_else(|| *panic.downcast().unwrap())
}
