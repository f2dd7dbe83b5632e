//! How the library's own types know the serializers of checksums and differences: by their error.

use core::fmt::{self, Display};

/// It has no values, because making one panics. So the loops over rows have no way out to test for.
#[derive(Debug)]
pub(crate) enum Unsaveable {}

impl Display for Unsaveable {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {}
    }
}

impl core::error::Error for Unsaveable {}

impl serde::ser::Error for Unsaveable {
    fn custom<T: Display>(reason: T) -> Self {
        panic!("a world that cannot be saved has no checksum or differences: {reason}")
    }
}

/// Whether `To` is that of a checksum or of differences, which are never loaded.
#[inline(always)]
pub(crate) fn only_compares<To: serde::Serializer>() -> bool {
    typeid::of::<To::Error>() == typeid::of::<Unsaveable>()
}

/// Whether `To` is that of a checksum, which takes any form that says as much as the saved one.
#[inline(always)]
pub(crate) fn only_sums<To: serde::Serializer>() -> bool {
    only_compares::<To>() && typeid::of::<To::Ok>() == typeid::of::<u64>()
}
