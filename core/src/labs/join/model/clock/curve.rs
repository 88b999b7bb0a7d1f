//! A task's time as a function of its rows, fitted to the tasks of a real run. Times are in seconds.
//!
//! The curve has three points: a task with no rows, the mean of the ordinary tasks, and the mean of those with over
//! twice the median work. So it gives back both the stage's total time and its largest task's.

use crate::labs::join::model::tasks::Tasks;
use crate::labs::join::observed::{ObservedJoin, Task};
use crate::labs::join::{Design, Side};

/// The rate at which a task writes spilled rows and reads them back.
pub(super) const SPILL_BYTES_PER_SECOND: f64 = 200e6;
/// About what Spark takes to launch a task and to open its blocks.
const LAUNCH_SECONDS: f64 = 0.05;

pub(super) struct TaskCurve {
    pub launch: f64,
    /// Work in rows, and time.
    ordinary: [f64; 2],
    large: Option<[f64; 2]>,
    /// What the first task on a core takes longer.
    pub warm_up: f64,
    spill: Spill,
    /// The work and the input bytes of the run's own tasks.
    pub samples: Vec<[f64; 2]>,
}

struct Spill {
    /// A task with more input bytes than this spills them.
    capacity: f64,
    seconds_per_byte: f64,
}

impl TaskCurve {
    pub fn fit(design: &Design, join: &ObservedJoin) -> Self {
        let bytes = |task: &Task| {
            Side::each().map(|side| task.rows[side] as f64 * design.table(side).row_width.0 as f64).sum::<f64>()
        };
        let median = join.median_work();
        let work = |task: &Task| join.thread_work(task, median);
        let is_large = |task: &Task| task.work() > 2 * median;
        let spill = Spill::fit(design, join, bytes);
        let seconds = |task: &Task| {
            task.ms as f64 / 1e3 - if task.spilled_bytes > 0 { bytes(task) * spill.seconds_per_byte } else { 0.0 }
        };
        let mean = |is_in: &dyn Fn(&Task) -> bool, warm_up: f64| {
            let tasks = || join.tasks.iter().filter(|task| is_in(task));
            let time = |task: &Task| (seconds(task) - if task.is_cold { warm_up } else { 0.0 }).max(0.0);
            let count = Some(tasks().count() as f64).filter(|count| *count > 0.0)?;
            Some([tasks().map(work).sum::<f64>() / count, tasks().map(time).sum::<f64>() / count])
        };
        let [cold, warm] = [true, false].map(|is_cold| mean(&|task| !is_large(task) && task.is_cold == is_cold, 0.0));
        let warm_up = cold
            .zip(warm)
            .map_or(0.0, |(cold, warm)| (cold[1] - warm[1] * (cold[0] / warm[0].max(1.0)).max(1.0)).max(0.0));
        let ordinary = mean(&|task| !is_large(task), warm_up).unwrap_or_default();
        let large = mean(&is_large, warm_up).map(|[work, time]| [work, time.max(ordinary[1])]);
        let launch = if join.settings.is_some() { LAUNCH_SECONDS.min(ordinary[1] / 2.0) } else { 0.0 };
        let samples = join.tasks.iter().map(|task| [work(task), bytes(task)]).collect();
        Self { launch, ordinary, large, warm_up, spill, samples }
    }

    /// Without launching the task, and without spilling.
    pub fn working(&self, work: f64) -> f64 {
        let [ordinary_work, ordinary_time] = [self.ordinary[0].max(1.0), self.ordinary[1] - self.launch];
        match self.large.map(|[work, time]| [work, time - self.launch]) {
            Some([large_work, large_time]) if work >= large_work => large_time * work / large_work,
            Some([large_work, large_time]) if work > ordinary_work => {
                ordinary_time + (large_time - ordinary_time) * (work - ordinary_work) / (large_work - ordinary_work)
            }
            _ => ordinary_time * work / ordinary_work,
        }
    }

    /// The same for a task of a plan. The rows of one key are quicker to sort than others, unless they have salts.
    pub fn working_on(&self, task: &Tasks, is_salted: bool) -> f64 {
        let (work, at_rate_of) = (task.work as f64, |[rows, time]: [f64; 2]| (time - self.launch) / rows.max(1.0));
        match self.large {
            _ if is_salted => self.working(work).max(work * at_rate_of(self.ordinary)),
            Some(large) if task.is_piece => self.working(work).min(work * at_rate_of(large)),
            _ => self.working(work),
        }
    }

    pub fn spills(&self, bytes: f64) -> bool {
        bytes > self.spill.capacity
    }

    pub fn capacity(&self) -> f64 {
        self.spill.capacity
    }

    pub fn spilling(&self, bytes: f64) -> f64 {
        bytes * self.spill.seconds_per_byte
    }
}

impl Spill {
    fn fit(design: &Design, join: &ObservedJoin, bytes: impl Fn(&Task) -> f64) -> Self {
        let spilling = || join.tasks.iter().filter(|task| task.spilled_bytes > 0);
        let largest_clean = join.tasks.iter().filter(|task| task.spilled_bytes == 0).map(&bytes).fold(0.0, f64::max);
        let capacity = match spilling().map(&bytes).reduce(f64::min) {
            Some(least) if 0.0 < largest_clean && largest_clean < least => {
                (least * largest_clean).sqrt().max(largest_clean.min(least * 0.9))
            }
            Some(least) => least / 2.0,
            // A hash join spills by the size of its hash table alone.
            None => join.settings.as_ref().map_or(f64::INFINITY, |settings| {
                let tasks_each = (design.cores().unwrap_or(1) / settings.executors.max(1)).max(1);
                (settings.executor_memory_bytes as f64 / f64::from(tasks_each)).max(largest_clean * 1.1)
            }),
        };
        // Spilling is never blamed for more than a third of a task's time.
        let affordable = spilling().map(|task| task.ms as f64 / 3e3 / bytes(task).max(1.0));
        Self {
            capacity: capacity
                * join.memory_bytes().map_or(1.0, |then| design.scenario.cluster.memory.0 as f64 / then as f64),
            seconds_per_byte: affordable.fold(1.0 / SPILL_BYTES_PER_SECOND, f64::min),
        }
    }
}
