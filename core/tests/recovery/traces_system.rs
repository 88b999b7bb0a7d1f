//! The components, clients and rates that traces give, and what stays of a study when traces are imported again.

use drillboard_core::Document;
use serde_json::json;

use crate::traces_support::{SHOP, call, client, import, message, otlp, query, server, span, study};
use crate::{BASE, changed, check_within, report};

/// The expected values were measured on the real shop, from its load generator.
#[test]
fn the_shop_behaves_as_it_really_did() {
    let study = import(&[("shop.gz", SHOP)], None, None).unwrap();
    study.check("", &["service=catalog, orders, payments, pricing, recommendations, storefront", "duration=120 s"]);
    study.check("", &["client.GET /cart.observed.requests=203", "client.POST /checkout.observed.requests=197"]);
    study.check("service.orders.endpoint.0", &["call.payments.retry.attempts=3", "call.payments.fallback="]);
    let text = study.document.to_file();
    for unseen in ["workers", "\ninstances", "timeout", "zones", "replica_lag", "\nrate", "127.0.0.1", "pause("] {
        assert!(!text.contains(unseen), "{unseen}");
    }
    let workers =
        [("storefront", 16), ("catalog", 3), ("pricing", 4), ("recommendations", 4), ("orders", 4), ("payments", 3)];
    let workers = workers.map(|(service, count)| format!("service.{service}.workers={count}"));
    let shop = changed(changed(study.document, &workers.each_ref().map(String::as_str)), &["duration=600s"]);
    check_within(&shop, 0.15, json!({ "latency_p50_s": 0.3786, "latency_p99_s": 0.8299 }));
    let success = |fault: &str| report(&changed(shop.clone(), &[fault]))["summary"]["success_rate"].as_f64().unwrap();
    assert!((success("fault.0={ target = 'pricing', kind = 'crash' }") - 0.2556).abs() < 0.05);
    assert!(success("fault.0={ target = 'recommendations', kind = 'crash' }") > 0.99);
}

#[test]
fn each_service_that_reads_a_topic_has_a_queue() {
    let study = study(30, |index| {
        let mail = message("mail", "consumer", "orders", 500, 520).tag("messaging.destination.partition.id", index % 3);
        let own =
            message("orders", "consumer", "orders", 300, 340).with([query("orders", "mysql", "UPDATE t", 310, 320)]);
        server("orders", "GET /buy", 0, 10).with([message("orders", "producer", "orders", 2, 6).with([mail, own])])
    });
    study.check("", &["queue=orders for mail, orders for orders", "consumer=mail, orders:orders", "client=GET /buy"]);
    study.check("", &["queue.0.broker=kafka", "queue.0.partitions=3", "consumer.mail.queues=orders for mail"]);
    study.check("", &["consumer.1.work.fixed=30 ms", "consumer.1.call.0.op=write", "client.0.call.0.op=write"]);
    check_within(&study.document, 0.02, json!({ "latency_p50_s": 0.01, "success_rate": 1 }));
}

#[test]
fn a_queue_with_only_one_end_in_the_traces_is_pointed_out() {
    let study =
        study(20, |_| message("mail", "consumer", "signups", 0, 20).with([message("mail", "producer", "sent", 5, 6)]));
    study.check(
        "",
        &["client=signups senders", "client.0.observed.rate=10/s", "client.0.observed.p50=", "queue=sent, signups"],
    );
    study.says("a client that sends as many messages as were consumed: signups.");
    study.says("until you add one: sent.");
}

#[test]
fn routes_are_grouped_and_no_value_is_kept() {
    let study = study(120, |index| {
        let slug: String = [index / 26, index % 26].iter().map(|letter| char::from(b'a' + *letter as u8)).collect();
        let path = match index % 3 {
            0 => format!("/orders/{index}/lines/3f2504e0-4f89-11d3-9a0c-0305e82c{index:04}?token=secret"),
            1 => format!("/products/secret-{slug}"),
            _ => "/users/secret".into(),
        };
        span("web", "server", &path, 0, 30)
            .tag("http.method", "GET")
            .tag("http.target", path)
            .tag("enduser.id", "secret")
            .with([
                client("web", "POST", "https://secret:secret@api.example.com:443/v1/secret?key=secret", 0, 10),
                query("web", "postgresql", "/* secret */ SELECT * FROM t WHERE name = 'secret'", 10, 20)
                    .tag("db.name", "shop"),
                query("web", "sqlite", "PRAGMA secret", 20, 25).tag("db.name", "/home/secret/a.db"),
            ])
    });
    study.check(
        "",
        &["client=GET /orders/{id}/lines/{id}, GET /products/{id}, GET /users/{id}", "database=shop, sqlite"],
    );
    study.check(
        "service.0",
        &["name=api.example.com", "endpoint=POST", "endpoint.0.work.fixed=10 ms", "observed.instances="],
    );
    assert!(!format!("{} {:?}", study.document.to_file(), study.imported).contains("secret"));
}

