//! How a plan stands to the imported run: whether it is the one that ran, and how well it gives back the rows.

use super::{ExecutedPlan, HotKey, MOST_IMBALANCE, Outcome, Route};
use crate::labs::join::observed::Movement;
use crate::labs::join::scenario::{Distribution, Scenario};
use crate::labs::join::{Design, Side};

/// The simulation's largest task may be off by this share.
pub(crate) const MOST_ERROR: f64 = 0.15;

pub(crate) struct Fit {
    /// The input rows of the largest task or node.
    pub observed: u128,
    pub simulated: u128,
    /// The largest difference in that task or in any partition, as a share of the observed largest.
    pub error: f64,
}

/// The largest task of a split if one map task wrote little but the hot key. Spark cannot cut that task's block.
pub(crate) struct WorstSplit {
    pub side: Side,
    pub rows: f64,
    /// Those rows over the rows of the predicted largest task.
    pub growth: f64,
    pub imbalance: f64,
    pub work_imbalance: f64,
}

impl WorstSplit {
    pub fn skew(&self) -> f64 {
        self.imbalance.max(self.work_imbalance)
    }

    pub fn is_skewed(&self) -> bool {
        self.skew() > MOST_IMBALANCE
    }
}

impl ExecutedPlan {
    pub(super) fn matches_run(&self, design: &Design) -> bool {
        let Some(observed) = design.observed.as_ref().filter(|_| design.scenario.observed.took.is_none()) else {
            return false;
        };
        let (join, plan, Scenario { adaptive, cluster, .. }) = (observed.join(), &self.plan, &design.scenario);
        let was_spread = |hot: &HotKey| observed.keys.hot.iter().any(|key| key.key == hot.key && key.node.is_none());
        let has_same_cores = !design.is_spark() || [0, design.cores().unwrap_or(0)].contains(&observed.query().cores);
        let moves_alike = |side: Side| match join.inputs[side].movement {
            Movement::Broadcast | Movement::Replicated => plan.routes[side].is_everywhere(),
            Movement::Local => {
                plan.routes[side] == Route::Stay && design.table(side).distributed_by != Distribution::Even
            }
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
            && u64::from(design.nodes) == observed.opening(join, &design.scenario).nodes()
            && design.threads == join.threads.max(1)
            && has_same_cores
            && join.memory_bytes().is_none_or(|bytes| cluster.memory.0 == bytes.into())
            && design.scenario.join.r#type == join.kind.join_type()
            && design.where_key == join.only_key(design)
            && plan.hot.iter().all(was_spread)
            && (plan.salts, plan.separates_nulls, plan.hot.is_empty()) == (None, false, !join.used_rlbt())
    }

    /// Whether the plan's load depends on something that the run does not show: the keys, or where rows are stored.
    pub fn rests_on_unknown_keys(&self, design: &Design) -> bool {
        design.observed.as_ref().is_some_and(|observed| {
            let (join, is_copied) = (observed.join(), self.plan.copied_side().is_some());
            let has_rows_per_node = !join.partitions.is_empty() || !join.tasks.is_empty();
            let is_observed = has_rows_per_node && self.is_as_observed;
            !observed.keys.is_measured && !is_observed && (!is_copied || !has_rows_per_node)
        })
    }
}

impl Outcome {
    /// A log does not show how a hot key is spread over the map tasks, so a split that did not run has a worst case.
    /// `None` if that is no worse than the prediction.
    pub(crate) fn worst_split(&self) -> Option<WorstSplit> {
        let (design, executed) = (self.design(), self.chosen());
        let observed = design.observed.as_ref().filter(|_| !executed.is_as_observed)?;
        let side = Side::each().find(|side| executed.plan.is_split(*side))?;
        let input = &observed.join().inputs[side];
        let bytes = || input.map_bytes.iter().map(|bytes| *bytes as f64);
        let of_one_map_task = input.rows as f64 * bytes().fold(0.0, f64::max) / bytes().sum::<f64>().max(1.0);
        let rows = of_one_map_task.min(self.plain().busiest.rows as f64);
        let growth = Some(rows / executed.busiest_thread.max(1) as f64).filter(|growth| *growth > 1.0 + MOST_ERROR)?;
        let work = rows * executed.busiest_work.rows as f64 / executed.busiest.rows.max(1) as f64;
        Some(WorstSplit {
            side,
            rows,
            growth,
            imbalance: (rows / executed.mean_rows).max(1.0),
            work_imbalance: (work / executed.mean_work).max(1.0),
        })
    }

    /// `None` if another plan runs now, or if the run has no rows per partition.
    pub(crate) fn fit(&self) -> Option<Fit> {
        let (design, executed) = (self.design(), self.chosen());
        let observation = design.observed.as_ref().filter(|_| executed.is_as_observed)?;
        let join = Some(observation.join()).filter(|join| !join.partitions.is_empty())?;
        let [left, right] = Side::BOTH.map(|side| executed.run.traffic.rows(side));
        let simulated = || left.iter().zip(&right).map(|(left, right)| left + right);
        let observed = || join.partitions.iter().map(|partition| u128::from(partition.input_rows()));
        let fullest = observed().max().filter(|rows| *rows > 0)?;
        let differences = simulated().zip(observed()).map(|(ours, theirs)| ours.abs_diff(theirs));
        let difference = differences.max().filter(|_| !join.was_coalesced()).unwrap_or(0);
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
