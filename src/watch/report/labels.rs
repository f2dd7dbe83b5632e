//! What the page and the trace call a site.

use alloc::format;
use alloc::string::String;

use crate::watch::source::{Site, Source};

pub(super) fn place(source: Source) -> Option<String> {
    let location = source.location();
    (!source.is_meter()).then(|| format!("{}:{}", location.file(), location.line()))
}

/// The name, or else the file and line. A stage goes by its own name.
pub(super) fn label(site: Site) -> String {
    let label = site.source.and_then(|source| source.name().map(String::from).or(place(source)));
    label.unwrap_or_else(|| site.stage.name().into())
}

pub(super) fn kind(site: Site) -> &'static str {
    site.source.map_or("stage", |source| source.kind().noun())
}
