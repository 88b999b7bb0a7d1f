//! Findings on alarms that are missing or false.

use crate::base::{Counted, Few, Path, SimTime, Stress};
use crate::labs::recovery::scenario::{FaultKind, Role};
use crate::labs::recovery::telemetry::AlarmSource;
use crate::labs::recovery::verdict::counted;
use crate::labs::recovery::{Analysis, detection, edits, scene};
use crate::report::{Finding, Severity};
use crate::scenario::Patch;

pub(super) fn idle_breaker(analysis: &Analysis, index: usize) -> Option<Finding> {
    let (run, leg, tally) = (&analysis.run, &analysis.run.design.legs[index], &analysis.run.metrics.legs[index]);
    let least =
        leg.breaker.map(|rule| rule.min_calls).filter(|least| tally.failed > 0 && tally.most_in_window < *least)?;
    let message = say!(
        "The breaker from {from} to {to} saw {failed} fail, but cannot open. It needs {least} calls in its window, and never had more than {most}. Each instance of the caller counts only its own calls.",
        "{from} 调用 {to} 的熔断器遇到了 {failed}失败，却无法熔断：窗口内至少要有 {least} 次调用，而实际最多只有 {most} 次。每个实例单独计数。",
        from = run.name(leg.from),
        to = run.name(leg.to),
        failed = Counted(tally.failed as usize, ["call", "calls", "次调用"]),
        least = Stress(least),
        most = Stress(tally.most_in_window),
    );
    let path = run.design.calls[leg.call].path.join("breaker").join("min_calls");
    let lower = (tally.most_in_window / 2).max(1);
    let label = say!("lower the breaker's minimum to {lower} calls", "把最少调用数改为 {lower}", lower);
    let finding = Finding::new("breaker-never-opens", Severity::Warning, path.clone(), message);
    Some(finding.fix(label, [Patch::set(path, lower.to_string())]))
}

pub(super) fn undetected(analysis: &Analysis) -> Option<Finding> {
    let (run, design) = (&analysis.run, &analysis.run.design);
    let missed = analysis.detection.missed(run);
    let fault = &design.faults[*missed.first()?];
    let names = missed.iter().map(|index| scene::fault_name(run, *index)).collect();
    let message =
        say!("Nothing raises an alarm for: {faults}.", "以下故障没有触发任何告警：{faults}。", faults = Few(names));
    let is_covered = |index: &&usize| (0..2).any(|instance| fault.covers(&design.components[**index], instance));
    let watched = *fault.components.iter().find(is_covered).unwrap_or(&fault.components[0]);
    let (signal, threshold) = match (design.components[watched].role, fault.kind) {
        (_, kind) if kind.takes_down() => ("down", "0"),
        (Role::Queue, FaultKind::Poison) if design.components[watched].queue().max_deliveries.is_none() => {
            ("depth", "10")
        }
        (Role::Queue, FaultKind::Poison | FaultKind::ReadError) => ("dead-letters", "0"),
        (_, FaultKind::Stall | FaultKind::Slow) => ("queue-delay", "100ms"),
        _ => ("error-rate", "5%"),
    };
    let taken: Vec<_> = design.scenario.detector.iter().map(|detector| detector.name.0.as_str()).collect();
    let change = edits::new_detector(&taken, run.name(watched), signal, threshold, "");
    let label = say!("add a detector on {name}", "为 {name} 添加检测器", name = run.name(watched));
    let finding = Finding::new("undetected-fault", Severity::Warning, Path::of("fault").join(missed[0]), message);
    Some(finding.fix(label, [change]))
}

pub(super) fn false_alarm(analysis: &Analysis) -> Option<Finding> {
    let (run, first) = (&analysis.run, analysis.detection.false_alarms.first()?);
    let message = say!(
        "A healthy system raised {count}, the first at {at} from {source}. Short spikes are normal, so an alarm should average over a longer window.",
        "系统正常时出现了 {count}，第一次在 {at}，来自{source}。短暂的波动是正常的，告警应取较长窗口内的平均值。",
        count = counted(analysis.detection.false_count(), ["alarm", "alarms", "次告警"]),
        at = first.at,
        source = detection::source(run, first.component, first.trigger),
    );
    let AlarmSource::Detector(index) = first.trigger else {
        let path = run.design.components[first.component].path.clone();
        return Some(Finding::new("false-alarm", Severity::Warning, path, message));
    };
    let path = Path::of("detector").join(index);
    let window = run.design.scenario.detector[index].window.times(2).max(SimTime::SECOND.times(5));
    let changes = [Patch::set_time(path.join("window"), window), Patch::set(path.join("statistic"), "mean")];
    let label = say!("use the mean over {window}", "改用 {window}内的平均值", window);
    Some(Finding::new("false-alarm", Severity::Warning, path.join("window"), message).fix(label, changes))
}

/// `detect_s` is the time to the first alarm, but a limit on it applies to every fault.
pub(super) fn detection_goal(analysis: &Analysis) -> Option<Finding> {
    let (run, detection) = (&analysis.run, &analysis.detection);
    let (bound, limit) = run.design.bounds.iter().find_map(|bound| Some((bound, bound.upper_limit("detect_s")?)))?;
    // Otherwise the figure itself misses the bound.
    detection.delay(run).filter(|delay| delay.seconds() <= limit)?;
    let mut faults = run.design.faults.iter().enumerate().filter(|(_, fault)| fault.from < run.design.duration());
    faults.find_map(|(index, fault)| {
        let name = scene::fault_name(run, index);
        match detection.alarms[index].map(|alarm| alarm.at - fault.from) {
            None => Some(bound.missed_by(say!(
                "unlimited for a fault that raises no alarm ({name})",
                "∞（以下故障没有触发告警：{name}）",
                name
            ))),
            Some(delay) if delay.seconds() <= limit => None,
            Some(delay) => {
                Some(bound.missed_by(say!("{delay} for one fault ({name})", "{delay}（{name}）", delay, name)))
            }
        }
    })
}
