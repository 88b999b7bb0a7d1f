//! The three answers: whether the fault is detected, whether service recovers, and whether the data is intact.

use std::collections::BTreeSet;

use super::availability::{ServiceLevel, UP, Waiting};
use super::design::Setting;
use super::scenario::ErrorKind;
use super::scene::fault_name;
use super::telemetry::Totals;
use super::{Analysis, detection};
use crate::base::{Counted, Few, Message, Share, Stress, list};
use crate::report::{Answer, Severity};

pub(super) const REQUESTS: [&str; 3] = ["request", "requests", "个请求"];
pub(super) const MESSAGES: [&str; 3] = ["message", "messages", "条消息"];
pub(super) const WRITES: [&str; 3] = ["write", "writes", "次写入"];

pub(super) fn counted(count: u64, noun: [&'static str; 3]) -> Stress<Counted> {
    Stress(Counted(count as usize, noun))
}

pub(super) fn answers(analysis: &Analysis) -> Vec<Answer> {
    if let Some(sentence) = analysis.lack_of_requests() {
        let idle = Answer { label: say!("No requests", "没有请求"), severity: Some(Severity::Info), sentence };
        return [Some(idle), data(analysis).filter(|answer| answer.severity.is_some())].into_iter().flatten().collect();
    }
    [detected(analysis), Some(service(analysis)), data(analysis)].into_iter().flatten().collect()
}

fn detected(analysis: &Analysis) -> Option<Answer> {
    let run = &analysis.run;
    run.design.first_fault()?;
    let Some((alarm, delay)) = analysis.detection.first_true.zip(analysis.detection.delay(run)) else {
        let sentence = say!("No alarm is raised.", "没有任何告警。");
        return Some(Answer { label: say!("Undetected", "未检测到"), severity: Some(Severity::Warning), sentence });
    };
    let source = detection::source(run, alarm.component, alarm.trigger);
    let sentence = say!(
        "The alarm comes after {delay}, from {source}.",
        "故障发生 {delay}后告警，来自{source}。",
        delay = Stress(delay),
        source
    );
    let missed: Vec<_> = analysis.detection.missed(run).into_iter().map(|fault| fault_name(run, fault)).collect();
    if !missed.is_empty() {
        let sentence = sentence.then(say!(
            "No alarm is raised for: {faults}.",
            "以下故障没有告警：{faults}。",
            faults = Few(missed)
        ));
        let label = say!("Partly detected", "部分检测到");
        return Some(Answer { label, severity: Some(Severity::Warning), sentence });
    }
    Some(Answer { label: say!("Detected", "已检测到"), severity: None, sentence })
}

fn service(analysis: &Analysis) -> Answer {
    let Answer { mut label, mut severity, mut sentence } = ending(analysis);
    let baseline = analysis.availability.services.iter().find_map(|service| {
        let share = service.baseline.filter(|share| *share < UP)?;
        Some(say!(
            "Even before any fault or event, only {share} of the requests from {name} succeed.",
            "即使在故障或事件发生之前，{name} 的请求也只有 {share} 成功。",
            share = Stress(Share(share)),
            name = analysis.run.name(service.client)
        ))
    });
    let design = &analysis.run.design;
    let (untested_burst, is_confirmed) = (design.untested_burst(), design.unconfirmed().is_empty());
    if severity.is_none() && (!is_confirmed || untested_burst.is_some()) {
        label = say!("Not proven", "未经证实");
    }
    let doubts = [
        analysis.lack_of_healthy_period().or(baseline),
        analysis.lack_of_test(),
        frequent_errors(analysis),
        design.lack_of_placement(),
        untested_burst.map(|(_, sentence)| sentence),
        (!is_confirmed).then(|| {
            say!(
                "This is not proven until you confirm the settings that traces do not show.",
                "确认链路数据中没有的设置之前，此结论未经证实。"
            )
        }),
    ];
    for doubt in doubts.into_iter().flatten() {
        (severity, sentence) = (severity.or(Some(Severity::Warning)), sentence.then(doubt));
    }
    if let Some(backlog) = analysis.availability.draining {
        let noun = if backlog.of == Waiting::Messages { MESSAGES } else { REQUESTS };
        sentence = sentence.then(say!(
            "{name} still has {count} waiting at the end. The clients have stopped sending, and the backlog is draining.",
            "模拟结束时 {name} 还积压着 {count}，客户端已停止发送，积压正在排空。",
            name = analysis.run.name(backlog.component),
            count = counted(backlog.at_end(&analysis.run), noun)
        ));
    }
    let is_refusal = |kind| matches!(kind, ErrorKind::Throttled | ErrorKind::Banned);
    let refused: u64 = analysis.run.meters.iter().map(|meter| meter.errors_where(is_refusal)).sum();
    if refused > 0 && analysis.failed() > 0 {
        sentence = sentence.then(say!(
            "Throttles and bans refused users {count} times, and those requests count as failed.",
            "限流和封禁共拒绝用户 {count} 次，这些请求也计为失败。",
            count = refused
        ));
    }
    Answer { label, severity, sentence }
}

/// Everyday errors are no outage, but a client that gets many is not well served either.
fn frequent_errors(analysis: &Analysis) -> Option<Message> {
    let run = &analysis.run;
    let shares = run
        .metrics
        .everyday_failures
        .iter()
        .zip(&run.meters)
        .map(|(count, meter)| *count as f64 / (meter.succeeded + meter.failed).max(1) as f64);
    let (client, share) = shares.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|worst| worst.1 > 1.0 - UP)?;
    Some(say!(
        "{share} of the requests from {name} fail with everyday errors, which need no fault.",
        "{name} 的请求有 {share} 因日常错误而失败。",
        share = Stress(Share(share)),
        name = run.name(client)
    ))
}

