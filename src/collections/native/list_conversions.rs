//! Conversions between `NativeArray` and `List`. A list keeps slack at both ends, so each moves
//! the elements to a new block in the same allocator.

use allocator_api2::alloc::Allocator;

use super::NativeArray;
use crate::collections::List;

impl<T, A: Allocator + Clone> From<List<T, A>> for NativeArray<T, A> {
    #[track_caller]
    fn from(list: List<T, A>) -> Self {
        let allocator = list.allocator().clone();
        Self::from_iter_in(list, allocator)
    }
}

impl<T, A: Allocator + Clone> From<NativeArray<T, A>> for List<T, A> {
    #[track_caller]
    fn from(array: NativeArray<T, A>) -> Self {
        let mut list = Self::with_capacity_in(array.len(), array.allocator().clone());
        list.extend(array);
        list
    }
}
