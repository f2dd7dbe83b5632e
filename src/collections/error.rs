//! The error of a failed insertion.

use core::fmt;

use crate::memory::ReserveError;

/// There was no memory for a value. The container is unchanged, and the value is here.
///
/// ```
/// use hitchless::{List, Temp};
///
/// let temp = Temp::new().with_limit(64);
/// let refused = List::new_in(&temp).try_push([7_u8; 100]).unwrap_err();
/// assert_eq!((refused.value[0], refused.error.limit()), (7, Some(64)));
/// ```
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InsertError<T> {
    /// What was to be inserted.
    pub value: T,
    /// Why it was not.
    pub error: ReserveError,
}

impl<T> InsertError<T> {
    pub(super) fn map<U>(self, convert: impl FnOnce(T) -> U) -> InsertError<U> {
        InsertError { value: convert(self.value), error: self.error }
    }
}

impl<T> From<InsertError<T>> for ReserveError {
    fn from(refused: InsertError<T>) -> Self {
        refused.error
    }
}

/// Leaves out the value, so that `unwrap` works for any type.
impl<T> fmt::Debug for InsertError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "InsertError({})", self.error)
    }
}

impl<T> fmt::Display for InsertError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<T> core::error::Error for InsertError<T> {}
