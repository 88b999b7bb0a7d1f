//! Replication plans, against arithmetic and against exhaustive searches made of ordinary runs.

use drillboard_core::base::{Job, Step};
use drillboard_core::catalog::{Exports, ImportOptions};
use drillboard_core::import::Source;
use drillboard_core::lab::Plan;
use drillboard_core::{Document, Lang, run};
use serde_json::Value;

use crate::support::{advice, applied, changed, plan};
use crate::{report, scenario};

/// 8,000 Gbit, written once and copied at once.
const ONE_COPY: [&str; 2] = ["P.enable_event=true", "T.writes.at=0s"];

fn least(plan: &Value) -> f64 {
    plan["summary"]["min_bandwidth_bps"].as_f64().unwrap()
}

#[test]
fn the_order_is_the_least_bandwidth_plus_the_peak_of_other_traffic() {
    let others =
        ["goal.rpo=2000s", "link.bandwidth=1 Gbps", "link.cap=1 Mbps", "link.other_traffic=08:00 3 Gbps; 20:00 1 Gbps"];
    let document = scenario(&[&ONE_COPY[..], &others].concat());
    let plan = plan(&document);
    assert!((4e9..4.01e9).contains(&least(&plan)));
    // A tenth of the day may be over the goal.
    let mostly = 8e12 / (2000.0 + 8640.0);
    assert!((mostly..mostly * 1.003).contains(&plan["summary"]["min_bandwidth_p90_bps"].as_f64().unwrap()));
    let link = advice(&plan, "link");
    assert!(link["message"].as_str().unwrap().starts_with("Order a link of 10 Gbit/s and cap replication at 7 Gbit/s"));
    let summary = &report(&applied(&document, link))["summary"];
    assert_eq!(
        (summary["rpo_max_s"].as_f64().unwrap().round(), &summary["other_traffic_starved_s"]),
        (1143.0, &0.0.into())
    );
}

#[test]
fn the_least_bandwidth_is_just_above_the_last_miss_of_a_fine_search() {
    let document = changed(
        Document::new(include_str!("../../../tests/cases/replication/not-monotonic.toml")),
        &["goal.rpo=7h 30m"],
    );
    let holds = |megabits: &u32| {
        run(&changed(document.clone(), &[&format!("link.bandwidth={megabits} Mbps")])).unwrap().goals_hold()
    };
    let last_miss = (600..1500).step_by(2).rfind(|megabits| !holds(megabits)).unwrap();
    assert!(holds(&700) && last_miss > 700);
    assert!((0.0..4.0).contains(&(least(&plan(&document)) / 1e6 - f64::from(last_miss))));
}

#[test]
fn a_bound_on_cost_does_not_hide_the_least_bandwidth() {
    let prices = ["goal.rpo=2000s", "prices.link_gbps_month=100", "goal.at_most.monthly_cost=300"];
    let plan = plan(&scenario(&[&ONE_COPY[..], &prices].concat()));
    assert!((4e9..4.01e9).contains(&least(&plan)));
    assert!(
        advice(&plan, "link")["fix"].is_null()
            && advice(&plan, "link")["message"].as_str().unwrap().contains("Monthly cost")
    );
}

#[test]
fn the_policies_send_as_little_as_the_best_of_every_combination() {
    // Writes stop early, so every policy has sent all by the end.
    let second = "project.1={ name = 'q', rpo = '20m', table = [{ name = 'u', size = '90 GB', writes = { every = '7m', until = '9h' } }] }";
    let document = scenario(&["goal.rpo=1h", "T.size=700 GB", "T.writes={ every = '11m', until = '9h' }", second]);
    let policies = |project: &str| {
        let scans = [1, 2, 3, 5, 10, 15, 20, 30, 45, 60]
            .map(|minutes| format!("project.{project}.scan_meta_interval={minutes}m"));
        scans.into_iter().chain([format!("project.{project}.enable_event=true")]).collect::<Vec<_>>()
    };
    let mut sent = Vec::new();
    for first in policies("p") {
        let reports = policies("q").into_iter().map(|second| report(&changed(document.clone(), &[&first, &second])));
        sent.extend(
            reports.filter(|report| report["goal_met"] == true).map(|report| report["summary"]["sent_bytes"].as_u64()),
        );
    }
    let advised = report(&applied(&document, advice(&plan(&document), "policies")));
    assert!(sent.iter().min() < sent.iter().max());
    assert_eq!(
        (&advised["goal_met"], advised["summary"]["sent_bytes"].as_u64()),
        (&true.into(), sent.into_iter().min().unwrap())
    );
}

#[test]
fn many_projects_each_get_a_policy_for_their_own_goal() {
    let projects = (1..30).map(|index| {
        let table = "{ name = 't', size = '1 GB', writes = { every = '4m', until = '12h' } }";
        format!("project.{index}={{ name = 'p{index}', rpo = '{}m', table = [{table}] }}", [25, 100][index % 2])
    });
    let document = scenario(&projects.collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>());
    let plan = plan(&document);
    // Copies take under a minute, so each has the longest usual interval under its goal.
    let pasted = advice(&plan, "policies")["paste"].as_str().unwrap();
    assert_eq!(
        [1200, 5400]
            .map(|seconds| pasted.lines().filter(|line| *line == format!("ScanMetaInterval={seconds}")).count()),
        [14, 15]
    );
}