/// The answer on the state of service at the end of the run.
fn ending(analysis: &Analysis) -> Answer {
    let bad = |label, sentence| Answer { label, severity: Some(Severity::Error), sentence };
    let good = |label, sentence| Answer { label, severity: None, sentence };
    let (run, availability) = (&analysis.run, &analysis.availability);
    let (failed, has_fault) = (counted(analysis.failed(), REQUESTS), run.design.first_fault().is_some());
    let in_all = say!("In all, {failed} failed.", "共有 {failed}失败。", failed);
    let none_fails = match analysis.everyday_failures() {
        0 => say!("No request fails.", "没有请求失败。"),
        _ => say!(
            "Only {failed} failed, all with everyday errors, which need no fault.",
            "只有 {failed}失败，均为与故障无关的日常错误。",
            failed
        ),
    };
    let (still_down, undrained) = (availability.still_down(), availability.undrained);
    if let (None, None, Some(messages)) = (still_down, undrained, &availability.discarding) {
        let sentence = say!(
            "Requests are answered, but {share} of the last messages from {name} are dead-lettered, expire or are lost.",
            "请求都有应答，但 {name} 的最后一批消息有 {share} 进入死信、过期或丢失。",
            share = Stress(Share(1.0 - messages.last.share().unwrap_or(0.0))),
            name = run.name(messages.client)
        );
        return bad(say!("Drops messages", "消息未被处理"), sentence);
    }
    match (still_down, undrained) {
        (Some(service), _) if service.is_failing => bad(
            if has_fault { say!("Stays down", "未恢复") } else { say!("Failing", "持续失败") },
            last_requests(analysis, service).then(in_all),
        ),
        _ if analysis.hanging() > 0 => {
            let count = counted(run.in_flight, REQUESTS);
            let sentence = say!("The run ends with {count} unanswered.", "模拟结束时仍有 {count}没有应答。", count);
            bad(say!("Hangs", "请求挂起"), sentence)
        }
        (_, Some(backlog)) => {
            let name = Stress(run.name(backlog.component));
            let sentence = match availability.draining == Some(backlog) {
                true => say!(
                    "Requests are answered, but the backlog in {name} grows for as long as its clients send.",
                    "请求都有应答，但只要客户端还在发送，{name} 的积压就不断增长。",
                    name
                ),
                false => say!(
                    "Requests are answered, but the backlog in {name} does not drain.",
                    "请求都有应答，但 {name} 的积压排不空。",
                    name
                ),
            };
            bad(say!("Falls behind", "持续积压"), sentence)
        }
        (Some(service), _) => bad(
            say!("Stays slow", "持续缓慢"),
            say!(
                "The last requests from {name} wait far longer than usual for their answers.",
                "{name} 的最后一批请求等待应答的时间远超平常。",
                name = Stress(run.name(service.client))
            ),
        ),
        _ if !availability.outages.is_empty() => {
            let waited = say!(
                "No request fails, but requests wait until the outage ends.",
                "没有请求失败，但请求要一直等到恢复。"
            );
            let sentence = outages(analysis).then(if analysis.failed() == 0 { waited } else { in_all });
            good(say!("Recovers", "已恢复"), sentence)
        }
        _ if analysis.failed() > analysis.everyday_failures() => good(
            say!("No outage", "没有中断"),
            say!("There is no outage, though {failed} failed.", "服务没有中断，但有 {failed}失败。", failed),
        ),
        _ if !availability.untested.is_empty() => good(say!("Not tested", "未经检验"), none_fails),
        _ if availability.draining.is_some() => good(say!("Draining", "正在排空"), none_fails),
        _ if has_fault => good(say!("Tolerated", "未受影响"), none_fails),
        _ => good(say!("Healthy", "正常"), none_fails),
    }
}