#[test]
fn values_in_declared_routes_and_destinations_are_not_kept() {
    let study = study(90, |index| {
        let name: String = [index / 26, index % 26].iter().map(|letter| char::from(b'a' + *letter as u8)).collect();
        let topics = [
            format!("orders.customer.{}", 881_000 + index % 3),
            format!("mail:secret{name}"),
            "to:secret@example.com".into(),
        ];
        let outside =
            span("web", "client", "POST /v1/:tenant/send?key=secret", 5, 6).tag("server.address", "x.example");
        server("web", &format!("GET /invite/secret{index}@example.com"), 0, 10)
            .with(topics.map(|topic| message("web", "producer", &topic, 1, 2)))
            .with([outside, message("web", "producer", "audit.v2", 7, 8)])
    });
    study.check("", &["client=GET /invite/{id}", "queue=audit.v2, mail:{id}, orders.customer.{id}, to:{id}"]);
    study.check("service.1", &["name=x.example", "endpoint=POST /v1/:tenant/send"]);
    assert!(!format!("{} {:?}", study.document.to_file(), study.imported).contains("secret"));
}

#[test]
fn one_server_is_one_database_however_its_address_is_written() {
    let databases = |addresses: &[&str]| {
        let select = |index: i64| {
            query("web", "postgresql", "SELECT 1", 1, 9)
                .tag("db.name", "shop")
                .tag("server.address", addresses[index as usize % addresses.len()])
        };
        study(20, |index| server("web", "GET /", 0, 10).with([select(index)])).get("database")
    };
    assert_eq!(databases(&["pg", "PG:5432", "pg.prod.svc", "pg.prod.svc.cluster.local:5432", ""]), "shop");
    assert_eq!(databases(&["pg", "pg:5433"]), "shop, shop-db");
    assert_eq!(databases(&["pg.a.svc", "pg.b.svc"]), "shop, shop-db");
}

#[test]
fn lost_spans_make_no_client_and_no_second_service() {
    let study = study(100, |index| {
        let callee = server("a", "GET /x", 11, 39).lost(index % 10 == 0);
        server("web", "GET /", 0, 50).with([call("web", callee).lost(index % 10 == 1)])
    });
    study.check("", &["client=GET /", "client.0.observed.requests=100", "service=a, web"]);
    study.check("service.web.endpoint.0", &["work.fixed=20 ms", "call.a.probability=", "call.a.network=2 ms"]);
    study.says("lack the parent of 10 spans");
}

#[test]
fn callers_outside_the_services_are_clients_and_probes_are_not() {
    let study = study(30, |index| match index % 3 {
        0 => call("browser", server("web", "GET /a", 1, 9)).lost(true),
        1 => call("locust", server("web", "GET /b", 1, 9)),
        _ => server("web", "GET /healthz", 0, 1),
    });
    study.check(
        "",
        &["client=GET /a, GET /b", "service=web", "client.1.call.0.network=2 ms", "client.1.observed.p50=10 ms"],
    );
    study.says("Left out 10 requests to health checks");
}

#[test]
fn circles_of_calls_are_unrolled() {
    let nest = |levels: i64| {
        let level = |level: i64| server(["a", "b"][level as usize % 2], "GET /x", 10 * level, 200 - 10 * level);
        (0..levels - 1)
            .rev()
            .fold(level(levels - 1), |inner, at| level(at).with([call(["a", "b"][at as usize % 2], inner)]))
    };
    for levels in [3, 9] {
        let study = study(10, |_| nest(levels));
        study.says("call each other in a cycle");
        check_within(&study.document, 0.02, json!({ "latency_p50_s": 0.2 }));
    }
}

