//! Each client's own figures and goal.

use super::Analysis;
use super::availability::{Outage, missed_by};
use super::figures::{FIGURES, Until, count, ratio};
use super::scenario::Role;
use super::scene::fault_name;
use super::telemetry::Meter;
use crate::base::{Message, Path, Problem, SimTime, Stress, list, sort_by_key};
use crate::report::{Bound, Breakdown, Figure, Finding, Severity, Summary, Value};
use crate::scenario::Node;

/// The figures that a client has: those that its table shows first, and the rest.
const MAIN: [&str; 6] = ["success_rate", "downtime_s", "requests", "latency_p50_s", "latency_p95_s", "latency_p99_s"];
const OTHERS: [&str; 5] = ["succeeded", "failed", "latency_mean_s", "recover_s", "recovered"];

/// Whether each client has this figure of its own.
pub fn is_of_clients(figure: &Figure) -> bool {
    MAIN.contains(&figure.name) || OTHERS.contains(&figure.name)
}

pub(super) fn bounds(root: &Node) -> Result<Vec<Bound>, Problem> {
    let (bounds, names) = (Bound::of_parts(root, &FIGURES)?, MAIN.iter().chain(&OTHERS).copied());
    match bounds.iter().find(|bound| names.clone().all(|name| name != bound.figure_name())) {
        Some(bound) => Err(problem!("A client has no such figure of its own.", "单个客户端没有这项指标。")
            .hint(say!("A client's figures are: {names}.", "可用的指标：{names}。", names = list(names)))
            .at(bound.path().clone())),
        None => Ok(bounds),
    }
}

/// The client whose goal holds this bound.
pub(super) fn bounded(analysis: &Analysis, bound: &Bound) -> Option<usize> {
    analysis.run.design.scenario.client.iter().position(|client| Some(&client.name.0) == bound.part.as_ref())
}

pub(super) fn missed_goals(analysis: &Analysis) -> impl Iterator<Item = Finding> {
    let missed = |bound: &Bound| bound.missed(&summary(analysis, bounded(analysis, bound)?, Until::End), &[]);
    let clients = analysis.run.design.with_role(Role::Client);
    let unproven = clients.filter_map(|client| unproven_goal(analysis, client));
    analysis.run.design.client_bounds.iter().filter_map(missed).chain(unproven)
}

/// Other clients' requests say nothing about the goal of one that sends none, or sends none during a fault.
fn unproven_goal(analysis: &Analysis, client: usize) -> Option<Finding> {
    let (run, availability) = (&analysis.run, &analysis.availability);
    let has_goal = run.design.client_bounds.iter().any(|bound| bounded(analysis, bound) == Some(client));
    let name = Stress(run.name(client));
    let (code, message) = if !has_goal || availability.services.is_empty() {
        return None;
    } else if availability.of_client(client).is_none() {
        let message = say!(
            "{name} has no request to judge by, so its goal is not proven.",
            "{name} 没有可供判断的请求，因此其目标未经证实。",
            name
        );
        ("no-requests", message)
    } else {
        let fault = missed_by(run, client).filter(|fault| !availability.untested.contains(fault))?;
        let message = say!(
            "No request from {name} runs into this fault, so the client's goal is not proven: {fault}.",
            "{name} 没有请求遇到以下故障，因此其目标未经证实：{fault}。",
            name,
            fault = fault_name(run, fault)
        );
        ("no-fault", message)
    };
    Some(Finding::new(code, Severity::Warning, run.design.components[client].path.clone(), message).unproven())
}

pub(super) fn summary(analysis: &Analysis, client: usize, until: Until) -> Summary {
    let (metrics, meters) = analysis.run.counts(until);
    let (meter, latency) = (&meters[client], metrics.latency_of(client));
    let lengths = analysis.availability.of_client(client).map(|service| service.outages.iter().map(Outage::length));
    let has_recovered = analysis.availability.has_client_recovered(client);
    let longest = lengths.clone().filter(|_| has_recovered == Some(true)).map(|all| all.max().unwrap_or_default());
    let values = [
        ratio(meter.succeeded, meter.succeeded + meter.failed),
        lengths.map(|all| all.fold(SimTime::ZERO, |sum, length| sum + length)).into(),
        count(meter.offered),
        latency.percentile(50).into(),
        latency.percentile(95).into(),
        latency.percentile(99).into(),
        count(meter.succeeded),
        count(meter.failed),
        latency.mean_seconds().into(),
        longest.into(),
        has_recovered.map_or(Value::Null, Value::Flag),
    ];
    Summary(MAIN.iter().chain(&OTHERS).map(|name| (*name).into()).zip(values).collect())
}

/// A client that has sent requests and had none answered counts as failing.
pub(super) fn weighted_success(analysis: &Analysis, meters: &[Meter]) -> Option<f64> {
    let (mut sum, mut weights) = (0.0, 0.0);
    for (client, meter) in analysis.run.design.scenario.client.iter().zip(meters).filter(|(_, meter)| meter.offered > 0)
    {
        sum += client.weight * meter.succeeded as f64 / (meter.succeeded + meter.failed).max(1) as f64;
        weights += client.weight;
    }
    (weights > 0.0).then(|| sum / weights)
}

/// The clients with the lowest success rate come first. With one client, the whole system's figures are its own.
pub(super) fn breakdown(analysis: &Analysis) -> Option<Breakdown> {
    let row = |client| (Message::of(analysis.run.name(client)), summary(analysis, client, Until::End));
    let mut rows: Vec<_> = analysis.run.design.with_role(Role::Client).map(row).collect();
    sort_by_key(&mut rows, |(_, summary)| summary.get("success_rate").number().map(f64::to_bits));
    (rows.len() > 1).then(|| Breakdown {
        title: say!("By client", "按客户端"),
        list: Path::of("client"),
        part: say!("Client", "客户端"),
        columns: [&MAIN[..], &OTHERS].map(|names| names.iter().map(|name| (*name).into()).collect()),
        total: rows.len(),
        rows,
    })
}
