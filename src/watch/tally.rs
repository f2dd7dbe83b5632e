//! Counts of heap calls.

/// What one thread asked of the heap.
///
/// ```
/// # use hitchless::watch::{HeapWatch, count_heap_calls};
/// # #[global_allocator] static HEAP: HeapWatch = HeapWatch::system();
/// let ((), calls) = count_heap_calls(|| drop(std::hint::black_box(Box::new(7_u64))));
/// let calls = calls.expect("HeapWatch is installed");
/// assert_eq!((calls.allocations, calls.frees, calls.bytes, calls.total()), (1, 1, 8, 2));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapCalls {
    /// Calls that allocated or resized a block.
    pub allocations: u64,
    /// Calls that freed a block.
    pub frees: u64,
    /// The bytes that the allocations asked for. A resize counts its new size.
    pub bytes: u64,
    /// How many of the allocations were made inside [`allow_allocations`].
    pub allowed: u64,
}

impl HeapCalls {
    /// Allocations and frees together.
    #[inline]
    pub fn total(&self) -> u64 {
        self.allocations.wrapping_add(self.frees)
    }

    /// The allocations that nobody excused.
    pub(super) fn unexcused(&self) -> u64 {
        self.allocations.wrapping_sub(self.allowed)
    }

    pub(super) fn add(&mut self, other: Self) {
        *self = self.zip(other, u64::wrapping_add);
    }

    #[inline]
    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            allocations: join(self.allocations, other.allocations),
            frees: join(self.frees, other.frees),
            bytes: join(self.bytes, other.bytes),
            allowed: join(self.allowed, other.allowed),
        }
    }
}

/// Heap calls, and the part of them that broke a ban.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) heap: HeapCalls,
    pub(super) forbidden: u64,
    pub(super) forbidden_bytes: u64,
}

impl Tally {
    #[inline]
    pub(super) fn plus(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_add)
    }

    #[inline]
    pub(super) fn since(self, earlier: Self) -> Self {
        self.zip(earlier, u64::wrapping_sub)
    }

    #[inline]
    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64 + Copy) -> Self {
        Self {
            heap: self.heap.zip(other.heap, join),
            forbidden: join(self.forbidden, other.forbidden),
            forbidden_bytes: join(self.forbidden_bytes, other.forbidden_bytes),
        }
    }
}
