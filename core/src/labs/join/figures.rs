//! The join lab's figures, each with the function that reads it from an outcome.

use super::Side;
use super::model::{Method, Outcome, StreamType, Times};
use crate::report::{Figure, Summary, Unit, Value, cost};
use crate::scenario::Choice;

type FigureReader = (Figure, fn(&Outcome) -> Value);

#[rustfmt::skip]
static READERS: &[FigureReader] = &[
    (Figure::new("time_s", Unit::Seconds, ["Join time", "关联耗时",
        "The wall time of the join's stage, without the map stages.", "关联所在 stage 的耗时，不含 map 阶段。"]).headline_if_known(),
        |run| time(run, |times| times.join.likely)),
    (Figure::new("query_time_s", Unit::Seconds, ["Query time", "查询耗时",
        "The wall time of the whole query.", "整个查询的耗时。"]).headline_if_known(),
        |run| time(run, |times| times.query.likely)),
    (Figure::new("output_rows", Unit::Count, ["Rows in the result", "结果行数",
        "As the nodes produce them.", "各节点实际输出的行数。"]).headline().neutral(),
        |run| run.comparison().actual.rows().into()),
    (Figure::new("lost_matches", Unit::Count, ["Matches missed", "丢失的匹配",
        "Matching pairs that never meet on a node.", "本应匹配、却没有在任何节点相遇的行对。"]).headline(),
        |run| run.comparison().lost_matches.into()),
    (Figure::new("imbalance", Unit::Times, ["Max / mean", "最忙节点 / 平均",
        "The busiest node's rows of both sides, over the mean. After an adaptive split, the largest task's.",
        "最忙节点两侧的总行数与平均值之比；自适应拆分后取最大任务的行数。"]).headline(),
        |run| has_rows(run).then(|| run.chosen().imbalance).into()),
    (Figure::new("relative_cost", Unit::Times, ["Relative cost", "相对代价",
        "The busiest thread's input and result rows plus traffic, over the same for plain redistribution.",
        "最忙线程的输入行数、结果行数与流量之和，与普通重分布之比。"]).headline(),
        |run| run.relative_cost(run.chosen()).into()),
    (Figure::new("time_low_s", Unit::Seconds, ["Join time, at least", "关联耗时下限", "The low end of its range.", "预测区间的下端。"]),
        |run| time(run, |times| times.join.low)),
    (Figure::new("time_high_s", Unit::Seconds, ["Join time, at most", "关联耗时上限", "The high end of its range.", "预测区间的上端。"]),
        |run| time(run, |times| times.join.high)),
    (Figure::new("query_time_low_s", Unit::Seconds, ["Query time, at least", "查询耗时下限", "The low end of its range.", "预测区间的下端。"]),
        |run| time(run, |times| times.query.low)),
    (Figure::new("query_time_high_s", Unit::Seconds, ["Query time, at most", "查询耗时上限", "The high end of its range.", "预测区间的上端。"]),
        |run| time(run, |times| times.query.high)),
    (Figure::new("observed_error", Unit::Percent, ["Error against the real run", "与实际运行的误差",
        "In the rows of any partition. Null if another plan runs now.", "指任一分区的行数误差；改用其他计划后为空。"]),
        |run| run.fit().map(|fit| fit.error).into()),
    (Figure::new("correct", Unit::Flag, ["Result is right", "结果正确",
        "It is a single node's result, key by key. Null if no row is joined.", "逐键比对，与单节点的结果完全一致；没有行参与关联时为空。"]),
        |run| has_rows(run).then(|| Value::Flag(run.comparison().is_correct())).into()),
    (Figure::new("expected_rows", Unit::Count, ["Rows expected", "应有行数",
        "From the same join on a single node.", "同一关联在单节点上的结果行数。"]).neutral(),
        |run| run.comparison().expected.rows().into()),
    (Figure::new("matched_rows", Unit::Count, ["Matching pairs", "匹配的行对",
        "That meet on the nodes.", "在各节点上相遇的行对。"]).neutral(),
        |run| run.comparison().actual.pairs.into()),
    (Figure::new("expected_matched_rows", Unit::Count, ["Matching pairs expected", "应匹配的行对",
        "That meet on a single node.", "在单节点上相遇的行对。"]).neutral(),
        |run| run.comparison().expected.pairs.into()),
    (Figure::new("false_null_rows", Unit::Count, ["Rows wrongly unmatched", "误判为未匹配的行",
        "Filled out with NULL, or kept by an anti join, though they have a match.", "明明有匹配，却被补了 NULL，或被反连接保留。"]),
        |run| run.comparison().false_null_rows.into()),
    (Figure::new("duplicate_rows", Unit::Count, ["Duplicate rows", "重复的行",
        "Output more often than they should be.", "输出次数多于应有次数的行。"]),
        |run| run.comparison().duplicate_rows.into()),
    (Figure::new("strategy", Unit::Choice(Method::CHOICES), ["Plan", "执行方式",
        "How the join is run.", "关联实际的执行方式。"]),
        |run| word(run.plan().method().choice())),
    (Figure::new("hot_key_count", Unit::Count, ["Keys spread", "被打散的键",
        "Hot keys that the plan spreads. NULL counts as one.", "计划打散的倾斜值个数，NULL 算一个。"]).neutral(),
        |run| (run.plan().hot_key_count(run.design()) as u128).into()),
    (Figure::new("left_stream", Unit::Choice(StreamType::CHOICES), ["Left stream", "左表的 Stream",
        "How the left table's rows travel.", "左表数据行的传输方式。"]),
        |run| word(run.plan().stream(run.design(), Side::Left).choice())),
    (Figure::new("right_stream", Unit::Choice(StreamType::CHOICES), ["Right stream", "右表的 Stream",
        "How the right table's rows travel.", "右表数据行的传输方式。"]),
        |run| word(run.plan().stream(run.design(), Side::Right).choice())),
    (Figure::new("left_rows_per_node", Unit::Counts, ["Left rows per node", "各节点的左表行数",
        "That each node joins, before any adaptive split.", "各节点参与关联的行数（自适应拆分之前）。"]),
        |run| Value::Counts(run.chosen().run.traffic.rows(Side::Left))),
    (Figure::new("right_rows_per_node", Unit::Counts, ["Right rows per node", "各节点的右表行数",
        "That each node joins, before any adaptive split.", "各节点参与关联的行数（自适应拆分之前）。"]),
        |run| Value::Counts(run.chosen().run.traffic.rows(Side::Right))),
    (Figure::new("output_rows_per_node", Unit::Counts, ["Result rows per node", "各节点的结果行数",
        "That each node produces, before any adaptive split.", "各节点产生的结果行数（自适应拆分之前）。"]),
        |run| Value::Counts(run.chosen().run.traffic.produced.clone())),
    (Figure::new("work_imbalance", Unit::Times, ["Max / mean, with the result", "最忙节点 / 平均（含结果行）",
        "The same ratio for input and result rows together. A key that is frequent in both tables raises it.",
        "输入行与结果行合计的同一比值；某个键在两张表中都很多时会升高。"]),
        |run| has_rows(run).then(|| run.chosen().work_imbalance).into()),
    (Figure::new("busiest_thread_rows", Unit::Count, ["Busiest thread's rows", "最忙线程的行数",
        "Of both sides. The join waits for this thread.", "两侧合计；整个关联都要等这个线程。"]),
        |run| run.chosen().busiest_thread.into()),
    (Figure::new("moved_rows", Unit::Count, ["Rows moved", "跨节点传输的行数",
        "Between nodes, counting every copy.", "节点之间传输的行，每个副本都计入。"]),
        |run| run.chosen().moved_rows.into()),
    (Figure::new("moved_bytes", Unit::Bytes, ["Traffic", "网络流量",
        "Those rows at their widths.", "上述行数乘以行宽。"]),
        |run| run.chosen().moved_bytes.into()),
    (Figure::new("build_bytes", Unit::Bytes, ["Build memory per node", "单节点哈希表内存",
        "The largest hash table: of the copied side, or else of the smaller.", "最大的哈希表：建在被复制的一侧，否则建在较小的一侧。"]),
        |run| run.chosen().build_bytes.into()),
    (Figure::new("split_partitions", Unit::Count, ["Partitions split", "被拆分的分区",
        "By Spark's adaptive rule.", "由 Spark 的自适应规则拆分。"]).neutral(),
        |run| run.design().is_spark().then(|| run.plan().split_tasks().count() as u128).into()),
    (Figure::new("split_tasks", Unit::Count, ["Tasks from the split", "拆分出的任务",
        "That those partitions become.", "这些分区被拆成的任务总数。"]).neutral(),
        |run| run.design().is_spark().then(|| run.plan().split_tasks().map(u128::from).sum::<u128>()).into()),
    (Figure::new("left_storage_skew", Unit::Percent, ["Left storage skew", "左表存储倾斜",
        "(max - min) / mean of the rows stored on each node, as observed or else as simulated.", "各节点存储行数的（最大值 - 最小值）/ 平均值；有实测值时以实测为准。"]),
        |run| run.storage_skew(Side::Left).into()),
    (Figure::new("right_storage_skew", Unit::Percent, ["Right storage skew", "右表存储倾斜",
        "The same for the right table.", "右表的同一指标。"]),
        |run| run.storage_skew(Side::Right).into()),
    (Figure::new("misplaced_rows", Unit::Count, ["Stored rows misplaced", "位置错误的存量行",
        "On a node that their hash no longer names, since string_hash_compatible changed.", "string_hash_compatible 改动之后，已不在哈希所指节点上的行。"]),
        |run| run.design().scenario.cluster.loaded_hash_compatible.map(|_| run.input.data.misplaced_rows()).into()),
    (Figure::new("step_imbalance", Unit::Times, ["Step: max / mean", "聚合或窗口：最忙 / 平均",
        "In the aggregate or window.", "聚合或窗口中最忙节点与平均值之比。"]),
        |run| run.step.as_ref().map(|step| step.imbalance).into()),
    (Figure::new("step_busiest_thread_rows", Unit::Count, ["Step: busiest thread's rows", "聚合或窗口：最忙线程的行数",
        "In both phases.", "两个阶段合计。"]),
        |run| run.step.as_ref().map(|step| step.thread.rows).into()),
    (Figure::new("step_moved_rows", Unit::Count, ["Step: rows moved", "聚合或窗口：传输的行数",
        "Between nodes.", "节点之间传输的行。"]),
        |run| run.step.as_ref().map(|step| step.moved_rows).into()),
    (Figure::new("step_output_rows", Unit::Count, ["Step: rows in the result", "聚合或窗口：结果行数",
        "One per key, or for a window one per row.", "每个键一行；窗口函数则与输入行数相同。"]).neutral(),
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
