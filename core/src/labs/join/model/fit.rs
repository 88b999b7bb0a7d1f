//! How well the simulation of the plan that really ran gives back the observed rows.

use super::Outcome;
use crate::labs::join::Side;

pub(crate) struct Fit {
    /// The input rows of the largest task or node.
    pub observed: u128,
    pub simulated: u128,
    /// The largest difference in that task or in any partition, as a share of the observed largest.
    pub error: f64,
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
