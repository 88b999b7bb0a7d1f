//! The runs that a search has made of one design, under other links and policies.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::savings::Savings;
use crate::base::{BitRate, Few, Lang, Problem, SimTime};
use crate::lab::Planner;
use crate::labs::replication::model::{Bottleneck, CopyStats, Outcome};
use crate::labs::replication::scenario::{Design, Priority, Project, Trigger};
use crate::labs::replication::{ReplicationLab, bounds, figures};
use crate::scenario::Patch;

/// A search for policies stops after simulating about this many writes, copies and units.
const WORK: usize = 6_000_000;
const MOST_INSTANCES: u64 = 100_000;

/// The settings of one project that a plan may change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ProjectPolicy {
    pub trigger: Trigger,
    pub instances: Option<u64>,
    /// The cluster names in its SyncObject stay wrong.
    pub is_in_storm: bool,
}

/// What a search needs of a run.
pub(super) struct TrialResult {
    /// Whether the goals hold. A bound on cost is left out, because a large enough link always misses it.
    pub holds: bool,
    pub is_affordable: bool,
    /// Whether the RPO goals hold for 90% of the time.
    pub mostly_holds: bool,
    /// The worst RPO, or `None` if RPO grows without limit.
    pub worst: Option<SimTime>,
    /// Whether the write with the worst RPO landed.
    pub has_landed: bool,
    /// Whether RPO is at its worst, and rising, when the run ends.
    pub is_still_rising: bool,
    pub sent: u128,
    /// What is sent, and what is left to send at the end, so that putting a copy off saves nothing.
    pub bytes: u128,
    pub projects: Vec<ProjectResult>,
}

pub(super) struct ProjectResult {
    pub bytes: u128,
    pub worst: SimTime,
    pub is_late: bool,
    /// The longest that a write spent queued and being copied.
    pub copying: SimTime,
}

/// What stays the same through one search of links or policies.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Variant {
    /// For each system.
    pub priorities: Vec<Priority>,
    pub savings: Savings,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TrialKey {
    variant: Variant,
    bandwidth: Option<BitRate>,
    settings: Vec<ProjectPolicy>,
}

pub(super) struct Trials<'a> {
    pub planner: &'a Planner<'a, ReplicationLab>,
    /// The design as the user wrote it.
    pub design: Design,
    pub variant: Variant,
    /// The last trial's design, which the next reuses instead of reading the scenario again.
    spare: Option<Design>,
    /// Whether `spare` has had its caps and other traffic removed, and the savings that it has been given.
    spare_is: (bool, Savings),
    results: BTreeMap<TrialKey, Option<Rc<TrialResult>>>,
}

impl<'a> Trials<'a> {
    pub fn new(planner: &'a Planner<'a, ReplicationLab>) -> Result<Self, Problem> {
        let (design, (variant, spare, spare_is, results)) = (planner.design(&[])?, Default::default());
        let mut trials = Self { planner, design, variant, spare, spare_is, results };
        trials.variant.priorities = trials.own_priorities();
        Ok(trials)
    }

    pub fn own_priorities(&self) -> Vec<Priority> {
        self.design.systems().map(|system| system.priority).collect()
    }

    pub fn projects(&self) -> &[Project] {
        self.design.projects()
    }

    pub fn strictest_goal(&self) -> Option<SimTime> {
        (0..self.design.systems().len()).filter_map(|system| self.design.rpo_goal(system)).min()
    }

    pub fn own_settings(&self) -> Vec<ProjectPolicy> {
        let own = |project: &Project| ProjectPolicy {
            trigger: project.trigger(),
            instances: project.instance_count,
            is_in_storm: self.design.storm(project).is_some(),
        };
        self.projects().iter().map(own).collect()
    }

    /// The names of the projects that start in a name storm, if any does.
    pub fn storms(&self) -> Option<Few<&String>> {
        let projects = self.projects().iter().filter(|project| self.design.storm(project).is_some());
        Some(Few(projects.map(|project| &project.name.0).collect())).filter(|names| !names.0.is_empty())
    }

