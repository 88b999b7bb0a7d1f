//! What is held of a query while the log is read.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::value::RawValue;

use super::event::{Count, StageInfo, TaskEvent};
use super::plan::{Metric, mentions_join};
use super::settings::Properties;

/// The id of an accumulator, which ties a metric of the plan to the tasks that added to it.
pub(super) type Accumulator = u64;

#[derive(Default)]
pub(super) struct QueryRecord {
    pub start_ms: u64,
    pub end_ms: u64,
    pub is_finished: bool,
    /// The latest plan, if it names an equi-join. It is parsed only if the query may be the one to keep.
    pub plan: Option<Box<RawValue>>,
    pub properties: Properties,
    /// The values of each metric in its latest update from the driver. A size has one for each task.
    pub driver_metrics: BTreeMap<Accumulator, Vec<u64>>,
    pub stages: BTreeMap<u32, StageRecord>,
    /// The most that the application had while the query ran.
    pub cores: u64,
    pub executors: u32,
    pub executor_memory_bytes: Option<u64>,
}

impl QueryRecord {
    pub fn set_plan(&mut self, plan: &RawValue) {
        self.plan = mentions_join(plan).then(|| plan.to_owned());
    }

    pub fn wall_ms(&self) -> u64 {
        self.end_ms.saturating_sub(self.start_ms)
    }
}

#[derive(Default)]
pub(super) struct StageRecord {
    pub task_count: u32,
    pub parents: Vec<u32>,
    pub operators: BTreeSet<String>,
    pub submitted_ms: u64,
    pub launched_ms: Option<u64>,
    pub completed_ms: Option<u64>,
    pub has_failed: bool,
    /// The first success of each task, by its index in the stage's first attempt.
    pub finished: BTreeMap<u32, TaskRecord>,
    /// The attempts that have not succeeded, by their task ids.
    attempts: BTreeMap<u64, Attempt>,
    /// Attempts that failed, were killed, or repeated a success.
    pub wasted_attempts: usize,
    pub most_running: usize,
    running: usize,
    /// For each later attempt at the stage, the tasks that it runs, if the log tells.
    retried: BTreeMap<i64, Option<Vec<u32>>>,
    /// When each executor first ended a task.
    warm_ms: BTreeMap<String, u64>,
}

pub(super) struct TaskRecord {
    pub ms: u64,
    pub rows: u64,
    pub spilled_bytes: u64,
    pub is_cold: bool,
    updates: Box<[(Accumulator, u64)]>,
}

impl TaskRecord {
    pub fn accumulators(&self) -> impl Iterator<Item = Accumulator> {
        self.updates.iter().map(|update| update.0)
    }

    /// Spark leaves out a metric that is 0.
    pub fn value(&self, accumulator: Option<Accumulator>) -> u64 {
        self.updates.iter().find(|update| Some(update.0) == accumulator).map_or(0, |update| update.1)
    }
}

struct Attempt {
    index: u32,
    launched_ms: u64,
    ended_ms: Option<u64>,
    has_failed: bool,
    spilled_bytes: u64,
}

/// A task that was started and has no result.
#[derive(Clone, Copy, Default)]
pub(super) struct UnfinishedTask {
    /// Of its longest attempt.
    pub ms: u64,
    /// It failed by itself, and was not merely killed.
    pub has_failed: bool,
    pub spilled_bytes: u64,
}

impl StageRecord {
    pub fn submit(&mut self, info: StageInfo) {
        if self.task_count == 0 {
            self.operators = info.rdds.iter().filter_map(|rdd| rdd.operator()).collect();
            (self.task_count, self.parents, self.submitted_ms) = (info.tasks, info.parents, info.submitted.0);
        } else if info.tasks < self.task_count {
            // If finished tasks run again too, because their output was lost, the log does not tell which.
            let is_the_rest = info.tasks == self.missing_tasks() && info.tasks < 1_000_000;
            let rest = || (0..self.task_count).filter(|index| !self.finished.contains_key(index)).collect();
            self.retried.insert(info.attempt.into(), is_the_rest.then(rest));
        }
        self.completed_ms = None;
    }

    pub fn missing_tasks(&self) -> u32 {
        self.task_count.saturating_sub(self.finished.len() as u32)
    }

    fn index_of(&self, task: &TaskEvent) -> Option<u32> {
        match (task.info.partition.and_then(|id| u32::try_from(id).ok()), self.retried.get(&task.stage_attempt)) {
            (Some(partition), _) => Some(partition),
            (None, Some(indices)) => indices.as_ref()?.get(task.info.index as usize).copied(),
            (None, None) => Some(task.info.index),
        }
    }

    pub fn start_task(&mut self, task: &TaskEvent) {
        let launched_ms = task.info.launched.0;
        self.launched_ms = Some(self.launched_ms.unwrap_or(launched_ms).min(launched_ms));
        self.running += 1;
        self.most_running = self.most_running.max(self.running);
        if let Some(index) = self.index_of(task) {
            let attempt = Attempt { index, launched_ms, ended_ms: None, has_failed: false, spilled_bytes: 0 };
            self.attempts.insert(task.info.id, attempt);
        }
    }

    pub fn end_task(&mut self, mut task: TaskEvent) {
        let metrics = task.metrics.take().unwrap_or_default();
        let (info, reason) = (&task.info, &*task.end.reason);
        self.running = self.running.saturating_sub(1);
        let index = self.index_of(&task).filter(|index| reason == "Success" && !self.finished.contains_key(index));
        let Some(index) = index else {
            self.wasted_attempts += usize::from(reason != "Resubmitted");
            if let Some(attempt) = self.attempts.get_mut(&info.id) {
                (attempt.ended_ms, attempt.spilled_bytes) = (Some(info.finished.0), metrics.spilled_bytes.0);
                attempt.has_failed = reason != "TaskKilled";
            }
            return;
        };
        self.attempts.remove(&info.id);
        // The driver launches the next task before it notes the finish time, so the executor's own times count here.
        let ended_ms = info.finished.0.min(info.launched.0 + metrics.deserialize_ms.0 + metrics.run_ms.0);
        let warm_ms = self.warm_ms.entry(info.executor.to_string()).or_insert(u64::MAX);
        let is_cold = info.launched.0 < *warm_ms;
        *warm_ms = ended_ms.min(*warm_ms);
        let kept = info.accumulables.iter().filter(|it| Metric::named(&it.name).is_some());
        let record = TaskRecord {
            ms: info.finished.0.saturating_sub(info.launched.0),
            rows: metrics.shuffle.records.0 + metrics.input.records.0,
            spilled_bytes: metrics.spilled_bytes.0,
            is_cold,
            updates: kept.filter_map(|it| Some((it.id, Count::of(it.update?).0))).collect(),
        };
        self.finished.insert(index, record);
    }

    pub fn unfinished(&self, now_ms: u64) -> BTreeMap<u32, UnfinishedTask> {
        let mut tasks = BTreeMap::<u32, UnfinishedTask>::new();
        for attempt in self.attempts.values().filter(|attempt| !self.finished.contains_key(&attempt.index)) {
            let task = tasks.entry(attempt.index).or_default();
            let ended_ms = attempt.ended_ms.or(self.completed_ms).unwrap_or(now_ms);
            task.ms = task.ms.max(ended_ms.saturating_sub(attempt.launched_ms));
            task.has_failed |= attempt.has_failed;
            task.spilled_bytes = task.spilled_bytes.max(attempt.spilled_bytes);
        }
        tasks
    }

    pub fn total(&self, accumulator: Option<Accumulator>) -> u64 {
        self.finished.values().map(|task| task.value(accumulator)).sum()
    }
}
