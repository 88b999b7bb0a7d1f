//! Where a table's rows are really stored, if the scenario gives its observed rows or the tasks that Spark reads it in.
//!
//! Neither says which keys are on which node. Rows that stay in place are therefore joined as they were simulated, and
//! their counts are then divided among the nodes in the known proportions.

use crate::base::sort_by_key;
use crate::labs::join::Side;
use crate::labs::join::scenario::{Design, Distribution};

pub(crate) struct StorageWeights {
    /// Each node's share of the rows. The sum fits in 64 bits, and is not 0.
    weights: Vec<u128>,
    /// The table is distributed by its key, so the simulated placement is used if it is more skewed than the weights.
    is_hashed: bool,
}

impl StorageWeights {
    pub fn of(design: &Design, side: Side) -> Option<Self> {
        let (table, nodes) = (design.table(side), design.nodes as usize);
        let is_hashed = table.distributed_by == Distribution::Key;
        let mut observed = design.observed_rows(side);
        if let Some(run) = design.observed.as_ref().filter(|_| observed.is_empty()) {
            observed = run.stored(side);
        }
        let mut weights = match observed.iter().any(|rows| *rows > 0) {
            _ if design.is_replicated(side) || table.distributed_by == Distribution::Even => return None,
            true if design.is_spark() => of_tasks(observed, nodes),
            true => of_nodes(&observed, nodes),
            false => {
                let is_few = |tasks: &u64| design.is_spark() && !is_hashed && *tasks < nodes as u64;
                of_tasks(vec![1; table.map_tasks.filter(is_few)? as usize], nodes)
            }
        };
        let excess_bits = 64_u32.saturating_sub(weights.iter().sum::<u128>().leading_zeros());
        weights.iter_mut().for_each(|weight| *weight >>= excess_bits);
        Some(Self { weights, is_hashed })
    }

    /// Divides the rows that stayed in place among the nodes by weight, and updates `counts`. Says whether any moved.
    pub(super) fn correct(&self, counts: &mut [Vec<u128>; 2], stayed: &mut [Vec<u128>; 2]) -> bool {
        let simulated: Vec<_> = stayed[0].iter().zip(&stayed[1]).map(|(other, hot)| other + hot).collect();
        let all = self.spread(&simulated);
        if all == simulated {
            return false;
        }
        // A hot key stays on the node that it hashes to, if that node has enough rows to hold it.
        let beside_hot: Option<Vec<_>> = all.iter().zip(&stayed[1]).map(|(all, hot)| all.checked_sub(*hot)).collect();
        let placed = match beside_hot.filter(|_| self.is_hashed) {
            Some(other) => [other, stayed[1].clone()],
            None => stayed.each_ref().map(|rows| self.share_out(rows.iter().sum())),
        };
        for ((counts, stayed), placed) in counts.iter_mut().zip(&*stayed).zip(&placed) {
            (0..counts.len()).for_each(|node| counts[node] = counts[node] - stayed[node] + placed[node]);
        }
        *stayed = placed;
        true
    }

    /// The partitions that have no task to read them.
    pub(super) fn idle(&self) -> impl Iterator<Item = usize> {
        (0..self.weights.len()).filter(|node| !self.is_hashed && self.weights[*node] == 0)
    }

    pub(super) fn spread(&self, simulated: &[u128]) -> Vec<u128> {
        let shared = self.share_out(simulated.iter().sum());
        if self.is_hashed && shared.iter().max() <= simulated.iter().max() { simulated.into() } else { shared }
    }

    /// Rounding the running total keeps the sum exact.
    fn share_out(&self, rows: u128) -> Vec<u128> {
        let (all, mut weight_so_far, mut rows_so_far) = (self.weights.iter().sum::<u128>(), 0, 0);
        let take = |weight: &u128| {
            weight_so_far += weight;
            let through = rows / all * weight_so_far + rows % all * weight_so_far / all;
            through - std::mem::replace(&mut rows_so_far, through)
        };
        self.weights.iter().map(take).collect()
    }
}

/// Maps observed rows to a cluster of any size: the minimum is spread evenly, and each node's surplus stays whole.
fn of_nodes(observed: &[u128], nodes: usize) -> Vec<u128> {
    let least = observed.iter().copied().min().unwrap_or(0);
    let mut weights = vec![least * observed.len() as u128; nodes];
    (0..).zip(observed).for_each(|(node, rows)| weights[node % nodes] += (rows - least) * nodes as u128);
    weights
}

/// Maps tasks to partitions. A task cannot be divided, so if there are more tasks than partitions, each task that is
/// over an even share gets its own partition, and the other tasks fill the remaining partitions evenly.
fn of_tasks(mut tasks: Vec<u128>, partitions: usize) -> Vec<u128> {
    if tasks.len() <= partitions {
        tasks.resize(partitions, 0);
        return tasks;
    }
    sort_by_key(&mut tasks, |rows| u128::MAX - rows);
    let (mut large, mut rest) = (0, tasks.iter().sum::<u128>());
    while tasks[large] * (partitions - large) as u128 > rest {
        rest -= tasks[large];
        large += 1;
    }
    (0..partitions).map(|at| if at < large { tasks[at] * (partitions - large) as u128 } else { rest }).collect()
}
