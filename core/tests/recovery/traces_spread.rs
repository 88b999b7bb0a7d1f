//! What a mean hides: slow requests, bursts, and a run that is too short for its goal.

use drillboard_core::Document;
use serde_json::{Value, json};

use crate::traces_support::{Span, Study, get, import, otlp, web};
use crate::{changed, check, codes, report};

fn imported(count: i64, trace: impl Fn(i64) -> Span) -> Study {
    let text = otlp(&Vec::from_iter((0..count).map(trace)));
    import(&[("a.json", text.as_bytes())], None, Some("100%")).unwrap()
}

fn request(work: i64) -> Span {
    web(work + 12, [get("api", 5, work + 7)])
}

fn run(study: &Study, changes: &[&str]) -> Value {
    report(&changed(study.document.clone(), changes))
}

fn figure(report: &Value, name: &str) -> f64 {
    report["summary"][name].as_f64().unwrap()
}

#[test]
fn a_timeout_cuts_off_the_stalls_that_the_traces_show() {
    let study = imported(1000, |index| request(if index % 125 == 60 { 900 + index / 2 } else { 18 + index % 5 }));
    study.check("service.api.endpoint.0.work", &["slow.share=0.8%"]);
    let cut = run(&study, &["service.web.endpoint.0.call.0.timeout=200ms", "duration=1h"]);
    // 8 in 1,000 are slower than the timeout. Three standard deviations of 36,000 requests are 0.0014.
    assert!((figure(&cut, "success_rate") - 0.992).abs() < 0.0014, "{cut}");
}

#[test]
fn work_with_two_peaks_keeps_its_median_and_its_mean() {
    let study = imported(1000, |index| request(if index % 10 < 3 { 200 } else { 10 }));
    let report = run(&study, &["duration=1h"]);
    assert!((figure(&report, "latency_p50_s") - 0.022).abs() < 0.001, "{report}");
    assert!((figure(&report, "latency_mean_s") - (0.3 * 0.212 + 0.7 * 0.022)).abs() < 0.002, "{report}");
}

#[test]
fn work_with_three_peaks_keeps_its_mean_and_its_stalls() {
    // Of 1,000 requests, the counts and times of the two slower peaks, and the time of the rest.
    for ([middle, slowest], [quick, slow, stall]) in [([496, 4], [2, 20, 2000]), ([20, 10], [10, 100, 1000])] {
        let work = |index: i64| {
            if index < slowest {
                stall
            } else if index < slowest + middle {
                slow
            } else {
                quick
            }
        };
        let study = imported(1000, |index| request(work(index * 37 % 1000)));
        let (mean, share) = ((0..1000).map(work).sum::<i64>() as f64 / 1e6, slowest as f64 / 1000.0);
        let simulated = figure(&run(&study, &["duration=3h"]), "latency_mean_s") - 0.012;
        assert!((simulated / mean - 1.0).abs() < 0.1, "{simulated} against {mean}");
        let cut = run(&study, &["service.web.endpoint.0.call.0.timeout=300ms", "duration=1h"]);
        assert!(1.0 - figure(&cut, "success_rate") > 0.75 * share, "{cut}");
    }
}

#[test]
fn one_slow_request_is_no_peak_and_steady_requests_are_no_burst() {
    let study = imported(1000, |index| request(if index == 0 { 900 } else { 18 + index % 5 }));
    study.check("", &["service.api.endpoint.0.work.slow=", "client.0.bursts="]);
}

#[test]
fn traced_bursts_overload_workers_that_the_mean_rate_does_not() {
    // 200 requests in 2 s, every 20 s. Two workers serve 20 per second, so the nth waits 40 n ms.
    let study = imported(2000, |index| request(100).delayed(index / 200 * 20_000 + index % 200 * 10 - index * 100));
    study.says("come in bursts");
    let changes = ["service.api.workers=2", "client.0.call.0.timeout=3s", "duration=1h"];
    let success = figure(&run(&study, &changes), "success_rate");
    assert!((success - (3.0 - 0.112) / 0.04 / 200.0).abs() < 0.02, "{success}");
    assert_eq!(figure(&run(&study, &[&changes[..], &["client.0.bursts="]].concat()), "success_rate"), 1.0);
}

