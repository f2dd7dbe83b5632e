//! Carries errors and panics to C#. A panic that left an `extern "C"` function would abort the host.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

#[cfg(not(panic = "unwind"))]
compile_error!("the plugin catches panics, so it needs `panic = \"unwind\"`");

/// How a call ended. After any but `Ok`, `siege_last_error` has the message.
#[repr(u32)]
pub enum Status {
    Ok = 0,
    /// The call changed nothing.
    Refused = 1,
    Panicked = 2,
}

/// Bytes that the plugin owns.
#[repr(C)]
pub struct Bytes {
    pub start: *const u8,
    pub length: usize,
}

impl Bytes {
    pub fn of(bytes: &[u8]) -> Self {
        Self { start: bytes.as_ptr(), length: bytes.len() }
    }
}

thread_local! {
    static LAST_ERROR: RefCell<String> = const { RefCell::new(String::new()) };
}

/// The UTF-8 message of this thread's last failed call. It lasts until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn siege_last_error() -> Bytes {
    LAST_ERROR.with_borrow(|message| Bytes::of(message.as_bytes()))
}

pub fn guard(call: impl FnOnce() -> Result<(), String>) -> Status {
    // Only a hook learns a panic's file and line. This one serves the plugin's own copy of `std`.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| panic::set_hook(Box::new(|panic| LAST_ERROR.set(panic.to_string()))));

    // A `Simulation` knows when a panic has left it half changed.
    match panic::catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => Status::Ok,
        Ok(Err(message)) => {
            LAST_ERROR.set(message);
            Status::Refused
        }
        Err(_) => Status::Panicked,
    }
}
