//! How the timeouts and retries of a call stand to those of the calls that lead to it.

use super::{Call, Design, Leg};
use crate::base::{Message, SimTime};
use crate::labs::recovery::scenario::RetryOn;

/// What the calls above an endpoint allow it.
#[derive(Clone, Copy)]
pub(crate) struct Nesting {
    /// The shortest time for which one of them waits, and that call.
    limit: Option<(SimTime, usize)>,
    /// The most attempts that one request can make on the endpoint.
    attempts: u64,
}

impl Nesting {
    pub fn is_limited(self) -> bool {
        self.limit.is_some()
    }
}

impl Leg {
    /// The attempts that an error further down can cause. A retry of a refused connection adds no work and no wait.
    pub fn onward_attempts(&self) -> u64 {
        self.retry.filter(|retry| retry.on != RetryOn::Connect).map_or(1, |retry| retry.attempts.into())
    }

    fn longest_wait(&self) -> Option<SimTime> {
        let delays = self.retry.map_or(SimTime::ZERO, |retry| retry.longest_delays());
        let attempts = self.timeout.map(|timeout| timeout.times(self.onward_attempts()) + delays);
        attempts.into_iter().chain(self.deadline).min()
    }
}

impl Design {
    /// The longest that one call can take with its retries and its other routes, if it has a limit.
    pub(crate) fn longest_wait(&self, call: &Call) -> Option<SimTime> {
        let standby = call.standby.filter(|_| !call.sends_to_both);
        let others = [standby, call.on_miss, call.fallback].into_iter().flatten();
        let others = others.filter_map(|leg| self.legs[leg].longest_wait());
        Some(others.fold(self.legs[call.first].longest_wait()?, |sum, wait| sum + wait))
    }

    /// By endpoint.
    pub(crate) fn nesting(&self) -> Vec<Nesting> {
        let mut all = vec![Nesting { limit: None, attempts: 1 }; self.endpoints.len()];
        for caller in self.callees_first.iter().rev() {
            for index in self.endpoints[*caller].calls.clone() {
                let (call, above) = (&self.calls[index], all[*caller]);
                for leg in call.legs().map(|leg| &self.legs[leg]) {
                    let own = leg.timeout.into_iter().chain(leg.deadline).map(|limit| (limit, index));
                    let below = &mut all[leg.endpoint];
                    below.limit = own.chain(above.limit.filter(|_| call.shape.waits)).chain(below.limit).min();
                    below.attempts = below.attempts.max(above.attempts.saturating_mul(leg.onward_attempts()));
                }
            }
        }
        all
    }

    /// "caller (endpoint) → target (endpoint)".
    pub(crate) fn label(&self, call: &Call) -> Message {
        let ends = [call.endpoint, self.legs[call.first].endpoint];
        let [from, to] = ends.map(|endpoint| self.endpoints[endpoint].label(&self.components));
        say!("{from} → {to}", "{from} → {to}", from, to)
    }

    /// A sentence on a call that can go on after a call above it has given up.
    pub(crate) fn outlasting(&self, call: &Call, nesting: &[Nesting]) -> Option<Message> {
        let (limit, outer) = nesting[call.endpoint].limit.filter(|_| call.shape.waits)?;
        let wait = self.longest_wait(call).filter(|wait| *wait > limit)?;
        Some(say!(
            "This call can take {wait}, but {caller} gives up after {limit}.",
            "此调用最长可耗时 {wait}，而 {caller} 在 {limit}后就会放弃。",
            wait,
            caller = self.components[self.calls[outer].from].name,
            limit
        ))
    }

    /// A sentence on a call that retries below another that does.
    pub(crate) fn multiplying(&self, call: &Call, nesting: &[Nesting]) -> Option<Message> {
        let (above, own) = (nesting[call.endpoint].attempts, self.legs[call.first].onward_attempts());
        (above > 1 && own > 1).then(|| {
            say!(
                "This call's retries multiply with its callers' retries: {above} × {own} = {all} attempts for one request.",
                "此调用的重试与上游的重试相乘：一个请求最多尝试 {above} × {own} = {all} 次。",
                above,
                own,
                all = above.saturating_mul(own)
            )
        })
    }
}
