//! Passive ejection: the load balancer takes an instance out for a while after requests to it fail.

use super::millis;
use crate::base::SimTime;
use crate::labs::recovery::scenario::{EjectFields, EjectPreset};

/// Envoy returns instances to service, and forgets one past ejection of each, only this often.
const ENVOY_SWEEP: SimTime = millis(10_000);
const ENVOY_LONGEST: SimTime = millis(300_000);

#[derive(Clone, Copy)]
pub(crate) struct EjectionRule {
    style: EjectPreset,
    failures: u64,
    out_for: SimTime,
    most_out: f64,
    /// nginx reads its clock in whole seconds, and waits until more than `out_for` has passed.
    rounds_up: bool,
}

impl EjectionRule {
    pub fn new(fields: &EjectFields) -> Self {
        let style = fields.preset.unwrap_or(EjectPreset::Nginx);
        let (failures, out_for, most_out) = match style {
            EjectPreset::Nginx => (1, millis(10_000), 1.0),
            EjectPreset::Envoy => (5, millis(30_000), 0.1),
        };
        Self {
            style,
            failures: fields.failures.unwrap_or(failures),
            out_for: fields.out_for.unwrap_or(out_for),
            most_out: fields.most_out.map_or(most_out, |share| share.0),
            rounds_up: fields.preset == Some(EjectPreset::Nginx),
        }
    }

    fn next_try(&self, now: SimTime) -> SimTime {
        let due = now + self.out_for;
        if self.rounds_up { due.floor(SimTime::SECOND) + SimTime::SECOND } else { due }
    }

    /// nginx takes any answer for a success, even an error.
    pub fn counts_answers(&self) -> bool {
        self.style == EjectPreset::Envoy
    }

    /// Whether one more instance may go out. An only instance never does.
    pub fn has_room(&self, out: usize, instances: usize) -> bool {
        instances > 1 && (out + 1) as f64 <= self.most_out * instances as f64 + 1e-9
    }
}

#[derive(Clone, Default)]
pub(crate) struct Ejection {
    failures: u64,
    last_failure: SimTime,
    out_until: SimTime,
    /// Envoy multiplies the time out by this count of recent ejections.
    times: u64,
}

impl Ejection {
    pub fn is_out(&self, now: SimTime) -> bool {
        now < self.out_until
    }

    /// Notes that a request is sent to the instance. nginx tries a failed one with a single request at a time.
    pub fn send(&mut self, rule: &EjectionRule, now: SimTime) {
        if rule.style == EjectPreset::Nginx && self.failures >= rule.failures && !self.is_out(now) {
            self.out_until = rule.next_try(now);
        }
    }

    pub fn succeed(&mut self, rule: &EjectionRule, sent_at: SimTime) {
        match rule.style {
            EjectPreset::Envoy => self.failures = 0,
            EjectPreset::Nginx if sent_at >= self.last_failure + rule.out_for => *self = Self::default(),
            EjectPreset::Nginx => {}
        }
    }

    /// Records a failure, and returns whether it takes the instance out of service.
    pub fn fail(&mut self, rule: &EjectionRule, has_room: bool, now: SimTime) -> bool {
        let was_out = self.is_out(now);
        (self.failures, self.last_failure) = (self.failures + 1, now);
        if self.failures < rule.failures {
            return false;
        }
        match rule.style {
            EjectPreset::Nginx if has_room || was_out => self.out_until = rule.next_try(now),
            EjectPreset::Envoy if has_room && !was_out => {
                self.times = self.times.saturating_sub((now - self.out_until).0 / ENVOY_SWEEP.0) + 1;
                let due = now + rule.out_for.times(self.times).min(ENVOY_LONGEST.max(rule.out_for));
                (self.failures, self.out_until) = (0, (due + ENVOY_SWEEP - SimTime(1)).floor(ENVOY_SWEEP));
            }
            _ => self.failures = 0,
        }
        self.is_out(now) && !was_out
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(preset: EjectPreset) -> EjectionRule {
        EjectionRule::new(&EjectFields { preset: Some(preset), failures: None, out_for: None, most_out: None })
    }

    #[test]
    fn nginx_sends_one_request_after_over_ten_seconds_and_waits_for_its_result() {
        let (mut instance, rule) = (Ejection::default(), &rule(EjectPreset::Nginx));
        assert!(instance.fail(rule, true, millis(300)));
        instance.succeed(rule, millis(200));
        assert_eq!([10_999, 11_000].map(|at| instance.is_out(millis(at))), [true, false]);
        instance.send(rule, millis(11_000));
        assert!(instance.is_out(millis(11_001)));
        instance.succeed(rule, millis(11_000));
        assert!(!instance.is_out(millis(11_002)));
    }

    #[test]
    fn envoy_ejects_for_longer_each_time_and_never_one_of_fewer_than_ten() {
        let (mut instance, rule) = (Ejection::default(), &rule(EjectPreset::Envoy));
        let mut back_at = |at| {
            assert_eq!((1..).find(|_| instance.fail(rule, true, millis(at))), Some(5));
            instance.out_until
        };
        assert_eq!([back_at(1000), back_at(41_000)], [40_000, 110_000].map(millis));
        assert_eq!([rule.has_room(0, 9), rule.has_room(0, 10), rule.has_room(1, 10)], [false, true, false]);
    }
}
