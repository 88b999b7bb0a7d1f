//! What one endpoint does for a request: its own work, its errors and its calls.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::calls::{self, Habits, Retry, Sample};
use super::failures::{self, Fallback};
use super::frequency::{self, Frequencies, Frequency};
use super::layout::{self, Slot};
use super::notes::Tally;
use super::occupancy::Occupancy;
use super::requests::Origin;
use super::system::System;
use super::timeouts::Route;
use super::timing::{self, OwnTime, Work};
use super::{Evidence, batches, rounds, waits};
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
    /// In microseconds. For a cache or a queue, it is the whole time of the call.
    pub network: f64,
    pub retry: Option<Retry>,
    pub timeout: Option<Micros>,
    pub fallback: Option<Fallback>,
    /// The calls whose last attempt failed.
    pub failures: usize,
}

impl UsualCall {
    /// One call, with the time that these attempts took to get there and back.
    pub fn plain(route: Route, attempts: &[usize], evidence: &Evidence, occupancy: &Occupancy) -> Self {
        let network = match evidence.system.identity_at(route.target).role() {
            Role::Cache | Role::Queue => {
                timing::usual(seen_by_callers(attempts, evidence, occupancy).iter().map(|it| it.time).collect())
            }
            _ => timing::network(attempts, evidence, occupancy),
        };
        Self {
            slot: Slot { target: route.target, waits: true, group: None, part_of: 0 },
            frequency: Frequency { probability: 1.0, counts: vec![1], branch: None },
            network,
            retry: None,
            timeout: evidence.timeouts.limits.get(&route).copied(),
            fallback: None,
            failures: 0,
        }
    }

    /// Whether its failure fails the request.
    pub fn is_needed(&self) -> bool {
        self.slot.waits && self.fallback.is_none()
    }
}

/// The times of the attempts that succeeded, if any did.
fn seen_by_callers(attempts: &[usize], evidence: &Evidence, occupancy: &Occupancy) -> Vec<OwnTime> {
    let all = &evidence.traffic.attempts;
    let sound = preferring(attempts.to_vec(), |index| !all[*index].has_failed);
    let time = |index: usize| OwnTime {
        arrival: occupancy.first_attempt + index,
        start: all[index].start,
        time: all[index].time(),
    };
    batches::by_message(sound, |index| all[*index].messages).into_iter().map(time).collect()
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
        let timeouts = evidence.timeouts.explained.get(&endpoint).copied().unwrap_or(0.0);
        let unseen_rate = (unseen as f64 - timeouts).max(0.0) / (total as f64 - timeouts).max(1.0);
        let fit = |mut times: Vec<OwnTime>, tally: &mut Tally| {
            if timing::drop_queued(&mut times, occupancy) {
                tally.queued.insert(system.label(endpoint));
            }
            Work::fit(times.into_iter().map(|own| own.time).collect())
        };
        if requests.is_empty() {
            let has_work = !matches!(system.identity_at(endpoint).role(), Role::Cache | Role::Queue);
            let times = has_work.then(|| seen_by_callers(&evidence.attempts_at[endpoint], evidence, occupancy));
            let work = times.and_then(|times| fit(times, tally));
            return Self { work, error_rate: unseen_rate, calls: Vec::new() };
        }
        // The time of a call whose span was lost would count as the caller's own.
        if requests.iter().filter(|request| traffic.requests[**request].is_whole).count() * 2 >= requests.len() {
            requests.retain(|request| traffic.requests[*request].is_whole);
        }

        let (mut samples, mut habits) = calls::samples(&requests, evidence);
        let slots = lay_out(endpoint, &mut samples, &habits, system, tally);
        // A request that failed stopped early, so it says little about how often a call is made.
        let complete = preferring(samples.iter().collect(), |sample| sample.span.outcome != Outcome::Failed);
        let complete = batches::by_message(complete, |sample| sample.span.operation.messages);
        let components: Vec<_> = slots.iter().map(|slot| system.endpoints[slot.target].component).collect();
        let Frequencies { all: mut frequencies, is_cut } = frequency::frequencies(&complete, &components);
        tally.cut_counts.extend(is_cut.then(|| system.label(endpoint)));
        frequency::count_failures(&mut frequencies, &samples, complete.len());
        let mut calls = Vec::new();
        for ((slot, frequency), fallback) in
            slots.iter().zip(frequencies).zip(failures::fallbacks(&samples, &slots, system))
        {
            let habits = habits.entry(slot.target).or_default();
            let (retry, label) = (habits.retry(), || system.call_label(endpoint, slot.target));
            tally.open_retries.extend((retry.is_some() && !habits.shows_limit).then(label));
            tally.after_failure.extend((frequency.probability == 0.0).then(label));
            tally.unwaited.extend((!slot.waits && frequency.probability > 0.0).then(label));
            let route = Route { caller: Some(endpoint), target: slot.target };
            let plain = UsualCall::plain(route, &habits.attempts, evidence, occupancy);
            calls.push(UsualCall { slot: *slot, frequency, retry, fallback, ..plain });
        }
        samples
            .iter()
            .flat_map(|it| &it.calls)
            .for_each(|call| calls[call.slot].failures += usize::from(call.has_failed));

        let own_time = |sample: &&Sample| OwnTime {
            arrival: sample.request,
            start: sample.span.start,
            time: own_time(sample, &calls) / Micros::from(sample.span.operation.messages),
        };
        let work = fit(complete.iter().map(own_time).collect(), tally);
        let begins_error = |sample: &&Sample| {
            let is_passed_on = sample.calls.iter().any(|call| call.has_failed && calls[call.slot].is_needed());
            sample.span.outcome == Outcome::Failed && !is_passed_on && !traffic.requests[sample.request].is_answered
        };
        let own_rate = samples.iter().filter(begins_error).count() as f64 / samples.len() as f64;
        let repeated = calls.iter().enumerate().map(|(slot, call)| failures::repeated_errors(slot, call, &samples));
        let error_rate = repeated.chain([unseen_rate]).fold(own_rate, |rate, more| rate + (1.0 - rate) * more);
        calls.retain(|call| call.frequency.probability > 0.0);
        Self { work, error_rate, calls }
    }
}

