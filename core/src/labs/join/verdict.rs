//! The verdict's answers: how long the query takes, whether its result is correct, and whether the load is balanced.

use super::model::{Aggregation, Comparison, MOST_IMBALANCE, Outcome, QueryPlan, Route, Thread};
use super::scenario::JoinType;
use super::{Side, key, timing};
use crate::base::{Counted, Message, Stress, Text, list, rows, sort_by_key};
use crate::report::{Amount, Answer, Severity, Unit};

pub(super) fn answers(run: &Outcome) -> Vec<Answer> {
    let answers: Vec<_> = timing::answer(run).into_iter().chain([correctness(run), balance(run)]).collect();
    if !run.input.data.lacks_rows() {
        return answers;
    }
    // Without rows, a good answer means nothing, so only the bad answers are kept.
    let none =
        Answer { label: say!("No rows", "没有数据行"), severity: Some(Severity::Warning), sentence: no_rows(run) };
    [none].into_iter().chain(answers.into_iter().filter(|answer| answer.severity.is_some())).collect()
}

fn no_rows(run: &Outcome) -> Message {
    let empty: Vec<_> = Side::each().filter(|side| run.relation(*side).joined_rows == 0).collect();
    say!(
        "There are {none} to join in {tables}, so this run cannot judge the join.",
        "{tables} 中{none}参与关联，本次模拟无法给出结论。",
        none = Stress(Text("no rows", "没有数据行")),
        tables = list(empty.iter().map(|side| run.design().name(*side))),
    )
}

fn correctness(run: &Outcome) -> Answer {
    let result = run.comparison();
    if result.is_correct() && run.rewrites_expression(run.plan()) {
        let sentence = say!(
            "The real join compares an expression, so this rewrite must be adapted and its result checked.",
            "实际的关联比较的是表达式，因此这种改写需要相应调整，并核对结果。"
        );
        return Answer {
            label: say!("Check the result", "请核对结果"), severity: Some(Severity::Warning), sentence
        };
    }
    if result.is_correct() && run.needs_result_check(run.plan()) {
        let sentence = say!(
            "The result {may}: GaussDB's skew optimiser (RLBT) spreads a key that is char in one table and varchar in the other. Run the check query.",
            "结果{may}：倾斜优化（RLBT）打散的键在一张表中是 char，在另一张表中是 varchar。请执行核对查询。",
            may = Stress(say!("may be wrong", "可能有误"))
        );
        return Answer {
            label: say!("Check the result", "请核对结果"), severity: Some(Severity::Error), sentence
        };
    }
    let mut answer = if result.is_correct() {
        let rows = Stress(rows(result.actual.rows()));
        let sentence = match run.design().observed {
            Some(_) => say!(
                "In the simulation, this plan gives the correct result: no row misses a match.",
                "在模拟中，此执行计划的结果正确：没有行丢失匹配。"
            ),
            None => {
                say!("The result is correct: {rows}, as on a single node.", "结果正确：共 {rows}，与单节点一致。", rows)
            }
        };
        Answer { label: say!("Correct", "正确"), severity: None, sentence }
    } else {
        let sentence = say!("The result is wrong: {faults}.", "结果错误：{faults}。", faults = faults(run, result));
        Answer { label: say!("Wrong", "错误"), severity: Some(Severity::Error), sentence }
    };
    if run.design().observed.is_none() && Side::each().any(|side| run.design().table(side).estimated) {
        answer.sentence = answer.sentence.then(say!("The counts are estimates.", "行数为估算值。"));
    }
    answer
}

/// Lists what is wrong with a result, such as "3 rows with NULL in place of a match".
pub(super) fn faults(run: &Outcome, result: &Comparison) -> Message {
    let count = |count: u128| Stress(rows(count));
    let false_nulls = count(result.false_null_rows);
    let unmatched = match run.design().scenario.join.r#type {
        JoinType::Anti => {
            say!("{rows} wrongly kept by the anti join", "{rows}本有匹配却被反连接保留", rows = false_nulls)
        }
        _ => say!("{rows} with NULL in place of a match", "{rows}本应匹配却被补成 NULL", rows = false_nulls),
    };
    let missing = (result.expected.rows() + result.duplicate_rows).saturating_sub(result.actual.rows());
    let faults = [
        (result.false_null_rows, unmatched),
        (missing, say!("{rows} missing", "缺少 {rows}", rows = count(missing))),
        (result.duplicate_rows, say!("{rows} duplicated", "重复 {rows}", rows = count(result.duplicate_rows))),
    ];
    list(faults.iter().filter(|(rows, _)| *rows > 0).map(|(_, fault)| fault))
}

