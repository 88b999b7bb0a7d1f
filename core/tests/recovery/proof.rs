//! What a run cannot show, it does not claim.

use drillboard_core::report::Status;
use drillboard_core::run;
use serde_json::{Value, json};

use crate::support::{advice, applied, plan};
use crate::{check, check_within, codes, fault, report, scenario};

/// Gives the report.
#[track_caller]
fn check_not_proven(changes: &[&str], code: &str) -> Value {
    assert_eq!(run(&scenario(changes)).unwrap().overview().status, Status::NotProven, "{changes:?}");
    let report = report(&scenario(changes));
    assert!(report["goal_met"] == false && codes(&report).contains(&code), "{changes:?}: {:?}", codes(&report));
    report
}

#[test]
fn with_no_requests_nothing_is_proven_or_planned() {
    for idle in ["client.users.rate=0/s", "client.users.call=", "client="] {
        for goal in ["goal.at_most.failed=0", "goal.at_least.success_rate=99%"] {
            let report = check_not_proven(&[idle, goal], "no-requests");
            assert!(report["verdict"].as_str().unwrap().starts_with("No request reaches the system"));
        }
        let plan = plan(&scenario(&[idle]));
        assert!(plan["summary"]["settings_to_change"].is_null());
        assert!(advice(&plan, "change")["message"].as_str().unwrap().starts_with("No request reaches the system"));
    }
}

#[test]
fn with_no_healthy_period_no_cause_is_named() {
    // Ten workers do 5 of the 10 requests a second, from the start.
    for slow in ["fault.0={ target = 'api', kind = 'bad-release', probability = 0, factor = 200 }", "A.work.fixed=2s"] {
        for timeout in ["C.timeout=3s", "C.timeout=5s"] {
            let report = check_not_proven(&[slow, timeout, "goal.at_most.false_alarms=0"], "no-healthy-period");
            assert_eq!(report["summary"]["diagnosis"], "no-baseline", "{slow}, {timeout}");
            assert!(report["verdict"].as_str().unwrap().contains("no healthy period to compare with"));
        }
    }
}

#[test]
fn a_time_to_recover_needs_something_to_recover_from() {
    let goal = "goal.at_most.recover_s=15s";
    check_not_proven(&[goal], "no-fault");
    check_not_proven(&[goal, &fault("api", "crash"), "client.users.until=10s"], "no-fault");
    assert_eq!(report(&scenario(&[goal, &fault("api", "crash")]))["goal_met"], true);
}

#[test]
fn requests_that_hang_prove_no_success_rate() {
    check_not_proven(&[&fault("api", "lost-ack"), "goal.at_least.success_rate=99%"], "requests-hang");
}

#[test]
fn an_outage_that_is_not_over_proves_no_downtime() {
    let changes = ["fault.0={ target = 'api', kind = 'crash', from = 95 }", "goal.at_most.downtime_s=10s"];
    check_not_proven(&changes, "outage-unfinished");
}

#[test]
fn a_run_that_ends_before_its_locks_does_not_rule_out_duplicates() {
    // The 100 messages from 20 s to 30 s take effect, and stay locked until 110 s at least.
    let locked =
        ["C.to=orders", &fault("billing", "lost-ack"), "queue.orders.lock=90s", "goal.at_most.messages_duplicated=0"];
    let early = check_not_proven(&locked, "locks-outlast-run");
    assert!(early["summary"]["recovered"] == true && !early["verdict"].to_string().contains("Nothing is lost"));
    let with = |change| report(&scenario(&[&locked[..], &[change]].concat()));
    assert_eq!(with("duration=121s")["summary"]["messages_duplicated"], 100);
    assert_eq!(with("consumer.billing.deduplicate=true")["goal_met"], true);
    // Messages that are merely being worked on are no doubt.
    assert_eq!(report(&scenario(&[locked[0], locked[3], "consumer.billing.work.fixed=150ms"]))["goal_met"], true);
}

#[test]
fn what_a_lock_leads_to_after_the_end_is_followed_through() {
    let sent = ["C.to=orders", "queue.orders.lock=60s", "consumer.billing.workers=1"];
    let once = "goal.at_most.messages_duplicated=0";
    // The third of three prefetched messages is done at 75 s.
    let prefetched =
        ["client.users.until=300ms", "consumer.billing.prefetch=2", "consumer.billing.work.fixed=25s", once];
    // The work ends at 55 s, and the call after it at 65 s.
    let calling = [
        "client.users.until=1ms",
        "consumer.billing.work.fixed=55s",
        "consumer.billing.call.0={ to = 'api' }",
        "A.work.fixed=10s",
    ];
    for duration in ["duration=10s", "duration=40s", "duration=58s"] {
        check_not_proven(&[&sent[..], &prefetched, &[duration]].concat(), "locks-outlast-run");
        check_not_proven(&[&sent[..], &calling, &[duration, once]].concat(), "locks-outlast-run");
        let in_time = [&sent[..], &calling, &[duration, once, "A.work.fixed=4s"]].concat();
        assert_eq!(report(&scenario(&in_time))["goal_met"], true);
    }
    // Remembering ids stops neither the second delivery nor the dead letter.
    let remembered = [&sent[..], &calling, &["duration=58s", "consumer.billing.deduplicate=true"]].concat();
    check_not_proven(&[&remembered[..], &["goal.at_most.redeliveries=0"]].concat(), "locks-outlast-run");
    let dead = ["queue.orders.max_deliveries=1", "goal.at_most.messages_dead_lettered=0"];
    check_not_proven(&[&remembered[..], &dead].concat(), "work-outlasts-run");
}

