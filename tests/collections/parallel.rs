//! Loops on rayon's threads.

use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::rows::{Role, roles};
use crate::support::heap::heap_calls;

fn pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

fn step(role: hitchless::Mut<'_, Role>) {
    *role.x = *role.x * 0.3 + *role.hp as f32;
}

#[test]
fn any_number_of_threads_gives_the_serial_result_without_a_heap_call() {
    let mut expected = roles(70_001);
    (0..2).for_each(|_| expected.for_each_mut(step));
    for threads in [1, 3] {
        let mut list = roles(70_001);
        let calls = pool(threads).install(|| {
            // A thread's first steal registers it with rayon's memory reclamation.
            rayon::broadcast(|_| rayon::yield_now());
            list.par_for_each_mut(step);
            heap_calls(|| list.par_for_each_mut(step))
        });
        assert_eq!(calls, 0);
        assert!(list == expected);
    }
}

#[test]
fn a_short_list_stays_on_the_calling_thread() {
    let caller = std::thread::current().id();
    let mut list = roles(1000);
    list.par_for_each_mut(|role| *role.hp = i32::from(std::thread::current().id() == caller));
    assert_eq!(list.columns().hp, [1; 1000]);
}

#[test]
fn chunks_are_the_same_for_any_number_of_threads() {
    for threads in [1, 3] {
        let seen = Mutex::new(Vec::new());
        pool(threads).install(|| {
            for mut list in [roles(0), roles(1000)] {
                list.par_chunks_mut(300, |first, roles| {
                    seen.lock().unwrap().push((first, roles.id[0], roles.hp.len()));
                });
            }
        });
        let mut seen = seen.into_inner().unwrap();
        seen.sort_unstable();
        assert_eq!(seen, [(0, 0, 300), (300, 300, 300), (600, 600, 300), (900, 900, 100)]);
    }
}
