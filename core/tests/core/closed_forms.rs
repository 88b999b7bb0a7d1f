//! The model against queueing theory and vendors' worked examples.

use serde_json::json;

use crate::{check, report, scenario};

/// Writes a second, and the seconds that a copy takes.
const RATE: f64 = 1.0 / 2000.0;
const COPY: f64 = 1000.0;
const DAYS: f64 = 3000.0;

/// The mean RPO and the number of copies, over about 130,000 writes.
fn poisson(policy: &str) -> (f64, f64) {
    let summary =
        &report(&scenario(&[&format!("duration={DAYS}d"), &format!("T.writes.rate={RATE}/s"), policy]))["summary"];
    (summary["rpo_mean_s"].as_f64().unwrap(), summary["copies"].as_f64().unwrap())
}

#[track_caller]
fn assert_within(got: f64, want: f64, share: f64) {
    assert!((got / want - 1.0).abs() < share, "{got} is not within {share} of {want}");
}

#[test]
fn poisson_writes_copied_on_every_change() {
    assert_within(poisson("P.enable_event=true").0, RATE * COPY * COPY / (2.0 * (1.0 - RATE * COPY)), 0.03);
}

#[test]
fn poisson_writes_under_scans() {
    for interval in [1000.0, 3000.0, 21_600.0] {
        let (mean, copies) = poisson(&format!("P.scan_meta_interval={interval}"));
        let copying_share = 1.0 - libm::exp(-RATE * interval);
        assert_within(
            mean,
            interval / 2.0 + COPY - 1.0 / RATE + libm::exp(-RATE * COPY) * copying_share / (RATE * RATE * interval),
            0.015,
        );
        assert_within(copies, copying_share * DAYS * 86_400.0 / interval, 0.01);
    }
}

#[test]
fn back_to_back_ten_minute_copies_peak_at_twenty() {
    check(
        &["T.size=600 GB", "T.writes.every=1s", "P.scan_meta_interval=10m", "duration=3h"],
        json!({ "rpo_max_s": 1200, "copies": 17 }),
    );
}

#[test]
fn sixteen_gibibytes_at_ten_megabits_take_13744_seconds() {
    let changes = ["T.size=16 GiB", "T.writes.at=0", "P.enable_event=true", "link.bandwidth=10 Mbit/s"];
    check(&changes, json!({ "rpo_max_s": 13_743.895, "bottleneck": "huge-unit" }));
}

#[test]
fn one_ramp_has_the_mean_percentile_and_share_of_a_triangle() {
    // RPO climbs from 0 to 1000 s in a run of 10,000 s. The worst 5% are its last 500 s.
    let changes = ["T.writes.at=0", "P.enable_event=true", "duration=10000", "goal.rpo=800"];
    check(
        &changes,
        json!({ "rpo_mean_s": 50, "rpo_p95_s": 500, "within_goal_share": 0.98, "in_sync_mean_share": 0.9, "in_sync_min_share": 0 }),
    );
}

#[test]
fn a_seed_fixes_a_tables_writes_whatever_else_changes() {
    let writes = |changes: &[&str]| {
        report(&scenario(&[&["T.writes.rate=500/h"], changes].concat()))["projects"][0]["tables"][0]["summary"]["writes"].clone()
    };
    assert_eq!(
        writes(&[]),
        writes(&["P.enable_event=true", "P.table.1={ name = 'u', size = 1, writes.rate = '1/min' }"])
    );
    assert_ne!(writes(&[]), writes(&["seed=2"]));
}
