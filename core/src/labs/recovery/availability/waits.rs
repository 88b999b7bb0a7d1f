//! Counts as failures the requests that are never answered, or are answered far too late.

use std::collections::BTreeMap;

use crate::base::{SimTime, sort_by_rank};
use crate::labs::recovery::design::Reach;
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::telemetry::{Cohort, LATEST_COHORTS};

/// A wait is late only if it exceeds the longest healthy wait by this much.
const GRACE: SimTime = SimTime::SECOND;
/// Without a stall, waits are an outage once their mean is this many times the longest healthy wait.
const FAR_SLOWER: u64 = 10;
/// A cap that keeps a cohort's counts from overflowing.
const MOST_UNSENT: f64 = 1e9;

pub(super) struct Waits {
    /// The cohorts that have requests to judge by. A request that waited too long counts as failed.
    pub cohorts: Vec<Cohort>,
    /// The requests that are never answered, or are overdue and older than a tenth of the run at its end.
    pub hanging: u64,
}

/// The latency of a client's successes while the system is healthy.
struct UsualLatency {
    slowest: SimTime,
    longest_wait: SimTime,
    mean_wait_seconds: f64,
}

impl UsualLatency {
    /// A short healthy period may show only quick answers, so `slow_answer` is a lower bound on the longest times.
    fn of<'a>(cohorts: impl Iterator<Item = &'a Cohort> + Clone, slow_answer: SimTime) -> Option<Self> {
        let cohorts = cohorts.filter(|cohort| cohort.succeeded > 0);
        let sum = |read: fn(&Cohort) -> f64| cohorts.clone().map(read).sum::<f64>();
        Some(Self {
            slowest: cohorts.clone().map(|cohort| cohort.slowest).max()?.max(slow_answer),
            longest_wait: cohorts.clone().map(|cohort| cohort.longest_wait).max()?.max(slow_answer),
            mean_wait_seconds: sum(|cohort| cohort.total_wait.seconds()) / sum(|cohort| cohort.succeeded.into()),
        })
    }

    /// The fewest successes that would explain a cohort's total wait, if the others were as quick as usual.
    fn late_in(&self, cohort: &Cohort) -> u32 {
        let excess = cohort.total_wait.seconds() - f64::from(cohort.succeeded) * self.mean_wait_seconds;
        let count = excess / (cohort.longest_wait.seconds() - self.mean_wait_seconds);
        (count.ceil() as u32).clamp(1, cohort.succeeded)
    }
}

impl Waits {
    pub fn of(run: &Outcome, client: usize, first_change: Option<SimTime>, reach: &Reach) -> Self {
        let (recorded, end) = (&run.metrics.cohorts[client], run.design.duration());
        let (all, tenth) = (&recorded.all, SimTime(end.0 / 10));
        if recorded.slowest_at_end.is_none() && all.iter().all(|cohort| cohort.failed + cohort.unanswered == 0) {
            return Self { cohorts: Vec::new(), hanging: 0 };
        }
        let slow_answer = run.design.slow_answer(client);
        let before = all.iter().filter(|cohort| first_change.is_none_or(|at| cohort.last_answer <= at));
        let healthy = UsualLatency::of(before, slow_answer);
        let slowest = recorded.slowest_at_end.max(healthy.as_ref().map(|usual| usual.slowest));
        let patience = slowest.map_or(tenth, |slowest| slowest.max(slow_answer).times(2)).max(GRACE);
        let usual = healthy.or_else(|| UsualLatency::of(all.iter().rev().take(LATEST_COHORTS), slow_answer));
        let late = usual.as_ref().map_or(vec![0; all.len()], |usual| late(run, client, usual, reach));

        let (mut cohorts, mut held, mut hanging) = (Vec::new(), Vec::new(), 0);
        for (cohort, late) in all.iter().zip(late) {
            let age = end - (cohort.start + recorded.width);
            let overdue = if age >= patience { cohort.pending_at_end } else { 0 };
            hanging += u64::from(cohort.unanswered.max(if age >= tenth { overdue } else { 0 }));
            let count = cohort.succeeded + cohort.unanswered;
            let unserved = (cohort.unanswered + late).max(overdue).min(count);
            let mut judged = Cohort { succeeded: count - unserved, failed: cohort.failed + unserved, ..*cohort };
            if unserved > 0 {
                judged.last_failure =
                    if cohort.unanswered > 0 { end.max(cohort.last_answer) } else { cohort.last_answer };
                held.push(Held { from: cohort.start + recorded.width, until: judged.last_failure, users: unserved });
            }
            cohorts.push(judged);
        }
        if let Some(closed) = run.design.components[client].closed_loop() {
            let cycle =
                closed.think.seconds() + usual.map_or(recorded.width.seconds(), |usual| usual.mean_wait_seconds);
            add_unsent(&mut cohorts, &held, recorded.width, cycle, run.design.sending_of(client).end);
        }
        cohorts.retain(|cohort| cohort.succeeded + cohort.failed > 0);
        Self { cohorts, hanging }
    }
}

