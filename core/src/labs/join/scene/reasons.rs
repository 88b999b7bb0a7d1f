//! Why skew handling did or did not fire.

use crate::base::{Bytes, Few, Message, Share, Stress, Text, lang};
use crate::labs::join::model::{DetectionBasis, HotKey, Method, Route, ShuffleSizes, SkewDetector, SkewSource};
use crate::labs::join::scenario::{JoinStrategy, SkewOption};
use crate::labs::join::{Outcome, Side};
use crate::report::{Amount, Unit};

pub(super) fn reasons(run: &Outcome) -> Vec<Message> {
    let (design, plain) = (run.design(), &run.plain().plan);
    let mut reasons = Vec::from_iter(choice(run));
    if let Some(whole) = Side::each().find(|side| plain.routes[*side] == Route::OnAll) {
        return vec![say!(
            "Every node has the whole of {table}, so no row moves.",
            "每个节点都有完整的 {table}，不需要移动任何数据。",
            table = design.name(whole)
        )];
    }
    match design.scenario.join.strategy {
        JoinStrategy::Broadcast | JoinStrategy::Salt => {}
        _ if design.is_spark() && run.plan().method() == Method::Broadcast => {}
        _ if design.is_spark() => reasons.extend(Side::BOTH.map(|side| adaptive(run, side))),
        _ if design.scenario.cluster.skew_option == SkewOption::Off => reasons.push(say!(
            "skew_option is off, so RLBT does nothing, even with a hint.",
            "skew_option 已关闭，RLBT 不起作用，hint 也不例外。"
        )),
        _ => reasons.extend(Side::BOTH.map(|side| rlbt(run, side))),
    }
    reasons
}

fn choice(run: &Outcome) -> Option<Message> {
    let (design, executed) = (run.design(), run.chosen());
    Some(match design.scenario.join.strategy {
        JoinStrategy::Redistribute => return None,
        JoinStrategy::Auto if design.is_spark() => spark_choice(run),
        JoinStrategy::Auto if run.plans.iter().any(|other| other.cost != other.planned_cost) => say!(
            "Auto takes the plan that the planner believes is cheapest and that fits in memory: {method}. The planner does not see the observed storage skew. With that skew, the plan has {cost} the cost of plain redistribution.",
            "自动策略选择优化器认为代价最低、且内存放得下的执行计划：{method}。优化器看不到实测的存储倾斜；计入该倾斜后，代价是普通重分布的 {cost}。",
            method = Stress(executed.plan.method().choice().label),
            cost = Amount(Unit::Times, run.relative_cost(executed)),
        ),
        JoinStrategy::Auto => say!(
            "Auto takes the cheapest plan that fits in memory: {method}, at {cost} the cost of plain redistribution. It does not try salting or a new hint.",
            "自动策略选择内存放得下且代价最低的执行计划：{method}，代价是普通重分布的 {cost}。它不会尝试加盐或新的 hint。",
            method = Stress(executed.plan.method().choice().label),
            cost = Amount(Unit::Times, run.relative_cost(executed)),
        ),
        JoinStrategy::Broadcast => say!(
            "A broadcast join does not hash rows by their key, so skew handling does not apply.",
            "广播关联不按键重分布，因此不涉及倾斜优化。"
        ),
        JoinStrategy::Salt if executed.plan.hot.is_empty() => say!(
            "There is no hot key that this join type allows to be spread, so every row gets salt 0. To salt a key anyway, put it in the skew hint.",
            "在该关联类型允许打散的键中没有倾斜值，所有行的盐值都是 0。可以用 hint 指定要加盐的键。"
        ),
        JoinStrategy::Salt => say!(
            "The rewritten query spreads {keys} over {salts} salts, and copies the other table's matching rows once per salt.",
            "改写后的查询把 {keys} 打散到 {salts} 个盐值上，并为每个盐值复制一份另一张表的匹配行。",
            keys = names(run, &executed.plan.hot),
            salts = u64::from(executed.plan.salts?),
        ),
    })
}

fn names<'a>(run: &Outcome, hot: impl IntoIterator<Item = &'a HotKey>) -> Stress<Few<String>> {
    Stress(Few(hot.into_iter().map(|hot| run.design().key_type(hot.side).show(&hot.key)).collect()))
}

