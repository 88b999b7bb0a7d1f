//! The recovery lab through core's front door. Expected values come from closed forms or from arithmetic.

mod backlogs;
mod bad_input;
mod calls;
mod catalogue;
mod closed_forms;
mod confirmation;
mod detection;
mod edits;
mod headroom;
mod ledger;
mod manifests;
mod messages;
mod outages;
mod plan;
mod proof;
#[path = "../support/mod.rs"]
mod support;
mod timeouts;
mod traces_again;
mod traces_calls;
mod traces_context;
mod traces_failures;
mod traces_files;
mod traces_load;
mod traces_spread;
mod traces_support;
mod traces_system;
mod waits;
mod worksheet;

use drillboard_core::Document;
use support::{changed, check, check_within, codes, report};

/// 1,000 requests, 100 ms apart from time 0, each 10 ms of work. The other parts are not yet connected.
const BASE: &str = r#"format = 1
kind = "recovery"
duration = "100s"

[[client]]
name = "users"
rate = "10/s"
arrivals = "even"
call = [{ to = "api" }]

[[service]]
name = "api"
workers = 10
work = { fixed = "10ms" }

[[cache]]
name = "redis"

[[database]]
name = "sql"
work = { fixed = "5ms" }

[[queue]]
name = "orders"

[[consumer]]
name = "billing"
queues = ["orders"]
work = { fixed = "10ms" }
"#;

/// `BASE` with these changes. `C` stands for the client's call, and `A` for the service.
#[track_caller]
fn scenario(changes: &[&str]) -> Document {
    let long = |change: &&str| match change.split_at(2) {
        ("C.", rest) => format!("client.users.call.0.{rest}"),
        ("A.", rest) => format!("service.api.{rest}"),
        _ => (*change).to_owned(),
    };
    let changes: Vec<_> = changes.iter().map(long).collect();
    changed(Document::new(BASE), &changes.iter().map(String::as_str).collect::<Vec<_>>())
}

/// The change that adds a first fault, from 20 s to 30 s: 100 requests.
fn fault(target: &str, kind: &str) -> String {
    format!("fault.0={{ target = '{target}', kind = '{kind}', from = 20, until = 30 }}")
}
