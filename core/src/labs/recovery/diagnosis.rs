//! Finds the root cause as an operator would: from each component's signals, and from the change log. The injected
//! faults are used only to tell whether the run had a fault-free period.

use std::cmp::Reverse;

use super::design::Subscription;
use super::model::Outcome;
use super::scenario::{ActionKind, ErrorKind, Role};
use super::telemetry::{LogEntry, LogEvent, Meter, to_seconds};
use crate::base::{Message, SimTime, Stress};
use crate::report::{Amount, Unit};
use crate::scenario::choice;

/// A signal is anomalous when it exceeds `RISE` times its past mean by `DEVIATIONS` standard deviations, over
/// `HELD_FOR` steps.
const RISE: f64 = 1.25;
const DEVIATIONS: f64 = 4.0;
const HELD_FOR: usize = 3;
/// A mean of fewer requests than this is too noisy to be a baseline.
const ENOUGH: f64 = 30.0;
/// Fewer arrivals than this are too often a chance cluster to be a surge.
const LEAST_SURGE: f64 = 10.0;
/// Timeouts and rejections count once they pass this share of the calls.
const SYMPTOMATIC: f64 = 0.02;
/// A change within this time before the onset is reported as a possible cause.
const JUST_BEFORE: SimTime = SimTime::MINUTE;

choice! {
    /// When several signals move in the same step, the variant that comes first here is taken as the cause.
    enum RootCause {
        Errors = "errors", "a component fails", "组件报错";
        Stall = "stall", "a component stops", "组件停止处理";
        WorkGrew = "work-grew", "processing slowed", "处理变慢";
        Surge = "surge", "traffic rose", "流量突增";
        NoAnswer = "no-answer", "answers do not come", "收不到应答";
        Capacity = "capacity", "too little capacity", "容量不足";
        NoBaseline = "no-baseline", "no healthy period to compare with", "没有可供对比的正常时段";
        None = "none", "nothing abnormal", "没有异常";
    }
}

pub(super) struct Diagnosis {
    pub cause: RootCause,
    /// When the first signal moved.
    pub onset: Option<SimTime>,
    /// Which signal moved, and in which component.
    pub signal: Message,
    /// The change that was made just before the onset, if any.
    pub change: Option<Message>,
}

struct Anomaly {
    step: usize,
    cause: RootCause,
    component: usize,
    before: f64,
    after: f64,
}

impl Diagnosis {
    pub fn of(run: &Outcome) -> Self {
        let anomalies = (0..run.design.components.len()).filter_map(|component| first_anomaly(run, component));
        // Within one step, prefer a callee to its caller (callees come later in the list), and a queue to its consumer.
        let is_consumer = |anomaly: &Anomaly| run.design.components[anomaly.component].role == Role::Consumer;
        let order = |found: &Anomaly| (found.step, found.cause, is_consumer(found), Reverse(found.component));
        let Some(mut first) = anomalies.min_by_key(order) else {
            let signal = match run.has_traffic() {
                false => say!("With no request, there is no signal to read.", "没有请求，也就没有可供分析的信号。"),
                true => say!("No signal became abnormal.", "各项信号均无异常。"),
            };
            return Self { cause: RootCause::None, onset: None, signal, change: None };
        };
        if first.cause == RootCause::Capacity && !had_room(run, &first) {
            first.cause = RootCause::NoBaseline;
        }
        let (from, until) = (run.start_of(first.step), run.start_of(first.step + 1));
        let is_just_before = |entry: &&LogEntry| entry.at < until && entry.at + JUST_BEFORE >= from;
        let change =
            run.metrics.journal.entries.iter().rev().filter(is_just_before).find_map(|entry| change(run, entry));
        Self { cause: first.cause, onset: Some(from), signal: describe(run, &first), change }
    }

    pub fn sentence(&self) -> Message {
        self.change.iter().fold(self.signal.clone(), Message::then)
    }
}

/// Describes the entry, if it is a release or a scheduled event. A detector's response does not count as a change.
fn change(run: &Outcome, entry: &LogEntry) -> Option<Message> {
    let (name, at) = (run.name(entry.component), entry.at);
    let kind = match entry.what {
        LogEvent::Release => {
            return Some(say!("{name} had a release at {at}.", "{name} 在 {at}时发布过新版本。", name, at));
        }
        LogEvent::Acts(index) if index < run.design.scenario.event.len() => run.design.actions[index].kind,
        _ => return None,
    };
    if kind == ActionKind::SetRate {
        return Some(say!("The load from {name} changed at {at}.", "{name} 的负载在 {at}时调整过。", name, at));
    }
    let action = kind.choice().label;
    Some(say!(
        "An action was taken on {name} at {at}: {action}.",
        "{at}时对 {name} 执行过：{action}。",
        at,
        name,
        action
    ))
}

