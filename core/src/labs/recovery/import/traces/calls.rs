//! Joins a request's attempts into calls: a failed attempt and its retries are one call.

use std::collections::{BTreeMap, VecDeque};

use super::Evidence;
use super::timing::median;
use crate::labs::recovery::import::spans::{Micros, Outcome, Span};

pub(super) struct Call {
    pub target: usize,
    pub start: Micros,
    pub end: Micros,
    pub tries: usize,
    /// Its last attempt failed.
    pub has_failed: bool,
    /// An index into the endpoint's slots, once they are laid out.
    pub slot: usize,
}

/// A request with its calls, in order of time.
pub(super) struct Sample<'a> {
    pub request: usize,
    pub span: &'a Span,
    pub calls: Vec<Call>,
}

/// What an endpoint's calls to one target have shown.
#[derive(Default)]
pub(super) struct Habits {
    pub attempts: Vec<usize>,
    most_tries: usize,
    /// The waits before first retries, and before second ones.
    delays: [Vec<Micros>; 2],
    /// Calls that failed at their first attempt, and were not tried again.
    given_up: usize,
    /// Some call failed at every attempt, which shows the limit.
    pub shows_limit: bool,
    /// The calls of successful requests, and those of them that ended after the request.
    completed: usize,
    outlived: usize,
}

pub(super) struct Retry {
    pub attempts: usize,
    pub delay: Micros,
    pub backoff: Option<f64>,
}

impl Habits {
    /// A call that is waited for never outlives its request. One that is not may still happen to end first.
    pub fn waits(&self) -> bool {
        self.outlived * 4 <= self.completed
    }

    pub fn retry(&mut self) -> Option<Retry> {
        // If most failures are not retried, the few that seem so are the next turn of a loop.
        let is_habit = self.most_tries > 1 && self.delays[0].len() >= self.given_up;
        let [delay, second] = self.delays.each_mut().map(|delays| median(delays));
        let backoff = Some(second as f64 / delay as f64).filter(|ratio| delay >= 1000 && *ratio >= 1.4);
        is_habit.then(|| Retry { attempts: self.most_tries.min(1000), delay, backoff: backoff.map(|it| it.min(100.0)) })
    }
}

pub(super) fn sample<'a>(request: usize, evidence: &'a Evidence, habits: &mut BTreeMap<usize, Habits>) -> Sample<'a> {
    let Evidence { spans, traffic, .. } = evidence;
    let span = &spans.all[traffic.requests[request].span];
    let (mut calls, mut failed) = (Vec::<Call>::new(), BTreeMap::<_, VecDeque<usize>>::new());
    for index in traffic.requests[request].attempts.clone() {
        let attempt = &traffic.attempts[index];
        let (habits, key) = (
            habits.entry(attempt.target).or_default(),
            (attempt.target, spans.all[attempt.span].operation.fingerprint),
        );
        habits.attempts.push(index);
        let retried =
            failed.get_mut(&key).and_then(|open| open.pop_front_if(|call| calls[*call].end <= attempt.start + 1));
        let place = retried.unwrap_or_else(|| {
            let (target, start) = (attempt.target, attempt.start);
            calls.push(Call { target, start, end: start, tries: 0, has_failed: false, slot: 0 });
            calls.len() - 1
        });
        let call = &mut calls[place];
        if let Some(delays) = call.tries.checked_sub(1).and_then(|retry| habits.delays.get_mut(retry)) {
            delays.push((attempt.start - call.end).max(0));
        }
        (call.end, call.tries, call.has_failed) = (attempt.end, call.tries + 1, attempt.has_failed);
        if attempt.has_failed {
            failed.entry(key).or_default().push_back(place);
        }
    }
    for call in &calls {
        let habits = habits.entry(call.target).or_default();
        habits.most_tries = habits.most_tries.max(call.tries);
        habits.given_up += usize::from(call.has_failed && call.tries == 1);
        habits.shows_limit |= call.has_failed && call.tries > 1;
        if span.outcome != Outcome::Failed {
            habits.completed += 1;
            // A proxy may close its own span a moment before that of the call whose answer it passes on.
            habits.outlived += usize::from(call.end - span.end > ((call.end - call.start) / 5).max(500));
        }
    }
    Sample { request, span, calls }
}
