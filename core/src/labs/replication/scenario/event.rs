//! The fields of events.

use crate::base::{BitRate, Moment, SimTime};
use crate::scenario::{choice, field, section};

section! {
    #[derive(Clone)]
    struct Event {
        at: Moment = field("At", "时刻", "As in 07:00 or 7h.", "例如 07:00 或 7h。").brief("{}", "{}"),
        action: EventAction = field("Action", "动作", "What happens.", "发生什么。").brief("{}", "{}"),
        project: Option<String> = field("Project", "项目", "The project that it applies to.", "作用于哪个项目。")
            .about(&["project"]).absent("all", "全部").only_when("action", &["fix-names", "sync-now", "set-policy"]).brief("{}", "{}"),
        enable_event: Option<bool> = field("Copy on every change", "实时复制",
            "Switching it on scans once, so that no change is left behind.", "开启时会先扫描一次，以免遗漏已有变更。")
            .absent("unchanged", "不变").only_when("action", &["set-policy"]),
        scan_meta_interval: Option<SimTime> = field("Scan interval", "同步间隔",
            "The next scan comes one new interval later.", "下一次扫描在一个新间隔之后。")
            .least("1 ns").absent("unchanged", "不变").only_when("action", &["set-policy"]),
        instance_count: Option<u64> = field("Copy instances", "复制实例数", "Applies at once, to running copies too.", "立即生效，包括进行中的复制。")
            .range("1", "100000").absent("unchanged", "不变").only_when("action", &["set-policy"]),
        cap: Option<BitRate> = field("Replication cap", "带宽限制", "Leave it out to lift the cap.", "留空表示取消限制。")
            .least("1 bit/s").only_when("action", &["set-cap"]).brief("{}", "{}"),
        bandwidth: Option<BitRate> = field("Bandwidth", "带宽", "The link's new bandwidth.", "链路的新带宽。")
            .least("1 bit/s").only_when("action", &["set-bandwidth"]).brief("{}", "{}"),
    }
}

choice! {
    enum EventAction {
        LinkDown = "link-down", "Link down", "链路中断";
        LinkUp = "link-up", "Link up", "链路恢复";
        SyncNow = "sync-now", "Scan now", "立即扫描";
        FixNames = "fix-names", "Fix names", "修正名称";
        RestartService = "restart-service", "Restart service", "重启服务";
        SetPolicy = "set-policy", "Change policy", "调整策略";
        SetCap = "set-cap", "Change cap", "调整带宽限制";
        SetBandwidth = "set-bandwidth", "Change bandwidth", "调整带宽";
    }
}

impl Event {
    pub fn applies_to(&self, project: &str) -> bool {
        self.project.as_deref().is_none_or(|name| name == project)
    }
}

/// How far the repair of a name storm gets within the run: the names must be fixed, and then the service restarted. A
/// variant holds the index of its event in the file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StormRepair {
    NotBegun,
    NamesFixed(usize),
    Restarted(usize),
}
