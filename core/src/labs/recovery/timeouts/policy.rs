//! The policies that a plan tries. Each gives every call a timeout and a retry setting.

use serde::{Deserialize, Serialize};

use crate::base::{Lang, Message, SimTime};
use crate::labs::recovery::design::{Call, Design};
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::trials::Trials;
use crate::scenario::Patch;

const MILLISECOND: u64 = 1_000_000;
/// No timeout is shorter, because real processes pause for longer than their traces usually show.
const SHORTEST: SimTime = SimTime(50 * MILLISECOND);
const RETRY_DELAY: SimTime = SimTime(25 * MILLISECOND);

/// 50, 75, 100, 150, 200, 300, 400 and 500 ms, and so on.
fn round_times() -> impl Iterator<Item = SimTime> {
    let decade =
        |power| [50, 75, 100, 150, 200, 300, 400].map(|step| SimTime(step * MILLISECOND).times(10_u64.pow(power)));
    (0..9).flat_map(decade)
}

pub(crate) fn round_up(time: SimTime) -> SimTime {
    round_times().find(|round| *round >= time).unwrap_or(SimTime::MAX)
}

fn round_down(time: SimTime) -> SimTime {
    round_times().take_while(|round| *round <= time).last().unwrap_or(SHORTEST)
}

/// A time as a person would write it in a scenario.
pub(crate) fn written(time: SimTime) -> String {
    match time < SimTime::SECOND && time.0.is_multiple_of(MILLISECOND) {
        true => format!("{} ms", time.0 / MILLISECOND),
        false => time.exact().get(Lang::En),
    }
}

/// The one layer of calls that retries after errors and timeouts, so that retries cannot multiply.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Layer {
    None,
    /// The calls that retry now, at whatever layers they are.
    Present,
    /// The calls whose target calls nothing.
    Innermost,
    /// The clients' calls.
    Outermost,
}

#[derive(Clone, Copy, PartialEq)]
enum Retries {
    None,
    /// One more attempt, on another instance, if no connection was made.
    Connect,
    Errors,
    /// The call's own setting. It may cover everyday errors, and its owner has judged a repeat to be safe.
    Kept,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Policy {
    /// A timeout is at least this many times the call's slow answer.
    factor: u64,
    layer: Layer,
}

impl Policy {
    pub fn all() -> impl Iterator<Item = Self> {
        let layers = [Layer::None, Layer::Present, Layer::Innermost, Layer::Outermost];
        layers.into_iter().flat_map(|layer| [2, 5, 12].map(|factor| Self { factor, layer }))
    }

    pub fn label(self) -> Message {
        let retries = match self.layer {
            Layer::None => say!("with no retry after errors", "出错后不重试"),
            Layer::Present => say!("with the present retries", "保留现有的重试"),
            Layer::Innermost => say!("with one retry in the innermost calls", "最内层的调用重试一次"),
            Layer::Outermost => say!("with one retry in the clients' calls", "客户端的调用重试一次"),
        };
        say!(
            "Timeouts of about {factor} × the p99.9 latency where they fit, {retries}",
            "在上游超时允许的范围内，超时约取 p99.9 延迟的 {factor} 倍，{retries}",
            factor = self.factor,
            retries
        )
    }

    fn retries(self, design: &Design, call: &Call) -> Retries {
        let (leg, is_outermost) = (&design.legs[call.first], design.components[call.from].role == Role::Client);
        let is_in_layer = match self.layer {
            Layer::None => false,
            Layer::Present => leg.retry.is_some(),
            Layer::Innermost => design.calls_at(leg.endpoint).is_empty(),
            Layer::Outermost => is_outermost,
        };
        let target = &design.components[leg.to];
        match () {
            () if is_in_layer && leg.onward_attempts() > 1 => Retries::Kept,
            () if is_in_layer && self.layer != Layer::Present && design.is_repeatable(call) => Retries::Errors,
            () if target.role == Role::Service && target.instances > 1 => Retries::Connect,
            () => Retries::None,
        }
    }

    pub fn changes(self, trials: &Trials) -> Vec<Patch> {
        let design = trials.design();
        let retries = design.calls.iter().map(|call| self.retries(design, call)).collect();
        let mut budget = Budget { trials, retries, timeouts: vec![SimTime::ZERO; design.legs.len()] };
        budget.grow_outward(self.factor);
        budget.fit_inward();
        design.calls.iter().enumerate().flat_map(|(index, call)| budget.changes(index, call)).collect()
    }
}

/// The settings while they are worked out.
struct Budget<'a> {
    trials: &'a Trials,
    /// By call.
    retries: Vec<Retries>,
    /// By leg.
    timeouts: Vec<SimTime>,
}

