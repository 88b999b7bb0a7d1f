//! The fields of each side of a join.

use super::ENGINE;
use crate::base::{Bytes, Share};
use crate::scenario::{Name, choice, field, section};

section! {
    struct TableFields {
        name: Option<Name> = field("Name", "表名", "As it stands in SQL, such as DW.SALES. Put a part in double quotes to keep its case.",
            "与 SQL 中的写法相同，如 DW.SALES；需要区分大小写的部分请加双引号。").absent("t1, t2", "t1、t2").shared(),
        column: Option<Name> = field("Key column", "关联列", "For a composite key, the names with commas between.", "复合键的各列名用逗号分隔。")
            .absent("k", "k").shared(),
        key_type: String = field("Key type", "键类型",
            "char(n), varchar(n), nvarchar2(n), text, smallint, int, bigint, numeric(p,s), date, timestamp or uuid. For a composite key, several with commas between.",
            "char(n)、varchar(n)、nvarchar2(n)、text、smallint、int、bigint、numeric(p,s)、date、timestamp 或 uuid；复合键的各列类型用逗号分隔。").main(),
        distributed_by: Distribution = field("Distributed by", "分布列", "How the table is stored on the nodes.", "表在各节点上的存储方式。")
            .or("other").main(),
        keys: Vec<KeyFields> = field("Keys", "键", "Values and their rows. With an imported run, they only name its hot keys.", "各键值及其行数。导入运行记录后，它们只用于确定倾斜值的取值。")
            .main().fresh("Add key", "添加键", r##"{ value = "#", rows = 1000 }"##).shared(),
        hint: Option<Vec<String>> = field("Skew hint", "倾斜 hint",
            "Up to 10 hot values, which replace the statistics. Salting uses them too.", "最多 10 个倾斜值，取代统计信息；加盐时也使用这些值。"),
        hint_null: bool = field("NULL in the hint", "hint 包含 NULL", "It counts as one of the 10.", "计入 10 个倾斜值之内。").or("false"),
        trim: bool = field("Join on trim(key)", "按 trim(键) 关联", "The result is text, and has no statistics.", "结果为 text 类型，且没有统计信息。").or("false"),
        row_width: Bytes = field("Row width", "行宽", "Of the columns that the query reads.", "查询所读各列的总宽度。").or("100 B").range("1 B", "1 GB").shared(),
        shuffle_bytes: Option<Bytes> = field("Shuffle bytes written", "Shuffle 写入量",
            "The compressed size of this table's shuffle. In the Spark UI's SQL tab, it is “shuffle bytes written” on the Exchange under the join.",
            "此表 shuffle 数据压缩后的大小，即 Spark UI 的 SQL 页中，关联下方 Exchange 节点的“shuffle bytes written”。")
            .absent("38.5% of rows × row width", "行数 × 行宽的 38.5%").least("1 B").shown_when(ENGINE, "spark").shared(),
        map_tasks: Option<u64> = field("Map tasks", "Map 任务数",
            "The tasks of the stage that writes this table's shuffle, in the Spark UI's Stages tab. A partition is cut only between them.",
            "写出此表 shuffle 数据的 stage 的任务数，见 Spark UI 的 Stages 页。分区只能按 map 任务的边界拆分。")
            .absent("one per 128 MiB of rows", "每 128 MiB 数据一个").range("1", "10000000").shown_when(ENGINE, "spark").shared(),
        filter: Share = field("Other filters keep", "其他过滤条件保留",
            "The share of rows that pass a filter on another column.", "通过其他列上过滤条件的行所占比例。").or("100%").shared(),
        outer_join_nulls: u64 = field("NULLs from an outer join", "外连接产生的 NULL",
            "Further rows, whose key an earlier outer join made NULL.", "另有多少行的键被之前的外连接补成了 NULL。").or("0").shared(),
        after_join: bool = field("Comes from a join", "来自之前的关联", "The rows are an earlier join's result.", "这些行是之前某次关联的结果。")
            .or("false").shown_when(ENGINE, "gaussdb").shared(),
        statistics: StatsState = field("Statistics", "统计信息", "What the planner knows of the keys.", "优化器对键分布的了解程度。")
            .or("current").shown_when(ENGINE, "gaussdb"),
        buckets: Option<u64> = field("Buckets", "分桶数",
            "For a table distributed by its key, if they differ from the engine's.", "按关联键分布的表，若分桶数与引擎默认值不同则填写。")
            .range("1", "16384").absent("the engine's", "引擎默认"),
        observed_rows: Option<Vec<u64>> = field("Observed rows per node", "实测各节点行数",
            "From the real cluster. They are graded for storage skew, and a table that is not redistributed is joined where they say.",
            "来自真实集群，用于评定存储倾斜；不做重分布的表按此分布参与关联。").shared(),
        estimated: bool = field("Counts are estimates", "行数为估算值", "Set by an import of statistics or of a top-N list.", "导入统计信息或 Top N 列表时设置。").or("false").shared(),
        keys_imported: bool = field("Keys are imported", "键来自导入",
            "Set by an import. A report then shows only the keys that its results name, and leaves the scenario out.",
            "导入时设置。此时报告只显示结论中提到的键，并且不包含场景。").or("false").shared(),
        imported_from: Option<String> = field("Imported from", "导入来源",
            "The table also has the packed keys of this file. Clear it to drop them.", "此表还包含从该文件导入并打包的键；清空即可去除。").shared(),
        tail: Option<Tail> = field("Tail of numbered keys", "长尾键",
            "The keys 1 to N, which both tables share.", "编号为 1 到 N 的键，两张表共用。").shared(),
        rest: Option<Rest> = field("Unnamed keys", "未列出的键",
            "What an export left out. They are taken to be the other table's keys, hottest first.", "导出数据中未列出的键。假定它们就是另一张表的键，行数多的优先。").shared(),
        analyzed: Vec<Analyzed> = field("Stale statistics", "过期的统计信息",
            "The shares that the last ANALYZE saw. They count when the statistics are stale.", "上次 ANALYZE 看到的占比，仅在统计信息过期时生效。")
            .fresh("Add value", "添加值", r##"{ value = "#", share = "30%" }"##).shown_when(ENGINE, "gaussdb").shared(),
    }

    struct KeyFields {
        value: Option<String> = field("Value", "值", "A composite key is written as (a,1).", "复合键写作 (a,1)。").verbatim().excludes(&["null"]),
        null: Option<bool> = field("Is NULL", "为 NULL", "In place of a value.", "代替具体的值。").absent("no", "否").excludes(&["value"]).brief("NULL", "NULL"),
        rows: u64 = field("Rows", "行数", "How many rows have this key.", "有多少行是这个键。").brief("× {}", "{} 行"),
    }

    struct Tail {
        rows: u64 = field("Rows", "行数", "In all.", "总行数。").brief("{} rows", "{} 行"),
        distinct: u64 = field("Distinct keys", "不同键的个数", "The N of 1 to N.", "即 1 到 N 中的 N。").brief("{} keys", "{} 个键"),
        zipf: f64 = field("Zipf exponent", "Zipf 指数", "Rows fall as rank to the minus this. 0 is even.", "行数与排名的负该次幂成正比；0 表示均匀。")
            .or("0").range("0", "100"),
    }

    #[derive(Clone, Copy, Default)]
    struct Rest {
        rows: u64 = field("Rows", "行数", "In all, spread evenly.", "总行数，均匀分配。").brief("{} rows", "{} 行"),
        distinct: u64 = field("Distinct keys", "不同键的个数", "How many keys share those rows.", "这些行分属多少个键。").brief("{} keys", "{} 个键"),
    }

    struct Analyzed {
        value: String = field("Value", "值", "A most common value.", "一个高频值。").verbatim(),
        share: Share = field("Share", "占比", "Of the rows, as it was then.", "当时占总行数的比例。").brief("{}", "{}"),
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
