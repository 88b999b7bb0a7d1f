//! The timeline: fault, detection, recovery and evidence, in words.

use serde::{Deserialize, Serialize};

use super::MOST_OUTAGES;
use crate::base::{Lower, Message, SimTime, Text, sort_by_key};
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::DetectorFields;
use crate::labs::recovery::telemetry::{Alarm, AlarmSource, LogEntry, LogEvent};
use crate::labs::recovery::{Analysis, detection};
use crate::report::Amount;

const MOST: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Fault,
    Detection,
    Recovery,
    Evidence,
}

impl Stage {
    fn of(what: LogEvent) -> Self {
        match what {
            LogEvent::FaultStarts(_) | LogEvent::FaultEnds(_) => Self::Fault,
            LogEvent::Alarm(_) => Self::Detection,
            LogEvent::Release | LogEvent::Error(_) | LogEvent::DeadLetter => Self::Evidence,
            _ => Self::Recovery,
        }
    }
    pub fn label(self) -> Text {
        [Text("Fault", "故障"), Text("Detection", "检测"), Text("Recovery", "恢复"), Text("Evidence", "线索")]
            [self as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub first: Vec<(SimTime, Stage, Message)>,
    pub left_off: usize,
}

impl Moments {
    pub(super) fn new(analysis: &Analysis) -> Self {
        let run = &analysis.run;
        let entries = run.metrics.journal.entries.iter().take(MOST).map(|entry| {
            let mut words = describe(run, entry);
            let is_this = |alarm: &Alarm| (alarm.at, LogEvent::Alarm(alarm.trigger)) == (entry.at, entry.what);
            if analysis.detection.false_alarms.iter().any(is_this) {
                words = words.then(say!("It is a false alarm.", "这是误报。"));
            }
            if entry.repeats > 0 {
                words = words.then(say!("Later repeats: {count}.", "此后还有 {count} 次。", count = entry.repeats));
            }
            (entry.at, Stage::of(entry.what), words)
        });
        let ended = analysis.availability.outages.iter().filter(|outage| outage.is_over).take(MOST_OUTAGES);
        let back = ended.map(|outage| {
            let words = say!("The outage ends, after {time}.", "服务中断结束，历时 {time}。", time = outage.length());
            (outage.until, Stage::Recovery, words)
        });
        let mut first: Vec<_> = entries.chain(back).collect();
        sort_by_key(&mut first, |(at, ..)| *at);
        Self { first, left_off: run.metrics.journal.entries.len().saturating_sub(MOST) }
    }
}

/// Names a fault, such as "api (crashes)".
pub(crate) fn fault_name(run: &Outcome, index: usize) -> Message {
    let fault = &run.design.faults[index];
    let (name, kind) = (&fault.target, Lower(fault.kind.choice().label));
    say!("{name} ({kind})", "{name}（{kind}）", name, kind)
}

fn describe(run: &Outcome, entry: &LogEntry) -> Message {
    let (name, design) = (run.name(entry.component), &run.design);
    match entry.what {
        LogEvent::FaultStarts(fault) => {
            say!("The fault starts: {fault}.", "故障开始：{fault}。", fault = fault_name(run, fault))
        }
        LogEvent::FaultEnds(fault) => {
            say!("The fault ends: {fault}.", "故障结束：{fault}。", fault = fault_name(run, fault))
        }
        LogEvent::Alarm(trigger) => {
            let source = detection::source(run, entry.component, trigger);
            let alarm = say!("Alarm from {source}.", "{source}告警。", source);
            let AlarmSource::Detector(index) = trigger else { return alarm };
            let DetectorFields { signal, statistic, window, .. } = design.scenario.detector[index];
            let statistic =
                [Text("mean", "平均值"), Text("minimum", "最小值"), Text("maximum", "最大值")][statistic as usize];
            let reading = say!(
                "For {name}, {signal}: {value} ({statistic} over {window}).",
                "{name} 的{signal}：{value}（{window}内的{statistic}）。",
                statistic,
                window,
                name,
                signal = signal.choice().label,
                value = Amount(signal.unit(), entry.value)
            );
            alarm.then(reading)
        }
        LogEvent::Release => say!("{name} gets a new release.", "{name} 发布了新版本。", name),
        LogEvent::Error(kind) => {
            let error = kind.choice().label;
            say!("First error at {name}: {error}.", "{name} 首次出现错误：{error}。", name, error)
        }
        LogEvent::DeadLetter => say!(
            "{name} dead-letters a message after delivery number {count}.",
            "{name} 把一条消息转入死信，投递次数为 {count}。",
            name,
            count = entry.value as u64
        ),
        LogEvent::Acts(action) => {
            let action = Lower(design.actions[action].kind.choice().label);
            say!("{name}: {action}.", "{name}：{action}。", name, action)
        }
        LogEvent::Restarted => say!("{name} is up again.", "{name} 重启完成。", name),
        LogEvent::BreakerCloses(_) => {
            say!("The breaker on calls to {name} closes.", "调用 {name} 的熔断器恢复闭合。", name)
        }
        LogEvent::Healthy => say!("{name} passes its health checks again.", "{name} 重新通过健康检查。", name),
        LogEvent::Swapped(queue) => {
            let queue = run.name(queue);
            say!("{name} now sends to {queue} first.", "{name} 改为优先发往 {queue}。", name, queue)
        }
        LogEvent::Buffers => say!("{name} starts to buffer.", "{name} 开始缓冲。", name),
        LogEvent::BufferEmpty => say!("{name} has emptied its buffer.", "{name} 的缓冲已排空。", name),
        LogEvent::Step(step) => {
            let step = step.choice().label;
            say!("The failover of {name} completes a step: {step}.", "{name} 主备切换，已完成：{step}。", name, step)
        }
    }
}
