//! A game server: 1,000 rooms on two threads, each room with a runtime of its own. A thread sleeps
//! until the next deadline of any of its rooms, or until a player's message arrives.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use hitchless::{Co, Event, Runtime};

const THREADS: usize = 2;
const ROOMS_PER_THREAD: usize = 500;
const ROUNDS: u32 = 3;
const TIME_TO_ANSWER: Duration = Duration::from_millis(150);

#[derive(Default)]
struct Quiz {
    answered: u32,
    timed_out: u32,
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

struct Room {
    quiz: Quiz,
    runtime: Runtime<Quiz>,
    answer: Event,
    last_tick: Instant,
    /// Tells this room's current entry in the agenda from older ones.
    deadline: Option<Instant>,
}

impl Room {
    fn open(number: usize) -> Self {
        // A server must not drop time, however long it sleeps.
        let runtime =
            Runtime::builder().max_delta(Duration::MAX).build().expect("the settings are valid");
        let (answer, pause) = (runtime.event(), Duration::from_millis(20 + number as u64 % 50));
        let mut quiz = Quiz::default();
        runtime.start(&mut quiz, async move |co| host(co, answer, pause).await);
        Self { quiz, runtime, answer, last_tick: Instant::now(), deadline: None }
    }

    fn tick(&mut self) -> Option<Instant> {
        let now = Instant::now();
        self.runtime.tick(&mut self.quiz, now - std::mem::replace(&mut self.last_tick, now));
        self.deadline = self.runtime.until_next_deadline().map(|nap| now + nap);
        self.deadline
    }
}

/// Runs rooms until all have ended. A runtime is not `Send`, so each is made where it runs.
fn serve(answers: &Receiver<usize>) -> (Vec<Quiz>, u64) {
    let mut rooms: Vec<_> = (0..ROOMS_PER_THREAD).map(Room::open).collect();
    let entry = |room: &mut Room, number| room.tick().map(|deadline| Reverse((deadline, number)));
    let mut agenda: BinaryHeap<_> =
        rooms.iter_mut().zip(0..).filter_map(|(room, number)| entry(room, number)).collect();

    while let Some(&Reverse((deadline, next))) = agenda.peek() {
        let nap = deadline.saturating_duration_since(Instant::now());
        let number = match answers.recv_timeout(nap) {
            Ok(number) => {
                rooms[number].runtime.emit(rooms[number].answer, ());
                number
            }
            Err(RecvTimeoutError::Timeout) => {
                agenda.pop();
                if rooms[next].deadline != Some(deadline) {
                    continue;
                }
                next
            }
            Err(RecvTimeoutError::Disconnected) => break,
        };
        agenda.extend(entry(&mut rooms[number], number));
    }
    let ticks = rooms.iter().map(|room| room.runtime.time().frame()).sum();
    (rooms.into_iter().map(|room| room.quiz).collect(), ticks)
}

fn main() {
    let start = Instant::now();
    let servers = [(); THREADS].map(|()| {
        let (players, answers) = mpsc::channel();
        (players, thread::spawn(move || serve(&answers)))
    });
    for (players, _) in &servers {
        // Every other room has a player, who answers the first question.
        (0..ROOMS_PER_THREAD)
            .step_by(2)
            .for_each(|room| players.send(room).expect("the server is running"));
    }

    let (mut answered, mut timed_out, mut ticks) = (0, 0, 0);
    for (_players, server) in servers {
        let (quizzes, server_ticks) = server.join().expect("no room panics");
        answered += quizzes.iter().map(|quiz| quiz.answered).sum::<u32>();
        timed_out += quizzes.iter().map(|quiz| quiz.timed_out).sum::<u32>();
        ticks += server_ticks;
    }
    let rooms = THREADS * ROOMS_PER_THREAD;
    println!(
        "{rooms} rooms took {ticks} ticks in {:.2?}: {answered} answers, {timed_out} time-outs",
        start.elapsed()
    );
    assert_eq!(answered + timed_out, rooms as u32 * ROUNDS);
}
