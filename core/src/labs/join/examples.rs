//! The built-in scenarios, and the questions that they answer.

use crate::base::Text;
use crate::lab::{Example, Topic, example};

#[rustfmt::skip]
pub(crate) const EXAMPLES: &[Example] = &[
    example!("slow-query", "A nightly join that now takes 3 hours", "如今要跑 3 小时的夜间关联",
        "The query's EXPLAIN PERFORMANCE shows which of three joins is slow, and why. Each fix has a predicted time.",
        "从 EXPLAIN PERFORMANCE 看出三个关联中哪个慢、为什么慢，并预测每种修改之后的耗时。"),
    example!("null-columns", "The columns that went NULL", "升级后变成 NULL 的列",
        "After an upgrade, a left join returns its three rows with NULL in every column of t2.",
        "升级之后，左外连接返回的三行中，t2 的列全部是 NULL。"),
    example!("padded-key", "The same fault at scale", "同一故障的大数据量版本",
        "A char key is joined to a varchar. The row count is correct, but 7 of 8 rows of the hot key lose their match.",
        "char 列与 varchar 列关联。总行数没错，但倾斜值的行有 7/8 丢失了匹配。"),
    example!("hot-key", "One hot key", "一个倾斜值",
        "A third of 30.72 million rows share one key, and one node of four does half of the work.",
        "3,072 万行中约三分之一是同一个键，四个节点中有一个承担了一半的工作。"),
    example!("hot-key-rlbt", "One hot key, with RLBT", "一个倾斜值，开启 RLBT",
        "GaussDB's skew optimiser (RLBT) spreads the hot key's rows over all nodes, and broadcasts the rows that match them.",
        "GaussDB 的倾斜优化（RLBT）把倾斜值的行轮询发往各节点，并广播另一张表中与之匹配的行。"),
    example!("under-threshold", "A key just under the threshold", "略低于阈值的键",
        "One key has 19% of the rows, and doubles a node's load. GaussDB spreads a key only from 20% on 8 nodes.",
        "一个键占 19% 的行，使一个节点的负载翻倍；而在 8 个节点上，占比达到 20% GaussDB 才会打散它。"),
    example!("outer-join-nulls", "NULLs from an earlier outer join", "之前的外连接产生的 NULL",
        "GaussDB leaves rows with such a NULL key on their own nodes. With skew handling off, they all go to node 0.",
        "GaussDB 把这类 NULL 键的行留在本节点。关闭倾斜优化后，它们会全部发往节点 0。"),
    example!("bad-distribution", "A bad distribution column", "选错了分布列",
        "Orders are distributed by region, so they are stored unevenly. Only another distribution column fixes that.",
        "订单表按地区分布，各节点存储的行数相差悬殊，只有更换分布列才能解决。"),
    example!("skewed-aggregate", "A skewed GROUP BY", "倾斜的 GROUP BY",
        "Stale statistics miss the hot key. After ANALYZE, each node aggregates its own rows before sending them.",
        "过期的统计信息漏掉了倾斜值。执行 ANALYZE 后，各节点会先在本地聚合，再发送结果。"),
    example!("skewed-window", "A skewed window", "倾斜的窗口函数",
        "A window function needs all rows of one key on one thread, so more threads do not help.",
        "窗口函数要求同一个键的行由一个线程处理，线程再多也没用。"),
    example!("spark-adaptive", "Spark's adaptive split", "Spark 的自适应拆分",
        "One partition of 200 is far larger than the median, so Spark splits it into several tasks.",
        "200 个分区中有一个远大于中位数，Spark 把它拆成多个任务。"),
    example!("defect-no-cast", "Defect: hashed without a cast", "缺陷：哈希前未转换类型",
        "Equal keys must go to the same partition. Without a cast, Spark hashes an int and an equal bigint differently.",
        "相等的键必须进入同一分区。若不转换类型，同一个值的 int 和 bigint 在 Spark 中哈希不同。"),
    example!("defect-one-sided", "Defect: only one side salts", "缺陷：只有一侧加盐",
        "One table salts the hot key, but the other does not copy its row for each salt. Only rows with salt 0 find a match.",
        "一张表给倾斜值加了盐，另一张表却没有按盐值复制匹配行，只有盐值为 0 的行能匹配上。"),
    example!("defect-wrong-side", "Defect: the hint on the wrong side", "缺陷：hint 放错了一侧",
        "A left join must not copy its left table's rows: each copy that finds no match is output with NULLs.",
        "左外连接不能复制左表的行：每个找不到匹配的副本都会补上 NULL 输出。"),
    example!("defect-colocated", "Defect: 32 buckets against 16", "缺陷：32 个桶对 16 个桶",
        "The tables are joined in place although their bucket counts differ. Half of the keys never meet their match.",
        "两张表的分桶数不同，却被当作同分布直接在本地关联，一半的键因此匹配不上。"),
];

#[rustfmt::skip]
pub(crate) const TOPICS: &[Topic] = &[
    Topic { text: Text("Why does one node do all the work?", "为什么负载都集中在一个节点上？"),
        examples: &["slow-query", "hot-key", "under-threshold", "outer-join-nulls", "bad-distribution"] },
    Topic { text: Text("What spreads the load?", "怎样让负载均衡？"),
        examples: &["hot-key-rlbt", "spark-adaptive", "skewed-aggregate", "skewed-window"] },
    Topic { text: Text("Can a faster plan give a wrong result?", "更快的执行计划会不会算错？"),
        examples: &["null-columns", "padded-key", "defect-no-cast", "defect-one-sided", "defect-wrong-side", "defect-colocated"] },
];
