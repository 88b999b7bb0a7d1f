//! Detects a backlog that grows too slowly for the end of the run alone to show it.
//!
//! Growth is measured over the whole time for which the backlog has not been empty since the last related change.
//! Arrivals and work are random, so it is then corrected to what the configured rates and the mean work would give.

use super::backlog::{Backlog, Waiting};
use crate::base::SimTime;
use crate::labs::recovery::design::Reach;
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::{ErrorKind, Role};
use crate::labs::recovery::telemetry::LogEvent::{Acts, FaultEnds, FaultStarts, Restarted, Step};
use crate::labs::recovery::telemetry::{StepSample, to_seconds};

/// Load must exceed capacity by this share to count as overload.
const LEAST_OVERLOAD: f64 = 0.02;
const LEAST_STEPS: usize = 3;

/// The steps after `first`, up to `last`.
struct StepRange<'a> {
    run: &'a Outcome,
    backlog: Backlog,
    first: usize,
    last: usize,
}

impl StepRange<'_> {
    fn sum(&self, component: usize, read: impl Fn(&StepSample, f64) -> f64) -> f64 {
        let samples = &self.run.metrics.samples[component];
        (self.first + 1..=self.last).map(|step| read(&samples[step], self.run.seconds_in(step))).sum()
    }

    fn depth(&self, step: usize) -> f64 {
        self.backlog.depth(&self.run.metrics.samples[self.backlog.component][step]) as f64
    }

    fn growth(&self) -> f64 {
        self.depth(self.last) - self.depth(self.first)
    }

    fn arrivals(&self) -> f64 {
        let is_queue = self.run.design.components[self.backlog.component].role == Role::Queue;
        let arrived = |sample: &StepSample| if is_queue { sample.meter.succeeded } else { sample.meter.offered };
        self.sum(self.backlog.component, |sample, _| arrived(sample) as f64)
    }

    fn departures(&self) -> f64 {
        self.arrivals() - self.growth()
    }

    /// Three standard deviations of the depth. Arrivals and departures each have a variance of about their count.
    fn chance(&self) -> f64 {
        3.0 * (self.arrivals() + self.departures().max(0.0)).sqrt()
    }

    /// Whether the backlog has shrunk since its peak, as it does after an upstream backlog has drained into it.
    fn is_past_its_peak(&self) -> bool {
        let peak = (self.first..=self.last).max_by(|a, b| self.depth(*a).total_cmp(&self.depth(*b)));
        let since = Self { first: peak.unwrap_or(self.last), ..*self };
        since.growth() < -since.chance()
    }

    /// The longest suffix in which every step passes the test, or `None` if that is under a tenth of the sending time.
    fn while_each(&self, holds: impl Fn(usize) -> bool) -> Option<Self> {
        let first = (self.first..=self.last).rfind(|step| !holds(*step)).unwrap_or(self.first);
        let tenth = self.run.design.sending_at(10) - self.run.design.sending_at(9);
        let steps = self.last - first;
        (steps >= LEAST_STEPS && self.run.metrics.step.times(steps as u64) >= tenth).then_some(Self { first, ..*self })
    }

    /// Whether only closed loops feed the backlog, so that it stops growing by itself.
    fn is_bounded(&self, reach: &Reach) -> bool {
        self.backlog.of == Waiting::Requests
            && (self.run.design.components[self.backlog.component].role == Role::Consumer
                || self.backlog.senders(self.run, reach).all(|client| self.sum(client, |sample, _| sample.rate) == 0.0))
    }

    /// Whether callers leave the backlog unserved, which stops its growth too.
    fn loses_callers(&self, step: usize) -> bool {
        let is_turned_away = |kind: ErrorKind| !kind.is_direct() && kind <= ErrorKind::Limited;
        let meter = &self.run.metrics.samples[self.backlog.component][step].meter;
        self.backlog.of == Waiting::Requests && meter.errors_where(is_turned_away) > 0
    }

    /// The growth that the configured arrival rates and the mean work would give, without random variation.
    fn expected_growth(&self, reach: &Reach) -> f64 {
        let design = &self.run.design;
        let ratio = |top: f64, bottom: f64| if top > 0.0 && bottom > 0.0 { top / bottom } else { 1.0 };
        let (mut configured, mut sent) = (0.0, 0.0);
        for client in self.backlog.senders(self.run, reach) {
            let set = self.sum(client, |sample, seconds| sample.rate * seconds);
            let offered = self.sum(client, |sample, _| sample.meter.offered as f64);
            configured += if set > 0.0 { set } else { offered };
            sent += offered;
        }
        let holds_it_up = |component: &usize| {
            reach.leads(self.backlog.component, *component)
                && (self.backlog.of == Waiting::Messages || design.components[*component].role != Role::Consumer)
        };
        let (mut drawn, mut mean) = (0.0, 0.0);
        for index in (0..design.components.len()).filter(holds_it_up) {
            drawn += self.sum(index, |sample, _| to_seconds(sample.meter.work));
            mean += design.components[index].mean_work_seconds * self.sum(index, |sample, _| sample.meter.work_factors);
        }
        self.arrivals() * ratio(configured, sent) - self.departures() * ratio(drawn, mean)
    }
}

