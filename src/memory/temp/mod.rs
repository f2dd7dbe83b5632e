//! Scratch memory for one thread and one frame.
#![allow(unsafe_code)]

mod arena;
mod chunk;
mod chunk_list;

use core::alloc::Layout;
use core::fmt;
use core::ptr::NonNull;

use allocator_api2::alloc::{AllocError, Allocator};
use allocator_api2::vec::Vec;

use self::arena::Arena;
use super::pages::zero_from;
use super::{ReserveError, Stats};

/// Scratch memory for one thread and one frame: a bump allocator that keeps what it grew.
///
/// `&Temp` is an [`Allocator`]. Allocating moves a cursor, and [`reset`](Self::reset) takes
/// everything back at once. The last block grows, shrinks and is freed in place; any other counts
/// as live until the reset.
///
/// ```
/// use hitchless::allocator_api2::vec::Vec;
/// use hitchless::memory::Temp;
///
/// let mut temp = Temp::with_capacity(64 << 10);
/// for frame in 1..=3 {
///     let mut visible = Vec::new_in(&temp);
///     visible.extend(0..100 * frame);
///     drop(visible);
///     temp.reset();
/// }
/// assert_eq!(temp.stats().grown, 0);
/// ```
pub struct Temp {
    arena: Arena,
}

impl Temp {
    /// An allocator that holds no memory yet. Makes no heap call.
    pub const fn new() -> Self {
        Self { arena: Arena::new() }
    }

    /// An allocator with `bytes` reserved and their pages touched.
    ///
    /// # Panics
    /// If the heap refuses. [`try_reserve`](Self::try_reserve) gives an error instead.
    #[track_caller]
    pub fn with_capacity(bytes: usize) -> Self {
        let temp = Self::new();
        temp.reserve(bytes);
        temp
    }

    /// Never reserves more than `bytes` in all. Requests that would need more fail.
    ///
    /// # Panics
    /// If more is reserved already.
    #[must_use]
    #[track_caller]
    pub fn with_limit(mut self, bytes: usize) -> Self {
        self.arena.set_limit(bytes);
        self
    }

    /// Makes room for `bytes` more in one piece, and touches its pages.
    ///
    /// # Panics
    /// Where [`try_reserve`](Self::try_reserve) gives an error.
    #[track_caller]
    pub fn reserve(&self, bytes: usize) {
        if let Err(error) = self.try_reserve(bytes) {
            error.raise();
        }
    }

    /// Makes room for `bytes` more in one piece, and touches its pages.
    ///
    /// # Errors
    /// If that would pass the limit, or the heap refuses.
    pub fn try_reserve(&self, bytes: usize) -> Result<(), ReserveError> {
        self.arena.reserve(bytes).then_some(()).ok_or_else(|| self.refusal(bytes))
    }

    /// Gives back to the heap the chunks that hold no block, largest first, but keeps at least
    /// `bytes` reserved. Call it after a reset. While a scope is open it does nothing.
    pub fn shrink_to(&self, bytes: usize) {
        self.arena.shrink_to(bytes);
    }

    /// Takes every block back, and keeps the memory for the next frame.
    ///
    /// ```
    /// use hitchless::{NativeArray, Temp};
    ///
    /// let mut temp = Temp::with_capacity(4096);
    /// for _frame in 0..100 {
    ///     let costs = NativeArray::filled_in(1000, 1_u8, &temp);
    ///     assert_eq!(costs.len(), 1000);
    ///     drop(costs); // The reset does not compile while anything borrows `temp`.
    ///     temp.reset();
    /// }
    /// assert_eq!((temp.stats().live, temp.stats().grown), (0, 0));
    /// ```
    #[inline]
    pub fn reset(&mut self) {
        self.arena.reset();
    }

    /// Runs `work` with a `Temp` whose blocks are taken back as soon as `work` ends.
    ///
    /// Scopes nest, and share this allocator's memory, limit and statistics. The outer `Temp` stays
    /// usable: what it allocates meanwhile is slower to get, and lasts until the reset, even if
    /// that `Temp` is itself a scope.
    ///
    /// ```
    /// use hitchless::allocator_api2::vec::Vec;
    /// use hitchless::memory::Temp;
    ///
    /// let temp = Temp::with_capacity(16 << 10);
    /// let mut lengths = Vec::new_in(&temp);
    /// for unit in 0..100 {
    ///     temp.scope(|scratch| {
    ///         let mut path = Vec::new_in(scratch);
    ///         path.extend(unit..1000);
    ///         lengths.push(path.len());
    ///     });
    /// }
    /// assert_eq!((lengths[99], temp.stats().grown), (901, 0));
    /// ```
    #[inline]
    pub fn scope<R>(&self, work: impl FnOnce(&Temp) -> R) -> R {
        // SAFETY: the scope's blocks borrow it for a lifetime that cannot leave `work`.
        unsafe { self.arena.lend(work) }
    }

