//! A goal is met only when the run has shown it. A copy of the table takes 1000 s.

use serde_json::{Value, json};

use crate::support::{advice, applied, codes, plan};
use crate::{check, report, scenario};

const ON_CHANGE: &str = "P.enable_event=true";
/// 400 s before the end.
const LAST_MINUTE: &str = "T.writes.at=86000s";

fn goal_met(changes: &[&str]) -> Value {
    report(&scenario(changes))["goal_met"].clone()
}

#[test]
fn a_pending_write_is_followed_past_the_end_but_the_figures_are_not() {
    for goal in ["goal.rpo", "P.rpo", "goal.at_most.rpo_max_s"] {
        let met = [999, 1000].map(|seconds| goal_met(&[ON_CHANGE, LAST_MINUTE, &format!("{goal}={seconds}")]));
        assert_eq!(met, [false, true], "{goal}");
    }
    let figures = json!({ "rpo_max_s": 400, "sent_bytes": 400e9, "copies": 0, "backlog_end_bytes": 1e12 });
    check(&[ON_CHANGE, LAST_MINUTE, "goal.rpo=1000"], figures);
}

#[test]
fn scans_events_and_other_writes_go_on_after_the_end() {
    let other = "project.1={ name = 'q', rpo = 'none', enable_event = true, table = [{ name = 'u', size = '9 TB', writes.at = ['24h'] }] }";
    let outage = "event=[{ at = '86100s', action = 'link-down' }, { at = '25h', action = 'link-up' }]";
    let cases: [(&[&str], u32); 4] = [
        // The scan at 25:00 comes 4000 s after the write.
        (&["P.scan_meta_interval=5h"], 5000),
        // The last 600 s of the copy get half of the link.
        (&[ON_CHANGE, other], 1600),
        (&[ON_CHANGE, outage], 4900),
        (&[ON_CHANGE, "primary.copy_rate=1 GB/s", "primary.busy=00:00 50%; 01:00 0%"], 1600),
    ];
    for (changes, wait) in cases {
        let met =
            [wait - 1, wait].map(|goal| goal_met(&[changes, &[LAST_MINUTE, &format!("goal.rpo={goal}")]].concat()));
        assert_eq!(met, [false, true], "{changes:?}");
    }
}

#[test]
fn a_write_after_the_end_is_not_judged() {
    let late = "project.p.table.1={ name = 'u', size = '90 TB', writes.at = ['24h'] }";
    assert_eq!(goal_met(&[ON_CHANGE, LAST_MINUTE, late, "goal.rpo=1000"]), true);
}

#[test]
fn the_plan_sizes_the_link_for_a_pending_write() {
    let summary = &plan(&scenario(&[ON_CHANGE, LAST_MINUTE, "goal.rpo=2000"]))["summary"];
    for (name, seconds) in [("min_bandwidth_bps", 2000.0), ("min_bandwidth_p90_bps", 2000.0 + 8640.0)] {
        assert!((1.0..1.003).contains(&(summary[name].as_f64().unwrap() / (8e12 / seconds))), "{summary}");
    }
}

#[test]
fn guessed_settings_or_no_writes_prove_nothing() {
    let idle = "project.1={ name = 'q', rpo = '1h', table = [{ name = 'u', size = '1 GB' }] }";
    let cases: [(&[&str], &str); 5] = [
        (&["goal.rpo=8h"], "no-writes"),
        (&["goal.rpo=8h", "project="], "no-writes"),
        (&["goal.at_most.sent_bytes=1 TB"], "no-writes"),
        (&["T.writes.at=0", idle], "no-writes"),
        (&["T.writes.at=0", "goal.rpo=8h", "P.confirmed=false"], "protection-unconfirmed"),
    ];
    for (changes, code) in cases {
        let report = report(&scenario(changes));
        assert_eq!((&report["goal_met"], codes(&report)), (&json!(false), vec![code]), "{changes:?}");
    }
    let guessed = plan(&scenario(&[ON_CHANGE, "T.writes.at=0", "goal.rpo=2000", "P.confirmed=false"]));
    assert!((4e9..4.01e9).contains(&guessed["summary"]["min_bandwidth_bps"].as_f64().unwrap()));
    assert!(advice(&guessed, "link")["message"].as_str().unwrap().contains("the goal is not proven"));
}

