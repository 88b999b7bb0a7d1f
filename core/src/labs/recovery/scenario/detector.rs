//! The fields of detectors.

use super::action::Response;
use super::{ANY, ErrorKind, Role};
use crate::base::{SimTime, Text};
use crate::report::Unit;
use crate::scenario::{Name, choice, field, section};

#[rustfmt::skip]
const THRESHOLDS: &[Text] = &[
    Text("A number of instances, as in 0.", "阈值为实例数，例如 0。"),
    Text("A number of instances, as in 0.", "阈值为实例数，例如 0。"),
    Text("A share of the calls to it, as in 10%.", "阈值为对它的调用中失败的比例，例如 10%。"),
    Text("A rate, as in 5/s.", "阈值为频率，例如 5/s。"),
    Text("A time, as in 200ms.", "阈值为时长，例如 200ms。"),
    Text("A time, as in 10ms.", "阈值为时长，例如 10ms。"),
    Text("A number of requests or messages, as in 100.", "阈值为请求数或消息数，例如 100。"),
    Text("A rate, as in 500/s.", "阈值为频率，例如 500/s。"),
    Text("A rate, as in 50/s.", "阈值为频率，例如 50/s。"),
    Text("A number of messages, as in 0.", "阈值为消息数，例如 0。"),
];

section! {
    struct DetectorFields {
        name: Name = field("Name", "名称", "The timeline shows this name.", "显示在时间线上。"),
        target: String = field("Watches", "监视对象", "The component that the detector watches.", "读取哪个组件的信号。").about(ANY).brief("{}", "{}"),
        signal: Signal = field("Signal", "信号", "The metric that is compared with the threshold.", "与阈值比较的监控项。").notes(THRESHOLDS).brief("{}", "{}"),
        error: Option<ErrorKind> = field("Error", "错误类型", "Count only this kind.", "只统计这一类错误。").absent("any", "全部").only_when("signal", &["errors"]),
        threshold: String = field("Fires above", "阈值", "The threshold, in the signal's unit.", "单位与信号相同。").or("0").brief("over {}", "超过 {}"),
        statistic: Statistic = field("Statistic", "统计方式", "How the readings in the window are combined.", "对窗口内各次读数的统计方式。").or("mean"),
        window: SimTime = field("Window", "窗口", "The period that the statistic covers. The detector cannot fire before one whole window has passed.", "统计的时间范围。满一个窗口之后才可能触发。").or("5 s").least("1 ms"),
        every: SimTime = field("Reads every", "采样间隔", "A reading covers the time since the last.", "每次读数涵盖自上次读数以来的时间。").or("1 s").least("1 ms"),
        repeat: Option<SimTime> = field("Fires again after", "重复触发间隔", "While the signal stays above the threshold, the detector fires again at this interval.", "信号持续偏高时再次触发的间隔。").absent("never", "不重复"),
        then: Vec<Response> = field("Then", "触发后", "The recovery actions that the alarm starts.", "告警后执行的恢复动作。")
            .fresh("Add action", "添加恢复动作", r#"{ action = "restart" }"#),
    }
}

choice! {
    enum Signal {
        Down = "down", "instances down", "宕机实例数";
        Unhealthy = "unhealthy", "failed health checks", "未通过健康检查的实例数";
        ErrorRate = "error-rate", "error rate", "错误率";
        Errors = "errors", "errors that begin here", "源于此处的错误";
        Latency = "latency", "latency", "延迟";
        QueueDelay = "queue-delay", "queueing time", "排队时间";
        Depth = "depth", "queue depth", "排队数量";
        Arrivals = "arrivals", "arrival rate", "到达速率";
        UserRate = "user-rate", "the busiest user's rate", "单个用户的最高速率";
        DeadLetters = "dead-letters", "dead letters", "死信数量";
    }
}

impl Signal {
    pub fn unit(self) -> Unit {
        match self {
            Self::Down | Self::Unhealthy | Self::Depth | Self::DeadLetters => Unit::Count,
            Self::ErrorRate => Unit::Share,
            Self::Latency | Self::QueueDelay => Unit::Seconds,
            Self::Errors | Self::Arrivals | Self::UserRate => Unit::PerSecond,
        }
    }

    pub fn suits(self, role: Role) -> bool {
        match self {
            Self::Unhealthy | Self::UserRate => role == Role::Service,
            Self::DeadLetters => role == Role::Queue,
            Self::Down | Self::QueueDelay | Self::Errors => role != Role::Client,
            _ => true,
        }
    }
}

choice! {
    enum Statistic {
        Mean = "mean", "Mean", "平均值";
        Min = "min", "Minimum: high throughout", "最小值（持续偏高）";
        Max = "max", "Maximum: high even once", "最大值（一次即触发）";
    }
}
