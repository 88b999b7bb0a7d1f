//! A second import revises what the first inferred, and keeps what the user changed.

use drillboard_core::Document;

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
