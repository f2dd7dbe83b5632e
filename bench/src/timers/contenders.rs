//! Our queue and its peers behind one interface. Times are in nanoseconds.
//!
//! The job is to fire in order of deadline, and to ignore the key of a timer that has ended. The
//! peers that must sort for that also run without the sort, for games that can do without order.
//! No peer has to break ties by creation, count firings, or pause.

use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BTreeMap, BinaryHeap};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use hierarchical_hash_wheel_timer::wheels::quad_wheel::QuadWheelWithOverflow;
use hitchless::time::{Timer, TimerKey, TimerQueue};
use slotmap::{DefaultKey, SlotMap};
use tokio_util::time::{DelayQueue, delay_queue};

pub const MS: u64 = 1_000_000;

/// A timer that belongs to the unit `id`.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub deadline: u64,
    /// Zero if it fires once.
    pub period: u64,
    pub id: u32,
}

impl Job {
    /// Moves on to the next firing, and says whether there is one.
    fn repeat(&mut self) -> bool {
        self.deadline += self.period;
        self.period != 0
    }
}

pub trait Timers {
    const NAME: &str;
    type Key: Copy;

    fn with_capacity(capacity: usize) -> Self;
    fn schedule(&mut self, now: u64, job: Job) -> Self::Key;
    fn cancel(&mut self, key: Self::Key);
    /// Moves a clock that is kept elsewhere. This is not timed.
    fn prepare(&mut self, _now: u64) {}
    /// Gives `fire` the id of each timer that is due.
    fn frame(&mut self, now: u64, fire: impl FnMut(u32));
}

impl Timers for TimerQueue<u32> {
    const NAME: &str = "hitchless";
    type Key = TimerKey;

    fn with_capacity(capacity: usize) -> Self {
        Self::with_capacity(capacity)
    }

    #[inline]
    fn schedule(&mut self, now: u64, job: Job) -> TimerKey {
        let delay = Duration::from_nanos(job.deadline - now);
        let timer = match job.period {
            0 => Timer::after(delay),
            period => Timer::every(Duration::from_nanos(period)).starting_after(delay),
        };
        self.schedule(timer, job.id)
    }

    #[inline]
    fn cancel(&mut self, key: TimerKey) {
        self.cancel(key);
    }

    #[inline]
    fn frame(&mut self, now: u64, mut fire: impl FnMut(u32)) {
        self.advance_to(Duration::from_nanos(now));
        while let Some(fired) = self.pop_due() {
            fire(fired.value);
        }
    }
}

/// Looks at every deadline in every frame. They lie apart from the rest, which makes that quicker.
pub struct Ticked<const ORDERED: bool> {
    deadlines: Vec<u64>,
    entries: Vec<TickedEntry>,
    vacant: Vec<u32>,
    due: Vec<(u64, u32)>,
}

#[derive(Clone, Copy, Default)]
struct TickedEntry {
    period: u64,
    id: u32,
    generation: u32,
}

impl<const ORDERED: bool> Ticked<ORDERED> {
    #[inline]
    fn end(&mut self, index: u32) {
        self.deadlines[index as usize] = u64::MAX;
        self.entries[index as usize].generation += 1;
        self.vacant.push(index);
    }
}

impl<const ORDERED: bool> Timers for Ticked<ORDERED> {
    const NAME: &str = if ORDERED { "ticked Vec" } else { "unsorted ticked Vec" };
    type Key = (u32, u32);

    fn with_capacity(capacity: usize) -> Self {
        Self {
            deadlines: vec![u64::MAX; capacity],
            entries: vec![TickedEntry::default(); capacity],
            vacant: (0..capacity as u32).rev().collect(),
            due: Vec::new(),
        }
    }

    #[inline]
    fn schedule(&mut self, _: u64, job: Job) -> Self::Key {
        let index = self.vacant.pop().expect("the load stays within the capacity");
        self.deadlines[index as usize] = job.deadline;
        let entry = &mut self.entries[index as usize];
        (entry.period, entry.id) = (job.period, job.id);
        (index, entry.generation)
    }

