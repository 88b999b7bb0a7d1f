//! The fields of a replication scenario.

mod check;
mod clusters;
mod design;
mod event;
mod needs;
mod project;
mod system;
mod trigger;

pub(super) use design::Design;
pub(super) use event::{Event, EventAction, StormRepair};
pub(super) use project::{CopyKind, Project, TableFields, Writes};
pub(super) use system::{FailureTime, LogStream, Priority, System};
pub(super) use trigger::{CopyModel, Trigger};

use crate::base::{BitRate, Bytes, Share, SimTime, Text};
use crate::report::{Bounds, cost, goal};
use crate::scenario::option::{self, OptionFields};
use crate::scenario::{Daily, Name, OrNone, Section, choice, field, header, section};

section! {
    #[derive(Clone)]
    struct Scenario {
        _format: u64 = header::FORMAT,
        _kind: String = header::KIND,
        _title: Option<String> = header::TITLE,
        duration: SimTime = field("Length of the run", "模拟时长",
            "The run starts at midnight, with both sites in agreement.", "模拟从零点开始，此时两个机房的数据一致。")
            .or("24 h").least("1 s").brief("{}", "{}").shared(),
        seed: u64 = header::SEED,
        goal: GoalFields = field("Goal", "目标", "What the design must meet.", "方案必须满足的条件。").main().shared(),
        link: Link = field("Link", "链路", "The network between the two sites.", "两个机房之间的网络。").main(),
        project: Vec<Project> = field("Project", "项目",
            "Tables or files that are copied: a MaxCompute project, or a store with incremental copies.",
            "按副本复制的一组表或文件：MaxCompute 项目，或支持增量复制的存储。")
            .main().fresh("Add project or store", "添加项目或存储", r#"{ name = "project_#" }"#).shared_items(),
        stream: Vec<LogStream> = field("Log stream", "日志流",
            "A log that is sent as it is written, such as a database's redo log.", "边写边传的日志，例如数据库的 redo 日志。")
            .main().fresh("Add log stream", "添加日志流", r#"{ name = "log_#", rate = "10 MB/s" }"#).shared_items(),
        failure: Vec<FailureTime> = field("Failure times", "故障时刻",
            "When the primary site is lost. With none, the worst moments are examined.", "主机房何时发生故障；不填则分析最差时刻。")
            .absent("the worst", "最差时刻").fresh("Add failure time", "添加故障时刻", r#"{ at = "14:00" }"#).shared(),
        clusters: Clusters = field("Cluster names", "集群名称",
            "The names that each project's SyncObject must match exactly.", "各项目的 SyncObject 必须与这些名称完全一致。").shared(),
        event: Vec<Event> = field("Events", "事件", "What happens in mid-run.", "模拟过程中发生的事。")
            .fresh("Add event", "添加事件", r#"{ at = "12:00", action = "sync-now" }"#)
            .shared_actions(&["link-down", "link-up", "set-bandwidth"]),
        primary: Primary = field("Primary's load", "主机房负载",
            "Copies run as jobs on the primary, so its other work slows them.", "复制以作业形式在主集群运行，会被其他作业拖慢。").shared(),
        standby: StandbyFields = field("Standby storage", "备机房存储", "What the standby holds.", "备机房保存的数据。"),
        failover: FailoverFields = field("Failover steps", "切换步骤",
            "They come one after another, before any system starts. Take them from your own drills.",
            "这些步骤依次完成后，各系统才开始启动。耗时请以实际演练为准。"),
        prices: Prices = cost::PRICES,
        assumptions: Assumptions = field("Assumptions", "假设",
            "Guesses at behaviour that the vendor does not document.", "厂商文档未说明、只能推测的行为。").shared(),
        _option: Vec<OptionFields> = option::LIST,
        imported: Option<ImportedRows> = field("Imported writes", "导入的写入记录",
            "Written by an import, so that one file is the whole study.", "由导入生成，使一个文件即包含完整方案。").hidden().shared(),
    }

    #[derive(Clone)]
    struct GoalFields {
        rpo: Option<OrNone<SimTime>> = field("RPO", "恢复点目标（RPO）",
            "The most recent work that a site failure may lose.", "机房故障时，最多允许丢失多长时间的数据。")
            .slider("1 min", "2 d"),
        rto: Option<SimTime> = field("RTO", "恢复时间目标（RTO）",
            "The longest that customers may wait for service after a site failure.", "机房故障后，最迟多久必须恢复服务。").main(),
        at_most: Bounds = goal::AT_MOST,
        at_least: Bounds = goal::AT_LEAST,
        equals: Bounds = goal::EQUALS,
    }

    #[derive(Clone)]
    struct Link {
        bandwidth: BitRate = field("Bandwidth", "带宽", "In each direction, as in 10 Gbit/s.", "每个方向的带宽，例如 10 Gbit/s。")
            .least("1 bit/s").slider("100 Mbit/s", "100 Gbit/s"),
        cap: Option<BitRate> = field("Replication cap", "带宽限制",
            "The most that replication may use in each direction.", "复制在每个方向最多可用的带宽。")
            .least("1 bit/s").slider("100 Mbit/s", "100 Gbit/s"),
        other_traffic: Option<Daily<BitRate>> = field("Other traffic", "其他流量",
            "In each direction. One rate, or steps over the day: 08:00 3 Gbit/s; 20:00 1 Gbit/s",
            "每个方向的流量。可填一个速率，或按时段填写：08:00 3 Gbit/s; 20:00 1 Gbit/s").shared(),
        latency: SimTime = field("Latency", "时延",
            "MaxCompute needs 5 ms or less for metadata, and 20 ms or less for data.", "MaxCompute 的元数据要求不超过 5 ms，数据要求不超过 20 ms。").or("2 ms").measured(),
    }

    #[derive(Clone)]
    struct Clusters {
        primary: Name = field("Primary", "主集群", "The cluster that takes writes.", "接收写入的集群。")
            .or("ClusterA").brief("{}", "{}"),
        standby: Name = field("Standby", "备集群", "The cluster that takes copies.", "接收副本的集群。")
            .or("ClusterB").brief("{}", "{}"),
    }

    #[derive(Clone)]
    struct Primary {
        copy_rate: Option<BitRate> = field("Copy rate when idle", "空闲时复制速率",
            "The most that the primary can copy with nothing else to do.", "主集群没有其他作业时的最大复制速率。")
            .least("1 bit/s").absent("no limit", "不限").brief("{}", "{}"),
        busy: Option<Daily<Share>> = field("Busy share", "繁忙比例",
            "Copies get the rest. One share, or steps over the day: 01:00 80%; 06:00 20%",
            "复制只能使用剩余部分。可填一个比例，或按时段填写：01:00 80%; 06:00 20%").absent("0%", "0%"),
    }

    #[derive(Clone)]
    struct StandbyFields {
        starts_empty: bool = field("Starts empty", "初始为空",
            "Seeding: all existing data is queued at time 0, and counts as written then.",
            "首次全量同步：存量数据在 0 时刻全部入队，并视为在该时刻写入。").or("false").brief("starts empty", "初始为空").shared(),
        reclaim_after: Option<SimTime> = field("Reclaim after", "回收延迟",
            "How long a replaced copy stays on disk.", "被替换的副本在磁盘上保留多久。").absent("never", "不回收"),
        capacity: Option<Bytes> = field("Capacity", "容量",
            "A copy that would not fit waits until there is room.", "放不下的复制会一直等待，直到腾出空间。")
            .absent("no limit", "不限").brief("{}", "{}").measured(),
    }

    #[derive(Clone)]
    struct FailoverFields {
        detect: Option<SimTime> = field("Detect the failure", "发现故障", "Until someone knows.", "从故障发生到有人知晓。").measured(),
        decide: Option<SimTime> = field("Decide to switch", "决定切换", "Until the order is given.", "从知晓到下达切换指令。").measured(),
        repoint: Option<SimTime> = field("Repoint the domains", "切换域名",
            "Point the domains at the standby's virtual IPs. MaxCompute has two: commands and Tunnel.",
            "把域名指向备机房的 VIP；MaxCompute 有命令和 Tunnel 两个域名。").measured(),
        dns_expiry: Option<SimTime> = field("Let DNS expire", "等待 DNS 过期",
            "Until clients drop the old addresses.", "直到客户端不再使用旧地址。").measured(),
        resume_jobs: Option<SimTime> = field("Resume jobs", "恢复作业",
            "Until jobs run on the standby.", "直到作业在备机房恢复运行。").measured(),
    }

    #[derive(Clone)]
    struct Prices {
        currency: Option<String> = cost::CURRENCY,
        link_gbps_month: Option<f64> = field("Link, per Gbit/s a month", "链路（每 Gbit/s 每月）",
            "Charged on the bandwidth.", "按带宽计费。").shared(),
        traffic_tb: Option<f64> = field("Traffic, per TB", "流量（每 TB）",
            "Charged on both directions, scaled to 30 days.", "按双向流量计费，折算为 30 天。").shared(),
        storage_tb_month: Option<f64> = field("Storage, per TB a month", "存储（每 TB 每月）",
            "Charged on the standby's peak.", "按备机房存储峰值计费。").shared(),
        one_off: Option<f64> = cost::ONE_OFF,
        fixed_month: Option<f64> = cost::FIXED_MONTH,
        _months: u64 = cost::MONTHS,
    }

    #[derive(Clone)]
    struct Assumptions {
        merge_queued: bool = field("Merge waiting copies", "合并排队中的复制",
            "Under EnableEvent, a waiting copy takes a newer version instead of another copy being queued. Incremental copies always do.",
            "实时复制时，排队中的任务直接改传新版本，而不再另排一次；增量复制总是如此。").or("false"),
        copies_at_once: u64 = field("Copies at once", "并发复制数",
            "In each project and direction. They share the project's rate equally.", "每个项目每个方向同时进行的复制数，平分该项目的带宽。")
            .or("1").range("1", "100"),
        scan_order: ScanOrder = field("Order within a scan", "扫描入队顺序",
            "Each project's queue is then first come, first served.", "入队之后，各项目按先到先服务处理。").or("file"),
        instance_rate: BitRate = field("Rate of one instance", "单实例速率",
            "About 10 to 50 MB/s.", "约为 10 至 50 MB/s。").or("30 MB/s").least("1 bit/s"),
        replication_first: bool = field("Replication goes first", "复制优先占用带宽",
            "Other traffic gets what is left. Off, replication gets what is left.",
            "其他流量只能使用剩余带宽；关闭后，则复制只能使用剩余带宽。").or("true"),
        storm_interval: Option<SimTime> = field("Storm interval", "风暴间隔",
            "How often a project with wrong cluster names scans, and so copies everything again.",
            "集群名称有误的项目每隔多久扫描一次并全量重传。").least("1 s").absent("each scan", "同扫描间隔"),
        round_trips: u64 = field("Round trips per copy", "每次复制的往返次数",
            "Each delays the start of a copy by the link's latency.", "每次往返使复制推迟一个链路时延。")
            .or("0").range("0", "1000000"),
    }

    #[derive(Clone)]
    struct ImportedRows {
        source: Option<String> = field("Source", "来源", "The files that the rows came from.", "数据行来自哪些文件。"),
        rows: String = field("Rows", "数据行", "The packed rows. Do not edit them.", "打包后的数据行，请勿编辑。"),
    }
}

choice! {
    enum ScanOrder {
        File = "file", "As listed", "按列出顺序";
        SmallestFirst = "smallest-first", "Smallest first", "小的优先";
        LargestFirst = "largest-first", "Largest first", "大的优先";
    }
}

impl FailoverFields {
    pub fn steps(&self) -> impl Iterator<Item = (Text, SimTime)> {
        let times = [self.detect, self.decide, self.repoint, self.dns_expiry, self.resume_jobs];
        Self::FIELDS.iter().zip(times).filter_map(|(field, time)| Some((field.label, time?)))
    }

    /// It is unknown until the user gives the time of at least one step.
    pub fn total(&self) -> Option<SimTime> {
        self.steps().map(|(_, time)| time).reduce(|sum, time| sum + time)
    }
}
