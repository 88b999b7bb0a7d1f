//! Whether the rest of a system can carry its load after the loss of one process or zone. A short fault can end before
//! an overload shows, so a loss that makes work queue up is run again with no end.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::single_point::is_single_loss;
use crate::base::{Message, SimTime};
use crate::labs::recovery::Analysis;
use crate::labs::recovery::availability::Backlog;
use crate::labs::recovery::design::{Command, Reach};
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::{FailoverStep, Role};
use crate::labs::recovery::telemetry::LogEvent;
use crate::labs::recovery::trials::{FailureMode, Runs, Trials};
use crate::scenario::Patch;

/// At full load, a backlog is a random walk, and about √n deep after n arrivals. One that stays under this multiple of
/// √n is served faster than it fills.
const SHALLOW: f64 = 0.15;
/// A fall of this multiple of √n is no chance.
const CLEAR_FALL: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Headroom {
    Enough,
    /// The load is too close to the capacity for the run to tell, or the run did not finish.
    Unknown,
    Lacking,
}

impl Headroom {
    /// `runs` are those of the short fault with the same settings.
    pub async fn after(trials: &Trials, mode: &FailureMode, settings: &[Patch], runs: &Runs) -> Self {
        let warns = |analysis: &Analysis| queues_up(trials, &analysis.run) || goes_down_later(trials, analysis);
        let is_suspect = is_single_loss(trials, mode)
            && (runs.whole.result.as_ref().map_or(true, warns)
                || (load_varies(trials) && trials.lasting(mode, settings, 1).await.as_ref().map_or(true, warns)));
        if !is_suspect {
            return Self::Enough;
        }
        let result = trials.lasting(mode, settings, trials.stretch_for_overload()).await;
        result.map_or(Self::Unknown, |analysis| Self::in_lasting_run(trials, &analysis))
    }

    fn in_lasting_run(trials: &Trials, analysis: &Analysis) -> Self {
        let Analysis { run, availability, .. } = analysis;
        let is_switching = run.unfinished.iter().flatten().any(|failover| failover.step == FailoverStep::OpenWrites);
        let is_failing = availability.still_down().is_some_and(|service| service.is_failing);
        let goes_down = goes_down_later(trials, analysis);
        match () {
            () if is_switching => Self::Unknown,
            () if is_failing || availability.undrained.or(availability.draining).is_some() => Self::Lacking,
            () if goes_down && trials.healthy.availability.outages.is_empty() => Self::Lacking,
            () if goes_down || stays_deep(trials, run) => Self::Unknown,
            () => Self::Enough,
        }
    }

    pub fn warning(self) -> Option<Message> {
        match self {
            Self::Enough => None,
            Self::Unknown => Some(say!(
                "If the fault lasts, the rest of the system may not carry the load.",
                "如果故障持续下去，剩余部分未必能承担全部负载。"
            )),
            Self::Lacking => Some(say!(
                "If the fault lasts, the rest of the system cannot carry the load.",
                "如果故障持续下去，剩余部分无法承担全部负载。"
            )),
        }
    }
}

/// Whether a longer fault could meet a higher load than the short one does.
fn load_varies(trials: &Trials) -> bool {
    let design = trials.design();
    let varies = |client: usize| {
        design.components[client].bursts().is_some() || design.sending_of(client).start > trials.window.start
    };
    design.with_role(Role::Client).any(varies)
        || design.actions.iter().any(|action| matches!(action.command, Command::SetRate(_)))
}

/// Whether an outage starts after the short fault's end and after any failover, as at a peak of load.
fn goes_down_later(trials: &Trials, Analysis { run, availability, .. }: &Analysis) -> bool {
    let steps = run.metrics.journal.entries.iter().filter(|entry| matches!(entry.what, LogEvent::Step(_)));
    let settled = steps.map(|entry| entry.at).fold(trials.window.end, SimTime::max);
    availability.outages.iter().any(|outage| outage.from > settled)
}

/// A backlog's samples over some time.
struct Depths {
    all: Vec<f64>,
    /// The square root of the number of arrivals.
    noise: f64,
}

impl Depths {
    fn of(run: &Outcome, backlog: Backlog, span: Range<SimTime>) -> Self {
        // The last step ends with the fault, when the work that it held is already released.
        let first = run.step_at(span.start);
        let samples = &run.metrics.samples[backlog.component][first..run.step_at(span.end - SimTime(1)).max(first + 1)];
        let arrivals: u64 = samples.iter().map(|sample| sample.meter.offered).sum();
        Self { all: samples.iter().map(|it| backlog.depth(it) as f64).collect(), noise: (arrivals as f64).sqrt() }
    }

    fn mean(&self) -> f64 {
        self.all.iter().sum::<f64>() / self.all.len() as f64
    }
}

/// The time for which the fault is on and the clients send.
fn under_fault(run: &Outcome) -> Range<SimTime> {
    let (fault, end) = (&run.design.faults[0], run.design.sending_at(10));
    fault.from..fault.until.map_or(end, |until| until.min(end))
}

/// Whether some backlog is longer than with no fault, and either gets deep or is still there at the end.
fn queues_up(trials: &Trials, run: &Outcome) -> bool {
    Backlog::all(run).any(|backlog| {
        let [now, usual] = [run, &trials.healthy.run].map(|each| Depths::of(each, backlog, under_fault(run)));
        let is_deep = now.all.iter().any(|depth| *depth > SHALLOW * now.noise);
        now.mean() > 1.5 * usual.mean() && (is_deep || now.all.last() > usual.all.last())
    })
}

/// Whether some backlog is deep for most of the fault's second half, and is not draining. A closed loop bounds its own.
fn stays_deep(trials: &Trials, run: &Outcome) -> bool {
    let reach = Reach::new(&run.design);
    Backlog::all(run).any(|backlog| {
        let [now, usual] = [run, &trials.healthy.run].map(|each| Depths::of(each, backlog, under_fault(run)));
        let (half, deep) = (&now.all[now.all.len() / 2..], (SHALLOW * now.noise).max(2.0 * usual.mean()));
        2 * half.iter().filter(|depth| **depth > deep).count() > half.len()
            && half[0] - half[half.len() - 1] < CLEAR_FALL * now.noise
            && backlog.senders(run, &reach).any(|client| run.design.components[client].closed_loop().is_none())
    })
}
