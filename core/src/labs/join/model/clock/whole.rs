//! Times from that of one whole query. A plan's time is in proportion to its work.

use super::curve::SPILL_BYTES_PER_SECOND;
use super::{OTHER_PLAN, OTHER_STAGES, SAME_PLAN, TimeRange, Times};
use crate::labs::join::Design;
use crate::labs::join::model::ExecutedPlan;
use crate::labs::join::model::tasks::{Tasks, makespan};

/// The share of a typed time that may have been spent outside the join, though it is not stated so.
const UNSTATED_SHARE: f64 = 0.2;
pub(crate) struct WholeClock {
    /// Of the plan that was timed.
    pub work: u64,
    pub join_seconds: f64,
    pub outside_seconds: f64,
}

impl ExecutedPlan {
    /// In rows: the tasks in their waves, with the network and any spill at the assumed speeds.
    pub fn work(&self, design: &Design) -> u64 {
        let rows_per_byte = design.scenario.assumptions.rows_a_second as f64 / SPILL_BYTES_PER_SECOND;
        let spilled = |task: &Tasks| if self.spills_hash_table(design, task) { task.bytes(design) } else { 0.0 };
        let tasks: Vec<_> =
            self.tasks.iter().map(|task| (task.work as f64 + spilled(task) * rows_per_byte, task.count)).collect();
        // TOML holds no larger integer.
        ((makespan(&tasks, design.cores(), 0.0) + self.network_rows).round() as i64).max(1) as u64
    }
}

impl WholeClock {
    pub(super) fn times(&self, design: &Design, executed: &ExecutedPlan) -> Times {
        let work = executed.work(design);
        let likely = self.join_seconds * (work as f64 / self.work as f64);
        let mut join = TimeRange::around(likely, if work == self.work { SAME_PLAN } else { OTHER_PLAN });
        if self.outside_seconds == 0.0 {
            join.high = join.high.max(likely + UNSTATED_SHARE * (self.join_seconds - likely));
        }
        let outside = TimeRange::around(self.outside_seconds, OTHER_STAGES);
        Times {
            query: TimeRange {
                low: join.low + outside.low,
                likely: likely + outside.likely,
                high: join.high + outside.high,
            },
            spills: executed.tasks.iter().any(|task| executed.spills_hash_table(design, task)),
            join,
        }
    }
}
