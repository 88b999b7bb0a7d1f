//! The real traces of the shop, in each format that can be imported.

use std::fs::File;
use std::io;

use anyhow::Result;
use flate2::read::GzDecoder;
use serde_json::{Map, Value, json};

pub struct Format {
    pub name: &'static str,
    /// All the spans, as one part of a file.
    pub part: String,
    /// What a file holds before, between and after its parts.
    pub frame: [&'static str; 3],
}

/// The number of spans, and the formats.
pub fn of_shop() -> Result<(usize, [Format; 3])> {
    let real = File::open(xtask::root().join("public/samples/shop.otlp.jsonl.gz"))?;
    let otlp = io::read_to_string(GzDecoder::new(real))?;
    let batches = otlp.lines().map(str::parse).collect::<Result<Vec<Value>, _>>()?;
    let spans = flatten(&batches);
    let zipkin = Vec::from_iter(spans.iter().map(|span| span.zipkin().to_string())).join(",");
    let jaeger = json!({ "spans": Vec::from_iter(spans.iter().map(Span::jaeger)) }).to_string();
    let formats = [
        Format { name: "OTLP", part: otlp, frame: ["", "", ""] },
        Format { name: "Jaeger", part: jaeger, frame: [r#"{"data":["#, ",", "]}"] },
        Format { name: "Zipkin", part: zipkin, frame: ["[", ",", "]"] },
    ];
    Ok((spans.len(), formats))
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
