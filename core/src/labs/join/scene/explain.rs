//! The plan in the shape of EXPLAIN, with each operator's rows.

use unicode_width::UnicodeWidthStr;

use crate::base::{Lang, Localize, sort_by_key};
use crate::labs::join::Side;
use crate::labs::join::model::{Aggregation, Outcome, SkewSource, StreamType};
use crate::labs::join::scenario::{Design, StepType};
use crate::labs::join::sql::Sql;

struct Operator {
    name: String,
    rows: u128,
    details: Vec<String>,
    inputs: Vec<Operator>,
}

impl Operator {
    fn over(self, name: impl Into<String>, rows: u128) -> Self {
        Self { name: name.into(), rows, details: Vec::new(), inputs: vec![self] }
    }

    fn with(self, details: impl IntoIterator<Item = String>) -> Self {
        Self { details: details.into_iter().collect(), ..self }
    }

    fn walk<'a>(&'a self, depth: usize, all: &mut Vec<(String, &'a Self)>) {
        all.push((format!("{}->  {}", "   ".repeat(depth), self.name), self));
        self.inputs.iter().for_each(|input| input.walk(depth + 1, all));
    }

    fn lines(&self) -> Vec<String> {
        let mut all = Vec::new();
        self.walk(0, &mut all);
        let width = all.iter().map(|(text, _)| text.width()).max().unwrap_or(0);
        let digits = all.iter().map(|(_, operator)| operator.rows.to_string().len()).max().unwrap_or(0).max(4);
        let line = |id: &str, text: &str, rows: &str| {
            format!("{id:>3} | {text}{} | {rows:>digits$}", " ".repeat(width.saturating_sub(text.width())))
        };
        let mut lines =
            vec![line("id", "operation", "rows"), format!("----+{}+{}", "-".repeat(width + 2), "-".repeat(digits + 1))];
        for (id, (text, operator)) in (1u32..).zip(&all) {
            lines.push(line(&id.to_string(), text, &operator.rows.to_string()));
        }
        lines.push(String::new());
        for (id, (_, operator)) in (1..).zip(&all).filter(|(_, (_, operator))| !operator.details.is_empty()) {
            lines.push(format!("{id:>3} --{}", operator.name));
            lines.extend(operator.details.iter().map(|detail| format!("        {detail}")));
        }
        lines
    }
}

pub(super) fn lines(run: &Outcome, sql: &Sql) -> Vec<String> {
    let root = if run.design().is_spark() { "AdaptiveSparkPlan" } else { "Streaming (type: GATHER)" };
    let gather = |plan: Operator| Operator { name: root.into(), rows: plan.rows, details: vec![], inputs: vec![plan] };
    let mut lines = gather(join(run, sql)).lines();
    if let Some(step) = &run.step {
        lines.push(String::new());
        lines.extend(gather(reduce(run, sql, step)).lines());
    }
    lines.iter().map(|line| line.localize(Lang::En)).collect()
}

fn scan(run: &Outcome, sql: &Sql, side: Side) -> Operator {
    let design = run.design();
    let name = format!("{} {}", if design.is_spark() { "Scan" } else { "Seq Scan on" }, sql.table(side));
    let filter = sql.filter(side).map(|filter| format!("Filter{}: {filter}", ["", " (inferred)"][side]));
    let other = Some(design.table(side).filter).filter(|share| share.0 < 1.0);
    let other = other.map(|share| format!("Filter: other columns, keeping {}", share.localize(Lang::En)));
    let details = filter.into_iter().chain(other).collect();
    Operator { name, rows: run.relation(side).rows.into(), details, inputs: Vec::new() }
}

fn exchange(design: &Design, columns: &[String]) -> String {
    format!("Exchange hashpartitioning({}, {})", columns.join(", "), design.nodes)
}

fn optimized(operator: &str, source: SkewSource) -> String {
    format!("Skew {operator} Optimized by {}", ["Hint", "Statistic", "Rule"][source as usize])
}

