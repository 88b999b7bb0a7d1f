//! How many requests each instance had in progress.

use std::collections::BTreeMap;

use super::Evidence;
use super::requests::Origin;
use crate::labs::recovery::import::spans::Micros;

#[derive(Clone, Copy, Default)]
pub(super) struct Observed {
    /// The most requests in progress in one instance.
    pub concurrency: usize,
    /// The most instances that reported at one time. It is 0 for a component that reports no spans.
    pub instances: usize,
    pub slowest: Micros,
}

/// What a request found in its instance.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub others: usize,
    /// The index of the first departure from its instance after it came.
    next_departure: usize,
    /// The time since the instance was last as busy as it ever got.
    pub since_full: Micros,
}

pub(super) struct Occupancy {
    pub components: Vec<Observed>,
    /// One for each request, and then one for each attempt, for the components that only their callers report.
    pub arrivals: Vec<Arrival>,
    pub first_attempt: usize,
    /// The times at which requests ended, instance by instance.
    departures: Vec<Micros>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Change {
    Ends,
    Starts(u32),
}

impl Occupancy {
    pub fn measure(evidence: &Evidence) -> Self {
        let Evidence { spans, traffic, system, .. } = evidence;
        let mut components = vec![Observed::default(); system.components.len()];
        let first_attempt = traffic.requests.len();
        let mut arrivals = vec![
            Arrival { others: 0, next_departure: 0, since_full: Micros::MAX };
            first_attempt + traffic.attempts.len()
        ];
        let mut departures = Vec::new();
        for (component, observed) in components.iter_mut().enumerate() {
            let (mut instances, mut calls) = (BTreeMap::<u32, Vec<_>>::new(), Vec::new());
            for endpoint in system.endpoints_of(component) {
                for index in
                    evidence.requests_at[endpoint].iter().filter(|it| traffic.requests[**it].origin != Origin::Covered)
                {
                    let span = &spans.all[traffic.requests[*index].span];
                    instances.entry(span.process).or_default().extend(changes(span.start, span.end, *index));
                    observed.slowest = observed.slowest.max(span.duration());
                }
                for (index, attempt) in evidence.attempts_at[endpoint].iter().map(|it| (it, &traffic.attempts[*it])) {
                    if attempt.callee.is_none() {
                        calls.extend(changes(attempt.start, attempt.end, first_attempt + index));
                    }
                    observed.slowest = observed.slowest.max(attempt.end - attempt.start);
                }
            }
            if instances.is_empty() {
                observed.concurrency = peak(&mut calls);
                describe_arrivals(&calls, observed.concurrency, &mut arrivals, &mut departures);
            }
            for changes in instances.values_mut() {
                let most = peak(changes);
                observed.concurrency = observed.concurrency.max(most);
                describe_arrivals(changes, most, &mut arrivals, &mut departures);
            }
            observed.instances = side_by_side(instances.values());
        }
        Self { components, arrivals, first_attempt, departures }
    }

    /// When the request would have got one of so many workers, first come first served. It is `None` if one was free.
    pub fn worker_free_at(&self, arrival: usize, workers: usize) -> Option<Micros> {
        let Arrival { others, next_departure, .. } = self.arrivals[arrival];
        Some(self.departures[next_departure + others.checked_sub(workers)?])
    }
}

fn changes(start: Micros, end: Micros, request: usize) -> [(Micros, Change); 2] {
    [(start, Change::Starts(request as u32)), (end.max(start + 1), Change::Ends)]
}

/// Sorts the changes too.
fn peak(changes: &mut [(Micros, Change)]) -> usize {
    changes.sort_unstable();
    let levels = changes.iter().scan(0, |level, (_, change)| {
        *level = if *change == Change::Ends { *level - 1 } else { *level + 1 };
        Some(*level)
    });
    levels.max().unwrap_or(0)
}

fn describe_arrivals(
    changes: &[(Micros, Change)],
    most: usize,
    arrivals: &mut [Arrival],
    departures: &mut Vec<Micros>,
) {
    let (mut level, mut last_full) = (0, None);
    for (time, change) in changes {
        if let Change::Starts(request) = change {
            let since_full = last_full.map_or(Micros::MAX, |full| time - full);
            arrivals[*request as usize] = Arrival { others: level, next_departure: departures.len(), since_full };
            level += 1;
        } else {
            last_full = if level == most { Some(*time) } else { last_full };
            level -= 1;
            departures.push(*time);
        }
    }
}

/// An instance that replaced another, as in a rollout, adds no redundancy. Each is taken to live for a few of its
/// own gaps between requests before its first and after its last.
fn side_by_side<'a>(instances: impl Iterator<Item = &'a Vec<(Micros, Change)>> + Clone) -> usize {
    let times =
        || instances.clone().flat_map(|changes| changes.first().into_iter().chain(changes.last())).map(|it| it.0);
    let whole = times().max().unwrap_or(0) - times().min().unwrap_or(0);
    let lives: Vec<_> = instances.map(|own| (own[0].0, own[own.len() - 1].0, own.len() as Micros / 2)).collect();
    let is_alive = |time: Micros, (first, last, requests): &(Micros, Micros, Micros)| {
        let margin = 3 * if *requests < 10 { whole } else { last - first } / requests;
        (first - margin..=last + margin).contains(&time)
    };
    // The middle of a life is clear of the handover at either end.
    let middles = lives.iter().take(1000).map(|(first, last, _)| first + (last - first) / 2);
    middles.map(|time| lives.iter().filter(|life| is_alive(time, life)).count()).max().unwrap_or(0)
}
