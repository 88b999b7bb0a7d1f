//! Log streams that the standby cannot keep applying, that copies could hold up, or that are known only in part.

use super::length::lengthen;
use super::{names_of, systems_where};
use crate::base::{BitRate, Share, SimTime};
use crate::labs::replication::model::{Outcome, Room, fair_limits};
use crate::labs::replication::scenario::{Design, Priority, Project};
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

/// The systems that are streams and pass the test, which takes the number of the stream.
fn streams_where(design: &Design, test: &dyn Fn(usize) -> bool) -> Option<Vec<usize>> {
    systems_where(design, &|system| design.stream_of(system).is_some_and(test))
}

pub(super) fn slow_to_apply(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let found: Vec<_> = design.slow_to_apply().map(|stream| design.system_of_stream(stream)).collect();
    let first = design.slow_to_apply().next()?;
    let message = say!(
        "The standby applies the log of {names} at {applied}, but the log is written at {written} on average, so RTO grows every day.",
        "备库回放 {names} 日志的速率为 {applied}，低于平均写入速率 {written}，RTO 会逐日增大。",
        names = names_of(design, &found),
        applied = design.streams()[first].apply_rate?,
        written = BitRate((design.rates[first].mean() * 8.0).round() as u64),
    );
    Some(Finding::new("apply-falls-behind", Severity::Error, design.path(found[0], "apply_rate"), message))
}

/// A stream that meets its goal only because copies happen to keep away from its peak.
pub(super) fn exposed(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let has_goal = |system: usize| design.rpo_goal(system).is_some();
    streams_where(design, &|stream| has_goal(design.system_of_stream(stream))).filter(|_| !outcome.misses_rpo())?;
    let peak = |stream: usize| design.rates[stream].peak_before(design.scenario.duration).0 as f64;
    let copying = |(index, project): (usize, &Project)| match outcome.is_written(index) {
        true => design.ceiling(project.instance_count).unwrap_or(BitRate::MAX).0 as f64,
        false => 0.0,
    };
    let streams = design.streams().iter().enumerate().map(|(index, stream)| peak(index) / stream.compression);
    let mut demands: Vec<_> = design.projects().iter().enumerate().map(copying).chain(streams).collect();
    let room = Room { link: outcome.day.mean_link_capacity(), copies: outcome.day.mean_capacity(None) };
    let (mut shared, mut alone) = (Vec::new(), Vec::new());
    fair_limits(design, room, &demands, &mut shared);
    demands[..design.projects().len()].fill(0.0);
    fair_limits(design, room, &demands, &mut alone);
    let found = streams_where(design, &|stream| {
        let system = design.system_of_stream(stream);
        let is_held = shared[system] < demands[system].min(alone[system]) * (1.0 - 1e-6);
        let misses = |goal| outcome.rpo_at_rate(stream, BitRate(shared[system] as u64)) > goal;
        let never_lags = outcome.record.metrics.systems[system].rpo.max == SimTime::ZERO;
        is_held && never_lags && design.rpo_goal(system).is_some_and(misses)
    })?;
    let message = say!(
        "{names} keeps up only because no copies happen to run while its write rate peaks. If copies ran then, the stream would get {share} of the {peak} that it needs.",
        "{names} 之所以没有延迟，只是因为其高峰期恰好没有复制在进行；一旦同时进行，它需要 {peak}，却只能分到 {share}。",
        names = names_of(design, &found),
        share = BitRate(shared[found[0]] as u64),
        peak = BitRate(demands[found[0]] as u64),
    );
    let finding = Finding::new("stream-exposed", Severity::Warning, design.path(found[0], "priority"), message);
    Some(serve_first(finding, design, &found))
}

/// Adds a fix that gives the streams among these systems high priority, if they share the link with anything else.
pub(super) fn serve_first(finding: Finding, design: &Design, systems: &[usize]) -> Finding {
    let is_raised = |index: &usize| *index >= design.projects().len() && design.priority(*index) != Priority::High;
    let raised: Vec<_> = systems.iter().copied().filter(is_raised).collect();
    let changes = raised.iter().map(|index| Patch::set(design.path(*index, "priority"), "high"));
    let label = say!("give {names} high priority", "把 {names} 设为高优先级", names = names_of(design, &raised).0);
    finding.fix(label, changes.filter(|_| raised.len() < design.systems().len()))
}

