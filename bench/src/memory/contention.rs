//! Two threads that do nothing but free and allocate in one allocator.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::Instant;

use bench::{Contest, Scores, Stopwatch, Table};
use hitchless::allocator_api2::alloc::Allocator;
use hitchless::memory::{Persistent, TempJob};

use super::layout;
use super::peers::{BareTlsf, Heap, Ours};

const LIVE: usize = 64;
const STEPS: usize = 200_000;
const CAPACITY: usize = 1 << 20;
const TAIL_ROUNDS: usize = 7;
const PEER: &str = "rlsf in std's mutex";

impl Heap for &Mutex<BareTlsf<'_>> {
    #[inline]
    fn take(&mut self, layout: Layout) -> NonNull<u8> {
        self.lock().unwrap().take(layout)
    }

    #[inline]
    unsafe fn give_back(&mut self, block: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { self.lock().unwrap().give_back(block, layout) }
    }
}

/// Lends `drive` a step that replaces one of this thread's blocks.
fn with_blocks(mut heap: impl Heap, drive: impl FnOnce(&mut dyn FnMut(usize))) {
    let layout_at = |index: usize| layout(16 + 24 * index);
    let mut live: [_; LIVE] = std::array::from_fn(|index| heap.take(layout_at(index)));
    drive(&mut |step| {
        let index = step * 29 % LIVE;
        // SAFETY: the block is live, and is replaced at once.
        unsafe { heap.give_back(live[index], layout_at(index)) };
        live[index] = heap.take(layout_at(index));
    });
    for (index, block) in live.into_iter().enumerate() {
        // SAFETY: the block is live.
        unsafe { heap.give_back(block, layout_at(index)) };
    }
}

/// Times equal work on both threads.
fn share_work<H: Heap>(watch: &mut Stopwatch, heap: impl Fn() -> H + Sync) -> u64 {
    let start = Barrier::new(2);
    let work = || {
        start.wait();
        with_blocks(heap(), |step| (0..STEPS).for_each(step));
    };
    watch.time(|| {
        thread::scope(|threads| {
            threads.spawn(work);
            work();
        });
    });
    STEPS as u64
}

/// The nanoseconds of each of this thread's steps while another never rests, in ascending order.
fn waits<H: Heap>(heap: impl Fn() -> H + Sync) -> Vec<f64> {
    let (start, done) = (Barrier::new(2), AtomicBool::new(false));
    let mut laps = vec![1.0; STEPS];
    thread::scope(|threads| {
        threads.spawn(|| {
            start.wait();
            let steps = (0..).take_while(|_| !done.load(Ordering::Relaxed));
            with_blocks(heap(), |step| steps.for_each(step));
        });
        start.wait();
        with_blocks(heap(), |step| {
            for (index, lap) in laps.iter_mut().enumerate() {
                let began = Instant::now();
                step(index);
                *lap = began.elapsed().as_nanos() as f64;
            }
        });
        done.store(true, Ordering::Relaxed);
    });
    laps.sort_by(f64::total_cmp);
    laps
}

fn add_rows(table: &mut Table, name: &str, allocator: impl Allocator + Sync) {
    let case = format!("memory/{name}, two threads");
    if !table.wants(&case) {
        return;
    }
    let mut region = vec![MaybeUninit::new(1); CAPACITY];
    let locked = Mutex::new(BareTlsf::new(&mut region));
    let results = Contest::ours(|watch| share_work(watch, || Ours(&allocator)))
        .peer(PEER, |watch| share_work(watch, || &locked))
        .run();
    table.add(&case, &results.median(2 * STEPS), None);

    // A wait falls on another step in each round, so `Contest` would remove it as noise.
    let rounds = [(); TAIL_ROUNDS].map(|()| [waits(|| Ours(&allocator)), waits(|| &locked)]);
    for (label, rank) in [("99.9th percentile", STEPS - STEPS / 1000), ("worst", STEPS - 1)] {
        let [ours, peer] = [0, 1].map(|contender| {
            let mut laps = rounds.each_ref().map(|round| round[contender][rank]);
            laps.sort_by(f64::total_cmp);
            laps[TAIL_ROUNDS / 2]
        });
        table.add(&format!("{case}, {label}"), &Scores { ours, peers: vec![(PEER, peer)] }, None);
    }
}

pub fn run(table: &mut Table) {
    add_rows(table, "Persistent", &Persistent::with_capacity(CAPACITY));
    add_rows(table, "TempJob", &TempJob::with_capacity(CAPACITY));
}
