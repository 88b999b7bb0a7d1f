//! A small worksheet, worked out by hand.

use drillboard_core::base::Job;
use drillboard_core::labs::recovery::{Mitigation, Portion, SheetFormat, Worksheet};
use drillboard_core::{Document, Lang};
use serde_json::{Value, json};

use crate::{changed, check, fault, scenario};

/// The client and the service alone. A fault lasts from 25 s to 50 s: 250 requests.
pub fn small(changes: &[&str]) -> Document {
    let detector = "detector.0={ name = 'process', target = 'api', signal = 'down', window = 3, statistic = 'min', then = [{ action = 'restart', takes = 4 }] }";
    scenario(
        &[&["cache=", "database=", "queue=", "consumer=", "C.timeout=5.005s", "A.workers=1000", detector], changes]
            .concat(),
    )
}

fn fill_on(cores: usize, document: &Document) -> Worksheet {
    let portions =
        Portion::all(cores).into_iter().map(|portion| Worksheet::test(document, portion).finish(drop).unwrap());
    Worksheet::joined(portions.collect())
}

pub fn fill(document: &Document) -> Worksheet {
    fill_on(1, document)
}

fn exported(worksheet: &Worksheet) -> Value {
    worksheet.export(SheetFormat::Json, Lang::En).parse().unwrap()
}

pub fn mitigated(document: &Document) -> Value {
    let worksheet = fill(document);
    let found = worksheet.worst_failures().into_iter().map(|row| Mitigation::find(document, row).finish(drop).unwrap());
    exported(&worksheet.clone().mitigated(found.collect()))
}

pub fn single_points(document: &Document) -> Value {
    let mut names = exported(&fill(document))["single_points"].as_array().unwrap().clone();
    names.sort_by_key(Value::to_string);
    names.into()
}

pub fn doubt(document: &Document) -> String {
    exported(&fill(document))["doubt"].as_str().unwrap_or_default().into()
}

pub fn rows(document: &Document) -> Vec<Value> {
    exported(&fill(document))["rows"].as_array().unwrap().clone()
}

#[track_caller]
pub fn row<'a>(rows: &'a [Value], component: &str, failure: &str) -> &'a Value {
    let is_it =
        |row: &&Value| row["component"] == component && row["failure"] == failure && row["one_instance"] == false;
    rows.iter().find(is_it).unwrap()
}

pub fn with_changes(document: &Document, changes: &Value) -> Document {
    crate::support::applied(document, &json!({ "fix": changes }))
}

#[test]
fn each_row_has_the_figures_that_arithmetic_gives() {
    let document = small(&[&fault("api", "refuse")]);
    let rows = rows(&document);
    let cells = |row: &Value| {
        json!([
            row["failure"],
            row["verdict"],
            row["failed"],
            row["detect_s"],
            row["recover_s"],
            row["harm"],
            row["rank"]
        ])
    };
    let certain: Vec<_> = rows
        .iter()
        .filter(|row| !["error", "bad-release", "lost-ack"].contains(&row["failure"].as_str().unwrap()))
        .map(cells)
        .collect();
    let expected = [
        json!(["refuse", "undetected", 250, null, 25.0, 1.0, 1]),
        json!(["denied", "undetected", 250, null, 25.0, 1.0, 1]),
        // Those that arrive from 45.1 s on are done at 50.01 s, in time.
        json!(["partition", "undetected", 201, null, 21.0, 0.804, 1]),
        json!(["stall", "undetected", 201, null, 21.0, 0.804, 1]),
        // It is seen to be down at 25, 26 and 27 s, and is back at 31 s. The errors that are left out rank second.
        json!(["crash", "recovers", 60, 2.0, 6.0, 0.24, 3]),
        json!(["slow", "slowed", 0, null, 0.0, 0.0, 5]),
        json!(["surge", "tolerated", 0, null, 0.0, 0.0, 6]),
    ];
    assert_eq!((certain, rows.len()), (expected.into(), 10));
    assert_eq!(fill_on(3, &document), fill(&document));

    // Half of 250, give or take three standard deviations. Its changes give the same run.
    let errors = rows.iter().find(|row| row["failure"] == "error").unwrap();
    assert!(errors["failed"].as_i64().unwrap().abs_diff(125) <= 24);
    check(&with_changes(&document, &errors["changes"]), json!({ "failed": errors["failed"] }));
}

