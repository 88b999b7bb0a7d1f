//! The outcomes of one client's requests, grouped by arrival time.

use crate::base::SimTime;

/// The most cohorts for all clients together. A longer run gets wider cohorts.
const MOST_COHORTS: u64 = 1 << 20;
/// The number of final cohorts that represent a client's state at the end of the run.
pub(crate) const LATEST_COHORTS: usize = 10;

/// The requests that arrived within one interval, of length `Cohorts::width`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cohort {
    pub start: SimTime,
    pub succeeded: u32,
    pub failed: u32,
    pub unanswered: u32,
    /// The requests that had no answer when the duration was up.
    pub pending_at_end: u32,
    /// The requests whose messages were all completed, and those of which one was dead-lettered, expired or lost.
    pub completed: u32,
    pub discarded: u32,
    pub slowest: SimTime,
    /// The longest and the total latency of the successes, not counting timeouts and retry delays.
    pub longest_wait: SimTime,
    pub total_wait: SimTime,
    /// When the last failure was reported, and when the last answer of any kind was.
    pub last_failure: SimTime,
    pub last_answer: SimTime,
}

/// How a request ended. An everyday error, or a failure of a banned user, says nothing about availability.
#[derive(Clone, Copy)]
pub(crate) enum Answered {
    Success { wait: SimTime },
    Failure,
    Excused,
}

#[derive(Clone)]
pub(crate) struct Cohorts {
    pub width: SimTime,
    /// In order of time. An interval with no arrivals has no cohort.
    pub all: Vec<Cohort>,
    /// The highest latency in the last cohorts with a success, taken when the duration was up.
    pub slowest_at_end: Option<SimTime>,
}

impl Cohorts {
    /// `sending` is how long this client sends. The width is 1 s, except in very short or very long runs.
    pub fn new(sending: SimTime, clients: usize) -> Self {
        let seconds = sending.0.div_ceil(SimTime::SECOND.0 * (MOST_COHORTS / clients as u64));
        let width = SimTime::SECOND.times(seconds).min(SimTime(sending.0 / 10)).max(SimTime(1));
        Self { width, all: Vec::new(), slowest_at_end: None }
    }

    pub fn arrive(&mut self, now: SimTime) {
        match self.all.last_mut() {
            Some(last) if now < last.start + self.width => last.unanswered += 1,
            _ => self.all.push(Cohort { start: now.floor(self.width), unanswered: 1, ..Cohort::default() }),
        }
    }

    pub fn finish(&mut self, arrived: SimTime, now: SimTime, answer: Answered) {
        let cohort = self.of(arrived);
        (cohort.unanswered, cohort.last_answer) = (cohort.unanswered - 1, now);
        match answer {
            Answered::Success { wait } => {
                (cohort.succeeded, cohort.slowest) = (cohort.succeeded + 1, cohort.slowest.max(now - arrived));
                (cohort.longest_wait, cohort.total_wait) = (cohort.longest_wait.max(wait), cohort.total_wait + wait);
            }
            Answered::Failure => (cohort.failed, cohort.last_failure) = (cohort.failed + 1, now),
            Answered::Excused => {}
        }
    }

    pub fn settle_messages(&mut self, arrived: SimTime, are_completed: bool) {
        let cohort = self.of(arrived);
        *if are_completed { &mut cohort.completed } else { &mut cohort.discarded } += 1;
    }

    /// Records the state at the end of the duration, before the cooldown changes it.
    pub fn end(&mut self) {
        self.all.iter_mut().for_each(|cohort| cohort.pending_at_end = cohort.unanswered);
        let latest = self.all.iter().rev().filter(|cohort| cohort.succeeded > 0).take(LATEST_COHORTS);
        self.slowest_at_end = latest.map(|cohort| cohort.slowest).max();
    }

    #[inline(always)]
    fn of(&mut self, arrived: SimTime) -> &mut Cohort {
        let place = match &self.all[..] {
            [.., last] if last.start <= arrived => self.all.len(),
            [.., before, _] if before.start <= arrived => self.all.len() - 1,
            all => all.partition_point(|cohort| cohort.start <= arrived),
        };
        &mut self.all[place - 1]
    }
}