    /// Where any advice on policies starts: the scenario's own settings, with the right cluster names.
    pub fn corrected_settings(&self) -> Vec<ProjectPolicy> {
        self.own_settings().into_iter().map(|own| ProjectPolicy { is_in_storm: false, ..own }).collect()
    }

    /// The corrected settings, with each protected project's trigger chosen from its RPO goal.
    pub fn with_triggers(&self, trigger: impl Fn(Option<SimTime>) -> Trigger) -> Vec<ProjectPolicy> {
        let setting = |(index, own): (usize, ProjectPolicy)| match self.projects()[index].is_protected() {
            true => ProjectPolicy { trigger: trigger(self.design.rpo_goal(index)), ..own },
            false => own,
        };
        self.corrected_settings().into_iter().enumerate().map(setting).collect()
    }

    /// An instance count that no longer holds a project below this rate. No count is ever lowered or taken away,
    /// since what the service does with none is not documented.
    pub fn enough_instances(&self, own: Option<u64>, rate: BitRate) -> Option<u64> {
        Some(rate.0.div_ceil(self.design.scenario.assumptions.instance_rate.0).min(MOST_INSTANCES).max(own?))
    }

    /// Whether a faster link can have a longer RPO. It can if what is copied depends on when earlier copies end.
    pub fn can_be_erratic(&self, settings: &[ProjectPolicy]) -> bool {
        let scenario = &self.design.scenario;
        let scans = |(project, setting): (&Project, &ProjectPolicy)| match setting.trigger {
            Trigger::EveryChange => project.is_protected() && setting.is_in_storm,
            Trigger::Scan(_) => project.is_protected(),
        };
        self.projects().iter().zip(settings).any(scans)
            || self.design.events().any(|(_, event)| event.switches_to_scans())
            || scenario.assumptions.merge_queued
            || scenario.standby.capacity.is_some()
            || scenario.project.iter().any(|project| project.copy_timeout.is_some())
    }

    /// The usual intervals that the run is long enough to judge.
    pub fn intervals(&self) -> impl DoubleEndedIterator<Item = SimTime> + use<> {
        let longest = SimTime::DAY.min(SimTime(self.design.scenario.duration.0 / 2));
        SimTime::usual().filter(move |interval| *interval <= longest)
    }

    /// The usual triggers, from the shortest wait to the longest.
    pub fn triggers(&self) -> impl Iterator<Item = Trigger> + use<> {
        [Trigger::EveryChange].into_iter().chain(self.intervals().map(Trigger::Scan))
    }

    pub fn affordable_runs(&self) -> usize {
        let count = |name| self.planner.now.summary.get(name).number().unwrap_or(0.0) as usize;
        let declared = self.projects().iter().flat_map(|project| &project.table).map(|table| table.partitions as usize);
        let units = declared.sum::<usize>() + self.design.log().map_or(0, |log| log.unit_count());
        let steps = self.design.rates.iter().map(|rates| rates.steps_before(self.design.scenario.duration) as usize);
        (WORK / (count("writes") + count("copies") + units + steps.sum::<usize>() + 1)).clamp(40, 5000)
    }

    /// The patches that turn the scenario's own settings into these, and its priorities into those being tried.
    pub fn changes(&self, settings: &[ProjectPolicy]) -> Vec<Patch> {
        let mut changes = Vec::new();
        for (index, (own, new)) in self.own_settings().into_iter().zip(settings).enumerate() {
            let mut change = |key, value| changes.push(Patch { path: self.design.path(index, key), value });
            if own.trigger != new.trigger {
                change("enable_event", Some(new.trigger.enable_event().to_string()));
                change(
                    "scan_meta_interval",
                    new.trigger.scan_interval().map(|interval| interval.exact().get(Lang::En)),
                );
            }
            if own.instances != new.instances {
                change("instance_count", new.instances.map(|count| count.to_string()));
            }
            if own.is_in_storm && !new.is_in_storm {
                changes.extend(self.design.correct_names(index));
            }
        }
        let moved =
            self.variant.priorities.iter().enumerate().filter(|(index, new)| **new != self.design.priority(*index));
        changes.extend(moved.map(|(index, new)| Patch::set(self.design.path(index, "priority"), new.choice().word)));
        changes
    }

