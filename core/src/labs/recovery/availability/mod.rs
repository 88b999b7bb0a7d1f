//! When service was down, and whether it came back. Each client is judged alone, so that a small one is not lost in
//! the total. This is judged afterwards, knowing the faults.

mod backlog;
mod client;
mod growth;
mod observers;
mod segments;
mod untested;
mod waits;

pub(super) use backlog::{Backlog, Waiting, falls_behind, undrained};
pub(super) use client::ServiceLevel;
pub(super) use segments::UP;
pub(super) use untested::missed_by;

use std::collections::BTreeSet;

use self::client::Changes;
use self::observers::infer_recoveries;
use super::design::Reach;
use super::model::Outcome;
use super::scenario::Role;
use super::telemetry::Cohort;
use crate::base::{SimTime, sort_by_rank};

#[derive(Clone, Copy, Default)]
pub(super) struct RequestCounts {
    pub succeeded: u64,
    pub failed: u64,
}

impl RequestCounts {
    fn of(cohorts: &[Cohort]) -> Self {
        let sum = |read: fn(&Cohort) -> u32| cohorts.iter().map(|cohort| u64::from(read(cohort))).sum();
        Self { succeeded: sum(|cohort| cohort.succeeded), failed: sum(|cohort| cohort.failed) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { succeeded: self.succeeded + other.succeeded, failed: self.failed + other.failed }
    }

    fn minus(self, other: Self) -> Self {
        Self { succeeded: self.succeeded - other.succeeded, failed: self.failed - other.failed }
    }

    pub fn finished(self) -> u64 {
        self.succeeded + self.failed
    }

    pub fn share(self) -> Option<f64> {
        (self.finished() > 0).then(|| self.succeeded as f64 / self.finished() as f64)
    }

    /// Whether the requests are healthy, whatever the baseline. A single failure is ignored.
    fn is_healthy(self) -> bool {
        self.succeeded > 0 && (self.failed <= 1 || self.share() >= Some(UP))
    }
}

/// A time during which at least one client was down.
#[derive(Clone)]
pub(crate) struct Outage {
    pub from: SimTime,
    /// If the outage is not over, this is when its clients stop sending.
    pub until: SimTime,
    pub is_over: bool,
    pub clients: Vec<usize>,
    /// The number of those clients' requests that failed.
    pub failed: u64,
}

impl Outage {
    pub fn length(&self) -> SimTime {
        self.until - self.from
    }
}

pub(super) struct Availability {
    /// One for each client that has requests to judge by.
    pub services: Vec<ServiceLevel>,
    /// In order of time. Overlapping outages of several clients are merged.
    pub outages: Vec<Outage>,
    /// A backlog that does not drain.
    pub undrained: Option<Backlog>,
    /// A long backlog that outlasts the run, and drains because its clients have stopped.
    pub draining: Option<Backlog>,
    /// A client whose last messages are dead-lettered, expire or are lost.
    pub discarding: Option<ServiceLevel>,
    /// The clients that feed a backlog which does not drain, or whose last messages are discarded.
    held_back: BTreeSet<usize>,
    /// The faults that no request or message meets.
    pub untested: Vec<usize>,
    /// An untested fault is still active at the end.
    ends_untested: bool,
}

impl Availability {
    pub fn of(run: &Outcome) -> Self {
        let (changes, reach) = (Changes::of(run), Reach::new(&run.design));
        let is_judged = |client: &usize| {
            let component = &run.design.components[*client];
            let users = component.client().map_or(0..0, |client| client.users.clone());
            !component.calls.is_empty() && run.metrics.banned.range(users.clone()).count() < users.len()
        };
        let clients = run.design.with_role(Role::Client).filter(is_judged);
        let by_requests = |client| ServiceLevel::of(run, client, &changes, &reach);
        let by_messages = |client| ServiceLevel::of_messages(run, client, &changes);
        let mut services: Vec<_> = clients.clone().filter_map(by_requests).collect();
        let mut messages: Vec<_> = clients.filter_map(by_messages).collect();
        infer_recoveries(run, &mut services, &changes, &reach);
        infer_recoveries(run, &mut messages, &changes, &reach);
        let (untested, undrained) = (untested::untested_faults(run, &reach), undrained(run, &reach));
        let discarding = messages.iter().filter(|messages| !messages.has_recovered).map(|messages| messages.client);
        Self {
            outages: merged(services.iter().flat_map(|service| service.outages.clone()).collect()),
            services,
            held_back: undrained.iter().flat_map(|backlog| backlog.senders(run, &reach)).chain(discarding).collect(),
            undrained: undrained.first().copied(),
            draining: backlog::draining(run, &reach),
            discarding: messages.into_iter().find(|messages| !messages.has_recovered),
            ends_untested: untested.iter().any(|fault| run.metrics.fault_ends[*fault].is_none()),
            untested,
        }
    }

    /// The client that ends worst, if any has not recovered.
    pub fn still_down(&self) -> Option<&ServiceLevel> {
        let down = self.services.iter().filter(|service| !service.has_recovered);
        down.min_by(|a, b| a.last.share().unwrap_or(0.0).total_cmp(&b.last.share().unwrap_or(0.0)))
    }

    pub fn never_healthy(&self) -> Option<&ServiceLevel> {
        self.services.iter().find(|service| !service.has_healthy_period)
    }

    /// Returns `None` if no request shows whether the system recovered.
    pub fn has_recovered(&self) -> Option<bool> {
        let is_well = self.still_down().is_none() && self.undrained.is_none() && self.discarding.is_none();
        (!(self.services.is_empty() || (is_well && self.ends_untested))).then_some(is_well)
    }

    pub fn of_client(&self, client: usize) -> Option<&ServiceLevel> {
        self.services.iter().find(|service| service.client == client)
    }

    /// Like `has_recovered`, for one client.
    pub fn has_client_recovered(&self, client: usize) -> Option<bool> {
        let is_well = self.of_client(client)?.has_recovered && !self.held_back.contains(&client);
        (!(is_well && self.ends_untested)).then_some(is_well)
    }

    pub fn time_to_recover(&self) -> Option<SimTime> {
        self.has_recovered()?.then(|| self.longest_outage())
    }

    pub fn longest_outage(&self) -> SimTime {
        self.outages.iter().map(Outage::length).max().unwrap_or_default()
    }

    pub fn downtime(&self) -> SimTime {
        self.outages.iter().fold(SimTime::ZERO, |sum, outage| sum + outage.length())
    }
}

fn merged(mut outages: Vec<Outage>) -> Vec<Outage> {
    sort_by_rank(&mut outages, |outage| outage.from.0);
    outages.dedup_by(|next, kept| {
        let overlaps = next.from <= kept.until;
        if overlaps {
            kept.until = kept.until.max(next.until);
            kept.is_over &= next.is_over;
            kept.failed += next.failed;
            kept.clients.append(&mut next.clients);
            sort_by_rank(&mut kept.clients, |client| *client as u64);
            kept.clients.dedup();
        }
        overlaps
    });
    outages
}
