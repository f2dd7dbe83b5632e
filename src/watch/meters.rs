//! The watch's side of its meters: it makes them, and collects their costs.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::panic::Location;
use core::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use super::meter::{Account, Meter, Settings, Sums};
use super::source::{Source, SourceKind};
use super::span::Run;
use super::timing::Timing;
use crate::heap_counts::counters;
use crate::time::WallClock;

pub(super) struct Entry {
    pub(super) account: Arc<Account>,
    pub(super) source: Source,
    /// Its id in the recording, which saves hashing its name in every frame.
    pub(super) site_id: Option<u16>,
}

pub(super) struct Meters {
    settings: Arc<Settings>,
    entries: Vec<Entry>,
    /// When the open frame began, by the watch's clock and by the meters'. `None` if it is not timed.
    frame_start: Option<(u64, u64)>,
}

impl Meters {
    pub(super) fn new() -> Self {
        let settings = Settings {
            home: counters::thread_number(),
            origin: WallClock::system().map(|_| Instant::now()),
            is_timing: Default::default(),
            wants_traces: false.into(),
            is_open_at_home: Default::default(),
        };
        Self { settings: Arc::new(settings), entries: Vec::new(), frame_start: None }
    }

    pub(super) fn add(
        &mut self,
        kind: SourceKind,
        name: &str,
        location: &'static Location<'static>,
    ) -> Meter {
        let account = Arc::new(Account {
            is_numerous: kind.is_numerous(),
            settings: self.settings.clone(),
            sums: Sums::default(),
            trace: OnceLock::new(),
        });
        let source = Source::of_meter(kind, keep_for_ever(name), location);
        self.entries.push(Entry { account: account.clone(), source, site_id: None });
        Meter(account)
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn forget_site_ids(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.site_id = None);
    }

    pub(super) fn set_timing(&self, timing: Timing) {
        for (numerous, is_timing) in [false, true].into_iter().zip(&self.settings.is_timing) {
            is_timing.store(timing.covers(numerous), Relaxed);
        }
    }

    pub(super) fn want_traces(&self, wanted: bool) {
        // Most frames change nothing, and a store would take the line from every other core.
        if self.settings.wants_traces.load(Relaxed) != wanted {
            self.settings.wants_traces.store(wanted, Relaxed);
        }
    }

    /// Whether the watch's own thread is inside a meter.
    #[inline]
    pub(super) fn is_open_at_home(&self) -> bool {
        self.settings.is_open_at_home.0.load(Relaxed)
    }

    /// Starts the frame's timeline at `time`, which is by the watch's clock.
    pub(super) fn set_frame_start(&mut self, time: Option<u64>) {
        self.frame_start = time.and_then(|time| Some((time, self.settings.now()?)));
    }

    pub(super) fn begin_frame(&mut self, time: Option<u64>) {
        // A guard that was forgotten must not hide every later scope.
        self.settings.is_open_at_home.0.store(false, Relaxed);
        self.set_frame_start(time);
    }

    /// Empties each meter that has run into `charge`, and lets go of those that nobody holds.
    pub(super) fn collect(&mut self, mut charge: impl FnMut(&mut Entry, Run)) {
        let Self { settings, entries, frame_start } = self;
        entries.retain_mut(|entry| {
            let account = &mut entry.account;
            // Asked first, so that a run which ends meanwhile is not lost.
            let is_held = Arc::strong_count(account) > 1 || Arc::get_mut(account).is_none();
            let Sums { runs, own_nanos, latest, heap } = &account.sums;
            let runs = runs.take();
            if runs > 0 {
                let mut run = Run { runs, ..Run::untimed(heap.take(), None) };
                let own_nanos = own_nanos.take();
                if let Some((by_watch, by_meters)) = *frame_start {
                    run.start = Some(by_watch);
                    if account.is_timed() {
                        let [start, nanos, thread] = latest.each_ref().map(|value| value.get());
                        run.start = Some(by_watch.saturating_add(start.saturating_sub(by_meters)));
                        (run.nanos, run.own_nanos) = (Some(nanos), own_nanos);
                        run.thread = if thread as u32 == settings.home { 0 } else { thread as u32 };
                    }
                }
                charge(entry, run);
            }
            is_held
        });
    }
}

/// A source is `Copy` and outlives its watch, so its name must last. Each is kept only once.
fn keep_for_ever(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(name).copied().unwrap_or_else(|| {
        let kept = &*Box::leak(Box::<str>::from(name));
        names.insert(kept);
        kept
    })
}
