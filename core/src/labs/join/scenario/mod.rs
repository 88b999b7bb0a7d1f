//! The fields of a join scenario.

mod check;
mod hashing;
mod table;

pub(super) use check::{Design, KeyShare, MOST_HOT_KEYS};
pub(super) use hashing::BUCKETS;
pub(super) use table::{Distribution, Rest, StatsState, TableFields, Tail};

use super::Side;
use crate::base::{BitRate, Bytes, Share, SimTime};
use crate::report::cost::{self, Prices};
use crate::report::{Bounds, goal};
use crate::scenario::option::{self, OptionFields};
use crate::scenario::{choice, field, header, section};

const ENGINE: &str = "cluster.engine";

section! {
    struct Scenario {
        _format: u64 = header::FORMAT,
        _kind: String = header::KIND,
        title: Option<String> = header::TITLE,
        seed: u64 = field("Random seed", "随机种子", "It decides which salt each row draws.", "决定每一行抽到的盐值。").or("1").hidden().shared(),
        cluster: Cluster = field("Cluster", "集群", "The engine and its nodes.", "数据库引擎及其节点。").main(),
        join: Join = field("Join", "关联", "What is asked, and how it is run.", "查询内容及其执行方式。").main(),
        left: TableFields = field("Left table", "左表", "The first input.", "关联的第一个输入。").main(),
        right: TableFields = field("Right table", "右表", "The second input.", "关联的第二个输入。").main(),
        step: StepFields = field("Aggregate or window", "聚合或窗口",
            "A second query, over one table's rows by their key.", "按关联键对其中一张表再做一次查询。"),
        adaptive: Adaptive = field("Adaptive split", "自适应拆分",
            "Spark's rule for skewed partitions.", "Spark 处理倾斜分区的规则。").shown_when(ENGINE, "spark"),
        observed: ObservedFields = field("Real run", "实际运行", "It calibrates the predicted times.", "用于校准预测的耗时。").shared(),
        goal: GoalFields = field("Goal", "目标", "What the design must meet.", "方案必须满足的条件。").shared(),
        prices: Prices = cost::PRICES,
        defects: Defects = field("Defects", "人为缺陷",
            "For teaching. Each changes only where rows go.", "供教学使用。每一项都只改变数据行的去向。"),
        assumptions: Assumptions = field("Assumptions", "假设",
            "Guesses that the cost and the estimates rest on.", "代价和估算所依据的推测。").shared(),
        _option: Vec<OptionFields> = option::LIST,
        imported: Option<ImportedKeys> = field("Imported data", "导入的数据",
            "Written by an import, so that one file is the whole study.", "导入时生成，使一个文件即包含完整方案。").hidden().shared(),
    }

    struct Cluster {
        engine: Dbms = field("Engine", "引擎", "Whose hash and skew rules apply.", "采用哪个引擎的哈希和倾斜规则。").or("gaussdb").main(),
        nodes: u64 = field("Nodes", "节点数", "Data nodes (DN), or Spark's shuffle partitions.", "数据节点（DN）数，或 Spark 的 shuffle 分区数。")
            .least("1").slider("2", "4096"),
        cores: Option<u64> = field("Cores", "核数", "The tasks that can run at once.", "可同时运行的任务数。")
            .range("1", "1000000").absent("one per task", "每个任务一个").main().shown_when(ENGINE, "spark"),
        skew_option: SkewOption = field("Skew handling (RLBT)", "倾斜优化（RLBT）",
            "Lazy distrusts statistics after a join or a filter on another column. Off ignores hints too.",
            "lazy 在经过关联或其他列的过滤后不再信任统计信息；off 连 hint 也忽略。")
            .or("normal").main().setting("skew_option").shown_when(ENGINE, "gaussdb"),
        dop: u64 = field("Threads per node", "每节点线程数", "More threads do not split one key.", "增加线程也无法拆分同一个键。")
            .or("1").range("1", "64").setting("query_dop").shown_when(ENGINE, "gaussdb"),
        string_hash_compatible: bool = field("Compatible string hash", "字符串哈希兼容",
            "char, varchar and text hash alike. Do not change it on a live cluster: stored rows may hash elsewhere.",
            "char、varchar 和 text 使用相同的哈希。请勿在运行中的集群上修改：已存数据可能被哈希到别处。")
            .or("false").setting("string_hash_compatible").shown_when(ENGINE, "gaussdb"),
        loaded_hash_compatible: Option<bool> = field("The same, when tables were loaded", "建表导数时的字符串哈希兼容",
            "Stored rows lie where the setting of that time put them.", "已存数据的位置由当时的设置决定。")
            .absent("as now", "与现在相同").shown_when(ENGINE, "gaussdb").shared(),
        broadcast_threshold: Bytes = field("Broadcast threshold", "自动广播阈值",
            "Without a hint, Spark broadcasts a table up to this size. 0 turns that off.", "没有 hint 时，Spark 只广播不超过此大小的表；0 表示关闭。")
            .or("10 MiB").setting("autoBroadcastJoinThreshold").shown_when(ENGINE, "spark"),
        memory: Bytes = field("Memory per node", "每节点内存", "What the join's hash table may use.", "关联的哈希表可用的内存。")
            .or("1 GiB").least("1 B"),
        network: BitRate = field("Network per node", "每节点带宽", "It weighs traffic in the cost.", "决定网络流量在代价中的权重。")
            .or("10 Gbit/s").least("1 bit/s"),
    }

    struct Join {
        r#type: JoinType = field("Type", "关联类型", "Which rows come out.", "决定输出哪些行。").or("inner").main().shared(),
        strategy: JoinStrategy = field("Strategy", "执行策略",
            "Auto takes the plan that the engine would. Redistribute applies whatever skew is detected.",
            "自动：采用引擎自己会选择的计划。重分布：识别到倾斜就进行处理。").or("auto").main(),
        broadcast: Option<Which> = field("Table to broadcast", "广播的表", "Under the broadcast strategy.", "用于广播策略。")
            .absent("right, where legal", "右表（若允许）").main().shown_when("join.strategy", "broadcast"),
        salts: Option<u64> = field("Salts", "盐值个数", "How many salted keys each hot key becomes.", "每个倾斜值被拆成多少个加盐键。")
            .range("1", "65536").absent("8 a thread", "每线程 8 个").main().shown_when("join.strategy", "salt"),
        separate_nulls: bool = field("Keep NULL keys out of the join", "NULL 键不参与关联",
            "They are filtered out, or added with UNION ALL if the result needs them.", "将其过滤掉；若结果需要这些行，则用 UNION ALL 补回。").or("false"),
        where_key: Option<String> = field("Only this key", "只查此键",
            "WHERE on the left key. The planner infers it for the right.", "对左表关联键的 WHERE 条件，优化器会将其推导到右表。")
            .absent("all keys", "所有键").main().verbatim().shared(),
    }

    struct StepFields {
        r#type: Option<StepType> = field("Operation", "操作", "What is done to each key's rows.", "对每个键的数据行执行的操作。").brief("{}", "{}").shared(),
        table: Which = field("Table", "表", "Whose rows it reads, after their filters.", "读取哪张表过滤后的数据行。").or("left").shared(),
        skip_hot_keys: bool = field("Filter out hot keys", "过滤掉倾斜值",
            "The only cure for a window. It changes the result.", "窗口函数唯一的解决办法，但会改变结果。").or("false"),
    }

    struct Adaptive {
        enabled: bool = field("Split skewed partitions", "拆分倾斜分区", "On a side that the join type allows.", "仅限关联类型允许的一侧。")
            .or("true").setting("skewJoin.enabled"),
        threshold: Bytes = field("Larger than", "大小阈值", "A skewed partition is larger than this, in compressed bytes.", "倾斜分区压缩后须大于此值。").or("256 MiB"),
        factor: f64 = field("Times the median", "中位数倍数", "It is also larger than the median times this.", "且须大于中位数的这一倍数。")
            .or("5").setting("skewedPartitionFactor"),
        advisory_size: Bytes = field("Size of a piece", "拆分后的大小",
            "Or the mean of the other partitions, if that is larger.", "若其他分区的平均值更大，则取该平均值。").or("64 MiB").least("1 B"),
        partitioning_needed: bool = field("A later step needs the partitioning", "后续步骤依赖此分区方式",
            "Such as a GROUP BY on the join key. Spark then splits nothing.", "例如按关联键 GROUP BY。此时 Spark 不会拆分。").or("false").shared(),
        force: bool = field("Force the split", "强制拆分", "It adds a shuffle.", "会增加一次 shuffle。").or("false").setting("forceOptimizeSkewedJoin"),
        coalesce: bool = field("Coalesce small partitions", "合并小分区", "Up to the size of a piece.", "合并后不超过拆分后的大小。")
            .or("false").setting("coalescePartitions.enabled"),
        parallelism_first: bool = field("Keep a task per core", "优先保证每核一个任务", "Coalescing stops there.", "合并到此为止。")
            .or("true").setting("parallelismFirst"),
        least_size: Bytes = field("Minimum task size", "任务的最小大小", "After coalescing.", "指合并之后。").or("1 MiB").setting("minPartitionSize"),
    }

    struct ObservedFields {
        join: Option<u64> = field("Join of the imported run", "所选的关联",
            "Set by an import, with the fields that describe that join.", "导入时与描述该关联的各字段一同设置。").hidden(),
        took: Option<SimTime> = field("The query took", "查询耗时", "For a run with no log of its tasks.", "用于没有任务日志的运行。").least("1 ms"),
        outside_join: SimTime = field("Of that, outside the join", "其中关联以外的耗时", "No strategy changes it.", "不随策略改变。").or("0 s"),
        work: Option<u64> = field("Work of the timed plan", "计时计划的工作量",
            "In rows. It ties that time to one plan, so that changes are measured against it.", "以行计。它把耗时固定到某个计划上，之后的改动都以此为基准。")
            .least("1").absent("the present plan's", "取当前计划的值"),
        nodes: Option<u64> = field("Nodes in the real run", "实际运行的节点数", "For a plan that does not show them.", "用于没有显示节点数的执行计划。").range("1", "65536"),
        result_checked: bool = field("Result checked", "已核对结果",
            "The check query gave the same counts with and without RLBT.", "开启和关闭 RLBT 时，核对查询的结果相同。").or("false").shown_when(ENGINE, "gaussdb"),
    }

    struct GoalFields {
        at_most: Bounds = goal::AT_MOST,
        at_least: Bounds = goal::AT_LEAST,
        equals: Bounds = goal::EQUALS,
    }

    struct Defects {
        skip_cast: bool = field("Hash without a cast", "哈希前不转换类型",
            "Each side hashes its own type, so equal keys may part.", "两侧各按自己的类型哈希，相等的键可能被分到不同节点。")
            .or("false").brief("no cast", "不转换类型"),
        one_sided: bool = field("Tell one side only", "只通知一侧",
            "One side spreads or salts a hot key, and the other does not copy its partners.", "一侧打散或加盐，另一侧却没有复制对应的行。")
            .or("false").brief("one-sided", "只通知一侧"),
        copy_preserved: bool = field("Copy a preserved side", "复制保留侧",
            "Rows are copied even on a side whose unmatched rows are output.", "即使某一侧未匹配的行也要输出，仍然复制该侧。")
            .or("false").brief("copies a preserved side", "复制保留侧"),
        assume_colocated: bool = field("Assume co-location", "误判为同分布",
            "A table distributed by its key stays put, whatever its hash or buckets.", "只要按关联键分布就不再重分布，不检查哈希和分桶是否一致。")
            .or("false").brief("assumes co-location", "误判为同分布"),
    }

    struct Assumptions {
        rows_a_second: u64 = field("Rows per second per thread", "单线程每秒关联行数",
            "Only its ratio to the network counts: it prices traffic in rows.", "只有它与带宽之比起作用：用于把流量折算成行数。")
            .or("10000000").least("1"),
        overlap: Share = field("Overlap of unnamed keys", "未列出的键的重合度",
            "The share of the keys that an export left unnamed which the other table has too, as far as it has keys.",
            "导出数据中未列出的键，有多大比例在另一张表中也存在（以另一张表的键数为限）。").or("100%"),
    }

    struct ImportedKeys {
        rows: String = field("Rows", "数据行", "The packed keys, run and DDL. Do not edit them.", "打包后的键、运行记录和 DDL，请勿编辑。"),
    }
}

