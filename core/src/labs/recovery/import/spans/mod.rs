//! Spans of any format, each cut down to a record of fixed size as it is read.

mod attributes;
mod formats;
mod messages;
mod operation;
mod reader;
pub(super) mod routes;
mod words;

use std::collections::BTreeMap;

use self::attributes::{Attributes, Key};
pub(super) use self::operation::{Kind, Operation, Outcome, Protocol};
pub(super) use self::reader::read;
use self::words::hash;
pub(super) use self::words::{Word, Words};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Format {
    Otlp,
    Jaeger,
    Zipkin,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Otlp => "OTLP JSON",
            Self::Jaeger => "Jaeger JSON",
            Self::Zipkin => "Zipkin v2 JSON",
        }
    }
}

/// Microseconds, which is all that Jaeger and Zipkin keep.
pub(super) type Micros = i64;

/// The year 2255. Sums of such times cannot overflow.
const LATEST: u64 = 1 << 53;

/// A span's id with its trace's. 0 stands for none.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SpanId {
    pub trace: u64,
    pub span: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Span {
    pub id: SpanId,
    pub parent: u64,
    pub start: Micros,
    pub end: Micros,
    /// An index into the processes.
    pub process: u32,
    pub operation: Operation,
    pub outcome: Outcome,
    /// It has the status code of an answer, so its outcome is more than the lack of an error.
    pub has_status: bool,
    /// The share of traces that were kept, or 0 if the span does not state it.
    pub sampling: f32,
}

impl Span {
    pub fn duration(&self) -> Micros {
        self.end - self.start
    }
}

/// One instance of a service.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Process {
    pub service: Word,
    instance: u64,
}

#[derive(Default)]
pub(super) struct Spans {
    pub all: Vec<Span>,
    pub words: Words,
    pub processes: Vec<Process>,
    process_indices: BTreeMap<Process, u32>,
    /// For a consumer's span, the span that it links to.
    pub links: BTreeMap<SpanId, SpanId>,
    /// Spans that lack an id or a usable time.
    pub unusable: usize,
    /// Batches of metrics or logs, which the Collector may write to the same file.
    pub other_signals: usize,
}

/// What the formats have in common.
struct RawSpan<'a> {
    id: SpanId,
    parent: u64,
    /// The first of its links, and their number.
    link: Option<SpanId>,
    links: usize,
    name: &'a str,
    kind: Kind,
    start: Option<u64>,
    duration: Option<u64>,
    has_error_status: bool,
    attributes: Attributes<'a>,
}

impl Spans {
    pub fn service(&self, span: &Span) -> Word {
        self.processes[span.process as usize].service
    }

    fn process(&mut self, attributes: &Attributes) -> u32 {
        let service = self.words.add(attributes.get(Key::Service).unwrap_or("unknown_service"));
        let process = Process { service, instance: attributes.get(Key::Instance).map_or(0, hash) };
        *self.process_indices.entry(process).or_insert_with(|| {
            self.processes.push(process);
            self.processes.len() as u32 - 1
        })
    }

    /// Gives the span's index. Its process is still to be set, since a file may name that after the span.
    fn add(&mut self, raw: &RawSpan) -> Option<usize> {
        let times = raw.start.zip(raw.duration).filter(|(start, duration)| start.saturating_add(*duration) < LATEST);
        let Some((start, duration)) = times.filter(|times| times.0 > 0 && raw.id.trace != 0 && raw.id.span != 0) else {
            self.unusable += 1;
            return None;
        };
        let operation = Operation::of(raw, &mut self.words);
        self.links.extend(raw.link.filter(|_| operation.kind == Kind::Consumer).map(|link| (raw.id, link)));
        self.all.push(Span {
            id: raw.id,
            parent: raw.parent,
            start: start as Micros,
            end: (start + duration) as Micros,
            process: 0,
            operation,
            outcome: Outcome::of(raw),
            has_status: raw.attributes.get(Key::HttpStatus).or(raw.attributes.get(Key::RpcStatus)).is_some(),
            sampling: raw.attributes.sampling().unwrap_or(0.0) as f32,
        });
        Some(self.all.len() - 1)
    }
}
