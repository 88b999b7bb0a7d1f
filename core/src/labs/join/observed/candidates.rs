//! The scenario's own keys, as candidates for the hot keys of a run.

use std::cmp::Reverse;

use super::ObservedInput;
use crate::base::{Problem, sort_by_key};
use crate::labs::join::data::named_keys;
use crate::labs::join::{Design, Side, key};

const MOST_CANDIDATES: usize = 1000;
/// How many times its count a key may have in the run. The table may have grown, and an earlier join multiplies rows.
const MOST_GROWTH: f64 = 1.25;
const MOST_GROWTH_AFTER_JOIN: f64 = 10.0;

pub(super) struct Candidate {
    pub key: String,
    /// Its rows in the table, and its share of them.
    pub counted: u64,
    pub share: f64,
    /// That share of the run's rows.
    pub scaled: u64,
}

impl Candidate {
    /// The most common come first.
    pub fn all(design: &Design, side: Side, input: &ObservedInput) -> Result<Vec<Self>, Problem> {
        let (list, drops_nulls) = (named_keys(design, side)?, design.is_spark() && design.drops_nulls(side));
        let mut keys: Vec<_> = list.iter().filter(|(key, _)| !(drops_nulls && key::has_null(key))).collect();
        let unnamed = design.table(side).rest.map_or(0.0, |rest| rest.rows as f64);
        let all = keys.iter().map(|(_, rows)| *rows as f64).sum::<f64>() + unnamed;
        let growth =
            (input.rows as f64 / all).min(if input.is_after_join { MOST_GROWTH_AFTER_JOIN } else { MOST_GROWTH });
        sort_by_key(&mut keys, |(_, rows)| Reverse(*rows));
        let candidate = |(key, counted): (&str, u64)| Self {
            key: key.into(),
            counted,
            share: counted as f64 / all,
            scaled: (counted as f64 * growth).round() as u64,
        };
        Ok(keys.into_iter().take(MOST_CANDIDATES).map(candidate).collect())
    }

    /// Whether the key is large enough to make some thread's load uneven. `rows` are those of its side.
    pub fn matters(&self, design: &Design, rows: u64) -> bool {
        self.scaled > 1 && self.scaled >= rows / (8 * u64::from(design.all_threads()))
    }

    /// Where Spark sent the key, in a run with so many partitions.
    pub fn partition(&self, design: &Design, side: Side, partitions: u32) -> usize {
        let hash = design.hasher.key(&design.equality.common, &design.equality.compared(side, &self.key));
        hash.rem_euclid(partitions as i32) as usize
    }
}