    /// The result of a trial, which is run only once. With a `bandwidth`, replication has a link of that size to
    /// itself, and otherwise the link is the scenario's. A run that passes a limit has no result.
    pub async fn read(&mut self, bandwidth: Option<BitRate>, settings: &[ProjectPolicy]) -> Option<Rc<TrialResult>> {
        let key = TrialKey { variant: self.variant.clone(), bandwidth, settings: settings.to_vec() };
        if let Some(result) = self.results.get(&key) {
            return result.clone();
        }
        let result = self.run(bandwidth, settings).await.ok().map(Rc::new);
        self.results.entry(key).or_insert(result).clone()
    }

    async fn run(&mut self, bandwidth: Option<BitRate>, settings: &[ProjectPolicy]) -> Result<TrialResult, Problem> {
        let kind = (bandwidth.is_some(), self.variant.savings);
        let spare = self.spare.take().filter(|_| self.spare_is == kind);
        let mut design = spare.map_or_else(|| self.planner.design(&[]), Ok)?;
        let scenario = &mut design.scenario;
        self.variant.savings.apply(scenario);
        let priorities = scenario.project.iter_mut().map(|project| &mut project.priority);
        let priorities = priorities.chain(scenario.stream.iter_mut().map(|stream| &mut stream.priority));
        priorities.zip(&self.variant.priorities).for_each(|(priority, new)| *priority = *new);
        if let Some(bandwidth) = bandwidth {
            (scenario.link.bandwidth, scenario.link.cap, scenario.link.other_traffic) = (bandwidth, None, None);
            scenario.event.iter_mut().for_each(|event| event.cap = None);
        }
        for ((project, own), setting) in scenario.project.iter_mut().zip(self.projects()).zip(settings) {
            (project.enable_event, project.instance_count) = (setting.trigger.enable_event(), setting.instances);
            project.scan_meta_interval.value = setting.trigger.scan_interval().unwrap_or(own.scan_meta_interval.value);
            project.source_location = own.source_location.clone().filter(|_| setting.is_in_storm);
            project.dest_location = own.dest_location.clone().filter(|_| setting.is_in_storm);
        }
        let outcome = self.planner.simulate(design).await?;
        let result = TrialResult::of(&outcome);
        (self.spare, self.spare_is) = (Some(outcome.design), kind);
        Ok(result)
    }
}

impl TrialResult {
    fn of(outcome: &Outcome) -> Self {
        let (design, total) = (&outcome.design, outcome.total());
        let missed = bounds::missed(outcome, &figures::bounded(outcome));
        let over_budget = missed.iter().filter(|finding| finding.path.ends_in("monthly_cost")).count();
        let bytes = |stats: &CopyStats| stats.sent - stats.under_way + stats.backlog + stats.reverse;
        let project = |(project, stats): (usize, &CopyStats)| {
            let worst = stats.judged_rpo();
            let is_late = design.rpo_goal(project).is_some_and(|goal| worst > goal);
            ProjectResult { bytes: bytes(stats), worst, is_late, copying: stats.copying_max }
        };
        let is_mostly_within = outcome.time_over_goal().is_some_and(|over| over.0 <= design.scenario.duration.0 / 10);
        let is_full = outcome.overload.is_some_and(|overload| overload.limit == Bottleneck::FullStandby);
        let judged = outcome.judged();
        Self {
            holds: !outcome.misses_rpo()
                && !is_full
                && !outcome.record.is_unsettled
                && outcome.stuck_copy().is_none()
                && !outcome.misses_later()
                && missed.len() == over_budget,
            is_affordable: over_budget == 0,
            mostly_holds: is_mostly_within && !outcome.cannot_meet_rpo(),
            worst: outcome.overload.is_none().then(|| judged.map_or(SimTime::ZERO, |delay| delay.age())),
            has_landed: judged.is_none_or(|delay| delay.has_landed),
            is_still_rising: total.is_still_rising(),
            sent: total.sent,
            bytes: bytes(total),
            projects: (0..design.projects().len()).zip(&outcome.record.metrics.systems).map(project).collect(),
        }
    }

    pub fn meets_goal(&self) -> bool {
        self.holds && self.is_affordable
    }
}