/// Whether the component kept up for a while before it was overloaded. Without such a period, slow work, high load and
/// too few workers look alike.
fn had_room(run: &Outcome, anomaly: &Anomaly) -> bool {
    let samples = &run.metrics.samples[anomaly.component][..anomaly.step];
    let start = samples.iter().position(|sample| sample.meter.offered > 0).unwrap_or(anomaly.step);
    let (mut offered, mut released, mut held, mut supply) = (0, 0, 0, 0.0);
    let is_before_faults = |step: usize| run.design.first_fault().is_none_or(|at| at >= run.start_of(step + 1));
    (start..).zip(&samples[start..]).take_while(|(step, _)| is_before_faults(*step)).any(|(step, sample)| {
        let meter = &sample.meter;
        (offered, released, held) = (offered + meter.offered, released + meter.released, held + meter.held);
        supply += sample.workers.map_or(f64::INFINITY, |workers| workers as f64 * run.seconds_in(step));
        step + 1 >= start + HELD_FOR && released > 0 && offered as f64 * to_seconds(held) / (released as f64) < supply
    })
}

fn first_anomaly(run: &Outcome, component: usize) -> Option<Anomaly> {
    let (samples, role) = (&run.metrics.samples[component], run.design.components[component].role);
    let works = run.design.components[component].endpoints.iter().map(|own| run.design.endpoints[*own].work);
    let variation = works.map(|work| work.variation()).fold(1.0, f64::max);
    // Before a client's first burst, its past rate says nothing of its usual peak.
    let bursts =
        run.design.components[component].client().and_then(|client| Some((client.rate, client.bursts?.factor())));
    let mut past = SignalTotals::default();
    for (step, sample) in samples.iter().enumerate() {
        let flow = |step: usize| SignalTotals::of(&samples[step].meter, run.seconds_in(step));
        let (now, meter) = (flow(step), &sample.meter);
        // A rise must also hold over the following steps, so that random noise does not count.
        let onward =
            (step..samples.len().min(step + HELD_FOR)).map(flow).fold(SignalTotals::default(), SignalTotals::and);
        let work_margin = DEVIATIONS * variation * (1.0 / onward.started + 1.0 / past.started).sqrt();
        let rate_margin = DEVIATIONS * (1.0 / (past.rate() * onward.seconds) + 1.0 / past.offered).sqrt();
        // A stall needs a step in which at least 10 requests would normally have ended.
        let is_due = past.released / past.seconds * now.seconds >= 10.0;
        let is_filling = |source: &Subscription| {
            let depths = &run.metrics.samples[source.queue];
            !source.is_dead_letters && depths[step].depth > depths[step.saturating_sub(1)].depth
        };
        let holds_work = match role {
            _ if sample.is_awaited => true,
            Role::Queue => now.offered > 0.0,
            _ => {
                sample.busy > 0 || sample.depth > 0 || run.design.components[component].sources().iter().any(is_filling)
            }
        };
        let has_work_grown = now.work() > RISE * past.work() && onward.work() > (RISE + work_margin) * past.work();
        let usual_peak = bursts.map_or(past.rate(), |(mean, factor)| past.rate().max(mean) * factor);
        let has_rate_risen = now.rate() > RISE * usual_peak && onward.rate() > (RISE + rate_margin) * usual_peak;
        let found = |cause, before, after| Some(Anomaly { step, cause, component, before, after });
        if meter.errors_where(ErrorKind::is_direct) > 0 {
            return found(RootCause::Errors, 0.0, 0.0);
        } else if is_due && holds_work && meter.released + meter.errors_where(|kind| kind != ErrorKind::Timeout) == 0 {
            return found(RootCause::Stall, 0.0, 0.0);
        } else if past.started >= ENOUGH && has_work_grown {
            return found(RootCause::WorkGrew, past.work(), onward.work());
        } else if role == Role::Client && has_rate_risen && onward.offered >= LEAST_SURGE {
            return found(RootCause::Surge, past.rate(), onward.rate());
        } else if now.symptoms > 0.0 && onward.symptoms >= 3.0 && onward.symptoms > SYMPTOMATIC * onward.offered {
            let timeouts = meter.errors_where(|kind| matches!(kind, ErrorKind::Timeout | ErrorKind::LockLost));
            // Requests are queueing if more wait than are served, or if the wait has doubled and exceeds the work.
            let has_built_up = sample.workers.is_some_and(|workers| sample.waiting_requests > workers);
            let has_queue = has_built_up || (now.wait() > now.work() && (step == 0 || now.wait() > 2.0 * past.wait()));
            return found(if timeouts > 0 && !has_queue { RootCause::NoAnswer } else { RootCause::Capacity }, 0.0, 0.0);
        }
        past = past.and(now);
    }
    None
}

