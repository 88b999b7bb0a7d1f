//! The loss of the primary site. The link carries 1 GB/s, the table holds 1 TB, and the stream writes 400 MB/s.

use drillboard_core::base::SimTime;
use drillboard_core::labs::replication::{Loss, LossQuestion};
use drillboard_core::{Lang, run};
use serde_json::{Value, json};

use crate::support::check_within;
use crate::{judged, report, scenario, with_stream};

fn loss(changes: &[&str], seconds: f64, filter: &str) -> Loss {
    run(&scenario(changes))
        .unwrap()
        .ask(&LossQuestion { at: SimTime::from_seconds(seconds), filter: filter.into() })
        .unwrap()
}

#[test]
fn a_failure_loses_the_writes_that_have_not_landed() {
    // Writes at 0, 10 and 20 s land at 1000, 2000 and 3000 s.
    let changes = ["P.enable_event=true", "T.writes.at=0, 10, 20"];
    for (at, lost, rpo, latest, landed) in
        [(5.0, 1, 5.0, 1, 0), (999.0, 3, 999.0, 3, 0), (1000.0, 2, 990.0, 3, 1), (3000.0, 0, 0.0, 3, 3)]
    {
        let loss = loss(&changes, at, "");
        assert_eq!((loss.lost_writes, loss.rpo.seconds()), (lost, rpo), "at {at}");
        assert_eq!(
            loss.units[0].versions,
            format!(r#"{{"LatestVersion":"V{latest}","Status":{{"ClusterA":"V{latest}","ClusterB":"V{landed}"}}}}"#)
        );
    }
}

#[test]
fn stale_units_come_first_and_any_unit_can_be_looked_up() {
    let changes = ["T.partitions=1000", "T.writes.at=1h, 2h"];
    let all = loss(&changes, 10_000.0, "");
    assert_eq!((all.stale_units, all.stale_bytes.0, all.matching_units), (1, 1_000_000_000, 1000));
    assert_eq!(
        [&all.units[0].name, &all.units[0].state()].map(|words| words.get(Lang::En)),
        ["p.t #1000", "2 lost, written at 01:00, 02:00"]
    );
    let found = loss(&changes, 10_000.0, "T #777");
    assert_eq!((found.units.len(), found.units[0].is_stale(), found.lost_writes), (1, false, 2));
}

#[test]
fn a_new_partition_is_not_on_the_standby_until_a_copy_lands() {
    let loss = loss(&["T.new_partition_every=1d", "T.writes.at=1h"], 7200.0, "new at");
    assert_eq!(loss.units[0].versions, r#"{"LatestVersion":"V1","Status":{"ClusterA":"V1"}}"#);
}

#[test]
fn what_was_never_copied_is_lost_whole() {
    let changes = [
        "standby.starts_empty=true",
        "T.partitions=4",
        "project.1={ name = 'off', replicated = false }",
        "failover.decide=10m",
    ];
    let loss = loss(&changes, 600.0, "");
    assert_eq!(
        (loss.stale_units, loss.units[0].versions.as_str()),
        (2, r#"{"LatestVersion":"V0","Status":{"ClusterA":"V0"}}"#)
    );
    assert!(loss.sentence().get(Lang::En).ends_with("These projects are lost completely: off (replication is off)."));
    assert_eq!(
        loss.recovery().get(Lang::En),
        "p cannot start, because the standby lacks its data or the data of a system that it depends on."
    );
    assert_eq!(self::loss(&changes, 1200.0, "").recovery().get(Lang::En), "RTO is 10 min: service returns at 00:30.");
}

/// A field of each system, in the first failure.
fn of_systems(document: &drillboard_core::Document, field: &str) -> Value {
    report(document)["failures"][0]["systems"].as_array().unwrap().iter().map(|system| system[field].clone()).collect()
}

const AT_ONE: &str = "failure.0={ at = '01:00' }";

#[test]
fn the_critical_path_runs_through_the_log_or_the_failover_whichever_ends_later() {
    // After an hour, 360 GB is waiting to be applied, which takes 1,200 s.
    let other = "project.1={ name = 'q', start_up = '5m' }";
    let changes = [AT_ONE, other, "S.apply_rate=300 MB/s", "S.start_up=60s", "P.needs=s", "P.start_up=100s"];
    let document = with_stream(&[&changes[..], &["failover.decide=10m"]].concat());
    assert_eq!(of_systems(&document, "rto_s"), json!([1360.0, 900.0, 1260.0]));
    assert_eq!(of_systems(&document, "critical"), json!([true, false, true]));
    let document = with_stream(&[&changes[..], &["failover.decide=30m"]].concat());
    assert_eq!(of_systems(&document, "rto_s"), json!([1960.0, 2100.0, 1860.0]));
    assert_eq!(of_systems(&document, "critical"), json!([false, true, false]));
}

#[test]
fn with_no_time_listed_each_figure_is_taken_at_its_own_worst_moment() {
    // At 02:00, 3.6 TB is unsent. At 03:00 the last byte arrives, an hour old, and 3.6 TB is still to be applied.
    let burst = ["S.rate=00:00 0 MB/s; 01:00 2 GB/s; 02:00 0 MB/s", "S.apply_rate=500 MB/s"];
    let figures = json!({ "failure_rpo_s": 3600, "failure_lost_bytes": 3.6e12, "failure_rto_s": 7200 });
    check_within(&with_stream(&burst), 1e-6, figures);
    assert!(judged(&with_stream(&[&burst[..], &[AT_ONE]].concat())).1.contains(&"worse-failure-time".into()));
}

#[test]
fn copying_back_runs_beside_the_ongoing_writes_and_may_outlast_the_run() {
    // 1.44 TB of log, 100 TB of database and the 1 TB table drain at 600 MB/s. The table has half the link for 2,000 s.
    let document = with_stream(&[AT_ONE, "S.size=100 TB"]);
    check_within(&document, 1e-3, json!({ "reprotect_s": 102.44e12 / 6e8 }));
    assert!((of_systems(&document, "reprotect_s")[0].as_f64().unwrap() - 2000.0).abs() < 20.0);
    // With compression, half as much drains at 800 MB/s.
    check_within(
        &with_stream(&[AT_ONE, "S.size=100 TB", "S.compression=2"]),
        1e-3,
        json!({ "reprotect_s": 51.72e12 / 8e8 }),
    );
    check_within(&with_stream(&[AT_ONE, "S.rate=1.1 GB/s"]), 0.0, json!({ "reprotect_s": null }));
}

#[test]
fn copying_back_keeps_to_instances_fixed_times_and_timeouts() {
    for (changes, time) in [
        (&["P.instance_count=10"][..], json!(1e12 / 3e8)),
        (&["T.partitions=100", "P.copy_overhead=30s"], json!(4000)),
        (&["T.partitions=2", "P.copy_timeout=10m"], json!(1000)),
        (&["P.copy=incremental", "P.copy_timeout=10m"], json!(null)),
        // Both later writes are copied whole. Under scans they merge into one more copy.
        (&["P.enable_event=true", "T.writes.at=01:05, 01:10"], json!(3000)),
        (&["T.writes.at=01:05, 01:10"], json!(2000)),
    ] {
        check_within(&scenario(&[&[AT_ONE], changes].concat()), 0.005, json!({ "reprotect_s": time }));
    }
}

#[test]
fn no_goal_on_a_failure_is_met_by_leaving_something_out() {
    let base = [AT_ONE, "S.size=1 TB", "failover.decide=10m"];
    let is_met = |changes: &[&str]| judged(&with_stream(&[&base[..], changes].concat())).0 == Some(true);
    for bound in ["failure_rpo_s=1d", "failure_lost_bytes=1PB", "failure_rto_s=1d", "reprotect_s=9d"] {
        let goal = format!("goal.at_most.{bound}");
        assert!(is_met(&[&goal]), "{bound}");
        assert!(!is_met(&[&goal, "P.replicated=false"]), "{bound}");
        assert!(is_met(&[&goal, "P.replicated=false", "P.rpo=none"]), "{bound}");
    }
    let rto = "goal.at_most.failure_rto_s=1h";
    assert!(!is_met(&[rto, "P.replicated=false", "P.rpo=none", "S.needs=p"]));
    assert!(!is_met(&[rto, "S.apply_rate=399 MB/s"]));
    assert!(!is_met(&[rto, "failover.decide=", "S.start_up=1m"]));
    assert!(!is_met(&["goal.at_most.rto_s=1h", "S.start_up=1h"]));
    assert!(!is_met(&["goal.at_most.rto_s=1h", "S.apply_rate=399 MB/s"]));
    assert!(!is_met(&["goal.at_most.reprotect_s=9d", "S.size="]));
}

#[test]
fn a_failure_early_on_the_first_day_does_not_hide_the_night_before() {
    // Each day's write at 23:00 waits for the scan at 06:00, so on any real day a failure at 03:10 loses 4 h 10 min.
    let nightly = ["T.writes={ at = ['23:00'], daily = true }", "P.scan_meta_interval=12h", "P.scan_offset=6h"];
    let nightly = [&nightly[..], &["failure.0={ at = '03:10' }", "goal.at_most.failure_rpo_s=30m"]].concat();
    for duration in ["duration=1d", "duration=3d"] {
        let (is_met, codes) = judged(&scenario(&[&nightly[..], &[duration]].concat()));
        assert!(is_met == Some(false) && codes.contains(&"worse-on-later-days".into()), "{duration}: {codes:?}");
    }
    let second_day = scenario(&[&nightly[..], &["duration=2d", "failure.0.at=1d 03:10"]].concat());
    check_within(&second_day, 1e-9, json!({ "failure_rpo_s": 15_000 }));
}

#[test]
fn log_that_is_still_being_applied_from_the_night_before_counts() {
    // Four hours at 500 MB/s are applied at 200 MB/s. At 03:10, 2.76 TB is left, which takes 3 h 50 min.
    let nightly = ["S.rate=01:00 0 MB/s; 21:00 500 MB/s", "S.apply_rate=200 MB/s", "failover.decide=1m", "goal.rto=1h"];
    let nightly = [&nightly[..], &["failure.0={ at = '03:10' }"]].concat();
    for duration in ["duration=6h", "duration=1d", "duration=4d"] {
        let (is_met, codes) = judged(&with_stream(&[&nightly[..], &[duration]].concat()));
        assert!(is_met == Some(false) && codes.contains(&"worse-on-later-days".into()), "{duration}: {codes:?}");
    }
    let second_day = with_stream(&[&nightly[..], &["duration=2d", "failure.0.at=1d 03:10"]].concat());
    check_within(&second_day, 1e-9, json!({ "failure_rto_s": 13_800 }));
    assert!(judged(&second_day).1.contains(&"rto-missed".into()));
}

#[test]
fn a_loss_that_is_still_growing_at_the_end_proves_no_bound() {
    // A week of changes is 168 GB, and the run holds one day of them.
    let weekly = ["P.scan_meta_interval=7d", "T.changed=1 GB", "T.writes.every=1h"];
    let is_met = |bound| judged(&scenario(&[&weekly[..], &[bound]].concat())).0;
    assert_eq!(is_met("goal.at_most.failure_lost_bytes=30 GB"), Some(false));
    assert_eq!(is_met("goal.at_most.failure_lost_bytes=170 GB"), Some(true));
}

#[test]
fn copying_back_goes_on_until_the_changes_made_meanwhile_are_sent() {
    // 600 MB/s of changes leave 400 MB/s for the table, however long the run is.
    let changes = [AT_ONE, "P.copy=incremental", "P.scan_meta_interval=10s", "T.changed=6 GB", "T.writes.every=10s"];
    for duration in ["duration=61m", "duration=1d"] {
        check_within(&scenario(&[&changes[..], &[duration]].concat()), 0.02, json!({ "reprotect_s": 2500 }));
    }
    // A table that is copied without a break is as safe as ever after one more copy.
    let constant = [AT_ONE, "P.scan_meta_interval=1m", "T.writes.every=1m"];
    check_within(&scenario(&constant), 0.03, json!({ "reprotect_s": 2000 }));
}

#[test]
fn two_projects_can_time_each_other_out_for_ever_when_copying_back() {
    let other = |timeout| format!("project.1={{ name = 'q', {timeout} table = [{{ name = 't', size = '1 TB' }}] }}");
    let both = scenario(&[AT_ONE, "P.copy_timeout=25m", &other("copy_timeout = '25m',")]);
    check_within(&both, 0.0, json!({ "reprotect_s": null }));
    // With no timeout the other ends at 2,000 s, and this one then takes 1,000 s alone.
    check_within(&scenario(&[AT_ONE, "P.copy_timeout=25m", &other("")]), 0.02, json!({ "reprotect_s": 3000 }));
}

#[test]
fn an_rto_goal_needs_the_apply_rate() {
    let is_met = |rate| judged(&with_stream(&["failover.decide=10m", "goal.rto=1h", rate])).0;
    assert_eq!([is_met("S.apply_rate="), is_met("S.apply_rate=1 GB/s")], [Some(false), Some(true)]);
}

#[test]
fn an_rto_goal_is_not_met_by_listing_only_a_quiet_time() {
    // At 04:00, 3.24 TB is still to be applied, which takes 4 h 30 min. By 14:00 all of it is applied.
    let nightly = ["S.rate=01:00 500 MB/s; 04:00 0 MB/s", "S.apply_rate=200 MB/s", "failover.decide=10m"];
    let is_met = |goal| judged(&with_stream(&[&nightly[..], &["failure.0={ at = '14:00' }", goal]].concat())).0;
    assert_eq!([is_met("goal.rto=269m"), is_met("goal.rto=271m")], [Some(false), Some(true)]);
    assert_eq!(is_met("goal.at_most.failure_rto_s=1h"), Some(true));
}
