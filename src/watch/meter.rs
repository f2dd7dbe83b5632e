//! Measures work on any thread, and leaves the cost for the frame's end.

use alloc::sync::Arc;
use core::fmt;
use core::marker::PhantomData;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use std::sync::OnceLock;
use std::time::Instant;

use crate::heap_counts::trap::{self, Trace};
use crate::heap_counts::{SharedCount, SharedTally, Tally, counters};
use crate::time::nanos;

/// A source that can run on any thread, such as a job or an engine's system.
///
/// Make one with [`FrameWatch::meter`](super::FrameWatch::meter), and [`enter`](Self::enter) it
/// around the work. Clones are the same meter, and many threads may be in it at once.
///
/// ```
/// use hitchless::watch::{FrameWatch, HeapWatch, SourceKind};
///
/// #[global_allocator]
/// static HEAP: HeapWatch = HeapWatch::system();
///
/// let watch = FrameWatch::new();
/// let meter = watch.meter(SourceKind::Scope, "pathfinding");
/// let job = std::thread::spawn(move || {
///     let _run = meter.enter();
///     std::hint::black_box(vec![0_u8; 4096]);
/// });
/// job.join().unwrap();
///
/// watch.begin_frame();
/// assert_eq!(watch.end_frame().bytes(), Some(4096));
/// ```
#[derive(Clone)]
pub struct Meter(pub(super) Arc<Account>);

/// What a watch and all its meters share.
pub(super) struct Settings {
    /// The watch's own thread.
    pub(super) home: u32,
    /// `None` on a platform with no clock.
    pub(super) origin: Option<Instant>,
    /// Whether to time systems and scopes, and then the numerous kinds.
    pub(super) is_timing: [AtomicBool; 2],
    pub(super) wants_traces: AtomicBool,
    /// Whether the watch's own thread is inside a meter. No other thread touches it.
    pub(super) is_open_at_home: Apart<AtomicBool>,
}

/// On a cache line of its own, so that writing it does not slow the readers of its neighbours.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Apart<T>(pub(super) T);

impl Settings {
    #[inline]
    pub(super) fn now(&self) -> Option<u64> {
        self.origin.map(|origin| nanos::from_duration(origin.elapsed()))
    }
}

/// A meter's cost since the last frame ended. What every run touches comes first, since the caches
/// have mostly forgotten it by the next frame.
#[repr(C)]
pub(super) struct Account {
    pub(super) settings: Arc<Settings>,
    pub(super) is_numerous: bool,
    pub(super) sums: Sums,
    /// The stack of the first allocation that was caught.
    pub(super) trace: OnceLock<Trace>,
}

#[derive(Default)]
#[repr(C)]
pub(super) struct Sums {
    /// Added to last, so nothing else has changed while it is zero.
    pub(super) runs: SharedCount,
    pub(super) own_nanos: SharedCount,
    /// The latest run's start, length and thread, which place it in a trace.
    pub(super) latest: [SharedCount; 3],
    pub(super) heap: SharedTally,
}

impl Account {
    #[inline]
    pub(super) fn is_timed(&self) -> bool {
        self.settings.is_timing[usize::from(self.is_numerous)].load(Relaxed)
    }
}

impl Meter {
    /// Charges this thread's heap calls and time to the meter, until the guard is dropped.
    ///
    /// It makes no heap call, and takes no lock unless it captures a backtrace. The cost joins the
    /// first frame to end after the drop, under the bans that hold then. A meter inside this one
    /// pays for itself.
    #[inline]
    pub fn enter(&self) -> MeterGuard {
        let Account { settings, trace, .. } = &*self.0;
        let is_open = &settings.is_open_at_home.0;
        let opens_home = counters::thread_number() == settings.home && !is_open.load(Relaxed);
        if opens_home {
            is_open.store(true, Relaxed);
        }
        MeterGuard {
            meter: self.clone(),
            opens_home,
            trap: settings.wants_traces.load(Relaxed).then(|| trap::Loan::new(trace)),
            unmetered: counters::unmetered(),
            metered_nanos: counters::metered_nanos(),
            start: if self.0.is_timed() { settings.now() } else { None },
            stays_on_its_thread: PhantomData,
        }
    }
}

impl fmt::Debug for Meter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Meter").finish_non_exhaustive()
    }
}

/// One run of a [`Meter`], which ends when this is dropped.
///
/// Do not hold it across an `await`. On the watch's own thread, a guard that is held across the start
/// or the end of a frame has its heap calls counted twice.
#[must_use = "the run ends when the guard is dropped"]
pub struct MeterGuard {
    meter: Meter,
    opens_home: bool,
    trap: Option<trap::Loan>,
    unmetered: Tally,
    metered_nanos: u64,
    start: Option<u64>,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Drop for MeterGuard {
    fn drop(&mut self) {
        let Account { settings, sums, trace, .. } = &*self.meter.0;
        let mut own_nanos = 0;
        if let Some((start, end)) = self.start.and_then(|start| Some((start, settings.now()?))) {
            let nanos = end.saturating_sub(start);
            let inside = counters::metered_nanos().wrapping_sub(self.metered_nanos);
            own_nanos = nanos.saturating_sub(inside);
            let run = [start, nanos, counters::thread_number().into()];
            sums.latest.iter().zip(run).for_each(|(latest, value)| latest.set(value));
        }
        if let Some(trap) = &self.trap {
            trap.end(trace);
        }
        if self.opens_home {
            settings.is_open_at_home.0.store(false, Relaxed);
        }
        // A guard that was dropped out of turn may have claimed part of this run.
        let heap = counters::unmetered().without(self.unmetered);
        counters::claim(heap, own_nanos);
        if heap.total() > 0 {
            // A panic's own allocations are no offence.
            sums.heap.add(if std::thread::panicking() { heap.excused() } else { heap });
        } else if self.start.is_none() {
            return;
        }
        sums.own_nanos.add(own_nanos);
        sums.runs.add(1);
    }
}

impl fmt::Debug for MeterGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MeterGuard").finish_non_exhaustive()
    }
}
