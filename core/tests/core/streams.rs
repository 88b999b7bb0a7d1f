//! Log streams and priorities. The link carries 1 GB/s, and the stream writes 400 MB/s.

use drillboard_core::run;
use serde_json::{Value, json};

use crate::support::check_within;
use crate::{judged, report, with_stream};

/// A copy of 1 TB at time 0.
const COPY: [&str; 2] = ["P.enable_event=true", "T.writes.at=0s"];

#[track_caller]
fn check(changes: &[&str], expected: Value) {
    check_within(&with_stream(changes), 1e-6, expected);
}

fn rpo_of_stream(changes: &[&str]) -> f64 {
    let rpo = report(&with_stream(changes))["streams"][0]["summary"]["rpo_max_s"].as_f64().unwrap();
    (rpo * 1e3).round() / 1e3
}

#[test]
fn an_outage_gives_a_triangle_of_rpo() {
    // RPO rises for 3,600 s, and falls while 1.44 TB drains at 600 MB/s, for 2,400 s. It is over 1,008 s for 4,320 s.
    let outage = "event=[{ at = '1h', action = 'link-down' }, { at = '2h', action = 'link-up' }]";
    let figures = json!({
        "rpo_max_s": 3600, "rpo_mean_s": 3600.0 * 6000.0 / 2.0 / 86_400.0, "rpo_p95_s": 1008, "outage_catch_up_s": 2400,
        "backlog_max_bytes": 1.44e12, "failure_lost_bytes": 1.44e12, "sent_bytes": 4e8 * 86_400.0, "bottleneck": "outage",
        "within_goal_share": 1.0 - 3000.0 / 86_400.0,
    });
    check(&[outage, "goal.rpo=30m"], figures);
    // Compression shrinks what is sent and the backlog, but not what is lost. 0.72 TB drains at 800 MB/s.
    let figures = json!({ "outage_catch_up_s": 900, "backlog_max_bytes": 0.72e12, "failure_lost_bytes": 1.44e12 });
    check(&[outage, "S.compression=2"], figures);
}

#[test]
fn a_stream_below_its_fair_share_leaves_the_rest_to_the_copy() {
    check(&COPY, json!({ "rpo_max_s": 1e12 / 6e8 }));
    assert_eq!(rpo_of_stream(&COPY), 0.0);
}

#[test]
fn a_priority_gets_only_what_higher_ones_leave() {
    for priority in ["S.priority=low", "P.priority=high"] {
        let changes = [&COPY[..], &[priority]].concat();
        check(&changes, json!({ "rpo_max_s": 1000 }));
        assert_eq!(rpo_of_stream(&changes), 1000.0);
    }
    // The copy's instances take 900 MB/s for 1,000 s. The stream gets a quarter of its rate.
    assert_eq!(
        rpo_of_stream(&[&COPY[..], &["T.size=900 GB", "P.instance_count=30", "S.priority=low"]].concat()),
        750.0
    );
}

#[test]
fn a_busy_primary_slows_copies_but_not_streams() {
    let changes = [&COPY[..], &["primary.copy_rate=100 MB/s", "S.rate=900 MB/s"]].concat();
    check(&changes, json!({ "rpo_max_s": 10_000, "keeps_up": true }));
    assert_eq!(rpo_of_stream(&changes), 0.0);
}

#[test]
fn log_that_is_unsent_at_the_end_is_followed_until_it_arrives() {
    // The last hour writes 3 GB/s. Its first third is sent by midnight, and its last byte two hours later.
    let burst = "S.rate=00:00 0 MB/s; 23:00 3 GB/s";
    check(&[burst], json!({ "rpo_max_s": 2400 }));
    assert_eq!(judged(&with_stream(&[burst, "goal.rpo=119m"])).0, Some(false));
    assert_eq!(judged(&with_stream(&[burst, "goal.rpo=121m"])).0, Some(true));
    assert_eq!(judged(&with_stream(&[burst, "goal.at_most.failure_rpo_s=119m"])).0, Some(false));
}

#[test]
fn a_stream_falls_behind_if_merging_copies_keep_half_the_link() {
    // The table is always being copied, so the stream gets 500 MB/s, though the table needs no set rate.
    let busy = ["T.writes.every=1m", "P.scan_meta_interval=1m", "goal.rpo=2d"];
    check(&busy, json!({ "keeps_up": true }));
    check(&[&busy[..], &["S.rate=510 MB/s"]].concat(), json!({ "keeps_up": false }));
    check(&[&busy[..], &["S.rate=510 MB/s", "S.priority=high"]].concat(), json!({ "keeps_up": true }));
    check(&[&busy[..], &["S.priority=low"]].concat(), json!({ "keeps_up": false }));
}

#[test]
fn a_higher_priority_meets_its_goal_while_a_lower_one_falls_behind() {
    let overload = ["P.enable_event=true", "T.writes.every=20m", "S.rpo=1s"];
    assert_eq!(judged(&with_stream(&overload)).0, Some(false));
    let (is_met, codes) = judged(&with_stream(&[&overload[..], &["S.priority=high"]].concat()));
    assert!(is_met == Some(true) && codes.contains(&"falls-behind".into()), "{codes:?}");
}