#[test]
fn a_long_mild_burst_does_not_hide_a_sharp_one_and_quiet_traces_do_not_remove_it() {
    // 10 per second for 100 s, with 200 more in one second, and 50 more per second for 10 s.
    let start = |index: i64| match index {
        0..1000 => 100 * index,
        1000..1200 => 20_000 + 5 * (index - 1000),
        _ => 50_000 + 20 * (index - 1200),
    };
    let study = imported(1700, |index| request(10).delayed(start(index) - 100 * index));
    let first_second = figure(&run(&study, &["client.0.arrivals=even", "duration=1s"]), "requests");
    assert!((first_second - 210.0).abs() < 10.0, "{first_second}");

    let quiet = otlp(&Vec::from_iter((0..1000).map(|_| request(10))));
    let again = import(&[("b.json", quiet.as_bytes())], Some(&study.document), Some("100%")).unwrap();
    assert!(again.document.folded_text().contains("bursts"));
}

const SMALL: &str = r#"format = 1
kind = "recovery"
duration = "100 s"
client = [{ name = "users", rate = "10/s", arrivals = "even", call = [{ to = "api" }] }]
service = [{ name = "api", workers = 100, work.fixed = "10 ms" }]
"#;

#[test]
fn bursts_keep_the_mean_rate_and_hold_their_share() {
    let bursts = "client.0.bursts={ share = '80%', lasts = '2 s', every = '10 s' }";
    for (duration, requests) in [("duration=2s", 80), ("duration=6s", 90), ("duration=100s", 1000)] {
        check(&changed(Document::new(SMALL), &[bursts, duration]), json!({ "requests": requests }));
    }
    check(&changed(Document::new(SMALL), &[bursts]), json!({ "recovered": true, "diagnosis": "none" }));
}

#[test]
fn a_burst_starts_at_the_given_time() {
    let bursts = "client.0.bursts={ share = '100%', lasts = '2 s', every = '10 s', at = '13 s' }";
    for (duration, requests) in [("duration=4s", 50), ("duration=12s", 100)] {
        check(&changed(Document::new(SMALL), &[bursts, duration]), json!({ "requests": requests }));
    }
}

#[test]
fn a_pause_between_bursts_does_not_hide_an_overload() {
    let recovers = |every: &str, work: &str| {
        let bursts = format!("client.0.bursts={{ share = '100%', lasts = '2 s', every = '{every}' }}");
        let consumer =
            format!("consumer=[{{ name = 'reader', queues = ['jobs'], workers = 1, work.fixed = '{work}' }}]");
        let changes = [&bursts, "queue=[{ name = 'jobs' }]", &consumer, "client.0.call.0.to=jobs", "duration=120s"];
        report(&changed(Document::new(SMALL), &changes))["summary"]["recovered"] == true
    };
    // The mean rate is 10 per second. The reader handles 9 or 12.5.
    assert_eq!(
        [("60 s", "111 ms"), ("10 min", "111 ms"), ("60 s", "80 ms")].map(|it| recovers(it.0, it.1)),
        [false, false, true]
    );
}

#[test]
fn the_worksheet_tries_each_failure_during_a_burst() {
    let bursts = "client.0.bursts={ share = '50%', lasts = '5 s', every = '100 s' }";
    let changes = [bursts, "client.0.call.0.timeout=1s"];
    let rows = crate::worksheet::rows(&changed(Document::new(SMALL), &changes));
    // The fault lasts for 25 s of 100, which hold the burst's 500 requests and 20/95 of the other 500.
    let worst = rows.iter().filter_map(|row| row["failed"].as_f64()).fold(0.0, f64::max);
    assert!(worst >= 600.0, "{rows:?}");
}

#[test]
fn a_success_rate_needs_enough_requests_if_they_can_fail_at_random() {
    let is_doubted = |changes: &[&str]| {
        let report = report(&changed(Document::new(SMALL), changes));
        assert_eq!(figure(&report, "failed"), 0.0);
        assert_eq!(codes(&report).contains(&"too-few-requests"), report["goal_met"] == false);
        report["goal_met"] == false
    };
    // With no failure in 1,000, the rate of failure may still be 3 in 1,000.
    let (rare, strict) = ("service.api.error_rate=0.001%", "goal.at_least.success_rate=99.8%");
    assert!(is_doubted(&[rare, strict]));
    assert!(!is_doubted(&[rare, "goal.at_least.success_rate=99.6%"]));
    assert!(!is_doubted(&[strict]));
    assert!(!is_doubted(&[rare, strict, "client.0.call.0.fallback=default"]));
}

