//! Times from the tasks of an imported run.

use super::around::Around;
use super::curve::TaskCurve;
use super::{OTHER_PLAN, OTHER_STAGES, SAME_PLAN, TimeRange, Times};
use crate::labs::join::model::ExecutedPlan;
use crate::labs::join::model::tasks::{Tasks, makespan};
use crate::labs::join::observed::{Observation, Stage};
use crate::labs::join::{Design, Side};

/// The factor for a plan that the run says little about.
const GUESS: f64 = 2.0;
/// Under a broadcast, Spark joins in the map tasks, and no shuffle is written, read or sorted. A log does not time
/// those steps, so they are taken as shares of the map stage's work, which handles the same rows.
const WRITING_SHARE: f64 = 0.4;
const READING_SHARE: f64 = 0.7;
/// Some of the join's work always remains.
const LEAST_JOIN_SHARE: f64 = 0.15;

/// Gives each task the time that tasks of its size took, and runs them in waves.
pub(crate) struct TaskClock {
    curve: TaskCurve,
    /// The stage's real time over that of its own tasks on the curve. It stands for delays between tasks, and for
    /// cores that other work had.
    scale: f64,
}

impl TaskClock {
    pub fn new(design: &Design, observed: &Observation) -> Self {
        let mut clock = Self { curve: TaskCurve::fit(design, observed.join()), scale: 1.0 };
        let (query, stage) = (observed.query(), observed.stage());
        let spilled = observed.join().tasks.iter().map(|task| task.spilled_bytes > 0);
        let replayed = clock.replay(spilled, Some(query.cores).filter(|cores| *cores > 0));
        if stage.unfinished_tasks == 0 && replayed > 0.0 && stage.wall_ms > 0 {
            clock.scale = stage.seconds() / replayed;
        }
        clock
    }

    /// The input bytes that a task can hold without spilling.
    pub fn capacity(&self) -> f64 {
        self.curve.capacity()
    }

    fn task(&self, working: f64, spilled_bytes: f64) -> f64 {
        self.curve.launch + working + self.curve.spilling(spilled_bytes)
    }

    fn waves(&self, tasks: &[(f64, u64)], cores: Option<u32>) -> f64 {
        makespan(tasks, cores, self.curve.warm_up) * self.scale
    }

    /// The time of the run's own tasks.
    fn replay(&self, spills: impl Iterator<Item = bool>, cores: Option<u32>) -> f64 {
        let time = |([work, bytes], spills): (&[f64; 2], bool)| {
            (self.task(self.curve.working(*work), if spills { *bytes } else { 0.0 }), 1)
        };
        self.waves(&self.curve.samples.iter().zip(spills).map(time).collect::<Vec<_>>(), cores)
    }

    pub(super) fn times(&self, design: &Design, observed: &Observation, executed: &ExecutedPlan) -> Times {
        let (query, join, stage) = (observed.query(), observed.join(), observed.stage());
        let copied = executed.plan.copied_side().filter(|_| design.is_spark());
        let spills = |task: &Tasks| match design.is_spark() {
            true => copied.is_none() && self.curve.spills(task.bytes(design)),
            false => self.curve.spills(task.bytes(design)) || executed.spills_hash_table(design, task),
        };
        let time = |task: &Tasks| {
            let spilled_bytes = if spills(task) { task.bytes(design) } else { 0.0 };
            (self.task(self.curve.working_on(task, executed.plan.salts.is_some()), spilled_bytes), task.count)
        };
        let mut likely = match copied {
            Some(side) if join.copied_side() == Some(side) => self.replay(std::iter::repeat(false), design.cores()),
            Some(side) => self.in_map_tasks(design, observed, side.other(), executed),
            None => self.waves(&executed.tasks.iter().map(time).collect::<Vec<_>>(), design.cores()),
        };
        let is_same = executed.is_as_observed;
        if is_same && stage.unfinished_tasks > 0 {
            likely = likely.max(stage.seconds());
        }
        let is_guess = stage.unfinished_tasks > 0 || (query.is_spark && join.copied_side().is_some() && !is_same);
        let factor = if is_same { SAME_PLAN } else { OTHER_PLAN };
        let range = TimeRange::around(likely, if is_guess { GUESS } else { factor });
        let around = Around { design, observed, executed, curve: &self.curve };
        let whole = |join: f64, factor: f64| {
            let others = |other: &Stage| around.seconds(other) * factor;
            query.retimed(|other| if other.id == stage.id { join } else { others(other) })
                + around.added_seconds(join) * factor
        };
        Times {
            join: range,
            query: TimeRange {
                low: whole(range.low, 1.0 / OTHER_STAGES),
                likely: whole(likely, 1.0),
                high: whole(range.high, OTHER_STAGES),
            },
            spills: executed.tasks.iter().any(spills),
        }
    }

    /// The time of Spark's map tasks on one side, if they also do the join.
    fn in_map_tasks(&self, design: &Design, observed: &Observation, side: Side, executed: &ExecutedPlan) -> f64 {
        let joining = self.curve.samples.iter().map(|[work, _]| self.curve.working(*work)).sum::<f64>();
        let growth = executed.run.comparison.actual.rows().max(1) as f64 / observed.join().output_rows.max(1) as f64;
        let mapping = observed.sender(side).map_or(0.0, |map| map.busy_ms as f64 / 1e3);
        let seconds =
            (1.0 - WRITING_SHARE) * mapping + (joining - READING_SHARE * mapping).max(LEAST_JOIN_SHARE * joining);
        let mut sizes: Vec<_> = observed.stored(side).into_iter().map(|size| size as f64).collect();
        if sizes.iter().all(|size| *size == 0.0) {
            sizes = self.curve.samples.iter().map(|[work, _]| work.max(1.0)).collect();
        }
        let each = seconds * growth.max(1.0) / sizes.iter().sum::<f64>();
        makespan(&sizes.into_iter().map(|size| (size * each, 1)).collect::<Vec<_>>(), design.cores(), 0.0)
    }
}
