//! Growing the library's own tables, with no frame that pays for all their items.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use allocator_api2::alloc::Global;

use crate::memory::{ReserveError, touch_spare};

/// The most bytes that growth in steps may copy.
const CHEAP_TO_MOVE: usize = 128 << 10;

/// Enough for a move to end long before the new block is full.
const MOVES_PER_PUSH: usize = 3;
const IN_BOUNDS: &str = "an index is below the length";

/// How a long buffer gets more room.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Growth {
    /// All its items move at once.
    Move,
    /// Its items move a few at a time, so that no frame pays for them all.
    InSteps,
}

fn empty_block<T>(capacity: usize) -> Result<Vec<T>, ReserveError> {
    let mut block = Vec::new();
    let refused = |_| ReserveError::too_long(&Global, capacity, size_of::<T>());
    block.try_reserve_exact(capacity).map_err(refused)?;
    Ok(block)
}

/// Gives `buffer` room for `capacity` items in all.
#[inline]
pub(crate) fn make_room<T>(buffer: &mut Vec<T>, capacity: usize) -> Result<(), ReserveError> {
    if capacity > buffer.capacity() {
        // A reallocation would copy the spare room too, which is most of these buffers.
        let mut block = empty_block(capacity)?;
        block.append(buffer);
        *buffer = block;
    }
    Ok(())
}

/// Touches the pages that `buffer` would fill with `len` items in all.
pub(crate) fn touch<T>(buffer: &mut Vec<T>, len: usize) {
    let spare = len.min(buffer.capacity()).saturating_sub(buffer.len());
    touch_spare(&mut buffer.spare_capacity_mut()[..spare]);
}

/// A list that moves into a larger block a little at a time, and is then indexed as a `Vec` is.
pub(crate) struct Blocks<T> {
    block: Vec<T>,
    /// The items after those in `block`, in the block before it. That is freed by the next growth,
    /// because within its capacity the list must make no heap call.
    unmoved: VecDeque<T>,
}

impl<T> Blocks<T> {
    pub(crate) const fn new() -> Self {
        Self { block: Vec::new(), unmoved: VecDeque::new() }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.block.len() + self.unmoved.len()
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.block.capacity()
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        if index < self.block.len() {
            return self.block.get(index);
        }
        self.get_unmoved(index)
    }

    #[cold]
    #[inline(never)]
    fn get_unmoved(&self, index: usize) -> Option<&T> {
        self.unmoved.get(index - self.block.len())
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        if index < self.block.len() {
            return self.block.get_mut(index);
        }
        self.get_unmoved_mut(index)
    }

    #[cold]
    #[inline(never)]
    fn get_unmoved_mut(&mut self, index: usize) -> Option<&mut T> {
        self.unmoved.get_mut(index - self.block.len())
    }

    #[inline]
    pub(crate) fn is_moving(&self) -> bool {
        !self.unmoved.is_empty()
    }

    /// Where the items are or soon will be, for a prefetch.
    #[inline]
    pub(crate) fn as_ptr(&self) -> *const T {
        self.block.as_ptr()
    }

    /// Where an item is or soon will be, for a prefetch. Any `index` will do.
    #[inline]
    pub(crate) fn address(&self, index: usize) -> *const T {
        self.as_ptr().wrapping_add(index)
    }

    /// Adds an item, within the room that was made.
    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        if self.unmoved.is_empty() {
            self.block.push(item);
        } else {
            self.move_items(MOVES_PER_PUSH);
            self.unmoved.push_back(item);
            // Or else a lone item would always be left.
            self.move_items(1);
        }
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.unmoved.truncate(len.saturating_sub(self.block.len()));
        self.block.truncate(len);
    }

    /// Call once a frame, so that a move ends even if the pushes do.
    #[inline]
    pub(crate) fn move_some(&mut self) {
        if self.is_moving() {
            self.move_items(CHEAP_TO_MOVE.div_ceil(size_of::<T>().max(1)));
        }
    }

    #[cold]
    fn move_items(&mut self, most: usize) {
        self.block.extend(self.unmoved.drain(..most.min(self.unmoved.len())));
    }

    /// Makes room for `capacity` items in all.
    pub(crate) fn make_room(&mut self, capacity: usize, how: Growth) -> Result<(), ReserveError> {
        if capacity <= self.capacity() {
            return Ok(());
        }
        if how == Growth::Move || self.len() * size_of::<T>() <= CHEAP_TO_MOVE {
            return self.move_to_one_block(capacity);
        }
        let block = empty_block(capacity)?;
        self.move_items(usize::MAX);
        self.unmoved = core::mem::replace(&mut self.block, block).into();
        Ok(())
    }

    /// `capacity` must be at least the length.
    pub(crate) fn move_to_one_block(&mut self, capacity: usize) -> Result<(), ReserveError> {
        let mut block = empty_block(capacity)?;
        block.append(&mut self.block);
        block.extend(core::mem::take(&mut self.unmoved));
        self.block = block;
        Ok(())
    }

    /// Ends any move, and touches the pages that `len` items in all would fill.
    pub(crate) fn touch(&mut self, len: usize) {
        self.move_items(usize::MAX);
        touch(&mut self.block, len);
    }

    /// There must be room.
    pub(crate) fn copy_from(&mut self, source: &Self)
    where
        T: Clone,
    {
        self.unmoved.clear();
        self.block.clone_from(&source.block);
        self.block.extend(source.unmoved.iter().cloned());
    }
}

impl<T> Default for Blocks<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Index<usize> for Blocks<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        self.get(index).expect(IN_BOUNDS)
    }
}

impl<T> IndexMut<usize> for Blocks<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.get_mut(index).expect(IN_BOUNDS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Item = [usize; 512];

    fn counting_to(len: usize) -> Blocks<Item> {
        let mut blocks = Blocks::new();
        for index in 0..len {
            blocks.make_room((index + 1).next_power_of_two(), Growth::InSteps).unwrap();
            let moved = blocks.block.len();
            blocks.push([index; _]);
            assert!(blocks.block.len() - moved <= MOVES_PER_PUSH + 1);
        }
        blocks
    }

    fn counts_to(blocks: &Blocks<Item>, len: usize) -> bool {
        blocks.len() == len && (0..).map_while(|at| blocks.get(at)).map(|item| item[0]).eq(0..len)
    }

    #[test]
    fn pushes_or_frames_end_a_move() {
        let (pushed, mut ticked) = (counting_to(400), counting_to(257));
        assert!(ticked.is_moving() && counts_to(&ticked, 257));
        (0..8).for_each(|_| ticked.move_some());
        assert!(!ticked.is_moving() && counts_to(&ticked, 257));
        assert!(!pushed.is_moving() && counts_to(&pushed, 400));
    }

    #[test]
    fn a_list_in_mid_move_copies_and_truncates() {
        for (from, to) in [(270, 10), (10, 270), (260, 280), (280, 260), (270, 500)] {
            let (mut source, mut copy) = (counting_to(from), counting_to(to));
            copy.make_room(512, Growth::InSteps).unwrap();
            copy.copy_from(&source);
            assert!(counts_to(&copy, from));
            source.truncate(5);
            assert!(counts_to(&source, 5));
        }
    }
}
