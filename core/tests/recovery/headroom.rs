//! Whether the rest of a system carries its load after a loss, as the worksheet and its mitigations judge it.

use drillboard_core::{Document, Lang};
use serde_json::{Value, json};

use crate::worksheet::{doubt, fill, mitigated, single_points, small, with_changes};
use crate::{changed, check, check_within, fault, scenario};

/// Two instances with one worker each, for 10 requests per second.
fn pair(changes: &[&str]) -> Document {
    small(&[&["detector=", "A.instances=2", "A.workers=1", "C.retry.attempts=2"], changes].concat())
}

/// The mitigation for the loss of one process or zone.
fn mitigation<'a>(sheet: &'a Value, component: &str) -> &'a Value {
    let (failure, one_instance) = (if component == "east" { "host-loss" } else { "crash" }, component == "api");
    let is_it = |row: &&Value| {
        row["component"] == component && row["failure"] == failure && row["one_instance"] == one_instance
    };
    let rank = &sheet["rows"].as_array().unwrap().iter().find(is_it).unwrap()["rank"];
    sheet["mitigations"].as_array().unwrap().iter().find(|it| it["rank"] == *rank).unwrap()
}

#[test]
fn a_loss_is_a_single_point_if_the_rest_falls_behind_too_slowly_to_fail_within_the_fault() {
    // Each instance serves 9.1, 9.99 or 11.1 requests per second. After 25 s, the wait is still under 2.5 s.
    for stop in ["seed=0", "client.users.until=90s"] {
        let with = |work: &str| single_points(&pair(&[stop, &format!("A.work.fixed={work}")]));
        assert_eq!(["110ms", "101ms", "90ms"].map(with), [json!(["api"]), json!(["api"]), json!([])], "{stop}");
    }
    // Nothing else reads the queue.
    let sending = scenario(&["service=", "cache=", "database=", "C.to=orders"]);
    assert!(single_points(&sending).as_array().unwrap().contains(&json!("billing")));
    // After a crash at 15 s, another consumer takes over 45 s later.
    let group = changed(sending, &["duration=60s", "queue.orders.broker=kafka", "consumer.billing.instances=3"]);
    assert_eq!(single_points(&group), json!(["orders"]));
}

#[test]
fn with_random_arrivals_no_seed_clears_a_slight_overload_or_doubts_a_fair_margin() {
    for seed in 0..6 {
        let seed = format!("seed={seed}");
        let is_clear = |work: &str| {
            let document = pair(&[&seed, "client.users.arrivals=poisson", work]);
            single_points(&document) == json!([]) && doubt(&document).is_empty()
        };
        // One instance alone is loaded to 102%, 100% or 80%.
        assert_eq!(
            ["A.work.fixed=102ms", "A.work.fixed=100ms", "A.work.fixed=80ms"].map(is_clear),
            [false, false, true],
            "{seed}"
        );
    }
}

#[test]
fn a_full_load_is_not_cleared_by_a_few_samples_of_idle_workers() {
    // One instance alone is loaded to exactly 100%. With these seeds, its queue is short for most of the run.
    for (workers, rate, seed) in [(1, 100, 20), (16, 100, 9)] {
        let text = format!(
            "format = 1\nkind = 'recovery'\nduration = '120s'\nseed = {seed}\n\
            [[client]]\nname = 'users'\nrate = '{rate}/s'\narrivals = 'poisson'\n\
            call = [{{ to = 'api', timeout = '5s', retry.attempts = 2 }}]\n\
            [[service]]\nname = 'api'\ninstances = 2\nworkers = {workers}\nwork.exponential = '{}ms'\n",
            1000 * workers / rate
        );
        assert!(doubt(&Document::new(&text)).contains("after a lasting loss of: api."), "{workers}");
    }
}

#[test]
fn a_lost_consumer_does_not_count_as_spare_capacity_for_its_queue() {
    // Either consumer alone is loaded to exactly 100%. With this seed, the queue is short for most of the run.
    let consumer =
        |name| format!("[[consumer]]\nname = '{name}'\nqueues = ['orders']\nworkers = 1\nwork.exponential = '10ms'\n");
    let text = format!(
        "format = 1\nkind = 'recovery'\nduration = '120s'\nseed = 4\n\
        [[client]]\nname = 'users'\nrate = '100/s'\narrivals = 'poisson'\ncall = [{{ to = 'orders' }}]\n\
        [[queue]]\nname = 'orders'\n{}",
        ["billing", "spare"].map(consumer).concat()
    );
    assert!(doubt(&Document::new(&text)).contains("after a lasting loss of: billing, spare."));
}

#[test]
fn with_no_health_check_the_retries_of_a_lost_instance_are_shared_by_all_the_others() {
    // Four instances get 2.5 requests per second each, and are loaded to 70% or 105%. One that took every retry would
    // get 4, and be loaded to 112% or more.
    let with = |work| single_points(&pair(&["A.instances=5", work]));
    assert_eq!(["A.work.fixed=280ms", "A.work.fixed=420ms"].map(with), [json!([]), json!(["api"])]);
}

