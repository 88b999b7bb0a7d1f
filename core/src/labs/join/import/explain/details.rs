//! Reads the lines under an operator. Both formats word them alike.

use super::plan::{Plan, Thread, ThreadId, count_after, number};
use super::refusal::Refusal;

/// `line` is the number of the line in the text.
pub(super) fn read<'a>(plan: &mut Plan<'a>, index: usize, text: &'a str, line: usize) -> Result<(), Refusal> {
    let (text, broken) = (text.trim(), Refusal::BrokenLine(line));
    if let Some((name, figures)) = thread_line(text) {
        let (node, worker) = (name.split('[').next().unwrap_or_default().trim_end(), count_after(name, "[worker"));
        let next = plan.nodes.len() as u32;
        let is_coordinator = node.is_empty() || node.starts_with("cn_") || node.starts_with("coordinator");
        let node = (!is_coordinator).then(|| *plan.nodes.entry(node).or_insert(next));
        let id = ThreadId { node, worker: worker.map_or(0, |worker| worker.0 as u32) };
        let thread = thread(id, figures, plan.is_pretty, line)?;
        plan.operators[index].threads.push(thread);
        return Ok(());
    }
    let operator = &mut plan.operators[index];
    let (label, value) = text.split_once(": ").unwrap_or((text, ""));
    match label {
        "Hash Cond" | "Merge Cond" if value.starts_with('(') && !value.ends_with(')') => return Err(broken),
        "Hash Cond" | "Merge Cond" => operator.condition = Some(value),
        "Join Filter" => operator.join_filter = Some(value),
        "Index Cond" | "Recheck Cond" => operator.index_condition = Some(value),
        "Filter" => operator.filter = Some(value),
        "Skew Filter" => operator.skew_filters.push(value),
        // A stream that both spreads and copies may say which each value is for.
        "Skew Filter(type" | "Skew Filter (type" => {
            let spread = value.split_once("): ").filter(|(route, _)| !route.contains("BROADCAST"));
            operator.skew_filters.extend(spread.map(|(_, filter)| filter));
        }
        "Distribute Key" => operator.has_distribute_key = true,
        "Rows Removed by Filter" => operator.removed_rows = number(value).unwrap_or(0.0) as u64,
        "Output" => {}
        _ if ["Disk", "File Num", "Batches"].iter().any(|word| text.contains(word)) => operator.spills.push(text),
        _ => {}
    }
    Ok(())
}

/// Splits `dn_6001_6002[worker 0] (actual time=…)` into the thread's name and the rest. The name may be empty.
fn thread_line(text: &str) -> Option<(&str, &str)> {
    let (name, figures) = text.split_at(text.find('(')?);
    let is_name = !name.split('[').next().unwrap_or_default().trim_end().contains([' ', ':']);
    let has_figures = figures.starts_with("(actual ") || figures.starts_with("(Actual time");
    // A pair of times is a summary of all DNs.
    (is_name && has_figures && !figures.starts_with("(actual time=[")).then_some((name, figures))
}

/// Reads `(actual time=0.1..2.5 rows=7 loops=1)`. The pretty format gives the totals of all loops, and the normal
/// format the mean of one.
pub(super) fn thread(id: ThreadId, figures: &str, is_total: bool, line: usize) -> Result<Thread, Refusal> {
    let broken = Refusal::BrokenLine(line);
    let (figures, _) = figures.split_once(')').ok_or(broken)?;
    if figures.starts_with("(Actual time") {
        return Ok(Thread { id, rows: 0, ms: 0.0 });
    }
    if figures.starts_with("(actual rows") {
        return Err(Refusal::NotRun);
    }
    let after = |label: &str| figures.split_once(label).and_then(|(_, rest)| number(rest.split(' ').next()?));
    let loops = if is_total { 1.0 } else { after("loops=").ok_or(broken)? };
    Ok(Thread { id, rows: (after("rows=").ok_or(broken)? * loops) as u64, ms: after("..").ok_or(broken)? * loops })
}

pub(super) fn total_ms(text: &str) -> Option<f64> {
    number(text.trim_start().strip_prefix("Total runtime:")?.split_once("ms")?.0)
}
