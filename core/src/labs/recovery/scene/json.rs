//! The lab's own entries in the JSON report.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::ser::SerializeMap;

use super::{RecoveryScene, Stage, error_counts};
use crate::base::Lang;
use crate::labs::recovery::figures::Until;
use crate::labs::recovery::telemetry::to_seconds;
use crate::labs::recovery::{Analysis, clients};
use crate::report::Flat;

#[derive(Serialize)]
struct JsonComponent<'a> {
    name: &'a str,
    kind: &'a str,
    offered: u64,
    succeeded: u64,
    failed: u64,
    /// The attempts that this component sends to others.
    attempts: u64,
    amplification: Option<f64>,
    latency_mean_s: Option<f64>,
    depth_max: usize,
}

#[derive(Serialize)]
struct JsonClient<'a> {
    name: &'a str,
    weight: f64,
    summary: Flat<'a>,
}

#[derive(Serialize)]
struct JsonErrors<'a> {
    component: &'a str,
    error: &'a str,
    transient: bool,
    count: u64,
}

#[derive(Serialize)]
struct JsonOutage<'a> {
    from_s: f64,
    until_s: Option<f64>,
    duration_s: f64,
    clients: Vec<&'a str>,
    failed: u64,
}

#[derive(Serialize)]
struct JsonMoment {
    at_s: f64,
    stage: Stage,
    message: String,
}

#[derive(Serialize)]
struct JsonDiagnostics<'a> {
    message: String,
    onset_s: Option<f64>,
    errors: Vec<JsonErrors<'a>>,
    most_deliveries: u32,
}

impl Analysis {
    pub(crate) fn write_json<M: SerializeMap>(
        &self,
        scene: &RecoveryScene,
        lang: Lang,
        report: &mut M,
    ) -> Result<(), M::Error> {
        let run = &self.run;
        let ratio = |sum: f64, whole: u64| (whole > 0).then(|| sum / whole as f64);
        let components = run.meters.iter().enumerate().map(|(component, meter)| {
            let attempts = run.attempts(|leg| leg.from == component);
            JsonComponent {
                name: run.name(component),
                kind: run.design.components[component].role.choice().word,
                offered: meter.offered,
                succeeded: meter.succeeded,
                failed: meter.failed,
                attempts,
                amplification: ratio(attempts as f64, meter.offered),
                latency_mean_s: ratio(to_seconds(meter.latency), meter.succeeded),
                depth_max: run.metrics.samples[component].iter().map(|sample| sample.depth).max().unwrap_or(0),
            }
        });
        report.serialize_entry("components", &components.collect::<Vec<_>>())?;

        let summaries: Vec<_> =
            (0..run.design.scenario.client.len()).map(|own| clients::summary(self, own, Until::End)).collect();
        let clients = run.design.scenario.client.iter().zip(&summaries);
        let clients =
            clients.map(|(client, own)| JsonClient { name: &client.name.0, weight: client.weight, summary: Flat(own) });
        report.serialize_entry("clients", &clients.collect::<Vec<_>>())?;

        let outages = self.availability.outages.iter().map(|outage| JsonOutage {
            from_s: outage.from.seconds(),
            until_s: outage.is_over.then(|| outage.until.seconds()),
            duration_s: outage.length().seconds(),
            clients: outage.clients.iter().map(|client| run.name(*client)).collect(),
            failed: outage.failed,
        });
        report.serialize_entry("outages", &outages.collect::<Vec<_>>())?;

        let moments = scene.moments.first.iter().map(|(at, stage, words)| JsonMoment {
            at_s: at.seconds(),
            stage: *stage,
            message: words.get(lang),
        });
        report.serialize_entry("timeline", &moments.collect::<Vec<_>>())?;

        let errors = error_counts(run).into_iter().map(|error| JsonErrors {
            component: run.name(error.origin),
            error: error.kind.choice().word,
            transient: error.kind.is_transient(),
            count: error.count,
        });
        let diagnostics = JsonDiagnostics {
            message: scene.diagnosis.get(lang),
            onset_s: self.diagnosis.onset.map(|at| at.seconds()),
            errors: errors.collect(),
            most_deliveries: run.metrics.most_deliveries,
        };
        report.serialize_entry("diagnostics", &diagnostics)?;

        let kinds = ["failed", "lost", "duplicated", "dead_lettered", "half_done", "unanswered"];
        let examples: BTreeMap<_, _> = kinds.into_iter().zip(&run.totals().examples).collect();
        report.serialize_entry("example_requests", &examples)
    }
}
