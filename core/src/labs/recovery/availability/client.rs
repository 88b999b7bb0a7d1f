//! One client's availability: its baseline success rate, its outages, and its state at the end.

use std::ops::Range;

use super::segments::{Baseline, UP};
use super::waits::Waits;
use super::{Outage, RequestCounts};
use crate::base::{SimTime, sort_by_rank};
use crate::labs::recovery::design::Reach;
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::telemetry::{Cohort, LogEvent};

/// The times at which faults, actions and clients start, and at which faults, restarts and failover steps end.
pub(super) struct Changes {
    starts: Vec<SimTime>,
    ends: Vec<SimTime>,
}

impl Changes {
    pub fn of(run: &Outcome) -> Self {
        let mut starts: Vec<_> = run.design.scenario.client.iter().map(|client| client.from).collect();
        let mut ends = Vec::new();
        for entry in &run.metrics.journal.entries {
            match entry.what {
                LogEvent::FaultStarts(_) | LogEvent::Acts(_) => starts.push(entry.at),
                LogEvent::FaultEnds(_) | LogEvent::Restarted | LogEvent::Step(_) => ends.push(entry.at),
                _ => {}
            }
        }
        sort_by_rank(&mut starts, |start| start.0);
        Self { starts, ends }
    }

    /// The first change that a client experiences. A fault that starts before it sends and never ends is not a change.
    fn first_for(&self, run: &Outcome, client: usize) -> Option<SimTime> {
        let Range { start, end } = run.design.sending_of(client);
        match run.faults().any(|(fault, until)| fault.from <= start && until > Some(start)) {
            true => Some(start),
            false => within(&self.starts, start + SimTime(1)..end).first().copied(),
        }
    }

    pub fn last_end(&self, span: Range<SimTime>) -> Option<SimTime> {
        within(&self.ends, span).last().copied()
    }
}

fn within(instants: &[SimTime], span: Range<SimTime>) -> &[SimTime] {
    let [from, until] = [span.start, span.end].map(|bound| instants.partition_point(|at| *at < bound));
    &instants[from..until.max(from)]
}

pub(crate) struct ServiceLevel {
    pub client: usize,
    /// The success rate before the first change, if that period was healthy.
    pub baseline: Option<f64>,
    pub has_healthy_period: bool,
    /// The final requests, by which recovery is judged.
    pub last: RequestCounts,
    pub has_recovered: bool,
    /// Errors, rather than long waits, are what keeps the client from recovering.
    pub is_failing: bool,
    pub hanging: u64,
    pub last_arrival: SimTime,
    pub outages: Vec<Outage>,
}

/// The cohorts of one client that contain requests with a known result.
struct ClientHistory<'a> {
    client: usize,
    cohorts: Vec<Cohort>,
    /// The cohorts as they were recorded, before long waits were counted as failures.
    recorded: &'a [Cohort],
    width: SimTime,
    sending: Range<SimTime>,
    changes: &'a Changes,
}

impl ServiceLevel {
    /// Returns `None` for a client with no request to judge by.
    pub(super) fn of(run: &Outcome, client: usize, changes: &Changes, reach: &Reach) -> Option<Self> {
        let Waits { cohorts, hanging } = Waits::of(run, client, changes.first_for(run, client), reach);
        let service = Self::judge(run, ClientHistory::new(run, client, cohorts, changes))?;
        // In a closed loop, a user who is never answered never sends again.
        let loses_users = run.design.components[client].closed_loop().is_some()
            && run.metrics.cohorts[client].all.iter().any(|cohort| cohort.unanswered > 0);
        Some(Self { hanging, has_recovered: service.has_recovered && !loses_users, ..service })
    }

    /// Judges a client by its messages: a request succeeds if all the messages that it sent are completed.
    pub(super) fn of_messages(run: &Outcome, client: usize, changes: &Changes) -> Option<Self> {
        let cohorts = run.metrics.cohorts[client].all.iter().filter(|cohort| cohort.completed + cohort.discarded > 0);
        let cohorts = cohorts.map(|cohort| Cohort { succeeded: cohort.completed, failed: cohort.discarded, ..*cohort });
        Self::judge(run, ClientHistory::new(run, client, cohorts.collect(), changes))
    }

