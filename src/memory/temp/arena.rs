//! The bump allocator behind `Temp`.
//!
//! Blocks are cut from the low end of the current chunk. When one does not fit, the cursor moves
//! to the first chunk where it does. Chunks keep their order, so a frame that repeats takes the
//! same path and needs no new one.
//!
//! A scope is a second `Arena` on the stack, which takes over the state and gives it back rewound.
//! Meanwhile the outer arena's span is empty, so its requests reach the slow path. That cuts them
//! from the high end of a chunk, which only a reset rewinds. A scope moves only to chunks with
//! nobody else's blocks at the low end, so it has just one position to remember.
#![allow(unsafe_code)]

use core::alloc::Layout;
use core::cell::Cell;
use core::ptr::NonNull;

use super::chunk::{Chunk, Span};
use crate::memory::budget::{Budget, Stats};
use crate::memory::{poison, unpoison};

#[derive(Clone, Copy)]
struct State {
    first: Option<Chunk>,
    current: Option<Chunk>,
    /// Bytes cut from the low ends of the chunks other than the current one.
    passed: usize,
    /// Bytes cut from high ends.
    kept: usize,
    budget: Budget,
}

pub(super) struct Arena {
    low: Cell<NonNull<u8>>,
    high: Cell<NonNull<u8>>,
    /// Added to the address `low`, with wrapping, it gives the live bytes.
    live_offset: Cell<usize>,
    /// Brought up to date whenever the live bytes are about to fall.
    peak: Cell<usize>,
    state: Cell<State>,
    /// How many arenas this one has taken over from.
    depth: Cell<usize>,
    /// False only if no chunk has this depth.
    has_chunks: Cell<bool>,
    /// The open scope that has taken over from this arena.
    inner: Cell<Option<NonNull<Arena>>>,
}

// SAFETY: an arena owns its chunks, and `inner` is set only while the arena is borrowed.
unsafe impl Send for Arena {}

impl Arena {
    pub(super) const fn new() -> Self {
        Self {
            low: Cell::new(Span::EMPTY.low),
            high: Cell::new(Span::EMPTY.high),
            // The empty span's address is 1.
            live_offset: Cell::new(usize::MAX),
            peak: Cell::new(0),
            state: Cell::new(State::NEW),
            depth: Cell::new(0),
            has_chunks: Cell::new(false),
            inner: Cell::new(None),
        }
    }

    #[inline]
    pub(super) fn allocate(&self, layout: Layout) -> Option<NonNull<u8>> {
        if layout.size() == 0 {
            return Some(layout.dangling_ptr());
        }
        self.bump(layout).or_else(|| self.allocate_elsewhere(layout))
    }

    #[inline]
    fn bump(&self, layout: Layout) -> Option<NonNull<u8>> {
        let block = self.span().lowest(layout)?;
        // SAFETY: the block lies in the span.
        self.low.set(unsafe { block.add(layout.size()) });
        unpoison(block.as_ptr(), layout.size());
        Some(block)
    }

    #[cold]
    #[inline(never)]
    fn allocate_elsewhere(&self, layout: Layout) -> Option<NonNull<u8>> {
        if self.inner.get().is_some() {
            return self.innermost().with_state(|state, depth| {
                let kept = state.keep(layout);
                kept.or_else(|| state.grow(layout, depth).and_then(|_| state.keep(layout)))
            });
        }
        if self.with_state(|state, depth| state.advance(layout, depth)).is_some() {
            return self.bump(layout);
        }
        // At the limit, a scope uses what is left beside the blocks of outer ones.
        self.with_state(|state, _| state.keep(layout))
    }

    /// Gives `block` a new size where it is, if it is the last or is to shrink.
    ///
    /// # Safety
    /// `block` must be a live block of this arena, `old` bytes long.
    #[inline]
    pub(super) unsafe fn resize(
        &self,
        block: NonNull<u8>,
        old: usize,
        new: usize,
    ) -> Option<NonNull<u8>> {
        let Span { low, high } = self.span();
        let is_last = block.addr().get() + old == low.addr().get();
        if new <= old {
            poison(block.as_ptr().wrapping_add(new), old - new);
            if is_last {
                self.note_peak();
                // SAFETY: the block ends at `low`, in the same chunk.
                self.low.set(unsafe { low.sub(old - new) });
            }
            return Some(block);
        }
        // An empty block may be a dangling pointer that happens to equal `low`.
        let fits = is_last && old != 0 && new - old <= Span { low, high }.len();
        fits.then(|| {
            unpoison(block.as_ptr(), new);
            // SAFETY: the span has that many bytes.
            self.low.set(unsafe { low.add(new - old) });
            low.with_addr(block.addr())
        })
    }

