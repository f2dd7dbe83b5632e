//! Our queue and its peers behind one interface. Times are in nanoseconds.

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
    /// Fires what is due, and returns the sum of the ids.
    fn frame(&mut self, now: u64) -> u64;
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
    fn frame(&mut self, now: u64) -> u64 {
        self.advance_to(Duration::from_nanos(now));
        let mut sum = 0;
        while let Some(fired) = self.pop_due() {
            sum += u64::from(fired.value);
        }
        sum
    }
}

/// A timer for each unit, all looked at in every frame. It fires them in no order of time.
pub struct Ticked(Vec<(u64, u64)>);

impl Timers for Ticked {
    const NAME: &str = "ticked Vec";
    type Key = u32;

    fn with_capacity(capacity: usize) -> Self {
        Self(vec![(u64::MAX, 0); capacity])
    }

    fn schedule(&mut self, _: u64, job: Job) -> u32 {
        self.0[job.id as usize] = (job.deadline, job.period);
        job.id
    }

    fn cancel(&mut self, id: u32) {
        self.0[id as usize].0 = u64::MAX;
    }

    fn frame(&mut self, now: u64) -> u64 {
        let mut sum = 0;
        for (id, (deadline, period)) in self.0.iter_mut().enumerate() {
            while *deadline <= now {
                sum += id as u64;
                *deadline = if *period == 0 { u64::MAX } else { *deadline + *period };
            }
        }
        sum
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

    fn schedule(&mut self, _: u64, job: Job) -> DefaultKey {
        let key = self.jobs.insert(job);
        self.heap.push(Reverse((job.deadline, key)));
        key
    }

    fn cancel(&mut self, key: DefaultKey) {
        self.jobs.remove(key);
    }

    #[inline]
    fn frame(&mut self, now: u64) -> u64 {
        let mut sum = 0;
        while let Some(mut top) = self.heap.peek_mut().filter(|top| top.0.0 <= now) {
            let key = top.0.1;
            if let Some(job) = self.jobs.get_mut(key) {
                sum += u64::from(job.id);
                if job.repeat() {
                    top.0.0 = job.deadline;
                    continue;
                }
                self.jobs.remove(key);
            }
            PeekMut::pop(top);
        }
        sum
    }
}

/// From deadline and id to period. A key is good until its timer first fires.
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
    fn frame(&mut self, now: u64) -> u64 {
        let mut sum = 0;
        while let Some(first) = self.0.first_entry().filter(|first| first.key().0 <= now) {
            let ((deadline, id), period) = first.remove_entry();
            sum += u64::from(id);
            if period != 0 {
                self.0.insert((deadline + period, id), period);
            }
        }
        sum
    }
}

/// Runs on a paused tokio clock. A key is good until its timer first fires.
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

    fn frame(&mut self, _: u64) -> u64 {
        let _context = self.runtime.enter();
        let mut context = Context::from_waker(Waker::noop());
        let mut sum = 0;
        while let Poll::Ready(Some(expired)) = self.queue.poll_expired(&mut context) {
            let mut job = expired.into_inner();
            sum += u64::from(job.id);
            if job.repeat() {
                self.queue.insert_at(job, self.origin + Duration::from_nanos(job.deadline));
            } else {
                self.waiting[job.id as usize] = false;
            }
        }
        sum
    }
}

/// The crate's plain wheel, with a version for each unit in place of the `Rc` and hash map of its
/// cancellable wheel.
pub struct HashWheel {
    wheel: QuadWheelWithOverflow<(Job, u32)>,
    versions: Vec<u32>,
    now: u64,
}

impl HashWheel {
    fn insert(&mut self, job: Job, version: u32) {
        let delay = Duration::from_millis((job.deadline - self.now).div_ceil(MS));
        self.wheel.insert_with_delay((job, version), delay).expect("the deadline is ahead");
    }
}

impl Timers for HashWheel {
    const NAME: &str = "hash wheel";
    type Key = u32;

    fn with_capacity(capacity: usize) -> Self {
        Self { wheel: QuadWheelWithOverflow::default(), versions: vec![0; capacity], now: 0 }
    }

    fn schedule(&mut self, _: u64, job: Job) -> u32 {
        self.insert(job, self.versions[job.id as usize]);
        job.id
    }

    fn cancel(&mut self, id: u32) {
        self.versions[id as usize] += 1;
    }

    fn frame(&mut self, now: u64) -> u64 {
        let mut sum = 0;
        while self.now < now {
            self.now += MS;
            for (mut job, version) in self.wheel.tick() {
                if version == self.versions[job.id as usize] {
                    sum += u64::from(job.id);
                    if job.repeat() {
                        self.insert(job, version);
                    }
                }
            }
        }
        sum
    }
}
