//! The sizes past which input is refused.

use crate::base::{Problem, Text};

pub struct Limit {
    pub most: usize,
    what: Text,
}

pub const FILE_BYTES: Limit =
    Limit { most: 256_000_000, what: Text("bytes (256 MB) in a file", "字节（256 MB）的文件") };
/// A log is read as a stream, so this bounds the time and not the memory.
pub(crate) const LOG_BYTES: Limit = Limit {
    most: 4_000_000_000,
    what: Text("bytes (4 GB) in a log after decompression", "字节（4 GB）的日志（按解压后计）"),
};
pub(crate) const EVENT_BYTES: Limit =
    Limit { most: 128_000_000, what: Text("bytes (128 MB) in one line of a log", "字节（128 MB）的单行日志") };
pub(crate) const SPANS: Limit = Limit { most: 10_000_000, what: Text("spans", "个 span") };
pub(crate) const MANIFEST_BYTES: Limit =
    Limit { most: 32_000_000, what: Text("bytes (32 MB) in a file of manifests", "字节（32 MB）的清单文件") };
pub(crate) const YAML_VALUES: Limit = Limit {
    most: 2_000_000,
    what: Text("values in a YAML file, with aliases expanded", "个值（每个 YAML 文件，按别名展开后计）"),
};
pub(crate) const NESTING: Limit = Limit { most: 100, what: Text("levels of nesting", "层嵌套") };
pub(crate) const LESSON_BYTES: Limit =
    Limit { most: 250_000, what: Text("bytes in a lesson", "字节的课程文件") };
pub(crate) const UNITS: Limit = Limit { most: 1_000_000, what: Text("tables and partitions", "个表和分区") };
pub(crate) const PROJECTS: Limit = Limit { most: 10_000, what: Text("projects", "个项目") };
pub(crate) const STREAMS: Limit = Limit { most: 1000, what: Text("log streams", "条日志流") };
pub(crate) const RATE_STEPS: Limit =
    Limit { most: 20_000_000, what: Text("changes of rate in log streams", "次日志流速率变化") };
pub(crate) const FAILURES: Limit = Limit { most: 24, what: Text("failure times", "个故障时刻") };
pub(crate) const WRITES: Limit = Limit { most: 10_000_000, what: Text("writes", "次写入") };
pub(crate) const NODES: Limit = Limit { most: 65_536, what: Text("nodes", "个节点") };
pub(crate) const KEYS: Limit = Limit { most: 10_000_000, what: Text("distinct keys", "个不同的键") };
pub(crate) const EVENTS: Limit = Limit { most: 1_000_000_000, what: Text("events in a run", "个模拟事件") };
pub(crate) const RUNS: Limit = Limit { most: 100_000, what: Text("runs in one sweep or set of seeds", "次模拟") };
pub(crate) const COMPONENTS: Limit = Limit { most: 1000, what: Text("components", "个组件") };
pub(crate) const ZONES: Limit = Limit { most: 100, what: Text("zones", "个可用区") };
pub(crate) const ENDPOINTS: Limit = Limit { most: 10_000, what: Text("endpoints", "个接口") };
pub(crate) const CALLS: Limit =
    Limit { most: 100, what: Text("calls from one endpoint", "个调用（每个接口）") };
pub(crate) const INSTANCES: Limit = Limit {
    most: 100_000,
    what: Text("instances, each counted once for each of its calls", "个实例（每个实例按其调用数计）"),
};
pub(crate) const ENTRIES: Limit =
    Limit { most: 1000, what: Text("faults, events and detectors", "个故障、事件和检测器") };
pub(crate) const RECOVERIES: Limit = Limit { most: 20, what: Text("named recoveries", "个恢复手段") };
pub(crate) const OPTIONS: Limit = Limit { most: 20, what: Text("options", "个方案") };
pub(crate) const READINGS: Limit =
    Limit { most: 10_000, what: Text("readings in a window", "次读数（每个窗口）") };
pub(crate) const RATE: Limit = Limit { most: 10_000_000, what: Text("requests per second", "个请求/秒") };
/// So many take under 1 GB, which a browser tab can spare.
pub(crate) const LIVE: Limit =
    Limit { most: 2_000_000, what: Text("unfinished requests and messages", "个未结束的请求和消息") };
pub(crate) const EVENTS_AT_ONCE: Limit =
    Limit { most: 1_000_000, what: Text("events at one instant", "个同一时刻的事件") };

impl Limit {
    /// Takes a float so that an estimate of any size can be tested.
    pub fn check(&self, amount: f64) -> Result<(), Problem> {
        if amount <= self.most as f64 { Ok(()) } else { Err(self.passed()) }
    }

    pub(crate) fn passed(&self) -> Problem {
        problem!(
            "This exceeds the limit of {most} {what}.",
            "超出上限：最多 {most} {what}。",
            most = self.most,
            what = self.what
        )
    }
}
