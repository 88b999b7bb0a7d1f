//! What a failure does to the clients, beyond what happens with no fault.

use serde::{Deserialize, Serialize};

use super::Trials;
use crate::base::{Message, SimTime, sort_by_rank};
use crate::labs::recovery::Analysis;
use crate::labs::recovery::model::Outcome;
use crate::labs::recovery::scenario::Role;
use crate::labs::recovery::telemetry::{Cohort, ExampleKind};
use crate::report::{Amount, Unit};

/// A user can repeat a failed request, but does not even know of a lost write.
const COST_OF_LOSS: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Impact {
    /// Unanswered requests count too, and everyday errors do not.
    pub failed: u64,
    pub lost: u64,
    pub duplicated: u64,
    pub dead_lettered: u64,
    /// Writes that failed requests left behind.
    pub half_done: u64,
}

impl Impact {
    pub fn lost_or_repeated(self) -> u64 {
        self.lost + self.duplicated
    }

    pub fn max(self, other: Self) -> Self {
        Self {
            failed: self.failed.max(other.failed),
            lost: self.lost.max(other.lost),
            duplicated: self.duplicated.max(other.duplicated),
            dead_lettered: self.dead_lettered.max(other.dead_lettered),
            half_done: self.half_done.max(other.half_done),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Harm {
    /// The mean of the clients' harm, by their weights. It is 1 if every request fails for as long as the fault lasts.
    pub weighted: f64,
    /// The affected clients, worst first, each with the share of its requests during the fault that came to harm.
    pub clients: Vec<(String, f64)>,
}

impl Harm {
    pub fn max(mut self, other: Self) -> Self {
        for (name, share) in other.clients {
            match self.clients.iter_mut().find(|client| client.0 == name) {
                Some(client) => client.1 = client.1.max(share),
                None => self.clients.push((name, share)),
            }
        }
        Self { weighted: self.weighted.max(other.weighted), ..self }.sorted()
    }

    fn sorted(mut self) -> Self {
        sort_by_rank(&mut self.clients, |(_, share)| 100 - Self::percent(*share));
        self
    }

    /// Whole percents, in which any harm at all shows.
    pub fn percent(share: f64) -> u64 {
        ((share * 100.0).round() as u64).max(u64::from(share > 0.0))
    }

    pub fn show(share: f64) -> Message {
        Message::of(&Amount(Unit::Percent, Self::percent(share) as f64 / 100.0))
    }
}

fn sum(run: &Outcome, client: usize, read: impl Fn(&Cohort) -> u32) -> u64 {
    run.metrics.cohorts[client].all.iter().map(|cohort| u64::from(read(cohort))).sum()
}

impl Trials {
    /// How far a count is above that of the healthy run. With other arrivals, as in a surge, the healthy count is
    /// scaled to the load, and a difference that chance explains is none.
    fn excess(&self, analysis: &Analysis, count: impl Fn(&Analysis) -> u64) -> u64 {
        let [requests, usual_requests] = [analysis, &self.healthy].map(|each| each.run.metrics.requests);
        let (found, usual) = (count(analysis), count(&self.healthy));
        if requests == usual_requests {
            return found.saturating_sub(usual);
        }
        let expected = usual as f64 * requests as f64 / usual_requests.max(1) as f64;
        let excess = found as f64 - expected;
        if excess > 4.0 * expected.sqrt() { excess.round() as u64 } else { 0 }
    }

    pub fn impact(&self, analysis: &Analysis) -> Impact {
        Impact {
            failed: self.excess(analysis, |each| each.failed() - each.everyday_failures() + each.hanging()),
            lost: self.excess(analysis, Analysis::lost),
            duplicated: self.excess(analysis, Analysis::duplicated),
            dead_lettered: self.excess(analysis, |each| each.run.totals().dead_lettered),
            half_done: self.excess(analysis, |each| each.run.totals().writes_orphaned),
        }
    }

    /// How long a client waits for an answer that is still of use. It comes from the scenario as it stands, so that a
    /// longer timeout cannot pass for a cure. A timeout counts for at most a quarter of the fault, or else a freeze
    /// that ends within it would do no harm.
    fn patience(&self, client: usize) -> SimTime {
        let design = self.design();
        let waits = design
            .calls_of(client)
            .iter()
            .map(|call| design.longest_wait(call).map(|wait| wait.times(call.shape.most_in_turn())));
        let slow = self.healthy.run.metrics.latency_of(client).percentile(99).unwrap_or_default();
        let stated = waits.reduce(|sum, wait| Some(sum? + wait?)).flatten();
        let (unstated, quarter) = (slow + SimTime::SECOND, SimTime((self.window.end - self.window.start).0 / 4));
        stated.map_or(unstated, |wait| wait.min(quarter.max(unstated))).max(slow.times(3))
    }

    /// How long after the fault's start some client's answers were still late on average.
    pub fn time_of_late_answers(&self, run: &Outcome) -> Option<SimTime> {
        let of_client = |client: usize| {
            let patience = self.patience(client);
            let is_late = |cohort: &&Cohort| cohort.total_wait > patience.times(cohort.succeeded.into());
            run.metrics.cohorts[client].all.iter().filter(is_late).map(|cohort| cohort.last_answer).max()
        };
        Some(run.design.with_role(Role::Client).filter_map(of_client).max()? - run.design.first_fault()?)
    }

    /// The requests that a client sends while the fault is on or, if it sends none then, in an equal time.
    pub(super) fn requests_during(&self, run: &Outcome, client: usize) -> f64 {
        let all = |cohort: &Cohort| cohort.succeeded + cohort.failed + cohort.unanswered;
        let width = run.metrics.cohorts[client].width;
        let overlap = |cohort: &Cohort| {
            let within = (cohort.start + width).min(self.window.end) - cohort.start.max(self.window.start);
            f64::from(all(cohort)) * within.seconds() / width.seconds()
        };
        let during: f64 = run.metrics.cohorts[client].all.iter().map(overlap).sum();
        let [sending, fault] =
            [run.design.sending_of(client), self.window.clone()].map(|span| (span.end - span.start).seconds());
        if during > 0.0 { during } else { sum(run, client, all) as f64 * (fault / sending).min(1.0) }
    }

    /// The requests of a client that came to harm, and what that costs, counted in failed requests.
    fn harm_to(&self, analysis: &Analysis, client: usize) -> (f64, f64) {
        let (run, healthy, patience) = (&analysis.run, &self.healthy.run, self.patience(client));
        let fewer = |read: fn(&Cohort) -> u32| sum(healthy, client, read).saturating_sub(sum(run, client, read));
        let noted = |kind| self.excess(analysis, |each| each.run.cooldown.metrics.ledger.totals.count_of(client, kind));
        let mut unserved = self.excess(analysis, |each| {
            let late = each.run.cooldown.metrics.latency_of(client).count_above(patience);
            late + sum(&each.run, client, |cohort| cohort.failed + cohort.unanswered)
        });
        // A user of a closed loop who waits sends nothing more.
        if unserved > 0 && run.design.components[client].closed_loop().is_some() {
            unserved = unserved.max(fewer(|cohort| cohort.succeeded));
        }
        let (lost, duplicated) = (noted(ExampleKind::Lost), noted(ExampleKind::Duplicated));
        let mut unprocessed = noted(ExampleKind::DeadLettered);
        if run.cooldown.stranded_messages.iter().any(|count| *count > 0) {
            unprocessed = unprocessed.max(fewer(|cohort| cohort.completed).saturating_sub(unserved + lost));
        }
        let affected = (unserved + unprocessed + duplicated) as f64;
        (affected + lost as f64, affected + COST_OF_LOSS * lost as f64)
    }

    pub fn harm(&self, analysis: &Analysis) -> Harm {
        let (design, mut harm, mut weights) = (self.design(), Harm::default(), 0.0);
        for client in design.with_role(Role::Client) {
            let [during, usually] = [analysis, &self.healthy].map(|each| self.requests_during(&each.run, client));
            let (requests, weight) = (during.max(usually), design.scenario.client[client].weight);
            if requests > 0.0 {
                let (affected, cost) = self.harm_to(analysis, client);
                harm.weighted += weight * cost / requests;
                weights += weight;
                let share = (affected / requests).min(1.0);
                harm.clients.extend((share > 0.0).then(|| (design.components[client].name.clone(), share)));
            }
        }
        harm.weighted = if weights > 0.0 { harm.weighted / weights } else { 0.0 };
        harm.sorted()
    }
}
