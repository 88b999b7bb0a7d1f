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
    assert!(
        message(&plan, "priorities").starts_with("Give s high priority. The goals are then met if replication has 7.2"),
        "{plan}"
    );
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

fn option_figure(document: &drillboard_core::Document, option: &str, figure: &str) -> Value {
    let report = crate::report(document);
    report["options"].as_array().unwrap().iter().find(|row| row["name"] == option).unwrap()["summary"][figure].clone()
}

#[test]
fn a_saved_option_takes_the_facts_that_are_entered_later() {
    let mut document = with_stream(&["failover.decide=10m"]);
    document.save_option("early").unwrap();
    document.set("stream.s.start_up=20m").unwrap();
    assert_eq!(option_figure(&document, "early", "failure_rto_s"), 1800.0);
    let late =
        "project.1={ name = 'q', enable_event = true, table = [{ name = 't', size = '6 GB', writes.at = ['1h'] }] }";
    document.set(late).unwrap();
    document.set("project.p.table.t.writes.at=2h").unwrap();
    document.set("project.p.enable_event=true").unwrap();
    // The option still scans p, whose write waits 4 h and is then sent at 600 MB/s. It copies q on every change.
    assert_eq!(option_figure(&document, "early", "rpo_max_s").as_f64().unwrap().round(), 14_400.0 + 1667.0);
}

#[test]
fn an_option_that_drops_a_timeout_does_not_get_it_back() {
    let mut document = scenario(&["P.enable_event=true", "T.writes.at=1h", "P.copy_timeout=10m"]);
    document.save_option("with").unwrap();
    document.set("project.p.copy_timeout=").unwrap();
    document.save_option("without").unwrap();
    document.load_option("with").unwrap();
    assert_eq!(["with", "without"].map(|option| option_figure(&document, option, "copies")), [0, 1]);
}

#[test]
fn copies_that_are_never_reclaimed_count_in_the_total_cost() {
    // Each day leaves 24 TB behind, so each month costs 720 more than the last.
    let hourly = ["P.enable_event=true", "T.writes.every=1h", "prices.storage_tb_month=1", "goal.rpo=1h"];
    let reclaim = "option.0={ name = 'reclaim', set = ['standby.reclaim_after=1h', 'prices.one_off=100000'] }";
    let report = crate::report(&scenario(&[&hourly[..], &[reclaim]].concat()));
    assert_eq!(report["summary"]["monthly_cost_growth"].as_f64().unwrap().round(), 720.0);
    let recommended = report["options"].as_array().unwrap().iter().find(|row| row["recommended"] == true);
    assert_eq!(recommended.unwrap()["name"], "reclaim");
}
