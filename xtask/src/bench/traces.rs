//! A million spans in each format, made by repeating the real traces of the shop.

use std::fs::File;
use std::io::{self, Write};
use std::process::Command;

use anyhow::{Result, ensure};
use flate2::read::GzDecoder;
use serde_json::{Map, Value, json};
use xshell::Shell;

use super::{measure, verdict};

const SPANS: usize = 1_000_000;
const ROUNDS: usize = 3;
/// Every time in the traces begins with these digits, which count thousands of seconds.
const EPOCH: usize = 1_798_540;

pub fn run(shell: &Shell) -> Result<()> {
    let real = File::open(xtask::root().join("public/samples/shop.otlp.jsonl.gz"))?;
    let otlp = io::read_to_string(GzDecoder::new(real))?;
    let batches = otlp.lines().map(str::parse).collect::<Result<Vec<Value>, _>>()?;
    let spans = flatten(&batches);
    let zipkin = Vec::from_iter(spans.iter().map(|span| span.zipkin().to_string())).join(",");
    let jaeger = json!({ "spans": Vec::from_iter(spans.iter().map(Span::jaeger)) }).to_string();
    let (copies, folder) = (SPANS.div_ceil(spans.len()), shell.create_temp_dir()?);
    let (file, notes) = (folder.path().join("traces"), folder.path().join("notes"));
    println!("Traces: {} spans, best of {ROUNDS}", copies * spans.len());
    for (format, text, [before, between, after]) in [
        ("OTLP", &otlp, ["", "", ""]),
        ("Jaeger", &jaeger, [r#"{"data":["#, ",", "]}"]),
        ("Zipkin", &zipkin, ["[", ",", "]"]),
    ] {
        let mut output = File::create(&file)?;
        for copy in 0..copies {
            write!(output, "{}{}", if copy == 0 { before } else { between }, renumbered(text, copy))?;
        }
        write!(output, "{after}")?;
        let (mut seconds, mut megabytes) = (f64::INFINITY, 0.0_f64);
        for _ in 0..ROUNDS {
            let mut command = Command::new(xtask::drillboard("release"));
            command.args(["import", "--lang", "en"]).arg(&file).stderr(File::create(&notes)?);
            let run = measure(&mut command, &file.with_extension("toml"), 0)?;
            (seconds, megabytes) = (seconds.min(run.0), megabytes.max(run.1));
        }
        let notes = std::fs::read_to_string(&notes)?;
        ensure!(!notes.contains("Left out"), "the import did not use every span: {notes}");
        let (size, verdict) = (file.metadata()?.len() / 1_000_000, verdict(seconds <= 5.0 && megabytes <= 400.0));
        println!("  {format:6} of {size:3} MB  {seconds:.2} s  {megabytes:4.0} MB; target 5 s and 400 MB: {verdict}");
    }
    Ok(())
}

/// Gives a copy its own traces, at a later time.
fn renumbered(text: &str, copy: usize) -> String {
    let with_ids = ["\"traceId\":\"", "\"traceID\":\""].iter().fold(text.to_owned(), |text, key| {
        let mut parts = text.split(key);
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |whole, part| whole + key + &format!("{copy:04x}") + &part[4..])
    });
    ["Nano\":\"", "\"startTime\":", "\"timestamp\":"]
        .iter()
        .fold(with_ids, |text, key| text.replace(&format!("{key}{EPOCH}"), &format!("{key}{}", EPOCH + copy)))
}

struct Span<'a> {
    service: Value,
    otlp: &'a Value,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn tags(owner: &Value) -> Map<String, Value> {
    let tag = |it: &Value| Some((it["key"].as_str()?.into(), it["value"].as_object()?.values().next()?.clone()));
    items(&owner["attributes"]).filter_map(tag).collect()
}

fn flatten(batches: &[Value]) -> Vec<Span<'_>> {
    let mut spans = Vec::new();
    for batch in batches.iter().flat_map(|batch| items(&batch["resourceSpans"])) {
        let service = &tags(&batch["resource"])["service.name"];
        let own = items(&batch["scopeSpans"]).flat_map(|scope| items(&scope["spans"]));
        spans.extend(own.map(|otlp| Span { service: service.clone(), otlp }));
    }
    spans
}

impl Span<'_> {
    /// Its start and its duration, in microseconds.
    fn times(&self) -> [u64; 2] {
        let time = |key: &str| self.otlp[key].as_str().and_then(|time| time.parse::<u64>().ok()).unwrap_or(0);
        [time("startTimeUnixNano") / 1000, (time("endTimeUnixNano") - time("startTimeUnixNano")) / 1000]
    }

    fn kind(&self) -> &str {
        if self.otlp["kind"] == 2 { "SERVER" } else { "CLIENT" }
    }

    fn zipkin(&self) -> Value {
        let (span, [start, duration]) = (self.otlp, self.times());
        json!({
            "traceId": span["traceId"], "id": span["spanId"], "parentId": span["parentSpanId"], "name": span["name"],
            "kind": self.kind(), "timestamp": start, "duration": duration,
            "localEndpoint": { "serviceName": self.service }, "tags": tags(span),
        })
    }

    fn jaeger(&self) -> Value {
        let (span, [start, duration]) = (self.otlp, self.times());
        let tags = tags(span).into_iter().chain([("span.kind".into(), self.kind().to_lowercase().into())]);
        let parent = json!({ "refType": "CHILD_OF", "traceID": span["traceId"], "spanID": span["parentSpanId"] });
        json!({
            "traceID": span["traceId"], "spanID": span["spanId"], "operationName": span["name"],
            "references": Vec::from_iter(span["parentSpanId"].is_string().then_some(parent)),
            "startTime": start, "duration": duration, "process": { "serviceName": self.service },
            "tags": Vec::from_iter(tags.map(|(key, value)| json!({ "key": key, "type": "string", "value": value }))),
        })
    }
}
