//! The fields of events.

use crate::base::{BitRate, Moment, SimTime};
use crate::scenario::{choice, field, section};

section! {
    #[derive(Clone)]
    struct Event {
        at: Moment = field("At", "时刻", "When the event happens, such as 07:00 or 7h.", "事件发生的时刻，例如 07:00 或 7h。").brief("{}", "{}"),
        action: EventAction = field("Action", "动作", "What happens.", "发生什么。").brief("{}", "{}"),
        project: Option<String> = field("Project", "项目", "The project that the event applies to.", "作用于哪个项目。")
            .about(&["project"]).absent("all", "全部").only_when("action", &["fix-names", "sync-now", "set-policy"]).brief("{}", "{}"),
        enable_event: Option<bool> = field("Copy on every change", "实时复制",
            "Switching this on also scans once, to copy the changes that were waiting for a scan.", "开启时会先扫描一次，以免遗漏已有变更。")
            .absent("unchanged", "不变").only_when("action", &["set-policy"]),
        scan_meta_interval: Option<SimTime> = field("Scan interval", "同步间隔",
            "The new interval. The next scan comes this long after the event.", "新的同步间隔。下一次扫描在事件发生后再过这么久。")
            .least("1 ns").absent("unchanged", "不变").only_when("action", &["set-policy"]),
        instance_count: Option<u64> = field("Copy instances", "复制实例数", "The new count. It also applies to copies that are already running.", "新的实例数，对进行中的复制也立即生效。")
            .range("1", "100000").absent("unchanged", "不变").only_when("action", &["set-policy"]),
        cap: Option<BitRate> = field("Replication cap", "复制限速", "The new cap. Leave it empty to remove the cap.", "新的限速值。留空表示取消限速。")
            .least("1 bit/s").only_when("action", &["set-cap"]).brief("{}", "{}"),
        bandwidth: Option<BitRate> = field("Bandwidth", "带宽", "The link's new bandwidth.", "专线的新带宽。")
            .least("1 bit/s").only_when("action", &["set-bandwidth"]).brief("{}", "{}"),
    }
}

choice! {
    enum EventAction {
        LinkDown = "link-down", "Link down", "专线中断";
        LinkUp = "link-up", "Link up", "专线恢复";
        SyncNow = "sync-now", "Scan now", "立即扫描";
        FixNames = "fix-names", "Fix cluster names", "修正集群名称";
        RestartService = "restart-service", "Restart service", "重启服务";
        SetPolicy = "set-policy", "Change policy", "调整策略";
        SetCap = "set-cap", "Change cap", "调整复制限速";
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
