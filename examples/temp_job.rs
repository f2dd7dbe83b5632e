//! A worker thread fills a `TempJob` array, and the game reads it two frames later.

use std::sync::mpsc::sync_channel;
use std::thread;
use std::time::Duration;

use hitchless::memory::TempJobHandle;
use hitchless::{NativeArray, Runtime};

type Heights = NativeArray<f32, TempJobHandle>;

fn main() {
    let (orders, inbox) = sync_channel::<Heights>(1);
    let (outbox, results) = sync_channel(1);
    let worker = thread::spawn(move || {
        for mut heights in inbox {
            for (x, height) in heights.iter_mut().enumerate() {
                *height = (x as f32 * 0.01).sin() * 30.0;
            }
            outbox.send(heights).unwrap();
        }
    });

    let mut summit = 0.0;
    let mut runtime = Runtime::<f32>::new();
    runtime.temp_job().reserve(64 << 10);
    let job = runtime.start(&mut summit, async move |co| {
        // A handle owns its share of the allocator, so the array may leave the frame and the thread.
        let heights = co.with(|_, frame| Heights::zeroed_in(4096, frame.temp_job().handle()));
        orders.send(heights).unwrap();
        co.frames(2).await;
        let heights = results.recv().unwrap();
        co.with(|summit, _| *summit = heights.iter().copied().fold(f32::MIN, f32::max));
    });
    while runtime.is_running(job) {
        runtime.tick(&mut summit, Duration::from_millis(16));
    }
    worker.join().unwrap();

    let (frame, stats) = (runtime.time().frame(), runtime.temp_job().stats());
    println!("frame {frame}: the summit is {summit:.1} m high; {stats:?}");
    assert_eq!((frame, summit.round(), stats.live, stats.grown), (2, 30.0, 0, 0));
}