fn balance(run: &Outcome) -> Answer {
    let executed = run.chosen();
    let skewed = |sentence| Answer { label: say!("Skewed", "倾斜"), severity: Some(Severity::Warning), sentence };
    let nulls =
        hot_spots(run).into_iter().filter(|spot| key::has_null(spot.key) && spot.node as usize == executed.slowest());
    let nulls = nulls.filter(|spot| !run.is_guessed(spot)).map(|spot| u128::from(spot.rows)).sum();
    let with_nulls = |sentence: Message| blame_nulls(sentence, nulls);
    if let Some(thread) = executed.skewed_thread() {
        let sentence = say!("The load is skewed: {thread}.", "负载倾斜：{thread}。", thread = thread_load(thread));
        return skewed(with_nulls(sentence));
    }
    match run.step.as_ref().filter(|step| step.is_skewed()) {
        _ if executed.imbalance > MOST_IMBALANCE => skewed(with_nulls(say!(
            "The load is skewed: {worker} joins {rows}, {times} the mean.",
            "负载倾斜：{worker}要关联 {rows}，是平均值的 {times}。",
            worker = worker(run, executed.busiest.node),
            rows = rows(executed.busiest.rows),
            times = Stress(Amount(Unit::Times, executed.imbalance)),
        ))),
        _ if !executed.is_balanced() => skewed(with_nulls(say!(
            "The load is skewed: {worker} produces {rows} of the result, and does {times} the mean work.",
            "负载倾斜：{worker}要产生 {rows}结果，工作量是平均值的 {times}。",
            worker = worker(run, executed.busiest_work.node),
            rows = rows(executed.result_rows(executed.busiest_work.node)),
            times = Stress(Amount(Unit::Times, executed.work_imbalance)),
        ))),
        Some(step) => skewed(say!("The join is balanced.", "关联本身负载均衡。").then(step_skew(run, step))),
        None if run.rests_on_unknown_keys() => Answer {
            label: say!("Load not known", "负载未知"),
            severity: Some(Severity::Warning),
            sentence: say!(
                "The imported run does not show whether the keys are skewed.",
                "从导入的运行记录看不出键是否倾斜。"
            ),
        },
        None if executed.only_moves_skew => skewed(say!(
            "This join is balanced, but a later step moves each hot key's rows back to one place, and is skewed.",
            "此关联的负载均衡，但后续算子会把倾斜值的行重新集中到一处，仍然倾斜。"
        )),
        None if run.is_too_optimistic() => {
            skewed(say!("The real run was more skewed than the simulation.", "实际运行比模拟结果更倾斜。"))
        }
        None => doubtful_split(run).unwrap_or_else(|| {
            if_by_rlbt(
                run,
                Answer {
                    label: say!("Balanced", "均衡"),
                    severity: None,
                    sentence: say!(
                        "The load is balanced: the busiest {node} has {times} the mean.",
                        "负载均匀：最忙的{node}是平均值的 {times}。",
                        node = if executed.plan.splits.is_empty() {
                            run.design().node_word()
                        } else {
                            Text("task", "任务")
                        },
                        times = Stress(Amount(Unit::Times, executed.imbalance)),
                    ),
                },
            )
        }),
    }
}

/// Key counts do not show which plan the real cluster runs, and RLBT acts only on hot keys in its statistics.
fn if_by_rlbt(run: &Outcome, balanced: Answer) -> Answer {
    let (design, plan, plain) = (run.design(), run.plan(), run.plain());
    let is_imported = Side::each().any(|side| design.table(side).has_imported_keys());
    let spreads = !plan.hot.is_empty() && plan.salts.is_none() && !design.is_spark();
    if !is_imported || design.observed.is_some() || !spreads || plain.is_balanced() {
        return balanced;
    }
    let caveat = say!(
        "That holds only if RLBT knows the hot keys: look for PART ROUNDROBIN in your query's plan. Without RLBT, it has {times} the mean.",
        "前提是 RLBT 识别出了倾斜值：请确认真实的执行计划中有 PART ROUNDROBIN 字样。否则最忙的节点是平均值的 {times}。",
        times = Stress(Amount(Unit::Times, plain.imbalance))
    );
    let label = say!("Balanced by RLBT", "靠 RLBT 均衡");
    Answer { label, severity: Some(Severity::Warning), sentence: balanced.sentence.then(caveat) }
}

