//! Whether the rest of a system carries its load after a loss, as the worksheet and its mitigations judge it.

use drillboard_core::Document;
use serde_json::{Value, json};

use crate::worksheet::{doubt, mitigated, single_points, small, with_changes};
use crate::{changed, check, scenario};

/// Two instances with one worker each, for 10 requests per second.
fn pair(changes: &[&str]) -> Document {
    small(&[&["detector=", "A.instances=2", "A.workers=1", "C.retry.attempts=2"], changes].concat())
}

/// The mitigation for the loss of one process or zone.
fn mitigation<'a>(sheet: &'a Value, component: &str) -> &'a Value {
    let (failure, one_instance) = (if component == "east" { "host-loss" } else { "crash" }, component == "api");
    let is_it = |row: &&Value| {
        row["component"] == component && row["failure"] == failure && row["one_instance"] == one_instance
    };
    let rank = &sheet["rows"].as_array().unwrap().iter().find(is_it).unwrap()["rank"];
    sheet["mitigations"].as_array().unwrap().iter().find(|it| it["rank"] == *rank).unwrap()
}

#[test]
fn a_loss_is_a_single_point_if_the_rest_falls_behind_too_slowly_to_fail_within_the_fault() {
    // Each instance serves 9.1, 9.99 or 11.1 requests per second. After 25 s, the wait is still under 2.5 s.
    for stop in ["seed=0", "client.users.until=90s"] {
        let with = |work: &str| single_points(&pair(&[stop, &format!("A.work.fixed={work}")]));
        assert_eq!(["110ms", "101ms", "90ms"].map(with), [json!(["api"]), json!(["api"]), json!([])], "{stop}");
    }
    // Nothing else reads the queue.
    let sending = scenario(&["service=", "cache=", "database=", "C.to=orders"]);
    assert!(single_points(&sending).as_array().unwrap().contains(&json!("billing")));
    // After a crash at 15 s, another consumer takes over 45 s later, just as the run ends.
    let group = changed(sending, &["duration=60s", "queue.orders.broker=kafka", "consumer.billing.instances=3"]);
    assert_eq!(single_points(&group), json!(["orders"]));
}

#[test]
fn with_random_arrivals_no_seed_clears_a_slight_overload_or_doubts_a_fair_margin() {
    for seed in 0..6 {
        let seed = format!("seed={seed}");
        let is_clear = |work: &str| {
            let document = pair(&[&seed, "client.users.arrivals=poisson", work]);
            single_points(&document) == json!([]) && doubt(&document).is_empty()
        };
        // One instance alone is loaded to 102% or to 80%.
        assert_eq!(["A.work.fixed=102ms", "A.work.fixed=80ms"].map(is_clear), [false, true], "{seed}");
    }
}

#[test]
fn the_rest_must_carry_a_peak_that_comes_after_the_short_fault() {
    // One instance serves 20 requests per second, and the two together 40.
    let with_peak = |rate: &str| {
        let rise = format!("event.0={{ at = 60, action = 'set-rate', target = 'users', rate = '{rate}' }}");
        let fall = "event.1={ at = 85, action = 'set-rate', target = 'users', rate = '10/s' }";
        single_points(&pair(&["A.work.fixed=50ms", "C.timeout=1s", &rise, fall]))
    };
    assert_eq!(["30/s", "18/s"].map(with_peak), [json!(["api"]), json!([])]);
}

#[test]
fn a_mitigation_is_tested_under_a_lasting_fault() {
    let document = pair(&["A.work.fixed=110ms"]);
    let sheet = mitigated(&document);
    let found = mitigation(&sheet, "api");
    let message = found["message"].as_str().unwrap();
    assert!(message.starts_with("Run 4 instances") && message.contains("even if the fault lasts"), "{message}");
    let crash = "fault.0={ target = 'api', kind = 'crash', instance = 0, from = 25 }";
    let lasting = |document| changed(document, &[crash, "duration=1000s"]);
    check(&lasting(with_changes(&document, &found["changes"])), json!({ "failed": 0, "recovered": true }));
    check(&lasting(document), json!({ "recovered": false }));

    let sheet = mitigated(&scenario(&["service=", "cache=", "database=", "C.to=orders"]));
    let message = mitigation(&sheet, "billing")["message"].as_str().unwrap();
    assert!(message.starts_with("Run 2 instances") && message.contains("even if the fault lasts"), "{message}");
}

#[test]
fn a_second_zone_gets_enough_instances_to_carry_the_load_alone() {
    // Moving one of the two instances would leave 9.1 requests per second for a load of 10.
    let sheet = mitigated(&pair(&["A.work.fixed=110ms", "zone.0={ name = 'east' }", "A.zones=['east']"]));
    let message = mitigation(&sheet, "east")["message"].as_str().unwrap();
    assert!(message.contains("double the instances") && !message.contains("cannot carry"), "{message}");
}
