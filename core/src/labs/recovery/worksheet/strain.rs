//! The signs in a run that a system is short of capacity.

use std::ops::Range;

use crate::base::SimTime;
use crate::labs::recovery::availability::{Backlog, Outage, UP, Waiting, undrained};
use crate::labs::recovery::design::{Fault, Reach};
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::{ErrorKind, FailoverStep, Role};
use crate::labs::recovery::telemetry::StepSample;
use crate::labs::recovery::trials::LastingRun;

/// At full load, a backlog is a random walk, and about √n deep after n arrivals. One that stays under this multiple of
/// √n is served faster than it fills.
const SHALLOW: f64 = 0.15;
/// A change of this multiple of √n is too large to be chance.
const BEYOND_CHANCE: f64 = 3.0;
/// At full load, the workers' idle share is at most this number divided by √n. Random arrivals and work move the load
/// in half of a run by about 2 / √n, so this is four standard deviations.
const IDLE_BY_CHANCE: f64 = 8.0;
/// Workers that are busy for less than this share of the time have capacity to spare, however short the run.
const NEARLY_ALWAYS: f64 = 0.9;
/// A component that rejects this share of its calls is short of capacity.
const SOME_REJECTED: f64 = 0.01;
/// Rejections up to this multiple of those with no fault are not put down to the fault.
const MORE_THAN_USUAL: f64 = 1.5;
/// A request is unlikely to be rejected more often than this and still succeed.
const MOST_ATTEMPTS: u64 = 10;

/// What a lasting run shows, mildest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Strain {
    None,
    /// The load is too close to the capacity to tell, or a failover has not finished.
    Unclear,
    /// A client goes down after the takeover, as at a peak of load.
    Outage,
    /// A backlog keeps growing, or work keeps failing.
    Overload,
}

/// A backlog over some time.
struct History<'a> {
    run: &'a Outcome,
    backlog: Backlog,
    steps: Range<usize>,
    /// The square root of the number of arrivals.
    noise: f64,
}

impl<'a> History<'a> {
    fn of(run: &'a Outcome, backlog: Backlog, span: &Range<SimTime>) -> Self {
        // The last step ends with the fault, when the work that it held is already released.
        let first = run.step_at(span.start);
        let steps = first..run.step_at(span.end - SimTime(1)).max(first + 1);
        let samples = &run.metrics.samples[backlog.component][steps.clone()];
        Self { run, backlog, steps, noise: (samples.iter().map(|it| it.meter.offered).sum::<u64>() as f64).sqrt() }
    }

    fn samples(&self) -> &'a [StepSample] {
        &self.run.metrics.samples[self.backlog.component][self.steps.clone()]
    }

    fn second_half(self) -> Self {
        Self { steps: self.steps.start + self.steps.len() / 2..self.steps.end, ..self }
    }

    fn depth(&self, sample: &StepSample) -> f64 {
        self.backlog.depth(sample) as f64
    }

    fn last(&self) -> f64 {
        self.depth(&self.samples()[self.steps.len() - 1])
    }

    fn mean(&self) -> f64 {
        self.samples().iter().map(|sample| self.depth(sample)).sum::<f64>() / self.steps.len() as f64
    }

    fn share(&self, holds: impl Fn(&StepSample) -> bool) -> f64 {
        self.samples().iter().filter(|sample| holds(sample)).count() as f64 / self.steps.len() as f64
    }

    /// The calls that the component has no room for.
    fn rejected(&self) -> u64 {
        use ErrorKind::{Conflict, Limited, QueueFull};
        let lacks_room = |kind| (QueueFull..=Limited).contains(&kind) && kind != Conflict;
        self.samples().iter().map(|sample| sample.meter.errors_where(lacks_room)).sum()
    }

    fn rejected_share(&self) -> f64 {
        self.rejected() as f64 / self.samples().iter().map(|sample| sample.meter.offered).sum::<u64>().max(1) as f64
    }

    /// The share of their time for which the workers that serve the backlog are held. For a queue with several
    /// consumers, it is that of the least busy one in service.
    fn utilisation(&self) -> f64 {
        let of = |component: &usize| {
            let samples = &self.run.metrics.samples[*component][self.steps.clone()];
            let held = samples.iter().map(|sample| sample.meter.held).sum::<u128>() as f64;
            let workers = samples.iter().map(|sample| sample.serving_workers as f64).sum::<f64>();
            (workers > 0.0).then(|| held / workers / self.run.metrics.step.0 as f64)
        };
        match self.backlog.of {
            Waiting::Requests => of(&self.backlog.component).unwrap_or(0.0),
            Waiting::Messages => {
                let readers = self.run.design.components[self.backlog.component].readers(false);
                readers.iter().filter_map(of).reduce(f64::min).unwrap_or(0.0)
            }
        }
    }

    /// Whether it is deep for most of the time, or its workers are idle no more than chance explains at full load.
    fn is_near_capacity(&self, usual: &Self) -> bool {
        let deep = (SHALLOW * self.noise).max(2.0 * usual.mean());
        let always = (1.0 - IDLE_BY_CHANCE / self.noise).max(NEARLY_ALWAYS);
        let is_draining = self.depth(&self.samples()[0]) - self.last() > BEYOND_CHANCE * self.noise;
        !is_draining
            && (self.share(|sample| self.depth(sample) > deep) > 0.5
                || (self.mean() >= 1.0 && self.utilisation() > always && usual.utilisation() <= always))
    }
}

