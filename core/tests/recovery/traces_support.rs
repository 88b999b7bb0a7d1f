//! Writes traces in each format, and imports them.

use drillboard_core::base::{Job, Path};
use drillboard_core::catalog::{Exports, ImportOptions};
use drillboard_core::import::{Imported, Source};
use drillboard_core::labs::recovery::TraceOptions;
use drillboard_core::scenario::Node;
use drillboard_core::{Document, Lang, Problem};
use serde_json::{Map, Value, json};

pub const SHOP: &[u8] = include_bytes!("../../../public/samples/shop.otlp.jsonl.gz");
const KINDS: [&str; 5] = ["internal", "server", "client", "producer", "consumer"];

/// Its times are in milliseconds from the start of its trace.
#[derive(Clone)]
pub struct Span {
    service: String,
    kind: &'static str,
    name: String,
    pub from: i64,
    pub to: i64,
    tags: Vec<(&'static str, String)>,
    pub children: Vec<Span>,
    is_lost: bool,
}

pub fn span(service: &str, kind: &'static str, name: &str, from: i64, to: i64) -> Span {
    Span {
        service: service.into(),
        kind,
        name: name.into(),
        from,
        to,
        tags: Vec::new(),
        children: Vec::new(),
        is_lost: false,
    }
}

/// `endpoint` is a method and a route.
pub fn server(service: &str, endpoint: &str, from: i64, to: i64) -> Span {
    let (method, route) = endpoint.split_once(' ').unwrap();
    span(service, "server", endpoint, from, to).tag("http.request.method", method).tag("http.route", route)
}

pub fn client(service: &str, method: &str, url: &str, from: i64, to: i64) -> Span {
    span(service, "client", method, from, to).tag("http.request.method", method).tag("url.full", url)
}

/// A call that spends 1 ms on the network each way, and gets the status that its callee gave.
pub fn call(service: &str, callee: Span) -> Span {
    let (method, route) = callee.name.split_once(' ').unwrap();
    let mut caller =
        client(service, method, &format!("http://{}:80{route}", callee.service), callee.from - 1, callee.to + 1);
    caller.tags.extend(callee.tags.iter().filter(|tag| tag.0 == "http.response.status_code").cloned());
    caller.with([callee])
}

pub const WEB: &str = "service.web.endpoint.0";

pub fn web(to: i64, children: impl IntoIterator<Item = Span>) -> Span {
    server("web", "GET /", 0, to).with(children)
}

pub fn get(service: &str, from: i64, to: i64) -> Span {
    call("web", server(service, "GET /x", from + 1, to - 1))
}

/// A call of 10 ms.
pub fn attempt(service: &str, from: i64, fails: bool) -> Span {
    call("web", server(service, "GET /x", from + 1, from + 9).failing(fails))
}

pub fn message(service: &str, kind: &'static str, topic: &str, from: i64, to: i64) -> Span {
    span(service, kind, topic, from, to).tag("messaging.system", "kafka").tag("messaging.destination.name", topic)
}

pub fn query(service: &str, system: &str, text: &str, from: i64, to: i64) -> Span {
    span(service, "client", text, from, to).tag("db.system.name", system).tag("db.query.text", text)
}

impl Span {
    pub fn tag(mut self, key: &'static str, value: impl ToString) -> Self {
        self.tags.push((key, value.to_string()));
        self
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Span>) -> Self {
        self.children.extend(children);
        self
    }

    pub fn failing(self, fails: bool) -> Self {
        self.tag("http.response.status_code", if fails { 503 } else { 200 })
    }

    /// The span is not written, though its children are.
    pub fn lost(self, is_lost: bool) -> Self {
        Self { is_lost, ..self }
    }

    pub fn delayed(self, by: i64) -> Self {
        let children = self.children.into_iter().map(|child| child.delayed(by)).collect();
        Self { from: self.from + by, to: self.to + by, children, ..self }
    }

    /// Moves the clock of one service.
    pub fn skewed(mut self, service: &str, by: i64) -> Self {
        if self.service == service {
            (self.from, self.to) = (self.from + by, self.to + by);
        }
        Self { children: self.children.into_iter().map(|child| child.skewed(service, by)).collect(), ..self }
    }

