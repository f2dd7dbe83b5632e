//! Growing the library's own tables, with no frame that pays for all their items.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};

use allocator_api2::alloc::Global;

use crate::memory::{ReserveError, touch_spare};

/// The most bytes that growth in steps may copy.
const CHEAP_TO_MOVE: usize = 128 << 10;

const IN_BOUNDS: &str = "an index is below the length";

/// How a long buffer gets more room.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Growth {
    /// It moves into one block, which is the fastest to index.
    Move,
    /// Its items stay where they are, so that no frame pays for them all.
    InSteps,
}

fn empty_block<T>(capacity: usize) -> Result<Vec<T>, ReserveError> {
    let mut block = Vec::new();
    let refused = |_| ReserveError::too_long(&Global, capacity, size_of::<T>());
    block.try_reserve_exact(capacity).map_err(refused)?;
    Ok(block)
}

/// Gives `buffer` room for `capacity` items in all.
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

/// A list that can grow without moving its items.
///
/// What was reserved is one block, indexed as a `Vec` is. Only a failed bounds check looks among
/// the later blocks, each of which ends at a power of two.
pub(crate) struct Blocks<T> {
    first: Vec<T>,
    later: Vec<LaterBlock<T>>,
    len: usize,
}

struct LaterBlock<T> {
    start: usize,
    items: Vec<T>,
}

impl<T> Blocks<T> {
    pub(crate) const fn new() -> Self {
        Self { first: Vec::new(), later: Vec::new(), len: 0 }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    fn capacity(&self) -> usize {
        self.later.last().map_or(self.first.capacity(), |last| (last.start + 1).next_power_of_two())
    }

    /// Which later block would hold `index`. One that `first` would hold gives no valid place.
    #[inline]
    fn later_block_of(&self, index: usize) -> usize {
        self.first.capacity().leading_zeros().wrapping_sub(index.leading_zeros()) as usize
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        self.first.get(index).or_else(|| self.get_later(index))
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        if index < self.first.len() { self.first.get_mut(index) } else { self.get_later_mut(index) }
    }

    #[cold]
    #[inline(never)]
    fn get_later(&self, index: usize) -> Option<&T> {
        let block = self.later.get(self.later_block_of(index))?;
        block.items.get(index.wrapping_sub(block.start))
    }

    #[cold]
    #[inline(never)]
    fn get_later_mut(&mut self, index: usize) -> Option<&mut T> {
        let block = self.later_block_of(index);
        let block = self.later.get_mut(block)?;
        block.items.get_mut(index.wrapping_sub(block.start))
    }

    #[inline(always)]
    pub(crate) fn as_one_block(&mut self) -> Option<&mut [T]> {
        self.later.is_empty().then_some(&mut self.first)
    }

    /// Where an item is, for a prefetch. Any `index` will do.
    #[inline(always)]
    pub(crate) fn address(&self, index: usize) -> *const T {
        if self.later.is_empty() {
            return self.first.as_ptr().wrapping_add(index);
        }
        self.get(index).map_or(self.first.as_ptr(), core::ptr::from_ref)
    }

    /// Adds an item, within the room that was made.
    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        if self.len < self.first.capacity() {
            self.first.push(item);
        } else {
            let block = self.later_block_of(self.len);
            self.later[block].items.push(item);
        }
        self.len += 1;
    }

    #[inline]
    #[allow(dead_code, reason = "only the runtime uses it")]
    pub(crate) fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        if self.len < self.first.capacity() {
            return self.first.pop();
        }
        let block = self.later_block_of(self.len);
        self.later[block].items.pop()
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        for block in self.later.iter_mut().rev() {
            block.items.truncate(len.saturating_sub(block.start));
        }
        self.first.truncate(len);
    }

    /// Makes room for `capacity` items in all.
    pub(crate) fn make_room(&mut self, capacity: usize, how: Growth) -> Result<(), ReserveError> {
        if capacity <= self.capacity() {
            return Ok(());
        }
        if how == Growth::Move || self.len * size_of::<T>() <= CHEAP_TO_MOVE {
            return self.move_to_one_block(capacity);
        }
        while self.capacity() < capacity {
            let start = self.capacity();
            let items = empty_block((start + 1).next_power_of_two() - start)?;
            let blocks = self.later.len() + 1;
            make_room(&mut self.later, blocks)?;
            self.later.push(LaterBlock { start, items });
        }
        Ok(())
    }

    /// `capacity` must be at least the length.
    pub(crate) fn move_to_one_block(&mut self, capacity: usize) -> Result<(), ReserveError> {
        let mut block = empty_block(capacity)?;
        block.append(&mut self.first);
        core::mem::take(&mut self.later).into_iter().for_each(|later| block.extend(later.items));
        self.first = block;
        Ok(())
    }

    /// Touches the pages that `len` items in all would fill.
    pub(crate) fn touch(&mut self, len: usize) {
        touch(&mut self.first, len);
        for block in &mut self.later {
            touch(&mut block.items, len.saturating_sub(block.start));
        }
    }

    /// There must be room. After a panic, only [`truncate`](Self::truncate) to zero is of use.
    pub(crate) fn copy_from(&mut self, source: &Self)
    where
        T: Clone,
    {
        self.truncate(source.len);
        if source.first.len() == source.len && source.len <= self.first.capacity() {
            self.first.clone_from(&source.first);
            self.len = source.len;
        } else {
            (0..self.len).for_each(|index| self[index].clone_from(&source[index]));
            (self.len..source.len).for_each(|index| self.push(source[index].clone()));
        }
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

    fn counting_to(len: usize, reserved: usize) -> Blocks<Item> {
        let mut blocks = Blocks::new();
        blocks.make_room(reserved, Growth::Move).unwrap();
        for index in 0..len {
            blocks.make_room(index + 1, Growth::InSteps).unwrap();
            blocks.push([index; _]);
        }
        blocks
    }

    #[test]
    fn growing_in_steps_moves_no_item_of_a_long_list() {
        for reserved in [255, 256, 257, 300] {
            let mut blocks = counting_to(600, reserved);
            let addresses: Vec<_> = (0..600).map(|index| blocks.address(index)).collect();
            blocks.make_room(5000, Growth::InSteps).unwrap();
            for (index, address) in addresses.into_iter().enumerate() {
                assert_eq!((blocks[index][0], &raw const blocks[index]), (index, address));
            }
            assert!((200..600).rev().all(|index| blocks.pop().unwrap()[0] == index));
            blocks.truncate(100);
            assert!([100, 254, 255, 256, 599, usize::MAX].iter().all(|&i| blocks.get(i).is_none()));
        }
    }

    #[test]
    fn a_copy_crosses_any_blocks() {
        let shapes = [(10, 1000), (1000, 1000), (700, 300), (1000, 256), (200, 256)];
        for (from, to) in shapes.iter().flat_map(|from| shapes.map(|to| (*from, to))) {
            let (source, mut copy) = (counting_to(from.0, from.1), counting_to(to.0, to.1));
            copy.make_room(1000, Growth::InSteps).unwrap();
            (0..to.0).for_each(|index| copy[index][0] = 0);
            copy.copy_from(&source);
            assert!((0..).map_while(|index| copy.get(index)).map(|item| item[0]).eq(0..from.0));
        }
    }
}