#[test]
fn a_goal_needs_a_whole_burst_and_enough_stalls() {
    let doubts = |changes: &[&str]| {
        let report = report(&changed(Document::new(SMALL), &[&["goal.at_most.latency_p99_s=1"], changes].concat()));
        assert_eq!(report["goal_met"], codes(&report).is_empty(), "{report}");
        codes(&report).join(" ")
    };
    let bursts = "client.0.bursts={ share = '20%', lasts = '2 s', every = '100 s', at = '99 s' }";
    assert_eq!([doubts(&[bursts]), doubts(&[bursts, "client.0.bursts.at=150s"])], ["untested-burst", ""]);
    // 1,000 requests hold 5 stalls, and 7,000 hold 35.
    let stalls = "service.api.work.slow={ share = '0.5%', p50 = '500 ms' }";
    assert_eq!([doubts(&[stalls]), doubts(&[stalls, "duration=700s"])], ["too-few-requests", ""]);
}

#[test]
fn the_worksheet_waits_for_the_next_burst_to_see_a_recovery() {
    let changes = ["client.0.bursts={ share = '100%', lasts = '5 s', every = '100 s' }", "client.0.call.0.timeout=1s"];
    let rows = crate::worksheet::rows(&changed(Document::new(SMALL), &changes));
    assert!(!rows.is_empty() && rows.iter().all(|row| row["verdict"] != "stays-down"), "{rows:?}");
}

#[test]
fn the_worksheet_also_starts_each_failure_amid_a_burst() {
    let least = |changes: &[&str], target: &str, kind: &str, column: &str| {
        let rows = crate::worksheet::rows(&changed(Document::new(SMALL), changes));
        let of_failure = rows.iter().filter(|row| row["component"] == target && row["failure"] == kind);
        of_failure.map(|row| row[column].as_u64().unwrap()).min().unwrap()
    };
    // A burst sends 1,000 requests in 5 s. The health check has long acted if the crash came 10 s before it.
    let rare = "client.0.bursts={ share = '100%', lasts = '5 s', every = '100 s' }";
    let checked = [rare, "service.api.instances=2", "service.api.health={ every = '1 s', failures = 2 }"];
    // From 37.5 s until the second check at 39 s, half of 200 requests per second go to the dead instance.
    assert!(least(&checked, "api", "crash", "failed").abs_diff(150) <= 2);
    // The replica lacks the last 500 ms of writes, which come at 200 or at 50 per second.
    for (bursts, lost) in [(rare, 100), ("client.0.bursts={ share = '100%', lasts = '2 s', every = '10 s' }", 25)] {
        let database = "database=[{ name = 'sql', replica_lag = '500 ms' }]";
        let writing = [bursts, database, "client.0.call=[{ to = 'sql', op = 'write' }]"];
        assert!(least(&writing, "sql", "host-loss", "lost").abs_diff(lost) <= 1, "{bursts}");
    }
}

#[test]
fn a_percentile_needs_enough_answers_if_latency_is_random() {
    let is_met = |changes: &[&str]| {
        let report = report(&changed(Document::new(SMALL), changes));
        assert_eq!(codes(&report).contains(&"too-few-requests"), report["goal_met"] == false);
        report["goal_met"] == true
    };
    // With none of 200 answers over the limit, 3 in 200 may still be. That is over 1%, and under 5%.
    let (random, short) = ("service.api.work={ exponential = '10 ms' }", "duration=20s");
    for goal in ["goal.at_most.latency_p99_s=1", "client.0.goal.at_most.latency_p99_s=1"] {
        assert_eq!(
            [is_met(&[goal, random, short]), is_met(&[goal, random]), is_met(&[goal, short])],
            [false, true, true]
        );
    }
    assert!(is_met(&["goal.at_most.latency_p95_s=1", random, short]));
    for source in ["service.api.balance=random", "client.0.call.0.retry.preset=aws", "client.0.arrivals=poisson"] {
        assert!(!is_met(&["goal.at_most.latency_p99_s=1", source, short]), "{source}");
    }
}

