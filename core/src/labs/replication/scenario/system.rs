//! Log streams, and what they have in common with projects. Either is a *system*.

use super::Project;
use crate::base::{BitRate, Bytes, Moment, SimTime};
use crate::scenario::{Daily, Field, Name, OrNone, choice, field, section};

pub(super) const OWN_RPO: Field = field(
    "Own RPO goal",
    "单独的 RPO 目标",
    "Replaces the overall goal for this system. Write none to exempt it.",
    "取代总体目标；填 none 表示不作要求。",
)
.absent("overall goal", "同总体目标")
.shared();
pub(super) const PRIORITY: Field = field(
    "Link priority",
    "链路优先级",
    "A system gets only what higher priorities leave. Equal priorities share the link fairly.",
    "只能使用更高优先级剩下的带宽；同一优先级公平分享链路。",
)
.or("normal");
pub(super) const COMPRESSION: Field = field(
    "Compression ratio",
    "压缩比",
    "At 3, the link carries a third of the bytes. Sizes on disk do not change.",
    "填 3 表示链路只传输三分之一的字节；磁盘上的大小不变。",
)
.or("1")
.range("1", "1000");
pub(super) const NEEDS: Field = field(
    "Needs",
    "依赖",
    "After a failure, it starts only when these projects and streams are back.",
    "故障切换时，须等这些项目和日志流恢复后才能启动。",
)
.refers(&["project", "stream"])
.shared();
pub(super) const START_UP: Field = field(
    "Start-up time",
    "启动耗时",
    "After a failure, how long it takes to start on the standby.",
    "故障切换时，在备机房启动所需的时间。",
)
.measured();

section! {
    #[derive(Clone)]
    struct LogStream {
        name: Name = field("Name", "名称", "The database or log.", "数据库或日志的名称。").identity(),
        rate: Option<Daily<BitRate, 1440>> = field("Write rate", "写入速率",
            "Before compression. One rate, or steps over the day: 08:00 40 MB/s; 20:00 5 MB/s",
            "压缩前的速率。可填一个速率，或按时段填写：08:00 40 MB/s; 20:00 5 MB/s")
            .main().excludes(&["imported_as"]).absent("imported", "来自导入").brief("{}", "{}").shared(),
        rpo: Option<OrNone<SimTime>> = OWN_RPO.main(),
        priority: Priority = PRIORITY.main(),
        size: Option<Bytes> = field("Database size", "数据库大小",
            "What the standby stores, and what must be copied back after a failure.", "备机房要保存的数据量，也是故障后须回传的数据量。")
            .main().brief("{}", "{}").shared(),
        apply_rate: Option<BitRate> = field("Apply rate", "回放速率",
            "How fast the standby applies the log. Log that is received but not yet applied adds to RTO.",
            "备库回放日志的速率。已收到但尚未回放的日志会延长 RTO。").least("1 bit/s").absent("no limit", "不限").measured(),
        compression: f64 = COMPRESSION,
        needs: Option<Vec<String>> = NEEDS,
        start_up: Option<SimTime> = START_UP,
        imported_as: Option<String> = field("Imported rates", "导入的速率",
            "The stream's name in the imported files. It replays their rates.", "该日志流在导入文件中的名称；模拟将使用对应的速率。")
            .excludes(&["rate"]).brief("imported", "来自导入").shared(),
    }

    #[derive(Clone)]
    struct FailureTime {
        at: Moment = field("At", "时刻", "As in 03:10, or 1d 03:10 for the second day.", "例如 03:10；第二天写作 1d 03:10。").brief("{}", "{}"),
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