#[test]
fn each_row_is_the_run_that_its_changes_give_from_the_start() {
    let calls = "A.call=[{ to = 'redis', on_miss = 'sql' }, { to = 'orders', timeout = 1, retry = { attempts = 2 } }]";
    let document = scenario(&[calls, "client.users.arrivals=", "A.instances=2", "A.health.every=2s", "C.timeout=3s"]);
    for row in rows(&document) {
        let summary = &crate::report(&with_changes(&document, &row["changes"]))["summary"];
        let [failed, recover] = ["failed", "recover_s"].map(|key| &summary[key]);
        assert!(*failed == row["failed"] && (row["recover_s"].is_null() || *recover == row["recover_s"]), "{row}");
    }
}

/// A small client that weighs three times as much as the large one, and has a service of its own.
const LOGIN: [&str; 2] = [
    "client.1={ name = 'login', rate = '1/s', arrivals = 'even', weight = 3, call = [{ to = 'auth', timeout = 1 }] }",
    "service.1={ name = 'auth', work = { fixed = '10ms' } }",
];

#[test]
fn rows_rank_by_weight_and_not_by_the_number_of_requests() {
    let sheet = exported(&fill(&small(&LOGIN)));
    let rows = sheet["rows"].as_array().unwrap();
    let cells = |name| {
        let row = row(rows, name, "refuse");
        json!([row["failed"], row["harm"], row["clients"]])
    };
    assert_eq!(cells("auth"), json!([25, 0.75, [{ "name": "login", "share": 1.0 }]]));
    assert_eq!(cells("api"), json!([250, 0.25, [{ "name": "users", "share": 1.0 }]]));
    assert_eq!(json!([rows[0]["component"], sheet["single_points"]]), json!(["auth", ["auth", "api"]]));
}

#[test]
fn a_lost_write_counts_ten_times() {
    // The replica lacks the 2 s of writes before the loss, and all 250 during it fail: (250 + 10 × 20) / 250.
    let rows = rows(&scenario(&[
        "cache=",
        "queue=",
        "consumer=",
        "A.call=[{ to = 'sql', op = 'write' }]",
        "database.sql.replica_lag=2s",
    ]));
    let row = row(&rows, "sql", "host-loss");
    assert_eq!(json!([row["lost"], row["harm"]]), json!([20, 1.8]));
}

#[test]
fn a_database_with_no_copy_outside_a_lost_zone_loses_its_data() {
    let base = [
        "cache=",
        "queue=",
        "consumer=",
        "A.call=[{ to = 'sql', op = 'write' }]",
        "zone=[{ name = 'a' }, { name = 'b' }]",
        "A.zones=b",
    ];
    let placed =
        |zones: &str| scenario(&[&base[..], &[zones, "goal.at_most.writes_lost=0", &fault("a", "host-loss")]].concat());
    let cells = |document: &Document| {
        json!([row(&rows(document), "a", "host-loss")["verdict"], crate::report(document)["goal_met"]])
    };
    assert_eq!(cells(&placed("database.sql.zones=a")), json!(["loses-data", false]));
    assert_eq!(cells(&placed("database.sql.zones=b, a")), json!(["tolerated", true]));
}

