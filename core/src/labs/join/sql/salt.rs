//! The salted rewrite of one table.

use super::Sql;
use super::quote::Dialect;
use crate::labs::join::Side;
use crate::labs::join::model::QueryPlan;

pub(super) const SALT: &str = "skew_salt";
/// A planner turns a comparison with a constant into a filter, and then does not hash the salt.
const ZERO: &str = "CAST(floor(random()) AS int) /* 0, but a constant would not be a join key */";

impl Sql<'_> {
    /// A subquery that adds a salt: a random one for this side's hot keys, every salt for the other side's, or else 0.
    pub(super) fn salted(&self, plan: &QueryPlan, salts: u32, side: Side) -> String {
        let (equality, alias, last) = (&self.design.equality, &self.aliases[side], salts - 1);
        let is_hot_on = |owner: Side| {
            let is_told = |is_null: bool| owner == side || !(is_null || self.design.scenario.defects.one_sided);
            let hot = plan.hot.iter().filter(|hot| hot.side == owner && is_told(hot.is_null()));
            let keys: Vec<_> = hot.map(|hot| equality.compared(owner, &hot.key)).collect();
            (!keys.is_empty()).then(|| self.is_one_of(&self.compared(side), &equality.common, &keys))
        };
        let drawn = is_hot_on(side)
            .map(|test| format!("CASE WHEN {test}\n    THEN CAST(floor(random() * {salts}) AS int) ELSE 0 END"));
        // A join to a series would be a nested loop, which tests every row against every salt.
        let (copy, view) = match (is_hot_on(side.other()), self.dialect) {
            (None, _) => (None, String::new()),
            (Some(test), Dialect::Postgres) => {
                (Some(format!("generate_series(0, CASE WHEN {test}\n    THEN {last} ELSE 0 END)")), String::new())
            }
            (Some(test), Dialect::Spark) => (
                Some("skew_copy".into()),
                format!(
                    "\n  LATERAL VIEW explode(CASE WHEN {test}\n    THEN sequence(0, {last}) ELSE array(0) END) skew_copies AS skew_copy"
                ),
            ),
        };
        let salt = drawn.into_iter().chain(copy).reduce(|drawn, copy| format!("{drawn} + {copy}"));
        let salt = salt.as_deref().unwrap_or(ZERO);
        format!("(\n  SELECT {alias}.*, {salt} AS {SALT}\n  FROM {}{view}\n) {alias}", self.source(side, Some(plan)))
    }
}
