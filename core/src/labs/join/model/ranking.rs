//! The order in which plans and remedies are recommended.

use super::Outcome;
use super::measure::ExecutedPlan;
use super::remedies::Remedy;
use crate::base::sort_by_key;
use crate::scenario::Patch;

/// A change must save this share of the join's time to be worth making, and a rewrite more.
const WORTH_A_CHANGE: f64 = 0.05;
const WORTH_A_REWRITE: f64 = 0.1;
/// A rebuild must save this share of the whole query's.
const WORTH_A_REBUILD: f64 = 0.3;

/// One of the scenario's plans, or the plan that runs after a remedy.
#[derive(Clone, Copy)]
pub(crate) struct Alternative<'a> {
    /// The scenario's own run.
    now: &'a Outcome,
    pub run: &'a Outcome,
    pub executed: &'a ExecutedPlan,
    pub remedy: Option<&'a Remedy>,
}

impl Alternative<'_> {
    pub fn changes(&self) -> Vec<Patch> {
        let changes = self.remedy.map_or(&self.executed.changes, |remedy| &remedy.changes).iter().cloned();
        changes.chain(self.now.lacks_anchor().then(|| self.now.anchor())).collect()
    }

    pub fn is_chosen(&self) -> bool {
        self.remedy.is_none() && std::ptr::eq(self.executed, self.run.chosen())
    }

    pub fn is_usable(&self) -> bool {
        self.executed.is_correct() && self.executed.fits_memory()
    }

    fn is_gamble(&self) -> bool {
        !self.is_chosen() && self.executed.rests_on_unknown_keys(self.run.design())
    }

    /// The query's time plus an allowance for the trouble of the change, or else the cost.
    fn burden(&self) -> f64 {
        let Some(times) = self.executed.times else { return self.executed.cost };
        let plan = &self.executed.plan;
        let allowance = match self.remedy {
            _ if self.is_chosen() => 0.0,
            Some(remedy) if remedy.kind.rebuilds_a_table() => WORTH_A_REBUILD * times.query.likely,
            _ if plan.salts.is_some() || plan.separates_nulls => WORTH_A_REWRITE * times.join.likely,
            _ => WORTH_A_CHANGE * times.join.likely,
        };
        times.query.likely + allowance
    }
}

impl Outcome {
    /// Whether a typed time is taken to be that of whichever plan runs.
    pub(crate) fn lacks_anchor(&self) -> bool {
        self.design().scenario.observed.took.is_some() && self.design().scenario.observed.work.is_none()
    }

    /// The change that ties a typed time to the present plan.
    pub(crate) fn anchor(&self) -> Patch {
        Patch::maybe("observed.work", Some(self.chosen().work(self.design())))
    }

    /// From best to worst: by correctness, then by whether they fit in memory, then by time or cost. A change
    /// whose load cannot be known comes after the others.
    pub(crate) fn ranked(&self) -> Vec<Alternative<'_>> {
        let plans = self.plans.iter().map(|executed| Alternative { now: self, run: self, executed, remedy: None });
        let remedies = self.remedies.iter().map(|remedy| Alternative {
            now: self,
            run: &remedy.run,
            executed: remedy.run.chosen(),
            remedy: Some(remedy),
        });
        let mut all: Vec<_> = plans.chain(remedies).collect();
        sort_by_key(&mut all, |it| {
            (!it.executed.is_correct(), !it.executed.fits_memory(), it.is_gamble(), it.burden().to_bits())
        });
        all
    }
}