#[test]
fn a_database_that_is_only_read_is_not_blamed_for_lost_writes() {
    let databases =
        "database=[{ name = 'read', zones = ['a', 'b'] }, { name = 'sql', zones = ['a', 'b'], replica_lag = 2 }]";
    let calls = "A.call=[{ to = 'read' }, { to = 'sql', op = 'write' }]";
    let zones = ["zone=[{ name = 'a' }, { name = 'b' }]", "A.zones=b", "cache=", "queue=", "consumer="];
    let report = crate::report(&scenario(&[&zones[..], &[databases, calls, &fault("a", "host-loss")]].concat()));
    assert!(report["findings"].to_string().contains("The primary of sql lost its disk"), "{report}");
}

#[test]
fn a_zone_is_a_single_point_only_while_something_is_in_it_alone() {
    let zoned =
        ["zone=[{ name = 'a' }, { name = 'b' }]", "detector=", "A.instances=2", "A.zones=a, b", "C.retry.attempts=2"];
    let single_points = |auth: &[&str]| single_points(&small(&[&zoned[..], &LOGIN, auth].concat()));
    assert_eq!(single_points(&["service.auth.zones=b"]), json!(["auth", "b"]));
    let spread = ["service.auth.zones=a, b", "service.auth.instances=2"];
    // With no retry and no health check, half of the requests go on failing.
    assert_eq!(single_points(&spread), json!(["a", "auth", "b"]));
    assert_eq!(single_points(&[&spread[..], &["client.login.call.0.retry.attempts=2"]].concat()), json!([]));
}

#[test]
fn a_failover_excuses_only_the_outage_that_it_ends() {
    let base = [
        "cache=",
        "queue=",
        "consumer=",
        "zone=[{ name = 'a' }, { name = 'b' }]",
        "C.timeout=1s",
        "C.retry={ attempts = 2, on = 'connect' }",
        "A.instances=2",
        "A.zones=a, b",
        "A.call=[{ to = 'sql', op = 'write' }]",
        "database.sql.zones=a, b",
        "database.sql.switch_time=2s",
        "detector.0={ name = 'errors', target = 'sql', signal = 'error-rate', threshold = '25%', then = [{ action = 'failover', mode = 'forced' }] }",
    ];
    let with = |changes: &[&str]| scenario(&[&base, changes].concat());
    assert_eq!(single_points(&with(&[])), json!([]));
    assert_eq!(single_points(&with(&["database.sql.zones=a"])), json!(["a"]));
    // One instance serves 1 / 0.15 s of the 10 requests a second.
    let tight = ["A.workers=1", "A.queue_limit=1", "A.work.fixed=150ms"];
    assert_eq!(single_points(&with(&tight)), json!(["a", "api", "b"]));
    // A planned failover needs the primary that is down.
    assert_eq!(single_points(&with(&["detector.0.then.0.mode=planned"])), json!(["a", "sql"]));
    // The fault lasts for 25 s.
    assert!(doubt(&with(&["database.sql.switch_time=30s"])).contains("single points of failure: a."));
}

#[test]
fn a_client_that_is_seldom_heard_from_never_gets_a_clean_sheet() {
    let rare = [LOGIN[0], LOGIN[1], "client.login.rate=0.05/s", "client.login.arrivals=", "A.instances=2"];
    for seed in 1..=6 {
        let document = small(&[&rare[..], &["C.retry.attempts=2", &format!("seed={seed}")]].concat());
        assert!(single_points(&document) == json!(["auth"]) || !doubt(&document).is_empty(), "seed {seed}");
    }
}

#[test]
fn a_freeze_does_harm_even_if_it_ends_within_the_timeout() {
    // Those that arrive in the first three quarters of the fault wait for more than a quarter of it.
    let rows = rows(&small(&["C.timeout=30s"]));
    let [harm, recover] = ["harm", "recover_s"].map(|key| row(&rows, "api", "stall")[key].as_f64().unwrap());
    assert!((harm - 0.75).abs() < 0.02, "{harm}");
    // They are answered 10 ms after the 25 s freeze.
    assert!((recover - 25.01).abs() < 0.011, "{recover}");
}

