//! A lock for sections of a few dozen instructions, released by a plain store.
//!
//! `std`'s mutex releases with an atomic swap, to learn whether anyone sleeps. That waits for the
//! stores to neighbouring headers, which mostly miss the cache. Here the holder wakes nobody.
//!
//! A waiter that spins in vain joins a queue. The head of the queue claims the next turn, so a
//! thread that never rests cannot starve it, and polls; the others sleep. The head naps only while
//! one holder stays for long, which lets a holder of lower priority run.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};
use core::panic::RefUnwindSafe;
use core::sync::atomic::Ordering;
use core::time::Duration;
#[cfg(not(all(test, hitchless_loom)))]
use std::{hint::spin_loop, sync::Mutex, sync::atomic::AtomicBool};

#[cfg(all(test, hitchless_loom))]
use loom::{hint::spin_loop, sync::Mutex, sync::atomic::AtomicBool};

/// Tries before a waiter joins the queue, each after twice the pause of the last.
const TRIES: u32 = if cfg!(all(test, hitchless_loom)) { 1 } else { 7 };
/// Polls before the head of the queue starts to nap.
const POLLS: u32 = 2000;
const NAP: Duration = Duration::from_micros(20);

pub(in crate::memory) struct Lock<T> {
    held: AtomicBool,
    /// Asks others to leave the next turn to the head of the queue. Only `held` excludes them.
    claimed: AtomicBool,
    queue: Mutex<()>,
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
        let (held, claimed, queue) =
            (AtomicBool::new(false), AtomicBool::new(false), Mutex::new(()));
        // On some systems a mutex allocates when it is first locked.
        drop(queue.lock());
        Self { held, claimed, queue, value: UnsafeCell::new(value) }
    }

    #[inline]
    pub(super) fn lock(&self) -> Guard<'_, T> {
        if self.claimed.load(Ordering::Relaxed) || !self.try_take() {
            self.wait();
        }
        Guard { lock: self, lends: PhantomData }
    }

    #[inline]
    fn try_take(&self) -> bool {
        self.held.compare_exchange(false, true, Ordering::Acquire, Ordering::Relaxed).is_ok()
    }

    /// Reads before it writes, which leaves the cache line with the holder.
    fn poll(&self) -> bool {
        !self.held.load(Ordering::Relaxed) && self.try_take()
    }

    #[cold]
    fn wait(&self) {
        for tries in 0..TRIES {
            (0..1 << tries).for_each(|_| spin_loop());
            if !self.claimed.load(Ordering::Relaxed) && self.poll() {
                return;
            }
        }
        let _head = self.queue.lock();
        self.claimed.store(true, Ordering::Relaxed);
        let mut polls = 0;
        while !self.poll() {
            if polls < POLLS {
                polls += 1;
                spin_loop();
            } else {
                std::thread::sleep(NAP);
            }
        }
        self.claimed.store(false, Ordering::Relaxed);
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

#[cfg(all(test, not(hitchless_loom)))]
mod tests {
    use std::thread;

    use super::{Lock, Ordering};

    #[test]
    fn a_holder_that_comes_straight_back_goes_after_a_long_waiter() {
        let lock = Lock::new("nobody");
        thread::scope(|threads| {
            let guard = lock.lock();
            threads.spawn(|| *lock.lock() = "waiter");
            while !lock.claimed.load(Ordering::Relaxed) {
                thread::yield_now();
            }
            drop(guard);
            assert_eq!(*lock.lock(), "waiter");
        });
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
