//! Findings about an imported run, and about what it leaves unknown.

use crate::base::{Bytes, Few, Lower, Path, Stress, excerpt, rows};
use crate::labs::join::model::{MOST_ERROR, Method, Outcome, QueryPlan, TimeRange};
use crate::labs::join::observed::{Identity, Observation, ObservedKey, WRONG_ESTIMATE};
use crate::labs::join::verdict::HotSpot;
use crate::labs::join::{Side, key, timing};
use crate::report::{Amount, Finding, Severity, Unit};

pub(super) fn findings(run: &Outcome) -> Vec<Finding> {
    let checks = [
        unchecked_result,
        expression,
        assumed_split,
        spills,
        unnamed_keys,
        unknown_keys,
        differences,
        unfinished,
        wrong_estimate,
        unknown_nodes,
    ];
    let of_run = run.design().observed.iter().flat_map(|observed| checks.map(|check| check(run, observed)));
    of_run.chain([moved_skew(run), uncertain_time(run), unanchored_time(run)]).flatten().collect()
}

impl Outcome {
    /// Whether the plan is of the kind that once gave wrong results, on a real cluster whose settings are not known.
    pub(crate) fn needs_result_check(&self, plan: &QueryPlan) -> bool {
        let design = self.design();
        let [left, right] = &design.equality.operands;
        design.observed.is_some()
            && !design.scenario.observed.result_checked
            && plan.unrecognised.is_empty()
            && matches!(plan.method(), Method::Rlbt | Method::Hinted)
            && left.0.iter().zip(&right.0).any(|(left, right)| left.is_char() != right.is_char())
    }

    /// Whether the plan's SQL tests the key's column, though the real join compares something else.
    pub(crate) fn rewrites_expression(&self, plan: &QueryPlan) -> bool {
        let is_computed =
            self.design().observed.as_ref().is_some_and(|observed| observed.join().computed_column().is_some());
        is_computed && (plan.salts.is_some() || plan.separates_nulls)
    }

    pub(crate) fn rests_on_unknown_keys(&self) -> bool {
        self.chosen().rests_on_unknown_keys(self.design())
    }

    pub(crate) fn is_too_optimistic(&self) -> bool {
        self.fit().is_some_and(|fit| (fit.simulated as f64) < (1.0 - MOST_ERROR) * fit.observed as f64)
    }

    pub(crate) fn is_guessed(&self, spot: &HotSpot) -> bool {
        self.unnamed_keys().iter().any(|hot| hot.key == spot.key)
    }

    /// The hot keys that matter to the load, and whose values the run does not give.
    pub(crate) fn unnamed_keys(&self) -> Vec<&ObservedKey> {
        let is_heavy =
            |hot: &ObservedKey| self.input.heavy.iter().any(|keys| keys.contains(&hot.key)) || key::has_null(&hot.key);
        let hot = self.design().observed.iter().flat_map(|observed| &observed.keys.hot);
        hot.filter(|hot| hot.identity != Identity::Named && is_heavy(hot)).collect()
    }
}

fn unchecked_result(run: &Outcome, _: &Observation) -> Option<Finding> {
    let message = say!(
        "RLBT spreads a key that is char in one table and varchar in the other. With string_hash_compatible on, some versions of GaussDB then miss matches and return NULL columns, although the row count is correct. A plan does not show that setting. Run the check query with skew_option on and off, and set observed.result_checked if the counts agree.",
        "RLBT 打散的键在一张表中是 char，在另一张表中是 varchar。开启 string_hash_compatible 时，某些版本的 GaussDB 会因此丢失匹配、返回 NULL 列，而总行数不变。执行计划看不出该参数的取值。请分别在开启和关闭 skew_option 时执行核对查询；结果一致后再设置 observed.result_checked。"
    );
    let finding = Finding::new("result-unchecked", Severity::Error, Path::of("observed.result_checked"), message);
    run.needs_result_check(run.plan()).then(|| finding.unproven())
}

