//! How a plan stands to the imported run: whether it is the one that ran, and how well it gives back the rows.

use super::{ExecutedPlan, Outcome, Route};
use crate::labs::join::observed::Movement;
use crate::labs::join::{Design, Side};

pub(crate) struct Fit {
    /// The input rows of the largest task or node.
    pub observed: u128,
    pub simulated: u128,
    /// The largest difference in that task or in any partition, as a share of the observed largest.
    pub error: f64,
}

impl ExecutedPlan {
    /// Whether this is the plan of the imported run, on the same cluster and with the same settings.
    pub fn is_as_observed(&self, design: &Design) -> bool {
        let Some(join) = design.observed.as_ref().map(|observed| observed.join()) else { return false };
        let (plan, adaptive) = (&self.plan, &design.scenario.adaptive);
        let moves_alike = |side: Side| match join.inputs[side].movement {
            Movement::Broadcast | Movement::Replicated => plan.routes[side].is_everywhere(),
            Movement::Local => plan.routes[side] == Route::Stay,
            Movement::CopiesPartners => !plan.routes[side].is_everywhere(),
            _ => plan.routes[side] == Route::Hashed,
        };
        let adapts_alike = join.settings.as_ref().filter(|_| join.copied_side().is_none()).is_none_or(|then| {
            let sizes = [then.skew_threshold_bytes, then.advisory_bytes].map(u128::from);
            (then.splits, then.coalesces, then.forces_split) == (plan.is_adaptive, adaptive.coalesce, adaptive.force)
                && (sizes, then.skew_factor) == ([adaptive.threshold.0, adaptive.advisory_size.0], adaptive.factor)
        });
        Side::each().all(|side| moves_alike(side) && design.table(side).filter.0 == 1.0)
            && adapts_alike
            && [0, design.nodes].contains(&join.nodes)
            && design.threads == join.threads.max(1)
            && design.is_spark() == join.settings.is_some()
            && (plan.salts, plan.separates_nulls, plan.hot.is_empty()) == (None, false, !join.used_rlbt())
    }

    /// Whether the plan's load depends on something that the run does not show: the keys, or where rows are stored.
    pub fn rests_on_unknown_keys(&self, design: &Design) -> bool {
        design.observed.as_ref().is_some_and(|observed| {
            let (join, is_copied) = (observed.join(), self.plan.routes.iter().any(|route| route.is_everywhere()));
            let has_rows_per_node = !join.partitions.is_empty() || !join.tasks.is_empty();
            let is_observed = has_rows_per_node && self.is_as_observed(design);
            !observed.keys.is_measured && !is_observed && (!is_copied || !has_rows_per_node)
        })
    }
}

impl Outcome {
    /// `None` if another plan runs now, or if the run has no rows per partition.
    pub(crate) fn fit(&self) -> Option<Fit> {
        let (design, executed) = (self.design(), self.chosen());
        let observation = design.observed.as_ref().filter(|_| executed.is_as_observed(design))?;
        let join = Some(observation.join()).filter(|join| !join.partitions.is_empty())?;
        let [left, right] = Side::BOTH.map(|side| executed.run.traffic.rows(side));
        let simulated = || left.iter().zip(&right).map(|(left, right)| left + right);
        let observed = || join.partitions.iter().map(|partition| u128::from(partition.input_rows()));
        let fullest = observed().max()?.max(1);
        let difference = simulated().zip(observed()).map(|(ours, theirs)| ours.abs_diff(theirs)).max()?;
        let largest_task = join.tasks.iter().map(|task| u128::from(task.input_rows())).max();
        let (observed, simulated) =
            match largest_task.filter(|_| design.is_spark() && observation.stage().unfinished_tasks == 0) {
                Some(rows) => (rows.max(1), executed.busiest_thread),
                None => (fullest, simulated().max()?),
            };
        let error = (difference as f64 / fullest as f64).max(observed.abs_diff(simulated) as f64 / observed as f64);
        Some(Fit { observed, simulated, error })
    }
}
