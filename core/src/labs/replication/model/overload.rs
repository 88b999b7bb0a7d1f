//! Whether replication keeps up in the long run, under the settings that the run ends with.

use std::sync::OnceLock;

use super::conditions::{Bottleneck, Conditions};
use super::leftover::rates_beside_streams;
use super::outcome::{RunRecord, TimedCopy};
use super::policy::Policy;
use super::sharing::{Room, fair_limits};
use super::traffic::Traffic;
use super::workload::{CopyRate, Workload};
use crate::base::{BitRate, SimTime};
use crate::labs::replication::scenario::{CopyModel, Design, Priority};

/// The highest utilisation that keeps up. The margin absorbs rounding at exactly 100%.
const FULL: f64 = 1.0 + 1e-9;

/// Lasting writes need more than can be copied.
#[derive(Clone, Copy)]
pub(crate) struct Overload {
    pub shortage: Shortage,
    pub limit: Bottleneck,
    /// The system that falls behind, if the shortage is its own.
    pub system: Option<usize>,
    /// Systems of a higher priority than this are not held up.
    pub priority: Priority,
}

#[derive(Clone, Copy)]
pub(crate) enum Shortage {
    Bandwidth {
        needed: BitRate,
        available: BitRate,
    },
    Copies {
        per_second: f64,
    },
    Room,
    /// The copy cannot end within its timeout, even with the link to itself.
    Time(TimedCopy),
}

struct CapacityCheck<'a> {
    design: &'a Design,
    day: &'a Conditions,
    /// For each project.
    policies: Vec<Policy>,
    loads: Vec<CopyRate>,
    beside_streams: OnceLock<[Vec<f64>; 3]>,
}

impl Overload {
    pub fn find(
        design: &Design,
        workload: &Workload,
        day: &Conditions,
        record: &RunRecord,
        is_filling: bool,
        traffic: &OnceLock<Vec<Traffic>>,
    ) -> Option<Self> {
        let policies = Policy::at_end(design);
        let loads =
            policies.iter().zip(&workload.projects).zip(design.projects()).map(|((policy, own), project)| match policy
                .trigger
                .copy_model(project, &design.scenario.assumptions)
            {
                CopyModel::WrittenVersion => own.demand.every_version,
                CopyModel::LatestVersion => own.demand.new_data,
            });
        let loads = CapacityCheck { design, day, loads: loads.collect(), policies, beside_streams: OnceLock::new() };
        let projects = 0..loads.loads.len();
        let was_full = record.full_at.is_some_and(|at| at < design.scenario.duration);
        let room = (record.is_full_for_good || (was_full && is_filling)).then_some(Self {
            shortage: Shortage::Room,
            limit: Bottleneck::FullStandby,
            system: None,
            priority: Priority::High,
        });
        let mut found: Vec<_> = room.into_iter().collect();
        found.extend(record.timed_copies.iter().filter_map(|copy| loads.short_of_time(*copy)));
        found.extend(Priority::ALL.iter().find_map(|priority| loads.short_of_link(*priority)));
        found.extend(projects.clone().filter_map(|project| loads.short_of_instances(project)));
        found.extend(projects.filter_map(|project| loads.short_of_copies(project, record)));
        found.extend(loads.short_of_share(workload, traffic));
        found.into_iter().min_by_key(|overload| overload.priority)
    }
}

