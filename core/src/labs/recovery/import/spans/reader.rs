//! Walks through the lists and objects around the spans, so that only one span at a time is in memory as text.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{BufRead, ErrorKind};

use serde::de::IgnoredAny;

use super::attributes::Attributes;
use super::formats::{JaegerProcess, JaegerSpan, OtlpResource, OtlpSpan, Scalar, ZipkinSpan};
use super::words::hash;
use super::{Format, Spans, messages};
use crate::base::{Pace, Problem, limits};
use crate::import::Member;
use crate::import::json::{JsonError, JsonStream, first};
use crate::import::table::in_file;
use crate::labs::recovery::import::files::broken;

const SLICE_BYTES: u64 = 4_000_000;

/// Reads all the files as one set of traces. Progress goes up to the share `until`.
pub(in super::super) async fn read(files: Vec<(Member, Format)>, pace: &Pace, until: f64) -> Result<Spans, Problem> {
    let size = files.iter().map(|(file, _)| file.size as f64).sum::<f64>();
    let (mut spans, progress) = (Spans::default(), Cell::default());
    for (mut file, format) in files {
        let (name, before) = (file.name.clone(), spans.all.len());
        let json = JsonStream::new(file.open(&progress).map_err(|error| broken(&name, &error))?);
        let mut reader = Reader { json, format, spans: &mut spans, open: Vec::new(), waiting: Vec::new() };
        while reader.advance().map_err(|error| explain(error, &name, format))? {
            pace.reach(until * (progress.get() as f64 / size).min(1.0));
            pace.pause().await;
        }
        if spans.all.len() == before {
            return Err(problem!(
                "{name} holds no span with an id, a start and an end.",
                "{name} 中没有同时带有 id 和起止时间的 span。",
                name
            ));
        }
    }
    messages::group_destinations(&mut spans);
    messages::count_once(&mut spans);
    Ok(spans)
}

fn explain(error: JsonError, name: &str, format: Format) -> Problem {
    match error {
        JsonError::Unreadable(error) => broken(name, &error),
        JsonError::Refused(problem) => in_file(name, problem),
        JsonError::Malformed { line } => problem!(
            "Line {line} of {name} is damaged, or is not {format}.",
            "{name} 的第 {line} 行已损坏，或不是 {format}。",
            line,
            name,
            format = format.name()
        ),
    }
}

/// What a value holds, by its key.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Batches,
    Spans,
    Resource,
    Processes,
    OtherSignals,
    Nothing,
}

impl Holds {
    fn of(key: &str) -> Self {
        match key {
            "resourceSpans" | "scopeSpans" | "instrumentationLibrarySpans" | "batches" => Self::Batches,
            "resource_spans" | "scope_spans" | "instrumentation_library_spans" => Self::Batches,
            "data" | "result" | "trace" | "traces" => Self::Batches,
            "spans" => Self::Spans,
            "resource" => Self::Resource,
            "processes" => Self::Processes,
            "resourceMetrics" | "resourceLogs" => Self::OtherSignals,
            _ => Self::Nothing,
        }
    }
}

/// A list or an object that has begun and not yet ended.
struct Container {
    /// What a list's items hold. An object has none.
    items: Option<Holds>,
    is_empty: bool,
    /// The number of spans that were waiting when it began.
    waiting_before: usize,
    /// The processes that it names, by the hash of their id.
    processes: BTreeMap<u64, u32>,
}

/// A span whose process may be named after it.
struct Waiting {
    span: usize,
    process_id: u64,
}

struct Reader<'a, R> {
    json: JsonStream<R>,
    format: Format,
    spans: &'a mut Spans,
    open: Vec<Container>,
    waiting: Vec<Waiting>,
}

