//! Reads `CREATE TABLE` statements, and the keys that later statements add to them.
//!
//! `sqlparser` gives the tokens. Its grammar has no `DISTRIBUTE BY HASH`, and would refuse a whole table for one of
//! GaussDB's many storage clauses, so the few clauses that matter are picked from the tokens and the rest are skipped.

mod catalog;
mod columns;
pub(super) mod dialect;
mod script;
#[cfg(test)]
mod tests;
mod tokens;

use self::catalog::{Catalog, table_heading};
use self::dialect::Warehouse;
use super::explain;
use crate::base::{Message, Problem, excerpt};
use crate::labs::join::observed::TableDefinition;

/// So many statements that were not read are named, and the others are counted.
const MOST_NAMED: usize = 20;

pub(super) fn is_known(start: &str) -> bool {
    let is_dump = |line: &str| line.starts_with("-- ") && line.trim_end().ends_with(" database dump");
    let dialect = Warehouse::of(start);
    let is_table = |statement: script::Statement| {
        let tokens = dialect.leading_tokens(&statement.text);
        table_heading(&tokens).is_some_and(|(_, rest)| catalog::starts_definition(rest))
    };
    start.lines().take(5).any(is_dump) || script::statements(start, &dialect).into_iter().any(is_table)
}

pub(super) fn read(text: &str, notes: &mut Vec<Message>) -> Result<Vec<TableDefinition>, Problem> {
    let (dialect, mut catalog, mut unread) = (Warehouse::of(text), Catalog::default(), Vec::new());
    for statement in script::statements(text, &dialect) {
        let outcome = match dialect.tokens(&statement.text).filter(|_| statement.is_closed) {
            Some(tokens) => catalog.apply(&tokens),
            None => {
                let tokens = dialect.leading_tokens(&statement.text);
                match table_heading(&tokens) {
                    Some((name, _)) => Err(catalog::unreadable(&name)),
                    None if statement.is_closed => Ok(()),
                    None => Err(say!(
                        "A quote or a comment after “{start}” is not closed, so the rest of the text was not read.",
                        "“{start}”之后有引号或注释未闭合，其后的内容未能读取。",
                        start = excerpt(statement.text.lines().next().unwrap_or_default())
                    )),
                }
            }
        };
        unread.extend(outcome.err().map(|cause| Problem::new(cause).on_line(statement.line)));
    }
    let tables = catalog.into_tables();
    // The statement above a plan may be a CREATE TABLE AS, and the plan is of use without it.
    if tables.is_empty() && !explain::is_known(text) {
        let none = || problem!("The text has no CREATE TABLE statement.", "文本中没有 CREATE TABLE 语句。");
        return Err(unread.into_iter().next().unwrap_or_else(none).hint(say!(
            "Import the whole output of SELECT pg_get_tabledef('schema.table'), or in Spark of SHOW CREATE TABLE.",
            "请导入 SELECT pg_get_tabledef('schema.table') 的完整输出；Spark 请使用 SHOW CREATE TABLE。"
        )));
    }
    notes.extend(unread.iter().take(MOST_NAMED).map(Problem::sentence));
    if unread.len() > MOST_NAMED {
        let count = unread.len() - MOST_NAMED;
        notes.push(say!("Further statements that were not read: {count}.", "另有 {count} 条语句未能读取。", count));
    }
    Ok(tables)
}