impl Budget<'_> {
    /// How many timeouts the call can wait through, and the delay between them.
    fn turns(&self, index: usize, call: &Call) -> (u64, SimTime) {
        let routes = 1 + u64::from(call.standby.is_some() && !call.sends_to_both);
        let leg = &self.trials.design().legs[call.first];
        let (attempts, delays) = match (self.retries[index], leg.retry) {
            (Retries::Errors, _) => (2, RETRY_DELAY),
            (Retries::Kept, Some(retry)) if !call.timeout_is_deadline => {
                (leg.onward_attempts(), retry.longest_delays())
            }
            _ => (1, SimTime::ZERO),
        };
        let others = u64::from(call.fallback.is_some()) + u64::from(call.on_miss.is_some());
        (routes * attempts + others, delays.times(routes))
    }

    fn longest_timeout(&self, call: &Call) -> SimTime {
        call.legs().map(|leg| self.timeouts[leg]).max().unwrap_or_default()
    }

    /// From the innermost calls outward: each timeout leaves room for one call below it to use all of its own.
    fn grow_outward(&mut self, factor: u64) {
        let design = self.trials.design();
        let mut worst_below = vec![SimTime::ZERO; design.endpoints.len()];
        for endpoint in &design.callees_first {
            for index in design.endpoints[*endpoint].calls.clone() {
                let call = &design.calls[index];
                for leg in call.legs() {
                    let slow = self.trials.slow_answer(leg);
                    let needed = slow.times(factor).max(slow + worst_below[design.legs[leg].endpoint] + SimTime(1));
                    self.timeouts[leg] =
                        self.trials.fixed_timeout(call).filter(|_| leg == call.first).unwrap_or(round_up(needed));
                }
                let (turns, delay) = self.turns(index, call);
                // After a required call has failed, no other is made.
                let times = call.shape.most_in_turn().min(if call.has_default_answer { u64::MAX } else { 1 });
                let worst = (self.longest_timeout(call).times(turns) + delay).times(times);
                worst_below[*endpoint] = worst_below[*endpoint].max(worst);
            }
        }
    }

    /// From the clients inward: shortens what would outlast a caller, as far as healthy answers allow.
    fn fit_inward(&mut self) {
        let design = self.trials.design();
        let mut limits = vec![SimTime::NEVER; design.endpoints.len()];
        for endpoint in design.callees_first.iter().rev() {
            for index in design.endpoints[*endpoint].calls.clone() {
                let call = &design.calls[index];
                let limit = if call.shape.waits { limits[*endpoint] } else { SimTime::NEVER };
                let room =
                    |(turns, delay): (u64, SimTime)| round_down(SimTime((limit - delay).0.saturating_sub(1) / turns));
                let least = |leg| round_up(self.trials.slow_answer(leg) + SimTime(1));
                if self.retries[index] == Retries::Errors && room(self.turns(index, call)) < least(call.first) {
                    self.retries[index] = Retries::None;
                }
                let room = room(self.turns(index, call));
                for leg in call.legs() {
                    if limit < SimTime::NEVER && (leg != call.first || self.trials.fixed_timeout(call).is_none()) {
                        self.timeouts[leg] = self.timeouts[leg].min(room.max(least(leg)));
                    }
                    let below = &mut limits[design.legs[leg].endpoint];
                    *below = self.timeouts[leg].min(limit).min(*below);
                }
            }
        }
    }

    fn changes(&self, index: usize, call: &Call) -> Vec<Patch> {
        let at = |key| call.path.join(key);
        let mut changes = match self.retries[index] {
            Retries::None => vec![Patch::remove(at("retry"))],
            Retries::Connect => vec![Patch::set(at("retry"), "{ attempts = 2, on = \"connect\" }")],
            Retries::Errors => {
                let delay = written(RETRY_DELAY);
                vec![Patch::set(
                    at("retry"),
                    format!("{{ attempts = 2, delay = \"{delay}\", jitter = \"full\", budget = \"grpc\" }}"),
                )]
            }
            Retries::Kept => Vec::new(),
        };
        if self.trials.fixed_timeout(call).is_none() {
            changes
                .extend([Patch::set(at("timeout"), written(self.timeouts[call.first])), Patch::remove(at("deadline"))]);
        }
        let others = [call.fallback, call.on_miss].into_iter().flatten().map(|leg| self.timeouts[leg]);
        changes.extend(others.max().map(|timeout| Patch::set(at("fallback_timeout"), written(timeout))));
        changes
    }
}
