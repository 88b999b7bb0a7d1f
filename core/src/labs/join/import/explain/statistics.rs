//! Reads the warnings about tables and columns that have no statistics.

use std::collections::BTreeSet;

use super::paste::Line;
use crate::labs::join::name::{Identifier, parts};

/// Each entry is `[table]` or `[schema, table]`, then its column or an empty name for the whole table.
#[derive(Default)]
pub(super) struct Missing(BTreeSet<Vec<String>>);

impl Missing {
    pub fn read(lines: &[Line]) -> Self {
        let (mut missing, mut is_in_list) = (Self::default(), false);
        for line in lines.iter().map(|line| line.trim()) {
            if let Some((_, names)) = line.split_once("Statistics in some tables or columns(") {
                names.split(") are not").next().unwrap_or_default().split(',').for_each(|name| missing.add(name));
            } else if let Some(names) = line.strip_prefix("Statistic Not Collect") {
                is_in_list = true;
                names.trim_start_matches(':').split_whitespace().for_each(|name| missing.add(name));
            } else {
                is_in_list = is_in_list && !line.is_empty() && line.split_whitespace().all(|name| name.contains('.'));
                line.split_whitespace().take_while(|_| is_in_list).for_each(|name| missing.add(name));
            }
        }
        missing
    }

    /// Takes `schema.table`, `schema.table.column` or `schema.table(a,b)`.
    fn add(&mut self, name: &str) {
        let (name, listed) = name.trim().split_once('(').unwrap_or((name.trim(), ""));
        let (schema, table, column) = match &parts(name)[..] {
            [schema, table] => (schema.stored.clone(), table.stored.clone(), None),
            [schema, table, column] => (schema.stored.clone(), table.stored.clone(), Some(column.stored.clone())),
            _ => return,
        };
        // Inner brackets name statistics of several columns together, which most tables do without.
        if listed.starts_with('(') || schema.len() + table.len() > 512 {
            return;
        }
        let listed = listed.trim_end_matches(')').split(',').map(|column| Identifier::parse(column).stored);
        for column in column.map_or_else(|| listed.collect(), |column| vec![column]) {
            self.0.insert(vec![table.clone(), column.clone()]);
            self.0.insert(vec![schema.clone(), table.clone(), column]);
        }
    }

    pub fn has(&self, table: &str, column: &str) -> bool {
        let table: Vec<_> = parts(table).into_iter().map(|part| part.stored).collect();
        let columns = [String::new(), Identifier::parse(column).stored];
        columns.into_iter().any(|column| self.0.contains(&[table.clone(), vec![column]].concat()))
    }
}
