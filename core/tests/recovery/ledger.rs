//! Random systems with random faults: the ledger balances in all of them.

use drillboard_core::base::{Job, Step};
use drillboard_core::catalog::Run;
use drillboard_core::{Document, Lang};
use fastrand::Rng;
use serde_json::Value;

use crate::report;
use crate::support::applied;

/// One of the choices that `|` parts. An empty one leaves the field out.
fn pick(random: &mut Rng, key: &str, choices: &str) -> String {
    let choices: Vec<_> = choices.split('|').collect();
    Some(choices[random.usize(..choices.len())])
        .filter(|value| !value.is_empty())
        .map_or(String::new(), |value| format!("{key} = {value}\n"))
}

fn table(random: &mut Rng, heading: &str, fields: &[(&str, &str)]) -> String {
    fields.iter().fold(format!("[[{heading}]]\n"), |text, (key, choices)| text + &pick(random, key, choices))
}

const RETRIES: &str = "||{ attempts = 3 }|{ preset = 'grpc' }|{ preset = 'resilience4j' }|{ preset = 'aws-2026', on = 'any' }\
    |{ preset = 'haproxy' }|{ preset = 'nginx' }|{ preset = 'envoy' }";
const ZONES: (&str, &str) = ("zones", "|['east']|['east', 'west']|['west', 'east']");
const ZONE_NAMES: &str = "'east'|'west'";
const ERROR_RATE: (&str, &str) = ("error_rate", "||0.1");

fn calls(random: &mut Rng, owner: &str, services: &[&str]) -> String {
    let count = if owner == "service" { 2 + random.usize(..2) } else { 1 };
    let call = |_| {
        let to = random.choice([services, &["'d'", "'k'", "'q'", "'q'"]].concat()).unwrap();
        let is_buffered = random.u8(..3) == 0;
        let fields = [
            ("to", to),
            ("endpoint", if to == "'b'" { "|'x'" } else { "" }),
            ("probability", "|||0.5"),
            ("branch", "|'b'"),
            ("count", "||||2|[0, 1, 3]"),
            ("group", "||'g'"),
            ("wait", "|||||false"),
            ("op", if is_buffered { "'write'" } else { "|'write'" }),
            ("timeout", "|'30ms'|'300ms'"),
            ("deadline", "|||'100ms'"),
            ("network", "||'5ms'"),
            ("retry", RETRIES),
            (
                "breaker",
                "||{ min_calls = 3, open_for = '500ms' }|{ window_calls = 4, probes = 2, open_for = 1, slow_call = '30ms' }",
            ),
            ("pool", "||{ size = 1, wait = '50ms', shared = 'p' }|{ size = 2, wait = 0 }"),
            if is_buffered { ("buffer", "'memory'|'disk'|'k'") } else { ("fallback", "||'default'|'d'|'r'") },
            ("buffer_limit", "|5"),
            ("buffer_attempts", "|2"),
            ("standby", if to == "'q'" { "|'r'" } else { "" }),
            ("send", "|'active'"),
            ("on_miss", if to == "'k'" { "|'d'" } else { "" }),
        ];
        table(random, &format!("{owner}.call"), &fields)
    };
    (0..count).map(call).collect()
}

