//! Core through its front door. Expected values come from arithmetic, which each test shows.

mod bad_input;
mod closed_forms;
mod fields;
mod findings;
mod import;
mod reference;
mod site_failure;

use drillboard_core::{Document, Lang, run};
use serde_json::Value;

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
            _ => (*change).to_owned(),
        };
        document.set(&change).unwrap();
    }
    document
}

fn report(document: &Document) -> Value {
    run(document).unwrap().to_json(Lang::En).parse().unwrap()
}

/// Checks summary figures, numbers to one part in a million.
#[track_caller]
fn check(changes: &[&str], expected: Value) {
    let summary = &report(&scenario(changes))["summary"];
    for (name, want) in expected.as_object().unwrap() {
        let got = summary.get(name).unwrap();
        let is_close = got.as_f64().zip(want.as_f64()).is_some_and(|(got, want)| (got - want).abs() <= want * 1e-6);
        assert!(is_close || got == want, "{name} is {got}, not {want}");
    }
}
