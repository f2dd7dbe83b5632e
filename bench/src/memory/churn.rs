//! Long-lived memory: free a random block and allocate another, with 10,000 live.

use std::alloc::System;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use bench::{Contest, Results, Stopwatch, Table};
use hitchless::memory::{AudioKernel, Persistent};
use mimalloc::MiMalloc;

use super::layout;
use super::peers::{BareTlsf, Heap, Malloc, Ours};

const LIVE: usize = 10_000;
const STEPS: usize = 100_000;
const CAPACITY: usize = 128 << 20;

/// 16 B to 64 KiB, with every doubling equally likely.
fn random_size(random: &mut fastrand::Rng) -> usize {
    (16.0 * (12.0 * random.f64()).exp2()) as usize
}

struct Script {
    first_sizes: Vec<usize>,
    /// Which block to free, and the size of the one that replaces it.
    steps: Vec<(usize, usize)>,
    /// Whether each step is a lap of its own.
    time_each: bool,
}

impl Script {
    fn new(time_each: bool) -> Self {
        let mut random = fastrand::Rng::with_seed(2);
        let first_sizes = (0..LIVE).map(|_| random_size(&mut random)).collect();
        let steps = (0..STEPS).map(|_| (random.usize(..LIVE), random_size(&mut random))).collect();
        Self { first_sizes, steps, time_each }
    }

    fn play(&self, watch: &mut Stopwatch, heap: &mut impl Heap) -> u64 {
        let mut live: Vec<_> = self.first_sizes.iter().map(|&size| take(heap, size)).collect();
        let mut step = |&(index, size): &(usize, usize)| {
            let (block, old_size) = live[index];
            // SAFETY: the block is live, and is replaced at once.
            unsafe { heap.give_back(block, layout(old_size)) };
            live[index] = take(heap, size);
        };
        if self.time_each {
            self.steps.iter().for_each(|next| watch.time(|| step(next)));
        } else {
            watch.time(|| self.steps.iter().for_each(step));
        }
        // SAFETY: each block is live, and `take` wrote its first word.
        let finish = |(block, size): (NonNull<u8>, usize)| unsafe {
            let word = block.cast::<u64>().read();
            heap.give_back(block, layout(size));
            word
        };
        live.into_iter().map(finish).sum()
    }

    fn contest(&self, mut ours: impl Heap) -> Results {
        let mut region = vec![MaybeUninit::new(1); CAPACITY];
        let mut bare = BareTlsf::new(&mut region);
        let contest = Contest::ours(|watch| self.play(watch, &mut ours))
            .peer("glibc", |watch| self.play(watch, &mut Malloc(System)))
            .peer("mimalloc", |watch| self.play(watch, &mut Malloc(MiMalloc)))
            .peer("bare rlsf", |watch| self.play(watch, &mut bare));
        if self.time_each { contest.run_five() } else { contest.run() }
    }
}

#[inline]
fn take(heap: &mut impl Heap, size: usize) -> (NonNull<u8>, usize) {
    let block = heap.take(layout(size));
    // SAFETY: the block is new, aligned and at least 16 bytes long.
    unsafe { block.cast::<u64>().write(size as u64) };
    (block, size)
}

pub fn run(table: &mut Table) {
    let cases = [
        ("memory/Persistent, free and allocate", false),
        ("memory/Persistent, worst free and allocate", true),
    ];
    for (case, worst) in cases {
        if table.wants(case) {
            let results = Script::new(worst).contest(Ours(&Persistent::with_capacity(CAPACITY)));
            let scores = if worst { results.frame_quantile(1.0) } else { results.median(STEPS) };
            for peer in ["glibc", "mimalloc", "bare rlsf"] {
                table.add_row(case, &scores.clone().against(&[peer]));
            }
        }
    }
    let case = "memory/AudioKernel, free and allocate";
    if table.wants(case) {
        let results = Script::new(false).contest(Ours(AudioKernel::with_capacity(CAPACITY)));
        table.add_row(case, &results.median(STEPS).against(&["bare rlsf"]));
    }
}
