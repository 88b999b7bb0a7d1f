//! Findings on whether requests get through.

use super::pending::OF_DATA;
use super::proof::OF_ANSWERS;
use crate::base::{Few, Path, SimTime, Stress};
use crate::labs::recovery::Analysis;
use crate::labs::recovery::availability::Waiting;
use crate::labs::recovery::design::{Component, Leg, Store};
use crate::labs::recovery::scenario::{FaultKind, Role};
use crate::labs::recovery::verdict::{MESSAGES, REQUESTS, counted};
use crate::report::{Amount, Finding, Severity, Unit};
use crate::scenario::Patch;

const AMPLIFIED: f64 = 1.5;

pub(super) fn metastable(analysis: &Analysis) -> Option<Finding> {
    let (run, design) = (&analysis.run, &analysis.run.design);
    let started = run.faults().filter(|(fault, _)| fault.from < design.duration());
    let ended = started.map(|(_, end)| end).collect::<Option<Vec<_>>>()?.into_iter().max()?;
    let [earlier, last] = [9, 10].map(|tenths| run.step_at(design.sending_at(tenths) - SimTime(1)));
    // A wait queue at its limit varies by a few requests, which does not count as shrinking.
    let is_shrinking = run.backlog(last) + 3 < run.backlog(earlier);
    let is_down = analysis.availability.still_down().is_some_and(|down| down.has_healthy_period && down.is_failing);
    if !is_down || ended > run.start_of(earlier) || is_shrinking {
        return None;
    }
    // Only requests, and not messages, can belong to callers that have given up.
    let queued = |component: usize, step: usize| run.metrics.samples[component][step].waiting_requests;
    let is_queueing = |index: &usize| queued(*index, earlier) > 0 && queued(*index, last) > 0;
    let callees = (0..design.components.len()).filter(|index| design.components[*index].role.takes_calls());
    let component = callees.filter(is_queueing).max_by_key(|index| queued(*index, last))?;
    let name = run.name(component);
    let message = say!(
        "The last fault ended at {ended}, yet the system stays down: {count} wait in {name}, and the queue is not shrinking. By the time a request is served, its caller has given up.",
        "最后一个故障在 {ended}时已经结束，系统却没有恢复：{name} 中还有 {count}在排队，且不见减少。轮到一个请求时，它的调用方早已放弃。",
        ended,
        count = counted(queued(component, last), REQUESTS),
        name
    );
    let path = &design.components[component].path;
    let can_shed = matches!(design.components[component].role, Role::Service | Role::Database);
    let label = say!("shed requests that wait over 10 ms in {name}", "让 {name} 丢弃等待超过 10 毫秒的请求", name);
    let change = can_shed.then(|| Patch::set(path.join("shed").join("queue_delay"), "10ms"));
    Some(Finding::new("metastable", Severity::Error, path.clone(), message).fix(label, change))
}

pub(super) fn amplification(analysis: &Analysis, target: usize) -> Option<Finding> {
    let (run, design) = (&analysis.run, &analysis.run.design);
    let ratio = Some(run.amplification(target)).filter(|ratio| *ratio >= AMPLIFIED)?;
    let legs = run.legs().filter(|(leg, _)| leg.to == target);
    let (most_retried, _) = legs.max_by_key(|(_, tally)| tally.sent.saturating_sub(tally.calls))?;
    let path = design.calls[most_retried.call].path.join("retry");
    let message = say!(
        "Retries bring {name} {ratio} as many attempts as there are calls. They add load when it is least able to take it, and the retries of several layers multiply.",
        "{name} 收到的尝试次数是调用次数的 {ratio}。重试恰在最缺容量时增加负载，而且各层的重试会相乘。",
        name = run.name(target),
        ratio = Stress(Amount(Unit::Times, ratio)),
    );
    let change = Patch::set(path.join("budget"), "grpc");
    let finding = Finding::new("retry-amplification", Severity::Warning, path, message);
    Some(finding.fix(say!("add a retry budget", "给重试设置预算"), [change]))
}