#[test]
fn a_mitigation_names_the_failures_that_it_makes_worse() {
    let direct = ["service=", "cache=", "queue=", "consumer=", "C.to=sql", "C.op=write", "C.timeout=1s"];
    let slow = ["client.users.rate=4/s", "duration=240s", "database.sql.replica_lag=1s"];
    let sheet = mitigated(&scenario(&[&direct[..], &slow].concat()));
    let mut messages = sheet["mitigations"].as_array().unwrap().iter().map(|it| it["message"].as_str().unwrap());
    let failover = messages.find(|message| message.starts_with("Fail over")).unwrap();
    assert!(failover.contains("makes these failures worse") || failover.contains("In exchange"), "{failover}");
}

#[test]
fn a_zone_is_never_backed_up_by_one_that_holds_another_system() {
    let provider = "service.1={ name = 'pay', zones = ['theirs'], work = { fixed = '10ms' } }";
    let zones = "zone=[{ name = 'ours' }, { name = 'theirs' }]";
    let sheet =
        mitigated(&small(&["detector=", zones, provider, "A.zones=ours", "A.call=[{ to = 'pay' }]"])).to_string();
    assert!(sheet.contains("of ours in ours 2") && !sheet.contains("of ours in theirs"), "{sheet}");
}

#[test]
fn the_loss_of_a_zone_proves_nothing_while_a_component_is_in_none() {
    let zoned = ["zone=[{ name = 'a' }, { name = 'b' }]", "A.instances=2", "A.zones=a, b", "C.retry.attempts=2"];
    assert_eq!(row(&rows(&small(&zoned)), "a", "host-loss")["verdict"], "tolerated");
    assert_eq!(row(&rows(&small(&[&zoned[..], &LOGIN].concat())), "a", "host-loss")["verdict"], "not-proven");
}

#[test]
fn a_mitigation_does_what_its_row_says() {
    let document = small(&["detector=", "C.timeout=1s"]);
    let sheet = mitigated(&document);
    let of = |failure| {
        let rank = &row(sheet["rows"].as_array().unwrap(), "api", failure)["rank"];
        sheet["mitigations"].as_array().unwrap().iter().find(|it| it["rank"] == *rank).unwrap()
    };
    let message = of("crash")["message"].as_str().unwrap();
    assert!(message.starts_with("Run 2 instances") && message.contains("from 100% to"), "{message}");
    assert!(message.contains("It does not help with: ") && message.contains("denies access"), "{message}");
    let crash = "fault.0={ target = 'api', kind = 'crash', instance = 0, from = 25, until = 50 }";
    check(&changed(with_changes(&document, &of("crash")["changes"]), &[crash]), json!({ "failed": 0 }));
    // Three attempts that each fail half of the time all fail once in 8: 0.125, give or take three standard deviations.
    assert!((of("error")["harm"].as_f64().unwrap() - 0.125).abs() < 0.063, "{}", of("error"));
}

#[test]
fn everyday_errors_are_no_harm_even_in_a_surge() {
    let surge = row(&rows(&small(&["A.error_rate=3%"])), "users", "surge").clone();
    assert_eq!(json!([surge["verdict"], surge["failed"], surge["harm"]]), json!(["tolerated", 0, 0.0]));
}

#[test]
fn a_likelihood_orders_and_parts_rows_that_are_equally_bad() {
    let rows = rows(&small(&["worksheet.rating.0={ target = 'api', kind = 'denied', likelihood = 'high' }"]));
    let cells = |row: &Value| json!([row["failure"], row["likelihood"], row["rank"]]);
    assert_eq!([cells(&rows[0]), cells(&rows[1])], [json!(["denied", "high", 1]), json!(["refuse", null, 2])]);
}