#[test]
fn no_rpo_goal_holds_for_what_the_standby_lacks() {
    let unprotected = "project.1={ name = 'q', replicated = false }";
    for goal in ["goal.rpo=8h", "goal.at_most.rpo_max_s=8h", "goal.at_most.rpo_mean_s=8h"] {
        assert_eq!(goal_met(&["standby.starts_empty=true", goal]), false, "{goal}");
        assert_eq!(goal_met(&["T.writes.at=0", unprotected, goal]), false, "{goal}");
        assert_eq!(goal_met(&["T.writes.at=0", unprotected, "project.q.rpo=none", goal]), true, "{goal}");
    }
    check(&["standby.starts_empty=true", "goal.rpo=8h"], json!({ "within_goal_share": 1.0 - 1000.0 / 86400.0 }));
    assert_eq!(goal_met(&["standby.starts_empty=true", "goal.at_most.seeded_s=1000"]), true);
}

#[test]
fn a_full_standby_stops_copies_until_a_reclaim_makes_room() {
    // The first copy replaces the version from time 0. The second fills 2 TB at 4600 s, so the third waits from 7200 s.
    let full = [ON_CHANGE, "T.writes.at=0, 1h, 2h", "standby.capacity=2 TB"];
    let stuck = json!({ "copies": 2, "rpo_max_s": 79200, "standby_peak_bytes": 2e12, "keeps_up": false });
    check(&full, stuck);
    assert_eq!(goal_met(&[&full[..], &["goal.at_most.sent_bytes=2 TB"]].concat()), false);
    let waited =
        json!({ "copies": 3, "rpo_max_s": 4600 + 7200 + 1000 - 7200, "bottleneck": "full-standby", "keeps_up": true });
    check(&[&full[..], &["standby.reclaim_after=2h"]].concat(), waited);
    check(&[ON_CHANGE, full[1], "standby.capacity=1 TB", "standby.reclaim_after=0"], json!({ "rpo_max_s": 1000 }));
    check(
        &["standby.starts_empty=true", "T.partitions=10", "standby.capacity=350 GB"],
        json!({ "copies": 3, "seeded_s": null }),
    );
}

#[test]
fn replaced_copies_must_fit_until_their_reclaim() {
    // 1 TB is replaced every 6 h and kept for 3 d, so 12 TB await reclaim.
    for policy in
        [[ON_CHANGE, "T.writes.every=6h"], ["P.scan_meta_interval=6h", "T.writes={ every = '1h', from = '1h' }"]]
    {
        let with =
            |changes: &[&str]| report(&scenario(&[&policy[..], &["standby.reclaim_after=3d"], changes].concat()));
        for (capacity, fits) in [("standby.capacity=12.5 TB", false), ("standby.capacity=14 TB", true)] {
            assert_eq!(with(&[capacity, "duration=10d"])["summary"]["keeps_up"], fits, "{policy:?}");
            assert_eq!(codes(&with(&[capacity])).contains(&"standby-filling"), !fits, "{policy:?}");
        }
    }
    // Never reclaimed: the day leaves 4 TB, and each day adds 4 TB.
    let never = report(&scenario(&[ON_CHANGE, "T.writes.every=6h", "standby.capacity=24 TB"]));
    assert!(
        never["verdict"].as_str().unwrap().contains("will be full 5 d after this run ends"),
        "{}",
        never["verdict"]
    );
}

