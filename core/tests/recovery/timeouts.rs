//! The plan of timeouts and retries, and the flags on settings that work against each other.

use drillboard_core::base::Job;
use drillboard_core::labs::recovery::{Portion, SheetFormat, TimeoutPlan, TimeoutTrials};
use drillboard_core::{Document, Lang};
use serde_json::{Value, json};

use crate::worksheet::with_changes;
use crate::{changed, check, codes, fault, report, scenario};

/// The service works for 10 ms, and then calls one that works for 40 ms.
fn chain(changes: &[&str]) -> Document {
    let back = "service.1={ name = 'back', work = { fixed = '40ms' } }";
    let base = [
        "cache=",
        "database=",
        "queue=",
        "consumer=",
        "duration=40s",
        back,
        "C.timeout=1s",
        "A.call=[{ to = 'back' }]",
    ];
    scenario(&[&base, changes].concat())
}

fn plan_on(cores: usize, document: &Document) -> Value {
    let portions = Portion::all(cores).into_iter().map(|it| TimeoutTrials::run(document, it).finish(drop).unwrap());
    TimeoutPlan::of(portions.collect()).export(SheetFormat::Json, Lang::En).parse().unwrap()
}

#[test]
fn an_optional_call_gets_a_timeout_that_lets_its_caller_answer() {
    let document = chain(&["A.call.0.fallback=default"]);
    let plan = plan_on(1, &document);
    let [outer, inner] = [0, 1].map(|call| &plan["calls"][call]);
    assert_eq!(
        json!([outer["planned"]["timeout_s"], inner["slow_answer_s"], inner["now"]["timeout_s"]]),
        json!([1.0, 0.04, null])
    );
    let longest = inner["planned"]["timeout_s"].as_f64().unwrap() * inner["planned"]["attempts"].as_f64().unwrap();
    assert!((0.08..0.99).contains(&longest), "{inner}");
    assert!(plan["mean_harm_planned"].as_f64() < plan["mean_harm_now"].as_f64());
    assert_eq!(plan_on(3, &document), plan);

    let planned = with_changes(&document, &plan["changes"]);
    check(&planned, json!({ "failed": 0, "default_answers": 0 }));
    check(&changed(planned, &[&fault("back", "stall")]), json!({ "failed": 0 }));
    assert!(report(&changed(document, &[&fault("back", "stall")]))["summary"]["failed"].as_u64() > Some(80));
}

/// For each policy that was tried, whether it was ruled out for the goal's sake.
fn break_a_goal(document: &Document) -> Vec<bool> {
    let portions = Portion::all(2).into_iter().map(|it| TimeoutTrials::run(document, it).finish(drop).unwrap());
    let plan = TimeoutPlan::of(portions.collect());
    Vec::from_iter(plan.candidates[2..].iter().map(|row| row[2].get(Lang::En) == "Leaves a goal missed or not proven"))
}

#[test]
fn a_policy_that_misses_a_goal_which_is_met_now_is_ruled_out() {
    // While the optional call hangs, a request takes its 10 ms of work and that call's timeout. Every policy
    // gives it at least 2 × 40 ms.
    let optional = ["A.call.0.fallback=default", "A.call.0.timeout=50ms", &fault("back", "stall")];
    let document = changed(chain(&optional), &["goal.at_most.latency_p99_s=65ms"]);
    assert_eq!(report(&document)["goal_met"], true);
    assert!(!break_a_goal(&document).contains(&false) && !break_a_goal(&chain(&optional)).contains(&true));
}

#[test]
fn a_policy_that_leaves_a_met_goal_unproven_is_ruled_out() {
    // Slowed down, the call takes 400 ms. A timeout that fails it leaves only quick answers to count.
    let document = chain(&[&fault("back", "slow"), "fault.0.factor=10", "goal.at_most.latency_p99_s=1s"]);
    assert_eq!(report(&document)["goal_met"], true);
    let plan = plan_on(1, &document);
    assert_eq!(report(&with_changes(&document, &plan["changes"]))["goal_met"], true, "{plan}");
    assert!(break_a_goal(&document).contains(&true));
    // A goal that the 410 ms miss already is no reason.
    assert!(!break_a_goal(&changed(document, &["goal.at_most.latency_p99_s=200ms"])).contains(&true));
}

