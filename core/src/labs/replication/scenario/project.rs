//! The fields of projects and their tables.

use super::system::{COMPRESSION, NEEDS, OWN_RPO, PRIORITY, Priority, START_UP};
use crate::base::{Bytes, EventRate, Message, Moment, Share, SimTime, Stress, Text};
use crate::scenario::{Name, OrNone, Stated, choice, field, section};

const NOT_MAXCOMPUTE: (&str, &str) = ("copy", "incremental");

section! {
    #[derive(Clone)]
    struct Project {
        name: Name = field("Name", "名称", "The project's name.", "项目的名称。").identity(),
        copy: CopyKind = field("What a copy sends", "复制内容",
            "MaxCompute sends the whole table or partition. Tools such as rsync send only what changed.",
            "MaxCompute 传输整张表或整个分区；rsync 等工具只传输变化的部分。").or("whole").main().brief("{}", "{}"),
        enable_event: bool = field("When to copy", "复制方式",
            "Copy after every write (true), or scan for changes at an interval (false).", "每次写入后立即复制（true），或按同步间隔定时扫描并复制（false）。")
            .or("false").sides(Text("On every change", "实时复制"), Text("On a schedule", "定时复制"))
            .setting("EnableEvent").unless(NOT_MAXCOMPUTE).brief("{}", "{}"),
        scan_meta_interval: Stated<SimTime> = field("Scan interval", "同步间隔",
            "The time between scans for changed tables and partitions.", "每隔多久扫描一次，并复制有变更的表和分区。")
            .or("6 h").least("1 ns").slider("1 min", "24 h").setting("ScanMetaInterval").unless(NOT_MAXCOMPUTE)
            .ignored_when("enable_event", Text("Ignored while every change is copied", "实时复制时不生效")),
        table: Vec<TableFields> = field("Tables", "表", "Each table or partition is copied on its own. Enter a bucket or a folder as a table.",
            "每张表或每个分区单独复制；存储桶或目录也按表填写。")
            .main().fresh("Add table", "添加表", r#"{ name = "table_#", size = "100 GB", writes = { every = "1 h" } }"#).shared(),
        rpo: Option<OrNone<SimTime>> = OWN_RPO,
        priority: Priority = PRIORITY,
        compression: f64 = COMPRESSION,
        needs: Option<Vec<String>> = NEEDS,
        start_up: Option<SimTime> = START_UP,
        changed_share: Option<Share> = field("Share changed per write", "每次写入的变化比例",
            "How much of a table or partition one write changes. It applies to imported tables, and to tables with no “Changed per write”.", "一次写入改变表或分区的多大比例。适用于导入的表，以及未填写“每次写入的变化量”的表。")
            .absent("all of it", "全部").shared(),
        copy_overhead: SimTime = field("Fixed time per copy", "每次复制的固定耗时",
            "The time that each copy spends before it sends data, such as to start a job or list files.", "传输数据之前花费的时间，例如启动作业或列举文件。").or("0 s").measured(),
        copy_timeout: Option<SimTime> = field("Copy timeout", "复制超时",
            "A copy that takes longer than this is aborted, and starts again from byte 0.", "超过这个时间的复制会被中断，并从头重传。")
            .least("1 s").absent("no limit", "不限").measured(),
        instance_count: Option<u64> = field("Copy instances", "复制实例数",
            "Limits the project's copy rate to this count × the rate of one instance (see Assumptions).", "项目的复制速率不超过“实例数 × 单实例速率”（单实例速率见“假设”）。")
            .range("1", "100000").absent("no limit", "不限").setting("InstanceCount").unless(NOT_MAXCOMPUTE),
        copies_at_once: Option<u64> = field("Copies at once", "并发复制数",
            "How many copies this project runs at the same time. It overrides the value under Assumptions.", "该项目同时进行的复制数，优先于“假设”中的同名设置。").range("1", "100").absent("as assumed", "同假设"),
        scan_offset: Stated<SimTime> = field("Scan offset", "扫描偏移",
            "Delays every scan. With a 6 h interval and a 1 h offset, scans run at 07:00, 13:00 and so on.", "把每次扫描推迟这么久。间隔 6 小时、偏移 1 小时，则在 07:00、13:00 等时刻扫描。").or("0 s"),
        multi_cluster: bool = field("Multi-cluster project", "多集群项目",
            "MaxCompute cannot replicate a single-cluster project. To protect one, recreate it as a multi-cluster project.", "MaxCompute 的单集群项目无法复制；要保护它，须重建为多集群项目。").or("true").shared(),
        replicated: bool = field("Replication switched on", "已开启复制",
            "If this is off, a site failure loses the whole project. A new MaxCompute project has it off.", "关闭时，机房故障会丢失整个项目。新建的 MaxCompute 项目默认关闭。").or("true"),
        confirmed: bool = field("Settings confirmed", "配置已确认",
            "An import turns this off if it had to guess the project's replication settings. Goals are not proven until you turn it on.",
            "导入时若只能猜测项目的复制配置，会关闭此项。重新开启之前，目标一律视为未经证实。").or("true").shared(),
        source_location: Option<String> = field("Source in SyncObject", "SyncObject 源集群",
            "Must equal the primary's name, letter case included.", "必须与主集群名称完全一致，区分大小写。")
            .absent("the primary", "同主集群"),
        dest_location: Option<String> = field("Target in SyncObject", "SyncObject 目标集群",
            "Must equal the standby's name, letter case included.", "必须与备集群名称完全一致，区分大小写。")
            .absent("the standby", "同备集群"),
        imported_as: Option<String> = field("Imported writes", "导入的写入记录",
            "The project's name in the imported files. The run replays the writes listed under that name.", "该项目在导入文件中的名称。模拟使用该名称下的写入记录。")
            .brief("imported", "来自导入").shared(),
    }

    #[derive(Clone)]
    struct TableFields {
        name: Name = field("Name", "名称", "The table's name.", "表的名称。"),
        size: Bytes = field("Size", "大小", "The table's size at the start of the run, with all its partitions.", "模拟开始时整张表（所有分区）的大小。").brief("{}", "{}"),
        partitions: u64 = field("Partitions", "分区数", "The table is split into this many equal partitions. Writes go to the newest one.", "各分区大小相同，写入落在最新的分区。")
            .or("1").least("1").brief("{} partitions", "{} 个分区"),
        new_partition_every: Option<SimTime> = field("New partition every", "新分区周期",
            "How often writes move to a new partition. It starts empty if “Growth per write” is set, and otherwise is as large as the others.",
            "每隔多久改为写入一个新分区。填写了“每次写入增量”时，新分区从零开始增长；否则与其他分区一样大。").least("1 s").absent("never", "不新建"),
        growth: Option<Bytes> = field("Growth per write", "每次写入增量",
            "What a write adds to its table or partition.", "每次写入使表或分区增大多少。"),
        changed: Option<Bytes> = field("Changed per write", "每次写入的变化量",
            "How much data one write changes. An incremental copy sends this much per write, and a lost write counts as this much lost data.",
            "一次写入改变多少数据。增量复制按此计算传输量，故障时也按此计算丢失的数据量。")
            .absent("not known", "未知").brief("{} changed", "每次变化 {}"),
        writes: Option<Writes> = field("Writes", "写入",
            "When the table is written. Give a fixed interval, an average rate or a list of times.", "表在何时写入。固定间隔、平均频率、指定时刻，三者选填其一。").main(),
        backfill: Vec<Backfill> = field("Backfills", "补数据", "Rewrites of old partitions.", "对历史分区的重写。")
            .fresh("Add backfill", "添加补数据", r#"{ at = "02:00", partitions = 1 }"#),
    }

    #[derive(Clone)]
    struct Writes {
        every: Option<SimTime> = field("Every", "固定间隔", "The time between writes. The first write is at “From”.", "相邻两次写入的间隔。第一次写入在“开始时刻”。")
            .least("1 ns").excludes(&["rate", "at"]).brief("every {}", "每 {}写入"),
        rate: Option<EventRate> = field("At random", "平均频率", "Writes come at random times (Poisson), at this average rate, such as 6/h.", "按此平均频率随机写入（泊松过程），例如 6/h。")
            .excludes(&["every", "at"]).brief("about {}", "约 {}"),
        at: Option<Vec<Moment>> = field("At these times", "指定时刻", "The time of each write, such as 01:00, 13:30.", "每次写入的时刻，例如 01:00, 13:30。")
            .excludes(&["every", "rate"]).brief("at {}", "{} 写入"),
        from: Option<Moment> = field("From", "开始时刻", "No write comes before this.", "此前没有写入。").absent("the start", "从头开始"),
        until: Option<Moment> = field("Until", "结束时刻", "No write comes at or after this.", "此刻及之后没有写入。").absent("the end", "直到结束"),
        daily: bool = field("Repeat each day", "每天重复",
            "Repeats the first day's writes every day. For writes that go on past midnight, enter 02:00 of the next day as 26:00.",
            "每天重复第一天的写入。写入时段跨零点时，次日 02:00 请写成 26:00。").or("false").brief("daily", "每天"),
    }

    #[derive(Clone)]
    struct Backfill {
        at: Moment = field("Starts at", "开始时刻", "When the first partition is rewritten.", "重写第一个分区的时刻。").brief("{}", "{}"),
        partitions: u64 = field("Partitions", "分区数",
            "How many existing partitions are rewritten. With 14, the newest 14 are rewritten, from oldest to newest.", "重写多少个已有分区。填 14 表示从旧到新重写最近的 14 个分区。")
            .least("1").brief("{} partitions", "{} 个分区"),
        every: SimTime = field("Time between", "间隔", "The time between rewriting one partition and the next.", "相邻两个分区的重写间隔。").or("0 s"),
    }
}

choice! {
    enum CopyKind {
        Whole = "whole", "Whole tables", "整表";
        Incremental = "incremental", "Only changes", "仅增量";
    }
}

choice! {
    /// Why a project has no copy on the standby.
    enum Unprotected {
        SingleCluster = "single-cluster", "single-cluster, so it must be recreated", "单集群项目，需要重建";
        SwitchedOff = "replication-off", "replication is off", "未开启复制";
    }
}

impl Project {
    /// Only such a project gets advice in MaxCompute's terms.
    pub fn is_maxcompute(&self) -> bool {
        self.copy == CopyKind::Whole
    }

    /// Whether a write can change less than its whole table or partition.
    pub fn knows_changes(&self) -> bool {
        let says_so =
            |table: &TableFields| table.changed.is_some() || (table.growth.is_some() && !self.is_maxcompute());
        self.changed_share.is_some() || self.table.iter().any(says_so)
    }

    /// How much an ordinary write changes of a table or partition that then has this size. Under incremental copies, a
    /// table that gives only its growth is taken to be appended to.
    pub fn changed(&self, table: &TableFields, size: u64) -> u64 {
        let growth = table.growth.map(|growth| growth.0 as u64).filter(|growth| *growth > 0);
        let stated = table.changed.map(|changed| changed.0 as u64).or(self.share_changed(size));
        stated
            .or(growth.filter(|_| !self.is_maxcompute()))
            .map_or(size, |bytes| bytes.max(growth.unwrap_or(0)).min(size))
    }

    pub fn share_changed(&self, size: u64) -> Option<u64> {
        self.changed_share.map(|share| (size as f64 * share.0).ceil() as u64)
    }

    /// The bytes that cross the link for this much data.
    pub fn compressed(&self, bytes: u64) -> u64 {
        if self.compression == 1.0 { bytes } else { (bytes as f64 / self.compression).ceil() as u64 }
    }

    pub fn unprotected(&self) -> Option<Unprotected> {
        match (self.multi_cluster, self.replicated) {
            (false, _) => Some(Unprotected::SingleCluster),
            (true, false) => Some(Unprotected::SwitchedOff),
            (true, true) => None,
        }
    }

    pub fn is_protected(&self) -> bool {
        self.unprotected().is_none()
    }

    /// Whether the project is assumed to be protected, although the user has not confirmed its settings.
    pub fn is_unconfirmed(&self) -> bool {
        self.is_protected() && !self.confirmed
    }

    /// The project's name and the reason, if it is unprotected.
    pub fn describe_unprotected(&self) -> Option<Message> {
        let reason = self.unprotected()?.choice().label;
        Some(say!("{name} ({reason})", "{name}（{reason}）", name = Stress(&self.name.0), reason))
    }
}

impl Writes {
    /// When writes start and stop; for daily writes, on the first day.
    pub fn window(&self) -> (SimTime, SimTime) {
        let end = if self.daily { SimTime::DAY } else { SimTime::NEVER };
        (self.from.map_or(SimTime::ZERO, |from| from.0), self.until.map_or(end, |until| until.0))
    }
}