#[test]
fn a_growing_table_must_keep_up_at_the_size_that_it_reaches() {
    // It ends at 1 + 180 × 0.1 GB, which every 480 s is 316.7 Mbit/s.
    for (link, keeps_up) in [("link.bandwidth=316 Mbps", false), ("link.bandwidth=317 Mbps", true)] {
        check(
            &[ON_CHANGE, "T.size=1 GB", "T.growth=100 MB", "T.writes.every=8m", link],
            json!({ "keeps_up": keeps_up }),
        );
    }
}

#[test]
fn a_write_that_cannot_be_followed_to_its_goal_proves_nothing() {
    // The other project takes half of the link, so the copy takes 20 h. Without it, the copy would take 10 h.
    let other = "project.1={ name = 'q', rpo = 'none', enable_event = true, table = [{ name = 'u', size = '500 kB', writes.every = '100ms' }] }";
    let short =
        [ON_CHANGE, "T.size=360 GB", "T.writes.at=0", other, "link.bandwidth=80 Mbps", "goal.rpo=15h", "duration=1h"];
    let report = report(&scenario(&short));
    assert!(report["goal_met"] == false && codes(&report).contains(&"run-too-short"), "{}", report["verdict"]);
}

/// Each copy starts for 10 s, and is sent in 1 s.
const SLOW_START: [&str; 3] = [ON_CHANGE, "assumptions.round_trips=5000", "T.size=1 GB"];

#[test]
fn keeping_up_counts_the_start_up_of_each_copy() {
    for (every, at_once, keeps_up) in [("11s", 1, true), ("10.9s", 1, false), ("6s", 2, true), ("5.4s", 2, false)] {
        let changes = [format!("T.writes.every={every}"), format!("P.copies_at_once={at_once}")];
        check(&[&SLOW_START[..], &[&changes[0], &changes[1]]].concat(), json!({ "keeps_up": keeps_up }));
    }
    // Two projects that each need 45% of the link start together, so a round takes 10 + 2 × 9 s, and not 20 s.
    let twin =
        "project.1={ name = 'q', enable_event = true, table = [{ name = 'u', size = '9 GB', writes.every = '20s' }] }";
    let shared = [&SLOW_START[..], &["T.size=9 GB", "T.writes.every=20s", twin]].concat();
    check(&shared, json!({ "keeps_up": false, "bottleneck": "start-up" }));
}

#[test]
fn a_queue_that_drains_after_an_outage_keeps_up() {
    // A copy takes 11 to 12 s of each 16 s, so the 450 that the outage leaves take over 5 h to drain.
    let other = "project.1={ name = 'q', enable_event = true, table = [{ name = 'u', size = '300 GB', writes.every = '10m' }] }";
    let outage = "event=[{ at = '2h', action = 'link-down' }, { at = '4h', action = 'link-up' }]";
    check(
        &[&SLOW_START[..], &["T.writes.every=16s", "duration=7h", other, outage]].concat(),
        json!({ "keeps_up": true }),
    );
}

#[test]
fn catching_up_counts_the_start_up_of_each_copy() {
    let backfill = ["T.size=100 GB", "T.partitions=100", "T.backfill=[{ at = 0, partitions = 100 }]"];
    for (at_once, seconds) in [("P.copies_at_once=1", 100 * 10 + 100), ("P.copies_at_once=4", 25 * 10 + 100)] {
        let expected = json!({ "catch_up_s": seconds, "rpo_max_s": seconds, "bottleneck": "start-up" });
        check(&[&SLOW_START[..], &backfill, &[at_once]].concat(), expected);
    }
}

#[test]
fn no_bandwidth_makes_up_for_start_up_time() {
    let document = scenario(&[&SLOW_START[..], &["T.writes.every=9s", "goal.rpo=12h"]].concat());
    assert!(plan(&document)["summary"]["min_bandwidth_bps"].is_null());
    assert_eq!(report(&applied(&document, &report(&document)["findings"][0]))["goal_met"], true);
}
