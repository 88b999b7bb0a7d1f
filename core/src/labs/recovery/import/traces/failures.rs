//! What a failed call does to its request: whether the request goes on without it, or calls something else.

use std::collections::{BTreeMap, BTreeSet};

use super::behaviour::{Behaviour, UsualCall};
use super::calls::Sample;
use super::layout::Slot;
use super::notes::Tally;
use super::system::System;
use crate::labs::recovery::import::spans::Outcome;
use crate::labs::recovery::scenario::Role;

/// A handled error of a write, such as a duplicate key, says little about what an outage would do.
const CASES_FOR_A_WRITE: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Fallback {
    /// The call that is made instead. With none, the request goes on with a default answer.
    pub stand_in: Option<Slot>,
    /// The failures after which the request succeeded.
    pub cases: usize,
}

/// One for each slot. A call has a fallback if its caller succeeded after most of its failures.
pub(super) fn fallbacks(samples: &[Sample], slots: &[Slot], system: &System) -> Vec<Option<Fallback>> {
    let (mut tolerated, mut fatal) = (BTreeMap::<usize, usize>::new(), BTreeMap::<usize, usize>::new());
    for sample in samples.iter().filter(|sample| sample.calls.iter().any(|call| call.has_failed)) {
        let successes = sample.calls.iter().filter(|call| !call.has_failed);
        let last_success: BTreeMap<_, _> = successes.map(|call| (call.target, call.start)).collect();
        for call in sample.calls.iter().filter(|call| call.has_failed) {
            // That may have been a retry in another form.
            let is_made_good = last_success.get(&call.target).is_some_and(|start| start + 1 >= call.end);
            if sample.span.outcome != Outcome::Succeeded {
                *fatal.entry(slots[call.slot].part_of).or_default() += 1;
            } else if call.is_noticed && !is_made_good {
                *tolerated.entry(slots[call.slot].part_of).or_default() += 1;
            }
        }
    }
    let fallback = |(index, slot): (usize, &Slot)| {
        let cases = *tolerated.get(&slot.part_of)?;
        if !slot.waits || cases <= fatal.get(&slot.part_of).copied().unwrap_or(0) {
            return None;
        }
        let stand_in = stand_in(index, samples, slots);
        // The request needed that other call, so a default answer would promise too much.
        stand_in
            .is_none_or(|other| can_stand_in(slot.target, other.target, system))
            .then_some(Fallback { stand_in, cases })
    };
    slots.iter().enumerate().map(fallback).collect()
}

/// The call that follows most failures of this one, and is hardly ever made otherwise.
fn stand_in(slot: usize, samples: &[Sample], slots: &[Slot]) -> Option<Slot> {
    let (mut made, mut after_failure, mut failures) = (vec![0; slots.len()], vec![0; slots.len()], 0);
    for sample in samples {
        let failed = sample.calls.iter().find(|call| call.slot == slot && call.has_failed);
        failures += usize::from(failed.is_some());
        for call in &sample.calls {
            made[call.slot] += 1;
            after_failure[call.slot] += usize::from(failed.is_some_and(|failed| call.start + 1 >= failed.end));
        }
    }
    let follows = |other: &usize| {
        let is_other = slots[*other].waits && slots[*other].target != slots[slot].target;
        is_other && after_failure[*other] * 10 >= made[*other] * 9 && after_failure[*other] * 2 > failures
    };
    // After a call that always fails, every later one would pass.
    (0..slots.len()).find(follows).filter(|_| failures * 10 < made[slot] * 9).map(|other| slots[other])
}

/// A scenario's fallback names another component, and goes to its only endpoint or to that with the call's name.
fn can_stand_in(target: usize, other: usize, system: &System) -> bool {
    let (own, theirs) = (&system.endpoints[target], &system.endpoints[other]);
    let is_cache = |endpoint| system.identity_at(endpoint).role() == Role::Cache;
    let is_clear = (own.name == theirs.name && !is_cache(target))
        || is_cache(other)
        || system.endpoints_of(theirs.component).count() == 1;
    own.component != theirs.component && is_clear && system.calls_for(other) == 1
}

/// The share of requests that failed at every attempt of this call, beyond those that the simulation will fail. It
/// draws each attempt's error anew, but a real error may come again at every retry.
pub(super) fn repeated_errors(slot: usize, call: &UsualCall, samples: &[Sample]) -> f64 {
    let Some(retry) = call.retry.as_ref().filter(|_| call.is_needed()) else { return 0.0 };
    let (mut calls, mut tries, mut successes, mut seen) = (0.0, 0.0, 0.0, 0.0);
    for sample in samples {
        let own = || sample.calls.iter().filter(|call| call.slot == slot);
        calls += own().count() as f64;
        tries += own().map(|call| call.tries as f64).sum::<f64>();
        successes += own().filter(|call| !call.has_failed).count() as f64;
        seen += f64::from(sample.span.outcome == Outcome::Failed && own().any(|call| call.has_failed));
    }
    let expected = calls * libm::pow(1.0 - successes / tries, retry.attempts as f64);
    let is_beyond_chance = seen > expected + 2.0 * expected.sqrt() + 1.0;
    if is_beyond_chance { (seen - expected) / (samples.len() as f64 - expected) } else { 0.0 }
}

/// Drops the fallbacks of writes that rest on too few cases, and then the calls that are only another's fallback.
pub(super) fn settle(behaviours: &mut [Behaviour], leads_to_write: &[bool], system: &System, tally: &mut Tally) {
    for (endpoint, Behaviour { calls, .. }) in behaviours.iter_mut().enumerate() {
        let mut counted = BTreeSet::new();
        for UsualCall { slot, fallback, .. } in calls.iter_mut() {
            fallback.take_if(|it| leads_to_write[slot.target] && it.cases < CASES_FOR_A_WRITE);
            if let Some(Fallback { stand_in, cases }) = fallback.filter(|_| counted.insert(slot.part_of)) {
                let label = system.call_label(endpoint, slot.target);
                match stand_in {
                    Some(other) => drop(tally.failovers.insert(format!("{label} → {}", system.label(other.target)))),
                    None => *tally.optional.entry(label).or_default() += cases,
                }
            }
        }
        let stand_ins: Vec<_> = calls.iter().filter_map(|call| call.fallback?.stand_in).collect();
        calls.retain(|call| !stand_ins.contains(&call.slot));
    }
}
