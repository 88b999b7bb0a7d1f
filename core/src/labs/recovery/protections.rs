//! The protections that the diagram offers.

use super::scenario::Role::{self, Cache, Consumer, Database, Queue, Service};
use crate::base::Text;

/// A field that switches a protection on.
pub(super) struct Protection {
    pub key: &'static str,
    /// A usual value, as TOML.
    pub value: &'static str,
    pub label: Text,
    pub roles: &'static [Role],
}

const fn protection(key: &'static str, value: &'static str, label: Text, roles: &'static [Role]) -> Protection {
    Protection { key, value, label, roles }
}

const CALLED: &[Role] = &[Service, Cache, Database, Queue];

/// Fields of the calls that are made to a component.
#[rustfmt::skip]
pub(super) const OF_CALLS: &[Protection] = &[
    protection("timeout", "1s", Text("Callers time out", "调用方设置超时"), CALLED),
    protection("deadline", "3s", Text("Callers have a deadline", "调用方设置总时限"), CALLED),
    protection("retry", r#"{ attempts = 3, delay = "100ms", backoff = 2, jitter = "full" }"#, Text("Callers retry", "调用方重试"), CALLED),
    protection("breaker", r#"{ preset = "polly" }"#, Text("Callers have a circuit breaker", "调用方熔断"), CALLED),
    protection("fallback", "default", Text("Callers fall back", "调用方降级"), &[Service, Cache, Database]),
    protection("buffer", "disk", Text("Senders buffer", "发送方缓冲"), &[Queue]),
    // The form chooses the other queue.
    protection("standby", "", Text("Senders have a standby queue", "发送方有备用队列"), &[]),
];

/// Fields of the component itself.
#[rustfmt::skip]
pub(super) const OWN: &[Protection] = &[
    protection("shed", r#"{ queue_delay = "10ms" }"#, Text("Shed requests that wait too long", "丢弃久等请求"), &[Service, Database]),
    protection("limit", r#"{ queue_delay = "10ms" }"#, Text("Adaptive rate limit", "自适应限流"), &[Service, Database]),
    protection("cancel", "true", Text("Cancel abandoned work", "取消无人等待的请求"), &[Service, Database]),
    protection("throttle", r#"{ rate = "10/s" }"#, Text("Throttle each user", "按用户限流"), &[Service]),
    protection("compensate", "true", Text("Undo the writes of failed requests", "撤销失败请求的写入"), &[Service]),
    protection("health", r#"{ every = "1s" }"#, Text("Health checks", "健康检查"), &[Service]),
    protection("eject", r#"{ preset = "nginx" }"#, Text("Eject instances that fail", "被动摘除故障实例"), &[Service]),
    protection("idempotent", "true", Text("Idempotency keys", "幂等键"), &[Service, Database]),
    protection("read_failover", "true", Text("Reads fail over to the replica", "读请求自动切到备库"), &[Database]),
    protection("duplicate_window", "10 min", Text("Drop repeated sends", "丢弃重复发送的消息"), &[Queue]),
    protection("deduplicate", "true", Text("Drop duplicates", "去重"), &[Consumer]),
    protection("renew_lock", "true", Text("Renew locks", "自动续锁"), &[Consumer]),
];

/// A ready-made detector for a component.
pub(super) struct DetectorPreset {
    /// If the detector has a response, this is also the word for its action.
    pub id: &'static str,
    pub signal: &'static str,
    pub threshold: &'static str,
    /// The table of its response, as TOML.
    pub then: &'static str,
    pub label: Text,
    pub roles: &'static [Role],
}

#[rustfmt::skip]
pub(super) const DETECTORS: &[DetectorPreset] = &[
    DetectorPreset { id: "alarm", signal: "error-rate", threshold: "5%", then: "",
        label: Text("Raise an alarm on errors", "出错时告警"), roles: Role::ALL },
    DetectorPreset { id: "restart", signal: "down", threshold: "0", then: r#"{ action = "restart", takes = "3s" }"#,
        label: Text("Restart when it is down", "宕机后自动重启"), roles: &[Service, Cache, Database, Queue, Consumer] },
    DetectorPreset { id: "rollback", signal: "error-rate", threshold: "5%", then: r#"{ action = "rollback" }"#,
        label: Text("Roll back on errors", "出错时回滚版本"), roles: &[Service, Consumer] },
    DetectorPreset { id: "failover", signal: "error-rate", threshold: "50%", then: r#"{ action = "failover", mode = "forced" }"#,
        label: Text("Force a failover on errors", "出错时强制主备切换"), roles: &[Database] },
];
