//! Which queues and lines have healed, and which have not.

use serde_json::{Value, json};

use crate::{check, check_within, codes, fault, report, scenario};

fn has_healed(changes: &[&str]) -> bool {
    report(&scenario(changes))["summary"]["recovered"] == true
}

/// Of the seeds from 0 to 19, those under which it heals.
fn seeds_that_heal(changes: &[&str]) -> usize {
    let random = ["client.users.arrivals=poisson"];
    (0..20).filter(|seed| has_healed(&[changes, &random, &[&format!("seed={seed}")]].concat())).count()
}

fn verdict(report: &Value) -> &str {
    report["verdict"].as_str().unwrap()
}

#[test]
fn callers_who_wait_for_a_pool_are_a_line() {
    // One connection serves 1 / 90 ms = 11.1 calls a second.
    let pooled = ["A.workers=1000", "A.call.0={ to = 'sql', pool.size = 1 }", "database.sql.work.fixed=90ms"];
    let direct = ["C.to=sql", "C.pool.size=1", pooled[2]];
    for pool in [pooled, direct] {
        let over = report(&scenario(&[&pool[..], &["client.users.rate=12/s"]].concat()));
        assert!(over["summary"]["recovered"] == false && codes(&over).contains(&"backlog-grows"), "{pool:?}");
        assert!(has_healed(&[&pool[..], &["client.users.rate=11/s"]].concat()), "{pool:?}");
    }
}

#[test]
fn load_over_capacity_has_not_healed_and_load_under_it_has() {
    // One worker does 10 a second, so 200 s at 12 a second leave 400 waiting, give or take 66.
    for work in ["{ fixed = '100ms' }", "{ exponential = '100ms' }"] {
        let (served, consumed) = (format!("A.work={work}"), format!("consumer.billing.work={work}"));
        for system in [["A.workers=1", &served, "C.to=api"], ["consumer.billing.workers=1", &consumed, "C.to=orders"]] {
            let heals = |rate| seeds_that_heal(&[&system[..], &["duration=200s", rate]].concat());
            let rates = ["client.users.rate=8/s", "client.users.rate=11/s", "client.users.rate=12/s"];
            assert_eq!(rates.map(heals), [20, 0, 0], "{system:?}");
        }
    }
}

#[test]
fn a_queue_with_little_traffic_can_fall_behind_too() {
    let slow = ["C.to=orders", "consumer.billing.workers=1", "consumer.billing.work.fixed=1s"];
    let heals = |rate| seeds_that_heal(&[&slow[..], &[rate]].concat());
    assert_eq!(["client.users.rate=0.5/s", "client.users.rate=1.5/s"].map(heals), [20, 0]);
}

#[test]
fn a_line_that_a_closed_loop_bounds_does_not_grow() {
    let busy = ["A.workers=1", "A.work={ exponential = '100ms' }"];
    let closed = ["client.users.rate=", "client.users.concurrency=30", "client.users.think=1s"];
    assert_eq!(seeds_that_heal(&[&busy[..], &closed].concat()), 20);
}

#[test]
fn a_slow_consumer_that_is_down_or_frozen_is_not_at_work() {
    // Five messages of 10 s each. The fault leaves three.
    let batch =
        ["C.to=orders", "client.users.until=500ms", "consumer.billing.workers=1", "consumer.billing.work.fixed=10s"];
    for kind in ["crash", "stall"] {
        for until in ["fault.0.until=", "fault.0.until=200s"] {
            let down = [&fault("billing", kind), "fault.0.from=25s", until];
            check(&scenario(&[&batch[..], &down].concat()), json!({ "recovered": false, "messages_waiting": 3 }));
        }
    }
    check(
        &scenario(&[&batch[..], &["consumer.billing.work.fixed=45s"]].concat()),
        json!({ "recovered": true, "messages_waiting": 3 }),
    );
}

#[test]
fn a_queue_that_stays_short_by_dropping_messages_has_not_recovered() {
    let ways = [
        ("error", "queue.orders.max_deliveries=1", "messages_dead_lettered"),
        ("error", "consumer.billing.peek_lock=false", "messages_lost"),
        ("crash", "queue.orders.ttl=1ms", "messages_expired"),
    ];
    for (kind, setting, figure) in ways {
        let broken = ["C.to=orders", &fault("billing", kind), setting];
        check(&scenario(&broken), json!({ "recovered": true, figure: 100 }));
        check(&scenario(&[&broken[..], &["fault.0.until="]].concat()), json!({ "recovered": false, figure: 800 }));
    }
    let poison = ["C.to=orders", "fault.0={ target = 'orders', kind = 'poison', from = 20 }"];
    assert!(has_healed(&[&poison[..], &["fault.0.probability=1%"]].concat()));
    assert!(has_healed(&[&poison[..], &["consumer.1={ name = 'repair', queues = 'orders/dead-letter' }"]].concat()));
}

#[test]
fn a_batch_that_is_being_worked_off_drains() {
    // Of 500 messages, one worker has done 333 at the end.
    let batch = [
        "C.to=orders",
        "consumer.billing.workers=1",
        "consumer.billing.work.fixed=300ms",
        "goal.at_most.messages_lost=0",
    ];
    for stop in ["client.users.until=50s", "event.0={ at = 50, action = 'set-rate', target = 'users', rate = '0/s' }"] {
        let report = report(&scenario(&[&batch[..], &[stop]].concat()));
        assert!(report["summary"]["recovered"] == true && report["goal_met"] == true, "{report}");
        assert!(report["summary"]["messages_waiting"] == 167 && !verdict(&report).contains("does not drain"));
    }
    assert!(!has_healed(&batch));
    assert!(!has_healed(&[&batch[..], &["client.users.until=85s"]].concat()));
    let slowed = ["client.users.until=50s", "fault.0={ target = 'billing', kind = 'slow', from = 20 }"];
    assert!(!has_healed(&[&batch[..], &slowed].concat()));
}

#[test]
fn a_queue_that_a_thaw_floods_once_is_draining_and_not_overloaded() {
    // The service sends the 4,000 requests of its freeze at 1,000 a second, and the consumer then gains 25 a second.
    let flooded = [
        "client.users.rate=100/s",
        "A.call.0={ to = 'orders' }",
        "consumer.billing.workers=1",
        "consumer.billing.work.fixed=8ms",
        &fault("api", "stall"),
        "fault.0.until=60s",
    ];
    check_within(&scenario(&flooded), 0.01, json!({ "recovered": true, "messages_waiting": 4000 - 40 * 25 }));
}

#[test]
fn an_instance_that_is_out_of_service_hides_no_overload() {
    // The other instance does 90 a second, and gets 93.
    let pair = ["A.instances=2", "A.workers=9", "A.work.fixed=100ms", "A.health={ every = 1, failures = 2 }"];
    let load = ["client.users.rate=93/s", "duration=300s", "C.timeout=60s", "C.retry.attempts=2"];
    for kind in ["crash", "stall"] {
        let fault = format!("fault.0={{ target = 'api', kind = '{kind}', instance = 0, from = 10 }}");
        assert_eq!(seeds_that_heal(&[&pair[..], &load, &[&fault]].concat()), 0, "{kind}");
    }
}
