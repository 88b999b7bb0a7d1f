//! The fields of the load balancer in front of a service.

use crate::base::{Share, SimTime, Text};
use crate::scenario::{Field, choice, field, section};

#[rustfmt::skip]
const HEALTH_SOURCES: &[Text] = &[
    Text("Connects every 2 s. An instance is out after 3 failures, and back after 2 passes. Source: HAProxy's inter, fall and rise.",
        "每 2 秒建连一次；失败 3 次摘除，通过 2 次恢复。来源：HAProxy 的 inter、fall 和 rise。"),
    Text("A request every 10 s, with 1 s to answer. An instance is out after 3 failures, and back after 1 pass. Source: Kubernetes' probe defaults.",
        "每 10 秒请求一次，超时 1 秒；失败 3 次摘除，通过 1 次恢复。来源：Kubernetes 探针的默认值。"),
];
#[rustfmt::skip]
const EJECT_SOURCES: &[Text] = &[
    Text("One call with no answer takes an instance out for 10 to 11 s. Source: nginx's max_fails and fail_timeout.",
        "一次调用没有应答即摘除 10 至 11 秒。来源：nginx 的 max_fails 和 fail_timeout。"),
    Text("5 failures in a row take an instance out for 30 s, and longer each time. At most 10% of the instances are out. Source: Envoy's outlier detection.",
        "连续失败 5 次摘除 30 秒，每次递增；最多摘除 10% 的实例。来源：Envoy 的异常点检测。"),
];
const PRESET: Field =
    field("Preset", "预设", "A load balancer's defaults.", "某种负载均衡器的默认值。").brief("{}", "{}");

section! {
    struct HealthFields {
        preset: Option<HealthPreset> = PRESET.notes(HEALTH_SOURCES),
        every: Option<SimTime> = field("Check every", "检查间隔",
            "From the end of one check to the start of the next. Kubernetes counts from start to start.", "从上一次检查结束到下一次检查开始的时间；Kubernetes 则从上一次开始时算起。")
            .absent("the preset's, or off", "同预设；无预设则关闭").least("1 ms").brief("checked every {}", "每 {}检查"),
        timeout: Option<SimTime> = field("Check timeout", "检查超时", "A check that gets no answer fails only after this time.", "检查得不到应答时，要等这么久才算失败。")
            .absent("the preset's, or the interval", "同预设，或同检查间隔").least("1 ms"),
        failures: u64 = field("Failures in a row", "连续失败次数", "This many failures take the instance out of service.", "失败达到此次数即摘除实例。").or("3").least("1"),
        successes: Option<u64> = field("Passes in a row", "连续通过次数", "This many passed checks bring the instance back.", "连续通过此次数即恢复实例。")
            .absent("1; HAProxy: 2", "1（HAProxy 为 2）").least("1"),
        probe: Option<Probe> = field("Kind of check", "检查方式",
            "A check by connection still passes when the process is frozen or returns errors.", "进程卡死或返回错误时，建连检查仍然会通过。")
            .absent("a request; HAProxy: a connection", "发送请求（HAProxy 为建连）"),
    }

    struct EjectFields {
        preset: Option<EjectPreset> = PRESET.notes(EJECT_SOURCES),
        failures: Option<u64> = field("Failures", "失败次数", "This many failures take the instance out of service.", "失败达到此次数即摘除实例。").least("1").absent("preset", "同预设"),
        out_for: Option<SimTime> = field("Stays out", "摘除时长", "After this time, the instance gets requests again.", "之后重新接收请求。").least("1 ms").absent("preset", "同预设"),
        most_out: Option<Share> = field("Most instances out", "最大摘除比例", "At most this share of the instances is ejected at one time.", "摘除的实例不会超过此比例。").absent("preset", "同预设"),
    }
}

choice! {
    enum Balance {
        RoundRobin = "round-robin", "Round-robin", "轮询";
        Random = "random", "Random", "随机";
        LeastBusy = "least-busy", "Least busy", "最空闲优先";
    }
}

choice! {
    enum HealthPreset {
        Haproxy = "haproxy", "HAProxy", "HAProxy";
        Kubernetes = "kubernetes", "Kubernetes readiness probe", "Kubernetes 就绪探针";
    }
}

choice! {
    enum Probe {
        Request = "request", "A request", "发送请求";
        Connect = "connect", "A connection", "建立连接";
    }
}

choice! {
    enum EjectPreset {
        Nginx = "nginx", "nginx", "nginx";
        Envoy = "envoy", "Envoy", "Envoy";
    }
}
