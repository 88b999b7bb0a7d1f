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
        seed: u64 = field("Random seed", "随机种子", "Decides which random salt each row gets.", "决定每一行抽到的盐值。").or("1").hidden().shared(),
        cluster: Cluster = field("Cluster", "集群", "The engine and its nodes.", "数据库引擎及其节点。").main(),
        join: Join = field("Join", "关联", "The join's type, and the strategy that runs it.", "关联的类型和执行策略。").main(),
        left: TableFields = field("Left table", "左表", "The first input.", "关联的第一个输入。").main(),
        right: TableFields = field("Right table", "右表", "The second input.", "关联的第二个输入。").main(),
        step: StepFields = field("Aggregate or window", "聚合或窗口",
            "An optional second query that groups one table's rows by its join key.", "可选的第二个查询：按关联键对其中一张表分组。"),
        adaptive: Adaptive = field("Adaptive split", "自适应拆分",
            "How Spark's adaptive execution (AQE) splits skewed partitions.", "Spark 自适应执行（AQE）拆分倾斜分区的参数。").shown_when(ENGINE, "spark"),
        observed: ObservedFields = field("Real run", "实际运行", "What a real run measured. The predicted times are scaled to it.", "实际运行的测量值，用于校准预测的耗时。").shared(),
        goal: GoalFields = field("Goal", "目标", "Limits that the figures must meet.", "各项指标必须满足的条件。").shared(),
        prices: Prices = cost::PRICES,
        defects: Defects = field("Defects", "人为缺陷",
            "Deliberate engine bugs, for teaching. Each sends rows to the wrong nodes.", "供教学使用的引擎缺陷，每一项都会把数据行发往错误的节点。"),
        assumptions: Assumptions = field("Assumptions", "假设",
            "Guessed values that the cost and the estimates depend on.", "计算代价和估算行数时使用的假定值。").shared(),
        _option: Vec<OptionFields> = option::LIST,
        imported: Option<ImportedKeys> = field("Imported data", "导入的数据",
            "Written by an import, so that one file is the whole study.", "导入时生成，使一个文件即包含整个分析。").hidden().shared(),
    }

    struct Cluster {
        engine: Dbms = field("Engine", "引擎", "The engine whose hash function and skew handling are simulated.", "模拟哪个引擎的哈希函数和倾斜优化。").or("gaussdb").main(),
        nodes: u64 = field("Nodes", "节点数", "In GaussDB, the number of data nodes (DN). In Spark, the number of shuffle partitions (spark.sql.shuffle.partitions), not of machines.", "GaussDB 中是数据节点（DN）数；Spark 中是 shuffle 分区数（spark.sql.shuffle.partitions），不是机器数。")
            .least("1").slider("2", "4096"),
        cores: Option<u64> = field("Cores", "核数", "The cores of all executors together: how many tasks can run at once.", "所有 Executor 的总核数，即可同时运行的任务数。")
            .range("1", "1000000").absent("one per task", "每个任务一个").main().shown_when(ENGINE, "spark"),
        skew_option: SkewOption = field("Skew handling (RLBT)", "倾斜优化（RLBT）",
            "On spreads a hot key's rows over all nodes. Lazy ignores statistics after a join or a filter on another column. Off spreads nothing, even with a hint.",
            "开启：把倾斜值的行打散到各节点。保守：表经过关联或其他列的过滤后，不再使用统计信息。关闭：不打散，hint 也不生效。")
            .or("normal").main().setting("skew_option").shown_when(ENGINE, "gaussdb"),
        dop: u64 = field("Threads per node", "每节点线程数", "The threads that run the join on each node. Rows that are hashed by one key all go to one thread.", "每个节点上执行关联的线程数。按哈希重分布时，同一个键的行只会进入一个线程。")
            .or("1").range("1", "64").setting("query_dop").shown_when(ENGINE, "gaussdb"),
        string_hash_compatible: bool = field("Compatible string hash", "字符串哈希兼容",
            "When on, char, varchar and text use the same hash. Do not change it on a live cluster: stored rows may then be on the wrong nodes.",
            "开启后，char、varchar 和 text 使用相同的哈希。请勿在运行中的集群上修改，否则已存数据可能位于错误的节点。")
            .or("false").setting("string_hash_compatible").shown_when(ENGINE, "gaussdb"),
        loaded_hash_compatible: Option<bool> = field("Compatible string hash at load time", "数据入库时的字符串哈希兼容",
            "The value of string_hash_compatible when the tables were loaded. It decided which node stores each row.", "数据入库时 string_hash_compatible 的取值，它决定了每一行存在哪个节点。")
            .absent("as now", "与现在相同").shown_when(ENGINE, "gaussdb").shared(),
        broadcast_threshold: Bytes = field("Broadcast threshold", "自动广播阈值",
            "Without a hint, Spark broadcasts a table up to this size. 0 turns that off.", "没有 hint 时，Spark 只广播不超过此大小的表；0 表示关闭。")
            .or("10 MiB").setting("autoBroadcastJoinThreshold").shown_when(ENGINE, "spark"),
        memory: Bytes = field("Memory per node", "每节点内存", "The memory that the join's hash table may use. A larger table spills to disk, and a larger broadcast is not recommended.", "关联的哈希表可用的内存。哈希表超过它就要写磁盘，广播的表超过它则不推荐广播。")
            .or("1 GiB").least("1 B"),
        network: BitRate = field("Network per node", "每节点带宽", "Each node's bandwidth. A slower network makes plans that move many rows cost more.", "每个节点的网络带宽。带宽越低，传输行数多的执行计划代价越高。")
            .or("10 Gbit/s").least("1 bit/s"),
    }

    struct Join {
        r#type: JoinType = field("Type", "关联类型", "The SQL join type. It also limits which table may be broadcast.", "SQL 的关联类型，它也决定了哪张表可以广播。").or("inner").main().shared(),
        strategy: JoinStrategy = field("Strategy", "执行策略",
            "Auto takes the plan that the engine would choose. Redistribute hashes rows by the key, with the engine's skew handling. Broadcast copies one table to every node. Salt rewrites the query to split hot keys.",
            "自动：采用引擎会选择的执行计划。重分布：按关联键哈希，并应用引擎的倾斜优化。广播：把一张表复制到所有节点。加盐：改写查询以拆分倾斜值。").or("auto").main(),
        broadcast: Option<Which> = field("Table to broadcast", "广播的表", "The table that is copied to every node.", "复制到所有节点的那张表。")
            .absent("the right table, if the join type allows", "右表（若关联类型允许）").main().shown_when("join.strategy", "broadcast"),
        salts: Option<u64> = field("Salts", "盐值个数", "Each row of a hot key gets one of this many random suffixes, so the key hashes to several nodes.", "倾斜值的每一行从这么多个盐值中随机取一个，从而哈希到多个节点。")
            .range("1", "65536").absent("8 per thread", "每线程 8 个").main().shown_when("join.strategy", "salt"),
        separate_nulls: bool = field("Keep NULL keys out of the join", "NULL 键不参与关联",
            "Rows with a NULL key are filtered out, or added with UNION ALL if the result needs them.", "过滤掉键为 NULL 的行；若结果需要这些行，则用 UNION ALL 补回。").or("false"),
        where_key: Option<String> = field("Only this key", "只查此键",
            "Adds WHERE key = this value on the left table. The planner applies it to the right table too.", "在左表上添加条件 WHERE 关联键 = 此值，优化器会将其推导到右表。")
            .absent("all keys", "所有键").main().verbatim().shared(),
    }

    struct StepFields {
        r#type: Option<StepType> = field("Operation", "操作", "What is done to each key's rows.", "对每个键的数据行执行的操作。").brief("{}", "{}").shared(),
        table: Which = field("Table", "表", "The table that this query reads, after that table's filters.", "读取哪张表过滤后的数据行。").or("left").shared(),
        skip_hot_keys: bool = field("Filter out hot keys", "过滤掉倾斜值",
            "Leaves the hot keys' rows out, which changes the result. Nothing else removes the skew of a window function.", "不处理倾斜值的行，结果会因此改变。窗口函数的倾斜只能这样消除。").or("false"),
    }

    struct Adaptive {
        enabled: bool = field("Split skewed partitions", "拆分倾斜分区", "Spark joins a skewed partition in several tasks, if the join type allows it.", "在关联类型允许时，Spark 把倾斜分区拆成多个任务。")
            .or("true").setting("skewJoin.enabled"),
        threshold: Bytes = field("Skew threshold", "倾斜分区阈值", "A partition is skewed only if its compressed size is over this.", "分区压缩后大于此值，才可能被判为倾斜。").or("256 MiB"),
        factor: f64 = field("Skew factor", "倾斜分区因子", "A partition is skewed only if it is also over this many times the median size.", "分区还须大于中位数的这一倍数，才被判为倾斜。")
            .or("5").setting("skewedPartitionFactor"),
        advisory_size: Bytes = field("Advisory partition size", "建议分区大小",
            "Spark splits a skewed partition into pieces of this size, or of the other partitions' mean size if that is larger.", "Spark 按此大小拆分倾斜分区；若其他分区的平均大小更大，则按平均大小拆分。").or("64 MiB").least("1 B"),
        partitioning_needed: bool = field("A later step needs the partitioning", "后续算子依赖此分区方式",
            "Turn this on if a GROUP BY, window or join on the same key follows. Spark then splits nothing unless it is forced.", "若后面还有按同一个键的 GROUP BY、窗口函数或关联，请开启。此时除非强制，Spark 不会拆分。").or("false").shared(),
        force: bool = field("Force the split", "强制拆分", "Spark splits even if a later step needs the partitioning. That adds a shuffle.", "即使后续算子依赖此分区方式也拆分，代价是多一次 shuffle。").or("false").setting("forceOptimizeSkewedJoin"),
        coalesce: bool = field("Coalesce small partitions", "合并小分区", "Spark merges neighbouring small partitions, up to the advisory partition size.", "Spark 合并相邻的小分区，直到达到建议分区大小。")
            .or("false").setting("coalescePartitions.enabled"),
        parallelism_first: bool = field("Keep a task per core", "优先保证每核一个任务", "Spark merges less, so that each core still has a task.", "合并分区时，尽量让每个核都有任务可做。")
            .or("true").setting("parallelismFirst"),
        least_size: Bytes = field("Minimum task size", "任务的最小大小", "Coalescing aims to leave no task smaller than this.", "合并分区时，尽量使每个任务不小于此值。").or("1 MiB").setting("minPartitionSize"),
    }

    struct ObservedFields {
        join: Option<u64> = field("Join of the imported run", "所选的关联",
            "The number of the join that is studied. An import sets it, together with the tables' fields.", "正在分析的关联的编号，导入时与两张表的字段一同设置。").hidden(),
        took: Option<SimTime> = field("The query took", "查询耗时", "The real time of the whole query. Give it to see predicted times without importing a plan or a log.", "整个查询的实际耗时。填写后，不导入执行计划或日志也能预测各策略的耗时。").least("1 ms"),
        outside_join: SimTime = field("Time outside the join", "关联以外的耗时", "The part of the query's time that no join strategy changes.", "查询耗时中不随关联策略改变的部分。").or("0 s"),
        work: Option<u64> = field("Work of the timed plan", "计时所用执行计划的工作量",
            "The work, in rows, of the plan that really took that time. A plan with half this work is predicted to join in half the time.", "实际计时的那个执行计划的工作量，以行计。工作量减半，预测的关联耗时也减半。")
            .least("1").absent("the current plan's", "取当前执行计划的值"),
        nodes: Option<u64> = field("Nodes in the real run", "实际运行的节点数", "The number of nodes that ran the query. Give it if the imported plan does not show it.", "实际执行查询的节点数。导入的执行计划没有显示节点数时填写。").range("1", "65536"),
        result_checked: bool = field("Result checked", "已核对结果",
            "Turn this on once the check query has given the same counts with and without RLBT.", "在开启和关闭 RLBT 时分别执行核对查询，结果相同后再开启此项。").or("false").shown_when(ENGINE, "gaussdb"),
    }

    struct GoalFields {
        at_most: Bounds = goal::AT_MOST,
        at_least: Bounds = goal::AT_LEAST,
        equals: Bounds = goal::EQUALS,
    }

    struct Defects {
        skip_cast: bool = field("Hash without a cast", "哈希前不转换类型",
            "Each table hashes the key as its own type, so equal keys may go to different nodes.", "两张表各按自己的类型计算哈希，相等的键可能被发往不同节点。")
            .or("false").brief("no cast", "不转换类型"),
        one_sided: bool = field("Handle hot keys on one side only", "只在一侧处理倾斜值",
            "One table spreads or salts a hot key, but the other does not copy the rows that match it.", "一张表打散倾斜值或为其加盐，另一张表却没有复制与之匹配的行。")
            .or("false").brief("one-sided", "只处理一侧"),
        copy_preserved: bool = field("Copy a preserved side", "复制保留侧",
            "A table's rows are copied even if its unmatched rows are output, as the left table's are in a left join.", "即使某张表未匹配的行也要输出（如左外连接的左表），仍然复制它的行。")
            .or("false").brief("copies a preserved side", "复制保留侧"),
        assume_colocated: bool = field("Assume co-location", "误判为同分布",
            "A table that is distributed by its key is never redistributed, even if its hash or buckets differ from the other table's.", "表只要按关联键分布就不再重分布，即使哈希或分桶与另一张表不一致。")
            .or("false").brief("assumes co-location", "误判为同分布"),
    }

    struct Assumptions {
        rows_a_second: u64 = field("Rows per second per thread", "单线程每秒关联行数",
            "The assumed speed of a join. The cost uses it to convert network time into rows.", "假定的关联速度。计算代价时，用它把网络传输时间折算成行数。")
            .or("10000000").least("1"),
        overlap: Share = field("Overlap of unnamed keys", "未列出的键的重合度",
            "Statistics and top-N lists leave most keys unnamed. This share of those keys is assumed to be in the other table too, if it has enough keys.",
            "统计信息和 Top N 列表不会列出全部键。假定未列出的键中有这一比例也存在于另一张表（以另一张表的键数为限）。").or("100%"),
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
