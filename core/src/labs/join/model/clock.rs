//! Turns an executed plan into seconds, from the tasks of an imported run or from the time of a whole query.

use serde::{Deserialize, Serialize};

use super::curve::{SPILL_BYTES_PER_SECOND, TaskCurve};
use super::measure::ExecutedPlan;
use super::plan::Route;
use super::tasks::{Tasks, makespan};
use crate::labs::join::observed::{Movement, Observation, Stage};
use crate::labs::join::{Design, Side};

/// The factor by which a time may be off either way: for the plan that was timed, for another, and for one that the
/// run says little about.
const SAME_PLAN: f64 = 1.2;
const OTHER_PLAN: f64 = 1.4;
const GUESS: f64 = 2.0;
/// The same for the stages that do not change.
const OTHER_STAGES: f64 = 1.1;
/// The share of a typed time that may have been spent outside the join, though it is not stated so.
const UNSTATED_SHARE: f64 = 0.2;
/// Under a broadcast, Spark joins in the map tasks, and no shuffle is written, read or sorted. A log does not time
/// those steps, so they are taken as shares of the map stage's work, which handles the same rows.
const WRITING_SHARE: f64 = 0.4;
const READING_SHARE: f64 = 0.7;
/// Some of the join's work always remains.
const LEAST_JOIN_SHARE: f64 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TimeRange {
    pub low: f64,
    pub likely: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Times {
    pub join: TimeRange,
    pub query: TimeRange,
    /// Some task would spill to disk.
    pub spills: bool,
}

pub(super) enum Clock {
    Tasks(TaskClock),
    Whole(WholeClock),
}

impl Clock {
    pub fn times(&self, design: &Design, executed: &ExecutedPlan) -> Times {
        match (self, &design.observed) {
            (Self::Tasks(clock), Some(observed)) => clock.times(design, observed, executed),
            (Self::Whole(clock), _) => clock.times(design, executed),
            (Self::Tasks(_), None) => unreachable!("a variant keeps the scenario's imported run"),
        }
    }
}

impl TimeRange {
    fn around(likely: f64, factor: f64) -> Self {
        Self { low: likely / factor, likely, high: likely * factor }
    }
}

/// Scales the plans' work so that the plan that was timed takes that time.
pub(super) struct WholeClock {
    timed_work: f64,
    join_seconds: f64,
    outside_seconds: f64,
}

impl WholeClock {
    pub fn new(design: &Design, timed: &ExecutedPlan) -> Self {
        let stated = &design.scenario.observed;
        let (took, outside_seconds) = (stated.took.unwrap_or_default().seconds(), stated.outside_join.seconds());
        Self { timed_work: Self::work(design, timed), join_seconds: took - outside_seconds, outside_seconds }
    }

    /// In rows: the tasks in their waves, with the network and any spill at the assumed speeds.
    fn work(design: &Design, executed: &ExecutedPlan) -> f64 {
        let rows_per_byte = design.scenario.assumptions.rows_a_second as f64 / SPILL_BYTES_PER_SECOND;
        let spilled = |task: &Tasks| if executed.spills_hash_table(design, task) { task.bytes(design) } else { 0.0 };
        let tasks: Vec<_> =
            executed.tasks.iter().map(|task| (task.work as f64 + spilled(task) * rows_per_byte, task.count)).collect();
        (makespan(&tasks, design.cores(), 0.0) + executed.network_rows).max(1.0)
    }

    fn times(&self, design: &Design, executed: &ExecutedPlan) -> Times {
        let share = Self::work(design, executed) / self.timed_work;
        let mut join = TimeRange::around(self.join_seconds * share, if share == 1.0 { SAME_PLAN } else { OTHER_PLAN });
        if self.outside_seconds == 0.0 {
            join.high = join.high.max(join.likely + UNSTATED_SHARE * (self.join_seconds - join.likely));
        }
        let outside = TimeRange::around(self.outside_seconds, OTHER_STAGES);
        Times {
            query: TimeRange {
                low: join.low + outside.low,
                likely: join.likely + outside.likely,
                high: join.high + outside.high,
            },
            spills: executed.tasks.iter().any(|task| executed.spills_hash_table(design, task)),
            join,
        }
    }
}

/// Gives each task the time that tasks of its size took, and runs them in waves.
pub(super) struct TaskClock {
    pub curve: TaskCurve,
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

    fn times(&self, design: &Design, observed: &Observation, executed: &ExecutedPlan) -> Times {
        let (query, join, stage) = (observed.query(), observed.join(), observed.stage());
        let copied =
            Side::each().find(|side| executed.plan.routes[*side].is_everywhere()).filter(|_| design.is_spark());
        let spills = |task: &Tasks| match design.is_spark() {
            true => copied.is_none() && self.curve.spills(task.bytes(design)),
            false => self.curve.spills(task.bytes(design)) || executed.spills_hash_table(design, task),
        };
        let time = |task: &Tasks| {
            (
                self.task(
                    self.curve.working_on(task, executed.plan.salts.is_some()),
                    if spills(task) { task.bytes(design) } else { 0.0 },
                ),
                task.count,
            )
        };
        let mut likely = match copied {
            Some(side) if join.copied_side() == Some(side) => self.replay(std::iter::repeat(false), design.cores()),
            Some(side) => self.in_map_tasks(design, observed, side.other(), executed),
            None => self.waves(&executed.tasks.iter().map(time).collect::<Vec<_>>(), design.cores()),
        };
        let is_same = executed.is_as_observed(design);
        if is_same && stage.unfinished_tasks > 0 {
            likely = likely.max(stage.seconds());
        }
        let is_guess = stage.unfinished_tasks > 0 || (query.is_spark && join.copied_side().is_some() && !is_same);
        let range = TimeRange::around(
            likely,
            if is_guess {
                GUESS
            } else if is_same {
                SAME_PLAN
            } else {
                OTHER_PLAN
            },
        );
        let around = Around { design, observed, executed, clock: self };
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

/// What a plan changes in the stages around the join.
struct Around<'a> {
    design: &'a Design,
    observed: &'a Observation,
    executed: &'a ExecutedPlan,
    clock: &'a TaskClock,
}

impl Around<'_> {
    fn seconds(&self, stage: &Stage) -> f64 {
        let (query, join) = (self.observed.query(), self.observed.join());
        let sender = Side::each().find(|side| join.inputs[*side].stage == Some(stage.id));
        if query.is_spark {
            let is_merged =
                |side: Side| self.executed.plan.routes[side.other()].is_everywhere() && join.copied_side().is_none();
            let [then, now] =
                [query.cores, self.design.cores().unwrap_or(u32::MAX)].map(|cores| stage.seconds_alone(cores));
            return match sender {
                Some(side) if is_merged(side) => (stage.seconds() - then).max(0.0),
                _ if then > 0.0 => stage.seconds() * now / then,
                _ => stage.seconds(),
            };
        }
        let (lost, nodes) = (query.lost_seconds(stage), f64::from(join.nodes.max(1)) / f64::from(self.design.nodes));
        let seconds = (stage.seconds() - lost) * nodes + lost;
        // A stream that sends more is charged for that in `added_seconds`.
        seconds * sender.map_or(1.0, |side| (self.sent_now(side) / self.sent_then(side)).min(1.0))
    }

    /// The rows that a side sent between GaussDB's nodes in the run.
    fn sent_then(&self, side: Side) -> f64 {
        let (input, nodes) = (&self.observed.join().inputs[side], f64::from(self.design.nodes));
        match input.movement {
            Movement::Local | Movement::Replicated => 0.0,
            Movement::Broadcast => input.rows as f64 * (nodes - 1.0),
            _ => input.rows as f64 * (nodes - 1.0) / nodes,
        }
    }

    fn sent_now(&self, side: Side) -> f64 {
        if self.executed.is_as_observed(self.design) {
            self.sent_then(side)
        } else {
            self.executed.run.traffic.moved[side] as f64
        }
    }

    /// The time of steps that the run did not have.
    fn added_seconds(&self, join_seconds: f64) -> f64 {
        let (design, join, plan) = (self.design, self.observed.join(), &self.executed.plan);
        let on_the_wire = |side: Side, rows: u128| {
            rows as f64 * design.table(side).row_width.0 as f64 * 8.0 / design.scenario.cluster.network.0 as f64
        };
        let traffic = &self.executed.run.traffic;
        if !self.observed.query().is_spark {
            // The stream with the most rows shows best what a row costs.
            let busiest = Side::each().max_by_key(|side| self.sent_then(*side).to_bits()).unwrap_or_default();
            let per_row = self.observed.sender(busiest).map_or(0.0, Stage::seconds) / self.sent_then(busiest);
            let more = |side: Side| {
                let rows = (self.sent_now(side) - self.sent_then(side)).max(0.0);
                let wire = on_the_wire(side, rows as u128) / f64::from(design.nodes);
                if per_row.is_finite() { wire.max(rows * per_row) } else { wire }
            };
            return Side::each().map(more).sum();
        }
        // The driver collects a broadcast, builds its hash table in one thread, and sends it on.
        let broadcast =
            Side::each().filter(|side| plan.routes[*side].is_everywhere() && join.copied_side() != Some(*side));
        let building = broadcast.map(|side| {
            self.clock.curve.working(traffic.everywhere[side] as f64)
                + 2.0 * on_the_wire(side, traffic.everywhere[side])
        });
        let adds_map_stage = join.copied_side().is_some() && plan.routes.contains(&Route::Hashed);
        let was_forced = join.is_partitioning_needed && join.split_partitions > 0;
        let adds_shuffle = design.scenario.adaptive.partitioning_needed && !plan.splits.is_empty() && !was_forced;
        building.sum::<f64>()
            + if adds_map_stage { self.observed.stage().seconds() } else { 0.0 }
            + if adds_shuffle { join_seconds / 2.0 } else { 0.0 }
    }
}
