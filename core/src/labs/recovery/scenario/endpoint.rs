//! The fields of what a component does for one request: its work, its everyday errors and its calls.

use super::CallFields;
use crate::base::{Share, SimTime};
use crate::scenario::{Field, Name, field, section};

pub(super) const CALLS: Field = field(
    "Calls",
    "调用",
    "Calls are made in order. The first call that fails ends the request.",
    "按顺序发起；任何一个失败，请求即告失败。",
)
.fresh("Add call", "添加调用", "{ to = @ }");
pub(super) const WORK: Field = field(
    "Processing time",
    "处理耗时",
    "The component's own time per request, without its calls. Give a fixed time, an exponential mean, or a median and a 99th percentile.",
    "组件自身处理一个请求的耗时，不含下游调用。可填固定耗时、指数分布的均值，或中位数加 99 分位。",
);
pub(super) const ERROR_RATE: Field = field(
    "Everyday error rate",
    "日常错误率",
    "The share of attempts that fail with no fault. They fail after the processing and before the calls, and do not count as an outage.",
    "系统正常时也会失败的比例，发生在自身处理之后、调用下游之前，不算服务中断。",
)
.or("0%")
.brief("{} fail", "失败 {}");
const NAME: Field = field("Name", "名称", "Calls pick it by this name.", "调用方按此名称选择。").identity();
const OWN_WORK: Field = field(
    "Processing time",
    "处理耗时",
    "If this is left out, the component's processing time applies.",
    "不填则沿用所属组件的处理耗时。",
);
const OWN_ERROR_RATE: Field = field("Everyday error rate", "日常错误率", ERROR_RATE.help.0, ERROR_RATE.help.1)
    .absent("the component's", "同所属组件")
    .brief("{} fail", "失败 {}");

section! {
    struct EndpointFields {
        name: Name = NAME,
        error_rate: Option<Share> = OWN_ERROR_RATE,
        work: Option<WorkFields> = OWN_WORK,
        call: Vec<CallFields> = CALLS,
    }

    struct OperationFields {
        name: Name = NAME,
        error_rate: Option<Share> = OWN_ERROR_RATE,
        work: Option<WorkFields> = OWN_WORK,
    }

    struct WorkFields {
        fixed: Option<SimTime> = field("Fixed", "固定耗时", "Every request takes this long.", "每个请求耗时相同。")
            .excludes(&["exponential", "p50", "p99"]).brief("{}", "{}"),
        exponential: Option<SimTime> = field("Exponential, with mean", "指数分布的均值", "Random times with this mean. One request in 100 takes over 4.6 times as long.", "耗时随机，均值为此值；有 1% 的请求超过均值的 4.6 倍。")
            .excludes(&["fixed", "p50", "p99"]).brief("about {}", "约 {}"),
        p50: Option<SimTime> = field("Median", "中位数", "Times are log-normal. Give the 99th percentile too.", "耗时服从对数正态分布，须同时给出 99 分位。")
            .least("1 ns").excludes(&["fixed", "exponential"]).brief("median {}", "中位数 {}"),
        p99: Option<SimTime> = field("99th percentile", "99 分位", "Give the median too.", "须同时给出中位数。")
            .excludes(&["fixed", "exponential"]),
        slow: Option<SlowFields> = field("Slow requests", "慢请求",
            "A second peak, as from garbage collection or cache misses. These requests take this time instead of the usual one.",
            "耗时的第二个峰，例如由 GC 停顿或缓存未命中造成。这部分请求改用这里的耗时。"),
    }

    struct SlowFields {
        share: Share = field("Share of requests", "请求占比", "The share of requests that are slow.", "慢请求所占的比例。").or("0%").brief("{} slow", "慢请求 {}"),
        p50: SimTime = field("Median", "中位数", "The median time of the slow requests.", "慢请求耗时的中位数。").or("1 s").least("1 ns"),
        p99: Option<SimTime> = field("99th percentile", "99 分位", "The times of the slow requests are log-normal.", "慢请求的耗时服从对数正态分布。")
            .absent("the median", "同中位数"),
    }
}
