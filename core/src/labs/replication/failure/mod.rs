//! The loss of the primary site: what each system loses, when it is back, and when it is protected again.
//!
//! ```text
//! failure ─► failover steps ─┬─► start-up ─► back … all are back ─► copy everything back ─► protected again
//!        └─► apply the log ──┤
//!   the systems it needs ────┘
//! ```

mod json;
mod losses;
mod records;
mod reprotect;
mod restart;
mod schedule;
mod words;

use serde::{Deserialize, Serialize};

pub(super) use self::json::JsonFailure;
use self::losses::{SystemLoss, UnitHistory};
pub use self::records::{Loss, LossQuestion, UnitRecord};
pub use self::restart::{Restart, Wait};
pub use self::schedule::{Activity, Bar, Schedule, ScheduleRow};
use super::model::Outcome;
use super::scenario::Design;
use crate::base::{Bytes, Message, Moment, SimTime, sort_by_rank};

/// A front end gets this many of a failure's systems.
const MOST_SYSTEMS: usize = 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub at: Moment,
    pub occasion: Occasion,
    /// The age of the oldest lost write, and the bytes lost, in the systems that are replicated.
    pub rpo: SimTime,
    pub lost_bytes: Bytes,
    /// The part of `lost_bytes` that is log.
    pub lost_log: Bytes,
    pub lost_writes: usize,
    pub stale_units: usize,
    /// The stale units' sizes on the primary.
    pub stale_bytes: Bytes,
    pub failover: Vec<(Message, SimTime)>,
    /// Whether the scenario gives any of the times that RTO is made of.
    pub is_timed: bool,
    /// From the failure until the last replicated system is back. There is none if one of them cannot come back.
    pub rto: Option<SimTime>,
    /// From then until the last of them is protected again, if that ever happens.
    pub reprotect: Option<SimTime>,
    /// Projects that are lost whole, each with the reason.
    pub unprotected: Vec<Message>,
    /// In the order of the scenario. `abridged` keeps only those that matter most.
    pub systems: Vec<SystemFailure>,
    pub system_count: usize,
}

/// Why a moment is examined.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Occasion {
    Chosen,
    WorstRpo,
    MostBytes,
    WorstRto,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SystemFailure {
    pub name: String,
    pub is_replicated: bool,
    /// The age of its oldest lost write. There is none if the standby lacks its starting data, or has no copy of it.
    pub rpo: Option<SimTime>,
    pub lost_bytes: Bytes,
    /// The first of the tables that lose writes, the oldest loss first, and how many there are.
    pub tables: Vec<String>,
    pub table_count: usize,
    /// How long the standby needs to apply the log that it has received.
    pub applying: SimTime,
    /// There is none if the system, or one that it needs, has no data to start with.
    pub restart: Option<Restart>,
    /// From when all systems are back.
    pub reprotect: Option<SimTime>,
}

impl Failure {
    fn at(outcome: &Outcome, at: SimTime, occasion: Occasion, histories: &[UnitHistory]) -> Self {
        let design = &outcome.design;
        let losses = losses::by_system(outcome, at, histories);
        let restarts = restart::restarts(design, &|system| losses[system].rpo.map(|_| losses[system].applying));
        let all_back = restarts.iter().flatten().map(|restart| restart.back).max().unwrap_or_default();
        let reprotects = reprotect::times(outcome, at + all_back, &losses);
        let replicated = || (0..losses.len()).filter(|system| design.system(*system).is_protected);
        let last = |time: &dyn Fn(usize) -> Option<SimTime>| {
            replicated().map(time).reduce(|last, next| Some(last?.max(next?))).flatten()
        };
        let lost = |from: usize| Bytes(replicated().filter(|system| *system >= from).map(|at| losses[at].bytes).sum());
        let stale = || histories.iter().filter(|history| history.first_lost.is_some());
        let system = |(index, loss): (usize, &SystemLoss)| SystemFailure {
            name: design.system(index).name.clone(),
            is_replicated: design.system(index).is_protected,
            rpo: loss.rpo,
            lost_bytes: Bytes(loss.bytes),
            tables: loss.tables.iter().map(|table| outcome.workload.tables[*table].name.clone()).collect(),
            table_count: loss.table_count,
            applying: loss.applying,
            restart: restarts[index],
            reprotect: reprotects[index],
        };
        Self {
            at: Moment(at),
            occasion,
            rpo: replicated().map(|system| losses[system].rpo.unwrap_or(at)).max().unwrap_or_default(),
            lost_bytes: lost(0),
            lost_log: lost(design.projects().len()),
            lost_writes: stale().map(|history| history.lost as usize).sum(),
            stale_units: stale().count(),
            stale_bytes: Bytes(stale().filter_map(|history| history.size).map(u128::from).sum()),
            failover: design.scenario.failover.steps().map(|(label, time)| (Message::of(&label), time)).collect(),
            is_timed: design.times_the_failover(),
            rto: last(&|system| Some(restarts[system]?.back)).filter(|_| design.times_the_failover()),
            reprotect: last(&|system| reprotects[system]),
            unprotected: design.projects().iter().filter_map(|project| project.describe_unprotected()).collect(),
            systems: losses.iter().enumerate().map(system).collect(),
            system_count: losses.len(),
        }
    }

