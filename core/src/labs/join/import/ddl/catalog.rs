//! The tables that a script has defined so far.

use std::collections::{BTreeMap, BTreeSet};

use sqlparser::tokenizer::Token;

use super::columns::{self, Item};
use super::dialect::{dotted, written};
use super::tokens::{List, after, after_any, find, items, outermost, skip};
use crate::base::{Message, excerpt};
use crate::labs::join::observed::{Placement, TableDefinition};

#[derive(Default)]
pub(super) struct Catalog {
    tables: Vec<Table>,
    by_name: BTreeMap<String, usize>,
    /// The schema of a name that has none.
    schema: Option<String>,
}

#[derive(Default)]
struct Table {
    definition: TableDefinition,
    primary_key: BTreeSet<String>,
}

/// The name in a `CREATE TABLE`, and the tokens after it.
pub(super) fn table_heading(tokens: &[Token]) -> Option<(Vec<String>, &[Token])> {
    let options = ["OR REPLACE", "GLOBAL", "LOCAL", "VOLATILE", "TEMPORARY", "TEMP", "UNLOGGED", "FOREIGN", "EXTERNAL"];
    let rest = after(skip(after(tokens, "CREATE")?, &options), "TABLE")?;
    // With no name it is gsql's reply to the statement.
    (!rest.is_empty()).then(|| dotted(skip(rest, &["IF NOT EXISTS"])))
}

/// Whether what follows a table's name is SQL, and not the rest of a sentence or of a CSV line.
pub(super) fn starts_definition(tokens: &[Token]) -> bool {
    let words = ["AS", "LIKE", "USING", "WITH", "DISTRIBUTE BY", "PARTITION OF"];
    tokens.first() == Some(&Token::LParen) || after_any(tokens, &words).is_some()
}

pub(super) fn unreadable(name: &[String]) -> Message {
    say!(
        "The CREATE TABLE of {name} was not read: it is cut off, or has a mistake.",
        "未能读取 {name} 的 CREATE TABLE 语句：语句不完整或有错误。",
        name = excerpt(&name.join("."))
    )
}

impl Catalog {
    /// An error says what was left unread. Statements that change no column, key or distribution are passed over.
    pub fn apply(&mut self, tokens: &[Token]) -> Result<(), Message> {
        if let Some((name, rest)) = table_heading(tokens) {
            return self.create(&name, rest);
        } else if let Some(rest) = after(tokens, "ALTER TABLE") {
            return self.alter(skip(rest, &["IF EXISTS", "ONLY"]));
        } else if let Some(rest) = after(tokens, "CREATE UNIQUE INDEX") {
            self.index(rest);
        } else if let Some([_, schemas @ ..]) = after_any(tokens, &["SET search_path", "SET current_schema"]) {
            let schema = |token: &Token| match token {
                Token::Word(word) => Some(written(&word.value, word.quote_style)),
                Token::SingleQuotedString(names) => Some(written(names.split(',').next()?.trim(), None)),
                _ => None,
            };
            let is_real =
                |name: &String| !["\"$user\"", "\"\"", "default"].contains(&name.as_str()) && name.len() < 256;
            self.schema = schemas.iter().filter_map(schema).find(is_real);
        }
        Ok(())
    }

    pub fn into_tables(self) -> Vec<TableDefinition> {
        let finish = |Table { mut definition, primary_key }| {
            definition.columns.iter_mut().for_each(|column| column.is_not_null |= primary_key.contains(&column.name));
            let mut seen = BTreeSet::new();
            definition.unique_keys.retain(|key| seen.insert(key.clone()));
            definition
        };
        self.tables.into_iter().map(finish).collect()
    }

    fn qualified(&self, name: &[String]) -> String {
        match (&self.schema, name) {
            (Some(schema), [table]) => format!("{schema}.{table}"),
            _ => name.join("."),
        }
    }

    fn table(&mut self, name: &[String]) -> Option<&mut Table> {
        let index = self.by_name.get(&self.qualified(name)).or_else(|| self.by_name.get(name.last()?))?;
        self.tables.get_mut(*index)
    }

