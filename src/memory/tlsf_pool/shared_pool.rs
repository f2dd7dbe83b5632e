//! A pool that threads share behind a lock.

use alloc::sync::Arc;
use core::iter;
use core::sync::atomic::{AtomicBool, Ordering};

use super::Pool;
use super::lock::{Guard, Lock};
use crate::memory::report::Reporter;
use crate::memory::{MemoryReport, Tracking};

pub(in crate::memory) struct Shared {
    pool: Lock<Pool>,
    /// False only if no block is waiting to become overdue. Written under the lock, and read
    /// without it so that an idle frame takes none.
    watching: AtomicBool,
    pub(in crate::memory) reporter: Reporter,
}

impl Shared {
    pub(in crate::memory) fn new(name: &'static str, ages: bool) -> Arc<Self> {
        let (pool, watching) = (Lock::new(Pool::new(ages)), AtomicBool::new(false));
        Arc::new(Self { pool, watching, reporter: Reporter::new(name) })
    }

    #[inline]
    pub(in crate::memory) fn lock(&self) -> Guard<'_, Pool> {
        let pool = self.pool.lock();
        if !self.watching.load(Ordering::Relaxed) {
            self.watching.store(true, Ordering::Relaxed);
        }
        pool
    }

    pub(in crate::memory) fn reserve(&self, bytes: usize) -> Option<()> {
        Pool::reserve(|| self.pool.lock_after_sleepers(), bytes)
    }

    pub(in crate::memory) fn shrink_to(&self, bytes: usize) {
        // Each region goes back to the heap after the lock is let go, since that is slow.
        iter::from_fn(|| self.pool.lock().take_free_region(bytes)).for_each(drop);
    }

    #[track_caller]
    pub(in crate::memory) fn parts_mut(this: &mut Arc<Self>) -> (&mut Pool, &mut Reporter) {
        let this = Arc::get_mut(this).expect("configure an allocator before taking a handle to it");
        (this.pool.get_mut(), &mut this.reporter)
    }

    /// Ages every block by a frame, and reports those that are now older than `frames`.
    #[inline]
    pub(in crate::memory) fn next_frame(&self, frames: u64) {
        if self.watching.load(Ordering::Relaxed) {
            self.age_and_report(frames);
        }
    }

    fn age_and_report(&self, frames: u64) {
        let mut pool = self.lock();
        pool.records.next_frame();
        while let Some((record, age)) = pool.records.pop_overdue(frames) {
            let site = (pool.tracking == Tracking::Sites).then_some(record.site);
            // The handler may use this allocator.
            drop(pool);
            self.reporter.send(&MemoryReport::Overdue { site, bytes: record.bytes, age });
            pool = self.lock();
        }
        self.watching.store(pool.records.is_watching(), Ordering::Relaxed);
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let live = self.lock().live_blocks();
        self.reporter.leaks(live);
    }
}

/// All that `$name`, a struct with the one field `shared`, and its `$handle` have in common with
/// the other shared allocator.
macro_rules! shared_methods {
    ($name:ident, $handle:ident) => {
        impl $name {
            /// An allocator with `bytes` reserved and their pages touched.
            ///
            /// # Panics
            /// If the heap refuses. [`try_reserve`](Self::try_reserve) gives an error instead.
            #[track_caller]
            pub fn with_capacity(bytes: usize) -> Self {
                let allocator = Self::new();
                allocator.reserve(bytes);
                allocator
            }

            /// Never reserves more than `bytes` in all. Requests that would need more fail.
            ///
            /// # Panics
            /// If more is reserved already, or the allocator is shared with a handle.
            #[must_use]
            #[track_caller]
            pub fn with_limit(mut self, bytes: usize) -> Self {
                self.parts_mut().0.budget().set_limit(bytes);
                self
            }

            /// Makes room for a block of `bytes`, and touches its pages. Other threads may go on
            /// using the allocator meanwhile.
            ///
            /// # Panics
            /// Where [`try_reserve`](Self::try_reserve) gives an error.
            #[track_caller]
            pub fn reserve(&self, bytes: usize) {
                if let Err(error) = self.try_reserve(bytes) {
                    error.raise();
                }
            }

            /// Makes room for a block of `bytes`, and touches its pages.
            ///
            /// # Errors
            /// If that would pass the limit, or the heap refuses.
            pub fn try_reserve(&self, bytes: usize) -> Result<(), $crate::memory::ReserveError> {
                let outcome = self.shared.reserve(bytes);
                outcome.ok_or_else(|| $crate::memory::ReserveError::too_long(&self, bytes, 1))
            }

            /// Gives back to the heap the regions that hold no block, largest first, but keeps at
            /// least `bytes` reserved. Call it between levels, after a peak that will not return.
            pub fn shrink_to(&self, bytes: usize) {
                self.shared.shrink_to(bytes);
            }

            /// The most that this allocator may reserve.
            pub fn limit(&self) -> Option<usize> {
                self.pool().budget().limit()
            }

            /// A handle that keeps this allocator alive, for a container that cannot borrow it.
            /// Makes no heap call.
            pub fn handle(&self) -> $handle {
                $handle(Self { shared: alloc::sync::Arc::clone(&self.shared) })
            }

            #[inline]
            fn pool(
                &self,
            ) -> $crate::memory::tlsf_pool::lock::Guard<'_, $crate::memory::tlsf_pool::Pool> {
                self.shared.lock()
            }

            #[track_caller]
            fn parts_mut(
                &mut self,
            ) -> (&mut $crate::memory::tlsf_pool::Pool, &mut $crate::memory::report::Reporter) {
                Shared::parts_mut(&mut self.shared)
            }

            fn reporter(&self) -> &$crate::memory::report::Reporter {
                &self.shared.reporter
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }

        impl Clone for $handle {
            fn clone(&self) -> Self {
                self.0.handle()
            }
        }

        impl core::ops::Deref for $handle {
            type Target = $name;

            #[inline]
            fn deref(&self) -> &$name {
                &self.0
            }
        }

        $crate::memory::tlsf_pool::pool_methods!($name);
        $crate::memory::tlsf_pool::pool_allocator!(&$name);
        $crate::memory::tlsf_pool::pool_allocator!($handle);
    };
}

pub(in crate::memory) use shared_methods;
