//! Failures whose figures may look better than the real thing.

use crate::base::{Lang, Localize, Moment, Path, SimTime, Stress};
use crate::labs::replication::model::Outcome;
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

pub(super) fn no_steps(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    if design.scenario.failover.total().is_some() || !outcome.failures().first()?.is_timed {
        return None;
    }
    let message = say!(
        "No failover step has a time, so RTO assumes that the failure is noticed and the switch is made at once.",
        "没有填写任何切换步骤的耗时，因此 RTO 假定故障被立即发现并立即切换。"
    );
    let finding = Finding::new("no-failover-steps", Severity::Warning, Path::of("failover"), message);
    Some(if design.upper_limit("failure_rto_s").is_some() { finding.unproven() } else { finding })
}

pub(super) fn slower_at_another_time(outcome: &Outcome) -> Option<Finding> {
    let count = Some(outcome.design.scenario.failure.len()).filter(|count| *count > 0)?;
    let (examined, (at, rto)) = (outcome.worst_of_failures(|failure| failure.rto)?, outcome.slowest_return()?);
    let limit = outcome.design.upper_limit("failure_rto_s").filter(|limit| examined.seconds() <= *limit);
    if rto.seconds() <= limit.unwrap_or(f64::MAX).min(1.1 * examined.seconds()) {
        return None;
    }
    let at = Moment(at.floor(SimTime::SECOND));
    let message = say!(
        "The failure times that you listed miss the worst RTO. After a failure at {at}, the standby has more log to apply, and service returns after {rto}.",
        "所列时刻并不是 RTO 最差的时刻：若在 {at} 发生故障，需要回放更多日志，服务要 {rto}后才能恢复。",
        at,
        rto = Stress(rto)
    );
    let finding = Finding::new("worse-failure-time", Severity::Warning, Path::of("failure").join(count - 1), message);
    // A bound on the figure is about the listed times, but the RTO goal is about a failure at any time.
    Some(if outcome.design.scenario.goal.rto.is_some_and(|goal| rto > goal) { finding.unproven() } else { finding })
}

pub(super) fn later_days(outcome: &Outcome) -> Option<Finding> {
    let (scenario, later) = (&outcome.design.scenario, outcome.later_days()?);
    let is_longer = later.duration > scenario.duration;
    let longer = is_longer.then(|| Patch::set_time(Path::of("duration"), later.duration));
    let moved = scenario.failure.iter().enumerate().filter_map(|(index, failure)| {
        let at = Some(failure.at.0 + later.delay).filter(|at| *at > failure.at.0 && *at <= later.duration)?;
        Some(Patch::set_text(Path::of("failure").join(index).join("at"), &Moment(at).localize(Lang::En)))
    });
    let (path, label) = match later.delay {
        SimTime::ZERO => ("duration", say!("run for {duration}", "模拟 {duration}", duration = later.duration)),
        _ => ("failure", say!("move the failure times to that day", "把故障时刻改到那一天")),
    };
    let finding = Finding::new("worse-on-later-days", Severity::Warning, Path::of(path), later.message.clone());
    let finding = finding.fix(label, longer.into_iter().chain(moved));
    Some(if later.is_decisive { finding.unproven() } else { finding })
}
