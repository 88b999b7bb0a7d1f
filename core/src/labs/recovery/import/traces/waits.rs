//! Tells the calls that a request waits for from those that it only starts.

use std::collections::BTreeMap;

use super::calls::{Call, Sample};
use super::timing::percentile;
use crate::labs::recovery::import::spans::{Outcome, Span};

/// With so many calls, a path or a statement is judged apart from the others to its target.
const ENOUGH_CALLS: usize = 20;

/// A proxy may close its own span a moment before that of the call whose answer it passes on.
fn outlives(call: &Call, request: &Span) -> bool {
    call.end - request.end > ((call.end - call.start) / 5).max(500)
}

#[derive(Default)]
struct Endings {
    calls: usize,
    late: usize,
}

/// Of the calls of successful requests that have a key.
fn endings<K: Ord>(samples: &[Sample], key: impl Fn(&Call) -> Option<K>) -> BTreeMap<K, Endings> {
    let mut all = BTreeMap::<K, Endings>::new();
    for sample in samples.iter().filter(|sample| sample.span.outcome != Outcome::Failed) {
        for (key, call) in sample.calls.iter().filter_map(|call| Some((key(call)?, call))) {
            let endings = all.entry(key).or_default();
            endings.calls += 1;
            endings.late += usize::from(outlives(call, sample.span));
        }
    }
    all
}

/// A call that is waited for never outlives its request. One that is not may still happen to end first.
pub(super) fn mark(samples: &mut [Sample]) {
    for (target, all) in endings(samples, |call| Some(call.target)) {
        if all.late * 4 > all.calls {
            mark_target(target, samples);
        }
    }
}

/// A request may still wait for some calls to the target: for one statement of two, or for the first of two answers.
fn mark_target(target: usize, samples: &mut [Sample]) {
    let alike = endings(samples, |call| (call.target == target).then_some(call.fingerprint));
    let is_steady = |call: &Call| {
        alike.get(&call.fingerprint).is_some_and(|it| it.calls >= ENOUGH_CALLS && it.late * 50 <= it.calls)
    };
    let mut in_time = Vec::new();
    for sample in samples.iter().filter(|sample| sample.span.outcome != Outcome::Failed) {
        let calls = || sample.calls.iter().filter(|call| call.target == target);
        in_time.extend(calls().next().map(|_| calls().filter(|call| !outlives(call, sample.span)).count() as i64));
    }
    let needed = percentile(&mut in_time, 0.1) as usize;
    for Sample { span, calls, .. } in samples {
        let mut calls: Vec<_> = calls.iter_mut().filter(|call| call.target == target).collect();
        calls.sort_by_key(|call| (!is_steady(call), outlives(call, span), call.has_failed, call.end));
        for (rank, call) in calls.into_iter().enumerate() {
            call.waits = rank < needed || is_steady(call);
        }
    }
}