#[test]
fn a_short_fault_amid_a_burst_hides_nothing_of_the_whole_fault() {
    // The burst is the window's last second. A crash within it repeats writes, and retries outlast it.
    let changes = [
        "client.0.bursts={ share = '30%', lasts = '1 s', every = '25 s', at = '24 s' }",
        "client.0.call=[{ to = 'api', timeout = '2 s', retry = { attempts = 3, delay = '1 s' } }]",
        "service.api.call=[{ to = 'store', op = 'write' }, { to = 'back' }]",
        "service.1={ name = 'back', instances = 2, workers = 100, work.fixed = '50 ms' }",
        "service.2={ name = 'store', instances = 2, workers = 100, work.fixed = '5 ms' }",
    ];
    let document = changed(Document::new(SMALL), &changes);
    let crash = crate::worksheet::row(&crate::worksheet::rows(&document), "api", "crash").clone();
    // Of the 175 requests from 25 s to 49 s, the last second's 7 get through on their third try. The burst before the
    // fault leaves 56 ms × 75/s = 4 in flight.
    assert!(crash["failed"].as_u64().unwrap().abs_diff(175 - 7 + 4) <= 1, "{crash}");
    assert!(crash["duplicated"].as_u64() > Some(0), "{crash}");
    assert!(crate::worksheet::single_points(&document).as_array().unwrap().contains(&json!("api")));
}

#[test]
fn a_fault_between_bursts_proves_no_goal_and_a_usual_burst_is_no_surge() {
    let with = |starts: &[f64]| {
        let fault = |from: &f64| format!("{{ target = 'api', kind = 'crash', from = {from}, until = {} }}", from + 5.0);
        let faults = format!("fault=[{}]", Vec::from_iter(starts.iter().map(fault)).join(", "));
        let bursts = "client.0.bursts={ share = '80%', lasts = '2 s', every = '40 s', at = '20 s' }";
        report(&changed(Document::new(SMALL), &[bursts, &faults, "goal.at_least.success_rate=10%"]))
    };
    assert_eq!(with(&[45.0, 58.0])["goal_met"], true);
    // The second burst is from 60 s to 62 s, and a fault must meet half of it.
    for (from, is_tested) in [(55.5, false), (56.0, true), (61.0, true), (61.5, false)] {
        let report = with(&[from]);
        assert_eq!((report["goal_met"] == true, codes(&report).contains(&"untested-burst")), (is_tested, !is_tested));
        assert_eq!(report["summary"]["diagnosis"], "errors");
    }
}

#[test]
fn what_the_traces_miss_is_not_proven_by_a_quicker_model() {
    // The model always answers in 10 ms.
    let is_met = |traced: &str, change: &str| {
        let observed = format!("client.0.observed={{ p50 = '10 ms', error_rate = '0%', {traced} }}");
        let confirmed = [&observed[..], "client.0.call.0.timeout=5s", "goal.at_least.success_rate=99%", change];
        let report = report(&changed(Document::new(SMALL), &confirmed));
        assert_eq!(codes(&report).contains(&"model-misfit"), report["goal_met"] == false, "{report}");
        report["goal_met"] == true
    };
    let mild = "requests = 200, p95 = '15 ms', p99 = '18 ms', mean = '12 ms'";
    for (key, traced) in [
        ("client.0.call.0.timeout", 18),
        ("goal.at_most.latency_p99_s", 18),
        ("client.0.goal.at_most.latency_p95_s", 15),
        ("goal.at_most.latency_mean_s", 12),
    ] {
        assert_eq!([traced - 1, traced + 1].map(|ms| is_met(mild, &format!("{key}={ms}ms"))), [false, true], "{key}");
    }
    // Of under 100 requests, the 99th percentile is the slowest one, which may be a cold start.
    let slow_tail = |requests: u32| is_met(&format!("requests = {requests}, p99 = '50 ms'"), "seed=1");
    assert_eq!([slow_tail(99), slow_tail(100)], [true, false]);
}

#[test]
fn an_import_keeps_the_latencies_that_a_goal_can_limit() {
    // From 101 ms to 200 ms, each once.
    let study = imported(100, |trace| request(89 + trace));
    let latencies = [("p50", "150 ms"), ("p95", "195 ms"), ("p99", "199 ms")];
    assert!(latencies.iter().all(|(key, time)| study.document.folded_text().contains(&format!("{key} = \"{time}\""))));
    assert!(["150", "151"].iter().any(|ms| study.document.folded_text().contains(&format!("mean = \"{ms} ms\""))));
}
