//! Refuses a plan that is of no use or not whole. A missing line could be the one that shows the skew.

use std::collections::BTreeSet;

use super::operator::{Kind, Operator, Route};
use super::plan::{Plan, sum};
use super::refusal::Refusal;

pub(super) fn is_usable(plan: &Plan) -> Result<(), Refusal> {
    let operators = &plan.operators;
    let has_inputs = |index: usize| match (operators[index].join(), plan.inputs(index).count()) {
        (Some(_), inputs) => inputs == 2,
        (None, inputs) => inputs > 0 || operators[index].can_be_leaf(),
    };
    if let Some(index) = (0..operators.len()).rfind(|index| !has_inputs(*index)) {
        return Err(Refusal::NoInput(operators[index].id));
    }
    if operators.iter().filter_map(Operator::stream).all(|stream| stream.route == Route::WithinNode) {
        let is_shipped = operators.iter().any(|operator| operator.name() == "Data Node Scan");
        return Err(if is_shipped { Refusal::NotStreamed } else { Refusal::SingleNode });
    }
    if operators.iter().all(|operator| operator.threads.is_empty() && operator.time.and(operator.rows).is_none()) {
        return Err(Refusal::NotRun);
    }
    if plan.total_ms.is_none() {
        has_end(plan)?;
    }
    match (0..operators.len()).find(|index| !has_figures(plan, *index)) {
        Some(index) => Err(Refusal::NoNodeFigures(operators[index].id)),
        None => Ok(()),
    }
}

/// People often leave out the summary, so a plan without one is refused only if it lacks more.
fn has_end(plan: &Plan) -> Result<(), Refusal> {
    let operators = &plan.operators;
    if plan.nodes.is_empty() {
        let needs_condition = |operator: &&Operator| operator.join().is_some_and(|join| !join.is_nested_loop);
        if let Some(join) = operators.iter().filter(needs_condition).find(|join| join.condition.is_none()) {
            return Err(Refusal::NoCondition(join.id));
        }
        if plan.promises_nodes {
            return Err(Refusal::NoNodeSection);
        }
    }
    let rows = |it: &Operator| it.rows.unwrap_or_else(|| sum(it.threads.iter().map(|thread| thread.rows)));
    for append in operators.iter().filter(|operator| operator.name().ends_with("Append")) {
        if sum(append.children.iter().map(|child| rows(&operators[*child]))) < rows(append) {
            return Err(Refusal::NoInput(append.id));
        }
    }
    // The DNs that are cut off the last list may have had no rows, so no sum would miss them.
    let last = operators.iter().rfind(|operator| !operator.threads.is_empty());
    let is_short = |last: &&Operator| last.parent.is_some_and(|parent| nodes(last) < nodes(&operators[parent]));
    let is_short_of_threads = |last: &&Operator| !last.threads.len().is_multiple_of(nodes(last).max(1));
    let last = last.filter(|last| is_short(last) || is_short_of_threads(last));
    last.map_or(Ok(()), |last| Err(Refusal::NoNodeFigures(last.id)))
}

fn nodes(operator: &Operator) -> usize {
    operator.threads.iter().filter_map(|thread| thread.id.node).collect::<BTreeSet<_>>().len()
}

fn has_figures(plan: &Plan, index: usize) -> bool {
    let operator = &plan.operators[index];
    let threads: BTreeSet<_> = operator.threads.iter().map(|thread| thread.id).collect();
    if threads.len() < operator.threads.len() {
        return false;
    }
    if plan.is_pretty {
        // This format leaves out a DN that never ran the operator, but the table has the sum of the rows.
        let is_listed = !plan.nodes.is_empty() && operator.has_range && operator.longest_ms() > 0.0;
        let rows = sum(operator.threads.iter().map(|thread| thread.rows));
        // A join may have put out nothing on its busiest DN, and then only its inputs show that the DN is missing.
        let has_more_nodes = |input: usize| nodes(&plan.operators[input]) > nodes(operator);
        let lacks_node = operator.join().is_some() && plan.inputs(index).any(has_more_nodes);
        return !is_listed || (!threads.is_empty() && rows >= operator.output_rows() && !lacks_node);
    }
    if threads.is_empty() {
        return operator.is_idle || (operator.time.is_some() && plan.nodes.is_empty());
    }
    // A join and its inputs run in the same threads, and this format lists even those that never ran.
    let has_as_many = |input: usize| [0, threads.len()].contains(&plan.operators[input].threads.len());
    let is_with_join = operator.join().is_some() || operator.kind == Kind::Buffer;
    !is_with_join || plan.inputs(index).all(has_as_many)
}
