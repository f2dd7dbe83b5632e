//! Writes a recording as a web page or as a trace.

mod html;
mod trace;

use alloc::format;
use alloc::string::String;

use serde::{Serialize, Serializer};

use super::source::{Site, Source};

/// A sequence that is written as it is made, since a recording may hold a million spans.
struct Streamed<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Streamed<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

fn place(source: Source) -> String {
    format!("{}:{}", source.location().file(), source.location().line())
}

/// The name, or else the file and line. A stage goes by its own name.
fn label(site: Site) -> String {
    match site.source {
        Some(source) => source.name().map_or_else(|| place(source), String::from),
        None => format!("{:?}", site.stage),
    }
}

fn kind(site: Site) -> &'static str {
    site.source.map_or("stage", |source| source.kind().noun())
}
