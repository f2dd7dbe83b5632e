//! The Chrome trace-event format, which Perfetto opens.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Reverse;
use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde_json::json;

use super::labels::{kind, label, place};
use crate::heap_counts::Tally;
use crate::watch::recording::{Kept, Recording};
use crate::watch::span::Span;

const TIMELINE: u64 = 1;
/// Summed runs have no one place in time, so they lie end to end on a track of their own.
const SUMS: u64 = 2;

#[derive(Serialize)]
struct Event<'a, A> {
    name: &'a str,
    cat: &'a str,
    ph: char,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    pid: u8,
    tid: u64,
    args: A,
}

#[derive(Default, Serialize)]
struct Details<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    frame: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    runs: Option<u64>,
    #[serde(flatten)]
    heap: Option<Heap>,
}

#[derive(Serialize)]
struct Heap {
    allocations: u64,
    frees: u64,
    bytes: u64,
}

impl Heap {
    fn of(Tally { allocations, frees, bytes, .. }: Tally) -> Self {
        Self { allocations, frees, bytes }
    }
}

impl Recording {
    /// Writes a Chrome trace-event file, which Perfetto opens. The output is buffered here.
    ///
    /// Frames that were not timed are drawn one budget long.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_trace(&self, out: impl Write) -> io::Result<()> {
        let names =
            self.sites.iter().map(|total| (label(total.site), total.site.source.and_then(place)));
        let mut writer = TraceWriter {
            recording: self,
            names: &names.collect::<Vec<_>>(),
            out: BufWriter::new(out),
            separator: "",
        };
        writer.out.write_all(b"{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n")?;
        let frames = self.kept_frames();
        let spans = frames.iter().flat_map(|kept| kept.spans().into_iter().flatten());
        let threads: BTreeSet<_> = spans.map(|span| span.thread).filter(|&it| it != 0).collect();
        let others = threads.iter().zip(1..).map(|(&it, n)| (track_of(it), format!("thread {n}")));
        let own = [(TIMELINE, "frames".into()), (SUMS, "summed runs".into())];
        for (track, name) in own.into_iter().chain(others) {
            let args = json!({ "name": name });
            writer.write(&Event { ph: 'M', tid: track, ..event("thread_name", "", 0, args) })?;
        }
        // The clock's origin is arbitrary, so the trace starts at its first frame.
        let (mut cursor, mut previous_end) = (0_u64, None);
        for kept in frames {
            let times = kept.header.start.zip(kept.header.end);
            if let Some(((start, _), previous)) = times.zip(previous_end) {
                cursor = cursor.saturating_add(start.saturating_sub(previous));
            }
            let length = times.map_or(self.budget, |(start, end)| end.saturating_sub(start));
            writer.write_frame(&kept, cursor, length)?;
            (cursor, previous_end) = (cursor.saturating_add(length), kept.header.end);
        }
        writer.out.write_all(b"\n]}\n")?;
        writer.out.flush()
    }
}

/// Each thread on which a meter ran has a track.
fn track_of(thread: u32) -> u64 {
    if thread == 0 { TIMELINE } else { SUMS + u64::from(thread) }
}

fn micros(nanos: u64) -> f64 {
    nanos as f64 / 1e3
}

/// A moment on the timeline.
fn event<'a, A>(name: &'a str, cat: &'a str, at: u64, args: A) -> Event<'a, A> {
    Event { name, cat, ph: 'i', ts: micros(at), dur: None, pid: 1, tid: TIMELINE, args }
}

struct TraceWriter<'a, W: Write> {
    recording: &'a Recording,
    /// Each site's label, and its file and line.
    names: &'a [(String, Option<String>)],
    out: BufWriter<W>,
    separator: &'static str,
}

impl<W: Write> TraceWriter<'_, W> {
    fn write(&mut self, event: &impl Serialize) -> io::Result<()> {
        self.out.write_all(core::mem::replace(&mut self.separator, ",\n").as_bytes())?;
        Ok(serde_json::to_writer(&mut self.out, event)?)
    }

    fn write_frame(&mut self, kept: &Kept<'_>, at: u64, length: u64) -> io::Result<()> {
        let record = kept.header.record;
        let name = format!("frame {}", record.number);
        let heap = record.counted.then(|| Heap::of(record.heap));
        let details = Details { frame: Some(record.number), heap, ..Details::default() };
        self.write(&Event {
            ph: 'X',
            dur: Some(micros(length)),
            ..event(&name, "frame", at, details)
        })?;

        let live = kept.header.live.into_iter().flatten().map(|count| count as u64);
        let counters = ["timers", "coroutines"].into_iter().zip(live);
        for (name, count) in counters.chain(record.bytes().map(|bytes| ("allocated bytes", bytes)))
        {
            self.write(&Event { ph: 'C', ..event(name, "load", at, json!({ "value": count })) })?;
        }

        // Viewers nest slices that start together in the order given, and the outer one ended last.
        let mut spans: Vec<&Span> = kept.spans().into_iter().flatten().collect();
        spans.reverse();
        spans.sort_by_key(|span| (span.first_run.0, Reverse(span.first_run.1)));
        let mut end_of_sums = at;
        for span in spans {
            let (label, place) = &self.names[usize::from(span.site)];
            let details = Details {
                frame: None,
                at: place.as_deref(),
                runs: (span.runs > 1).then_some(span.runs),
                heap: (span.heap.total() > 0).then(|| Heap::of(span.heap)),
            };
            let offset = span.first_run.0.saturating_sub(kept.header.start.unwrap_or(0));
            let kind = kind(self.recording.site(span.site));
            let mut event = event(label, kind, at.saturating_add(offset), details);
            if span.timed && span.runs == 1 {
                (event.ph, event.dur) = ('X', Some(micros(span.first_run.1)));
                event.tid = track_of(span.thread);
            } else if span.timed {
                (event.ph, event.tid) = ('X', SUMS);
                (event.ts, event.dur) = (micros(end_of_sums), Some(micros(span.own_nanos)));
                end_of_sums = end_of_sums.saturating_add(span.own_nanos);
            }
            self.write(&event)?;
        }
        Ok(())
    }
}
