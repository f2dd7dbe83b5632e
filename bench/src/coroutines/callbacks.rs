//! Timer callbacks, against two queues of boxed closures that fire in the same order.
//!
//! Each unit's callback counts, and schedules the next for up to a second later. Unlike ours, the
//! peers' timers cannot be cancelled or paused, and have no owner.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::time::Duration;

use bench::{Contest, Scores, Stopwatch};
use hitchless::{Frame, Runtime};

use super::FRAME;

const FRAME_NANOS: u64 = FRAME.as_nanos() as u64;
const LONGEST_DELAY: u64 = 1_000_000_000;
/// More frames than the longest delay.
const BUCKETS: usize = 64;
const FRAMES_A_ROUND: usize = 15;

#[derive(Default)]
struct Tally {
    firings: u64,
    /// It depends on the order of the firings.
    hash: u64,
}

impl Tally {
    /// Notes a firing, and gives the nanoseconds to the unit's next.
    #[inline]
    fn fire(&mut self, unit: u64) -> u64 {
        self.firings += 1;
        self.hash = (self.hash.rotate_left(5) ^ unit).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        1 + (((self.hash >> 32) * LONGEST_DELAY) >> 32)
    }
}

fn ours(units: usize) -> impl FnMut(&mut Tally) {
    fn act(tally: &mut Tally, frame: &Frame<Tally>, unit: u64) {
        let delay = Duration::from_nanos(tally.fire(unit));
        frame.after(delay, move |tally, frame| act(tally, frame, unit));
    }
    let (mut runtime, mut tally) =
        (Runtime::builder().timers(units).build().unwrap(), Tally::default());
    (0..units as u64).for_each(|unit| act(&mut tally, &runtime, unit));
    move |tally| runtime.tick(tally, FRAME)
}

type Callback<Q> = Box<dyn FnOnce(&mut Tally, &mut Boxed<Q>)>;

struct Entry<Q> {
    /// The deadline, and then the order of creation.
    turn: (u64, u64),
    callback: Callback<Q>,
}

trait Queue: Default + 'static {
    fn push(&mut self, entry: Entry<Self>);
    fn fire_due(timers: &mut Boxed<Self>, tally: &mut Tally);
}

#[derive(Default)]
struct Boxed<Q> {
    queue: Q,
    now: u64,
    created: u64,
}

impl<Q: Queue> Boxed<Q> {
    fn act(&mut self, tally: &mut Tally, unit: u64) {
        self.created += 1;
        let turn = (self.now + tally.fire(unit), self.created);
        let callback = Box::new(move |tally: &mut _, timers: &mut Self| timers.act(tally, unit));
        self.queue.push(Entry { turn, callback });
    }
}

fn boxed<Q: Queue>(units: usize) -> impl FnMut(&mut Tally) {
    let (mut timers, mut tally) = (Boxed::<Q>::default(), Tally::default());
    (0..units as u64).for_each(|unit| timers.act(&mut tally, unit));
    move |tally| {
        timers.now += FRAME_NANOS;
        Q::fire_due(&mut timers, tally);
    }
}

#[derive(Default)]
struct Heap(BinaryHeap<Entry<Self>>);

impl Queue for Heap {
    fn push(&mut self, entry: Entry<Self>) {
        self.0.push(entry);
    }

    fn fire_due(timers: &mut Boxed<Self>, tally: &mut Tally) {
        while timers.queue.0.peek().is_some_and(|first| first.turn.0 <= timers.now) {
            (timers.queue.0.pop().unwrap().callback)(tally, timers);
        }
    }
}

impl Ord for Entry<Heap> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.turn.cmp(&self.turn)
    }
}

impl PartialOrd for Entry<Heap> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry<Heap> {
    fn eq(&self, other: &Self) -> bool {
        self.turn == other.turn
    }
}

impl Eq for Entry<Heap> {}

/// A list for each frame to come, which needs frames of one length and a longest delay.
struct Calendar([Vec<Entry<Self>>; BUCKETS]);

impl Default for Calendar {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Vec::new()))
    }
}

impl Queue for Calendar {
    fn push(&mut self, entry: Entry<Self>) {
        self.0[entry.turn.0.div_ceil(FRAME_NANOS) as usize % BUCKETS].push(entry);
    }

    fn fire_due(timers: &mut Boxed<Self>, tally: &mut Tally) {
        let bucket = (timers.now / FRAME_NANOS) as usize % BUCKETS;
        let mut due = std::mem::take(&mut timers.queue.0[bucket]);
        due.sort_unstable_by_key(|entry| entry.turn);
        due.drain(..).for_each(|entry| (entry.callback)(tally, timers));
        timers.queue.0[bucket] = due;
    }
}

fn rounds(mut frame: impl FnMut(&mut Tally), frames: usize) -> impl FnMut(&mut Stopwatch) -> u64 {
    let mut tally = Tally::default();
    // The closures are scattered by the time that each has been replaced.
    (0..BUCKETS).for_each(|_| frame(&mut tally));
    move |stopwatch| {
        stopwatch.time(|| (0..frames).for_each(|_| frame(&mut tally)));
        tally.hash
    }
}

/// The time for each firing.
pub fn contest(units: usize) -> Scores {
    let frames = FRAMES_A_ROUND * (10_000 / units).max(1);
    // Every round has about as many firings as the first.
    let mut counter = (boxed::<Calendar>(units), Tally::default());
    (0..BUCKETS).for_each(|_| counter.0(&mut counter.1));
    counter.1.firings = 0;
    (0..frames).for_each(|_| counter.0(&mut counter.1));
    Contest::ours(rounds(ours(units), frames))
        .peer("a `BinaryHeap` of boxes", rounds(boxed::<Heap>(units), frames))
        .peer("a sorted `Vec` of boxes for each frame", rounds(boxed::<Calendar>(units), frames))
        .run()
        .median(counter.1.firings as usize)
}
