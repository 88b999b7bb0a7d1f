//! A second import revises what the first inferred, and keeps what the user changed.

use drillboard_core::Document;
use drillboard_core::scenario::Patch;

use crate::changed;
use crate::traces_support::{Study, WEB, attempt, import, message, otlp, query, web};

#[derive(Clone, Copy, PartialEq)]
enum Api {
    Optional,
    Required,
    NeverFails,
    NotWaitedFor,
}

fn traced(api: Api, into: Option<&Document>) -> Study {
    let trace = |index: i64| {
        let fails = index % 10 == 0 && matches!(api, Api::Optional | Api::Required);
        let job = message("worker", "consumer", "jobs", 30, 50).with([query("worker", "mysql", "INSERT x", 35, 40)]);
        let calls = [message("web", "producer", "jobs", 1, 2).with([job]), attempt("api", 5, fails)];
        web(if api == Api::NotWaitedFor { 6 } else { 20 }, calls).failing(fails && api == Api::Required)
    };
    import(&[("a.json", otlp(&Vec::from_iter((0..50).map(trace))).as_bytes())], into, None).unwrap()
}

#[test]
fn an_inferred_setting_lasts_until_traces_contradict_it() {
    let quiet = traced(Api::NeverFails, Some(&traced(Api::Optional, None).document));
    quiet.check(WEB, &["call.api.fallback=default"]);
    let required = traced(Api::Required, Some(&quiet.document));
    required.check(WEB, &["call.api.fallback="]);
    required.says("the new ones contradict them: web GET / → api (fallback).");
    traced(Api::Optional, Some(&required.document)).check(WEB, &["call.api.fallback=default"]);

    let unwaited = traced(Api::NotWaitedFor, None);
    unwaited.check(WEB, &["call.api.wait=false"]);
    traced(Api::NeverFails, Some(&unwaited.document)).check(WEB, &["call.api.wait="]);
}

#[test]
fn what_the_user_added_changed_or_deleted_stays_so() {
    let mut document = changed(
        traced(Api::Optional, None).document,
        &[
            "queue.+={ name = 'spare' }",
            "consumer.worker.queues=['jobs', 'spare', 'jobs/dead-letter']",
            "service.web.endpoint.0.call.api.fallback=",
            "service.web.endpoint.0.call.jobs.wait=false",
            "service.web.endpoint.0.call.+={ to = 'mysql', endpoint = 'INSERT', timeout = '77 ms' }",
        ],
    );
    for api in [Api::Optional, Api::NeverFails, Api::Optional] {
        let again = traced(api, Some(&document));
        again.check(
            WEB,
            &["call=jobs, api, mysql", "call.api.fallback=", "call.jobs.wait=false", "call.mysql.timeout=77 ms"],
        );
        again.check("consumer.worker", &["queues=jobs, spare, jobs/dead-letter"]);
        again.says("although the traces contradict them: web GET / → jobs (wait).");
        document = again.document;
    }
}

/// 400 requests, of which `at_once` start in each 100 ms.
fn at_rate(at_once: i64, into: Option<&Document>) -> Study {
    let trace = |index: i64| web(20, [attempt("api", 5, false)]).delayed(100 * (index / at_once - index));
    import(&[("a.json", otlp(&Vec::from_iter((0..400).map(trace))).as_bytes())], into, None).unwrap()
}

#[test]
fn a_rate_is_asked_for_again_when_newer_traces_show_more_requests() {
    let confirmed = changed(at_rate(1, None).document, &["client.0.rate=30/s"]);
    let same = at_rate(1, Some(&confirmed));
    same.check("client.0", &["rate=30/s"]);
    assert!(same.imported.questions.is_empty());
    let busier = at_rate(10, Some(&confirmed));
    busier.check("client.0", &["rate="]);
    busier.says("Confirm them again: GET / (30/s).");
    busier.says("What share of requests was traced?");
}

#[test]
fn a_renamed_component_keeps_its_name_and_its_settings() {
    let mut document = changed(at_rate(1, None).document, &["service.api.workers=7", "client.0.weight=3"]);
    let names = ["service.api.name=inner", "service.web.name=outer", "client.0.name=home"];
    document.edit(&names.map(|change| Patch::parse(change).unwrap())).unwrap();
    let again = at_rate(1, Some(&document));
    again.check("", &["service=inner, outer", "service.inner.workers=7", "client.home.weight=3"]);
    again.check("", &["service.outer.endpoint.0.call=inner", "client.home.call=outer"]);
}