fn spark_choice(run: &Outcome) -> Message {
    let (design, threshold) = (run.design(), run.design().scenario.cluster.broadcast_threshold);
    let Some(side) = run.input.smaller_copyable_side() else {
        return say!("Spark cannot broadcast either side of a full join.", "全外连接的任何一侧都不能广播。");
    };
    let outcome = match run.plan().method() {
        Method::Broadcast => Text("it is broadcast", "会被广播"),
        _ => Text("it is not broadcast", "不会被广播"),
    };
    say!(
        "Without a hint, Spark broadcasts a table of up to {threshold}. {table} has {size}, so {outcome}.",
        "没有 hint 时，Spark 只广播不超过 {threshold} 的表。{table} 有 {size}，因此{outcome}。",
        threshold,
        table = design.name(side),
        size = Stress(Bytes(run.input.bytes(side))),
        outcome,
    )
}

fn adaptive(run: &Outcome, side: Side) -> Message {
    let (design, plain) = (run.design(), run.plain());
    let (sizes, table) = (ShuffleSizes::new(design, &plain.run.traffic, side), design.name(side));
    let sentence = say!(
        "Spark sees the largest partition of {table} as {largest} compressed. A partition counts as skewed above {limit}.",
        "在 Spark 看来，{table} 最大的分区压缩后有 {largest}，超过 {limit} 才算倾斜。",
        table,
        largest = Stress(Bytes(sizes.largest as u128)),
        limit = Bytes(sizes.limit as u128),
    );
    let split = run.plans.iter().find(|executed| executed.plan.method() == Method::Adaptive);
    sentence.then(match split.and_then(|executed| executed.plan.splits.iter().map(|splits| splits[side].pieces).max()) {
        _ if sizes.largest <= sizes.limit && sizes.largest_written > sizes.limit.max(sizes.largest) => say!(
            "The partition is really larger, but with over 2,000 partitions a map task reports only the mean of its blocks under 100 MiB. So it is not split.",
            "它实际更大，但分区数超过 2,000 时，map 任务对小于 100 MiB 的数据块只上报平均大小，因此不拆分。"
        ),
        _ if sizes.largest <= sizes.limit => say!("So no partition is split.", "因此不拆分。"),
        _ if !design.may_copy(side.other()) => {
            say!("But this join type does not allow that table to be split.", "但该关联类型不允许拆分这一侧。")
        }
        _ if !design.may_split() => say!(
            "But a later step needs the join's partitioning, so Spark splits nothing unless it is forced to.",
            "但后续算子依赖关联的分区方式，除非强制，Spark 不会拆分。"
        ),
        Some(pieces @ 2..) if design.scenario.adaptive.enabled => say!(
            "Spark splits the partition into {pieces} pieces, each made of whole blocks from the {tasks} map tasks.",
            "Spark 按 {tasks} 个 map 任务的数据块边界，把该分区拆成 {pieces} 份。",
            pieces,
            tasks = sizes.map_tasks
        ),
        Some(2..) => say!("But the adaptive split is off.", "但自适应拆分已关闭。"),
        _ if plain.plan.routes != [Route::Hashed; 2] => {
            say!("But Spark splits a partition only if both tables are shuffled.", "但只有两张表都经过 shuffle，Spark 才会拆分。")
        }
        _ if sizes.map_tasks == 1 => {
            say!("But one map task wrote the partition, and Spark cannot split one map task's block.", "但该分区只来自一个 map 任务，而 Spark 无法拆开单个 map 任务的数据块。")
        }
        _ => say!("But the partition is not much over the advisory partition size, so it stays whole.", "但该分区没有明显超过建议分区大小，因此不拆分。"),
    })
}

