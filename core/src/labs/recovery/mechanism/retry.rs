//! How many times a call is tried, and the delay between tries.

use super::{Budget, millis};
use crate::base::SimTime;
use crate::labs::recovery::scenario::{
    BudgetKind, ErrorKind, Jitter, RetryFields, RetryInstance, RetryOn, RetryPreset,
};

/// How far a failed attempt got with its target.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contact {
    /// The connection was refused, or was never made.
    None,
    /// The request was sent, and the connection broke or timed out.
    Unanswered,
    /// The target, its load balancer, or the caller's own breaker or pool gave an error.
    Answered,
}

#[derive(Clone, Copy)]
pub(crate) struct Retry {
    pub attempts: u32,
    pub delay: SimTime,
    backoff: f64,
    max_delay: SimTime,
    pub jitter: Jitter,
    pub on: RetryOn,
    pub instance: RetryInstance,
    /// A retry advances the round-robin position, as a first attempt does.
    pub takes_turn: bool,
    pub resends_writes: bool,
    /// The most calls that one instance of the caller retries at the same time.
    pub at_once: u64,
    /// The initial budget, which each instance copies.
    pub budget: Budget,
}

impl Retry {
    /// `instances` is the number that the target has.
    pub fn new(fields: &RetryFields, instances: usize) -> Self {
        let (attempts, delay, backoff, max_delay, jitter, budget) = match fields.preset {
            None => (1, SimTime::ZERO, 1.0, SimTime::MAX, Jitter::None, BudgetKind::None),
            Some(RetryPreset::Polly) => (4, millis(2000), 1.0, SimTime::MAX, Jitter::None, BudgetKind::None),
            Some(RetryPreset::Resilience4j) => (3, millis(500), 1.0, SimTime::MAX, Jitter::None, BudgetKind::None),
            Some(RetryPreset::Grpc) => (5, millis(100), 2.0, millis(1000), Jitter::Spread, BudgetKind::Grpc),
            Some(RetryPreset::Aws) => (3, millis(1000), 2.0, millis(20_000), Jitter::Full, BudgetKind::Aws),
            Some(RetryPreset::Aws2026) => (3, millis(50), 2.0, millis(20_000), Jitter::Full, BudgetKind::Aws2026),
            Some(RetryPreset::Haproxy) => (4, millis(1000), 1.0, SimTime::MAX, Jitter::None, BudgetKind::None),
            Some(RetryPreset::Nginx) => {
                (instances as u64, SimTime::ZERO, 1.0, SimTime::MAX, Jitter::None, BudgetKind::None)
            }
            Some(RetryPreset::Envoy) => (2, millis(25), 2.0, millis(250), Jitter::Full, BudgetKind::None),
        };
        let (on, instance) = match fields.preset {
            Some(RetryPreset::Polly | RetryPreset::Resilience4j) => (RetryOn::Any, RetryInstance::Another),
            Some(RetryPreset::Haproxy) => (RetryOn::Connect, RetryInstance::Same),
            Some(RetryPreset::Nginx) => (RetryOn::NoAnswer, RetryInstance::Untried),
            Some(RetryPreset::Envoy) => (RetryOn::Transient, RetryInstance::Any),
            _ => (RetryOn::Transient, RetryInstance::Another),
        };
        let (instance, is_haproxy) = (fields.instance.unwrap_or(instance), fields.preset == Some(RetryPreset::Haproxy));
        // HAProxy pauses only before it tries the same server again.
        let delay = if is_haproxy && instance != RetryInstance::Same && instances > 1 { SimTime::ZERO } else { delay };
        Self {
            attempts: fields.attempts.unwrap_or(attempts) as u32,
            delay: fields.delay.unwrap_or(delay),
            backoff: fields.backoff.unwrap_or(backoff),
            max_delay: fields.max_delay.unwrap_or(max_delay),
            jitter: fields.jitter.unwrap_or(jitter),
            on: fields.on.unwrap_or(on),
            instance,
            takes_turn: is_haproxy || instance == RetryInstance::Any,
            resends_writes: fields.sent_writes.unwrap_or(fields.preset != Some(RetryPreset::Nginx)),
            at_once: fields.at_once.unwrap_or(if fields.preset == Some(RetryPreset::Envoy) { 3 } else { u64::MAX }),
            budget: Budget::new(fields.budget.unwrap_or(budget), fields.tokens, fields.token_ratio),
        }
    }

    pub fn covers(&self, error: ErrorKind, contact: Contact, is_write: bool) -> bool {
        let is_wanted = match self.on {
            RetryOn::Any => true,
            RetryOn::Transient => error.is_transient(),
            RetryOn::Connect => contact == Contact::None,
            RetryOn::NoAnswer => contact != Contact::Answered,
        };
        is_wanted && (!is_write || self.resends_writes || contact == Contact::None)
    }

    /// The longest that the delays between all attempts can take.
    pub fn longest_delays(&self) -> SimTime {
        let (mut sum, mut last) = (SimTime::ZERO, SimTime::ZERO);
        for tries in 1..self.attempts {
            last = self.backoff_delay(tries, last, 1.0);
            sum += last;
        }
        sum
    }

    /// The delay after `tries` tries, given the previous delay and a uniform random draw.
    pub fn backoff_delay(&self, tries: u32, previous: SimTime, uniform: f64) -> SimTime {
        let (base, cap) = (self.delay.0 as f64, self.max_delay.0 as f64);
        let grown = (base * libm::pow(self.backoff, f64::from(tries - 1)).min(1e30)).min(cap);
        let backoff_delay = match self.jitter {
            Jitter::None => grown,
            Jitter::Full => grown * uniform,
            Jitter::Equal => grown * (1.0 + uniform) / 2.0,
            Jitter::Spread => grown * (0.8 + 0.4 * uniform),
            Jitter::Decorrelated => (base + (3.0 * base.max(previous.0 as f64) - base) * uniform).min(cap),
        };
        SimTime(backoff_delay.round() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::{Node, Section};

    fn retry(fields: &str) -> Retry {
        Retry::new(&RetryFields::from_node(&Node::parse(fields).unwrap()).unwrap(), 1)
    }

    #[test]
    fn backoff_doubles_up_to_its_cap() {
        let grpc = retry("preset = 'grpc'\njitter = 'none'");
        let delays = [1, 2, 4, 5, 999].map(|tries| grpc.backoff_delay(tries, SimTime::ZERO, 0.0));
        assert_eq!(delays, [100, 200, 800, 1000, 1000].map(millis));
    }

    #[test]
    fn each_jitter_spans_its_range() {
        let ranges = [("full", 0, 400), ("equal", 200, 400), ("spread", 320, 480), ("decorrelated", 100, 900)];
        for (jitter, least, most) in ranges {
            let retry = retry(&format!("delay = '100ms'\nbackoff = 2\njitter = '{jitter}'"));
            let delays = [0.0, 1.0].map(|draw| retry.backoff_delay(3, millis(300), draw));
            assert_eq!(delays, [least, most].map(millis), "{jitter}");
        }
    }

    #[test]
    fn lasting_errors_are_retried_only_on_request() {
        let covers = |fields| retry(fields).covers(ErrorKind::Denied, Contact::Answered, false);
        assert!(!covers("") && covers("on = 'any'"));
    }
}
