//! The shape of a call within its request: whether it is made, how often, and beside which others.

use crate::base::{Problem, sort_by_key};
use crate::labs::recovery::scenario::CallFields;
use crate::labs::recovery::slab::WorkKey;

pub(crate) struct Shape {
    /// Every request makes the call once, alone, and waits for it.
    pub is_plain: bool,
    pub probability: f64,
    counts: Vec<u64>,
    /// The index of the first call of its branch, whose draw it shares.
    branch: usize,
    /// For a call in a parallel group, the index just past the group's last call.
    pub group_end: Option<usize>,
    pub waits: bool,
}

/// No call or component has these indices, so a draw is independent of every id.
const IS_MADE: u64 = 1 << 40;
const COUNT: u64 = 1 << 41;

impl Shape {
    /// How often the work with this id makes the call. A retry keeps its id, so it makes the same calls.
    pub fn count_for(&self, key: WorkKey, seed: u64) -> u32 {
        if let (&[count], true) = (&self.counts[..], self.probability >= 1.0) {
            return count as u32;
        }
        let draw = |purpose: u64| key.then(seed).then(purpose + self.branch as u64);
        if draw(IS_MADE).uniform() < self.probability {
            self.counts[draw(COUNT).among(self.counts.len())] as u32
        } else {
            0
        }
    }

    pub fn is_random(&self) -> bool {
        (self.probability > 0.0 && self.probability < 1.0) || self.counts.len() > 1
    }

    pub fn is_always_made(&self) -> bool {
        self.probability == 1.0 && !self.counts.contains(&0)
    }

    pub fn mean_count(&self) -> f64 {
        self.probability * self.counts.iter().sum::<u64>() as f64 / self.counts.len() as f64
    }

    /// The most calls that one request waits for in turn.
    pub fn most_in_turn(&self) -> u64 {
        let most = self.counts.iter().copied().max().filter(|_| self.waits && self.probability > 0.0).unwrap_or(0);
        if self.group_end.is_some() { most.min(1) } else { most }
    }
}

/// Puts an endpoint's calls in the order in which they are made, each with its index in the list. A group's calls are
/// gathered at its first. `start` is the index that the first call will have in the design.
pub(super) fn arrange(calls: &[CallFields], start: usize) -> Result<Vec<(usize, Shape)>, Problem> {
    let first_alike = |index: usize, word: fn(&CallFields) -> &Option<String>| {
        let own = word(&calls[index]);
        calls.iter().position(|other| own.is_some() && word(other) == own).unwrap_or(index)
    };
    let place = |index: usize| first_alike(index, |call| &call.group);
    let mut order: Vec<_> = (0..calls.len()).collect();
    sort_by_key(&mut order, |index| place(*index));
    let shape = |index: &usize| {
        let call = &calls[*index];
        if call.count.is_empty() {
            return Err(problem!("Give at least one count.", "请至少填写一个次数。").within("count").within(*index));
        }
        let end = start + order.partition_point(|other| place(*other) <= place(*index));
        let shape = Shape {
            is_plain: call.probability.0 == 1.0 && call.count == [1] && call.group.is_none() && call.wait,
            probability: call.probability.0,
            counts: call.count.clone(),
            branch: start + first_alike(*index, |call| &call.branch),
            group_end: call.group.is_some().then_some(end),
            waits: call.wait,
        };
        Ok((*index, shape))
    };
    order.iter().map(shape).collect()
}