/// The answer for a split that is balanced as predicted, but skewed in its worst case.
fn doubtful_split(run: &Outcome) -> Option<Answer> {
    let worst = run.worst_split().filter(|worst| worst.is_skewed())?;
    let sentence = say!(
        "The load may be skewed: the busiest task has {times} the mean if the hot key is spread over the files of {table}, and up to {worst} if it lies in only a few.",
        "负载可能倾斜：如果倾斜值分散在 {table} 的各个文件中，最忙的任务是平均值的 {times}；如果只集中在少数文件里，最高可达 {worst}。",
        times = Amount(Unit::Times, run.chosen().imbalance),
        table = run.design().name(worst.side),
        worst = Stress(Amount(Unit::Times, worst.skew())),
    );
    Some(Answer { label: say!("May be skewed", "可能倾斜"), severity: Some(Severity::Warning), sentence })
}

pub(super) fn thread_load(thread: Thread) -> Message {
    say!(
        "one thread of node {node} handles {rows}, {times} the mean of all threads",
        "节点 {node} 的一个线程要处理 {rows}，是所有线程平均值的 {times}",
        node = thread.node.to_string(),
        rows = rows(thread.rows),
        times = Stress(Amount(Unit::Times, thread.imbalance)),
    )
}

/// Names a node in a sentence, or the node's largest task if Spark splits it.
pub(super) fn worker(run: &Outcome, node: usize) -> Message {
    let (word, index) = (run.design().node_word(), node.to_string());
    match Side::each().any(|side| run.plan().split(side, node).pieces > 1) {
        true => say!("the largest task of {word} {index}", "{word} {index} 中最大的任务", word, index),
        false => say!("{word} {index}", "{word} {index} ", word, index),
    }
}

fn blame_nulls(sentence: Message, nulls: u128) -> Message {
    match nulls {
        0 => sentence,
        _ => sentence.then(say!(
            "It gets {rows} whose key is {null}.",
            "其中 {rows}的键是 {null}。",
            rows = rows(nulls),
            null = Stress("NULL")
        )),
    }
}

pub(super) fn step_skew(run: &Outcome, step: &Aggregation) -> Message {
    if step.imbalance <= MOST_IMBALANCE {
        let sentence = say!(
            "In the “{step}” query, {thread}.",
            "在“{step}”查询中，{thread}。",
            step = step.kind.choice().label,
            thread = thread_load(step.thread)
        );
        return blame_nulls(sentence, step.heavy_nulls[step.thread.node]);
    }
    let sentence = say!(
        "In the “{step}” query, {node} {index} handles {rows}, {times} the mean.",
        "在“{step}”查询中，{node} {index} 要处理 {rows}，是平均值的 {times}。",
        step = step.kind.choice().label,
        node = run.design().node_word(),
        index = step.busiest.node.to_string(),
        rows = rows(step.busiest.rows),
        times = Stress(Amount(Unit::Times, step.imbalance)),
    );
    blame_nulls(sentence, step.heavy_nulls[step.busiest.node])
}

/// Counts the keys that a plan spreads, and names NULL separately.
pub(super) fn spread_keys(run: &Outcome, plan: &QueryPlan) -> Message {
    let has_null = plan.hot.iter().any(|hot| key::is_null(&hot.key));
    let values = Counted(plan.hot_key_count(run.design()) - usize::from(has_null), ["hot key", "hot keys", "个倾斜值"]);
    match (has_null, values.0) {
        (false, _) => Message::of(&values),
        (true, 0) => say!("the NULL keys", "NULL 键"),
        (true, _) => say!("the NULL keys and {values}", "NULL 键和 {values}", values),
    }
}

/// A heavy key whose rows all end on one node.
pub(crate) struct HotSpot<'a> {
    pub side: Side,
    pub key: &'a str,
    pub rows: u64,
    pub node: u32,
}

/// The hot spots of the chosen plan, largest first.
pub(super) fn hot_spots(run: &Outcome) -> Vec<HotSpot<'_>> {
    let (design, data, plan) = (run.design(), &run.input.data, run.plan());
    let spot = |side: Side, key| {
        let (relation, class) = (&data.relations[side], data.class(design, side, key)?);
        let position = relation.range(class).max_by_key(|position| relation.groups[*position].rows)?;
        let (group, stored) = (&relation.groups[position], relation.groups[position].stored(design.nodes));
        let node = match plan.route(side, position) {
            Route::Hashed => design.node(plan.hash(design, group.hash, 0)),
            Route::Stay if stored.on(stored.next()) == group.rows => stored.next(),
            _ => return None,
        };
        let is_split = plan.split(side, node as usize).pieces > 1;
        (!is_split).then(|| HotSpot { side, key, rows: relation.rows_of(class), node })
    };
    let of_side = |side: Side| run.input.heavy[side].iter().filter_map(move |key| spot(side, key));
    let mut hot_spots: Vec<_> = Side::each().flat_map(of_side).collect();
    sort_by_key(&mut hot_spots, |spot| std::cmp::Reverse(spot.rows));
    hot_spots
}
