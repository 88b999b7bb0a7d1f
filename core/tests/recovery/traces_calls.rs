//! What is inferred about an endpoint's work and calls, from traces whose answers are known by construction.

use serde_json::json;

use crate::traces_support::{WEB, attempt, call, client, get, import, query, server, span, study, web, zipkin};
use crate::{changed, check_within};

#[test]
fn own_time_leaves_out_the_calls_whatever_the_clocks_say() {
    let trace = |_| web(90, [get("a", 5, 35), span("web", "internal", "render", 40, 85).with([get("b", 50, 70)])]);
    let study = study(20, trace);
    study.check(WEB, &["work.fixed=40 ms", "call=a, b", "call.a.network=2 ms", "call.a.group=", "call.a.op="]);
    study.check(
        "",
        &["service.a.endpoint.0.work.fixed=28 ms", "client.0.observed.p50=90 ms", "client.0.observed.rate=10/s"],
    );
    check_within(&study.document, 0.02, json!({ "latency_p50_s": 0.09, "success_rate": 1 }));

    let skewed = Vec::from_iter((0..20).map(|index| trace(index).skewed("a", -5000).skewed("b", 700)));
    let shared = import(&[("zipkin.json", zipkin(&skewed, true).as_bytes())], None, None).unwrap();
    assert_eq!(shared.document.to_file(), study.document.to_file());
}

#[test]
fn a_callee_without_a_client_span_is_still_a_call() {
    let study = study(20, |_| web(50, [server("a", "GET /x", 10, 40)]).skewed("a", 3000));
    study.check(WEB, &["work.fixed=20 ms", "call=a", "call.a.wait=", "call.a.network="]);
}

#[test]
fn parallel_calls_stay_a_group_when_a_thread_starts_late() {
    let study = study(50, |index| {
        let late = if index % 10 == 0 { 32 } else { 0 };
        web(80 + late, [get("a", 5, 35), get("b", 5 + late, 45 + late), get("a", 50 + late, 60 + late)])
    });
    study.check(WEB, &["call=a, b, a", "call.0.group=group 1", "call.1.group=group 1", "call.2.group="]);
    study.check(WEB, &["call.0.probability=", "call.1.probability=", "call.2.probability="]);
}

#[test]
fn loops_and_fan_outs_are_counts() {
    let study = study(60, |index| {
        let in_turn = (0..1 + index % 3).map(|turn| get("a", 10 * turn, 10 * turn + 10));
        web(
            30 + 10 * (1 + index % 3),
            in_turn.chain((0..4).map(|_| get("b", 10 * (1 + index % 3), 20 + 10 * (1 + index % 3)))),
        )
    });
    study.check(WEB, &["work.fixed=10 ms", "call=a, b", "call.a.count=1, 2, 3", "call.a.group="]);
    study.check(WEB, &["call.b.count=4", "call.b.group=group 1"]);
}

#[test]
fn the_calls_after_a_cache_miss_share_a_branch() {
    let study = study(100, |index| {
        let refill = [query("web", "postgresql", "select 1", 2, 22), query("web", "redis", "SET k ?", 22, 23)];
        web(30, [query("web", "redis", "GET k", 0, 2)].into_iter().chain(refill.into_iter().filter(|_| index % 4 == 0)))
    });
    study.check(
        WEB,
        &["call=redis, postgresql, redis", "call.0.network=2 ms", "call.0.probability=", "call.2.op=write"],
    );
    study.check(
        WEB,
        &["call.1.probability=25%", "call.2.probability=25%", "call.1.branch=branch 1", "call.2.branch=branch 1"],
    );
    study.check("", &["cache=redis", "database.0.endpoint.SELECT.work.fixed=20 ms", "client.0.call.0.op="]);
}

#[test]
fn a_request_that_calls_one_endpoint_or_another_always_needs_their_service() {
    let study = study(100, |index| {
        web(20, [call("web", server("a", if index % 4 == 0 { "GET /x" } else { "GET /y" }, 5, 15))])
    });
    check_within(
        &changed(study.document, &["fault.0={ target = 'a', kind = 'crash' }"]),
        0.0,
        json!({ "success_rate": 0 }),
    );
}

#[test]
fn a_call_that_outlives_its_request_is_not_waited_for() {
    let study = study(20, |_| web(20, [call("web", server("audit", "POST /log", 16, 200))]));
    study.check(WEB, &["work.fixed=20 ms", "call.audit.wait=false", "call.audit.op=write"]);
}

