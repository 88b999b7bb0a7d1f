//! Where a query's time went, and what it becomes when some of its stages change. Times are in seconds.

use std::collections::BTreeMap;

use super::{ObservedJoin, ObservedQuery, Partition, Stage, Task};
use crate::base::sort_by_key;
use crate::labs::join::model::MOST_IMBALANCE;

impl Stage {
    pub fn seconds(&self) -> f64 {
        self.wall_ms as f64 / 1e3
    }

    /// The least time that its tasks take on so many cores, when no other stage competes for them.
    pub fn seconds_alone(&self, cores: u32) -> f64 {
        (self.busy_ms as f64 / f64::from(cores.max(1))).max(self.longest_ms as f64) / 1e3
    }
}

impl ObservedQuery {
    pub fn seconds(&self) -> f64 {
        self.wall_ms as f64 / 1e3
    }

    pub fn stage(&self, id: u32) -> Option<&Stage> {
        self.stages.iter().find(|stage| stage.id == id)
    }

    pub fn stage_of(&self, join: &ObservedJoin) -> &Stage {
        self.stage(join.stage).expect("`is_sound` has checked it")
    }

    /// Max / mean of the rows that the stage's threads handle. For a join, result rows count too.
    pub fn imbalance(&self, stage: &Stage) -> f64 {
        let of_join = |join: &ObservedJoin| {
            let (median, rows) = (join.median_work(), || join.partitions.iter().map(Partition::input_rows));
            let (most, all, threads) = match stage.unfinished_tasks {
                0 => {
                    let most = join.tasks.iter().map(|task| join.thread_work(task, median)).fold(0.0, f64::max);
                    (
                        most,
                        join.tasks.iter().map(Task::work).sum::<u64>(),
                        join.tasks.len() * join.threads.max(1) as usize,
                    )
                }
                _ => (rows().max().unwrap_or(0) as f64, rows().sum(), join.partitions.len()),
            };
            most * threads as f64 / all.max(1) as f64
        };
        let of_input = stage.largest_rows as f64 * f64::from(stage.tasks) / stage.rows.max(1) as f64;
        self.joins.iter().filter(|join| join.stage == stage.id).map(of_join).fold(of_input, f64::max)
    }

    /// How much longer the largest task took than it would with the mean rows. A task that is slow with no more rows
    /// than the others is not skewed.
    fn excess_seconds(&self, stage: &Stage) -> f64 {
        let imbalance = self.imbalance(stage);
        let longest = stage.longest_ms.min(stage.wall_ms) as f64 / 1e3;
        if imbalance > MOST_IMBALANCE { longest * (1.0 - 1.0 / imbalance) } else { 0.0 }
    }

    /// The time for which the stage waited on its largest task while other cores were idle.
    pub fn lost_seconds(&self, stage: &Stage) -> f64 {
        let even = stage.busy_ms as f64 / 1e3 / f64::from(self.cores.min(stage.tasks + stage.unfinished_tasks).max(1));
        self.excess_seconds(stage).min(stage.seconds() - even).max(0.0)
    }

    /// The time lost to skew in all stages, or `None` if the record has no figures for each task.
    pub fn all_lost_seconds(&self) -> Option<f64> {
        let even = self.retimed(|stage| stage.seconds() - self.lost_seconds(stage));
        self.stages.iter().any(|stage| stage.tasks > 0).then(|| (self.seconds() - even).max(0.0))
    }

    pub fn slowest_stage(&self) -> Option<&Stage> {
        self.stages.iter().max_by_key(|stage| stage.wall_ms)
    }

    /// The join that loses the most to skew, unless another takes ten times as long as that loss.
    pub fn worst_join(&self) -> usize {
        let score = |index: &usize| {
            let (join, stage) = (&self.joins[*index], self.stage_of(&self.joins[*index]));
            let skew = self.lost_seconds(stage) + self.excess_seconds(stage) / f64::from(self.cores.max(1));
            // Of the joins in one stage, only one that is placed by its key can have caused the skew.
            ((skew + stage.seconds() / 10.0).to_bits(), join.copied_side().is_none())
        };
        (0..self.joins.len()).rev().max_by_key(score).unwrap_or(0)
    }

    /// The query's time if each stage took what `seconds` gives. Spark's stages run side by side, so the query gains
    /// no more than its longest chain of stages does.
    pub fn retimed(&self, seconds: impl Fn(&Stage) -> f64) -> f64 {
        let changed = self.seconds() + self.stages.iter().map(|stage| seconds(stage) - stage.seconds()).sum::<f64>();
        if !self.is_spark {
            return changed.max(0.0);
        }
        let outside = self.seconds() - self.covered_seconds();
        changed.max(self.longest_chain(seconds) + outside.max(0.0))
    }

    fn longest_chain(&self, seconds: impl Fn(&Stage) -> f64) -> f64 {
        let mut ends = BTreeMap::new();
        for stage in &self.stages {
            let start = stage.inputs.iter().filter_map(|input| ends.get(input).copied()).fold(0.0, f64::max);
            ends.insert(stage.id, start + seconds(stage));
        }
        ends.into_values().fold(0.0, f64::max)
    }

    /// The time during which at least one stage ran.
    fn covered_seconds(&self) -> f64 {
        let mut stages: Vec<_> = self.stages.iter().collect();
        sort_by_key(&mut stages, |stage| stage.start_ms);
        let (mut covered, mut reached) = (0, 0);
        for stage in stages {
            let end = stage.start_ms.saturating_add(stage.wall_ms).max(reached);
            covered += end - stage.start_ms.max(reached);
            reached = end;
        }
        covered as f64 / 1e3
    }
}
