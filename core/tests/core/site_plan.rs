//! Plans for a link that streams and copies share. It carries 8 Gbit/s.

use serde_json::Value;

use crate::support::{advice, applied, plan};
use crate::{judged, scenario, with_stream};

/// A stream of 800 MB/s that may not lag, and a copy of 1 TB that has 10,000 s.
const SHARED: [&str; 5] = ["S.rate=800 MB/s", "S.rpo=0s", "P.enable_event=true", "T.writes.at=1h", "goal.rpo=10000s"];

fn message<'a>(plan: &'a Value, id: &str) -> &'a str {
    advice(plan, id)["message"].as_str().unwrap()
}

#[test]
fn priority_for_the_stream_takes_the_place_of_a_larger_link() {
    let document = with_stream(&SHARED);
    let plan = plan(&document);
    // With equal shares, half the link must carry the stream. With priority, the copy needs only 100 MB/s more.
    let least = plan["summary"]["min_bandwidth_bps"].as_f64().unwrap();
    assert!((12.8e9..12.83e9).contains(&least), "{least}");
    assert!(message(&plan, "priorities").starts_with("Give s high priority. The goals then hold from 7.2"), "{plan}");
    assert_eq!(
        advice(&plan, "priorities")["fix"],
        serde_json::json!([{ "path": "stream.s.priority", "value": "high" }])
    );
    for id in ["link", "priorities", "policies"] {
        assert_eq!(judged(&applied(&document, advice(&plan, id))).0, Some(true), "{id}");
    }
}

#[test]
fn the_plan_says_what_compression_and_incremental_copies_would_save() {
    let plan = plan(&scenario(&["P.enable_event=true", "T.writes.at=1h", "T.changed=200 GB", "goal.rpo=1000s"]));
    let savings: Vec<_> = message(&plan, "savings").split("saves ").skip(1).map(|rest| &rest[..3]).collect();
    assert_eq!(savings, ["50%", "80%", "90%"]);
}

#[test]
fn only_maxcompute_is_told_to_set_enable_event() {
    let document = with_stream(&[&SHARED[..], &["P.copy=incremental", "T.changed=500 GB"]].concat());
    let mut plan = plan(&document);
    plan["export_queries"].take();
    assert!(
        !["EnableEvent", "ScanMetaInterval", "MaxCompute"].iter().any(|word| plan.to_string().contains(word)),
        "{plan}"
    );
}

#[test]
fn a_stream_alone_needs_its_burst_spread_over_its_goal() {
    // An hour at 2 GB/s must be sent within two hours.
    let plan = plan(&with_stream(&["project.p=", "S.rate=00:00 0 MB/s; 01:00 2 GB/s; 02:00 0 MB/s", "goal.rpo=1h"]));
    let least = plan["summary"]["min_bandwidth_bps"].as_f64().unwrap();
    assert!((8e9..8.02e9).contains(&least), "{least}");
}