#[test]
fn random_balancing_shares_the_load_of_an_instance_that_is_out_among_all_the_others() {
    // Four instances are loaded to 70%. One that took the whole share of the fifth would be loaded to 112%.
    let changes = ["A.instances=5", "A.work.fixed=280ms", "A.balance=random", "A.health.preset=haproxy"];
    assert_eq!(single_points(&pair(&changes)), json!([]));
}

#[test]
fn a_retry_can_reach_another_instance_of_the_lost_zone() {
    // Of 10,000 requests, those fail whose first attempt and retry both go to one of the lost instances.
    for (instances, zones, share) in [(4, 2, 2.0 / 4.0 / 3.0), (6, 2, 3.0 / 6.0 * 2.0 / 5.0), (6, 3, 2.0 / 6.0 / 5.0)] {
        let zones = &["east", "west", "north"][..zones];
        let document = scenario(&[
            "zone=[{ name = 'east' }, { name = 'west' }, { name = 'north' }]",
            &format!("A.instances={instances}"),
            &format!("A.zones={zones:?}"),
            "client.users.rate=1000/s",
            "C.retry={ attempts = 2, delay = '10ms' }",
            &fault("east", "host-loss"),
        ]);
        check_within(&document, 0.1, json!({ "failed": 10_000.0 * share }));
    }
}

/// Events that set the client's rate at these times.
fn rates(steps: &[(u32, u32)]) -> String {
    let event =
        |(at, rate): &(u32, u32)| format!("{{ at = {at}, action = 'set-rate', target = 'users', rate = '{rate}/s' }}");
    format!("event=[{}]", steps.iter().map(event).collect::<Vec<_>>().join(", "))
}

#[test]
fn the_rest_must_carry_the_peak_whenever_it_comes() {
    // One instance serves 20 requests per second, and the two together 40. The short fault is from 25 s to 50 s.
    for (from, until) in [(1, 23), (4, 14), (30, 40), (60, 85)] {
        let with =
            |peak| single_points(&pair(&["A.work.fixed=50ms", "C.timeout=1s", &rates(&[(from, peak), (until, 10)])]));
        assert_eq!([30, 18].map(with), [json!(["api"]), json!([])], "{from}");
    }
    // A peak of 2 s leaves 20 requests, which wait for 1 s. A longer one would be too much.
    let short = pair(&["A.work.fixed=50ms", &rates(&[(60, 30), (62, 10)])]);
    assert!(single_points(&short) == json!([]) && doubt(&short).contains("after a lasting loss of: api."));
    // Even both instances must queue this one, and one alone clears its 60 requests within the timeout.
    let spike = pair(&["A.work.fixed=50ms", &rates(&[(60, 50), (62, 10)])]);
    assert_eq!((single_points(&spike), doubt(&spike)), (json!([]), String::new()));
}

#[test]
fn each_level_of_load_is_tested_with_the_rates_that_occur_together() {
    // One instance serves 20 requests per second. 21 for 85 s leave 85 requests, which wait for less than the timeout.
    let spiked = pair(&["A.work.fixed=50ms", &rates(&[(1, 21), (86, 1), (95, 50), (96, 1)])]);
    assert_eq!(single_points(&spiked), json!(["api"]));
    // A second client takes over halfway, so the load is never the sum of the two.
    let with = |rate: u32| {
        let call = "call = [{ to = 'api', timeout = 5, retry.attempts = 2 }]";
        let night = format!("client.1={{ name = 'night', rate = '{rate}/s', from = 50, arrivals = 'even', {call} }}");
        let day = format!("client.users.rate={rate}/s");
        let document = pair(&["A.work.fixed=50ms", &night, &day, "client.users.until=50s"]);
        (single_points(&document), doubt(&document))
    };
    assert_eq!([21, 15].map(with), [(json!(["api"]), String::new()), (json!([]), String::new())]);
}

#[test]
fn a_load_that_ends_before_the_run_hides_no_overload() {
    let probe =
        "client.1={ name = 'probe', rate = '0.5/s', arrivals = 'even', call = [{ to = 'api', retry.attempts = 2 }] }";
    for ending in [&[&*rates(&[(95, 1)])][..], &[probe, "client.users.until=60s"]] {
        assert_eq!(single_points(&pair(&[&["A.work.fixed=102ms"], ending].concat())), json!(["api"]), "{ending:?}");
    }
}

#[test]
fn a_lone_consumer_is_a_single_point_even_if_bursts_make_a_backlog_anyway() {
    // It serves 20 messages per second, and a burst brings 90 per second for a minute.
    let bursts = "client.users.bursts={ every = '10 min', lasts = '1 min', share = '90%' }";
    let slow = ["consumer.billing.workers=1", "consumer.billing.work.fixed=50ms", "duration=120s", bursts];
    let document = changed(scenario(&["service=", "cache=", "database=", "C.to=orders"]), &slow);
    assert_eq!(single_points(&document), json!(["billing", "orders"]));
}