    #[inline]
    fn cancel(&mut self, (index, generation): Self::Key) {
        if self.entries[index as usize].generation == generation {
            self.end(index);
        }
    }

    #[inline]
    fn frame(&mut self, now: u64, mut fire: impl FnMut(u32)) {
        self.due.clear();
        let deadlines = self.deadlines.iter().copied().zip(0..);
        self.due.extend(deadlines.filter(|&(deadline, _)| deadline <= now));
        if ORDERED {
            self.due.sort_unstable_by_key(|&(deadline, _)| deadline);
        }
        for at in 0..self.due.len() {
            let (deadline, index) = self.due[at];
            let TickedEntry { period, id, .. } = self.entries[index as usize];
            fire(id);
            match period {
                0 => self.end(index),
                _ => self.deadlines[index as usize] = deadline + period,
            }
        }
    }
}

/// A cancelled timer stays in the heap until it comes to the top.
pub struct Heap {
    heap: BinaryHeap<Reverse<(u64, DefaultKey)>>,
    jobs: SlotMap<DefaultKey, Job>,
}

impl Timers for Heap {
    const NAME: &str = "BinaryHeap";
    type Key = DefaultKey;

    fn with_capacity(capacity: usize) -> Self {
        Self { heap: BinaryHeap::with_capacity(capacity), jobs: SlotMap::with_capacity(capacity) }
    }

    #[inline]
    fn schedule(&mut self, _: u64, job: Job) -> DefaultKey {
        let key = self.jobs.insert(job);
        self.heap.push(Reverse((job.deadline, key)));
        key
    }

    #[inline]
    fn cancel(&mut self, key: DefaultKey) {
        self.jobs.remove(key);
    }

    #[inline]
    fn frame(&mut self, now: u64, mut fire: impl FnMut(u32)) {
        while let Some(mut top) = self.heap.peek_mut().filter(|top| top.0.0 <= now) {
            let key = top.0.1;
            if let Some(job) = self.jobs.get_mut(key) {
                fire(job.id);
                if job.repeat() {
                    top.0.0 = job.deadline;
                    continue;
                }
                self.jobs.remove(key);
            }
            PeekMut::pop(top);
        }
    }
}

/// From deadline and id to period. It is let off one job: a key goes stale at the first firing.
pub struct Tree(BTreeMap<(u64, u32), u64>);

impl Timers for Tree {
    const NAME: &str = "BTreeMap";
    type Key = (u64, u32);

    fn with_capacity(_: usize) -> Self {
        Self(BTreeMap::new())
    }

    fn schedule(&mut self, _: u64, job: Job) -> Self::Key {
        self.0.insert((job.deadline, job.id), job.period);
        (job.deadline, job.id)
    }

    fn cancel(&mut self, key: Self::Key) {
        self.0.remove(&key);
    }

    #[inline]
    fn frame(&mut self, now: u64, mut fire: impl FnMut(u32)) {
        while let Some(first) = self.0.first_entry().filter(|first| first.key().0 <= now) {
            let ((deadline, id), period) = first.remove_entry();
            fire(id);
            if period != 0 {
                self.0.insert((deadline + period, id), period);
            }
        }
    }
}

/// Runs on a paused tokio clock. It is let off more: it keeps order only to the millisecond, and a
/// key is good only until its timer first fires or is cancelled.
pub struct Tokio {
    queue: DelayQueue<Job>,
    /// Removing a key that has fired would panic.
    waiting: Vec<bool>,
    origin: tokio::time::Instant,
    runtime: tokio::runtime::Runtime,
}

impl Timers for Tokio {
    const NAME: &str = "DelayQueue";
    type Key = (delay_queue::Key, u32);

    fn with_capacity(capacity: usize) -> Self {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        let runtime = builder.enable_time().start_paused(true).build().expect("a tokio runtime");
        let (queue, origin) = runtime
            .block_on(async { (DelayQueue::with_capacity(capacity), tokio::time::Instant::now()) });
        Self { queue, waiting: vec![false; capacity], origin, runtime }
    }