    fn judge(run: &Outcome, history: ClientHistory) -> Option<Self> {
        let (client, cohorts) = (history.client, &history.cohorts);
        let last_arrival = cohorts.last()?.start;

        let has_lasting_fault = run.faults().any(|(fault, end)| fault.from <= history.sending.start && end.is_none());
        let first_change = history.changes.first_for(run, client);
        // Requests that were in flight at the first change are left out of the baseline.
        let is_before = |cohort: &Cohort| {
            first_change.is_none_or(|at| cohort.start + history.width <= at && cohort.last_failure < at)
        };
        let measured = Baseline::of(&cohorts.iter().copied().filter(is_before).collect::<Vec<_>>());
        let standard = measured.unwrap_or(Baseline::FLAWLESS);
        let down = history.down_segments(standard);

        // With no change there is no baseline period, and a steady failure rate does not count as recovery.
        let baseline = measured.filter(|_| first_change.is_some()).map(|baseline| baseline.success);
        let counts = |range: Range<usize>| RequestCounts::of(&cohorts[range]);
        let outside = down.iter().cloned().map(counts).fold(RequestCounts::of(cohorts), RequestCounts::minus);
        let is_mostly_down = 10 * down.iter().map(Range::len).sum::<usize>() > 9 * cohorts.len();
        let has_healthy_period = baseline.is_some_and(|success| success >= UP || !has_lasting_fault)
            || (outside.is_healthy() && !is_mostly_down);

        let tail = history.tail();
        let last = counts(tail..cohorts.len());
        let lasts = |down: &Range<usize>| down.end == cohorts.len() || (down.end > tail && standard.is_down(last));
        let is_still_down = down.last().is_some_and(lasts);
        let ending = if is_still_down && !standard.is_down(last) { down.last()?.clone() } else { tail..cohorts.len() };
        let last = counts(ending.clone());
        Some(Self {
            client,
            baseline,
            has_healthy_period,
            last,
            has_recovered: !is_still_down && (baseline.is_some() || outside.is_healthy()),
            is_failing: RequestCounts::of(history.recorded).failed > 0
                && 2 * RequestCounts::of(history.as_recorded(ending)).failed >= last.failed,
            hanging: 0,
            last_arrival,
            outages: down.into_iter().map(|segment| history.outage(segment)).collect(),
        })
    }
}

impl<'a> ClientHistory<'a> {
    fn new(run: &'a Outcome, client: usize, cohorts: Vec<Cohort>, changes: &'a Changes) -> Self {
        let (recorded, width) = (&run.metrics.cohorts[client].all, run.metrics.cohorts[client].width);
        Self { client, cohorts, recorded, width, sending: run.design.sending_of(client), changes }
    }

    fn as_recorded(&self, segment: Range<usize>) -> &[Cohort] {
        let (first, last) = (self.cohorts[segment.start].start, self.cohorts[segment.end - 1].start);
        let before = self.recorded.partition_point(|cohort| cohort.start < first);
        &self.recorded[before..self.recorded.partition_point(|cohort| cohort.start <= last)]
    }

    /// The period from just after the start of the previous cohort to the end of this one.
    fn lead_up(&self, index: usize) -> Range<SimTime> {
        let from = index.checked_sub(1).map_or(self.sending.start, |before| self.cohorts[before].start + SimTime(1));
        from..self.cohorts[index].start + self.width
    }

    fn follows_change(&self, index: usize) -> bool {
        [&self.changes.starts, &self.changes.ends].iter().any(|all| !within(all, self.lead_up(index)).is_empty())
    }

    fn down_segments(&self, standard: Baseline) -> Vec<Range<usize>> {
        if self.cohorts.iter().all(|cohort| cohort.failed == 0) {
            return Vec::new();
        }
        let marks = standard.mark_down(&self.cohorts, |index| self.follows_change(index));
        let (mut segments, mut start) = (Vec::new(), 0);
        for alike in marks.chunk_by(|a, b| a == b) {
            let segment = start..start + alike.len();
            let tally = RequestCounts::of(&self.cohorts[segment.clone()]);
            // A single failure is not an outage, unless nothing has succeeded since a change.
            let is_isolated = tally.failed < 2 && !(segment.end == marks.len() && self.follows_change(start));
            start = segment.end;
            segments.extend((alike[0] && standard.is_down(tally) && !is_isolated).then_some(segment));
        }
        segments
    }

    /// The first cohort of the last tenth of the sending time, or the first after a fault that ends within it.
    fn tail(&self) -> usize {
        let Range { start, end } = self.sending;
        let first_from = |at: SimTime| self.cohorts.partition_point(|cohort| cohort.start < at);
        let last_tenth = first_from(end - SimTime((end - start).0 / 10)).min(self.cohorts.len() - 1);
        let after_ends = self.changes.ends.iter().map(|end| first_from(*end));
        after_ends.filter(|first| *first < self.cohorts.len()).fold(last_tenth, usize::max)
    }

    /// Requests only sample an outage, so a change that falls between two cohorts is taken as its start or end.
    fn outage(&self, segment: Range<usize>) -> Outage {
        let (first, last_end) = (self.cohorts[segment.start], self.cohorts[segment.end - 1].start + self.width);
        // The first request to fail may have been in flight when the fault started.
        let in_progress = self.cohorts[segment.start.saturating_sub(1)].slowest;
        let lead_up = self.lead_up(segment.start);
        let cause = within(&self.changes.starts, lead_up.start..(lead_up.end + in_progress).min(last_end)).first();
        let until = self.cohorts.get(segment.end).map_or(self.sending.end, |next| {
            let cure = self.changes.last_end(self.lead_up(segment.end));
            cure.filter(|_| next.start > last_end).map_or(next.start, |at| last_end.max(at))
        });
        Outage {
            from: cause.copied().unwrap_or(first.start),
            until,
            is_over: segment.end < self.cohorts.len(),
            clients: vec![self.client],
            failed: self.as_recorded(segment).iter().map(|cohort| u64::from(cohort.failed + cohort.unanswered)).sum(),
        }
    }
}
