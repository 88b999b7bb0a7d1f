//! The built-in scenarios, and the questions that they answer.

use crate::base::Text;
use crate::lab::{Example, Topic, example};

#[rustfmt::skip]
pub(crate) const EXAMPLES: &[Example] = &[
    example!("slow-query", "A nightly join that now takes 3 hours", "如今要跑 3 小时的夜间关联",
        "Its EXPLAIN PERFORMANCE shows which of three joins is slow, and why. Each fix comes with its time.",
        "从 EXPLAIN PERFORMANCE 可以看出三个关联中哪个慢、为什么慢，以及每种改法需要多久。"),
    example!("null-columns", "The columns that went NULL", "升级后变成 NULL 的列",
        "After an upgrade, a left join returns its three rows with NULL in every column of t2.",
        "升级之后，左连接返回的三行中 t2 的列全部是 NULL。"),
    example!("padded-key", "The same fault at scale", "同一故障的大数据量版本",
        "The load is even and the row count is right, yet seven in eight of the hot key's rows lose their match.",
        "负载均衡，总行数也对，但倾斜值的八行里有七行丢了匹配。"),
    example!("hot-key", "One hot key", "一个倾斜值",
        "A third of 30.72 million rows share one key, and one node of four does half of the work.",
        "3,072 万行中约三分之一是同一个键，四个节点中有一个承担了一半的工作。"),
    example!("hot-key-rlbt", "One hot key, with RLBT", "一个倾斜值，开启 RLBT",
        "The hot key's rows go round-robin, and its partners go to every node.",
        "倾斜值的行轮询发送，对应的行广播到所有节点。"),
    example!("under-threshold", "A key just under the threshold", "略低于阈值的键",
        "19% of the rows is enough to double a node's load, and not enough for RLBT to notice.",
        "19% 的占比足以让一个节点的负载翻倍，却不足以触发 RLBT。"),
    example!("outer-join-nulls", "NULLs from an earlier outer join", "之前的外连接产生的 NULL",
        "No statistics show these NULLs, so a rule keeps them local. Turn skew handling off, and they all go to node 0.",
        "统计信息里看不到这些 NULL，RLBT 按规则把它们留在本地。关闭倾斜优化，它们就会全部涌向节点 0。"),
    example!("bad-distribution", "A bad distribution column", "选错了分布列",
        "Orders are stored by region. No row moves, and no stream can help: the skew is on disk.",
        "订单按地区分布。关联不移动任何数据，Stream 也帮不上忙：倾斜就在磁盘上。"),
    example!("skewed-aggregate", "A skewed GROUP BY", "倾斜的 GROUP BY",
        "Stale statistics miss the hot key. Once the planner sees it, each node aggregates first.",
        "过期的统计信息漏掉了倾斜值。优化器一旦识别到它，各节点就会先在本地聚合。"),
    example!("skewed-window", "A skewed window", "倾斜的窗口函数",
        "One key's rows must meet on one thread, however many there are.",
        "同一个键的行必须汇集到一个线程上，线程再多也没用。"),
    example!("spark-adaptive", "Spark's adaptive split", "Spark 的自适应拆分",
        "One partition of 200 is far over the median, so Spark joins it in pieces.",
        "200 个分区中有一个远大于中位数，Spark 把它拆成多份分别关联。"),
    example!("defect-no-cast", "Defect: hashed without a cast", "缺陷：哈希前未转换类型",
        "Equal keys must travel alike. Spark hashes an int and a bigint of one value differently.",
        "相等的键必须去往同一处。在 Spark 中，同一个值的 int 和 bigint 哈希不同。"),
    example!("defect-one-sided", "Defect: only one side salts", "缺陷：只有一侧加盐",
        "Both sides must agree on what is hot. Here only salt 0 finds its partner.",
        "两侧对倾斜值的认定必须一致。这里只有盐值 0 能找到对应的行。"),
    example!("defect-wrong-side", "Defect: the hint on the wrong side", "缺陷：hint 放错了一侧",
        "A preserved side must never be copied: each copy that finds no match comes out with NULLs.",
        "保留侧绝不能被复制：每个找不到匹配的副本都会补上 NULL 输出。"),
    example!("defect-colocated", "Defect: 32 buckets against 16", "缺陷：32 个桶对 16 个桶",
        "Co-located must mean the same hash and the same map. Half of the keys are on other nodes.",
        "同分布意味着哈希和映射都相同。这里有一半的键在不同的节点上。"),
];

#[rustfmt::skip]
pub(crate) const TOPICS: &[Topic] = &[
    Topic { text: Text("Why does one node do all the work?", "为什么活儿全压在一个节点上？"),
        examples: &["slow-query", "hot-key", "under-threshold", "outer-join-nulls", "bad-distribution"] },
    Topic { text: Text("What spreads the load?", "怎样把负载摊开？"),
        examples: &["hot-key-rlbt", "spark-adaptive", "skewed-aggregate", "skewed-window"] },
    Topic { text: Text("Can a faster plan give a wrong result?", "更快的执行计划会不会算错？"),
        examples: &["null-columns", "padded-key", "defect-no-cast", "defect-one-sided", "defect-wrong-side", "defect-colocated"] },
];
