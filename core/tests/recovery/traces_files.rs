//! Trace files in the shapes that tools write and people save, and broken ones.

use std::io::{Cursor, Write};

use drillboard_core::base::{Job, Step};
use drillboard_core::catalog::{Exports, ImportOptions};
use drillboard_core::import::Source;
use serde_json::{Value, json};

use crate::traces_support::{SHOP, Span, call, import, jaeger, otlp, refusal, server, zipkin};

fn traces() -> Vec<Span> {
    Vec::from_iter(
        (0..30).map(|index| server("网关", "GET /", 0, 40 + index).with([call("网关", server("a", "GET /x", 5, 25))])),
    )
}

#[track_caller]
fn scenario(bytes: &[u8]) -> String {
    import(&[("traces.json", bytes)], None, None).unwrap().document.to_file()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

#[test]
fn a_file_gives_the_same_however_it_was_saved() {
    let clean = scenario(otlp(&traces()).as_bytes());
    assert!(clean.contains("name = \"网关\""));
    let pretty = |text: &str| format!("{:#}", text.parse::<Value>().unwrap());
    for text in [otlp(&traces()), pretty(&jaeger(&traces())), pretty(&zipkin(&traces(), true))] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        archive.start_file("export/traces.json", zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
        for bytes in
            [gzip(text.as_bytes()), gzip(&utf16), utf16, windows.into(), archive.finish().unwrap().into_inner()]
        {
            assert_eq!(scenario(&bytes), clean);
        }
    }
}

#[test]
fn files_are_one_set_of_traces_in_which_a_span_counts_once() {
    let (whole, other) = (otlp(&traces()), jaeger(&traces()[..10]));
    let half = |rest: usize| String::from_iter(whole.split_inclusive('\n').skip(rest).step_by(2));
    let (even, odd) = (half(0), half(1));
    let study = import(&[("b", odd.as_bytes()), ("c", other.as_bytes()), ("a", even.as_bytes())], None, None).unwrap();
    assert_eq!(study.document.to_file(), scenario(whole.as_bytes()));
    assert_eq!((study.imported.rows_used, study.imported.rows_skipped), (90, 30));
    study.says("Left out 30 spans that the files hold more than once.");
}

/// Tempo writes protobuf's own JSON, with ids in base64 and names for enumerations.
#[test]
fn older_and_other_spellings_are_read() {
    let batch = |service: &str, span: Value| {
        let resource = json!({ "attributes": [{ "key": "service.name", "value": { "stringValue": service } }] });
        json!({ "resource": resource, "instrumentationLibrarySpans": [{ "spans": [span] }] })
    };
    let (trace, start) = ("AAAAAAAAAAAAAAAAAAAAAQ==", 1_800_000_000_000_000_000_u64);
    let root = json!({
        "traceId": trace, "spanId": "AAAAAAAAAAE=", "name": "checkout", "kind": "SPAN_KIND_SERVER",
        "startTimeUnixNano": start, "endTimeUnixNano": start + 50_000_000, "status": {},
    });
    let callee = json!({
        "traceId": "00000000000000000000000000000001", "spanId": "0000000000000002", "parentSpanId": "0000000000000001", "kind": 2,
        "startTimeUnixNano": start.to_string(), "endTimeUnixNano": (start + 20_000_000).to_string(), "status": { "code": "STATUS_CODE_ERROR" },
        "attributes": [
            { "key": "rpc.service", "value": { "stringValue": "shop.Ads" } }, { "key": "rpc.method", "value": { "stringValue": "Get" } },
            { "key": "list", "value": { "arrayValue": { "values": [{ "intValue": 1 }] } } },
        ],
    });
    let text =
        json!({ "batches": [batch("web", root), batch("ads", callee), batch("ads", json!({ "name": "no id" }))] });
    let study = import(&[("tempo.json", text.to_string().as_bytes())], None, Some("100%")).unwrap();
    study.check(
        "service.web.endpoint.checkout",
        &["work.fixed=30 ms", "call.ads.endpoint=shop.Ads/Get", "call.ads.fallback=default"],
    );
    study.check("client.0", &["rate="]);
    study.says("Left out 1 span with no id");
    study.says("too short a time");

    let one = jaeger(&traces()[..1]);
    assert_eq!(scenario(one.parse::<Value>().unwrap()["data"][0].to_string().as_bytes()), scenario(one.as_bytes()));
    let lists = zipkin(&traces(), false);
    assert_eq!(
        scenario(&lists.replace("],[", ",").as_bytes()[1..lists.replace("],[", ",").len() - 1]),
        scenario(lists.as_bytes())
    );
}

#[test]
fn a_broken_file_is_refused_by_name_even_beside_a_good_one() {
    let good = otlp(&traces());
    let refused = |bytes: &[u8]| refusal(&[("good.json", good.as_bytes()), ("bad.json", bytes)], None);
    for text in [good.clone(), jaeger(&traces()), zipkin(&traces(), false)] {
        for length in (2000..2400)
            .step_by(37)
            .chain([text.len() - 2])
            .filter(|length| !text.as_bytes()[..*length].trim_ascii_end().ends_with(b"]}]}]}"))
        {
            let refusal = refused(&text.as_bytes()[..length]);
            assert!(refusal.starts_with("bad.json is cut off"), "{length}: {refusal}");
        }
    }
    assert!(refused(&SHOP[..SHOP.len() / 2]).starts_with("bad.json is cut off"));
    let mut flipped = gzip(good.as_bytes());
    *flipped.iter_mut().nth_back(5).unwrap() ^= 1;
    assert!(refused(&flipped).starts_with("bad.json is damaged"));
    assert!(refused(format!("{good}<html>\n{good}").as_bytes()).starts_with("Line 91 of bad.json is damaged"));
    assert!(refused(br#"{"resourceSpans":[]}"#).starts_with("bad.json holds no span"));
    assert!(refused(format!(r#"{{"resourceSpans":{}"#, "[".repeat(100_000)).as_bytes()).contains("levels of nesting"));
    let old = br#"[{"traceId":"1","id":"1","timestamp":1,"duration":1,"binaryAnnotations":[]}]"#;
    assert!(refused(old).contains("Zipkin's v1 format"));
}

#[test]
fn parents_in_a_circle_and_very_deep_traces_do_not_hang() {
    let span = |id: u32, parent: u32| {
        json!({ "traceId": "1", "id": format!("{id:x}"), "parentId": format!("{parent:x}"), "kind": (id == 1).then_some("SERVER"), "name": "job",
            "timestamp": 1000, "duration": 5000, "localEndpoint": { "serviceName": "web" } })
    };
    let spans =
        Value::from_iter((1..50_000).map(|id| span(id, id - 1)).chain([span(60_000, 60_001), span(60_001, 60_000)]));
    let study = import(&[("deep.json", spans.to_string().as_bytes())], None, None).unwrap();
    study.check("service.web.endpoint.job", &["work.fixed=5 ms"]);
    study.says("Left out 2 spans whose parent links form a cycle.");
}

#[test]
fn one_long_document_is_read_in_slices_with_progress() {
    let text = jaeger(&vec![traces(); 300].concat()).replace('\n', "");
    let mut job =
        Exports::new(vec![Source::new("a.json", text)]).unwrap().import(None, &ImportOptions::default()).unwrap();
    let mut shares = Vec::new();
    while let Step::Working(share) = job.advance(1000).unwrap() {
        shares.push(share);
    }
    assert!(
        shares.is_sorted() && shares.iter().filter(|share| (0.1..0.79).contains(*share)).count() >= 2,
        "{shares:?}"
    );
}
