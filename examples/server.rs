//! A game server: 200 quiz rooms on two threads, each room with a runtime of its own. A thread
//! sleeps until the next deadline of any of its rooms, or until a player's message arrives.
//!
//! Some rooms run a faulty mod. Limits and a fault handler name each one and end its mod, and no
//! room loses a frame.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use hitchless::runtime::{Fault, FaultKind, Limits};
use hitchless::{Co, Event, Frame, HeapWatch, Phase, Runtime, TaskId};

#[global_allocator]
static HEAP: HeapWatch = HeapWatch::system();

const THREADS: usize = 2;
const ROOMS_PER_THREAD: usize = 100;
const ROUNDS: u32 = 3;
const TIME_TO_ANSWER: Duration = Duration::from_millis(150);
/// What a flood tries to make. Unchecked, it would take tens of megabytes a room.
const FLOOD: usize = 100_000;
const MOST_BYTES_A_ROOM: u64 = 1 << 20;

#[derive(Default)]
struct Quiz {
    answered: u32,
    timed_out: u32,
    whole_frames: u64,
    faults: Vec<Fault>,
}

async fn host(co: &Co<Quiz>, answer: Event, pause: Duration) {
    for _ in 0..ROUNDS {
        match co.timeout(TIME_TO_ANSWER, co.wait_for(answer)).await {
            Some(()) => co.with(|quiz, _| quiz.answered += 1),
            None => co.with(|quiz, _| quiz.timed_out += 1),
        }
        co.wait(pause).await;
    }
}

