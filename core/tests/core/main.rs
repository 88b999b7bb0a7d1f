//! Core through its front door. Expected values come from arithmetic, which each test shows.

mod bad_input;
mod closed_forms;
mod copies;
mod datasets;
mod estate;
mod experiments;
mod fields;
mod findings;
mod identity;
mod import;
mod layers;
mod lessons;
mod options;
mod plan;
mod proof;
mod reference;
mod review;
mod site_failure;
mod site_plan;
mod snapshots;
mod stream_import;
mod streams;
#[path = "../support/mod.rs"]
mod support;
mod unknown_files;
mod views;
mod zones;

use drillboard_core::Document;
use serde_json::Value;
use support::report;

/// One 1 TB table on a link that copies it in 1000 s, scanned every 6 h and never written.
const BASE: &str = r#"format = 1
kind = "replication"

[link]
bandwidth = "1 GB/s"

[[project]]
name = "p"

[[project.table]]
name = "t"
size = "1 TB"
"#;

/// `BASE` with these changes, in which `P` and `T` stand for the paths of its project and table.
fn scenario(changes: &[&str]) -> Document {
    let mut document = Document::new(BASE);
    for change in changes {
        let change = match change.split_at(2) {
            ("P.", rest) => format!("project.p.{rest}"),
            ("T.", rest) => format!("project.p.table.t.{rest}"),
            ("S.", rest) => format!("stream.s.{rest}"),
            _ => (*change).to_owned(),
        };
        document.set(&change).unwrap();
    }
    document
}

/// `BASE` with a log stream of 400 MB/s beside its project, and then these changes, in which `S` stands for the stream.
fn with_stream(changes: &[&str]) -> Document {
    scenario(&[&["stream.0={ name = 's', rate = '400 MB/s' }"], changes].concat())
}

/// The report's `goal_met`, and the codes of its findings.
fn judged(document: &Document) -> (Option<bool>, Vec<String>) {
    let report = report(document);
    (report["goal_met"].as_bool(), support::codes(&report).into_iter().map(Into::into).collect())
}

/// Checks summary figures, numbers to one part in a million.
#[track_caller]
fn check(changes: &[&str], expected: Value) {
    support::check_within(&scenario(changes), 1e-6, expected);
}
