//! What follows from the record of one join.

use super::{JoinKind, KeyColumn, Movement, ObservedJoin, Partition, Task};
use crate::base::{Message, excerpt, limits, sort_by_key};
use crate::labs::join::key::MOST_COLUMNS;
use crate::labs::join::scenario::JoinType;
use crate::labs::join::{Design, Side};

/// Sums of such counts over all partitions stay far inside 64 bits.
const MOST_ROWS: u128 = 10u128.pow(17);

impl ObservedJoin {
    pub(super) fn is_sound(&self) -> bool {
        let counts = self.partitions.iter().map(|partition| (partition.rows, partition.output_rows));
        let counts = counts.chain(self.tasks.iter().map(|task| (task.rows, task.output_rows)));
        let counts = counts.chain([(self.inputs.each_ref().map(|input| input.rows), self.output_rows)]);
        let [left, right] = self.inputs.each_ref().map(|input| input.columns.len());
        counts.flat_map(|([left, right], output)| [left, right, output]).map(u128::from).sum::<u128>() <= MOST_ROWS
            && self.nodes as usize <= limits::NODES.most
            && [0, self.nodes as usize].contains(&self.partitions.len())
            && left == right
            && (1..=MOST_COLUMNS).contains(&left)
    }

    /// GaussDB's planner orders the sides for its hash table. People write the preserved or the larger table first.
    pub fn put_in_written_order(&mut self) {
        if self.kind == JoinKind::Right || (self.kind == JoinKind::Inner && self.inputs[0].rows < self.inputs[1].rows) {
            self.kind = if self.kind == JoinKind::Right { JoinKind::Left } else { self.kind };
            self.inputs.reverse();
            self.tasks.iter_mut().for_each(|task| task.rows.reverse());
            self.partitions.iter_mut().for_each(|partition| partition.rows.reverse());
        }
    }

    /// The side that every node had in full.
    pub fn copied_side(&self) -> Option<Side> {
        Side::each()
            .rev()
            .find(|side| matches!(self.inputs[*side].movement, Movement::Broadcast | Movement::Replicated))
    }

    /// Whether each partition's rows show how the keys are distributed. One task that read everything does not.
    pub fn is_placed_by_key(&self) -> bool {
        let is_one_task =
            matches!(self.tasks[..], [only] if only.input_rows() >= self.inputs[0].rows + self.inputs[1].rows);
        self.partitions.len() > 1 && !is_one_task && self.copied_side().is_none()
    }

    /// Spark merged partitions, so which of them was hot is only an estimate.
    pub fn was_coalesced(&self) -> bool {
        let may_be_fewer = self.tasks.len() < self.nodes as usize || self.split_partitions > 0;
        self.settings.as_ref().is_some_and(|settings| settings.coalesces && may_be_fewer)
    }

    pub fn computed_column(&self) -> Option<&KeyColumn> {
        self.inputs.iter().flat_map(|input| &input.columns).find(|column| column.is_computed)
    }

    pub fn larger_side(&self) -> Side {
        if self.inputs[0].rows < self.inputs[1].rows { Side::Right } else { Side::Left }
    }

    pub fn spreads(&self, side: Side) -> bool {
        matches!(self.inputs[side].movement, Movement::SpreadsHotKeys | Movement::Hybrid)
    }

    pub fn used_rlbt(&self) -> bool {
        Side::each().any(|side| self.spreads(side))
    }

    /// The one key that the query's filter leaves, as the left table stores it.
    pub fn only_key(&self, design: &Design) -> Option<String> {
        Some(design.key_type(Side::Left).coerce(self.inputs[Side::Left].only_key.as_ref()?).ok()?.into())
    }

    pub fn median_work(&self) -> u64 {
        let mut works: Vec<_> = self.tasks.iter().map(Task::work).collect();
        sort_by_key(&mut works, |work| *work);
        works.get(works.len().saturating_sub(1) / 2).copied().unwrap_or(0)
    }

    /// The work of a task's busiest thread. A node's threads share its ordinary rows, but one gets all of a hot key.
    pub fn thread_work(&self, task: &Task, median: u64) -> f64 {
        task.work().min(median) as f64 / f64::from(self.threads.max(1)) + task.work().saturating_sub(median) as f64
    }

    /// What a hash table may use on one of Spark's executors. Half of the memory is left to its tasks.
    pub fn memory_bytes(&self) -> Option<u64> {
        self.settings.as_ref().map(|settings| settings.executor_memory_bytes / 2).filter(|bytes| *bytes > 0)
    }

    /// Such as "sales and products on product_id".
    pub fn describe(&self) -> Message {
        let [left, right] =
            Side::BOTH.map(|side| excerpt(self.inputs[side].table.as_deref().unwrap_or(["t1", "t2"][side])));
        let columns: Vec<_> = self.inputs[0].columns.iter().map(|column| column.name.as_str()).collect();
        say!(
            "{left} and {right} on {key}",
            "{left} 与 {right}，关联键 {key}",
            left,
            right,
            key = excerpt(&columns.join(", "))
        )
    }
}

impl JoinKind {
    pub fn join_type(self) -> JoinType {
        match self {
            Self::Inner => JoinType::Inner,
            Self::Left => JoinType::Left,
            Self::Right => JoinType::Right,
            Self::Full => JoinType::Full,
            Self::Semi => JoinType::Semi,
            Self::Anti => JoinType::Anti,
        }
    }

    pub fn keeps_unmatched(self, side: Side) -> bool {
        matches!((self, side), (Self::Full, _) | (Self::Left | Self::Anti, Side::Left) | (Self::Right, Side::Right))
    }

    /// The result rows of one key that has these rows on each side.
    pub fn output(self, [left, right]: [u64; 2]) -> u64 {
        match self {
            _ if left == 0 => right * u64::from(self.keeps_unmatched(Side::Right)),
            _ if right == 0 => left * u64::from(self.keeps_unmatched(Side::Left)),
            Self::Semi => left,
            Self::Anti => 0,
            _ => left.saturating_mul(right),
        }
    }
}

impl Partition {
    pub fn input_rows(&self) -> u64 {
        self.rows[0] + self.rows[1]
    }
}

impl Task {
    /// Its input and result rows.
    pub fn work(&self) -> u64 {
        self.input_rows() + self.output_rows
    }

    pub fn input_rows(&self) -> u64 {
        self.rows[0] + self.rows[1]
    }
}
