//! Endpoints may not call each other in a circle. The requests that close one go to a copy of their endpoint.

use std::collections::BTreeSet;

use super::notes::Tally;
use super::requests::{Origin, Traffic};
use super::system::{Endpoint, System};

/// After so many levels, a nested request is taken as a whole: the time of its calls counts as its own.
const LEVELS: usize = 4;

pub(super) fn unroll(system: &mut System, traffic: &mut Traffic, tally: &mut Tally) {
    for level in 1..=LEVELS {
        let closing = closing_calls(system, traffic);
        if closing.is_empty() {
            return;
        }
        // The callers as they were when the circles were found.
        let callers: Vec<_> = traffic.requests.iter().map(|it| (it.endpoint, it.attempts.clone())).collect();
        for (caller, attempts) in callers {
            for attempt in traffic.attempts[attempts].iter_mut().filter(|it| closing.contains(&(caller, it.target))) {
                if level == 1 {
                    tally.circular.insert(system.label(attempt.target));
                }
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
