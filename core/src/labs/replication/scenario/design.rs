//! A scenario that has passed every check, so that the model can trust it.

use std::sync::Arc;

use super::clusters::{UncheckedName, take_names};
use super::needs::StartOrder;
use super::{Event, EventAction, LogStream, Priority, Project, Scenario, StormRepair, System, check};
use crate::base::{BitRate, Path, Problem, SimTime, limits, sort_by_rank};
use crate::labs::replication::datasets::ImportedData;
use crate::labs::replication::figures;
use crate::labs::replication::log::WriteLog;
use crate::labs::replication::rates::StreamRates;
use crate::report::{Bound, find_figure};
use crate::scenario::{Node, Patch, Root, Section};

#[derive(Clone)]
pub(crate) struct Design {
    pub scenario: Scenario,
    pub bounds: Vec<Bound>,
    pub imported: Option<Arc<ImportedData>>,
    /// For each stream.
    pub rates: Vec<StreamRates>,
    pub start_order: StartOrder,
    pub unchecked_names: Vec<UncheckedName>,
    /// The indices of the events, by time and then file order.
    schedule: Vec<usize>,
}

/// A cluster name in a project's `SyncObject` that differs from the real one.
pub(crate) struct WrongName<'a> {
    pub key: &'static str,
    pub given: &'a str,
    pub cluster: &'a str,
}

impl Design {
    pub fn read(root: &Root) -> Result<Self, Problem> {
        let projects = root.get("project").and_then(Node::items).map_or(0, <[_]>::len);
        limits::PROJECTS.check(projects as f64).map_err(|problem| problem.within("project"))?;
        let mut scenario = Scenario::from_node(root)?;
        let unchecked_names = take_names(&mut scenario, root);
        let imported = scenario.imported.as_ref().map(|imported| root.datasets(&imported.rows));
        let imported = imported.transpose().map_err(|problem| problem.at(Path::of("imported.rows")))?;
        check::check(&scenario, imported.as_deref())?;
        let rates = check::stream_rates(&scenario, imported.as_deref())?;
        let goal = &scenario.goal;
        let mut bounds = Bound::check([&goal.at_most, &goal.at_least, &goal.equals], &figures::FIGURES)?;
        if let Some(rto) = goal.rto {
            bounds.push(Bound::at_most(
                Path::of("goal.rto"),
                find_figure("failure_rto_s", &figures::FIGURES)?,
                rto.into(),
            ));
        }
        let mut schedule: Vec<_> = (0..scenario.event.len()).collect();
        sort_by_rank(&mut schedule, |index| scenario.event[*index].at.0.0);
        let start_order = StartOrder::default();
        let design = Self { scenario, bounds, imported, rates, start_order, unchecked_names, schedule };
        Ok(Self { start_order: StartOrder::of(&design)?, ..design })
    }

    pub fn projects(&self) -> &[Project] {
        &self.scenario.project
    }

    pub fn streams(&self) -> &[LogStream] {
        &self.scenario.stream
    }

