//! The cooldown: after the figures are taken, the engine keeps running to find the outcome of the pending work.
//!
//! No request arrives, and no fault or scheduled event starts. Faults still end, locks expire and detectors respond.

use super::outcome::Metrics;
use super::state::{Task, TaskKind, Verb};
use super::{Engine, Event};
use crate::base::SimTime;
use crate::labs::recovery::design::{Design, Reach};
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::telemetry::Meter;

/// A buffer can retry, and a lock can be renewed, for ever. The cooldown therefore stops after this many events in
/// which no request ends, plus an allowance for each live task.
const IDLE_EVENTS: usize = 10_000;
const IDLE_EVENTS_PER_TASK: usize = 10;

pub(crate) struct Cooldown {
    /// The metrics and meters cover both the run and the cooldown.
    pub metrics: Metrics,
    pub meters: Vec<Meter>,
    /// The time at which the last request ended.
    pub settled_at: SimTime,
    /// By component: the messages that never leave its queue or its buffers.
    pub stranded_messages: Vec<u64>,
    /// The tasks that never end, and that could still write or send.
    pub stranded_writes: u64,
}

/// Tracks whether requests are still ending during the cooldown.
#[derive(Clone, Default)]
pub(super) struct CooldownProgress {
    live_requests: usize,
    idle_events: usize,
    settled_at: SimTime,
}

impl Engine {
    pub(super) fn reset_progress(&mut self) {
        self.progress = CooldownProgress { live_requests: self.requests.len(), idle_events: 0, settled_at: self.now };
    }

    /// Runs the next event, and returns whether the cooldown should go on.
    #[inline(never)]
    pub(super) fn run_on(&mut self, design: &Design) -> bool {
        let is_settled = self.requests.len() == 0
            && self.components.iter_mut().all(|state| state.replica.behind_until(self.now).is_none());
        if is_settled || self.requests.len() < self.progress.live_requests {
            self.reset_progress();
        }
        if is_settled || self.progress.idle_events > IDLE_EVENTS + IDLE_EVENTS_PER_TASK * self.tasks.len() {
            return false;
        }
        let Some((at, event)) = self.calendar.next_before(SimTime::NEVER, |it| self.attempts.holds(it)) else {
            return false;
        };
        match event {
            Event::Sample | Event::Arrival { .. } | Event::FaultStarts(_) => return true,
            Event::Action(action) if (action as usize) < design.scenario.event.len() => return true,
            // Detectors and health checks reschedule themselves for ever, so they stop at twice the duration.
            Event::Detector(_) | Event::HealthCheck { .. } if at > design.duration().times(2) => return true,
            Event::Detector(_) | Event::HealthCheck { .. } => {}
            _ => self.progress.idle_events += 1,
        }
        self.run_event(design, at, event).is_ok()
    }

    pub(super) fn cooldown(mut self, design: &Design) -> Cooldown {
        let reach = Reach::new(design);
        let writers = design.calls.iter().filter(|call| design.leads_to_write(call) || design.sends_message(call));
        let writers: Vec<_> = writers.map(|call| call.from).collect();
        let may_write = |component: usize| {
            matches!(design.components[component].role, Role::Queue | Role::Consumer)
                || writers.iter().any(|writer| reach.leads(component, *writer))
        };
        let may_write: Vec<_> = (0..design.components.len()).map(may_write).collect();
        let is_stranded_write = |task: &Task| match task.kind {
            TaskKind::Attempt(_) | TaskKind::Delivery(..) => task.verb != Verb::Read || may_write[task.component],
            TaskKind::Detached => {
                design.leads_to_write(&design.calls[task.call]) || design.sends_message(&design.calls[task.call])
            }
            _ => false,
        };
        let stranded = |component: usize| (self.components[component].stored + self.buffered(design, component)) as u64;
        let stranded_messages = (0..design.components.len()).map(stranded).collect();
        let mut metrics = std::mem::take(&mut self.metrics);
        self.close(&mut metrics);
        let stranded_writes = self.tasks.find_all(is_stranded_write).len() as u64;
        let (meters, settled_at) = (self.meters(), self.progress.settled_at);
        Cooldown { metrics, meters, settled_at, stranded_messages, stranded_writes }
    }
}
