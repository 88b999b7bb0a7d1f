//! What an engine recorded of one real run of a query. This is a stored format.
//!
//! It holds counts, times, and the names of tables and key columns. It holds no path, host, user or SQL text.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ObservedQuery {
    pub is_spark: bool,
    /// From the query's start to its end, or to the last event if it has not ended.
    pub wall_ms: u64,
    /// The query ran to its end. Otherwise it failed, was cancelled or is still running.
    pub is_finished: bool,
    /// The tasks that can run at once. In GaussDB it is the number of data nodes, or 0 if the plan does not tell.
    pub cores: u32,
    /// Each stage comes after its inputs.
    pub stages: Vec<Stage>,
    /// The equi-joins. Any other join is only named in its stage's label.
    pub joins: Vec<ObservedJoin>,
}

/// A stage of Spark, or an operator of GaussDB with each data node as one task.
///
/// GaussDB's operators run as a pipeline, so each has only its own share of the time, and `start_ms` is 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stage {
    /// The number that the engine shows.
    pub id: u32,
    /// In the engine's words, such as "Scan orders" or "SortMergeJoin, HashAggregate".
    pub label: String,
    /// The ids of the stages whose output this one reads.
    pub inputs: Vec<u32>,
    /// From the start of the query to that of the stage, and from then to its end. A wait for cores comes before.
    pub start_ms: u64,
    pub wall_ms: u64,
    /// The tasks that have figures, and the sum of their times. There are none if the plan gives only totals.
    pub tasks: u32,
    pub busy_ms: u64,
    pub longest_ms: u64,
    /// The rows that all tasks took in.
    pub rows: u64,
    /// The most rows that one task took in.
    pub largest_rows: u64,
    /// Written to disk.
    pub spilled_bytes: u64,
    /// Tasks that had not ended when the record ends. Their time so far counts in `busy_ms` and `longest_ms`.
    pub unfinished_tasks: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ObservedJoin {
    /// What the user picks it by: in Spark its place among the joins from 1, and in GaussDB its operator's id.
    pub number: u32,
    pub stage: u32,
    pub kind: JoinKind,
    /// Left and right, as `kind` means them. The rows that a semi or an anti join keeps are on the left.
    pub inputs: [ObservedInput; 2],
    pub output_rows: u64,
    /// Spark's shuffle partitions before any merge or split, or the data nodes. 0 if the record does not tell.
    pub nodes: u32,
    /// The threads that run the join on each data node. It is 1 in Spark.
    pub threads: u32,
    /// What each partition or data node joined, with Spark's splits and merges undone. It has `nodes` entries, or
    /// none if the record has only totals or if Spark shuffled neither side.
    pub partitions: Vec<Partition>,
    /// The tasks whose result was used, in the order of their indices. Empty if the record has no time for each.
    pub tasks: Vec<Task>,
    /// The settings that Spark ran with.
    pub settings: Option<SparkSettings>,
    /// A later step of the same stage relies on the join's partitioning, so that Spark would have to add a shuffle
    /// if it split a partition.
    pub is_partitioning_needed: bool,
    /// That step is a join or a window. Unlike an aggregate, it cannot reduce a hot key's rows before a new shuffle.
    pub is_skew_passed_on: bool,
    /// The partitions that Spark split.
    pub split_partitions: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum JoinKind {
    #[default]
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ObservedInput {
    /// The table that the key's columns come from, as SQL would name it. `None` if the record does not tell.
    pub table: Option<String>,
    /// The key's columns without their table, as SQL would name them.
    pub columns: Vec<KeyColumn>,
    /// The rows are an earlier join's result, and that join may have made keys NULL.
    pub is_after_join: bool,
    pub is_after_outer_join: bool,
    pub movement: Movement,
    /// The stage that reads or computes these rows and sends them to the join. `None` if the join's own stage does.
    pub stage: Option<u32>,
    /// Each row counts once, however many copies were sent.
    pub rows: u64,
    /// The planner's estimate of `rows`.
    pub estimated_rows: Option<u64>,
    /// The engine said that this table has no statistics.
    pub lacks_statistics: bool,
    /// Bytes per row, not compressed. 0 if the record does not tell.
    pub row_width: u32,
    /// The compressed bytes that each of Spark's map tasks wrote, in the order of their indices.
    pub map_bytes: Vec<u64>,
    /// How many of those tasks wrote to the largest partition alone, as they do if the table is sorted by a hot key.
    pub exclusive_map_tasks: u32,
    /// The values that RLBT spread on this side, as users write keys. `None` is NULL.
    pub spread_keys: Vec<Option<String>>,
    /// The constant that a filter holds the key to, as users write keys.
    pub only_key: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeyColumn {
    pub name: String,
    /// As `key_type` spells it. A plan's casts give `char` and `varchar` without a width.
    pub key_type: Option<String>,
    /// The join compares `trim(column)`.
    pub is_trimmed: bool,
    /// The join compares some other expression of the column. A cast does not count.
    pub is_computed: bool,
}

/// How one side's rows reached the join.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Movement {
    /// No row moved.
    #[default]
    Local,
    /// Every node has the whole table.
    Replicated,
    Redistribute,
    Broadcast,
    /// RLBT sent this side's hot keys round-robin, or kept them local, and hashed the others.
    SpreadsHotKeys,
    /// RLBT broadcast the partners of the other side's hot keys, and hashed the others or left them in place.
    CopiesPartners,
    /// RLBT did both.
    Hybrid,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Partition {
    /// Of the left and the right side.
    pub rows: [u64; 2],
    /// Compressed. GaussDB gives none.
    pub bytes: [u64; 2],
    pub output_rows: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Task {
    pub rows: [u64; 2],
    pub output_rows: u64,
    /// From its launch to its end. In GaussDB it is the join's own time on one data node, hash table or sort included.
    pub ms: u64,
    pub spilled_bytes: u64,
    /// It started before any task of this stage had ended on its executor, so it also paid for compiling and loading.
    pub is_cold: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct SparkSettings {
    /// `adaptive.enabled` and `adaptive.skewJoin.enabled` are both on.
    pub splits: bool,
    pub skew_threshold_bytes: u64,
    pub skew_factor: f64,
    pub advisory_bytes: u64,
    /// `adaptive.forceOptimizeSkewedJoin`.
    pub forces_split: bool,
    /// `adaptive.enabled` and `adaptive.coalescePartitions.enabled` are both on.
    pub coalesces: bool,
    pub is_parallelism_first: bool,
    pub min_partition_bytes: u64,
    /// 0 if it is turned off.
    pub broadcast_threshold_bytes: u64,
    /// One executor's memory for execution and storage: (heap - 300 MiB) x `spark.memory.fraction`, plus off-heap.
    pub executor_memory_bytes: u64,
    pub executors: u32,
}
