//! The fields of faults, and the errors that callers see.

use serde::{Deserialize, Serialize};

use super::{BREAKABLE, Role};
use crate::base::{Share, SimTime};
use crate::scenario::{choice, field, section};

section! {
    struct FaultFields {
        target: String = field("Component or zone", "组件或可用区", "What fails. For a database, that is its original primary. For a zone, it is every instance there.", "发生故障的对象。数据库指最初的主库；可用区指部署在其中的所有实例。")
            .main().about(BREAKABLE),
        kind: FaultKind = field("Failure", "故障类型", "How it fails.", "故障的方式。").main().brief("{}", "{}"),
        from: SimTime = field("From", "开始", "When the fault starts.", "故障开始的时刻。").or("0 s").main().brief("from {}", "{}起"),
        until: Option<SimTime> = field("Until", "结束", "When the fault ends. A restart or a rollback can end it sooner.", "故障结束的时刻。重启或回滚可以使它提前结束。")
            .absent("never", "不结束").main().brief("until {}", "至 {}"),
        probability: Option<Share> = field("Probability", "概率",
            "The chance that the fault affects each attempt. For a bad release, the share of attempts that fail.", "每次尝试受故障影响的概率；对问题版本而言是失败的比例。")
            .absent("100%", "100%").main().brief("{}", "{}")
            .only_when("kind", &["refuse", "denied", "missing", "error", "bad-release", "lost-ack", "slow", "poison", "read-error"]),
        factor: Option<f64> = field("Factor", "倍数", "Multiplies the processing time or, for a surge, the request rate.", "处理耗时的倍数；对流量突增而言是请求速率的倍数。")
            .absent("2; 1 in a release", "2（问题版本为 1）").range("0", "1000000").main().brief("× {}", "× {}")
            .only_when("kind", &["slow", "bad-release", "surge"]),
        instance: Option<u64> = field("Instance", "实例", "Limits the fault to one instance or queue partition. The first is number 0.", "仅影响一个实例或分区，从 0 开始编号。").absent("all", "全部"),
    }
}

choice! {
    /// When faults overlap, the variant that comes first here takes precedence.
    #[derive(Serialize, Deserialize)]
    enum FaultKind {
        Crash = "crash", "Crashes", "崩溃";
        HostLoss = "host-loss", "Loses its host", "宿主机损毁";
        Partition = "partition", "Is cut off", "网络隔离";
        Refuse = "refuse", "Refuses connections", "拒绝连接";
        Denied = "denied", "Denies access", "鉴权失败";
        Missing = "missing", "Is not deployed", "未部署";
        Stall = "stall", "Freezes", "卡死";
        Error = "error", "Returns errors", "返回错误";
        BadRelease = "bad-release", "Gets a bad release", "发布了问题版本";
        LostAck = "lost-ack", "Replies are lost", "应答丢失";
        Slow = "slow", "Slows down", "变慢";
        Poison = "poison", "Gets poison messages", "收到毒消息";
        ReadError = "read-error", "Fails reads", "读取失败";
        Surge = "surge", "Surges", "流量突增";
    }
}

impl FaultKind {
    pub fn can_hit(self, role: Role) -> bool {
        match self {
            Self::Surge => role == Role::Client,
            Self::Poison | Self::ReadError => role == Role::Queue,
            Self::BadRelease => matches!(role, Role::Service | Role::Consumer),
            Self::Denied | Self::Missing => role.takes_calls(),
            Self::HostLoss => !matches!(role, Role::Client | Role::Queue),
            _ => role != Role::Client,
        }
    }

    pub fn can_hit_zone(self) -> bool {
        self.takes_down() || matches!(self, Self::Partition | Self::Refuse | Self::Stall | Self::Error | Self::Slow)
    }

    /// Whether callers wait with no answer for as long as the fault lasts.
    pub fn holds_calls(self) -> bool {
        matches!(self, Self::Stall | Self::Partition)
    }

    pub fn takes_down(self) -> bool {
        matches!(self, Self::Crash | Self::HostLoss)
    }

    pub fn is_cured_by_restart(self) -> bool {
        self.takes_down() || self == Self::Stall
    }
}

choice! {
    #[derive(Serialize, Deserialize)]
    enum Likelihood {
        High = "high", "high", "高";
        Medium = "medium", "medium", "中";
        Low = "low", "low", "低";
    }
}

choice! {
    enum ErrorKind {
        Refused = "refused", "connection refused", "连接被拒";
        Reset = "reset", "connection reset", "连接中断";
        Error = "error", "server error", "服务端错误";
        Denied = "denied", "not authorised", "未授权";
        Missing = "missing", "not found", "服务不存在";
        Invalid = "invalid", "invalid message", "消息无效";
        WritesClosed = "writes-closed", "writes closed", "已禁写";
        Timeout = "timeout", "timeout", "超时";
        LockLost = "lock-lost", "lock expired", "锁已过期";
        QueueFull = "queue-full", "queue full", "排队已满";
        Connections = "connections", "connection limit", "连接数超限";
        PoolEmpty = "pool-empty", "no pooled connection", "连接池耗尽";
        Quota = "quota", "quota exceeded", "配额已满";
        BufferFull = "buffer-full", "buffer full", "缓冲已满";
        Conflict = "conflict", "already in progress", "正在处理中";
        Shed = "shed", "shed", "久等被丢弃";
        Limited = "limited", "rate-limited", "被限流";
        Throttled = "throttled", "user throttled", "用户被限流";
        Banned = "banned", "user banned", "用户被封禁";
        BreakerOpen = "breaker-open", "breaker open", "已熔断";
        Everyday = "everyday", "everyday error", "日常错误";
    }
}

impl ErrorKind {
    pub fn is_transient(self) -> bool {
        !matches!(self, Self::Denied | Self::Missing | Self::Invalid | Self::Quota | Self::Banned | Self::BreakerOpen)
    }

    /// Whether the error means that the component itself is broken. Others are symptoms, or come from protections.
    pub fn is_direct(self) -> bool {
        self <= Self::WritesClosed
    }

    /// Whether a healthy system gives the error too.
    pub fn is_expected(self) -> bool {
        self >= Self::Conflict
    }
}
