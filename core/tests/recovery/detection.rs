//! Alarms, the recoveries that wait for them, and what the evidence shows.

use serde_json::json;

use crate::{check, codes, fault, report, scenario};

#[test]
fn an_alarm_comes_when_its_window_has_filled_and_recovery_starts_from_there() {
    // Each second after 20 s adds a tenth to the mean over 10 s, which passes 25% at 23 s.
    let detector =
        "detector.0={ name = 'd', target = 'api', signal = 'error-rate', threshold = '25%', window = '10s' }";
    let watched = [&fault("api", "crash"), "fault.0.until=", detector];
    check(&scenario(&watched), json!({ "detect_s": 3.0, "recovered": false, "recover_s": null }));
    let restart = "detector.d.then.0={ action = 'restart', after = '4s', takes = '2s' }";
    check(&scenario(&[&watched[..], &[restart]].concat()), json!({ "detect_s": 3.0, "recover_s": 9.0, "failed": 90 }));

    let unwatched = report(&scenario(&[&fault("api", "crash")]));
    assert!(unwatched["summary"]["detect_s"].is_null() && codes(&unwatched).contains(&"undetected-fault"));
}

#[test]
fn a_breaker_that_opens_is_an_alarm() {
    // 200 successes are in the window, and 23 failures of 223 are a tenth.
    check(&scenario(&[&fault("api", "refuse"), "C.breaker.preset=polly"]), json!({ "detect_s": 2.2 }));
}

#[test]
fn a_trigger_with_no_window_raises_false_alarms_and_they_have_a_cost() {
    let healthy = [
        "duration=30s",
        "client.users.arrivals=poisson",
        "client.users.rate=800/s",
        "A.work={ exponential = '10ms' }",
        "detector.0={ name = 'd', target = 'api', signal = 'queue-delay', threshold = '10ms', window = '10ms' }",
    ];
    let with = |change| report(&scenario(&[&healthy[..], &[change]].concat()));
    assert!(codes(&with("seed=1")).contains(&"false-alarm"));
    assert_eq!(with("detector.d.window=5s")["summary"]["false_alarms"], 0);
    let restarted = with("detector.d.then.0={ action = 'restart', takes = '1s' }");
    assert!(codes(&restarted).contains(&"false-alarm") && restarted["summary"]["failed"].as_u64() > Some(700));
}

#[test]
fn a_surge_is_told_from_a_bad_release_by_signals_alone() {
    let busy = [
        "duration=40s",
        "client.users.arrivals=poisson",
        "client.users.rate=150/s",
        "A.work={ exponential = '40ms' }",
        "C.timeout=1s",
    ];
    let causes = [
        // The same two changes, once as what they are and once in a form that tells nothing of it.
        ("fault.0={ target = 'users', kind = 'surge', factor = 2.5, from = 20 }", "surge"),
        ("event.0={ at = 20, action = 'set-rate', target = 'users', rate = '375/s' }", "surge"),
        ("fault.0={ target = 'api', kind = 'bad-release', probability = 0, factor = 2.5, from = 20 }", "work-grew"),
        ("fault.0={ target = 'api', kind = 'slow', factor = 2.5, from = 20 }", "work-grew"),
        ("fault.0={ target = 'api', kind = 'stall', from = 20 }", "stall"),
        ("fault.0={ target = 'api', kind = 'lost-ack', probability = 0.1, from = 20 }", "no-answer"),
        ("event.0={ at = 20, action = 'scale', target = 'api', workers = 3 }", "capacity"),
        ("fault.0={ target = 'api', kind = 'slow', factor = 1, from = 20 }", "none"),
    ];
    for seed in ["seed=1", "seed=2", "seed=3"] {
        for (change, cause) in causes {
            let report = report(&scenario(&[&busy[..], &[change, seed]].concat()));
            assert_eq!(report["summary"]["diagnosis"], cause, "{change}, {seed}");
            let names_a_release = report["diagnostics"]["message"].as_str().unwrap().contains("release");
            assert_eq!(names_a_release, change.contains("release"));
        }
    }
}

#[test]
fn errors_are_counted_where_they_began() {
    let report = report(&scenario(&["A.call.0={ to = 'sql' }", &fault("sql", "error")]));
    assert_eq!(
        report["diagnostics"]["errors"],
        json!([{ "component": "sql", "error": "error", "transient": true, "count": 100 }])
    );
}

#[test]
fn a_ban_stops_the_one_user() {
    let abuser = "client.1={ name = 'abuser', rate = '100/s', arrivals = 'even', users = 1, from = 20, call = [{ to = 'api' }] }";
    let detector = "detector.0={ name = 'd', target = 'api', signal = 'user-rate', threshold = 50, window = 1, then = [{ action = 'ban' }] }";
    check(&scenario(&[abuser, detector]), json!({ "succeeded": 1000 + 100, "failed": 7900 }));
}

#[test]
fn an_alarm_for_one_fault_does_not_detect_another() {
    let changes = [
        "A.call=[{ to = 'orders' }, { to = 'sql' }]",
        "fault=[{ target = 'billing', kind = 'crash', from = 20 }, { target = 'sql', kind = 'error', from = 20 }]",
        "detector.0={ name = 'd', target = 'billing', signal = 'down' }",
    ];
    let verdict = report(&scenario(&changes))["verdict"].to_string();
    assert!(verdict.contains("No alarm is raised for: sql (returns errors)."), "{verdict}");
}

#[test]
fn a_frozen_queue_is_told_from_a_frozen_consumer() {
    for name in ["orders", "billing"] {
        let report = report(&scenario(&["C.to=orders", "client.users.rate=50/s", &fault(name, "stall")]));
        let message = report["diagnostics"]["message"].as_str().unwrap();
        assert!(message.starts_with(&format!("{name} stops finishing work")), "{message}");
    }
}
