//! A finished run, and what follows from it.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::conditions::{Bottleneck, Conditions};
use super::fluids::{LevelChange, StreamBacklog};
use super::frames::Frame;
use super::garbage;
use super::lag::StreamOutcome;
use super::metrics::{CopyStats, RunMetrics, WriteDelay};
use super::overload::Overload;
use super::policy::Policy;
use super::rpo::RpoSegment;
use super::traffic::Traffic;
use super::workload::Workload;
use crate::base::{BitRate, Bytes, SimTime, sort_by_rank};
use crate::labs::replication::datasets::LagSample;
use crate::labs::replication::failure::Failure;
use crate::labs::replication::later::LaterDays;
use crate::labs::replication::scenario::{Design, Trigger};

#[derive(Default)]
pub(crate) struct RunRecord {
    /// When each write landed, or `NEVER`.
    pub landed_at: Vec<SimTime>,
    pub metrics: RunMetrics,
    pub starved: SimTime,
    /// When the standby first had no room, which may be in the follow-up period.
    pub full_at: Option<SimTime>,
    /// At the end of the run, the standby lacks room that no reclaim will free.
    pub is_full_for_good: bool,
    /// The follow-up period reached its limit on work before every pending write could be judged.
    pub is_unsettled: bool,
    /// For each project, since when copies had waited without a break at the end.
    pub queued_since: Vec<Option<SimTime>>,
    /// From the link's last recovery until everything was in sync.
    pub outage_catch_up: Option<SimTime>,
    pub frames: Vec<Frame>,
    /// Present if the frames are means over this long.
    pub frame_length: Option<SimTime>,
    pub most_at_risk: MostAtRisk,
    /// When the follow-up period ended, and the copies with a timeout that had not landed by then.
    pub ended_at: SimTime,
    pub timed_copies: Vec<TimedCopy>,
    /// For each priority, and for each stream at the end of the run.
    pub(super) levels: [Vec<LevelChange>; 3],
    pub(super) stream_backlogs: Vec<StreamBacklog>,
}

/// The most bytes that a failure could lose, and a moment at which it would.
#[derive(Clone, Copy, Default)]
pub(crate) struct MostAtRisk {
    pub bytes: u128,
    pub at: SimTime,
}

