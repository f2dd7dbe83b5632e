//! Growing the library's own tables, with no frame that pays for all their items.

use alloc::vec::Vec;
use core::hint::{cold_path, select_unpredictable};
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
/// While it is one block, it is indexed as a `Vec` is. Once it is several, that bounds check always
/// fails, and a look-up with no branch follows.
pub(crate) struct Blocks<T> {
    /// Has no room while there are several.
    only: Vec<T>,
    /// Each but the first ends at a power of two.
    several: Vec<Block<T>>,
    /// Where the second of several starts, and that number's leading zeros plus one.
    second: (usize, u32),
    len: usize,
}

struct Block<T> {
    start: usize,
    items: Vec<T>,
}

impl<T> Blocks<T> {
    pub(crate) const fn new() -> Self {
        Self { only: Vec::new(), several: Vec::new(), second: (0, 0), len: 0 }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.several.last().map_or(self.only.capacity(), |last| last.start + last.items.capacity())
    }

    /// Which of several blocks would hold `index`.
    #[inline(always)]
    fn block_of(&self, index: usize) -> usize {
        let (start, zeros) = self.second;
        let later = zeros.wrapping_sub((index | 1).leading_zeros());
        select_unpredictable(index < start, 0, later as usize)
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        if index < self.only.len() {
            return self.only.get(index);
        }
        cold_path();
        let block = self.several.get(self.block_of(index))?;
        block.items.get(index.wrapping_sub(block.start))
    }

    #[inline(always)]
    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        if index < self.only.len() {
            return self.only.get_mut(index);
        }
        cold_path();
        let block = self.block_of(index);
        let block = self.several.get_mut(block)?;
        block.items.get_mut(index.wrapping_sub(block.start))
    }

    #[inline(always)]
    pub(crate) fn as_one_block(&mut self) -> Option<&mut [T]> {
        self.several.is_empty().then_some(&mut self.only)
    }

    /// Where an item is, for a prefetch. Any `index` will do.
    #[inline(always)]
    pub(crate) fn address(&self, index: usize) -> *const T {
        if !self.several.is_empty()
            && let Some(block) = self.several.get(self.block_of(index))
        {
            return block.items.as_ptr().wrapping_add(index.wrapping_sub(block.start));
        }
        self.only.as_ptr().wrapping_add(index)
    }

    /// The block that holds the item at `len`.
    #[inline(always)]
    fn end(&mut self) -> &mut Vec<T> {
        if self.several.is_empty() {
            return &mut self.only;
        }
        let block = self.block_of(self.len);
        &mut self.several[block].items
    }

    /// Adds an item, within the room that was made.
    #[inline]
    pub(crate) fn push(&mut self, item: T) {
        self.end().push(item);
        self.len += 1;
    }

    #[inline]
    #[allow(dead_code, reason = "only the runtime uses it")]
    pub(crate) fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        self.end().pop()
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        for block in self.several.iter_mut().rev() {
            block.items.truncate(len.saturating_sub(block.start));
        }
        self.only.truncate(len);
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
            make_room(&mut self.several, usize::BITS as usize)?;
            if self.several.is_empty() {
                self.second = (start, start.leading_zeros() + 1);
                self.several.push(Block { start: 0, items: core::mem::take(&mut self.only) });
            }
            self.several.push(Block { start, items });
        }
        Ok(())
    }

    /// `capacity` must be at least the length.
    pub(crate) fn move_to_one_block(&mut self, capacity: usize) -> Result<(), ReserveError> {
        let mut only = empty_block(capacity)?;
        only.append(&mut self.only);
        core::mem::take(&mut self.several).into_iter().for_each(|block| only.extend(block.items));
        self.only = only;
        Ok(())
    }

    /// Touches the pages that `len` items in all would fill.
    pub(crate) fn touch(&mut self, len: usize) {
        touch(&mut self.only, len);
        for block in &mut self.several {
            touch(&mut block.items, len.saturating_sub(block.start));
        }
    }

    /// There must be room. After a panic, only [`truncate`](Self::truncate) to zero is of use.
    pub(crate) fn copy_from(&mut self, source: &Self)
    where
        T: Clone,
    {
        self.truncate(source.len);
        if self.several.is_empty() && source.several.is_empty() {
            self.only.clone_from(&source.only);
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