#[test]
fn where_neither_the_link_nor_a_policy_is_enough_both_change() {
    let document = scenario(&["goal.rpo=10m", "T.writes.at=1h"]);
    let plan = plan(&document);
    assert!(plan["summary"]["min_bandwidth_bps"].is_null());
    assert!(advice(&plan, "link")["message"].as_str().unwrap().contains("The bottleneck is the scan interval."));
    assert!(advice(&plan, "policies")["fix"].is_null());
    // 8,000 Gbit in 600 s needs 13.3 Gbit/s, and the next usual link is 20.
    assert_eq!(report(&applied(&document, advice(&plan, "link-and-policies")))["summary"]["rpo_max_s"], 400.0);
}

#[test]
fn a_plan_does_not_depend_on_the_size_of_its_slices() {
    let document = scenario(&["goal.rpo=1h", "T.writes.rate=5/d"]);
    let mut job = Plan::of(&document);
    let mut shares = Vec::new();
    let (report, sliced) = loop {
        match job.advance(7).unwrap() {
            Step::Working(share) => shares.push(share),
            Step::Done(output) => break output,
        }
    };
    assert!(shares.is_sorted() && shares.last().is_some_and(|last| (0.9..=1.0).contains(last)));
    assert_eq!(sliced.to_json(report, Lang::En).parse::<Value>().unwrap(), plan(&document));
}

#[test]
fn advice_that_rests_on_the_timing_of_writes_or_on_none_says_so() {
    let lucky = plan(&scenario(&["goal.rpo=2h", "T.writes.at=5h"]));
    assert!(
        advice(&lucky, "policies")["message"]
            .as_str()
            .unwrap()
            .contains("a write just after a scan could miss the goal")
    );
    let idle = plan(&scenario(&["goal.rpo=2h"]));
    assert_eq!((&idle["recommendations"][0]["id"], &idle["recommendations"][1]), (&"writes".into(), &Value::Null));
}

#[test]
fn no_bandwidth_above_the_least_misses_the_goal() {
    let document = Document::new(include_str!("../../../tests/cases/faults/least-bandwidth.toml"));
    let holds = |kilobits: u32| {
        run(&changed(document.clone(), &[&format!("link.bandwidth={kilobits} kbps")])).unwrap().goals_hold()
    };
    let least = (least(&plan(&document)) / 1e3) as u32;
    assert!(holds(1_133_000) && !holds(1_268_000) && least > 1_268_000);
    assert!((least..1_700_000).step_by(3700).all(holds));
}

#[test]
fn the_settings_to_type_reproduce_the_plan() {
    let other =
        "project.1={ name = 'q', instance_count = 40, table = [{ name = 'u', size = '9 GB', writes.every = '1h' }] }";
    let storm = ["P.source_location=clustera", "P.dest_location=clusterb"];
    let cases: [(&[&str], &str); 6] = [
        (&[], "policies"),
        (&["P.instance_count=2", other], "policies"),
        (&["P.instance_count=2", "goal.rpo=", "goal.at_most.rpo_max_s=2h"], "policies"),
        (&storm, "policies"),
        (&["P.instance_count=2", "link.bandwidth=10 Mbps", other], "link-and-policies"),
        (&["link.bandwidth=10 Mbps", storm[0]], "link-and-policies"),
    ];
    for (changes, id) in cases {
        let document = scenario(&[&["goal.rpo=2h", "T.writes.rate=9/d"], changes].concat());
        let plan = plan(&document);
        let (advice, block) = (advice(&plan, id), advice(&plan, id)["paste"].as_str().unwrap());
        let file = Exports::new(vec![Source::new("settings.txt", block)]).unwrap();
        let typed = file.import(Some(document.clone()), &ImportOptions::default()).unwrap().finish(drop).unwrap().0;
        let of_the_link = |change: &&Value| change["path"].as_str().unwrap().starts_with("link.");
        let link: Vec<_> = advice["fix"].as_array().unwrap().iter().filter(of_the_link).collect();
        let typed = report(&applied(&typed, &serde_json::json!({ "fix": link })));
        assert_eq!(typed["goal_met"], true, "{block}");
        assert_eq!(typed["summary"], report(&applied(&document, advice))["summary"], "{block}");

        // A count is raised only where it holds a project back, and none is made up.
        let has = |word: &str| changes.iter().any(|change| change.contains(word));
        assert_eq!(block.matches("InstanceCount").count(), usize::from(has("P.instance")) + usize::from(has("'q'")));
        assert_eq!(block.contains("InstanceCount=40"), has("'q'"), "{block}");
        assert_eq!(block.contains("restart the replication service"), has("location"), "{block}");
    }
}
