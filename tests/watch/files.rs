use std::io;

use hitchless::watch::{RecordOptions, Recording, SourceKind, Timing};
use serde_json::{Value, json};

use crate::{ManualClock, allocate, in_frame, recording_watch};

const AWKWARD: &str = "</script><!-- \"寻路\" \\ '&amp;\n";

/// Two frames of 10 ms, 5 ms apart. In each, `AWKWARD` runs inside `outer`.
fn recording(timing: Timing) -> Recording {
    let watch = recording_watch(RecordOptions::new());
    let clock = ManualClock::timing(&watch, timing);
    for bytes in [0, 77] {
        clock.pass(5);
        in_frame(&watch, || {
            clock.pass(1);
            watch.scope("outer", || {
                clock.pass(2);
                watch.scope(AWKWARD, || (allocate(bytes), clock.pass(3)));
                clock.pass(4);
            });
        });
    }
    watch.stop_recording().unwrap()
}

fn trace_events(recording: &Recording) -> Vec<Value> {
    let mut file = Vec::new();
    recording.write_trace(&mut file).unwrap();
    serde_json::from_slice::<Value>(&file).unwrap()["traceEvents"].as_array().unwrap().clone()
}

fn slices(events: &[Value], name: &str) -> Value {
    let named = events.iter().filter(|event| event["name"] == name);
    named.map(|it| json!([it["ph"], it["ts"], it["dur"], it["args"]["bytes"]])).collect()
}

#[test]
fn the_trace_nests_scopes_at_their_true_times() {
    let events = trace_events(&recording(Timing::Systems));
    assert_eq!(slices(&events, "frame 2"), json!([["X", 15e3, 10e3, 77]]));
    assert_eq!(slices(&events, "outer"), json!([["X", 1e3, 9e3, null], ["X", 16e3, 9e3, null]]));
    assert_eq!(slices(&events, AWKWARD), json!([["X", 3e3, 3e3, null], ["X", 18e3, 3e3, 77]]));
}

#[test]
fn a_trace_without_timing_shows_allocations_as_moments() {
    let events = trace_events(&recording(Timing::Off));
    assert_eq!(slices(&events, AWKWARD), json!([["i", 16_666.667, null, 77]]));
}

#[test]
fn summed_runs_lie_on_their_own_track() {
    let watch = recording_watch(RecordOptions::new());
    let clock = ManualClock::timing(&watch, Timing::Systems);
    in_frame(&watch, || (0..1000).for_each(|_| watch.scope("unit", || clock.pass(1))));
    let events = trace_events(&watch.stop_recording().unwrap());
    let units = || events.iter().filter(|event| event["name"] == "unit");
    assert_eq!(units().map(|event| event["dur"].as_f64().unwrap()).sum::<f64>(), 1e6);
    assert!(units().all(|event| (event["tid"] == 2) == event["args"]["runs"].is_u64()));
    assert!(units().any(|event| event["tid"] == 2));
}

#[test]
fn a_meter_on_another_thread_lies_on_that_threads_track() {
    let watch = recording_watch(RecordOptions::new());
    watch.set_timing(Timing::Systems);
    let [here, away] = ["here", "away"].map(|name| watch.meter(SourceKind::System, name));
    in_frame(&watch, || {
        let _run = here.enter();
        std::thread::spawn(move || drop(away.enter())).join().unwrap();
    });
    let events = trace_events(&watch.stop_recording().unwrap());
    let track = |name: &str| &events.iter().find(|event| event["name"] == name).unwrap()["tid"];
    assert_eq!(track("here"), track("frame 1"));
    let named = events.iter().find(|event| event["args"]["name"] == "thread 1").unwrap();
    assert!(track("away") == &named["tid"] && track("away") != track("here"));
}

#[test]
fn no_name_can_break_out_of_the_page() {
    let mut file = Vec::new();
    recording(Timing::Systems).write_html(&mut file).unwrap();
    let page = String::from_utf8(file).unwrap();
    let data = page.split_once("id=\"run-data\">").unwrap().1.split_once('<').unwrap().0;
    let run: Value = serde_json::from_str(data).unwrap();
    let site = run["sites"].as_array().unwrap().iter().find(|site| site["label"] == AWKWARD);
    assert_eq!(site.unwrap()["heap"]["bytes"], 77);
    assert!(!page.contains("http") && !page.contains("src="), "the page must need nothing else");
}

#[test]
fn a_full_disk_is_an_error() {
    let recording = recording(Timing::Systems);
    let kind = |result: io::Result<()>| result.unwrap_err().kind();
    assert_eq!(kind(recording.write_html(&mut [0; 100][..])), io::ErrorKind::WriteZero);
    assert_eq!(kind(recording.write_trace(&mut [0; 100][..])), io::ErrorKind::WriteZero);
}
