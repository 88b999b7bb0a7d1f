//! Reads the format of `explain_perf_mode = normal`: PostgreSQL's tree, with the DNs' figures under each operator.

use super::details;
use super::operator::Operator;
use super::paste::{Line, indent};
use super::plan::{Plan, ThreadId, Times, count_after, number};
use super::refusal::Refusal;

const FIGURES: [&str; 4] = [" (cost=", " (actual ", " (Actual time", " (never executed"];

/// Whether the line is an operator with its figures. The end is tested so that a CSV cell that quotes one is not.
pub(super) fn is_operator(line: &str) -> bool {
    let text = line.trim_start();
    let is_child = text.starts_with("->");
    let has_figures = || text.contains(" (cost=") || (is_child && text.contains(" (actual "));
    (is_child || text.starts_with(|c: char| c.is_ascii_uppercase()))
        && text.ends_with(')')
        && has_figures()
        && label(text).split(" on ").next().is_some_and(|name| !name.contains([',', '|', '\t', ';']))
}

/// A plan with no costs is known by its heading and its arrows.
pub(super) fn has_heading(lines: &[Line]) -> bool {
    let mut rest = lines.iter().map(|line| line.trim()).skip_while(|line| *line != "QUERY PLAN");
    rest.any(|line| line.starts_with("->") || line.starts_with("Data Node Scan") || line.contains("Streaming"))
}

fn label(text: &str) -> &str {
    let end = FIGURES.iter().filter_map(|mark| text.find(mark)).min();
    text[..end.unwrap_or(text.len())].trim_start_matches("->").trim()
}

pub(super) fn read<'a>(lines: &'a [Line]) -> Result<Plan<'a>, Refusal> {
    let is_root = |line: &str| is_operator(line) || (line.contains(" (actual ") && is_named(line));
    let Some(first) = lines.iter().position(|line| is_root(line)) else {
        let has_run = lines.iter().any(|line| line.contains("(actual ") || line.contains("identified by plan id"));
        return Err(if has_run { Refusal::NoStart } else { Refusal::NotRun });
    };
    if !is_named(&lines[first]) {
        return Err(Refusal::NoStart);
    }
    let mut plan = Plan::default();
    plan.push(operator(1, &lines[first], first + 1)?, None);
    // The operators that can still get a child, with their indentation. The root is always one.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let (mut is_subplan, mut is_cte) = (false, false);
    for (at, line) in lines.iter().enumerate().skip(first + 1) {
        let (text, index) = (line.trim_start(), plan.operators.len());
        let is_child = text.starts_with("->");
        let is_subplan_heading = ["SubPlan ", "InitPlan ", "CTE "].iter().any(|word| text.starts_with(word));
        if is_operator(text) && (!is_child || plan.total_ms.is_some()) {
            return Err(Refusal::Several);
        } else if plan.total_ms.is_some() {
            continue;
        } else if is_child || is_subplan_heading {
            while open.pop_if(|(depth, _)| *depth >= indent(line)).is_some() {}
        }
        if is_child {
            let child = Operator { is_subplan, is_cte, ..operator(index as u32 + 1, text, at + 1)? };
            plan.push(child, Some(open.last().map_or(0, |parent| parent.1)));
            open.push((indent(line), index));
            is_subplan = false;
        } else if is_subplan_heading {
            (is_subplan, is_cte) = (true, text.starts_with("CTE"));
        } else if let Some(total_ms) = details::total_ms(text) {
            plan.total_ms = Some(total_ms);
        } else if text.starts_with("(actual time=[") && text.contains("rows=") {
            read_figures(&mut plan.operators[index - 1], text, at + 1)?;
        } else {
            details::read(&mut plan, index - 1, text, at + 1)?;
        }
    }
    let (root, others) = (&plan.operators[0], plan.operators.len() - 1);
    if others > 2 && root.children.len() == others && !root.label.contains("Append") {
        return Err(Refusal::NoIndentation);
    }
    Ok(plan)
}

/// An operator's name starts with a capital, and a DN's does not.
fn is_named(line: &str) -> bool {
    line.trim_start().starts_with(|c: char| c.is_ascii_uppercase())
}

fn operator(id: u32, text: &str, line: usize) -> Result<Operator<'_>, Refusal> {
    let mut operator = Operator::new(id, label(text.trim()));
    if let Some((_, estimates)) = text.split_once(" (cost=") {
        let (estimates, _) = estimates.split_once(')').ok_or(Refusal::BrokenLine(line))?;
        operator.estimated_rows = count_after(estimates, " rows=").map(|rows| rows.0);
        operator.estimated_width = count_after(estimates, "width=").map_or(0, |width| width.0 as u32);
    }
    operator.is_idle = text.contains("(Actual time") || text.contains("(never executed");
    if let Some(at) = text.find("(actual ") {
        read_figures(&mut operator, &text[at..], line)?;
    }
    Ok(operator)
}

/// Reads the coordinator's figures, or the DNs' summary `(actual time=[0.1,2.0]..[0.3,9.0], rows=7)`. Its pairs are
/// the shortest and the longest times, each to the first row and to the last.
fn read_figures(operator: &mut Operator, figures: &str, line: usize) -> Result<(), Refusal> {
    let Some(pairs) = figures.strip_prefix("(actual time=[") else {
        operator.threads.push(details::thread(ThreadId { node: None, worker: 0 }, figures, false, line)?);
        return Ok(());
    };
    let broken = Refusal::BrokenLine(line);
    let (pairs, _) = pairs.split_once(')').ok_or(broken)?;
    let last_row = |pair: &str| number(pair.split_once(',')?.1);
    let times: Vec<_> = pairs.split(']').take(2).map(last_row).collect::<Option<_>>().ok_or(broken)?;
    operator.time = Times::of(times.into_iter());
    operator.rows = Some(count_after(pairs, "rows=").ok_or(broken)?.0);
    operator.has_range = true;
    Ok(())
}
