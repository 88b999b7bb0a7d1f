//! The results of a run.

use std::collections::BTreeSet;

use super::Engine;
use super::cooldown::Cooldown;
use super::state::{ComponentState, TaskKind};
use crate::base::{SimTime, sort_by_rank};
use crate::labs::recovery::design::{Design, Fault, Leg};
use crate::labs::recovery::mechanism::Circuit;
use crate::labs::recovery::scenario::{FailoverStep, Role};
use crate::labs::recovery::telemetry::{
    Cohorts, ExampleKind, Histogram, Journal, Ledger, Meter, StepSample, Totals, TraceLog,
};

/// The most samples for one component, and for all components together. A longer run gets longer steps.
const MOST_STEPS: u64 = 600;
const MOST_SAMPLES: u64 = 12_000;

#[derive(Clone, Default)]
pub(crate) struct Metrics {
    pub requests: u64,
    pub last_failure: Option<SimTime>,
    pub latency: Histogram,
    /// By client, unless there is only one. Read it through `latency_of`.
    pub(super) client_latency: Vec<Histogram>,
    /// By client: the requests that an everyday error ended.
    pub everyday_failures: Vec<u64>,
    /// By client: the results when the first fault or action came. It is kept only for a model of real traces.
    pub before_changes: Option<Vec<ClientResults>>,
    /// By client. Unlike the other metrics, these include what happens during the cooldown.
    pub cohorts: Vec<Cohorts>,
    /// The users whom any service has banned.
    pub banned: BTreeSet<u32>,
    /// By component: the locks that ran out because their messages were prefetched.
    pub prefetch_expiries: Vec<u64>,
    pub ledger: Ledger,
    pub redeliveries: u64,
    pub replica_reads: u64,
    pub most_deliveries: u32,
    pub journal: Journal,
    pub fault_ends: Vec<Option<SimTime>>,
    pub legs: Vec<LegMetrics>,
    /// The sampling interval, a whole number of seconds.
    pub step: SimTime,
    /// By component, then by step. The cooldown has none.
    pub samples: Vec<Vec<StepSample>>,
}

#[derive(Clone)]
pub(crate) struct ClientResults {
    pub latency: Histogram,
    pub failed: u64,
}

#[derive(Clone, Default)]
pub(crate) struct LegMetrics {
    /// Of successful attempts, if the design asks for it.
    pub latency: Histogram,
    pub calls: u64,
    pub sent: u64,
    pub default_answers: u64,
    /// The failures that the breaker saw, and the most calls that its window held.
    pub failed: u64,
    pub most_in_window: u64,
    /// For each step, the most open state of the breaker in any instance.
    pub circuits: Vec<Circuit>,
}

impl Metrics {
    pub(super) fn new(design: &Design) -> Self {
        let steps = (MOST_SAMPLES / design.components.len().max(1) as u64).min(MOST_STEPS);
        let sending = design.with_role(Role::Client).map(|client| design.sending_of(client));
        let clients = design.scenario.client.len();
        Self {
            client_latency: vec![Histogram::default(); if clients > 1 { clients } else { 0 }],
            everyday_failures: vec![0; clients],
            cohorts: sending.map(|span| Cohorts::new(span.end - span.start, clients)).collect(),
            prefetch_expiries: vec![0; design.components.len()],
            legs: vec![LegMetrics::default(); design.legs.len()],
            step: SimTime::SECOND.times(design.duration().0.div_ceil(SimTime::SECOND.0 * steps)),
            samples: vec![Vec::new(); design.components.len()],
            ..Self::default()
        }
    }

    pub fn latency_of(&self, client: usize) -> &Histogram {
        self.client_latency.get(client).unwrap_or(&self.latency)
    }
}

/// A failover that has steps left when the run ends.
#[derive(Clone, Copy)]
pub(crate) struct PendingFailover {
    pub step: FailoverStep,
    pub is_primary_down: bool,
}

pub(crate) struct Outcome {
    pub design: Design,
    pub(crate) metrics: Metrics,
    pub(crate) meters: Vec<Meter>,
    /// The unanswered requests. They are counted from the live tasks, so that they check the other counts.
    pub(crate) in_flight: u64,
    pub(crate) unfinished: Vec<Option<PendingFailover>>,
    pub(crate) trace: Option<TraceLog>,
    pub(crate) cooldown: Cooldown,
}

/// The state when the duration is up. The fields mean the same as in `Outcome`.
pub(super) struct FinalState {
    metrics: Metrics,
    meters: Vec<Meter>,
    in_flight: u64,
    unfinished: Vec<Option<PendingFailover>>,
    trace: Option<TraceLog>,
}

impl Engine {
    pub(super) fn end_healthy_period(&mut self, design: &Design) {
        let clients = design.with_role(Role::Client);
        if self.metrics.before_changes.is_none() && clients.clone().any(|client| design.components[client].is_imported)
        {
            let results = |client: usize| ClientResults {
                latency: self.metrics.latency_of(client).clone(),
                failed: self.components[client].meter.failed,
            };
            self.metrics.before_changes = Some(clients.map(results).collect());
        }
    }

