//! Files that no importer reads.

use drillboard_core::Document;
use drillboard_core::base::Job;
use drillboard_core::catalog::{Exports, ImportOptions, Lab};
use drillboard_core::import::Source;
use drillboard_core::labs::join::{KeyOptions, Shape};

fn refusal(files: &[(&str, &[u8])], lab: Option<Lab>) -> String {
    let sources = files.iter().map(|(name, bytes)| Source::new(*name, bytes.to_vec()));
    let into = lab.map(|lab| Document::new(lab.blank()));
    let import = Exports::new(sources.collect()).and_then(|exports| exports.import(into, &ImportOptions::default()));
    import.err().unwrap().to_string()
}

#[test]
fn the_refusal_says_what_the_file_is_and_what_can_be_imported() {
    let events = b"{\"Event\":\"login\",\"user\":1}\n{\"Event\":\"logout\"}\n";
    for (name, bytes, kind) in [
        ("app-1", &events[..], "JSON"),
        ("traces.json", b"\xEF\xBB\xBF[\n  {\"id\": 1},\n  {\"id\"", "JSON"),
        ("pretty", b"{\n  \"key\": {\n    \"a\": 1\n  }\n}\n", "JSON"),
        ("metrics.json", b"{\"resourceMetrics\":[{\"resource\":{}}]}\n", "JSON"),
        ("requests.json", b"{\"traceId\":\"1\",\"id\":7,\"message\":\"resourceSpans\"}\n", "JSON"),
        ("app-1.gz", b"\x1F\x8B\x08\0\0\0", "gzip"),
        ("app-1.zstd", b"\x28\xB5\x2F\xFD\0", "zstd"),
        ("logs.zip", b"PK\x03\x04\0", "zip"),
    ] {
        // Even the join lab, which reads any table as raw rows, takes none of these for keys.
        for lab in Lab::ALL.map(Some).into_iter().chain([None]) {
            let refusal = refusal(&[(name, bytes)], lab);
            assert!(refusal.starts_with(&format!("{name} is a {kind} file")), "{refusal}");
            assert!(refusal.contains("TASKS_HISTORY") && refusal.contains("pg_stats"), "{refusal}");
            assert!(refusal.contains("OTLP JSON") && refusal.contains("Kubernetes manifests"), "{refusal}");
        }
    }
    let refusal = refusal(&[("notes.txt", b"Notes from the night shift\n  The join was slow again.\n")], None);
    assert!(refusal.contains("It begins “Notes from") && refusal.contains("time, table and bytes"), "{refusal}");
}

#[test]
fn files_of_two_labs_are_not_read_as_one() {
    let refusal = refusal(&[("log", b"time,table,bytes\n0,t,1\n"), ("keys", b"key,count\na,1\n")], None);
    assert!(refusal.starts_with("This export is for the Join lab"), "{refusal}");
}

#[test]
fn traces_and_manifests_are_for_the_recovery_lab_whatever_text_they_hold() {
    let manifest = b"apiVersion: v1\nkind: ConfigMap\ndata:\n  init.sql: |\n    CREATE TABLE t (a int);\n  app.ini: |\n    format = json\n";
    let traces = br#"{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"CREATE TABLE t (a int)"}]}]}]}"#;
    for bytes in [&manifest[..], traces] {
        let mut sources = vec![Source::new("file", bytes)];
        assert!(Exports::take_scenario(&mut sources).unwrap().is_none());
        assert_eq!(Exports::new(sources).unwrap().lab(None, &ImportOptions::default()), Lab::Recovery);
    }
    let refusal = refusal(&[("values.yaml", b"replicaCount: 2\nimage:\n  tag: latest\n")], Some(Lab::Recovery));
    assert!(refusal.starts_with("values.yaml is not an export"), "{refusal}");
}

#[test]
fn empty_arrays_are_keys_and_long_json_may_be_settings() {
    let long = format!("[sales]\n{{\"Comment\":\"x\",\"EnableEvent\":true,\"Pad\":\"{}\"}}\n", "x".repeat(300_000));
    let keys = KeyOptions { shape: Some(Shape::Rows), key_type: Some("text".into()), ..KeyOptions::default() };
    for (text, keys) in [("{}\n{}\n{1}\n{2}\n", keys), (&long, KeyOptions::default())] {
        let exports = Exports::new(vec![Source::new("file", text)]).unwrap();
        exports.import(None, &ImportOptions { keys, ..Default::default() }).unwrap().finish(drop).unwrap();
    }
}