#[test]
fn a_run_that_ends_before_the_peak_proves_no_goal() {
    let (is_met, codes) =
        judged(&with_stream(&["S.rate=00:00 1 MB/s; 14:00 5 GB/s; 15:00 1 MB/s", "duration=6h", "goal.rpo=1m"]));
    assert_eq!((is_met, codes), (Some(false), vec!["stream-peak-left-out".into(), "worse-on-later-days".into()]));
}

#[test]
fn an_empty_standby_needs_the_database_first() {
    // The table and the database share the link until both have sent 1 TB. The log starts only then.
    let seeding = ["standby.starts_empty=true", "S.size=2 TB"];
    check(&seeding, json!({ "seeded_s": 3000, "rpo_max_s": 3000, "standby_live_bytes": 3e12 }));
    assert_eq!(judged(&with_stream(&[&seeding[..], &["S.rpo=1d"]].concat())).0, Some(false));
}

#[test]
fn only_maxcompute_gets_maxcomputes_findings() {
    let far = ["link.latency=30ms", "P.enable_event=true", "T.writes.every=2h", "T.changed=1 GB"];
    assert!(judged(&with_stream(&far)).1.contains(&"metadata-latency".into()));
    assert_eq!(judged(&with_stream(&[&far[..], &["P.copy=incremental"]].concat())).1, [""; 0]);
}

#[test]
fn bad_streams_and_needs_are_refused_with_their_cause() {
    for (changes, field, words) in [
        (&["S.rate=40 MB"][..], "stream.s.rate", "40 MB"),
        (&["S.rate=08:00 -1 MB/s"], "stream.s.rate", "-1 MB/s"),
        (&["S.rate=09:00 1 MB/s; 08:00 2 MB/s"], "stream.s.rate", "in order"),
        (&["S.rate="], "stream.s.rate", "needs a rate"),
        (&["S.imported_as=redo"], "stream.s.rate", "both"),
        (&["S.rate=", "S.imported_as=redo"], "stream.s.imported_as", "No imported rates"),
        (&["S.compression=0.5"], "stream.s.compression", "at least 1"),
        (&["S.priority=urgent"], "stream.s.priority", "urgent"),
        (&["S.name=p"], "stream.p.name", "also named"),
        (&["P.needs=ss"], "project.p.needs", "no project or stream “ss”"),
        (&["P.needs=s", "S.needs=p"], "project.p.needs", "p → s → p"),
        (&["S.needs=s", "P.needs=s"], "stream.s.needs", ": s → s."),
        (&["failure.0={ at = '1d 03:10' }"], "failure.0.at", "after the run"),
    ] {
        let problem = run(&with_stream(changes)).err().unwrap();
        assert_eq!(problem.field().as_deref(), Some(field), "{changes:?}");
        assert!(problem.to_string().contains(words), "{changes:?}: {problem}");
    }
}

#[test]
fn a_stream_that_only_misses_the_copies_by_luck_is_pointed_out() {
    let apart = [&COPY[..], &["S.rate=00:00 0 MB/s; 12:00 600 MB/s", "S.rpo=1s"]].concat();
    assert_eq!(judged(&with_stream(&apart)), (Some(true), vec!["stream-exposed".into()]));
    assert_eq!(judged(&with_stream(&[&apart[..], &["S.priority=high"]].concat())), (Some(true), vec![]));
}

#[test]
fn a_burst_across_midnight_is_judged_whole() {
    // Four hours at 1.5 GB/s take six to send. A run of one day holds only two of them at a time.
    let is_met = |goal| judged(&with_stream(&["S.rate=02:00 0 MB/s; 22:00 1.5 GB/s", goal])).0;
    assert_eq!([is_met("goal.rpo=119m"), is_met("goal.rpo=121m")], [Some(false), Some(true)]);
}

#[test]
fn a_project_keeps_up_only_with_what_the_streams_leave_it() {
    // Each minute's copy takes 30 s to start, and 40 s to send beside the stream.
    let minutely = ["P.enable_event=true", "T.size=24 GB", "T.writes.every=1m", "P.copy_overhead=30s"];
    check(&minutely, json!({ "keeps_up": false }));
    check(&[&minutely[..], &["S.rate=100 MB/s"]].concat(), json!({ "keeps_up": true }));
    // One instance copies 30 MB/s, but only for the half of the day that the stream leaves. The writes need 20 MB/s.
    let held = ["P.enable_event=true", "T.size=72 GB", "T.writes.every=1h", "P.instance_count=1", "S.priority=high"];
    check(&[&held[..], &["S.rate=00:00 1 GB/s; 12:00 0 MB/s"]].concat(), json!({ "keeps_up": false }));
    check(&[&held[..], &["S.rate=00:00 1 GB/s; 06:00 0 MB/s"]].concat(), json!({ "keeps_up": true }));
}
