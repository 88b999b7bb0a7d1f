//! A circuit breaker.
//!
//! ```text
//! Closed ──too many fail──▶ Open ──time passes──▶ Probing ──enough succeed──▶ Closed
//!                            ▲──────────────too many fail──┘
//! ```

use std::collections::VecDeque;

use super::millis;
use crate::base::SimTime;
use crate::labs::recovery::scenario::{BreakerFields, BreakerPreset};

const BUCKETS: u64 = 10;

#[derive(Clone, Copy)]
pub(crate) struct BreakerRule {
    failure_rate: f64,
    /// A call that takes longer than `slow_call` is slow, and this share of slow calls opens the breaker too.
    slow_call: SimTime,
    slow_rate: f64,
    pub min_calls: u64,
    window: Window,
    pub open_for: SimTime,
    probes: u64,
    /// Polly tests its window only when a call fails.
    tests_successes: bool,
}

#[derive(Clone, Copy)]
enum Window {
    Time(SimTime),
    Calls(u64),
}

impl BreakerRule {
    const POLLY: Self = Self {
        failure_rate: 0.1,
        slow_call: SimTime::NEVER,
        slow_rate: 1.0,
        min_calls: 100,
        window: Window::Time(millis(30_000)),
        open_for: millis(5000),
        probes: 1,
        tests_successes: false,
    };
    const RESILIENCE4J: Self = Self {
        failure_rate: 0.5,
        slow_call: millis(60_000),
        slow_rate: 1.0,
        min_calls: 100,
        window: Window::Calls(100),
        open_for: millis(60_000),
        probes: 10,
        tests_successes: true,
    };

