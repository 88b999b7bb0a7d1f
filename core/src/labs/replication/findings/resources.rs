//! A link or a standby that is too small or too slow.

use crate::base::{BitRate, Bytes, Lang, Localize, Moment, Path, SimTime, Stress, Text};
use crate::labs::replication::model::{Bottleneck, Outcome};
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

pub(crate) const METADATA_LATENCY: SimTime = SimTime(5_000_000);
const DATA_LATENCY: SimTime = SimTime(20_000_000);

pub(super) fn starved(outcome: &Outcome) -> Option<Finding> {
    let time = Stress(Some(outcome.record.starved).filter(|time| *time > SimTime::ZERO)?);
    let periods = outcome.conditions.periods().iter();
    let room = BitRate(periods.map(|period| period.bandwidth.0.saturating_sub(period.other.0)).min()?);
    let message = say!(
        "Other traffic gets less bandwidth than it needs for {time}.",
        "其他流量有 {time}得不到所需的带宽。",
        time
    );
    let finding = |path, message| Finding::new("other-traffic-starved", Severity::Warning, Path::of(path), message);
    if room == BitRate(0) {
        let cause = say!(
            "At its peak, other traffic alone needs the whole link or more.",
            "高峰时，仅其他流量就需要整条专线的带宽，甚至更多。"
        );
        return Some(finding("link.other_traffic", message.then(cause)));
    }
    let cause = say!("Replication is assumed to take its bandwidth first.", "这里假定复制优先占用带宽。");
    let label = say!("cap replication at {room}", "把复制限速设为 {room}", room);
    Some(finding("link.cap", message.then(cause)).fix(label, [Patch::set(Path::of("link.cap"), room.literal())]))
}

pub(super) fn standby_full(outcome: &Outcome) -> Option<Finding> {
    let (scenario, record) = (&outcome.design.scenario, &outcome.record);
    let capacity = scenario.standby.capacity?;
    let is_lasting = outcome.overload.is_some_and(|overload| overload.limit == Bottleneck::FullStandby);
    let mut followed = record.metrics.systems.iter().filter_map(|stats| stats.followed);
    let holds_up_the_run = followed.any(|delay| delay.stalled_for > SimTime::ZERO);
    let full_at = record.full_at.filter(|at| *at < scenario.duration || holds_up_the_run);
    let at = full_at.or(is_lasting.then_some(scenario.duration))?;
    let message = say!(
        "The standby's {capacity} is full at {at}. A copy that does not fit waits, and so do those behind it.",
        "备机房 {capacity} 的容量在 {at} 用尽；放不下的复制只能等待，排在其后的也一样。",
        capacity,
        at = Stress(Moment(at)),
    );
    let needed = live_at_most(outcome);
    let message = message.then(say!("The live data needs up to {needed}.", "有效数据最多需要 {needed}。", needed));
    let finding = Finding::new("standby-full", Severity::Error, Path::of("standby.capacity"), message);
    let finding = if is_lasting { finding.unproven() } else { finding };
    let reclaim = (scenario.standby.reclaim_after != Some(SimTime::ZERO) && record.metrics.total.writes > 0)
        .then(|| Patch::set(Path::of("standby.reclaim_after"), "0 s"));
    // The capacity to suggest is rounded up to two significant figures.
    let enough = Bytes(needed.0.next_multiple_of(10u128.pow(needed.0.max(10).ilog10() - 1)));
    let provide = (needed > capacity).then(|| Patch::set(Path::of("standby.capacity"), enough.localize(Lang::En)));
    let label = match (&reclaim, &provide) {
        (_, None) => say!("reclaim old copies immediately", "立即回收旧副本"),
        (None, _) => say!("raise the capacity to {enough}", "扩容到 {enough}", enough),
        _ => say!(
            "raise the capacity to {enough}, and reclaim old copies immediately",
            "扩容到 {enough}，并立即回收旧副本",
            enough
        ),
    };
    Some(finding.fix(label, reclaim.into_iter().chain(provide)))
}

/// Warns that the standby would fill up in a longer run.
pub(crate) fn standby_filling(outcome: &Outcome) -> Option<Finding> {
    let time = outcome.fills_in.filter(|_| outcome.overload.is_none())?;
    let message = say!(
        "Old copies pile up, so the standby will be full {time} after this run ends. New copies will then have to wait.",
        "旧副本不断累积，本次模拟结束后再过 {time}备机房就会存满，之后的复制只能等待。",
        time = Stress(time)
    );
    let path = Path::of("standby.reclaim_after");
    let finding = Finding::new("standby-filling", Severity::Warning, path.clone(), message);
    Some(finding.fix(say!("reclaim old copies immediately", "立即回收旧副本"), [Patch::set(path, "0 s")]))
}

/// The total size of the units, with each at its largest.
fn live_at_most(outcome: &Outcome) -> Bytes {
    let mut sizes = outcome.workload.initial_sizes();
    for write in &outcome.workload.writes {
        sizes[write.unit as usize] = sizes[write.unit as usize].max(write.bytes);
    }
    let databases = outcome.design.streams().iter().map(|stream| stream.bytes());
    Bytes(sizes.into_iter().map(u128::from).chain(databases).sum())
}

pub(super) fn metadata_latency(outcome: &Outcome) -> Option<Finding> {
    let what = Text("Metadata, which is copied synchronously,", "同步复制的元数据");
    latency(outcome, "metadata-latency", METADATA_LATENCY, what)
}

pub(super) fn data_latency(outcome: &Outcome) -> Option<Finding> {
    latency(outcome, "data-latency", DATA_LATENCY, Text("Data replication", "数据复制"))
}

fn latency(outcome: &Outcome, code: &str, most: SimTime, what: Text) -> Option<Finding> {
    let latency = outcome.design.scenario.link.latency;
    let message = say!(
        "{what} needs a latency of {most} or less, and the link has {latency}.",
        "{what}要求时延不超过 {most}，而专线时延为 {latency}。",
        what,
        most,
        latency = Stress(latency),
    );
    (latency > most && outcome.design.has_maxcompute())
        .then(|| Finding::new(code, Severity::Error, Path::of("link.latency"), message))
}
