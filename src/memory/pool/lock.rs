//! A lock for sections of a few dozen instructions, released by a plain store.
//!
//! `std`'s mutex releases with an atomic swap, to learn whether anyone sleeps. That waits for the
//! stores to neighbouring headers, which mostly miss the cache. Here nobody is woken, so waiters
//! poll: they spin, then yield, then nap, which lets a holder of lower priority run.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::panic::RefUnwindSafe;
use core::sync::atomic::Ordering;
use core::time::Duration;
#[cfg(not(all(test, hitchless_loom)))]
use core::{hint::spin_loop, sync::atomic::AtomicBool};
use std::thread;

#[cfg(all(test, hitchless_loom))]
use loom::{hint::spin_loop, sync::atomic::AtomicBool};

const SPINS: u32 = 100;
const YIELDS: u32 = 100;
const NAP: Duration = Duration::from_micros(50);

pub(in crate::memory) struct Lock<T> {
    held: AtomicBool,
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
        Self { held: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    #[inline]
    pub(super) fn lock(&self) -> Guard<'_, T> {
        if !self.try_take() {
            self.wait();
        }
        Guard { lock: self, lends: PhantomData }
    }

    #[inline]
    fn try_take(&self) -> bool {
        self.held.compare_exchange(false, true, Ordering::Acquire, Ordering::Relaxed).is_ok()
    }

    #[cold]
    fn wait(&self) {
        let mut tries = 0_u32;
        while self.held.load(Ordering::Relaxed) || !self.try_take() {
            match tries.checked_sub(SPINS) {
                None => spin_loop(),
                Some(..YIELDS) => thread::yield_now(),
                Some(_) => thread::sleep(NAP),
            }
            tries = tries.saturating_add(1);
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
