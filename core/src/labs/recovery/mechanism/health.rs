//! The load balancer's view of one instance's health.

use super::millis;
use crate::base::SimTime;
use crate::labs::recovery::scenario::{HealthFields, HealthPreset, Probe};

#[derive(Clone, Copy)]
pub(crate) struct HealthRule {
    /// The time from the end of one check to the start of the next, or from its start if `is_fixed_rate`.
    pub every: SimTime,
    pub is_fixed_rate: bool,
    pub timeout: SimTime,
    /// The consecutive failures that take an instance out of service, and the passes that bring it back.
    pub failures: u64,
    pub successes: u64,
    pub probe: Probe,
}

impl HealthRule {
    /// Returns `None` if the checks are off.
    pub fn new(fields: &HealthFields) -> Option<Self> {
        let (every, timeout, successes, probe) = match fields.preset {
            None => (None, None, 1, Probe::Request),
            Some(HealthPreset::Haproxy) => (Some(millis(2000)), None, 2, Probe::Connect),
            Some(HealthPreset::Kubernetes) => (Some(millis(10_000)), Some(millis(1000)), 1, Probe::Request),
        };
        let every = fields.every.or(every)?;
        Some(Self {
            every,
            is_fixed_rate: fields.preset == Some(HealthPreset::Kubernetes),
            timeout: fields.timeout.or(timeout).unwrap_or(every),
            failures: fields.failures,
            successes: fields.successes.unwrap_or(successes),
            probe: fields.probe.unwrap_or(probe),
        })
    }

    /// When the check after one that ends now starts.
    pub fn next_check(&self, started: SimTime, now: SimTime) -> SimTime {
        if self.is_fixed_rate { now.max(started + self.every) } else { now + self.every }
    }
}

#[derive(Clone, Default)]
pub(crate) struct HealthState {
    /// The consecutive checks that disagree with `is_out`.
    streak: u64,
    pub is_out: bool,
    /// A check is waiting for an answer, and will fail when it times out.
    pub awaits_answer: bool,
    pub started: SimTime,
    /// Identifies the current timer, so that timers which it replaced are ignored.
    pub round: u32,
}

impl HealthState {
    /// Records a check's result, and returns whether the instance went out of or back into service.
    pub fn check(&mut self, has_passed: bool, rule: &HealthRule) -> bool {
        self.streak = if has_passed == self.is_out { self.streak + 1 } else { 0 };
        let changes = self.streak >= if self.is_out { rule.successes } else { rule.failures };
        if changes {
            (self.is_out, self.streak) = (!self.is_out, 0);
        }
        changes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::{Node, Section};

    #[test]
    fn only_failures_in_a_row_take_it_out_and_only_passes_in_a_row_bring_it_back() {
        let fields = HealthFields::from_node(&Node::parse("preset = 'haproxy'\nfailures = 2").unwrap()).unwrap();
        let (mut health, rule) = (HealthState::default(), HealthRule::new(&fields).unwrap());
        let changes = [0, 1, 0, 0, 1, 0, 1, 1].map(|has_passed| u8::from(health.check(has_passed == 1, &rule)));
        assert_eq!(changes, [0, 0, 0, 1, 0, 0, 0, 1]);
    }
}
