//! The rewrite that keeps rows with a NULL key out of the join.

use super::Sql;
use crate::labs::join::Side;
use crate::labs::join::model::QueryPlan;
use crate::labs::join::scenario::JoinType;

impl Sql<'_> {
    /// A table as the join reads it.
    pub(super) fn source(&self, side: Side, plan: Option<&QueryPlan>) -> String {
        if plan.is_some_and(|plan| plan.separates_nulls) {
            self.filtered(side, "IS NOT NULL", " AND ")
        } else {
            self.table(side)
        }
    }

    /// The rows with a NULL key, if the result has them. A join on false gives them the other table's columns.
    pub(super) fn null_rows(&self, side: Side, plan: &QueryPlan) -> Option<String> {
        let (nulls, other) = (self.filtered(side, "IS NULL", " OR "), self.table(side.other()));
        let from = match side {
            _ if !self.design.outputs_unmatched(side) || self.design.where_key.is_some() => return None,
            Side::Left if self.design.scenario.join.r#type == JoinType::Anti => nulls,
            Side::Left => format!("{nulls}\nLEFT JOIN {other} ON false"),
            Side::Right => format!("{other}\nRIGHT JOIN {nulls} ON false"),
        };
        // A salted join has a salt after each table's columns.
        let sides = Side::each().take(if self.design.scenario.join.r#type == JoinType::Anti { 1 } else { 2 });
        let salted: Vec<_> = sides.map(|side| format!("{}.*, 0", self.aliases[side])).collect();
        let list = if plan.salts.is_some() { salted.join(", ") } else { "*".into() };
        Some(format!("\nUNION ALL\nSELECT {list}\nFROM {from}"))
    }

    fn filtered(&self, side: Side, test: &str, between: &str) -> String {
        let tests: Vec<_> = self.columns(side).iter().map(|column| format!("{column} {test}")).collect();
        format!("(SELECT * FROM {} WHERE {}) {}", self.table(side), tests.join(between), self.aliases[side])
    }
}
