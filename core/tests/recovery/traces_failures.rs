//! What traces prove about a failed call: whether it is optional, waited for, retried or timed out.

use serde_json::json;

use crate::check_within;
use crate::traces_support::{WEB, attempt, call, client, get, query, server, span, study, web};

#[test]
fn an_error_that_the_caller_never_saw_does_not_make_a_call_optional() {
    let callee = |index| server("a", "GET /x", 1, 9).tag("error", index == 50);
    let silent = study(100, |index| web(20, [call("web", callee(index))]));
    assert_eq!(silent.success_without("a"), 0.0);
    let answered = study(100, |index| web(20, [call("web", callee(index).failing(false))]));
    answered.check("", &["service.web.endpoint.0.call.a.fallback=", "service.a.endpoint.0.error_rate="]);
}

#[test]
fn a_retry_in_another_form_does_not_make_a_call_optional() {
    let retried = |url: &'static str| {
        study(100, move |index| {
            let attempt = |url, from: i64, fails| {
                client("web", "GET", url, from, from + 10).failing(fails).with([server(
                    "a",
                    "GET /{x}",
                    from + 1,
                    from + 9,
                )
                .failing(fails)])
            };
            let fails = index % 10 == 0;
            web(30, [attempt("http://a/x?at=1", 0, fails)]).with(fails.then(|| attempt(url, 15, false)))
        })
    };
    retried("http://a/x?at=2").check(WEB, &["call.a.retry.attempts=2", "call.a.count=", "call.a.fallback="]);
    assert_eq!(retried("http://a/y").success_without("a"), 0.0);
}

#[test]
fn a_handled_duplicate_key_does_not_make_a_database_optional() {
    let inserts = |failures: i64, key: &'static str, code: &'static str| {
        study(100, move |index| {
            let insert = query("web", "postgresql", "INSERT INTO t", 1, 9).tag("error", index < failures);
            web(10, [if index < failures { insert.tag(key, code) } else { insert }])
        })
    };
    inserts(4, "other", "1").check(WEB, &["call.0.fallback="]);
    inserts(20, "db.response.status_code", "23505").check(WEB, &["call.0.fallback="]);
    inserts(20, "error.type", "psycopg.errors.UniqueViolation").check(WEB, &["call.0.fallback="]);
    let down = inserts(5, "db.response.status_code", "57P01");
    down.check(WEB, &["call.0.fallback=default"]);
    down.says("web GET / → postgresql INSERT (5 cases)");
}

#[test]
fn a_target_can_have_both_a_call_that_is_waited_for_and_one_that_is_not() {
    let insert = |table, from, to| query("web", "postgresql", &format!("INSERT INTO {table}"), from, to);
    let mixed = study(60, |_| web(40, [insert("orders", 5, 35), insert("audit", 36, 66)]));
    mixed.check(WEB, &["work.fixed=10 ms", "call.0.wait=", "call.1.wait=false", "call.2="]);
    mixed.says("does not wait for them or fail with them: web GET / → postgresql INSERT.");
    let sometimes =
        study(90, |index| web(40, [insert("audit", 36, 66)]).with((index % 3 == 0).then(|| insert("orders", 5, 35))));
    assert!((sometimes.success_without("postgresql") - 2.0 / 3.0).abs() < 0.05);
    let hedged = study(60, |_| web(25, [get("a", 2, 22), get("a", 2, 62)]));
    hedged.check(WEB, &["work.fixed=5 ms", "call.0.wait=", "call.1.wait=false"]);
    assert_eq!(hedged.success_without("a"), 0.0);
}

#[test]
fn a_call_that_follows_only_the_failure_of_another_is_its_fallback() {
    let study = study(100, |index| {
        let fails = index % 20 == 0;
        web(30, [attempt("primary", 0, fails)]).with(fails.then(|| attempt("backup", 11, false)))
    });
    study.check(WEB, &["call=primary", "call.primary.fallback=backup"]);
    assert_eq!(study.success_without("primary"), 1.0);
    assert!((study.success_without("backup") - 0.95).abs() < 0.02);
}

#[test]
fn a_timeout_counts_once() {
    // The callee's time is exponential with a mean of 100 ms, so e^-2 = 13.5% of the calls take over 200 ms.
    let study = study(400, |index| {
        let time = (-100.0 * libm::log(((index * 7 % 400) as f64 + 0.5) / 400.0)).round() as i64;
        let caller = client("web", "GET", "http://a/x", 0, time.min(200)).tag("error", time > 200);
        web(time.min(200), [caller.with([server("a", "GET /x", 0, time)])]).failing(time > 200)
    });
    study.check(WEB, &["call.a.timeout=200 ms"]);
    check_within(&study.document, 0.03, json!({ "success_rate": 0.865 }));
}

#[test]
fn errors_that_come_again_at_every_retry_still_fail_the_request() {
    let study = study(200, |index| {
        let fails = index % 10 == 0;
        web(40, (0..if fails { 3 } else { 1 }).map(|turn| attempt("a", 12 * turn, fails))).failing(fails)
    });
    check_within(&study.document, 0.025, json!({ "success_rate": 0.9 }));
}

#[test]
fn a_loop_of_calls_that_look_alike_is_no_retry() {
    let rpc = |from: i64, fails: bool| {
        let side = |service, kind| {
            let status = if fails { 14 } else { 0 };
            span(service, kind, "Get", from, from + 10).tag("rpc.method", "Get").tag("rpc.grpc.status_code", status)
        };
        side("web", "client").with([side("a", "server")])
    };
    let tolerant = study(120, |index| web(70, (0..6).map(|turn| rpc(10 * turn, index % 12 == turn))));
    tolerant.check(WEB, &["call.a.count=6", "call.a.retry=", "call.a.fallback=default"]);
    let retrying = study(120, |index| {
        web(80, (0..6 + i64::from(index % 12 < 6)).map(|turn| rpc(10 * turn, index % 12 == turn && turn < 6)))
    });
    retrying.check(WEB, &["call.a.count=6", "call.a.retry.attempts=2", "call.a.fallback="]);
}
