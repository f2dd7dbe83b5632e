//! The saved form of [`Scripts`]. Every name and order here is permanent.
//!
//! ```text
//! { version: 1, now, next_id, scripts: [{ id, until, time, paused_at, script }, ..] }
//! ```
//!
//! Times are nanoseconds on the scripts' clock, and scripts are in the order started. `time` is a
//! delay's deadline, or when another wait began. Each script, and each sub-script that one is in, is
//! `{ shape, state }`: its fingerprint, and an enum of `Start`, `Wait1`, `Wait2` and so on, whose
//! fields are the saved locals in the order of their names.

use alloc::vec::Vec;
use core::fmt::Display;
use core::num::NonZeroU64;

use serde::de::Error;
use serde::ser::{self, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::scripts::{Entry, Schedule, ScriptId, Scripts, Until};
use super::shape::{Fingerprint, Shaped};
use crate::time::nanos::END;
use crate::time::version::Version;

/// No game starts this many scripts, and ids that count on from it cannot run out.
const MOST_IDS: u64 = 1 << 63;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Scripts")]
struct Saved<List> {
    version: Version<1>,
    now: u64,
    next_id: NonZeroU64,
    scripts: List,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Script")]
struct SavedScript<S> {
    id: ScriptId,
    until: Until,
    time: u64,
    paused_at: Option<u64>,
    script: S,
}

struct EachScript<'a, S>(&'a Scripts<S>);

impl<S: Serialize> Serialize for EachScript<'_, S> {
    fn serialize<To: Serializer>(&self, serializer: To) -> Result<To::Ok, To::Error> {
        let Self(scripts) = self;
        let mut list = serializer.serialize_seq(Some(scripts.len()))?;
        for Entry { schedule, script } in scripts.entries() {
            let Schedule { id, until, time, mark, paused, .. } = *schedule;
            if let Some(script) = script {
                let paused_at = paused.then_some(mark);
                list.serialize_element(&SavedScript { id, until, time, paused_at, script })?;
            }
        }
        list.end()
    }
}

/// Equal histories save equal bytes, whatever was copied, loaded or reserved on the way.
///
/// Saving fails inside a script that has not stopped itself, as that one is between two waits.
impl<S: Serialize> Serialize for Scripts<S> {
    fn serialize<To: Serializer>(&self, serializer: To) -> Result<To::Ok, To::Error> {
        if let Some((_, site)) = self.running.filter(|&(key, _)| self.queue.contains(key)) {
            return Err(ser::Error::custom(logged(format_args!(
                "a save made inside the script `{}` would lack that script: set a flag, and save \
                 after the tick",
                site.name
            ))));
        }
        let (now, next_id) = (self.now, self.next_id);
        Saved { version: Version, now, next_id, scripts: EachScript(self) }.serialize(serializer)
    }
}

/// It has room for the loaded scripts only. To keep a capacity, `clone_from` it.
impl<'de, S: Deserialize<'de>> Deserialize<'de> for Scripts<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = Saved::<Vec<SavedScript<S>>>::deserialize(deserializer)?;
        let damaged = |what| refuse(format_args!("the saved scripts are damaged: {what}"));
        if saved.now > END || saved.next_id.get() > MOST_IDS {
            return Err(damaged("the clock or the next id is out of range"));
        }
        let ids = saved.scripts.iter().map(|script| script.id.0).chain([saved.next_id]);
        if !ids.is_sorted_by(|earlier, later| earlier < later) {
            return Err(damaged("the ids are out of order"));
        }
        let mut scripts = Self::try_with_capacity(saved.scripts.len()).map_err(refuse)?;
        (scripts.now, scripts.next_id) = (saved.now, saved.next_id);
        scripts.queue.advance(scripts.now());
        for SavedScript { id, until, time, paused_at, script } in saved.scripts {
            let clock = paused_at.unwrap_or(saved.now);
            if clock > saved.now || until != Until::Delay && time > clock {
                return Err(damaged("a wait or a pause begins in the future"));
            }
            let (mark, paused) = (paused_at.unwrap_or(0), paused_at.is_some());
            scripts.insert(Schedule { id, time, mark, until, paused, listed: false }, script);
        }
        Ok(scripts)
    }
}

impl<S: Shaped> Serialize for Fingerprint<S> {
    fn serialize<To: Serializer>(&self, serializer: To) -> Result<To::Ok, To::Error> {
        serializer.serialize_u32(S::FINGERPRINT)
    }
}

impl<'de, S: Shaped> Deserialize<'de> for Fingerprint<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if u32::deserialize(deserializer)? == S::FINGERPRINT {
            return Ok(Self::NEW);
        }
        Err(refuse(format_args!(
            "the script `{}` has changed shape since this was saved: its waits or its saved \
             locals differ",
            S::NAME
        )))
    }
}

fn refuse<E: Error>(reason: impl Display) -> E {
    E::custom(logged(reason))
}

/// Some formats, such as postcard, drop an error's text.
fn logged(reason: impl Display) -> impl Display {
    log::error!(target: "hitchless", "{reason}");
    reason
}