fn join(run: &Outcome, sql: &Sql) -> Operator {
    let (design, executed, plan) = (run.design(), run.chosen(), run.plan());
    let input = |side: Side| {
        let (rows, stream) = (executed.run.traffic.rows(side), plan.stream(design, side));
        let (least, most) = (rows.iter().min().unwrap_or(&0), rows.iter().max().unwrap_or(&0));
        let range = format!("Rows per {}: {least} to {most}", design.node_word().0);
        let (mut operator, rows) = (scan(run, sql, side), rows.iter().sum());
        let relation = run.relation(side);
        if relation.joined_rows < relation.rows {
            operator = operator.over("Filter (key IS NOT NULL)", relation.joined_rows.into());
        }
        if let Some(salts) = plan.salts {
            operator = operator.over(format!("Add a salt (0 to {})", salts - 1), rows);
        }
        operator = match (design.is_spark(), stream) {
            (_, StreamType::Local) => operator,
            (true, StreamType::Broadcast) => operator.over("BroadcastExchange", rows),
            (true, _) => operator.over(exchange(design, &sql.operands(side)), rows).with([range]),
            (false, _) => operator.over(format!("Streaming(type: {})", stream.choice().label.0), rows).with([range]),
        };
        match design.is_spark() {
            true if plan.is_split(side) => operator.over("AQEShuffleRead skewed", rows),
            false if side == executed.build_side => operator.over("Hash", rows),
            _ => operator,
        }
    };
    let kind = design.scenario.join.r#type as usize;
    let is_swapped = executed.build_side == Side::Left && !design.is_spark();
    let name = match (design.is_spark(), is_swapped) {
        (true, _) => {
            let is_broadcast = plan.copied_side().is_some();
            let algorithm = if is_broadcast { "BroadcastHashJoin" } else { "SortMergeJoin" };
            let skew = if plan.splits.is_empty() { "" } else { "(skew=true)" };
            let kind = ["Inner", "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti"][kind];
            format!("{algorithm}{skew} {kind}")
        }
        (false, false) => format!("Hash {}Join", ["", "Left ", "Right ", "Full ", "Semi ", "Anti "][kind]),
        // The hash table is always the second input.
        (false, true) => format!("Hash {}Join", ["", "Right ", "Left ", "Full ", "Right Semi ", "Right Anti "][kind]),
    };
    let mut inputs = Vec::from(Side::BOTH.map(input));
    inputs.rotate_left(is_swapped.into());
    let mut sources: Vec<_> = plan.hot.iter().filter(|_| plan.salts.is_none()).map(|hot| hot.source).collect();
    sort_by_key(&mut sources, |source| *source);
    sources.dedup();
    let condition =
        format!("{}: ({})", if design.is_spark() { "Keys" } else { "Hash Cond" }, sql.condition(Some(plan)));
    let details = [condition].into_iter().chain(sources.into_iter().map(|source| optimized("Join", source))).collect();
    Operator { name, rows: executed.run.comparison.actual.rows(), details, inputs }
}

fn reduce(run: &Outcome, sql: &Sql, step: &Aggregation) -> Operator {
    let (design, key) = (run.design(), sql.columns(step.side).join(", "));
    let mut operator = scan(run, sql, step.side);
    if design.scenario.step.skip_hot_keys {
        operator = Operator { rows: step.input_rows, ..operator }.with(["Filter: not a hot key".into()]);
    }
    let mut sent = step.input_rows;
    if step.is_in_two_phases {
        sent = step.rows.iter().flatten().sum::<u128>() - step.input_rows;
        operator = operator.over("HashAggregate", sent);
    }
    operator = match (step.is_local, design.is_spark()) {
        (true, _) => operator,
        (false, true) => operator.over(exchange(design, &sql.columns(step.side)), sent),
        (false, false) => operator.over("Streaming(type: REDISTRIBUTE)", sent),
    };
    if step.kind == StepType::Window {
        return operator.over("Sort", sent).over("WindowAgg", step.output_rows).with([format!("Partition By: {key}")]);
    }
    let skew = step.source.map(|source| optimized("Agg", source));
    operator.over("HashAggregate", step.output_rows).with([format!("Group By Key: {key}")].into_iter().chain(skew))
}
