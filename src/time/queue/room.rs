//! Growing the queue's buffers.

use alloc::vec::Vec;

use allocator_api2::alloc::Global;

use crate::memory::{ReserveError, touch_spare};

/// Whether to write to new memory now, so that no later frame takes its page faults.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pages {
    Touched,
    Lazy,
}

/// Gives `buffer` room for `capacity` items in all.
pub(super) fn make_room<T>(
    buffer: &mut Vec<T>,
    capacity: usize,
    pages: Pages,
) -> Result<(), ReserveError> {
    let additional = capacity.saturating_sub(buffer.len());
    buffer
        .try_reserve_exact(additional)
        .map_err(|_| ReserveError::too_long(&Global, capacity, size_of::<T>()))?;
    if pages == Pages::Touched {
        touch_spare(&mut buffer.spare_capacity_mut()[..additional]);
    }
    Ok(())
}
