//! The goal's bounds on figures. An upper bound on RPO is an RPO goal, so it also covers risks that its figure omits.

use super::model::Outcome;
use super::verdict::at_least;
use crate::base::{Few, Path, SimTime};
use crate::report::{Bound, Finding, Summary};

const RPO: [&str; 4] = ["rpo_max_s", "rpo_mean_s", "rpo_p95_s", "failure_rpo_s"];
/// An upper bound on one of these is about every system, so it is missed if a failure loses one whole.
const OF_FAILURES: [&str; 4] = ["failure_rpo_s", "failure_lost_bytes", "failure_rto_s", "reprotect_s"];

/// The figures that grow without limit.
pub(super) fn unbounded(outcome: &Outcome) -> Vec<&'static str> {
    let figures = RPO.into_iter().chain(["backlog_max_bytes", "backlog_end_bytes", "catch_up_s", "failure_lost_bytes"]);
    let rto = outcome.design.slow_to_apply().next().map(|_| "failure_rto_s");
    figures.filter(|_| outcome.overload.is_some()).chain(rto).collect()
}

pub(super) fn missed(outcome: &Outcome, summary: &Summary) -> Vec<Finding> {
    let unbounded = unbounded(outcome);
    let missed = |bound: &Bound| {
        let Some(mut finding) = bound.missed(summary, &unbounded) else { return beyond_the_figure(outcome, bound) };
        if bound.figure_name() == "failure_rto_s" {
            let slowest = outcome.failures().iter().max_by_key(|failure| failure.rto.unwrap_or(SimTime::NEVER))?;
            finding.message = finding.message.then(slowest.critical_path());
        }
        Some(finding)
    };
    let named = |finding: Finding| match finding.path == Path::of("goal.rto") {
        true => Finding { code: "rto-missed".into(), ..finding },
        false => finding,
    };
    outcome.design.bounds.iter().filter_map(missed).map(named).collect()
}

pub(super) fn limits_rpo(bound: &Bound) -> bool {
    limits_any(bound, &RPO)
}

/// Whether the bound limits what is lost, which only writes can show.
pub(super) fn limits_loss(bound: &Bound) -> bool {
    limits_rpo(bound) || limits_any(bound, &["failure_lost_bytes"])
}

pub(super) fn limits_a_failure(bound: &Bound) -> bool {
    limits_any(bound, &OF_FAILURES) || limits_any(bound, &["rto_s"])
}

/// Whether the bound at this path must hold on every day, unlike one on a total or on data that grows.
pub(super) fn is_about_any_day(path: &Path) -> bool {
    ["rpo_max_s", "failure_rpo_s", "failure_lost_bytes", "failure_rto_s", "rto_s", "rto"]
        .iter()
        .any(|key| path.ends_in(key))
}

fn limits_any(bound: &Bound, figures: &[&str]) -> bool {
    figures.iter().any(|figure| bound.upper_limit(figure).is_some())
}

/// The longest wait for a scan that a bound on RPO allows. RPO rises steadily during the wait, so its mean is half of it.
pub(super) fn longest_wait(bound: &Bound) -> Option<SimTime> {
    let limit = SimTime::from_seconds(RPO.iter().find_map(|figure| bound.upper_limit(figure))?);
    Some(if bound.figure_name() == "rpo_mean_s" { limit.times(2) } else { limit })
}

/// The figures leave out unprotected projects, the age of the data being seeded, and the time after the end.
fn beyond_the_figure(outcome: &Outcome, bound: &Bound) -> Option<Finding> {
    let design = &outcome.design;
    if let Some(limit) = bound.upper_limit("rto_s").filter(|_| design.studies_failures()) {
        let rto = outcome.worst_of_failures(|failure| failure.rto).filter(|_| design.slow_to_apply().count() == 0);
        let value = rto.map_or(say!("unlimited", "∞"), |rto| {
            say!("{rto} including the time to start the systems", "{rto}（含启动各系统的时间）", rto)
        });
        return rto.is_none_or(|rto| rto.seconds() > limit).then(|| bound.missed_by(value));
    }
    let is_of_failures = limits_any(bound, &OF_FAILURES);
    if !is_of_failures && !limits_rpo(bound) {
        return None;
    }
    let seeding = outcome.seeding_systems();
    let is_lost_whole = |index: usize| match is_of_failures && !design.scenario.failure.is_empty() {
        true => outcome.failures().iter().any(|failure| failure.systems[index].rpo.is_none()),
        false => !design.system(index).is_protected || seeding.contains(&index),
    };
    let at_risk = design.systems().enumerate().filter(|(index, system)| !system.is_exempt() && is_lost_whole(*index));
    let names: Vec<_> = at_risk.map(|(_, system)| system.name).collect();
    if !names.is_empty() {
        let value =
            say!("unlimited while the standby lacks {names}", "∞（备机房缺少 {names} 的数据）", names = Few(names));
        return Some(bound.missed_by(value));
    }
    let (limit, worst) = (design.limit_on_worst_rpo(bound)?, outcome.judged()?);
    (worst.age().seconds() > limit).then(|| bound.missed_by(at_least(worst.age(), worst.has_landed)))
}
