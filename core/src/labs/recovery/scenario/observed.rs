//! The fields that hold what traces showed. They are hints and checks, and stand in for what is not confirmed.

use crate::base::{EventRate, Share, SimTime};
use crate::scenario::{Field, field, section};

pub(super) const OBSERVED: Field = field(
    "Observed in traces",
    "链路数据中的观测值",
    "An import writes this. A component that has it must have its other settings confirmed, such as workers and timeouts.",
    "由导入写入。带有此项的组件，其线程数、超时等设置在填写之前都算未确认。",
)
.hidden();

pub(super) const OBSERVED_CALL: Field = field(
    "Observed in traces",
    "链路数据中的观测值",
    "An import writes this. The next import uses it to tell your changes to the call from what it inferred.",
    "由导入写入。再次导入时，据此区分你对该调用的修改和导入推导出的设置。",
)
.hidden();

const ID: Field = field(
    "Identity",
    "标识",
    "A hash of the traced name. The next import uses it to find a component that you have renamed.",
    "链路数据中名称的哈希值。组件改名后，再次导入时据此找到它。",
);

section! {
    struct ObservedCall {
        _failures: Option<u64> = field("Failed calls", "失败的调用数", "The traced calls whose last attempt failed.", "链路数据中最后一次尝试仍然失败的调用数。"),
        _wait: Option<bool> = field("Wait for the answer", "等待应答", "As inferred from the traces.", "根据链路数据推导的值。"),
        _fallback: Option<String> = field("Fallback", "降级", "As inferred from the traces.", "根据链路数据推导的值。"),
        _timeout: Option<SimTime> = field("Timeout", "超时", "As inferred from the traces.", "根据链路数据推导的值。"),
        _attempts: Option<u64> = field("Attempts", "尝试次数", "As inferred from the traces.", "根据链路数据推导的值。"),
    }

    struct ObservedClient {
        requests: u64 = field("Requests", "请求数", "The number of traced requests.", "链路数据中的请求数。").or("0"),
        rate: Option<EventRate> = field("Rate", "请求速率",
            "The rate of traced requests, not corrected for sampling. It is used until you give the client a rate.", "链路数据中的速率，未按采样率还原；客户端未填写速率时使用。")
            .range("0/s", "10000000/s"),
        p50: Option<SimTime> = field("Median", "中位数", "The latency of successful requests.", "成功请求的延迟。"),
        p95: Option<SimTime> = field("95th percentile", "95 分位", "The latency of successful requests.", "成功请求的延迟。"),
        p99: Option<SimTime> = field("99th percentile", "99 分位", "The latency of successful requests.", "成功请求的延迟。"),
        mean: Option<SimTime> = field("Mean", "平均值", "The latency of successful requests.", "成功请求的延迟。"),
        error_rate: Option<Share> = field("Error rate", "错误率", "The share of the client's requests that failed.", "失败请求的比例。"),
        _id: Option<String> = ID,
    }

    #[derive(Clone)]
    struct ObservedComponent {
        _concurrency: Option<u64> = field("Peak concurrency", "最大并发", "Traced requests in progress in one instance.", "单个实例中同时处理的请求数（仅含被采样的）。"),
        instances: Option<u64> = field("Instances", "实例数",
            "The instances that reported spans. This number is used until you give one.", "上报过链路数据的实例数；组件未填写实例数时使用。").range("1", "1000"),
        _slowest: Option<SimTime> = field("Slowest answer", "最慢的应答", "As measured by the callers.", "调用方看到的耗时。"),
        _id: Option<String> = ID,
    }
}