    fn create(&mut self, name: &[String], tokens: &[Token]) -> Result<(), Message> {
        let list = List::read(tokens);
        let is_like = |list: &List| list.items.iter().any(|item| after(item, "LIKE").is_some());
        let is_derived = ["AS SELECT", "AS WITH", "AS TABLE"].iter().any(|words| find(tokens, words).is_some())
            || after_any(tokens, &["AS", "LIKE", "PARTITION OF"]).is_some();
        if is_derived || list.as_ref().is_some_and(is_like) {
            return Err(say!(
                "The table {name} was not read: it takes its columns from a query or another table.",
                "未读取表 {name}：它的列来自查询或另一张表。",
                name = excerpt(&name.join("."))
            ));
        }
        let list = list.filter(|_| !name.is_empty()).ok_or_else(|| unreadable(name))?;
        let mut table = Table::default();
        table.definition.name = self.qualified(name);
        for item in &list.items {
            table.add(columns::read(item).ok_or_else(|| unreadable(name))?);
        }
        // Hive's syntax defines the partition columns outside the list.
        let partitions = find(list.rest, "PARTITIONED BY").and_then(List::read);
        partitions
            .iter()
            .flat_map(|list| &list.items)
            .filter_map(|item| columns::read(item))
            .for_each(|it| table.add(it));
        table.definition.placement = placement(list.rest).ok_or_else(|| unreadable(name))?;
        let index = *self.by_name.entry(table.definition.name.clone()).or_insert(self.tables.len());
        match self.tables.get_mut(index) {
            Some(earlier) => *earlier = table,
            None => self.tables.push(table),
        }
        Ok(())
    }

    fn alter(&mut self, tokens: &[Token]) -> Result<(), Message> {
        let (name, actions) = dotted(tokens);
        let Some(table) = self.table(&name) else { return Ok(()) };
        let mut is_applied = true;
        for action in items(actions) {
            if after_any(action, &["ADD PARTITION", "ADD NODE", "ADD STATISTICS", "DROP PARTITION"]).is_some() {
                continue;
            } else if let Some(rest) = after(action, "ADD") {
                let item = columns::read(skip(rest, &["COLUMN", "IF NOT EXISTS"]));
                is_applied &= item.map(|item| table.add(item)).is_some();
            } else if after(action, "DISTRIBUTE BY").is_some() {
                is_applied &= placement(action).map(|placement| table.definition.placement = placement).is_some();
            } else {
                is_applied &=
                    after_any(action, &["MODIFY", "DROP", "RENAME"]).or_else(|| find(action, "TYPE")).is_none();
            }
        }
        is_applied.then_some(()).ok_or_else(|| {
            say!(
                "An ALTER TABLE of {name} was not applied, so the table's columns or keys may be out of date.",
                "未应用 {name} 的一条 ALTER TABLE 语句，该表的列或键可能不是最新的。",
                name = excerpt(&name.join("."))
            )
        })
    }

    /// An index on an expression, or on some of the rows, makes no column unique.
    fn index(&mut self, tokens: &[Token]) -> Option<()> {
        let (name, rest) = dotted(skip(find(tokens, "ON")?, &["ONLY"]));
        let list = List::read(outermost(rest).find(|rest| rest[0] == Token::LParen)?)?;
        let columns = list.columns().filter(|_| find(list.rest, "WHERE").is_none())?;
        self.table(&name)?.definition.unique_keys.push(columns);
        Some(())
    }
}

impl Table {
    fn add(&mut self, item: Item) {
        self.definition.columns.extend(item.column);
        if let Some(key) = item.key {
            self.primary_key.extend(key.columns.iter().filter(|_| key.is_primary).cloned());
            self.definition.unique_keys.push(key.columns);
        }
    }
}

/// `None` if a hash's columns cannot be read.
fn placement(clauses: &[Token]) -> Option<Placement> {
    if let Some(rest) = find(clauses, "CLUSTERED BY") {
        let buckets = find(rest, "INTO").and_then(|rest| rest.first()?.to_string().parse().ok());
        return Some(Placement::Hash { columns: List::read(rest)?.columns()?, buckets });
    }
    let Some(scheme) = find(clauses, "DISTRIBUTE BY") else { return Some(Placement::Unknown) };
    Some(match after(scheme, "HASH") {
        Some(rest) => Placement::Hash { columns: List::read(rest)?.columns()?, buckets: None },
        None if after(scheme, "REPLICATION").is_some() => Placement::Replicated,
        None if after(scheme, "ROUNDROBIN").is_some() => Placement::RoundRobin,
        None => Placement::Unknown,
    })
}
