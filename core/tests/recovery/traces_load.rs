//! The load and the time that an import keeps: choices, pools, long loops, queueing and batches.

use serde_json::json;

use crate::traces_support::{WEB, call, get, message, query, server, study, web};
use crate::{changed, check_within};

#[test]
fn a_request_that_picks_one_of_many_endpoints_always_makes_a_call() {
    for choices in [6, 20, 60] {
        let study = study(300, |index| {
            // The last endpoint gets 1% of the requests.
            let choice = if index % 100 == 0 { choices } else { index % choices };
            web(20, [call("web", server("a", &format!("GET /op{choice}"), 5, 15))])
        });
        assert_eq!(study.success_without("a"), 0.0);
        (0..=choices).for_each(|call| {
            study.check(WEB, &[&format!("call.{call}.branch=branch 1"), &format!("call.{call}.probability=")])
        });
    }
}

#[test]
fn a_fan_out_through_a_pool_is_made_in_rounds() {
    // Four threads start 5 ms apart, and each makes three calls of 50 ms.
    let even =
        study(20, |_| web(170, (0..12).map(|at| get("a", at % 4 * 5 + at / 4 * 50, at % 4 * 5 + at / 4 * 50 + 50))));
    even.check(WEB, &["call=a, a, a", "call.0.count=4", "call.2.count=4", "call.2.group=group 3", "work.fixed=20 ms"]);
    let uneven =
        study(20, |_| web(200, (0..12).map(|at| get("a", at % 4 * 15 + at / 4 * 50, at % 4 * 15 + at / 4 * 50 + 50))));
    uneven.check(WEB, &["call=a, a, a", "call.1.count=4", "call.1.group=group 2", "work.fixed=50 ms"]);
}

#[test]
fn a_long_loop_keeps_all_its_calls() {
    let study = study(2, |_| web(2500, (0..2500).map(|at| query("web", "mysql", "SELECT 1", at, at + 1))));
    study.check(WEB, &["call.0.count=1000", "call.1.count=1000", "call.2.count=500", "work="]);
}

#[test]
fn more_calls_than_an_endpoint_can_list_are_joined() {
    let study = study(5, |_| web(160, (0..112).map(|at| get(&format!("s{}", at % 7), at / 7 * 10, at / 7 * 10 + 10))));
    let count = |call| study.get(&format!("{WEB}.call.{call}.count")).parse().unwrap_or(1);
    assert_eq!((0..100).map(count).sum::<i64>(), 112);
    study.says("more than 100 separate calls");
    check_within(&study.document, 0.02, json!({ "latency_p50_s": 0.16 }));
}

#[test]
fn the_wait_for_a_database_is_not_its_work() {
    // One worker takes 90 ms. Every other statement comes 50 ms after the one before, and waits 40 ms.
    let study = study(200, |index| {
        let (from, to) = if index % 2 == 0 { (0, 90) } else { (-50, 80) };
        server("web", "GET /", from, to).with([query("web", "mysql", "SELECT 1", from, to)])
    });
    study.check("database.mysql", &["endpoint.0.work.fixed=90 ms"]);
}

#[test]
fn a_message_counts_once_whatever_spans_describe_it() {
    let step = |step, from, to| message("web", "producer", "orders", from, to).tag("messaging.operation.type", step);
    study(20, |_| web(20, [step("create", 1, 2), step("send", 2, 12)]))
        .check(WEB, &["call=orders", "call.0.count=", "call.0.network=10 ms"]);
    study(20, |_| web(20, [step("create", 1, 2)])).check(WEB, &["call=orders", "call.0.count="]);
    let batch = ["call=orders", "call.0.count=2", "call.0.network=5 ms"];
    study(20, |_| web(20, [step("create", 0, 1), step("create", 1, 2), step("send", 2, 12)])).check(WEB, &batch);
    study(20, |_| web(20, [step("send", 2, 12).tag("messaging.batch.message_count", 2)])).check(WEB, &batch);
}

#[test]
fn each_message_of_a_batch_costs_its_share() {
    // 20 messages take 20 ms of work, one INSERT of 40 ms for all, and a read of 1 ms for each.
    let study = study(50, |_| {
        message("worker", "consumer", "orders", 0, 80)
            .tag("messaging.batch.message_count", 20)
            .with((0..20).map(|at| query("worker", "redis", "GET k", at, at + 1)))
            .with([query("worker", "mysql", "INSERT INTO t", 30, 70)])
    });
    study.check(
        "consumer.worker",
        &["work.fixed=1 ms", "call=redis, mysql", "call.0.count=", "call.1.count=", "call.1.probability="],
    );
    study.check("", &["database.0.endpoint.0.work.fixed=2 ms", "client.0.observed.rate=200/s"]);
    check_within(&changed(study.document, &["duration=10s"]), 0.0, json!({ "success_rate": 1 }));
}
