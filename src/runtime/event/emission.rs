//! An emitted value, and the count of those that are queued.

use alloc::rc::Rc;
use core::any::Any;
use core::cell::Cell;
use core::ops::Deref;
use core::panic::Location;

use super::id::wrong_type;
use crate::runtime::storage::{Chained, Link, Pool, Shared, unsize};

pub(crate) struct Emitted<T: ?Sized> {
    pub(crate) event: u64,
    pub(crate) number: u64,
    pub(crate) location: &'static Location<'static>,
    /// How many queues hold it. With any, it counts towards `all_queued`.
    queues: Cell<usize>,
    all_queued: Rc<Cell<usize>>,
    value: T,
}

/// Dropping the last clone runs the value's destructor.
#[derive(Clone)]
pub(crate) struct Emission(pub(super) Link<Emitted<dyn Any>>);

impl Emission {
    pub(super) fn new<T: 'static>(
        pool: &Pool,
        event: u64,
        number: u64,
        location: &'static Location<'static>,
        all_queued: &Rc<Cell<usize>>,
        value: T,
    ) -> Self {
        let emitted = || {
            let (queues, all_queued) = (Cell::new(0), all_queued.clone());
            Chained::new(Emitted { event, number, location, queues, all_queued, value })
        };
        Self(unsize!(Shared::new_with(pool, emitted), Chained<Emitted<dyn Any>>))
    }

    /// Whether a listener of `event` that began after the emission `since` hears it.
    pub(crate) fn is_for(&self, event: u64, since: u64) -> bool {
        self.event == event && since < self.number
    }

    #[inline]
    pub(crate) fn value<T: Clone + 'static>(&self) -> T {
        // An event's bits hold only a hash of its type, which two types may share.
        self.0.value.downcast_ref::<T>().unwrap_or_else(|| wrong_type::<T>()).clone()
    }

    pub(crate) fn queued(&self) -> Queued {
        self.enter_queue();
        Queued(self.clone())
    }

    #[inline]
    pub(super) fn enter_queue(&self) {
        if self.queues.replace(self.queues.get() + 1) == 0 {
            self.all_queued.update(|queued| queued + 1);
        }
    }

    #[inline]
    pub(super) fn leave_queue(&self) {
        if self.queues.replace(self.queues.get() - 1) == 1 {
            self.all_queued.update(|queued| queued - 1);
        }
    }
}

impl Deref for Emission {
    type Target = Emitted<dyn Any>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// An emission in an inbox's log or a backlog.
pub(crate) struct Queued(Emission);

impl Deref for Queued {
    type Target = Emission;

    fn deref(&self) -> &Emission {
        &self.0
    }
}

impl Clone for Queued {
    fn clone(&self) -> Self {
        self.0.queued()
    }
}

impl Drop for Queued {
    fn drop(&mut self) {
        self.leave_queue();
    }
}
