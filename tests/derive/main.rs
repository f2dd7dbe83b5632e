//! What `#[derive(Soa)]` accepts, in a crate as strict as a user's can be.
#![forbid(unsafe_code)]
#![deny(warnings, clippy::pedantic)]

mod hygiene;
mod options;
mod shapes;
