//! Finds the timeouts that attempts ran into. A callee's slow requests are in its work, so they are not errors too.

use std::collections::{BTreeMap, BTreeSet};

use super::notes::Tally;
use super::requests::{Attempt, Traffic};
use super::system::System;
use super::timing::{Work, median, percentile};
use crate::labs::recovery::import::spans::{Micros, Outcome, Span, Spans};

/// So many attempts must have been given up after the same time.
const ENOUGH_CASES: usize = 3;

/// An endpoint, or with none a client, and the endpoint that it calls.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Route {
    pub caller: Option<usize>,
    pub target: usize,
}

#[derive(Default)]
pub(super) struct Timeouts {
    pub limits: BTreeMap<Route, Micros>,
    /// For each endpoint, the failed attempts that its work and these limits will bring about in the simulation.
    pub explained: BTreeMap<usize, f64>,
}

impl Timeouts {
    pub fn find(spans: &Spans, traffic: &Traffic, system: &System, tally: &mut Tally) -> Self {
        let served = |attempt: &Attempt| Some(&spans.all[traffic.requests[attempt.callee?].span]);
        let suspects =
            traffic.attempts.iter().filter(|it| it.has_failed && served(it).is_some_and(|span| is_cut(it, span)));
        let suspects: BTreeSet<_> = suspects.map(|attempt| attempt.target).collect();
        let made = traffic.requests.iter().flat_map(|it| it.attempts.clone().map(|index| (Some(it.endpoint), index)));
        let mut routes = BTreeMap::<Route, Vec<_>>::new();
        for (caller, index) in made.chain(traffic.outside_attempts.iter().map(|index| (None, *index))) {
            let attempt @ Attempt { target, .. } = &traffic.attempts[index];
            if suspects.contains(target) {
                routes
                    .entry(Route { caller, target: *target })
                    .or_default()
                    .extend(served(attempt).map(|it| (attempt, it)));
            }
        }
        let mut timeouts = Self::default();
        for (route @ Route { caller, target }, calls) in routes {
            let Some(limit) = limit(&calls) else { continue };
            timeouts.limits.insert(route, limit);
            *timeouts.explained.entry(target).or_default() += explained(&calls, limit);
            tally.timeouts.insert(caller.map_or_else(|| system.label(target), |it| system.call_label(it, target)));
        }
        timeouts
    }
}

/// The caller gave up, and the callee went on to succeed.
fn is_cut(attempt: &Attempt, served: &Span) -> bool {
    attempt.has_failed && served.outcome != Outcome::Failed
}

/// The time after which these calls were given up, if it is always the same and no answer came later.
fn limit(calls: &[(&Attempt, &Span)]) -> Option<Micros> {
    let cut = || calls.iter().filter(|(attempt, served)| is_cut(attempt, served));
    let mut times: Vec<_> = cut().map(|(attempt, _)| attempt.time()).collect();
    let [low, limit, high] = [0.25, 0.5, 0.9].map(|share| percentile(&mut times, share));
    let outlasted = cut().filter(|(attempt, served)| served.duration() > attempt.time()).count();
    let later = calls.iter().filter(|(attempt, _)| !attempt.has_failed && attempt.time() > high).count();
    let is_clear = outlasted >= ENOUGH_CASES && outlasted * 2 >= times.len() && later * 10 <= outlasted;
    (is_clear && limit >= 1000 && (high - low) * 10 <= limit).then_some(limit)
}

/// A fitted distribution may have less of a tail than the real one, as with rare stalls. The rest stay errors.
fn explained(calls: &[(&Attempt, &Span)], limit: Micros) -> f64 {
    let answered = calls.iter().filter(|(attempt, _)| !attempt.has_failed);
    let network = median(&mut Vec::from_iter(answered.map(|(attempt, served)| attempt.time() - served.duration())));
    let sound = calls.iter().filter(|(_, served)| served.outcome != Outcome::Failed);
    let (count, cut) = (sound.clone().count(), sound.clone().filter(|(attempt, _)| attempt.has_failed).count());
    let fitted = Work::fit(sound.map(|(_, served)| served.duration()).collect());
    fitted.map_or(0.0, |work| work.share_above((limit - network.max(0)) as f64) * count as f64).min(cut as f64)
}
