//! What each stage wrote to disk.

use std::collections::BTreeMap;

use super::plan::{count_after, sum};
use super::tree::Tree;

#[derive(Clone, Default)]
pub(super) struct Spill {
    /// `None` holds the bytes that the plan gives for no one DN.
    pub by_node: BTreeMap<Option<u32>, u64>,
    pub is_estimate: bool,
}

impl Spill {
    pub fn bytes(&self) -> u64 {
        sum(self.by_node.values().copied())
    }
}

/// One for each operator. A stage has those of the operators that are folded into it.
pub(super) fn by_stage(tree: &Tree) -> Vec<Spill> {
    let mut spills = vec![Spill::default(); tree.places.len()];
    for (index, operator) in tree.plan.operators.iter().enumerate().filter(|(_, it)| !it.spills.is_empty()) {
        let Some(stage) = tree.places[index].stage else { continue };
        let mut written = BTreeMap::<_, u64>::new();
        for line in operator.spills.iter().filter(|line| !line.starts_with("Min ")) {
            let node = line.split([' ', '[']).next().and_then(|name| tree.plan.nodes.get(name)).copied();
            let is_over = |label: &str, most: u64| count_after(line, label).is_some_and(|count| count.0 > most);
            let bytes = size(line).unwrap_or(0);
            if bytes > 0 || is_over("File Num:", 0) || is_over("Batches:", 1) {
                let written = written.entry(node).or_default();
                *written = written.saturating_add(bytes);
            }
        }
        // A row engine's hash table, and any under EXPLAIN ANALYZE, counts only its batches or its files.
        let held = tree.plan.inputs(index).last().unwrap_or(index);
        let (rows, width) = (tree.rows_by_node(held), operator.actual_width.max(tree.operator(held).width()).max(1));
        for (node, mut bytes) in written {
            if bytes == 0 {
                bytes = rows.get(&node).unwrap_or(&tree.operator(held).output_rows()).saturating_mul(width.into());
                spills[stage].is_estimate = true;
            }
            let total = spills[stage].by_node.entry(node).or_default();
            *total = total.saturating_add(bytes);
        }
    }
    spills
}

/// Reads `Written Disk IO: 9KB` or `Disk: 9kB`. Of the DNs' range `Disk: 2kB ~ 9kB` only the larger is certain.
fn size(line: &str) -> Option<u64> {
    let (count, unit) = count_after(line, "Disk IO:").or_else(|| count_after(line, "Disk:"))?;
    let (count, unit) = count_after(unit, "~").unwrap_or((count, unit));
    let shift = match unit.trim_start().chars().next()? {
        'k' | 'K' => 10,
        'M' => 20,
        'G' => 30,
        _ => 0,
    };
    Some(count.saturating_mul(1 << shift))
}