fn expression(run: &Outcome, observed: &Observation) -> Option<Finding> {
    let message = say!(
        "The real join compares an expression of {column}, such as coalesce() or <=>. The SQL here compares the plain column, so keep your own ON clause.",
        "实际的关联比较的是 {column} 的表达式（如 coalesce() 或 <=>），而这里的 SQL 只写了列本身。请保留你自己的 ON 条件。",
        column = excerpt(&observed.join().computed_column()?.name)
    );
    let finding = Finding::new("key-is-expression", Severity::Warning, Side::Left.path("column"), message);
    Some(if run.rewrites_expression(run.plan()) { finding.unproven() } else { finding })
}

fn moved_skew(run: &Outcome) -> Option<Finding> {
    let design = run.design();
    let cause = match run.input.has_unknown_later_step() {
        true => say!(
            "A later step needs all rows of a key in one partition. If that step is a join or a window, it will be skewed by the same hot keys, so change it too. If it is a GROUP BY that aggregates before its shuffle, it will not be skewed: turn off adaptive.partitioning_needed for this plan.",
            "后续算子要求同一个键的行位于同一分区。如果它是关联或窗口函数，就会因同样的倾斜值而倾斜，请一并修改。如果它是能在 shuffle 前预聚合的 GROUP BY，则不会倾斜，评估此执行计划时请关闭 adaptive.partitioning_needed。"
        ),
        false => say!(
            "A later join or window needs all rows of a key in one place. After this change, that step redistributes the rows itself, and is as skewed as this join was. Change that step too.",
            "后续的关联或窗口函数要求同一个键的行位于一处。这样修改之后，该算子会自行重分布，倾斜程度与此关联原来一样，请一并修改。"
        ),
    };
    let has_tasks = design.observed.as_ref().is_some_and(|observed| !observed.join().tasks.is_empty());
    let time = run.chosen().times.map(|_| match has_tasks && design.scenario.observed.took.is_none() {
        true => say!(
            "The predicted query time assumes that the later step takes as long as this join's stage really did.",
            "预测查询耗时时，假定该后续算子与此关联原来的耗时相同。"
        ),
        false => say!("The predicted times do not allow for that step's skew.", "预测的耗时没有考虑该后续算子的倾斜。"),
    });
    let message = time.into_iter().fold(cause, |message, time| message.then(time));
    let finding = Finding::new("skew-moves-on", Severity::Warning, Path::of("join.strategy"), message);
    run.chosen().only_moves_skew.then(|| finding.unproven())
}

fn assumed_split(run: &Outcome, _: &Observation) -> Option<Finding> {
    let (design, executed, worst) = (run.design(), run.chosen(), run.worst_split()?);
    let added_share = (worst.rows - executed.busiest_thread as f64) / run.plain().busiest.rows as f64;
    let longer = run.plain().times.map_or(0.0, |times| times.join.likely) * added_share;
    let at_worst = [
        ("busiest_thread_rows", worst.rows),
        ("imbalance", worst.imbalance),
        ("work_imbalance", worst.work_imbalance),
        ("relative_cost", run.relative_cost(executed) * worst.growth),
        ("time_s", executed.times.map_or(0.0, |times| times.join.likely + longer)),
        ("query_time_s", executed.times.map_or(0.0, |times| times.query.likely + longer)),
    ];
    let is_at_risk = |(figure, value): &(&str, f64)| {
        design.bounds.iter().filter_map(|bound| bound.upper_limit(figure)).any(|limit| limit < *value)
    };
    let message = say!(
        "The prediction assumes that the hot key is spread over the files of {table}. If it is in only a few files, Spark can split less finely, and the largest task could have about {rows}.",
        "预测时假定倾斜值分散在 {table} 的各个文件中。如果它只集中在少数文件里，Spark 就无法拆得这么细，最大的任务可能达到约 {rows}。",
        table = design.name(worst.side),
        rows = Stress(rows(worst.rows as u64))
    );
    let misses_goal = at_worst.iter().any(is_at_risk);
    let severity = if misses_goal || worst.is_skewed() { Severity::Warning } else { Severity::Info };
    let finding = Finding::new("split-assumed", severity, worst.side.path("map_tasks"), message);
    Some(if misses_goal { finding.unproven() } else { finding })
}

