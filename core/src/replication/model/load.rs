//! Whether replication keeps up in the long run, under the settings that the run ends with.

use super::conditions::{Bottleneck, Conditions};
use super::estate::Estate;
use super::policy::Policy;
use crate::replication::scenario::Design;
use crate::units::{BitRate, SimTime};

/// Lasting writes need more than can be carried.
#[derive(Clone, Copy)]
pub(crate) struct Overload {
    pub needed: BitRate,
    pub available: BitRate,
    pub limit: Bottleneck,
    /// The project that its own instance count holds back, if that is the cause.
    pub project: Option<usize>,
}

impl Overload {
    pub fn find(design: &Design, estate: &Estate, day: &Conditions) -> Option<Self> {
        let policies: Vec<_> = design.scenario.project.iter().map(|project| Policy::last(design, project)).collect();
        let needs = policies.iter().zip(&estate.projects).map(|(policy, holding)| {
            let copies_each_version = policy.on_every_change && !design.scenario.assumptions.merge_queued;
            8.0 * if copies_each_version { holding.demand.every_version } else { holding.demand.new_data }
        });
        let test = |needed: f64, ceiling, limit, project| {
            let available = day.mean_capacity(ceiling);
            // A link that is exactly full keeps up, whatever the rounding.
            (needed > available * (1.0 + 1e-9)).then(|| Self {
                needed: BitRate(needed.round() as u64),
                available: BitRate(available.round() as u64),
                limit,
                project,
            })
        };
        test(needs.clone().sum(), None, day.main_limit(SimTime::ZERO, SimTime::DAY), None).or_else(|| {
            let mut projects = needs.zip(&policies).enumerate();
            projects.find_map(|(index, (needed, policy))| {
                test(needed, design.ceiling(policy.instance_count), Bottleneck::Instances, Some(index))
            })
        })
    }
}