fn system(seed: u64) -> String {
    const WORK: (&str, &str) = ("work", "{ fixed = '20ms' }|{ exponential = '50ms' }|{ p50 = '10ms', p99 = '1s' }");
    let random = &mut Rng::with_seed(seed);
    let mut text = format!("format = 1\nkind = 'recovery'\nduration = 12\nseed = {seed}\n");
    text += "zone = [{ name = 'east' }, { name = 'west', latency = '20ms' }]\n";
    text += &table(
        random,
        "client",
        &[("name", "'u'"), ("rate", "'10/s'|'40/s'"), ("arrivals", "|'even'"), ("until", "|8")],
    );
    text += &calls(random, "client", &["'a'", "'a'", "'a'", "'b'"]);
    for (name, below) in [("'a'", &["'b'"][..]), ("'b'", &[])] {
        let fields = [
            ("name", name),
            ("workers", "1|4"),
            ("instances", "1|3"),
            WORK,
            ("queue_limit", "|2"),
            ("cancel", "|true"),
            ("idempotent", "|true"),
            ("compensate", "|true"),
            ("balance", "|'random'|'least-busy'"),
            ("shed.queue_delay", "||'20ms'"),
            ("limit.queue_delay", "||'20ms'"),
            (
                "health",
                "|{ every = '200ms' }|{ preset = 'haproxy', every = '300ms' }|{ preset = 'kubernetes', every = 1 }",
            ),
            ("eject", "||{ preset = 'nginx', out_for = 1 }|{ preset = 'envoy', most_out = 0.5 }|{ failures = 2 }"),
            ("panic_below", "|||0|0.7"),
            if name == "'a'" { ("zones", "['east', 'west']") } else { ZONES },
            ERROR_RATE,
            ("throttle.rate", "||'1/s'"),
        ];
        text += &(table(random, "service", &fields) + &calls(random, "service", below));
        // The two services call each other: b's endpoint leads back to a's.
        let back = "|[{ to = 'a', endpoint = 'x', timeout = '300ms' }]|[{ to = 'a', endpoint = 'x', op = 'write' }]";
        text += &table(
            random,
            "service.endpoint",
            &[("name", "'x'"), WORK, ("call", if name == "'b'" { back } else { "" })],
        );
        if name == "'a'" {
            text += &calls(random, "service.endpoint", &[]);
        }
    }
    text += &table(random, "cache", &[("name", "'k'"), ("hit_rate", "|0.5"), ("latency", "|'5ms'"), ZONES]);
    let fields = [
        ("name", "'d'"),
        WORK,
        ("replica_lag", "|1"),
        ("replay_lag", "|1"),
        ZONES,
        ERROR_RATE,
        ("switch_time", "1"),
        ("read_failover", "|true"),
        ("idempotent", "|true"),
        ("cancel", "|true"),
    ];
    text += &table(random, "database", &fields);
    for name in ["'q'", "'r'"] {
        let is_kafka = random.u8(..3) == 0;
        let of_kafka = |choices| if is_kafka { choices } else { "" };
        let fields = [
            ("name", name),
            ("broker", of_kafka("'kafka'")),
            ("commit_every", of_kafka("|0|1")),
            ("session_timeout", of_kafka("|1|3")),
            ZONES,
            ("lock", "'100ms'|2"),
            ("max_deliveries", if is_kafka { "|3" } else { "1|3" }),
            ("ttl", "|1"),
            ("dead_letter_expired", "|true"),
            ("quota", "|20"),
            ("partitions", "|2"),
            ("duplicate_window", "|1"),
            ("latency", "|'40ms'"),
        ];
        text += &table(random, "queue", &fields);
    }
    for (name, queues) in [("'c'", "'q'|['q', 'r']"), ("'e'", "|'r'|['q/dead-letter', 'q']")] {
        let fields = [
            ("name", name),
            ("queues", queues),
            ("workers", "1|3"),
            ("instances", "|2"),
            WORK,
            ZONES,
            ERROR_RATE,
            ("prefetch", "|3"),
            ("deduplicate", "|true"),
            ("peek_lock", "||false"),
            ("renew_lock", "|true"),
            ("dead_letter_lasting", "|true"),
            ("compensate", "|true"),
            ("call", "|[{ to = 'd', op = 'write', timeout = '100ms' }]|[{ to = 'r', buffer = 'memory' }]"),
        ];
        text += &table(random, "consumer", &fields);
    }
    for _ in 0..random.usize(..7) {
        let (kind, target) = random
            .choice([
                ("'crash'|'stall'|'partition'|'refuse'|'error'|'lost-ack'|'slow'", "'a'|'b'|'c'|'d'|'e'|'k'|'q'|'r'"),
                ("'crash'|'stall'|'refuse'", "'a'|'c'|'q'"),
                ("'host-loss'|'crash'|'partition'|'stall'|'refuse'|'error'|'slow'", ZONE_NAMES),
                ("'host-loss'", "'a'|'b'|'c'|'d'|'k'"),
                ("'poison'|'read-error'|'denied'", "'q'|'r'"),
            ])
            .unwrap();
        text += &table(
            random,
            "fault",
            &[
                ("target", target),
                ("kind", kind),
                ("from", "0|2|3.5|5"),
                ("until", "|6|7|9"),
                ("instance", if target == ZONE_NAMES { "" } else { "||0" }),
            ],
        );
    }
    text +=
        &table(random, "event", &[("at", "4|6"), ("action", "'failover'"), ("target", "'d'"), ("mode", "|'forced'")]);
    text += &table(random, "event", &[("at", "7"), ("action", "'drain'"), ("target", "'q'")]);
    text +=
        &table(random, "event", &[("at", "3|6"), ("action", "'scale'"), ("target", "'a'|'c'"), ("instances", "1|4")]);
    let fields = [
        ("name", "'w'"),
        ("target", "'a'|'c'|'d'|'q'"),
        ("signal", "'down'|'errors'|'depth'"),
        ("window", "1"),
        ("repeat", "|2"),
    ];
    text + &table(random, "detector", &fields) + "then = [{ action = 'restart', takes = 0.5 }]\n"
}

