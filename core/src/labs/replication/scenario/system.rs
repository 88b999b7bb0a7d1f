//! Log streams, and what they have in common with projects. Either is a *system*.

use super::Project;
use crate::base::{BitRate, Bytes, Moment, SimTime};
use crate::scenario::{Daily, Field, Name, OrNone, choice, field, section};

pub(super) const OWN_RPO: Field = field(
    "Own RPO goal",
    "单独的 RPO 目标",
    "An RPO goal for this system only, in place of the overall goal. Enter none if the system needs no RPO goal.",
    "只针对该系统的 RPO 目标，优先于总体目标。填 none 表示不作要求。",
)
.absent("overall goal", "同总体目标")
.shared();
pub(super) const PRIORITY: Field = field(
    "Link priority",
    "专线优先级",
    "A system gets only the bandwidth that higher priorities do not use. Systems of equal priority share it fairly.",
    "系统只能使用更高优先级剩下的带宽；同一优先级的系统公平分配带宽。",
)
.or("normal");
pub(super) const COMPRESSION: Field = field(
    "Compression ratio",
    "压缩比",
    "At 3, the link carries a third of the bytes. Sizes on disk do not change.",
    "填 3 表示专线只传输三分之一的字节；磁盘上的大小不变。",
)
.or("1")
.range("1", "1000");
pub(super) const NEEDS: Field = field(
    "Depends on",
    "依赖",
    "After a site failure, this system starts only when these projects and log streams are running again.",
    "故障切换时，该系统须等这些项目和日志流恢复后才能启动。",
)
.refers(&["project", "stream"])
.shared();
pub(super) const START_UP: Field = field(
    "Start-up time",
    "启动耗时",
    "How long this system takes to start on the standby after a site failure.",
    "故障切换时，在备机房启动所需的时间。",
)
.measured();

section! {
    #[derive(Clone)]
    struct LogStream {
        name: Name = field("Name", "名称", "The database or log.", "数据库或日志的名称。").identity(),
        rate: Option<Daily<BitRate, 1440>> = field("Write rate", "写入速率",
            "How fast the log is written, before compression. Give one rate, or rates by time of day: 08:00 40 MB/s; 20:00 5 MB/s",
            "日志的生成速率（压缩前）。可填一个速率，或按时段填写：08:00 40 MB/s; 20:00 5 MB/s")
            .main().excludes(&["imported_as"]).absent("imported", "来自导入").brief("{}", "{}").shared(),
        rpo: Option<OrNone<SimTime>> = OWN_RPO.main(),
        priority: Priority = PRIORITY.main(),
        size: Option<Bytes> = field("Database size", "数据库大小",
            "The standby stores this much. After a site failure, all of it must be copied back to the rebuilt site.", "备机房要保存的数据量。机房故障后，这些数据须全部回传到重建的机房。")
            .main().brief("{}", "{}").shared(),
        apply_rate: Option<BitRate> = field("Apply rate", "回放速率",
            "How fast the standby applies the log. Log that is received but not yet applied adds to RTO.",
            "备库回放日志的速率。已收到但尚未回放的日志会延长 RTO。").least("1 bit/s").absent("no limit", "不限").measured(),
        compression: f64 = COMPRESSION,
        needs: Option<Vec<String>> = NEEDS,
        start_up: Option<SimTime> = START_UP,
        imported_as: Option<String> = field("Imported rates", "导入的速率",
            "The stream's name in the imported files. The run uses the rates listed under that name.", "该日志流在导入文件中的名称；模拟将使用对应的速率。")
            .excludes(&["rate"]).brief("imported", "来自导入").shared(),
    }

    #[derive(Clone)]
    struct FailureTime {
        at: Moment = field("At", "时刻", "When the primary site fails, such as 03:10. For the second day, enter 1d 03:10.", "主机房发生故障的时刻，例如 03:10；第二天写作 1d 03:10。").brief("{}", "{}"),
    }
}

choice! {
    /// In the order in which the link serves them.
    enum Priority {
        High = "high", "High", "高";
        Normal = "normal", "Normal", "普通";
        Low = "low", "Low", "低";
    }
}

/// The fields that projects and streams share. A design numbers its systems with the projects first.
#[derive(Clone, Copy)]
pub(crate) struct System<'a> {
    pub name: &'a String,
    pub own_rpo: Option<OrNone<SimTime>>,
    pub priority: Priority,
    pub compression: f64,
    pub needs: &'a [String],
    pub start_up: Option<SimTime>,
    pub is_protected: bool,
}

impl System<'_> {
    /// Whether the user wrote that it needs no protection.
    pub fn is_exempt(&self) -> bool {
        self.own_rpo.is_some_and(|goal| goal.0.is_none())
    }
}

impl Project {
    pub fn system(&self) -> System<'_> {
        let Self { rpo: own_rpo, priority, compression, start_up, .. } = *self;
        let (name, needs) = (&self.name.0, self.needs.as_deref().unwrap_or_default());
        System { name, own_rpo, priority, compression, needs, start_up, is_protected: self.is_protected() }
    }
}

impl LogStream {
    pub fn system(&self) -> System<'_> {
        let Self { rpo: own_rpo, priority, compression, start_up, .. } = *self;
        let (name, needs) = (&self.name.0, self.needs.as_deref().unwrap_or_default());
        System { name, own_rpo, priority, compression, needs, start_up, is_protected: true }
    }

    pub fn bytes(&self) -> u128 {
        self.size.map_or(0, |size| size.0)
    }
}