#[test]
fn retries_are_one_call_and_errors_belong_where_they_begin() {
    // Of 100 requests, 10 need a second attempt and 5 fail three times: 25 of 120 attempts fail.
    let study = study(100, |index| {
        let (tries, fails) =
            [(3, true), (2, false), (2, false)].get(index as usize % 20).copied().unwrap_or((1, false));
        let starts = [0_i64, 30, 80].into_iter().take(tries).enumerate();
        let attempts = Vec::from_iter(starts.map(|(number, at)| {
            call("web", server("a", "GET /x", at + 1, at + 9).failing(fails || number + 1 < tries))
        }));
        web(attempts[tries - 1].to + 5, attempts).failing(fails)
    });
    // Chance fails 0.9 requests three times. The other 4.1 of the remaining 99.1 are the caller's own errors.
    study.check(WEB, &["work.fixed=5 ms", "error_rate=4.13%", "call=a", "call.a.count=", "call.a.fallback="]);
    study.check(WEB, &["call.a.retry.attempts=3", "call.a.retry.delay=20 ms", "call.a.retry.backoff=2"]);
    study.check("", &["service.a.endpoint.0.error_rate=20.8%", "client.0.observed.error_rate=5%"]);
}

#[test]
fn a_call_is_optional_only_if_its_caller_succeeded_without_it() {
    let study = study(100, |index| {
        let mut calls = vec![attempt("retried", 0, index % 10 == 0), attempt("ads", 20, index % 10 == 1)];
        calls.extend((index % 10 == 0).then(|| attempt("retried", 10, false)));
        calls.extend([attempt("sound", 30, false), attempt("mapped", 40, index % 10 == 2)]);
        web(50, calls).tag("http.response.status_code", if index % 10 == 2 { 402 } else { 200 })
    });
    study.check(
        WEB,
        &["call.ads.fallback=default", "call.retried.fallback=", "call.sound.fallback=", "call.mapped.fallback="],
    );
    study.check(WEB, &["call.ads.retry=", "error_rate="]);
    study.says("never used up their retries");
}

#[test]
fn the_next_item_of_a_loop_is_no_retry_and_a_404_is_no_error() {
    let study = study(40, |index| {
        let item = |id: i64, status| {
            let callee = server("a", "GET /item/{id}", 10 * id + 1, 10 * id + 9).tag("http.status_code", status);
            let caller = client("web", "GET", &format!("http://a/item/{id}"), 10 * id, 10 * id + 10);
            caller.tag("http.status_code", status).tag("error", status != 200).with([callee])
        };
        web(20, [item(0, [500, 404, 200, 200][index as usize % 4]), item(1, 200)])
    });
    study.check(WEB, &["call.a.count=2", "call.a.retry="]);
    study.check("service.a.endpoint.0", &["error_rate=12.5%"]);
}

#[test]
fn a_call_that_often_fails_keeps_its_probability() {
    let study = study(100, |index| {
        let fails = index % 10 < 2;
        web(20, (index % 10 < 4).then(|| call("web", server("a", "GET /x", 5, 15).failing(fails)))).failing(fails)
    });
    study.check("", &["service.web.endpoint.0.call.a.probability=40%", "service.a.endpoint.0.error_rate=50%"]);
}

/// The slow requests come in spells, so the instance is busy when they do. That is no wait for a worker.
#[test]
fn work_takes_the_distribution_that_fits() {
    let quantile = |index: i64| (index as f64 + 0.5) / 400.0;
    let study = study(400, |index| web((-100.0 * libm::log(quantile(index * 7 % 400))).round() as i64, []));
    study.check(WEB, &["work.exponential=99.9 ms"]);
}

#[test]
fn the_wait_for_a_worker_is_not_network_time() {
    // One worker takes 90 ms. Every other request comes 50 ms after the one before, and waits 40 ms.
    let study = study(200, |index| {
        let (from, wait) = if index % 2 == 0 { (0, 0) } else { (-50, 40) };
        let callee = server("a", "GET /x", from + 1 + wait, from + 91 + wait);
        server("web", "GET /", from, from + 92 + wait).with([client(
            "web",
            "GET",
            "http://a/x",
            from,
            from + 92 + wait,
        )
        .with([callee])])
    });
    study.check("", &["service.web.endpoint.0.call.a.network=2 ms", "service.a.observed.concurrency=1"]);
}

#[test]
fn the_wait_for_a_worker_is_not_work() {
    // The same, in a server that opens its span before the wait.
    let study = study(200, |index| if index % 2 == 0 { web(90, []) } else { server("web", "GET /", -50, 80) });
    study.check(WEB, &["work.fixed=90 ms"]);
    study.says("include time spent waiting for a worker");
}