/// A component's signals summed over some steps. With no data the means are NaN, so every comparison is false.
#[derive(Clone, Copy, Default)]
struct SignalTotals {
    seconds: f64,
    offered: f64,
    started: f64,
    released: f64,
    work_seconds: f64,
    wait_seconds: f64,
    symptoms: f64,
}

impl SignalTotals {
    fn of(meter: &Meter, seconds: f64) -> Self {
        let symptoms = meter
            .errors_where(|kind| !matches!(kind, ErrorKind::BreakerOpen | ErrorKind::Conflict | ErrorKind::Everyday));
        let [offered, started, released, symptoms] =
            [meter.offered, meter.started, meter.released, symptoms].map(|count| count as f64);
        let (work_seconds, wait_seconds) = (meter.even_work / 1e9, to_seconds(meter.waited));
        Self { seconds, offered, started, released, work_seconds, wait_seconds, symptoms }
    }

    fn and(self, other: Self) -> Self {
        Self {
            seconds: self.seconds + other.seconds,
            offered: self.offered + other.offered,
            started: self.started + other.started,
            released: self.released + other.released,
            work_seconds: self.work_seconds + other.work_seconds,
            wait_seconds: self.wait_seconds + other.wait_seconds,
            symptoms: self.symptoms + other.symptoms,
        }
    }

    fn rate(self) -> f64 {
        self.offered / self.seconds
    }

    fn wait(self) -> f64 {
        self.wait_seconds / self.started
    }

    fn work(self) -> f64 {
        self.work_seconds / self.started
    }
}

fn describe(run: &Outcome, anomaly: &Anomaly) -> Message {
    let Anomaly { component, step, before, after, .. } = *anomaly;
    let (name, meter) = (Stress(run.name(component)), &run.metrics.samples[component][step].meter);
    let errors = ErrorKind::ALL.iter().filter(|kind| kind.is_direct() == (anomaly.cause == RootCause::Errors));
    let errors = errors.filter(|kind| **kind != ErrorKind::Everyday);
    let commonest = errors.max_by_key(|kind| meter.errors[**kind as usize]);
    let error = commonest.map_or(Message::default(), |kind| Message::of(&kind.choice().label));
    match anomaly.cause {
        RootCause::Errors => {
            say!("Errors begin at {name}: {error}.", "错误始于 {name}：{error}。", name, error)
        }
        RootCause::Stall => say!(
            "{name} stops finishing work, with no error of its own.",
            "{name} 不再完成任何请求，自身却没有报错。",
            name
        ),
        RootCause::WorkGrew => say!(
            "The processing time per request in {name} grows from {before} to {after}, with no rise in traffic before it.",
            "{name} 处理单个请求的耗时从 {before}增至 {after}，而此前流量并未上升。",
            name,
            before = Amount(Unit::Seconds, before),
            after = Amount(Unit::Seconds, after)
        ),
        RootCause::Surge => say!(
            "Traffic from {name} rises from {before} to {after}, with no rise in processing time before it.",
            "{name} 的流量从 {before}升至 {after}，而此前处理耗时并未增加。",
            name,
            before = Amount(Unit::PerSecond, before),
            after = Amount(Unit::PerSecond, after)
        ),
        RootCause::NoAnswer => say!(
            "Answers from {name} come late or never ({error}), though requests are not queueing there.",
            "{name} 的应答迟到或丢失（{error}），但请求并没有在那里排队。",
            name,
            error
        ),
        RootCause::NoBaseline => say!(
            "{name} is overloaded ({error}). There is no healthy period to compare with, so the signals cannot tell whether traffic, processing time or capacity is the cause.",
            "{name} 处理不过来（{error}）。没有可供对比的正常时段，无法从信号判断原因是流量、耗时还是容量。",
            name,
            error
        ),
        RootCause::Capacity | RootCause::None => say!(
            "{name} runs out of capacity ({error}), with no rise in traffic or processing time before it.",
            "{name} 容量不足（{error}），而此前流量和耗时都没有上升。",
            name,
            error
        ),
    }
}
