//! Findings about skew in the join's work and in the tables' storage.

use super::observed;
use crate::base::{Bytes, Message, Path, Share, Stress, rows};
use crate::labs::join::model::{ExecutedPlan, MOST_IMBALANCE, Oversize, Route, SkewSource, StorageWeights, busiest};
use crate::labs::join::scenario::{JoinStrategy, SkewOption, StatsState, StepType};
use crate::labs::join::{Outcome, Side, key, verdict};
use crate::report::{Amount, Finding, Severity, Unit};
use crate::scenario::Patch;

pub(crate) const SHUFFLE_GUESSED: &str = "shuffle-guessed";

/// Storage counts as skewed above the first limit. Above the second, the table needs another distribution column.
const STORAGE_SKEW: f64 = 0.05;
const SEVERE_STORAGE_SKEW: f64 = 0.10;

pub(super) fn findings(run: &Outcome) -> Vec<Finding> {
    let of_each_side = Side::each().flat_map(|side| {
        [stale_statistics(run, side), guessed_shuffle(run, side), storage_skew(run, side), unused_hint(run, side)]
    });
    let has_spilled = run.design().observed.as_ref().is_some_and(|seen| observed::spills(run, seen).is_some());
    let memory = oversized_broadcast(run).or_else(|| spill(run).filter(|_| !has_spilled));
    [compute_skew(run), null_skew(run), memory, step_skew(run)].into_iter().chain(of_each_side).flatten().collect()
}

fn compute_skew(run: &Outcome) -> Option<Finding> {
    let (design, executed) = (run.design(), Some(run.chosen()).filter(|executed| !executed.is_balanced())?);
    let (node, relations) = (executed.slowest(), &run.input.data.relations);
    let imbalance = if executed.imbalance > MOST_IMBALANCE { executed.imbalance } else { executed.work_imbalance };
    let mut message = match executed.skewed_thread() {
        Some(thread) => say!(
            "The nodes have even loads, but {thread}, and the join waits for that thread.",
            "各节点的负载均衡，但{thread}，整个关联都在等它。",
            thread = verdict::thread_load(thread)
        ),
        None => say!(
            "The join waits for {worker}, which has {times} the mean rows.",
            "{worker}的行数是平均值的 {times}，整个关联都在等它。",
            worker = verdict::worker(run, node),
            times = Amount(Unit::Times, imbalance),
        ),
    };
    let is_stored_so =
        |side: &Side| run.plan().routes[*side] == Route::Stay && StorageWeights::of(design, *side).is_some();
    let spots = verdict::hot_spots(run);
    let spot = spots.iter().find(|spot| spot.node as usize == node);
    if let Some(spot) = spot.filter(|spot| run.is_guessed(spot)) {
        message = message.then(say!(
            "It has {rows} more of {table} than the median, and those rows probably all have one key.",
            "其中 {table} 的行数比中位数多 {rows}，这些行很可能是同一个键。",
            rows = rows(spot.rows),
            table = design.name(spot.side),
        ));
    } else if let Some(spot) = spot {
        message = message.then(say!(
            "It gets all {rows} of {table} whose key is {key}.",
            "{table} 中键为 {key} 的 {rows}全部落在它上面。",
            rows = rows(spot.rows),
            table = design.name(spot.side),
            key = Stress(design.key_type(spot.side).show(spot.key)),
        ));
    } else if executed.busiest_work.rows < 1000 {
        message = message.then(say!("With so few rows, the skew does not matter.", "不过行数很少，没有实际影响。"));
    } else if let Some(side) = Side::each().find(is_stored_so) {
        message = message.then(match design.is_spark() {
            true => say!(
                "{table} is not shuffled, so the join runs only in the tasks that read it.",
                "{table} 不经过 shuffle，关联只在读取它的任务中执行。",
                table = design.name(side)
            ),
            false => say!(
                "{table} is not redistributed, so the load follows the observed rows per node.",
                "{table} 不做重分布，各节点的负载取决于实测存储在本地的行数。",
                table = design.name(side)
            ),
        });
    } else if design.observed.is_none()
        && relations.iter().any(|relation| relation.groups.iter().any(|group| !relation.is_named(group)))
    {
        message = message.then(say!(
            "The imported data does not list every key. Import key counts to see which keys cause the skew.",
            "导入的数据没有列出全部键。导入键计数即可看到是哪些键造成倾斜。"
        ));
    }
    if executed.skewed_thread().is_none() && executed.result_rows(node) > executed.busiest.rows {
        let produced = rows(executed.result_rows(node));
        message = message.then(say!("It produces {rows} of the result.", "它要产生 {rows}结果。", rows = produced));
    }
    let finding = Finding::new("compute-skew", Severity::Warning, Path::of("join.strategy"), message);
    Some(run.offer_plan(finding, |other| other.is_balanced() || 2.0 * other.skew() < executed.skew()))
}