/// Counts the late successes in each cohort. A client whose calls all have timeouts accepts any wait within them.
fn late(run: &Outcome, client: usize, usual: &UsualLatency, reach: &Reach) -> Vec<u32> {
    let (design, all) = (&run.design, &run.metrics.cohorts[client].all);
    if design.calls_of(client).iter().all(|call| design.legs[call.first].is_timed()) {
        return vec![0; all.len()];
    }
    let faults = design.faults.iter().zip(&run.cooldown.metrics.fault_ends);
    let freezes = faults.filter(|(fault, _)| fault.kind.holds_calls() && reach.meets(client, fault));
    let is_held_by_freeze = |cohort: &Cohort| {
        let mut freezes = freezes.clone();
        cohort.longest_wait > usual.longest_wait
            && freezes.any(|(fault, end)| fault.from < cohort.last_answer && end.is_none_or(|end| cohort.start < end))
    };
    let too_long = usual.longest_wait + GRACE;
    let far_too_long = too_long.max(usual.longest_wait.times(FAR_SLOWER));
    let is_slow = |cohort: &Cohort| cohort.longest_wait > too_long || is_held_by_freeze(cohort);
    let is_outage = |cohort: &Cohort| {
        (cohort.longest_wait > too_long && is_held_by_freeze(cohort))
            || cohort.total_wait > far_too_long.times(cohort.succeeded.into())
    };
    // The whole slow period counts, so that the outage includes its start and its end.
    let periods = all.chunk_by(|a, b| is_slow(a) == is_slow(b)).flat_map(|period| {
        let is_outage = period.iter().any(is_outage);
        period.iter().map(move |cohort| if is_outage { usual.late_in(cohort) } else { 0 })
    });
    periods.collect()
}

/// Users of a closed loop who wait for an answer.
struct Held {
    from: SimTime,
    until: SimTime,
    users: u32,
}

/// A user who waits sends nothing more. The requests that would have followed, one each cycle, count as failed.
fn add_unsent(cohorts: &mut Vec<Cohort>, held: &[Held], width: SimTime, cycle_seconds: f64, end: SimTime) {
    let mut changes = BTreeMap::<SimTime, i64>::new();
    for held in held {
        *changes.entry(held.from).or_default() += i64::from(held.users);
        *changes.entry(held.until.floor(width).max(held.from)).or_default() -= i64::from(held.users);
    }
    let (mut users, mut owed) = (0, 0.0);
    for ((from, change), until) in changes.iter().zip(changes.keys().skip(1)) {
        users += change;
        let mut start = *from;
        while users > 0 && start < end.min(*until) {
            owed = (owed + users as f64 * width.seconds() / cycle_seconds).min(MOST_UNSENT);
            cohorts.push(Cohort { start, failed: owed as u32, last_failure: *until, ..Cohort::default() });
            (owed, start) = (owed - owed.floor(), start + width);
        }
    }
    // The sort is stable, so a cohort of real requests comes before the unsent ones that join it.
    sort_by_rank(cohorts, |cohort| cohort.start.0);
    cohorts.dedup_by(|unsent, kept| {
        let is_alike = unsent.start == kept.start;
        if is_alike {
            kept.failed += unsent.failed;
            kept.last_failure = kept.last_failure.max(unsent.last_failure);
        }
        is_alike
    });
}
