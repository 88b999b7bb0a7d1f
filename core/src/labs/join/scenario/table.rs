//! The fields of each side of a join.

use super::ENGINE;
use crate::base::{Bytes, Share};
use crate::scenario::{Name, choice, field, section};

section! {
    struct TableFields {
        name: Option<Name> = field("Name", "表名", "The table's name in SQL, such as DW.SALES. Put a part in double quotes to keep its case.",
            "与 SQL 中的写法相同，如 DW.SALES；需要区分大小写的部分请加双引号。").absent("t1, t2", "t1、t2").shared(),
        column: Option<Name> = field("Key column", "关联列", "The name of the join column. For a composite key, separate the names with commas.", "关联列的列名。复合键的各列名用逗号分隔。")
            .absent("k", "k").shared(),
        key_type: String = field("Key type", "键类型",
            "char(n), varchar(n), nvarchar2(n), text, smallint, int, bigint, numeric(p,s), date, timestamp or uuid. For a composite key, separate the types with commas.",
            "char(n)、varchar(n)、nvarchar2(n)、text、smallint、int、bigint、numeric(p,s)、date、timestamp 或 uuid；复合键的各列类型用逗号分隔。").main(),
        distributed_by: Distribution = field("Distributed by", "分布列", "How the table is stored on the nodes.", "表在各节点上的存储方式。")
            .or("other").main(),
        keys: Vec<KeyFields> = field("Keys", "键", "Key values, with the number of rows of each. With an imported run, the row counts come from the run, and these only identify its hot keys.", "各键值及其行数。导入运行记录后，行数以运行记录为准，这些键只用于确定倾斜值的取值。")
            .main().fresh("Add key", "添加键", r##"{ value = "#", rows = 1000 }"##).shared(),
        hint: Option<Vec<String>> = field("Skew hint", "倾斜 hint",
            "Up to 10 key values to spread, in place of those that the statistics show. Salting uses them too.", "指定要打散的键值（最多 10 个），不再依据统计信息判断；加盐时也使用这些值。"),
        hint_null: bool = field("NULL in the hint", "hint 包含 NULL", "Adds NULL to the skew hint, as one of its 10 values.", "把 NULL 加入倾斜 hint，计入 10 个值的上限。").or("false"),
        trim: bool = field("Join on trim(key)", "按 trim(键) 关联", "Removes the key's outer blanks before comparing. The planner has no statistics for trim(key), so they show no hot key.", "比较前去掉键两端的空格。优化器没有 trim(键) 的统计信息，无法据此发现倾斜值。").or("false"),
        row_width: Bytes = field("Row width", "行宽", "The bytes per row, counting only the columns that the query reads.", "每行的字节数，只计查询读取的列。").or("100 B").range("1 B", "1 GB").shared(),
        shuffle_bytes: Option<Bytes> = field("Shuffle bytes written", "Shuffle 写入量",
            "The compressed size of this table's shuffle. In the Spark UI's SQL tab, it is “shuffle bytes written” on the Exchange under the join.",
            "此表 shuffle 数据压缩后的大小，即 Spark UI 的 SQL 页中，关联下方 Exchange 节点的“shuffle bytes written”。")
            .absent("38.5% of rows × row width", "行数 × 行宽的 38.5%").least("1 B").shown_when(ENGINE, "spark").shared(),
        map_tasks: Option<u64> = field("Map tasks", "Map 任务数",
            "The number of tasks in the stage that writes this table's shuffle (Spark UI, Stages tab). A partition splits into at most this many pieces.",
            "写出此表 shuffle 数据的 Stage 的任务数，见 Spark UI 的 Stages 页。一个分区最多拆成这么多份。")
            .absent("one per 128 MiB of rows", "每 128 MiB 数据一个").range("1", "10000000").shown_when(ENGINE, "spark").shared(),
        filter: Share = field("Rows that pass other filters", "其他过滤条件的选择率",
            "The share of rows that pass a filter on another column.", "通过其他列上过滤条件的行所占比例。").or("100%").shared(),
        outer_join_nulls: u64 = field("NULLs from an outer join", "外连接产生的 NULL",
            "The number of additional rows whose key an earlier outer join set to NULL.", "另有多少行的键被之前的外连接补成了 NULL。").or("0").shared(),
        after_join: bool = field("Comes from a join", "来自之前的关联", "This input is the result of an earlier join, and not a stored table.", "此输入是之前某次关联的结果，而不是存储的表。")
            .or("false").shown_when(ENGINE, "gaussdb").shared(),
        statistics: StatsState = field("Statistics", "统计信息", "The state of the table's statistics. The planner finds hot keys in them, so stale or missing statistics can hide one.", "表的统计信息状态。优化器靠它发现倾斜值，过期或缺失时可能漏掉。")
            .or("current").shown_when(ENGINE, "gaussdb"),
        buckets: Option<u64> = field("Buckets", "分桶数",
            "The number of hash buckets of a table that is distributed by the join key.", "按关联键分布的表的哈希分桶数。")
            .range("1", "16384").absent("the engine's", "引擎默认"),
        observed_rows: Option<Vec<u64>> = field("Observed rows per node", "实测各节点行数",
            "The rows that each node of the real cluster stores. They give the storage skew, and each node's load if the table is not redistributed.",
            "真实集群中各节点存储的行数。用于计算存储倾斜；表不做重分布时，也决定各节点的负载。").shared(),
        estimated: bool = field("Counts are estimates", "行数为估算值", "Set by an import of statistics or of a top-N list.", "导入统计信息或 Top N 列表时设置。").or("false").shared(),
        keys_imported: bool = field("Keys are imported", "键来自导入",
            "Set by an import. A report then shows only the keys that its results name, and leaves the scenario out.",
            "导入时设置。此时报告只显示结论中提到的键，并且不包含场景。").or("false").shared(),
        imported_from: Option<String> = field("Imported from", "导入来源",
            "The file whose keys are packed into this scenario. Clear it to remove those keys.", "该文件中的键已打包存入场景；清空此项即可去除这些键。").shared(),
        tail: Option<Tail> = field("Generated keys", "自动生成的键",
            "Generates the keys 1 to N, to stand for the table's ordinary keys. Equal numbers in the two tables match.", "生成 1 到 N 的键，代表表中的普通键。两张表中编号相同的键相互匹配。").shared(),
        rest: Option<Rest> = field("Unnamed keys", "未列出的键",
            "The keys that statistics or a top-N list did not name. They are assumed to match the other table's keys, starting with its most frequent.", "统计信息或 Top N 列表没有列出的键。假定它们与另一张表的键匹配，从行数最多的键开始。").shared(),
        analyzed: Vec<Analyzed> = field("Stale statistics", "过期的统计信息",
            "The most common values that the last ANALYZE found. They are used only if Statistics is Stale.", "上次 ANALYZE 得到的高频值，仅在统计信息为“已过期”时使用。")
            .fresh("Add value", "添加值", r##"{ value = "#", share = "30%" }"##).shown_when(ENGINE, "gaussdb").shared(),
    }

    struct KeyFields {
        value: Option<String> = field("Value", "值", "A composite key is written as (a,1).", "复合键写作 (a,1)。").verbatim().excludes(&["null"]),
        null: Option<bool> = field("Is NULL", "为 NULL", "The key is NULL. Give this or a value.", "该键为 NULL。与“值”二选一。").absent("no", "否").excludes(&["value"]).brief("NULL", "NULL"),
        rows: u64 = field("Rows", "行数", "How many rows have this key.", "有多少行是这个键。").brief("× {}", "{} 行"),
    }

    struct Tail {
        rows: u64 = field("Rows", "行数", "The total rows of the generated keys.", "这些键的总行数。").brief("{} rows", "{} 行"),
        distinct: u64 = field("Distinct keys", "不同键的个数", "How many keys to generate.", "生成多少个键。").brief("{} keys", "{} 个键"),
        zipf: f64 = field("Zipf exponent", "Zipf 指数", "0 gives each key equal rows. At 1, key 2 has half the rows of key 1, and key 3 a third.", "0 表示各键行数相同。取 1 时，键 2 的行数是键 1 的 1/2，键 3 是 1/3。")
            .or("0").range("0", "100"),
    }

    #[derive(Clone, Copy, Default)]
    struct Rest {
        rows: u64 = field("Rows", "行数", "The total rows, divided evenly among these keys.", "总行数，在这些键之间平均分配。").brief("{} rows", "{} 行"),
        distinct: u64 = field("Distinct keys", "不同键的个数", "How many keys share those rows.", "这些行分属多少个键。").brief("{} keys", "{} 个键"),
    }

    struct Analyzed {
        value: String = field("Value", "值", "A most common value.", "一个高频值。").verbatim(),
        share: Share = field("Share", "占比", "The value's share of the rows at the last ANALYZE.", "上次 ANALYZE 时该值占总行数的比例。").brief("{}", "{}"),
    }
}

impl TableFields {
    /// Where a row is stored has nothing to do with its key.
    pub fn is_stored_regardless_of_key(&self) -> bool {
        matches!(self.distributed_by, Distribution::Other | Distribution::Even)
    }

    /// The unnamed keys of a placeholder table do not count.
    pub fn has_own_keys(&self) -> bool {
        !self.keys.is_empty() || self.imported_from.is_some() || self.tail.is_some() || self.estimated
    }

    pub fn has_imported_keys(&self) -> bool {
        self.keys_imported || self.imported_from.is_some() || self.estimated
    }
}

choice! {
    enum Distribution {
        Other = "other", "Another column", "其他列";
        Even = "even", "Evenly, after a rebuild", "重建后均匀分布";
        Key = "key", "The join key", "关联键";
        Replicated = "replicated", "Replicated", "复制表";
    }
}

choice! {
    enum StatsState {
        Current = "current", "Current", "最新";
        Stale = "stale", "Stale", "已过期";
        Missing = "missing", "Missing", "缺失";
    }
}
