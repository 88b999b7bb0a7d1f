//! Incremental copies, compression, the fixed time per copy and timeouts. The link copies the 1 TB table in 1000 s.

use serde_json::json;

use crate::support::{advice, applied, plan};
use crate::{check, judged, scenario};

const INCREMENTAL: [&str; 3] = ["P.copy=incremental", "P.enable_event=true", "T.changed=100 GB"];

#[test]
fn an_incremental_copy_sends_the_changes_and_replaces_nothing() {
    // The second and third writes merge while the first is sent, and land together at 300 s.
    let changes = [&INCREMENTAL[..], &["T.writes.at=0, 10, 20"]].concat();
    let figures = json!({
        "sent_bytes": 3e11, "rpo_max_s": 290, "copies": 2, "superseded_bytes": 0, "standby_peak_bytes": 1e12, "failure_lost_bytes": 3e11,
    });
    check(&changes, figures.clone());
    // Changes to one unit land in order, however many copies may run at once.
    check(&[&changes[..], &["assumptions.copies_at_once=3"]].concat(), figures);
}

#[test]
fn new_partitions_and_backfills_are_sent_whole() {
    let partitioned = [&INCREMENTAL[..], &["T.partitions=2", "T.changed=1 GB"]].concat();
    check(
        &[&partitioned[..], &["T.new_partition_every=1d", "T.writes.at=1h, 2h"]].concat(),
        json!({ "sent_bytes": 501e9 }),
    );
    check(&[&partitioned[..], &["T.backfill=[{ at = '1h', partitions = 2 }]"]].concat(), json!({ "sent_bytes": 1e12 }));
}

#[test]
fn a_write_of_unknown_extent_changes_everything() {
    let unknown = ["P.copy=incremental", "T.writes.at=1h"];
    check(&unknown, json!({ "sent_bytes": 1e12 }));
    assert_eq!(judged(&scenario(&unknown)).1, ["changes-unknown"]);
    check(&[&unknown[..], &["P.changed_share=5%"]].concat(), json!({ "sent_bytes": 5e10 }));
    check(&[&unknown[..], &["T.growth=2 GB"]].concat(), json!({ "sent_bytes": 2e9 }));
}

#[test]
fn changes_that_come_faster_than_the_link_fall_behind_even_under_scans() {
    // 1.1 GB/s of changes would take over ten days to cover the table, and RPO grows for all that time.
    let changes = ["P.copy=incremental", "P.scan_meta_interval=1m", "T.size=1 PB", "T.writes.every=100s"];
    check(&[&changes[..], &["T.changed=110 GB"]].concat(), json!({ "keeps_up": false }));
    check(&[&changes[..], &["T.changed=90 GB"]].concat(), json!({ "keeps_up": true }));
}

#[test]
fn each_copy_spends_its_fixed_time_before_it_sends() {
    let changes = ["P.enable_event=true", "T.writes.at=0, 0", "P.copy_overhead=100s", "P.compression=4"];
    check(&changes, json!({ "rpo_max_s": 2 * (100 + 250), "sent_bytes": 5e11, "superseded_bytes": 1e12 }));
    let frequent = ["P.enable_event=true", "T.size=1 MB", "T.writes.every=10s", "P.copy_overhead=11s"];
    check(&frequent, json!({ "keeps_up": false, "bottleneck": "start-up" }));
}

#[test]
fn a_copy_that_ends_at_its_timeout_lands() {
    let changes = ["P.enable_event=true", "T.writes.at=0s", "P.copy_overhead=50s"];
    check(&[&changes[..], &["P.copy_timeout=1050s"]].concat(), json!({ "copies": 1, "rpo_max_s": 1050 }));
    check(&[&changes[..], &["P.copy_timeout=1049s"]].concat(), json!({ "copies": 0, "keeps_up": false }));
    check(&[&changes[..], &["P.copy_timeout=10s"]].concat(), json!({ "sent_bytes": 0, "bottleneck": "timeout" }));
}

#[test]
fn an_outage_makes_a_copy_start_again() {
    // The first attempt sends 500 GB and is cut off at 1,200 s. The second waits until 1,300 s, and lands at 2,300 s.
    let outage = "event=[{ at = 500, action = 'link-down' }, { at = 1300, action = 'link-up' }]";
    let changes = ["P.enable_event=true", "T.writes.at=0s", "P.copy_timeout=20m", outage];
    check(&changes, json!({ "rpo_max_s": 2300, "sent_bytes": 1.5e12, "keeps_up": true }));
    assert_eq!(judged(&scenario(&changes)).1, ["copy-restarts"]);
}

#[test]
fn two_copies_that_each_fit_alone_can_block_each_other_for_ever() {
    let other = "project.1={ name = 'q', enable_event = true, copy_timeout = '25m', table = [{ name = 't', size = '1 TB', writes.at = ['0s'] }] }";
    let document =
        scenario(&["P.enable_event=true", "T.writes.at=0s", "P.copy_timeout=25m", other, "goal.equals.keeps_up=true"]);
    let (is_met, codes) = judged(&document);
    assert!(is_met == Some(false) && codes.contains(&"copy-never-lands".into()), "{codes:?}");
    // Both must send 1 TB in 1,500 s.
    let plan = plan(&document);
    let least = plan["summary"]["min_bandwidth_bps"].as_f64().unwrap();
    assert!((1.0..1.01).contains(&(least / (16e12 / 1500.0))), "{least}");
    assert_eq!(judged(&applied(&document, advice(&plan, "link"))).0, Some(true));
}

#[test]
fn a_copy_that_is_still_on_its_first_attempt_at_the_end_is_known_never_to_land() {
    let late = scenario(&["P.enable_event=true", "T.writes.at=23:59", "P.copy_timeout=10m"]);
    assert!(judged(&late).1.contains(&"copy-never-lands".into()));
}
