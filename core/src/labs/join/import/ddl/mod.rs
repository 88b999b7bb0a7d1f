//! Reads `CREATE TABLE` statements.

pub(super) mod dialect;

use crate::base::{Message, Problem};
use crate::labs::join::observed::TableDefinition;

pub(super) fn is_known(_start: &str) -> bool {
    false
}

pub(super) fn read(_text: &str, _notes: &mut Vec<Message>) -> Result<Vec<TableDefinition>, Problem> {
    Ok(Vec::new())
}