#[test]
fn a_plan_leaves_no_flag_and_sends_no_write_twice() {
    let retry = "retry={ attempts = 3 }";
    let document = chain(&[
        "C.op=write",
        &format!("C.{retry}"),
        "A.call.0.op=write",
        "A.call.0.timeout=2s",
        &format!("A.call.0.{retry}"),
    ]);
    let findings = report(&document)["findings"].to_string();
    assert!(
        findings.contains("This call can take 6 s, but users gives up after 1 s") && findings.contains("3 × 3 = 9"),
        "{findings}"
    );

    let plan = plan_on(1, &document);
    let flags =
        |when: &str| json!([plan["calls"][1][when]["outlasts_caller"], plan["calls"][1][when]["retries_multiply"]]);
    assert_eq!([flags("now"), flags("planned")], [json!([true, true]), json!([false, false])]);
    let planned = with_changes(&document, &plan["changes"]);
    assert_eq!(codes(&report(&planned)), [""; 0]);
    check(&changed(planned, &[&fault("back", "lost-ack")]), json!({ "writes_duplicated": 0 }));
}

#[test]
fn a_retry_that_covers_everyday_errors_is_kept() {
    let call = "A.call=[{ to = 'back', op = 'write', timeout = '200ms', retry = { attempts = 4 } }]";
    let plan = plan_on(1, &chain(&["service.back.error_rate=10%", "service.back.idempotent=true", call]));
    assert_eq!(plan["calls"][1]["planned"]["attempts"], 4);
}

#[test]
fn a_grpc_retry_is_kept_within_a_deadline_that_fits_its_caller() {
    let call = "A.call=[{ to = 'back', timeout = '3s', retry = { preset = 'grpc' }, fallback = 'default' }]";
    let plan = plan_on(1, &chain(&["service.back.error_rate=10%", call]));
    let (now, planned) = (&plan["calls"][1]["now"], &plan["calls"][1]["planned"]);
    assert!(planned["attempts"] == now["attempts"] && planned["deadline_s"].as_f64().unwrap() < 1.0, "{plan}");
}

#[test]
fn the_table_holds_every_setting_that_was_tested() {
    let spare = "service.2={ name = 'spare', work = { fixed = '40ms' } }";
    let plan = plan_on(1, &chain(&[spare, "A.call=[{ to = 'back', timeout = 2, deadline = 3, fallback = 'spare' }]"]));
    let [first, fallback] = [1, 2].map(|row| &plan["calls"][row]);
    assert_eq!(json!([first["now"]["deadline_s"], first["planned"]["deadline_s"]]), json!([3.0, null]));
    assert_eq!(
        json!([fallback["target"], fallback["fallback"], fallback["now"]["outlasts_caller"]]),
        json!(["spare", true, true])
    );
    assert!(fallback["planned"]["timeout_s"].as_f64().unwrap() < 1.0);
}

#[test]
fn a_new_likelihood_outdates_a_plan() {
    let rated = chain(&["worksheet.rating.0={ target = 'api', kind = 'crash', likelihood = 'high' }"]);
    let [plain, rated, named] = [chain(&[]), rated, chain(&["title=New"])].map(|it| it.parse().unwrap());
    assert_eq!([&rated, &named].map(|now| TimeoutPlan::holds_for(&plain, now)), [false, true]);
}

#[test]
fn a_limit_holds_through_a_call_with_none_but_not_through_one_that_is_not_waited_for() {
    let deep = ["database=[{ name = 'sql' }]", "service.back.call=[{ to = 'sql', timeout = '2s' }]"];
    assert_eq!(codes(&report(&chain(&deep))), ["timeout-outlasts-caller"]);
    assert_eq!(codes(&report(&chain(&[&deep[..], &["A.call.0.wait=false"]].concat()))), [""; 0]);
}

#[test]
fn a_system_that_fails_anyway_gets_no_plan() {
    let result = TimeoutTrials::run(&chain(&["C.timeout=1ms"]), Portion::all(1)[0]).finish(drop);
    assert!(result.err().unwrap().to_string().contains("no healthy period"));
}

#[test]
fn a_plan_is_outdated_by_a_change_to_what_it_was_checked_against() {
    let (goal, crash) = ("goal.at_most.failed=0", fault("back", "crash"));
    let holds = |then: &[&str], now: &[&str]| {
        let [then, now] = [then, now].map(|changes| chain(changes).parse().unwrap());
        TimeoutPlan::holds_for(&then, &now)
    };
    assert_eq!([holds(&[], &[goal]), holds(&[goal], &[goal, &crash]), holds(&[], &[&crash])], [false, false, true]);
}
