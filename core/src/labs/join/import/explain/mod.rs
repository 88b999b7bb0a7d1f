//! Reads the output of GaussDB's `EXPLAIN PERFORMANCE` and `EXPLAIN ANALYZE`.

use crate::base::{Message, Problem};
use crate::labs::join::observed::ObservedQuery;

pub(super) fn is_known(_start: &str) -> bool {
    false
}

pub(super) fn read(_text: &str, _notes: &mut Vec<Message>) -> Result<ObservedQuery, Problem> {
    Ok(ObservedQuery::default())
}
