//! Monitoring: periodic samples for the charts, and the detectors' readings.

use std::ops::Range;

use super::state::Instance;
use super::{Engine, Event};
use crate::labs::recovery::design::Design;
use crate::labs::recovery::scenario::{Role, Signal};
use crate::labs::recovery::telemetry::{AlarmSource, LogEvent, StepSample, to_seconds};

impl Engine {
    #[inline(never)]
    pub(super) fn sample(&mut self, design: &Design) {
        self.unreplicated = self.components.iter().map(|state| state.replica.len()).sum();
        let mut pool_waiters = vec![0; self.components.len()];
        for (pool, copies) in design.pools.iter().zip(&self.pools) {
            pool_waiters[pool.owner] += copies.iter().map(|copy| copy.waiters() as u64).sum::<u64>();
        }
        let is_awaited = self.awaited_across_partitions(design);
        let steps = design.duration().0.div_ceil(self.metrics.step.0) as usize;
        for (component, waiting_for_pool) in pool_waiters.into_iter().enumerate() {
            let client = design.components[component].client();
            let is_sending = client.is_some_and(|client| client.from < self.now && self.now <= client.until);
            let (depth, in_use) = (self.depth(design, component), self.in_use(design, component));
            let buffered = self.buffered(design, component);
            let state = &mut self.components[component];
            let ready: usize = state.instances.iter().map(|instance| instance.ready.len()).sum();
            let workers = design.components[component].workers.map(|_| state.workers);
            let is_serving = |instance: &&Instance| match instance.busy {
                0 => !instance.is_down && instance.faults.is_empty() && !instance.is_out(self.now),
                _ => !instance.clock.is_stopped(),
            };
            let instances = &state.instances[in_use.clone()];
            let serving = || instances.iter().filter(is_serving);
            let serving_workers = workers.unwrap_or(0) * serving().count() as u64;
            let is_full =
                instances.iter().any(|it| it.busy > 0) && workers.is_some_and(|all| serving().all(|it| it.busy >= all));
            let samples = &mut self.metrics.samples[component];
            samples.reserve_exact(steps.saturating_sub(samples.len()));
            samples.push(StepSample {
                meter: state.meter.since(&std::mem::replace(&mut state.sampled, state.meter)),
                slowest: std::mem::take(&mut state.slowest),
                depth,
                waiting_messages: (ready + buffered) as u64,
                waiting_requests: state.instances.iter().map(|instance| instance.waiting).sum(),
                waiting_for_pool,
                is_awaited: is_awaited[component],
                rate: if is_sending { state.arrivals.rate } else { 0.0 },
                busy: state.instances.iter().map(|instance| instance.busy).sum(),
                workers: workers.map(|workers| workers * in_use.len() as u64),
                serving_workers,
                is_full,
                dead_letters: state.dead_letters,
            });
        }
        for (index, legs) in self.legs.iter().enumerate().filter(|(leg, _)| design.legs[*leg].breaker.is_some()) {
            self.metrics.legs[index].circuits.extend(legs.iter().map(|guard| guard.breaker.circuit).max());
        }
    }

    /// The instances that callers are sent to.
    pub(super) fn in_use(&self, design: &Design, component: usize) -> Range<usize> {
        let state = &self.components[component];
        let primary = usize::from(state.failover.has_switched(self.now));
        if design.components[component].role == Role::Database { primary..primary + 1 } else { 0..state.serving }
    }

    fn depth(&self, design: &Design, component: usize) -> usize {
        let state = &self.components[component];
        let is_client = design.components[component].role == Role::Client;
        let unanswered = if is_client { state.meter.offered - state.meter.succeeded - state.meter.failed } else { 0 };
        let waiting: u64 = state.instances.iter().map(|instance| instance.waiting).sum();
        (unanswered + waiting) as usize + state.stored + self.buffered(design, component)
    }

    pub(super) fn buffered(&self, design: &Design, component: usize) -> usize {
        self.calls[design.components[component].calls.clone()].iter().flatten().map(|outlet| outlet.buffer.len()).sum()
    }

    #[inline(never)]
    pub(super) fn read_detector(&mut self, design: &Design, index: usize) {
        let (detector, fields) = (&design.detectors[index], &design.scenario.detector[index]);
        let (component, seconds) = (detector.target, detector.every.seconds());
        let (in_use, state) = (self.in_use(design, component), &mut self.components[component]);
        let meter = state.meter.since(&std::mem::replace(&mut self.detectors[index].last_meter, state.meter));
        let instances = state.instances[in_use.clone()].iter();
        let (sum, count) = match fields.signal {
            Signal::Down => (instances.filter(|instance| instance.is_down).count() as f64, 1.0),
            Signal::Unhealthy => (instances.filter(|instance| instance.is_out(self.now)).count() as f64, 1.0),
            Signal::ErrorRate => (meter.failed as f64, (meter.failed + meter.succeeded) as f64),
            Signal::Errors => {
                (meter.errors_where(|kind| fields.error.is_none_or(|wanted| kind == wanted)) as f64, seconds)
            }
            Signal::Latency => (to_seconds(meter.latency), meter.succeeded as f64),
            Signal::QueueDelay if meter.started > 0 => (to_seconds(meter.waited), meter.started as f64),
            Signal::QueueDelay => {
                let oldest = in_use.filter_map(|instance| self.oldest_waiter(component, instance)).min();
                oldest.map_or((0.0, 0.0), |came| ((self.now - came).seconds(), 1.0))
            }
            Signal::Depth => (self.depth(design, component) as f64, 1.0),
            Signal::Arrivals => (meter.offered as f64, seconds),
            Signal::UserRate => (state.users.most_in_a_second(self.now) as f64, 1.0),
            Signal::DeadLetters => (state.dead_letters as f64, 1.0),
        };
        if let Some(value) = self.detectors[index].window.read(sum, count, self.now) {
            self.metrics.journal.write(self.now, component, LogEvent::Alarm(AlarmSource::Detector(index)), value);
            for action in detector.responses.clone() {
                self.calendar.add(self.now + design.actions[action].time, Event::Action(action as u32));
            }
        }
        self.calendar.add(self.now + detector.every, Event::Detector(index as u32));
    }
}
