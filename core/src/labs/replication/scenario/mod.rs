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
            "How long to simulate. The run starts at 00:00, with both sites in sync.", "模拟多长时间。模拟从 00:00 开始，此时两个机房的数据一致。")
            .or("24 h").least("1 s").brief("{}", "{}").shared(),
        seed: u64 = header::SEED,
        goal: GoalFields = field("Goal", "目标", "What the design must meet.", "设计必须满足的条件。").main().shared(),
        link: Link = field("Link", "专线", "The network between the two sites.", "两个机房之间的网络。").main(),
        project: Vec<Project> = field("Project", "项目",
            "A group of tables or files with one copy policy: a MaxCompute project, or a store with incremental copies.",
            "使用同一复制策略的一组表或文件：MaxCompute 项目，或支持增量复制的存储。")
            .main().fresh("Add project or store", "添加项目或存储", r#"{ name = "project_#" }"#).shared_items(),
        stream: Vec<LogStream> = field("Log stream", "日志流",
            "A log that is sent as it is written, such as a database's redo log.", "边写边传的日志，例如数据库的 redo 日志。")
            .main().fresh("Add log stream", "添加日志流", r#"{ name = "log_#", rate = "10 MB/s" }"#).shared_items(),
        failure: Vec<FailureTime> = field("Failure times", "故障时刻",
            "The times at which to test a failure of the primary site. If you list none, the worst moments of the run are used.", "假设主机房在哪些时刻发生故障。不填则取模拟中最差的时刻。")
            .absent("worst moments", "最差时刻").fresh("Add failure time", "添加故障时刻", r#"{ at = "14:00" }"#).shared(),
        clusters: Clusters = field("Cluster names", "集群名称",
            "MaxCompute's two clusters. Each project's SyncObject setting must spell these names exactly.", "MaxCompute 主备集群的名称。各项目的 SyncObject 配置必须与之完全一致。").shared(),
        event: Vec<Event> = field("Events", "事件", "Changes during the run, such as a link outage.", "模拟过程中发生的变化，例如专线中断。")
            .fresh("Add event", "添加事件", r#"{ at = "12:00", action = "sync-now" }"#)
            .shared_actions(&["link-down", "link-up", "set-bandwidth"]),
        primary: Primary = field("Primary's load", "主机房负载",
            "Copies run as jobs on the primary, so its other work slows them.", "复制以作业形式在主集群运行，会被其他作业拖慢。").shared(),
        standby: StandbyFields = field("Standby storage", "备机房存储", "The standby's disk space, and whether it starts with the data.", "备机房的存储空间，以及开始时是否已有数据。"),
        failover: FailoverFields = field("Failover steps", "切换步骤",
            "The steps of switching to the standby. They run in order, before any system starts. Take the times from your own drills.",
            "切换到备机房的各个步骤。依次完成后，各系统才开始启动。耗时请以实际演练为准。"),
        prices: Prices = cost::PRICES,
        assumptions: Assumptions = field("Assumptions", "假设",
            "Guesses at behaviour that the vendor does not document.", "厂商文档未说明、只能推测的行为。").shared(),
        _option: Vec<OptionFields> = option::LIST,
        imported: Option<ImportedRows> = field("Imported writes", "导入的写入记录",
            "Filled in by an import, so that this one file holds the whole study.", "由导入生成，这样一个文件就包含完整的分析。").hidden().shared(),
    }

    #[derive(Clone)]
    struct GoalFields {
        rpo: Option<OrNone<SimTime>> = field("RPO", "恢复点目标（RPO）",
            "Recovery point objective. With 2 h, a site failure may lose at most the last 2 hours of writes.", "机房故障时最多允许丢失多长时间的数据。填 2 h，表示最多丢失最近 2 小时的写入。")
            .slider("1 min", "2 d"),
        rto: Option<SimTime> = field("RTO", "恢复时间目标（RTO）",
            "Recovery time objective: the longest that service may be down after a site failure.", "机房故障后，最迟多久必须恢复服务。").main(),
        at_most: Bounds = goal::AT_MOST,
        at_least: Bounds = goal::AT_LEAST,
        equals: Bounds = goal::EQUALS,
    }

    #[derive(Clone)]
    struct Link {
        bandwidth: BitRate = field("Bandwidth", "带宽", "The link's speed in each direction, such as 10 Gbit/s.", "专线每个方向的带宽，例如 10 Gbit/s。")
            .least("1 bit/s").slider("100 Mbit/s", "100 Gbit/s"),
        cap: Option<BitRate> = field("Replication cap", "复制限速",
            "The most bandwidth that replication may use in each direction. With no cap, it can fill the link.", "复制在每个方向最多可用的带宽。不填则可占满专线。")
            .least("1 bit/s").slider("100 Mbit/s", "100 Gbit/s"),
        other_traffic: Option<Daily<BitRate>> = field("Other traffic", "其他流量",
            "Traffic that shares the link with replication, in each direction. Give one rate, or rates by time of day: 08:00 3 Gbit/s; 20:00 1 Gbit/s",
            "与复制共用专线的流量（每个方向）。可填一个速率，或按时段填写：08:00 3 Gbit/s; 20:00 1 Gbit/s。").shared(),
        latency: SimTime = field("Latency", "时延",
            "MaxCompute needs 5 ms or less for metadata, and 20 ms or less for data.", "MaxCompute 的元数据要求不超过 5 ms，数据要求不超过 20 ms。").or("2 ms").measured(),
    }

    #[derive(Clone)]
    struct Clusters {
        primary: Name = field("Primary", "主集群", "The cluster that takes writes.", "接收写入的集群。")
            .or("ClusterA").brief("{}", "{}"),
        standby: Name = field("Standby", "备集群", "The cluster that receives the copies.", "接收副本的集群。")
            .or("ClusterB").brief("{}", "{}"),
    }

    #[derive(Clone)]
    struct Primary {
        copy_rate: Option<BitRate> = field("Copy rate when idle", "空闲时复制速率",
            "How fast the primary can send copies when it runs no other jobs.", "主集群没有其他作业时的最大复制速率。")
            .least("1 bit/s").absent("no limit", "不限").brief("{}", "{}"),
        busy: Option<Daily<Share>> = field("Load from other jobs", "其他作业的负载",
            "At 80%, copies get 20% of the idle copy rate. Give one value, or values by time of day: 01:00 80%; 06:00 20%",
            "填 80% 表示复制速率只有空闲时的 20%。可填一个比例，或按时段填写：01:00 80%; 06:00 20%").absent("0%", "0%"),
    }

    #[derive(Clone)]
    struct StandbyFields {
        starts_empty: bool = field("Starts empty", "初始为空",
            "Simulates the first full copy (seeding). All existing data is queued at time 0, and its RPO counts from then.",
            "模拟首次全量同步：存量数据在 0 时刻全部排队，其 RPO 从该时刻算起。").or("false").brief("starts empty", "初始为空").shared(),
        reclaim_after: Option<SimTime> = field("Reclaim after", "回收延迟",
            "How long an old copy stays on the standby's disk after a newer copy replaces it.", "旧副本被新副本取代后，还在备机房的磁盘上保留多久。").absent("never", "不回收"),
        capacity: Option<Bytes> = field("Capacity", "容量",
            "The standby's disk space. A copy that would not fit waits until there is room.", "备机房的存储空间。空间不足时，复制会一直等到腾出空间。")
            .absent("no limit", "不限").brief("{}", "{}").measured(),
    }

    #[derive(Clone)]
    struct FailoverFields {
        detect: Option<SimTime> = field("Detect the failure", "发现故障", "The time from the failure until someone notices it.", "从故障发生到有人发现的时间。").measured(),
        decide: Option<SimTime> = field("Decide to switch", "决定切换", "The time from noticing the failure until the order to fail over.", "从发现故障到下达切换指令的时间。").measured(),
        repoint: Option<SimTime> = field("Repoint the domains", "切换域名",
            "The time to point the domain names at the standby's virtual IPs. MaxCompute has two: for commands and for Tunnel.",
            "把域名指向备机房 VIP 所需的时间。MaxCompute 有命令和 Tunnel 两个域名。").measured(),
        dns_expiry: Option<SimTime> = field("Let DNS expire", "等待 DNS 过期",
            "The time until clients stop using the cached addresses.", "客户端缓存的旧地址失效所需的时间。").measured(),
        resume_jobs: Option<SimTime> = field("Resume jobs", "恢复作业",
            "The time to get jobs running on the standby.", "作业在备机房恢复运行所需的时间。").measured(),
    }

    #[derive(Clone)]
    struct Prices {
        currency: Option<String> = cost::CURRENCY,
        link_gbps_month: Option<f64> = field("Link, per Gbit/s per month", "专线（每 Gbit/s 每月）",
            "This price is multiplied by the link's bandwidth, however much of it is used.", "此单价乘以专线带宽，与实际用量无关。").shared(),
        traffic_tb: Option<f64> = field("Traffic, per TB", "流量（每 TB）",
            "This price is multiplied by the replication traffic in both directions, scaled from the run to 30 days.", "此单价乘以双向的复制流量；流量按模拟结果折算为 30 天。").shared(),
        storage_tb_month: Option<f64> = field("Storage, per TB per month", "存储（每 TB 每月）",
            "This price is multiplied by the standby's peak storage.", "此单价乘以备机房的存储峰值。").shared(),
        one_off: Option<f64> = cost::ONE_OFF,
        fixed_month: Option<f64> = cost::FIXED_MONTH,
        _months: u64 = cost::MONTHS,
    }

    #[derive(Clone)]
    struct Assumptions {
        merge_queued: bool = field("Merge waiting copies", "合并排队中的复制",
            "On: with EnableEvent, a new write updates the copy that is already waiting. Off: each write queues its own copy. Incremental copies always merge.",
            "开启：实时复制时，新的写入并入已在排队的复制。关闭：每次写入各排一次复制。增量复制总是合并。").or("false"),
        copies_at_once: u64 = field("Copies at once", "并发复制数",
            "How many copies one project runs at the same time in each direction. They share the project's bandwidth equally.", "每个项目每个方向同时进行的复制数，平分该项目的带宽。")
            .or("1").range("1", "100"),
        scan_order: ScanOrder = field("Order within a scan", "扫描入队顺序",
            "The order in which a scan queues the tables that changed. They are then copied in that order.", "一次扫描发现多张表有变更时，按什么顺序排队复制。").or("file"),
        instance_rate: BitRate = field("Rate of one instance", "单实例速率",
            "How fast one copy instance sends data, usually 10 to 50 MB/s. It matters only for projects that set “Copy instances”.", "一个复制实例的传输速率，通常为 10 至 50 MB/s。只影响设置了“复制实例数”的项目。").or("30 MB/s").least("1 bit/s")
            .works_through(&["instance_count"]),
        replication_first: bool = field("Replication goes first", "复制优先占用带宽",
            "On: when the link is full, other traffic gets what replication leaves. Off: replication gets what other traffic leaves.",
            "开启：专线跑满时，其他流量只能使用复制剩下的带宽。关闭：复制只能使用其他流量剩下的带宽。").or("true")
            .works_through(&["other_traffic"]),
        storm_interval: Option<SimTime> = field("Storm interval", "名称风暴的重传间隔",
            "How often a project with wrong cluster names scans, and so copies everything again.",
            "集群名称有误的项目每隔多久扫描一次并全量重传。").least("1 s").absent("each scan", "与同步间隔相同")
            .works_through(&["source_location", "dest_location"]),
        round_trips: u64 = field("Round trips per copy", "每次复制的往返次数",
            "Network round trips before a copy sends data. Each one adds the link's latency.", "每次复制在传输数据前需要几次网络往返。每次往返增加一个专线时延。")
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
