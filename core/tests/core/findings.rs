//! Findings, their fixes, and goals.

use drillboard_core::lab::Example;
use drillboard_core::{Document, Lang, run};
use serde_json::Value;

use crate::{report, scenario};

fn finding(document: &Document, code: &str) -> Option<Value> {
    report(document)["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == code).cloned()
}

/// Applies the fix as a script would, from the JSON report.
fn assert_fix_cures(document: &Document, finding_before: &Value) {
    let mut fixed = document.clone();
    for change in finding_before["fix"].as_array().unwrap() {
        fixed.set(&format!("{}={}", change["path"].as_str().unwrap(), change["value"].as_str().unwrap())).unwrap();
    }
    // The other table of a join may have the same fault.
    let is_same = |finding: &&Value| {
        finding["code"] == finding_before["code"]
            && (finding["code"] != "storage-skew" || finding["path"] == finding_before["path"])
    };
    assert_eq!(report(&fixed)["findings"].as_array().unwrap().iter().find(is_same), None);
}

#[test]
fn each_finding_names_its_field_and_each_fix_cures_it() {
    let cases: [(&str, &str, bool, &[&str]); 18] = [
        ("run-too-short", "duration", true, &["T.writes.at=0", "P.scan_meta_interval=48h"]),
        ("after-the-end", "duration", true, &["event=[{ at = '30h', action = 'link-down' }]"]),
        // Copies every 30 min meet a goal of 1000 s, which leaves no time to wait for a scan.
        (
            "event-amplification",
            "project.p.enable_event",
            false,
            &["P.enable_event=true", "T.writes.every=30m", "goal.rpo=1000"],
        ),
        ("event-amplification", "project.p.enable_event", true, &["P.enable_event=true", "T.writes.at=0, 1"]),
        ("interval-ignored", "project.p.scan_meta_interval", true, &["P.enable_event=true", "P.scan_meta_interval=1h"]),
        ("cluster-name-mismatch", "project.p.dest_location", true, &["P.dest_location=clusterb"]),
        (
            "restart-needed",
            "event.1",
            true,
            &[
                "P.dest_location=clusterb",
                "event=[{ at = '1h', action = 'restart-service' }, { at = '2h', action = 'fix-names' }]",
            ],
        ),
        ("falls-behind", "link.bandwidth", true, &["P.enable_event=true", "T.writes.every=10m"]),
        ("falls-behind", "link.cap", false, &["link.cap=1 MB/s", "T.writes.every=1h", "T.new_partition_every=1h"]),
        (
            "other-traffic-starved",
            "link.cap",
            true,
            &["T.writes.at=0", "link.other_traffic=00:00 1 Gbit/s; 05:00 3 Gbit/s"],
        ),
        ("unprotected-project", "project.p.replicated", true, &["P.replicated=false"]),
        ("unprotected-project", "project.p.multi_cluster", false, &["P.multi_cluster=false"]),
        ("metadata-latency", "link.latency", false, &["link.latency=5.1ms"]),
        ("data-latency", "link.latency", false, &["link.latency=21ms"]),
        ("rpo-missed", "project.p.scan_meta_interval", true, &["T.writes.every=1m", "goal.rpo=1h"]),
        ("rpo-missed", "project.p.scan_meta_interval", false, &["T.writes.every=1m", "goal.rpo=15m"]),
        ("standby-full", "standby.capacity", true, &["T.writes.every=1h", "standby.capacity=2.5 TB"]),
        ("unpartitioned-table", "project.p.table.t.partitions", true, &["T.writes.every=1h"]),
    ];
    for (code, path, has_fix, changes) in cases {
        let document = scenario(changes);
        let found = finding(&document, code).unwrap_or_else(|| panic!("no {code} for {changes:?}"));
        assert_eq!(
            (&found["path"], found.get("fix").is_some()),
            (&Value::from(path), has_fix),
            "{code} for {changes:?}"
        );
        if has_fix {
            assert_fix_cures(&document, &found);
        }
    }
}

#[test]
fn a_design_at_its_limits_has_no_findings() {
    let changes = ["link.latency=5ms", "T.writes.at=0", "goal.rpo=22600", "standby.capacity=1 TB", "link.cap=8 Gbit/s"];
    assert_eq!(report(&scenario(&changes))["findings"], serde_json::json!([]));
}

#[test]
fn every_example_speaks_both_languages_and_its_fixes_work() {
    let on_disk = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/data/examples")).unwrap().count();
    assert_eq!(Example::all().count(), on_disk);
    for example in Example::all() {
        let document = Document::new(example.file);
        let english = report(&document);
        assert_eq!(english["title"], example.title.0);
        let overview = run(&document).unwrap().overview().clone();
        for message in overview.findings.iter().map(|finding| &finding.message).chain([&overview.verdict]) {
            assert!(message.get(Lang::Zh).ends_with('。') && message.get(Lang::En).ends_with('.'), "{message:?}");
        }
        english["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|found| found.get("fix").is_some())
            .for_each(|found| assert_fix_cures(&document, found));
    }
}

#[test]
fn goals_hold_or_are_missed() {
    // The worst RPO is 22,600 s, and 1 TB is sent.
    let cases: [(&[&str], Option<bool>); 11] = [
        (&["goal.at_most.rpo_max_s=100d", "P.enable_event=true", "T.writes={ every = 999 }"], Some(false)),
        (&[], None),
        (&["goal.rpo=22599"], Some(false)),
        (&["goal.rpo=1h", "P.rpo=7h"], Some(true)),
        (&["goal.rpo=1h", "P.rpo=none", "P.replicated=false"], None),
        (&["P.rpo=7h", "P.multi_cluster=false"], Some(false)),
        (&["goal.rpo=100d", "P.enable_event=true", "T.writes={ every = 999 }"], Some(false)),
        (&["goal.at_most.sent_bytes=1 TB", "goal.equals.keeps_up=true", "goal.equals.bottleneck=interval"], Some(true)),
        (&["goal.at_most.sent_bytes=999999999999"], Some(false)),
        (&["goal.at_least.in_sync_mean_share=90%"], Some(false)),
        (&["goal.at_most.rto_s=1h"], Some(false)),
    ];
    for (changes, is_met) in cases {
        assert_eq!(
            report(&scenario(&[&["T.writes.at=0"], changes].concat()))["goal_met"].as_bool(),
            is_met,
            "{changes:?}"
        );
    }
}

#[test]
fn the_verdict_quotes_no_rpo_when_there_is_none_to_quote() {
    let verdict = |changes: &[&str]| report(&scenario(changes))["verdict"].as_str().unwrap().to_owned();
    assert_eq!(
        verdict(&["P.enable_event=true", "T.writes.every=500"]),
        "Replication falls behind, so RPO grows without limit: writes need 16 Gbit/s, but only 8 Gbit/s is available. The bottleneck is the link."
    );
    assert!(
        verdict(&["T.writes.at=0", "duration=1h"])
            .contains("lose at least 1 h of data. RPO is still rising when the run ends.")
    );
    assert!(
        verdict(&["T.size=10 GB", "T.writes.at=0", "goal.rpo=6h"]).contains("6 h 10 s of data, against a goal of 6 h.")
    );
}
