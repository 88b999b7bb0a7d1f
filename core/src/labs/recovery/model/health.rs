//! Health checks. Each instance is checked on its own. A check takes no worker.

use super::{Engine, Event};
use crate::base::SimTime;
use crate::labs::recovery::design::Design;
use crate::labs::recovery::scenario::ErrorKind;
use crate::labs::recovery::telemetry::{AlarmSource, LogEvent};

impl Engine {
    /// Schedules the instance's next check, replacing any that is already scheduled.
    pub(super) fn await_check(&mut self, at: SimTime, component: usize, instance: usize) {
        let health = &mut self.components[component].instances[instance].health;
        health.round = health.round.wrapping_add(1);
        let round = health.round;
        self.calendar.add(at, Event::HealthCheck { component: component as u32, instance: instance as u32, round });
    }

    /// Starts a check, or times out the check that is waiting for an answer.
    #[inline(never)]
    pub(super) fn check_health(&mut self, design: &Design, component: usize, instance: usize, round: u32) {
        let health = &mut self.components[component].instances[instance].health;
        let Some(rule) = design.components[component].health().filter(|_| health.round == round) else { return };
        let has_timed_out = std::mem::take(&mut health.awaits_answer);
        if !has_timed_out {
            health.started = self.now;
        }
        let next = rule.next_check(health.started, self.now);
        if instance < self.components[component].serving {
            let failure = if has_timed_out {
                Some(ErrorKind::Timeout)
            } else {
                self.failure_now(design, component, instance, rule.probe)
            };
            let (state, has_passed) = (&mut self.components[component], failure.is_none());
            let health = &mut state.instances[instance].health;
            if failure == Some(ErrorKind::Timeout) && !has_timed_out {
                health.awaits_answer = true;
                return self.await_check(self.now + rule.timeout, component, instance);
            }
            // Instances that change at the same instant raise one alarm.
            if health.check(has_passed, &rule)
                && state.health_changed_at[usize::from(has_passed)].replace(self.now) != Some(self.now)
            {
                self.note(component, if has_passed { LogEvent::Healthy } else { LogEvent::Alarm(AlarmSource::Health) });
            }
        }
        self.await_check(next, component, instance);
    }

    /// Ends the wait of an unanswered check, because its instance has resumed or crashed.
    pub(super) fn release_check(&mut self, component: usize, instance: usize) {
        if std::mem::take(&mut self.components[component].instances[instance].health.awaits_answer) {
            self.await_check(self.now, component, instance);
        }
    }
}
