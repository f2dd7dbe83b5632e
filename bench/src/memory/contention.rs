//! Threads that do nothing but free and allocate in one allocator.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use bench::{Contest, Scores, Stopwatch, Table};
use hitchless::allocator_api2::alloc::Allocator;
use hitchless::memory::{Persistent, TempJob};

use super::layout;
use super::peers::{BareTlsf, Heap, Ours};

const LIVE: usize = 64;
const STEPS: usize = 200_000;
/// Room for the blocks of a few hundred threads.
const CAPACITY: usize = 16 << 20;
const TAIL_ROUNDS: usize = 7;
const FRAMES: usize = 100;
const STEPS_A_FRAME: usize = 1000;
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

/// The nanoseconds of `laps` laps of this thread, in ascending order, while `workers` others never
/// rest. A lap is `steps` steps, and `pause` runs after each.
fn laps_beside<H: Heap>(
    workers: usize,
    (laps, steps): (usize, usize),
    pause: impl Fn(),
    heap: impl Fn() -> H + Sync,
) -> Vec<f64> {
    let (start, done) = (Barrier::new(workers + 1), AtomicBool::new(false));
    let mut laps = vec![1.0; laps];
    thread::scope(|threads| {
        for _ in 0..workers {
            threads.spawn(|| {
                start.wait();
                let steps = (0..).take_while(|_| !done.load(Ordering::Relaxed));
                with_blocks(heap(), |step| steps.for_each(step));
            });
        }
        start.wait();
        with_blocks(heap(), |step| {
            for (index, lap) in laps.iter_mut().enumerate() {
                let began = Instant::now();
                (index * steps..(index + 1) * steps).for_each(&mut *step);
                *lap = began.elapsed().as_nanos() as f64;
                pause();
            }
        });
        done.store(true, Ordering::Relaxed);
    });
    laps.sort_by(f64::total_cmp);
    laps
}

/// Single steps beside one worker.
fn single_steps<H: Heap>(heap: impl Fn() -> H + Sync) -> Vec<f64> {
    laps_beside(1, (STEPS, 1), || (), heap)
}

/// Frames with twice as many threads as cores, so that any of them may lose its core at any time.
fn crowded_frames<H: Heap>(heap: impl Fn() -> H + Sync) -> Vec<f64> {
    let workers = 2 * thread::available_parallelism().map_or(1, usize::from) - 1;
    laps_beside(workers, (FRAMES, STEPS_A_FRAME), || thread::sleep(Duration::from_millis(1)), heap)
}

/// A row for each of `ranks` among the sorted laps, ours and the peer's, that `round` gives. A wait
/// falls on another lap in each round, so `Contest` would remove it as noise.
fn add_ranks(
    table: &mut Table,
    case: &str,
    ranks: [(&str, usize); 2],
    round: impl Fn() -> [Vec<f64>; 2],
) {
    let rounds = [(); TAIL_ROUNDS].map(|()| round());
    for (label, rank) in ranks {
        let [ours, peer] = [0, 1].map(|contender| {
            let mut laps = rounds.each_ref().map(|round| round[contender][rank]);
            laps.sort_by(f64::total_cmp);
            laps[TAIL_ROUNDS / 2]
        });
        table.add_row(&format!("{case}, {label}"), &Scores { ours, peers: vec![(PEER, peer)] });
    }
}

fn add_rows(table: &mut Table, name: &str, allocator: impl Allocator + Sync) {
    let mut region = vec![MaybeUninit::new(1); CAPACITY];
    let locked = Mutex::new(BareTlsf::new(&mut region));
    let (ours, peer) = (|| Ours(&allocator), || &locked);

    let case = format!("memory/{name}, two threads");
    if table.wants(&case) {
        let results = Contest::ours(|watch| share_work(watch, ours))
            .peer(PEER, |watch| share_work(watch, peer))
            .run();
        table.add_row(&case, &results.median(2 * STEPS));
        let ranks = [("99.9th percentile", STEPS - STEPS / 1000), ("worst", STEPS - 1)];
        add_ranks(table, &case, ranks, || [single_steps(ours), single_steps(peer)]);
    }
    let case = format!("memory/{name}, two threads a core, 1,000 blocks a frame");
    if table.wants(&case) {
        let ranks = [("median frame", FRAMES / 2), ("worst frame", FRAMES - 1)];
        add_ranks(table, &case, ranks, || [crowded_frames(ours), crowded_frames(peer)]);
    }
}

pub fn run(table: &mut Table) {
    add_rows(table, "Persistent", &Persistent::with_capacity(CAPACITY));
    add_rows(table, "TempJob", &TempJob::with_capacity(CAPACITY));
}
