//! What is known of the real system: one run of the query, and the definitions of its tables.
//!
//! ```text
//! ObservedQuery ─opening→ the scenario's fields for one join
//!       ├─────────keys──→ that join's hot keys and ordinary rows, which the model joins
//!       └─────────stages→ where the query's time went, and what it becomes when a stage changes
//! ```

mod candidates;
mod definition;
mod join;
mod keys;
mod opening;
mod query;
mod stages;

use std::sync::Arc;

pub(super) use definition::{ColumnDefinition, Placement, TableDefinition, defined};
pub(super) use keys::{Identity, ObservedKey, ObservedKeys};
pub(super) use opening::{Opening, WRONG_ESTIMATE};
pub(super) use query::{
    JoinKind, KeyColumn, Movement, ObservedInput, ObservedJoin, ObservedQuery, Partition, SparkSettings, Stage, Task,
};

use super::Side;
use super::datasets::ImportedData;
use super::scenario::Scenario;
use crate::base::{Few, Problem};

/// The join that a scenario studies, in the run that it imported.
pub(crate) struct Observation {
    pub data: Arc<ImportedData>,
    index: usize,
    pub keys: ObservedKeys,
}

impl Observation {
    pub fn new(data: Arc<ImportedData>, number: u64) -> Result<Self, Problem> {
        let query = data.query.as_ref().ok_or_else(|| {
            problem!("The scenario has no imported run.", "场景中没有导入的运行记录。")
                .hint(say!("Import a plan or an event log.", "请导入执行计划或事件日志。"))
        })?;
        Ok(Self { index: query.position(number)?, data, keys: ObservedKeys::default() })
    }

    pub fn query(&self) -> &ObservedQuery {
        self.data.query.as_ref().expect("`new` has checked it")
    }

    pub fn join(&self) -> &ObservedJoin {
        &self.query().joins[self.index]
    }

    pub fn stage(&self) -> &Stage {
        self.query().stage_of(self.join())
    }

    pub fn opening<'a>(&'a self, join: &'a ObservedJoin, scenario: &'a Scenario) -> Opening<'a> {
        Opening { query: self.query(), join, tables: &self.data.tables, scenario }
    }

    /// The table whose key counts would tell the most: the one with the largest unnamed key, or else the larger.
    pub fn side_to_count(&self) -> Side {
        let unnamed = self.keys.hot.iter().find(|hot| hot.identity != Identity::Named);
        unnamed.map_or(self.join().larger_side(), |hot| hot.side)
    }

    /// Whether a later join or window takes this join's rows as they are placed, and so needs each key in one place.
    pub fn passes_skew_on(&self) -> bool {
        let takes_in_place =
            |input: &ObservedInput| input.movement == Movement::Local && input.stage == Some(self.join().stage);
        let mut later = self.query().joins.iter().filter(|later| later.copied_side().is_none());
        self.join().is_skew_passed_on || later.any(|later| later.inputs.iter().any(takes_in_place))
    }

    /// The stage that sends a side's rows to the join.
    pub fn sender(&self, side: Side) -> Option<&Stage> {
        self.query().stage(self.join().inputs[side].stage?)
    }

    /// The compressed bytes per row of a side's ordinary keys and of its hot keys, if Spark shuffled it.
    pub fn row_bytes(&self, side: Side) -> Option<[f64; 2]> {
        // Rows and bytes, of the partitions without a hot key and of those with one.
        let (mut sums, mut hot_rows) = ([[0.0; 2]; 2], 0.0);
        for (partition, ordinary) in self.join().partitions.iter().zip(&self.keys.ordinary) {
            let hot = partition.rows[side].saturating_sub(ordinary.rows[side]);
            let sum = &mut sums[usize::from(hot > partition.rows[side] / 4)];
            *sum = [sum[0] + partition.rows[side] as f64, sum[1] + partition.bytes[side] as f64];
            hot_rows += if hot > partition.rows[side] / 4 { hot as f64 } else { 0.0 };
        }
        let other = sums[0][1] / sums[0][0];
        let hot = (sums[1][1] - (sums[1][0] - hot_rows) * other) / hot_rows;
        (other > 0.0 && hot > 0.0 && hot.is_finite()).then_some([other, hot])
    }

    /// In what proportions a side's rows lie before they move. Empty if the run does not show it.
    pub fn stored(&self, side: Side) -> Vec<u128> {
        let (join, input) = (self.join(), &self.join().inputs[side]);
        let rows: Vec<_> = match input.movement {
            Movement::Local if join.is_placed_by_key() => Vec::new(),
            Movement::Local if self.query().is_spark => join.tasks.iter().map(|task| task.rows[side]).collect(),
            Movement::Local => join.partitions.iter().map(|partition| partition.rows[side]).collect(),
            _ if self.query().is_spark => input.map_bytes.clone(),
            _ => {
                let source = self.sender(side).and_then(|stream| self.query().stage(*stream.inputs.first()?));
                source.filter(|source| source.tasks > 1).map_or(Vec::new(), |source| {
                    let others = source.rows.saturating_sub(source.largest_rows) / u64::from(source.tasks - 1);
                    (0..source.tasks.min(join.nodes))
                        .map(|at| if at == 0 { source.largest_rows } else { others })
                        .collect()
                })
            }
        };
        rows.into_iter().map(u128::from).collect()
    }
}

impl ObservedQuery {
    pub fn position(&self, number: u64) -> Result<usize, Problem> {
        self.joins.iter().position(|join| u64::from(join.number) == number).ok_or_else(|| {
            problem!(
                "The query has no join {number}. Its joins are {numbers}.",
                "该查询没有编号为 {number} 的关联，可选的编号有 {numbers}。",
                number = number.to_string(),
                numbers = Few(self.joins.iter().map(|join| join.number.to_string()).collect())
            )
        })
    }

    /// Whether the model can take the record's sizes and references on trust.
    pub fn is_sound(&self) -> bool {
        !self.joins.is_empty() && self.joins.iter().all(|join| self.stage(join.stage).is_some() && join.is_sound())
    }
}
