//! The list of what is running.

use core::time::Duration;

use super::Script;
use super::scripts::{Entry, ScriptId, Scripts, Until};
use crate::time::nanos::{self, NEVER};

/// One line of [`Scripts::iter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScriptInfo {
    /// What `start` returned.
    pub id: ScriptId,
    /// The name of the function that was started, also while that is in a sub-script.
    pub name: &'static str,
    /// What it waits for.
    pub waiting: Waiting,
    /// Whether it is paused.
    pub paused: bool,
}

/// What a script waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Waiting {
    /// Its first run.
    Start,
    /// The next tick, in `next_frame` or `tween`.
    Frame,
    /// A condition, in `until` or `finished`.
    Condition,
    /// A deadline that is this far off, or `Duration::MAX` if it never comes.
    Delay(Duration),
    /// Nothing: it is the script that asks.
    Nothing,
}

impl<S: Script> Scripts<S> {
    /// Lists the scripts, in the order started.
    ///
    /// ```
    /// use hitchless::script::{Scripts, Waiting, script, wait};
    /// use std::time::Duration;
    ///
    /// #[script]
    /// async fn nap(_: &mut Scripts<nap>) {
    ///     wait(Duration::from_secs(5)).await;
    /// }
    ///
    /// let mut scripts: Scripts<nap> = Scripts::new();
    /// scripts.start(nap());
    /// Scripts::tick(&mut scripts, |scripts| scripts, Duration::from_secs(2));
    ///
    /// let info = scripts.iter().next().unwrap();
    /// assert_eq!((info.name, info.waiting), ("nap", Waiting::Delay(Duration::from_secs(3))));
    /// ```
    pub fn iter(&self) -> impl Iterator<Item = ScriptInfo> {
        self.entries().filter_map(|Entry { schedule, script }| {
            let site = script.as_ref().map(S::site).or(self.running.map(|(_, site)| site))?;
            let clock = if schedule.paused { schedule.mark } else { self.now };
            let waiting = match schedule.until {
                _ if script.is_none() => Waiting::Nothing,
                Until::Start => Waiting::Start,
                Until::Frame => Waiting::Frame,
                Until::Condition => Waiting::Condition,
                Until::Delay if schedule.time == NEVER => Waiting::Delay(Duration::MAX),
                Until::Delay => {
                    Waiting::Delay(nanos::to_duration(schedule.time.saturating_sub(clock)))
                }
            };
            Some(ScriptInfo { id: schedule.id, name: site.name, waiting, paused: schedule.paused })
        })
    }
}
