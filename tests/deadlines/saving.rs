//! Saved deadlines: the checked-in samples, and corrupt data.

use std::time::Duration;

use hitchless::time::Deadline;
use serde_json::{Value, from_str, from_value, json, to_value};

use crate::{NS, SECOND, YEAR};

const JSON_SAMPLE: &str = include_str!("samples/deadlines_v1.json");
/// A format that numbers the variants, where JSON names them.
const POSTCARD_SAMPLE: &[u8] = include_bytes!("samples/deadlines_v1.postcard");

fn sample() -> [Deadline; 4] {
    let mut paused = Deadline::at(3 * SECOND);
    paused.pause(SECOND);
    [Deadline::NEVER, Deadline::at(Duration::ZERO), Deadline::at(YEAR + NS), paused]
}

#[test]
fn the_format_still_matches_its_samples() {
    assert_eq!(to_value(sample()).unwrap(), from_str::<Value>(JSON_SAMPLE).unwrap());
    assert_eq!(postcard::to_allocvec(&sample()).unwrap(), POSTCARD_SAMPLE);
    assert_eq!(from_str::<[Deadline; 4]>(JSON_SAMPLE).unwrap(), sample());
    assert_eq!(postcard::from_bytes::<[Deadline; 4]>(POSTCARD_SAMPLE).unwrap(), sample());
}

#[test]
fn the_latest_time_loads_and_a_later_one_is_refused() {
    let latest = i64::MAX as u64 - 1;
    for state in ["At", "Paused"] {
        let loaded: Deadline = from_value(json!({ state: latest })).unwrap();
        assert_eq!(loaded.remaining(Duration::ZERO), Duration::from_nanos(latest));
        let error = from_value::<Deadline>(json!({ state: latest + 1 })).unwrap_err();
        assert!(error.to_string().contains("beyond the range"), "{error}");
    }
}
