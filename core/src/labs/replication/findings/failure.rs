//! Failures whose figures may look better than the real thing.

use crate::base::{Lang, Localize, Message, Moment, Path, SimTime, Stress};
use crate::labs::replication::model::{Outcome, Policy};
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
        "The listed times are not the worst for RTO. After a failure at {at}, more log must be applied, and service returns after {rto}.",
        "所列时刻并不是 RTO 最差的时刻：若在 {at} 发生故障，需要回放更多日志，服务要 {rto}后才能恢复。",
        at,
        rto = Stress(rto)
    );
    Some(Finding::new("worse-failure-time", Severity::Warning, Path::of("failure").join(count - 1), message))
}

/// A listed time stands for that time of any day, but the run starts with nothing at risk.
pub(super) fn timing(outcome: &Outcome) -> Option<Finding> {
    let (design, duration) = (&outcome.design, outcome.design.scenario.duration);
    let examined = outcome.failure_rpo().filter(|_| !design.scenario.failure.is_empty())?;
    let limit = design.upper_limit("failure_rpo_s").map(SimTime::from_seconds);
    let is_worse = |rpo: SimTime| {
        rpo.seconds() > 1.25 * examined.seconds() + 60.0 || limit.is_some_and(|limit| examined <= limit && rpo > limit)
    };
    let finding = |index: usize, rpo: SimTime, message: Message, day: Moment, longer: Option<Patch>| {
        let path = Path::of("failure").join(index).join("at");
        let change = Patch::set_text(path.clone(), &day.localize(Lang::En));
        let finding = Finding::new("failure-timing", Severity::Warning, path, message)
            .fix(say!("examine {day} instead", "改为分析 {day}", day), longer.into_iter().chain([change]));
        let decides = limit.is_some_and(|limit| rpo > limit) || design.upper_limit("failure_lost_bytes").is_some();
        if decides { finding.unproven() } else { finding }
    };
    design.scenario.failure.iter().enumerate().find_map(|(index, failure)| {
        let at = failure.at;
        let days = || (1..).map(|day| at.0 + SimTime::DAY.times(day)).take_while(|time| *time <= duration);
        let Some((rpo, day)) = outcome.rpo_at(days()).into_iter().zip(days().map(Moment)).max() else {
            let tomorrow = at.0 + SimTime::DAY;
            let rpo = carried_over(outcome, tomorrow).filter(|rpo| is_worse(*rpo))?;
            let message = say!(
                "The run starts with both sites in agreement, so the failure at {at} cannot lose what the day before left unsent.",
                "模拟开始时两个机房数据一致，因此 {at} 的故障不会丢失前一天遗留的未同步数据。",
                at = Stress(at)
            );
            let longer = Patch::set(Path::of("duration"), (duration + SimTime::DAY).exact().get(Lang::En));
            return Some(finding(index, rpo, message, Moment(tomorrow), Some(longer)));
        };
        let message = say!(
            "The same time as {at} on a later day is worse: a failure at {day} loses {rpo} of data.",
            "与 {at} 相同的钟点在之后的日子里更差：{day} 的故障会丢失 {rpo}的数据。",
            at,
            day,
            rpo = Stress(rpo)
        );
        is_worse(rpo).then(|| finding(index, rpo, message, day, None))
    })
}

/// About what a failure at this time after the run would lose, if lasting writes that are pending at the end of a run of
/// a day or more may not have landed by then.
fn carried_over(outcome: &Outcome, at: SimTime) -> Option<SimTime> {
    let (duration, stats) = (outcome.design.scenario.duration, &outcome.record.metrics.systems);
    let policies = Policy::at_end(&outcome.design);
    let is_pending = |system: &usize| stats[*system].backlog > 0 && outcome.traffic()[*system].usual > 0.0;
    let queued_at = |system: usize| policies.get(system).map_or(duration, |policy| policy.queue_time(duration));
    let queued = (0..stats.len()).filter(is_pending).map(queued_at).max()?;
    let sending = |system: usize| outcome.time_alone(stats[system].backlog, stats[system].backlog_copies, system);
    let landed = (0..stats.len()).filter_map(sending).fold(queued, |time, sending| time + sending);
    let at_end = outcome.rpo_at([duration - SimTime(1)].into_iter())[0];
    (duration >= SimTime::DAY && landed > at).then_some(at_end + (at - duration))
}
