//! A traced system proves nothing until what traces do not show is confirmed, or while its model flatters it.

use drillboard_core::labs::recovery::{Confirmation, Question};
use drillboard_core::{Document, Lang};
use serde_json::json;

use crate::worksheet::{doubt, row, rows};
use crate::{changed, check, codes, report};

const TRACED: &str = r#"format = 1
kind = "recovery"
goal.at_least.success_rate = "99%"
goal.at_most.latency_p50_s = "1 s"

[[client]]
name = "home"
arrivals = "even"
call = [{ to = "api", op = "write" }]
observed = { requests = 600, rate = "2/s", p50 = "150 ms", error_rate = "0%" }

[[service]]
name = "api"
endpoint = [{ name = "GET /", work = { fixed = "100 ms" }, call = [{ to = "sql", op = "write" }] }]
observed = { concurrency = 3, instances = 2, slowest = "400 ms" }

[[database]]
name = "sql"
work = { fixed = "50 ms" }
observed = { concurrency = 2 }
"#;

fn grid(document: &Document) -> Confirmation {
    Confirmation::of(&document.parse().unwrap())
}

fn answer(document: &mut Document, question: Question, name: Option<&str>, text: &str) {
    let changes = grid(document).typed(&document.parse().unwrap(), question, name, text);
    document.edit(&changes).unwrap();
}

fn confirmed() -> Document {
    let mut document = Document::new(TRACED);
    document.edit(&Confirmation::sampled(&document.parse().unwrap(), "10%").unwrap()).unwrap();
    answer(&mut document, Question::Workers, Some("api"), "4");
    for (question, text) in [(Question::Workers, "8"), (Question::Instances, "2"), (Question::Timeout, "none")] {
        assert_eq!(report(&document)["goal_met"], false);
        answer(&mut document, question, None, text);
    }
    document
}

#[test]
fn a_goal_is_met_only_once_every_setting_that_bears_on_it_is_confirmed() {
    let open = grid(&Document::new(TRACED));
    // The rate, two numbers of workers, the instances, two timeouts and the replica's lag.
    assert_eq!(open.open_count(), 7);
    assert_eq!(
        open.answers(Question::Timeout, Some("api")).next().unwrap().hint.as_ref().unwrap().get(Lang::En),
        "slowest: 400 ms"
    );
    check(&Document::new(TRACED), json!({ "requests": 120 }));

    let document = confirmed();
    assert!(document.to_file().contains("workers = 4") && document.to_file().contains("workers = 8"));
    assert_eq!((grid(&document).open_count(), grid(&document).sampling), (1, Some("10%".into())));
    check(&document, json!({ "requests": 1200 }));
    assert_eq!(report(&document)["goal_met"], true);

    // The lag matters as soon as the database fails.
    let lost = report(&changed(document, &["fault.0={ target = 'sql', kind = 'host-loss', from = 59.9 }"]));
    assert!(codes(&lost).contains(&"unconfirmed") && !lost.to_string().contains("Nothing is lost"), "{lost}");
}

#[test]
fn a_row_is_not_proven_if_it_depends_on_an_unconfirmed_setting() {
    let cells = |document: &Document| {
        let rows = rows(document);
        [("home", "surge"), ("api", "refuse"), ("sql", "host-loss")]
            .map(|(name, kind)| row(&rows, name, kind)["proven"] == true)
    };
    assert_eq!(cells(&Document::new(TRACED)), [false, true, false]);
    assert_eq!(cells(&changed(confirmed(), &["database.sql.replica_lag=0s"])), [true; 3]);
}

#[test]
fn a_model_that_is_faster_than_its_traces_proves_no_goal() {
    // The model takes 150 ms.
    let judged = |p50: &str| {
        let report = report(&changed(confirmed(), &[&format!("client.home.observed.p50={p50}")]));
        (codes(&report).contains(&"model-misfit"), report["goal_met"] == true)
    };
    assert_eq!(["140ms", "200ms", "100ms"].map(judged), [(false, true), (true, false), (true, true)]);
}

#[test]
fn a_goal_that_the_traces_miss_is_not_proven() {
    let is_met = |changes: &[&str]| report(&changed(confirmed(), changes))["goal_met"] == true;
    // The model has no errors, and the goal allows 1%.
    assert_eq!(["0.5%", "4%"].map(|rate| is_met(&[&format!("client.home.observed.error_rate={rate}")])), [true, false]);
    let tail = |p99| is_met(&["goal.at_most.latency_p99_s=200ms", &format!("client.home.observed.p99={p99}")]);
    assert_eq!(["190ms", "210ms"].map(tail), [true, false]);
    assert!(!is_met(&["event.0={ at = 0, action = 'set-rate', target = 'home', rate = '20/s' }"]));
}

#[test]
fn the_worksheet_doubts_an_optimistic_model_and_an_unknown_lag() {
    assert!(doubt(&confirmed()).contains("the replica lag of sql"));
    let fast = changed(confirmed(), &["database.sql.replica_lag=0s", "client.home.observed.p50=900ms"]);
    assert!(doubt(&fast).starts_with("The model is faster"));
    assert_eq!(row(&rows(&fast), "home", "surge")["proven"], false);
}

#[test]
fn zones_come_and_go_with_what_is_placed_in_them() {
    let mut document = confirmed();
    answer(&mut document, Question::Zones, None, "east，wset");
    answer(&mut document, Question::Zones, Some("api"), "east, west");
    answer(&mut document, Question::Zones, Some("sql"), "west");
    assert!(!document.to_file().contains("wset"));
    // The traced times already hold the time between zones.
    check(&document, json!({ "latency_mean_s": 0.15 }));

    let fault = "fault.0={ target = 'east', kind = 'crash', from = 30 }";
    assert!(!codes(&report(&changed(document.clone(), &[fault]))).contains(&"unplaced"));
    assert!(codes(&report(&changed(document, &[fault, "database.sql.zones="]))).contains(&"unplaced"));
}