    /// Whether a block that ends at `end` is the last, and so grows in place.
    pub(super) fn is_cursor(&self, end: *const u8) -> bool {
        end == self.low.get().as_ptr()
    }

    /// Makes sure that a chunk that any scope may use has `bytes` free and touched.
    pub(super) fn reserve(&self, bytes: usize) -> bool {
        self.innermost().with_state(|state, depth| {
            let touch = |chunk: Chunk| chunk.free.get().touch(bytes);
            let unused = Chunk::chain(state.first).filter(|chunk| chunk.used() == 0);
            bytes == 0
                || state.current.into_iter().chain(unused).any(touch)
                || state.budget.reserve(bytes, Chunk::new).is_some_and(|chunk| {
                    state.append(chunk, depth);
                    touch(chunk)
                })
        })
    }

    #[inline]
    pub(super) fn reset(&mut self) {
        let State { first, current, .. } = self.state.get();
        if self.live() != 0 || current != first {
            self.clear();
        }
    }

    fn clear(&mut self) {
        self.note_peak();
        let state = self.state.get_mut();
        Chunk::chain(state.first).for_each(Chunk::clear);
        let state = State { current: state.first, passed: 0, kept: 0, ..*state };
        self.load(state);
    }

    /// Runs `work` while `scope`, a new arena, stands in for this one.
    ///
    /// # Safety
    /// No block of `scope` may be used after `work` returns or unwinds.
    #[inline]
    pub(super) unsafe fn lend<R>(&self, scope: &Self, work: impl FnOnce() -> R) -> R {
        let _open = OpenScope::new(self.innermost(), scope);
        work()
    }

    pub(super) fn stats(&self) -> Stats {
        let arena = self.innermost();
        arena.note_peak();
        arena.state.get().budget.stats(arena.live(), arena.peak.get())
    }

    pub(super) fn limit(&self) -> Option<usize> {
        self.innermost().state.get().budget.limit()
    }

    pub(super) fn budget_mut(&mut self) -> &mut Budget {
        &mut self.state.get_mut().budget
    }

    #[inline]
    fn span(&self) -> Span {
        Span { low: self.low.get(), high: self.high.get() }
    }

    #[inline]
    fn live(&self) -> usize {
        self.low.get().addr().get().wrapping_add(self.live_offset.get())
    }

    #[inline]
    fn note_peak(&self) {
        self.peak.set(self.peak.get().max(self.live()));
    }

    #[inline]
    fn innermost(&self) -> &Self {
        let mut arena = self;
        while let Some(inner) = arena.inner.get() {
            // SAFETY: `OpenScope` clears the pointer before its borrow of the scope ends, and no
            // caller keeps the result beyond its own call, which is inside that scope.
            arena = unsafe { inner.as_ref() };
        }
        arena
    }

    /// The state, with the current chunk's header brought up to date.
    #[inline]
    fn save(&self) -> State {
        let state = self.state.get();
        if let Some(chunk) = state.current {
            chunk.free.set(Span { low: self.low.get(), ..chunk.free.get() });
        }
        state
    }

    #[inline]
    fn load(&self, state: State) {
        let span = state.current.map_or(Span::EMPTY, |chunk| chunk.free.get());
        let start = state.current.map_or(span, Chunk::whole).low;
        self.low.set(span.low);
        self.high.set(span.high);
        self.live_offset.set((state.passed + state.kept).wrapping_sub(start.addr().get()));
        self.state.set(state);
    }

    fn with_state<R>(&self, work: impl FnOnce(&mut State, usize) -> R) -> R {
        self.has_chunks.set(true);
        let mut state = self.save();
        let result = work(&mut state, self.depth.get());
        self.load(state);
        result
    }

