//! What an allocator has reserved, what it may reserve, and how much it takes when it grows.

use core::alloc::Layout;

/// Reserved memory suits blocks up to this alignment at no charge to the budget.
pub(super) const FREE_ALIGN: usize = 64;

const SMALLEST_STEP: usize = 16 << 10;
const LARGEST_STEP: usize = 256 << 20;

/// An allocator's use of memory.
///
/// ```
/// use hitchless::memory::Temp;
///
/// let mut temp = Temp::with_capacity(4096);
/// temp.format(format_args!("wave {}", 12));
/// assert_eq!(temp.stats().live, 7);
/// temp.reset();
///
/// let stats = temp.stats();
/// assert_eq!((stats.live, stats.reserved, stats.grown), (0, 4096, 0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Stats {
    /// Bytes in use now.
    pub live: usize,
    /// The most bytes that were ever in use at once.
    pub peak: usize,
    /// Bytes that the allocator holds for blocks, in use or not. This is what a limit bounds.
    pub reserved: usize,
    /// How often a request did not fit and the allocator went to the heap. Reserving is not counted.
    pub grown: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Budget {
    limit: Option<usize>,
    reserved: usize,
    grown: usize,
}

impl Budget {
    pub(super) const UNLIMITED: Self = Self { limit: None, reserved: 0, grown: 0 };

    pub(super) fn limit(&self) -> Option<usize> {
        self.limit
    }

    #[track_caller]
    pub(super) fn set_limit(&mut self, limit: usize) {
        let reserved = self.reserved;
        assert!(limit >= reserved, "a limit of {limit} bytes is below the {reserved} reserved");
        self.limit = Some(limit);
    }

    pub(super) fn stats(&self, live: usize, peak: usize) -> Stats {
        Stats { live, peak, reserved: self.reserved, grown: self.grown }
    }

    /// Has `acquire` get exactly `bytes`, if the limit allows.
    pub(super) fn reserve<R>(
        &mut self,
        bytes: usize,
        acquire: impl FnOnce(usize) -> Option<R>,
    ) -> Option<R> {
        if bytes > self.room() {
            return None;
        }
        let memory = acquire(bytes)?;
        self.reserved += bytes;
        Some(memory)
    }

    /// Has `acquire` get room for `layout`: enough to double what is reserved if it can.
    pub(super) fn grow<R>(
        &mut self,
        layout: Layout,
        mut acquire: impl FnMut(usize) -> Option<R>,
    ) -> Option<R> {
        let needed = layout.size() + layout.align().saturating_sub(FREE_ALIGN);
        let step = self.reserved.clamp(SMALLEST_STEP, LARGEST_STEP).min(self.room());
        let generous = if step > needed { self.reserve(step, &mut acquire) } else { None };
        let memory = generous.or_else(|| self.reserve(needed, acquire))?;
        self.grown += 1;
        Some(memory)
    }

    /// How many reserved bytes can go if `kept` are to stay.
    pub(super) fn surplus(&self, kept: usize) -> usize {
        self.reserved.saturating_sub(kept)
    }

    pub(super) fn release(&mut self, bytes: usize) {
        self.reserved -= bytes;
    }

    pub(super) fn room(&self) -> usize {
        self.limit.unwrap_or(usize::MAX) - self.reserved
    }
}