    /// The projects, and then the streams.
    pub fn systems(&self) -> impl ExactSizeIterator<Item = System<'_>> + Clone {
        (0..self.projects().len() + self.streams().len()).map(|index| self.system(index))
    }

    pub fn system(&self, index: usize) -> System<'_> {
        self.projects()
            .get(index)
            .map_or_else(|| self.streams()[index - self.projects().len()].system(), Project::system)
    }

    pub fn priority(&self, system: usize) -> Priority {
        self.system(system).priority
    }

    /// The number of a system among the streams, if it is one.
    pub fn stream_of(&self, system: usize) -> Option<usize> {
        system.checked_sub(self.projects().len())
    }

    /// The number of a stream among the systems.
    pub fn system_of_stream(&self, stream: usize) -> usize {
        self.projects().len() + stream
    }

    /// The streams whose log is written faster than the standby applies it, in the long run.
    pub fn slow_to_apply(&self) -> impl Iterator<Item = usize> {
        let is_slow = |stream: &usize| {
            let rate = self.streams()[*stream].apply_rate;
            rate.is_some_and(|rate| self.rates[*stream].mean() * 8.0 > rate.0 as f64 * (1.0 + 1e-9))
        };
        (0..self.streams().len()).filter(is_slow)
    }

    /// Whether MaxCompute's own needs apply. They do until the scenario holds only systems of other kinds.
    pub fn has_maxcompute(&self) -> bool {
        self.systems().len() == 0 || self.projects().iter().any(Project::is_maxcompute)
    }

    pub fn log(&self) -> Option<&WriteLog> {
        self.imported.as_ref().map(|imported| &imported.writes)
    }

    /// The events that happen within the run, in order, each with its index in the file.
    pub fn events(&self) -> impl Iterator<Item = (usize, &Event)> {
        (0..).map_while(|turn| self.event(turn).filter(|(_, event)| event.at.0 < self.scenario.duration))
    }

    /// The event at this position in time order, with its index in the file. It may come after the end of the run.
    pub fn event(&self, turn: usize) -> Option<(usize, &Event)> {
        self.schedule.get(turn).map(|index| (*index, &self.scenario.event[*index]))
    }

    pub fn rpo_goal(&self, system: usize) -> Option<SimTime> {
        self.system(system).own_rpo.or(self.scenario.goal.rpo)?.0
    }

    /// With no system at all, a stated RPO is still a goal, which nothing can prove.
    pub fn has_rpo_goal(&self) -> bool {
        match self.systems().len() {
            0 => self.scenario.goal.rpo.is_some_and(|goal| goal.0.is_some()),
            count => (0..count).any(|system| self.rpo_goal(system).is_some()),
        }
    }

    /// The goal's lowest upper bound on a figure.
    pub fn upper_limit(&self, figure: &str) -> Option<f64> {
        self.bounds.iter().filter_map(|bound| bound.upper_limit(figure)).reduce(f64::min)
    }

    /// The bound's limit, if it is one on the worst RPO of the whole run.
    pub fn limit_on_worst_rpo(&self, bound: &Bound) -> Option<f64> {
        bound
            .upper_limit("rpo_max_s")
            .or(bound.upper_limit("failure_rpo_s").filter(|_| self.scenario.failure.is_empty()))
    }

    pub fn has_goal(&self) -> bool {
        self.has_rpo_goal() || !self.bounds.is_empty()
    }

    /// How long one of the system's writes is followed past the end, from when it was made: to its goal, or to a
    /// bound on the worst RPO, and then for a tenth of the run, which tells a near miss from a far one.
    pub fn follows_for(&self, system: usize) -> Option<SimTime> {
        let bound = self.bounds.iter().filter_map(|bound| self.limit_on_worst_rpo(bound)).map(SimTime::from_seconds);
        let longest = self.rpo_goal(system).max(bound.max()).filter(|_| self.system(system).is_protected)?;
        Some(longest + SimTime(self.scenario.duration.0 / 10 + 1))
    }

    /// No write is followed past this.
    pub fn horizon(&self) -> SimTime {
        let longest = (0..self.systems().len()).filter_map(|system| self.follows_for(system)).max();
        self.scenario.duration + longest.unwrap_or_default()
    }

    pub fn copies_at_once(&self, project: &Project) -> u64 {
        project.copies_at_once.unwrap_or(self.scenario.assumptions.copies_at_once)
    }

    /// What each of the project's copies spends before it sends anything: its round trips and its fixed time.
    pub fn copy_start_up(&self, project: &Project) -> SimTime {
        self.scenario.link.latency.times(self.scenario.assumptions.round_trips) + project.copy_overhead
    }

    /// The total start-up time of so many of the project's copies.
    pub fn starting_time(&self, project: &Project, copies: u64) -> SimTime {
        match self.copy_start_up(project) {
            SimTime::ZERO => SimTime::ZERO,
            each => each.times(copies.div_ceil(self.copies_at_once(project))),
        }
    }

    /// The path of a system's field, by the system's name.
    pub fn path(&self, system: usize, key: &str) -> Path {
        let list = if system < self.projects().len() { "project" } else { "stream" };
        Path::of(list).join(self.system(system).name.as_str()).join(key)
    }

    pub fn set_interval(&self, project: usize, interval: SimTime) -> Patch {
        Patch::set_time(self.path(project, "scan_meta_interval"), interval)
    }

    pub fn correct_names(&self, project: usize) -> impl Iterator<Item = Patch> {
        let names = self.wrong_names(&self.projects()[project]);
        names.map(move |wrong| Patch::set_text(self.path(project, wrong.key), wrong.cluster))
    }

    pub fn ceiling(&self, instance_count: Option<u64>) -> Option<BitRate> {
        instance_count
            .map(|count| BitRate(self.scenario.assumptions.instance_rate.0.saturating_mul(count)).min(BitRate::MAX))
    }

    pub fn wrong_names<'a>(&'a self, project: &'a Project) -> impl Iterator<Item = WrongName<'a>> {
        let check = |key, given: &'a Option<String>, cluster: &'a str| {
            given.as_deref().filter(|given| *given != cluster).map(|given| WrongName { key, given, cluster })
        };
        let source = check("source_location", &project.source_location, &self.scenario.clusters.primary.0);
        source.into_iter().chain(check("dest_location", &project.dest_location, &self.scenario.clusters.standby.0))
    }

    /// If the project starts in a name storm, how far the repair gets.
    pub fn storm(&self, project: &Project) -> Option<StormRepair> {
        self.wrong_names(project).next().filter(|_| project.is_protected())?;
        Some(self.events().fold(StormRepair::NotBegun, |repair, (index, event)| match (repair, event.action) {
            (StormRepair::NotBegun, EventAction::FixNames) if event.applies_to(&project.name.0) => {
                StormRepair::NamesFixed(index)
            }
            (StormRepair::NamesFixed(_), EventAction::RestartService) => StormRepair::Restarted(index),
            _ => repair,
        }))
    }
}