#[test]
fn an_overload_counts_if_work_is_dropped_or_users_wait_in_turn() {
    // The client does not wait for its write. One instance takes 6.7 or 11.1 of the 10 per second, and rejects the rest.
    let front = "service.1={ name = 'front', instances = 2, call = [{ to = 'api', op = 'write', wait = false, retry = { attempts = 2, on = 'connect' } }] }";
    let with = |work| single_points(&pair(&[front, "C.to=front", "A.queue_limit=2", work]));
    assert_eq!(["A.work.fixed=150ms", "A.work.fixed=90ms"].map(with), [json!(["api"]), json!([])]);
    // 190 users who think for 100 s wait 190 × 1 s − 100 s = 90 s for one worker, and about 1 s for two.
    let users =
        ["client.users.rate=", "client.users.arrivals=", "client.users.concurrency=190", "client.users.think=100s"];
    let closed = pair(&[&users[..], &["A.work.fixed=1s", "C.timeout=", "duration=300s"]].concat());
    assert_eq!(single_points(&closed), json!(["api"]));
}

#[test]
fn an_overload_elsewhere_is_not_blamed_on_the_loss() {
    // `reports` is at 90% of its capacity, so now and then its client times out for a while.
    let client = "client.1={ name = 'staff', rate = '9/s', call = [{ to = 'reports', timeout = '4 s' }] }";
    let service = "service.1={ name = 'reports', workers = 1, work.exponential = '100ms' }";
    for seed in 0..6 {
        let random = ["client.users.arrivals=poisson", "A.work.fixed=80ms", &format!("seed={seed}")];
        let names = single_points(&pair(&[&random[..], &[client, service]].concat()));
        assert!(!names.as_array().unwrap().contains(&json!("api")), "{seed}");
    }
}

#[test]
fn the_headline_is_not_clear_if_capacity_is_taken_away_or_a_freeze_downs_a_client() {
    let headline = |changes: &[&str]| fill(&pair(changes)).headline().get(Lang::En);
    assert!(headline(&["C.timeout=0.5s"]).starts_with("There is no single point"));
    let scale = |count| format!("event.0={{ at = 5, action = 'scale', target = 'api', instances = {count} }}");
    assert!(headline(&["C.timeout=0.5s", &scale(3)]).starts_with("There is no single point"));
    assert!(headline(&["C.timeout=0.5s", &scale(1)]).ends_with("not proven."));
    // With no timeout, each user soon waits for the frozen instance.
    let users = ["client.users.rate=", "client.users.arrivals=", "client.users.concurrency=5", "client.users.think=1s"];
    assert!(headline(&[&users[..], &["C.timeout="]].concat()).contains("has a frozen instance"));
}

#[test]
fn a_mitigation_is_tested_under_a_lasting_fault() {
    let document = pair(&["A.work.fixed=110ms"]);
    let sheet = mitigated(&document);
    let found = mitigation(&sheet, "api");
    let message = found["message"].as_str().unwrap();
    assert!(message.starts_with("Run 4 instances") && message.contains("even if the fault lasts"), "{message}");
    let crash = "fault.0={ target = 'api', kind = 'crash', instance = 0, from = 25 }";
    let lasting = |document| changed(document, &[crash, "duration=1000s"]);
    check(&lasting(with_changes(&document, &found["changes"])), json!({ "failed": 0, "recovered": true }));
    check(&lasting(document), json!({ "recovered": false }));

    let sheet = mitigated(&scenario(&["service=", "cache=", "database=", "C.to=orders"]));
    let message = mitigation(&sheet, "billing")["message"].as_str().unwrap();
    assert!(message.starts_with("Run 2 instances") && message.contains("even if the fault lasts"), "{message}");
}

#[test]
fn a_second_zone_gets_enough_instances_to_carry_the_load_alone() {
    // Moving one of the two instances would leave 9.1 requests per second for a load of 10.
    let sheet = mitigated(&pair(&["A.work.fixed=110ms", "zone.0={ name = 'east' }", "A.zones=['east']"]));
    let message = mitigation(&sheet, "east")["message"].as_str().unwrap();
    assert!(message.contains("double the instances") && !message.contains("enough"), "{message}");
}

#[test]
fn a_mitigation_says_what_it_does_not_achieve() {
    // A buffer holds the messages only until the queue is back.
    let sending = ["cache=", "database=", "A.call.0={ to = 'orders' }"];
    let sheet = mitigated(&scenario(&sending));
    let message = mitigation(&sheet, "orders")["message"].as_str().unwrap();
    assert!(message.starts_with("Buffer") && message.contains("not enough if the fault lasts"), "{message}");
    // The mitigation's timeout of 50 ms fails the calls that the scenario's own fault slows to 100 ms.
    let slow = "fault.0={ target = 'sql', kind = 'slow', factor = 20, from = 20, until = 30 }";
    let reading = ["cache=", "queue=", "consumer=", "A.call.0={ to = 'sql', op = 'write' }", slow];
    let sheet = mitigated(&scenario(&[&reading[..], &["goal.at_most.failed=0"]].concat()));
    assert!(sheet["mitigations"].to_string().contains("it leaves a goal missed"), "{}", sheet["mitigations"]);
}