impl<R: BufRead> Reader<'_, R> {
    /// Reads one slice, and returns whether there is more.
    fn advance(&mut self) -> Result<bool, JsonError> {
        let pause_at = self.json.bytes_read + SLICE_BYTES;
        while self.json.bytes_read < pause_at {
            let Some(byte) = self.json.peek()? else {
                let is_cut = !self.open.is_empty();
                return if is_cut { Err(JsonError::Unreadable(ErrorKind::UnexpectedEof.into())) } else { Ok(false) };
            };
            let Some(container) = self.open.last_mut() else {
                self.value(if self.format == Format::Zipkin { Holds::Spans } else { Holds::Batches })?;
                continue;
            };
            if byte == if container.items.is_some() { b']' } else { b'}' } {
                self.json.pass(byte)?;
                self.close();
                continue;
            }
            if !std::mem::take(&mut container.is_empty) {
                self.json.pass(b',')?;
            }
            let holds = match container.items {
                Some(holds) => holds,
                None => {
                    let key: String = self.json.owned()?;
                    self.json.pass(b':').map(|()| Holds::of(&key))?
                }
            };
            self.value(holds)?;
        }
        Ok(true)
    }

    fn value(&mut self, holds: Holds) -> Result<(), JsonError> {
        self.spans.other_signals += usize::from(holds == Holds::OtherSignals);
        match (holds, self.json.peek()?) {
            (Holds::Batches | Holds::Spans, Some(b'[')) => self.begin(b'[', Some(holds)),
            (Holds::Batches, Some(b'{')) => self.begin(b'{', None),
            (Holds::Spans, Some(b'{')) => self.span(),
            (Holds::Resource | Holds::Processes, Some(b'{')) => self.processes(holds),
            (Holds::Nothing | Holds::OtherSignals, _) | (_, Some(b'n') | None) => {
                self.json.owned::<IgnoredAny>().map(drop)
            }
            _ => Err(self.json.malformed()),
        }
    }

    fn begin(&mut self, bracket: u8, items: Option<Holds>) -> Result<(), JsonError> {
        let waiting_before = self.waiting.len();
        self.open.push(Container { items, is_empty: true, waiting_before, processes: BTreeMap::new() });
        limits::NESTING.check(self.open.len() as f64)?;
        self.json.pass(bracket)
    }

    fn close(&mut self) {
        let is_outermost = self.open.len() == 1;
        let Some(container) = self.open.pop().filter(|it| is_outermost || !it.processes.is_empty()) else { return };
        for Waiting { span, process_id } in self.waiting.drain(container.waiting_before..) {
            let named = container.processes.get(&process_id).copied();
            self.spans.all[span].process = named.unwrap_or_else(|| self.spans.process(&Attributes::default()));
        }
    }

    fn processes(&mut self, holds: Holds) -> Result<(), JsonError> {
        let spans = &mut *self.spans;
        let processes = self.json.value(|text| {
            if holds == Holds::Resource {
                let (resource, length) = first::<OtlpResource>(text)?;
                return Ok((BTreeMap::from([(0, spans.process(&resource.attributes()))]), length));
            }
            let (named, length) = first::<BTreeMap<Scalar, JaegerProcess>>(text)?;
            Ok((named.iter().map(|(id, it)| (hash(&id.0), spans.process(&it.attributes()))).collect(), length))
        })?;
        if let Some(container) = self.open.last_mut() {
            container.processes = processes;
        }
        Ok(())
    }

    fn span(&mut self) -> Result<(), JsonError> {
        let (spans, waiting, format) = (&mut *self.spans, &mut self.waiting, self.format);
        let mut is_version_1 = false;
        self.json.value(|text| {
            let (index, process, process_id, length) = match format {
                Format::Otlp => {
                    let (span, length) = first::<OtlpSpan>(text)?;
                    (spans.add(&span.raw()), None, 0, length)
                }
                Format::Jaeger => {
                    let (span, length) = first::<JaegerSpan>(text)?;
                    let process = span.process.as_ref().map(|process| spans.process(&process.attributes()));
                    (spans.add(&span.raw()), process, hash(&span.process_id.0), length)
                }
                Format::Zipkin => {
                    let (span, length) = first::<ZipkinSpan>(text)?;
                    let raw = span.raw();
                    is_version_1 = span.binary_annotations.is_some();
                    (spans.add(&raw), Some(spans.process(&raw.attributes)), 0, length)
                }
            };
            match (index, process) {
                (Some(span), Some(process)) => spans.all[span].process = process,
                (Some(span), None) => waiting.push(Waiting { span, process_id }),
                (None, _) => {}
            }
            Ok(((), length))
        })?;
        if is_version_1 {
            let cause = problem!("These spans are in Zipkin's v1 format.", "这些 span 使用的是 Zipkin v1 格式。");
            return Err(cause.hint(say!("Export them from /api/v2/traces.", "请改从 /api/v2/traces 导出。")).into());
        }
        Ok(limits::SPANS.check(self.spans.all.len() as f64)?)
    }
}
