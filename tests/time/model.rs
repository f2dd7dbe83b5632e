//! What a queue should do, as a plain list that is searched for its earliest timer.

use std::time::Duration;

use hitchless::time::{Timer, TimerKey};

/// The last time that a clock can read.
const END: Duration = Duration::from_nanos(u64::MAX - 1);

/// A `Timer` whose parts the model can read.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub start: Duration,
    pub absolute: bool,
    pub period: Duration,
    pub times: Option<u64>,
    pub coalesce: bool,
}

impl Plan {
    pub fn timer(self) -> Timer {
        let start = if self.absolute { Timer::starting_at } else { Timer::starting_after };
        let timer = start(Timer::every(self.period), self.start);
        let timer = self.times.map_or(timer, |times| timer.times(times));
        if self.coalesce { timer.coalesce() } else { timer }
    }

    fn first_deadline(self, now: Duration) -> Duration {
        add(if self.absolute { Duration::ZERO } else { now }, self.start)
    }
}

/// `Duration::MAX` stands for never.
fn add(time: Duration, delay: Duration) -> Duration {
    time.checked_add(delay).filter(|&sum| sum <= END).unwrap_or(Duration::MAX)
}

#[derive(Clone)]
pub struct Entry {
    pub key: TimerKey,
    pub value: u32,
    plan: Plan,
    deadline: Duration,
    pub paused_with: Option<Duration>,
    set_since_advance: bool,
    count: u64,
    count_since_advance: u64,
}

impl Entry {
    pub fn remaining(&self, now: Duration) -> Duration {
        let never = self.deadline == Duration::MAX;
        self.paused_with.unwrap_or(if never {
            self.deadline
        } else {
            self.deadline.saturating_sub(now)
        })
    }

    pub fn pause(&mut self, now: Duration) {
        self.paused_with = Some(self.remaining(now));
    }

    pub fn resume(&mut self, now: Duration) {
        if let Some(left) = self.paused_with.take() {
            (self.deadline, self.set_since_advance) = (add(now, left), true);
        }
    }

    pub fn reset(&mut self, now: Duration) {
        self.reschedule(self.plan, now);
        self.deadline = self.deadline.max(now);
    }

    pub fn reschedule(&mut self, plan: Plan, now: Duration) {
        (self.plan, self.deadline) = (plan, plan.first_deadline(now));
        (self.count, self.set_since_advance) = (0, true);
        if self.paused_with.take().is_some() {
            self.pause(now);
        }
    }
}

/// Key, value, due, count, missed and last.
pub type Firing = (TimerKey, u32, Duration, u64, u64, bool);

#[derive(Clone, Default)]
pub struct Model {
    pub now: Duration,
    /// In order of creation.
    pub entries: Vec<Entry>,
}

impl Model {
    pub fn schedule(&mut self, key: TimerKey, plan: Plan, value: u32) {
        if plan.times != Some(0) {
            self.entries.push(Entry {
                key,
                value,
                plan,
                deadline: plan.first_deadline(self.now),
                paused_with: None,
                set_since_advance: true,
                count: 0,
                count_since_advance: 0,
            });
        }
    }

    pub fn entry(&mut self, key: TimerKey) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| entry.key == key)
    }

    pub fn cancel(&mut self, key: TimerKey) -> Option<u32> {
        let at = self.entries.iter().position(|entry| entry.key == key)?;
        Some(self.entries.remove(at).value)
    }

    pub fn advance(&mut self, dt: Duration) {
        self.now = add(self.now, dt).min(END);
        for entry in &mut self.entries {
            (entry.set_since_advance, entry.count_since_advance) = (false, 0);
        }
    }

    pub fn next_deadline(&self) -> Option<Duration> {
        let running = self.entries.iter().filter(|entry| entry.paused_with.is_none());
        running.map(|entry| entry.deadline).min().filter(|&deadline| deadline != Duration::MAX)
    }

    pub fn pop_due(&mut self) -> Option<Firing> {
        let now = self.now;
        let ready = |entry: &&mut Entry| {
            entry.deadline <= now && entry.paused_with.is_none() && !entry.set_since_advance
        };
        let entry = self.entries.iter_mut().filter(ready).min_by_key(|entry| entry.deadline)?;
        entry.count += 1;
        entry.count_since_advance += 1;
        let Entry { key, value, plan, deadline: due, count, .. } = *entry;
        if plan.times == Some(count) {
            self.cancel(key);
            return Some((key, value, due, count, 0, true));
        }
        let mut missed = 0;
        if plan.period.is_zero() {
            (entry.deadline, entry.set_since_advance) = (now, true);
        } else {
            if plan.coalesce || entry.count_since_advance == 1024 {
                missed = (now - due).as_nanos() / plan.period.as_nanos();
            }
            let skipped = Duration::from_nanos((missed * plan.period.as_nanos()) as u64);
            entry.deadline = add(due + skipped, plan.period);
        }
        Some((key, value, due, count, missed as u64, false))
    }
}
