//! Whether a failure shows a single point of failure: one process or one zone that nothing takes over from.

use super::tested::TestedFailure;
use crate::base::SimTime;
use crate::labs::recovery::Analysis;
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::{FailoverStep, FaultKind, Role};
use crate::labs::recovery::telemetry::LogEvent;
use crate::labs::recovery::trials::{FailureMode, Harm, Trials};

/// A client with this share of its requests harmed is down, even if it sends too few to show an outage.
const DOWN: f64 = 0.5;

/// Whether the failure takes out one process or one zone.
pub(super) fn is_single_loss(trials: &Trials, mode: &FailureMode) -> bool {
    let component = mode.component(trials.design()).map(|index| &trials.design().components[index]);
    let is_redundant =
        component.is_some_and(|it| it.role != Role::Database && (it.instances > 1 || it.is_replicated()));
    mode.kind == if mode.is_zone { FaultKind::HostLoss } else { FaultKind::Crash }
        && (mode.is_one_instance || !is_redundant)
}

/// Whether one process or one zone takes a client down by not answering. It is not lost, so this is no single point.
pub(super) fn is_downed_by_silence(failure: &TestedFailure) -> bool {
    let FailureMode { kind, is_one_instance, is_zone, .. } = failure.mode;
    let is_silent = (is_one_instance && kind == FaultKind::Stall) || (is_zone && kind == FaultKind::Partition);
    is_silent && failure.clients().iter().any(|(_, share)| *share >= DOWN)
}

/// There is no answer if the run did not finish or cannot tell.
pub(super) fn judge(trials: &Trials, mode: &FailureMode, run: Option<(&Analysis, &Harm)>) -> Option<bool> {
    if !is_single_loss(trials, mode) {
        return Some(false);
    }
    let ((analysis, harm), design) = (run?, trials.design());
    let component = mode.component(design).map(|index| &design.components[index]);
    if trials.lack_of_baseline().is_some() || !analysis.availability.untested.is_empty() {
        return None;
    }
    let end = trials.window.end.min(design.sending_at(10));
    let tenth = SimTime((end - trials.window.start).0 / 10);
    let outages = &analysis.availability.outages;
    let is_down = outages.is_empty() && harm.clients.iter().any(|(_, share)| *share >= DOWN);
    let lasts = is_down || outages.iter().any(|outage| outage.from < end && outage.until >= end - tenth);
    let is_slow_failover = reopened_at(&analysis.run).is_some_and(|at| at + tenth.max(SimTime::SECOND) >= end - tenth);
    match component {
        // The failover hides whatever else the zone's loss would have kept down.
        None if lasts && is_slow_failover => None,
        Some(component) if component.role != Role::Database && !mode.is_one_instance => {
            Some(is_down || !outages.is_empty())
        }
        _ => Some(lasts && !is_slow_failover),
    }
}

/// When the last replica took over, if all that the fault takes out whole is databases with a replica elsewhere.
fn reopened_at(run: &Outcome) -> Option<SimTime> {
    let (fault, components) = (&run.design.faults[0], &run.design.components);
    let is_lost_whole = |index: &&usize| {
        let component = &components[**index];
        let instances = if component.role == Role::Database { 1 } else { component.instances };
        (0..instances).all(|instance| fault.covers(component, instance))
    };
    let reopened = |database: &usize| {
        let entries = || run.metrics.journal.entries.iter().filter(|entry| entry.component == *database);
        let step = |wanted| entries().find(|entry| matches!(entry.what, LogEvent::Step(step) if step == wanted));
        let opening = step(FailoverStep::OpenWrites)?.at;
        // These steps need a live primary, so they end only because the fault does.
        let needs_primary =
            [FailoverStep::Drain, FailoverStep::CatchUp].into_iter().filter_map(step).any(|it| it.at <= opening);
        (!needs_primary && run.unfinished[*database].is_none() && run.design.wholly_lost().is_none()).then_some(opening)
    };
    fault.components.iter().filter(is_lost_whole).map(reopened).reduce(|a, b| Some(a?.max(b?)))?
}
