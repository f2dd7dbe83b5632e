//! What the page and the trace call a site.

use alloc::format;
use alloc::string::String;

use crate::watch::source::{Site, Source};

pub(super) fn place(source: Source) -> String {
    format!("{}:{}", source.location().file(), source.location().line())
}

/// The name, or else the file and line. A stage goes by its own name.
pub(super) fn label(site: Site) -> String {
    match site.source {
        Some(source) => source.name().map_or_else(|| place(source), String::from),
        None => format!("{:?}", site.stage),
    }
}

pub(super) fn kind(site: Site) -> &'static str {
    site.source.map_or("stage", |source| source.kind().noun())
}
