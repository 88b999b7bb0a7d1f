//! Scans, name storms, and the events that change a project's policy.

use std::cmp::Reverse;

use super::{Engine, TO_PRIMARY, TO_STANDBY};
use crate::base::{BitRate, Problem, SimTime, limits, sort_by_rank};
use crate::labs::replication::scenario::{CopyModel, EventAction, Priority, ScanOrder, StormRepair, Trigger};

impl Engine {
    /// Where a project's cluster names are wrong, its first scan finds everything missing.
    pub(super) fn begin_storms(&mut self) -> Result<(), Problem> {
        let storms: Vec<_> =
            (0..).zip(&self.projects).filter_map(|(project, state)| Some((project, state.policy.storm?))).collect();
        let mut sizes = self.workload.initial_sizes();
        if !storms.is_empty() {
            self.workload.writes.iter().for_each(|write| sizes[write.unit as usize] = write.bytes);
        }
        let mut copies = 0.0;
        for (project, repair) in storms {
            // The scans bound a storm's copies, and so does the link.
            let (scenario, units) = (&self.design.scenario, self.workload.projects[project].units.clone());
            let end =
                if let StormRepair::Restarted(event) = repair { scenario.event[event].at.0 } else { scenario.duration };
            let length = end.seconds();
            let bits = sizes[units.clone()].iter().map(|bytes| *bytes as f64 * 8.0).sum::<f64>();
            let scans = length / self.projects[project].policy.interval().seconds();
            copies +=
                2.0 * units.len() as f64 * scans.min(length * self.conditions.mean_capacity(None) / bits.max(1.0));
            let path = self.design.path(project, "scan_meta_interval");
            limits::EVENTS.check(copies).map_err(|problem| problem.at(path))?;
            units.for_each(|unit| self.mark_for_scan(unit as u32));
        }
        Ok(())
    }

    pub(super) fn mark_for_scan(&mut self, unit: u32) {
        if !std::mem::replace(&mut self.units[unit as usize].is_to_scan, true) {
            let project = self.units[unit as usize].project as usize;
            self.projects[project].to_scan.push(unit);
            self.schedule_scan(project);
        }
    }

    fn schedule_scan(&mut self, project: usize) {
        let state = &mut self.projects[project];
        if state.next_scan.is_none() && state.policy.scans() && !state.to_scan.is_empty() {
            let at = state.policy.scan_from(self.now.max(state.scans_from));
            state.next_scan = Some(at);
            self.scans.push(Reverse((at, project)));
        }
    }

    pub(super) fn scheduled_scan(&mut self) {
        let Some(Reverse((at, project))) = self.scans.pop() else { return };
        let state = &mut self.projects[project];
        if state.next_scan.take_if(|next| *next == at).is_some() {
            state.scans_from = at + SimTime(1);
            self.scan(project);
        }
    }

    fn scan(&mut self, project: usize) {
        let is_storm = self.projects[project].policy.storm.is_some();
        let mut units = std::mem::take(&mut self.projects[project].to_scan);
        let order = self.design.scenario.assumptions.scan_order;
        let size = |unit: u32| self.units[unit as usize].latest_bytes;
        sort_by_rank(&mut units, |unit| (*unit).into());
        match order {
            ScanOrder::File => {}
            ScanOrder::SmallestFirst => sort_by_rank(&mut units, |unit| size(*unit)),
            ScanOrder::LargestFirst => sort_by_rank(&mut units, |unit| u64::MAX - size(*unit)),
        }
        for unit in units.drain(..) {
            let state = &mut self.units[unit as usize];
            state.is_to_scan = false;
            if is_storm || state.latest > state.queued {
                self.queue_for_standby(unit, CopyModel::LatestVersion);
            }
            if is_storm {
                self.queue_for_primary(unit);
            }
        }
        self.projects[project].to_scan = units;
        self.start_copies(project, TO_STANDBY);
        self.start_copies(project, TO_PRIMARY);
    }

    /// Applies the next scenario event to the projects. `conditions` already holds its effect on the link.
    pub(super) fn event(&mut self) {
        for project in 0..self.projects.len() {
            let Some((index, event)) = self.design.event(self.events_done) else { break };
            if !event.applies_to(&self.design.projects()[project].name.0) {
                continue;
            }
            let state = &mut self.projects[project];
            let before = state.policy.trigger;
            state.policy.apply(index, event);
            state.next_scan = None;
            // A last scan picks up the changes that were waiting for one.
            let stops_scanning = match (before, state.policy.trigger) {
                (Trigger::Scan(_), Trigger::EveryChange) => true,
                (Trigger::EveryChange, _) | (_, Trigger::Scan(_)) => false,
            };
            if event.action == EventAction::SyncNow || stops_scanning {
                self.scan(project);
            }
            self.set_class(project);
            self.schedule_scan(project);
        }
        self.events_done += 1;
    }

    /// Gives the project its priority on the link, and holds it to the rate of its instances.
    pub(super) fn set_class(&mut self, project: usize) {
        let ceiling = self.design.ceiling(self.projects[project].policy.instance_count);
        let priority = self.design.projects()[project].priority;
        if ceiling.is_some() || priority != Priority::Normal {
            let ceiling = ceiling.unwrap_or(BitRate::MAX);
            self.channels.iter_mut().for_each(|channel| channel.set_class(project, priority, ceiling));
        }
    }
}