impl Backlog {
    /// If the backlog grows slowly while the clients send, returns the depth above which it cannot be random noise.
    pub(super) fn growing_slowly(self, run: &Outcome, reach: &Reach) -> Option<f64> {
        let end = run.design.sending_at(10);
        let last = if end < run.design.duration() { run.step_at(end).checked_sub(1)? } else { run.steps() - 1 };
        let first = run.step_at(self.last_change(run, reach, end)).min(last);
        let waiting = StepRange { run, backlog: self, first, last };
        let waiting = waiting.while_each(|step| waiting.depth(step) > 0.0 && !waiting.loses_callers(step));
        let waiting = waiting.filter(|all| !all.is_bounded(reach))?;
        let long = 2.0 * (waiting.arrivals() / waiting.sum(self.component, |_, seconds| seconds)).max(1.0).sqrt();
        let is_beyond_chance = waiting.growth() > waiting.chance();
        // A backlog shrinks after each burst, so with bursts only the mean rate shows whether it ever drains.
        let has_bursts = self.senders(run, reach).any(|client| run.design.components[client].bursts().is_some());
        let is_overloaded = waiting.while_each(|step| self.has_no_idle_worker(run, step)).is_some_and(|busy| {
            (has_bursts || busy.growth() >= 0.0)
                && busy.expected_growth(reach) > (LEAST_OVERLOAD * busy.arrivals()).max(1.0)
        });
        let grows =
            (is_overloaded && has_bursts) || ((is_beyond_chance || is_overloaded) && !waiting.is_past_its_peak());
        (grows && waiting.depth(last) > long).then_some(long)
    }

    fn last_change(self, run: &Outcome, reach: &Reach, end: SimTime) -> SimTime {
        let is_near = |component: &usize| reach.joins(self.component, *component);
        let entries = run.metrics.journal.entries.iter().filter(|entry| match entry.what {
            FaultStarts(fault) | FaultEnds(fault) => run.design.faults[fault].components.iter().any(is_near),
            Acts(_) | Restarted | Step(_) => is_near(&entry.component),
            _ => false,
        });
        let spans = self.senders(run, reach).map(|client| run.design.sending_of(client));
        let times = entries.map(|entry| entry.at).chain(spans.flat_map(|span| [span.start, span.end]));
        times.filter(|at| *at < end).max().unwrap_or_default()
    }

    fn has_no_idle_worker(self, run: &Outcome, step: usize) -> bool {
        let sample = |index: usize| &run.metrics.samples[index][step];
        let is_full = |index: usize| sample(index).is_full;
        match self.of {
            // A partition that has a backlog is read without a pause, however many workers are idle.
            Waiting::Messages if run.design.components[self.component].is_ordered() => true,
            Waiting::Messages => run.design.components[self.component].readers(false).iter().copied().all(is_full),
            Waiting::Requests => is_full(self.component) || sample(self.component).waiting_for_pool > 0,
        }
    }
}
