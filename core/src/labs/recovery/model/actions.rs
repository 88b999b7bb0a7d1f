//! Runs the actions of scheduled events and of detectors.

use super::state::Instance;
use super::{Engine, Event};
use crate::base::SimTime;
use crate::labs::recovery::design::{Command, Design, Fault};
use crate::labs::recovery::mechanism::{FailoverProgress, LivePrimary};
use crate::labs::recovery::scenario::{FailoverStep, FaultKind};
use crate::labs::recovery::telemetry::LogEvent;

impl Engine {
    #[inline(never)]
    pub(super) fn act(&mut self, design: &Design, index: usize) {
        let action = &design.actions[index];
        let target = action.target;
        if matches!(action.command, Command::Failover(_)) && self.components[target].failover.has_begun {
            return;
        }
        self.end_healthy_period(design);
        self.note(target, LogEvent::Acts(index));
        let state = &mut self.components[target];
        match &action.command {
            Command::Restart(takes) => self.restart(design, target, *takes),
            Command::Rollback => {
                for (index, fault) in design.faults.iter().enumerate() {
                    if fault.hits(target) && fault.kind == FaultKind::BadRelease {
                        self.end_fault(design, index);
                    }
                }
            }
            Command::Scale { instances, workers, max_connections } => {
                state.serving = instances.unwrap_or(state.serving);
                state.workers = workers.unwrap_or(state.workers);
                state.max_connections = max_connections.unwrap_or(state.max_connections);
                let capacity = state.workers as f64 / design.components[target].mean_work_seconds;
                let limits = state.instances.iter_mut().flat_map(|instance| &mut instance.limit);
                limits.for_each(|limit| limit.capacity = capacity);
                self.apply_faults(design, target);
            }
            Command::Ban => self.metrics.banned.extend(state.users.ban_busiest(self.now)),
            Command::Failover(steps) => {
                state.failover.begin(steps);
                self.fail_over(design, target);
            }
            Command::Drain => self.clear_dead_letters(design, target),
            Command::Flush => state.cache.empty(),
            Command::SetRate(rate) => {
                state.arrivals.base_rate = *rate;
                self.reset_arrivals(design, target);
            }
        }
    }

    /// Restarts the instances that are down or frozen, or else all that are in use.
    fn restart(&mut self, design: &Design, component: usize, takes: SimTime) {
        let in_use = self.in_use(design, component);
        let instances = &mut self.components[component].instances;
        let is_broken = |instance: &Instance| instance.is_down || instance.clock.is_stopped();
        let are_some_broken = instances[in_use.clone()].iter().any(is_broken);
        for index in in_use {
            let instance = &mut instances[index];
            if (is_broken(instance) || !are_some_broken) && !std::mem::replace(&mut instance.is_restarting, true) {
                self.calendar
                    .add(self.now + takes, Event::Restarted { component: component as u32, instance: index as u32 });
            }
        }
        self.apply_faults(design, component);
    }

    #[inline(never)]
    pub(super) fn finish_restart(&mut self, design: &Design, component: usize, index: usize) {
        let serving = self.components[component].serving;
        let instances = &mut self.components[component].instances;
        instances[index].is_restarting = false;
        // An instance cannot start in a zone that is still down.
        let is_cured = |fault: &Fault| fault.kind.is_cured_by_restart() && fault.zone.is_none();
        let cured: Vec<_> = instances[index].faults.extract_if(.., |fault| is_cured(&design.faults[*fault])).collect();
        if !instances.iter().any(|instance| instance.is_restarting) {
            self.note(component, LogEvent::Restarted);
        }
        for fault in cured {
            if !self.components[component].instances[..serving].iter().any(|instance| instance.faults.contains(&fault))
            {
                self.end_fault(design, fault);
            }
        }
        self.apply_faults(design, component);
    }

    #[inline(never)]
    pub(super) fn fail_over(&mut self, design: &Design, database: usize) {
        loop {
            let state = &mut self.components[database];
            let caught_up_at = state.replica.behind_until(self.now).unwrap_or(self.now);
            let primary = LivePrimary { writes_in_flight: state.writes_in_flight, caught_up_at };
            let primary = (!state.replica.is_cut_off()).then_some(primary);
            let settings = design.components[database].database();
            let switch_time = state.replica.replay_left(settings.replay_lag, self.now) + settings.switch_time;
            match state.failover.advance(primary, switch_time, self.now) {
                FailoverProgress::Idle => return,
                FailoverProgress::WaitsUntil(at) => {
                    return self.calendar.add(at, Event::Failover { component: database as u32 });
                }
                FailoverProgress::Did(step) => {
                    if step == FailoverStep::Promote {
                        let lost = state.replica.promote(self.now);
                        lost.into_iter().for_each(|request| self.lose_write(database, request));
                    }
                    self.note(database, LogEvent::Step(step));
                }
            }
        }
    }
}
