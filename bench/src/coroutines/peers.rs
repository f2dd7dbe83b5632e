//! The coroutines as plain futures. An executor's frame wakes the wakers that were left in a list.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures::executor::{LocalPool, LocalSpawner};
use futures::task::LocalSpawnExt;

use super::{Routine, Scheduler};

const AN_HOUR_OF_FRAMES: u64 = 3600 * 60;

#[derive(Default)]
struct Game {
    frame: Cell<u64>,
    count: Cell<u64>,
    next_frame: RefCell<Vec<Waker>>,
    asleep: RefCell<Vec<Waker>>,
}

impl Game {
    fn wait<const WAKE: bool>(&self, frames: u64) -> impl Future<Output = ()> {
        let target = self.frame.get() + frames;
        poll_fn(move |cx| {
            if self.frame.get() >= target {
                return Poll::Ready(());
            }
            if WAKE {
                if frames == 1 { &self.next_frame } else { &self.asleep }
                    .borrow_mut()
                    .push(cx.waker().clone());
            }
            Poll::Pending
        })
    }

    #[inline]
    fn start<const WAKE: bool>(self: Rc<Self>, routine: Routine, on: &mut impl Spawn) {
        match routine {
            Routine::EachFrame => on.spawn(async move {
                loop {
                    self.wait::<WAKE>(1).await;
                    self.count.update(|count| count + 1);
                }
            }),
            Routine::OneFrame => on.spawn(async move {
                self.wait::<WAKE>(1).await;
                self.count.update(|count| count + 1);
            }),
            Routine::Asleep => on.spawn(async move {
                self.count.update(|count| count + 1);
                self.wait::<WAKE>(AN_HOUR_OF_FRAMES).await;
                self.count.update(|count| count + 1);
            }),
        }
    }
}

pub trait Spawn {
    fn spawn(&mut self, future: impl Future<Output = ()> + 'static);
}

pub trait Executor: Spawn + Default {
    const NAME: &str;
    fn run_until_stalled(&mut self);
}

#[derive(Default)]
pub struct Woken<E> {
    executor: E,
    game: Rc<Game>,
}

impl<E: Executor> Scheduler for Woken<E> {
    #[inline]
    fn start(&mut self, routine: Routine) {
        self.game.clone().start::<true>(routine, &mut self.executor);
    }

    fn settle(&mut self) {
        self.executor.run_until_stalled();
    }

    fn frame(&mut self) {
        self.game.frame.update(|frame| frame + 1);
        self.game.next_frame.borrow_mut().drain(..).for_each(Waker::wake);
        self.executor.run_until_stalled();
    }

    fn count(&self) -> u64 {
        self.game.count.get()
    }
}

pub struct Futures(LocalPool, LocalSpawner);

impl Default for Futures {
    fn default() -> Self {
        let pool = LocalPool::new();
        let spawner = pool.spawner();
        Self(pool, spawner)
    }
}

impl Spawn for Futures {
    fn spawn(&mut self, future: impl Future<Output = ()> + 'static) {
        self.1.spawn_local(future).expect("the pool is alive");
    }
}

impl Executor for Futures {
    const NAME: &str = "LocalPool";

    fn run_until_stalled(&mut self) {
        self.0.run_until_stalled();
    }
}

#[derive(Default)]
pub struct AsyncExecutor(async_executor::LocalExecutor<'static>);

impl Spawn for AsyncExecutor {
    fn spawn(&mut self, future: impl Future<Output = ()> + 'static) {
        self.0.spawn(future).detach();
    }
}

impl Executor for AsyncExecutor {
    const NAME: &str = "async-executor";

    fn run_until_stalled(&mut self) {
        while self.0.try_tick() {}
    }
}

#[derive(Default)]
pub struct Tokio(tokio::task::LocalSet, Arc<Flag>);

impl Spawn for Tokio {
    fn spawn(&mut self, future: impl Future<Output = ()> + 'static) {
        self.0.spawn_local(future);
    }
}

impl Executor for Tokio {
    const NAME: &str = "LocalSet";

    fn run_until_stalled(&mut self) {
        // A set is a future that wakes itself for as long as it has work left.
        let waker = Waker::from(self.1.clone());
        loop {
            self.1.0.store(false, Ordering::Relaxed);
            let is_empty = Pin::new(&mut self.0).poll(&mut Context::from_waker(&waker)).is_ready();
            if is_empty || !self.1.0.load(Ordering::Relaxed) {
                return;
            }
        }
    }
}

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// The baseline: it needs no wakers, and pays for every future in every frame.
#[derive(Default)]
pub struct PollAll {
    futures: Vec<Pin<Box<dyn Future<Output = ()>>>>,
    game: Rc<Game>,
}

impl PollAll {
    pub const NAME: &str = "polling a `Vec` of boxes";
}

impl Spawn for PollAll {
    fn spawn(&mut self, future: impl Future<Output = ()> + 'static) {
        self.futures.push(Box::pin(future));
    }
}

impl Scheduler for PollAll {
    fn start(&mut self, routine: Routine) {
        self.game.clone().start::<false>(routine, self);
    }

    fn settle(&mut self) {
        let mut cx = Context::from_waker(Waker::noop());
        self.futures.retain_mut(|future| future.as_mut().poll(&mut cx).is_pending());
    }

    fn frame(&mut self) {
        self.game.frame.update(|frame| frame + 1);
        self.settle();
    }

    fn count(&self) -> u64 {
        self.game.count.get()
    }
}