choice! {
    enum Dbms {
        Gaussdb = "gaussdb", "GaussDB", "GaussDB";
        Spark = "spark", "Spark", "Spark";
    }
}

choice! {
    enum SkewOption {
        Normal = "normal", "On", "开启";
        Lazy = "lazy", "Lazy", "保守（lazy）";
        Off = "off", "Off", "关闭";
    }
}

choice! {
    enum JoinType {
        Inner = "inner", "Inner", "内连接";
        Left = "left", "Left outer", "左外连接";
        Right = "right", "Right outer", "右外连接";
        Full = "full", "Full outer", "全外连接";
        Semi = "semi", "Semi (EXISTS)", "半连接（EXISTS）";
        Anti = "anti", "Anti (NOT EXISTS)", "反连接（NOT EXISTS）";
    }
}

choice! {
    enum JoinStrategy {
        Auto = "auto", "Auto", "自动";
        Redistribute = "redistribute", "Redistribute", "重分布";
        Broadcast = "broadcast", "Broadcast", "广播";
        Salt = "salt", "Salt", "加盐";
    }
}

choice! {
    enum StepType {
        GroupBy = "group-by", "GROUP BY", "GROUP BY";
        Distinct = "distinct", "DISTINCT", "DISTINCT";
        Window = "window", "Window function", "窗口函数";
    }
}

choice! {
    enum Which {
        Left = "left", "Left", "左表";
        Right = "right", "Right", "右表";
    }
}

impl From<Which> for Side {
    fn from(which: Which) -> Self {
        Self::BOTH[which as usize]
    }
}

impl Scenario {
    pub(super) fn table(&self, side: Side) -> &TableFields {
        [&self.left, &self.right][side]
    }
}