/// For each endpoint, whether it writes or leads to a write. A write to a cache does not count.
pub(super) fn find_writes(behaviours: &[Behaviour], system: &System) -> Vec<bool> {
    let (mut callers, mut leads_to_write) = (vec![Vec::new(); behaviours.len()], vec![false; behaviours.len()]);
    for (caller, behaviour) in behaviours.iter().enumerate() {
        behaviour.calls.iter().for_each(|call| callers[call.slot.target].push(caller));
    }
    let writes = |endpoint: &usize| match system.identity_at(*endpoint).role() {
        Role::Queue => true,
        Role::Cache => false,
        _ => system.endpoints[*endpoint].is_write,
    };
    let mut open: Vec<_> = (0..callers.len()).filter(writes).collect();
    while let Some(endpoint) = open.pop() {
        leads_to_write[endpoint] = true;
        open.append(&mut callers[endpoint]);
    }
    leads_to_write
}

/// Gives each call its slot, within what one endpoint of a scenario can hold.
fn lay_out(
    endpoint: usize,
    samples: &mut [Sample],
    habits: &BTreeMap<usize, Habits>,
    system: &System,
    tally: &mut Tally,
) -> Vec<Slot> {
    waits::mark(samples);
    tally.sprawling.extend(drop_rare_targets(samples, habits, system).then(|| system.label(endpoint)));
    let slots = layout::arrange(samples);
    let mut slots = rounds::cut(samples, &slots);
    tally.joined.extend(rounds::fit(samples, &mut slots, system).then(|| system.label(endpoint)));
    slots
}

fn drop_rare_targets(samples: &mut [Sample], habits: &BTreeMap<usize, Habits>, system: &System) -> bool {
    let mut kinds = BTreeSet::new();
    kinds.extend(samples.iter().flat_map(|sample| &sample.calls).map(|call| (call.target, call.waits)));
    let (mut kinds, mut calls) = (Vec::from_iter(kinds), 0);
    kinds.sort_by_key(|(target, waits)| (Reverse(habits[target].attempts.len()), !waits));
    let is_over = |(target, _): &(usize, bool)| {
        calls += system.calls_for(*target);
        calls > MOST_TARGETS
    };
    let rare: BTreeSet<_> = kinds.into_iter().filter(is_over).collect();
    samples.iter_mut().for_each(|sample| sample.calls.retain(|call| !rare.contains(&(call.target, call.waits))));
    !rare.is_empty()
}

/// What is left of a request's time once its calls are laid out as in the model. A group takes as long as its slowest.
fn own_time(sample: &Sample, calls: &[UsualCall]) -> Micros {
    let (mut left, mut groups) = (sample.span.duration(), BTreeMap::<usize, Micros>::new());
    for call in sample.calls.iter().filter(|call| call.waits) {
        let length = call.end - call.start;
        match calls[call.slot].slot.group.map(|group| groups.entry(group).or_default()) {
            Some(longest) => *longest = length.max(*longest),
            None => left = (left - length).max(0),
        }
    }
    groups.into_values().fold(left, |left, longest| (left - longest).max(0))
}
