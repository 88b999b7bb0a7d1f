//! Spans that begin a trace but are no user's request: chores, and calls that lost their trace context.

use crate::traces_support::{WEB, client, get, query, server, study, web};

#[test]
fn chores_and_probes_are_no_clients() {
    let study = study(100, |index| match index % 5 {
        0 => web(20, [get("a", 5, 15)]),
        1 => query("web", "redis", "PING", 0, 1),
        2 => query("web", "mysql", "SELECT 1", 0, 1),
        3 => server("web", "GET /health/live", 0, 1),
        _ => server("web", "GET /ping", 0, 1),
    });
    study.check("", &["client=GET /", "cache=", "database="]);
    study.says("Left out 40 calls that services made outside any request");
    assert_eq!(study.success_without("a"), 0.0);
}

#[test]
fn a_call_from_a_thread_that_lost_the_context_belongs_to_its_request() {
    let study = study(100, |index| if index % 2 == 0 { web(50, []) } else { get("a", -90, -60) });
    study.check("", &["client=GET /", "client.0.observed.requests=50"]);
    study.check(WEB, &["work.fixed=20 ms", "call=a", "call.a.probability="]);
    study.says("lose the trace context");
}

#[test]
fn a_callee_behind_a_proxy_that_drops_the_context_gets_its_load_once() {
    let study = study(100, |index| match index % 2 {
        0 => web(50, [client("web", "GET", "http://a/x", 10, 40)]),
        _ => server("a", "GET /x", 5000, 5028),
    });
    study.check("", &["client=GET /", "service.a.endpoint.0.work.fixed=28 ms"]);
    study.check(WEB, &["call=a", "call.a.network=2 ms"]);
}
