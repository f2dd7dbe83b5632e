//! Which sources may not allocate.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::source::Site;

#[derive(Default)]
pub(super) struct Bans {
    /// Whether a source that no rule names is forbidden.
    pub(super) by_default: bool,
    /// The start of a name, and whether it is forbidden. The longest comes first.
    rules: Vec<(Box<str>, bool)>,
    any_rule_forbids: bool,
}

impl Bans {
    pub(super) fn set_rule(&mut self, prefix: &str, forbid: bool) {
        self.rules.retain(|(known, _)| **known != *prefix);
        let place = self.rules.partition_point(|(known, _)| known.len() > prefix.len());
        self.rules.insert(place, (prefix.into(), forbid));
        self.any_rule_forbids = self.rules.iter().any(|&(_, forbid)| forbid);
    }

    #[inline]
    pub(super) fn any(&self) -> bool {
        self.by_default || self.any_rule_forbids
    }

    /// Whether `site` is forbidden, if a rule says.
    pub(super) fn rule_for(&self, site: Site) -> Option<bool> {
        let name = site.source.map_or(site.stage.name(), |source| source.name().unwrap_or(""));
        self.rules.iter().find(|(prefix, _)| begins(name, prefix)).map(|&(_, forbid)| forbid)
    }
}

/// Whether `name` begins with `prefix`, which does not end in the middle of a word.
fn begins(name: &str, prefix: &str) -> bool {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    // Rust names a trait's method `<game::Ai as Think>::think`.
    let rest = name.strip_prefix(prefix).or_else(|| name.strip_prefix('<')?.strip_prefix(prefix));
    rest.is_some_and(|rest| !(prefix.ends_with(is_in_word) && rest.starts_with(is_in_word)))
}
