//! The fields that hold what traces showed. They are hints and checks, and stand in for what is not confirmed.

use crate::base::{EventRate, Share, SimTime};
use crate::scenario::{Field, field, section};

pub(super) const OBSERVED: Field = field(
    "Observed in traces",
    "链路中的观测值",
    "An import writes this. Its presence marks the settings that traces do not show as unconfirmed until they are given.",
    "由导入写入。链路中看不到的设置在填写之前都算未确认。",
)
.hidden();

section! {
    struct ObservedClient {
        requests: u64 = field("Requests", "请求数", "In the traces.", "链路中的请求数。").or("0"),
        rate: Option<EventRate> = field("Rate", "请求速率",
            "In the traces, with no correction for sampling. It applies until the client has a rate.", "链路中的速率，未按采样率还原；客户端未填写速率时使用。")
            .range("0/s", "10000000/s"),
        p50: Option<SimTime> = field("Median", "中位数", "Of successful requests.", "成功请求的延迟。"),
        p99: Option<SimTime> = field("99th percentile", "99 分位", "Of successful requests.", "成功请求的延迟。"),
        error_rate: Option<Share> = field("Error rate", "错误率", "Of its requests.", "失败请求的比例。"),
    }

    #[derive(Clone, Copy)]
    struct ObservedComponent {
        _concurrency: Option<u64> = field("Most at once", "最大并发", "Traced requests in progress in one instance.", "单个实例中同时处理的请求数（仅含被采样的）。"),
        instances: Option<u64> = field("Instances", "实例数",
            "Those that reported spans. It applies until the component has a number of instances.", "上报过链路的实例数；组件未填写实例数时使用。").range("1", "1000"),
        _slowest: Option<SimTime> = field("Slowest answer", "最慢的应答", "As its callers saw it.", "调用方看到的耗时。"),
    }
}