impl CapacityCheck<'_> {
    /// The bits per second that a project needs, or that all projects need together.
    fn needed(&self, project: Option<usize>) -> f64 {
        8.0 * project.map_or_else(|| self.loads.iter().map(|load| load.bytes).sum(), |at| self.loads[at].bytes)
    }

    fn ceiling(&self, system: usize) -> Option<BitRate> {
        self.design.ceiling(self.policies.get(system)?.instance_count)
    }

    /// The mean bits per second for all copies together, or for one project's if no others run.
    fn available(&self, project: Option<usize>) -> f64 {
        let ceiling = project.and_then(|project| self.ceiling(project));
        let Some(project) = project.filter(|_| !self.design.streams().is_empty()) else {
            return self.day.mean_capacity(ceiling);
        };
        let rates = self.beside_streams.get_or_init(|| rates_beside_streams(self.design, self.day));
        let (rates, most) = (&rates[self.design.priority(project) as usize], ceiling.unwrap_or(BitRate::MAX).0 as f64);
        rates.iter().map(|rate| rate.min(most)).sum::<f64>() / rates.len() as f64
    }

    fn of_system(&self, system: usize, shortage: Shortage, limit: Bottleneck) -> Overload {
        Overload { shortage, limit, system: Some(system), priority: self.design.priority(system) }
    }

    /// Whether the systems of this priority and above need more than the link, or the primary, can carry.
    fn short_of_link(&self, priority: Priority) -> Option<Overload> {
        let design = self.design;
        let copies = self.loads.iter().zip(design.projects()).filter(|(_, project)| project.priority <= priority);
        let copies = 8.0 * copies.map(|(load, _)| load.bytes).sum::<f64>();
        let streams = design.streams().iter().zip(&design.rates).filter(|(stream, _)| stream.priority <= priority);
        let streams = 8.0 * streams.map(|(stream, rates)| rates.mean() / stream.compression).sum::<f64>();
        let overload = |limit| move |shortage| Overload { shortage, limit, system: None, priority };
        let on_link = lack(copies + streams, self.day.mean_link_capacity()).filter(|_| streams > 0.0);
        on_link.map(overload(self.day.link_limit(SimTime::ZERO, SimTime::DAY))).or_else(|| {
            lack(copies, self.available(None)).map(overload(self.day.main_limit(SimTime::ZERO, SimTime::DAY)))
        })
    }

    fn short_of_instances(&self, project: usize) -> Option<Overload> {
        self.ceiling(project)?;
        let shortage = lack(self.needed(Some(project)), self.available(Some(project)))?;
        Some(self.of_system(project, shortage, Bottleneck::Instances))
    }

    /// Merging lets a project make do with less, but it still takes its usual traffic if it can. That may leave too
    /// little for a stream, or for a project of lower priority.
    fn short_of_share(&self, workload: &Workload, traffic: &OnceLock<Vec<Traffic>>) -> Vec<Overload> {
        let design = self.design;
        let highest = design.systems().map(|system| system.priority).min();
        let is_exposed = |system: &usize| *system >= self.loads.len() || Some(design.priority(*system)) > highest;
        let exposed: Vec<_> = (0..design.systems().len()).filter(is_exposed).collect();
        if exposed.is_empty() {
            return Vec::new();
        }
        let traffic = traffic.get_or_init(|| Traffic::of_systems(design, workload));
        let demand = |(system, traffic): (usize, &Traffic)| {
            (8.0 * traffic.usual).min(self.ceiling(system).unwrap_or(BitRate::MAX).0 as f64)
        };
        let (demands, mut limits): (Vec<_>, _) = (traffic.iter().enumerate().map(demand).collect(), Vec::new());
        let room = Room { link: self.day.mean_link_capacity(), copies: self.available(None) };
        fair_limits(design, room, &demands, &mut limits);
        let short = |system: usize| {
            let Traffic { needed, usual } = traffic[system];
            // With no share at all, even copies that merge never land.
            let shortage = lack(8.0 * if limits[system] < 1.0 { usual } else { needed }, limits[system])?;
            Some(self.of_system(system, shortage, self.day.link_limit(SimTime::ZERO, SimTime::DAY)))
        };
        exposed.into_iter().filter_map(short).collect()
    }

    fn short_of_time(&self, copy: TimedCopy) -> Option<Overload> {
        let project = &self.design.projects()[copy.project];
        let rate = self.day.peak_capacity().min(self.ceiling(copy.project).unwrap_or(BitRate::MAX));
        let needed = self.design.copy_start_up(project).seconds() + 8.0 * copy.bytes as f64 / rate.0 as f64;
        (needed > project.copy_timeout?.seconds() * FULL)
            .then(|| self.of_system(copy.project, Shortage::Time(copy), Bottleneck::Timeout))
    }

    /// A copy occupies one of its project's `copies_at_once` slots while it starts and while it is sent. At best it has
    /// the link to itself. At worst the project's copies all start together and then wait for all other copies. If only
    /// the worst case is overloaded, the project keeps up if its queue emptied in the run's second half or is draining.
    fn short_of_copies(&self, project: usize, record: &RunRecord) -> Option<Overload> {
        let (design, needed) = (self.design, self.loads[project].copies);
        let starting = Some(needed * design.copy_start_up(&design.projects()[project]).seconds())
            .filter(|starting| *starting > 0.0)?;
        let places = design.copies_at_once(&design.projects()[project]) as f64;
        let busy =
            |project| if self.needed(project) > 0.0 { self.needed(project) / self.available(project) } else { 0.0 };
        let own = busy(Some(project));
        let never_emptied =
            record.queued_since[project].is_some_and(|since| since.times(2) <= design.scenario.duration);
        let stats = &record.metrics.systems[project];
        let is_draining = f64::from(stats.backlog_copies) < 0.9 * f64::from(stats.backlog_copies_max);
        let is_short = starting + own > places * FULL
            || (never_emptied && !is_draining && starting / places + own.max(busy(None)) > FULL);
        let shortage = Shortage::Copies { per_second: needed };
        is_short.then(|| self.of_system(project, shortage, Bottleneck::StartUp))
    }
}

/// Both rates are in bits per second.
fn lack(needed: f64, available: f64) -> Option<Shortage> {
    let rate = |bits: f64| BitRate(bits.round() as u64);
    (needed > available * FULL).then(|| Shortage::Bandwidth { needed: rate(needed), available: rate(available) })
}
