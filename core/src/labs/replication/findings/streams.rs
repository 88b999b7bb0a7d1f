//! Log streams that the standby cannot keep applying, or that are known only in part.

use super::length::lengthen;
use super::{names_of, systems_where};
use crate::base::{BitRate, Share, SimTime};
use crate::labs::replication::model::Outcome;
use crate::labs::replication::scenario::Design;
use crate::report::{Finding, Severity};

/// The systems that are streams and pass the test, which takes the number of the stream.
fn streams_where(design: &Design, test: &dyn Fn(usize) -> bool) -> Option<Vec<usize>> {
    systems_where(design, &|system| system.checked_sub(design.projects().len()).is_some_and(test))
}

pub(super) fn slow_to_apply(outcome: &Outcome) -> Option<Finding> {
    let design = &outcome.design;
    let found: Vec<_> = design.slow_to_apply().map(|stream| design.system_of_stream(stream)).collect();
    let first = design.slow_to_apply().next()?;
    let message = say!(
        "The standby applies the log of {names} more slowly than it is written ({applied} against {written} on average), so RTO grows every day.",
        "备库回放 {names} 的日志慢于写入（{applied}，而平均写入为 {written}），RTO 会逐日增大。",
        names = names_of(design, &found),
        applied = design.streams()[first].apply_rate?,
        written = BitRate((design.rates[first].mean() * 8.0).round() as u64),
    );
    Some(Finding::new("apply-falls-behind", Severity::Error, design.path(found[0], "apply_rate"), message))
}

pub(super) fn unknown_rates(outcome: &Outcome) -> Option<Finding> {
    let (design, duration) = (&outcome.design, outcome.design.scenario.duration);
    let unknown = |stream: usize| design.rates[stream].unknown_before(duration).seconds() / duration.seconds();
    let found = streams_where(design, &|stream| unknown(stream) > 0.02)?;
    let message = say!(
        "The imported rates of {names} say nothing about {share} of the run, so no log is written then. Import at least one whole day.",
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
        "The run ends before {names} is written at its highest rate.",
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
