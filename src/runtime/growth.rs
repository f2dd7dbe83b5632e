//! How the runtime's tables are reserved, grown and shrunk.

use crate::memory::blocks::{Blocks, Growth};

/// As many as a timer queue holds, and few enough that a ring's positions fit in a `u32`.
pub(super) const MOST_ENTRIES: usize = 1 << 30;

const FIRST_CAPACITY: usize = 4;

/// Makes room for `total` items and writes to it, so that no page faults in a frame.
pub(super) fn reserve_touched<T>(items: &mut Blocks<T>, total: usize) -> Option<()> {
    if total > MOST_ENTRIES {
        return None;
    }
    items.make_room(total, Growth::Move).ok()?;
    items.touch(total);
    Some(())
}

/// What a table grows to for `total` items. Tables that use it grow in the same call as each other.
pub(super) fn capacity_for(total: usize) -> usize {
    total.next_power_of_two().max(FIRST_CAPACITY)
}

/// Makes room for `total` items, in a time that does not depend on how many there are.
pub(super) fn grow_in_steps<T>(items: &mut Blocks<T>, total: usize) {
    if total > items.capacity()
        && let Err(error) = items.make_room(capacity_for(total), Growth::InSteps)
    {
        error.raise();
    }
}

pub(super) fn push_in_steps<T>(items: &mut Blocks<T>, item: T) {
    grow_in_steps(items, items.len() + 1);
    items.push(item);
}

/// Keeps the first `len` items, and no room for more.
pub(super) fn shrink_to<T>(items: &mut Blocks<T>, len: usize) {
    items.truncate(len);
    // Without memory for the smaller block, the larger one will do.
    _ = items.move_to_one_block(items.len());
}