/// Reports statistics that hide a key which RLBT would otherwise spread.
fn stale_statistics(run: &Outcome, side: Side) -> Option<Finding> {
    let resolves = |executed: &ExecutedPlan| executed.plan.needs_analyze[side] && executed.cost < run.chosen().cost;
    run.plans.iter().find(|executed| resolves(executed))?;
    let message = say!(
        "The statistics of {table} do not show its current hot keys. After ANALYZE, GaussDB's skew optimiser (RLBT) can spread their rows over all nodes.",
        "{table} 的统计信息没有反映当前的倾斜值。执行 ANALYZE 之后，GaussDB 的倾斜优化（RLBT）就能把这些行打散到各节点。",
        table = run.design().name(side)
    );
    let finding = Finding::new("stale-statistics", Severity::Warning, side.path("statistics"), message);
    Some(run.offer_plan(finding, resolves))
}

/// Spark's adaptive rule uses sizes that only a real run gives. If they are guessed, a split is likely but not certain.
fn guessed_shuffle(run: &Outcome, side: Side) -> Option<Finding> {
    let (design, plain) = (run.design(), run.plain());
    let table = design.table(side);
    let is_split = run.plan().is_split(side);
    let most_rows = busiest(plain.run.traffic.rows(side)).rows;
    let could_be_split = design.is_spark()
        && plain.plan.routes == [Route::Hashed; 2]
        && design.may_copy(side.other())
        && !run.chosen().is_balanced()
        && most_rows * table.row_width.0 > design.scenario.adaptive.threshold.0;
    let missing = [("shuffle_bytes", table.shuffle_bytes.is_none()), ("map_tasks", table.map_tasks.is_none())];
    let (field, _) = missing.into_iter().find(|(_, is_missing)| *is_missing && (is_split || could_be_split))?;
    let message = say!(
        "Whether Spark splits a partition of {table} depends on two values that may be guesses here. Give shuffle_bytes: in the Spark UI's SQL tab, it is “shuffle bytes written” on the table's Exchange. Give map_tasks too: in the Stages tab, it is the number of tasks in the stage that writes that shuffle.",
        "Spark 是否拆分 {table} 的分区取决于两个值，目前至少有一个是推测的。请填写 shuffle_bytes，即 Spark UI 的 SQL 页中该表 Exchange 节点的“shuffle bytes written”；并填写 map_tasks，即 Stages 页中写出这些数据的 Stage 的任务数。",
        table = design.name(side)
    );
    let finding = Finding::new(SHUFFLE_GUESSED, Severity::Info, side.path(field), message);
    Some(if is_split { finding.unproven() } else { finding })
}

fn null_skew(run: &Outcome) -> Option<Finding> {
    let design = run.design();
    let spot = verdict::hot_spots(run).into_iter().find(|spot| key::has_null(spot.key) && design.nodes > 1)?;
    let message = say!(
        "{rows} of {table} ({share}) have a NULL key. They match nothing, yet they all land on {node} {index}.",
        "{table} 有 {rows}（{share}）的键是 NULL。它们不会匹配任何行，却全部落在{node} {index} 上。",
        rows = Stress(rows(spot.rows)),
        table = design.name(spot.side),
        share = Share(spot.rows as f64 / run.relation(spot.side).rows as f64),
        node = design.node_word(),
        index = spot.node.to_string(),
    );
    let likely = say!(
        "NULL keys always go to partition {index}, which is skewed. So {rows} of {table} probably have a NULL key, and match nothing.",
        "NULL 键固定落在分区 {index}，而该分区正好倾斜，因此 {table} 很可能有 {rows}的键是 NULL。这些行不会匹配任何行。",
        index = spot.node.to_string(),
        rows = Stress(rows(spot.rows)),
        table = design.name(spot.side),
    );
    let message = if run.is_guessed(&spot) { likely } else { message };
    let is_round_robin = design.table(spot.side).is_stored_regardless_of_key();
    let spreads = |executed: &ExecutedPlan| {
        let is_spread = executed.plan.hot.iter().any(|hot| hot.side == spot.side && hot.key == spot.key);
        is_spread
            || executed.plan.separates_nulls
            || (is_round_robin && executed.plan.routes[spot.side] != Route::Hashed)
    };
    Some(run.offer_plan(Finding::new("null-skew", Severity::Warning, spot.side.path("keys"), message), spreads))
}