pub(super) fn unknown_rates(outcome: &Outcome) -> Option<Finding> {
    let (design, duration) = (&outcome.design, outcome.design.scenario.duration);
    let unknown = |stream: usize| design.rates[stream].unknown_before(duration).seconds() / duration.seconds();
    let found = streams_where(design, &|stream| unknown(stream) > 0.02)?;
    let message = say!(
        "The imported rates of {names} do not cover {share} of the run, which is simulated with no log written. Import at least one whole day.",
        "{names} 导入的速率未覆盖模拟时段的 {share}，这段时间按没有日志处理。请至少导入一整天的数据。",
        names = names_of(design, &found),
        share = Share((0..design.streams().len()).map(unknown).fold(0.0, f64::max)),
    );
    Some(
        Finding::new("stream-rates-partial", Severity::Warning, design.path(found[0], "imported_as"), message)
            .unproven(),
    )
}

pub(super) fn peak_left_out(outcome: &Outcome) -> Option<Finding> {
    let (design, duration) = (&outcome.design, outcome.design.scenario.duration);
    let found = streams_where(design, &|stream| {
        let rates = &design.rates[stream];
        rates.period > duration && rates.peak_before(rates.period) > rates.peak_before(duration)
    })?;
    let message = say!(
        "The run ends before {names} reaches its peak write rate.",
        "模拟在 {names} 达到最高写入速率之前就结束了。",
        names = names_of(design, &found)
    );
    let longest = design.rates.iter().map(|rates| rates.period).max()?;
    Some(lengthen(outcome, "stream-peak-left-out", message, longest - SimTime(1)).unproven())
}

pub(super) fn unknown_size(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let decides = ["reprotect_s", "seeded_s"].iter().any(|figure| design.upper_limit(figure).is_some());
    let matters = decides || design.studies_failures() || design.scenario.standby.starts_empty;
    let found = streams_where(design, &|stream| matters && design.streams()[stream].size.is_none())?;
    let message = say!(
        "{names} has no database size, so the time to copy everything to an empty site counts only its log.",
        "{names} 没有填写数据库大小，因此向空机房全量传输的用时只计入了它的日志。",
        names = names_of(design, &found)
    );
    let finding = Finding::new("stream-size-unknown", Severity::Warning, design.path(found[0], "size"), message);
    Some(if decides { finding.unproven() } else { finding })
}

/// A sample is a mean, so its bytes may have come in one burst. A goal holds only if the link could clear that in time.
pub(super) fn coarse_rates(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let limits = design.bounds.iter().filter_map(|bound| design.limit_on_worst_rpo(bound));
    let limit = limits.fold(f64::INFINITY, f64::min);
    let found = streams_where(design, &|stream| {
        let (rates, own) = (&design.rates[stream], design.rpo_goal(design.system_of_stream(stream)));
        let needed = rates.peak_before(design.scenario.duration).0 as f64 / design.streams()[stream].compression;
        let share_of_link = (needed / outcome.day.mean_link_capacity()).min(1.0);
        rates.interval().seconds() * share_of_link > own.map_or(limit, |own| own.seconds().min(limit))
    })?;
    let message = say!(
        "The imported rates of {names} are averages over {interval}, which can hide a burst that misses the RPO goal. Import rates whose sampling interval is no longer than the goal, or enter the peak as the stream's write rate.",
        "{names} 导入的速率是每 {interval}的平均值，可能掩盖导致 RPO 不达标的突发写入。请导入采样间隔不大于 RPO 目标的数据，或把峰值直接填为该日志流的速率。",
        names = names_of(design, &found),
        interval = design.rates[design.stream_of(found[0])?].interval(),
    );
    let path = design.path(found[0], "imported_as");
    Some(Finding::new("stream-rates-coarse", Severity::Warning, path, message).unproven())
}

pub(super) fn unknown_apply_rate(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let found = streams_where(design, &|stream| design.streams()[stream].apply_rate.is_none())?;
    design.scenario.goal.rto?;
    let message = say!(
        "{names} has no apply rate, so RTO counts no time to apply its log. Measure how fast the standby applies it.",
        "{names} 没有填写回放速率，因此 RTO 未计入回放日志的时间。请实测备库的回放速率。",
        names = names_of(design, &found)
    );
    let path = design.path(found[0], "apply_rate");
    Some(Finding::new("apply-rate-unknown", Severity::Warning, path, message).unproven())
}
