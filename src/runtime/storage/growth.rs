//! How the runtime's tables are reserved, grown and shrunk.

use alloc::vec::Vec;

use crate::memory::blocks::{Blocks, Growth, make_room, touch};

/// As many as a timer queue holds.
pub(crate) const MOST_ENTRIES: usize = 1 << 30;

const FIRST_CAPACITY: usize = 4;

/// Makes room for `total` items and writes to it, so that no page faults in a frame.
pub(crate) fn reserve_touched<T>(items: &mut Blocks<T>, total: usize) -> Option<()> {
    if total > MOST_ENTRIES {
        return None;
    }
    items.make_room(total, Growth::Move).ok()?;
    items.touch(total);
    Some(())
}

/// As [`reserve_touched`], for a `Vec`.
pub(crate) fn try_reserve_vec<T>(items: &mut Vec<T>, total: usize) -> Option<()> {
    make_room(items, total).ok()?;
    touch(items, total);
    Some(())
}

/// Makes room for `total` items.
#[inline]
pub(crate) fn grow_vec<T>(items: &mut Vec<T>, total: usize) {
    make_room(items, total).unwrap_or_else(|error| error.raise());
}

/// Adds an item, in a time that does not depend on how many there are.
pub(crate) fn push_in_steps<T>(items: &mut Blocks<T>, item: T) {
    let capacity = (items.len() + 1).next_power_of_two().max(FIRST_CAPACITY);
    if items.len() == items.capacity()
        && let Err(error) = items.make_room(capacity, Growth::InSteps)
    {
        error.raise();
    }
    items.push(item);
}

/// Keeps the first `len` items, and no room for more.
pub(crate) fn shrink_to<T>(items: &mut Blocks<T>, len: usize) {
    items.truncate(len);
    // Without memory for the smaller block, the larger one will do.
    _ = items.move_to_one_block(items.len());
}
