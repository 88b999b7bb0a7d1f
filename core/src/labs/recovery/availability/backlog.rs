//! Finds backlogs that do not drain: messages in queues and buffers, and requests that wait for a worker.

use crate::base::SimTime;
use crate::labs::recovery::design::{Fault, Reach};
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::telemetry::StepSample;

/// The fewest steps over which the noise in a depth is measured.
const ENOUGH_STEPS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Waiting {
    /// Acknowledged messages in a queue or a buffer.
    Messages,
    /// Requests that wait for a worker or a pooled connection.
    Requests,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Backlog {
    pub component: usize,
    pub of: Waiting,
}

impl Backlog {
    /// Lists backlogs in reverse component order, because a queue is a likelier cause than the callers that it blocks.
    pub fn all(run: &Outcome) -> impl Iterator<Item = Self> {
        let components = (0..run.design.components.len()).rev();
        components.flat_map(|component| [Waiting::Messages, Waiting::Requests].map(|of| Self { component, of }))
    }

    pub fn depth(self, sample: &StepSample) -> u64 {
        match self.of {
            Waiting::Messages => sample.waiting_messages,
            Waiting::Requests => sample.waiting_requests + sample.waiting_for_pool,
        }
    }

    pub fn at_end(self, run: &Outcome) -> u64 {
        let waiting = run.metrics.samples[self.component].last().map_or(0, |sample| self.depth(sample));
        // A stranded message may be locked at the last sample, and so missing from its count.
        if self.of == Waiting::Messages { waiting.max(run.cooldown.stranded_messages[self.component]) } else { waiting }
    }

    pub fn senders(self, run: &Outcome, reach: &Reach) -> impl Iterator<Item = usize> {
        run.design.with_role(Role::Client).filter(move |client| reach.leads(*client, self.component))
    }

    /// If the backlog grows under load, returns the depth above which it cannot be random noise.
    fn falling_behind(self, run: &Outcome, reach: &Reach) -> Option<f64> {
        [self.rising(run), self.growing_slowly(run, reach)].into_iter().flatten().reduce(f64::min)
    }

    /// Like `falling_behind`, but looks only at the last fifth of the sending time.
    fn rising(self, run: &Outcome) -> Option<f64> {
        let samples = &run.metrics.samples[self.component];
        let depth = |sample: &StepSample| self.depth(sample) as f64;
        let steps = [8, 9, 10].map(|tenths| run.step_at(run.design.sending_at(tenths) - SimTime(1)));
        let [first, middle, last] = steps.map(|step| depth(&samples[step]));

        // Poisson arrivals bound the noise from above. The measured noise may be less, and reveal a slow rise.
        let last_tenth = &samples[steps[2].min(steps[1] + 1)..=steps[2]];
        let mut variance = last_tenth.iter().map(|sample| sample.meter.offered as f64).sum::<f64>();
        let count = steps[2] - steps[0];
        if count >= ENOUGH_STEPS {
            let slope = (last - first) / count as f64;
            let residuals =
                samples[steps[0]..=steps[2]].windows(2).map(|pair| depth(&pair[1]) - depth(&pair[0]) - slope);
            variance = variance.min(residuals.map(|residual| residual * residual).sum::<f64>() / 2.0);
        }
        let noise = variance.max(1.0).sqrt();
        let falls_behind = match self.of {
            Waiting::Messages => last + noise >= middle,
            // A wait queue can stay at a constant depth for ever, as in a closed loop or at a queue limit.
            Waiting::Requests => first < middle && middle < last && last > first + 2.0 * noise,
        };
        Some(3.0 * noise).filter(|long| falls_behind && last > *long)
    }

    fn ends_long(self, run: &Outcome, reach: &Reach) -> bool {
        self.at_end(run) > 0 && self.falling_behind(run, reach).is_some_and(|long| self.at_end(run) as f64 > long)
    }

    /// Whether the clients that feed the backlog send nothing from this time on.
    fn is_unfed(self, run: &Outcome, reach: &Reach, from: SimTime) -> bool {
        let design = &run.design;
        self.senders(run, reach).all(|client| {
            let has_rate = design.components[client].closed_loop().is_none();
            let mut samples = run.metrics.samples[client][run.step_at(from)..].iter();
            design.sending_of(client).end <= from || (has_rate && samples.all(|sample| sample.rate == 0.0))
        })
    }

    /// Whether the backlog is the rest of a finished batch, which no fault slows down. Clients that stop only in the
    /// last third of the run count as a steady load instead.
    fn is_batch(self, run: &Outcome, reach: &Reach) -> bool {
        let end = run.design.duration();
        self.is_unfed(run, reach, end - SimTime(end.0 / 3)) && !has_lasting_fault(run, reach, self.component)
    }

    /// Whether messages are stranded, or none is processed in the last tenth of the run. Then even one is a backlog.
    fn is_stuck(self, run: &Outcome) -> bool {
        let tail = last_tenth(run);
        let from = run.step_at(tail - SimTime(1));
        let samples = &run.metrics.samples[self.component][from..];
        let is_idle = |reader: &usize| {
            let is_stall = |fault: &Fault| fault.hits(*reader) && fault.kind.holds_calls();
            let is_frozen = run.faults().any(|(fault, end)| is_stall(fault) && fault.from <= tail && end.is_none());
            let mut samples = run.metrics.samples[*reader][from + 1..].iter();
            samples.all(|sample| sample.meter.offered == 0 && (sample.busy == 0 || is_frozen))
        };
        let stands_still = self.depth(&samples[0]) > 0
            && samples.iter().map(|sample| self.depth(sample)).is_sorted()
            && run.design.components[self.component].readers(false).iter().all(is_idle);
        self.of == Waiting::Messages && (stands_still || run.cooldown.stranded_messages[self.component] > 0)
    }
}

/// Whether the component depends on one that still has a fault at the end of the run.
pub(super) fn has_lasting_fault(run: &Outcome, reach: &Reach, component: usize) -> bool {
    let mut lasting = run.faults().filter(|(fault, end)| end.is_none() && fault.from < run.design.duration());
    lasting.any(|(fault, _)| reach.meets(component, fault))
}

fn last_tenth(run: &Outcome) -> SimTime {
    run.design.duration() - SimTime(run.design.duration().0 / 10)
}

/// The backlogs that are stuck, or that grow under a steady load and are still long at the end.
pub(crate) fn undrained(run: &Outcome, reach: &Reach) -> Vec<Backlog> {
    let is_growing = |backlog: &Backlog| backlog.ends_long(run, reach) && !backlog.is_batch(run, reach);
    Backlog::all(run).filter(|backlog| backlog.is_stuck(run) || is_growing(backlog)).collect()
}

pub(super) fn draining(run: &Outcome, reach: &Reach) -> Option<Backlog> {
    Backlog::all(run).find(|backlog| {
        backlog.ends_long(run, reach) && backlog.is_unfed(run, reach, last_tenth(run)) && !backlog.is_stuck(run)
    })
}

/// Whether some backlog would never drain if the clients went on sending.
pub(crate) fn falls_behind(run: &Outcome) -> bool {
    let reach = Reach::new(&run.design);
    Backlog::all(run).any(|backlog| backlog.falling_behind(run, &reach).is_some())
}