#[test]
fn endpoints_that_call_each_other_in_different_traces_make_no_circle() {
    let study = study(20, |index| {
        let [first, second] = if index % 2 == 0 { ["a", "b"] } else { ["b", "a"] };
        server(first, "GET /x", 0, 30).with([call(first, server(second, "GET /x", 10, 20))])
    });
    study.check("", &["client=a GET /x, b GET /x"]);
    check_within(&study.document, 0.0, json!({ "success_rate": 1 }));
}

#[test]
fn a_rate_is_written_only_if_the_sampling_is_known() {
    let root = || server("web", "GET /", 0, 5);
    let unknown = study(50, |_| root());
    unknown.check("client.0", &["rate=", "observed.rate=10/s"]);
    unknown.says("What share of requests was traced?");
    study(50, |_| root().tag("sampler.type", "probabilistic").tag("sampler.param", 0.01))
        .check("client.0", &["rate=1000/s"]);
    study(50, |_| root().tag("sampler.type", "ratelimiting").tag("sampler.param", 1)).check("client.0", &["rate="]);
    study(50, |_| root().tag("w3c.tracestate", "a=b,ot=rv:1;th:c"))
        .check("client.0", &["rate=40/s", "observed.rate=10/s"]);

    let text = otlp(&vec![root(); 50]);
    let sampled = |share| import(&[("a.json", text.as_bytes())], None, Some(share));
    sampled("10%").unwrap().check("", &["client.0.rate=100/s", "duration=120 s"]);
    sampled("0.01%").unwrap().check("", &["client.0.rate=100000/s", "duration=20 s"]);
    assert!(["0", "10", "most"].iter().all(|share| sampled(share).is_err()));
}

#[test]
fn an_instance_that_replaced_another_counts_once() {
    let pods = |pod: fn(i64) -> i64| study(200, |index| server("web", "GET /", 0, 5).tag("k8s.pod.name", pod(index)));
    pods(|index| index % 3).check("service.web", &["observed.instances=3", "instances="]);
    pods(|index| index / 100).check("service.web", &["observed.instances=1"]);
    let forked = |index| server("web", "GET /", 0, 5).tag("container.id", "c").tag("service.instance.id", index % 4);
    study(200, forked).check("service.web", &["observed.instances=1"]);
}

#[test]
fn newer_traces_keep_what_the_user_confirmed() {
    let file = |time: i64, other: &str| {
        let calls = [call("web", server("a", "GET /x", 1, time)), call("web", server(other, "GET /y", 101, 109))];
        otlp(&vec![server("web", "GET /", 0, 120).with(calls); 20])
    };
    let first = import(&[("1.json", file(11, "old").as_bytes())], None, None).unwrap().document;
    let confirmed = changed(
        first,
        &[
            "duration=45s",
            "zone.+={ name = 'east' }",
            "service.a.workers=7",
            "service.a.zones=east",
            "service.a.health.preset=haproxy",
            "client.0.weight=5",
            "client.0.rate=80/s",
            "client.0.call.0.timeout=3s",
            "goal.at_least.success_rate=0.99",
            "service.web.endpoint.0.call.a.timeout=1s",
            "service.web.endpoint.0.call.a.retry.attempts=2",
            "cache.+={ name = 'mine' }",
            "service.web.endpoint.0.call.+={ to = 'mine' }",
            "fault.+={ target = 'old', kind = 'crash' }",
            "fault.+={ target = 'a', kind = 'crash' }",
        ],
    );
    let confirmed =
        Document::new(&confirmed.to_file().replace("timeout = \"1s\"", "# Agreed.\ntimeout = \"1s\" # In May."));
    let again = import(&[("2.json", file(31, "new").as_bytes())], Some(&confirmed), None).unwrap();
    again.check(
        "",
        &[
            "duration=45s",
            "service=a, web, new",
            "cache=mine",
            "goal.at_least.success_rate=0.99",
            "fault.0.target=a",
            "fault.1=",
        ],
    );
    again.check("service.a", &["workers=7", "zones=east", "health.preset=haproxy", "endpoint.0.work.fixed=30 ms"]);
    again.check("service.web.endpoint.0", &["call=a, mine, new", "call.a.timeout=1s", "call.a.retry.attempts=2"]);
    again.check("client.0", &["weight=5", "rate=80/s", "call.0.timeout=3s"]);
    again.says("with its settings and faults: old.");

    let apart = import(&[("2.json", file(31, "new").as_bytes())], Some(&Document::new(BASE)), None).unwrap();
    apart.check("", &["service=a, new, web", "client=GET /", "queue="]);
    assert!(apart.imported.replaces_work);
}
