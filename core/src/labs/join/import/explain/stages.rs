//! Sums up each stage.

use std::collections::BTreeMap;

use super::operator::Kind;
use super::plan::sum;
use super::spill::Spill;
use super::time::Share;
use super::tree::Tree;
use crate::labs::join::observed::Stage;

/// Three names of 63 characters and the operator's own fit.
const LONGEST_LABEL: usize = 240;

pub(super) fn read(tree: &Tree, shares: &[Share], spills: &[Spill]) -> Vec<Stage> {
    tree.stages.iter().rev().map(|&index| stage(tree, index, &shares[index], &spills[index])).collect()
}

fn stage(tree: &Tree, index: usize, share: &Share, spill: &Spill) -> Stage {
    let (operator, inputs) = (tree.operator(index), &tree.places[index].inputs);
    let mut sources: Vec<_> = inputs.iter().copied().filter(|input| !tree.operator(*input).is_subplan).collect();
    let is_reader = sources.is_empty() || (operator.kind == Kind::Scan && operator.can_be_leaf());
    if is_reader {
        sources = vec![index];
    }
    let mut rows = BTreeMap::<_, u64>::new();
    for (node, count) in sources.iter().flat_map(|source| tree.rows_by_node(*source)) {
        let rows = rows.entry(node).or_default();
        *rows = rows.saturating_add(count);
    }
    let taken = match rows.is_empty() {
        true => sum(sources.iter().map(|source| tree.operator(*source).output_rows())),
        false => sum(rows.values().copied()),
    };
    // The plan gives the rows that a filter removed only for all DNs together.
    let removed = if is_reader { operator.removed_rows } else { 0 };
    let wall_ms = share.ms as u64;
    let totals = Stage {
        id: operator.id,
        label: operator.label.chars().take(LONGEST_LABEL).collect(),
        inputs: inputs.iter().map(|input| tree.operator(*input).id).collect(),
        wall_ms,
        rows: taken.saturating_add(removed),
        spilled_bytes: spill.bytes(),
        ..Stage::default()
    };
    // A stream's tasks are its senders. Its own time is what is left of a wait, and belongs to no one DN.
    let times: BTreeMap<_, _> = match operator.stream() {
        Some(_) => rows.keys().map(|node| (*node, wall_ms)).collect(),
        None => share.by_node.iter().map(|(node, ms)| (*node, *ms as u64)).collect(),
    };
    let largest = times.keys().map(|node| rows.get(node).copied().unwrap_or(0)).max();
    let Some(largest_rows) = largest else { return totals };
    Stage {
        tasks: times.len() as u32,
        busy_ms: sum(times.values().copied()),
        longest_ms: wall_ms,
        largest_rows: largest_rows.saturating_add(removed / times.len() as u64),
        ..totals
    }
}
