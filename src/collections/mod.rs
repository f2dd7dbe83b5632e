//! Lists and struct-of-arrays containers.

mod native;

pub use native::{NativeArray, NativeIntoIter};