#[test]
fn the_ledger_balances_in_random_systems() {
    const ENDS: [&str; 5] =
        ["messages_completed", "messages_waiting", "messages_dead_lettered", "messages_expired", "messages_lost"];
    let mut seen = [0; ENDS.len()];
    for seed in 0..400 {
        let text = system(seed);
        let report = report(&Document::new(&text));
        let summary = &report["summary"];
        let sum = |names: &[&str]| names.iter().map(|name| summary[name].as_u64().unwrap()).sum::<u64>();
        assert_eq!(sum(&["requests"]), sum(&["succeeded", "failed", "in_flight"]), "{text}");
        assert_eq!(sum(&["messages_acknowledged"]), sum(&ENDS), "{text}");
        assert!(sum(&["writes_lost"]) <= sum(&["writes_acknowledged"]), "{text}");
        if !["buffer =", "peek_lock", "'default'", "wait = false"].iter().any(|risk| text.contains(risk)) {
            assert_eq!(summary["messages_lost"], 0, "{text}");
        }
        let outages = report["outages"].as_array().unwrap();
        let downtime: f64 = outages.iter().map(|outage| outage["duration_s"].as_f64().unwrap()).sum();
        assert!(downtime <= 12.0 && (downtime - summary["downtime_s"].as_f64().unwrap()).abs() < 1e-9, "{text}");
        for finding in report["findings"].as_array().unwrap().iter().filter(|finding| finding["fix"].is_array()) {
            assert!(Run::new(&applied(&Document::new(&text), finding)).is_ok(), "{finding}: {text}");
        }
        seen.iter_mut().zip(ENDS).for_each(|(seen, end)| *seen += u64::from(sum(&[end]) > 0));
    }
    assert!(seen.iter().all(|systems| *systems >= 20), "some ends are hardly tried: {seen:?}");
}

#[test]
fn the_size_of_a_slice_changes_nothing() {
    for document in (0..10).map(|seed| Document::new(&system(seed))) {
        let mut run = Run::new(&document).unwrap();
        let sliced = std::iter::repeat_with(|| run.advance(7).unwrap())
            .find_map(|step| if let Step::Done(report) = step { Some(report) } else { None });
        assert_eq!(sliced.unwrap().to_json(Lang::En).parse::<Value>().unwrap(), report(&document));
    }
}
