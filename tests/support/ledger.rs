//! Values that record their drops, to catch leaks and double drops.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

#[derive(Default)]
struct Book {
    alive: Vec<bool>,
    calls_before_panic: Option<usize>,
}

/// Issues [`Tracked`] values and knows which are alive.
#[derive(Clone, Default)]
pub struct Ledger(Rc<RefCell<Book>>);

impl Ledger {
    pub fn track(&self, value: i64) -> Tracked {
        let alive = &mut self.0.borrow_mut().alive;
        alive.push(true);
        Tracked { value: Box::new(value), entry: alive.len() - 1, ledger: self.clone() }
    }

    pub fn alive(&self) -> usize {
        self.0.borrow().alive.iter().filter(|&&alive| alive).count()
    }

    /// Lets `calls` clones, drops, comparisons, hashes or [`Ledger::call`]s pass, and panics in the next.
    pub fn panic_after(&self, calls: usize) {
        self.0.borrow_mut().calls_before_panic = Some(calls);
    }

    /// Calls off the panic, and says whether it was still to come.
    pub fn disarm(&self) -> bool {
        self.0.borrow_mut().calls_before_panic.take().is_some()
    }

    /// Counts one call into user code.
    pub fn call(&self) {
        let left = self.0.borrow_mut().calls_before_panic.take();
        match left {
            Some(0) => super::injected_panic(),
            left => self.0.borrow_mut().calls_before_panic = left.map(|calls| calls - 1),
        }
    }
}

/// Owns heap memory, so that AddressSanitizer also sees a use after its drop.
pub struct Tracked {
    value: Box<i64>,
    entry: usize,
    ledger: Ledger,
}

impl Tracked {
    pub fn value(&self) -> i64 {
        assert!(self.ledger.0.borrow().alive[self.entry], "used after its drop");
        *self.value
    }

    fn value_for_call(&self) -> i64 {
        self.ledger.call();
        self.value()
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        let was_alive = std::mem::take(&mut self.ledger.0.borrow_mut().alive[self.entry]);
        assert!(was_alive, "dropped twice");
        self.ledger.call();
    }
}

impl Clone for Tracked {
    fn clone(&self) -> Self {
        self.ledger.track(self.value_for_call())
    }
}

impl PartialEq for Tracked {
    fn eq(&self, other: &Self) -> bool {
        self.value_for_call() == other.value()
    }
}

impl Eq for Tracked {}

impl PartialOrd for Tracked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Tracked {
    fn cmp(&self, other: &Self) -> Ordering {
        self.value_for_call().cmp(&other.value())
    }
}

impl Hash for Tracked {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value_for_call().hash(state);
    }
}

impl fmt::Debug for Tracked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}
