//! Endpoints may not call each other in a circle. The requests that close one go to a copy of their endpoint.

use std::collections::BTreeSet;

use super::notes::Tally;
use super::requests::{Attempt, Origin, Traffic};
use super::system::{Endpoint, System};

/// After so many levels, a nested request is taken as a whole: the time of its calls counts as its own.
const LEVELS: usize = 4;
/// The ancestors that are searched for a request's own endpoint.
const MOST_ANCESTORS: usize = 200;

pub(super) fn unroll(system: &mut System, traffic: &mut Traffic, tally: &mut Tally) {
    tally.circular.extend(closing_calls(system, traffic).iter().map(|(_, callee)| system.label(*callee)));
    if tally.circular.is_empty() {
        return;
    }
    unroll_traces(system, traffic);
    // What is left are circles that no one trace goes round: one has A call B, and another has B call A.
    for level in 1..=LEVELS {
        let closing = closing_calls(system, traffic);
        // The callers as they were when the circles were found.
        let callers: Vec<_> = traffic.requests.iter().map(|it| (it.endpoint, it.attempts.clone())).collect();
        for (caller, attempt) in callers.into_iter().flat_map(|(caller, attempts)| attempts.map(move |it| (caller, it)))
        {
            if closing.contains(&(caller, traffic.attempts[attempt].target)) {
                redirect(attempt, level, system, traffic);
            }
        }
    }
}

/// Sends a request that is the nth of its endpoint on the way from the root to the nth copy.
fn unroll_traces(system: &mut System, traffic: &mut Traffic) {
    let originals: Vec<_> =
        traffic.requests.iter().map(|request| (request.endpoint, request.attempts.clone())).collect();
    let mut callers = vec![None; originals.len()];
    // A request comes after its caller.
    for (caller, (_, attempts)) in originals.iter().enumerate() {
        let is_taken_whole = traffic.requests[caller].attempts != *attempts;
        for attempt in attempts.clone() {
            let Attempt { callee, target, .. } = traffic.attempts[attempt];
            let ancestors = std::iter::successors(Some(caller), |request| callers[*request]).take(MOST_ANCESTORS);
            let level = ancestors.filter(|ancestor| originals[*ancestor].0 == target).count();
            if let Some(callee) = callee {
                callers[callee] = Some(caller);
                if is_taken_whole {
                    (traffic.requests[callee].origin, traffic.requests[callee].attempts) = (Origin::Covered, 0..0);
                }
            }
            if level > 0 && !is_taken_whole {
                redirect(attempt, level.min(LEVELS), system, traffic);
            }
        }
    }
}

fn redirect(attempt: usize, level: usize, system: &mut System, traffic: &mut Traffic) {
    let attempt = &mut traffic.attempts[attempt];
    let Endpoint { component, name, is_write } = system.endpoints[attempt.target].clone();
    let name = format!("{} (nested {level})", name.split(" (nested ").next().unwrap_or_default());
    attempt.target = system.endpoint(component, &name, is_write);
    if let Some(callee) = attempt.callee.map(|callee| &mut traffic.requests[callee]) {
        callee.endpoint = attempt.target;
        if level == LEVELS {
            callee.attempts = 0..0;
        }
    }
}

/// The pairs of endpoints without which no circle is left: the back edges of a depth-first search from the entries.
fn closing_calls(system: &System, traffic: &Traffic) -> BTreeSet<(usize, usize)> {
    let (mut callees, mut entries) = (vec![BTreeSet::new(); system.endpoints.len()], BTreeSet::new());
    for request in &traffic.requests {
        for attempt in &traffic.attempts[request.attempts.clone()] {
            callees[request.endpoint].insert(attempt.target);
        }
        entries.extend((request.origin != Origin::Call).then_some(request.endpoint));
    }
    let (mut is_seen, mut is_open) = (vec![false; callees.len()], vec![false; callees.len()]);
    let mut closing = BTreeSet::new();
    for first in entries.into_iter().chain(0..callees.len()) {
        let mut path = Vec::from_iter((!is_seen[first]).then_some(first));
        while let Some(caller) = path.last().copied() {
            (is_seen[caller], is_open[caller]) = (true, true);
            match callees[caller].pop_first() {
                Some(callee) if is_open[callee] => drop(closing.insert((caller, callee))),
                Some(callee) => path.extend((!is_seen[callee]).then_some(callee)),
                None => {
                    is_open[caller] = false;
                    path.pop();
                }
            }
        }
    }
    closing
}
