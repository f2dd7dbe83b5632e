//! A lock for sections of a few dozen instructions, released by a plain store.
//!
//! `std`'s mutex releases with an atomic swap, to learn for certain whether anyone sleeps. That waits
//! for the stores to neighbouring headers, which mostly miss the cache. Here the holder looks with a
//! plain load and may miss a sleeper, so a sleeper also wakes by itself after a short nap.
//!
//! A waiter spins briefly, offers its core, and then sleeps. Nobody is promised the next turn: with
//! more threads than cores that thread may not be running, and all the others would wait for it.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::panic::RefUnwindSafe;
use core::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use core::time::Duration;
use std::sync::{Condvar, Mutex, PoisonError};
#[cfg(not(all(test, hitchless_loom)))]
use {AtomicBool as Held, core::hint::spin_loop};

#[cfg(all(test, hitchless_loom))]
use loom::{hint::spin_loop, sync::atomic::AtomicBool as Held};

/// A waiter first tries after pauses that double, which lets a busy holder keep its cache lines.
const BACKING_OFF: u32 = if cfg!(all(test, hitchless_loom)) { 1 } else { 7 };
/// Then it tries often, to catch the gap between two of the holder's turns, before it sleeps.
const POLLS: usize = if cfg!(all(test, hitchless_loom)) { 0 } else { 32 };
const NAP: Duration = Duration::from_micros(50);

/// Only `held` excludes anyone. The other fields decide who runs when.
pub(in crate::memory) struct Lock<T> {
    held: Held,
    /// Set by each waiter that goes to sleep or wakes, and cleared by the holder that wakes one.
    wants_waking: AtomicBool,
    /// How many waiters have spun in vain.
    sleepers: AtomicUsize,
    bed: Mutex<()>,
    alarm: Condvar,
    value: UnsafeCell<T>,
}

// SAFETY: only the one guard reaches the value, and `held` orders each guard after the last.
unsafe impl<T: Send> Sync for Lock<T> {}

// No user code runs under the lock, so no panic of theirs leaves the value half changed.
impl<T> RefUnwindSafe for Lock<T> {}

pub(in crate::memory) struct Guard<'a, T> {
    lock: &'a Lock<T>,
    lends: PhantomData<&'a mut T>,
}

impl<T> Lock<T> {
    pub(super) fn new(value: T) -> Self {
        let (bed, alarm) = (Mutex::new(()), Condvar::new());
        // On some systems these allocate when they are first used.
        drop(bed.lock());
        alarm.notify_one();
        Self {
            held: Held::new(false),
            wants_waking: AtomicBool::new(false),
            sleepers: AtomicUsize::new(0),
            bed,
            alarm,
            value: UnsafeCell::new(value),
        }
    }

    #[inline]
    pub(super) fn lock(&self) -> Guard<'_, T> {
        if !self.try_take() {
            self.wait();
        }
        Guard { lock: self, lends: PhantomData }
    }

    /// For long work that is done in steps: sleepers get time to take their turn first.
    pub(super) fn lock_after_sleepers(&self) -> Guard<'_, T> {
        if self.sleepers.load(Ordering::Relaxed) != 0 {
            std::thread::sleep(2 * NAP);
        }
        self.lock()
    }

    #[inline]
    fn try_take(&self) -> bool {
        self.held.compare_exchange(false, true, Ordering::Acquire, Ordering::Relaxed).is_ok()
    }

    /// Reads before it writes, which leaves the cache line with the holder.
    fn try_after(&self, pause: u32) -> bool {
        (0..pause).for_each(|_| spin_loop());
        !self.held.load(Ordering::Relaxed) && self.try_take()
    }

    fn spin(&self) -> bool {
        if (0..BACKING_OFF).any(|tries| self.try_after(1 << tries)) {
            return true;
        }
        // A thread that waits for this core, perhaps the holder, would else wait a whole time slice.
        std::thread::yield_now();
        (0..POLLS).any(|_| self.try_after(4))
    }

    #[cold]
    fn wait(&self) {
        if self.spin() {
            return;
        }
        self.sleepers.fetch_add(1, Ordering::Relaxed);
        while !self.take_or_nap() && !self.spin() {}
        self.sleepers.fetch_sub(1, Ordering::Relaxed);
    }

    fn take_or_nap(&self) -> bool {
        let bed = self.bed.lock().unwrap_or_else(PoisonError::into_inner);
        self.wants_waking.store(true, Ordering::SeqCst);
        if self.try_take() {
            return true;
        }
        drop(self.alarm.wait_timeout(bed, NAP));
        // Others may still sleep.
        self.wants_waking.store(true, Ordering::SeqCst);
        false
    }

    #[cold]
    fn wake_one(&self) {
        // A waiter that has the bed is not asleep yet and would miss this. The next holder retries.
        if self.bed.try_lock().is_ok() {
            self.wants_waking.store(false, Ordering::Relaxed);
            self.alarm.notify_one();
        }
    }

    pub(super) fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock, and is borrowed uniquely.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.lock.held.store(false, Ordering::Release);
        if self.lock.wants_waking.load(Ordering::Relaxed) {
            self.lock.wake_one();
        }
    }
}

#[cfg(all(test, not(hitchless_loom)))]
mod tests {
    use std::thread;

    use super::{Lock, Ordering};

    #[test]
    fn a_sleeper_that_nobody_wakes_still_gets_the_lock() {
        let lock = Lock::new("nobody");
        thread::scope(|threads| {
            core::mem::forget(lock.lock());
            threads.spawn(|| *lock.lock() = "sleeper");
            while !lock.wants_waking.load(Ordering::Relaxed) {
                thread::yield_now();
            }
            // The mutex is free again once the sleeper naps.
            let _bed = lock.bed.lock();
            lock.held.store(false, Ordering::Release);
        });
        assert_eq!((*lock.lock(), lock.sleepers.load(Ordering::Relaxed)), ("sleeper", 0));
    }
}

#[cfg(all(test, hitchless_loom))]
mod loom_model {
    use loom::cell::Cell;
    use loom::sync::Arc;

    use super::Lock;

    #[test]
    fn each_holder_sees_the_last_ones_writes() {
        loom::model(|| {
            let lock = Arc::new(Lock::new(Cell::new(0)));
            let count = |lock: &Lock<Cell<u32>>| {
                let guard = lock.lock();
                guard.set(guard.get() + 1);
            };
            let other = Arc::clone(&lock);
            let thread = loom::thread::spawn(move || count(&other));
            count(&lock);
            thread.join().unwrap();
            assert_eq!(lock.lock().get(), 2);
        });
    }
}