/// Whether more work queues up or is rejected during a fault than with none.
pub(super) fn has_early_sign(run: &Outcome, healthy: &Outcome, span: &Range<SimTime>) -> bool {
    Backlog::all(run).any(|backlog| {
        let [now, usual] = [run, healthy].map(|each| History::of(each, backlog, span));
        let deep = SHALLOW * now.noise;
        let is_longer = now.mean() > usual.mean() + deep.min(usual.mean() / 2.0);
        (is_longer && (now.share(|sample| now.depth(sample) > deep) > 0.0 || now.last() > usual.last()))
            || now.second_half().rejected() > usual.second_half().rejected()
    })
}

impl Strain {
    /// Judges the components that serve the fault's clients, and all clients of those. `healthy` is the scenario's run
    /// with no fault.
    pub fn of(LastingRun { analysis, span, settled }: &LastingRun, fault: &Fault, healthy: &Outcome) -> Self {
        let (run, availability, reach) = (&analysis.run, &analysis.availability, Reach::new(&analysis.run.design));
        let clients: Vec<_> = run.design.with_role(Role::Client).filter(|client| reach.meets(*client, fault)).collect();
        let is_near = |component: usize| clients.iter().any(|client| reach.leads(*client, component));
        let shares = |client: usize| (0..run.meters.len()).any(|it| reach.leads(client, it) && is_near(it));
        let mut services = availability.services.iter().filter(|service| shares(service.client));
        let harmed = analysis.failed() - analysis.everyday_failures() + analysis.lost() + run.totals().discarded();
        let of_backlog = |backlog: Backlog| {
            let (now, usual) = (History::of(run, backlog, span).second_half(), History::of(healthy, backlog, span));
            let does_harm = MOST_ATTEMPTS * harmed >= now.rejected();
            let rejected =
                if does_harm { now.rejected_share() - MORE_THAN_USUAL * usual.rejected_share() } else { 0.0 };
            // A closed loop bounds its own backlog.
            let sent = |is_open: bool| {
                let is_such = |client: &usize| run.design.components[*client].closed_loop().is_none() == is_open;
                backlog.senders(run, &reach).filter(is_such).map(|client| run.meters[client].offered).sum::<u64>()
            };
            let is_open = sent(true) > sent(false);
            match () {
                () if rejected > 1.0 - UP => Self::Overload,
                () if rejected > SOME_REJECTED || (is_open && now.is_near_capacity(&usual)) => Self::Unclear,
                () => Self::None,
            }
        };
        let backlogs: Vec<_> = Backlog::all(run).filter(|it| is_near(it.component)).map(of_backlog).collect();
        let is_overloaded = backlogs.contains(&Self::Overload)
            || services.any(|service| !service.has_recovered)
            || availability.discarding.as_ref().is_some_and(|messages| shares(messages.client))
            || undrained(run, &reach).iter().any(|backlog| is_near(backlog.component));
        let is_due_to_load = |outage: &Outage| outage.from >= *settled && outage.clients.iter().any(|it| shares(*it));
        match () {
            () if run.unfinished.iter().flatten().any(|it| it.step == FailoverStep::OpenWrites) => Self::Unclear,
            () if is_overloaded => Self::Overload,
            () if availability.outages.iter().any(is_due_to_load) => Self::Outage,
            () if backlogs.contains(&Self::Unclear) => Self::Unclear,
            () => Self::None,
        }
    }
}
