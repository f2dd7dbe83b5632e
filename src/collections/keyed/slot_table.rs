//! Which row each handle names, and which handle comes next.

use allocator_api2::alloc::Allocator;

use super::Handle;
use super::dense::Lookup;
use crate::collections::List;
use crate::collections::store::Growth;
use crate::memory::ReserveError;

/// Ends the free list, so no slot has this number.
pub(super) const NONE: u32 = u32::MAX;
/// A slot whose generations are used up. It is never used again.
pub(super) const RETIRED: u32 = 0;

#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// Odd while the slot names a row. It goes up on every insertion and removal.
    pub(super) generation: u32,
    /// The row, or in a vacant slot the next vacant slot.
    pub(super) link: u32,
}

#[inline(always)]
pub(super) fn find_row<T>(slots: &[Slot], handle: Handle<T>) -> Option<usize> {
    let slot = slots.get(handle.slot() as usize)?;
    (slot.generation == handle.generation()).then_some(slot.link as usize)
}

pub(super) struct SlotTable<A: Allocator> {
    pub(super) slots: List<Slot, A>,
    pub(super) first_vacant: u32,
    pub(super) retired: usize,
}

impl<A: Allocator> SlotTable<A> {
    pub(super) const fn new_in(allocator: A) -> Self {
        Self { slots: List::new_in(allocator), first_vacant: NONE, retired: 0 }
    }

    /// The handle that the next row will get. There must be room for that row.
    #[inline]
    pub(super) fn next_handle<T>(&self) -> Handle<T> {
        let handle = match self.slots.get(self.first_vacant as usize) {
            Some(slot) => Handle::new(self.first_vacant, slot.generation | 1),
            None => Handle::new(self.slots.len() as u32, 1),
        };
        handle.expect("both generations are odd")
    }

    /// Gives `row` the handle that `next_handle` returned.
    #[inline]
    pub(super) fn occupy<T>(&mut self, handle: Handle<T>, row: usize) {
        let occupied = Slot { generation: handle.generation(), link: row as u32 };
        match self.slots.get_mut(handle.slot() as usize) {
            Some(slot) => self.first_vacant = core::mem::replace(slot, occupied).link,
            None => self.slots.push(occupied),
        }
    }

    #[inline]
    fn vacate(&mut self, number: u32) {
        let slot = &mut self.slots[number as usize];
        slot.generation = slot.generation.wrapping_add(1);
        if slot.generation == RETIRED {
            self.retired += 1;
        } else {
            slot.link = core::mem::replace(&mut self.first_vacant, number);
        }
    }
}

impl<T, A: Allocator + Clone> Lookup<Handle<T>> for SlotTable<A> {
    type Note = ();
    type Block = List<Slot, A>;

    #[inline]
    fn capacity(&self) -> usize {
        self.slots.capacity().min(NONE as usize) - self.retired
    }

    #[inline]
    fn prepared(&self) -> usize {
        Lookup::<Handle<T>>::capacity(self)
    }

    /// Only touches pages.
    fn prepare(&mut self, rows: usize, _: &[()]) {
        self.slots.reserve_exact((rows + self.retired).saturating_sub(self.slots.len()));
    }

    /// Slots remember which handles are stale, so none that was ever used is given back.
    #[track_caller]
    fn block_for(&self, rows: usize, growth: Growth) -> Result<Option<Self::Block>, ReserveError> {
        let slots = rows.saturating_add(self.retired).max(self.slots.len());
        if slots > NONE as usize {
            return Err(ReserveError::too_long(self.slots.allocator(), rows, 0));
        }
        if slots == self.slots.capacity() {
            return Ok(None);
        }
        List::reserved_in(slots, growth, self.slots.allocator().clone()).map(Some)
    }

    fn move_into(&mut self, mut block: Self::Block, _: &[()]) {
        block.extend_from_slice(&self.slots);
        self.slots = block;
    }

    #[inline(always)]
    fn swap_remove(
        &mut self,
        row: usize,
        gone: &Handle<T>,
        (): (),
        handles: &[Handle<T>],
        _: &[()],
    ) {
        self.slots[handles[handles.len() - 1].slot() as usize].link = row as u32;
        self.vacate(gone.slot());
    }

    fn reordered(&mut self, handles: &[Handle<T>], _: &[()]) {
        for (row, handle) in handles.iter().enumerate() {
            self.slots[handle.slot() as usize].link = row as u32;
        }
    }

    fn clear(&mut self, handles: &[Handle<T>], _: &[()]) {
        handles.iter().rev().for_each(|handle| self.vacate(handle.slot()));
    }

    fn clear_without_rows(&mut self) {
        for number in (0..self.slots.len()).rev() {
            if self.slots[number].generation % 2 == 1 {
                self.vacate(number as u32);
            }
        }
    }

    #[track_caller]
    fn match_room(&mut self, source: &Self, _: &[()]) -> Result<(), ReserveError> {
        self.slots.rows_mut().match_room(source.slots.rows())
    }

    #[track_caller]
    fn begin_copy(&mut self, source: &Self, _: usize, _: &[()]) -> Result<(), ReserveError> {
        self.slots.rows_mut().make_room_to_copy(source.slots.rows())
    }

    fn copy_from(&mut self, source: &Self, _: &[()]) {
        self.slots.clear();
        self.slots.extend_from_slice(&source.slots);
        (self.first_vacant, self.retired) = (source.first_vacant, source.retired);
    }
}