    fn tags_of(&self, resource: bool) -> impl Iterator<Item = &(&'static str, String)> {
        self.tags
            .iter()
            .filter(move |tag| ["k8s.pod.name", "container.id", "service.instance.id"].contains(&tag.0) == resource)
    }
}

struct Placed<'a> {
    span: &'a Span,
    trace: String,
    id: String,
    parent: String,
    /// In microseconds.
    start: i64,
    duration: i64,
}

/// A trace begins every 100 ms.
fn place(traces: &[Span]) -> Vec<Placed<'_>> {
    let mut placed = Vec::new();
    for (index, root) in traces.iter().enumerate() {
        let (mut open, trace) =
            (vec![(root, String::new())], format!("{:032x}", (index as u128 + 1) * 0x1_0000_0001_0000_0001));
        for number in 1.. {
            let Some((span, parent)) = open.pop() else { break };
            let (id, start) =
                (format!("{number:016x}"), 1_800_000_000_000_000 + (index as i64 * 100 + span.from) * 1000);
            open.extend(span.children.iter().map(|child| (child, id.clone())));
            let duration = (span.to - span.from) * 1000;
            placed.extend((!span.is_lost).then(|| Placed { span, trace: trace.clone(), id, parent, start, duration }));
        }
    }
    placed
}

pub fn otlp(traces: &[Span]) -> String {
    let attribute = |(key, value): &(&str, String)| json!({ "key": key, "value": { "stringValue": value } });
    let line = |it: Placed| {
        let service = [("service.name", it.span.service.clone())];
        let span = json!({
            "traceId": it.trace, "spanId": it.id, "parentSpanId": it.parent, "name": it.span.name,
            "kind": KINDS.iter().position(|kind| *kind == it.span.kind).unwrap() + 1,
            "startTimeUnixNano": format!("{}000", it.start), "endTimeUnixNano": format!("{}000", it.start + it.duration),
            "attributes": Vec::from_iter(it.span.tags_of(false).map(attribute)),
        });
        let resource = Vec::from_iter(service.iter().chain(it.span.tags_of(true)).map(attribute));
        format!(
            "{}\n",
            json!({ "resourceSpans": [{ "resource": { "attributes": resource }, "scopeSpans": [{ "spans": [span] }] }] })
        )
    };
    place(traces).into_iter().map(line).collect()
}