fn oversized_broadcast(run: &Outcome) -> Option<Finding> {
    let broadcast = run.chosen().oversized_broadcast?;
    let table = run.design().name(broadcast.side);
    let finding = |severity, message| Finding::new("broadcast-too-large", severity, Path::of("join.strategy"), message);
    let refused = |size: Message, limit: Message| {
        let message = say!(
            "{table} has {size}, and Spark fails a query that broadcasts {limit} or more.",
            "{table} 有 {size}，而广播的数据达到 {limit} 时，Spark 会直接报错。",
            table,
            size = Stress(size),
            limit,
        );
        finding(Severity::Error, message).unproven()
    };
    let finding = match broadcast.excess {
        Oversize::SparkBytes { bytes, limit } => refused(Message::of(&Bytes(bytes)), Message::of(&Bytes(limit))),
        Oversize::SparkRows { rows: count, limit } => refused(rows(count), rows(limit)),
        Oversize::Memory { bytes } => {
            let message = say!(
                "The broadcast sends {bytes} of {table} to every node, but a node has only {memory} of memory for it.",
                "每个节点都会收到 {table} 的 {bytes} 数据，而可用内存只有 {memory}。",
                bytes = Stress(Bytes(bytes)),
                table,
                memory = run.design().scenario.cluster.memory,
            );
            finding(Severity::Warning, message)
        }
    };
    Some(run.offer_plan(finding, |_| true))
}

fn spill(run: &Outcome) -> Option<Finding> {
    let (design, executed) = (run.design(), run.chosen());
    let memory = design.scenario.cluster.memory;
    let message = say!(
        "The hash table on {table} reaches {bytes} on one {node}, which has {memory} of memory. It would spill to disk. The relative cost does not include that.",
        "建在 {table} 上的哈希表在单个{node}上达到 {bytes}，而可用内存只有 {memory}，会下盘（溢写）。相对代价没有计入这部分开销。",
        table = design.name(executed.build_side),
        bytes = Stress(Bytes(executed.build_bytes)),
        node = design.node_word(),
        memory,
    );
    let finding = Finding::new("build-spills", Severity::Info, Path::of("cluster.memory"), message);
    (executed.build_bytes > memory.0).then(|| run.offer_plan(finding, |executed| executed.build_bytes <= memory.0))
}

fn storage_skew(run: &Outcome, side: Side) -> Option<Finding> {
    let (design, stored, skew) = (run.design(), run.stored_rows(side), run.storage_skew(side));
    let (fullest, least) = (busiest(stored.iter().copied()), *stored.iter().min()?);
    // Rows that do not divide evenly leave a difference of one.
    if !design.shows_storage(side) || skew <= STORAGE_SKEW || fullest.rows - least <= 1 {
        return None;
    }
    let is_severe = skew > SEVERE_STORAGE_SKEW;
    let severity = if is_severe { Severity::Warning } else { Severity::Info };
    let advice = if design.is_spark() {
        say!(
            "The task that reads the fullest partition takes longest. Repartition by a column with more even values.",
            "读取最大分区的任务耗时最长，可改用取值更均匀的列重新分区。"
        )
    } else if is_severe {
        say!("Above 10%, rebuild the table with another distribution column.", "超过 10% 应更换分布列，这需要重建表。")
    } else {
        say!(
            "Above 5%, a table counts as skewed. Above 10%, it needs another distribution column.",
            "超过 5% 即为倾斜；超过 10% 应更换分布列。"
        )
    };
    let message = say!(
        "{table} has a storage skew of {skew}: {noun} {node} holds {most}, and the emptiest holds {least}.",
        "{table} 的存储倾斜为 {skew}：{noun} {node} 存有 {most}，最少的只有 {least}。",
        table = design.name(side),
        skew = Stress(Amount(Unit::Percent, skew)),
        noun = design.node_word(),
        node = fullest.node.to_string(),
        most = rows(fullest.rows),
        least = rows(least),
    );
    let is_observed = !design.observed_rows(side).is_empty();
    let path = side.path(if is_observed { "observed_rows" } else { "distributed_by" });
    let change = (!is_observed).then(|| Patch::set(path.clone(), "other"));
    let label = say!("distribute {table} by another column", "让 {table} 改用其他分布列", table = design.name(side));
    Some(Finding::new("storage-skew", severity, path, message.then(advice)).fix(label, change))
}

