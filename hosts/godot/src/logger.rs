//! Shows what goes to `log`, such as the watch's offences, in Godot's debugger.

use godot::prelude::*;
use hitchless::watch::allow_allocations;
use log::{Level, LevelFilter, Log, Metadata, Record};

struct GodotLogger;

pub fn install() {
    // It fails only if the game has set a logger of its own.
    if log::set_logger(&GodotLogger).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

impl Log for GodotLogger {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        allow_allocations(|| match record.level() {
            Level::Error => godot_error!("{}", record.args()),
            Level::Warn => godot_warn!("{}", record.args()),
            _ => godot_print!("{}", record.args()),
        });
    }

    fn flush(&self) {}
}