/// The spill is reported for as long as the plan that runs would still have one.
pub(super) fn spills(run: &Outcome, observed: &Observation) -> Option<Finding> {
    let (stage, tasks) = (observed.stage(), &observed.join().tasks);
    let is_left = run.chosen().is_as_observed || run.chosen().times.is_some_and(|times| times.spills);
    let message = say!(
        "In the real run, the join's stage spilled {bytes} to disk.",
        "实际运行中，此关联下盘（溢写）了 {bytes}。",
        bytes = Stress(Bytes(Some(stage.spilled_bytes).filter(|bytes| *bytes > 0 && is_left)?.into()))
    );
    let count = tasks.iter().filter(|task| task.spilled_bytes > 0).count();
    let tasks = (count > 0).then(|| match run.design().is_spark() {
        true => say!(
            "Tasks that spilled: {count} of {all}.",
            "{all} 个任务中有 {count} 个发生溢写。",
            count,
            all = tasks.len()
        ),
        false => say!(
            "Nodes that spilled: {count} of {all}.",
            "{all} 个节点中有 {count} 个发生下盘。",
            count,
            all = tasks.len()
        ),
    });
    let message = tasks.into_iter().fold(message, |message, tasks| message.then(tasks));
    let finding = Finding::new("task-spills", Severity::Warning, Path::of("cluster.memory"), message);
    Some(run.offer_plan(finding, |other| other.times.is_some_and(|times| !times.spills)))
}

fn unnamed_keys(run: &Outcome, _: &Observation) -> Option<Finding> {
    let (design, unnamed) = (run.design(), run.unnamed_keys());
    let side = unnamed.first()?.side;
    let names = Few(unnamed.iter().map(|hot| design.key_type(hot.side).show(&hot.key)).collect());
    let has_counts = design.table(side).has_imported_keys();
    let advice = match has_counts {
        true => say!(
            "No imported key of {table} accounts for these rows. Check that the keys are from this column and the same date, and that the key type is correct.",
            "{table} 已导入的键与这些行对不上。请确认它们来自该列、日期一致，且键类型正确。",
            table = design.name(side)
        ),
        false => say!(
            "To find their values, run the query that counts the keys of {table}, and import its result or pg_stats into the {side}.",
            "要确定取值，请执行统计 {table} 键分布的查询，再把结果或 pg_stats 导入{side}。",
            table = design.name(side),
            side = Lower(side.label())
        ),
    };
    let message = say!(
        "The imported run has row counts but no key values. The rows that a skewed {node} has above the median are assumed to have one key, shown as {names}.",
        "运行记录只有行数，没有键值。这里假定每个倾斜{node}超出中位数的行都属于同一个键，记作 {names}。",
        node = design.node_word(),
        names
    );
    let finding = Finding::new("hot-keys-unnamed", Severity::Info, side.path("keys"), message.then(advice));
    // The surplus may be many keys, or other keys than the guess. Then a plan that names one would not spread it.
    let is_used = |hot: &&ObservedKey| {
        run.plan().hot.iter().any(|spread| spread.key == hot.key)
            || (run.plan().separates_nulls && key::has_null(&hot.key))
    };
    Some(if unnamed.iter().any(is_used) {
        Finding { severity: Severity::Warning, ..finding }.unproven()
    } else {
        finding
    })
}

fn unknown_keys(run: &Outcome, observed: &Observation) -> Option<Finding> {
    let (join, design) = (observed.join(), run.design());
    let cause = match join.partitions.is_empty() && !design.is_spark() {
        true => say!(
            "EXPLAIN ANALYZE does not give the rows per node. Only EXPLAIN PERFORMANCE does.",
            "EXPLAIN ANALYZE 不提供各节点的行数，EXPLAIN PERFORMANCE 才有。"
        ),
        false => say!(
            "The real run did not redistribute all rows by their key, so it does not show how many rows the hot keys have.",
            "实际运行没有把所有行按键重分布，因此看不出倾斜值有多少行。"
        ),
    };
    let side = join.larger_side();
    let advice = say!(
        "Import the key counts of {table} into the {side}.",
        "请把 {table} 的键计数导入{side}。",
        table = design.name(side),
        side = Lower(side.label())
    );
    let finding = Finding::new("keys-not-observed", Severity::Warning, side.path("keys"), cause.then(advice));
    run.rests_on_unknown_keys().then(|| finding.unproven())
}