    pub fn new(fields: &BreakerFields) -> Self {
        let preset = if fields.preset == Some(BreakerPreset::Resilience4j) { Self::RESILIENCE4J } else { Self::POLLY };
        let window =
            fields.window.map(Window::Time).or(fields.window_calls.map(Window::Calls)).unwrap_or(preset.window);
        let room = if let Window::Calls(calls) = window { calls } else { u64::MAX };
        Self {
            failure_rate: fields.failure_rate.map_or(preset.failure_rate, |rate| rate.0),
            slow_call: fields.slow_call.unwrap_or(preset.slow_call),
            slow_rate: fields.slow_rate.0,
            min_calls: fields.min_calls.unwrap_or(preset.min_calls).min(room),
            window,
            open_for: fields.open_for.unwrap_or(preset.open_for),
            probes: fields.probes.unwrap_or(preset.probes),
            ..preset
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Circuit {
    #[default]
    Closed,
    Probing,
    Open,
}

/// Ties a call to the state that let it through, so that a slow call is not taken for a probe.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Permit(u32);

#[derive(Clone, Default)]
pub(crate) struct Breaker {
    pub circuit: Circuit,
    permit: Permit,
    since: SimTime,
    probes_sent: u64,
    /// In a window that counts calls, each call has a bucket of its own.
    buckets: VecDeque<CallBucket>,
    total: CallCounts,
}

#[derive(Clone)]
struct CallBucket {
    start: SimTime,
    counts: CallCounts,
}

#[derive(Clone, Copy, Default)]
struct CallCounts {
    calls: u64,
    failures: u64,
    slow: u64,
}

impl CallCounts {
    fn add(&mut self, other: Self) {
        *self = Self {
            calls: self.calls + other.calls,
            failures: self.failures + other.failures,
            slow: self.slow + other.slow,
        };
    }

    fn subtract(&mut self, other: Self) {
        *self = Self {
            calls: self.calls - other.calls,
            failures: self.failures - other.failures,
            slow: self.slow - other.slow,
        };
    }
}

#[derive(Clone, Copy)]
pub(crate) struct CallResult {
    pub has_failed: bool,
    pub took: SimTime,
}

impl Breaker {
    pub fn admit(&mut self, rule: &BreakerRule, now: SimTime) -> Option<Permit> {
        if self.circuit == Circuit::Open && now >= self.since + rule.open_for {
            self.enter(Circuit::Probing, now);
        }
        match self.circuit {
            Circuit::Closed => Some(self.permit),
            Circuit::Probing if self.probes_sent < rule.probes => {
                self.probes_sent += 1;
                Some(self.permit)
            }
            _ => None,
        }
    }

    /// Records a call's result. Returns the number of calls in the window, or 0 if the permit is stale.
    pub fn record(&mut self, rule: &BreakerRule, permit: Permit, result: CallResult, now: SimTime) -> u64 {
        if permit != self.permit {
            return 0;
        }
        let is_slow = result.took > rule.slow_call;
        let call = CallCounts { calls: 1, failures: result.has_failed.into(), slow: is_slow.into() };
        if self.circuit == Circuit::Closed {
            self.slide(rule.window, call, now);
        }
        self.total.add(call);
        let CallCounts { calls, failures, slow } = self.total;
        let is_bad =
            failures as f64 / calls as f64 >= rule.failure_rate || slow as f64 / calls as f64 >= rule.slow_rate;
        match self.circuit {
            Circuit::Closed
                if is_bad && calls >= rule.min_calls && (result.has_failed || is_slow || rule.tests_successes) =>
            {
                self.enter(Circuit::Open, now);
            }
            Circuit::Probing if calls >= rule.probes => {
                self.enter(if is_bad { Circuit::Open } else { Circuit::Closed }, now);
            }
            _ => {}
        }
        calls
    }

    fn slide(&mut self, window: Window, call: CallCounts, now: SimTime) {
        let is_old = |bucket: &CallBucket, calls: u64| match window {
            Window::Time(length) => now - bucket.start >= length,
            Window::Calls(most) => calls >= most,
        };
        while let Some(old) = self.buckets.pop_front_if(|bucket| is_old(bucket, self.total.calls)) {
            self.total.subtract(old.counts);
        }
        match (self.buckets.back_mut(), window) {
            (Some(last), Window::Time(length)) if (now - last.start).0 < length.0 / BUCKETS => last.counts.add(call),
            _ => self.buckets.push_back(CallBucket { start: now, counts: call }),
        }
    }

    fn enter(&mut self, circuit: Circuit, now: SimTime) {
        self.buckets.clear();
        (self.circuit, self.since, self.permit) = (circuit, now, Permit(self.permit.0.wrapping_add(1)));
        (self.probes_sent, self.total) = (0, CallCounts::default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASS: CallResult = CallResult { has_failed: false, took: SimTime::ZERO };

    fn call(breaker: &mut Breaker, rule: &BreakerRule, count: u64, has_failed: bool, at: u64) -> Circuit {
        for _ in 0..count {
            let permit = breaker.admit(rule, millis(at)).unwrap();
            breaker.record(rule, permit, CallResult { has_failed, ..PASS }, millis(at));
        }
        breaker.circuit
    }

    #[test]
    fn polly_opens_on_a_failure_at_a_tenth_and_probes_once_after_five_seconds() {
        let (mut breaker, rule) = (Breaker::default(), &BreakerRule::POLLY);
        assert_eq!(call(&mut breaker, rule, 20, true, 0), Circuit::Closed);
        assert_eq!(call(&mut breaker, rule, 100, false, 0), Circuit::Closed);
        let slow = breaker.admit(rule, millis(0)).unwrap();
        assert_eq!(call(&mut breaker, rule, 1, true, 0), Circuit::Open);
        assert_eq!(breaker.admit(rule, millis(4999)), None);
        let probe = breaker.admit(rule, millis(5000)).unwrap();
        assert_eq!(breaker.admit(rule, millis(5000)), None);
        breaker.record(rule, slow, PASS, millis(5001));
        assert_eq!(breaker.circuit, Circuit::Probing);
        breaker.record(rule, probe, PASS, millis(5002));
        assert_eq!(breaker.circuit, Circuit::Closed);
    }

    #[test]
    fn polly_forgets_calls_after_thirty_seconds() {
        let (mut breaker, rule) = (Breaker::default(), &BreakerRule::POLLY);
        call(&mut breaker, rule, 99, true, 0);
        assert_eq!(call(&mut breaker, rule, 99, true, 30_000), Circuit::Closed);
    }

    #[test]
    fn resilience4j_counts_the_last_hundred_and_judges_ten_probes_together() {
        let (mut breaker, rule) = (Breaker::default(), &BreakerRule::RESILIENCE4J);
        call(&mut breaker, rule, 1000, false, 0);
        assert_eq!(call(&mut breaker, rule, 49, true, 0), Circuit::Closed);
        assert_eq!(call(&mut breaker, rule, 1, true, 0), Circuit::Open);
        assert_eq!(call(&mut breaker, rule, 4, true, 60_000), Circuit::Probing);
        assert_eq!(call(&mut breaker, rule, 6, false, 60_000), Circuit::Closed);
    }
}