/// A mod's name, the fault that it should cause, and its code.
type Mod = (&'static str, FaultKind, fn(&mut Quiz, &Frame<Quiz>));

const MODS: [Mod; 7] = [
    ("hang", FaultKind::ChainLength, |_, frame| hang(frame)),
    ("relay", FaultKind::ChainLength, |quiz, frame| relay(quiz, frame, frame.spawn(async |_| {}))),
    ("nest", FaultKind::StartDepth, nest),
    ("timer flood", FaultKind::Timers, |_, frame| {
        (0..FLOOD).for_each(|_| _ = frame.after(Duration::MAX, |_, _| {}));
    }),
    ("coroutine flood", FaultKind::Coroutines, |_, frame| {
        (0..FLOOD).for_each(|_| _ = frame.spawn(async |_| {}));
    }),
    ("event flood", FaultKind::QueuedEvents, |_, frame| {
        (0..FLOOD).for_each(|number| frame.emit(frame.event(), number));
    }),
    // A panic that spares the example's output the hook's message.
    ("panic", FaultKind::Panic, |_, _| std::panic::resume_unwind(Box::new("no such question"))),
];

/// Unity's `while (true) yield return StartCoroutine(Attack())`, where `Attack` returns early.
fn hang(frame: &Frame<Quiz>) {
    frame.named("hang").spawn(async |co| {
        loop {
            let attack = co.with(|quiz, frame| frame.start(quiz, async |_| {}));
            co.finished(attack).await;
        }
    });
}

fn relay(quiz: &mut Quiz, frame: &Frame<Quiz>, after: TaskId) {
    frame.named("relay").start(quiz, async move |co| {
        co.finished(after).await;
        co.with(|quiz, frame| relay(quiz, frame, co.id()));
    });
}

fn nest(quiz: &mut Quiz, frame: &Frame<Quiz>) {
    frame.named("nest").start(quiz, async |co| co.with(nest));
}

fn mod_of(room: usize) -> Option<Mod> {
    (room % 7 == 1).then(|| MODS[room / 7 % MODS.len()])
}

struct Room {
    quiz: Quiz,
    runtime: Runtime<Quiz>,
    answer: Event,
    /// The moment that the runtime's clock has reached.
    now: Instant,
    /// Tells this room's current entry in the agenda from older ones.
    deadline: Option<Instant>,
    heap_bytes: u64,
}

impl Room {
    fn open(number: usize, now: Instant) -> Self {
        let limits = Limits::new().timers(500).coroutines(500).queued_events(500);
        let runtime = Runtime::<Quiz>::builder()
            // A server must not drop time, however long it sleeps.
            .max_delta(Duration::MAX)
            .limits(limits.start_depth(16).chain_length(1000));
        let mut runtime = runtime.build().expect("the settings are valid");
        runtime.on_fault(|quiz, frame, fault| {
            quiz.faults.push(fault.clone());
            fault.owner().map(|owner| frame.cancel_owner(owner));
        });
        runtime.add_system(Phase::EndOfFrame, "count", |quiz, _| quiz.whole_frames += 1);

        let (answer, pause) = (runtime.event(), Duration::from_millis(20 + number as u64 % 50));
        let mut quiz = Quiz::default();
        runtime.start(&mut quiz, async move |co| host(co, answer, pause).await);
        if let Some((name, _, code)) = mod_of(number) {
            runtime.owned_by(runtime.owner()).named(name).after(pause, code);
        }
        Self { quiz, runtime, answer, now, deadline: None, heap_bytes: 0 }
    }

    /// Runs a frame that ends at `moment`, and gives the next deadline.
    fn tick_to(&mut self, moment: Instant) -> Option<Instant> {
        self.runtime.tick(&mut self.quiz, moment.saturating_duration_since(self.now));
        self.heap_bytes += self.runtime.last_frame().bytes().expect("the heap is watched");
        self.now = self.now.max(moment);
        self.deadline = self.runtime.until_next_deadline().map(|nap| self.now + nap);
        self.deadline
    }

    fn hear(&mut self, arrived: Instant) -> Option<Instant> {
        // The clock first catches up with the message, so that delays which it sets count from then.
        self.tick_to(arrived);
        self.runtime.emit(self.answer, ());
        // A frame of no length delivers it, before any time-out that has run out since.
        self.tick_to(arrived)
    }

    fn check(&self, number: usize) {
        let Quiz { answered, timed_out, whole_frames, ref faults } = self.quiz;
        assert_eq!(whole_frames, self.runtime.time().frame(), "room {number} lost a frame");
        assert_eq!((answered + timed_out, answered), (ROUNDS, u32::from(has_player(number))));
        let named = faults.iter().map(|fault| (fault.name(), fault.kind()));
        assert!(named.eq(mod_of(number).map(|(name, kind, _)| (Some(name), kind))), "{faults:?}");
        assert!(self.heap_bytes < MOST_BYTES_A_ROOM, "room {number}: {} bytes", self.heap_bytes);
    }
}

fn has_player(room: usize) -> bool {
    room.is_multiple_of(2)
}

/// Runs rooms until all have ended. A runtime is not `Send`, so each is made where it runs.
fn serve(first: usize, opened: Instant, answers: &Receiver<(usize, Instant)>) {
    let mut rooms: Vec<_> =
        (first..first + ROOMS_PER_THREAD).map(|n| Room::open(n, opened)).collect();
    let mut agenda = BinaryHeap::new();
    for (room, index) in rooms.iter_mut().zip(0..) {
        agenda.extend(room.tick_to(opened).map(|deadline| Reverse((deadline, index))));
    }

    while let Some(&Reverse((deadline, next))) = agenda.peek() {
        // Messages that have arrived come before deadlines, even if the thread is behind.
        let nap = deadline.saturating_duration_since(Instant::now());
        let (next_deadline, index) = match answers.recv_timeout(nap) {
            Ok((index, arrived)) => (rooms[index].hear(arrived), index),
            Err(RecvTimeoutError::Timeout) => {
                agenda.pop();
                if rooms[next].deadline != Some(deadline) {
                    continue;
                }
                (rooms[next].tick_to(deadline), next)
            }
            Err(RecvTimeoutError::Disconnected) => break,
        };
        agenda.extend(next_deadline.map(|deadline| Reverse((deadline, index))));
    }

    for (room, number) in rooms.iter().zip(first..) {
        room.quiz.faults.iter().for_each(|fault| println!("room {number}: {fault}"));
        room.check(number);
    }
    let frames: u64 = rooms.iter().map(|room| room.quiz.whole_frames).sum();
    let most_bytes = rooms.iter().map(|room| room.heap_bytes).max().unwrap_or(0);
    println!(
        "{ROOMS_PER_THREAD} rooms ran all of their {frames} frames, and none took more than {} KiB",
        most_bytes.div_ceil(1024)
    );
}

fn main() {
    let opened = Instant::now();
    let servers: [_; THREADS] = std::array::from_fn(|thread| {
        let (players, answers) = mpsc::channel();
        // Each player answers the first question at once. A message is stamped as it arrives.
        for room in (0..ROOMS_PER_THREAD).filter(|&room| has_player(room)) {
            players.send((room, opened)).expect("the channel is open");
        }
        (players, thread::spawn(move || serve(thread * ROOMS_PER_THREAD, opened, &answers)))
    });
    for (_players, server) in servers {
        server.join().expect("every room passes its checks");
    }
}