    #[inline(never)]
    pub(super) fn end(&mut self, design: &Design) -> FinalState {
        self.now = design.duration();
        self.end_healthy_period(design);
        self.sample(design);
        self.metrics.cohorts.iter_mut().for_each(Cohorts::end);
        let (cohorts, samples) = (std::mem::take(&mut self.metrics.cohorts), std::mem::take(&mut self.metrics.samples));
        let mut metrics = Metrics { samples, ..self.metrics.clone() };
        self.metrics.cohorts = cohorts;
        self.close(&mut metrics);

        let mut unanswered = self.tasks.find_all(|task| matches!(task.kind, TaskKind::Client));
        sort_by_rank(&mut unanswered, |task| self.requests[self.tasks[*task].request].id.number);
        let last_tenth = self.now - SimTime(self.now.0 / 10);
        for task in unanswered.iter().map(|task| &self.tasks[*task]).filter(|task| task.since < last_tenth) {
            metrics.ledger.totals.note(ExampleKind::Unanswered, self.requests[task.request].id);
        }
        let pending = |state: &ComponentState| {
            Some(PendingFailover { step: state.failover.next_step()?, is_primary_down: state.replica.is_cut_off() })
        };
        let unfinished = self.components.iter().map(pending).collect();
        let in_flight = unanswered.len() as u64;
        self.reset_progress();
        FinalState { metrics, meters: self.meters(), in_flight, unfinished, trace: self.trace.take() }
    }

    pub(super) fn meters(&self) -> Vec<Meter> {
        self.components.iter().map(|state| state.meter).collect()
    }

    /// Adds up the records of the requests that are still live.
    pub(super) fn close(&self, metrics: &mut Metrics) {
        for request in self.requests.find_all(|_| true).into_iter().map(|request| &self.requests[request]) {
            metrics.ledger.close(request.records, request.id, request.has_failed, |commit| {
                self.components[commit.database].replica.never_receives(commit.due)
            });
        }
    }
}

impl Outcome {
    pub(super) fn new(design: Design, snapshot: FinalState, mut cooldown: Cooldown) -> Self {
        let FinalState { metrics, meters, in_flight, unfinished, trace } = snapshot;
        let metrics = Metrics { cohorts: std::mem::take(&mut cooldown.metrics.cohorts), ..metrics };
        Self { design, metrics, meters, in_flight, unfinished, trace, cooldown }
    }

    pub(crate) fn totals(&self) -> &Totals {
        &self.metrics.ledger.totals
    }

    pub(crate) fn name(&self, component: usize) -> &str {
        &self.design.components[component].name
    }

    pub(crate) fn faults(&self) -> impl Iterator<Item = (&Fault, Option<SimTime>)> {
        self.design.faults.iter().zip(self.metrics.fault_ends.iter().copied())
    }

    pub(crate) fn of_clients(&self, meters: &[Meter], read: fn(&Meter) -> u64) -> u64 {
        self.design.with_role(Role::Client).map(|client| read(&meters[client])).sum()
    }

    pub(crate) fn attempts(&self, is_selected: impl Fn(&Leg) -> bool) -> u64 {
        self.legs().filter(|(leg, _)| is_selected(leg)).map(|(_, metrics)| metrics.sent).sum()
    }

    /// The attempts per call to a component. It is NaN if there were no calls.
    pub(crate) fn amplification(&self, to: usize) -> f64 {
        let calls: u64 = self.legs().filter(|(leg, _)| leg.to == to).map(|(_, metrics)| metrics.calls).sum();
        self.attempts(|leg| leg.to == to) as f64 / calls as f64
    }

    pub(crate) fn has_traffic(&self) -> bool {
        self.metrics.legs.iter().any(|leg| leg.calls > 0)
    }

    pub(crate) fn legs(&self) -> impl Iterator<Item = (&Leg, &LegMetrics)> {
        self.design.legs.iter().zip(&self.metrics.legs)
    }

    pub(crate) fn steps(&self) -> usize {
        self.metrics.samples.first().map_or(0, Vec::len)
    }

    pub(crate) fn step_at(&self, at: SimTime) -> usize {
        ((at.0 / self.metrics.step.0) as usize).min(self.steps().saturating_sub(1))
    }

    pub(crate) fn start_of(&self, step: usize) -> SimTime {
        self.metrics.step.times(step as u64)
    }

    /// The last step may be short.
    pub(crate) fn seconds_in(&self, step: usize) -> f64 {
        (self.design.duration() - self.start_of(step)).min(self.metrics.step).seconds()
    }

    /// Requests and messages that wait inside the system at the end of a step.
    pub(crate) fn backlog(&self, step: usize) -> usize {
        let is_inside = |index: &usize| self.design.components[*index].role != Role::Client;
        (0..self.meters.len()).filter(is_inside).map(|index| self.metrics.samples[index][step].depth).sum()
    }
}