fn last_requests(analysis: &Analysis, service: &ServiceLevel) -> Message {
    let name = Stress(analysis.run.name(service.client));
    let requests = match analysis.run.design.scenario.client.len() {
        1 => say!("the last requests", "最后一批请求"),
        _ => say!("the last requests from {name}", "{name} 的最后一批请求", name),
    };
    let Some(share) = service.last.share().filter(|share| *share > 0.0) else {
        return say!("None of {requests} succeeds.", "{requests}无一成功。", requests);
    };
    let share = Stress(Share(share));
    say!("Only {share} of {requests} succeed.", "{requests}只有 {share} 成功。", share, requests)
}

fn outages(analysis: &Analysis) -> Message {
    let availability = &analysis.availability;
    let mut clients = BTreeSet::new();
    clients.extend(availability.outages.iter().flat_map(|outage| outage.clients.iter().copied()));
    let names: Vec<_> = clients.into_iter().map(|client: usize| analysis.run.name(client)).collect();
    let service = match names.len() < analysis.run.design.scenario.client.len() {
        true => say!("Service to {names}", "对 {names} 的服务", names = Few(names)),
        false => say!("Service", "服务"),
    };
    let longest = Stress(availability.longest_outage());
    match availability.outages.len() {
        1 => say!(
            "{service} is back after an outage of {time}.",
            "{service}中断 {time}后恢复。",
            service,
            time = longest
        ),
        count => say!(
            "{service} is back after {count} outages. The longest lasts {time}, and together they last {total}.",
            "{service}中断 {count} 次后恢复，最长一次 {time}，合计 {total}。",
            service,
            count,
            time = longest,
            total = Stress(availability.downtime())
        ),
    }
}

/// Phrases for the harm to data, such as "3 messages lost".
pub(super) fn damage(totals: &Totals) -> Vec<Message> {
    let lost = |count, noun| (count, say!("{count} lost", "丢失 {count}", count = counted(count, noun)));
    let repeated = |count, noun| (count, say!("{count} duplicated", "{count}被重复执行", count = counted(count, noun)));
    let (expired, orphaned, dead) = (totals.expired, totals.writes_orphaned, totals.dead_lettered);
    let left = say!(
        "{count} in effect although the request failed",
        "{count}在请求失败后仍然生效",
        count = counted(orphaned, WRITES)
    );
    nonzero([
        lost(totals.lost, MESSAGES),
        lost(totals.writes_lost, WRITES),
        (expired, say!("{count} expired", "过期 {count}", count = counted(expired, MESSAGES))),
        repeated(totals.duplicated, MESSAGES),
        repeated(totals.writes_duplicated, WRITES),
        (orphaned, left),
        (dead, say!("{count} dead-lettered", "{count}进入死信", count = counted(dead, MESSAGES))),
    ])
}

/// Keeps the phrases whose count is above zero.
pub(super) fn nonzero(phrases: impl IntoIterator<Item = (u64, Message)>) -> Vec<Message> {
    phrases.into_iter().filter_map(|(count, words)| (count > 0).then_some(words)).collect()
}

fn data(analysis: &Analysis) -> Option<Answer> {
    if let Some((_, sentence)) = analysis.run.design.wholly_lost() {
        return Some(Answer { label: say!("Loses data", "数据丢失"), severity: Some(Severity::Error), sentence });
    }
    let (totals, damage) = (analysis.run.totals(), damage(analysis.run.totals()));
    let lacks_lag = analysis.run.design.unconfirmed().iter().any(|(_, setting)| *setting == Setting::ReplicaLag);
    let unknown_lag = lacks_lag.then(|| {
        say!(
            "The replica lag is not confirmed, so the run cannot show which writes are lost.",
            "复制延迟尚未确认，无法判断会丢失哪些写入。"
        )
    });
    if let Some(sentence) = analysis.open_question().or(unknown_lag).filter(|_| damage.is_empty()) {
        let label = say!("Inconclusive", "尚无定论");
        return Some(Answer { label, severity: Some(Severity::Warning), sentence });
    }
    if damage.is_empty() {
        let sentence = say!("Nothing is lost or done twice.", "没有丢失，也没有重复。");
        let has_data = totals.acknowledged > 0 || analysis.run.design.calls.iter().any(|call| call.is_write);
        return has_data.then_some(Answer { label: say!("Data intact", "数据完整"), severity: None, sentence });
    }
    let (label, severity) = match () {
        () if analysis.lost() > 0 => (say!("Loses data", "数据丢失"), Severity::Error),
        () if analysis.duplicated() > 0 => (say!("Duplicates", "重复执行"), Severity::Error),
        () if totals.writes_orphaned > 0 => (say!("Partial writes", "部分写入"), Severity::Warning),
        () => (say!("Dead letters", "有死信"), Severity::Warning),
    };
    let sentence = say!("{damage}.", "{damage}。", damage = list(&damage));
    let sentence = analysis.harm_to_come().iter().fold(sentence, Message::then);
    Some(Answer { label, severity: Some(severity), sentence })
}
