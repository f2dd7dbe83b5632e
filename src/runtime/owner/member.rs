//! What an owner holds.

use crate::runtime::id_table::Key;
use crate::runtime::{TaskId, TimerId};

#[derive(Clone, Copy)]
pub(in crate::runtime) enum Member {
    Timer(TimerId),
    Task(TaskId),
}

/// A timer's id names one of three clocks in these bits, and a task's has them clear.
const TASK: u64 = 3 << 30;

/// A [`Member`] in 8 bytes, which keeps a node of the forest to half a cache line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Packed(Key);

impl Packed {
    #[inline(always)]
    pub(super) fn new(member: Member) -> Option<Self> {
        let bits = match member {
            Member::Timer(id) => id.to_bits(),
            Member::Task(id) => id.to_bits() | TASK,
        };
        Key::from_bits(bits).map(Self)
    }

    #[inline(always)]
    pub(super) fn unpack(self) -> Member {
        match TimerId::from_bits(self.0.to_bits()) {
            Some(id) => Member::Timer(id),
            None => Member::Task(TaskId::from_bits(self.0.to_bits() & !TASK).unwrap_or_default()),
        }
    }
}
