//! Joins a request's attempts into calls: a failed attempt and its retries are one call.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::Evidence;
use super::requests::Attempt;
use super::timing::median;
use crate::labs::recovery::import::spans::{Micros, Outcome, Span};

pub(super) struct Call {
    pub target: usize,
    pub start: Micros,
    pub end: Micros,
    pub tries: usize,
    /// Its last attempt failed.
    pub has_failed: bool,
    /// The caller's own span shows that failure, or the caller has no span for the call.
    pub is_noticed: bool,
    pub waits: bool,
    pub fingerprint: u32,
    /// The calls of the model that it stands for, as the send of a batch does for its messages.
    pub messages: u16,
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
}

pub(super) struct Retry {
    pub attempts: usize,
    pub delay: Micros,
    pub backoff: Option<f64>,
}

impl Habits {
    pub fn retry(&mut self) -> Option<Retry> {
        let [delay, second] = self.delays.each_mut().map(|delays| median(delays));
        let backoff = Some(second as f64 / delay as f64).filter(|ratio| delay >= 1000 && *ratio >= 1.4);
        let attempts = self.most_tries.min(1000);
        (attempts > 1).then(|| Retry { attempts, delay, backoff: backoff.map(|it| it.min(100.0)) })
    }

    /// Whether what follows a failed call is a retry. In a loop of calls that look alike, a call is as often the last
    /// after a failure as after a success.
    fn shows_retries(&self, target: usize, samples: &[Sample]) -> bool {
        let (mut successes, mut last_ones, mut most_if_sound, mut with_retries) = (0, 0, 0, Vec::new());
        for sample in samples {
            let calls = || sample.calls.iter().filter(|call| call.target == target);
            let latest: BTreeMap<_, _> = calls().map(|call| (call.fingerprint, call.start)).collect();
            for call in calls().filter(|call| call.tries == 1 && !call.has_failed) {
                successes += 1;
                last_ones += usize::from(latest[&call.fingerprint] < (call.end - 1).max(call.start + 1));
            }
            let tries = calls().map(|call| call.tries as i64).sum();
            if calls().any(|call| call.tries > 1) {
                with_retries.push(tries);
            } else {
                most_if_sound = most_if_sound.max(tries);
            }
        }
        let failures = self.delays[0].len() + self.given_up;
        if last_ones * 10 >= successes * 9 {
            return self.given_up * 2 <= failures;
        }
        let last_in_a_loop = failures as f64 * last_ones as f64 / successes as f64;
        self.given_up as f64 * 4.0 <= last_in_a_loop
            && (last_in_a_loop >= 5.0 || median(&mut with_retries) > most_if_sound)
    }
}

/// The samples of these requests, and the habits toward each target.
pub(super) fn samples<'a>(requests: &[usize], evidence: &'a Evidence) -> (Vec<Sample<'a>>, BTreeMap<usize, Habits>) {
    let join = |loops: &BTreeSet<usize>| {
        let mut habits = BTreeMap::new();
        (Vec::from_iter(requests.iter().map(|request| sample(*request, evidence, loops, &mut habits))), habits)
    };
    let (samples, habits) = join(&BTreeSet::new());
    let is_loop = |target: &usize| habits[target].most_tries > 1 && !habits[target].shows_retries(*target, &samples);
    let loops: BTreeSet<_> = habits.keys().copied().filter(is_loop).collect();
    if loops.is_empty() {
        return (samples, habits);
    }
    drop(samples);
    join(&loops)
}

/// No attempt to one of the targets in `loops` is a retry.
fn sample<'a>(
    request: usize,
    evidence: &'a Evidence,
    loops: &BTreeSet<usize>,
    habits: &mut BTreeMap<usize, Habits>,
) -> Sample<'a> {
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
            let Attempt { target, start, end, has_failed, messages, .. } = *attempt;
            let (is_noticed, waits, fingerprint) = (false, true, key.1);
            calls.push(Call {
                target,
                start,
                end,
                tries: 0,
                has_failed,
                is_noticed,
                waits,
                fingerprint,
                messages,
                slot: 0,
            });
            calls.len() - 1
        });
        let call = &mut calls[place];
        if let Some(delays) = call.tries.checked_sub(1).and_then(|retry| habits.delays.get_mut(retry)) {
            delays.push((attempt.start - call.end).max(0));
        }
        (call.end, call.tries, call.has_failed) = (attempt.end, call.tries + 1, attempt.has_failed);
        call.is_noticed = spans.all[attempt.span].outcome == Outcome::Failed;
        if attempt.has_failed && !loops.contains(&attempt.target) {
            failed.entry(key).or_default().push_back(place);
        }
    }
    for call in &calls {
        let habits = habits.entry(call.target).or_default();
        habits.most_tries = habits.most_tries.max(call.tries);
        habits.given_up += usize::from(call.has_failed && call.tries == 1);
        habits.shows_limit |= call.has_failed && call.tries > 1;
    }
    Sample { request, span, calls }
}
