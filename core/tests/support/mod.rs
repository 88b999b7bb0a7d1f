//! What the labs' tests share.

use drillboard_core::base::Job;
use drillboard_core::catalog::Lab;
use drillboard_core::lab::Plan;
use drillboard_core::scenario::{Field, Kind};
use drillboard_core::{Document, Lang, run};
use serde_json::Value;

#[track_caller]
pub fn changed(mut document: Document, changes: &[&str]) -> Document {
    changes.iter().for_each(|change| document.set(change).unwrap());
    document
}

#[track_caller]
pub fn report(document: &Document) -> Value {
    run(document).unwrap().to_json(Lang::En).parse().unwrap()
}

pub fn codes(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["code"].as_str().unwrap()).collect()
}

/// Checks summary figures, numbers to within a share of what is expected.
#[track_caller]
pub fn check_within(document: &Document, share: f64, expected: Value) {
    let summary = &report(document)["summary"];
    for (name, want) in expected.as_object().unwrap() {
        let got = summary.get(name).unwrap();
        let is_close = got.as_f64().zip(want.as_f64()).is_some_and(|(got, want)| (got - want).abs() <= want * share);
        assert!(is_close || got == want, "{name} is {got}, not {want}");
    }
}

#[track_caller]
#[allow(dead_code, reason = "one lab's figures are less exact")]
pub fn check(document: &Document, expected: Value) {
    check_within(document, 1e-9, expected);
}

#[track_caller]
pub fn plan(document: &Document) -> Value {
    let (report, plan) = Plan::of(document).finish(drop).unwrap();
    plan.to_json(report, Lang::En).parse().unwrap()
}

#[track_caller]
pub fn advice<'a>(plan: &'a Value, id: &str) -> &'a Value {
    plan["recommendations"].as_array().unwrap().iter().find(|advice| advice["id"] == id).unwrap()
}

/// The scenario after a recommendation's fix, if it has one.
pub fn applied(document: &Document, advice: &Value) -> Document {
    let mut document = document.clone();
    for change in advice["fix"].as_array().into_iter().flatten() {
        document.set(&format!("{}={}", change["path"].as_str().unwrap(), change["value"].as_str().unwrap())).unwrap();
    }
    document
}

/// The paths of the fields that hold one value other than text, in the first item of each list.
fn leaves(prefix: &str, fields: &[Field]) -> Vec<String> {
    let paths = |field: &Field| match field.kind {
        Kind::Table(inner) => leaves(&format!("{prefix}{}.", field.key), inner),
        Kind::List(inner) => leaves(&format!("{prefix}{}.0.", field.key), inner),
        Kind::Text | Kind::Values(Kind::Text) | Kind::Bounds => Vec::new(),
        _ => vec![format!("{prefix}{}", field.key)],
    };
    fields.iter().flat_map(paths).collect()
}

/// Puts each extreme value in each declared field. The document must have an item in every list but that of options.
pub fn try_extremes(document: &Document, lab: Lab) {
    #[rustfmt::skip]
    const EXTREMES: [&str; 11] = ["0", "1", "1000", "1ns", "36500d", "1e18", "18446744073709551615", "100 Tbit/s", "1 bit/s", "0/s", "100%"];
    const NONSENSE: [&str; 5] = ["-1", "nan", "inf", "1e999", "²"];
    let with_option = changed(document.clone(), &["option.+={ name = 'a' }"]);
    for path in leaves("", lab.fields()) {
        let document = if path.starts_with("option.") { &with_option } else { document };
        let refusal = |value| {
            run(&changed(document.clone(), &[&format!("{path}={value}")])).err().map(|problem| problem.to_string())
        };
        EXTREMES.into_iter().for_each(|value| drop(refusal(value)));
        for value in NONSENSE {
            let (key, refusal) = (path.rsplit('.').next().unwrap(), refusal(value));
            assert!(
                refusal.as_ref().is_some_and(|refusal| refusal.contains(&format!("{key}: "))),
                "{path}={value}: {refusal:?}"
            );
        }
    }
}