#[test]
fn writes_that_wait_in_a_frozen_database_prove_nothing() {
    // The 50 requests from 90 s to 95 s each leave three attempts in the line.
    let frozen = [
        "C.to=sql",
        "C.op=write",
        "C.timeout=1s",
        "C.retry.attempts=3",
        "client.users.until=95s",
        "fault.0={ target = 'sql', kind = 'stall', from = 90 }",
        "goal.at_most.writes_duplicated=0",
    ];
    check_not_proven(&frozen, "work-outlasts-run");
    let thawed = check_not_proven(&[&frozen[..], &["fault.0.until=120s"]].concat(), "work-outlasts-run");
    assert!(thawed["verdict"].as_str().unwrap().contains("100 writes duplicated"), "{thawed}");
}

#[test]
fn messages_that_will_expire_prove_no_goal_on_expiry() {
    // One worker takes a message every 300 ms, so message n of 500 waits n × 200 ms: the last 99 wait over 80 s.
    let batch = [
        "C.to=orders",
        "client.users.until=50s",
        "consumer.billing.workers=1",
        "consumer.billing.work.fixed=300ms",
        "goal.at_most.messages_expired=0",
    ];
    let expiring = [&batch[..], &["queue.orders.ttl=80s"]].concat();
    let early = check_not_proven(&expiring, "work-outlasts-run");
    let finding = early["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == "work-outlasts-run");
    // From then on, two of every three expire.
    check_within(&applied(&scenario(&expiring), finding.unwrap()), 0.02, json!({ "messages_expired": 66 }));
    assert_eq!(report(&scenario(&[&batch[..], &["queue.orders.ttl=101s"]].concat()))["goal_met"], true);
}

#[test]
fn requests_that_fail_after_the_end_prove_no_goal_on_failures() {
    let late = ["fault.0={ target = 'api', kind = 'lost-ack', from = 99.5 }", "C.timeout=5s", "goal.at_most.failed=0"];
    check_not_proven(&late, "work-outlasts-run");
}

#[test]
fn a_fault_that_no_request_meets_proves_nothing_about_service() {
    let crash = fault("api", "crash");
    let stops: [&[&str]; 4] = [
        &["client.users.until=20s"],
        &["event.0={ at = 10, action = 'set-rate', target = 'users', rate = '0/s' }"],
        &["client.users.until=10s", "client.1={ name = 'others', rate = '1/s', call = [{ to = 'sql' }] }"],
        &["client.users.until=10s", "fault.1={ target = 'api', kind = 'slow', from = 2, until = 4 }"],
    ];
    for stop in stops {
        for goal in ["at_most.recover_s=5s", "at_most.downtime_s=5s", "equals.recovered=true", "at_most.failed=0"] {
            check_not_proven(&[&[&crash, &format!("goal.{goal}")[..]], stop].concat(), "no-fault");
        }
    }
    check(&scenario(&[&crash, "fault.0.until=", stops[0][0]]), json!({ "recovered": null }));
}

#[test]
fn a_lost_host_takes_the_writes_that_the_replica_lacks() {
    // Ten writes a second, and 3 s of lag.
    let writing = ["C.to=sql", "C.op=write", "database.sql.replica_lag=3s", "goal.at_most.writes_lost=0"];
    let failover = "event.0={ at = 25, action = 'failover', target = 'sql', mode = 'forced' }";
    for (kind, event, lost) in [("crash", "event=", 0), ("host-loss", "event=", 30), ("host-loss", failover, 30)] {
        let report = report(&scenario(&[&writing[..], &[&fault("sql", kind), event]].concat()));
        assert_eq!((&report["summary"]["writes_lost"], &report["goal_met"]), (&json!(lost), &json!(lost == 0)));
        assert_eq!(codes(&report).contains(&"writes-lost"), lost > 0);
    }
}

#[test]
fn a_limit_on_detection_applies_to_every_fault() {
    let watch = "detector.0={ name = 'd', target = 'api', signal = 'down', threshold = 0 }";
    let met = |second: &str| {
        let second = format!("fault.1={{ target = 'api', kind = '{second}', from = 60, until = 70 }}");
        report(&scenario(&[watch, &fault("api", "crash"), &second, "goal.at_most.detect_s=15s"]))["goal_met"].clone()
    };
    assert_eq!([met("crash"), met("error")], [true, false]);
}

#[test]
fn the_latency_of_the_survivors_proves_nothing_alone() {
    // A tenth of the requests fail, and the others take 10 ms.
    let changes = [&fault("api", "crash"), "goal.at_most.latency_p99_s=50ms"];
    check_not_proven(&changes, "latency-omits-failures");
    assert_eq!(report(&scenario(&[&changes[..], &["goal.at_least.success_rate=85%"]].concat()))["goal_met"], true);
}
