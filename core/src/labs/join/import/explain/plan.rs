//! A plan as its text gives it, whichever the format.

use std::collections::BTreeMap;

use super::operator::Operator;

#[derive(Default)]
pub(super) struct Plan<'a> {
    /// Each operator is followed by all those under it.
    pub operators: Vec<Operator<'a>>,
    /// The DNs that have figures of their own, numbered as they first appear.
    pub nodes: BTreeMap<&'a str, u32>,
    /// “Total runtime”, which is the last line of a whole plan.
    pub total_ms: Option<f64>,
    pub is_pretty: bool,
    /// It has a section that `EXPLAIN PERFORMANCE` prints before the DNs' figures.
    pub promises_nodes: bool,
}

impl<'a> Plan<'a> {
    pub fn push(&mut self, mut operator: Operator<'a>, parent: Option<usize>) {
        let index = self.operators.len();
        if let Some(parent) = parent {
            let parent = &mut self.operators[parent];
            // A shared CTE is marked like a subplan, but is the input of the stream above it.
            operator.is_subplan &= !(operator.is_cte && parent.stream().is_some() && parent.children.is_empty());
            parent.children.push(index);
        }
        operator.parent = parent;
        self.operators.push(operator);
    }

    /// The children whose rows an operator takes in. A subplan only gives values to its expressions.
    pub fn inputs(&self, index: usize) -> impl Iterator<Item = usize> {
        self.operators[index].children.iter().copied().filter(|child| !self.operators[*child].is_subplan)
    }

    /// The normal format has no totals for an operator that lists its DNs.
    pub fn fill_totals(&mut self) {
        for operator in self.operators.iter_mut().filter(|operator| !operator.threads.is_empty()) {
            let times = operator.threads.iter().map(|thread| thread.ms);
            operator.time = Times::of(times);
            operator.rows = Some(sum(operator.threads.iter().map(|thread| thread.rows)));
        }
    }
}

/// The shortest and the longest time of an operator's threads, with the operators under it.
#[derive(Clone, Copy, Default)]
pub(super) struct Times {
    pub min_ms: f64,
    pub max_ms: f64,
}

impl Times {
    pub fn of(times: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        Some(Self { min_ms: times.clone().reduce(f64::min)?, max_ms: times.reduce(f64::max)? })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ThreadId {
    /// `None` is the coordinator.
    pub node: Option<u32>,
    pub worker: u32,
}

/// What one thread of an operator put out, over all its loops.
#[derive(Clone, Copy)]
pub(super) struct Thread {
    pub id: ThreadId,
    pub rows: u64,
    pub ms: f64,
}

pub(super) fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

/// A count or a time. No real one has more than 15 digits, and the bound keeps sums finite.
pub(super) fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number| (0.0..1e15).contains(number))
}

/// The digits that follow `label`, and the text after them.
pub(super) fn count_after<'a>(text: &'a str, label: &str) -> Option<(u64, &'a str)> {
    let rest = text.split_once(label)?.1.trim_start();
    let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    Some((digits.parse().ok()?, rest))
}