fn rlbt(run: &Outcome, side: Side) -> Message {
    let (design, detector) = (run.design(), run.input.detector(side));
    let about =
        |sentence: Message| say!("{table}: {sentence}", "{table}：{sentence}", table = design.name(side), sentence);
    if run.plain().plan.routes[side] != Route::Hashed {
        return about(say!(
            "its rows are already on the nodes that join them. RLBT handles only a table that is redistributed.",
            "数据已在所需的节点上，而 RLBT 只处理需要重分布的一侧。"
        ));
    }
    let detected = detector.detect();
    let seen: Vec<_> = detected.iter().filter(|hot| hot.source != SkewSource::Rule).collect();
    let keys = names(run, seen.iter().copied());
    let mut sentence = match detector.basis() {
        DetectionBasis::Hint => {
            say!(
                "the hint names {keys} as hot, so the statistics are not used.",
                "hint 指定 {keys} 为倾斜值，因此不使用统计信息。",
                keys
            )
        }
        DetectionBasis::HiddenByTrim => {
            say!("the planner has no statistics for trim(key).", "优化器没有 trim(键) 的统计信息。")
        }
        DetectionBasis::NoStatistics => say!("it has no statistics.", "没有统计信息。"),
        DetectionBasis::Distrusted => say!(
            "with skew_option = lazy, statistics are not used after a join or a filter on another column.",
            "skew_option 为 lazy 时，表经过关联或其他列的过滤后不再使用统计信息。"
        ),
        DetectionBasis::StaleStatistics if seen.is_empty() => {
            say!("the stale statistics show no hot value.", "过期的统计信息中没有倾斜值。")
        }
        DetectionBasis::StaleStatistics => {
            say!("the stale statistics show {keys} as hot.", "过期的统计信息认为 {keys} 是倾斜值。", keys)
        }
        DetectionBasis::Statistics => statistics(run, side, &seen),
    };
    if detected.iter().any(|hot| hot.source == SkewSource::Rule) {
        sentence = sentence.then(say!(
            "Rows with a NULL key from the earlier outer join stay on their nodes, however few they are.",
            "之前的外连接产生的 NULL 键，不论占比多少，都留在本节点。"
        ));
    }
    let applied = run.plans.iter().find(|executed| matches!(executed.plan.method(), Method::Rlbt | Method::Hinted));
    let is_on_the_other_side = |hot: &&HotKey| {
        applied.is_some_and(|executed| {
            executed.plan.hot.iter().any(|other| other.side != side && other.is_same(hot, design))
        })
    };
    let yielded: Vec<_> =
        detected.iter().filter(|hot| hot.may_spread(design) && !hot.is_null()).filter(is_on_the_other_side).collect();
    if detected.iter().any(|hot| !hot.may_spread(design)) {
        sentence = sentence.then(say!(
            "But spreading a value would copy rows of {other}, which a {join} join forbids.",
            "但打散一个值就要复制 {other} 的行，而 {join} join 不允许这样做。",
            other = design.name(side.other()),
            join = design.scenario.join.r#type.choice().word,
        ));
    } else if !yielded.is_empty() {
        sentence = sentence.then(say!(
            "{other} has at least as many rows of {keys}, so its rows are spread instead.",
            "{other} 中 {keys} 的行数不少于本表，因此改为打散它。",
            other = design.name(side.other()),
            keys = names(run, yielded),
        ));
    }
    about(sentence)
}

fn statistics(run: &Outcome, side: Side, hot: &[&HotKey]) -> Message {
    let (design, profile) = (run.design(), &run.input.profiles[side]);
    let null = design.key_type(side).null();
    if hot.is_empty() && !profile.has_common_values() && run.relation(side).rows > 0 {
        return match profile.nulls {
            0 => say!("the statistics have no list of most common values.", "统计信息中没有高频值列表。"),
            nulls => say!(
                "{rows} have a NULL key, but RLBT looks for NULL skew only in a column with a list of most common values. This one has none.",
                "有 {rows}的键是 NULL，但 RLBT 只在有高频值列表的列上检查 NULL 倾斜，而该列没有。",
                rows = Stress(lang::rows(nulls))
            ),
        };
    }
    let (key, rows) = match profile.common.first() {
        Some(value) if value.rows >= profile.nulls => (&value.key, value.rows),
        _ if profile.nulls > 0 => (&null, profile.nulls),
        _ => return say!("it has no rows.", "没有数据行。"),
    };
    let (share, needed) = (rows as f64 / run.relation(side).rows as f64, SkewDetector::threshold(design));
    let cluster = match design.threads {
        1 => say!("{nodes} nodes", "{nodes} 个节点", nodes = u64::from(design.nodes)),
        threads => say!(
            "{nodes} nodes of {threads} threads",
            "{nodes} 个节点、每节点 {threads} 个线程",
            nodes = u64::from(design.nodes),
            threads = u64::from(threads)
        ),
    };
    // If the two shares differ but round to the same text, more digits are shown.
    let percent = |value: f64| match Message::of(&Share(share)) == Message::of(&Share(needed)) && share != needed {
        true => Message::of(&format!("{}%", (value * 1e8).round() / 1e6)),
        false if value < 0.0005 => Message::of("<0.1%"),
        false => Message::of(&Share(value)),
    };
    let sentence = say!(
        "{key} is the most common value, with {share} of the rows. That {stands} the {needed} from which RLBT spreads a value on {cluster}.",
        "最常见的值是 {key}，占 {share}，{stands} RLBT 在 {cluster}时的倾斜阈值 {needed}。",
        key = design.key_type(side).show(key),
        share = Stress(percent(share)),
        stands = if hot.is_empty() { Text("is under", "低于") } else { Text("reaches", "达到了") },
        needed = percent(needed),
        cluster,
    );
    let keys = names(run, hot.iter().copied());
    match hot.len() {
        0 | 1 => sentence,
        _ => sentence.then(say!("The hot values are {keys}.", "倾斜值有 {keys}。", keys)),
    }
}
