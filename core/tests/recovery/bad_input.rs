//! A mistake or a runaway gets its cause.

use drillboard_core::catalog::{Lab, Run};
use drillboard_core::run;
use serde_json::json;

use crate::support::try_extremes;
use crate::{check, scenario};

#[test]
fn each_is_refused_by_name() {
    let failover = "{ at = 1, action = 'failover', target = 'sql' }";
    let cases: [(&[&str], &str); 15] = [
        (&["C.to=apo"], "client.users.call.0.to: There is no component “apo”. Did you mean “api”?"),
        (&["consumer.billing.queues=order"], "Did you mean “orders”?"),
        (&["C.to=orders", "C.buffer=memroy"], "Did you mean “memory”?"),
        (&["C.to=billing"], "“billing” is a consumer, which does not fit here."),
        (
            &["service.1={ name = 'b', call = [{ to = 'api' }] }", "A.call.0={ to = 'b' }"],
            "form a cycle: api → b → api.",
        ),
        (&["A.workers=0"], "service.api.workers: It must be at least 1."),
        (
            &["fault.0={ target = 'api', kind = 'error', from = 5, until = 5 }"],
            "fault.0.until: The end must come after",
        ),
        (&["fault.0={ target = 'api', kind = 'crash', probability = 0.5 }"], "probability: This applies only when"),
        (&["C.retry.attempts=1001"], "attempts: It must be at most 1000."),
        (&["queue.orders.max_deliveries=1001"], "max_deliveries: It must be at most 1000."),
        (&["client.users.rate=10000001/s"], "rate: It must be at most 10000000/s."),
        (&[&format!("event=[{failover}, {failover}]")], "event.1.action: “sql” has one replica"),
        (&["cache.redis.name=api"], "The name “api” is used twice."),
        (&["client.users.rate=10000000/s"], "limit of 1,000,000,000 events"),
        (
            &["client.users.rate=", "client.users.concurrency=1", "client.users.think=0", "A.work="],
            "limit of 1,000,000 events at one instant",
        ),
    ];
    for (changes, cause) in cases {
        let refusal = run(&scenario(changes)).err().expect(cause).to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_rate_of_zero_sends_nothing() {
    for arrivals in ["client.users.arrivals=even", "client.users.arrivals=poisson"] {
        let nothing = json!({ "requests": 0, "success_rate": null, "amplification": null, "recovered": null });
        check(&scenario(&["client.users.rate=0/s", arrivals]), nothing);
    }
}

#[test]
fn no_value_in_any_field_panics_and_nonsense_is_refused_at_its_field() {
    let full = scenario(&[
        "duration=3s",
        "C.retry.preset=aws",
        "A.call.0={ to = 'orders', buffer = 'disk' }",
        "A.health.every=1s",
        "A.endpoint.0={ name = 'report', call = [{ to = 'sql' }] }",
        "database.sql.endpoint.0={ name = 'scan' }",
        "zone.0={ name = 'east' }",
        "worksheet.rating.0={ target = 'api', kind = 'crash', likelihood = 'low' }",
        "consumer.billing.call.0={ to = 'sql', op = 'write' }",
        "fault.0={ target = 'api', kind = 'bad-release', probability = 0.5, from = 1 }",
        "event.0={ at = 2, action = 'failover', target = 'sql' }",
        "detector.0={ name = 'd', target = 'api', signal = 'errors', window = 1, then = [{ action = 'scale', workers = 2 }] }",
    ]);
    try_extremes(&full, Lab::Recovery);
}

#[test]
fn closed_loop_users_are_counted_before_they_are_made() {
    let client =
        |number| format!("{{ name = 'c{number}', concurrency = 100000, think = 1, call = [{{ to = 'api' }}] }}");
    let clients = format!("client=[{}]", (0..101).map(client).collect::<Vec<_>>().join(", "));
    let refusal = Run::new(&scenario(&[&clients])).err().unwrap().to_string();
    assert!(refusal.contains("limit of 2,000,000 unfinished requests"), "{refusal}");
}
