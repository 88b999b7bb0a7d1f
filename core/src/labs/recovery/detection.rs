//! Which alarms were true, and which faults they caught. This is judged afterwards, knowing the faults.

use super::design::Reach;
use super::model::Outcome;
use super::scenario::Signal;
use super::telemetry::{Alarm, AlarmSource, to_seconds};
use crate::base::{Message, SimTime};

/// A component is saturated when its workers are held for this share of the time.
const SATURATED: f64 = 0.95;

pub(super) struct Detection {
    /// For each fault, the first alarm that it explains.
    pub alarms: Vec<Option<Alarm>>,
    pub first_true: Option<Alarm>,
    pub false_alarms: Vec<Alarm>,
}

impl Detection {
    pub fn of(run: &Outcome) -> Self {
        let (true_alarms, false_alarms): (Vec<Alarm>, _) =
            run.metrics.journal.alarms.iter().partition(|alarm| is_true(run, alarm));
        let (faults, reach) = (&run.design.faults, Reach::new(&run.design));
        let ends = |fault: usize| run.metrics.fault_ends[fault].unwrap_or(SimTime::NEVER);
        let mut alarms = vec![None; faults.len()];
        for alarm in &true_alarms {
            let watches_down = |index: usize| run.design.scenario.detector[index].signal == Signal::Down;
            let sees_processes = matches!(alarm.trigger, AlarmSource::Detector(index) if watches_down(index));
            let begun: Vec<_> = (0..faults.len()).filter(|fault| faults[*fault].from <= alarm.at).collect();
            // Attribute the alarm to the faults within its look-back period, or else to the fault that ended last.
            let recent =
                begun.iter().map(|fault| ends(*fault)).max().unwrap_or_default().min(alarm.at - look_back(run, alarm));
            let suspects = begun.into_iter().filter(|fault| ends(*fault) >= recent);
            let is_near = |fault: &usize| match &faults[*fault] {
                fault if sees_processes => fault.hits(alarm.component) && fault.kind.takes_down(),
                fault => fault.components.iter().any(|component| reach.joins(*component, alarm.component)),
            };
            // If no suspect is upstream or downstream of the alarm, the fault spread through a shared component.
            let has_near = sees_processes || suspects.clone().any(|fault| is_near(&fault));
            for fault in suspects.filter(|fault| !has_near || is_near(fault)) {
                alarms[fault].get_or_insert(*alarm);
            }
        }
        let first_true = true_alarms.iter().find(|alarm| Some(alarm.at) >= run.design.first_fault()).copied();
        Self { alarms, first_true, false_alarms }
    }

    pub fn false_count(&self) -> u64 {
        self.false_alarms.iter().map(|alarm| alarm.count).sum()
    }

    /// The faults within the run that no alarm caught.
    pub fn missed(&self, run: &Outcome) -> Vec<usize> {
        let undetected = (0..self.alarms.len()).filter(|fault| self.alarms[*fault].is_none());
        undetected.filter(|fault| run.design.faults[*fault].from < run.design.duration()).collect()
    }

    pub fn delay(&self, run: &Outcome) -> Option<SimTime> {
        Some(self.first_true?.at - run.design.first_fault()?)
    }
}

/// The length of the period before an alarm that its trigger observes.
fn look_back(run: &Outcome, alarm: &Alarm) -> SimTime {
    match (alarm.trigger, run.design.components[alarm.component].health()) {
        (AlarmSource::Detector(index), _) => {
            run.design.scenario.detector[index].window + run.design.detectors[index].every
        }
        (AlarmSource::Health, Some(rule)) => (rule.every + rule.timeout).times(rule.failures),
        _ => SimTime::SECOND,
    }
}

/// An alarm is true if there was a fault or its backlog, requests were failing, or the component was saturated.
fn is_true(run: &Outcome, alarm: &Alarm) -> bool {
    let (from, samples) = (alarm.at - look_back(run, alarm), &run.metrics.samples[alarm.component]);
    let has_fault = run.faults().any(|(fault, end)| {
        let has_backlog_since =
            |end| samples[run.step_at(end)..run.step_at(from)].iter().all(|sample| sample.depth > 0);
        fault.from <= alarm.at && end.is_none_or(|end| end >= from || has_backlog_since(end))
    });
    let is_saturated = |step: usize| {
        let (meter, seconds) = (&samples[step].meter, run.seconds_in(step));
        let offered_work = meter.offered as f64 * to_seconds(meter.work) / meter.started.max(1) as f64;
        let demand = to_seconds(meter.held).max(offered_work);
        samples[step].workers.is_some_and(|workers| demand >= SATURATED * workers as f64 * seconds)
    };
    has_fault || alarm.last_error >= Some(from) || (run.step_at(from)..=run.step_at(alarm.at)).any(is_saturated)
}

/// Names the source of an alarm, such as "the breaker on calls to api".
pub(super) fn source(run: &Outcome, component: usize, trigger: AlarmSource) -> Message {
    let name = run.name(component);
    match trigger {
        AlarmSource::Detector(index) => {
            say!("the detector “{name}”", "检测器“{name}”", name = run.design.scenario.detector[index].name.0)
        }
        AlarmSource::Breaker(_) => say!("the breaker on calls to {name}", "调用 {name} 的熔断器", name),
        AlarmSource::Shed => say!("load shedding in {name}", "{name} 的丢弃策略", name),
        AlarmSource::Limit => say!("the adaptive rate limit of {name}", "{name} 的自适应限流", name),
        AlarmSource::Health => say!("the health checks of {name}", "{name} 的健康检查", name),
        AlarmSource::Ejection => say!("the passive ejection of {name}", "{name} 的被动摘除", name),
    }
}
