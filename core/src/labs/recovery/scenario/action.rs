//! The fields of actions, which events and detectors share.

use super::{ANY, Role};
use crate::base::{EventRate, SimTime};
use crate::scenario::{Field, choice, field, section, values};

/// An action's fields, without its time.
pub(crate) struct Details<'a> {
    pub action: ActionKind,
    pub target: Option<&'a str>,
    pub takes: Option<SimTime>,
    pub mode: Option<Mode>,
    pub steps: Option<&'a [FailoverStep]>,
    pub rate: Option<EventRate>,
    pub instances: Option<u64>,
    pub workers: Option<u64>,
    pub max_connections: Option<u64>,
}

macro_rules! action {
    ($name:ident, $time:ident = $when:expr, $absent:literal, $absent_zh:literal) => {
        section! {
            struct $name {
                $time: SimTime = $when,
                action: ActionKind = field("Action", "动作", "What is done.", "执行的动作。").brief("{}", "{}"),
                target: Option<String> = field("Component", "组件", "The component that the action applies to.", "动作的对象。").absent($absent, $absent_zh).about(ANY),
                takes: Option<SimTime> = field("Restart takes", "重启耗时", "The component refuses calls during this time.", "期间拒绝调用。")
                    .absent("0 s", "0 秒").only_when("action", &["restart"]),
                mode: Option<Mode> = field("Mode", "方式", "A forced failover does not wait for the replica.", "强制切换不等待备库追平。")
                    .absent("planned", "计划内").only_when("action", &["failover"]).brief("{}", "{}"),
                steps: Option<Vec<FailoverStep>> = field("Steps", "步骤",
                    "List any of these, in any order: close-writes, drain, catch-up, promote, open-writes.",
                    "可自行排序或省略：close-writes（禁写）、drain（等在途写入）、catch-up（等追平）、promote（升主）、open-writes（开写）。")
                    .absent("the mode's", "按所选方式").only_when("action", &["failover"]),
                rate: Option<EventRate> = field("Request rate", "请求速率", "The client's new rate.", "客户端的新速率。")
                    .range("0/s", "10000000/s").only_when("action", &["set-rate"]).brief("{}", "{}"),
                instances: Option<u64> = field("Instances", "实例数", "The new number.", "调整后的数量。")
                    .range("1", "1000").absent("unchanged", "不变").only_when("action", &["scale"]),
                workers: Option<u64> = field("Workers per instance", "每实例工作线程数", "The new number in each instance.", "调整后每个实例的线程数。")
                    .range("1", "10000000").absent("unchanged", "不变").only_when("action", &["scale"]),
                max_connections: Option<u64> = field("Connection limit", "连接数上限", "A database's new limit.", "数据库的新上限。")
                    .least("1").absent("unchanged", "不变").only_when("action", &["scale"]),
            }
        }

        impl $name {
            pub fn details(&self) -> Details<'_> {
                let Self { action, takes, mode, rate, instances, workers, max_connections, .. } = *self;
                let (target, steps) = (self.target.as_deref(), self.steps.as_deref());
                Details { action, target, takes, mode, steps, rate, instances, workers, max_connections }
            }
        }
    };
}

const AT: Field = field("At", "时刻", "The time since the start of the run.", "从模拟开始算起。").brief("{}", "{}");
const AFTER: Field = field(
    "After",
    "延迟",
    "The time from the alarm until a person or a script takes the action.",
    "从告警到人工或脚本执行该动作的时间。",
);

action!(EventFields, at = AT, "choose one", "请选择");
action!(Response, after = AFTER.or("0 s").brief("after {}", "{}后"), "the one watched", "被监视的组件");

choice! {
    enum ActionKind {
        Restart = "restart", "Restart", "重启";
        Rollback = "rollback", "Roll back", "回滚版本";
        Scale = "scale", "Scale", "扩缩容";
        Ban = "ban", "Ban the busiest user", "封禁请求最多的用户";
        Failover = "failover", "Fail over", "主备切换";
        Drain = "drain", "Clear dead letters", "清理死信";
        Flush = "flush", "Empty the cache", "清空缓存";
        SetRate = "set-rate", "Change the load", "调整负载";
    }
}

impl ActionKind {
    pub fn suits(self, role: Role) -> bool {
        match self {
            Self::Restart => role != Role::Client,
            Self::Rollback => matches!(role, Role::Service | Role::Consumer),
            Self::Scale => matches!(role, Role::Service | Role::Consumer | Role::Database),
            Self::Ban => role == Role::Service,
            Self::Failover => role == Role::Database,
            Self::Drain => role == Role::Queue,
            Self::Flush => role == Role::Cache,
            Self::SetRate => role == Role::Client,
        }
    }
}

choice! {
    enum Mode {
        Planned = "planned", "planned", "计划内";
        Forced = "forced", "forced", "强制";
    }
}

choice! {
    enum FailoverStep {
        CloseWrites = "close-writes", "close writes", "禁写";
        Drain = "drain", "wait for writes in flight", "等待在途写入";
        CatchUp = "catch-up", "wait for the replica", "等待备库追平";
        Promote = "promote", "promote the replica", "备库升主";
        OpenWrites = "open-writes", "open writes", "开放写入";
    }
}

values!(FailoverStep);
