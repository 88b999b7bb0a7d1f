//! The events and the fields that are read, as Spark's `JsonProtocol` names them.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::settings::Properties;

pub(super) enum Event<'a> {
    LogStart(LogStart),
    Environment(Environment),
    ApplicationStart(ApplicationStart),
    ApplicationEnd(ApplicationEnd),
    ExecutorAdded(ExecutorChange),
    ExecutorRemoved(ExecutorChange),
    BlockManagerAdded(BlockManagerAdded),
    QueryStart(QueryEvent<'a>),
    PlanUpdate(QueryEvent<'a>),
    DriverUpdates(QueryEvent<'a>),
    QueryEnd(QueryEvent<'a>),
    StageSubmitted(StageEvent),
    StageCompleted(StageEvent),
    TaskStart(TaskEvent<'a>),
    TaskEnd(TaskEvent<'a>),
    Other,
}

impl<'a> Event<'a> {
    /// Gives `None` for a line that is not an event.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        fn fields<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Option<T> {
            serde_json::from_str(str::from_utf8(line).ok()?.trim_start_matches('\u{FEFF}')).ok()
        }
        let name = name(line)?;
        let name = name.strip_prefix("org.apache.spark.sql.execution.ui.").unwrap_or(name);
        Some(match name.strip_prefix("SparkListener").unwrap_or_default() {
            "LogStart" => Self::LogStart(fields(line)?),
            "EnvironmentUpdate" => Self::Environment(fields(line)?),
            "ApplicationStart" => Self::ApplicationStart(fields(line)?),
            "ApplicationEnd" => Self::ApplicationEnd(fields(line)?),
            "ExecutorAdded" => Self::ExecutorAdded(fields(line)?),
            "ExecutorRemoved" => Self::ExecutorRemoved(fields(line)?),
            "BlockManagerAdded" => Self::BlockManagerAdded(fields(line)?),
            "SQLExecutionStart" => Self::QueryStart(fields(line)?),
            "SQLAdaptiveExecutionUpdate" => Self::PlanUpdate(fields(line)?),
            "DriverAccumUpdates" => Self::DriverUpdates(fields(line)?),
            "SQLExecutionEnd" => Self::QueryEnd(fields(line)?),
            "StageSubmitted" => Self::StageSubmitted(fields(line)?),
            "StageCompleted" => Self::StageCompleted(fields(line)?),
            "TaskStart" => Self::TaskStart(fields(line)?),
            "TaskEnd" => Self::TaskEnd(fields(line)?),
            _ => Self::Other,
        })
    }
}

/// Spark writes an event's name first, so most of a line that is of no use need not be parsed.
pub(super) fn name(line: &[u8]) -> Option<&str> {
    let mut rest = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
    for token in ["{", "\"Event\"", ":", "\""] {
        rest = rest.trim_ascii_start().strip_prefix(token.as_bytes())?;
    }
    str::from_utf8(rest.split(|byte| *byte == b'"').next()?).ok()
}

pub(super) fn is_whole(line: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(line).is_ok()
}

/// A whole number, which Spark may write in quotes. Anything else is 0, as is the -1 of a metric that was never set.
#[derive(Clone, Copy, Default)]
pub(super) struct Count(pub u64);

impl Count {
    /// More than any time or any task's bytes, and small enough that sums do not overflow.
    const MOST: u64 = 1 << 42;

    pub fn of(value: &RawValue) -> Self {
        Self(value.get().trim_matches('"').parse().unwrap_or(0).min(Self::MOST))
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(Self::of)
    }
}

#[derive(Deserialize)]
pub(super) struct LogStart {
    #[serde(rename = "Spark Version", default)]
    pub version: String,
}

#[derive(Deserialize)]
pub(super) struct Environment {
    #[serde(rename = "Spark Properties", default)]
    pub properties: Properties,
}

#[derive(Deserialize)]
pub(super) struct ApplicationStart {
    #[serde(rename = "App ID")]
    pub id: Option<String>,
    #[serde(rename = "App Attempt ID", default)]
    pub attempt: Count,
}

#[derive(Deserialize)]
pub(super) struct ApplicationEnd {
    #[serde(rename = "Timestamp", default)]
    pub time: Count,
}

#[derive(Deserialize)]
pub(super) struct ExecutorChange {
    #[serde(rename = "Timestamp", default)]
    pub time: Count,
    #[serde(rename = "Executor ID")]
    pub id: String,
    #[serde(rename = "Executor Info", default)]
    pub info: ExecutorInfo,
}

#[derive(Default, Deserialize)]
pub(super) struct ExecutorInfo {
    #[serde(rename = "Total Cores")]
    pub cores: u16,
}

#[derive(Deserialize)]
pub(super) struct BlockManagerAdded {
    #[serde(rename = "Block Manager ID")]
    pub owner: ExecutorChange,
    #[serde(rename = "Maximum Memory", default)]
    pub memory_bytes: Count,
}

#[derive(Deserialize)]
pub(super) struct QueryEvent<'a> {
    #[serde(rename = "executionId")]
    pub id: u64,
    #[serde(default)]
    pub time: Count,
    #[serde(rename = "sparkPlanInfo", borrow)]
    pub plan: Option<&'a RawValue>,
    #[serde(rename = "modifiedConfigs", default)]
    pub properties: Properties,
    #[serde(rename = "accumUpdates", default)]
    pub updates: Vec<(u64, Count)>,
    /// Spark writes it from version 3.4, and leaves it empty after a success.
    #[serde(rename = "errorMessage")]
    pub error: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct StageEvent {
    #[serde(rename = "Stage Info")]
    pub info: StageInfo,
    #[serde(rename = "Properties", default)]
    pub properties: Properties,
}

#[derive(Deserialize)]
pub(super) struct StageInfo {
    #[serde(rename = "Stage ID")]
    pub id: u32,
    #[serde(rename = "Stage Attempt ID", default)]
    pub attempt: u32,
    #[serde(rename = "Number of Tasks")]
    pub tasks: u32,
    #[serde(rename = "RDD Info", default)]
    pub rdds: Vec<RddInfo>,
    #[serde(rename = "Parent IDs", default)]
    pub parents: Vec<u32>,
    #[serde(rename = "Submission Time", default)]
    pub submitted: Count,
    #[serde(rename = "Completion Time", default)]
    pub completed: Count,
    #[serde(rename = "Failure Reason")]
    pub failure: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct RddInfo {
    #[serde(rename = "Scope")]
    scope: Option<String>,
}

impl RddInfo {
    /// The name of the plan's node that made the RDD.
    pub fn operator(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Scope {
            name: String,
        }
        serde_json::from_str::<Scope>(self.scope.as_ref()?).ok().map(|scope| scope.name)
    }
}

#[derive(Deserialize)]
pub(super) struct TaskEvent<'a> {
    #[serde(rename = "Stage ID")]
    pub stage: i64,
    #[serde(rename = "Stage Attempt ID", default)]
    pub stage_attempt: i64,
    #[serde(rename = "Task End Reason", default, borrow)]
    pub end: TaskEndReason<'a>,
    #[serde(rename = "Task Info", borrow)]
    pub info: TaskInfo<'a>,
    #[serde(rename = "Task Metrics")]
    pub metrics: Option<TaskMetrics>,
}

#[derive(Default, Deserialize)]
pub(super) struct TaskEndReason<'a> {
    #[serde(rename = "Reason", borrow)]
    pub reason: Cow<'a, str>,
}

#[derive(Deserialize)]
pub(super) struct TaskInfo<'a> {
    #[serde(rename = "Task ID")]
    pub id: u64,
    /// The task's place among those of this attempt at its stage.
    #[serde(rename = "Index")]
    pub index: u32,
    /// Spark writes it from version 3.3.
    #[serde(rename = "Partition ID")]
    pub partition: Option<i64>,
    #[serde(rename = "Launch Time")]
    pub launched: Count,
    #[serde(rename = "Finish Time", default)]
    pub finished: Count,
    #[serde(rename = "Executor ID", borrow)]
    pub executor: Cow<'a, str>,
    #[serde(rename = "Accumulables", default, borrow)]
    pub accumulables: Vec<Accumulable<'a>>,
}

#[derive(Deserialize)]
pub(super) struct Accumulable<'a> {
    #[serde(rename = "ID")]
    pub id: u64,
    #[serde(rename = "Name", default, borrow)]
    pub name: Cow<'a, str>,
    #[serde(rename = "Update", borrow)]
    pub update: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TaskMetrics {
    #[serde(rename = "Executor Deserialize Time")]
    pub deserialize_ms: Count,
    #[serde(rename = "Executor Run Time")]
    pub run_ms: Count,
    #[serde(rename = "Disk Bytes Spilled")]
    pub spilled_bytes: Count,
    #[serde(rename = "Shuffle Read Metrics")]
    pub shuffle: RecordsRead,
    #[serde(rename = "Input Metrics")]
    pub input: RecordsRead,
}

#[derive(Default, Deserialize)]
pub(super) struct RecordsRead {
    #[serde(rename = "Records Read", alias = "Total Records Read", default)]
    pub records: Count,
}
