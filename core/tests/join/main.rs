//! The join lab through core's front door. Expected values come from arithmetic or from a nested loop.

mod advice;
mod bad_input;
mod import;
mod inferred_keys;
mod keys;
mod nested_loop;
mod nodes;
mod plans;
mod real_runs;
mod review;
mod spark;
mod spellings;
mod storage;
#[path = "../support/mod.rs"]
mod support;
mod times;

use drillboard_core::Document;
use serde_json::Value;
use support::{changed, check, codes, report};

/// 8,000 rows of one key, dealt evenly over 8 nodes, and its one partner.
const BASE: &str = r#"format = 1
kind = "join"
cluster.nodes = 8
join.strategy = "redistribute"

[left]
key_type = "text"
keys = [{ value = "hot", rows = 8000 }]

[right]
key_type = "text"
keys = [{ value = "hot", rows = 1 }]
"#;

/// The finding with this code.
#[track_caller]
fn finding(document: &Document, code: &str) -> Value {
    report(document)["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == code).unwrap().clone()
}

/// The settings and the query of the plan that the scenario runs.
fn sql(document: &Document) -> String {
    let report = report(document);
    let chosen = report["strategies"].as_array().unwrap().iter().find(|strategy| strategy["chosen"] == true).unwrap();
    format!("{}\n{}", chosen["setting"].as_str().unwrap_or_default(), chosen["query"].as_str().unwrap())
}

fn scenario(changes: &[&str]) -> Document {
    changed(Document::new(BASE), changes)
}