fn unused_hint(run: &Outcome, side: Side) -> Option<Finding> {
    let design = run.design();
    let is_used = run.plan().hot.iter().any(|hot| hot.side == side && hot.source == SkewSource::Hint);
    let is_for_step = run.step.as_ref().is_some_and(|step| step.side == side && step.source == Some(SkewSource::Hint));
    let why = match design.scenario.join.strategy {
        _ if design.inputs[side].hint.is_empty() || is_used || is_for_step => return None,
        JoinStrategy::Auto | JoinStrategy::Redistribute if design.is_spark() => {
            say!("Spark takes no skew hint.", "Spark 不支持倾斜 hint。")
        }
        JoinStrategy::Auto | JoinStrategy::Redistribute if design.scenario.cluster.skew_option == SkewOption::Off => {
            say!("With skew_option off, hints are ignored too.", "skew_option 关闭时，hint 也会被忽略。")
        }
        _ => say!("The notes on the plan say why.", "原因见执行计划的说明。"),
    };
    let message =
        say!("The skew hint on {table} is not used.", "{table} 上的倾斜 hint 没有生效。", table = design.name(side));
    Some(Finding::new("hint-unused", Severity::Info, side.path("hint"), message.then(why)))
}

fn step_skew(run: &Outcome) -> Option<Finding> {
    let (design, step) = (run.design(), run.step.as_ref().filter(|step| step.is_skewed())?);
    let skew = verdict::step_skew(run, step);
    let finding = |advice| Finding::new("step-skew", Severity::Warning, Path::of("step.type"), skew.then(advice));
    Some(match step.kind {
        StepType::Window => {
            let advice = say!(
                "A window function needs all rows of one key on one thread, so only filtering out the hot keys helps.",
                "窗口函数要求同一个键的行由一个线程处理，只有过滤掉倾斜值才有用。"
            );
            let can_skip = !step.heavy.is_empty() && !design.scenario.step.skip_hot_keys;
            let change = can_skip.then(|| Patch::set(Path::of("step.skip_hot_keys"), "true"));
            finding(advice).fix(say!("filter out the hot keys", "过滤掉倾斜值"), change)
        }
        _ if step.is_local => finding(say!(
            "The table is distributed by this key, so the skew is in how it is stored.",
            "该表按此键分布，倾斜来自存储本身。"
        )),
        _ if step.is_in_two_phases => finding(say!(
            "Each node already aggregates its own rows before sending them.",
            "各节点已经先在本地聚合，再发送结果。"
        )),
        _ => {
            let advice = say!(
                "If the planner detected the skew, each node would aggregate its own rows before sending them.",
                "如果优化器识别到倾斜，各节点会先在本地聚合。"
            );
            let analyze = Patch::set(step.side.path("statistics"), "current");
            let turn_on = Patch::set(Path::of("cluster.skew_option"), "normal");
            let is_on = design.scenario.cluster.skew_option == SkewOption::Normal;
            let (label, changes) = match (is_on, design.table(step.side).statistics == StatsState::Current) {
                (true, false) => (say!("run ANALYZE", "执行 ANALYZE"), vec![analyze]),
                (false, false) => (
                    say!("run ANALYZE and turn skew handling on", "执行 ANALYZE 并开启倾斜优化"),
                    vec![analyze, turn_on],
                ),
                (false, true) => (say!("turn skew handling on", "开启倾斜优化"), vec![turn_on]),
                (true, true) => (
                    say!("add a skew hint for the hot keys", "用 hint 指定倾斜值"),
                    run.input.hint_changes(step.side, &step.heavy),
                ),
            };
            finding(advice).fix(label, changes)
        }
    })
}
