//! What one endpoint does for a request: its own work, its errors and its calls.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Evidence;
use super::calls::{self, Habits, Retry, Sample};
use super::frequency::{self, Frequency};
use super::layout::{self, Slot};
use super::notes::Tally;
use super::occupancy::Occupancy;
use super::requests::Origin;
use super::timing::{self, OwnTime, Work};
use crate::labs::recovery::import::spans::{Micros, Outcome};
use crate::labs::recovery::scenario::Role;

/// An endpoint may make 100 calls, and some targets take more than one.
const MOST_TARGETS: usize = 80;

pub(super) struct Behaviour {
    pub work: Option<Work>,
    pub error_rate: f64,
    pub calls: Vec<UsualCall>,
}

pub(super) struct UsualCall {
    pub slot: Slot,
    pub frequency: Frequency,
    pub waits: bool,
    /// In microseconds. For a cache or a queue, it is the whole time of the call.
    pub network: f64,
    pub retry: Option<Retry>,
    pub is_optional: bool,
}

impl UsualCall {
    /// One call, with the time that these attempts took to get there and back.
    pub fn plain(target: usize, attempts: &[usize], evidence: &Evidence, occupancy: &Occupancy) -> Self {
        let network = match evidence.system.identity_at(target).role() {
            Role::Cache | Role::Queue => timing::usual(durations(attempts, evidence)),
            _ => timing::network(attempts, evidence, occupancy),
        };
        let frequency = Frequency { probability: 1.0, counts: vec![1], branch: None };
        Self { slot: Slot { target, group: None }, frequency, waits: true, network, retry: None, is_optional: false }
    }
}

/// Of the attempts that succeeded, if any did.
fn durations(attempts: &[usize], evidence: &Evidence) -> Vec<Micros> {
    let all = attempts.iter().map(|index| &evidence.traffic.attempts[*index]).collect();
    preferring(all, |attempt| !attempt.has_failed).iter().map(|attempt| attempt.end - attempt.start).collect()
}

fn preferring<T>(mut items: Vec<T>, is_good: impl Fn(&T) -> bool) -> Vec<T> {
    if items.iter().any(&is_good) {
        items.retain(is_good);
    }
    items
}

impl Behaviour {
    pub fn of(endpoint: usize, evidence: &Evidence, occupancy: &Occupancy, tally: &mut Tally) -> Self {
        let Evidence { spans, traffic, system, .. } = evidence;
        let attempts = evidence.attempts_at[endpoint].iter().map(|index| &traffic.attempts[*index]);
        // These failed on the way, or timed out, so no span of the endpoint shows it.
        let is_unseen = |callee: usize| spans.all[traffic.requests[callee].span].outcome != Outcome::Failed;
        let unseen = attempts.clone().filter(|it| it.has_failed && it.callee.is_none_or(is_unseen)).count();
        let mut requests = evidence.requests_at[endpoint].clone();
        requests.retain(|request| traffic.requests[*request].origin != Origin::Covered);
        let total = requests.len() + attempts.filter(|attempt| attempt.callee.is_none()).count();
        let unseen_rate = unseen as f64 / total.max(1) as f64;
        if requests.is_empty() {
            let work = Work::fit(durations(&evidence.attempts_at[endpoint], evidence));
            return Self { work, error_rate: unseen_rate, calls: Vec::new() };
        }
        // The time of a call whose span was lost would count as the caller's own.
        if requests.iter().filter(|request| traffic.requests[**request].is_whole).count() * 2 >= requests.len() {
            requests.retain(|request| traffic.requests[*request].is_whole);
        }

        let mut habits = BTreeMap::new();
        let mut samples: Vec<_> =
            requests.iter().map(|request| calls::sample(*request, evidence, &mut habits)).collect();
        if drop_rare_targets(&mut samples, &habits) {
            tally.sprawling.insert(system.label(endpoint));
        }
        let slots = layout::arrange(&mut samples, |target| habits[&target].waits());
        // A request that failed stopped early, so it says little about how often a call is made.
        let complete = preferring(samples.iter().collect(), |sample| sample.span.outcome != Outcome::Failed);
        let (mut frequencies, mut calls) = (frequency::frequencies(&complete, slots.len()), Vec::new());
        frequency::count_failures(&mut frequencies, &samples, complete.len());
        for ((slot, frequency), is_optional) in slots.iter().zip(frequencies).zip(optional(&samples, &slots)) {
            let habits = habits.entry(slot.target).or_default();
            let (waits, retry) = (habits.waits(), habits.retry());
            let label = || format!("{} → {}", system.label(endpoint), system.label(slot.target));
            tally.open_retries.extend((retry.is_some() && !habits.shows_limit).then(label));
            tally.after_failure.extend((frequency.probability == 0.0).then(label));
            let plain = UsualCall::plain(slot.target, &habits.attempts, evidence, occupancy);
            calls.push(UsualCall { slot: *slot, frequency, waits, retry, is_optional: is_optional && waits, ..plain });
        }

        let own_time = |sample: &&Sample| OwnTime {
            request: sample.request,
            start: sample.span.start,
            time: own_time(sample, &calls),
        };
        let mut times: Vec<_> = complete.iter().map(own_time).collect();
        if timing::drop_queued(&mut times, occupancy) {
            tally.queued.insert(system.label(endpoint));
        }
        let begins_error = |sample: &&Sample| {
            let is_needed = |call: &UsualCall| call.waits && !call.is_optional;
            let is_passed_on = sample.calls.iter().any(|call| call.has_failed && is_needed(&calls[call.slot]));
            sample.span.outcome == Outcome::Failed && !is_passed_on
        };
        let own_rate = samples.iter().filter(begins_error).count() as f64 / samples.len() as f64;
        calls.retain(|call| call.frequency.probability > 0.0);
        let work = Work::fit(times.into_iter().map(|own| own.time).collect());
        Self { work, error_rate: own_rate + (1.0 - own_rate) * unseen_rate, calls }
    }
}

fn drop_rare_targets(samples: &mut [Sample], habits: &BTreeMap<usize, Habits>) -> bool {
    let mut targets = Vec::from_iter(habits.keys().copied());
    targets.sort_by_key(|target| Reverse(habits[target].attempts.len()));
    let rare: BTreeSet<_> = targets.into_iter().skip(MOST_TARGETS).collect();
    samples.iter_mut().for_each(|sample| sample.calls.retain(|call| !rare.contains(&call.target)));
    !rare.is_empty()
}

/// For each slot, whether its caller went on to succeed in most of the requests in which it failed for good.
fn optional(samples: &[Sample], slots: &[Slot]) -> Vec<bool> {
    let mut balance = vec![0_i64; slots.len()];
    for sample in samples {
        for call in sample.calls.iter().filter(|call| call.has_failed) {
            balance[call.slot] += if sample.span.outcome == Outcome::Succeeded { 1 } else { -1 };
        }
    }
    balance.into_iter().map(|balance| balance > 0).collect()
}

/// What is left of a request's time once its calls are laid out as in the model. A group takes as long as its slowest.
fn own_time(sample: &Sample, calls: &[UsualCall]) -> Micros {
    let (mut left, mut groups) = (sample.span.duration(), BTreeMap::<usize, Micros>::new());
    for call in sample.calls.iter().filter(|call| calls[call.slot].waits) {
        let length = call.end - call.start;
        match calls[call.slot].slot.group.map(|group| groups.entry(group).or_default()) {
            Some(longest) => *longest = length.max(*longest),
            None => left = (left - length).max(0),
        }
    }
    groups.into_values().fold(left, |left, longest| (left - longest).max(0))
}