pub fn jaeger(traces: &[Span]) -> String {
    let tag = |(key, value): &(&str, String)| json!({ "key": key, "type": "string", "value": value });
    let trace = |spans: &[Placed]| {
        let span = |it: &Placed| {
            let parent = (!it.parent.is_empty())
                .then(|| json!({ "refType": "CHILD_OF", "traceID": it.trace, "spanID": it.parent }));
            let kind = [("span.kind", it.span.kind.to_owned())];
            json!({
                "traceID": it.trace, "spanID": it.id, "operationName": it.span.name, "references": Vec::from_iter(parent),
                "startTime": it.start, "duration": it.duration, "processID": format!("p{}", it.id), "warnings": null,
                "tags": Vec::from_iter(kind.iter().chain(it.span.tags_of(false)).map(tag)),
            })
        };
        let process = |it: &Placed| {
            let tags = Vec::from_iter(it.span.tags_of(true).map(tag));
            (format!("p{}", it.id), json!({ "serviceName": it.span.service, "tags": tags }))
        };
        // Jaeger writes the processes after the spans.
        let (all, processes) = (Value::from_iter(spans.iter().map(span)), Value::from_iter(spans.iter().map(process)));
        format!(r#"{{"traceID":"{}","spans":{all},"processes":{processes}}}"#, spans[0].trace)
    };
    let data: Vec<_> = place(traces).chunk_by(|a, b| a.trace == b.trace).map(trace).collect();
    format!(r#"{{"data":[{}],"total":0,"errors":null}}"#, data.join(",\n"))
}

/// With `shares_ids`, a server's span has the id of its client's, as in Brave.
pub fn zipkin(traces: &[Span], shares_ids: bool) -> String {
    let trace = |spans: &[Placed]| {
        let owner = |id: &str| {
            let span = spans.iter().find(|it| it.id == id)?;
            let caller = spans.iter().find(|it| it.id == span.parent && it.span.kind == "client");
            Some(caller.filter(|_| shares_ids && span.span.kind == "server").unwrap_or(span))
        };
        Value::from_iter(spans.iter().map(|it| {
            let own = owner(&it.id).unwrap();
            let parent = owner(&own.parent).map_or(&own.parent, |parent| &parent.id);
            json!({
                "traceId": it.trace, "id": own.id, "parentId": (!parent.is_empty()).then_some(parent), "shared": own.id != it.id,
                "name": it.span.name, "kind": (it.span.kind != "internal").then(|| it.span.kind.to_uppercase()),
                "timestamp": it.start, "duration": it.duration, "localEndpoint": { "serviceName": it.span.service },
                "tags": Map::from_iter(it.span.tags.iter().map(|(key, value)| ((*key).into(), json!(value)))),
            })
        }))
    };
    Value::from_iter(place(traces).chunk_by(|a, b| a.trace == b.trace).map(trace)).to_string()
}

pub struct Study {
    pub document: Document,
    pub imported: Imported,
}

pub fn import(files: &[(&str, &[u8])], into: Option<&Document>, sampling: Option<&str>) -> Result<Study, Problem> {
    let sources = files.iter().map(|(name, bytes)| Source::new(*name, bytes.to_vec())).collect();
    let options = ImportOptions { traces: TraceOptions { sampling: sampling.map(Into::into) }, ..Default::default() };
    let (document, imported) = Exports::new(sources)?.import(into.cloned(), &options)?.finish(drop)?;
    Ok(Study { document, imported })
}

#[track_caller]
pub fn refusal(files: &[(&str, &[u8])], into: Option<&Document>) -> String {
    import(files, into, None).err().expect("the import must fail").to_string()
}

/// Imports so many traces, each made from its number. Every format must give the same scenario.
#[track_caller]
pub fn study(count: i64, trace: impl FnMut(i64) -> Span) -> Study {
    let traces: Vec<_> = (0..count).map(trace).collect();
    let read = |text: String| import(&[("traces.json", text.as_bytes())], None, None).unwrap();
    let study = read(otlp(&traces));
    assert_eq!(read(jaeger(&traces)).document.to_file(), study.document.to_file());
    assert_eq!(read(zipkin(&traces, false)).document.to_file(), study.document.to_file());
    study
}

impl Study {
    /// The share of requests that succeed while this component is down.
    pub fn success_without(&self, component: &str) -> f64 {
        let fault = format!("fault.0={{ target = '{component}', kind = 'crash' }}");
        let mut document = self.document.clone();
        document.set(&fault).unwrap();
        let report: Value = drillboard_core::run(&document).unwrap().to_json(Lang::En).parse().unwrap();
        report["summary"]["success_rate"].as_f64().unwrap()
    }

    /// A field's value, or the values or names of a list's items. It is empty if the field is not there.
    pub fn get(&self, path: &str) -> String {
        fn text(node: &Node) -> String {
            let items = || node.items().map(|items| Vec::from_iter(items.iter().map(text)).join(", "));
            let own = node.scalar().or(node.name()).or_else(|| node.get("to")?.scalar());
            own.map(Into::into).or_else(items).unwrap_or("{…}".into())
        }
        self.document.parse().unwrap().find(&Path::of(path)).map(text).unwrap_or_default()
    }

    /// Each of `expected` is `FIELD=VALUE`, for a field below `base`.
    #[track_caller]
    pub fn check(&self, base: &str, expected: &[&str]) {
        for (field, value) in expected.iter().map(|it| it.split_once('=').unwrap()) {
            let path = format!("{base}.{field}");
            assert_eq!(self.get(path.trim_start_matches('.')), value, "{path} in\n{}", self.document.to_file());
        }
    }

    #[track_caller]
    pub fn says(&self, words: &str) {
        let notes =
            Vec::from_iter(self.imported.notes.iter().chain(&self.imported.questions).map(|note| note.get(Lang::En)));
        assert!(notes.iter().any(|note| note.contains(words)), "{notes:#?}");
    }
}
