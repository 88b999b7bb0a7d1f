//! The few properties that the model needs, with Spark's defaults. No other property is kept.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::labs::join::observed::SparkSettings;

const MIB: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
enum Property {
    #[serde(rename = "spark.sql.execution.id")]
    Query,
    #[serde(rename = "spark.sql.shuffle.partitions")]
    Partitions,
    #[serde(rename = "spark.sql.autoBroadcastJoinThreshold")]
    BroadcastThreshold,
    #[serde(rename = "spark.sql.adaptive.autoBroadcastJoinThreshold")]
    AdaptiveBroadcastThreshold,
    #[serde(rename = "spark.sql.adaptive.enabled")]
    Adaptive,
    #[serde(rename = "spark.sql.adaptive.skewJoin.enabled")]
    SkewJoin,
    #[serde(rename = "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes")]
    SkewThreshold,
    #[serde(rename = "spark.sql.adaptive.skewJoin.skewedPartitionFactor")]
    SkewFactor,
    #[serde(rename = "spark.sql.adaptive.forceOptimizeSkewedJoin")]
    ForceSplit,
    #[serde(rename = "spark.sql.adaptive.advisoryPartitionSizeInBytes")]
    AdvisorySize,
    #[serde(rename = "spark.sql.adaptive.shuffle.targetPostShuffleInputSize")]
    OldAdvisorySize,
    #[serde(rename = "spark.sql.adaptive.coalescePartitions.enabled")]
    Coalesce,
    #[serde(rename = "spark.sql.adaptive.coalescePartitions.parallelismFirst")]
    ParallelismFirst,
    #[serde(rename = "spark.sql.adaptive.coalescePartitions.minPartitionSize")]
    MinPartitionSize,
    #[serde(rename = "spark.sql.adaptive.coalescePartitions.initialPartitionNum")]
    InitialPartitions,
    #[serde(rename = "spark.task.cpus")]
    TaskCpus,
    #[serde(rename = "spark.executor.memory")]
    Heap,
    #[serde(rename = "spark.memory.fraction")]
    MemoryFraction,
    #[serde(rename = "spark.memory.offHeap.enabled")]
    OffHeap,
    #[serde(rename = "spark.memory.offHeap.size")]
    OffHeapSize,
    #[serde(other)]
    Other,
}

#[derive(Clone, Default)]
pub(super) struct Properties(BTreeMap<Property, String>);

impl<'de> Deserialize<'de> for Properties {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let all = Option::<BTreeMap<Property, &RawValue>>::deserialize(deserializer)?.unwrap_or_default();
        let known = all.into_iter().filter(|(property, _)| *property != Property::Other);
        Ok(Self(known.map(|(key, value)| (key, value.get().trim_matches(['"', ' ']).to_ascii_lowercase())).collect()))
    }
}

impl Properties {
    /// The defaults that differ from those of Spark 3.2 and later.
    pub fn of_version(version: &str) -> Self {
        let is_old = ["2.", "3.0.", "3.1."].iter().any(|old| version.starts_with(old));
        let old = [(Property::Adaptive, "false"), (Property::MinPartitionSize, "0")];
        Self(old.into_iter().filter(|_| is_old).map(|(key, value)| (key, value.into())).collect())
    }

    pub fn set_all(&mut self, newer: Self) {
        self.0.extend(newer.0);
    }

    fn get<T: std::str::FromStr>(&self, property: Property) -> Option<T> {
        self.0.get(&property)?.parse().ok()
    }

    /// Every unit is a power of 1,024. A negative size, which turns a threshold off, is 0.
    fn bytes(&self, property: Property, bare_unit: u64) -> Option<u64> {
        let text = self.0.get(&property)?;
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = match unit {
            "" => bare_unit,
            "b" => 1,
            _ => 1024 << (10 * ["k", "m", "g", "t", "p"].iter().position(|it| *it == unit.trim_end_matches('b'))?),
        };
        Some(u64::try_from(number.parse::<i64>().ok()?).unwrap_or(0).saturating_mul(unit))
    }

    pub fn query(&self) -> Option<u64> {
        self.get(Property::Query)
    }

    pub fn cores_per_task(&self) -> u64 {
        self.get(Property::TaskCpus).unwrap_or(1).max(1)
    }

    fn is_adaptive(&self) -> bool {
        self.get(Property::Adaptive).unwrap_or(true)
    }

    fn coalesces(&self) -> bool {
        self.is_adaptive() && self.get(Property::Coalesce).unwrap_or(true)
    }

    pub fn shuffle_partitions(&self) -> u32 {
        let initial = self.get(Property::InitialPartitions).filter(|_| self.coalesces());
        initial.or(self.get(Property::Partitions)).unwrap_or(200)
    }

    /// `memory_bytes` is what an executor reported, which is nearer the truth than its settings are.
    pub fn settings(&self, executors: u32, memory_bytes: Option<u64>) -> SparkSettings {
        let size = |property| self.bytes(property, 1);
        let number = |property| self.get::<f64>(property).filter(|number| number.is_finite() && *number >= 0.0);
        let heap = self.bytes(Property::Heap, MIB).unwrap_or(1024 * MIB).saturating_sub(300 * MIB);
        let off_heap = size(Property::OffHeapSize).filter(|_| self.get(Property::OffHeap) == Some(true));
        let configured = heap as f64 * number(Property::MemoryFraction).unwrap_or(0.6) + off_heap.unwrap_or(0) as f64;
        let at_run_time = size(Property::AdaptiveBroadcastThreshold).filter(|_| self.is_adaptive());
        SparkSettings {
            splits: self.is_adaptive() && self.get(Property::SkewJoin).unwrap_or(true),
            skew_threshold_bytes: size(Property::SkewThreshold).unwrap_or(256 * MIB),
            skew_factor: number(Property::SkewFactor).unwrap_or(5.0),
            advisory_bytes: size(Property::AdvisorySize).or(size(Property::OldAdvisorySize)).unwrap_or(64 * MIB),
            forces_split: self.get(Property::ForceSplit).unwrap_or(false),
            coalesces: self.coalesces(),
            is_parallelism_first: self.get(Property::ParallelismFirst).unwrap_or(true),
            min_partition_bytes: size(Property::MinPartitionSize).unwrap_or(MIB),
            broadcast_threshold_bytes: (size(Property::BroadcastThreshold).unwrap_or(10 * MIB))
                .max(at_run_time.unwrap_or(0)),
            executor_memory_bytes: memory_bytes.unwrap_or(configured as u64),
            executors,
        }
    }
}