    /// Keeps the systems on the critical path, and then those that lose the most.
    pub(super) fn abridged(&self) -> Self {
        let mut places: Vec<_> = (0..self.systems.len()).collect();
        sort_by_rank(&mut places, |place| {
            let system = &self.systems[*place];
            let is_critical = self.is_timed && system.restart.is_some_and(|restart| restart.is_critical);
            if is_critical { 0 } else { u64::MAX - system.rpo.unwrap_or(SimTime::MAX).0 }
        });
        places.truncate(MOST_SYSTEMS);
        let kept = self.systems.iter().enumerate().filter(|(place, _)| places.contains(place));
        Self { systems: kept.map(|(_, system)| system.clone()).collect(), ..self.clone() }
    }
}

impl Design {
    fn times_the_failover(&self) -> bool {
        self.scenario.failover.total().is_some()
            || self.systems().any(|system| system.start_up.is_some())
            || self.streams().iter().any(|stream| stream.apply_rate.is_some())
    }

    /// Whether the scenario asks more of a failure than the sum of the failover's steps can answer.
    pub(super) fn studies_failures(&self) -> bool {
        !self.scenario.failure.is_empty()
            || self.systems().any(|system| system.start_up.is_some() || !system.needs.is_empty())
            || self.streams().iter().any(|stream| stream.apply_rate.is_some())
    }
}

impl Outcome {
    /// The failures that the scenario lists. With none, the moments at which RPO, the bytes lost and RTO are worst.
    pub(super) fn failures(&self) -> &[Failure] {
        self.failures.get_or_init(|| {
            let listed = self.design.scenario.failure.iter().map(|failure| (failure.at.0, Occasion::Chosen));
            let moments = if listed.len() > 0 { listed.collect() } else { self.worst_moments() };
            let examine = |(at, occasion)| Failure::at(self, at, occasion, &losses::histories(self, at));
            moments.into_iter().map(examine).collect()
        })
    }

    pub(super) fn failure_at(&self, at: SimTime) -> Failure {
        Failure::at(self, at, Occasion::Chosen, &losses::histories(self, at))
    }

    /// The last whole second before the write with the worst RPO lands.
    pub(super) fn worst_moment(&self) -> Option<SimTime> {
        self.total().worst.map(|delay| (delay.landed_at - SimTime(1)).floor(SimTime::SECOND).max(delay.written_at))
    }

    fn worst_moments(&self) -> Vec<(SimTime, Occasion)> {
        let worst = self.worst_moment().unwrap_or(self.design.scenario.duration);
        let mut moments = vec![(worst, Occasion::WorstRpo)];
        let most = self.record.most_at_risk;
        moments.extend((most.bytes > 0 && most.at != worst).then_some((most.at, Occasion::MostBytes)));
        moments.extend(self.slowest_return().map(|(at, _)| (at, Occasion::WorstRto)));
        moments
    }

    /// The moment at which RTO is worst, and that RTO, if applying a log makes it so. RTO is the longest path, and a
    /// path holds the time to apply one log at most, so each log can be taken at its own worst.
    pub(super) fn slowest_return(&self) -> Option<(SimTime, SimTime)> {
        let stream = |system: usize| self.streams.get(self.design.stream_of(system)?);
        let applying = |system| {
            let time = stream(system).map_or(SimTime::ZERO, |stream| stream.longest_to_apply);
            self.design.system(system).is_protected.then_some(time)
        };
        let is_held_by_its_log = |restart: &Option<Restart>| {
            restart.is_some_and(|restart| restart.is_critical && restart.waits_for == Wait::Log)
        };
        let restarts = restart::restarts(&self.design, &applying);
        let at = stream(restarts.iter().position(is_held_by_its_log)?)?.most_unapplied_at;
        Some((at, restarts.iter().flatten().map(|restart| restart.back).max()?))
    }

    /// The worst of a time over the failures. There is none if any of them has none.
    pub(super) fn worst_of_failures(&self, time: fn(&Failure) -> Option<SimTime>) -> Option<SimTime> {
        self.failures().iter().map(time).reduce(|worst, next| Some(worst?.max(next?))).flatten()
    }

    /// With no times listed, these two are the exact peaks, which fall just after the moments that are shown.
    pub(super) fn failure_rpo(&self) -> Option<SimTime> {
        let peak = self.design.scenario.failure.is_empty().then_some(self.total().rpo.max);
        peak.or_else(|| self.worst_of_failures(|failure| Some(failure.rpo)))
    }

    pub(super) fn failure_lost_bytes(&self) -> u128 {
        let peak = if self.design.scenario.failure.is_empty() { self.record.most_at_risk.bytes } else { 0 };
        self.failures().iter().map(|failure| failure.lost_bytes.0).fold(peak, u128::max)
    }
}
