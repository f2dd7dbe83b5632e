//! Times the plugins beside their peers, and prints Markdown tables.
//!
//! `cargo run --release --ignore-rust-version -- [timers|watch]`. bevy_defer needs the `bevy` crate,
//! which asks for a newer compiler than it uses.

mod race;
mod timers;
mod watch;

fn main() {
    match std::env::args().nth(1).as_deref() {
        None => {
            timers::run();
            watch::run();
        }
        Some("timers") => timers::run(),
        Some("watch") => watch::run(),
        Some(other) => {
            eprintln!("there is no group `{other}`: choose `timers` or `watch`");
            std::process::exit(2);
        }
    }
}
