//! The plugin's settings, and the systems that begin and end the watch's frames.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};

use bevy_app::prelude::*;
use bevy_ecs::message::MessageCursor;
use bevy_ecs::prelude::*;
use hitchless::time::WallClock;
use hitchless::watch::{FrameWatch, OnOffence, RecordOptions, Timing, allow_allocations};

use super::schedules::{has_system_in, watch_new_systems};

/// Room for the breakdowns of 600 frames of 400 systems.
const SPANS: usize = 600 * 400;

/// Blames time and allocations on each system and its commands, on whichever thread they ran.
///
/// Each update of the app is a frame of a [`FrameWatch`], which a system reaches through
/// `NonSend<FrameWatch>`. Allocations are counted only if `HeapWatch` is the global allocator.
///
/// ```
/// use bevy_app::App;
/// use bevy_hitchless::prelude::*;
///
/// #[global_allocator]
/// static HEAP: HeapWatch = HeapWatch::system();
///
/// let mut app = App::new();
/// app.add_plugins(WatchPlugin::default().forbid("my_game").allow("my_game::loading"));
/// app.update();
/// assert_eq!(app.world().non_send::<FrameWatch>().last_frame().frame(), 1);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct WatchPlugin {
    /// Module prefixes, and whether each is forbidden.
    rules: Vec<(String, bool)>,
    warm_up: u64,
    on_offence: OnOffence,
    options: RecordOptions,
    report: Option<PathBuf>,
}

/// Times and records every system, after a warm-up of one frame. It forbids nothing.
impl Default for WatchPlugin {
    fn default() -> Self {
        Self {
            rules: Vec::new(),
            warm_up: 1,
            on_offence: OnOffence::default(),
            options: RecordOptions::new().spans(SPANS),
            report: None,
        }
    }
}

impl WatchPlugin {
    /// Writes the HTML report to `path` by the end of the update that sees `AppExit`, and before a
    /// forbidden allocation panics. A failure to write it goes to Bevy's error handler.
    pub fn report_on_exit(self, path: impl Into<PathBuf>) -> Self {
        Self { report: Some(path.into()), ..self }
    }

    /// Forbids the systems in `module`, such as `my_game` or `my_game::ai`, and their commands, to
    /// allocate. All that no such call names is then allowed to. So to cover timers and coroutines,
    /// forbid `bevy_hitchless::runtime` too. A module with no system in it is logged as a warning.
    ///
    /// Adding the plugin panics if `HeapWatch` is not the global allocator.
    pub fn forbid(mut self, module: impl Into<String>) -> Self {
        self.rules.push((module.into(), true));
        self
    }

    /// Allows a module or a system to allocate. The longest name that matches a system decides.
    pub fn allow(mut self, module: impl Into<String>) -> Self {
        self.rules.push((module.into(), false));
        self
    }

    /// Lets the first `frames` updates allocate, and leaves them out of the totals. The startup
    /// schedules run in the first.
    pub fn warm_up(self, frames: u64) -> Self {
        Self { warm_up: frames, ..self }
    }

    /// Chooses between a panic at a forbidden allocation, which is the default, and a warning.
    pub fn on_offence(self, on_offence: OnOffence) -> Self {
        Self { on_offence, ..self }
    }

    /// Sets the frame budget, and how much the recording keeps. Each system takes a span a frame.
    pub fn record(self, options: RecordOptions) -> Self {
        Self { options, ..self }
    }

    fn make_watch(&self) -> FrameWatch {
        let watch = FrameWatch::new();
        // Bevy's executor allocates in every frame, outside every system.
        watch.forbid_allocations_in("Frame", false);
        if self.rules.iter().any(|&(_, forbid)| forbid) {
            watch.forbid_allocations_in("", false);
        }
        for (module, forbid) in &self.rules {
            watch.forbid_allocations_in(module, *forbid);
        }
        watch.warm_up(self.warm_up);
        watch.set_on_offence(self.on_offence);
        #[cfg(feature = "backtrace")]
        watch.capture_backtraces(true);
        if WallClock::system().is_some() {
            watch.set_timing(Timing::Systems);
        }
        watch.start_recording(self.options);
        watch
    }
}

impl Plugin for WatchPlugin {
    fn build(&self, app: &mut App) {
        let (report, rules, settled) =
            (self.report.clone(), self.rules.clone(), self.warm_up.max(1));
        let end = move |world: &mut World, mut exits: Local<MessageCursor<AppExit>>| {
            if world.non_send::<FrameWatch>().last_frame().frame() + 1 == settled {
                allow_allocations(|| warn_of_empty_modules(&rules, world.resource()));
            }
            let messages = world.get_resource::<Messages<AppExit>>();
            let is_exiting = messages.is_some_and(|messages| exits.read(messages).count() > 0);
            end_frame(world.non_send(), report.as_deref(), is_exiting)
        };
        app.insert_non_send(self.make_watch())
            .add_systems(Main, (begin_frame.before(Main::run_main), end.after(Main::run_main)));
    }
}

fn warn_of_empty_modules(rules: &[(String, bool)], schedules: &Schedules) {
    for (module, _) in rules.iter().filter(|(module, _)| !has_system_in(schedules, module)) {
        log::warn!(target: "hitchless", "`WatchPlugin` found no system in `{module}`");
    }
}

fn begin_frame(world: &mut World) {
    watch_new_systems(world);
    let watch = world.non_send::<FrameWatch>();
    let last = watch.last_frame();
    if last.frame() == 0 && last.heap().is_none() {
        log::warn!(
            target: "hitchless",
            "allocations are not counted: make `HeapWatch` the global allocator, or turn on the \
             `global_allocator` feature of bevy_hitchless"
        );
    }
    watch.begin_frame();
}

fn end_frame(watch: &FrameWatch, report: Option<&Path>, is_exiting: bool) -> Result {
    let ended = catch_unwind(AssertUnwindSafe(|| watch.end_frame()));
    let written = match report {
        Some(path) if is_exiting || ended.is_err() => write_report(watch, path),
        _ => Ok(()),
    };
    ended.map_or_else(|offence| resume_unwind(offence), |_| written)
}

fn write_report(watch: &FrameWatch, path: &Path) -> Result {
    let failure = |why: String| format!("cannot write the report to {}: {why}", path.display());
    let recording = watch.recording().ok_or_else(|| failure("the recording was stopped".into()))?;
    let written = File::create(path).and_then(|file| recording.write_html(file));
    Ok(written.map_err(|error| failure(error.to_string()))?)
}