impl MostAtRisk {
    /// The moment is the last whole second of the period, if it holds one.
    pub(super) fn offer(&mut self, bytes: u128, from: SimTime, until: SimTime) {
        if bytes > self.bytes {
            *self = Self { bytes, at: (until - SimTime(1)).floor(SimTime::SECOND).max(from) };
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TimedCopy {
    pub project: usize,
    pub unit: u32,
    pub bytes: u64,
    /// How often it has been cut off while the link was up.
    pub restarts: u32,
}

pub(crate) struct Outcome {
    pub design: Design,
    pub workload: Workload,
    pub record: RunRecord,
    pub overload: Option<Overload>,
    /// How long after the end replaced copies will fill the standby.
    pub fills_in: Option<SimTime>,
    pub conditions: Conditions,
    /// An ordinary day under the settings that the run ends with.
    pub day: Conditions,
    pub streams: Vec<StreamOutcome>,
    /// The RPO curve of all streams together.
    pub stream_curve: Vec<RpoSegment>,
    /// The RPO curve of all systems, if a stream ever lags. Otherwise the writes give it.
    pub(super) curve: Option<Vec<RpoSegment>>,
    /// These three are worked out when first needed, since most of a plan's runs do without them.
    pub failures: OnceLock<Vec<Failure>>,
    pub later_days: OnceLock<Option<LaterDays>>,
    traffic: OnceLock<Vec<Traffic>>,
    /// What the link, and then each system, can carry on an ordinary day.
    capacity: BitRate,
    system_capacities: Vec<BitRate>,
}

/// A protected system whose worst RPO is over its goal.
#[derive(Clone, Copy)]
pub(crate) struct LateSystem {
    pub index: usize,
    pub goal: SimTime,
}

impl Outcome {
    pub(super) fn new(design: Design, workload: Workload, conditions: Conditions, record: RunRecord) -> Self {
        let day = Conditions::of_last_day(&design);
        let capacity = |ceiling| BitRate(day.mean_capacity(ceiling).round() as u64);
        let ceilings = Policy::at_end(&design).into_iter().map(|policy| design.ceiling(policy.instance_count));
        let link = BitRate(day.mean_link_capacity().round() as u64);
        let system_capacities = ceilings.map(capacity).chain(design.streams().iter().map(|_| link)).collect();
        let fills_in = garbage::time_to_fill(&design, &workload, &record, capacity(None));
        let capacity = if design.streams().is_empty() { capacity(None) } else { link };
        let (streams, stream_curve, curve, failures, later_days, traffic) = Default::default();
        let overload = Overload::find(&design, &workload, &day, &record, fills_in.is_some(), &traffic);
        let mut outcome = Self {
            design,
            workload,
            record,
            overload,
            fills_in,
            conditions,
            day,
            streams,
            stream_curve,
            curve,
            failures,
            later_days,
            traffic,
            capacity,
            system_capacities,
        };
        outcome.measure_lag();
        outcome
    }

    pub fn total(&self) -> &CopyStats {
        &self.record.metrics.total
    }

    /// The readings of lag that fall within the run.
    pub fn observed(&self) -> impl Iterator<Item = LagSample> {
        let samples = self.design.imported.iter().flat_map(|imported| imported.observed());
        samples.take_while(|sample| sample.at < self.design.scenario.duration)
    }

    /// The write that was at risk for longest, including time in the follow-up period.
    pub fn judged(&self) -> Option<WriteDelay> {
        self.record.metrics.systems.iter().filter_map(CopyStats::judged).max_by_key(WriteDelay::age)
    }

    /// The systems that miss their RPO goal, the furthest over first.
    pub fn late_systems(&self) -> Vec<LateSystem> {
        let excess = |late: &LateSystem| self.record.metrics.systems[late.index].judged_rpo() - late.goal;
        let with_goal = |index| Some(LateSystem { index, goal: self.design.rpo_goal(index)? });
        let mut late: Vec<_> = (0..self.design.systems().len()).filter_map(with_goal).collect();
        late.retain(|system| excess(system) > SimTime::ZERO);
        sort_by_rank(&mut late, |system| u64::MAX - excess(system).0);
        late
    }

    /// The systems whose starting data the standby lacks for a time. A failure then loses data of any age.
    pub fn seeding_systems(&self) -> BTreeSet<usize> {
        let seeds = self.landings().take(self.workload.seeds).filter(|(_, landed_at)| *landed_at > SimTime::ZERO);
        let streams = self.streams.iter().enumerate().filter(|(_, stream)| stream.seeded_at != Some(SimTime::ZERO));
        let projects = seeds.map(|(seed, _)| self.workload.tables[seed.table as usize].project);
        projects.chain(streams.map(|(index, _)| self.design.system_of_stream(index))).collect()
    }

    /// Whether anything is written to this system in the run.
    pub fn is_written(&self, system: usize) -> bool {
        match self.design.stream_of(system) {
            Some(stream) => self.design.rates[stream].written(self.design.scenario.duration) > 0.0,
            None => self.record.metrics.systems[system].writes > 0,
        }
    }

    /// Whether anything is written or seeded in the run.
    pub fn has_writes(&self) -> bool {
        !self.workload.writes.is_empty() || self.total().changed > 0
    }

    /// Whether the system falls behind, or may be held up by one that does.
    pub fn falls_behind(&self, system: usize) -> bool {
        self.overload.is_some_and(|overload| overload.priority <= self.design.priority(system))
    }

    /// The bytes per second by which the standby grows for ever, if replaced copies are never reclaimed.
    pub fn garbage_growth(&self) -> Option<f64> {
        let standby = &self.design.scenario.standby;
        let is_endless = standby.reclaim_after.is_none() && standby.capacity.is_none();
        is_endless.then(|| garbage::rate(&self.design, &self.workload, self.capacity)).flatten()
    }

    /// For each system.
    pub fn traffic(&self) -> &[Traffic] {
        self.traffic.get_or_init(|| Traffic::of_systems(&self.design, &self.workload))
    }

    /// Whether a system that has an RPO goal falls behind.
    pub fn falls_behind_a_goal(&self) -> bool {
        (0..self.design.systems().len())
            .any(|system| self.falls_behind(system) && self.design.rpo_goal(system).is_some())
    }

    /// A system that has an RPO goal is unprotected, or falls behind.
    pub fn cannot_meet_rpo(&self) -> bool {
        let mut systems = self.design.systems().enumerate();
        systems.any(|(index, system)| !system.is_protected && self.design.rpo_goal(index).is_some())
            || self.falls_behind_a_goal()
    }

    pub fn misses_rpo(&self) -> bool {
        let has_goal = |index| self.design.rpo_goal(index).is_some();
        self.cannot_meet_rpo() || !self.late_systems().is_empty() || self.seeding_systems().into_iter().any(has_goal)
    }

    /// A copy that has been cut off again and again, and had not landed when the simulation stopped.
    pub fn stuck_copy(&self) -> Option<TimedCopy> {
        self.record.timed_copies.iter().copied().filter(|copy| copy.restarts >= 2).max_by_key(|copy| copy.restarts)
    }

    /// How long some system was over its RPO goal: within the run, and then while its pending writes were followed.
    pub fn time_over_goal(&self) -> Option<SimTime> {
        let duration = self.design.scenario.duration;
        let after_the_end = self.late_systems().into_iter().filter_map(|LateSystem { index, goal }| {
            let delay = self.record.metrics.systems[index].followed?;
            Some(delay.landed_at - duration.max(delay.written_at + goal))
        });
        Some(self.record.metrics.total.rpo.over_goal? + after_the_end.max().unwrap_or_default())
    }

    /// When the last of the starting data reached an empty standby.
    pub fn seeded_at(&self) -> Option<SimTime> {
        let streams = self.streams.iter().map(|stream| stream.seeded_at.unwrap_or(SimTime::NEVER));
        let projects = self.record.landed_at[..self.workload.seeds].iter().copied();
        projects.chain(streams.filter(|at| *at > SimTime::ZERO)).max().filter(|at| *at != SimTime::NEVER)
    }

    /// How long the largest backlog in `stats` would take to copy if nothing else were added or sent.
    pub fn catch_up(&self, stats: &CopyStats, system: Option<usize>) -> Option<SimTime> {
        let Some(system) = system else {
            let systems = self.record.metrics.systems.iter().enumerate();
            let systems = systems.map(|(index, stats)| self.catch_up(stats, Some(index)));
            return systems.fold(self.capacity.time_for(Bytes(stats.backlog_max)), Option::max);
        };
        self.time_alone(stats.backlog_max, stats.backlog_copies_max, system)
    }

    /// How long a system takes to send this much with the link to itself.
    pub fn time_alone(&self, bytes: u128, copies: u32, system: usize) -> Option<SimTime> {
        let starting =
            self.design.projects().get(system).map(|project| self.design.starting_time(project, copies.into()));
        Some(self.system_capacities[system].time_for(Bytes(bytes))? + starting.unwrap_or_default())
    }

    /// Where a write spent most of its time.
    pub fn bottleneck(&self, delay: WriteDelay) -> Bottleneck {
        if delay.system as usize >= self.design.projects().len() {
            return self.conditions.link_limit(delay.queued_at, delay.landed_at);
        }
        let is_most_of_copying = |part: SimTime| part.times(2) > delay.landed_at - delay.queued_at;
        let is_most = |part: SimTime| part.times(2) >= delay.age();
        match self.conditions.main_limit(delay.queued_at, delay.landed_at) {
            _ if is_most(delay.queued_at - delay.written_at) => Bottleneck::Interval,
            _ if is_most_of_copying(delay.stalled_for) => Bottleneck::FullStandby,
            Bottleneck::Outage => Bottleneck::Outage,
            _ if delay.was_cut_off => Bottleneck::Timeout,
            _ if is_most_of_copying(delay.starting_for) => Bottleneck::StartUp,
            _ if is_most_of_copying(delay.held_for) => Bottleneck::Instances,
            Bottleneck::Link if self.capacity.time_for(Bytes(delay.bytes.into())).is_some_and(is_most) => {
                Bottleneck::HugeUnit
            }
            limit => limit,
        }
    }

    /// For each project that copies on every change, the bytes that scans would send if the link kept up: each
    /// unit's last version in each interval.
    pub fn bytes_under_scans(&self) -> Vec<u128> {
        let policies: Vec<_> =
            self.design.projects().iter().map(|project| Policy::initial(&self.design, project)).collect();
        let mut totals = vec![0; policies.len()];
        let mut last_seen = vec![SimTime::ZERO; self.workload.units.len()];
        for write in self.workload.writes.iter().rev() {
            let project = self.workload.tables[write.table as usize].project;
            let scan = match policies[project].trigger {
                Trigger::EveryChange => policies[project].scan_from(write.at),
                Trigger::Scan(_) => continue,
            };
            if std::mem::replace(&mut last_seen[write.unit as usize], scan) != scan {
                totals[project] += u128::from(self.design.projects()[project].compressed(write.bytes));
            }
        }
        totals
    }
}
