//! Reads the output of GaussDB's `EXPLAIN PERFORMANCE` and `EXPLAIN ANALYZE`.
//!
//! ```text
//! text ─paste→ lines ─pretty or normal→ Plan ─check→ Tree ─time→ shares ─stages, joins→ ObservedQuery
//! ```
//!
//! Operators are kept in a list in the order of the text, and nothing recurses, so depth costs no stack.

mod check;
mod condition;
mod details;
mod joins;
mod keys;
mod normal;
mod operator;
mod paste;
mod plan;
mod pretty;
mod refusal;
mod spill;
mod stages;
mod statistics;
#[cfg(test)]
mod tests;
mod time;
mod tree;

use self::refusal::Refusal;
use self::tree::Tree;
use crate::base::{Message, Problem};
use crate::labs::join::observed::ObservedQuery;

/// Also true of the plans that `read` refuses, so that the user hears why.
pub(super) fn is_known(start: &str) -> bool {
    let lines = paste::lines(start);
    let is_plan = |line: &str| normal::is_operator(line) || pretty::is_section(line) || foreign(line).is_some();
    pretty::headers(&lines).next().is_some() || normal::has_heading(&lines) || lines.iter().any(|line| is_plan(line))
}

pub(super) fn read(text: &str, notes: &mut Vec<Message>) -> Result<ObservedQuery, Problem> {
    let lines = paste::lines(text);
    if let Some(refusal) = lines.iter().find_map(|line| foreign(line)) {
        return Err(refusal.into());
    }
    let mut headers = pretty::headers(&lines);
    let mut plan = match (headers.next(), headers.next()) {
        (Some(_), Some(_)) => return Err(Refusal::Several.into()),
        (Some(_), None) if lines.iter().any(|line| normal::is_operator(line)) => return Err(Refusal::Several.into()),
        (Some(header), None) => pretty::read(&lines, &header)?,
        (None, _) => normal::read(&lines)?,
    };
    check::is_usable(&plan)?;
    plan.fill_totals();

    let tree = Tree::new(&plan);
    let wall_ms = plan.total_ms.unwrap_or(0.0).max(plan.operators[0].longest_ms());
    let (shares, spills) = (time::share(&tree), spill::by_stage(&tree));
    let joins = joins::read(&tree, &shares, &spills, &statistics::Missing::read(&lines));
    if joins.is_empty() {
        return Err(Refusal::NoEquiJoin.into());
    }
    if plan.nodes.is_empty() {
        notes.push(say!(
            "The plan has only the shortest and the longest time of each operator. EXPLAIN PERFORMANCE also gives each DN's rows and time, under “Datanode Information”.",
            "该执行计划只有各算子的最短和最长耗时。EXPLAIN PERFORMANCE 还会在“Datanode Information”中给出每个 DN 的行数和耗时。"
        ));
    }
    if joins.iter().any(|join| join.inputs[0].columns.is_empty()) {
        notes.push(say!(
            "The columns of some joins could not be read. They are in the plan's “Predicate Information”.",
            "未能读出部分关联的关联列。这些列位于计划的“Predicate Information”部分。"
        ));
    }
    if spills.iter().any(|spill| spill.is_estimate) {
        notes.push(say!(
            "The plan shows a spill but not its size. The size is estimated as rows × row width.",
            "计划显示有算子下盘，但没有给出下盘量，已按行数 × 行宽估算。"
        ));
    }
    notes.extend(time::overlaps(&tree, &shares, wall_ms));
    Ok(ObservedQuery {
        is_spark: false,
        wall_ms: wall_ms.round() as u64,
        is_finished: true,
        cores: tree.nodes,
        stages: stages::read(&tree, &shares, &spills),
        joins,
    })
}

/// The refusal of a line that only another kind of plan has.
fn foreign(line: &str) -> Option<Refusal> {
    let line = line.trim_start_matches([' ', '\t', '|', '"']);
    if line.starts_with("== Physical Plan ==") || line.starts_with("== Parsed Logical Plan ==") {
        return Some(Refusal::Spark);
    }
    let starts = ["Node Type\": \"", "Node Type: \"", "<Node-Type>"];
    starts.iter().any(|start| line.starts_with(start)).then_some(Refusal::NotText)
}