pub(super) fn hanging(analysis: &Analysis) -> Option<Finding> {
    let count = Some(analysis.hanging()).filter(|count| *count > 0)?;
    let design = &analysis.run.design;
    let untimed = design.calls.iter().filter(|call| !design.legs[call.first].is_timed());
    let slowest = untimed.clone().map(|call| slowest_healthy_answer(analysis, &design.legs[call.first])).max();
    let timeout = slowest.unwrap_or_default().times(2).floor(SimTime::SECOND) + SimTime::SECOND;
    let paths: Vec<_> = untimed.map(|call| call.path.join("timeout")).collect();
    let message = say!(
        "The run ends with {count} unanswered and long overdue. The success rate and the latency do not count them.",
        "模拟结束时仍有 {count}迟迟没有应答，成功率和延迟都没有计入它们。",
        count = counted(count, REQUESTS)
    );
    let finding =
        Finding::new("requests-hang", Severity::Error, paths.first().cloned().unwrap_or(Path::of("duration")), message);
    let label = say!("give calls a timeout of {timeout}", "给调用加上 {timeout}超时", timeout);
    let changes = paths.into_iter().map(|path| Patch::set(path, format!("{}s", timeout.seconds())));
    Some(analysis.casts_doubt(finding.fix(label, changes), OF_ANSWERS))
}

/// The target's highest latency before the first fault, or in the whole run if it had not answered by then.
fn slowest_healthy_answer(analysis: &Analysis, leg: &Leg) -> SimTime {
    let (run, samples) = (&analysis.run, &analysis.run.metrics.samples[leg.to]);
    let before = &samples[..run.design.first_fault().map_or(0, |at| run.step_at(at))];
    let healthy = if before.iter().any(|sample| sample.meter.succeeded > 0) { before } else { samples };
    healthy.iter().map(|sample| sample.slowest).fold(run.design.slow_answer(leg.endpoint), SimTime::max)
}

pub(super) fn backlog(analysis: &Analysis) -> Option<Finding> {
    let (run, backlog) = (&analysis.run, analysis.availability.undrained?);
    let is_outage = analysis.availability.still_down().is_some_and(|service| service.is_failing || service.hanging > 0);
    let (noun, figures) = match backlog.of {
        Waiting::Messages => (MESSAGES, OF_DATA),
        // Requests that queue during an outage are covered by the finding on the outage.
        Waiting::Requests if is_outage => return None,
        Waiting::Requests => (REQUESTS, OF_ANSWERS),
    };
    let message = say!(
        "{name} does not keep up with its load, and has {count} waiting at the end.",
        "{name} 跟不上负载，模拟结束时积压了 {count}。",
        name = run.name(backlog.component),
        count = counted(backlog.at_end(run), noun)
    );
    let path = run.design.components[backlog.component].path.clone();
    Some(analysis.casts_doubt(Finding::new("backlog-grows", Severity::Warning, path, message), figures))
}

pub(super) fn blocked_partition(analysis: &Analysis, queue: usize) -> Option<Finding> {
    let (run, component) = (&analysis.run, &analysis.run.design.components[queue]);
    let is_poisoned = run.design.faults.iter().any(|fault| fault.kind == FaultKind::Poison && fault.hits(queue));
    let never_gives_up = component.is_ordered() && component.queue().max_deliveries.is_none();
    let count =
        Some(run.cooldown.stranded_messages[queue]).filter(|count| *count > 0 && is_poisoned && never_gives_up)?;
    let message = say!(
        "A poison message in {name} is retried for ever, and blocks its partition. {count} will never be processed.",
        "{name} 中的毒消息被无限重试，堵住了所在的分区，有 {count}永远得不到处理。",
        name = component.name,
        count = counted(count, MESSAGES)
    );
    let path = component.path.join("max_deliveries");
    let label = say!("dead-letter a message after 10 deliveries", "投递 10 次后转入死信");
    Some(Finding::new("partition-blocked", Severity::Error, path.clone(), message).fix(label, [Patch::set(path, "10")]))
}

pub(super) fn unconnected(analysis: &Analysis) -> Option<Finding> {
    let design = &analysis.run.design;
    // A named recovery may be what brings a component into use.
    if !design.scenario.recovery.is_empty() {
        return None;
    }
    let sends = |component: &Component| component.role == Role::Client && !component.calls.is_empty();
    let mut is_used: Vec<_> = design.components.iter().map(|each| sends(each) || !each.sources().is_empty()).collect();
    design.legs.iter().for_each(|leg| is_used[leg.to] = true);
    for call in &design.calls {
        if let Some(Store::Cache(cache)) = call.store {
            is_used[cache] = true;
        }
    }
    let idle: Vec<_> =
        (0..is_used.len()).filter(|index| !is_used[*index]).map(|index| &design.components[index]).collect();
    let message = say!(
        "These components are not connected, so the run does not use them: {names}.",
        "以下组件还没有连线，不参与模拟：{names}。",
        names = Few(idle.iter().map(|component| &component.name).collect())
    );
    Some(Finding::new("unconnected", Severity::Info, idle.first()?.path.clone(), message))
}