fn differences(run: &Outcome, _: &Observation) -> Option<Finding> {
    let fit = run.fit().filter(|fit| fit.error > MOST_ERROR)?;
    let message = say!(
        "The simulation differs from the real run by {error}. Its largest task has {simulated}, and the real one had {observed}.",
        "模拟与实际运行相差 {error}：最大的任务在模拟中有 {simulated}，实际为 {observed}。",
        error = Stress(Amount(Unit::Percent, fit.error)),
        simulated = rows(fit.simulated),
        observed = rows(fit.observed),
    );
    let finding = Finding::new("observed-differs", Severity::Warning, Path::of("join.strategy"), message);
    Some(if run.is_too_optimistic() { finding.unproven() } else { finding })
}

fn unfinished(_: &Outcome, observed: &Observation) -> Option<Finding> {
    let message = say!(
        "The query had not ended, so its time and its rows are lower bounds. Import the log of a complete run to be sure.",
        "查询尚未结束，因此其耗时和行数只是下限。请导入完整运行的日志加以确认。"
    );
    let finding = Finding::new("run-unfinished", Severity::Warning, Path::of("join.strategy"), message);
    (!observed.query().is_finished).then(|| finding.unproven())
}

fn unknown_nodes(run: &Outcome, observed: &Observation) -> Option<Finding> {
    let message = say!(
        "The plan does not show how many nodes ran the query. Give their number as observed.nodes and as cluster.nodes.",
        "执行计划没有显示节点数。请在 observed.nodes 和 cluster.nodes 中填写。"
    );
    let finding = Finding::new("nodes-not-observed", Severity::Warning, Path::of("observed.nodes"), message);
    (observed.join().nodes == 0 && !run.design().is_spark() && run.design().scenario.observed.nodes.is_none())
        .then(|| finding.unproven())
}

fn wrong_estimate(run: &Outcome, observed: &Observation) -> Option<Finding> {
    let (design, inputs) = (run.design(), &observed.join().inputs);
    let is_wrong = |side: &Side| {
        let estimate = inputs[*side].estimated_rows.map(|rows| rows.max(1) as f64);
        estimate.is_some_and(|estimate| inputs[*side].rows as f64 > WRONG_ESTIMATE * estimate)
    };
    let side = Side::each().find(is_wrong).filter(|_| run.chosen().is_as_observed)?;
    let message = say!(
        "The planner expected {estimate} from {table}, and got {actual}. Its statistics are probably stale: run ANALYZE.",
        "优化器估计 {table} 有 {estimate}，实际却有 {actual}。统计信息很可能已过期，请执行 ANALYZE。",
        estimate = rows(inputs[side].estimated_rows?),
        table = design.name(side),
        actual = Stress(rows(inputs[side].rows)),
    );
    Some(Finding::new("rows-underestimated", Severity::Info, side.path("statistics"), message))
}

fn unanchored_time(run: &Outcome) -> Option<Finding> {
    let message = say!(
        "observed.took does not say which plan was timed, so every plan that you choose shows that same time. Tie the time to one plan to see what a change saves.",
        "observed.took 没有指明是哪个执行计划的耗时，因此无论选哪个执行计划，显示的都是这个耗时。把它绑定到一个执行计划，才能看出修改省了多少时间。"
    );
    let finding =
        || Finding::new("time-not-anchored", Severity::Warning, Path::of("observed.work"), message).unproven();
    run.lacks_anchor()
        .then(|| finding().fix(say!("tie the time to the current plan", "把耗时绑定到当前执行计划"), [run.anchor()]))
}

/// A limit on a time is proven only if the whole of the predicted range meets it.
fn uncertain_time(run: &Outcome) -> Option<Finding> {
    let times = run.chosen().times?;
    let is_within = |(figure, range): &(&str, TimeRange)| {
        let mut limits = run.design().bounds.iter().filter_map(|bound| bound.upper_limit(figure));
        limits.any(|limit| range.likely <= limit && limit < range.high)
    };
    let (figure, range) = [("time_s", times.join), ("query_time_s", times.query)].into_iter().find(is_within)?;
    let message = say!(
        "The goal lies within the predicted range, {range}, so a real run may miss it.",
        "目标落在预测区间（{range}）之内，实际运行可能不达标。",
        range = timing::range(range)
    );
    Some(Finding::new("time-uncertain", Severity::Warning, Path::of("goal.at_most").join(figure), message).unproven())
}
