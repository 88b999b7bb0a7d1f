//! What a run has to say. Each code appears at most once, and speaks for every project that it concerns.

mod copying;
mod names;
mod protection;
mod resources;

use super::model::Outcome;
use super::scenario::{Design, Project};
use crate::finding::Finding;
use crate::lang::{Few, Stress};

pub(super) fn findings(outcome: &Outcome) -> Vec<Finding> {
    let checks: [fn(&Outcome) -> Option<Finding>; 13] = [
        protection::falls_behind,
        protection::rpo_missed,
        protection::unprotected,
        protection::unused_rows,
        names::mismatch,
        names::restart_needed,
        copying::amplification,
        copying::unpartitioned,
        copying::interval_ignored,
        resources::starved,
        resources::standby_full,
        resources::metadata_latency,
        resources::data_latency,
    ];
    checks.into_iter().filter_map(|check| check(outcome)).collect()
}

/// The indices of the projects that pass the test, if any does.
fn projects_where(design: &Design, test: impl Fn(usize, &Project) -> bool) -> Option<Vec<usize>> {
    let projects = &design.scenario.project;
    Some((0..projects.len()).filter(|index| test(*index, &projects[*index])).collect::<Vec<_>>())
        .filter(|found| !found.is_empty())
}

fn names_of<'a>(design: &'a Design, projects: &[usize]) -> Stress<Few<&'a String>> {
    Stress(Few(projects.iter().map(|index| &design.scenario.project[*index].name.0).collect()))
}