    fn schedule(&mut self, _: u64, job: Job) -> Self::Key {
        let _context = self.runtime.enter();
        self.waiting[job.id as usize] = true;
        (self.queue.insert_at(job, self.origin + Duration::from_nanos(job.deadline)), job.id)
    }

    fn cancel(&mut self, (key, id): Self::Key) {
        if self.waiting[id as usize] {
            let _context = self.runtime.enter();
            self.queue.remove(&key);
        }
    }

    fn prepare(&mut self, now: u64) {
        let now = self.origin + Duration::from_nanos(now);
        self.runtime
            .block_on(async { tokio::time::advance(now - tokio::time::Instant::now()).await });
    }

    fn frame(&mut self, _: u64, mut fire: impl FnMut(u32)) {
        let _context = self.runtime.enter();
        let mut context = Context::from_waker(Waker::noop());
        while let Poll::Ready(Some(expired)) = self.queue.poll_expired(&mut context) {
            let mut job = expired.into_inner();
            fire(job.id);
            if job.repeat() {
                self.queue.insert_at(job, self.origin + Duration::from_nanos(job.deadline));
            } else {
                self.waiting[job.id as usize] = false;
            }
        }
    }
}

/// The crate's plain wheel, with a slot map in place of the `Rc` and hash map of its cancellable
/// wheel. A cancelled timer stays until it is due. Unsorted, it keeps order to the millisecond.
pub struct HashWheel<const ORDERED: bool> {
    wheel: QuadWheelWithOverflow<(Job, DefaultKey)>,
    live: SlotMap<DefaultKey, ()>,
    now: u64,
}

impl<const ORDERED: bool> HashWheel<ORDERED> {
    #[inline]
    fn insert(&mut self, job: Job, key: DefaultKey) {
        let delay = Duration::from_millis((job.deadline - self.now).div_ceil(MS));
        self.wheel.insert_with_delay((job, key), delay).expect("the deadline is ahead");
    }
}

impl<const ORDERED: bool> Timers for HashWheel<ORDERED> {
    const NAME: &str = if ORDERED { "hash wheel" } else { "unsorted hash wheel" };
    type Key = DefaultKey;

    fn with_capacity(capacity: usize) -> Self {
        let live = SlotMap::with_capacity(capacity);
        Self { wheel: QuadWheelWithOverflow::default(), live, now: 0 }
    }

    #[inline]
    fn schedule(&mut self, _: u64, job: Job) -> DefaultKey {
        let key = self.live.insert(());
        self.insert(job, key);
        key
    }

    #[inline]
    fn cancel(&mut self, key: DefaultKey) {
        self.live.remove(key);
    }

    #[inline]
    fn frame(&mut self, now: u64, mut fire: impl FnMut(u32)) {
        while self.now < now {
            self.now += MS;
            let mut due = self.wheel.tick();
            due.retain(|&(_, key)| self.live.contains_key(key));
            if ORDERED {
                due.sort_unstable_by_key(|(job, _)| job.deadline);
            }
            for (mut job, key) in due {
                fire(job.id);
                if job.repeat() {
                    self.insert(job, key);
                } else {
                    self.live.remove(key);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn firings<Q: Timers>() -> Vec<u32> {
        let mut timers = Q::with_capacity(4);
        let job = |id, deadline, period| Job { deadline, period, id };
        let stale = timers.schedule(0, job(0, 9, 0));
        timers.cancel(stale);
        for job in [job(1, 30, 0), job(2, 10, 20 * MS), job(3, 20, 0)] {
            timers.schedule(0, job);
        }
        timers.cancel(stale);
        let mut ids = Vec::new();
        for now in [16 * MS, 33 * MS] {
            timers.frame(now, |id| ids.push(id));
        }
        ids
    }

    #[test]
    fn the_contenders_fire_in_order_and_ignore_stale_keys() {
        let all = [
            firings::<TimerQueue<u32>>(),
            firings::<Ticked<true>>(),
            firings::<HashWheel<true>>(),
            firings::<Heap>(),
            firings::<Tree>(),
        ];
        assert_eq!(all, [[2, 3, 1, 2]; 5]);
    }
}
