//! The join lab's figures, each with the function that reads it from an outcome.

use super::Side;
use super::model::{Method, Outcome, StreamType, Times};
use crate::report::{Figure, Summary, Unit, Value, cost};
use crate::scenario::Choice;

type FigureReader = (Figure, fn(&Outcome) -> Value);

#[rustfmt::skip]
static READERS: &[FigureReader] = &[
    (Figure::new("time_s", Unit::Seconds, ["Join time", "关联耗时",
        "The elapsed time of the stage or operator that does the join, without the stages that feed it.", "执行关联的 Stage 或算子的耗时，不含其上游。"]).headline_if_known(),
        |run| time(run, |times| times.join.likely)),
    (Figure::new("query_time_s", Unit::Seconds, ["Query time", "查询耗时",
        "The elapsed time of the whole query.", "整个查询的耗时。"]).headline_if_known(),
        |run| time(run, |times| times.query.likely)),
    (Figure::new("output_rows", Unit::Count, ["Rows in the result", "结果行数",
        "The rows that all nodes output together.", "所有节点输出的总行数。"]).headline().neutral(),
        |run| run.comparison().actual.rows().into()),
    (Figure::new("lost_matches", Unit::Count, ["Matches missed", "丢失的匹配",
        "Pairs of rows with equal keys that never reach the same node. A correct plan has 0.", "键相等、却没有到达同一节点的行对数。执行计划正确时为 0。"]).headline(),
        |run| run.comparison().lost_matches.into()),
    (Figure::new("imbalance", Unit::Times, ["Max / mean", "最忙节点 / 平均",
        "The busiest node's input rows divided by the mean. Over 1.5× is skew. After an adaptive split, the largest task counts.",
        "最忙节点的输入行数除以平均值，超过 1.5 倍即为倾斜。自适应拆分后按最大的任务计算。"]).headline(),
        |run| has_rows(run).then(|| run.chosen().imbalance).into()),
    (Figure::new("relative_cost", Unit::Times, ["Relative cost", "相对代价",
        "This plan's cost divided by that of plain redistribution. Cost is the busiest thread's input and result rows, plus network traffic.",
        "当前执行计划与普通重分布的代价之比。代价由最忙线程的输入行数、结果行数和网络流量折算而来。"]).headline(),
        |run| run.relative_cost(run.chosen()).into()),
    (Figure::new("time_low_s", Unit::Seconds, ["Join time, at least", "关联耗时下限", "The low end of the predicted range.", "预测区间的下端。"]),
        |run| time(run, |times| times.join.low)),
    (Figure::new("time_high_s", Unit::Seconds, ["Join time, at most", "关联耗时上限", "The high end of the predicted range.", "预测区间的上端。"]),
        |run| time(run, |times| times.join.high)),
    (Figure::new("query_time_low_s", Unit::Seconds, ["Query time, at least", "查询耗时下限", "The low end of the predicted range.", "预测区间的下端。"]),
        |run| time(run, |times| times.query.low)),
    (Figure::new("query_time_high_s", Unit::Seconds, ["Query time, at most", "查询耗时上限", "The high end of the predicted range.", "预测区间的上端。"]),
        |run| time(run, |times| times.query.high)),
    (Figure::new("observed_error", Unit::Percent, ["Error against the real run", "与实际运行的误差",
        "The largest difference between a node's simulated and real rows, as a share of the busiest node's. Null unless the plan is the one that ran.", "各节点模拟行数与实际行数的最大差值，除以最忙节点的行数。改用其他执行计划后为空。"]),
        |run| run.fit().map(|fit| fit.error).into()),
    (Figure::new("correct", Unit::Flag, ["Result is correct", "结果正确",
        "Whether the result equals that of the same join on a single node, key by key. Null if no row is joined.", "结果是否与同一关联在单节点上的结果逐键一致。没有行参与关联时为空。"]),
        |run| has_rows(run).then(|| Value::Flag(run.comparison().is_correct())).into()),
    (Figure::new("expected_rows", Unit::Count, ["Rows expected", "应有行数",
        "The result rows of the same join on a single node.", "同一关联在单节点上的结果行数。"]).neutral(),
        |run| run.comparison().expected.rows().into()),
    (Figure::new("matched_rows", Unit::Count, ["Matching pairs", "匹配的行对",
        "The pairs of rows that the cluster matches.", "集群实际匹配上的行对数。"]).neutral(),
        |run| run.comparison().actual.pairs.into()),
    (Figure::new("expected_matched_rows", Unit::Count, ["Matching pairs expected", "应匹配的行对",
        "The pairs of rows that a single node matches.", "单节点上能匹配的行对数。"]).neutral(),
        |run| run.comparison().expected.pairs.into()),
    (Figure::new("false_null_rows", Unit::Count, ["Rows wrongly unmatched", "误判为未匹配的行",
        "Rows that have a match, but are output with NULL columns or are kept by an anti join.", "本有匹配，却被补了 NULL 或被反连接保留的行。"]),
        |run| run.comparison().false_null_rows.into()),
    (Figure::new("duplicate_rows", Unit::Count, ["Duplicate rows", "重复的行",
        "Extra copies of rows in the result.", "结果中多出来的重复行。"]),
        |run| run.comparison().duplicate_rows.into()),
    (Figure::new("strategy", Unit::Choice(Method::CHOICES), ["Plan", "执行方式",
        "How the join is run.", "关联实际的执行方式。"]),
        |run| word(run.plan().method().choice())),
    (Figure::new("hot_key_count", Unit::Count, ["Keys spread", "被打散的键",
        "The hot keys whose rows the plan spreads over several nodes. NULL counts as one.", "被执行计划打散到多个节点的倾斜值个数，NULL 算一个。"]).neutral(),
        |run| (run.plan().hot_key_count(run.design()) as u128).into()),
    (Figure::new("left_stream", Unit::Choice(StreamType::CHOICES), ["Left stream", "左表的 Stream",
        "How the left table's rows travel.", "左表数据行的传输方式。"]),
        |run| word(run.plan().stream(run.design(), Side::Left).choice())),
    (Figure::new("right_stream", Unit::Choice(StreamType::CHOICES), ["Right stream", "右表的 Stream",
        "How the right table's rows travel.", "右表数据行的传输方式。"]),
        |run| word(run.plan().stream(run.design(), Side::Right).choice())),
    (Figure::new("left_rows_per_node", Unit::Counts, ["Left rows per node", "各节点的左表行数",
        "The rows that each node joins, before any adaptive split.", "各节点参与关联的行数（自适应拆分之前）。"]),
        |run| Value::Counts(run.chosen().run.traffic.rows(Side::Left))),
    (Figure::new("right_rows_per_node", Unit::Counts, ["Right rows per node", "各节点的右表行数",
        "The rows that each node joins, before any adaptive split.", "各节点参与关联的行数（自适应拆分之前）。"]),
        |run| Value::Counts(run.chosen().run.traffic.rows(Side::Right))),
    (Figure::new("output_rows_per_node", Unit::Counts, ["Result rows per node", "各节点的结果行数",
        "The rows that each node outputs, before any adaptive split.", "各节点产生的结果行数（自适应拆分之前）。"]),
        |run| Value::Counts(run.chosen().run.traffic.produced.clone())),
    (Figure::new("work_imbalance", Unit::Times, ["Max / mean, with result rows", "最忙节点 / 平均（含结果行）",
        "Max / mean of input and result rows together. A key that is frequent in both tables raises it.",
        "按输入行数与结果行数之和计算的比值。某个键在两张表中都很多时，该值会升高。"]),
        |run| has_rows(run).then(|| run.chosen().work_imbalance).into()),
    (Figure::new("busiest_thread_rows", Unit::Count, ["Rows of the busiest node or thread", "最忙节点或线程的行数",
        "The busiest thread's input rows from both tables. The join ends only when this thread does.", "最忙线程从两张表读入的行数。该线程结束，关联才能结束。"]),
        |run| run.chosen().busiest_thread.into()),
    (Figure::new("moved_rows", Unit::Count, ["Rows moved", "跨节点传输的行数",
        "The rows sent between nodes, counting every copy.", "节点之间传输的行，每个副本都计入。"]),
        |run| run.chosen().moved_rows.into()),
    (Figure::new("moved_bytes", Unit::Bytes, ["Traffic", "网络流量",
        "The rows sent between nodes, times their width.", "跨节点传输的行数乘以行宽。"]),
        |run| run.chosen().moved_bytes.into()),
    (Figure::new("build_bytes", Unit::Bytes, ["Hash table per node", "单节点哈希表内存",
        "The largest hash table on any node. It is built on the broadcast or replicated table, or else on the smaller one.", "各节点上最大的哈希表。哈希表建在广播表或复制表上，否则建在较小的表上。"]),
        |run| run.chosen().build_bytes.into()),
    (Figure::new("split_partitions", Unit::Count, ["Partitions split", "被拆分的分区",
        "The skewed partitions that Spark's adaptive execution (AQE) splits.", "被 Spark 自适应执行（AQE）拆分的倾斜分区数。"]).neutral(),
        |run| run.design().is_spark().then(|| run.plan().split_tasks().count() as u128).into()),
    (Figure::new("split_tasks", Unit::Count, ["Tasks from the split", "拆分出的任务",
        "The tasks that the split partitions become.", "倾斜分区拆分后的任务总数。"]).neutral(),
        |run| run.design().is_spark().then(|| run.plan().split_tasks().map(u128::from).sum::<u128>()).into()),
    (Figure::new("left_storage_skew", Unit::Percent, ["Left storage skew", "左表存储倾斜",
        "(max - min) / mean of the left table's rows on each node. Observed rows are used if they are given.", "左表在各节点上行数的（最大值 - 最小值）/ 平均值；有实测值时以实测为准。"]),
        |run| run.storage_skew(Side::Left).into()),
    (Figure::new("right_storage_skew", Unit::Percent, ["Right storage skew", "右表存储倾斜",
        "(max - min) / mean of the right table's rows on each node.", "右表在各节点上行数的（最大值 - 最小值）/ 平均值。"]),
        |run| run.storage_skew(Side::Right).into()),
    (Figure::new("misplaced_rows", Unit::Count, ["Stored rows misplaced", "位置错误的存量行",
        "Rows that now hash to another node than the one that stores them, because string_hash_compatible changed.", "因 string_hash_compatible 被改动，哈希结果与实际存储节点不符的行。"]),
        |run| run.design().scenario.cluster.loaded_hash_compatible.map(|_| run.input.data.misplaced_rows()).into()),
    (Figure::new("step_imbalance", Unit::Times, ["Aggregate or window: max / mean", "聚合或窗口：最忙 / 平均",
        "The busiest node's rows divided by the mean.", "最忙节点的行数除以平均值。"]),
        |run| run.step.as_ref().map(|step| step.imbalance).into()),
    (Figure::new("step_busiest_thread_rows", Unit::Count, ["Aggregate or window: busiest thread's rows", "聚合或窗口：最忙线程的行数",
        "The local and the final aggregation both count.", "本地聚合与最终聚合都计入。"]),
        |run| run.step.as_ref().map(|step| step.thread.rows).into()),
    (Figure::new("step_moved_rows", Unit::Count, ["Aggregate or window: rows moved", "聚合或窗口：传输的行数",
        "The rows sent between nodes.", "节点之间传输的行。"]),
        |run| run.step.as_ref().map(|step| step.moved_rows).into()),
    (Figure::new("step_output_rows", Unit::Count, ["Aggregate or window: result rows", "聚合或窗口：结果行数",
        "An aggregate outputs one row per key, and a window one per input row.", "聚合为每个键输出一行；窗口函数的输出与输入行数相同。"]).neutral(),
        |run| run.step.as_ref().map(|step| step.output_rows).into()),
    (cost::MONTHLY_COST, |run| run.design().scenario.prices.monthly_cost()),
    (cost::ONE_OFF_COST, |run| run.design().scenario.prices.one_off_cost()),
];

fn time(run: &Outcome, read: fn(Times) -> f64) -> Value {
    run.chosen().times.filter(|_| has_rows(run)).map(read).into()
}

fn has_rows(run: &Outcome) -> bool {
    run.chosen().busiest.rows > 0
}

fn word(choice: Choice) -> Value {
    Value::Word(choice.word.into())
}

pub(super) static FIGURES: [Figure; READERS.len()] = Figure::without_readers(&[READERS]);

pub(super) fn summary(run: &Outcome) -> Summary {
    Summary(READERS.iter().map(|(figure, read)| (figure.name.into(), read(run))).collect())
}