    /// Formats text into this allocator, as `format!` does on the heap.
    ///
    /// ```
    /// let temp = hitchless::memory::Temp::new();
    /// assert_eq!(temp.format(format_args!("{:.1} fps", 59.94)), "59.9 fps");
    /// ```
    ///
    /// # Panics
    /// Where [`try_format`](Self::try_format) panics or gives an error.
    #[track_caller]
    pub fn format(&self, text: fmt::Arguments<'_>) -> &str {
        crate::memory::or_raise(self.try_format(text))
    }

    /// Formats text into this allocator.
    ///
    /// # Errors
    /// If the text would pass the limit, or the heap refuses.
    ///
    /// # Panics
    /// If a formatting trait returns an error of its own, as `format!` does.
    #[track_caller]
    pub fn try_format(&self, text: fmt::Arguments<'_>) -> Result<&str, ReserveError> {
        let mut writer = Writer { bytes: Vec::new_in(self), refused: None };
        let outcome = fmt::write(&mut writer, text);
        if let Some(bytes) = writer.refused {
            return Err(self.refusal(bytes));
        }
        assert!(outcome.is_ok(), "a formatting trait returned an error");
        writer.bytes.shrink_to_fit();
        // SAFETY: only whole strings were appended.
        Ok(unsafe { str::from_utf8_unchecked(writer.bytes.leak()) })
    }

    /// The bytes in use and reserved. Live bytes include alignment padding.
    pub fn stats(&self) -> Stats {
        self.arena.stats()
    }

    /// The most that this allocator may reserve.
    pub fn limit(&self) -> Option<usize> {
        self.arena.limit()
    }

    fn refusal(&self, bytes: usize) -> ReserveError {
        ReserveError::too_long(&self, bytes, 1)
    }

    /// # Safety
    /// `block` must be a live block of this allocator, with the layout `old`.
    #[inline]
    unsafe fn reallocate(
        &self,
        block: NonNull<u8>,
        old: Layout,
        new: Layout,
    ) -> Result<NonNull<[u8]>, AllocError> {
        let is_aligned = block.addr().get() & (new.align() - 1) == 0;
        if is_aligned
            // SAFETY: the caller's contract.
            && let Some(block) = unsafe { self.arena.resize(block, old.size(), new.size()) }
        {
            return Ok(NonNull::slice_from_raw_parts(block, new.size()));
        }
        let moved = self.allocate(new)?;
        // SAFETY: both blocks are live, so they are apart, and each is at least that long.
        unsafe {
            block.copy_to_nonoverlapping(moved.cast(), old.size().min(new.size()));
            self.deallocate(block, old);
        }
        Ok(moved)
    }
}

impl Default for Temp {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Temp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Temp").field("stats", &self.stats()).field("limit", &self.limit()).finish()
    }
}

// SAFETY: the arena hands out each byte once. Only `reset`, a drop or the end of a scope takes
// live blocks back, and each of those ends every borrow of that `Temp` first.
unsafe impl Allocator for &Temp {
    #[inline]
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let block = self.arena.allocate(layout).ok_or(AllocError)?;
        Ok(NonNull::slice_from_raw_parts(block, layout.size()))
    }

    #[inline]
    unsafe fn deallocate(&self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { self.arena.truncate(block, layout.size(), 0) };
    }

    #[inline]
    unsafe fn grow(
        &self,
        block: NonNull<u8>,
        old: Layout,
        new: Layout,
    ) -> Result<NonNull<[u8]>, AllocError> {
        // SAFETY: the caller's contract.
        unsafe { self.reallocate(block, old, new) }
    }

    #[inline]
    unsafe fn grow_zeroed(
        &self,
        block: NonNull<u8>,
        old: Layout,
        new: Layout,
    ) -> Result<NonNull<[u8]>, AllocError> {
        // SAFETY: the caller's contract, and a grown block is at least its old size.
        unsafe { Ok(zero_from(self.reallocate(block, old, new)?, old.size())) }
    }

    #[inline]
    unsafe fn shrink(
        &self,
        block: NonNull<u8>,
        old: Layout,
        new: Layout,
    ) -> Result<NonNull<[u8]>, AllocError> {
        // SAFETY: the caller's contract.
        unsafe { self.reallocate(block, old, new) }
    }
}

struct Writer<'a> {
    bytes: Vec<u8, &'a Temp>,
    /// The length that did not fit.
    refused: Option<usize>,
}

impl fmt::Write for Writer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // Doubling may pass the reservation or the limit where the text itself does not, and the
        // last block gains nothing by it.
        let (len, end) = (text.len(), self.bytes.as_ptr_range().end);
        let doubles = !self.bytes.is_empty() && !self.bytes.allocator().arena.is_cursor(end);
        let has_room = doubles && self.bytes.try_reserve(len).is_ok();
        if !has_room && self.bytes.try_reserve_exact(len).is_err() {
            self.refused = Some(self.bytes.len() + len);
            return Err(fmt::Error);
        }
        self.bytes.extend_from_slice(text.as_bytes());
        Ok(())
    }
}
