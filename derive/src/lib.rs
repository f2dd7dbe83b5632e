//! `#[derive(Soa)]`. Use it through the `hitchless` crate.