    /// Empties the chunks that this scope moved to. The arena around it takes them over, since its
    /// cursor may be in one.
    #[cold]
    #[inline(never)]
    fn rewind_own_chunks(&self) {
        self.with_state(|state, depth| {
            for chunk in Chunk::chain(state.first).filter(|chunk| chunk.depth.get() == depth) {
                chunk.rewind(chunk.whole().low);
                chunk.depth.set(depth - 1);
            }
        });
    }

    /// Moves all that this arena has to `heir`, and leaves it without a chunk.
    #[inline]
    fn hand_over(&self, state: State, heir: &Self) {
        heir.load(state);
        heir.peak.set(self.peak.get());
        self.load(State { first: None, current: None, ..state });
    }
}

impl Drop for Arena {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: blocks borrow the arena, and the chain reads each link before it yields it.
        Chunk::chain(self.state.get_mut().first).for_each(|chunk| unsafe { chunk.release() });
    }
}

impl State {
    const NEW: Self =
        Self { first: None, current: None, passed: 0, kept: 0, budget: Budget::UNLIMITED };

    /// Makes current the first chunk that this scope may use and that fits `layout`, or a new one.
    fn advance(&mut self, layout: Layout, depth: usize) -> Option<()> {
        let suits = |chunk: &Chunk| {
            (chunk.depth.get() == depth || chunk.used() == 0)
                && chunk.free.get().lowest(layout).is_some()
        };
        let chunk = Chunk::chain(self.first).find(suits).or_else(|| self.grow(layout, depth))?;
        self.enter(chunk, depth);
        Some(())
    }

    fn enter(&mut self, chunk: Chunk, depth: usize) {
        self.passed = self.passed + self.current.map_or(0, Chunk::used) - chunk.used();
        chunk.depth.set(depth);
        self.current = Some(chunk);
    }

    /// Cuts a block from the high end of the first chunk that has room.
    fn keep(&mut self, layout: Layout) -> Option<NonNull<u8>> {
        Chunk::chain(self.first).find_map(|chunk| {
            let free = chunk.free.get();
            let block = free.highest(layout)?;
            chunk.free.set(Span { high: block, ..free });
            self.kept += Span { low: block, ..free }.len();
            unpoison(block.as_ptr(), layout.size());
            Some(block)
        })
    }

    fn grow(&mut self, layout: Layout, depth: usize) -> Option<Chunk> {
        let chunk = self.budget.grow(layout, Chunk::new)?;
        self.append(chunk, depth);
        Some(chunk)
    }

    fn append(&mut self, chunk: Chunk, depth: usize) {
        match Chunk::chain(self.first).last() {
            Some(last) => last.next.set(Some(chunk)),
            None => {
                self.first = Some(chunk);
                self.enter(chunk, depth);
            }
        }
    }
}

/// Rewinds a scope and hands the state back, also on unwinding.
struct OpenScope<'a> {
    outer: &'a Arena,
    scope: &'a Arena,
    chunk: Option<Chunk>,
    low: NonNull<u8>,
    passed: usize,
}

impl<'a> OpenScope<'a> {
    #[inline]
    fn new(outer: &'a Arena, scope: &'a Arena) -> Self {
        let (state, low) = (outer.save(), outer.low.get());
        outer.hand_over(state, scope);
        scope.depth.set(outer.depth.get() + 1);
        outer.inner.set(Some(NonNull::from(scope)));
        Self { outer, scope, chunk: state.current, low, passed: state.passed }
    }
}

impl Drop for OpenScope<'_> {
    #[inline]
    fn drop(&mut self) {
        self.scope.note_peak();
        if self.scope.has_chunks.get() {
            self.scope.rewind_own_chunks();
            self.outer.has_chunks.set(true);
        }
        // The cursor needs no saving: its chunk is rewound, above or below.
        let state = self.scope.state.get();
        if let Some(chunk) = self.chunk {
            chunk.rewind(self.low);
        }
        let current = self.chunk.or(state.first);
        self.scope.hand_over(State { current, passed: self.passed, ..state }, self.outer);
        self.outer.inner.set(None);
    }
}
