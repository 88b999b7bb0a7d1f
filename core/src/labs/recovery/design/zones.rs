//! Where instances are placed, and what a call between two places costs.

use super::{Component, Design};
use crate::base::{Message, Path, Problem, SimTime, excerpt, limits};
use crate::labs::recovery::scenario::{FaultKind, Role, Scenario};

/// Resolves a component's `zones`.
pub(super) fn find(scenario: &Scenario, names: Option<&Vec<String>>) -> Result<Vec<usize>, Problem> {
    let known = || scenario.zone.iter().map(|zone| zone.name.0.as_str());
    let find = |name: &String| {
        known().position(|zone| zone == name).ok_or_else(|| {
            problem!("There is no zone “{name}”.", "没有“{name}”这个可用区。", name = excerpt(name))
                .hint(say!("Add it to the zones first.", "请先添加该可用区。"))
                .suggest(name, known())
                .within("zones")
        })
    };
    names.into_iter().flatten().map(find).collect()
}

pub(super) fn check(scenario: &Scenario, components: &[Component]) -> Result<(), Problem> {
    limits::ZONES.check(scenario.zone.len() as f64).map_err(|problem| problem.within("zone"))?;
    for (index, zone) in scenario.zone.iter().enumerate() {
        if components.iter().any(|component| component.name == zone.name.0) {
            return Err(super::names::used_twice(&zone.name.0).at(Path::of("zone").join(index).join("name")));
        }
    }
    match components.iter().find(|component| component.role == Role::Database && component.zones.len() > 2) {
        Some(database) => Err(problem!(
            "A database has one primary and one replica, so it takes at most two zones.",
            "数据库只有一主一备，最多填写两个可用区。"
        )
        .at(database.path.join("zones"))),
        None => Ok(()),
    }
}

impl Component {
    /// A cache or a queue in several zones has a copy in each.
    pub fn is_replicated(&self) -> bool {
        matches!(self.role, Role::Cache | Role::Queue) && self.zones.iter().any(|zone| *zone != self.zones[0])
    }

    pub fn zone_of(&self, instance: usize) -> Option<usize> {
        Some(self.zones[instance.checked_rem(self.zones.len())?]).filter(|_| !self.is_replicated())
    }
}

impl Design {
    /// A database whose primary and replica both lose their hosts with one zone, and a sentence that says so.
    pub(in crate::labs::recovery) fn wholly_lost(&self) -> Option<(&Component, Message)> {
        let losses =
            self.faults.iter().filter(|fault| fault.kind == FaultKind::HostLoss && fault.from < self.duration());
        let mut hit =
            losses.flat_map(|fault| fault.components.iter().map(move |index| (fault, &self.components[*index])));
        let (fault, database) =
            hit.find(|(fault, it)| it.role == Role::Database && fault.covers(it, 0) && fault.covers(it, 1))?;
        let sentence = say!(
            "{name} has no copy outside {zone}, so it loses everything written since its last backup. The figures do not count that loss.",
            "{name} 在 {zone} 之外没有副本，最近一次备份之后的数据会全部丢失；这部分损失未计入指标。",
            name = database.name,
            zone = fault.target
        );
        Some((database, sentence))
    }

    pub(in crate::labs::recovery) fn place(&self, component: &Component, instance: usize) -> Place {
        Place(component.zone_of(instance).map(|zone| (zone as u32, self.scenario.zone[zone].latency)))
    }
}

/// An instance's zone, if it has one, with that zone's latency to the others.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place(Option<(u32, SimTime)>);

impl Place {
    /// The time that a call between the two adds.
    pub fn crossing(self, other: Self) -> SimTime {
        match (self.0, other.0) {
            (Some((from, latency)), Some((to, other))) if from != to => latency.max(other),
            _ => SimTime::ZERO,
        }
    }
}