#[test]
fn a_rating_is_for_every_failure_of_one_row_and_moves_no_row_on_the_page() {
    let mut document = small(&["title=Old"]);
    let mut sheet = fill(&document);
    let mut rate = |row: usize, word| {
        let changes = sheet.rows[row].rated(&document.parse().unwrap(), word);
        document.edit(&changes).unwrap();
    };
    [(0, "high"), (1, "high"), (2, "low"), (0, "low"), (2, "")].into_iter().for_each(|(row, word)| rate(row, word));
    assert_eq!(document.to_file().matches("likelihood").count(), 6);
    sheet.follow(&changed(document, &["title=New"]).parse().unwrap());
    assert_eq!([0, 1, 2].map(|row| sheet.rows[row].likelihood()), ["low", "high", ""]);
    assert!(sheet.export(SheetFormat::Markdown, Lang::En).starts_with("# Failure mode analysis: New"));
}

#[test]
fn a_row_counts_the_writes_of_requests_that_then_fail() {
    // Each of the 250 requests during the fault has written to the database before its send is refused.
    let rows = rows(&scenario(&["cache=", "A.call=[{ to = 'sql', op = 'write' }, { to = 'orders' }]"]));
    let row = rows.iter().find(|row| row["component"] == "orders" && row["failure"] == "refuse").unwrap();
    assert_eq!(json!([row["verdict"], row["half_done"]]), json!(["half-done", 250]));
}

#[test]
fn a_freeze_with_no_timeout_is_an_outage_and_a_fault_that_meets_no_request_proves_nothing() {
    let late = "client.1={ name = 'late', rate = '1/s', from = 60, call = [{ to = 'redis' }] }";
    let rows = rows(&scenario(&["database=", "queue=", "consumer=", "A.workers=1000", late]));
    let verdict = |component: &str, failure: &str| {
        rows.iter().find(|row| row["component"] == component && row["failure"] == failure).unwrap()["verdict"].clone()
    };
    assert_eq!([verdict("api", "stall"), verdict("redis", "refuse")], ["undetected", "not-proven"]);
}

#[test]
fn names_stay_text_in_the_exports() {
    let sheet = fill(&Document::new(&small(&[]).to_file().replace("\"users\"", "'=1+1,\"<b>|'")));
    assert!(sheet.export(SheetFormat::Csv, Lang::En).contains("\r\nTolerated,\"'=1+1,\"\"<b>|\",Surges,"));
    assert!(sheet.export(SheetFormat::Markdown, Lang::En).contains(r#"| Tolerated | =1+1,"\<b\>\| | Surges |"#));
}

#[test]
fn a_row_waits_for_locks_to_expire() {
    // The 250 messages whose answers may be lost stay locked until after the run's 100 s. A tenth of them are.
    let rows = rows(&scenario(&["service=", "cache=", "database=", "C.to=orders", "queue.orders.lock=1h"]));
    let row = rows.iter().find(|row| row["component"] == "billing" && row["failure"] == "lost-ack").unwrap();
    assert!(row["verdict"] == "duplicates" && row["duplicated"].as_i64().unwrap().abs_diff(25) <= 15, "{row}");
}

#[test]
fn a_row_waits_for_a_rebalance() {
    // A consumer that crashes at 15 s keeps its partitions until 60 s, when the scenario's own run ends.
    let group = ["duration=60s", "queue.orders.broker=kafka", "consumer.billing.instances=3"];
    let rows = rows(&scenario(&[&["service=", "cache=", "database=", "C.to=orders"][..], &group].concat()));
    let crashes: Vec<_> =
        rows.iter().filter(|row| row["component"] == "billing" && row["failure"] == "crash").collect();
    // The messages since the last commit are then read again.
    assert!(crashes.len() == 2 && crashes.iter().all(|row| row["verdict"] == "duplicates"), "{crashes:?}");
}

#[test]
fn no_failure_is_tolerated_by_a_system_that_fails_anyway() {
    let rows = rows(&small(&["C.timeout=1ms"]));
    assert!(rows.iter().all(|row| row["verdict"] == "not-proven") && rows.len() == 10, "{rows:?}");
}
